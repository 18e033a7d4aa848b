"""`rulegen.explain`."""

from collections.abc import Mapping
from typing import Any

from rulegen.api.check import refuse_stray_reading, usable
from rulegen.errors import InvalidRecord, RulegenError, nearest
from rulegen.expert.answers import known_facts, typed
from rulegen.expert.case import Case
from rulegen.expert.explaining import explanation_of
from rulegen.expert.explanation import Explanation
from rulegen.notices import listed, warn
from rulegen.proofs.space import Space
from rulegen.rules.model import Decision, RuleSet
from rulegen.rules.records import Facts, as_kind
from rulegen.rules.spelling import name_text, value_text
from rulegen.rules.values import Value
from rulegen.saving import PathLike


def explain(
    rules: RuleSet | PathLike,
    record: Mapping[str, object] | None = None,
    *,
    data: object = None,
    row: int | None = None,
    want: Value | None = None,
    decision: str | None = None,
    **reading: Any,
) -> Explanation:
    """Decide one record and say how, with the smallest change that gives another outcome, or the one in `want`.

    An input that `record` leaves out is unknown, and one that is `None` is missing. With `data`, the record is that
    `row`, counted from 1, and the values in `record` replace the row's.
    """
    refuse_stray_reading(data, reading)
    if (data is None) != (row is None):
        raise RulegenError("--data and --row go together: give the table, and the row's number, counted from 1")
    checked = usable(rules)
    goal = checked.goal(decision)
    wanted = None if want is None else _outcome(checked, goal, want)
    given = {} if record is None else dict(record)
    known = known_facts(checked, given)
    if row is not None:
        known = _row_facts(checked, data, row, known, reading)
    _warn_of_misspellings(checked, given, known)
    space = Space(checked)
    return explanation_of(Case(space, space.ladders[goal.name], known), wanted)


def _outcome(rules: RuleSet, goal: Decision, want: Value) -> Value:
    outcomes = rules.outcomes(goal)
    value = typed(goal.kind, outcomes, want, "want") if isinstance(want, str) else as_kind(goal.kind, want)
    if value is None or value not in outcomes:
        choices = listed(list(map(value_text, outcomes)), "or")
        raise RulegenError(f"{name_text(goal.name)} is never {value_text(want)}; --want takes {choices}")
    return value


def _row_facts(rules: RuleSet, data: object, row: int, instead: Facts, reading: dict[str, Any]) -> Facts:
    from rulegen.api.data import open_data

    rows = open_data(data, **reading)
    cells = rows.record(row, rules)
    try:
        return known_facts(rules, cells | instead)
    except InvalidRecord as error:
        raise InvalidRecord(f"{rows.name}, row {row}: {error}; give another value as name=value") from None


def _warn_of_misspellings(rules: RuleSet, given: Mapping[str, object], known: Facts) -> None:
    """A record may hold other columns, but one that is nearly an absent input was probably meant for it."""
    unknown = [name for name in rules.input_named if name not in known]
    for name in given:
        if name not in known and (meant := nearest(str(name), unknown)):
            warn(f"no input is named `{name}`; did you mean `{meant}`?")
