"""What makes rules a scorecard, whether they were learned or typed: a sum of points, and a decision that cuts it."""

from rulegen.rules.model import Decision, Rate
from rulegen.rules.rule_set import RuleSet
from rulegen.rules.values import Value


def points_behind(rules: RuleSet, decision: Decision) -> Decision | None:
    """The sum of written numbers that a decision cuts into classes or bands, if it tests nothing else."""
    total = rules.decision_named.get(decision.tested[0]) if len(decision.tested) == 1 else None
    return total if total and total.policy == "sum" and total.has_literal_outcomes else None


def points_event(rules: RuleSet, decision: Decision, rate: Rate | None) -> Value | None:
    """The class that the counts of points are of: that of the rate, or else the highest."""
    return rate.event if rate else rules.listed_outcomes.get(decision.name, (None,))[-1]
