"""The language's operations that FEEL lacks, as business knowledge models. A model holds those that it calls.

FEEL computes in decimals of 34 digits. That is enough to hold a double closely, and to round each result as IEEE 754
does. A result is then written with the fewest digits that give that double, as the rules' own numbers are.
"""

import re
from collections.abc import Iterable
from string import ascii_lowercase, ascii_uppercase
from typing import NamedTuple

from rulegen.rules.expressions import Function, Sign


class Operation(NamedTuple):
    parameters: tuple[str, ...]
    text: str
    # What it is in the rule language, if that has it.
    means: Sign | Function | None = None


def _of_values(parameters: str, text: str, means: Sign | Function | None = None) -> Operation:
    names = tuple(parameters.split())
    return Operation(names, f"if {' or '.join(f'{name} = null' for name in names)} then null else {text}", means)


def _arithmetic(sign: Sign) -> Operation:
    guard = "if b = 0 then null else " * (sign == "/")
    return _of_values("a b", f"{guard}as_double(nearest_double(a) {sign} nearest_double(b))", sign)


def _recased(old: str, new: str, means: Function) -> Operation:
    step = f'replace(partial[-1], substring("{old}", i, 1), substring("{new}", i, 1))'
    return _of_values("t", f"(for i in 0..26 return if i = 0 then t else {step})[-1]", means)


LIBRARY = {
    "nearest_double": _of_values(
        "x",
        "if x = 0 then 0 else {guess: floor(log(abs(x)) / log(2)), "
        "e: if 2 ** guess > abs(x) then guess - 1 else if 2 ** (guess + 1) <= abs(x) then guess + 1 else guess, "
        # The first rounding takes off the error of the decimals, so that the second sees a tie as one.
        "unit: 2 ** (max(e, -1022) - 52), nearest: decimal(decimal(x / unit, 15), 0) * unit}.nearest",
    ),
    "as_double": _of_values(
        "x",
        "{d: nearest_double(x), shortest: if d = 0 then 0 else "
        "(for n in 14..17 return decimal(d, n - floor(log(abs(d)) / log(10))))"
        "[abs(nearest_double(item) / d - 1) < 10 ** -20][1]}.shortest",
    ),
    "double_add": _arithmetic("+"),
    "double_subtract": _arithmetic("-"),
    "double_multiply": _arithmetic("*"),
    "double_divide": _arithmetic("/"),
    "double_power": _of_values(
        "a n", "(for i in 0..n return if i = 0 then 1 else double_multiply(partial[-1], a))[-1]", "^"
    ),
    "double_round": _of_values(
        "a n",
        "if n >= 0 then double_divide(round half up(double_multiply(a, 10 ** n), 0), 10 ** n) "
        "else double_multiply(round half up(double_divide(a, 10 ** -n), 0), 10 ** -n)",
        "round",
    ),
    # A table's default is one number, and no list.
    "double_sum": _of_values(
        "terms",
        "{each: flatten([terms]), total: (for i in 0..count(each) return "
        "if i = 0 then 0 else double_add(partial[-1], each[i]))[-1]}.total",
    ),
    # The first of the hits that none outranks. Each has a list of keys, in which null loses to any value.
    "best_hit": Operation(
        ("hits", "keys", "upwards"),
        "if count(hits) = 0 then null else hits[(for i in 1..count(hits) return "
        "if i = 1 then 1 else if outranks(keys[i], keys[partial[-1]], upwards) then i else partial[-1])[-1]]",
    ),
    "outranks": Operation(
        ("a", "b", "upwards"),
        "(for i in 1..count(a) return if a[i] = b[i] then null else if a[i] = null then false else "
        "if b[i] = null then true else (a[i] > b[i]) = upwards)[item != null][1] = true",
    ),
    "ascii_upper": _recased(ascii_lowercase, ascii_uppercase, "upper"),
    "ascii_lower": _recased(ascii_uppercase, ascii_lowercase, "lower"),
    "trim_spaces": _of_values(
        "t", '{rest: replace(t, "^ *(.*[^ ])? *$", "$1", "s"), kept: if rest = "" then null else rest}.kept', "trim"
    ),
    "text_part": _of_values(
        "t start size",
        "{first: max(ceiling(start), 1), past: min(ceiling(double_add(start, size)), string length(t) + 1), "
        "part: if past > first then substring(t, first, past - first) else null}.part",
        "substring",
    ),
    # Java orders text by UTF-16 units, which puts the characters beyond U+FFFF before some others.
    "code_point_order": _of_values(
        "t", 'replace(replace(t, "\\uFFFF", "\\uFFFF\\u0001"), "([\U00010000-\U0010ffff])", "\\uFFFF\\uFFFF$1")'
    ),
}
NAMES = {operation.means: name for name, operation in LIBRARY.items() if operation.means}
_CALL = re.compile(rf"\b({'|'.join(LIBRARY)})\(")


def called_in(texts: Iterable[str]) -> list[str]:
    return list(dict.fromkeys(name for text in texts for name in _CALL.findall(text)))
