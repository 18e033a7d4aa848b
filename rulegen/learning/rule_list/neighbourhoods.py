"""The gains around a rule under search, kept from one visit to the next.

The search returns to a rule many times, and each time few of its rows have changed. Only those are counted again.
"""

from typing import NamedTuple

import numpy as np

from rulegen.learning.prepare.features import Codes, Floats
from rulegen.learning.rule_list.histograms import BinnedRows, CandidateRule, limit_cache
from rulegen.learning.rule_list.packed_masks import PackedMask, bits_at, rows_of


class _Changes(NamedTuple):
    rows: Codes
    groups: Codes
    gains: Floats


class Neighbourhood:
    """The rows that one step could bring into a rule. Group 0 fails none of its constraints; group i, only i - 1."""

    def __init__(self, binned: BinnedRows, candidate: CandidateRule) -> None:
        self._candidate, every = candidate, binned.packed_everywhere
        self._near = every
        for passes in map(binned.passes, candidate.constraints):
            self._near, every = self._near & passes | every, every & passes
        # The gain of each group.
        self.totals = np.zeros(len(candidate.constraints) + 1)
        self._histograms = np.zeros((len(self.totals), 1))
        # The rows that each of those has counted. The histograms cost more, so they catch up only when asked for.
        self._in_totals = self._in_histograms = np.zeros(len(every), np.uint8)
        self._pending: _Changes | None = None
        # By penalty: the best step with these rows at stake, and the rule's own worth.
        self.steps: dict[float, tuple[CandidateRule | None, float]] = {}

    def put_at_stake(self, binned: BinnedRows, at_stake: PackedMask) -> None:
        now = self._near & at_stake
        if now.tobytes() != self._in_totals.tobytes():
            changes = self._changes(binned, self._in_totals, now)
            self._pending = changes if self._in_histograms is self._in_totals else None
            self.totals = self.totals + np.bincount(changes.groups, changes.gains, len(self.totals))
            self._in_totals, self.steps = now, {}

    def histograms(self, binned: BinnedRows) -> Floats:
        """The gains in every bin: first of the rule's rows, then of those it would have without each constraint."""
        if self._in_histograms is not self._in_totals or self._histograms.shape[1] != binned.width:
            changes = self._pending or self._changes(binned, self._in_histograms, self._in_totals)
            added = binned.histograms(*changes, len(self.totals))
            added[1:] += added[0]
            added += self._histograms
            self._histograms, self._in_histograms, self._pending = added, self._in_totals, None
        return self._histograms

    def _changes(self, binned: BinnedRows, before: PackedMask, now: PackedMask) -> _Changes:
        """The rows that have come, with their gains, and those that have gone, with the opposite."""
        rows, (outcome, constraints, _) = rows_of(before ^ now), self._candidate
        fails = ~bits_at([now, *map(binned.passes, constraints)], rows)
        groups = (np.arange(len(fails), dtype=np.float32) @ fails).astype(np.intp)
        signs = (binned.of_class[outcome].take(rows) != fails[0]).view(np.int8) * 2 - 1
        return _Changes(rows, groups, binned.masses.take(rows) * signs)


def neighbourhood(binned: BinnedRows, candidate: CandidateRule, at_stake: PackedMask) -> Neighbourhood:
    if (near := binned.neighbourhoods.get(candidate)) is None:
        # It keeps a few masks and a few histograms.
        limit_cache(binned.neighbourhoods, 4 * (at_stake.nbytes + 8 * binned.width))
        near = binned.neighbourhoods[candidate] = Neighbourhood(binned, candidate)
    near.put_at_stake(binned, at_stake)
    return near
