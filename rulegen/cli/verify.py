"""`rulegen verify`."""

from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Exit, Option

from rulegen.cli.console import aligned, emit_json
from rulegen.cli.export import Alias, Explain, FoldCase, Rename, Where
from rulegen.cli.options import AsJson, DecisionName, OptionalData, RulesFile, pairs, reads_data
from rulegen.notices import counted

if TYPE_CHECKING:
    from rulegen.engines.verification.answers import EngineResult
    from rulegen.engines.verification.verifying import Verification

_ENGINES = "python, sqlite, duckdb, spark, swipl or gprolog"


@reads_data
def run(
    rules: RulesFile,
    reading: dict[str, Any],
    data: OptionalData = None,
    table: Annotated[str | None, Option(metavar="NAME", help="With --db, run on this table's own rows.")] = None,
    file: Annotated[
        Path | None, Option("--file", metavar="FILE", help="Run this earlier export: .sql, .py or .pl.")
    ] = None,
    engine: Annotated[
        list[str] | None, Option(metavar="NAME", help=f"Run only on {_ENGINES}. Repeat for more.")
    ] = None,
    decision: DecisionName = None,
    rename: Rename = None,
    fold_case: FoldCase = False,
    alias: Alias = None,
    plain: Annotated[bool, Option("--plain", help="The plain SQL; with --table, is it safe there?")] = False,
    where: Where = None,
    explain: Explain = False,
    as_json: AsJson = False,
) -> None:
    """Compare the exports with the rules, on real engines.

    \b
    Example:
      rulegen verify examples/insurance.rules
      rulegen verify motor.rules --file deployed.sql --db postgresql://me@host/book --table policies
    """
    from rulegen.api.verify import verify

    verification = verify(
        rules,
        data,
        table=table,
        file=file,
        engine=engine or (),
        decision=decision,
        rename=pairs(rename, "--rename", "age=driver_age"),
        fold_case=fold_case,
        alias=alias,
        plain=plain,
        where=where,
        explain=explain,
        **reading,
    )
    if as_json:
        emit_json(verification.as_json())
    else:
        print("\n".join(_lines(verification.engines)))
        if verification.unsafe_columns is not None:
            print("\n" + _plain_verdict(verification))
    if not verification.ok:
        raise Exit(1)


def _plain_verdict(verification: "Verification") -> str:
    (result,) = verification.engines
    if verification.ok:
        return "The plain form is safe for this table's columns, and for the rows that it has now."
    causes = list(verification.unsafe_columns or ())
    if result.mismatches:
        causes.append(f"it differs from the rules in {counted(result.mismatches, 'row')}")
    if result.failed:
        causes.append("it does not run")
    return "\n  ".join(["The plain form is not safe for this table:", *causes])


def _lines(results: "list[EngineResult]") -> Iterator[str]:
    from rulegen.engines.verification.answers import shown
    from rulegen.rules.spelling import name_text

    figures = [("-", "-") if each.skipped else (f"{each.records:,}", f"{each.mismatches:,}") for each in results]
    heading, *rows = aligned(
        [
            ("engine", "records", "mismatches"),
            *((each.engine, *row) for each, row in zip(results, figures, strict=True)),
        ]
    ).splitlines()
    yield heading
    for each, row in zip(results, rows, strict=True):
        verdict = f"FAILED: {each.failed}" if each.failed else "DIFFERS" if each.mismatches else "ok"
        yield f"{row}  {f'skipped, {each.skipped}' if each.skipped else verdict}"
    for each in results:
        for mismatch in each.examples:
            asked = name_text(mismatch.decision)
            yield f"\n{each.engine} gives {mismatch.got} for {asked}, but the rules give {mismatch.expected}:"
            yield "  " + ", ".join(f"{name_text(name)} = {shown(value)}" for name, value in mismatch.record.items())
