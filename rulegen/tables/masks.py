"""The rows of a table on which a condition holds."""

from bisect import bisect_left
from typing import Any

import numpy as np
from numpy.typing import NDArray

from rulegen.rules.conditions import And, Between, Compare, Condition, Missing, Not, Or, Test, values_in, without_not
from rulegen.rules.evaluator import COMPARISONS
from rulegen.tables.table import Column, NumberColumn, Table, TextColumn, stored

Mask = NDArray[np.bool_]


def mask(condition: Condition, table: Table) -> Mask:
    if isinstance(condition, Not):
        return mask(without_not(condition), table)
    if isinstance(condition, And | Or):
        join = np.logical_and if isinstance(condition, And) else np.logical_or
        holds = np.full(table.length, isinstance(condition, And))
        for part in condition.parts:
            join(holds, mask(part, table), out=holds)
        return holds
    return passes(condition, table.columns[condition.name])


def present(column: Column) -> Mask:
    return column.codes >= 0 if isinstance(column, TextColumn) else ~np.isnan(column.values)


def passes(test: Test, column: Column) -> Mask:
    if isinstance(test, Missing):
        return present(column) if test.negated else ~present(column)
    if isinstance(column, NumberColumn):
        values = column.values
        if isinstance(test, Between):
            low, high = stored(test.low), stored(test.high)
            return (values < low) | (values > high) if test.negated else (values >= low) & (values <= high)
        if isinstance(test, Compare) and test.operator != "!=":
            holds: Mask = COMPARISONS[test.operator](values, stored(test.value))
            return holds
        listed = np.isin(values, [stored(value) for value in values_in(test)])
    else:
        listed = _among(column, values_in(test))
    negated = test.operator == "!=" if isinstance(test, Compare) else test.negated
    return present(column) & ~listed if negated else listed


def _among(column: TextColumn, texts: tuple[Any, ...]) -> Mask:
    labels = column.labels
    codes = [code for text in texts if (code := bisect_left(labels, text)) < len(labels) and labels[code] == text]
    if len(codes) == 1:
        holds: Mask = column.codes == codes[0]
        return holds
    listed = np.zeros(len(labels) + 1, bool)
    listed[codes] = True
    return listed.take(column.codes)
