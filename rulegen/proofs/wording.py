"""Phrases that findings and explanations share."""

from collections.abc import Sequence

from rulegen.rules.model import Decision
from rulegen.rules.spelling import value_text
from rulegen.rules.values import Value

MORE_TIME = "allow more seconds with `rulegen check --timeout`"

_MOST_LISTED = 8


def listed(words: Sequence[str], last: str = "and") -> str:
    """`R1, R2 and R3`."""
    if len(words) > _MOST_LISTED:
        words = [*words[: _MOST_LISTED - 1], f"{len(words) - _MOST_LISTED + 1:,} more"]
    return f"{', '.join(words[:-1])} {last} {words[-1]}" if len(words) > 1 else "".join(words)


def outcome_text(outcome: Value | None) -> str:
    return "undecided" if outcome is None else value_text(outcome)


def rule_name(decision: Decision, position: int) -> str:
    """A rule's label with its line, for a message that points somewhere else."""
    span = decision.all_rules[position].span
    return decision.label(position) + (f" (line {span.line})" if span else "")
