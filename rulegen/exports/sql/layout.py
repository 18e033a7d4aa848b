"""SQL as lines. Comments have lines of their own until `fitted` lays all out, and the last line is never one."""

import textwrap
from collections.abc import Iterable, Sequence
from itertools import chain

from rulegen.exports.sql.dialect import Dialect

WIDTH = 100
# Starts each further line of a long comment.
CONTINUED = "... "
# SQL spells control characters out, so these can mark a comment that may move to the end of the next line,
# and a line break inside an operand.
MOVABLE, BREAK = "\0", "\1"
_LONGEST_IN_LINE = 60


def when(tests: Sequence[str], joiner: str, result: str, indent: str = "  ", margin: int = 4) -> list[str]:
    """One arm of a CASE, with a test on each line if it would leave less than that margin."""
    line = f"{indent}WHEN {f' {joiner} '.join(tests)} THEN {result}"
    return [line] if len(line) + margin <= WIDTH or len(tests) == 1 else when_in_lines(tests, joiner, result, indent)


def when_in_lines(tests: Sequence[str], joiner: str, result: str, indent: str = "  ") -> list[str]:
    first, *rest = tests
    return [f"{indent}WHEN {first}", *(f"{indent}{joiner:>4} {test}" for test in rest), f"{indent}THEN {result}"]


def comment(dialect: Dialect, text: str, indent: str = "") -> list[str]:
    width = WIDTH - len(indent) - 15  # The lines may yet move in.
    lines = [text]
    if len(text) > width:
        lines = textwrap.wrap(text, width, subsequent_indent=CONTINUED, break_long_words=False, break_on_hyphens=False)
    return [indent + dialect.comment(line) for line in lines]


def remarked(dialect: Dialect, remark: str, lines: list[str]) -> list[str]:
    """A rule's id may follow it on its line. With a reason, it stands above."""
    if not remark:
        return lines
    above = comment(dialect, remark, indent_of(lines[0]))
    is_short = len(lines) == len(above) == 1 and ": " not in remark and BREAK not in lines[0]
    return [above[0] + MOVABLE, *lines] if is_short else [*above, *lines]


def is_comment(line: str) -> bool:
    return line.lstrip(" ").startswith("--")


def indent_of(line: str) -> str:
    return " " * (len(line) - len(line.lstrip(" ")))


def indented(lines: Iterable[str], indent: str = "  ") -> list[str]:
    return [indent + line for line in lines]


def prefixed(prefix: str, lines: Sequence[str]) -> list[str]:
    """The prefix goes after any opening comments, and the later lines move in to match."""
    first = next(place for place, line in enumerate(lines) if not is_comment(line))
    return [*lines[:first], prefix + lines[first], *indented(lines[first + 1 :], " " * len(prefix))]


def suffixed(lines: Sequence[str], suffix: str) -> list[str]:
    return [*lines[:-1], lines[-1] + suffix]


def listed(items: Sequence[Sequence[str]]) -> list[str]:
    """With commas between them."""
    return [*(line for item in items[:-1] for line in suffixed(item, ",")), *items[-1]]


def bracketed(lines: Sequence[str]) -> list[str]:
    return list(lines) if (lines[0], lines[-1]) == ("(", ")") else ["(", *indented(lines), ")"]


def on_one_line(lines: Sequence[str]) -> str:
    """In brackets, and without comments."""
    return f"({' '.join(line.strip(' ') for line in bracketed(lines)[1:-1] if not is_comment(line))})"


def as_operand(lines: Sequence[str]) -> str:
    """In brackets, to stand inside a line. Unless it is short, it keeps its lines for `unfolded`."""
    short = on_one_line(lines)
    return short if len(short) <= _LONGEST_IN_LINE else BREAK.join(unfolded(bracketed(lines)))


def unfolded(lines: Iterable[str]) -> list[str]:
    parted = (line.replace(BREAK, BREAK + indent_of(line)).split(BREAK) if BREAK in line else [line] for line in lines)
    return list(chain.from_iterable(parted))
