"""Faults that other table analysers have had."""

import pytest

import rulegen

SPLIT = "input x number optional decide c if x < 3 then A if x >= 3 then B"


@pytest.mark.parametrize(
    ("text", "examples"),
    [
        pytest.param(SPLIT, [{"x": None}], id="missing-is-a-gap"),
        pytest.param(f"{SPLIT} if x is missing then C", [], id="an-is-missing-rule-closes-it"),
        pytest.param("decide c if hue = red then A if hue = blue then B", [{"hue": "other"}], id="unseen-category"),
        pytest.param(
            "input s one of a, b input t one of p, q decide c if s = a then A if s = b and t = p then B",
            [{"s": "b", "t": "q"}],
            id="no-branch-matches",
        ),
    ],
)
def test_gaps(text, examples):
    assert [each.example for each in rulegen.check(rulegen.parse(text))] == examples


def test_less_than_is_not_at_most():
    old, new = (rulegen.parse(f"decide c if age {test} 40 then a otherwise b") for test in ("<=", "<"))
    assert [region.example for region in rulegen.diff(old, new).regions] == [{"age": 40}]


def test_a_misspelt_name_is_a_finding(tmp_path):
    (tmp_path / "r.rules").write_text("input tier text decide c if teir = gold then A")
    assert [each.code for each in rulegen.check(tmp_path / "r.rules")] == ["unknown-name"]


def test_four_thousand_rules():
    rules = " ".join(f"if z = v{n} then {'AB'[n % 2]}" for n in range(4000))
    (gap,) = rulegen.check(rulegen.parse(f"decide c {rules}"))
    assert gap.message.endswith('"v7" and 3,992 more)')
