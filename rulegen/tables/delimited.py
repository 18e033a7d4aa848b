"""CSV and its kin. Every cell is read as text.

Arrow reads a regular UTF-8 file quickly. Python's stricter reader takes over for anything else, and knows line numbers.
"""

import csv
import os
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import reduce
from itertools import islice

import clevercsv
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from rulegen.errors import RulegenError
from rulegen.notices import counted
from rulegen.tables.folding import BLANKS
from rulegen.tables.headers import ROWS_SEARCHED, filled, header_row
from rulegen.tables.source import Source, rows_in_batch, table_of
from rulegen.tables.text_files import TextFile

_SEPARATORS = [",", ";", "\t", "|"]
_SNIFFED = 16_000
_LONGEST_CELL = 1 << 24
_PYTHON_ROWS = 30_000
_BLOCK = 1 << 21


class _Irregular(Exception):
    """Arrow read the file, but perhaps not as it was meant."""


class DelimitedSource(Source):
    typed_by_hand = True
    separator: str

    def __init__(self, file: TextFile, separator: str | None) -> None:
        self._file = file
        self.byte_order_mark = file.byte_order_mark or file.encoding != "utf-8"
        with file.lines() as (text, _):
            start = "".join(islice(text, ROWS_SEARCHED))
        # Excel takes the separator from a first line such as `sep=;`.
        stated = re.match(r'"?sep=([^"\r\n])"?[\r\n]', start)
        self.separator = _separator(separator) if separator else stated[1] if stated else _sniffed(start)
        self._padded = (
            bool(re.search(rf'{re.escape(self.separator)} +"(?!")[^\r\n]*"', start)) and self.separator != " "
        )
        first = list(islice(self._records(), ROWS_SEARCHED))
        position = header_row(file.name, [[] if stated and line == 1 else row for row, line, _ in first])
        header, self._header_line, _ = first[position]
        self._header_row = position
        super().__init__(file.name, header)
        self._row_length = _row_length(header, [row for row, _, _ in first[position + 1 :] if filled(row)])

    def batches(self, positions: Sequence[int]) -> Iterator[tuple[pa.Table, float]]:
        done = 0
        with suppress(pa.ArrowException, _Irregular), pa.OSFile(os.fsencode(self._file.path)) as file:
            options = self._arrow_options()
            stream = pa.CompressedInputStream(file, "gzip") if self._file.compressed else file
            for batch in _gathered(pa.csv.open_csv(stream, *options), rows_in_batch(len(self.header))):
                table = self._data_rows(batch)
                done += len(table)
                yield table.select(positions), min(0.99, file.tell() / self._file.size)
            return
        yield from self._python_batches(positions, done)

    def whole(self, positions: Sequence[int]) -> pa.Table:
        with suppress(pa.ArrowException, _Irregular):
            stream = pa.input_stream(pa.OSFile(os.fsencode(self._file.path)), "gzip" if self._file.compressed else None)
            return self._data_rows(pa.csv.read_csv(stream, *self._arrow_options())).select(positions)
        return pa.concat_tables(batch for batch, _ in self._python_batches(positions, 0))

    def _arrow_options(self) -> tuple[object, ...]:
        # Arrow lets a quote that is never closed swallow the rest of the file.
        if self._file.encoding != "utf-8" or self._file.quote_marks % 2 or self._padded or not self.separator.isascii():
            raise _Irregular
        names = [str(position) for position in range(len(self.header))]
        return (
            pa.csv.ReadOptions(column_names=names, skip_rows=self._header_line, block_size=_BLOCK),
            pa.csv.ParseOptions(delimiter=self.separator, newlines_in_values=self._file.quote_marks > 0),
            pa.csv.ConvertOptions(column_types=dict.fromkeys(names, pa.string())),
        )

    def _data_rows(self, table: pa.Table) -> pa.Table:
        """Without empty rows, or the header again where files were joined."""
        if self._file.quote_marks and any(map(_has_line_break, table.columns)):
            raise _Irregular
        if len(self.header) > 1 and pc.any(pc.equal(table.column(0), self.header[0])).as_py():
            same = (pc.equal(column, name) for column, name in zip(table.columns, self.header, strict=True))
            table = table.filter(pc.invert(reduce(pc.and_, same)))
        # Blanks are controls, a space or outside ASCII, so a cell that starts otherwise has a value.
        least, most = (each.as_py() for each in pc.min_max(table.column(0)).values())
        if least and least[0] > " " and most[0] <= "~":
            return table
        empty = pa.scalar(True)
        for column in table.columns:
            empty = pc.and_(empty, pc.equal(pc.utf8_trim(column, BLANKS), ""))
            if not pc.any(empty).as_py():
                return table
        return table.filter(pc.invert(empty))

    def _python_batches(self, positions: Sequence[int], skip: int) -> Iterator[tuple[pa.Table, float]]:
        rows, size = islice(self._rows(), skip, None), min(_PYTHON_ROWS, rows_in_batch(len(self.header)))
        while True:
            batch = list(islice(rows, size))
            columns = (pa.array([row[position] for row, _ in batch], pa.string()) for position in positions)
            yield table_of(columns, list(map(str, positions)), len(batch)), batch[-1][1] if batch else 1
            if len(batch) < size:
                return

    def _rows(self) -> Iterator[tuple[list[str], float]]:
        width = len(self.header)
        for row, line, share in islice(self._records(), self._header_row + 1, None):
            if not any(cell.strip(BLANKS) for cell in row) or (width > 1 and row == self.header):
                continue
            if len(row) != self._row_length or (len(row) > width and filled(row[width:])):
                short = len(row) < self._row_length
                advice = "the row may be cut short" if short else f"put a cell that holds {self.separator!r} in quotes"
                raise RulegenError(
                    f"{self.name}, line {line}: {counted(len(row), 'cell')}, but the header "
                    f"on line {self._header_line} has {width}; {advice}, or the file may need another --separator"
                )
            yield row if len(row) >= width else row + [""] * (width - len(row)), share

    def _records(self) -> Iterator[tuple[list[str], int, float]]:
        """Each record's cells, its last line, and the share of the file that has been read."""
        csv.field_size_limit(max(csv.field_size_limit(), _LONGEST_CELL))
        with self._file.lines() as (text, file):
            reader = csv.reader(text, delimiter=self.separator, skipinitialspace=self._padded, strict=True)
            line, share = 0, 0.0
            try:
                for count, row in enumerate(reader):
                    line, share = reader.line_num, share if count % 1000 else file.tell() / self._file.size
                    yield row, line, share
            except csv.Error as error:
                raise RulegenError(
                    f"{self._file.name}, line {line + 1}: a quoted cell does not end as it should ({error}); "
                    "close the quote, and double any quote mark inside it"
                ) from error


