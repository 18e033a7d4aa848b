"""A table in an engine: its columns, their types, and its rows as Arrow batches."""

from collections.abc import Iterable, Iterator, Sequence
from decimal import Decimal
from functools import cached_property
from typing import Any

import pyarrow as pa

from rulegen.engines.database import Database
from rulegen.errors import RulegenError
from rulegen.exports.sql import invalid
from rulegen.rules.model import Input
from rulegen.rules.spelling import visible
from rulegen.rules.values import KIND_NAMES, Kind
from rulegen.tables.cells import OTHER, cell_array, types_in
from rulegen.tables.columns import stored_kind
from rulegen.tables.headers import Header
from rulegen.tables.source import rows_in_batch

# The Arrow types that a column's cells have.
Types = set[pa.DataType]

_ROWS_PROBED = 200
_SQLITE_TYPES = {"integer": pa.int64(), "real": pa.float64(), "text": pa.string()}


class Relation:
    def __init__(self, database: Database, source: str, name: str) -> None:
        """`source` is a quoted table or a subquery in brackets, and `name` is what messages call it."""
        self.database, self.dialect, self.source, self.name = database, database.dialect, source, name
        self.names = database.column_names(source)
        self._header = Header(name, self.names, tidy=False)

    def own_names(self, names: Sequence[str]) -> list[str]:
        """The columns that these names mean, as the engine spells them."""
        return [self.names[position] for position in self._header.positions(names)]

    def columns(self, names: Sequence[str]) -> dict[str, str]:
        """The SQL for each of these columns."""
        return dict(zip(names, map(self.dialect.identifier, self.own_names(names)), strict=True))

    def kind(self, name: str) -> Kind:
        if self.dialect.name == "sqlite":
            return self._sqlite_kind(self.columns([name])[name])
        return stored_kind(next(iter(self._types_of(name)), pa.string())) or "text"

    def refuse_text_for(self, declared: Input) -> None:
        """PostgreSQL would only say that an operator does not exist, without naming the column."""
        if self.dialect.name != "postgres" or declared.kind == "text":
            return
        if self._types_of(declared.name) == {pa.string()}:
            raise RulegenError(
                f"{self.name}, column `{visible(declared.name)}`: it is text, and the rules need "
                f"{KIND_NAMES[declared.kind]}; give a view that casts it"
            )

    def count(self) -> int:
        return int(self._select(["COUNT(*)"])[0][0])

    @cached_property
    def types(self) -> list[Types]:
        columns = list(map(self.dialect.identifier, self.names))
        if self.dialect.name in ("duckdb", "spark"):
            return [{field.type} for field in self.fetch(f"SELECT * FROM {self.source} t LIMIT 0", []).schema]
        if self.dialect.name == "sqlite":
            (held,) = self._select(f"group_concat(DISTINCT typeof({column}))" for column in columns)
            return [{_SQLITE_TYPES[each] for each in _SQLITE_TYPES if each in (text or "")} for text in held]
        return [types_in([value]) for value in self._samples]

    @property
    def exact_types(self) -> list[Types]:
        """The same, for cells that must pass through unchanged: a server's decimals come as their digits."""
        if self.dialect.name not in ("postgres", "mysql"):
            return self.types
        return [{OTHER} if isinstance(value, Decimal) else types_in([value]) for value in self._samples]

    @cached_property
    def _samples(self) -> list[object]:
        """A value of each column, if it has one. On a server, any value shows the column's type."""
        first, samples = self._select(["*"], f"LIMIT {_ROWS_PROBED}"), []
        for position, column in enumerate(map(self.dialect.identifier, self.names)):
            found = [row[position] for row in first if row[position] is not None]
            found = found or [row[0] for row in self._select([column], f"WHERE {column} IS NOT NULL LIMIT 1")]
            samples.append(found[0] if found else None)
        return samples

    def fetch(self, sql: str, types: Sequence[Types]) -> pa.Table:
        """The rows of a query that has few enough to hold."""
        if self.dialect.name == "spark":
            with self.database.reporting():
                return self.database.native.sql(sql).toArrow()
        return pa.concat_tables(self.batches(sql, types))

    def batches(self, sql: str, types: Sequence[Types]) -> Iterator[pa.Table]:
        """A query's rows in at least one batch. Drivers that give Python values need the columns' `types`."""
        size = rows_in_batch(4 * len(types))
        if self.dialect.name == "duckdb":
            with self.database.reporting():
                reader = self.database.native.sql(sql).to_arrow_reader(size)
                yield from _at_least_one((pa.table(batch) for batch in reader), reader.schema.empty_table())
            return
        if self.dialect.name == "spark":
            with self.database.reporting():
                yield from _spark_batches(self.database, sql, size)
            return
        columns_of = (zip(*batch, strict=True) for batch in self.database.batches(sql, size))
        tables = (_numbered(list(map(cell_array, columns, types))) for columns in columns_of)
        yield from _at_least_one(tables, _numbered([cell_array([], held) for held in types]))

    def _types_of(self, name: str) -> Types:
        return self.types[self._header.positions([name])[0]]

    def _select(self, columns: Iterable[str], ending: str = "") -> list[Sequence[Any]]:
        return self.database.rows(f"SELECT {', '.join(columns)} FROM {self.source} t {ending}")

    def _sqlite_kind(self, column: str) -> Kind:
        """SQLite has no date type, and `.import` stores numbers as text, so only the values can tell."""
        code = f"typeof({column}) = 'text' AND {column} GLOB '0[0-9]*'"
        also_unfit: dict[Kind, str] = {"number": code, "date": "0"}
        for kind, also in also_unfit.items():
            unfit = invalid(self.dialect, Input("", kind, optional=True), column)
            if not self._select(["1"], f"WHERE ({unfit}) OR ({also}) LIMIT 1"):
                return kind
        return "text"


def _spark_batches(database: Database, sql: str, size: int) -> Iterator[pa.Table]:
    # `toArrow` alone would bring every row to this process at once.
    empty = database.native.sql(sql).limit(0).toArrow()
    tables = (
        pa.table(list(map(pa.array, zip(*batch, strict=True), empty.schema.types)), empty.schema.names)
        for batch in database.batches(sql, size)
    )
    return _at_least_one(tables, empty)


def _numbered(columns: Sequence[pa.Array]) -> pa.Table:
    return pa.table(columns, [str(position) for position in range(len(columns))])


def _at_least_one(tables: Iterator[pa.Table], empty: pa.Table) -> Iterator[pa.Table]:
    yield next(tables, empty)
    yield from tables
