"""Database servers, through SQLAlchemy."""

import re
from collections.abc import Iterator, Sequence

from rulegen.engines.database import Database, DatabaseError, Row
from rulegen.errors import RulegenError, missing_extra
from rulegen.exports.sql import dialect_named

# SQLAlchemy's own defaults are drivers that the `db` extra does not install.
_DRIVERS = {
    "postgres": "postgresql+psycopg",
    "postgresql": "postgresql+psycopg",
    "mysql": "mysql+pymysql",
    "mariadb": "mariadb+pymysql",
}
_READ_ONLY = {
    "postgres": "SET SESSION CHARACTERISTICS AS TRANSACTION READ ONLY",
    "mysql": "SET SESSION TRANSACTION READ ONLY",
}
_SECRET_OPTION = re.compile("pass|pwd|secret|token|key|odbc_connect", re.IGNORECASE)
_SECONDS_TO_CONNECT = 15


class Alchemy(Database):
    def __init__(self, address: str, writing: bool = False) -> None:
        try:
            import sqlalchemy
        except ImportError:
            raise missing_extra("--db", "db") from None
        try:
            url = sqlalchemy.make_url(address)
        except (sqlalchemy.exc.ArgumentError, ValueError):
            url = None
        # A bare @ in a password leaves the rest of it in the host's name, which messages show.
        if url is None or "@" in f"{url.host}{url.database}" or (url.password and "@" in address.partition("@")[2]):
            raise DatabaseError(
                "cannot read the --db URL; write it as postgresql://user:password@host:port/name, "
                "with any @ in the user or password as %40"
            )
        options = [text for key, texts in url.normalized_query.items() if _SECRET_OPTION.search(key) for text in texts]
        self._secrets = [secret for secret in (url.password, *options) if secret]
        self.name = f"{url.drivername}://{url.host or ''}{f':{url.port}' if url.port else ''}/{url.database or ''}"
        url = url.set(drivername=_DRIVERS.get(url.drivername, url.drivername))
        try:
            self.dialect = dialect_named(url.get_backend_name())
        except RulegenError as error:
            raise DatabaseError(f"{self.name}: {error}") from None
        if url.drivername == _DRIVERS["postgres"] and "connect_timeout" not in url.query:
            url = url.update_query_dict({"connect_timeout": str(_SECONDS_TO_CONNECT)})

        # Drivers meet a wrong option in the URL with TypeError or ValueError.
        self._failures = (sqlalchemy.exc.SQLAlchemyError, TypeError, ValueError)
        with self.reporting():
            try:
                engine = sqlalchemy.create_engine(url, poolclass=sqlalchemy.NullPool)
            except (ImportError, sqlalchemy.exc.NoSuchModuleError) as error:
                raise _missing_driver(url.drivername, error) from None
            # Without parameters, a driver leaves `%` and `:name` alone.
            self.native = engine.connect().execution_options(no_parameters=True)
            self._failures = (sqlalchemy.exc.SQLAlchemyError, engine.dialect.loaded_dbapi.Error)
            self.engine = self.dialect.title
            if self.dialect.name == "mysql":
                self.engine = "MariaDB" if getattr(engine.dialect, "is_mariadb", False) else "MySQL"
            if self.dialect.name == "postgres":
                # Compiling a long CASE takes many times as long as running it.
                self._execute(["SELECT set_config(name, 'off', false) FROM pg_settings WHERE name = 'jit'"])
            if not writing and self.dialect.name in _READ_ONLY:
                self._execute([_READ_ONLY[self.dialect.name]])

    def close(self) -> None:
        self.native.close()

    def rows(self, sql: str) -> list[Row]:
        # PostgreSQL never runs a cursor's query in parallel, so this does not stream.
        with self.reporting():
            return list(self.native.exec_driver_sql(sql).all())

    def _batches(self, sql: str, size: int) -> Iterator[Sequence[Row]]:
        with self.native.exec_driver_sql(sql, execution_options={"stream_results": True}) as result:
            yield from result.partitions(size)

    def _column_names(self, sql: str) -> list[str]:
        with self.native.exec_driver_sql(sql) as result:
            return list(result.keys())

    def _execute(self, statements: Sequence[str]) -> None:
        for sql in statements:
            self.native.exec_driver_sql(sql)
        self.native.commit()

    def _recover(self) -> None:
        if hasattr(self, "native"):
            self.native.rollback()


def _missing_driver(name: str, error: Exception) -> RulegenError:
    if name in _DRIVERS.values():
        return missing_extra("this database", "db")
    return DatabaseError(f"the driver for {name} is not installed ({error}); install it with pip")
