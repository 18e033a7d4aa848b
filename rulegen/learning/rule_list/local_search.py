"""One rule made as good as it can be, by steepest-ascent local search.

Each row that reaches the rule has a gain: its weight if the rule would put it right, minus that if the rule would
put it wrong, and else nothing. A histogram of gains over a feature's bins gives that feature's best constraint at once,
so adding, moving, dropping and swapping a test are all one step.
"""

from collections.abc import Iterator

import numpy as np

from rulegen.learning.constraints import packed
from rulegen.learning.prepare.features import Floats, Mask
from rulegen.learning.rule_list.histograms import LABEL_SIZE, BinnedRows, CandidateRule, FeatureBlock
from rulegen.learning.rule_list.neighbourhoods import Neighbourhood, neighbourhood
from rulegen.learning.rule_list.packed_masks import pack

_NOTHING = 1e-7


def refine(binned: BinnedRows, candidate: CandidateRule, at_stake: Mask, penalty: float) -> tuple[CandidateRule, float]:
    """The best rule that single steps lead to, and its worth."""
    *_, best = steps(binned, candidate, at_stake, penalty)
    return best


def steps(
    binned: BinnedRows, candidate: CandidateRule, at_stake: Mask, penalty: float
) -> Iterator[tuple[CandidateRule, float]]:
    """The rule and then ever better ones, each with its gain less its penalty. Only rows `at_stake` have a gain."""
    if candidate.fixed is not None:
        at_stake = at_stake & binned.fixed[candidate.fixed]
    trial: CandidateRule | None = binned.permitted(candidate) if binned.directions.by_position else candidate
    reached, packed_at_stake = -np.inf, pack(at_stake)
    while trial is not None:
        near = neighbourhood(binned, trial, packed_at_stake)
        if penalty not in near.steps:
            near.steps[penalty] = _step(binned, trial, near, penalty)
        better, worth = near.steps[penalty]
        if worth <= reached > -np.inf:
            return
        yield trial, worth
        trial, reached = better, worth


def _step(
    binned: BinnedRows, candidate: CandidateRule, near: Neighbourhood, penalty: float
) -> tuple[CandidateRule | None, float]:
    """The best rule one step away, if it is better; and the worth of the rule as it stands."""
    constraints, count = candidate.constraints, len(candidate.constraints)
    totals = near.totals.tolist()
    measures = [(0, 0.0), *map(binned.measure, constraints)]
    tests = sum(own for own, _ in measures)
    worth = totals[0] - penalty * binned.size(candidate) if tests <= binned.most_tests else -np.inf
    if not count and candidate.fixed is None:
        worth = -np.inf
    # From here on, entry i is about the rule without constraint i - 1.
    saved = [penalty * size for _, size in measures]
    if tests > binned.most_tests and count == 1:
        return None, worth
    if count > 1 or (count and candidate.fixed is not None):
        dropping = [gain + size for gain, size in zip(totals[1:], saved[1:], strict=True)]
        if max(dropping) > _NOTHING or tests > binned.most_tests:
            return candidate._replace(constraints=_without(constraints, dropping.index(max(dropping)))), worth
    room = [binned.most_tests - tests + own for own, _ in measures]
    histograms, saving = near.histograms(binned), np.array(saved)[:, None]
    best, better = totals[0] + _NOTHING, None
    for block in binned.blocks:
        options = _BestConstraints(block.of(histograms), block, penalty, room)
        for position in binned.directions.by_position.keys() & block.index_of.keys():
            options.keep_open(block.index_of[position], binned.open_side(position, candidate.outcome))
        values = options.values + saving
        for place, (position, _) in enumerate(constraints, 1):
            if (index := block.index_of.get(position)) is not None:
                own = values[place, index]
                values[:, index] = -np.inf
                values[place, index] = own
        place, index = divmod(int(values.argmax()), values.shape[1])
        if values[place, index] > best:
            position = block.positions[index]
            constraint = position, options.bits(place, index, binned)
            if 0 < constraint[1] < binned.bins[position].everything and constraint not in constraints:
                best, better = (
                    values[place, index],
                    candidate._replace(constraints=(*_without(constraints, place - 1), constraint)),
                )
    return better, worth


