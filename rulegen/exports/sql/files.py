"""The SQL that `export` writes: a bare expression, a condition, a SELECT, a view or a dbt model, under a heading."""

from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field

from rulegen.errors import RulegenError, suggestion
from rulegen.exports.plan import Plan
from rulegen.exports.sql.dbt import REF, as_model
from rulegen.exports.sql.dialect import Dialect
from rulegen.exports.sql.explaining import explanations
from rulegen.exports.sql.expressions import Expressions
from rulegen.exports.sql.form import DEFAULT_FORM, Form
from rulegen.exports.sql.heading import heading
from rulegen.exports.sql.layout import listed, suffixed
from rulegen.exports.sql.queries import exported_select
from rulegen.exports.sql.steps import AddedNames
from rulegen.exports.sql.tokens import depth_of, tokens_in
from rulegen.exports.sql.where import where_condition
from rulegen.exports.sql.wrapping import fitted
from rulegen.notices import warn
from rulegen.rules.program import DecisionNode, Program
from rulegen.rules.spelling import name_text


@dataclass(frozen=True)
class Naming:
    """How the database names the inputs' columns."""

    rename: Mapping[str, str] = field(default_factory=dict)
    fold_case: bool = False
    alias: str | None = None

    def fold(self, dialect: Dialect, name: str) -> str:
        return type(dialect).fold_case(name) if self.fold_case else name

    def column_names(self, program: Program, dialect: Dialect) -> dict[str, str]:
        for name, column in self.rename.items():
            if name not in program.inputs:
                raise RulegenError(f"--rename: no input is named `{name}`; {suggestion(name, program.inputs)}")
            if not column:
                raise RulegenError(f"--rename: give the column that holds `{name}`, as {name}=COLUMN")
        return {name: self.rename.get(name) or self.fold(dialect, name) for name in program.inputs}

    def columns(self, program: Program, dialect: Dialect) -> dict[str, str]:
        prefix = f"{dialect.table(self.fold(dialect, self.alias))}." if self.alias else ""
        return {
            name: prefix + dialect.identifier(column) for name, column in self.column_names(program, dialect).items()
        }


def to_sql(
    program: Program,
    wanted: Sequence[str],
    dialect: Dialect,
    naming: Naming,
    table: str | None = None,
    view: str | None = None,
    form: Form = DEFAULT_FORM,
) -> str:
    if view and not table:
        raise RulegenError("--view needs --table, the table whose rows the view decides")
    dialect = dialect.for_people(form.plain)
    source = table and dialect.table(naming.fold(dialect, table))
    body = _body(program, wanted, dialect, naming, source, form)
    if view:
        body = f"CREATE VIEW {dialect.table(naming.fold(dialect, view))} AS\n{body};"
    return "\n".join([*heading(program, wanted, dialect, form), body, ""])


def to_dbt(program: Program, wanted: Sequence[str], dialect: Dialect, naming: Naming, model: str, form: Form) -> str:
    dialect = dialect.for_people(form.plain)
    body = _body(program, wanted, dialect, naming, REF, form)
    return as_model("\n".join([*heading(program, wanted, dialect, form), body, ""]), model)


def _body(
    program: Program, wanted: Sequence[str], dialect: Dialect, naming: Naming, source: str | None, form: Form
) -> str:
    if source and naming.alias:
        raise RulegenError("--alias is for a bare expression; with --table it is not needed")
    if source and form.where is not None:
        raise RulegenError("--where gives a condition to put in your own query, so it takes no --table")
    if form.explain and not source:
        raise RulegenError("--explain adds columns to a SELECT, so it needs --table")
    names, columns = list(naming.column_names(program, dialect).values()), naming.columns(program, dialect)
    added = added_columns(program, wanted, dialect, naming, form.explain, names.append)
    if source:
        _refuse_lost_columns(dialect, names)
        names += [added.problem, *added.outcomes.values(), *added.fired.values()]
        lines = exported_select(program, dialect, source, added, columns, form)
    elif form.where is not None:
        lines = where_condition(program, dialect, wanted[0], form.where, columns, form.flat)
    else:
        cases = list(map(Expressions(program, dialect, wanted, columns, form.flat).outcome, wanted))
        if len(wanted) > 1:
            names += (aliases := [added.outcomes[name] for name in wanted])
            cases = [
                suffixed(case, f" AS {dialect.identifier(name)}") for case, name in zip(cases, aliases, strict=True)
            ]
        lines = listed(cases)
    _refuse_long_names(dialect, names)
    body = fitted(dialect, lines)
    _warn_of_limits(dialect, Plan(program, wanted).decisions, body)
    return body


def added_columns(
    program: Program,
    wanted: Sequence[str],
    dialect: Dialect,
    naming: Naming,
    explain: bool = False,
    note: Callable[[str], None] = lambda name: None,
) -> AddedNames:
    """The columns that `apply` adds, with `_` after any name that is taken. `note` hears of each further one."""
    taken = {column.casefold() for column in naming.column_names(program, dialect).values()}

    def free(name: str) -> str:
        while name.casefold() in taken:
            name += "_"
        taken.add(name.casefold())
        return naming.fold(dialect, name)

    def other(name: str) -> str:
        note(name := free(name))
        return name

    decisions = Plan(program, wanted).decisions
    outcomes = {name: free(f"{name}_decided") for node in decisions for name in node.outputs}
    problem, fired = free("problem"), {node.name: free(f"{node.name}_rule") for node in decisions}
    explained = explanations(program.written, fired, other) if explain else {}
    return AddedNames(problem, outcomes, fired, other=other, explanations=explained)


def _refuse_lost_columns(dialect: Dialect, names: list[str]) -> None:
    for name in names:
        if name.lower() in dialect.lost_names:
            raise RulegenError(
                f"{dialect.title} loses a column named `{name}` in a subquery; leave out --table, or rename it"
            )


def _refuse_long_names(dialect: Dialect, names: list[str]) -> None:
    """PostgreSQL cuts long names short, alike in tables and in queries, which only matters if two then meet."""
    longest = dialect.longest_name
    if longest is None:
        return
    cut = Counter(name.encode()[:longest] for name in set(names))
    for name in names:
        too_long = cut[name.encode()[:longest]] > 1 if dialect.cuts_long_names else dialect.name_length(name) > longest
        if too_long:
            raise RulegenError(
                f"{name_text(name)} is too long for {dialect.title}, where names stop at {longest}; "
                "shorten it, or give an input's real column with --rename"
            )


def _warn_of_limits(dialect: Dialect, decisions: Sequence[DecisionNode], sql: str) -> None:
    tests = sum(token[0] in ("WHEN", "AND", "OR") for token in tokens_in(dialect, sql)) if dialect.most_tests else 0
    if dialect.most_tests and tests > dialect.most_tests:
        warn(f"the SQL has {tests:,} tests, and past about {dialect.most_tests:,} {dialect.title} is slow or fails")
    elif dialect.most_rules and max(len(decision.rules) for decision in decisions) > dialect.most_rules:
        warn(f"past about {dialect.most_rules:,} rules in a decision, {dialect.title} is slow or fails")
    if dialect.most_characters and len(sql) > dialect.most_characters:
        warn(f"the query has {len(sql):,} characters, and {dialect.title} takes about {dialect.most_characters:,}")
    if (depth := depth_of(dialect, sql)) > dialect.deepest:
        warn(
            f"the SQL nests {depth} levels deep, and {dialect.title} may refuse more than {dialect.deepest}; "
            "try --table or --flat, and `rulegen verify --db`"
        )
