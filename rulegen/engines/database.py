"""A connection to the database that `--db` names. It runs SQL exactly as given, and only reads unless asked."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from typing import Any, Self

from rulegen.errors import RulegenError
from rulegen.exports.sql import Dialect
from rulegen.rules.spelling import visible

Row = Sequence[Any]
_LONGEST_MESSAGE = 400


class DatabaseError(RulegenError):
    """The database could not be reached, or refused a statement."""


class Database(ABC):
    dialect: Dialect
    # The engine's name, such as MariaDB, and the URL without any password.
    engine: str
    name: str
    # The driver's own object: a DuckDB connection, a SparkSession or an SQLAlchemy connection.
    native: Any

    _failures: tuple[type[BaseException], ...]
    _secrets: Sequence[str] = ()

    def rows(self, sql: str) -> list[Row]:
        return [row for batch in self.batches(sql) for row in batch]

    def batches(self, sql: str, size: int = 50_000) -> Iterator[Sequence[Row]]:
        """A query's rows a batch at a time. Read them all before running anything else."""
        with self.reporting():
            yield from self._batches(sql, size)

    def column_names(self, source: str) -> list[str]:
        """The columns of a quoted table, or of a subquery in brackets."""
        with self.reporting():
            return self._column_names(f"SELECT * FROM {source} t WHERE 1 = 0")

    def execute(self, *statements: str) -> None:
        """Run statements that return no rows, in one transaction where the engine has them."""
        with self.reporting():
            self._execute(statements)

    @contextmanager
    def reporting(self) -> Iterator[None]:
        """Turns the driver's errors into a `DatabaseError`, with no password in it or behind it."""
        try:
            yield
        except self._failures as error:
            with suppress(*self._failures):
                self._recover()
            message = str(getattr(error, "orig", None) or error)
            for secret in self._secrets:
                message = message.replace(secret, "***")
            # After these, drivers quote the statement or list their own stack.
            for ending in ("\nLINE ", "\n\n", "\n== SQL", "; line ", ";\n"):
                message = message.partition(ending)[0]
            raise DatabaseError(f"{self.name}: {visible(' '.join(message.split()))[:_LONGEST_MESSAGE]}") from None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        with suppress(*self._failures):
            self.close()

    @abstractmethod
    def close(self) -> None: ...

    @abstractmethod
    def _batches(self, sql: str, size: int) -> Iterator[Sequence[Row]]: ...

    @abstractmethod
    def _column_names(self, sql: str) -> list[str]: ...

    @abstractmethod
    def _execute(self, statements: Sequence[str]) -> None: ...

    @abstractmethod
    def _recover(self) -> None:
        """Leave a failed transaction, so that the next statement can run."""
