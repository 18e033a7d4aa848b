"""Numbers as people write them: `1,234.5`, `1.234,5 €`, `(12)`, `7%`."""

from collections.abc import Callable
from contextlib import suppress
from decimal import Decimal

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from rulegen.tables.cells import flags, matches
from rulegen.tables.masks import Mask

_GAP = "[ \u00a0\u2009\u202f]"
_CURRENCY = r"(?:US|CA|AU|NZ|HK|R)?\p{Sc}|元|円|zł|Kč|kr\.?|USD|EUR|GBP|CHF|JPY|CNY|RMB|INR|CAD|AUD|SEK|NOK|DKK|PLN"


def _digits(point: str, comma: str) -> str:
    grouped = rf"[1-9]\d{{0,2}}(?:(?:{comma}|{_GAP}|['’])\d{{3}})+|[1-9]\d?(?:{comma}\d\d)+{comma}\d{{3}}"
    return rf"(?:(?:\d+|{grouped})(?:{point}\d+)?|{point}\d+)(?:[eE][-+]?\d+)?"


# By decimal mark.
_DIGITS = {".": _digits(r"\.", ",") + r"|\d+\.|inf|infinity", ",": _digits(",", r"\.")}
_EITHER_WAY = r"[1-9]\d{0,2}[.,]\d{3}"
_BEFORE = rf"(?:[-−–+]?(?:(?:{_CURRENCY}){_GAP}*)?|(?:{_CURRENCY}){_GAP}*[-−–+])"
_AFTER = rf"(?:{_GAP}*(?:{_CURRENCY}|%))?"


def _dressed(digits: str) -> str:
    """The digits with whatever may stand round them. Accountants put a loss in brackets, or its minus last."""
    unit = rf"(?:(?:{_CURRENCY}){_GAP}*)?"
    return rf"{_BEFORE}(?:{digits}){_AFTER}|{unit}(?:{digits})-|{unit}\({unit}(?:{digits}){_AFTER}\)"


def plain_numbers(texts: pa.Array) -> NDArray[np.float64] | None:
    """The numbers if all are written as a program would write them, and NaN for empty cells."""
    with suppress(pa.ArrowInvalid):
        texts[:50].filter(pc.not_equal(texts[:50], "")).cast(pa.float64())  # A long cast is slow to fail.
        filled = pc.not_equal(texts, "")
        texts = texts if filled.false_count == 0 else pc.if_else(filled, texts, None)
        return np.array(texts.cast(pa.float64()), np.float64)
    return None


def point_is_decimal(texts: pa.Array, mark: str | None) -> bool:
    """Whether a glance shows that no point in these plain numbers stands for thousands."""
    if mark == "." or (not mark and pc.match_substring_regex(texts[:200], r"\.(\d\d?|\d{4,})$|^0\.").true_count):
        return True
    return not pc.match_substring(texts, ".").true_count


def are_numbers(texts: pa.Array, mark: str | None = None) -> Mask:
    return matches(texts, _dressed(_DIGITS[mark] if mark else "|".join(_DIGITS.values())))


def are_codes(texts: pa.Array) -> bool:
    """Whether digits would be lost in a number, as those of `007` or a card number would."""
    lengths = pc.binary_length(texts)
    suspects = texts.filter(
        pc.or_(pc.and_(pc.starts_with(texts, "0"), pc.greater(lengths, 1)), pc.greater(lengths, 15))
    )
    return bool(matches(suspects.filter(pc.invert(pc.starts_with(suspects, "0."))), r"0\d[\d ]*|\d{16,}").any())


def units(texts: pa.Array) -> pa.Array:
    """Each number's currency or percent sign, or nothing."""
    return pc.struct_field(pc.extract_regex(texts, rf"(?P<unit>{_CURRENCY}|%|$)"), "unit")


def marks_shown(texts: pa.Array) -> set[str]:
    """The decimal marks that some text proves, by being a number with that mark and not with the other."""
    texts = texts.filter(pc.match_substring_regex(texts, r"[.,]\d"))
    point, comma = are_numbers(texts, "."), are_numbers(texts, ",")
    return {mark for mark, proof in ((".", point & ~comma), (",", comma & ~point)) if proof.any()}


def read_numbers(texts: pa.Array, mark: str | None, settle: Callable[[Mask], str]) -> NDArray[np.float64]:
    """Each text's number, or NaN. `settle` gives the decimal mark for those, like `1,234`, that read either way."""
    point, comma = are_numbers(texts, "."), are_numbers(texts, ",")
    if mark:
        point, comma = point & (mark == "."), comma & (mark == ",")
    elif (unsure := matches(texts, _dressed(_EITHER_WAY))).any() and settle(unsure) == ",":
        point &= ~unsure
    values = np.full(len(texts), np.nan)
    values[comma & ~point] = _values(texts.filter(comma & ~point), ",")
    values[point] = _values(texts.filter(point), ".")
    return values


def _values(texts: pa.Array, mark: str) -> NDArray[np.float64]:
    negative = flags(pc.match_substring_regex(texts, r"^\D*[-−–(]|-$"))
    percent = flags(pc.match_substring(texts, "%"))
    bare = pc.replace_substring_regex(texts, rf"(?i){_CURRENCY}", "")
    bare = pc.replace_substring_regex(bare, rf"(?i)^[^\d{mark}i]+|[^\d{mark}e+\-infty]|-$", "")
    values = np.array(pc.replace_substring(bare, mark, ".").cast(pa.float64()), np.float64)
    # Moving the point, unlike dividing, gives 1.1% the very double that 0.011 has.
    values[percent] = [float(Decimal(repr(value)).scaleb(-2)) for value in values[percent].tolist()]
    return np.where(negative, -values, values)
