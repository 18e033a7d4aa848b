"""`--capacity`: stand-alone rules that flag a given share of the rows, and catch as much of the rare class as they can.

A row is worth its chance of being of that class, which a scorecard steadies. The capacity puts a price on each row
flagged (a Lagrange multiplier), which is found by bisection. At each price the last rules are improved.
"""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import islice

import numpy as np

from rulegen.errors import RulegenError
from rulegen.learning.constraints import Path, bits_of, path_condition
from rulegen.learning.directions import directions_for
from rulegen.learning.learned import Learned, Plan, rule_set
from rulegen.learning.prepare.examples import Examples, sums
from rulegen.learning.prepare.features import Codes, Floats, Mask
from rulegen.learning.prepare.ranks import event_class
from rulegen.learning.prepare.task import Task
from rulegen.learning.rule_list.binning import Bins
from rulegen.learning.rule_list.finishing import rounded_path
from rulegen.learning.rule_list.forest import SeedRules, grow_forest
from rulegen.learning.rule_list.histograms import BinnedRows, CandidateRule
from rulegen.learning.rule_list.local_search import refine
from rulegen.learning.scorecard.binning import scorecard_bins, term_space, usable_features
from rulegen.learning.scorecard.scoring import Target
from rulegen.notices import progress
from rulegen.rules.conditions import ALWAYS
from rulegen.rules.model import Decision, Rate, Rule

PASS, FLAG = "pass", "flag"
MOST_RULES, TESTS_IN_RULE = 10, 5
# How much of a row's worth is its own outcome, and not the scorecard's chance.
_OWN_SHARE = 0.1
# The price lies between the chances of the rows at which so many times the capacity is reached.
_REACHES = (5.0, 0.2)
# The rules of the last few prices are each fitted to the capacity, and the best are kept.
_BISECTIONS, _FINALISTS = 7, 4
# What a test must catch, as a share of what the scorecard would.
_PENALTY = 0.0006
# A rule that only uses up room must add this share to the catch.
_LEAST_FILL = 0.01
_SEEDS_TRIED, _NARROWED, _SEARCH_ROWS = 25, 5, 6_000
_TASK = "Searching for flags"


def learn_flags(task: Task, plan: Plan) -> Learned:
    options = task.options
    assert isinstance(options.capacity, float)
    if len(task.classes) != 2:
        raise RulegenError(f"--capacity needs a target of two classes, and `{task.target}` has {len(task.classes)}")
    examples, left_out = usable_features(task, task.examples.as_evidence())
    event, bins = event_class(task), scorecard_bins(examples, {})
    space = term_space(examples, bins, options.directions)
    # The size limits are for the flags, and not for the scorecard behind them.
    unlimited = replace(task, options=replace(options, max_rules=None, max_tests=None))
    model = Target(unlimited, examples, event).search(space).best()
    rules: list[Rule] = []
    if model.terms:
        chances = 1 / (1 + np.exp(-(model.weights @ space.matrix(model.terms) + model.intercepts[0])))
        worths = chances + _OWN_SHARE * ((examples.labels == event) - chances)
        search = _FlagSearch(task, examples, chances, worths, options.capacity)
        everywhere = np.ones(len(examples), bool)
        for place, path in enumerate(search.paths(examples.labels == event), 1):
            condition = path_condition(
                rounded_path(dict(sorted(path.items())), examples, everywhere), examples.features
            )
            rules.append(Rule(condition, FLAG, f"R{place}"))
    decision = Decision(f"{task.target}_flag", tuple(rules), Rule(ALWAYS, PASS), "first match" if rules else "any")
    outcomes, rate = (PASS, FLAG) if event else (FLAG, PASS), Rate(task.target, event=task.classes[event])
    return Learned(rule_set(task, [decision], (PASS, FLAG)), plan, outcomes, rate, left_out=left_out)


