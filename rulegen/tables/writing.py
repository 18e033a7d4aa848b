"""A stream of Arrow batches to CSV, Excel, Parquet or JSON Lines, with the user's own cells unchanged."""

import gzip
import json
import math
import re
import sys
import tempfile
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass
from datetime import date, datetime
from itertools import chain
from pathlib import Path
from typing import IO, Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from rulegen.errors import RulegenError
from rulegen.notices import note
from rulegen.rules.spelling import visible
from rulegen.saving import PathLike, whole_file
from rulegen.tables.cells import cell_text, is_text
from rulegen.tables.masks import Mask

_ROWS_AT_ONCE = 200_000
_SHEET_ROWS, _SHEET_COLUMNS, _SHEET_TEXT = 1_048_576, 16_384, 32_767
# A spreadsheet would run these, unlike a lone dash or a signed number.
_FORMULA = re.compile(r"\s*(?:[=@]|[-+](?![\d.,]*%?$)(?![-+]+$))")
_PLAIN_NUMBER = re.compile(r"-?\d[\d.]{0,14}")


@dataclass(frozen=True)
class CsvStyle:
    """How the source was saved, if it was a CSV file."""

    separator: str | None = None
    byte_order_mark: bool = False
    decimal_mark: Callable[[], str] = lambda: "."


class Added(NamedTuple):
    """Columns to put after a batch's own, with a cell for each of its rows; and the rows to keep, if not all."""

    columns: Mapping[str, pa.Array]
    keep: Mask | None = None

    def onto(self, own: pa.Table) -> list[pa.RecordBatch]:
        """The user's columns and then these, in at least one batch."""
        table = pa.table([*own.columns, *self.columns.values()], [*own.column_names, *self.columns])
        kept = (table if self.keep is None else table.filter(self.keep)).combine_chunks()
        return kept.to_batches(_ROWS_AT_ONCE) or [
            pa.record_batch([pa.nulls(0, each.type) for each in table.schema], schema=table.schema)
        ]


def free_names(own: Iterable[str], added: Iterable[str]) -> list[str]:
    """Names for added columns, numbered where the user's table has such a column already."""
    taken, names = {name.strip().casefold() for name in own}, []
    for wanted in added:
        name, number = wanted, 1
        while name.casefold() in taken:
            number += 1
            name = f"{wanted}_{number}"
        if name != wanted:
            note(f"the table has its own `{visible(wanted)}`, so the added column is `{visible(name)}`")
        taken.add(name.casefold())
        names.append(name)
    return names


def write_batches(
    output: PathLike | None, batches: Iterable[pa.RecordBatch], own: int, style: CsvStyle | None = None
) -> int:
    """Write at least one batch, whose first `own` columns are the user's and the rest added. Returns the rows written.

    The file's ending gives its format. With no file, CSV goes to standard output.
    """
    stream, style, rows = iter(batches), style or CsvStyle(), 0
    first = next(stream)
    names = first.schema.names[:own] + free_names(first.schema.names[:own], first.schema.names[own:])

    def renamed() -> Iterator[pa.RecordBatch]:
        nonlocal rows
        for batch in chain([first], stream):
            rows += len(batch)
            yield batch.rename_columns(names)

    if output is None or str(output) == "-":
        sys.stdout.flush()
        for text in _csv(renamed(), names, own, style, style.separator or ","):
            sys.stdout.buffer.write(text)
        sys.stdout.buffer.flush()
        return rows
    name = Path(output).name.lower()
    ending = Path(name.removesuffix(".gz")).suffix
    if ending in (".xls", ".xlsm", ".xlsb", ".ods", ".json") or name.endswith((".xlsx.gz", ".parquet.gz")):
        raise RulegenError(f"cannot write {output}: end its name with .csv, .tsv, .xlsx, .parquet or .jsonl")
    with whole_file(output) as draft, draft.open("wb") as file:
        if ending == ".xlsx":
            _write_sheet(file, renamed(), names, own if style.separator else 0)
        elif ending in (".parquet", ".pq"):
            _write_parquet(file, renamed())
        else:
            separator = "\t" if ending == ".tsv" else style.separator or ","
            separator = "," if ending == ".csv" and separator == "\t" else separator
            mark = [b"\xef\xbb\xbf"] if style.byte_order_mark else []
            as_json = ending in (".jsonl", ".ndjson")
            for text in (
                _json_lines(renamed()) if as_json else chain(mark, _csv(renamed(), names, own, style, separator))
            ):
                file.write(gzip.compress(text, 3, mtime=0) if name.endswith(".gz") else text)
    return rows


def _csv(
    batches: Iterable[pa.RecordBatch], names: list[str], own: int, style: CsvStyle, separator: str
) -> Iterator[bytes]:
    header = [*names[:own], *map(_defused, names[own:])]
    yield _csv_lines([_quoted(pa.array([name]), separator) for name in header], separator)
    for batch in batches:
        columns = [_quoted(_texts(column), separator) for column in batch.columns[:own]]
        for column in batch.columns[own:]:
            encoded = column.dictionary_encode()
            labels = pa.array([_added_text(value, style) for value in encoded.dictionary.to_pylist()], pa.string())
            columns.append(_quoted(labels, separator).take(encoded.indices))
        yield _csv_lines(columns, separator)


def _csv_lines(columns: list[pa.Array], separator: str) -> bytes:
    columns[-1] = pc.binary_join_element_wise(columns[-1], "\n", "", null_handling="replace")
    return _bytes_of(pc.binary_join_element_wise(*columns, separator, null_handling="replace"))


