"""Names that FEEL can read."""

import re
from collections.abc import Iterable
from itertools import count

from rulegen.exports.dmn.library import LIBRARY

_KEYWORDS = (
    "and between else every external false for function if in instance not null of or return satisfies some then true"
)
# A name hides the function or the type that has it, and `item` stands for an entry in a filter.
_BUILT_IN = (
    "abs ceiling contains count date days duration ends flatten floor hit index item list max min month round starts "
    "string year years"
)
_AVOIDED = frozenset([*_KEYWORDS.split(), *_BUILT_IN.split(), *LIBRARY])


class FeelNames:
    def __init__(self, names: Iterable[str]) -> None:
        """Each keeps its spelling if it can."""
        names = list(names)
        self._spelled = {name: name for name in names if _spelling(name) == name}
        self._taken = set(self._spelled)
        self._spelled |= {name: self.fresh(name) for name in names if name not in self._spelled}

    def __getitem__(self, name: str) -> str:
        return self._spelled[name]

    def fresh(self, wanted: str) -> str:
        base = _spelling(wanted)
        spellings = (f"{base}_{number}" if number > 1 else base for number in count(1))
        self._taken.add(name := next(each for each in spellings if each not in self._taken))
        return name


def _spelling(name: str) -> str:
    words = "".join(char if char.isalpha() or char in "0123456789 " else "_" for char in name).split(" ")
    is_plain = all(word and not word[0].isdigit() for word in words) and _AVOIDED.isdisjoint(words)
    spelled = " ".join(words) if is_plain else re.sub(r"^(?=\d)", "_", "_".join(words))
    return f"{spelled}_" if spelled in _AVOIDED else spelled
