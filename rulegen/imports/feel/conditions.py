"""FEEL's tests and its three-valued logic, as conditions. Where engines differ, this follows Drools."""

from collections.abc import Collection, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, cast

from rulegen.imports.decision_tables.logic import NEVER, both, compared, either, fails, is_missing, within
from rulegen.imports.feel.meanings import Given, Meaning, Truth, Unsayable
from rulegen.imports.feel.syntax import FeelError, Node, one_line, shortened
from rulegen.rules.conditions import ALWAYS, ComputedTest, Condition, Operator, TextPredicate, size, without_not
from rulegen.rules.expressions import Call, Expression, Name, Operand
from rulegen.rules.model import Outcome
from rulegen.rules.values import KIND_NAMES

if TYPE_CHECKING:
    from rulegen.imports.feel.values import Translator

MOST_TESTS = 20_000
_TEXT_TESTS = ("starts with", "ends with", "contains")
_LOGIC = ("disjunction", "conjunction", "comparison", "between", "membership", "instance")


def cell(at: "Translator", subject: Meaning | Unsayable, title: str, text: str, aliases: Collection[str]) -> Condition:
    """Where an input entry matches. `title` is its column's expression, for which `aliases` such as `?` stand."""
    if text.strip() in ("", "-"):
        return ALWAYS
    tests, negated = alternatives_of(at, text)
    try:
        if isinstance(subject, Unsayable):
            raise Unsayable(str(subject))
        inner = replace(at, scope={**dict.fromkeys(aliases, subject), **at.scope})
        matches = either(_entry(inner, subject, title, test, aliases) for test in tests)
    except Unsayable as reason:
        return compared(at.opaque(f"{title} in ({one_line(text)})", "boolean", reason), "=", True, at.span)
    # Null matches no other value, so it matches every `not(...)` that does not list it.
    return fails(matches) if negated else matches


def alternatives_of(at: "Translator", text: str) -> tuple[Sequence[Node], bool]:
    """A cell's tests, and whether `not(...)` is round them."""
    first, *others = tests = at.session.parser.tests(text)
    if not others and first.kind == "call" and first.parts[0].text == "not":
        return first.parts[1:], True
    return tests, False


def allowed(at: "Translator", subject: Outcome, text: str, or_null: bool = False) -> Condition:
    return either([cell(at, subject, "?", text, "?"), is_missing(subject, at.span) if or_null else NEVER])


def _entry(at: "Translator", subject: Meaning, title: str, test: Node, aliases: Collection[str]) -> Condition:
    if any(each.kind == "name" and each.text in aliases for each in test.walk()):
        # One text in two columns is two values.
        return truth(replace(at, owner=f"{title} in {at.owner}" if at.owner else title), test).true
    return _matches(at, subject, test).true


def truth(at: "Translator", node: Node) -> Truth:
    try:
        meaning = at.meaning(node, "boolean")
        if isinstance(meaning, Truth):
            return meaning
        value = at.outcome(meaning, "boolean")
    except Unsayable as reason:
        value = at.opaque(node.text, "boolean", reason)
    return _boolean(at, value, node.text)


def _boolean(at: "Translator", value: Outcome, text: str) -> Truth:
    return Truth(compared(value, "=", True, at.span), compared(value, "=", False, at.span), text)


def truth_of(at: "Translator", node: Node) -> Truth | None:
    """`None` unless the expression is a test, or made of tests."""
    function = node.parts[0].text if node.kind == "call" and node.parts[0].text not in at.scope else None
    if node.kind not in _LOGIC and function not in ("not", "list contains", *_TEXT_TESTS):
        return None
    try:
        found = _called(at, function, node.parts[1:]) if function else _logic(at, node)
    except Unsayable as reason:
        return _boolean(at, at.opaque(node.text, "boolean", reason), node.text)
    if size(found.true) + size(found.false) > MOST_TESTS:
        raise FeelError(f"this makes over {MOST_TESTS:,} tests")
    return replace(found, text=node.text)


def _logic(at: "Translator", node: Node) -> Truth:
    if node.kind == "instance":
        raise Unsayable("the language has no `instance of`")
    if node.kind in ("disjunction", "conjunction"):
        parts = [truth(at, part) for part in node.parts]
        return _any(parts) if node.kind == "disjunction" else _not(_any([_not(part) for part in parts]))
    try:
        subject = at.meaning(node.parts[0])
    except Unsayable as reason:
        subject = _opaque_like(at, node.parts[0], node.parts[1], reason)
    if node.kind == "comparison":
        return _comparison(at, subject, node.tokens[0], node.parts[1])
    if node.kind == "between":
        return _interval(at, subject, node.parts[1], node.parts[2], (True, True))
    return _matches(at, subject, node.parts[1])


def _opaque_like(at: "Translator", node: Node, other: Node, reason: Unsayable) -> Meaning:
    """An opaque value that has the type of what it is compared with."""
    if not reason.is_value or (kind := at.builder.kind_of(at.value(other))) is None:
        raise reason
    return at.opaque(node.text, kind, reason)


def _any(parts: Sequence[Truth]) -> Truth:
    return Truth(either(part.true for part in parts), both(part.false for part in parts), "")


