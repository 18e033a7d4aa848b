"""A row's hash, which picks the same rows whatever order an engine reads them in."""

import hashlib
from collections.abc import Callable, Sequence

from rulegen.engines.database import Database

# SQLite takes only so many arguments in one call.
_AT_ONCE = 100


def row_hash(database: Database, columns: Sequence[str]) -> str:
    """SQL for a whole number from 0 to below 2^62."""
    if database.dialect.name == "sqlite":
        database.native.create_function("rulegen_hash", -1, _digest, deterministic=True)
    while len(columns) > _AT_ONCE:
        columns = [row_hash(database, columns[at : at + _AT_ONCE]) for at in range(0, len(columns), _AT_ONCE)]
    return HASHES[database.dialect.name](columns or ["0"])


def _digest(*values: object) -> int:
    return int.from_bytes(hashlib.blake2b(repr(values).encode(), digest_size=7).digest())


def _mysql(columns: Sequence[str]) -> str:
    joined = ", ".join(f"IFNULL(HEX(CONCAT({column})), '-')" for column in columns)
    return f"CAST(CONV(LEFT(MD5(CONCAT_WS(',', {joined})), 15), 16, 10) AS SIGNED)"


HASHES: dict[str, Callable[[Sequence[str]], str]] = {
    "duckdb": lambda columns: f"(hash(hash({', '.join(columns)})) >> 2)::BIGINT",
    "postgres": lambda columns: f"(hashtextextended(ROW({', '.join(columns)})::text, 0) & {2**62 - 1})",
    "mysql": _mysql,
    "sqlite": lambda columns: f"rulegen_hash({', '.join(columns)})",
    # xxhash64 passes over a NULL, so (NULL, 1) would equal (1, NULL).
    "spark": lambda columns: f"shiftrightunsigned(xxhash64({', '.join(f'{c}, isnull({c})' for c in columns)}), 2)",
}
