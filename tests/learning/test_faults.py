"""Faults that similar tools have had."""

import math

import numpy as np
import pandas as pd
import pytest

import rulegen
from tests.conftest import EXAMPLES
from tests.learning.tables import assert_sound, logic


def learned(options=None, **columns):
    frame = pd.DataFrame(columns)
    rules = rulegen.learn(frame, **(options or {}))
    assert_sound(rules, frame)
    return rules


@pytest.mark.parametrize(
    ("columns", "expected"),
    [
        pytest.param({"job": ["clerk", "", "cook"], "y": [1, 2, 3]}, "if job is missing then 2", id="empty-text"),
        pytest.param({"use": ["van, hired", "own"], "y": [1, 2]}, 'if use = "van, hired" then 1', id="comma"),
        pytest.param({"x": [5, 6, 8, 9], "claim": [0, 0, 1, 1]}, "if x > 7 then 1", id="numeric-labels"),
        pytest.param({"x": [5, 9], "y": ["accept", "refer"]}, 'if x > 5 then "refer"', id="own-labels"),
        pytest.param({"x": range(5), "y": ["ok"] * 5}, 'otherwise "ok"', id="one-class"),
        pytest.param({"x": range(1, 21), "y": np.arange(1, 21) > 10}, "if x > 10 then true", id="one-predictor"),
        pytest.param({"b": ["p", "q"], "a": ["p", "q"], "y": [1, 2]}, 'if b = "p" then 1', id="tie-goes-to-earlier"),
        pytest.param({"x": ["p", "p"], "y": ["b", "a"]}, 'otherwise "a"', id="tie-goes-to-smaller"),
    ],
)
def test_small_tables(columns, expected):
    assert expected in logic(learned(**columns))


def test_the_printed_threshold_is_the_one_used():
    rules = learned(x=[0.1, 0.1, 0.3, 0.3], y=list("aabb"))
    near = [math.nextafter(0.2, 0), 0.2, math.nextafter(0.2, 1)]
    assert [rulegen.decide(rules, {"x": each})["y"] for each in near] == ["a", "a", "b"]


@pytest.mark.parametrize("record", [{"colour": "teal"}, {"colour": None}])
def test_what_was_never_seen_is_refused_unless_inputs_are_open(record):
    columns = {"colour": ["red", "blue", "blue"], "y": ["a", "b", "b"]}
    with pytest.raises(rulegen.InvalidRecord):
        rulegen.decide(learned(**columns), record)
    assert rulegen.decide(learned({"open": True}, **columns), record) == {"y": "b"}


def test_an_empty_branch_takes_its_parents_majority():
    rules = learned({"order": "u,v"}, u=list("aaabbb"), v=list("pqrppq"), y=[1, 1, 1, 2, 2, 3])
    assert rulegen.decide(rules, {"u": "b", "v": "r"}) == {"y": 2}


@pytest.mark.parametrize("method", ["id3", "c45", "compact"])
def test_row_order_changes_nothing(method):
    frame = pd.read_csv(EXAMPLES / "insurance.csv")
    assert str(rulegen.learn(frame, method=method)) == str(rulegen.learn(frame[::-1], method=method))


def test_a_limit_of_one_rule_prints_the_default():
    rules = learned({"max_rules": 1}, x=np.arange(30) / 2, y=["a"] * 12 + ["b"] * 8 + ["c"] * 10)
    assert rules.rule_count == 2
    assert {rule.outcome for rule in rules.goal().all_rules} == {"a", "c"}


def test_a_wide_table():
    cells = np.random.default_rng(0).integers(0, 2, (60, 4_000))
    frame = pd.DataFrame(cells).add_prefix("x").assign(y=cells[:, 3_500])
    assert list(rulegen.learn(frame, "y").input_named) == ["x3500"]
