"""How mixed a group of rows is. Each measure takes tallies with a column for each group, and sums over its rows."""

from collections.abc import Callable

import numpy as np

from rulegen.learning.features import Floats

Impurity = Callable[[Floats], Floats]

_TINY = 1e-300


def entropy(tallies: Floats) -> Floats:
    """Bits needed to name every row's class (Quinlan 1986)."""
    bits: Floats = times_log(tallies.sum(axis=0)) - times_log(tallies).sum(axis=0)
    return bits


def gini(tallies: Floats) -> Floats:
    totals = tallies.sum(axis=0)
    mixed: Floats = totals - (tallies * tallies).sum(axis=0) / np.maximum(totals, _TINY)
    return mixed


def deviance(tallies: Floats) -> Floats:
    """Poisson deviance at the group's own rate, less a term that no split changes."""
    events, exposure = np.maximum(tallies, _TINY)
    lost: Floats = 2 * events * (np.log(exposure) - np.log(events))
    return lost


def times_log(amounts: Floats) -> Floats:
    product: Floats = amounts * np.log2(np.maximum(amounts, _TINY))
    return product


IMPURITIES: dict[str, Impurity] = {"gain": entropy, "ratio": entropy, "gini": gini, "deviance": deviance}
