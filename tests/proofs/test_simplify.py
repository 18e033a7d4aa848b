import pytest

import rulegen


@pytest.mark.parametrize(
    ("before", "after"),
    [
        pytest.param(
            "decide c if a < 5 and a < 9 then A otherwise B", "decide c if a < 5 then A otherwise B", id="test"
        ),
        pytest.param(
            "decide c if a < 5 then A if a < 3 then A if a > 9 then B otherwise B",
            "decide c if a < 5 then A otherwise B",
            id="rules",
        ),
        pytest.param(
            "decide c X: if a < 5 and b = x then A (1 of 2) Y: if a between 5 and 9 and b = x then A (3 of 4)",
            "decide c X: if a <= 9 and b = x then A (4 of 6)",
            id="neighbours",
        ),
        pytest.param(
            "decide c if z = n then A if z = e then B if z = s then A if z = w then A",
            "decide c if z in (n, s, w) then A if z = e then B",
            id="values",
        ),
        pytest.param(
            "decide c if a < 5 then A if a >= 5 then A",
            "input a number decide c otherwise A",
            id="inferred-input-stays",
        ),
        pytest.param(
            "decide c if a < 5 then A if a is missing then B otherwise B",
            "input a number optional decide c if a < 5 then A otherwise B",
            id="inferred-input-stays-optional",
        ),
        pytest.param(
            "decide c by first match if a < 5 then A if a < 4 then C if m is missing then B otherwise B",
            "decide c by first match if a < 5 then A if m is missing then B otherwise B",
            id="untyped-input-stays",
        ),
        pytest.param(
            "decide c by first match if a < 5 then A if a < 3 then B otherwise C require c != B",
            "output c one of A, B, C decide c by first match if a < 5 then A otherwise C require c != B",
            id="tested-outcome-stays-known",
        ),
    ],
)
def test_simplified(before, after):
    assert str(rulegen.simplify(rulegen.parse(before))) == str(rulegen.parse(after))


@pytest.mark.parametrize(
    "text",
    [
        pytest.param("decide c by first match if z = n then A if k > 1 then B if z = s then A", id="rule-between"),
        pytest.param('decide c if z = n then A because "cold" if z = s then A because "hot"', id="different-reasons"),
        pytest.param("decide c if a < 1 and a > 2 then A", id="only-rule"),
    ],
)
def test_left_alone(text):
    rules = rulegen.parse(text)
    assert rulegen.simplify(rules) == rules


def test_remarks_outlive_their_rule():
    text = 'decide c\nif a < 5 then A\n# Agreed in March.\nif a < 3 then A because "Toddlers"\notherwise B'
    simpler = rulegen.parse(str(rulegen.simplify(rulegen.parse(text))))
    assert simpler.rule_count == 2
    assert "# Agreed in March." in str(simpler) and "Toddlers" in str(simpler)


def test_nothing_is_returned_without_its_proof():
    with pytest.raises(rulegen.RulegenError, match="not proved"):
        rulegen.simplify(rulegen.parse("decide c if a < 5 and a < 9 then A"), timeout=0)
