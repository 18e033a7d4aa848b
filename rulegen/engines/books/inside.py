"""`apply` with no row leaving the engine: into a new table, or as a Spark DataFrame."""

import os
import re
from typing import Any

import pyarrow as pa

from rulegen.engines.books.cells import cells_of
from rulegen.engines.books.deciding import Deciding
from rulegen.engines.books.relation import Relation
from rulegen.engines.database import Database, DatabaseError
from rulegen.errors import RulegenError
from rulegen.exports.sql import Added, read
from rulegen.rules.model import Input, RuleSet
from rulegen.tables.applying import PROBLEM, Applied, Cause, input_causes, no_match, rule_columns
from rulegen.tables.writing import free_names


def applied_frame(relation: Relation, rules: RuleSet, explain: bool) -> Any:
    with relation.database.reporting():
        return relation.database.native.sql(_applied_select(relation, rules, explain)[0])


def apply_into(relation: Relation, rules: RuleSet, explain: bool, into: str, force: bool) -> Applied:
    """All or nothing: a failure leaves no new table, and an old one as it was."""
    database, table = relation.database, relation.dialect.table(into)
    if _last_part(table).casefold() == _last_part(relation.source).casefold():
        raise RulegenError(f"--into {into} has the name of the table being read; give the new table another name")
    exists = _exists(database, table)
    if exists and not force:
        raise RulegenError(f"the table {into} exists already; give another name, or replace it with --force")
    select, problem = _applied_select(relation, rules, explain)
    if not exists:
        database.execute(f"CREATE TABLE {table} AS {select}")
    elif relation.dialect.name in ("mysql", "spark"):
        _swap(database, table, select)
    else:
        database.execute(f"DROP TABLE {table}", f"CREATE TABLE {table} AS {select}")
    counts = dict(map(tuple, database.rows(f"SELECT {problem}, COUNT(*) FROM {table} t GROUP BY {problem}")))
    return Applied(sum(counts.values()), {cause: Cause(rows) for cause, rows in counts.items() if cause is not None})


def _swap(database: Database, table: str, select: str) -> None:
    """These engines cannot roll a DROP back, so the old table goes only once the new one is whole."""
    new, old = (f"{table[:-1]}_{os.urandom(3).hex()}{table[-1]}" for _ in range(2))
    database.execute(f"CREATE TABLE {new} AS {select}")
    if database.dialect.name == "mysql":
        renames = [f"RENAME TABLE {table} TO {old}, {new} TO {table}"]
    else:
        renames = [f"ALTER TABLE {table} RENAME TO {old}", f"ALTER TABLE {new} RENAME TO {table}"]
    try:
        database.execute(*renames, f"DROP TABLE {old}")
    finally:
        database.execute(f"DROP TABLE IF EXISTS {new}")


def _exists(database: Database, table: str) -> bool:
    try:
        database.column_names(table)
    except DatabaseError:
        return False  # If it does exist after all, CREATE TABLE refuses.
    return True


def _last_part(table: str) -> str:
    return re.split(r"[`\"]\.[`\"]", table)[-1].strip('`"')


def _applied_select(relation: Relation, rules: RuleSet, explain: bool) -> tuple[str, str]:
    """The rows with `apply`'s columns, and the SQL name of the problem column among them."""
    dialect, deciding = relation.dialect, Deciding(relation, [rules])
    (added,) = deciding.added
    columns = {}
    for column in rule_columns(rules, explain):
        if column.name == f"{column.decision}_decided":
            columns[column.name] = added.outcomes[column.decision]
            continue
        values = column.values.to_pylist()
        # With only NULLs the column would have no type.
        arms = [
            f"WHEN {place} THEN {dialect.literal(value)}" for place, value in enumerate(values) if value is not None
        ]
        case = f"CASE {added.fired[column.decision]} {' '.join(arms or ['WHEN -1 THEN 0'])} END"
        is_share = column.values.type == pa.float64()
        columns[column.name] = read(dialect, Input(column.name, "number"), f"({case})") if is_share else case
    columns[PROBLEM] = _problem(relation, rules, added)
    names = [dialect.identifier(name) for name in free_names(relation.names, columns)]
    own = map(dialect.identifier, relation.names)
    selected = [*own, *(f"{sql} AS {name}" for sql, name in zip(columns.values(), names, strict=True))]
    return f"SELECT {', '.join(selected)} FROM {deciding.source} t", names[-1]


def _problem(relation: Relation, rules: RuleSet, added: Added) -> str:
    literal, arms = relation.dialect.literal, []
    for place, (declared, cell) in enumerate(zip(rules.inputs, cells_of(relation, rules.inputs), strict=True)):
        missing, unfit, outside = map(literal, input_causes(declared))
        stray = f"WHEN {cell.stray} IS NOT NULL THEN {unfit} " if cell.stray else ""
        cause = f"CASE {stray}WHEN {cell.value} IS NULL THEN {missing} ELSE {outside} END"
        arms.append(f"WHEN {added.problem} = {place} THEN {cause}")
    arms += [f"WHEN {added.fired[each.name]} IS NULL THEN {literal(no_match(each))}" for each in rules.final_decisions]
    return f"CASE {' '.join(arms)} END"
