"""Tests on one name, and their combinations."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from typing import Literal, NamedTuple

from rulegen.rules.values import Value

Operator = Literal["=", "!=", "<", "<=", ">", ">="]
OPPOSITE: dict[Operator, Operator] = {"=": "!=", "!=": "=", "<": ">=", ">=": "<", ">": "<=", "<=": ">"}


class Span(NamedTuple):
    """A place in a rule file: line and column from 1, and offsets into its text."""

    line: int
    column: int
    start: int
    end: int


@dataclass(frozen=True, slots=True)
class Compare:
    name: str
    operator: Operator
    value: Value
    span: Span | None = field(default=None, compare=False, repr=False)


@dataclass(frozen=True, slots=True)
class Between:
    name: str
    low: Value
    high: Value
    negated: bool = False
    span: Span | None = field(default=None, compare=False, repr=False)


@dataclass(frozen=True, slots=True)
class Member:
    name: str
    values: tuple[Value, ...]
    negated: bool = False
    span: Span | None = field(default=None, compare=False, repr=False)


@dataclass(frozen=True, slots=True)
class Missing:
    name: str
    negated: bool = False
    span: Span | None = field(default=None, compare=False, repr=False)


@dataclass(frozen=True, slots=True)
class And:
    parts: tuple["Condition", ...]


@dataclass(frozen=True, slots=True)
class Or:
    parts: tuple["Condition", ...]


@dataclass(frozen=True, slots=True)
class Not:
    part: "Condition"


Test = Compare | Between | Member | Missing
Condition = Test | And | Or | Not

# The condition of `otherwise`. The language has no spelling for it.
ALWAYS = And(())


def conjuncts(condition: Condition) -> tuple[Condition, ...]:
    """The parts that must all hold."""
    return condition.parts if isinstance(condition, And) else (condition,)


def all_of(parts: Iterable[Condition]) -> Condition:
    """The parts joined by `and`, flattened as the parser would."""
    flat = [each for part in parts for each in conjuncts(part)]
    return flat[0] if len(flat) == 1 else And(tuple(flat))


def any_of(parts: Iterable[Condition]) -> Condition:
    """The parts joined by `or`, flattened as the parser would."""
    flat = [each for part in parts for each in (part.parts if isinstance(part, Or) else (part,))]
    return flat[0] if len(flat) == 1 else Or(tuple(flat))


def without_not(condition: Condition, negate: bool = False) -> Condition:
    """The same condition with every `not` pushed down into its tests, which is what `not` means."""
    if isinstance(condition, Not):
        return without_not(condition.part, not negate)
    if isinstance(condition, And | Or):
        join = all_of if isinstance(condition, And) != negate else any_of
        return join(without_not(part, negate) for part in condition.parts)
    if not negate:
        return condition
    if isinstance(condition, Compare):
        return replace(condition, operator=OPPOSITE[condition.operator])
    return replace(condition, negated=not condition.negated)


def each_test(condition: Condition) -> Iterator[Test]:
    """The tests as written, left to right."""
    waiting = [condition]
    while waiting:
        part = waiting.pop()
        if isinstance(part, (And, Or)):
            waiting.extend(reversed(part.parts))
        elif isinstance(part, Not):
            waiting.append(part.part)
        else:
            yield part


def values_in(test: Test) -> tuple[Value, ...]:
    if isinstance(test, Compare):
        return (test.value,)
    if isinstance(test, Between):
        return (test.low, test.high)
    return test.values if isinstance(test, Member) else ()


def size(condition: Condition) -> int:
    """How many tests a reader meets. `between` is two bounds, so it counts twice."""
    return sum(2 if isinstance(test, Between) else 1 for test in each_test(condition))
