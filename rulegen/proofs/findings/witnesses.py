"""A greedy search for a record that only one rule accounts for. It spares the solver most rules of a long list."""

from itertools import islice

from rulegen.proofs.bits import lowest, members
from rulegen.proofs.formulas import Box, bounding_box
from rulegen.proofs.space import DnfTerm, EncodedRules, Point, Space

_CELLS_RANKED, _CELLS_TRIED = 100, 2


class Witnesses:
    """For a decision that tests only inputs. Finding nothing proves nothing."""

    def __init__(self, space: Space, encoded: EncodedRules) -> None:
        self._space, self._encoded = space, encoded
        self._choices: dict[tuple[str, int], list[tuple[int, int]]] = {}
        self._crowds: dict[str, list[int]] = {}

    def shows_needed(self, position: int) -> bool:
        """Whether a record was found that the rule decides, and that would get another outcome without it."""
        encoded, own = self._encoded, self._encoded.own(position)
        rivals = (encoded.before(position) | encoded.giving[encoded.outcomes[position]]) & ~own
        return any(self._is_needed(encoded.terms[place], rivals, ~own) for place in members(own))

    def _is_needed(self, term: DnfTerm, rivals: int, others: int) -> bool:
        """Input by input, it takes the cell that leaves fewest rivals."""
        encoded, box = self._encoded, bounding_box(term.formula)
        if not all(box.values()):
            return False
        rivals = encoded.index.meeting(box, rivals)
        cells = {name: lowest(mask) for name, mask in box.items()}
        for name in encoded.node.reads:
            if not rivals:
                break
            left = [(rivals & allowing, cell) for cell, allowing in self._emptiest(name, box.get(name, -1))]
            rivals, cells[name] = min(left, key=lambda each: each[0].bit_count())
        if not rivals and isinstance(term.formula, Box) and not self._space.broken:
            return True
        point = Point(self._space, cells)
        if not (point.holds(term.formula) and point.is_valid):
            return False
        first = encoded.first_holding(point, others)
        return first is None or (first.position > term.position and first.outcome != term.outcome)

    def _emptiest(self, name: str, mask: int) -> list[tuple[int, int]]:
        """The cells to try, each with the terms that allow it: the ends of the mask, and those that fewest allow."""
        if (name, mask) not in self._choices:
            index, full = self._encoded.index, self._space.axes[name].full
            if name not in self._crowds:
                sample = islice(members(full), 0, None, 1 + full.bit_count() // _CELLS_RANKED)
                self._crowds[name] = sorted(sample, key=lambda at: index.meeting({name: 1 << at}).bit_count())
            cells = mask & full
            emptiest = islice((cell for cell in self._crowds[name] if cells >> cell & 1), _CELLS_TRIED)
            tried = dict.fromkeys((*emptiest, lowest(cells), cells.bit_length() - 1))
            self._choices[name, mask] = [(cell, index.meeting({name: 1 << cell})) for cell in tried]
        return self._choices[name, mask]
