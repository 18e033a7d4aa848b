"""What one cell cannot settle, the decimal mark and the order of day and month, is settled by the whole file."""

from collections.abc import Callable, Sequence
from functools import cached_property
from typing import TypeVar

import pyarrow as pa

from rulegen.notices import progress
from rulegen.tables.cells import distinct_cells, trimmed
from rulegen.tables.dates import orders_shown
from rulegen.tables.numbers import marks_shown
from rulegen.tables.source import Source

Shown = TypeVar("Shown")


class Conventions:
    """The file is searched only when an ambiguous cell turns up, so a clean one is read once."""

    def __init__(self, source: Source) -> None:
        self._source = source

    def decimal_marks(self, position: int | None = None) -> set[str]:
        """The marks that a column's numbers prove or, if they prove none, that the other columns' do."""
        return _nearest(self._marks, position)

    def days_first(self, position: int) -> set[bool]:
        return _nearest(self._orders, position)

    @cached_property
    def _marks(self) -> list[set[str]]:
        return self._search(marks_shown)

    @cached_property
    def _orders(self) -> list[set[bool]]:
        return self._search(orders_shown)

    def _search(self, shown: Callable[[pa.Array], set[Shown]]) -> list[set[Shown]]:
        found: list[set[Shown]] = [set() for _ in self._source.header]
        for batch, share in self._source.batches(range(len(found))):
            for proofs, column in zip(found, batch.columns, strict=True):
                if not pa.types.is_primitive(column.type):
                    proofs |= shown(trimmed(distinct_cells(column).texts))
            progress(f"Reading {self._source.name}", min(share, 0.99))
        progress(f"Reading {self._source.name}", 1)
        return found


def _nearest(found: Sequence[set[Shown]], position: int | None) -> set[Shown]:
    if position is not None and found[position]:
        return found[position]
    return set().union(*found)