def _not(part: Truth) -> Truth:
    return Truth(part.false, part.true, "")


def _called(at: "Translator", function: str, arguments: Sequence[Node]) -> Truth:
    if len(arguments) != (1 if function == "not" else 2) or any(each.kind == "named" for each in arguments):
        raise Unsayable(f"the language has no such form of `{function}`")
    if function == "not":
        return _not(truth(at, arguments[0]))
    if function == "list contains":
        if arguments[0].kind != "list" and not at.listing(arguments[0]):
            raise Unsayable("the language has no lists as inputs")
        return _matches(at, at.meaning(arguments[1]), arguments[0])
    subject, part = (at.value(each, "text") for each in arguments)
    if arguments[1].kind == "string" and part is None:
        return Truth(is_missing(subject, at.span, negated=True), NEVER, "")
    return _contains(at, subject, cast(TextPredicate, function), part)


def _contains(at: "Translator", subject: Outcome, predicate: TextPredicate, part: Outcome) -> Truth:
    if subject is None or part is None:
        return Truth(NEVER, NEVER, "")
    test = ComputedTest(subject, predicate, (part,), False, at.span)
    return Truth(test, without_not(test, negate=True), "")


def _matches(at: "Translator", subject: Meaning, test: Node) -> Truth:
    if test.kind == "unary":
        return _comparison(at, subject, test.tokens[0], test.parts[0])
    if test.kind == "interval":
        return _interval(at, subject, test.parts[0], test.parts[1], (test.tokens[0] == "[", test.tokens[-1] == "]"))
    if test.kind in ("group", "list"):
        return _any([_matches(at, subject, part) for part in test.parts])
    if listing := at.listing(test):
        return _contains(at, listing, "contains", at.outcome(subject, at.builder.kind_of(listing)))
    return _comparison(at, subject, "=", test)


def _comparison(at: "Translator", subject: Meaning, sign: str, other: Node) -> Truth:
    if sign == "!=":
        return _not(_comparison(at, subject, "=", other))
    if sign in ("=", "=="):
        equal = _equal(at, subject, other)
        return Truth(equal, fails(equal), "")
    left, (right,) = _ordered(at, subject, [other])
    holds = compared(left, cast(Operator, sign), right, at.span)
    return Truth(holds, _opposite(holds, left, right), "")


def _interval(at: "Translator", subject: Meaning, low: Node, high: Node, closed: tuple[bool, bool]) -> Truth:
    value, (first, last) = _ordered(at, subject, [low, high])
    holds = within(value, first, last, closed, at.span)
    return Truth(holds, _opposite(holds, value, first, last), "")


def _opposite(holds: Condition, *sides: Outcome) -> Condition:
    return NEVER if None in sides else without_not(holds, negate=True)


def _equal(at: "Translator", subject: Meaning, other: Node) -> Condition:
    """Null equals null, and nothing else."""
    if isinstance(subject, Truth) and other.kind in ("true", "false", "null"):
        neither = both([fails(subject.true), fails(subject.false)])
        return {"true": subject.true, "false": subject.false}.get(other.kind, neither)
    if isinstance(subject, bool) and isinstance(meaning := at.meaning(other, "boolean"), Truth):
        return meaning.true if subject else meaning.false
    if isinstance(subject, Given) and other.kind == "null" and not subject.type.components:
        return is_missing(at.declared(subject), at.span)
    left, (right,) = _alike(at, subject, [other])
    lacking = both([is_missing(left, at.span), is_missing(right, at.span)])
    return either([compared(left, "=", right, at.span), lacking])


def _alike(at: "Translator", subject: Meaning, others: Sequence[Node]) -> tuple[Outcome, list[Outcome]]:
    left = at.outcome(subject)
    if isinstance(left, Name) and left.name in at.builder.lists:
        raise Unsayable("the language does not compare whole lists")
    kind, values = at.builder.kind_of(left), []
    for other in others:
        values.append(value := at.value(other, kind))
        own = at.builder.kind_of(value)
        if kind and own and own != kind:
            raise FeelError(f"`{shortened(other.text)}` is {KIND_NAMES[own]}, but is compared with {KIND_NAMES[kind]}")
        kind = kind or own
    at.builder.expect(left, kind)
    return left, values


def _ordered(at: "Translator", subject: Meaning, others: Sequence[Node]) -> tuple[Outcome, list[Outcome]]:
    left, values = _alike(at, subject, others)
    sides: list[Operand] = [each for each in (left, *values) if isinstance(each, Expression)]
    for side in sides:
        at.builder.expect(side, "number")
        # There the language would go by the order of the decision's outcomes.
        if at.builder.kind_of(side) == "text" and not at.builder.outputs.isdisjoint(_may_be(side)):
            raise Unsayable("the language does not put a decision's outcomes in alphabetical order")
    return left, values


def _may_be(operand: Operand) -> list[str]:
    """The names whose own value it may have."""
    if isinstance(operand, Call) and operand.function == "coalesce":
        return [name for each in operand.arguments for name in _may_be(each)]
    return [operand.name] if isinstance(operand, Name) else []
