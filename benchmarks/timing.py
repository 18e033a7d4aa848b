"""Stopwatches and tables that every benchmark shares."""

import os
import runpy
import statistics
import subprocess
import sys
import time
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

if TYPE_CHECKING:
    import pandas as pd

RULEGEN = (sys.executable, "-m", "rulegen")

# A child inherits its parent's peak memory until it has started, so a small launcher stands between.
_LAUNCHER = """
import resource, subprocess, sys, time
start = time.perf_counter()
status = subprocess.run(sys.argv[1:], stdout=subprocess.DEVNULL).returncode
print(time.perf_counter() - start, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss / 1024, status)
"""


class Run(NamedTuple):
    seconds: float
    megabytes: float


def seconds(work: Callable[[], object], runs: int = 3) -> float:
    """The median wall time of a call."""
    return side_by_side([work], runs)[0]


def side_by_side(works: Sequence[Callable[[], object]], runs: int = 3) -> list[float]:
    """Median wall times of calls made in turn, so that a drifting machine slows all alike."""
    times: list[list[float]] = [[] for _ in works]
    for _ in range(runs):
        for work, taken in zip(works, times, strict=True):
            start = time.perf_counter()
            work()
            taken.append(time.perf_counter() - start)
    return [statistics.median(taken) for taken in times]


def command(*arguments: str | os.PathLike[str], runs: int = 3, statuses: Sequence[int] = (0,)) -> Run:
    """The median wall time and the peak memory of a whole process."""
    measured = []
    for _ in range(runs):
        done = subprocess.run([sys.executable, "-c", _LAUNCHER, *arguments], capture_output=True, text=True, check=True)
        taken, megabytes, status = map(float, done.stdout.split())
        if status not in statuses:
            raise RuntimeError(f"{arguments} ended with status {status:.0f}: {done.stderr}")
        measured.append(Run(taken, megabytes))
    return Run(statistics.median(run.seconds for run in measured), max(run.megabytes for run in measured))


def motor_book(shared: Path, rows: int, seed: int = 1) -> "pd.DataFrame":
    """An invented motor book, from the generator in the benchmark data's folder."""
    book: pd.DataFrame = runpy.run_path(str(shared / "motor_book.py"))["motor_book"](rows, seed)
    return book


def print_table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """A Markdown table, a row as soon as it is measured."""
    print(f"| {' | '.join(header)} |\n|{'---|' * len(header)}", flush=True)
    for row in rows:
        print(f"| {' | '.join(map(str, row))} |", flush=True)
    print()
