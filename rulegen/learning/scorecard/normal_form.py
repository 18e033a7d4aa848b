"""The same scorecard as a rating manual would give it: a base level at 0 points, and no label in two lists.

The totals all move by one constant, so the fit is as it was.
"""

from collections import defaultdict
from collections.abc import Mapping

import numpy as np

from rulegen.learning.constraints import bits_of
from rulegen.learning.prepare.features import Floats
from rulegen.learning.scorecard.stepwise import Limits
from rulegen.learning.scorecard.terms import Term, TermSpace, Test


def in_normal_form(space: TermSpace, points: Mapping[Term, float], masses: Floats, limits: Limits) -> dict[Term, float]:
    """Only rules of one test change, and not on a feature with missing values, where the sides are not opposites."""
    result, histogram = dict(points), space.histogram(masses)
    for position, bins in enumerate(space.bins):
        own = {term[0]: each for term, each in points.items() if len(term) == 1 and term[0][0] == position}
        if not own or bins.feature.has_missing:
            continue
        by_bin = histogram[space.starts[position] : space.starts[position + 1]]
        tidy = (_from_the_median if bins.feature.ordered else _disjoint)(space, own, by_bin)
        trial = {term: each for term, each in result.items() if len(term) > 1 or term[0] not in own}
        trial |= {(test,): each for test, each in tidy.items() if each}
        # One more rule is a fair price for lists that do not overlap.
        if len(tidy) <= len(own) + 1 and len(trial) <= limits.terms and sum(map(len, trial)) <= limits.tests:
            result = trial
    return result


def _from_the_median(space: TermSpace, points: Mapping[Test, float], masses: Floats) -> dict[Test, float]:
    """Each threshold gives points to its smaller side."""
    turned: dict[Test, float] = defaultdict(float)
    for test, each in points.items():
        if masses @ space.members(test) > masses @ space.members(space.opposite(test)) * (1 + 1e-9):
            turned[space.opposite(test)] -= each
        else:
            turned[test] += each
    return turned


def _disjoint(space: TermSpace, points: Mapping[Test, float], masses: Floats) -> dict[Test, float]:
    """A rule for each group of labels with the same points. The base is the largest, or has the unlisted labels."""
    position = next(iter(points))[0]
    bins = space.bins[position]
    totals = sum(each * space.members(test)[: bins.count] for test, each in points.items())
    levels, groups = np.unique(totals, return_inverse=True)
    base = levels[groups[-1] if bins.has_rest else np.bincount(groups, masses[: bins.count]).round(6).argmax()]
    return {
        (position, bits_of(np.flatnonzero(groups == group))): float(level - base)
        for group, level in enumerate(levels)
        if level != base
    }
