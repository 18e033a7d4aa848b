"""The part of a rule set that some of its names rest on."""

from collections.abc import Iterable
from dataclasses import replace

from rulegen.rules.conditions import names_tested
from rulegen.rules.rule_set import RuleSet


def names_behind(rules: RuleSet, names: Iterable[str]) -> set[str]:
    """These, and all that they are worked out from."""
    needed = set(names)
    for step in reversed(rules.steps):
        if not needed.isdisjoint(step.names):
            needed.update(step.names, step.tested)
    return needed


def sliced(rules: RuleSet, names: Iterable[str]) -> RuleSet:
    """Rules with the same valid records, and only the steps that these names need."""
    needed = names_behind(
        rules, [*names, *(name for each in rules.assumptions for name in names_tested(each.condition))]
    )
    return replace(
        rules,
        decisions=tuple(each for each in rules.decisions if each.name in needed),
        outputs=tuple(each for each in rules.outputs if each.name in needed),
        lets=tuple(each for each in rules.lets if each.name in needed),
        requirements=(),
    )
