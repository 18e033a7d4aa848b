"""A hash of what a rule set does. Saved files and deployed exports carry it, so its recipe must never change."""

import hashlib
import json
from functools import lru_cache
from typing import assert_never

from rulegen.rules.conditions import (
    And,
    Between,
    Compare,
    ComputedTest,
    Condition,
    Member,
    Missing,
    Not,
    Or,
    each_test,
    is_ordering,
    values_in,
)
from rulegen.rules.expressions import Arithmetic, Call, Expression, Name, Negative, operands_of
from rulegen.rules.model import Decision, Input, Outcome, Statements
from rulegen.rules.values import Value, kind_of


def fingerprint(rules: Statements) -> str:
    logic: list[object] = [
        [_input(rules.input_named[name]) for name in sorted(rules.input_named)],
        [_decision(rules.decision_named[name]) for name in sorted(rules.decision_named)],
    ]
    # Each addition to the language enters only where it is used, so that files without it keep their fingerprint.
    if rules.lets or rules.assumptions:
        logic.append(sorted([each.name, _operand(each.expression)] for each in rules.lets))
        logic.append([_condition(each.condition) for each in rules.assumptions])
    if rules.outputs and _ranks_outcomes(rules):
        logic.append(sorted([each.name, *map(_value, each.outcomes)] for each in rules.outputs))
    return hashlib.sha256(json.dumps(logic, separators=(",", ":"), check_circular=False).encode()).hexdigest()[:8]


def _input(declared: Input) -> list[object]:
    choices = None if declared.choices is None else sorted(map(_value, declared.choices))
    bounds = [None if bound is None else _value(bound) for bound in (declared.low, declared.high)]
    basics: list[object] = [
        declared.name,
        "any" if declared.untyped else declared.kind,
        choices,
        *bounds,
        declared.optional,
    ]
    if not declared.ordered and not declared.missing_as:
        return basics
    order = list(map(_value, declared.choices or ())) if declared.ordered else None
    return [*basics, order, sorted(map(_value, declared.missing_as))]


def _decision(decision: Decision) -> list[object]:
    rules = [[_condition(rule.condition), *map(_operand, rule.outcomes)] for rule in decision.all_rules]
    policy = {"any": False, "first match": True}.get(decision.policy, decision.policy)
    return [decision.name, policy, rules, *decision.further]


def _ranks_outcomes(rules: Statements) -> bool:
    """Whether the order of an `output` line may change a decision."""
    tests = (test for decision in rules.decisions for rule in decision.rules for test in each_test(rule.condition))
    return any(decision.policy in ("highest", "lowest") for decision in rules.decisions) or any(
        is_ordering(test) and (isinstance(test, ComputedTest) or isinstance(values_in(test)[0], str)) for test in tests
    )


def _condition(condition: Condition) -> list[object]:
    match condition:
        case Compare():
            return [condition.operator, condition.name, _value(condition.value)]
        case Between():
            return ["between", condition.name, condition.negated, _value(condition.low), _value(condition.high)]
        case Member():
            return ["in", condition.name, condition.negated, sorted(set(map(_value, condition.values)))]
        case Missing():
            return ["missing", condition.name, condition.negated]
        case ComputedTest():
            operands = map(_operand, (condition.subject, *condition.arguments))
            return ["computed", condition.predicate, condition.negated, *operands]
        case Not():
            return ["not", _condition(condition.part)]
        case And() | Or():
            return ["and" if isinstance(condition, And) else "or", *map(_condition, condition.parts)]
        case _:
            assert_never(condition)


def _operand(operand: Outcome) -> object:
    if not isinstance(operand, Expression):
        return None if operand is None else _value(operand)
    match operand:
        case Name():
            return ["name", operand.name]
        case Arithmetic():
            head: str = operand.sign
        case Negative():
            head = "negate"
        case Call():
            head = operand.function
        case _:
            assert_never(operand)
    return [head, *map(_operand, operands_of(operand))]


@lru_cache(maxsize=2**16, typed=True)
def _value(value: Value) -> str:
    if isinstance(value, (int, float)) and not isinstance(value, bool):
        return f"number:{value + 0.0!r}"
    return f"{kind_of(value)}:{value}"
