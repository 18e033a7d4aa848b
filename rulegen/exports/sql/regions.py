"""The stretches into which a rule set's literals cut each name, so that a test is a set of bits."""

from collections import defaultdict
from collections.abc import Iterable
from typing import Any

from rulegen.proofs.bits import lowest, span
from rulegen.rules.conditions import Between, Compare, Missing, Test, values_in

MISSING = 1


class Regions:
    """Bit 0 is missing. Then come, in order: below the first literal, that literal, between it and the next..."""

    def __init__(self, tests: Iterable[Test]) -> None:
        named: dict[str, set[Any]] = defaultdict(set)
        for test in tests:
            named[test.name].update(values_in(test))
        self.literals = {name: sorted(values) for name, values in named.items()}
        self._bits = {
            name: {value: 2 * place + 2 for place, value in enumerate(values)} for name, values in self.literals.items()
        }

    def bit(self, name: str, literal: object) -> int:
        return 1 << self._bits[name][literal]

    def present(self, name: str) -> int:
        return span(1, 2 * len(self.literals[name]) + 2)

    def up_to(self, name: str, regions: int) -> Compare:
        """The test for the highest of these regions and all below it."""
        bit = regions.bit_length() - 1
        return Compare(name, "<" if bit % 2 else "<=", self.literals[name][(bit - 1) // 2])

    def down_to(self, name: str, regions: int) -> Compare:
        """The test for the lowest of these regions and all above it."""
        bit = lowest(regions)
        return Compare(name, ">" if bit % 2 else ">=", self.literals[name][bit // 2 - 1])

    def passing(self, test: Test) -> int:
        """The regions where the test holds."""
        name = test.name
        present = self.present(name)
        if isinstance(test, Missing):
            return present if test.negated else MISSING
        if isinstance(test, Compare):
            at = self.bit(name, test.value)
            inside = {"=": at, "!=": ~at, "<": at - 1, "<=": 2 * at - 1, ">": -2 * at, ">=": -at}[test.operator]
            return present & inside
        if isinstance(test, Between):
            inside = 2 * self.bit(name, test.high) - self.bit(name, test.low)
        else:
            inside = sum(self.bit(name, value) for value in set(test.values))
        return present & ~inside if test.negated else inside
