"""A decision list over bins made ready to read: its order, its thresholds and, for `--exact`, its exceptions."""

from collections.abc import Container, Mapping, Sequence
from dataclasses import replace
from itertools import groupby

import numpy as np

from rulegen.learning.constraints import Interval, Path
from rulegen.learning.prepare.examples import Examples, row_hashes
from rulegen.learning.prepare.features import Codes, Feature, Mask
from rulegen.learning.rule_list.decision_list import DecisionList
from rulegen.learning.thresholds import Cut, cut_between
from rulegen.learning.tree.growing import GrowthSettings, grow
from rulegen.notices import progress

# A rule's constraints and the class that it gives.
Entry = tuple[Path, int]


def entries(rules: DecisionList) -> list[Entry]:
    """Tests in the order of the columns, and the widest first among neighbours that have one outcome."""
    binned = rules.binned
    runs = (run for _, run in groupby(rules.candidates, key=lambda candidate: candidate.outcome))
    candidates = [
        candidate
        for run in runs
        for candidate in sorted(run, key=lambda candidate: -binned.weight(binned.covers(candidate)))
    ]
    return [(dict(sorted(binned.path(candidate).items())), candidate.outcome) for candidate in candidates]


def rounded(listed: Sequence[Entry], examples: Examples) -> list[Entry]:
    """Each threshold moved to the roundest value that leaves its rule the same rows."""
    reaching = np.ones(len(examples), bool)
    done = []
    for path, outcome in listed:
        passes = _passes(path, examples)
        covered = np.logical_and.reduce(passes)
        done.append((_rounded(path, passes, examples, reaching, {}), outcome))
        reaching &= ~covered
    return done


def rounded_path(path: Path, examples: Examples, reaching: Mask, settled: Mapping[int, Container[Cut]] = {}) -> Path:
    return _rounded(path, _passes(path, examples), examples, reaching, settled)


def _rounded(
    path: Path, passes: list[Mask], examples: Examples, reaching: Mask, settled: Mapping[int, Container[Cut]]
) -> Path:
    constraints = dict(path)
    for place, (position, constraint) in enumerate(path.items()):
        if isinstance(constraint, Interval) and (constraint.low or constraint.high):
            feature = examples.features[position]
            others = np.logical_and.reduce([reaching, *passes[:place], *passes[place + 1 :]])
            codes = examples.codes[position].compress(others)
            kept = settled.get(position, ())
            low, high = (cut if not cut or cut in kept else _rounder(cut, feature, codes) for cut in constraint[:2])
            constraints[position] = constraint._replace(low=low, high=high)
            if constraints[position] != constraint:
                passes[place] = constraints[position].holds(feature, examples.codes[position])
    return constraints


def _rounder(cut: Cut, feature: Feature, codes: Codes) -> Cut:
    below = codes < cut.rank(feature)
    lower, upper = codes.compress(below).max(initial=-1), codes.compress(~below).min(initial=feature.missing_code)
    return cut if lower < 0 or upper == feature.missing_code else cut_between(feature, int(lower), int(upper))


def _passes(path: Path, examples: Examples) -> list[Mask]:
    return [
        constraint.holds(examples.features[position], examples.codes[position]) for position, constraint in path.items()
    ]


def consistent(examples: Examples) -> Examples:
    """Rows that differ only in class all take the class that weighs most among them."""
    found, alike = np.unique(row_hashes(list(examples.codes)), return_inverse=True)
    tallies = examples.tally(np.arange(len(examples)), alike[None], len(found))
    return replace(examples, labels=tallies.argmax(axis=0)[alike])


def with_exceptions(listed: Sequence[Entry], default: int, examples: Examples) -> list[Entry]:
    """The list under a rule for every row that it gets wrong: a leaf of an exact tree, as wide as it can be."""
    covers = [np.flatnonzero(np.logical_and.reduce(_passes(path, examples))) for path, _ in listed]
    decided = np.full(len(examples), default)
    for rows, (_, outcome) in reversed(list(zip(covers, listed, strict=True))):
        decided[rows] = outcome
    wrong = decided != examples.labels
    if not wrong.any():
        return list(listed)
    leaves = sorted(grow(examples, GrowthSettings(splits_on_zero_gain=True)).leaves(), key=lambda leaf: -leaf[1].rows)
    exceptions: list[tuple[Entry, Codes]] = []
    for done, (path, leaf) in enumerate(leaves, 1):
        progress("Adding exceptions", done / len(leaves))
        passes = np.array(_passes(path, examples)).reshape(len(path), len(examples))
        if path and (wrong & passes.all(axis=0)).any():
            needed = _needed(~passes.compress(examples.labels != leaf.outcome, axis=1))
            rows = np.flatnonzero(passes[needed].all(axis=0))
            wrong[rows] = False
            kept = {position: path[position] for position, keep in zip(path, needed, strict=True) if keep}
            exceptions.append(((kept, leaf.outcome), rows))
    return _only_needed([*exceptions, *zip(listed, covers, strict=True)], default, examples)


def _needed(excludes: Mask) -> Mask:
    """Enough of the constraints to keep out all the rows, given the rows that each keeps out."""
    counts, needed = excludes.sum(axis=0, dtype=np.int16), np.ones(len(excludes), bool)
    for place in np.argsort(excludes.sum(axis=1), kind="stable"):
        if not (excludes[place] & (counts == 1)).any():
            needed[place] = False
            counts -= excludes[place]
    return needed


def _only_needed(covering: list[tuple[Entry, Codes]], default: int, examples: Examples) -> list[Entry]:
    first = np.full(len(examples), len(covering))
    for place in reversed(range(len(covering))):
        first[covering[place][1]] = place
    rest, kept = np.full(len(examples), default), []
    for place, (entry, rows) in reversed(list(enumerate(covering))):
        if (rest[rows[first[rows] == place]] != entry[1]).any():
            rest[rows] = entry[1]
            kept.append(entry)
    return kept[::-1]
