"""Rows that this process reads itself: a file or a frame."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from functools import cached_property
from itertools import chain

import numpy as np
import pyarrow as pa

from rulegen.errors import RulegenError
from rulegen.notices import counted, progress
from rulegen.rules.model import Input, RuleSet
from rulegen.saving import PathLike
from rulegen.tables.cells import distinct_cells, trimmed
from rulegen.tables.columns import RawColumn, Reading
from rulegen.tables.conventions import Conventions
from rulegen.tables.deciding import Decided, decide, inputs_to_read
from rulegen.tables.headers import Header
from rulegen.tables.inference import inferred_kind, stray_error
from rulegen.tables.options import ReadOptions
from rulegen.tables.repairs import Repairs, warn_of_totals
from rulegen.tables.rows import Group
from rulegen.tables.source import Source
from rulegen.tables.table import Column, NumberColumn, Strays, Table, TextColumn
from rulegen.tables.tallying import Tally
from rulegen.tables.writing import Added, write_batches
from rulegen.tables.writing_csv import CsvStyle

_ROWS_WORTH_THREADS = 10_000


class Batch:
    """Some rows of a source, whose columns are typed as they are asked for."""

    def __init__(self, rows: "LocalRows", reading: Reading, cells: pa.Table, positions: Sequence[int], above: int):
        self.cells, self.rows_above = cells, above
        self._rows, self._reading = rows, reading
        self._places = {position: place for place, position in enumerate(positions)}
        self._read: dict[Input, tuple[Column, Strays | None]] = {}

    def raw(self, name: str) -> RawColumn:
        (position,) = self._rows.header.positions([name])
        array = self.cells.column(self._places[position])
        return RawColumn(self._reading, name, position, array, position in self._rows.types, self.rows_above)

    def table(self, declared: Sequence[Input]) -> Table:
        for each in declared:
            if each not in self._read:
                self._read[each] = self.raw(each.name).read(each)
        return _table(self._rows.name, {each.name: self._read[each] for each in declared}, len(self.cells))


class LocalRows:
    def __init__(self, source: Source, options: ReadOptions) -> None:
        self.source, self.options = source, options
        self._conventions = Conventions(source)
        self.header = Header(source.name, source.header, source.typed_by_hand)
        self.types = dict(zip(self.header.positions(list(options.type)), options.kinds, strict=True))

    @property
    def name(self) -> str:
        return self.source.name

    def column_names(self) -> list[str]:
        return list(dict.fromkeys(self.header.names[position] for position in self._in_use))

    def table(
        self, names: Sequence[str] | None = None, declared: Sequence[Input] = (), rare: str | None = None
    ) -> Table:
        names = self.column_names() if names is None else names
        positions = sorted(set(self.header.positions(names)))
        cells, declared_as = self.source.whole(positions), {each.name: each for each in declared}
        batch, repairs, columns = Batch(self, self._reading(), cells, positions, 0), Repairs(), {}

        def read(name: str) -> tuple[tuple[Column, Strays | None], Repairs]:
            # Each column keeps its own notes, so that they come in order whichever thread ends first.
            raw = replace(batch.raw(name), reading=self._reading())
            return self._whole_column(raw, declared_as.get(name)), raw.reading.repairs

        warn_of_totals(self.source, cells, len(cells))
        with ThreadPoolExecutor(pa.cpu_count() if len(cells) > _ROWS_WORTH_THREADS else 1) as pool:
            for name, (column, notes) in zip(names, pool.map(read, names), strict=True):
                columns[name] = column
                repairs.extend(notes)
        repairs.tell()
        return _table(self.name, columns, len(cells))

    def tally(
        self, rule_sets: Sequence[RuleSet], by: Sequence[Input] = (), totals: Sequence[str] = (), examples: int = 0
    ) -> list[Group]:
        tally, reading = Tally(by, examples), self._reading()
        summed = [Input(name, "number") for name in totals]
        for batch, decided in self._decided(reading, rule_sets, [each.name for each in (*by, *summed)]):
            columns = batch.table(summed).columns
            numbers = [column.values for name in totals if isinstance(column := columns[name], NumberColumn)]
            tally.add(decided, batch.table(by), numbers)
        if self.source.typed_by_hand:
            tally.merge_spellings(self.options.keep_case, reading.repairs)
        reading.repairs.tell()
        return tally.groups

    def decided(self, rules: RuleSet) -> Iterator[Decided]:
        """The rules applied to each batch of rows in turn."""
        reading = self._reading()
        for _, (decided,) in self._decided(reading, [rules], []):
            yield decided
        reading.repairs.tell()

    def record(self, row: int, rules: RuleSet) -> dict[str, object]:
        """The rules' inputs in a row, counted from 1 below the header. A cell of the wrong type comes as it is."""
        inputs, reading, rows = inputs_to_read(rules), self._reading(), 0
        positions = self.header.positions([each.name for each in inputs])
        for cells, _ in self.source.batches(positions):
            if rows < row <= rows + len(cells):
                table = Batch(self, reading, cells.slice(row - rows - 1, 1), positions, row - 1).table(inputs)
                reading.repairs.tell()
                return {each.name: table.cell(each.name, 0) for each in inputs}
            rows += len(cells)
        raise RulegenError(f"{self.name} has no row {row}: it has {counted(rows, 'row')}, counted from 1")

    def write(
        self, output: PathLike | None, rule_sets: Sequence[RuleSet], add: Callable[[Sequence[Decided]], Added]
    ) -> int:
        """Copy the rows, and what `add` makes of each batch, to a file or standard output. Returns their number."""
        reading, own = self._reading(), self._in_use

        def extended() -> Iterator[pa.RecordBatch]:
            for batch, decided in self._decided(reading, rule_sets, None):
                yield from add(decided).onto(batch.cells.rename_columns([self.source.header[each] for each in own]))

        style = CsvStyle(self.source.separator, self.source.byte_order_mark, self._decimal_mark)
        written = write_batches(output, extended(), len(own), style)
        reading.repairs.tell()
        return written

    def _reading(self) -> Reading:
        return Reading(self.source, self.options, self._conventions, Repairs())

    def _decided(
        self, reading: Reading, rule_sets: Sequence[RuleSet], others: Sequence[str] | None
    ) -> Iterator[tuple[Batch, list[Decided]]]:
        """Batches that hold the rules' inputs and these other columns, or all of them."""
        inputs = [inputs_to_read(rules) for rules in rule_sets]
        names = [*([each.name for each in declared] for declared in inputs), others or []]
        needed = sorted(set(chain.from_iterable(map(self.header.positions, names))))
        positions = sorted({*needed, *self._in_use}) if others is None else needed
        rows, task = 0, f"Deciding {self.name}"
        for cells, share in self.source.batches(positions):
            batch = Batch(self, reading, cells, positions, rows)
            yield batch, [decide(rules, batch.table(read)) for rules, read in zip(rule_sets, inputs, strict=True)]
            rows += len(cells)
            progress(task, min(share, 0.99))
        progress(task, 1)
        warn_of_totals(self.source, cells, rows)

    def _whole_column(self, raw: RawColumn, declared: Input | None) -> tuple[Column, Strays | None]:
        kind = declared.kind if declared else self.types.get(raw.position) or inferred_kind(raw)
        column, strays = raw.read(declared or Input(raw.name, kind))
        if strays and not declared:
            stray = np.zeros(len(raw.cells), bool)
            stray[raw.cells.codes[strays.codes >= 0]] = True
            raise stray_error(raw, kind, stray)
        if isinstance(column, TextColumn):
            column = raw.merge_spellings(column, declared.choices if declared else None)
        return column, strays

    @cached_property
    def _in_use(self) -> list[int]:
        """The columns that have a name or a value."""
        unnamed = self.header.unnamed if self.source.typed_by_hand else []
        empty = set(unnamed)
        for cells, _ in self.source.batches(unnamed) if unnamed else ():
            empty -= {position for position, column in zip(unnamed, cells.columns, strict=True) if _has_values(column)}
            if not empty:
                break
        return sorted(set(range(len(self.header.names))) - empty)

    def _decimal_mark(self) -> str:
        if self.options.decimal or self.source.separator in (None, ","):
            return self.options.decimal or "."
        marks = self._conventions.decimal_marks()
        return "," if marks == {","} else "."


def _table(name: str, read: Mapping[str, tuple[Column, Strays | None]], length: int) -> Table:
    columns = {name: column for name, (column, _) in read.items()}
    return Table(name, columns, length, strays={name: strays for name, (_, strays) in read.items() if strays})


def _has_values(column: pa.ChunkedArray) -> bool:
    cells = distinct_cells(column)
    return bool(cells.others) or any(trimmed(cells.texts).unique().to_pylist())
