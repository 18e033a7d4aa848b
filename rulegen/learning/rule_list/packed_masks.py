"""Sets of rows at a bit for each row, which are eight times as quick to combine as masks, and as small to keep."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from rulegen.learning.prepare.features import Codes, Mask

PackedMask = NDArray[np.uint8]


def pack(mask: Mask) -> PackedMask:
    return np.packbits(mask)


def unpack(mask: PackedMask, count: int | None = None) -> Mask:
    return np.unpackbits(mask, count=count).view(bool)


def rows_of(mask: PackedMask) -> Codes:
    return unpack(mask).nonzero()[0]


def bits_at(masks: Sequence[PackedMask], rows: Codes) -> Mask:
    """For each mask, which of those rows it has."""
    found: Mask = np.array(masks).take(rows >> 3, axis=1) & (128 >> (rows.astype(np.uint8) & 7)) != 0
    return found
