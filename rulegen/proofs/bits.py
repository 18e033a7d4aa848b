"""Sets of small numbers, held as the bits of an int."""

from collections.abc import Iterable, Iterator
from functools import reduce
from operator import or_


def lowest(bits: int) -> int:
    return (bits & -bits).bit_length() - 1


def members(bits: int) -> Iterator[int]:
    while bits:
        yield lowest(bits)
        bits &= bits - 1


def span(start: int, stop: int) -> int:
    return (1 << stop) - (1 << start)


def runs(bits: int) -> list[tuple[int, int]]:
    """Where each stretch of consecutive members starts and stops."""
    stop = bits.bit_length()
    if bits and bits >> (start := stop - bits.bit_count()) << start == bits:
        return [(start, stop)]
    edges = members(bits ^ (bits << 1))
    return list(zip(edges, edges, strict=True))


def run_around(bits: int, member: int) -> int:
    return next(span(start, stop) for start, stop in runs(bits) if member < stop)


def overlapping(sets: Iterable[int]) -> dict[int, list[int]]:
    """The smallest groups of which no two share a member (connected components), each under its union."""
    groups: dict[int, list[int]] = {}
    covered = 0
    for bits in dict.fromkeys(sets):
        met = [union for union in groups if union & bits] if bits & covered else []
        joined = [bits, *(each for union in met for each in groups.pop(union))]
        groups[reduce(or_, met, bits)] = joined
        covered |= bits
    return groups
