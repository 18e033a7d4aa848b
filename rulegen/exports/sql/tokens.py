"""A lexer for the SQL that rulegen writes, so that a keyword is never looked for inside text or a comment."""

import re
from collections.abc import Iterator
from itertools import filterfalse
from operator import itemgetter

from rulegen.exports.sql.dialect import Dialect


def tokens_in(dialect: Dialect, sql: str, with_signs: bool = False) -> Iterator[re.Match[str]]:
    """Each word, quoted name, literal, bracket, dot and semicolon; and if asked, each comma and operator."""

    def quoted(opening: str, closing: str, backslashes: bool = False) -> str:
        opening, closing = re.escape(opening), re.escape(closing)
        inside = rf"[^{closing}\\]|\\." if backslashes else f"[^{closing}]"
        return f"{opening}(?:{inside}|{closing}{closing})*+{closing}"

    name = quoted(*dialect.quotes, dialect.backslashes_in_names)
    text = quoted("'", "'", dialect.backslashes_in_text)
    signs = "|,|[-+*/<=>|]+" if with_signs else ""
    found = re.finditer(rf"(?s)(?=\S)(?:\w+|(--[^\n]*|/\*.*?\*/)|{name}|{text}|[().;]{signs})", sql)
    return filterfalse(itemgetter(1), found)


def depth_of(dialect: Dialect, sql: str) -> int:
    """How many levels of brackets and CASE count against the dialect's limit."""
    depths, deepest, before = [0], 0, ""
    for token in map(itemgetter(0), tokens_in(dialect, sql)):
        if token in ("(", "CASE"):
            depths.append(depths[-1] + (token in dialect.levels or before + token in dialect.levels))
        elif token in (")", "END"):
            deepest = max(deepest, depths.pop())
        before = token
    return deepest
