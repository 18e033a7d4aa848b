from datetime import date

import pytest

import rulegen
from rulegen.rules.conditions import And, Between, Compare, Member, Missing, Not, Or
from tests.random_rules import random_rule_set

MOTOR = """\
title "Motor risk classes"

input gender      one of "female", "male"
input age         integer from 16 to 110
input `annual km` number optional
input region      text
input garaged     boolean
input start       date

output class one of "A", "B", "C"

decide young
  if age < 21 then true
  otherwise false

decide class by first match
  R1: if young = true and gender = "male" then "C"  (383 of 412)
      because "Young male drivers claim most often"
  # Agreed with underwriting in March.
  R2: if `annual km` > 30000 or (region in ("north", "east") and garaged = false) then "B"
  R3: if `annual km` is missing and start >= 2026-01-01 then "B"
  otherwise "A"

require age < 21 and gender = "male" implies class = "C"
require young ignores gender
require class falls with age
"""


def test_the_canonical_form_prints_as_itself():
    assert str(rulegen.parse(MOTOR)) == MOTOR


@pytest.mark.parametrize("hostile", [False, True])
def test_print_then_parse_is_the_identity(hostile):
    for seed in range(200):
        rules = random_rule_set(seed, hostile)
        again = rulegen.parse(str(rules))
        assert again == rules
        assert (str(again), again.fingerprint) == (str(rules), rules.fingerprint)


A, B, C = (Compare(name, "=", True) for name in "abc")


@pytest.mark.parametrize(
    ("written", "meant"),
    [
        ("a or b and c", Or((A, And((B, C))))),
        ("(a or b) and c", And((Or((A, B)), C))),
        ("not a and b", And((Compare("a", "=", False), B))),
        ("not (a and b)", Not(And((A, B)))),
        ("not not a", A),
        ("a AND (b And c)", And((A, B, C))),
        ("order == 1.0", Compare("order", "=", 1)),
        ("android <> 1e-5", Compare("android", "!=", 0.00001)),
        ("x ≠ -2.5", Compare("x", "!=", -2.5)),
        ("x≤.5", Compare("x", "<=", 0.5)),
        ("x ≥ −3", Compare("x", ">=", -3)),
        ("x > 1e22", Compare("x", ">", 1e22)),
        ("date >= 2026-01-01", Compare("date", ">=", date(2026, 1, 1))),
        ("title = text", Compare("title", "=", "text")),
        ("input = '7'", Compare("input", "=", "7")),
        ("x = 'baker''s'", Compare("x", "=", "baker's")),
        (r'x = "a\b"', Compare("x", "=", "a\\b")),
        (r'x = e"a\n\"\u00e9\ud83d\ude00"', Compare("x", "=", 'a\n"é😀')),
        (r"e`two\nlines` = 1", Compare("two\nlines", "=", 1)),
        ("`if` = “van, hired”", Compare("if", "=", "van, hired")),
        ("x = “under\xa021”", Compare("x", "=", "under 21")),
        ('x = "under\xa021"', Compare("x", "=", "under\xa021")),
        ("x = ‘a’", Compare("x", "=", "a")),
        ("größe = 小", Compare("größe", "=", "小")),
        ("नाम = none", Compare("नाम", "=", "none")),
        ("地区 in（“北”，“南”）", Member("地区", ("北", "南"))),
        ("年龄＜＝２１", Compare("年龄", "<=", 21)),
        ("x not in (1,2, 300)", Member("x", (1, 2, 300), negated=True)),
        ("x not between 1 and 2 and a", And((Between("x", 1, 2, negated=True), A))),
        ("x IS NOT Missing", Missing("x", negated=True)),
        ('x = "a # b"', Compare("x", "=", "a # b")),
    ],
)
def test_spellings(written, meant):
    rules = rulegen.parse(f"decide d if {written} then Y else N")
    assert rules.decisions[0].rules[0].condition == meant
    assert rulegen.parse(str(rules)) == rules


def test_inputs_are_inferred_open_and_optional_only_where_tested_for_missing():
    rules = rulegen.parse("decide d if age < 21 or km is missing or km > 9 or note is missing then C otherwise A")
    assert [(each.name, each.kind, each.optional, each.untyped) for each in rules.inputs] == [
        ("age", "number", False, False),
        ("km", "number", True, False),
        ("note", "text", True, True),
    ]
    assert "input" not in str(rules)


def test_fmt_keeps_every_comment(cli, tmp_path):
    path = tmp_path / "a.rules"
    path.write_text(
        "# Opening.\n\n# On age.\ninput age number # Years.\nDECIDE class # Ours.\n"
        "R1: IF age < 21 # Inside.\n THEN C\n#R2: if age > 99 then B\nELSE A # Rest.\n# Closing.\n",
        encoding="utf-8",
    )
    assert cli("fmt", "--check", path).status == 1
    assert cli("fmt", path).status == 0
    assert path.read_text(encoding="utf-8") == (
        "# Opening.\n\n# On age.\n# Years.\ninput age number\n\n# Ours.\ndecide class\n"
        '  # Inside.\n  R1: if age < 21 then "C"\n  #R2: if age > 99 then B\n  # Rest.\n  otherwise "A"\n\n# Closing.\n'
    )
    assert cli("fmt", "--check", path) == (0, "", "")


def test_fmt_leaves_a_file_with_mistakes_alone_and_goes_on(cli, tmp_path):
    (tmp_path / "bad.rules").write_bytes(b"decide d if then")
    (tmp_path / "good.rules").write_bytes(b"decide d else A")
    result = cli("fmt", "bad.rules", "good.rules")
    assert (result.status, result.out) == (2, "rewrote good.rules\n")
    assert (tmp_path / "bad.rules").read_bytes() == b"decide d if then"


@pytest.mark.parametrize(
    "saved",
    [
        pytest.param("\ufeff" + MOTOR.replace("\n", "\r\n"), id="notepad"),
        pytest.param(MOTOR.replace("\n", "\r"), id="old-mac"),
        pytest.param(
            MOTOR.replace(' "', " “").replace('("', "(“").replace('"', "”").replace("  ", "\xa0\t"), id="word"
        ),
    ],
)
def test_a_file_as_people_save_it_holds_the_same_rules(saved, tmp_path):
    (tmp_path / "a.rules").write_bytes(saved.encode())
    assert rulegen.load(tmp_path / "a.rules") == rulegen.parse(MOTOR)


@pytest.mark.parametrize(
    ("old", "new", "same"),
    [
        ("R1:", "first:", True),
        ("(383 of 412)", "", True),
        ("most often", "a lot", True),
        ("Motor risk", "Van", True),
        ('"north", "east"', "east, north", True),
        ("> 30000", "> 3e4", True),
        ("> 30000", ">= 30000", False),
        ("to 110", "to 111", False),
        ("number optional", "number", False),
        ('otherwise "A"', 'otherwise "B"', False),
    ],
)
def test_the_fingerprint_follows_the_logic_alone(old, new, same):
    assert (rulegen.parse(MOTOR.replace(old, new)).fingerprint == rulegen.parse(MOTOR).fingerprint) == same


def test_a_name_in_a_call_may_be_compared_with_text_that_spells_it():
    rules = rulegen.parse('input s text  decide d  if lower(s) = "s" then 1')
    assert 'if lower(s) = "s" then 1' in str(rules)
