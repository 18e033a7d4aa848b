"""The first step of learning: which column is the target, which may be tested, and which rows count."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from rulegen.errors import RulegenError, suggestion
from rulegen.learning.examples import Examples, canonical, sums
from rulegen.learning.features import Codes, Feature, Floats, Mask, all_values, encode
from rulegen.learning.options import LearnOptions, flag
from rulegen.notices import counted
from rulegen.rules.spelling import plain_text
from rulegen.rules.values import LARGEST_WHOLE, Value
from rulegen.tables.masks import present
from rulegen.tables.table import NumberColumn, Table

MOST_CASES = 50
MOST_COLUMNS = 5_000
MOST_CLASSES = 500
_FEW_VALUES, _RARE_ROWS, _LONGEST_LIST = 30, 5, 1_000
_NAMES_ROWS, _NUMBERS_ROWS = "it only names the rows", "it only numbers the rows"
_ID_WORDS = {"id", "key", "uuid", "row", "rownames", "unnamed", "ref", "serial", "编号", "序号"}
_NUMBER_WORDS = {"no", "nr", "num", "number", "#"}


@dataclass(frozen=True, eq=False)
class Task:
    """A table made ready to learn from."""

    table: Table
    options: LearnOptions
    target: str
    # What each label of the examples stands for; nothing where rates are learned.
    classes: tuple[Value, ...]
    examples: Examples
    # Why columns were left out, by name, and how many rows were, by what they have.
    columns_left_out: dict[str, str]
    rows_left_out: dict[str, float]
    # So few rows are cases to reproduce, not a sample with noise in it.
    lists_cases: bool


def naming_columns(task: Task) -> dict[str, str]:
    """The columns that were left out because they only tell the rows apart, each with its reason."""
    return {name: why for name, why in task.columns_left_out.items() if why in (_NAMES_ROWS, _NUMBERS_ROWS)}


def columns_to_read(names: Sequence[str], options: LearnOptions) -> list[str]:
    """The columns that learning needs, in the table's order, once the names in the options are known to be right."""
    roles = {option: name for option in ("target", "weight", "exposure") if (name := getattr(options, option))}
    named = {option: [name] for option, name in roles.items()}
    named |= {option: list(getattr(options, option)) for option in ("use", "ignore", "order", "test_cost")}
    known = set(names)
    for option, given in named.items():
        for name in given:
            if name not in known:
                raise RulegenError(f"{flag(option)}: no column is named `{name}`; {suggestion(str(name), names)}")
    asked = {*options.use, *options.order}
    for option, name in roles.items():
        if name in asked or name in options.ignore or list(roles.values()).count(name) > 1:
            raise RulegenError(f"`{name}` is the {flag(option)} column, so no other option can name it")
    if both := asked.intersection(options.ignore):
        raise RulegenError(f"--ignore leaves out `{min(both)}`, which --use or --order asks for")
    wanted = (asked if options.use else known - set(options.ignore)) | set(roles.values())
    if not options.target:
        wanted |= set([name for name in names if name not in options.ignore][-1:])
    if len(wanted) > MOST_COLUMNS:
        raise RulegenError(f"{len(wanted):,} columns are over the limit of {MOST_COLUMNS:,}; choose some with --use")
    return [name for name in names if name in wanted]


def prepare(table: Table, options: LearnOptions, usable: Mask | None = None) -> Task:
    """Choose the target, the features and the rows; `usable` keeps other rows out."""
    copies = np.ones(table.length) if table.copies is None else table.copies
    if not copies.any():
        raise RulegenError(f"{table.name} has no rows to learn from")
    target = options.target or _default_target(table, copies, options)
    kept, rows_left_out = _choose_rows(table, target, options, copies if usable is None else copies * usable)
    rows = slice(None) if kept.all() else kept
    copies = copies[rows]
    weights = _amounts(table, "weight", options.weight)[rows] if options.weight else np.ones(len(copies))
    if table.weights is not None:
        weights = weights * table.weights[rows]
    if options.exposure:
        classes: tuple[Value, ...] = ()
        labels: Codes = np.zeros(len(copies), np.intp)
        events = _amounts(table, "target", target)[rows] * weights
        weights = _amounts(table, "exposure", options.exposure)[rows] * weights
    else:
        (classes, labels), events = _classes(table, target, rows), None
    features, codes, columns_left_out = _choose_features(table, target, options, rows, copies)
    matrix = np.array(codes, np.int32).reshape(len(codes), len(copies))
    examples = Examples(features, matrix, labels, len(classes), copies, weights, np.flatnonzero(kept), events)
    cases = examples.rows <= MOST_CASES
    return Task(table, options, target, classes, canonical(examples), columns_left_out, rows_left_out, cases)


def class_costs(task: Task) -> Floats:
    """What a wrong decision costs for a row of each class."""
    spellings = [plain_text(value) for value in task.classes]
    costs = np.ones(len(spellings))
    for name, cost in task.options.error_cost.items():
        spelling = plain_text(name)
        if spelling not in spellings:
            raise RulegenError(f"--error-cost: no class is named `{spelling}`; {suggestion(spelling, spellings)}")
        costs[spellings.index(spelling)] = cost
    return costs


def _default_target(table: Table, copies: Floats, options: LearnOptions) -> str:
    names = [name for name in table.columns if name not in (options.weight, options.exposure)]
    if names and copies.sum() <= MOST_CASES:
        return names[-1]
    counts = {name: encode(table.columns[name], slice(None))[0].missing_code for name in reversed(names)}
    likely = [f"`{name}` ({count} values)" for name, count in counts.items() if 2 <= count <= _FEW_VALUES]
    listed = ", ".join(likely[:30] or [f"`{name}`" for name in names[-30:]])
    raise RulegenError(f"say which column the rules should decide with --target; {table.name} has {listed}")


