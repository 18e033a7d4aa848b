"""Runs a SQL export on a database. The evaluator is given the values that the engine hands back."""

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from decimal import Decimal

from rulegen.engines.answers import Answer, Judge
from rulegen.engines.database import Database, Row
from rulegen.engines.probes import Record
from rulegen.errors import RulegenError
from rulegen.exports.sql import Dialect, read
from rulegen.exports.sql.files import Naming, added_columns, to_sql
from rulegen.rules.model import Input
from rulegen.rules.records import as_kind, is_missing
from rulegen.rules.values import Kind

_NUMBER = re.compile(r"\s*[-+]?([0-9]+\.?[0-9]*|\.[0-9]+)([eE][-+]?[0-9]+)?\s*")
_BOOLEANS = {"0": False, "0.0": False, "false": False, "\0": False, "1": True, "1.0": True, "true": True, "\1": True}
_FIRST_FROM = re.compile(r"^ +FROM (?:.|\n)+? t$", re.MULTILINE)


@dataclass(frozen=True)
class Forms:
    """An export as a bare expression, as a SELECT, or as both."""

    expression: str | None
    select: str | None


def fresh_forms(judge: Judge, dialect: Dialect, naming: Naming) -> Forms:
    """Each form that `export` agrees to write."""
    select = None
    # SQL Server takes no WITH inside a subquery.
    if dialect.name != "sqlserver":
        with suppress(RulegenError):
            select = to_sql(judge.rules, judge.goal, dialect, Naming(naming.rename, naming.fold_case), table="t")
    try:
        return Forms(to_sql(judge.rules, judge.goal, dialect, naming), select)
    except RulegenError:
        if select is None:
            raise
        return Forms(None, select)


def forms_in(text: str, name: str) -> Forms:
    """The form in a file that was exported earlier. A view counts as its SELECT."""
    body = re.sub(r"\A(\s*--.*)*\s*(CREATE VIEW .* AS\n)?", "", text).rstrip().removesuffix(";")
    if not re.match(r"(?i)(WITH|SELECT|CREATE)\b", body):
        return Forms(body, None)
    if not body.startswith("WITH rulegen_1") or not _FIRST_FROM.search(body):
        raise RulegenError(
            f"{name} is not laid out as rulegen writes a query; give the export, or only its CASE ... END"
        )
    return Forms(None, body)


def sql_answers(
    database: Database, source: str, forms: Forms, judge: Judge, naming: Naming
) -> Iterator[tuple[Record, list[Answer]]]:
    dialect, inputs, kind = database.dialect, judge.rules.inputs, judge.goal.kind
    columns = Naming(naming.rename, naming.fold_case).columns(judge.rules, dialect)
    # These engines round a 32-bit float to the few digits that it prints with, which is not the value that is compared.
    numeric = [each for each in inputs if each.kind in ("number", "integer") and dialect.name in ("postgres", "mysql")]
    fetched = [*columns.values(), *(read(dialect, each, columns[each.name]) for each in numeric)]
    start = len(fetched)
    if forms.select:
        # Only the inputs are passed on, since the table may have columns named like the added ones.
        inputs_only = f"(SELECT {', '.join(dict.fromkeys(columns.values())) or '1 AS one'} FROM {source} t)"
        source = "(\n" + _FIRST_FROM.sub(lambda _: f"  FROM {inputs_only} t", forms.select, count=1) + "\n)"
        added = added_columns(judge.rules, judge.goal, dialect, naming)
        fetched += map(dialect.identifier, [added.outcomes[judge.goal.name], added.problem])
        fetched += map(dialect.identifier, added.fired.values()) if judge.minds_rule_ids else ()
    if forms.expression:
        fetched.append(f"(\n{forms.expression}\n)")
    alias = dialect.table(naming.fold(dialect, naming.alias or "t"))
    listed = ", ".join(f"{sql} AS {dialect.identifier(f'rulegen_{place}')}" for place, sql in enumerate(fetched))
    for batch in database.batches(f"SELECT {listed} FROM {source} {alias}"):
        for row in batch:
            answers = [Answer(_outcome(kind, row[-1]))] if forms.expression else []
            if forms.select:
                outcome, problem, *fired = row[start : len(row) - len(answers)]
                labels = () if outcome is None else tuple(label for label in fired if label is not None)
                answers.append(Answer(_outcome(kind, outcome), problem is not None, labels))
            yield _record(inputs, numeric, row), answers


def _record(inputs: Sequence[Input], numeric: Sequence[Input], row: Row) -> Record:
    record = {each.name: _stored(each.kind, cell) for each, cell in zip(inputs, row, strict=False)}
    for place, each in enumerate(numeric, len(inputs)):
        held = record[each.name]
        if isinstance(held, float) and isinstance(wide := row[place], float) and abs(wide - held) < abs(held) * 1e-5:
            record[each.name] = wide
    return record


def _stored(kind: Kind, cell: object) -> object:
    """What a cell stands for in a database that lacks the input's type, or holds it as text."""
    if isinstance(cell, bytes):
        cell = cell.decode(errors="replace")
    if is_missing(cell):
        return cell
    if kind == "text":
        return str(cell)
    if kind == "boolean":
        return _BOOLEANS.get(str(cell).lower(), cell)
    if isinstance(cell, str):
        return cell[:10] if kind == "date" else float(cell) if _NUMBER.fullmatch(cell) else cell
    return float(cell) if isinstance(cell, Decimal) else cell


def _outcome(kind: Kind, cell: object) -> object:
    if cell is None or kind == "text":
        return cell
    value = as_kind(kind, _stored(kind, cell))
    return cell if value is None else value
