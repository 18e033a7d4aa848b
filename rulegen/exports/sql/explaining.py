"""The columns that `apply --explain` adds, as a SELECT gives them."""

from collections.abc import Callable, Container

from rulegen.exports.sql.steps import Explanation
from rulegen.rules.rule_set import RuleSet


def explanations(
    rules: RuleSet, decisions: Container[str], named: Callable[[str], str] = str
) -> dict[str, list[Explanation]]:
    # It loads Arrow, which no other export needs.
    from rulegen.tables.apply.added_columns import RuleColumn, added_columns

    found: dict[str, list[Explanation]] = {}
    for each in added_columns(rules, explain=True):
        if isinstance(each, RuleColumn) and each.decision in decisions and each.name != f"{each.decision}_rule":
            found.setdefault(each.decision, []).append(Explanation(named(each.name), each.values.to_pylist()))
    return found
