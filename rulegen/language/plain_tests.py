"""Memoised parsing of the tests that compute nothing, such as `age > 5`, which are most of a large file.

Each spelling is parsed once. A run of such tests, joined by `and`, then reaches the parser as one token.
"""

import re
from collections.abc import Callable, Iterator
from dataclasses import fields
from functools import cache, partial

from rulegen.language.expressions import LITERALS, with_sign
from rulegen.language.grammar import parsed, rules_parser
from rulegen.language.literals import READERS, Mistake
from rulegen.language.scanning import Scanner, Token
from rulegen.rules.conditions import And, Compare, Test
from rulegen.rules.expressions import Span
from rulegen.rules.model import Assumption

_BEFORE_A_TEST = {"IF", "AND", "OR", "OPEN"}
_NAMES = {"WORD", "QUOTED_NAME"}
# It only guesses where a test ends; whether that is one is left to the grammar.
_WORDS = r"""(?:[\w.<>=!,-]++|"[^"\\\n]*+"|'[^'\\\n]*+'|`[^`\\\n]*+`)++"""
_CANDIDATE = re.compile(
    rf"""\s*+(?P<test>{_WORDS}
        (?:\s++(?!(?i:and|or|then)\s)(?:(?i:between)\s++{_WORDS}\s++(?i:and)|{_WORDS}|\((?:{_WORDS}|\s)*+\))){{0,3}}+
    )(?:(?P<and>\s++(?i:and)\s)|\s++(?i:or|then)\s|\s*+\))""",
    re.VERBOSE,
)
# A test that lacks only its place.
_Unplaced = Callable[[Span], Test]


class PlainTests:
    def __init__(self, scanner: Scanner) -> None:
        self._scanner = scanner
        self._known = _Spellings()

    def tokens(self) -> Iterator[Token]:
        """The text's tokens, with a `PLAIN_TESTS` for each run."""
        offset = 0
        while token := self._scanner.token_after(offset):
            yield token
            if token.type in _BEFORE_A_TEST and (run := self._run_after(token)):
                yield (token := run)
            offset = token.end_pos

    def _run_after(self, before: Token) -> Token | None:
        text, breaks, known = self._scanner.text, self._scanner.line_breaks, self._known
        tests, start, line = [], 0, before.line
        found = _CANDIDATE.match(text, before.end_pos)
        while found:
            if (placed := known[found[1]]) is None:
                break
            first, end = found.span(1)
            while breaks[line] < first:
                line += 1
            # Span's own constructor is three times slower.
            tests.append(placed(tuple.__new__(Span, (line, first - breaks[line - 1], first, end, ""))))
            start = start or first
            found = _CANDIDATE.match(text, found.end()) if found.lastindex == 2 else None
        if not tests:
            return None
        run = self._scanner.token("PLAIN_TESTS", text[start:end], end)
        run.value = And(tuple(tests)) if len(tests) > 1 else tests[0]
        return run


class _Spellings(dict[str, _Unplaced | None]):
    """The plain test that each text spells, if it does."""

    def __init__(self) -> None:
        self._token = cache(_one_token)

    def __missing__(self, written: str) -> _Unplaced | None:
        self[written] = test = self._comparison(written) or _any_test(written)
        return test

    def _comparison(self, written: str) -> _Unplaced | None:
        """Thresholds may all differ, so the commonest test is made of its three words with no step of the parser."""
        if len(words := written.split(None, 2)) == 3:
            name, sign, literal = map(self._token, words)
            if (
                name
                and sign
                and literal
                and name.type in _NAMES
                and sign.type == "OPERATOR"
                and literal.type in LITERALS
            ):
                return partial(Compare, name.value, sign.value, literal.value)
        return None


def _one_token(word: str) -> Token | None:
    match _read(word):
        case [token]:
            return token
        case [Token(type="MINUS") as sign, Token(type="NUMERAL", value=int() | float()) as numeral]:
            numeral.value = with_sign(sign, numeral.value)
            return numeral
    return None


def _any_test(written: str) -> _Unplaced | None:
    """A name alone is left out, since it may be a value."""
    tokens = _read(f"assume {written}")
    match len(tokens) > 2 and parsed(tokens):
        case [Assumption(test)] if isinstance(test, Test) and test.span and test.span.start == tokens[1].start_pos:
            return partial(type(test), *(getattr(test, each.name) for each in fields(test)[:-1]))
    return None


def _read(text: str) -> list[Token]:
    """Its tokens with their meanings, or none if one is misspelt."""
    tokens = list(Scanner(rules_parser(), text).tokens())
    try:
        for token in tokens:
            token.value = READERS.get(token.type, str)(token.value)
    except Mistake:
        return []
    return tokens