def _bytes_of(texts: pa.Array) -> bytes:
    """All the texts, end to end."""
    if not len(texts):
        return b""
    _, offsets, data = texts.buffers()
    start, end = np.frombuffer(offsets, np.int32)[[texts.offset, texts.offset + len(texts)]].tolist()
    return bytes(data[start:end]) if data else b""


def _quoted(texts: pa.Array, separator: str) -> pa.Array:
    everything = _bytes_of(texts)
    if not any(mark.encode() in everything for mark in (separator, '"', "\n", "\r")):
        return texts
    quoted = pc.binary_join_element_wise('"', pc.replace_substring(texts, '"', '""'), '"', "")
    return pc.if_else(pc.match_substring_regex(texts, f'["\r\n\\x{{{ord(separator):x}}}]'), quoted, texts)


def _texts(column: pa.Array) -> pa.Array:
    held = column.type
    if pa.types.is_floating(held):
        texts = pc.if_else(pc.is_nan(column), None, column).cast(pa.string())
        if b"e+" not in _bytes_of(texts):  # Arrow would write a long id as 1.2345678901e+10.
            return texts
    elif is_text(held) or pa.types.is_integer(held) or pa.types.is_date32(held):
        return column.cast(pa.string())
    return pa.array(map(cell_text, column.to_pylist()), pa.string())


def _added_text(value: object, style: CsvStyle) -> str:
    if isinstance(value, float) and not value.is_integer():
        return cell_text(value).replace(".", style.decimal_mark())
    return _defused(value) if isinstance(value, str) else cell_text(value)


def _defused(text: str) -> str:
    return f"'{text}" if _FORMULA.match(text) else text


def _json_lines(batches: Iterable[pa.RecordBatch]) -> Iterator[bytes]:
    for batch in batches:
        _refuse_repeats(batch.schema.names, "JSON")
        records = ({key: _json_value(cell) for key, cell in row.items()} for row in batch.to_pylist())
        yield "".join(json.dumps(record, ensure_ascii=False, default=cell_text) + "\n" for record in records).encode()


def _json_value(cell: object) -> object:
    if isinstance(cell, bytes) and cell.startswith((b"[", b"{")):
        with suppress(ValueError):
            return json.loads(cell)
    return None if cell != cell else cell


def _refuse_repeats(names: list[str], kind: str) -> None:
    if len(set(names)) < len(names):
        name = next(name for name in names if names.count(name) > 1)
        raise RulegenError(
            f"two columns are named `{visible(name)}`, which {kind} cannot hold; rename one, or write CSV"
        )


def _write_parquet(file: IO[bytes], batches: Iterator[pa.RecordBatch]) -> None:
    import pyarrow.parquet as pq

    def storable(column: pa.Array) -> pa.Array:
        if pa.types.is_union(column.type):
            return pc.if_else(pc.equal(texts := _texts(column), ""), None, texts)
        return column.dictionary_decode() if pa.types.is_dictionary(column.type) else column

    stream = (pa.record_batch(list(map(storable, batch.columns)), batch.schema.names) for batch in batches)
    first = next(stream)
    _refuse_repeats(first.schema.names, "Parquet")
    with pq.ParquetWriter(file, first.schema) as writer:
        for batch in chain([first], stream):
            writer.write_batch(batch)


def _write_sheet(file: IO[bytes], batches: Iterable[pa.RecordBatch], names: list[str], from_csv: int) -> None:
    """The first `from_csv` columns had no types, so a cell there that a number would show alike becomes one."""
    import xlsxwriter

    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as scratch:
        workbook = xlsxwriter.Workbook(file, {"constant_memory": True, "tmpdir": scratch, "remove_timezone": True})
        sheet = workbook.add_worksheet()
        sheet.freeze_panes(1, 0)
        sheet.set_column(0, len(names) - 1, 18)
        formats = {date: workbook.add_format({"num_format": "yyyy-mm-dd"})}
        formats[datetime] = workbook.add_format({"num_format": "yyyy-mm-dd hh:mm:ss"})
        rows = (row for batch in batches for row in zip(*(column.to_pylist() for column in batch.columns), strict=True))
        for row, cells in enumerate(chain([names], rows)):
            if row >= _SHEET_ROWS or len(cells) > _SHEET_COLUMNS:
                limits = f"{_SHEET_ROWS:,} rows and {_SHEET_COLUMNS:,} columns"
                raise RulegenError(f"a sheet holds at most {limits}; write .csv or .parquet instead")
            for column, cell in enumerate(cells):
                _write_cell(sheet, row, column, _as_number(cell) if row and column < from_csv else cell, formats)
        try:
            workbook.close()
        except xlsxwriter.exceptions.FileCreateError as error:
            raise error.args[0] from None


def _as_number(text: str) -> object:
    with suppress(ValueError):
        if _PLAIN_NUMBER.fullmatch(text) and cell_text(float(text)) == text:
            return float(text)
    return text


def _write_cell(sheet: Any, row: int, column: int, cell: object, formats: Mapping[type[date], object]) -> None:
    if isinstance(cell, bool):
        sheet.write_boolean(row, column, cell)
    elif (isinstance(cell, float) and math.isfinite(cell)) or (isinstance(cell, int) and abs(cell) < 10**15):
        sheet.write_number(row, column, cell)
    elif isinstance(cell, date) and cell.year >= 1900:
        sheet.write_datetime(row, column, cell, formats[datetime if isinstance(cell, datetime) else date])
    elif len(text := cell_text(cell)) > _SHEET_TEXT:
        raise RulegenError(f"row {row} has a cell too long for a sheet; write .csv or .parquet instead")
    elif text:
        sheet.write_string(row, column, text)
