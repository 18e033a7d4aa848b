"""From whatever a user calls data to a source of rows."""

from dataclasses import fields
from typing import Any

from rulegen.errors import RulegenError, suggestion
from rulegen.tables.options import ReadOptions
from rulegen.tables.rows import Rows

DATA_OPTIONS = ("db", *(option.name for option in fields(ReadOptions)))


def open_data(data: object, db: str | None = None, **reading: Any) -> Rows:
    """Rows from a path, `-`, a frame, or the name of a table in the database at `db`."""
    from rulegen.tables.sources import open_rows

    for option in reading:
        if option not in DATA_OPTIONS:
            raise RulegenError(f"no option is named `{option}`; {suggestion(option, DATA_OPTIONS)}")
    if hasattr(type(data), "tally"):
        return data  # type: ignore[return-value]
    return open_rows(data, ReadOptions(**reading))
