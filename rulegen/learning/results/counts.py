"""The support of each rule: run the rules on the rows, and write what each one decided onto it."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from rulegen.learning.prepare.examples import sums
from rulegen.learning.prepare.features import Codes, Floats
from rulegen.learning.prepare.task import Task
from rulegen.learning.scorecard.manual import with_rates
from rulegen.rules.model import Count, Decision, Evidence, Rate
from rulegen.rules.rule_set import RuleSet
from rulegen.rules.scorecards import points_behind, points_event
from rulegen.rules.values import Value
from rulegen.tables.apply.deciding import decide
from rulegen.tables.table import NumberColumn


def evidenced(rules: RuleSet, task: Task, rate: Rate | None, name: str | None = None) -> RuleSet:
    """With counts on the decision of that name, or the only final one, and on the points behind it."""
    decision, examples, decided = rules.goal(name), task.examples, decide(rules, task.table)
    size, fired = len(decision.all_rules) + 1, decided.fired[decision.name][examples.origins] + 1
    wanted = [rate.event if rate else rule.literal for rule in decision.all_rules]
    hits, totals = _hits(task, rate, np.array([-1, *(_label(task, each) for each in wanted)])[fired])
    pairs = zip(sums(fired, hits, size)[1:], sums(fired, totals, size)[1:], strict=True)
    counts = {decision.name: [Count.rounded(hit, total) for hit, total in pairs]}
    if points := points_behind(rules, decision):
        hits, totals = _hits(task, rate, _label(task, points_event(rules, decision, rate)))
        matched = (each[examples.origins] for each in decided.matched[points.name])
        counts[points.name] = [Count.rounded(hits @ each, totals @ each) for each in matched]
    return with_evidence(rules, counts, task.table.name, examples.rows, rate)


def with_evidence(
    rules: RuleSet, counts: Mapping[str, Sequence[Count]], source: str, rows: float, rate: Rate | None
) -> RuleSet:
    """The rules with those counts, by decision, wherever they were taken, and a fresh `evidence` line."""
    decisions = []
    for each in rules.decisions:
        decision = _counted(each, counts.get(each.name))
        is_banded = rate and each.name in counts and points_behind(rules, each)
        decisions.append(with_rates(decision) if is_banded else decision)
    comments = rules.evidence.comments if rules.evidence else ()
    evidence = Evidence(source, round(rows), rules.fingerprint, rate, comments=comments)
    return replace(rules, decisions=tuple(decisions), evidence=evidence, source=None)


def _label(task: Task, value: Value | None) -> int:
    return task.classes.index(value) if value in task.classes else -1


def _hits(task: Task, rate: Rate | None, wanted: Codes | int) -> tuple[Floats, Floats]:
    """For each example: its rows of the wanted class and all its rows, or events and exposure. Weights do not count."""
    examples = task.examples
    if rate is None or rate.event is not None:
        return examples.copies * (wanted == examples.labels), examples.copies

    def total(name: str) -> Floats:
        column = task.table.columns[name]
        assert isinstance(column, NumberColumn)
        return column.values[examples.origins] * examples.copies

    return total(rate.column), total(rate.per) if rate.per else examples.copies


def _counted(decision: Decision, counts: Sequence[Count] | None) -> Decision:
    """Without new counts the old ones go, since the new evidence line would vouch for them."""
    rules = [replace(rule, count=counts[place] if counts else None) for place, rule in enumerate(decision.all_rules)]
    otherwise = rules.pop() if decision.otherwise else None
    return replace(decision, rules=tuple(rules), otherwise=otherwise)
