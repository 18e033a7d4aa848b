"""A relation with the decisions of some rule sets added, as one subquery."""

from collections.abc import Sequence

from rulegen.engines.books.cells import cells_of, fetched_types
from rulegen.engines.books.relation import Relation
from rulegen.errors import RulegenError
from rulegen.exports.sql import Added, deciding_select
from rulegen.notices import warn
from rulegen.rules.model import RuleSet
from rulegen.rules.spelling import value_text, visible
from rulegen.tables.deciding import inputs_to_read
from rulegen.tables.spellings import mended

_ROWS_LOOKED_AT = 10_000


class Deciding:
    """`source` has the relation's columns (or the inputs and `others`), and each rule set's `added`."""

    def __init__(self, relation: Relation, rule_sets: Sequence[RuleSet], others: Sequence[str] | None = None) -> None:
        dialect = relation.dialect
        columns = [relation.columns(list(rules.input_named)) for rules in rule_sets]
        for declared in (each for rules in rule_sets for each in rules.inputs):
            relation.refuse_text_for(declared)
        self.source = relation.source
        if others is not None:
            needed = dict.fromkeys(sql for each in (*columns, relation.columns(others)) for sql in each.values())
            self.source = f"(SELECT {', '.join(needed) or '1 AS one'} FROM {relation.source} t)"
        self.added: list[Added] = []
        prefix = "rulegen_"
        while any(name.lower().startswith(prefix) for name in relation.names):
            prefix += "x"
        for number, (rules, named) in enumerate(zip(rule_sets, columns, strict=True)):
            if dialect.most_rules and max(len(each.rules) for each in rules.decisions) > dialect.most_rules:
                raise RulegenError(f"{dialect.title} cannot run a decision of over {dialect.most_rules:,} rules")
            outcomes, fired = (
                {name: f"{prefix}{number}_{role}_{place}" for place, name in enumerate(rules.decision_named)}
                for role in ("outcome", "fired")
            )
            self.added.append(Added(f"{prefix}{number}_problem", outcomes, fired))
            self.source = f"(\n{deciding_select(rules, dialect, self.source, self.added[-1], named)}\n)"
        _warn_of_near_misses(relation, rule_sets)

    @property
    def marks(self) -> list[str]:
        """For each rule set in turn: its problem column, then where each of its decisions fired."""
        return [name for added in self.added for name in (added.problem, *added.fired.values())]


def _warn_of_near_misses(relation: Relation, rule_sets: Sequence[RuleSet]) -> None:
    """An engine takes text as it is, so `North` is not the `north` that the rules name."""
    texts = {each.name: each for rules in rule_sets for each in inputs_to_read(rules) if each.kind == "text"}
    if not texts:
        return
    cells = cells_of(relation, list(texts.values()))
    columns = ", ".join(f"{each.value} AS c{place}" for place, each in enumerate(cells))
    sql = f"SELECT {columns} FROM {relation.source} t LIMIT {_ROWS_LOOKED_AT}"
    first = relation.fetch(sql, fetched_types(relation.dialect, cells))
    for column, declared in zip(first.columns, texts.values(), strict=True):
        given = sorted(filter(None, column.cast("string").unique().to_pylist()))
        for text, meant in list(mended(given, list(map(str, declared.choices or ())), keep_case=False).items())[:1]:
            warn(
                f"{relation.name}, column `{visible(declared.name)}`: {value_text(text)} differs from the rules' "
                f"{value_text(meant)} only by case or spaces, and is taken as it is"
            )
