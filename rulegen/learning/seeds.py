"""The paths of a few trees, as rules that a list may take in."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping

import numpy as np

from rulegen.learning.bins import choose_bins
from rulegen.learning.cuts import Cut
from rulegen.learning.examples import Examples, sums
from rulegen.learning.features import Codes, Mask
from rulegen.learning.grid import Draft, Grid
from rulegen.learning.growing import Growth, grow
from rulegen.learning.limits import Limit, Range
from rulegen.learning.splitting import Splitter
from rulegen.learning.tree import Node

DISCOUNT = 0.3
TREE_ROWS = 20_000
TREE_CUTS = 8


class Seeds:
    def __init__(self, grid: Grid) -> None:
        self._grid = grid
        self._rows: dict[Draft, Codes] = {}
        self._drafts: list[Draft] = []

    def add(self, root: Node, bits: Callable[[int, Limit], int]) -> None:
        """Take the path to every node; `bits` gives the bins that a limit on some feature allows."""
        grid = self._grid
        waiting: list[tuple[Node, dict[int, int], Codes]] = [(root, {}, np.arange(len(grid.labels), dtype=np.int32))]
        for node, limits, rows in waiting:
            if limits:
                self._rows[Draft(node.outcome, tuple(sorted(limits.items())))] = rows
            for limit, child in node.branches:
                allowed, everything = bits(node.position, limit), grid.bins[node.position].everything
                inside = rows[grid.passes((node.position, allowed))[rows]]
                if len(inside):
                    narrowed = {node.position: allowed & limits.get(node.position, everything)}
                    waiting.append((child, limits if allowed == everything else limits | narrowed, inside))

    def promising(self, first: Codes, right: Mask, places: int, price: float) -> Iterator[Draft]:
        """The seeds that gain at some place in a list, best first. `first` is the place that decides each row."""
        if len(self._drafts) != len(self._rows):
            self._index()
        if not self._drafts:
            return
        gains = self._masses * (self._agrees.view(np.int8) - right.take(self._members).view(np.int8))
        by_place = sums(self._owners * places + first.take(self._members), gains, len(self._drafts) * places)
        best = by_place.reshape(-1, places)[:, ::-1].cumsum(axis=1).max(axis=1)
        # Refining will drop many of a path's tests, so only a part of their price counts against it.
        for index in np.argsort(DISCOUNT * price * self._sizes - best, kind="stable").tolist():
            if best[index] > 1e-9:
                yield self._drafts[index]

    def _index(self) -> None:
        grid, self._drafts = self._grid, list(self._rows)
        self._members = np.concatenate(list(self._rows.values())).astype(np.intp)
        self._owners = np.repeat(np.arange(len(self._drafts)), [len(rows) for rows in self._rows.values()])
        self._agrees = grid.labels[self._members] == np.array([draft.outcome for draft in self._drafts])[self._owners]
        self._masses = grid.masses[self._members]
        self._sizes = np.array([grid.size(draft) for draft in self._drafts])


def seeded_grid(
    examples: Examples, most_tests: int | None, more_trees: int, known_cuts: Mapping[int, set[Cut]] | None = None
) -> tuple[Grid, Seeds]:
    """Bins and seeds. The first tree sees every value, and its main thresholds become edges of bins."""
    sample = examples.sample(TREE_ROWS)
    tolerance, tiny = len(sample) / 4000 * min(float(sample.masses.min()), 1), len(sample) <= 100
    root = grow(sample, Growth(Splitter(charges_choice=not tiny), through_zero=tiny, tolerance=tolerance))
    cuts: dict[int, list[Cut]] = defaultdict(list)
    for node in root.top_down():
        limit = node.branches[0][0] if node.branches else None
        if isinstance(limit, Range) and limit.high and len(cuts[node.position]) < TREE_CUTS:
            cuts[node.position].append(limit.high)
    for position, known in (known_cuts or {}).items():
        feature = examples.features[position]
        ranks = {cut.rank(feature) for cut in known}
        cuts[position] = [*known, *(cut for cut in cuts[position] if cut.rank(feature) not in ranks)]
    bins = choose_bins(examples, cuts)
    grid = Grid(examples, bins, most_tests)
    seeds = Seeds(grid)
    seeds.add(root, lambda position, limit: bins[position].bits(limit))
    # The other trees differ because each sees the rows drawn anew; the fixed seed makes that repeatable.
    random, coarse = np.random.default_rng(0), grid.examples.sample(2 * TREE_ROWS)
    for _ in range(more_trees):
        drawn = coarse.with_copies(random.poisson(coarse.copies * min(1, TREE_ROWS / len(coarse))).astype(float))
        if len(drawn):
            tree = grow(drawn, Growth(tolerance=tolerance))
            seeds.add(tree, lambda position, limit: bins[position].coarse_bits(limit))
    return grid, seeds
