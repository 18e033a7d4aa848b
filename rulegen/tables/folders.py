"""Several files that hold the parts of one table."""

import glob
from collections.abc import Iterator, Sequence
from pathlib import Path

import pyarrow as pa

from rulegen.errors import RulegenError
from rulegen.rules.spelling import visible
from rulegen.tables.headers import Header
from rulegen.tables.source import Source

_ENDINGS = (".parquet", ".pq", ".csv", ".tsv", ".csv.gz", ".tsv.gz")


def parts_of(given: str) -> list[Path] | None:
    """The files in a folder or matched by a glob, in order of name; `None` for anything else."""
    path = Path(given)
    if path.is_dir():
        # Spark and its kind keep bookkeeping and unfinished parts under names that start with _ or a dot.
        found = [
            each
            for each in path.rglob("*")
            if each.name.lower().endswith(_ENDINGS)
            and all(part[0] not in "._" for part in each.relative_to(path).parts)
        ]
    elif not path.exists() and glob.escape(given) != given:
        found = list(map(Path, glob.glob(given, recursive=True)))  # noqa: PTH207
    else:
        return None
    if not (files := sorted(each for each in found if each.is_file())):
        raise RulegenError(f"cannot read {given}: it holds no Parquet or CSV file")
    if len({is_parquet(each) for each in files}) > 1:
        raise RulegenError(
            f"{given} holds both Parquet and other files; pick one kind with a glob, such as '*.parquet'"
        )
    return files


def is_parquet(path: Path) -> bool:
    return path.suffix.lower() in (".parquet", ".pq")


def estimated_cells(path: Path) -> float:
    """Without reading the rows. A workbook counts as none, since it can only be read whole."""
    name = path.name.lower()
    if is_parquet(path):
        import pyarrow.parquet as pq

        metadata = pq.read_metadata(path)
        return float(metadata.num_rows * metadata.num_columns)
    return path.stat().st_size / (1.5 if name.endswith(".gz") else 6) if name.endswith((*_ENDINGS, ".txt")) else 0


class ChainedSource(Source):
    """The parts one after another. They have the same columns, in any order."""

    def __init__(self, name: str, parts: Sequence[Source]) -> None:
        first = parts[0]
        super().__init__(name, first.header)
        self.typed_by_hand, self.separator = first.typed_by_hand, first.separator
        names = Header(first.name, first.header, first.typed_by_hand).names
        self._parts: list[tuple[Source, Sequence[int]]] = []
        for part in parts:
            header = Header(part.name, part.header, part.typed_by_hand)
            places = range(len(names)) if part.header == first.header else header.positions(names)
            if extra := [name for place, name in enumerate(header.names) if place not in places]:
                raise RulegenError(f"{part.name} has a column `{visible(extra[0])}` that {first.name} lacks")
            self._parts.append((part, places))

    def batches(self, positions: Sequence[int]) -> Iterator[tuple[pa.Table, float]]:
        names = [self.header[position] for position in positions]
        for done, (part, places) in enumerate(self._parts):
            for cells, share in part.batches([places[position] for position in positions]):
                yield cells.rename_columns(names) if names else cells, (done + share) / len(self._parts)
