"""Tables kept within a printed sheet without breaking words, by estimating widths in characters."""

import re
from collections.abc import Callable, Iterable, Iterator
from functools import lru_cache
from typing import TypeVar

from markupsafe import Markup

_Item = TypeVar("_Item")

# Bold characters that fit across A4, in a decision table and in other tables.
GRID_WIDTH, TABLE_WIDTH = 96, 84
_PADDING = 3
_LONGEST_WORD = 30
_PIECE = re.compile(r"[^\W_]{1,16}[\W_]{0,2}|.")


def column_width(texts: Iterable[str]) -> float:
    """The least that a column needs: the width of its longest word."""
    return _PADDING + max(map(_widest_word, texts), default=0)


@lru_cache(maxsize=2**16)
def _widest_word(text: str) -> float:
    words = " ".join(_unbreakable(text)).split()
    return max((len(word) + 0.25 * sum(map(_is_wide, word)) for word in words), default=0)


def fitting(items: Iterable[_Item], width: Callable[[_Item], float], room: float) -> Iterator[list[_Item]]:
    """The items in runs that each fit the room."""
    run, used = list[_Item](), 0.0
    for item in items:
        needed = width(item)
        if run and used + needed > room:
            yield run
            run, used = [], 0
        run.append(item)
        used += needed
    if run:
        yield run


def breakable(printed: object, longest: int = _LONGEST_WORD) -> object:
    """Whatever a template prints. Only a word too long for any column may break, and then at its punctuation."""
    if not isinstance(printed, str) or isinstance(printed, Markup) or len(printed) <= longest:
        return printed
    if max(map(len, printed.split()), default=0) <= longest:
        return printed
    return Markup("<wbr>").join(_unbreakable(printed, longest))


def _unbreakable(text: str, longest: int = _LONGEST_WORD) -> list[str]:
    if len(text) <= longest:
        return [text]
    words = re.finditer(rf"\S{{{longest + 1},}}", text)
    cuts = [word.start() + piece.end() for word in words for piece in _PIECE.finditer(word[0])]
    return [text[start:stop] for start, stop in zip([0, *cuts], [*cuts, len(text)], strict=True)]


def _is_wide(char: str) -> bool:
    return char.isupper() or char in "mw"
