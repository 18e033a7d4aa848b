"""Rules that compute, in each exported program and in `rulegen.decide`, beside Python written by hand.

python -m benchmarks.exports_computing              # 10, 100 and 1,000 rules
python -m benchmarks.exports_computing 100 10000    # other sizes

Each figure is microseconds for one record: the least of three runs, in CPU time except on the page.
"""

import json
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from importlib import import_module
from pathlib import Path
from typing import Any

import rulegen
from benchmarks.computing_workloads import WORKLOADS, records
from benchmarks.timing import print_table
from rulegen.exports.prolog import GNU_ROOM
from rulegen.exports.prolog_terms import literal
from rulegen.notices import LOGGER

Records = Sequence[dict[str, Any]]
_RUNS = 3
# Rules times records, for one run in Python. Prolog gets a tenth.
_WORK = 400_000
_PROLOG_TIMER = f"""
timed :- forall(between(1, {_RUNS}, _), (
    statistics(runtime, [Start|_]), forall(record(Record), decide(Record, _)), statistics(runtime, [End|_]),
    Taken is End - Start, write(Taken), nl)).
"""
_PROLOGS = (("swipl", "-q", "-g"), ("gprolog", "--init-goal"))
_PAGE_TIMER = f"""((records) => Math.min(...Array.from({{ length: {_RUNS} }}, () => {{
  const start = performance.now();
  records.forEach((record) => decide(record));
  return performance.now() - start;
}})))(JSON.parse(arguments[0]))"""


def in_python(functions: Sequence[Callable[[Any], object]], given: Records) -> list[float]:
    def taken(function: Callable[[Any], object]) -> float:
        start = time.process_time()
        for record in given:
            function(record)
        return (time.process_time() - start) * 1e6 / len(given)

    return [min(runs) for runs in zip(*([taken(each) for each in functions] for _ in range(_RUNS)), strict=True)]


def in_prolog(command: Sequence[str], source: str, given: Records, folder: Path) -> float:
    pairs = (", ".join(f"{name}-{literal(value)}" for name, value in record.items()) for record in given)
    (folder / "timed.pl").write_text(
        source + _PROLOG_TIMER + "".join(f"record([{each}]).\n" for each in pairs), "utf-8"
    )
    goal, settings = "consult('timed.pl'), timed, halt", os.environ | GNU_ROOM
    printed = subprocess.check_output([*command, goal], stdin=subprocess.DEVNULL, cwd=folder, env=settings)
    return min(map(int, printed.splitlines()[-_RUNS:])) * 1e3 / len(given)


def on_page(browser: Any, source: str, given: Records, folder: Path) -> float:
    (page := folder / "timed.html").write_text(source, "utf-8")
    browser.get(page.as_uri())
    return float(browser.execute_script(f"return {_PAGE_TIMER}", json.dumps(given))) * 1e3 / len(given)


def measured(sizes: Sequence[int], browser: Any, folder: Path) -> Iterator[list[str]]:
    for name, workload in WORKLOADS.items():
        for size in sizes:
            text, source = workload(size)
            rules, given = rulegen.parse(text), records(min(_WORK // size, 20_000))
            by_hand, exported = _module(source)["decide"], _module(rulegen.export(rules, "python"))
            if any(by_hand(record) != exported["decide"](record) for record in given):
                raise RuntimeError(f"{name}, {size}: the export and the hand-written code differ")
            functions = (by_hand, exported["decide"], exported["explain"], partial(rulegen.decide, rules))
            times = in_python(functions, given)
            prolog, few = rulegen.export(rules, "prolog"), given[: len(given) // 10]
            times += [in_prolog(command, prolog, few, folder) for command in _PROLOGS]
            times.append(on_page(browser, rulegen.export(rules, "html"), given, folder))
            yield [name, f"{size:,}", *(f"{each:,.{int(each < 100)}f}" for each in times)]


def _module(source: str) -> dict[str, Any]:
    module: dict[str, Any] = {"__name__": "timed"}
    exec(source, module)
    return module


def main(sizes: Sequence[int]) -> None:
    LOGGER.disabled = True
    header = ("Rules", "Size", "By hand", "Exported `decide`", "`explain`", "`rulegen.decide`", "SWI", "GNU", "Page")
    chromium = import_module("tests.browsers").chromium
    with tempfile.TemporaryDirectory() as folder, chromium(import_module("selenium.webdriver")) as browser:
        print_table(header, measured(sizes, browser, Path(folder)))


if __name__ == "__main__":
    main([int(size) for size in sys.argv[1:]] or (10, 100, 1000))
