"""A tree as text: its branches, and the gains behind each question."""

from collections.abc import Iterator

from rulegen.learning.choosing import Task
from rulegen.learning.criteria import IMPURITIES
from rulegen.learning.limits import Range, path_condition
from rulegen.learning.searching import Learned
from rulegen.learning.tree import Node
from rulegen.notices import counted
from rulegen.rules.printing import condition_text
from rulegen.rules.spelling import name_text, value_text

# Rows of cells, under a heading.
Section = tuple[str, list[list[str]]]


def tree_lines(task: Task, learned: Learned) -> Iterator[str]:
    root, features = learned.tree, task.examples.features
    assert root is not None
    waiting: list[tuple[Node, str, str]] = [(root, name_text(learned.rules.decisions[0].name), "")]
    while waiting:
        node, line, indent = waiting.pop()
        outcome = "" if node.branches else f" → {value_text(learned.outcomes[node.outcome])}"
        yield f"{line}{outcome}  ({counted(node.rows, 'row')})"
        for place, (limit, child) in enumerate(reversed(node.branches)):
            fork, stem = ("├── ", "│   ") if place else ("└── ", "    ")
            waiting.append(
                (child, indent + fork + condition_text(limit.condition(features[node.position])), indent + stem)
            )


def gain_sections(task: Task, learned: Learned) -> Iterator[Section]:
    """For each question in the tree, what was mixed before it, and what every candidate would leave."""
    assert learned.tree is not None
    rates, features = learned.plan.method == "bands", task.examples.features
    criterion = task.options.criterion or ("ratio" if learned.plan.method == "c45" else "gain")
    measure = "gini" if criterion == "gini" else "entropy"
    for path, node in learned.tree.paths():
        if not node.branches:
            continue
        heading = (
            f"{condition_text(path_condition(path, features)) if path else 'All rows'}: {counted(node.rows, 'row')}"
        )
        if not rates:
            mixed = float(IMPURITIES[criterion](node.tally) / node.tally.sum())
            shares = (f"{weight:g} {value_text(task.classes[at])}" for at, weight in enumerate(node.tally) if weight)
            heading += f" ({', '.join(shares)}), {measure} {mixed:.3f}"
        header = (
            ["fall in deviance"] if rates else [f"conditional {measure}", "gain", *["ratio"] * (criterion == "ratio")]
        )
        rows = [["column", *header, ""]]
        for position, first, gain, ratio in sorted(node.candidates, key=lambda candidate: -candidate.gain):
            feature = features[position]
            named = isinstance(first, Range) or learned.plan.method != "id3"
            figures = [gain] if rates else [mixed - gain, gain, ratio][: len(header)]
            rows.append(
                [
                    condition_text(first.condition(feature)) if named else name_text(feature.name),
                    *(f"{max(figure, 0):.3f}" for figure in figures),
                    "← asked" if position == node.position else "",
                ]
            )
        yield heading, rows
