"""Statements to nodes, constraints and claims."""

from itertools import chain
from operator import attrgetter
from typing import assert_never

from rulegen.caching import CachedOn
from rulegen.rules.conditions import Positive, each_test
from rulegen.rules.expressions import Name
from rulegen.rules.lowering.conditions import ConditionLowering
from rulegen.rules.lowering.ranking import best_first
from rulegen.rules.model import Decision, Ignores, Implies, Let, Monotone, Requirement
from rulegen.rules.program import (
    Arm,
    Claim,
    Constraint,
    DecisionNode,
    HitPolicy,
    Implication,
    Independence,
    Monotonicity,
    Program,
)
from rulegen.rules.rule_set import RuleSet
from rulegen.rules.types import types_of


@CachedOn
def lowered(rules: RuleSet) -> Program:
    lowering = ConditionLowering(types_of(rules))
    for step in rules.steps:
        if isinstance(step, Let):
            lowering.define(step.name, lowering.term(step.expression), step)
        else:
            lowering.nodes[step.name] = _node(lowering, step)
    broken = [(lowering.condition(each.condition, negate=True), each) for each in rules.assumptions]
    constraints = tuple(Constraint(condition, _tested(condition), each) for condition, each in broken)
    claims = tuple(_claim(lowering, each) for each in rules.requirements)
    return Program(rules.input_named, lowering.nodes, lowering.types, constraints, claims, rules)


def _node(lowering: ConditionLowering, decision: Decision) -> DecisionNode:
    arms = []
    for position, rule in enumerate(decision.all_rules):
        condition, outcomes = lowering.condition(rule.condition), tuple(map(lowering.atom, rule.outcomes))
        arms.append(Arm(condition, outcomes, decision.label(position), position, condition, rule))
    count = len(decision.rules)
    policy: HitPolicy
    match decision.policy:
        case "highest" | "lowest":
            policy, arms[:count] = "first match", best_first(lowering, decision, arms[:count])
        case "sum":
            policy = "sum" if count else "first match"
        case "any" | "first match" | "all matches":
            policy = decision.policy
        case _:
            assert_never(decision.policy)
    given = (outcome.name for arm in arms for outcome in arm.outcomes if isinstance(outcome, Name))
    reads = tuple(dict.fromkeys((*_tested(*(arm.condition for arm in arms)), *given)))
    otherwise = arms[-1] if decision.otherwise else None
    return DecisionNode(decision.name, policy, tuple(arms), otherwise, decision.names, reads, decision)


def _claim(lowering: ConditionLowering, requirement: Requirement) -> Claim:
    match requirement:
        case Implies():
            premise, conclusion = lowering.condition(requirement.premise), lowering.condition(requirement.claim)
            return Implication(_tested(conclusion, premise), requirement, premise, conclusion)
        case Ignores():
            pair = requirement.decision, requirement.input
            return Independence(pair, requirement, *pair)
        case Monotone():
            pair = requirement.decision, requirement.input
            return Monotonicity(pair, requirement, *pair, requirement.rises)
        case _:
            assert_never(requirement)


def _tested(*conditions: Positive) -> tuple[str, ...]:
    return tuple(dict.fromkeys(map(attrgetter("name"), chain.from_iterable(map(each_test, conditions)))))
