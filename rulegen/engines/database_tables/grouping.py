"""A GROUP BY, put together a key or an aggregate at a time."""

import pyarrow as pa

from rulegen.engines.database_tables.cells import Cell, fetched_table, fetched_types
from rulegen.engines.database_tables.relation import Relation
from rulegen.engines.databases.database import Row
from rulegen.engines.databases.warehouse import Types
from rulegen.tables.apply.tallying import value_or_text


class GroupBy:
    """Each method that adds to the query gives the place of its result in a row."""

    def __init__(self, relation: Relation) -> None:
        self.relation = relation
        # For each column: its SQL, its type once fetched, and its aggregate unless it is a key.
        self._columns: list[tuple[str, Types, str | None]] = []
        self._cells: dict[int, Cell] = {}

    def by(self, whole_number: str) -> int:
        self._columns.append((whole_number, {pa.int64()}, None))
        return len(self._columns) - 1

    def by_cell(self, cell: Cell) -> int:
        """The result is the cell's value or, if that is not of its type, its text."""
        place, types = len(self._columns), fetched_types(self.relation.dialect, [cell])
        self._cells[place] = cell
        self._columns += [(part, held, None) for part, held in zip(cell.parts, types, strict=True)]
        return place

    def aggregate(self, how: str, sql: str, held: pa.DataType | None = None) -> int:
        self._columns.append((sql, {held or (pa.int64() if how == "COUNT" else pa.float64())}, how))
        return len(self._columns) - 1

    def rows(self, source: str) -> list[Row]:
        inner, outer, keys = [], [], []
        for place, (sql, _, how) in enumerate(self._columns):
            inner.append(f"{sql} AS c{place}")
            outer.append(f"{how}(c{place}) AS a{place}" if how else f"c{place}")
            keys += [] if how else [f"c{place}"]
        sql = f"SELECT {', '.join(outer)} FROM (SELECT {', '.join(inner)} FROM {source} t) t"
        sql += f" GROUP BY {', '.join(keys)}" if keys else ""
        fetched = self.relation.database.small_table(sql, [held for _, held, _ in self._columns])
        columns = [column.to_pylist() for column in fetched.columns]
        for place, cell in self._cells.items():
            table = fetched_table(self.relation.name, [cell], fetched.select(range(place, place + len(cell.parts))))
            columns[place] = [value_or_text(table, cell.name, row) for row in range(table.length)]
        return list(zip(*columns, strict=True))
