"""`score` and `apply --into` on PostgreSQL and Spark, beside the query that a person would write for each.

python -m benchmarks.in_databases [ROWS] [ENGINE ...]. The rules and rows are invented.
"""

import sys
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from itertools import count
from typing import NamedTuple

import rulegen
from benchmarks.exports_engines import running
from benchmarks.timing import print_table, side_by_side
from rulegen.engines.databases.connecting import connect
from rulegen.engines.databases.database import Database
from rulegen.notices import LOGGER

_INPUTS = """
input age    integer from 16 to 110
input km     number optional
input worth  number
input claims integer from 0
input region one of "north", "east", "south"
input cover  text
"""
_COLUMNS = """
  id, CAST(16 + floor(random() * 95) AS int) AS age, CASE WHEN random() < 0.9 THEN random() * 60000 END AS km,
  random() * 90000 AS worth, CAST(floor(random() * 9) AS int) AS claims,
  CASE WHEN random() < 0.3 THEN 'north' WHEN random() < 0.5 THEN 'east' ELSE 'south' END AS region,
  CASE WHEN random() < 0.6 THEN 'full' ELSE 'fleet' END AS cover,
  CASE WHEN random() < 0.2 THEN 'high' ELSE 'low' END AS risk
"""
_ENGINES = {"postgres": "generate_series(1, {}) AS id", "spark": "range({})"}
_TABLES = (f"decided_{number}" for number in count())


class Job(NamedTuple):
    name: str
    rules: str
    # The same by hand, with no guard and no cast: it gives the class.
    case: str


def _tests(size: int) -> list[str]:
    """They read the same in the rules and, with other quotes, in SQL."""
    return [
        test
        for step in range(size // 4)
        for test in (
            f'age < {21 + step} and cover = "full"',
            f'km > {48_000 - 500 * step} and region = "north"',
            f"worth > {70_000 - 900 * step} and claims > 6",
            f'age > {90 - step} and region = "east" and claims < 5',
        )
    ]


def jobs() -> Iterator[Job]:
    def sql(text: str) -> str:
        return text.replace('"', "'")

    for size in (8, 40):
        arms = [(test, '"high"' if place % 3 else '"low"') for place, test in enumerate(_tests(size))]
        rules = " ".join(f"if {test} then {outcome}" for test, outcome in arms)
        case = " ".join(f"WHEN {test} THEN {outcome}" for test, outcome in arms)
        yield Job(
            f"{size} rules", f'decide risk by first match {rules} otherwise "low"', sql(f"CASE {case} ELSE 'low' END")
        )
    parts = [(test, 1 + place % 7) for place, test in enumerate(_tests(20))]
    rules = " ".join(f"if {test} then {points}" for test, points in parts)
    total = " + ".join(f"CASE WHEN {test} THEN {points} ELSE 0 END" for test, points in parts)
    bands = 'decide risk by first match if points > 9 then "high" otherwise "low"'
    yield Job(
        "20 rules of points",
        f"decide points by sum {rules} {bands}",
        sql(f"CASE WHEN {total} > 9 THEN 'high' ELSE 'low' END"),
    )


def _copy_by_hand(database: Database, case: str) -> None:
    database.execute(f"CREATE TABLE {next(_TABLES)} AS SELECT *, {case} AS decided FROM book")


def _apply_into(rules: rulegen.RuleSet, db: object) -> None:
    rulegen.apply(rules, "book", db=db, into=next(_TABLES))


def measured(engine: str, rows: int) -> Iterator[list[str]]:
    with running(engine) as db, connect(db, writing=True) as database:
        database.execute(f"CREATE TABLE book AS SELECT {_COLUMNS} FROM {_ENGINES[engine].format(rows)}")
        database.execute(*["ANALYZE book"] * (engine == "postgres"))
        for name, text, case in jobs():
            rules = rulegen.parse(_INPUTS + text)
            counting = f"SELECT {case} AS decided, risk, COUNT(*) FROM book GROUP BY 1, 2"
            right = sum(size for decided, risk, size in database.rows(counting) if decided == risk)
            if rulegen.score(rules, "book", db=db).accuracy != right / rows:
                raise RuntimeError(f"{name}: `score` and the bare query differ")
            pairs: dict[str, Sequence[Callable[[], object]]] = {
                "`score`": (partial(database.rows, counting), partial(rulegen.score, rules, "book", db=db)),
                "`apply --into`": (partial(_copy_by_hand, database, case), partial(_apply_into, rules, db)),
            }
            for command, works in pairs.items():
                bare, ours = side_by_side(works)
                yield [database.engine, name, command, f"{bare:.2f}", f"{ours:.2f}", f"{ours / bare:.1f}x"]


def main(rows: int, engines: Sequence[str]) -> None:
    LOGGER.disabled = True
    header = (f"{rows:,} rows in", "Rules", "Command", "Bare query, s", "rulegen, s", "Ratio")
    print_table(header, (row for engine in engines for row in measured(engine, rows)))


if __name__ == "__main__":
    main(int(sys.argv[1]) if len(sys.argv) > 1 else 1_000_000, sys.argv[2:] or list(_ENGINES))
