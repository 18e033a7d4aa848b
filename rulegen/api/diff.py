"""`rulegen.diff`."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Any

from rulegen.api.check import loaded, refuse_bad_effort, refuse_stray_reading, usable
from rulegen.api.data import open_data
from rulegen.errors import RulegenError
from rulegen.proofs.checking import DEFAULT_LIMIT
from rulegen.proofs.comparing import compare, shared_decisions, shared_inputs
from rulegen.proofs.difference import Difference, Move, Ruling, ruling
from rulegen.proofs.probes import Probes
from rulegen.proofs.space import DEFAULT_TIMEOUT
from rulegen.rules.model import RuleSet
from rulegen.saving import PathLike, refuse_to_replace
from rulegen.tables.rows import Rows

if TYPE_CHECKING:
    from rulegen.tables.deciding import Decided


def diff(
    old: RuleSet | PathLike,
    new: RuleSet | PathLike,
    data: object = None,
    *,
    output: PathLike | None = None,
    decision: str | None = None,
    timeout: float = DEFAULT_TIMEOUT,
    limit: int = DEFAULT_LIMIT,
    **reading: Any,
) -> Difference:
    """Prove that two rule sets decide alike (`.same`), or find the regions where they do not.

    With `data`, also count the rows that change; `output` gets those rows, with the old and new outcomes and rules.
    """
    refuse_bad_effort(timeout, limit)
    refuse_stray_reading(data, reading)
    if output is not None and data is None:
        raise RulegenError("-o writes the rows that change, so it needs data: rulegen diff OLD NEW DATA -o FILE")
    refuse_to_replace(output, "table", old, new, data, reading.get("db"))
    before, after = _comparable(old), _comparable(new)
    rows = None if data is None else open_data(data, **reading)
    difference = compare(before, after, timeout, limit, decision)
    if rows is None:
        return difference
    names = shared_decisions(before, after, decision)
    if output is not None:
        _write_changed(rows, before, after, names, output)
    return _with_rows(difference, rows, before, after, names)


def _comparable(rules: RuleSet | PathLike) -> RuleSet:
    """Requirements change no decision, and one that now fails is a good reason to ask what changed."""
    rules = loaded(rules)
    return usable(replace(rules, requirements=()) if rules.requirements else rules)


def _with_rows(difference: Difference, rows: Rows, old: RuleSet, new: RuleSet, names: Sequence[str]) -> Difference:
    probes = Probes(RuleSet(shared_inputs(old, new) or (), ()), [region.condition for region in difference.regions])
    groups = rows.tally([old, new, probes.rules] if difference.regions else [old, new])
    moves: Counter[tuple[str, Ruling, Ruling]] = Counter()
    changed = 0
    for group in groups:
        rulings = [
            (name, ruling(old.decision_named[name], group.fired[0]), ruling(new.decision_named[name], group.fired[1]))
            for name in names
        ]
        moved = {(name, was, now): group.rows for name, was, now in rulings if str(was) != str(now)}
        moves.update(moved)
        changed += group.rows * bool(moved)
    refused = sum(group.rows for group in groups if group.fired[0] is None and group.fired[1] is None)
    inside = probes.count((group.fired[-1], group.rows) for group in groups)
    return replace(
        difference,
        regions=tuple(replace(region, rows=inside[region.condition]) for region in difference.regions),
        rows=sum(group.rows for group in groups),
        refused_rows=refused,
        changed_rows=changed,
        moves=tuple(Move(*move, count) for move, count in moves.most_common()),
    )


def _write_changed(rows: Rows, old: RuleSet, new: RuleSet, names: Sequence[str], output: PathLike) -> None:
    import numpy as np
    import pyarrow as pa

    from rulegen.tables.applying import rule_columns
    from rulegen.tables.writing import Added

    sides = {"old": old, "new": new}
    columns = [
        (f"{name}_{side}{column.name.removeprefix(name).removesuffix('_decided')}", place, column)
        for name in names
        for place, (side, rules) in enumerate(sides.items())
        for column in rule_columns(rules, explain=False)
        if column.decision == name
    ]
    # A number for each outcome, by the position of the rule that gives it; the last is for no rule.
    numbers: dict[str, int] = {}
    codes = {
        (name, place): np.array(
            [
                numbers.setdefault(str(ruling(decision, {name: position})), len(numbers))
                for position in (*range(len(decision.all_rules)), None)
            ]
        )
        for name in names
        for place, decision in enumerate(rules.decision_named[name] for rules in sides.values())
    }

    def add(decided: Sequence[Decided]) -> Added:
        was, now = decided
        changed = np.zeros(len(was.valid), bool)
        for name in names:
            changed |= (was.valid != now.valid) | (codes[name, 0][was.fired[name]] != codes[name, 1][now.fired[name]])
        added = {}
        for heading, place, column in columns:
            fired = decided[place].fired[column.decision]
            added[heading] = column.values.take(pa.array(fired, mask=fired < 0))
        return Added(added, changed)

    rows.write(output, [old, new], add)
