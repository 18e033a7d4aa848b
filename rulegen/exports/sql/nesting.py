"""Finds the tree in a long list of rules, so that a row meets a few tests instead of them all."""

from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple

from rulegen.exports.regions import Regions
from rulegen.rules.conditions import And, Between, Compare, Condition, Not, Or, Test, each_test, without_not
from rulegen.rules.model import Decision

# A shorter list runs about as fast flat, and reads better.
_FEWEST_TO_NEST = 40
_FEWEST_TO_CUT = 8
_CUTS_TRIED = 24


class Leaf(NamedTuple):
    """A rule, less the tests that the branches above it have made."""

    position: int
    parts: tuple[Condition, ...]
    # The regions of each name to which the whole rule is confined.
    box: dict[str, int]


class Branch(NamedTuple):
    """Every rule under it needs the test to hold, and no rule after it can then match."""

    test: Test
    arms: list["Leaf | Branch"]


def arms_of(decision: Decision, levels: int) -> list[Leaf | Branch]:
    """The rules without `otherwise`, nested no deeper than `levels`."""
    conditions = [without_not(rule.condition) for rule in decision.rules]
    leaves = [
        Leaf(position, condition.parts if isinstance(condition, And) else (condition,), {})
        for position, condition in enumerate(conditions)
    ]
    if len(leaves) < _FEWEST_TO_NEST or not levels:
        return list(leaves)
    regions = Regions(test for condition in conditions for test in each_test(condition))
    for leaf in leaves:
        for test in _tests(leaf):
            leaf.box[test.name] = leaf.box.get(test.name, -1) & regions.passing(test)
    return _nested(leaves, regions, levels)


def _nested(leaves: list[Leaf], regions: Regions, levels: int) -> list[Leaf | Branch]:
    arms: list[Leaf | Branch] = []
    while levels and len(leaves) >= _FEWEST_TO_CUT and (cut := _best_cut(leaves, regions)):
        passing = regions.passing(cut)
        inside = [
            Leaf(leaf.position, tuple(part for part in leaf.parts if part != cut) or (cut,), leaf.box)
            for leaf in leaves
            if leaf.box[cut.name] & passing
        ]
        leaves = [leaf for leaf in leaves if not leaf.box[cut.name] & passing]
        arms.append(Branch(cut, _nested(inside, regions, levels - 1)))
    return [*arms, *leaves]


def _best_cut(leaves: list[Leaf], regions: Regions) -> Test | None:
    """The test that parts the rules most evenly, of those that each rule either needs or excludes."""
    shared = set(leaves[0].box).intersection(*(leaf.box for leaf in leaves))
    boxes = {name: Counter(leaf.box[name] for leaf in leaves) for name in shared}
    sample = leaves[:: max(1, len(leaves) // 200)]
    candidates = Counter(cut for leaf in sample for test in _tests(leaf) if test.name in shared for cut in _cuts(test))
    # A lopsided cut saves little, and a long run of them would take quadratic time.
    best, best_share = None, max(1, len(leaves) // 64)
    for cut, _ in candidates.most_common(_CUTS_TRIED):
        passing = regions.passing(cut)
        if all(box & passing in (0, box) for box in boxes[cut.name]):
            inside = sum(count for box, count in boxes[cut.name].items() if box & passing)
            share = min(inside, len(leaves) - inside + 1)
            if share > best_share and inside < len(leaves):
                best, best_share = cut, share
    return best


def _tests(leaf: Leaf) -> Iterator[Test]:
    return (part for part in leaf.parts if not isinstance(part, (And, Or, Not)))


def _cuts(test: Test) -> tuple[Test, ...]:
    if isinstance(test, Between) and not test.negated:
        return (Compare(test.name, "<=", test.high),)
    return (test,)
