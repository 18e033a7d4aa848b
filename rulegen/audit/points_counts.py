"""The evidence for a scorecard's points: the events among the rows that each rule matches."""

from collections import Counter
from dataclasses import replace

from rulegen.audit.score import Score
from rulegen.rules.model import Count, Decision, Input
from rulegen.rules.rule_set import RuleSet
from rulegen.rules.scorecards import points_event
from rulegen.rules.values import kind_of
from rulegen.tables.rows import Rows


def points_counts(rules: RuleSet, points: Decision, cuts: Score, rows: Rows) -> list[Count] | None:
    """`cuts` is the score of the decision that cuts the total. `None` if its classes have no highest."""
    assert cuts.target is not None
    rate, hits, totals = cuts.rate, Counter[int](), Counter[int]()
    if rate and rate.event is None:
        amounts = [Input(name, "number") for name in (cuts.target, rate.per) if name]
        # As required inputs, they leave out the rows that lack either.
        inputs = rules.input_named | {each.name: each for each in amounts if each.name not in rules.input_named}
        for group in rows.tally([replace(rules, inputs=tuple(inputs.values()))], summed=amounts):
            for key, matches in group.matches.items():
                if key[1] == points.name:
                    hits.update({key[2]: group.match_sums.get((cuts.target, key), 0)})
                    totals.update({key[2]: group.match_sums.get((rate.per, key), 0) if rate.per else matches})
    elif (event := points_event(rules, rules.goal(cuts.decision), rate)) is not None:
        for group in rows.tally([rules], [Input(cuts.target, kind_of(event), (event,))]):
            for (_, name, position), matches in group.matches.items():
                if name == points.name and group.values[0] is not None:
                    hits[position] += matches * (group.values[0] == event)
                    totals[position] += matches
    else:
        return None
    return [Count.rounded(hits[position], totals[position]) for position in range(len(points.all_rules))]