def _separator(given: str) -> str:
    separator = "\t" if given.lower() in ("tab", r"\t") else given
    if len(separator) != 1 or separator in '"\r\n':
        raise RulegenError(f"--separator takes one character, such as ; or the word tab, but got `{given}`")
    return separator


def _sniffed(start: str) -> str:
    sample = start if len(start) <= _SNIFFED else start[:_SNIFFED].rpartition("\n")[0] or start[:_SNIFFED]
    with suppress(clevercsv.Error):
        if sample.strip() and (dialect := clevercsv.Sniffer().sniff(sample, _SEPARATORS)):
            return dialect.delimiter if dialect.delimiter in _SEPARATORS else ","
    return ","


def _row_length(header: list[str], rows: list[list[str]]) -> int:
    """The header's length, unless it or every row ends with a separator that the other lacks."""
    if len(lengths := set(map(len, rows))) != 1:
        return len(header)
    (length,) = lengths
    return len(header) if filled(header[length:]) or any(filled(row[len(header) :]) for row in rows) else length


def _gathered(reader: pa.RecordBatchReader, rows: int) -> Iterator[pa.Table]:
    waiting: list[pa.RecordBatch] = []
    for batch in reader:
        if sum(map(len, waiting)) >= rows:
            yield pa.Table.from_batches(waiting)
            waiting = []
        waiting.append(batch)
    yield pa.Table.from_batches(waiting, reader.schema)


def _has_line_break(column: pa.ChunkedArray) -> bool:
    """Whether a cell spans lines, as it would between two stray quotes."""
    return any(b"\n" in bytes(chunk.buffers()[2] or b"") for chunk in column.chunks)
