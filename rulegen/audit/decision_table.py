"""A decision as a grid: a row for each way to match a rule, and a column for each name that it tests."""

from collections.abc import Iterator
from dataclasses import dataclass

from rulegen.exports.outline import by_name, paths
from rulegen.rules.conditions import Condition, Test, all_of, without_not
from rulegen.rules.model import Decision
from rulegen.rules.printing import condition_text
from rulegen.rules.spelling import name_text
from rulegen.rules.values import Value

# More than this does not fit across a printed page.
_MOST_COLUMNS = 6


@dataclass(frozen=True)
class GridRow:
    label: str
    # Tests by name. The key `None` holds those that span several names.
    cells: dict[str | None, str]
    outcome: Value


@dataclass(frozen=True)
class Grid:
    names: list[str | None]
    rows: list[GridRow]
    # With a column for each rule and a row for each name, as long rules need.
    turned: bool = False


def decision_table(decision: Decision) -> list[Grid]:
    """The table in parts, top to bottom, each with only the columns that its own rows use."""
    order = {name: position for position, name in enumerate((*decision.tested, None))}
    every_row = list(_rows(decision))
    if any(len(row.cells) > _MOST_COLUMNS for row in every_row):
        runs = (every_row[start : start + _MOST_COLUMNS - 1] for start in range(0, len(every_row), _MOST_COLUMNS - 1))
        return [
            Grid(sorted({name for row in run for name in row.cells}, key=order.__getitem__), run, True) for run in runs
        ]
    parts: list[tuple[set[str | None], list[GridRow]]] = [(set(), [])]
    for row in every_row:
        names, rows = parts[-1]
        if rows and not names.issuperset(row.cells) and len(names | row.cells.keys()) > _MOST_COLUMNS:
            parts.append((set(row.cells), [row]))
        else:
            names.update(row.cells)
            rows.append(row)
    return [Grid(sorted(names, key=order.__getitem__), rows) for names, rows in parts]


def _rows(decision: Decision) -> Iterator[GridRow]:
    for position, rule in enumerate(decision.rules):
        for path in paths(without_not(rule.condition)):
            yield GridRow(
                decision.label(position),
                {name: _cell(name, steps) for name, steps in by_name(path).items()},
                rule.outcome,
            )
    if decision.otherwise:
        yield GridRow("otherwise", {}, decision.otherwise.outcome)


def _cell(name: str | None, steps: list[Condition]) -> str:
    if name is None or not all(isinstance(step, Test) for step in steps):
        return condition_text(all_of(steps))
    return ", ".join(condition_text(step).removeprefix(f"{name_text(name)} ").removeprefix("= ") for step in steps)
