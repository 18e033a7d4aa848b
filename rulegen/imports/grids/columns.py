"""A column of conditions or of outcomes. Its cells are read together, since each tells how to read the others."""

import re
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import cache
from typing import NamedTuple

from rulegen.imports.decision_tables.logic import fails, placed
from rulegen.imports.grids.entries import ANY, OTHERS, Entry, Item, any_of_items, entry_of, is_like_bound, is_test
from rulegen.imports.grids.scalars import QUOTED, SCALAR, Marks, Unclear, scalar, unquoted
from rulegen.imports.grids.sheets import Cell, CellMistake
from rulegen.rules.conditions import ALWAYS, Compare, Condition, Missing, as_computed, each_test, without_not
from rulegen.rules.expressions import Expression, Name
from rulegen.rules.model import Outcome
from rulegen.rules.values import KIND_NAMES, Kind, Value, kind_of, literal_kind

YES_NO = ({"yes", "no"}, {"y", "n"})
_TRUTHS = {"yes": True, "y": True, "no": False, "n": False}
_Read = tuple[Cell, Outcome]
_NO_OUTCOME = re.compile(r"n/a|n\.a\.|not applicable")
_VALUE_OR_NOT = re.compile(r"n/?a|n\.a\.|others?|default|empty|\?|ditto|same|as above|\"|〃")


@contextmanager
def reading(cell: Cell) -> Iterator[None]:
    if cell.fault:
        raise CellMistake(cell, f"this cell {cell.fault}")
    try:
        yield
    except Unclear as unclear:
        raise CellMistake(cell, unclear.message, unclear.help) from None


class Known(NamedTuple):
    """What is known of a name apart from its column."""

    kind: Kind | None = None
    values: Collection[Value] = ()


class ConditionColumn:
    def __init__(self, name: str, cells: Sequence[Cell], known: Known, marks: Marks) -> None:
        self.name, self._known = name, known
        self.notes: list[str] = []
        parsed = cache(lambda text: entry_of(text, name, marks))
        self._entries: dict[Cell, Entry] = {}
        for cell in cells:
            with reading(cell):
                if cell.text in known.values:
                    self._entries[cell] = Entry((Item(cell.text, is_quoted=True),))
                elif not (ANY.fullmatch(cell.words) or OTHERS.fullmatch(cell.words)):
                    self._entries[cell] = parsed(cell.text)
        self._items = [(cell, item) for cell, entry in self._entries.items() for item in entry.items]
        self.kind = self._kind()
        self._spellings: dict[str, str] = {}
        if self.kind == "text":
            self._check_words()
        else:
            self._check_units()

    @property
    def yes_and_no(self) -> tuple[str, ...]:
        """Its two values, if they are those of a question."""
        words = {item.text.casefold() for _, item in self._items if not isinstance(item.test, Missing)}
        return tuple(self._spellings.values()) if self.kind == "text" and words in YES_NO else ()

    def condition(self, cell: Cell) -> Condition:
        if (entry := self._entries.get(cell)) is None:
            return ALWAYS
        items = tuple(map(self._settled, entry.items))
        matches = any_of_items(items, self.name, self.kind == "text")
        if entry.negated:
            lists_blank = any(isinstance(item.test, Missing) for item in items)
            matches = fails(matches) if lists_blank else without_not(matches, negate=True)
        return placed(matches, cell.span)

    def _settled(self, item: Item) -> Item:
        if self.kind == "boolean" and item.test is None:
            return item._replace(test=Compare(self.name, "=", _TRUTHS[item.text.casefold()]))
        word = item.text.casefold()
        return (
            item._replace(text=self._spellings[word])
            if word in _TRUTHS and not item.is_quoted and self.kind == "text"
            else item
        )

    def _kind(self) -> Kind | None:
        kinds = [(cell, item, kind) for cell, item in self._items if (kind := _kind_of(item))]
        stated = self._known.kind and literal_kind(self._known.kind)
        bound = next(((cell, kind) for cell, item, kind in kinds if item.is_bound), None)
        if stated == "text" and self._known.values and bound:
            raise CellMistake(bound[0], f"`{self.name}` is text, but this compares it with {KIND_NAMES[bound[1]]}")
        has_words = any(kind == "text" or item.unit not in ("", "%") for _, item, kind in kinds)
        if stated == "text" or (not stated and not bound and has_words):
            return "text"
        kind = stated or (bound[1] if bound else kinds[0][2] if kinds else None)
        for cell, item, own in kinds:
            if kind and own != kind and not (kind == "boolean" and item.text.casefold() in _TRUTHS):
                help = "write - for any value, and `blank` for a missing one"
                help = "a spreadsheet turns 1-5 into a date; write 1 to 5" if "date" in (own, kind) else help
                raise CellMistake(
                    cell, f"`{item.text}` is {KIND_NAMES[own]}, but `{self.name}` is {KIND_NAMES[kind]}", help
                )
        return kind

    def _check_words(self) -> None:
        plain = {item.text.casefold() for cell, item in self._items if not self._entries[cell].is_bare_not}
        plain |= {str(value).casefold() for value in self._known.values}
        for cell, item in self._items:
            word, entry = item.text.casefold(), self._entries[cell]
            if entry.is_bare_not and not (word in plain and (cell.text.startswith("not") or len(plain) == 1)):
                help = f'write "{cell.text}" for the value, or not({item.text}) for any other'
                raise CellMistake(cell, f"`{cell.text}` could be a value, or any value but `{item.text}`", help)
            if item.is_quoted or isinstance(item.test, Missing) or item.text in self._known.values:
                continue
            if _VALUE_OR_NOT.fullmatch(word):
                help = f'write "{item.text}" for the value, - for any, `all others` for the rest, or `blank` for none'
                raise CellMistake(cell, f"`{item.text}` could be a value, or stand for other values", help)
            first = self._spellings.setdefault(word, item.text)
            if first != item.text and word not in _TRUTHS and not entry.is_bare_not:
                help = "spell them alike, or put each in quotes if they differ"
                raise CellMistake(cell, f"`{item.text}` could be `{first}`, or another value", help)
        ranges = (item for _, item in self._items if not item.is_quoted and (item.is_bound or is_like_bound(item.text)))
        if first_range := next(ranges, None):
            self.notes.append(f"`{self.name}` is text, so `{first_range.text}` names a value and is no range.")

    def _check_units(self) -> None:
        units = {item.unit: cell for cell, item in self._items if item.unit}
        if len(units) > 1:
            raise CellMistake(
                [*units.values()][1], f"`{self.name}` is given in {' and in '.join(units)}", "use one unit"
            )
        if "%" in units:
            for cell, item in self._items:
                if not item.unit and any(isinstance(each, int | float) and abs(each) > 1 for each in _values(item)):
                    raise _bare_percentage(cell, item.text)
            self.notes.append(f"The percentages of `{self.name}` are read as fractions: 10% is 0.1.")
        elif units:
            self.notes.append(f"`{self.name}` is taken to be in the unit that its cells give: {next(iter(units))}.")


