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

    def walk(self) -> Iterator[tuple[int, Condition, "Fork"]]:
        """Every branch below, depth first, with its depth. A loop, since a path may have thousands of tests."""
        waiting = [(0, *branch) for branch in reversed(self.branches.items())]
        while waiting:
            depth, _, fork = branch = waiting.pop()
            yield branch
            waiting += [(depth + 1, *below) for below in reversed(fork.branches.items())]


def outline(decision: Decision) -> Fork:
    """Rules that start with the same tests share those branches. `otherwise` is left out."""
    root = Fork()
    for position, rule in enumerate(decision.rules):
        for path in paths(rule.condition):
            fork = root
            for step in path:
                fork = fork.branches.setdefault(step, Fork())
            fork.endings.append(position)
    return root


def paths(condition: Condition) -> Iterator[tuple[Condition, ...]]:
    """Each way to meet a condition. Only an `or` that ends a path is opened: the others would multiply the paths."""
    if isinstance(condition, Or):
        for part in condition.parts:
            yield from paths(part)
    elif isinstance(condition, And):
        for rest in paths(condition.parts[-1]):
            yield condition.parts[:-1] + rest
    else:
        yield (condition,)
