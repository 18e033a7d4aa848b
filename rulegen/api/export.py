"""`export`: rules as a standalone program."""

from collections.abc import Mapping
from pathlib import Path
from pkgutil import resolve_name

from rulegen.api.check import usable
from rulegen.api.overwriting import guard_output
from rulegen.errors import RulegenError, mapping, suggestion
from rulegen.exports.plan import wanted_outputs
from rulegen.rules.lowering import lowered
from rulegen.rules.rule_set import RuleSet
from rulegen.rules.values import Value
from rulegen.saving import PathLike, whole_file, write_text
from rulegen.targets import TARGETS, target_ending_in


def export(
    rules: RuleSet | PathLike,
    to: str | None = None,
    *,
    output: PathLike | None = None,
    force: bool = False,
    decision: str | None = None,
    dialect: str | None = None,
    table: str | None = None,
    view: str | None = None,
    alias: str | None = None,
    rename: Mapping[str, str] | None = None,
    fold_case: bool = False,
    flat: bool = False,
    plain: bool = False,
    where: Value | None = None,
    explain: bool = False,
    decimal: bool = False,
    library: bool = False,
) -> str:
    """The rules as `python`, `sql`, `dbt`, `prolog`, `html`, `dot` or `dmn`; or as `xlsx`, which is only saved.

    It gives the final outputs together, or the one that `decision` names.
    With `output` they are also saved, and its ending can stand for `to`. Only `force` replaces a file of your own.
    The options from `dialect` to `explain` are for SQL, which is a bare CASE for PostgreSQL unless they say otherwise.
    `plain` leaves out guards and casts, `where` gives a condition for one outcome, and `explain` adds the reasons.
    `decimal` accepts that DMN computes in decimals, where the rules use doubles.
    A `library` in Python or Prolog has no script and no interview.
    """
    for_sql = {"dialect": dialect, "table": table, "view": view, "alias": alias, "rename": rename}
    flags = {"fold-case": fold_case, "flat": flat, "plain": plain, "where": where is not None, "explain": explain}
    given = [name for name, value in (for_sql | flags).items() if value]
    target = _target(to or target_ending_in(Path(output or "").suffix) or ("sql" if given else None))
    if target == "dbt" and (not table or view or where is not None):
        raise RulegenError("--to dbt takes --table MODEL, the model that it reads, and no --view or --where")
    if given and target not in ("sql", "dbt"):
        raise RulegenError(f"--{given[0]} is for --to sql, not {target}")
    if decimal and target != "dmn":
        raise RulegenError(f"--decimal is for --to dmn, not {target}")
    if library and target not in ("python", "prolog"):
        raise RulegenError(f"--library is for --to python or prolog, not {target}")
    if decision and target in ("dmn", "xlsx"):
        raise RulegenError(f"--to {target} holds every decision, so it takes no --decision")
    if target == "xlsx" and output is None:
        raise RulegenError("a workbook cannot be printed; name its file with -o rules.xlsx")
    guard_output(output, "sql" if target == "dbt" else target, rules, force=force)
    rules = usable(rules)
    program, wanted = lowered(rules), wanted_outputs(rules, decision)
    if target == "xlsx" and output is not None:
        workbook = resolve_name(TARGETS[target].renderer)(rules)
        with whole_file(output) as draft:
            draft.write_bytes(workbook)
        return ""
    if target == "dmn":
        text: str = resolve_name(TARGETS[target].renderer)(rules, decimal)
    elif target in ("sql", "dbt"):
        from rulegen.exports.sql import dialect_named
        from rulegen.exports.sql.files import Naming, to_dbt, to_sql
        from rulegen.exports.sql.form import Form, selected

        if where is not None:
            name, where = selected(program, wanted, where)
            wanted = (name,)
        naming, form = Naming(mapping("rename", rename), fold_case, alias), Form(plain, where, explain, flat)
        written = program, wanted, dialect_named(dialect or "postgres"), naming
        text = to_dbt(*written, table, form) if target == "dbt" and table else to_sql(*written, table, view, form)
    elif target in ("python", "prolog"):
        text = resolve_name(TARGETS[target].renderer)(program, wanted, library)
    else:
        text = resolve_name(TARGETS[target].renderer)(program, wanted)
    if output is not None:
        write_text(output, text)
    return text


def _target(name: str | None) -> str:
    if name is None:
        raise RulegenError(f"say what to write with --to: {', '.join(TARGETS)}")
    if name.lower() in TARGETS:
        return name.lower()
    from rulegen.exports.sql import DIALECTS

    hint = f"for that database, use --to sql --dialect {name}" if name in DIALECTS else suggestion(name, TARGETS)
    raise RulegenError(f"cannot export to `{name}`; {hint}")
