"""Phrases that findings and explanations share."""

from rulegen.rules.model import Decision
from rulegen.rules.spelling import value_text
from rulegen.rules.values import Value

MORE_TIME = "allow more seconds with `rulegen check --timeout`"


def outcome_text(outcome: Value | None) -> str:
    return "undecided" if outcome is None else value_text(outcome)


def rule_name(decision: Decision, position: int) -> str:
    """A rule's label with its line, for a message that points somewhere else."""
    span = decision.all_rules[position].span
    return decision.label(position) + (f" (line {span.line})" if span else "")
