"""Throw-away engines for the export benchmarks: the same that the tests start."""

from collections.abc import Iterator
from contextlib import contextmanager
from importlib import import_module
from inspect import unwrap
from typing import Any

LOCAL = ("python", "sqlite", "duckdb", "swipl", "gprolog")


@contextmanager
def running(name: str) -> Iterator[Any]:
    """What the fixture of that name gives: a URL, a Spark session, or for `zetasql` a `Database`."""
    with contextmanager(unwrap(getattr(import_module("tests.servers"), name)))() as db:
        yield db
