"""Minimum description length (MDL; Rissanen 1978): rules must say more about the classes than they take to write."""

import math

import numpy as np

from rulegen.learning.rule_list.decision_list import DecisionList
from rulegen.learning.rule_list.histograms import BinnedRows, CandidateRule

# In bits: a list must be this much shorter than no list at all, or noise would give a rule one time in twenty.
_MARGIN = 4


def fails_mdl(rules: DecisionList) -> bool:
    """Whether a list's information gain is less than its description length, as that of one fitted to noise is."""
    # A small table without noise fails MDL even with its true rules, so a near-perfect fit is let through.
    if is_nearly_perfect(rules):
        return False
    return rules.information_gain - _MARGIN < sum(description_length(rules.binned, each) for each in rules.candidates)


def is_nearly_perfect(rules: DecisionList) -> bool:
    """Never with unequal weights, where fitting a few heavy rows looks just as perfect."""
    examples = rules.binned.examples
    return bool(not np.ptp(examples.weights) and rules.errors < 0.1 * (examples.totals.sum() - examples.totals.max()))


def information_ratio(rules: DecisionList, longer: DecisionList, added: CandidateRule) -> float:
    """The information that a new rule gains for each bit that it takes."""
    return (longer.information_gain - rules.information_gain) / description_length(rules.binned, added)


def description_length(binned: BinnedRows, candidate: CandidateRule) -> float:
    return 1 + sum(_bits(binned, constraint) for constraint in candidate.constraints)


def _bits(binned: BinnedRows, constraint: tuple[int, int]) -> float:
    """The bits that name a feature, and each of the constraint's thresholds or labels."""
    bins = binned.bins[constraint[0]]
    tests, labels = bins.size(constraint[1])
    return math.log2(len(binned.bins)) + min((tests + labels) * math.log2(bins.count + 1), bins.count)
