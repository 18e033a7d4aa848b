"""An ordered list of rules under search, and the moves that lower `errors + price * size`."""

from collections.abc import Sequence

import numpy as np

from rulegen.learning.examples import sums
from rulegen.learning.features import Codes, Floats, Mask
from rulegen.learning.grid import Draft, Grid
from rulegen.learning.refining import refine
from rulegen.learning.seeds import Seeds

# How many seeds in a row may fail before the rest are given up.
_PATIENCE = 8


class RuleList:
    """Never changed once made. `first` is the place of the rule that decides each row, and the last is the default."""

    def __init__(self, grid: Grid, drafts: Sequence[Draft], default: int, first: Codes | None = None) -> None:
        self.grid, self.drafts, self.default = grid, tuple(drafts), default
        if first is None:
            first = np.full(len(grid.labels), len(drafts), np.int16 if len(drafts) < 30_000 else np.int32)
            for place in reversed(range(len(drafts))):
                first -= (first - place) * grid.covers(drafts[place])
        self.first: Codes = first
        self.decided: Codes = np.array([*(draft.outcome for draft in drafts), default]).take(first)
        self.right: Mask = self.decided == grid.labels
        self.errors = grid.weight(~self.right)
        self.size = sum(map(grid.size, drafts))

    def cost(self, price: float) -> float:
        return self.errors + price * self.size

    def on(self, grid: Grid) -> "RuleList":
        """The same rules on other rows with the same bins."""
        return RuleList(grid, self.drafts, self.default)

    def at_stake(self, outcome: int, place: int) -> Mask:
        """The rows that a new rule at that place could put right or wrong."""
        mask: Mask = (self.first >= place) & (self.grid.of_class[outcome] != self.right)
        return mask

    def gains_by_place(self, draft: Draft) -> Floats:
        grid = self.grid
        rows = (grid.covers(draft) & (grid.of_class[draft.outcome] != self.right)).nonzero()[0]
        gains = np.where(self.right[rows], -grid.masses[rows], grid.masses[rows])
        return sums(self.first[rows], gains, len(self.drafts) + 1)[::-1].cumsum()[::-1]

    def best_place(self, draft: Draft) -> tuple[int, float]:
        """Where a new rule gains most, and how much. Of equal places the last, where it can be most general."""
        gains = self.gains_by_place(draft)
        place = len(gains) - 1 - int(gains[::-1].round(7).argmax())
        return place, float(gains[place])

    def inserted(self, place: int, draft: Draft) -> "RuleList":
        first = self.first + (self.first >= place)
        first[self.grid.covers(draft) & (first > place)] = place
        return RuleList(self.grid, (*self.drafts[:place], draft, *self.drafts[place:]), self.default, first)

    def without(self, place: int) -> "RuleList":
        drafts = (*self.drafts[:place], *self.drafts[place + 1 :])
        first = self.first - (self.first > place)
        freed = (self.first == place).nonzero()[0]
        for later in range(place, len(drafts)):
            if not len(freed):
                break
            taken = self.grid.covers(drafts[later])[freed]
            first[freed[taken]], freed = later, freed[~taken]
        first[freed] = len(drafts)
        return RuleList(self.grid, drafts, self.default, first)

    def losses(self) -> list[float]:
        """For each rule, the errors that dropping it would add."""
        grid, losses = self.grid, []
        rest = grid.of_class[self.default]
        for place in reversed(range(len(self.drafts))):
            draft, own = self.drafts[place], self.first == place
            losses.append(grid.weight(own & self.right) - grid.weight(own & rest))
            rest = _overlaid(grid, draft, rest)
        return losses[::-1]

    def with_best_default(self) -> "RuleList":
        left = self.first == len(self.drafts)
        tally = sums(self.grid.labels[left], self.grid.masses[left], len(self.grid.of_class))
        if tally.max() <= tally[self.default] + 1e-9:
            return self
        return RuleList(self.grid, self.drafts, int(tally.argmax()), self.first)


def _overlaid(grid: Grid, draft: Draft, rest: Mask) -> Mask:
    """The rows that are right when a rule stands above rules that get `rest` right."""
    right: Mask = rest ^ (grid.covers(draft) & (grid.of_class[draft.outcome] ^ rest))
    return right


def swept(rules: RuleList, price: float) -> RuleList:
    """Each rule refined in turn from the last, and dropped if it does not pay."""
    grid, kept = rules.grid, []
    rest = grid.of_class[rules.default]
    for place in reversed(range(len(rules.drafts))):
        draft = rules.drafts[place]
        draft, worth = refine(grid, draft, (rules.first >= place) & (grid.of_class[draft.outcome] != rest), price)
        if worth > 0:
            kept.append(draft)
            rest = _overlaid(grid, draft, rest)
    drafts = tuple(reversed(kept))
    return (rules if drafts == rules.drafts else RuleList(grid, drafts, rules.default)).with_best_default()


def placed(rules: RuleList, draft: Draft, price: float) -> tuple[int, Draft, float]:
    """A new rule refined where it gains most: the place, the rule and its worth."""
    place, _ = rules.best_place(draft)
    while True:
        draft, worth = refine(rules.grid, draft, rules.at_stake(draft.outcome, place), price)
        better, gain = rules.best_place(draft)
        if gain - price * rules.grid.size(draft) <= worth + 1e-6 or worth == -np.inf:
            return place, draft, worth
        place = better


def extended(rules: RuleList, seeds: Seeds, price: float, most_rules: float) -> RuleList:
    """With the seeds that pay once refined. In a full list, a seed must pay more than the rule it pushes out."""
    failures = 0
    for seed in seeds.promising(rules.first, rules.right, len(rules.drafts) + 1, price):
        if failures >= _PATIENCE:
            break
        if rules.best_place(seed)[1] <= 0:
            continue
        place, draft, worth = placed(rules, seed, price)
        longer = rules.inserted(place, draft) if worth > 1e-9 else rules
        if len(longer.drafts) > most_rules:
            longer = weakened(longer, price)
        if longer.cost(price) < rules.cost(price) - 1e-9:
            rules, failures = longer, max(failures - 2, 0)
        else:
            failures += 1
    return rules


def weakened(rules: RuleList, price: float) -> RuleList:
    """Without the rule that pays least."""
    worths = [loss - price * rules.grid.size(draft) for loss, draft in zip(rules.losses(), rules.drafts, strict=True)]
    return rules.without(int(np.argmin(worths)))


def reordered(rules: RuleList) -> RuleList:
    """Each rule taken out and put back where it gains most."""
    for draft in rules.drafts:
        rest = rules.without(rules.drafts.index(draft))
        place, gain = rest.best_place(draft)
        if rest.errors - gain < rules.errors - 1e-9:
            rules = rest.inserted(place, draft)
    return rules