def _values(item: Item) -> list[Value]:
    tests = map(as_computed, each_test(item.test)) if item.test else ()
    return [each for test in tests for each in test.arguments if not isinstance(each, Expression)]


def _kind_of(item: Item) -> Kind | None:
    return "text" if item.test is None else next(map(kind_of, _values(item)), None)


def outcomes_of(
    cells: Sequence[Cell], marks: Marks, names: Mapping[str, str], numbers: Collection[str]
) -> list[Outcome]:
    """`names` stand for an input wherever they are written, and those of `numbers` do so among numbers."""
    read: list[_Read] = []
    for cell in cells:
        with reading(cell):
            read.append((cell, Name(names[cell.text], cell.span) if cell.text in names else _outcome(cell, marks)))
    _check_percentages(read)
    kinds = {kind_of(each) for _, each in read if isinstance(each, Value) and not isinstance(each, str)}
    words = [cell for cell, each in read if isinstance(each, str) and each not in numbers]
    if len(kinds) == 1 and all(_NO_OUTCOME.fullmatch(cell.words) for cell in words):
        return [_among_values(cell, each, numbers, kinds == {"number"}) for cell, each in read]
    for cell, each in read if kinds else ():
        if not words or (isinstance(each, str) and re.search(r"[*+/^]| x |^=", each) and "number" in kinds):
            help = "the outcomes of one column share a type; a sum to be worked out is not read"
            raise CellMistake(cell, f"`{cell.text}` is not of one type with the others in its column", help)
    return [cell.text if isinstance(each, Value) and not isinstance(each, str) else each for cell, each in read]


def _among_values(cell: Cell, outcome: Outcome, numbers: Collection[str], are_numbers: bool) -> Outcome:
    """In a column of numbers, dates or truths, a word is an input or says that there is no value."""
    if not isinstance(outcome, str):
        return outcome
    if outcome in numbers and not are_numbers:
        raise CellMistake(cell, f"`{cell.text}` is a number, unlike the others in its column")
    return Name(outcome, cell.span) if outcome in numbers else None


def _check_percentages(read: Sequence[_Read]) -> None:
    numbers = [(cell, each) for cell, each in read if isinstance(each, int | float)]
    if any("%" in cell.text for cell, _ in numbers):
        for cell, value in numbers:
            if abs(value) > 1 and "%" not in cell.text:
                raise _bare_percentage(cell, cell.text)


def _bare_percentage(cell: Cell, text: str) -> CellMistake:
    return CellMistake(cell, f"`{text}` could be a percentage, as others in its column are", "add %")


def _outcome(cell: Cell, marks: Marks) -> Outcome:
    if not isinstance(cell.value, str):
        return cell.value
    if re.fullmatch(r"[-–—]|null", cell.value):
        return None
    if re.fullmatch(QUOTED, cell.value):
        return unquoted(cell.value) or None
    if cell.words in ("true", "false"):
        return cell.words == "true"
    plain = cell.words.replace("−", "-")
    if re.fullmatch(SCALAR, plain) and not re.fullmatch(r"0\d+", plain):
        return scalar(plain, marks)
    if is_test(cell.value) and re.match("[<>≤≥]", plain):
        help = "name the columns of outcomes with --outputs, or put text in quotes"
        raise Unclear(f"`{cell.value}` is a test, but stands in a column of outcomes", help)
    return cell.value
