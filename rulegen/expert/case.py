"""What follows from a record of which only some values are known."""

from collections.abc import Iterator
from functools import cached_property

from rulegen.errors import RulegenError
from rulegen.expert.sampling import Sample
from rulegen.proofs.formulas import Formula, Unless, at, names_in
from rulegen.proofs.influence import Pair, swayed_by
from rulegen.proofs.search import Search
from rulegen.proofs.space import Ladder, Point, Space
from rulegen.rules.records import Facts
from rulegen.rules.values import Value


class Case:
    """An input that is absent from `known` may yet take any valid value; one that is `None` there is missing."""

    def __init__(self, space: Space, goal: Ladder, known: Facts, sample: Sample | None = None) -> None:
        if space.is_empty:
            raise RulegenError("no record is valid, as one of the `input` lines allows no value; widen its range")
        self.space, self.goal, self.known = space, goal, known
        self.scope = {name: 1 << cell for name, cell in space.point_of(known).items()}
        self.search = Search(space, self.scope)
        self._sample = sample or Sample(space, goal)
        self._possible: dict[str, dict[int, Point]] = {}

    def possible(self, ladder: Ladder) -> dict[int, Point]:
        """Each cell that a decision can still take, with a completion that gives it."""
        if ladder.name not in self._possible:
            found: dict[int, Point] = {}
            while (point := self.search.find(*(Unless(at(ladder.name, cell)) for cell in found))) is not None:
                found[point[ladder.name]] = point
            self._possible[ladder.name] = found
        return self._possible[ladder.name]

    def outcomes(self, ladder: Ladder) -> tuple[Value | None, ...]:
        """The outcomes that a decision can still have, lowest first, with `None` for undecided."""
        cells = self.possible(ladder)
        return tuple(
            each for each in (*self.space.rules.outcomes(ladder.decision), None) if ladder.axis.cell(each) in cells
        )

    @cached_property
    def sway(self) -> dict[str, int]:
        """For each unknown input that a rule still in play tests, how often it changed a sampled outcome."""
        waiting, in_play = [self.goal], set[str]()
        while waiting:
            names = {name for term in waiting.pop().near(self.scope) for name in names_in(term.formula)} - in_play
            in_play |= names
            waiting += [self.space.ladders[name] for name in names & self.space.ladders.keys()]
        unknown = [name for name in self.goal.inputs if name in in_play and name not in self.known]
        return self._sample.sway(unknown, self.scope)

    def matters(self, name: str) -> bool:
        """Whether two completions that differ only in this input are decided differently."""
        return name in self.sway and (self.sway[name] > 0 or self.contrast(name) is not None)

    def contrast(self, name: str) -> Pair | None:
        return swayed_by(self.search, self.goal, name)

    def firing(self, ladder: Ladder) -> Iterator[int]:
        """The positions of the rules that make a decision in some completion, in order."""
        unmatched: list[Formula] = []
        for position in dict.fromkeys(term.position for term in ladder.near(self.scope)):
            if self.search.find(ladder.formulas[position], *unmatched) is not None:
                yield position
                unmatched.append(Unless(ladder.formulas[position]))
                if self.search.find(*unmatched) is None:
                    return
