"""A bitmap index: which of many boxes meet a given one, without trying them one by one."""

from collections import defaultdict
from collections.abc import Sequence
from itertools import accumulate
from operator import or_, xor

from rulegen.proofs.bits import runs
from rulegen.proofs.formulas import Masks


class BoxIndex:
    """Answers are sets of positions in `boxes`, as bits, so that one `&` tests every box on one name."""

    def __init__(self, boxes: Sequence[Masks]) -> None:
        self._everything = (1 << len(boxes)) - 1
        users: dict[str, dict[int, int]] = defaultdict(dict)
        for place, masks in enumerate(boxes):
            bit = 1 << place
            for name, mask in masks.items():
                by_mask = users[name]
                by_mask[mask] = by_mask[mask] | bit if mask in by_mask else bit
        for by_mask in users.values():
            self._everything &= ~by_mask.get(0, 0)
        self._by_name = {name: _NameIndex(by_mask, self._everything) for name, by_mask in users.items()}

    def meeting(self, masks: Masks, among: int = -1) -> int:
        found, by_name = self._everything & among, self._by_name
        for name, mask in masks.items():
            if name in by_name:
                found &= by_name[name][mask]
        return found


class _NameIndex(dict[int, int]):
    """For a mask of one name's cells, the boxes that allow at least one of them.

    A box that allows one run of cells meets another run if it starts before that stops, and stops after that starts.
    For the other boxes there is a segment tree: those that allow each cell, each pair of cells, each four, and so on.
    """

    def __init__(self, users: dict[int, int], everything: int) -> None:
        self._size = max(users).bit_length()
        starting, stopping, changes = ([0] * (self._size + 1) for _ in range(3))
        for mask, boxes in users.items():
            if len(stretches := runs(mask)) == 1:
                ((start, stop),) = stretches
                starting[start + 1] |= boxes
                stopping[stop - 1] |= boxes
            else:
                for start, stop in stretches:
                    changes[start] ^= boxes
                    changes[stop] ^= boxes
        self._start_before = list(accumulate(starting, _joined))
        self._stop_after = list(accumulate(reversed(stopping), _joined))[::-1]
        self._levels = [list(accumulate(changes, xor))] if any(changes) else []
        self._indifferent = everything & ~sum(users.values())

    def __missing__(self, mask: int) -> int:
        found = self._indifferent
        for start, stop in runs(mask & ((1 << self._size) - 1)):
            found |= self._start_before[stop] & self._stop_after[start]
            if self._levels:
                found |= self._allowing(start, stop)
        self[mask] = found
        return found

    def _allowing(self, start: int, stop: int) -> int:
        found = depth = 0
        while start < stop:
            if depth == len(self._levels):
                self._levels.append(list(map(or_, self._levels[-1][::2], self._levels[-1][1::2])))
            if start % 2:
                found |= self._levels[depth][start]
            if stop % 2:
                found |= self._levels[depth][stop - 1]
            start, stop, depth = (start + 1) // 2, stop // 2, depth + 1
        return found


def _joined(boxes: int, more: int) -> int:
    """Where nothing is added, no copy is made."""
    return boxes | more if more else boxes
