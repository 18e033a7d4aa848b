"""The rows to learn from, in a form that depends only on which rows there are and how often."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, cast

import numpy as np
from numpy.typing import NDArray

from rulegen.learning.features import Codes, Feature, Floats, Mask

_MIXER = np.uint64(0x9E3779B97F4A7C15)


@dataclass(frozen=True, eq=False)
class Examples:
    features: tuple[Feature, ...]
    # A row for each feature and a column for each example.
    codes: Codes
    labels: Codes
    classes: int
    copies: Floats
    # Of one copy. Where rates are learned it is the exposure, and `events` holds what happened in it.
    weights: Floats
    # Where the source table has such a row.
    origins: Codes
    events: Floats | None = None

    def __len__(self) -> int:
        return len(self.labels)

    @cached_property
    def masses(self) -> Floats:
        return self.copies * self.weights

    @cached_property
    def rows(self) -> float:
        return float(self.copies.sum())

    @cached_property
    def totals(self) -> Floats:
        return self.tally(np.arange(len(self)), np.zeros((1, len(self)), np.intp), 1)[:, 0]

    def tally(self, rows: Codes, cells: Codes, size: int) -> Floats:
        """Each class's weight (or events, then exposure) in each cell. `cells` has a column for each of `rows`."""
        masses = np.tile(self.masses[rows], len(cells))
        if self.events is not None:
            events = np.tile(self.events[rows] * self.copies[rows], len(cells))
            return np.stack([sums(cells.ravel(), events, size), sums(cells.ravel(), masses, size)])
        return sums((cells + self.labels[rows] * size).ravel(), masses, self.classes * size).reshape(-1, size)

    def take(self, rows: Codes) -> "Examples":
        return replace(
            self,
            codes=self.codes.take(rows, axis=1),
            labels=self.labels[rows],
            copies=self.copies[rows],
            weights=self.weights[rows],
            origins=self.origins[rows],
            events=None if self.events is None else self.events[rows],
        )

    def with_copies(self, copies: Floats) -> "Examples":
        return replace(self, copies=copies).take(np.flatnonzero(copies > 1e-9))

    def weighted(self, by_class: Floats) -> "Examples":
        """With each class's rows that much heavier. The mean weight is 1, so that a weight reads as rows."""
        weights = self.weights * by_class[self.labels]
        return replace(self, weights=weights * (self.rows / (weights @ self.copies)))

    def balanced(self) -> "Examples":
        return self.weighted(1 / np.maximum(self.totals, 1e-300))

    def folds(self, count: int) -> Iterator[tuple["Examples", "Examples"]]:
        """Rows to learn from and rows held out, in turn. Copies are dealt out like cards, class by class."""
        order = np.argsort(self.labels, kind="stable")
        edges = np.append(0, np.cumsum(self.copies[order]))
        for fold in range(count):
            held = np.empty(len(self))
            held[order] = np.diff(edges // count + np.clip(edges % count - fold, 0, 1))
            yield self.with_copies(self.copies - held), self.with_copies(held)

    def sample(self, most: int) -> "Examples":
        """At most that many examples. Rare classes are kept whole, and the others gain the weight they lose."""
        if len(self) <= most:
            return self
        counts = np.bincount(self.labels, minlength=self.classes)
        kept = np.minimum(counts, np.maximum(counts * most // len(self), most // (4 * self.classes) + 1))
        rows = [np.flatnonzero(self.labels == label)[:count] for label, count in enumerate(kept)]
        sample = self.take(np.sort(np.concatenate(rows)))
        return sample if self.events is not None else sample.weighted(counts / np.maximum(kept, 1))


def sums(cells: Codes, weights: Floats | Mask, size: int) -> Floats:
    return cast(Floats, np.bincount(cells, weights, size))


def canonical(examples: Examples) -> Examples:
    """Equal rows merged, in the order of their hashes: a shuffle that the order of the source cannot change."""
    measures = [examples.weights] if examples.events is None else [examples.weights, examples.events]
    hashes = row_hashes([*examples.codes, examples.labels, *(each.view(np.int64) for each in measures)])
    order = np.argsort(hashes)
    starts = run_starts(hashes[order])
    return replace(examples.take(order[starts]), copies=np.add.reduceat(examples.copies[order], starts))


def row_hashes(columns: Sequence[Codes]) -> NDArray[np.uint64]:
    hashes = np.ones(len(columns[0]), np.uint64)
    for column in columns:
        hashes += column.astype(np.uint64)
        hashes *= _MIXER
        hashes ^= hashes >> np.uint64(29)
    return hashes


def run_starts(keys: NDArray[Any]) -> Codes:
    """Where each run of equal keys begins."""
    return np.flatnonzero(np.append(True, keys[1:] != keys[:-1]))
