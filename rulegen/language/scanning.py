"""The grammar's terminals as one regular expression. Lark's own lexer is several times slower."""

import re
from bisect import bisect_right
from collections.abc import Iterator
from functools import cache
from itertools import accumulate
from typing import Any

from lark import Lark
from lark.lexer import PatternRE


class Token(str):
    """Its text, the name of its terminal, what it means, and where it stands."""

    __slots__ = ("column", "end_pos", "line", "start_pos", "type", "value")
    type: str
    value: Any
    line: int
    column: int
    start_pos: int
    end_pos: int


class Scanner:
    """The tokens of one text, from any place in it."""

    def __init__(self, grammar: Lark, text: str) -> None:
        self.text = text
        self._pattern, self._keywords = _terminals(grammar)
        # The offset of the line end before each line, so that a column is one subtraction.
        self.line_breaks = list(accumulate([len(line) + 1 for line in text.split("\n")], initial=-1))

    def tokens(self, start: int = 0) -> Iterator[Token]:
        while token := self.token_after(start):
            yield token
            start = token.end_pos

    def token_after(self, offset: int) -> Token | None:
        found = self._pattern.match(self.text, offset)
        if found is None or (kind := found.lastgroup) is None:
            return None
        written = found[kind]
        return self.token(self._keywords.get(written.lower(), kind) if kind == "WORD" else kind, written, found.end())

    def token(self, kind: str, written: str, end: int) -> Token:
        token = Token(written)
        token.type, token.value, token.end_pos = kind, written, end
        token.start_pos = start = end - len(written)
        token.line = line = bisect_right(self.line_breaks, start)
        token.column = start - self.line_breaks[line - 1]
        return token


@cache
def _terminals(grammar: Lark) -> tuple[re.Pattern[str], dict[str, str]]:
    """A pattern for the next token, and the terminal of each keyword."""
    ranked = sorted(grammar.terminals, key=lambda terminal: -terminal.priority)
    choices = (f"(?P<{each.name}>{each.pattern.to_regexp()})" for each in ranked if isinstance(each.pattern, PatternRE))
    keywords = {each.pattern.value: each.name for each in ranked if not isinstance(each.pattern, PatternRE)}
    return re.compile(rf"\s*+(?:{'|'.join(choices)})"), keywords
