"""The engines that are reached without SQLAlchemy."""

import re
import sqlite3
from collections.abc import Iterator, Sequence
from itertools import islice
from pathlib import Path
from typing import Any

from rulegen.engines.database import Database, DatabaseError, Row
from rulegen.errors import missing_extra
from rulegen.exports.sql import dialect_named


class _Embedded(Database):
    """SQLite and DuckDB, whose Python interfaces are alike. An empty path is a new database in memory."""

    def _file(self, path: str) -> Path | None:
        self.name = path or self.engine
        if path in ("", ":memory:"):
            return None
        if not Path(path).is_file():
            scheme = self.dialect.name
            raise DatabaseError(f"{path}: no such file; write {scheme}:///relative/path or {scheme}:////absolute/path")
        return Path(path).resolve()

    def close(self) -> None:
        self.native.close()

    def _batches(self, sql: str, size: int) -> Iterator[Sequence[Row]]:
        cursor = self.native.execute(sql)
        while batch := cursor.fetchmany(size):
            yield batch

    def _column_names(self, sql: str) -> list[str]:
        return [column[0] for column in self.native.execute(sql).description]

    def _execute(self, statements: Sequence[str]) -> None:
        for sql in ("BEGIN", *statements, "COMMIT"):
            self.native.execute(sql)

    def _recover(self) -> None:
        if hasattr(self, "native"):
            self.native.execute("ROLLBACK")


class SQLite(_Embedded):
    engine = "SQLite"
    dialect = dialect_named("sqlite")
    _failures = (sqlite3.Error,)

    def __init__(self, path: str = "", writing: bool = False) -> None:
        file = self._file(path)
        address = f"{file.as_uri()}?mode={'rw' if writing else 'ro'}" if file else ":memory:"
        with self.reporting():
            self.native = sqlite3.connect(address, uri=True, isolation_level=None)


class DuckDB(_Embedded):
    engine = "DuckDB"
    dialect = dialect_named("duckdb")

    def __init__(self, path: str = "", writing: bool = False) -> None:
        import duckdb

        self._failures = (duckdb.Error,)
        file = self._file(path)
        with self.reporting():
            self.native = duckdb.connect(file, read_only=not writing) if file else duckdb.connect()
            self.native.execute("SET enable_progress_bar = false")


class Spark(Database):
    """A caller's session, which is left running, or one opened from an `sc://` URL. Spark has no read-only mode."""

    engine = "Spark"
    dialect = dialect_named("spark")

    def __init__(self, session: Any) -> None:
        try:
            from py4j.protocol import Py4JError
            from pyspark.errors import PySparkException
        except ImportError:
            raise missing_extra("Spark", "spark") from None
        self._failures = (PySparkException, Py4JError)
        self._opened = isinstance(session, str)
        self.name = "Spark"
        self.native = self._connected(session) if self._opened else session

    def _connected(self, url: str) -> Any:
        try:
            from grpc import RpcError
            from pyspark.sql.connect.session import SparkSession
        except ImportError:
            raise missing_extra("Spark Connect", "spark") from None
        self._failures += (RpcError, ValueError)
        # Tokens travel after the host, as `/;token=...`.
        self.name = "sc://" + re.split("[/;?]", url.removeprefix("sc://").rpartition("@")[2])[0]
        self._secrets = [url, *re.findall(r"(?i)(?:token|password|secret)=([^;]+)", url)]
        with self.reporting():
            session = SparkSession.builder.remote(url).create()
            # By default the client retries for ten minutes before it says that nothing is listening.
            session.client.set_retry_policies([_brief_retries()])
            session.sql("SELECT 1").collect()
        return session

    def close(self) -> None:
        if self._opened:
            self.native.stop()

    def _batches(self, sql: str, size: int) -> Iterator[Sequence[Row]]:
        rows = self.native.sql(sql).toLocalIterator()
        while batch := list(islice(rows, size)):
            yield batch

    def rows(self, sql: str) -> list[Row]:
        with self.reporting():
            return list(self.native.sql(sql).collect())

    def _column_names(self, sql: str) -> list[str]:
        return list(self.native.sql(sql).columns)

    def _execute(self, statements: Sequence[str]) -> None:
        for sql in statements:
            self.native.sql(sql).collect()

    def _recover(self) -> None:
        """Spark has no transactions."""


def _brief_retries() -> Any:
    from pyspark.sql.connect.client.retries import DefaultPolicy

    return DefaultPolicy(max_retries=4)
