"""A share or a rate, how sure it is, and whether two of them differ by more than chance."""

import math
from collections.abc import Iterable
from dataclasses import dataclass

from rulegen.rules.model import Count

# The share of a smaller group is mostly chance.
FEW_ROWS = 30
# A smaller group could point to a person, so a report does not name it.
FEWEST_NAMED = 5
_Z_95 = 1.959964
# A report compares many rules, so a looser bar would flag some in every run.
_Z_DRIFT = 3.0


@dataclass(frozen=True)
class Share:
    """`hits` of `total`: rows right of rows, events of rows or, if `per_exposure`, events of exposure."""

    hits: float
    total: float
    per_exposure: bool = False

    @property
    def value(self) -> float | None:
        return self.hits / self.total if self.total > 0 else None

    @property
    def recorded(self) -> Count:
        return Count.rounded(self.hits, self.total)

    @property
    def interval(self) -> tuple[float, float] | None:
        """The 95% score interval: Wilson's for a share, and its Poisson counterpart for a rate."""
        if self.value is None:
            return None
        square = _Z_95**2
        half = _Z_95 * math.sqrt(self._variance(self.value) * self.total + square / 4)
        scale = self.total if self.per_exposure else self.total + square
        centre = self.hits + square / 2
        whole = self.hits >= self.total and not self.per_exposure
        return (centre - half) / scale if self.hits else 0.0, 1.0 if whole else (centre + half) / scale

    def differs_from(self, other: "Share") -> bool:
        """Whether the two lie more than three standard errors apart."""
        if self.value is None or other.value is None:
            return False
        pooled = (self.hits + other.hits) / (self.total + other.total)
        error = math.sqrt(self._variance(pooled) * (1 / self.total + 1 / other.total))
        return abs(self.value - other.value) > _Z_DRIFT * error

    def _variance(self, value: float) -> float:
        return max(0.0, value if self.per_exposure else value * (1 - value))

    def text(self, value: float | None = None) -> str:
        """The share, or another figure on its scale, as a reader expects it: `93.0%` or `0.1292`."""
        value = self.value if value is None else value
        if value is None:
            return "-"
        if self.per_exposure:
            return f"{value:.4g}"
        # Nearly all is not all, and a few is not none.
        return ">99.9%" if 0.9995 <= value < 1 else "<0.1%" if 0 < value < 0.0005 else f"{value:.1%}"

    @property
    def interval_text(self) -> str:
        return " to ".join(map(self.text, self.interval)) if self.interval else "-"


def summed(shares: Iterable[Share], per_exposure: bool = False) -> Share:
    listed = list(shares)
    return Share(math.fsum(each.hits for each in listed), math.fsum(each.total for each in listed), per_exposure)


def amount_text(amount: float) -> str:
    return f"{amount:,.0f}" if amount == round(amount) else f"{amount:,.1f}"
