"""How a rule file ranks risks. It is read from the file alone, so the rows being scored cannot flatter it."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field
from itertools import groupby
from typing import Literal

from rulegen.audit.figures import Share
from rulegen.rules.conditions import ComputedTest, each_test, values_in
from rulegen.rules.evaluator import firing
from rulegen.rules.lowering import lowered
from rulegen.rules.model import Decision, Rate
from rulegen.rules.rule_set import RuleSet
from rulegen.rules.scorecards import points_behind
from rulegen.rules.values import Value

# Rows are counted for each total, so a sum that can come to more is ranked by its outcomes alone.
MOST_TOTALS = 10_000


@dataclass(frozen=True)
class Ranking:
    # The outcomes, from the lowest risk.
    order: tuple[Value, ...]
    # What ranks the rows more finely, if anything: the sum that the decision cuts, or each rule's recorded rate.
    total: str | None = None
    rises: bool = True
    rule_rates: Mapping[int, float] = field(default_factory=dict)

    @property
    def basis(self) -> Literal["points", "rule", "outcome"]:
        return "points" if self.total else "rule" if self.rule_rates else "outcome"


def ranking_of(rules: RuleSet, output: str, rate: Rate | None) -> Ranking | None:
    decision, held = rules.goal(output), lowered(rules).types[output]
    if held.values is None or held.is_list:
        return None
    order = held.order
    if rate and not order:
        recorded = recorded_rates(rules, output)
        if held.kind != "text":
            order = held.values
        elif recorded.keys() == set(held.values):
            order = tuple(sorted(recorded, key=recorded.__getitem__))
    if (total := _total_cut(rules, decision)) and (steps := _outcomes_by_total(rules, decision, output, total)):
        # Classes may be read from either end with the same Gini, but a rate has a direction.
        order = order or (None if rate else steps)
        places = [order.index(each) for each in steps] if order else []
        if order and places in (sorted(places), sorted(places, reverse=True)):
            return Ranking(order, total, rises=places[0] < places[-1])
    if not order or len(order) < 2:
        return None
    return Ranking(order, rule_rates=_rule_rates(rules, decision) if rate and rate.event is not None else {})


def recorded_rates(rules: RuleSet, output: str) -> dict[Value, float]:
    """By outcome, the pooled counts of its rules, unless the logic has changed since they were taken."""
    decision, pooled = rules.goal(output), dict[Value, Share]()
    for rule in () if rules.stale or output != decision.name else decision.all_rules:
        if rule.count and isinstance(rule.outcome, Value):
            known = pooled.get(rule.outcome, Share(0, 0))
            pooled[rule.outcome] = Share(known.hits + rule.count.hits, known.total + rule.count.total)
    return {outcome: share.value for outcome, share in pooled.items() if share.value is not None}


def _rule_rates(rules: RuleSet, decision: Decision) -> dict[int, float]:
    """By position. A rule that met no rows takes the rate of its outcome."""
    by_outcome, rates = recorded_rates(rules, decision.name), {}
    for position, rule in enumerate(decision.all_rules):
        if not isinstance(rule.outcome, Value) or rule.outcome not in by_outcome:
            return {}
        count = rule.count
        rates[position] = count.hits / count.total if count and count.total else by_outcome[rule.outcome]
    return rates


def _total_cut(rules: RuleSet, decision: Decision) -> str | None:
    """The name of the points that the decision cuts, unless they can come to too many totals."""
    if (points := points_behind(rules, decision)) is None:
        return None
    totals: set[float] = {0}
    for rule in points.all_rules:
        if not isinstance(rule.outcome, int | float):
            return None
        totals |= {each + rule.outcome for each in totals}
        if len(totals) > MOST_TOTALS:
            return None
    return points.name


def _outcomes_by_total(rules: RuleSet, decision: Decision, output: str, total: str) -> tuple[Value, ...] | None:
    """The outcomes met as the total rises, if there are several and none comes back."""
    tests = [test for rule in decision.rules for test in each_test(rule.condition)]
    plain = [test for test in tests if not isinstance(test, ComputedTest)]
    if len(plain) < len(tests):
        return None
    cuts = [value for test in plain for value in values_in(test) if isinstance(value, int | float)]
    probes = {each for cut in cuts for each in (math.nextafter(cut, -math.inf), cut, math.nextafter(cut, math.inf))}
    # No total of whole points falls in the gap between `<= 10` and `>= 11`, where `otherwise` would fire.
    adding = rules.goal(total)
    if all(isinstance(each, int) for rule in adding.all_rules for each in rule.outcomes):
        probes = {rounded(each) for each in probes if math.isfinite(each) for rounded in (math.floor, math.ceil)}
    types, place = lowered(rules).types, decision.names.index(output)
    fired = (position for probe in sorted(probes) for position in firing(decision, {total: probe}, types))
    given = (decision.all_rules[position].outcomes[place] for position in fired)
    steps = tuple(outcome for outcome, _ in groupby(each for each in given if isinstance(each, Value)))
    return steps if len(set(steps)) == len(steps) > 1 else None
