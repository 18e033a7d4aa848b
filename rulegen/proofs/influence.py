"""Pairs of records that differ in one input alone, and are decided differently."""

from collections.abc import Sequence

from rulegen.proofs.bits import span
from rulegen.proofs.circuit import NO
from rulegen.proofs.formulas import within
from rulegen.proofs.search import Search, Unknown
from rulegen.proofs.space import Ladder, Point

Pair = tuple[Point, Point]


def swayed_by(search: Search, ladder: Ladder, name: str) -> Pair | None:
    if name not in ladder.inputs:
        return None
    circuit, twin = search.circuit, Unknown(search, search.record, name)
    first, second = search.record.outcomes(ladder), twin.outcomes(ladder)
    differ = circuit.any(
        circuit.all((first[cell], -second.get(cell, NO))) for cell in first if first[cell] != second.get(cell)
    )
    model = search.solve([differ])
    return None if model is None else (search.record.point(model), twin.point(model))


def descent(search: Search, ladder: Ladder, name: str, order: Sequence[int]) -> Pair | None:
    """A pair whose second record has the higher value, but an outcome that comes earlier in `order`."""
    if name not in ladder.inputs:
        return None
    circuit, record, twin = search.circuit, search.record, Unknown(search, search.record, name)
    size = search.space.axes[name].size
    value_rises = circuit.any(
        circuit.all((record.literal(within(name, span(0, cut))), twin.literal(within(name, span(cut, size)))))
        for cut in range(1, size)
    )
    first, second = record.outcomes(ladder), twin.outcomes(ladder)
    earlier, falls = NO, []
    for cell in order:
        falls.append(circuit.all((first.get(cell, NO), earlier)))
        earlier = circuit.any((earlier, second.get(cell, NO)))
    model = search.solve([value_rises, circuit.any(falls)])
    return None if model is None else (record.point(model), twin.point(model))
