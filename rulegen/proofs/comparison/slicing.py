"""Two versions of a long decision, without the rules that cannot bear on how they differ (program slicing)."""

from collections.abc import Iterable
from dataclasses import replace
from functools import reduce
from operator import or_

from rulegen.proofs.alignment import changed_rules
from rulegen.proofs.bits import members
from rulegen.proofs.formulas import bounding_box
from rulegen.proofs.space import space_of
from rulegen.rules.lowering import lowered
from rulegen.rules.model import Decision
from rulegen.rules.rule_set import RuleSet

FEWEST_RULES_TO_SLICE = 200


def sliced(old: RuleSet, new: RuleSet) -> tuple[RuleSet, RuleSet]:
    """They differ on the same records as the whole files do, and decide those as the whole files do.

    Where no changed rule matches, the first of the shared rules to match is the same in both.
    So a shared rule matters only if it overlaps a changed one.
    """
    pairs = [(each, new.decision_named[each.name]) for each in old.decisions if _can_slice(old, new, each)]
    slices = {was.name: _slices(old, was, new, now) for was, now in pairs}
    return (_with_slices(old, slices, 0), _with_slices(new, slices, 1)) if slices else (old, new)


def _can_slice(old: RuleSet, new: RuleSet, was: Decision) -> bool:
    """It must read the same inputs alike in both files, and nothing may read it."""
    now = new.decision_named.get(was.name)
    if now is None or now.names != was.names or min(len(was.rules), len(now.rules)) < FEWEST_RULES_TO_SLICE:
        return False
    return (
        {was.policy, now.policy} <= {"any", "first match"}
        and all(name in old.input_named and name in new.input_named for name in (*was.tested, *now.tested))
        and all(old.input_named[name] == new.input_named[name] for name in (*was.tested, *now.tested))
        and all(set(was.names).isdisjoint(step.tested) for rules in (old, new) for step in rules.steps)
    )


def _slices(old: RuleSet, was: Decision, new: RuleSet, now: Decision) -> list[Decision]:
    stretches = changed_rules(was, now)
    changed = [{at for stretch in stretches for at in stretch[side]} for side in (0, 1)]
    before, after = (
        [at for at in range(len(each.all_rules)) if at not in changed[side]] for side, each in enumerate((was, now))
    )
    near_old, near_new = _overlapped(old, was, changed[0]), _overlapped(new, now, changed[1])
    shared = [(at, to) for at, to in zip(before, after, strict=True) if at in near_old or to in near_new]
    return [_only(each, {*changed[side], *(pair[side] for pair in shared)}) for side, each in enumerate((was, now))]


def _overlapped(rules: RuleSet, decision: Decision, changed: Iterable[int]) -> set[int]:
    """The rules that may overlap a changed one. With them is the first to give each outcome, which keeps the types."""
    encoded = space_of(lowered(rules)).encoded[decision.name]
    terms = reduce(or_, (encoded.index.meeting(bounding_box(encoded.formulas[at])) for at in changed), 0)
    firsts = {outcome: at for at, outcome in reversed(list(enumerate(encoded.outcomes)))}
    return {*(encoded.terms[place].position for place in members(terms)), *firsts.values()}


def _only(decision: Decision, kept: set[int]) -> Decision:
    """Each rule keeps its label."""
    positions = (at for at in sorted(kept) if at < len(decision.rules))
    return replace(decision, rules=tuple(replace(decision.rules[at], id=decision.label(at)) for at in positions))


def _with_slices(rules: RuleSet, slices: dict[str, list[Decision]], side: int) -> RuleSet:
    decisions = tuple(slices[each.name][side] if each.name in slices else each for each in rules.decisions)
    return replace(rules, decisions=decisions)
