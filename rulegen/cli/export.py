"""`rulegen export`."""

from typing import Annotated

from typer import Option

from rulegen.cli.console import emit
from rulegen.cli.options import DecisionName, OutputFile, RulesFile, pairs
from rulegen.targets import TARGETS

_DIALECTS = "postgres (the default), sqlite, duckdb, mysql, spark, sqlserver, oracle, snowflake or bigquery."

Rename = Annotated[list[str] | None, Option(metavar="INPUT=COLUMN", help="SQL: an input's column, if named otherwise.")]
FoldCase = Annotated[bool, Option("--fold-case", help="SQL: the tables were made with unquoted names.")]
Alias = Annotated[str | None, Option(metavar="NAME", help="SQL: a table prefix for the expression's columns.")]
Where = Annotated[str | None, Option(metavar="OUTCOME", help="SQL: a condition for the rows that get this outcome.")]
Explain = Annotated[bool, Option("--explain", help="SQL: the SELECT also gives each reason, and confidence or rate.")]


def run(
    rules: RulesFile,
    to: Annotated[str | None, Option(metavar="TARGET", help=f"{', '.join(TARGETS)}. By default, as -o ends.")] = None,
    output: OutputFile = None,
    force: Annotated[bool, Option("--force", help="Replace a file that rulegen did not write.")] = False,
    decision: DecisionName = None,
    dialect: Annotated[str | None, Option(metavar="NAME", help=f"SQL: {_DIALECTS}")] = None,
    table: Annotated[str | None, Option(metavar="NAME", help="SQL, dbt: a SELECT from it, with rule ids.")] = None,
    view: Annotated[str | None, Option(metavar="NAME", help="SQL: a view of that SELECT.")] = None,
    alias: Alias = None,
    rename: Rename = None,
    fold_case: FoldCase = False,
    flat: Annotated[bool, Option("--flat", help="SQL: one WHEN for each rule, even where nesting is faster.")] = False,
    plain: Annotated[bool, Option("--plain", help="SQL: as a person would write it, with no guards or casts.")] = False,
    where: Where = None,
    explain: Explain = False,
    decimal: Annotated[bool, Option("--decimal", help="DMN: accept arithmetic in decimals, not doubles.")] = False,
    library: Annotated[
        bool, Option("--library", help="Python, Prolog: only decide and explain; no script or interview.")
    ] = False,
) -> None:
    """Write the rules as a standalone program, a DMN model or a workbook.

    \b
    Example:
      rulegen export examples/insurance.rules --to sql --dialect sqlite --table policies
      rulegen export examples/insurance.rules --to sql --plain --where C
      rulegen export examples/insurance.rules -o motor.py
    """
    from rulegen.api.export import export

    file = None if str(output) == "-" else output
    text = export(
        rules,
        to,
        output=file,
        force=force,
        decision=decision,
        dialect=dialect,
        table=table,
        view=view,
        alias=alias,
        rename=pairs(rename, "--rename", "age=driver_age"),
        fold_case=fold_case,
        flat=flat,
        plain=plain,
        where=where,
        explain=explain,
        decimal=decimal,
        library=library,
    )
    if file is None:
        emit(text)
