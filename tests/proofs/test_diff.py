import json

import pandas as pd
import pytest

import rulegen
from tests.conftest import EXAMPLES

OLD = "input age integer decide c if age < 21 then C otherwise A"
NEW = "input age integer to 99 decide c by first match N1: if age < 25 then C otherwise A"


def diff(old, new, *data, **options):
    return rulegen.diff(rulegen.parse(old), rulegen.parse(new), *data, **options)


def test_the_learned_paths_equal_the_textbook():
    learned = rulegen.learn(EXAMPLES / "insurance.csv")
    assert learned.rule_count == 7
    assert rulegen.diff(learned, EXAMPLES / "insurance.rules").same


@pytest.mark.parametrize("table", ["insurance.csv", "tennis.csv"])
def test_classes_equal_paths(table):
    assert rulegen.diff(*(rulegen.learn(EXAMPLES / table, form=form) for form in ("paths", "classes"))).same


@pytest.mark.parametrize(
    ("new", "same"),
    [
        ("input age integer decide c if age > 20 then A otherwise C", True),
        ("input age integer decide y if age <= 20.5 then true otherwise false decide c if y then C otherwise A", True),
        ("input age integer decide c if age < 21 then C if age > 21 then A", False),
        ("input age integer decide risk if age < 21 then C otherwise A", False),
    ],
)
def test_only_behaviour_counts(new, same):
    assert diff(OLD, new).same == diff(new, OLD).same == same


def test_true_is_not_one():
    assert not diff("decide c otherwise true", "decide c otherwise 1").same


@pytest.mark.parametrize(
    ("old", "new", "told"),
    [
        ("integer from 1 to 3", "one of 3, 2, 1", None),
        ('number asks "How many?"', "number costs 5", None),
        ("integer from 0.5", "integer from 1", None),
        ("integer from 1 to 4", "one of 1, 2, 4", "3 is now refused"),
        ("integer", "number", "0.5 is now accepted"),
        ("number optional", "number", "a missing value is now refused"),
        ("one of a, b", "text", '"other" is now accepted'),
        ("date from 2026-01-01", "date", "2025-12-31 is now accepted"),
        ("number", "text", "Not compared: c"),
        ("number to 1", "number from 2", "Not compared: c"),
    ],
)
def test_changed_declarations(old, new, told):
    difference = diff(*(f"input x {domain} decide c otherwise A" for domain in (old, new)))
    assert difference.same if told is None else not difference.same and told in str(difference)


def test_an_added_input_is_a_difference_and_takes_part_in_regions():
    difference = diff(OLD, "input age integer input km number decide c if age < 21 or km > 9 then C otherwise A")
    assert "input km is new: number" in str(difference)
    assert '"A" -> "C" for: age >= 21 and km > 9' in str(difference)


def test_rows_are_counted_and_written(cli, tmp_path):
    (tmp_path / "old.rules").write_text(OLD)
    (tmp_path / "new.rules").write_text(NEW)
    (tmp_path / "t.csv").write_text("id,age\n001,20\n002,21\n003,24\n004,25\n005,100\n006,\n")
    result = cli("diff", "old.rules", "new.rules", "t.csv", "-o", "changed.csv", "--json")
    told = json.loads(result.out)
    assert (result.status, told["rows"], told["changed_rows"]) == (1, 6, 3)
    assert [(each["region"], each["rows"]) for each in told["regions"]] == [("age between 21 and 24", 2)]
    assert [(each["new"]["rule"], each["new"]["valid"], each["rows"]) for each in told["moves"]] == [
        ("N1", True, 2),
        (None, False, 1),
    ]
    assert (tmp_path / "changed.csv").read_text().splitlines() == [
        "id,age,c_old,c_old_rule,c_new,c_new_rule",
        "002,21,A,otherwise,C,N1",
        "003,24,A,otherwise,C,N1",
        "005,100,A,otherwise,,",
    ]


def test_a_frame_with_no_changes():
    difference = diff(OLD, OLD, pd.DataFrame({"age": [1, 50]}))
    assert (difference.same, difference.rows, difference.changed_rows) == (True, 2, 0)


@pytest.mark.parametrize(
    ("options", "status", "told"),
    [
        ([], 0, "Proved"),
        (["--timeout", "0"], 1, "Not proved"),
        (["-o", "x.csv"], 2, "needs data"),
        (["t.csv", "-o", "t.csv"], 2, "also an input"),
        (["--decision", "k"], 2, "no decision is named"),
    ],
)
def test_exit_status(cli, tmp_path, options, status, told):
    (tmp_path / "r.rules").write_text(OLD)
    (tmp_path / "t.csv").write_text("age\n1\n")
    result = cli("diff", "r.rules", "r.rules", *options)
    assert result.status == status and told in result.out + result.err