@dataclass(frozen=True, eq=False)
class _FlagSearch:
    task: Task
    examples: Examples
    chances: Floats
    worths: Floats
    capacity: float

    def paths(self, is_event: Mask) -> list[Path]:
        """Best first, by the share of events among the rows that each rule adds."""
        binned, left = self._best()
        unflagged, paths = self.examples.masses.copy(), []

        def purity(candidate: CandidateRule) -> float:
            added = unflagged * binned.covers(candidate)
            return float(added @ is_event) / max(float(added.sum()), 1e-9)

        while left:
            left.remove(best := max(left, key=purity))
            if unflagged @ binned.covers(best) > 0:
                paths.append(binned.path(best))
            unflagged[binned.covers(best)] = 0
        return paths

    def _best(self) -> tuple[BinnedRows, list[CandidateRule]]:
        order = np.argsort(-self.chances, kind="stable")
        reached = self._loads[order].cumsum() / self._room
        penalty = _PENALTY * float(self._values[order] @ (reached <= 1)) + 1e-9
        low, high = self.chances[order[reached.searchsorted(_REACHES).clip(max=len(order) - 1)]].tolist()
        sample, rows = self._sample(order)
        forest = grow_forest(self._priced(sample, rows, (low + high) / 2), 1)
        binned, sets = self._binned(self.examples, forest.bins), [list[CandidateRule]()]
        for step in range(_BISECTIONS):
            progress(_TASK, step / _BISECTIONS)
            price = (low + high) / 2
            priced = self._binned(self._priced(sample, rows, price), forest.bins)
            sets.append(self._improved(priced, SeedRules(priced, forest), sets[-1], penalty))
            low, high = (price, high) if self._loads @ _union(binned, sets[-1]) > self._room else (low, price)
        progress(_TASK, 1)
        found = list(dict.fromkeys(each for chosen in sets for each in chosen))
        return binned, max(
            (self._filled(binned, self._trimmed(binned, each), found, penalty) for each in sets[-_FINALISTS:]),
            key=lambda each: self._values @ _union(binned, each) - penalty * sum(map(binned.size, each)),
        )

    @property
    def _most_rules(self) -> int:
        return self.task.options.max_rules or MOST_RULES

    @cached_property
    def _values(self) -> Floats:
        return self.worths * self.examples.masses

    @cached_property
    def _room(self) -> float:
        return self.capacity * float(self._loads.sum())

    @cached_property
    def _loads(self) -> Floats:
        """The capacity is of rows, whatever they weigh. Only the weights that undo sampling count."""
        examples, weights = self.task.examples, self.task.table.weights
        return examples.copies if weights is None else examples.copies * weights[examples.origins]

    def _sample(self, order: Codes) -> tuple[Examples, Codes]:
        """The likeliest rows, and few of the rest, which only have to keep rules away."""
        kept = max(_SEARCH_ROWS, min(int(4 * self.capacity * len(order)), 5 * _SEARCH_ROWS))
        step = max(1, math.ceil((len(order) - kept) / _SEARCH_ROWS))
        rows = np.concatenate([order[:kept], order[kept::step]])
        sample = self.examples.take(rows)
        return replace(sample, weights=sample.weights * np.where(np.arange(len(rows)) < kept, 1, step)), rows

    def _priced(self, sample: Examples, rows: Codes, price: float) -> Examples:
        """As two classes, whose weight is what flagging the row would gain or lose."""
        gains = self.worths[rows] - price
        return replace(sample, labels=(gains > 0).astype(np.intp), weights=sample.weights * (abs(gains) + 1e-9))

    def _binned(self, examples: Examples, bins: list[Bins]) -> BinnedRows:
        options = self.task.options
        directions = directions_for(examples, options.directions, np.arange(2))
        return BinnedRows(examples, bins, options.max_tests or TESTS_IN_RULE, directions)

    def _improved(
        self, binned: BinnedRows, seeds: SeedRules, chosen: Sequence[CandidateRule], penalty: float
    ) -> list[CandidateRule]:
        """Coordinate ascent: each rule refined given the others, and rules added from the paths of trees."""
        worths = self._swept(binned, chosen, penalty)
        flagged = _union(binned, list(worths))
        promising = seeds.promising(np.zeros(len(flagged), np.intp), flagged == binned.of_class[1], 1, penalty)
        for seed in islice((each for each in promising if each.outcome), _SEEDS_TRIED):
            candidate, worth = refine(binned, seed, ~flagged, penalty)
            if worth > 0:
                worths[candidate], flagged = worth, flagged | binned.covers(candidate)
        worths = self._swept(binned, list(worths), penalty)
        return sorted(worths, key=worths.__getitem__, reverse=True)[: self._most_rules]

    def _swept(self, binned: BinnedRows, chosen: Sequence[CandidateRule], penalty: float) -> dict[CandidateRule, float]:
        worths: dict[CandidateRule, float] = {}
        for at, candidate in enumerate(chosen):
            better, worth = refine(binned, candidate, ~_union(binned, [*worths, *chosen[at + 1 :]]), penalty)
            if worth > 0:
                worths[better] = worth
        return worths

    def _trimmed(self, binned: BinnedRows, chosen: Sequence[CandidateRule]) -> list[CandidateRule]:
        """Within the capacity, without the rules whose own rows are worth least."""
        kept = list(chosen)
        while self._loads @ _union(binned, kept) > self._room:
            covers = np.array([binned.covers(each) for each in kept])
            own = covers & (covers.sum(axis=0) == 1)
            del kept[int((own @ self._values / (own @ self._loads + 1e-9)).argmin())]
        return kept

    def _filled(
        self, binned: BinnedRows, chosen: list[CandidateRule], candidates: Sequence[CandidateRule], penalty: float
    ) -> list[CandidateRule]:
        """With the room that is left given to the purest of the other rules, narrowed if it is too wide."""
        values, loads = self._values, self._loads
        while len(chosen) < self._most_rules:
            unflagged = ~_union(binned, chosen)
            room = self._room - float(loads @ ~unflagged)
            added = {each: np.flatnonzero(binned.covers(each) & unflagged) for each in candidates}
            purest = sorted(added, key=lambda each: -values[added[each]].sum() / (loads[added[each]].sum() + 1))
            trials = [
                trial
                for each in purest[:_NARROWED]
                for trial in _narrowed(binned, each, added[each], values, loads, room)
            ]
            caught, best = max(trials, key=lambda each: each[0], default=(0, None))
            if best is None or caught < _LEAST_FILL * values @ ~unflagged + penalty * binned.size(best):
                break
            chosen = [*chosen, best]
        return chosen


