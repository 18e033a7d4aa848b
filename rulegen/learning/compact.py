"""`compact`: a short ordered list of rules, made from the paths of trees.

The search lowers `errors + price * size`. The price starts high and falls, each list starting from the one before,
until it meets what a test could gain by chance alone. On a large table it falls on while held-out rows show a gain.
"""

import math
from dataclasses import dataclass

import numpy as np

from rulegen.learning.criteria import entropy
from rulegen.learning.examples import Examples, sums
from rulegen.learning.grid import Grid
from rulegen.learning.lists import RuleList, extended, reordered, swept, weakened
from rulegen.learning.seeds import Seeds, seeded_grid
from rulegen.notices import progress

# Beyond this many distinct rows the search works on a sample.
SEARCH_ROWS = 300_000
# Up to this many, every row is needed for learning, and there is time for more trees and a second default class.
SMALL = 15_000
TREES = 4
FALL = 0.5
A, B, S0 = 1.0, 0.3, 10
SHAKES = 1
DEFAULTS = 2
NATS = 1.0
# So low that any rule which puts one row right pays.
_CASES_PRICE = 0.02
# The held-out accuracy that a list must gain to be worth doubling.
_WORTH_DOUBLING = 0.003
_TASK = "Searching for rules"


def learn_list(examples: Examples, most_rules: int | None, most_tests: int | None, cases: bool) -> RuleList:
    """The best list found. `cases` are rows to reproduce, with no noise in them to guard against."""
    examples = examples.sample(SEARCH_ROWS)
    if len(examples) <= SMALL:
        grid, seeds = seeded_grid(examples, most_tests, TREES)
        rules = _learn_small(_Search(grid, seeds, most_rules or math.inf, cases))
    else:
        learning, held_out = next(examples.folds(5))
        grid, seeds = seeded_grid(learning, most_tests, 1)
        rules, price = _learn_large(_Search(grid, seeds, most_rules or math.inf, cases), Grid(held_out, grid.bins))
        rules = swept(rules.on(Grid(examples, grid.bins, most_tests)), price)
    progress(_TASK, 1)
    while rules.drafts and not cases and _could_be_chance(rules):
        rules = weakened(rules, chance_price(rules)).with_best_default()
    # A change to one rule can leave another with nothing to do.
    while (losses := rules.losses()) and min(losses) <= 1e-9:
        rules = rules.without(int(np.argmin(losses)))
    return rules


def chance_price(rules: RuleList) -> float:
    """About what the best of many tests gains by chance: the noise in the rows that one test has to itself."""
    return B + A * math.sqrt(rules.grid.variance(~rules.right) / (rules.size + S0))


@dataclass(frozen=True)
class _Search:
    grid: Grid
    seeds: Seeds
    most_rules: float
    cases: bool

    def descend(self, default: int) -> tuple[RuleList, float]:
        rules = RuleList(self.grid, (), default)
        price = rules.errors / 4 + 1
        while True:
            floor = self._floor(rules)
            price = max(price * FALL, floor)
            progress(_TASK, 0.8 * math.sqrt(floor / price))
            rules = self.settled(rules, price, rounds=3 if price < 2 * floor else 1)
            if price < 1.1 * self._floor(rules):
                return rules, price

    def _floor(self, rules: RuleList) -> float:
        return _CASES_PRICE * float(self.grid.masses.min()) if self.cases else chance_price(rules)

    def settled(self, rules: RuleList, price: float, rounds: int = 3) -> RuleList:
        for _ in range(rounds):
            before = rules.cost(price)
            rules = swept(reordered(extended(rules, self.seeds, price, self.most_rules)), price)
            if rules.cost(price) > before - price * (0.5 + rules.size / 50):
                break
        return rules


def _learn_small(search: _Search) -> RuleList:
    commonest = np.argsort(-search.grid.examples.totals, kind="stable")[:DEFAULTS].tolist()
    found = [search.descend(default) for default in commonest]
    price = max(price for _, price in found)
    best = min((rules for rules, _ in found), key=lambda rules: round(rules.cost(price), 6))
    for _ in range(SHAKES):
        # Rules that pay only together get in at a lower price, and may then push others out.
        shaken = search.settled(search.settled(best, price * FALL), price)
        if shaken.cost(price) >= best.cost(price) - 1e-9:
            break
        best = shaken
    return best


def _learn_large(search: _Search, held_out: Grid) -> tuple[RuleList, float]:
    rules, price = search.descend(int(search.grid.examples.totals.argmax()))
    while price > B:
        progress(_TASK, 0.9)
        longer = search.settled(rules, price * FALL, rounds=2)
        before, after = rules.on(held_out), longer.on(held_out)
        asked = _WORTH_DOUBLING * held_out.masses.sum() * math.log2((longer.size + 1) / (rules.size + 1))
        if before.errors - after.errors <= max(asked, math.sqrt(held_out.variance(before.right != after.right))):
            break
        rules, price = longer, price * FALL
    return rules, price


def _could_be_chance(rules: RuleList) -> bool:
    """Whether a list tells less about the classes than it takes to write down, as one fitted to noise does."""
    examples, places = rules.grid.examples, len(rules.drafts) + 1
    if rules.errors < 0.1 * (examples.totals.sum() - examples.totals.max()):
        return False
    counts = sums(examples.labels * places + rules.first, examples.copies, examples.classes * places)
    tallies = counts.reshape(-1, places)
    told = float(entropy(tallies.sum(axis=1)) - entropy(tallies).sum())
    return told < rules.size * (math.log2(len(examples.features)) + NATS)
