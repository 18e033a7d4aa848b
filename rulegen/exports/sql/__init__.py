"""Rules as SQL: a CASE expression, or a SELECT that adds the decisions to a table."""

from rulegen.exports.sql.dialect import Dialect
from rulegen.exports.sql.dialects import DIALECTS, dialect_named
from rulegen.exports.sql.guards import invalid, read
from rulegen.exports.sql.queries import Added, deciding_select

__all__ = ["DIALECTS", "Added", "Dialect", "deciding_select", "dialect_named", "invalid", "read"]
