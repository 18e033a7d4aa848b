"""Finds the tree in a long list of rules, so that a row meets a few tests instead of them all."""

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cache
from typing import NamedTuple

from rulegen.caching import CachedOn
from rulegen.exports.sql.conditions import relation_in
from rulegen.proofs.axes import Axis, ListAxis, input_axis
from rulegen.proofs.bits import lowest, overlapping, span
from rulegen.rules.conditions import And, Missing, Or, Positive, Test, conjuncts, distinct, each_test
from rulegen.rules.model import Input
from rulegen.rules.program import DecisionNode, Program
from rulegen.rules.values import literal_kind

# A shorter list runs about as fast flat, and reads better.
_FEWEST_TO_NEST = 40
_FEWEST_TO_CUT = 6
_FEWEST_IN_BRANCH = 2
_MOST_RANGES = 4
# A longer run of lopsided cuts saves little, and would take quadratic time.
_MOST_CUTS_IN_A_ROW = 60


class Leaf(NamedTuple):
    """A rule, less the tests that the branches above it have settled."""

    position: int
    parts: tuple[Positive, ...]


class Branch(NamedTuple):
    """Every rule under it needs the test to hold, and no rule after it can then match."""

    test: Test
    arms: list["Leaf | Branch"]


@dataclass
class _Group:
    """Rules, by position, and the cells of one name to which they are confined."""

    cells: int
    positions: list[int] = field(default_factory=list)


def arms_of(program: Program, node: DecisionNode, levels: int) -> list[Leaf | Branch]:
    """The rules without `otherwise`, nested no deeper than `levels`."""
    if levels not in (known := _nestings(node)):
        known[levels] = _nested(program, node, levels)
    return known[levels]


@CachedOn
def _nestings(node: DecisionNode) -> dict[int, list[Leaf | Branch]]:
    """By depth. Each form of the query needs them again."""
    return {}


def _nested(program: Program, node: DecisionNode, levels: int) -> list[Leaf | Branch]:
    parts = [conjuncts(arm.condition) for arm in node.rules]
    if len(parts) < _FEWEST_TO_NEST or not levels:
        return [Leaf(*each) for each in enumerate(parts)]
    tests = defaultdict(list)
    for test in distinct(test for arm in node.rules for test in each_test(arm.condition)):
        if not relation_in(program, test.name):
            tests[test.name].append(test)
    # With no limits on their values, so that a branch makes sense without the `input` lines.
    axes = {
        name: input_axis(Input(name, literal_kind(program.types[name].kind), optional=True), own)
        for name, own in tests.items()
    }
    possible = {name: axes[name].present for name, each in program.inputs.items() if not each.optional and name in axes}
    return _Nester(axes, parts).arms(list(range(len(parts))), possible, levels)


class _Nester:
    def __init__(self, axes: Mapping[str, Axis], parts: list[tuple[Positive, ...]]) -> None:
        self._axes, self._parts = axes, parts
        # For each rule, the cells that pass each of its parts; `None` for a part that is not one test of a value.
        passing = cache(self._passing)
        self._tests = [list(map(passing, each)) for each in parts]
        self._boxes: list[dict[str, int]] = [{} for _ in parts]
        for box, tests in zip(self._boxes, self._tests, strict=True):
            for name, cells in filter(None, tests):
                box[name] = box.get(name, -1) & cells

    def _passing(self, part: Positive) -> tuple[str, int] | None:
        if isinstance(part, And | Or) or part.name not in self._axes:
            return None
        return part.name, self._axes[part.name].mask(part)

    def arms(self, positions: list[int], possible: dict[str, int], levels: int) -> list[Leaf | Branch]:
        """`possible` has the cells in which a row can still be. The largest group of a cut needs no branch."""
        arms: list[Leaf | Branch] = []
        for _ in range(_MOST_CUTS_IN_A_ROW if levels else 0):
            if len(positions) < _FEWEST_TO_CUT or not (cut := self._best_cut(positions)):
                break
            tested, positions = cut
            for test, inside in tested:
                if len(inside) < _FEWEST_IN_BRANCH:
                    arms += [self._leaf(position, possible) for position in inside]
                    continue
                before, passing = possible.get(test.name, -1), self._axes[test.name].mask(test)
                arms.append(Branch(test, self.arms(inside, possible | {test.name: before & passing}, levels - 1)))
                possible = possible | {test.name: before & ~passing}
        return [*arms, *(self._leaf(position, possible) for position in positions)]

    def _leaf(self, position: int, possible: Mapping[str, int]) -> Leaf:
        parts = self._parts[position]
        unsettled = (
            part
            for part, test in zip(parts, self._tests[position], strict=True)
            if test is None or possible.get(test[0], -1) & ~test[1]
        )
        return Leaf(position, tuple(unsettled) or parts[-1:])

    def _best_cut(self, positions: list[int]) -> tuple[list[tuple[Test, list[int]]], list[int]] | None:
        """Of the names that every rule tests, the one that parts them most evenly: the tested groups, and the rest."""
        shared = set(self._boxes[positions[0]]).intersection(*(self._boxes[position] for position in positions))
        cuts = [self._cut(name, positions) for name in sorted(shared)]
        return min(
            (cut for cut in cuts if cut[0]),
            key=lambda cut: len(cut[1]) ** 2 + sum(len(inside) ** 2 for _, inside in cut[0]),
            default=None,
        )

    def _cut(self, name: str, positions: list[int]) -> tuple[list[tuple[Test, list[int]]], list[int]]:
        alike = defaultdict(list)
        for position in positions:
            alike[self._boxes[position][name]].append(position)
        axis = self._axes[name]
        missing, impossible = alike.pop(axis.missing, []), alike.pop(0, [])
        if not alike:
            return [], positions
        tested: list[tuple[Test, list[int]]] = [(Missing(name), missing)] if missing else []
        if isinstance(axis, ListAxis):
            groups = [
                _Group(union, [position for each in sets for position in alike[each]])
                for union, sets in overlapping(alike).items()
            ]
            # No list could hold the text that no test names, which has the last cell.
            unnamed = 1 << axis.size - 1 if isinstance(axis.values[-1], str) else 0
            rest = max(groups, key=lambda group: (group.cells & unnamed, len(group.positions)))
            branches = [(each.cells, each) for each in groups if each is not rest]
        else:
            groups = _ranges(alike)
            rest = max(groups, key=lambda group: len(group.positions))
            place = groups.index(rest)
            branches = [(span(0, each.cells.bit_length()), each) for each in groups[:place]]
            branches += [(span(lowest(each.cells), axis.size), each) for each in groups[:place:-1]]
        for cells, group in branches:
            (test,) = each_test(axis.condition(cells))
            tested.append((test, sorted(group.positions)))
        return tested, sorted(rest.positions + impossible)


def _ranges(alike: Mapping[int, list[int]]) -> list[_Group]:
    """A few groups of about equal size, each wholly below the next."""
    enough = sum(map(len, alike.values())) / _MOST_RANGES
    apart: list[_Group] = []
    for cells in sorted(alike, key=lowest):
        if not apart or 1 << lowest(cells) > apart[-1].cells:
            apart.append(_Group(0))
        apart[-1].cells |= cells
        apart[-1].positions += alike[cells]
    groups = apart[:1]
    for group in apart[1:]:
        if len(groups[-1].positions) + len(group.positions) > enough:
            groups.append(group)
        else:
            groups[-1].cells |= group.cells
            groups[-1].positions += group.positions
    return groups
