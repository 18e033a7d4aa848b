"""A table in memory, as typed columns: what the learner sees, wherever the rows came from."""

from dataclasses import dataclass
from datetime import date, timedelta
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from rulegen.rules.values import Value, number

EPOCH = date(1970, 1, 1)


@dataclass(frozen=True, eq=False)
class TextColumn:
    """Each row's code indexes `labels`, which are sorted by code point; -1 is missing."""

    name: str
    codes: NDArray[np.int32]
    labels: tuple[str, ...]
    # Spellings that differ by case or spaces were read as one value.
    merged: bool = False
    kind: Literal["text"] = "text"


@dataclass(frozen=True, eq=False)
class NumberColumn:
    """Doubles, with NaN for missing. Dates are days since 1970 and booleans are 0 and 1."""

    name: str
    values: NDArray[np.float64]
    kind: Literal["number", "date", "boolean"] = "number"

    def value(self, stored: float) -> Value:
        """A stored double as the value that a rule would name."""
        if self.kind == "date":
            return EPOCH + timedelta(days=int(stored))
        return bool(stored) if self.kind == "boolean" else number(stored)


Column = TextColumn | NumberColumn


@dataclass(frozen=True, eq=False)
class Table:
    name: str
    columns: dict[str, Column]
    length: int
    # How many rows of the source each row stands for, where an engine grouped or sampled them.
    copies: NDArray[np.float64] | None = None


def stored(value: Value) -> float:
    """A number, date or boolean as a `NumberColumn` holds it."""
    return float((value - EPOCH).days if isinstance(value, date) else value)
