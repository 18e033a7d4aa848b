"""Books larger than memory, and the report: python -m benchmarks.books ../shared [ROWS]. The rows are invented."""

import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

import pyarrow as pa
import pyarrow.csv
import pyarrow.parquet as pq

import rulegen
from benchmarks.timing import RULEGEN, command, motor_book, print_table

_PART = 1_000_000


def measured(shared: Path, folder: Path, rows: int) -> Iterator[list[str]]:
    (book := folder / "book").mkdir()
    with (folder / "half.csv").open("wb") as half:
        for part in range(rows // _PART):
            table = pa.Table.from_pandas(motor_book(shared, _PART, seed=part), preserve_index=False)
            pq.write_table(table, book / f"part-{part}.parquet")
            if part < rows // _PART // 2:
                pa.csv.write_csv(table, half, pa.csv.WriteOptions(include_header=not part, quoting_style="none"))
            if not part:
                pa.csv.write_csv(table, folder / "part.csv")
    rules, learning = folder / "book.rules", ("--target", "risk_class", "--force", "-o")
    few = ("--use", "age,area,garaged,claims_5y,penalty_points")
    jobs: dict[str, tuple[str | Path, ...]] = {
        f"`learn`, {rows:,} rows of Parquet, sampled": ("learn", book, *learning, rules),
        "`learn` from five of its columns, grouped": ("learn", book, *few, *learning, folder / "few.rules"),
        "`score` on the same": ("score", rules, book),
        f"`learn`, {rows // 2:,} rows of CSV": ("learn", folder / "half.csv", *learning, folder / "half.rules"),
        "`apply` on the same": ("apply", rules, folder / "half.csv", "-o", folder / "decided.csv"),
        f"`report`, {_PART:,} rows of CSV": ("report", rules, folder / "part.csv", "-o", folder / "audit.html"),
    }
    for name, arguments in jobs.items():
        run = command(*RULEGEN, *arguments, runs=1)
        yield [name, f"{run.seconds:.1f}", f"{run.megabytes:,.0f}"]
    learned = rulegen.load(rules)
    accuracy = rulegen.score(learned, motor_book(shared, _PART, seed=1000)).accuracy
    yield [f"The sampled rules: {learned.test_count} tests, {accuracy:.3f} right on new rows", "", ""]


def main(shared: Path, rows: int) -> None:
    with tempfile.TemporaryDirectory() as folder:
        print_table(("Whole command", "Seconds", "Peak MB"), measured(shared, Path(folder), rows))


if __name__ == "__main__":
    main(Path(sys.argv[1]), int(sys.argv[2]) if len(sys.argv) > 2 else 20_000_000)
