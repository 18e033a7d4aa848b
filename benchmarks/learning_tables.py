"""The public tables that the learning benchmarks share, and how rules are judged on them."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

import rulegen
from rulegen import RuleSet


class PublicTable(NamedTuple):
    name: str
    frame: pd.DataFrame
    folds: NDArray[np.int64]

    @property
    def target(self) -> str:
        return str(self.frame.columns[-1])


def public_tables(shared: Path) -> Iterator[PublicTable]:
    for path in sorted((shared / "tables" / "clean").glob("*.csv")):
        frame = pd.read_csv(path, keep_default_na=False, na_values=[""], low_memory=False)
        yield PublicTable(path.stem, frame, np.loadtxt(shared / "tables" / "folds" / f"{path.stem}.txt", dtype=int))


def decisions(rules: RuleSet, frame: pd.DataFrame) -> NDArray[Any]:
    """Each row's outcome, or `None`."""
    decided: NDArray[Any] = rulegen.apply(rules, frame)[f"{rules.goal().name}_decided"].to_numpy(object, na_value=None)
    return decided


def accuracy(rules: RuleSet, frame: pd.DataFrame, target: str) -> float:
    """An undecided row is wrong."""
    return float((decisions(rules, frame) == frame[target].to_numpy(object)).mean())
