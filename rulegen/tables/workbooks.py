"""Excel and OpenDocument workbooks."""

from pathlib import Path
from typing import Any

from python_calamine import (
    CalamineError,
    CalamineSheet,
    CalamineWorkbook,
    CellError,
    MergedCellsNotSupported,
    SheetTypeEnum,
)

from rulegen.errors import RulegenError, suggestion
from rulegen.rules.values import number
from rulegen.tables.cells import cell_array, cell_text
from rulegen.tables.folding import BLANKS, folded
from rulegen.tables.headers import ROWS_SEARCHED, header_row
from rulegen.tables.source import ArrowSource, table_of


def workbook_source(name: str, path: Path, sheet: str | None) -> ArrowSource:
    try:
        with path.open("rb") as file, CalamineWorkbook.from_filelike(file) as workbook:
            chosen, merges = _sheet(workbook, _sheet_name(name, workbook, sheet))
            # An error such as #DIV/0! must not pass for an empty cell.
            cells = chosen.to_python(skip_empty_area=False, preserve_errors=True, empty_as_none=True)
    except CalamineError as error:
        raise RulegenError(f"{name} is damaged, locked by a password or not a workbook: {error}") from error
    position = header_row(name, [[cell_text(_plain(cell)) for cell in row] for row in cells[:ROWS_SEARCHED]])
    # A cell merged down several rows is the value of each.
    for (top, left), (bottom, _) in merges:
        for row in cells[top + 1 : bottom + 1] if top > position and left < len(cells[0]) else ():
            row[left] = cells[top][left]
    rows = [row for row in cells[position + 1 :] if not all(map(_is_blank, row))]
    header = [cell_text(_plain(cell)) for cell in cells[position]]
    columns = (cell_array([_plain(row[column]) for row in rows]) for column in range(len(header)))
    return ArrowSource(name, table_of(columns, header, len(rows)), typed_by_hand=True)


def _sheet(workbook: CalamineWorkbook, name: str) -> tuple[CalamineSheet, list[tuple[tuple[int, int], ...]]]:
    try:
        sheet = workbook.get_sheet_by_name(name, load_merged_cells=True)
    except MergedCellsNotSupported:
        return workbook.get_sheet_by_name(name, load_merged_cells=False), []
    return sheet, list(sheet.merged_cell_ranges)


def _sheet_name(name: str, workbook: CalamineWorkbook, asked: str | None) -> str:
    sheets = [sheet.name for sheet in workbook.sheets_metadata if sheet.typ == SheetTypeEnum.WorkSheet]
    if asked is not None:
        for sheet in sheets:
            if folded(sheet) == folded(asked):
                return sheet
        raise RulegenError(f"{name} has no sheet `{asked}`; {suggestion(asked, sheets)}")
    if len(sheets) > 1:
        sheets = [sheet for sheet in sheets if workbook.get_sheet_by_name(sheet, load_merged_cells=False).start]
    if not sheets:
        raise RulegenError(f"{name} is empty")
    if len(sheets) > 1:
        raise RulegenError(
            f"{name} has several sheets ({', '.join(f'`{each}`' for each in sheets)}); pick one with --sheet"
        )
    return sheets[0]


def _is_blank(cell: object) -> bool:
    return cell is None or (isinstance(cell, str) and not cell.strip(BLANKS))


def _plain(cell: Any) -> Any:
    if isinstance(cell, float):
        return number(cell)
    return cell.value if isinstance(cell, CellError) else cell
