"""Finding the header under a title, and the column that a name means."""

from collections.abc import Sequence

from rulegen.errors import RulegenError, nearest, suggestion
from rulegen.notices import counted, note
from rulegen.rules.spelling import visible
from rulegen.tables.folding import BLANKS, folded

ROWS_SEARCHED = 50


def filled(row: Sequence[str]) -> int:
    return sum(bool(cell.strip(BLANKS)) for cell in row)


def header_row(name: str, rows: Sequence[Sequence[str]]) -> int:
    """Which of a table's first rows holds the column names: the first that is about as wide as the table."""
    counts = [filled(row) for row in rows]
    if not any(counts):
        raise RulegenError(f"{name} is empty")
    # The second widest, so that one row with too many cells is not taken for the header.
    widths = sorted(filter(None, counts))
    width = widths[-2] if len(widths) > 3 else widths[-1]
    for position, (row, count) in enumerate(zip(rows, counts, strict=True)):
        # A frame saved with its index has no name over the first column.
        whole = count >= width or (count == width - 1 > 0 and len(row) == width and not row[0])
        if whole or (count > width / 2 and not _is_heading(rows[position : position + 3], width)):
            break
    if skipped := sum(map(bool, counts[:position])):
        note(f"{name}: took line {position + 1} as the header, and skipped {counted(skipped, 'line')} above it")
    return position


def _is_heading(rows: Sequence[Sequence[str]], width: int) -> bool:
    """Whether the first row, which lacks some cells, stands apart from the table or has gaps that the next fills."""
    if len(rows) < 2 or not filled(rows[1]):
        return len(rows) > 1
    if len(rows[0]) < width:
        return len(rows) > 2 and _only_words(rows[1]) and not _only_words(rows[2])
    return len(rows) > 2 and filled(rows[1]) >= width and _only_words(rows[1]) and not _only_words(rows[2])


def _only_words(row: Sequence[str]) -> bool:
    return all(any(char.isalpha() for char in cell) for cell in row if cell)


class Header:
    def __init__(self, source: str, cells: Sequence[str], tidy: bool) -> None:
        self._source = source
        texts = [" ".join(cell.strip(BLANKS).split()) for cell in cells] if tidy else cells
        self.names = [text or f"column {position}" for position, text in enumerate(texts, 1)]
        self.unnamed = [position for position, text in enumerate(texts) if not text]
        self._alike: dict[str, list[int]] = {}
        for position, name in enumerate(self.names):
            self._alike.setdefault(folded(name), []).append(position)

    def positions(self, names: Sequence[str]) -> list[int]:
        """The column that each name means, whatever its letter case."""
        if absent := [name for name in names if folded(name) not in self._alike]:
            unused = [name for name in self.names if name not in names] or self.names
            more = f" ({counted(len(absent) - 1, 'other column')} cannot be found either)" if len(absent) > 1 else ""
            help = suggestion(absent[0], unused if nearest(absent[0], unused) else self.names)
            raise RulegenError(visible(f"{self._source} has no column `{absent[0]}`{more}; {help}"))
        positions = [self._position(name) for name in names]
        named: dict[str, int] = {}
        for name, position in zip(names, positions, strict=True):
            if named.setdefault(folded(name), position) != position:
                raise self._twice(name)
        return positions

    def _position(self, name: str) -> int:
        alike = self._alike[folded(name)]
        meant = [position for position in alike if self.names[position] == name] or alike
        if len(meant) > 1:
            raise self._twice(name)
        return meant[0]

    def _twice(self, name: str) -> RulegenError:
        first, second, *_ = self._alike[folded(name)]
        return RulegenError(
            f"{self._source}: columns {first + 1} and {second + 1} of the header are both named `{visible(name)}`; "
            "rename one or, when learning, leave them out with --ignore"
        )
