"""From what `--db` names to a connection."""

from rulegen.engines import drivers
from rulegen.engines.alchemy import Alchemy
from rulegen.engines.database import Database, DatabaseError


def connect(db: object, writing: bool = False) -> Database:
    """Open an SQLAlchemy URL, `duckdb:///FILE`, `sc://HOST` or a SparkSession. Use the result in a `with`."""
    if type(db).__name__ == "SparkSession":
        return drivers.Spark(db)
    scheme, separator, rest = str(db).partition("://")
    if not isinstance(db, str) or not separator or not scheme.replace("+", "").replace("_", "").isalnum():
        raise DatabaseError("--db takes a URL, such as postgresql://user@host/name or sqlite:///book.db")
    if scheme == "duckdb":
        return drivers.DuckDB(rest.removeprefix("/"), writing)
    if scheme.partition("+")[0] == "sqlite":
        return drivers.SQLite(rest.removeprefix("/"), writing)
    if scheme == "sc":
        return drivers.Spark(db)
    return Alchemy(db, writing)
