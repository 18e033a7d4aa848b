"""The reference evaluator: short, slow and obvious. It defines what a rule file means."""

import operator
from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

from rulegen.rules.conditions import And, Between, Compare, Condition, Missing, Not, Operator, Or, without_not
from rulegen.rules.model import Decision, RuleSet
from rulegen.rules.records import Facts, valid_facts
from rulegen.rules.values import Value

COMPARISONS: dict[Operator, Callable[[Any, Any], Any]] = {
    "=": operator.eq,
    "!=": operator.ne,
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
}


class Trace(NamedTuple):
    """The value of every input and decision, and the position of the rule that made each decision."""

    facts: Facts
    fired: dict[str, int | None]


def evaluate(rules: RuleSet, record: Mapping[str, object]) -> Facts:
    """Each decision's outcome, `None` where undecided. An invalid record raises `InvalidRecord`."""
    facts = trace(rules, record).facts
    return {decision.name: facts[decision.name] for decision in rules.decisions}


def trace(rules: RuleSet, record: Mapping[str, object]) -> Trace:
    facts = valid_facts(rules, record)
    fired = {}
    for decision in rules.in_order:
        position = fired[decision.name] = first_match(decision, facts)
        facts[decision.name] = None if position is None else decision.all_rules[position].outcome
    return Trace(facts, fired)


def first_match(decision: Decision, facts: Mapping[str, Value | None]) -> int | None:
    for position, rule in enumerate(decision.all_rules):
        if holds(rule.condition, facts):
            return position
    return None


def holds(condition: Condition, facts: Mapping[str, Value | None]) -> bool:
    if isinstance(condition, Not):
        return holds(without_not(condition), facts)
    if isinstance(condition, And):
        return all(holds(part, facts) for part in condition.parts)
    if isinstance(condition, Or):
        return any(holds(part, facts) for part in condition.parts)
    value: Any = facts[condition.name]
    if isinstance(condition, Missing):
        return (value is None) != condition.negated
    if value is None:
        return False
    if isinstance(condition, Compare):
        return bool(COMPARISONS[condition.operator](value, condition.value))
    if isinstance(condition, Between):
        return bool(condition.low <= value <= condition.high) != condition.negated
    return (value in condition.values) != condition.negated
