"""A run of labels at one end of an input that is declared in order, written as a comparison."""

from collections.abc import Mapping
from dataclasses import replace

from rulegen.rules.conditions import And, Compare, Condition, Member, Or
from rulegen.rules.model import Input
from rulegen.rules.rule_set import RuleSet

# A list of two is as short as a comparison, and plainer.
_LONGEST_LIST = 2


def with_comparisons(rules: RuleSet) -> RuleSet:
    """It is the last step, since the search's lists mean the same whether or not the declaration stays in order."""
    ordered = {each.name: each for each in rules.inputs if each.ordered}
    if not ordered:
        return rules
    decisions = tuple(
        replace(each, rules=tuple(replace(rule, condition=_compared(rule.condition, ordered)) for rule in each.rules))
        for each in rules.decisions
    )
    changed = replace(rules, decisions=decisions)
    return replace(changed, evidence=rules.evidence and replace(rules.evidence, fingerprint=changed.fingerprint))


def _compared(condition: Condition, ordered: Mapping[str, Input]) -> Condition:
    if isinstance(condition, And | Or):
        return replace(condition, parts=tuple(_compared(part, ordered) for part in condition.parts))
    if not isinstance(condition, Member) or condition.name not in ordered:
        return condition
    labels = ordered[condition.name].choices or ()
    allowed = tuple(label for label in labels if (label in condition.values) != condition.negated)
    if _LONGEST_LIST < len(allowed) < len(labels):
        if allowed == labels[: len(allowed)]:
            return Compare(condition.name, "<=", allowed[-1])
        if allowed == labels[-len(allowed) :]:
            return Compare(condition.name, ">=", allowed[0])
    return condition
