"""A decision list under search, and the moves that lower `errors + penalty * size`: add, refine, move and drop."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np

from rulegen.learning.prepare.examples import sums
from rulegen.learning.prepare.features import Codes, Floats, Mask
from rulegen.learning.rule_list.histograms import BinnedRows, CandidateRule
from rulegen.learning.rule_list.local_search import refine
from rulegen.learning.tree.impurity import entropy


class DecisionList:
    """Never changed once made. `first` is the place of the rule that decides each row, and the last is the default."""

    def __init__(
        self, binned: BinnedRows, candidates: Sequence[CandidateRule], default: int, first: Codes | None = None
    ) -> None:
        self.binned, self.candidates, self.default = binned, tuple(candidates), default
        if first is None:
            first = np.full(len(binned.labels), len(candidates), np.int16 if len(candidates) < 30_000 else np.int32)
            for place in reversed(range(len(candidates))):
                first[binned.rows(candidates[place])] = place
        self.first: Codes = first
        self._outcomes = np.array([*(candidate.outcome for candidate in candidates), default])
        self.size = sum(map(binned.size, candidates))

    @cached_property
    def decided(self) -> Codes:
        return self._outcomes.take(self.first)

    @cached_property
    def right(self) -> Mask:
        right: Mask = self.decided == self.binned.labels
        return right

    @cached_property
    def errors(self) -> float:
        return self.binned.weight(~self.right)

    @cached_property
    def information_gain(self) -> float:
        """What knowing the deciding rule tells of the class, in bits over all rows."""
        examples, places = self.binned.examples, len(self._outcomes)
        counts = sums(examples.labels * places + self.first, examples.copies, examples.classes * places)
        tallies = counts.reshape(-1, places)
        return float(entropy(tallies.sum(axis=1)) - entropy(tallies).sum())

    @cached_property
    def _second(self) -> Codes:
        """The place of the rule that would decide each row if the first did not."""
        second = np.full_like(self.first, len(self.candidates))
        for place in reversed(range(len(self.candidates))):
            rows = self.binned.rows(self.candidates[place])
            second[rows.compress(self.first.take(rows) != place)] = place
        return second

    def cost(self, penalty: float) -> float:
        return self.errors + penalty * self.size

    def on(self, binned: BinnedRows) -> "DecisionList":
        """The same rules on other rows with the same bins."""
        return DecisionList(binned, self.candidates, self.default)

    def at_stake(self, outcome: int, place: int) -> Mask:
        """The rows that a new rule at that place could put right or wrong."""
        mask: Mask = (self.first >= place) & (self.binned.of_class[outcome] != self.right)
        return mask

    def gains_by_place(self, candidate: CandidateRule, without: int | None = None) -> Floats:
        """What a rule would gain just above each place, were the rule at `without` not there."""
        binned, rows = self.binned, self.binned.rows(candidate)
        first, labels = self.first.take(rows), binned.labels.take(rows)
        if without is not None:
            first = np.where(first == without, self._second.take(rows), first)
        change = (labels == candidate.outcome).view(np.int8) - (labels == self._outcomes.take(first)).view(np.int8)
        return sums(first, binned.masses.take(rows) * change, len(self._outcomes))[::-1].cumsum()[::-1]

    def best_place(self, candidate: CandidateRule) -> tuple[int, float]:
        """Where a new rule gains most, and how much. Of equal places the last, where it can be most general."""
        gains = self.gains_by_place(candidate)
        place = len(gains) - 1 - int(gains[::-1].round(7).argmax())
        return place, float(gains[place])

    def inserted(self, place: int, candidate: CandidateRule) -> "DecisionList":
        rows = self.binned.rows(candidate)
        taken = rows.compress(self.first.take(rows) >= place)
        first = self.first + (self.first >= place)
        first[taken] = place
        return self._changed((*self.candidates[:place], candidate, *self.candidates[place:]), first, taken)

    def without(self, place: int) -> "DecisionList":
        freed = (self.first == place).nonzero()[0]
        first = self.first - (self.first > place)
        first[freed] = self._second.take(freed) - 1
        return self._changed((*self.candidates[:place], *self.candidates[place + 1 :]), first, freed)

    def _changed(self, candidates: Sequence[CandidateRule], first: Codes, rows: Codes) -> "DecisionList":
        """A list that decides only those rows by another rule, so that no others need to be looked at again."""
        changed, masses = DecisionList(self.binned, candidates, self.default, first), self.binned.masses.take(rows)
        changed.right = self.right.copy()
        changed.right[rows] = right = changed._outcomes.take(first.take(rows)) == self.binned.labels.take(rows)
        changed.errors = self.errors + float((masses * self.right.take(rows) - masses * right).sum())
        return changed

    def losses(self) -> list[float]:
        """For each rule, the errors that dropping it would add."""
        change = self.right.view(np.int8) - (self._outcomes.take(self._second) == self.binned.labels).view(np.int8)
        losses: list[float] = sums(self.first, self.binned.masses * change, len(self._outcomes))[:-1].tolist()
        return losses

    def with_best_default(self) -> "DecisionList":
        left = (self.first == len(self.candidates)).nonzero()[0]
        tally = sums(self.binned.labels[left], self.binned.masses[left], len(self.binned.of_class))
        if tally.max() <= tally[self.default] + 1e-9:
            return self
        return DecisionList(self.binned, self.candidates, int(tally.argmax()), self.first)


def _overlaid(binned: BinnedRows, candidate: CandidateRule, rest: Mask) -> Mask:
    """The rows that are right when a rule stands above rules that get `rest` right."""
    right: Mask = rest ^ (binned.covers(candidate) & (binned.of_class[candidate.outcome] ^ rest))
    return right


def all_refined(rules: DecisionList, penalty: float) -> DecisionList:
    """Each rule refined in turn from the last, and dropped if it does not pay."""
    binned, kept = rules.binned, []
    rest = binned.of_class[rules.default]
    for place in reversed(range(len(rules.candidates))):
        candidate = rules.candidates[place]
        candidate, worth = refine(
            binned, candidate, (rules.first >= place) & (binned.of_class[candidate.outcome] != rest), penalty
        )
        if worth > 0:
            kept.append(candidate)
            rest = _overlaid(binned, candidate, rest)
    candidates = tuple(reversed(kept))
    return (
        rules if candidates == rules.candidates else DecisionList(binned, candidates, rules.default)
    ).with_best_default()


def placed(
    rules: DecisionList, candidate: CandidateRule, penalty: float, place: int | None = None
) -> tuple[int, CandidateRule, float]:
    """A new rule refined where it gains most: the place, the rule and its worth. It starts at `place`, if known."""
    place = rules.best_place(candidate)[0] if place is None else place
    while True:
        candidate, worth = refine(rules.binned, candidate, rules.at_stake(candidate.outcome, place), penalty)
        better, gain = rules.best_place(candidate)
        if gain - penalty * rules.binned.size(candidate) <= worth + 1e-6 or worth == -np.inf:
            return place, candidate, worth
        place = better


def without_weakest(rules: DecisionList, penalty: float) -> DecisionList:
    """Without the rule that pays least."""
    worths = [
        loss - penalty * rules.binned.size(candidate)
        for loss, candidate in zip(rules.losses(), rules.candidates, strict=True)
    ]
    return rules.without(int(np.argmin(worths)))


def reordered(rules: DecisionList) -> DecisionList:
    """Each rule taken out and put back where it gains most."""
    gains = (rules.gains_by_place(candidate, place) for place, candidate in enumerate(rules.candidates))
    misplaced = [rules.candidates[place] for place, each in enumerate(gains) if each.max() > each[place] + 1e-9]
    for candidate in misplaced:
        rest = rules.without(rules.candidates.index(candidate))
        place, gain = rest.best_place(candidate)
        if rest.errors - gain < rules.errors - 1e-9:
            rules = rest.inserted(place, candidate)
    return rules
