"""`rulegen apply`."""

from typing import Annotated, Any

from typer import Exit, Option

from rulegen.cli.options import Data, OutputFile, RulesFile, reads_data, takes_sources
from rulegen.notices import note


@reads_data
@takes_sources("rules")
def run(
    rules: RulesFile,
    data: Data,
    reading: dict[str, Any],
    output: OutputFile = None,
    into: Annotated[str | None, Option(metavar="TABLE", help="With --db, write a new table in the database.")] = None,
    force: Annotated[bool, Option("--force", help="Replace a file of your own, or a table that --into made.")] = False,
    explain: Annotated[bool, Option("--explain", help="Also add each rule's reason and confidence.")] = False,
    strict: Annotated[bool, Option("--strict", help="Exit 1 if any row is left undecided.")] = False,
) -> None:
    """Add each row's decision, rule and problem to a table.

    The result is CSV, unless the name after -o ends in .tsv, .xlsx, .parquet or .jsonl.

    \b
    Example:
      rulegen apply examples/insurance.rules examples/insurance.csv -o decided.xlsx
      rulegen apply motor.rules policies --db postgresql://me@warehouse/book --into policies_decided
    """
    import rulegen

    applied = rulegen.apply(
        rules, data, output=output if into else output or "-", into=into, force=force, explain=explain, **reading
    )
    note(str(applied))
    if strict and applied.undecided:
        raise Exit(1)