def _without(constraints: tuple[tuple[int, int], ...], place: int) -> tuple[tuple[int, int], ...]:
    return constraints if place < 0 else constraints[:place] + constraints[place + 1 :]


class _BestConstraints:
    """The best constraint on each feature of a block, for each histogram: its gain less its penalty."""

    def __init__(self, histograms: Floats, block: FeatureBlock, penalty: float, room: list[float]) -> None:
        self._block, self._price = block, penalty
        self._present, missing = histograms[:, :, :-1], histograms[:, :, -1]
        test = penalty * block.cost_factor
        # Three shapes of constraint (two of them for labels), then each with `or is missing`, then `is missing` alone.
        shapes = self._ranges(test) if block.ordered else self._lists(test)
        tests = [1, 1, 2][: len(shapes)]
        if block.has_missing:
            gaps = missing - penalty * block.missing_size
            shapes += [*(shape + gaps for shape in shapes), gaps]
            tests += [*(each + 1 for each in tests), 1]
        self._shapes = np.array(shapes)
        if room[0] < 3:
            self._shapes[np.array(tests)[:, None] > room] = -np.inf

    @property
    def values(self) -> Floats:
        best: Floats = self._shapes.max(axis=0)
        return best

    def keep_open(self, index: int, side: int | None) -> None:
        """Rule out the ranges that bound that side of a feature."""
        barred = [shape for shape in range(min(len(self._shapes), 6)) if shape % 3 != {-1: 0, 1: 1}.get(side or 0)]
        self._shapes[barred, :, index] = -np.inf

    def _ranges(self, test: Floats) -> list[Floats]:
        running = self._running = self._present.cumsum(axis=2)
        lowest = np.minimum.accumulate(running, axis=2)
        up_to, over = running.max(axis=2), running[:, :, -1] - lowest[:, :, -1]
        return [up_to - test, over - test, (running - lowest).max(axis=2) - 2 * test]

    def _lists(self, test: Floats) -> list[Floats]:
        label = LABEL_SIZE * test
        listable = self._present * self._block.listable
        inside = np.maximum(listable - label[:, None], 0).sum(axis=2)
        outside = np.maximum(-listable - label[:, None], 0).sum(axis=2)
        # An empty list is no use; but `not in` with none is `is not missing`.
        inside = np.where(inside > 0, inside + label, -np.inf)
        return [inside - test, self._present.sum(axis=2) + outside + label * (outside > 0) - test]

    def bits(self, place: int, index: int, binned: BinnedRows) -> int:
        block = self._block
        count = binned.bins[block.positions[index]].count
        with_missing, shape = divmod(int(self._shapes[:, place, index].argmax()), 3 if block.ordered else 2)
        missing = bool(with_missing) << count
        if with_missing == 2:
            return missing
        if not block.ordered:
            gains = self._present[place, index] * block.listable[index]
            listed = packed((-gains if shape else gains) > LABEL_SIZE * self._price * block.cost_factor[index])
            return (listed ^ (1 << count) - 1 if shape else listed) | missing
        running = self._running[place, index, :count]
        if shape == 2:
            first = _middle_of_peak(-running[: (running - np.minimum.accumulate(running)).argmax() + 1]) + 1
            stop = first + _middle_of_peak(running[first:]) + 1 if first < count else count
        else:
            first, stop = (_middle_of_peak(-running) + 1, count) if shape else (0, _middle_of_peak(running) + 1)
        return (1 << stop) - (1 << first) | missing


def _middle_of_peak(heights: Floats) -> int:
    """Where bins have no gain, a cut is safest half way across them."""
    peak = (heights >= heights.max() - _NOTHING / 4).nonzero()[0]
    return int(peak[(len(peak) - 1) // 2])
