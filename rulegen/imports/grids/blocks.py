"""Where the tables on a sheet are. Blank columns and rows part them, unless what follows carries on."""

import re
from collections import defaultdict
from dataclasses import dataclass, field
from itertools import groupby, takewhile

from rulegen.imports.grids.entries import is_test
from rulegen.imports.grids.scalars import SCALAR
from rulegen.imports.grids.sheets import MOST_CELLS, Cell, CellMistake, Row, Sheet
from rulegen.imports.grids.wording import POLICY_LETTERS


@dataclass
class Block:
    sheet: Sheet
    # The lines of one cell that stand above it, such as its title.
    captions: list[Row] = field(default_factory=list)
    rows: list[Row] = field(default_factory=list)

    @property
    def corner(self) -> Cell:
        return filled(self.rows[0])[0]

    @property
    def shows_tests(self) -> bool:
        """Whether it is plainly a decision table."""
        return self.corner.text in POLICY_LETTERS or any(is_test(cell.text) for row in self.rows for cell in row)


def filled(row: Row) -> list[Cell]:
    """Its cells that are not blank, a merged one once."""
    return list({cell.span: cell for cell in row if cell.value is not None}.values())


def is_heading(cell: Cell) -> bool:
    """Whether it could be one."""
    return isinstance(cell.value, str) and not is_test(cell.value) and not re.fullmatch(SCALAR, cell.words)


def blocks_of(sheet: Sheet) -> list[Block]:
    columns_by_row: dict[int, list[int]] = defaultdict(list)
    for row, column in sorted(sheet.cells):
        columns_by_row[row].append(column)
    # A title may reach across several tables, so only rows of several cells tell where the columns are.
    busy = {row: own for row, own in columns_by_row.items() if len({sheet.cells[row, at].span for at in own}) > 1}
    blocks: list[Block] = []
    for number, columns in enumerate(_strips(sheet, busy)):
        inside = set(columns)
        rows = [row for row, own in columns_by_row.items() if not inside.isdisjoint(own)]
        if len(rows) * len(columns) > 2 * MOST_CELLS:
            raise CellMistake(sheet.at(rows[0], columns[0]), f"this table has over {MOST_CELLS:,} cells")
        blocks += _stacked(sheet, {row: [sheet.at(row, column) for column in columns] for row in rows})
        if blocks and not number:
            # A title often starts in the margin, to the left of its table.
            above = takewhile(lambda row: row not in busy, columns_by_row)
            margin = (row for row in above if columns_by_row[row][-1] < columns[0])
            blocks[0].captions[:0] = [[sheet.at(row, columns_by_row[row][0])] for row in margin]
    return blocks


def _strips(sheet: Sheet, columns_by_row: dict[int, list[int]]) -> list[list[int]]:
    """The columns of each stack of tables, from left to right."""
    rows_by_column: dict[int, set[int]] = defaultdict(set)
    for row, columns in columns_by_row.items():
        for column in columns:
            rows_by_column[column].add(row)

    def carries_on(before: list[int], columns: list[int]) -> bool:
        """A blank column may just set the outcomes apart."""
        own, earlier = ({row for column in each for row in rows_by_column[column]} for each in (columns, before))
        if len(columns) == 1:
            return min(own) == min(earlier)
        texts = (sheet.at(row, column).text for column in columns for row in own)
        is_level = (min(own), max(own)) == (min(earlier), max(earlier))
        return is_level and not any(is_test(text) or text in POLICY_LETTERS for text in texts)

    strips: list[list[int]] = []
    for _, run in groupby(enumerate(sorted(rows_by_column)), lambda pair: pair[1] - pair[0]):
        columns = [column for _, column in run]
        if strips and carries_on(strips[-1], columns):
            strips[-1] += columns
        else:
            strips.append(columns)
    return strips


def _stacked(sheet: Sheet, rows: dict[int, Row]) -> list[Block]:
    """The tables of one strip, from top to bottom."""
    blocks: list[Block] = []
    # Lines of one cell. Those that touch the last table are its remarks or rules; the others may be a title.
    touching: list[Row] = []
    apart: list[Row] = []
    for number, row in rows.items():
        follows_blank = number - 1 not in rows
        if _is_caption(row, is_at_top=not blocks):
            (apart if apart or follows_blank or not blocks else touching).append(row)
            continue
        if blocks:
            blocks[-1].rows += touching
        if not blocks or ((follows_blank or apart) and _starts_anew(blocks[-1], row, bool(apart))):
            blocks.append(Block(sheet, apart, [row]))
        elif not _repeats(blocks[-1].rows[0], row):
            blocks[-1].rows += [*apart, row]
        touching, apart = [], []
    if blocks:
        blocks[-1].rows += [*touching, *apart]
    return blocks


def _is_caption(row: Row, is_at_top: bool) -> bool:
    """One cell or, above the first table, a pair such as `Owner:` and a name."""
    cells = filled(row)
    return len(cells) == 1 or (is_at_top and len(cells) == 2 and cells[0].text.endswith(":"))


def _repeats(header: Row, row: Row) -> bool:
    return [cell.value for cell in row] == [cell.value for cell in header]


def _starts_anew(block: Block, row: Row, has_title: bool) -> bool:
    """Whether a row after a gap heads another table."""
    header, has_rules = block.rows[0], len(block.rows) > 1
    if _repeats(header, row) and not has_title:
        return False
    # Each of its cells, with those above it.
    columns = [
        (cell, [each[at] for each in block.rows if each[at].value is not None])
        for at, cell in enumerate(row)
        if cell.value is not None
    ]
    is_wider = not all(above for _, above in columns)
    has_same_letter = row[0].text in POLICY_LETTERS and row[0].text == header[0].text
    if is_wider or has_same_letter or (has_title and row[0].value is None and header[0].value is None):
        return True
    if not has_rules or not all(map(is_heading, filled(row))):
        return has_rules and has_title and "\\" in row[0].text
    shares_a_heading = not {cell.words for cell in filled(row)}.isdisjoint(cell.words for cell in filled(header))
    changes_type = any(not any(map(is_heading, above[1:])) for _, above in columns)
    is_all_new = not any(cell.value == each.value for cell, above in columns for each in above)
    return shares_a_heading or changes_type or (has_title and is_all_new)
