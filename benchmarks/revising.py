"""`learn --from` against learning afresh: decisions flipped when nothing changed, and changes found when planted.

    python -m benchmarks.revising ../shared

A fifth of each table is set aside to judge on. Old rules are learned from a random half of the rest,
and then revised on, or replaced from, the other half.
"""

import sys
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

import rulegen
from benchmarks.learning_tables import PublicTable, accuracy, decisions, public_tables
from benchmarks.timing import print_table
from rulegen import RuleSet
from rulegen.rules.conditions import And, Compare, all_of, each_test
from rulegen.rules.model import Rule

_LEAST_ROWS = 2_000
_LEAST_MOVED = 0.02


class Trial(NamedTuple):
    table: PublicTable
    old: RuleSet
    second: pd.DataFrame
    judged: pd.DataFrame


def trial_of(table: PublicTable) -> Trial:
    places = np.random.default_rng(1).permutation(len(table.frame)) % 5
    first, second, judged = (table.frame[np.isin(places, part)] for part in ((0, 1), (2, 3), (4,)))
    return Trial(table, rulegen.learn(first, table.target, balance="off", open=True), second, judged)


def steadiness(trials: list[Trial]) -> Iterator[list[object]]:
    results = []
    for table, old, second, judged in trials:
        both = rulegen.learn(second, from_=old), rulegen.learn(second, table.target, balance="off", open=True)
        flips = [int((decisions(rules, judged) != decisions(old, judged)).sum()) for rules in both]
        shares = [accuracy(rules, judged, table.target) for rules in both]
        results.append([*flips, *shares])
        yield [table.name, *flips, *(f"{share:.4f}" for share in shares)]
    totals = np.sum(results, axis=0)
    yield [
        "Total flips, mean accuracy",
        *(f"{each:.0f}" for each in totals[:2]),
        *(f"{each / len(trials):.4f}" for each in totals[2:]),
    ]


def risky_group(trial: Trial) -> tuple[str, list[NDArray[Any]], Any] | None:
    """The value nearest to a twentieth of the rows, among those where the rarer class is not yet decided."""
    table, old, second, judged = trial
    outcome = second[table.target].value_counts().index[1]
    changeable = second[decisions(old, second) != outcome]
    groups = [
        (abs(np.log(count / len(second) / 0.05)), name, value)
        for name in second.columns[:-1]
        for value, count in changeable[name].value_counts().head(30).items()
    ]
    _, name, value = min(groups, key=lambda group: group[0])
    return f"new group: {name} = {value}", [(rows[name] == value).to_numpy() for rows in (second, judged)], outcome


def moved_threshold(trial: Trial) -> tuple[str, list[NDArray[Any]], Any] | None:
    """The first threshold of the old rules that takes in enough new rows when it moves by a fifth of all rows."""
    _, old, second, judged = trial
    for rule in old.goal().rules:
        for test in each_test(rule.condition):
            if isinstance(test, Compare) and test.operator not in ("=", "!=") and isinstance(test.value, int | float):
                column = second[test.name]
                share = (column <= test.value).mean() + (0.2 if "<" in test.operator else -0.2)
                value = float(column.quantile(min(max(share, 0.01), 0.99), interpolation="lower"))
                moved = _with_threshold(old, rule, test, value)
                changed = [
                    (decisions(moved, rows) != decisions(old, rows)) & (decisions(moved, rows) == rule.outcome)
                    for rows in (second, judged)
                ]
                if changed[0].mean() >= _LEAST_MOVED:
                    return f"{test.name} {test.operator} {test.value} moved to {value:g}", changed, rule.outcome
    return None


def _with_threshold(rules: RuleSet, rule: Rule, test: Compare, value: float) -> RuleSet:
    parts = rule.condition.parts if isinstance(rule.condition, And) else (rule.condition,)
    moved = replace(rule, condition=all_of(replace(test, value=value) if part is test else part for part in parts))
    decision = rules.goal()
    changed = replace(decision, rules=tuple(moved if each is rule else each for each in decision.rules))
    return replace(rules, decisions=(changed,))


def plantings(trials: list[Trial]) -> Iterator[list[object]]:
    """Nine in ten of the planted rows take the new class. A change is found if four in five then get it."""
    found = []
    for trial in trials:
        table, old, second, judged = trial
        for change, (learning, judging), outcome in filter(None, (moved_threshold(trial), risky_group(trial))):
            planted = second.copy()
            planted.loc[learning & (np.random.default_rng(2).random(len(second)) < 0.9), table.target] = outcome
            before, after = decisions(old, judged), decisions(rulegen.learn(planted, from_=old), judged)
            followed = (after == outcome)[judging & (before != outcome)].mean()
            found.append(followed >= 0.8)
            yield [table.name, change, f"{followed:.0%}", f"{(after != before)[~judging].mean():.1%}"]
    yield ["Found", f"{sum(found)} of {len(found)}", "", ""]


def main(shared: Path) -> None:
    trials = [trial_of(table) for table in public_tables(shared) if len(table.frame) > _LEAST_ROWS]
    header = ["Nothing changed", "Flips, `--from`", "Flips, afresh", "Accuracy, `--from`", "Accuracy, afresh"]
    print_table(header, steadiness(trials))
    print_table(["Table", "Planted change", "Its rows that follow", "Other rows flipped"], plantings(trials))


if __name__ == "__main__":
    main(Path(sys.argv[1]))
