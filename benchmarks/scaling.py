"""Every command and Python function, as one thing grows tenfold. All is invented.

python -m benchmarks.scaling [plain] [computing]
"""

import logging
import sys
import tempfile
from collections.abc import Callable, Iterator, Mapping
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd

import rulegen
from benchmarks.invented import FEATURES, RECORD
from benchmarks.proofs import tiled_rules
from benchmarks.timing import RULEGEN, command, print_table, seconds
from rulegen.rules.rule_set import RuleSet

# By name, a command's arguments and the same job as a Python call; and then the seconds of each.
_Jobs = dict[str, tuple[tuple[str | Path, ...], Callable[[], object]]]
_Times = tuple[str, float, float]


class Shape(NamedTuple):
    rows: int = 10_000
    columns: int = 10
    classes: int = 5
    rules: int = 100


GROWTH = {
    "Rows 100,000 → 1,000,000": (Shape(rows=100_000), Shape(rows=1_000_000)),
    "Columns 50 → 500": (Shape(columns=50), Shape(columns=500)),
    "Classes 5 → 50": (Shape(), Shape(classes=50)),
    "Rules 1,000 → 10,000": (Shape(rules=1_000), Shape(rules=10_000)),
}


def invented(shape: Shape) -> tuple[RuleSet, RuleSet, pd.DataFrame]:
    """Rules that tile the columns, the same with one outcome changed, and rows that follow them four times in five."""
    rng, tiled = np.random.default_rng(1), tiled_rules(shape.rules, shape.columns)
    classes = [f"class {number}" for number in range(shape.classes)]
    listed = [replace(rule, outcome=classes[rng.integers(shape.classes)]) for rule in tiled.goal().rules]
    rules, changed = (
        replace(tiled, decisions=(replace(tiled.goal(), rules=tuple(each)),))
        for each in (listed, [*listed[:-1], replace(listed[-1], outcome="new")])
    )
    frame = pd.DataFrame(rng.integers(0, 1000, (shape.rows, shape.columns)), columns=list(rules.input_named))
    decided = rulegen.apply(rules, frame)["class_decided"]
    frame["class"] = decided.where(rng.random(shape.rows) < 0.8, rng.choice(classes, shape.rows))
    return rules, changed, frame


def timed(shape: Shape, folder: Path) -> Iterator[_Times]:
    """Each job's seconds as a whole command on files, and as a Python call on rules and a frame already in memory."""
    rules, changed, frame = invented(shape)
    old, new, data, out = folder / "old.rules", folder / "new.rules", folder / "rows.csv", folder / "out"
    rulegen.save(rules, old)
    rulegen.save(changed, new)
    frame.to_csv(data, index=False)
    record = {name: int(frame[name].iloc[0]) for name in rules.input_named}
    facts = [f"{name}={value}" for name, value in record.items()]
    jobs: _Jobs = {
        "learn": (("learn", data, "--target", "class"), lambda: rulegen.learn(frame, "class")),
        "fmt, load": (("fmt", "--check", old), lambda: rulegen.load(old)),
        "check": (("check", old, "--data", data), lambda: rulegen.check(rules, frame)),
        "apply": (("apply", old, data), lambda: rulegen.apply(rules, frame)),
        "score": (("score", old, data), lambda: rulegen.score(rules, frame)),
        "explain": (("explain", old, *facts), lambda: rulegen.explain(rules, record)),
        "consult": (("consult", old, *facts), lambda: rulegen.consult(rules).question),
        "diff": (("diff", old, new, data), lambda: rulegen.diff(rules, changed, frame)),
        "export": (("export", old, "--to", "sql"), lambda: rulegen.export(rules, "sql")),
        "verify": (("verify", old, "--engine", "sqlite"), lambda: rulegen.verify(rules, engine="sqlite")),
        "report": (("report", old, data, "-o", out), lambda: rulegen.report(rules, frame)),
    }
    yield from _timed_jobs(jobs)


def timed_feature(write: Callable[..., str], count: int, folder: Path) -> Iterator[_Times]:
    """The same for rules that compute. `diff` is with one outcome changed."""
    old, new = folder / "old.rules", folder / "new.rules"
    rulegen.save(rulegen.parse(write(count)), old)
    rulegen.save(rulegen.parse(write(count, edited=True)), new)
    rules, changed = rulegen.load(old), rulegen.load(new)
    facts = [f"{name}={value}" for name, value in RECORD.items()]
    return _timed_jobs(
        {
            "fmt": (("fmt", "--check", old), lambda: str(rulegen.load(old))),
            "check": (("check", old), lambda: rulegen.check(rules)),
            "diff": (("diff", old, new), lambda: rulegen.diff(rules, changed)),
            "explain": (("explain", old, *facts), lambda: rulegen.explain(rules, RECORD)),
            "consult": (("consult", old, *facts), lambda: rulegen.consult(rules).question),
        }
    )


def _timed_jobs(jobs: _Jobs) -> Iterator[_Times]:
    for name, (arguments, call) in jobs.items():
        yield name, command(*RULEGEN, *arguments, runs=1, statuses=(0, 1)).seconds, seconds(call, runs=1)


def _print_growth(columns: Mapping[str, list[list[_Times]]]) -> None:
    """Each column has the times of a small case and of a large one."""
    pairs = list(columns.values())
    lines = (
        [f"`{name}`, {interface}", *(f"{small[job][part]:.2f} → {large[job][part]:.2f}" for small, large in pairs)]
        for job, (name, _, _) in enumerate(pairs[0][0])
        for part, interface in ((1, "command"), (2, "Python"))
    )
    print_table(("Seconds", *columns), lines)


def plain(folder: Path) -> None:
    _print_growth({name: [list(timed(shape, folder)) for shape in shapes] for name, shapes in GROWTH.items()})
    print(f"`rulegen --help`: {command(*RULEGEN, '--help', runs=9).seconds:.2f} s\n")


def computing(folder: Path) -> None:
    columns = {}
    for name, (write, count) in FEATURES.items():
        times = [list(timed_feature(write, each, folder)) for each in (count, 10 * count)]
        columns[f"{name}, {count} → {10 * count} rules"] = times
    _print_growth(columns)


def main() -> None:
    logging.disable()
    parts = {each.__name__: each for each in (plain, computing)}
    with tempfile.TemporaryDirectory() as folder:
        for name in sys.argv[1:] or parts:
            parts[name](Path(folder))


if __name__ == "__main__":
    main()
