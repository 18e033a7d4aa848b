"""Seed rules for a decision list: the paths of a few bagged trees (Breiman 1996), much as C4.5rules takes one's."""

import math
from collections.abc import Iterator, Mapping
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from rulegen.learning.prepare.examples import Examples, sums
from rulegen.learning.prepare.features import Codes, Floats, Mask
from rulegen.learning.rule_list.binned_trees import BinnedTree, TreePaths, grow_binned
from rulegen.learning.rule_list.binning import QUANTILES, Bins, feature_bins
from rulegen.learning.rule_list.histograms import BinnedRows, CandidateRule
from rulegen.learning.rule_list.pilot import tree_bins
from rulegen.learning.thresholds import Cut

# Refining drops many of a path's tests, so only this part of their penalty counts against it.
_PENALTY_SHARE = 0.3
_TREE_ROWS = 20_000
# Paths that put right less than this share of the rows would never pay.
_TOLERANCE = 1 / 1500
_MOST_QUANTILES = 128
_TINY_TABLE = 100
_NOTHING = 1e-6


class Forest(NamedTuple):
    bins: list[Bins]
    trees: list[BinnedTree]


def grow_forest(
    examples: Examples,
    more_trees: int,
    known_cuts: Mapping[int, set[Cut]] | None = None,
    most_features: int | None = None,
) -> Forest:
    """One tree on the rows as they are, and more on Poisson bootstraps of them.

    Trees only have to come near a threshold, so they see few bins. Rules get about the root of the number of rows.
    """
    sample = examples.sample(_TREE_ROWS)
    coarse = tree_bins(sample, known_cuts or {}, most_features)
    binned = BinnedRows(examples.sample(2 * _TREE_ROWS if more_trees else _TREE_ROWS), coarse)
    tolerance, tiny = len(sample) * _TOLERANCE * min(float(sample.masses.min()), 1), len(sample) <= _TINY_TABLE
    trees = [grow_binned(binned, binned.masses, tolerance, penalises_choice=not tiny, splits_on_zero_gain=tiny)]
    # The fixed seed makes the draws repeatable.
    random, rate = np.random.default_rng(0), binned.examples.copies * len(sample) / len(binned.labels)
    for _ in range(more_trees):
        if (drawn := random.poisson(rate)).any():
            trees.append(grow_binned(binned, drawn * binned.examples.weights, tolerance))
    quantiles = min(math.isqrt(len(examples)), _MOST_QUANTILES)
    if quantiles <= QUANTILES:
        return Forest(coarse, trees)
    fine = [
        feature_bins(examples, position, each.cuts, quantiles=quantiles) if each.merges_values else each
        for position, each in enumerate(coarse)
    ]
    return Forest(fine, [tree.rebinned(coarse, fine) for tree in trees])


class SeedRules:
    """The path to every node of the trees, and what each would gain in a list.

    With leaves numbered depth first, a node's rows are those of a range of leaves, so running sums give its total.
    """

    def __init__(self, binned: BinnedRows, forest: Forest) -> None:
        self._binned, self._paths = binned, [TreePaths(tree, binned.bins) for tree in forest.trees]
        bounds, leaves, count = [], [], 0
        for tree in forest.trees:
            ranges = tree.leaf_ranges() + count
            bounds.append(ranges[1:])
            leaves.append(ranges[:, 0].take(tree.leaves(binned)))
            count = ranges[0, 1]
        self._nodes = [
            (index, node) for index, tree in enumerate(forest.trees) for node in range(1, len(tree.outcomes))
        ]
        outcomes = np.concatenate([tree.outcomes[1:] for tree in forest.trees])[:, None]
        self._covered = _Ranges(np.array(leaves), np.concatenate(bounds))
        self._agreeing = _Ranges(np.array(leaves) + binned.labels * count, np.concatenate(bounds) + outcomes * count)

    def promising(
        self, first: Codes, right: Mask, places: int, penalty: float, least: float = _NOTHING
    ) -> Iterator[CandidateRule]:
        """The seeds that gain over `least` somewhere in a list, best first. `first` is each row's deciding place."""
        gains = self._seeds_with(self._gains(first, right, places).max(axis=1), least)
        return iter(sorted(gains, key=lambda seed: _PENALTY_SHARE * penalty * self._binned.size(seed) - gains[seed]))

    def pure(self, first: Codes, right: Mask, places: int, least: float) -> Iterator[CandidateRule]:
        """The seeds that somewhere gain over `least`, and put right twice what they put wrong; clearest first."""
        net = self._gains(first, right, places)
        changed = 2 * self._agreeing.by_place(self._binned.masses * ~right, first, places) - net
        clarity = (net**2 / np.maximum(changed, _NOTHING) * (3 * net > changed) * (net > least)).max(axis=1)
        seeds = self._seeds_with(clarity, 0)
        return iter(sorted(seeds, key=lambda seed: -seeds[seed] / self._binned.size(seed)))

    def _seeds_with(self, scores: Floats, least: float) -> dict[CandidateRule, float]:
        chosen = np.flatnonzero(scores > least)
        nodes = (self._nodes[index] for index in chosen.tolist())
        return dict(zip((self._paths[tree].rule(node) for tree, node in nodes), scores[chosen].tolist(), strict=True))

    def _gains(self, first: Codes, right: Mask, places: int) -> Floats:
        masses = self._binned.masses
        gains = self._agreeing.by_place(masses, first, places) - self._covered.by_place(masses * right, first, places)
        return gains.round(7)


class _Ranges:
    """Sets of rows, each given by a range of keys. A row has a key for each tree."""

    def __init__(self, keys: Codes, bounds: Codes) -> None:
        edges = np.unique(bounds)
        self._parts = edges.searchsorted(np.arange(keys.max() + 1), side="right").take(keys)
        self._starts, self._stops = edges.searchsorted(bounds.T)
        self._count = len(edges) + 1

    def by_place(self, amounts: Floats, first: Codes, places: int) -> Floats:
        """For each set and each place from the last, the sum over its rows that get so far down the list."""
        from_last = (places - 1 - first).astype(np.intp) * self._count
        totals = sum(sums(parts + from_last, amounts, self._count * places) for parts in self._parts)
        running = np.reshape(totals, (places, -1)).cumsum(axis=1)
        for above, below in pairwise(running):
            below += above
        within: Floats = running.take(self._stops, axis=1) - running.take(self._starts, axis=1)
        return within.T
