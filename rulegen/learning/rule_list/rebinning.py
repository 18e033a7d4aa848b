"""A decision list carried over to new bins, which keep every threshold that it uses."""

from rulegen.learning.constraints import Interval, packed, unpacked
from rulegen.learning.rule_list.decision_list import DecisionList
from rulegen.learning.rule_list.histograms import BinnedRows
from rulegen.learning.thresholds import Cut


def cuts_of(rules: DecisionList) -> dict[int, set[Cut]]:
    """The thresholds, if any, of each feature that the list tests."""
    cuts: dict[int, set[Cut]] = {}
    for candidate in rules.candidates:
        for position, constraint in rules.binned.path(candidate).items():
            bounds = (constraint.low, constraint.high) if isinstance(constraint, Interval) else ()
            cuts.setdefault(position, set()).update(filter(None, bounds))
    return cuts


def rebinned(rules: DecisionList, binned: BinnedRows) -> DecisionList:
    def moved(position: int, bits: int) -> tuple[int, int]:
        old = rules.binned.bins[position]
        return position, packed(unpacked(bits, old.count + 1)[binned.bins[position].within(old)])

    candidates = [
        candidate._replace(constraints=tuple(moved(*constraint) for constraint in candidate.constraints))
        for candidate in rules.candidates
    ]
    return DecisionList(binned, candidates, rules.default)
