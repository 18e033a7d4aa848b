"""How names and values are written in a rule file."""

import json
import re
import unicodedata
from datetime import date
from functools import lru_cache

from rulegen.rules.values import LARGEST_WHOLE, Value, number

RESERVED = re.compile(
    "if|then|otherwise|else|because|and|or|not|in|is|between|implies|missing|true|false|decide|require", re.IGNORECASE
)
# Line breaks, controls, and the invisible marks that could make a rule look like another.
_HIDDEN = re.compile("[\x00-\x1f\x7f-\x9f\u061c\u200b\u200e\u200f\u2028-\u202e\u2060-\u2069\ufeff]")


def is_word(text: str) -> bool:
    """A letter or `_`, then letters, marks, digits or `_`, in any script."""
    if text.isascii():
        return text.isidentifier()
    return (text[0] == "_" or text[0].isalpha()) and all(
        char == "_" or char.isalpha() or char.isdecimal() or unicodedata.category(char)[0] == "M" for char in text
    )


@lru_cache(maxsize=8192)
def name_text(name: str) -> str:
    return name if is_word(name) and not RESERVED.fullmatch(name) else _quoted(name, "`")


def value_text(value: Value) -> str:
    return _quoted(value, '"') if isinstance(value, str) else plain_text(value)


def plain_text(value: Value) -> str:
    """A value without quotes, as a table cell or a sentence shows it."""
    if type(value) is int and abs(value) <= LARGEST_WHOLE:
        return str(value)
    if isinstance(value, str):
        return value
    if isinstance(value, bool):
        return "true" if value else "false"
    if isinstance(value, date):
        return value.isoformat()
    text = repr(number(value))
    return re.sub(r"e\+?(-?)0*", r"e\1", text) if "e" in text else text


def visible(text: str) -> str:
    """Text on one line and safe for a terminal: hidden characters become their escapes."""
    return _HIDDEN.sub(lambda found: json.dumps(found[0])[1:-1].replace("\x7f", "\\u007f"), text)


def _quoted(text: str, mark: str) -> str:
    doubled = text.replace(mark, mark * 2)
    if not _HIDDEN.search(text):
        return f"{mark}{doubled}{mark}"
    return "e" + mark + visible(doubled.replace("\\", "\\\\")) + mark
