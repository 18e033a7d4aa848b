"""Spellings that differ only by letter case or spaces."""

import unicodedata
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence

import numpy as np
from numpy.typing import NDArray

from rulegen.tables.table import TextColumn

# Spaces, and the marks without width that come with pasted text.
BLANKS = " \t\r\n\v\f\u00a0\u2002\u2003\u2009\u200b\u200e\u200f\u202f\u2060\u3000\ufeff"


def folded(text: str, keep_case: bool = False) -> str:
    """What all spellings of one value have in common."""
    text = " ".join(text.strip(BLANKS).split())
    if not text.isascii():
        text = unicodedata.normalize("NFC", text).replace("’", "'")
    return text if keep_case else text.casefold()


def mended(texts: Iterable[str], known: Sequence[str], keep_case: bool) -> dict[str, str]:
    """For each text that is not known, the one known spelling that it stands for, if there is one."""
    exact = set(known)
    if not exact or not (unknown := [text for text in texts if text not in exact]):
        return {}
    mends = {}
    for with_case in (True,) if keep_case else (False, True):
        sharing = Counter(folded(text, with_case) for text in exact)
        meant = {key: text for text in exact if sharing[key := folded(text, with_case)] == 1}
        mends.update({text: meant[key] for text in unknown if (key := folded(text, with_case)) in meant})
    return mends


def merged(counts: Mapping[str, float], keep_case: bool, known: Sequence[object] = ()) -> dict[str, str]:
    """For each rarer spelling of a value, its commonest. Ties go by code point, so row order does not matter."""
    spellings: dict[str, list[str]] = {}
    for text in counts.keys() - set(known):
        spellings.setdefault(folded(text, keep_case), []).append(text)
    merges = {}
    for texts in spellings.values():
        if len(texts) > 1:
            winner, *others = sorted(texts, key=lambda text: (-counts[text], text.isupper(), text))
            merges.update(dict.fromkeys(others, winner))
    return dict(sorted(merges.items()))


def text_column(name: str, codes: NDArray[np.int32], texts: Sequence[str], merged: bool = False) -> TextColumn:
    """The column whose codes index texts that may repeat, be out of order, or be empty for missing."""
    labels = sorted(set(texts) - {""})
    code_of = dict(zip(labels, range(len(labels)), strict=True))
    recoded = np.array([*(code_of.get(text, -1) for text in texts), -1], np.int32)
    return TextColumn(name, recoded.take(codes), tuple(labels), merged)