def _choose_rows(table: Table, target: str, options: LearnOptions, copies: Floats) -> tuple[Mask, dict[str, float]]:
    needs = {f"no `{target}`": present(table.columns[target])}
    if options.exposure:
        needs[f"no `{options.exposure}`"] = _amounts(table, "exposure", options.exposure) > 0
    if options.weight:
        needs[f"no `{options.weight}`"] = _amounts(table, "weight", options.weight) > 0
    kept, left_out = copies > 0, {}
    for lack, has in needs.items():
        if lost := float(copies[kept & ~has].sum()):
            left_out[lack] = lost
        kept &= has
    if not kept.any():
        raise RulegenError(f"{table.name} has no rows to learn from: every row has {' or '.join(left_out)}")
    return kept, left_out


def _amounts(table: Table, option: str, name: str) -> Floats:
    column = table.columns[name]
    if not isinstance(column, NumberColumn) or column.kind == "date":
        purpose = " to be counted against --exposure" if option == "target" else ""
        raise RulegenError(f"{flag(option)}: `{name}` must hold numbers{purpose}, but it is a {column.kind} column")
    if (wrong := column.values[(column.values < 0) | np.isinf(column.values)]).size:
        raise RulegenError(f"{flag(option)}: `{name}` must be finite and not negative, but a row has {wrong[0]:g}")
    return column.values + 0.0


def _classes(table: Table, target: str, rows: Mask | slice) -> tuple[tuple[Value, ...], Codes]:
    feature, labels = encode(table.columns[target], rows)
    if feature.missing_code > MOST_CLASSES:
        raise RulegenError(
            f"--target: `{target}` has {counted(feature.missing_code, 'different value')}, and the limit is "
            f"{MOST_CLASSES} classes; group them first or, if they count claims, add --exposure"
        )
    if feature.kind == "number" and (np.isfinite(feature.numbers) & (abs(feature.numbers) >= LARGEST_WHOLE)).any():
        raise RulegenError(f"--target: `{target}` has numbers too large to tell apart; add --type {target}=text")
    if np.isinf(feature.numbers).any():
        raise RulegenError(f"--target: `{target}` has an infinite value, which no rule can give; mend those rows")
    return all_values(feature), labels.astype(np.intp)


def _choose_features(
    table: Table, target: str, options: LearnOptions, rows: Mask | slice, copies: Floats
) -> tuple[tuple[Feature, ...], list[Codes], dict[str, str]]:
    chosen: dict[str, tuple[Feature, Codes]] = {}
    left_out: dict[str, str] = {}
    naming: dict[str, str] = {}
    total = float(copies.sum())
    for name, column in table.columns.items():
        if name in (target, options.weight, options.exposure):
            continue
        feature, codes = encode(column, rows)
        counts = sums(codes, copies, feature.missing_code + 1)
        if np.count_nonzero(counts) < 2:
            left_out[name] = "no values" if counts[-1] else "only one value"
            continue
        reason = _identifies_rows(feature, total - counts[-1], table.sampled_from)
        if reason and name not in (*options.use, *options.order):
            naming[name] = reason
        if feature.kind == "text":
            few = len(feature.labels) <= _FEW_VALUES and counts[:-1].min() >= _RARE_ROWS
            merged = getattr(column, "merged", False) and len(feature.labels) <= _LONGEST_LIST
            feature = replace(feature, closed=not options.open and bool(few or merged or total <= MOST_CASES))
        chosen[name] = replace(feature, cost=options.test_cost.get(name)), codes
    if len(naming) < len(chosen):
        left_out |= naming
    kept = [pair for name, pair in chosen.items() if name not in left_out]
    _refuse_twins([target, *(feature.name for feature, _ in kept)])
    return tuple(feature for feature, _ in kept), [codes for _, codes in kept], left_out


def _identifies_rows(feature: Feature, rows: float, sampled_from: int | None) -> str | None:
    """Why a column only numbers or names the rows, if it does."""
    count = feature.missing_code
    words = re.findall(r"[^\W\d_]+|#", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", feature.name).lower()) or [""]
    called_id = words[-1] in _ID_WORDS or words == ["index"] or words[0] == "id"
    if feature.kind == "text":
        alone = count >= (rows if rows <= MOST_CASES else 0.9 * rows) and count > 4
        return _NAMES_ROWS if alone or (called_id and count > rows / 2) else None
    if feature.kind != "number" or (np.floor(feature.numbers) != feature.numbers).any():
        return None
    first, last = feature.numbers[[0, -1]]
    consecutive = count == rows == last - first + 1 and (count > MOST_CASES or (first in (0, 1) and count > 4))
    if sampled_from:
        consecutive = count == rows and 0.98 * sampled_from <= last - first + 1 <= sampled_from
    called_number = words[-1] in _NUMBER_WORDS and count == rows > 4
    return _NUMBERS_ROWS if consecutive or called_number or (called_id and count > rows / 2) else None


def _refuse_twins(names: Sequence[str]) -> None:
    seen: dict[str, str] = {}
    for name in names:
        if (twin := seen.setdefault(name.casefold(), name)) != name:
            raise RulegenError(
                f"`{twin}` and `{name}` differ only by case, which names in a rule file may not; "
                "rename one or leave it out with --ignore"
            )
