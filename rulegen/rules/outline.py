"""The tree that a decision's unordered rules spell out, for drawing."""

from collections.abc import Iterator
from dataclasses import dataclass, field

from rulegen.rules.conditions import And, Condition, Or
from rulegen.rules.model import Decision


@dataclass
class Fork:
    """The rules, by position, that end here, and the further conditions that lead on."""

    endings: list[int] = field(default_factory=list)
    branches: dict[Condition, "Fork"] = field(default_factory=dict)


def outline(decision: Decision) -> Fork:
    """Rules that start with the same tests share those branches. `otherwise` is left out."""
    root = Fork()
    for position, rule in enumerate(decision.rules):
        for path in _paths(rule.condition):
            fork = root
            for step in path:
                fork = fork.branches.setdefault(step, Fork())
            fork.endings.append(position)
    return root


def _paths(condition: Condition) -> Iterator[tuple[Condition, ...]]:
    # Only an `or` that ends a path is opened up: opening the others would multiply the paths.
    if isinstance(condition, Or):
        for part in condition.parts:
            yield from _paths(part)
    elif isinstance(condition, And):
        for rest in _paths(condition.parts[-1]):
            yield condition.parts[:-1] + rest
    else:
        yield (condition,)
