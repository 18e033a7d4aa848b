"""The "how" and "why not" traces of a rule-based expert system, as data and as text."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from datetime import date

from rulegen.notices import listed
from rulegen.proofs.wording import outcome_text
from rulegen.rules.model import Policy
from rulegen.rules.spelling import name_text, value_text, visible
from rulegen.rules.values import Result, Value

_REASONS_SHOWN = 30


def result_text(value: Result, is_undecided: bool = False) -> str:
    return "missing" if value is None and not is_undecided else outcome_text(value)


def equation(name: str, value: Result, is_undecided: bool = False) -> str:
    return stated(name_text(name), value, is_undecided)


def stated(expression: str, value: Result, is_undecided: bool = False) -> str:
    return f"{expression} {'is' if value is None else '='} {result_text(value, is_undecided)}"


def equations(values: Mapping[str, Result]) -> list[str]:
    return [equation(name, value) for name, value in values.items()]


@dataclass(frozen=True)
class Range:
    """Proved bounds. `None` is no bound."""

    low: Value | None
    high: Value | None
    may_be_missing: bool

    def __str__(self) -> str:
        low, high = (None if end is None else value_text(end) for end in (self.low, self.high))
        above, below = ("later", "earlier") if isinstance(self.low or self.high, date) else ("more", "less")
        if low and high:
            text = low if low == high else f"from {low} to {high}"
        else:
            text = f"{low} or {above}" if low else f"{high} or {below}" if high else "one of many values"
        return f"{text}, or missing" if self.may_be_missing else text


@dataclass(frozen=True)
class Firing:
    rule: str
    line: int | None
    text: str
    # What is known of the names that the rule reads.
    values: dict[str, Result]
    because: str | None
    evidence: str | None
    # What is known of the expressions that it tests, by their text, and of what it gives each output.
    computed: dict[str, Result]
    gives: dict[str, Result]
    # Whether it is proved to fire, whatever the unknown inputs are.
    is_certain: bool
    # Where it was imported from a grid, the address of its cell.
    cell: str | None = None


@dataclass(frozen=True)
class Miss:
    """A rule that could have changed the outcome, and why it did not fire."""

    rule: str
    reason: str


@dataclass(frozen=True)
class Step:
    """One decision. Where inputs are unknown, `fired` has every rule that may fire."""

    # The first of its outputs that is settled.
    decision: str
    outcome: Result
    fired: tuple[Firing, ...]
    more_may_fire: bool
    not_fired: tuple[Miss, ...]
    policy: Policy
    # All its outputs that are settled.
    outcomes: dict[str, Result]
    may_match_none: bool
    # A sum or a list is shown before it is settled, once some of its parts are.
    is_settled: bool
    range: Range | None

    @property
    def collects(self) -> bool:
        return self.policy in ("sum", "all matches")

    @property
    def is_unmatched(self) -> bool:
        return not self.fired and not self.collects

    @property
    def reasons(self) -> list[str]:
        """The `because` texts that hold whatever the unknown inputs are."""
        texts = list(dict.fromkeys(each.because for each in self.fired if each.is_certain or not self.collects))
        is_sure = self.collects or not (len(texts) > 1 or self.more_may_fire or self.may_match_none)
        return [text for text in texts if text and is_sure]

    def lines(self) -> list[str]:
        lines = [self._heading()]
        for each in self.fired:
            if each.is_certain or not self.collects:
                lines += self._firing_lines(each)
        if self.collects and (doubtful := [each.rule for each in self.fired if not each.is_certain]):
            lines.append(f"  perhaps {listed(doubtful)}, depending on the unknown inputs")
        alike = defaultdict(list)
        for miss in self.not_fired:
            alike[miss.reason].append(miss.rule)
        groups = list(alike.items())
        lines += [f"  not {listed(rules, 'or')}: {reason}" for reason, rules in groups[:_REASONS_SHOWN]]
        if rest := sum(len(rules) for _, rules in groups[_REASONS_SHOWN:]):
            lines.append(f"  nor {rest:,} more, which `rulegen explain --json` lists")
        return lines

    def _heading(self) -> str:
        if not self.is_settled:
            return f"{name_text(self.decision)} is not settled" + (f", but is {self.range}" if self.range else "")
        results = listed([equation(*each, self.is_unmatched) for each in self.outcomes.items()], most=None)
        labels = [each.rule for each in self.fired]
        if not labels:
            return f"{results} as no rule matches"
        if self.collects:
            if not all(each.is_certain for each in self.fired):
                return f"{results}, whatever the unknown inputs are"
            return f"{results} by {'adding' if self.policy == 'sum' else 'listing'} {listed(labels)}"
        labels += ["another"] * self.more_may_fire + ["no rule"] * self.may_match_none
        cause = f"{results} by {listed(labels, 'or')}"
        if self.policy in ("highest", "lowest") and labels != ["otherwise"]:
            cause += f", the {self.policy} that matches"
        return f"{cause}, whatever the unknown inputs are" if len(labels) > 1 else cause

    def _firing_lines(self, firing: Firing) -> Iterator[str]:
        label = "" if firing.rule == firing.text.partition(" ")[0] else f"{firing.rule}: "
        yield f"  {label}{firing.text}{_place(firing.line, firing.cell)}"
        details = {
            "with": ", ".join(equations(firing.values)),
            "so": ", ".join(stated(*each) for each in firing.computed.items()),
            "adds": ", ".join(self._parts(firing)) if self.collects else None,
            "because": firing.because,
            "evidence": firing.evidence,
        }
        yield from (f"    {word}: {visible(detail)}" for word, detail in details.items() if detail)

    def _parts(self, firing: Firing) -> Iterator[str]:
        for name, value in firing.gives.items():
            part = "nothing" if value is None and self.policy == "all matches" else result_text(value)
            yield part if list(firing.gives) == [self.decision] else f"{part} to {name_text(name)}"


@dataclass(frozen=True)
class Computation:
    """A `let`, with what is known of the names that it reads."""

    name: str
    value: Result
    line: int | None
    text: str
    values: dict[str, Result]
    cell: str | None = None

    def lines(self) -> Iterator[str]:
        result = equation(self.name, self.value)
        yield (result if self.text == result_text(self.value) else f"{result} by {self.text}") + _place(
            self.line, self.cell
        )
        if self.values:
            yield f"  with: {', '.join(equations(self.values))}"


def _place(line: int | None, cell: str | None) -> str:
    return f"  (cell {visible(cell)})" if cell else f"  (line {line})" if line else ""