def _union(binned: BinnedRows, rules: Sequence[CandidateRule]) -> Mask:
    covered: Mask = np.logical_or.reduce([~binned.everywhere, *map(binned.covers, rules)])
    return covered


def _narrowed(
    binned: BinnedRows, candidate: CandidateRule, rows: Codes, values: Floats, loads: Floats, room: float
) -> Iterator[tuple[float, CandidateRule]]:
    """Versions of a rule that add no more than `room`, each with what it catches. The rule would add `rows`."""
    if loads[rows].sum() <= room:
        yield float(values[rows].sum()), candidate
        return
    for position, bins in enumerate(binned.bins):
        caught, load = (
            sums(binned.examples.codes[position][rows], each[rows], bins.count + 1) for each in (values, loads)
        )
        upward = np.arange(bins.count)
        orders = [upward, upward[::-1]] if bins.feature.ordered else [np.argsort(-caught / (load + 1), kind="stable")]
        for order in orders:
            if not bins.feature.ordered:
                order = order[(load[order] > 0) & (order < len(bins.labels))]
            kept, constraints = order[load[order].cumsum() <= room], dict(candidate.constraints)
            constraints[position] = bits_of(kept) & constraints.get(position, -1)
            narrower = candidate._replace(constraints=tuple(constraints.items()))
            if (
                constraints[position]
                and binned.permitted(narrower) == narrower
                and binned.tests(narrower) <= binned.most_tests
            ):
                yield float(caught[kept].sum()), narrower
