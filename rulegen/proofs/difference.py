"""How two rule sets differ in behaviour, as data and as text."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from typing import NamedTuple

from rulegen.language.diagnostics import facts_json, facts_text
from rulegen.notices import counted, listed
from rulegen.proofs.declarations import InputChange
from rulegen.proofs.regions import region_text
from rulegen.proofs.wording import outcome_text
from rulegen.rules.conditions import Condition
from rulegen.rules.model import Decision
from rulegen.rules.printing import condition_text
from rulegen.rules.records import Facts
from rulegen.rules.spelling import name_text
from rulegen.rules.values import Value

_MOVES_SHOWN = 20


class Ruling(NamedTuple):
    """What one file makes of a record. Outcome and rule are `None` if it is undecided or not valid."""

    outcome: Value | None = None
    rule: str | None = None
    valid: bool = True

    def __str__(self) -> str:
        """Equal for two rulings exactly when they decide alike: `true` is not `1`."""
        return outcome_text(self.outcome) if self.valid else "invalid"


def ruling(decision: Decision, fired: Mapping[str, int | None] | None) -> Ruling:
    if fired is None or (position := fired[decision.name]) is None:
        return Ruling(valid=fired is not None)
    return Ruling(decision.all_rules[position].outcome, decision.label(position))


@dataclass(frozen=True)
class Region:
    """Records that all change from one outcome to another. The rules are those that decide the example."""

    decision: str
    old: Ruling
    new: Ruling
    condition: Condition
    example: Facts
    rows: int | None = None


@dataclass(frozen=True)
class Move:
    """Rows of the data whose outcome changes, from one old rule to one new rule."""

    decision: str
    old: Ruling
    new: Ruling
    rows: int


@dataclass(frozen=True)
class Difference:
    inputs: tuple[InputChange, ...] = ()
    # Final decisions that the other file does not make.
    removed: tuple[str, ...] = ()
    added: tuple[str, ...] = ()
    # The decisions that both files make: proved alike, changed in `regions`, out of time, or with no record to share.
    alike: tuple[str, ...] = ()
    regions: tuple[Region, ...] = ()
    unproved: tuple[str, ...] = ()
    incomparable: tuple[str, ...] = ()
    # Decisions that change in more regions than are listed.
    more: tuple[str, ...] = ()
    # With data: all its rows, those that change, those that both files refuse, and the moves, commonest first.
    rows: int | None = None
    changed_rows: int | None = None
    refused_rows: int | None = None
    moves: tuple[Move, ...] = ()

    @property
    def same(self) -> bool:
        """Whether it is proved that the files accept the same records and decide each alike."""
        return not (self.inputs or self.removed or self.added or self.regions or self.unproved or self.incomparable)

    def __str__(self) -> str:
        blocks = [list(self._declaration_lines()), *map(self._region_lines, self._changed), list(self._row_lines())]
        return "\n\n".join("\n".join(block) for block in ([*self._verdict_lines()], *blocks) if block)

    def as_json(self) -> dict[str, object]:
        regions = [
            _change_json(each) | {"region": condition_text(each.condition), "example": facts_json(each.example)}
            for each in self.regions
        ]
        return {
            "same": self.same,
            "inputs": [each.as_json() for each in self.inputs],
            **{key: list(getattr(self, key)) for key in ("removed", "added", "alike", "unproved", "incomparable")},
            "regions": regions,
            "more": list(self.more),
            "rows": self.rows,
            "changed_rows": self.changed_rows,
            "refused_rows": self.refused_rows,
            "moves": list(map(_change_json, self.moves)),
        }

    @property
    def _changed(self) -> list[str]:
        return list(dict.fromkeys(region.decision for region in self.regions))

    def _verdict_lines(self) -> Iterator[str]:
        if self.same:
            yield f"Proved: the two files decide {_names(self.alike)} alike for every record."
        elif self.alike:
            yield f"Proved: the two files decide {_names(self.alike)} alike for every record that both accept."
        if self.unproved:
            yield f"Not proved: time ran out for {_names(self.unproved)}; allow more seconds with --timeout."
        if self.incomparable:
            yield f"Not compared: {_names(self.incomparable)}, as an input has no value that both files accept."

    def _declaration_lines(self) -> Iterator[str]:
        yield from map(str, self.inputs)
        yield from (f"decision {name_text(name)} is gone" for name in self.removed)
        yield from (f"decision {name_text(name)} is new" for name in self.added)

    def _region_lines(self, decision: str) -> list[str]:
        regions = [region for region in self.regions if region.decision == decision]
        lines = [f"{name_text(decision)} changes in {counted(len(regions), 'region')}:"]
        for region in regions:
            lines.append(f"  {region.old} -> {region.new} for: {region_text(region.condition)}")
            lines.append(f"    example: {facts_text(region.example) or 'any record'} ({_rules(region)})")
            if region.rows is not None:
                lines.append(f"    rows in the data: {region.rows:,}")
        return lines + ["  ... and in more; --limit 0 lists them all"] * (decision in self.more)

    def _row_lines(self) -> Iterator[str]:
        if self.rows is None:
            return
        yield f"Changed: {self.changed_rows:,} of {counted(self.rows, 'row')}."
        if self.refused_rows:
            yield f"Not compared, as both files refuse them: {counted(self.refused_rows, 'row')}; `apply` says why."
        totals: Counter[tuple[str, str, str]] = Counter()
        for move in self.moves:
            totals[move.decision, str(move.old), str(move.new)] += move.rows
        for key, rows in totals.most_common():
            yield f"  {name_text(key[0])} {key[1]} -> {key[2]}: {counted(rows, 'row')}"
            moves = [move for move in self.moves if (move.decision, str(move.old), str(move.new)) == key]
            yield from (f"    {_rules(move)}: {move.rows:,}" for move in moves[:_MOVES_SHOWN])
            if rest := moves[_MOVES_SHOWN:]:
                yield f"    other rules, which --json lists: {sum(move.rows for move in rest):,}"


def _names(names: Iterable[str]) -> str:
    return listed(list(map(name_text, names)))


def _rules(change: Region | Move) -> str:
    return f"{change.old.rule or 'no rule'} -> {change.new.rule or 'no rule'}"


def _change_json(change: Region | Move) -> dict[str, object]:
    old, new = (facts_json(each._asdict()) for each in (change.old, change.new))
    return {"decision": change.decision, "old": old, "new": new, "rows": change.rows}
