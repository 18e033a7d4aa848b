"""Which records are valid, and the value that each input then has."""

import math
import re
from collections.abc import Mapping
from contextlib import suppress
from datetime import date, datetime
from decimal import Decimal
from numbers import Real
from typing import Any

from rulegen.errors import InvalidRecord
from rulegen.rules.model import Input, Statements
from rulegen.rules.printing import list_text
from rulegen.rules.spelling import name_text, value_text
from rulegen.rules.values import KIND_NAMES, LARGEST_WHOLE, Kind, Value, literal_kind, number

# The values of inputs and decisions by name; `None` is missing.
Facts = dict[str, Value | None]

_CHOICES_SHOWN = 12


def valid_facts(rules: Statements, record: Mapping[str, object]) -> Facts:
    """Every input's value, or `InvalidRecord` for the first that is not allowed."""
    return {declared.name: valid_value(declared, record.get(declared.name)) for declared in rules.inputs}


def valid_value(declared: Input, given: object) -> Value | None:
    if is_missing(given) or (declared.missing_as and _stands_for_missing(declared, given)):
        if declared.optional:
            return None
        raise InvalidRecord(f"{name_text(declared.name)} is missing")
    value = str(given) if declared.untyped else as_kind(declared.kind, given)
    if value is None:
        shown = f"the text {value_text(given)}" if isinstance(given, str) else str(given)
        raise InvalidRecord(f"{name_text(declared.name)} is {shown}, not {KIND_NAMES[declared.kind]}")
    if (breach := _breach(declared, value)) is not None:
        raise InvalidRecord(f"{name_text(declared.name)} is {value_text(value)}, {breach}")
    return value


def _stands_for_missing(declared: Input, given: object) -> bool:
    if isinstance(given, str) and given in declared.missing_as:
        return True
    return as_kind(literal_kind(declared.kind), given) in declared.missing_as


def is_missing(given: object) -> bool:
    if given is None or (isinstance(given, str) and not given):
        return True
    try:
        return bool(given != given)
    except (TypeError, ArithmeticError):  # pd.NA has no truth value, and a signalling NaN refuses to compare.
        return True
    except ValueError:  # An array is there, though it is no value of any type.
        return False


def as_kind(kind: Kind, given: Any) -> Value | None:
    """A value that is not missing as that type, or `None` if it is of another."""
    if type(given) is int and kind in ("number", "integer") and abs(given) <= LARGEST_WHOLE:
        return given
    if type(given).__module__ == "numpy" and given.ndim == 0:
        if given.dtype.kind == "f" and given.dtype.itemsize < 8:
            given = given.astype(str).astype(float)  # A 32-bit 0.1 stands for 0.1.
        given = (given.astype("datetime64[D]") if given.dtype.kind == "M" else given).item()
    if kind == "text":
        return given if isinstance(given, str) else None
    if kind == "boolean":
        return given if isinstance(given, bool) else None
    if kind == "date":
        return _as_date(given)
    if isinstance(given, bool) or not isinstance(given, (float, int, Decimal, Real)):
        return None
    try:
        double = float(given)
    except OverflowError:
        return None
    return number(double) if kind == "number" or (math.isfinite(double) and double.is_integer()) else None


def _as_date(given: object) -> date | None:
    if isinstance(given, datetime):
        return given.date()
    # JSON has no dates, and this one spelling cannot be misread.
    if isinstance(given, str) and re.fullmatch(r"[0-9]{4}-[0-9]{2}-[0-9]{2}", given):
        with suppress(ValueError):
            return date.fromisoformat(given)
    return given if isinstance(given, date) else None


def _breach(declared: Input, value: Any) -> str | None:
    if declared.choices is not None and value not in declared.choices:
        more = ", ..." if len(declared.choices) > _CHOICES_SHOWN else ""
        return f"not one of {list_text(declared.choices[:_CHOICES_SHOWN])}{more}"
    if declared.low is not None and value < declared.low:
        return f"below {value_text(declared.low)}"
    if declared.high is not None and value > declared.high:
        return f"above {value_text(declared.high)}"
    return None
