"""Conditions to negation normal form, in which every test compares one name with literals."""

from collections.abc import Iterable, Iterator, Sequence
from datetime import date
from typing import assert_never, cast

from rulegen.rules.conditions import (
    ALWAYS,
    MIRRORED,
    OPPOSITE,
    And,
    Between,
    Compare,
    ComputedTest,
    Condition,
    Member,
    Missing,
    Not,
    Operator,
    Or,
    Positive,
    TextPredicate,
    all_of,
    any_of,
    as_computed,
    each_test,
    is_ordering,
    opposite,
    values_in,
)
from rulegen.rules.evaluator import COMPARISONS
from rulegen.rules.expressions import Call, Expression, Name, Operand, Span
from rulegen.rules.lowering.expressions import ExpressionLowering, unspellable
from rulegen.rules.model import Decision, Rule
from rulegen.rules.printing import condition_text
from rulegen.rules.program import Arm, Atom, ComputedNode, DecisionNode, HitPolicy
from rulegen.rules.terms import Operation, TestPrimitive
from rulegen.rules.types import ValueType, order_between, type_of
from rulegen.rules.values import Value

# Only ever a part of a condition that is being built: `both` and `either` fold it away.
NEVER: Or[Positive] = Or(())
_BOUND = int | float | date


def both(*parts: Positive) -> Positive:
    return NEVER if NEVER in parts else all_of(parts)


def either(*parts: Positive) -> Positive:
    return ALWAYS if ALWAYS in parts else any_of(parts)


class ConditionLowering(ExpressionLowering):
    def condition(self, condition: Condition, negate: bool = False) -> Positive:
        match condition:
            case Compare() | Between() | Member() | Missing():
                if self.types[condition.name].kind == "text" and is_ordering(condition):
                    return self._computed(as_computed(condition), negate)
                return opposite(condition) if negate else condition
            case And() if not negate and len(condition.parts) > 1 and _are_lowered(condition.parts):
                return cast(Positive, condition)  # Most rules are like this, and large files have thousands.
            case And() | Or():
                join = all_of if isinstance(condition, And) != negate else any_of
                return join([self.condition(part, negate) for part in condition.parts])
            case Not():
                return self.condition(condition.part, not negate)
            case ComputedTest():
                return self._computed(condition, negate)
            case _:
                assert_never(condition)

    def comparison(
        self, left: Atom, operator: Operator, right: Atom, order: Sequence[Value] | None, span: Span | None = None
    ) -> Positive:
        """Values are put in `order`, if there is one. Only two literals, or `missing`, give `ALWAYS` or `NEVER`."""
        if left is None or right is None:
            return NEVER
        order = None if operator in ("=", "!=") else order
        if not isinstance(left, Name):
            if isinstance(right, Name):
                return self.comparison(right, MIRRORED[operator], left, order, span)
            ranks = (order.index(left), order.index(right)) if order else (left, right)
            return ALWAYS if COMPARISONS[operator](*ranks) else NEVER
        if order:
            return self._by_rank(left, operator, right, order, span)
        if not isinstance(right, Name) and (operator in ("=", "!=") or not isinstance(right, str)):
            return Compare(left.name, operator, right, span)
        # However two values are compared, it is a test of one sign, so that the proofs see the connection.
        if self._name_of("compare", right, left) in self.nodes:
            return Compare(self._name_of("compare", right, left), MIRRORED[operator], 0, span)
        return Compare(self._test_node("compare", left, right), operator, 0, span)

    def missing(self, atom: Atom, negated: bool = False) -> Positive:
        if isinstance(atom, Name) and self.types[atom.name].optional:
            return Missing(atom.name, negated)
        return ALWAYS if (atom is None) != negated else NEVER

    def failing(self, condition: Positive) -> Positive:
        """Where a condition does not hold. Unlike `not`, that takes in missing values."""
        if isinstance(condition, And | Or):
            return (either if isinstance(condition, And) else both)(*map(self.failing, condition.parts))
        if isinstance(condition, Missing):
            return opposite(condition)
        node = self.nodes.get(condition.name)
        if (
            isinstance(node, ComputedNode)
            and isinstance(node.written, ComputedTest)
            and isinstance(node.term, Operation)
        ):
            is_sign = node.term.primitive == "compare"
            unlike = opposite(condition) if is_sign else Compare(node.name, "=", not values_in(condition)[0])
            return either(unlike, *(self.missing(each) for each in node.term.operands if isinstance(each, Name)))
        return either(opposite(condition), self.missing(Name(condition.name)))

    def _computed(self, test: ComputedTest, negate: bool) -> Positive:
        subject, *arguments = sides = [self.atom(each) for each in (test.subject, *test.arguments)]
        order = order_between(*(type_of(each, self.types) for each in sides if each is not None))
        negated, span = test.negated != negate, test.span

        def compared(operator: Operator, other: Atom) -> Positive:
            return self.comparison(subject, OPPOSITE[operator] if negated else operator, other, order, span)

        match test.predicate:
            case "=" | "!=" | "<" | "<=" | ">" | ">=":
                return compared(test.predicate, arguments[0])
            case "between":
                low, high = arguments
                if isinstance(subject, Name) and isinstance(low, _BOUND) and isinstance(high, _BOUND):
                    return Between(subject.name, low, high, negated, span)
                return (any_of if negated else all_of)([compared(">=", low), compared("<=", high)])
            case "in" | "is missing":
                assert isinstance(subject, Name)
                if test.predicate == "in":
                    return Member(subject.name, _literals(arguments), negated, span)
                return Missing(subject.name, negated, span)
            case "starts with" | "ends with" | "contains":
                assert subject is not None and arguments[0] is not None
                return Compare(self._text_test(test.predicate, subject, arguments[0]), "=", not negated, span)
            case _:
                assert_never(test.predicate)

    def _by_rank(
        self, left: Name, operator: Operator, right: Value | Name, order: Sequence[Value], span: Span | None
    ) -> Positive:
        def passing(other: Value) -> tuple[Value, ...]:
            return tuple(each for rank, each in enumerate(order) if COMPARISONS[operator](rank, order.index(other)))

        if isinstance(right, Name):
            others = [each for each in self.types[right.name].values or order if passing(each)]
            ways = [And((Compare(right.name, "=", each, span), _among(left, passing(each), span))) for each in others]
            if ways:
                return any_of(ways)
        elif passing(right):
            return _among(left, passing(right), span)
        return Member(left.name, tuple(order), True, span)

    def _text_test(self, predicate: TextPredicate, subject: Value | Name, argument: Value | Name) -> str:
        if not (isinstance(subject, Name) and self.types[subject.name].is_list):
            return self._test_node(predicate, subject, argument)
        if (name := self._name_of("includes", subject, argument)) in self.nodes:
            return name
        arms = [
            (self.missing(argument), None),
            *(
                (both(condition, self.comparison(entry, "=", argument, None)), True)
                for condition, entry in self._entries(subject.name)
            ),
        ]
        return self._test_node("includes", subject, argument, _decision(name, "first match", arms, False))

    def define_count(self, name: str, call: Call) -> None:
        (listed,) = call.arguments
        assert isinstance(listed, Name)
        arms = [(both(condition, self.missing(entry, True)), 1) for condition, entry in self._entries(listed.name)]
        self.define(name, Operation("count", (listed,), "integer", False), call, _decision(name, "sum", arms, 0))

    def _entries(self, name: str) -> Iterator[tuple[Positive, Atom]]:
        """Each entry that a list may get, with the condition on which it does."""
        node = (
            self.nodes[name]
            if name in self.nodes
            else next(each for each in self.nodes.values() if name in each.outputs)
        )
        if isinstance(node, ComputedNode):
            assert isinstance(node.term, Name), "only a name can be a list"
            yield from self._entries(node.term.name)
            return
        place = node.outputs.index(name)
        yield from ((arm.condition, arm.outcomes[place]) for arm in node.rules)
        if node.otherwise:
            yield both(*(self.failing(arm.condition) for arm in node.rules)), node.otherwise.outcomes[place]

    def _test_node(
        self, primitive: TestPrimitive, left: Value | Name, right: Value | Name, decision: DecisionNode | None = None
    ) -> str:
        if (name := self._name_of(primitive, left, right)) not in self.nodes:
            optional = any(type_of(each, self.types).optional for each in (left, right))
            result = (
                ValueType("integer", optional, (-1, 0, 1))
                if primitive == "compare"
                else ValueType("boolean", optional, (False, True))
            )
            self.types[name] = result
            term = Operation(primitive, (left, right), result.kind, optional)
            self.define(name, term, self._written(primitive, left, right), decision)
        return name

    def _name_of(self, primitive: TestPrimitive, left: Value | Name, right: Value | Name) -> str:
        return unspellable(condition_text(self._written(primitive, left, right)))

    def _written(self, primitive: TestPrimitive, left: Value | Name, right: Value | Name) -> ComputedTest:
        def operand(atom: Value | Name) -> Operand:
            node = self.nodes.get(atom.name) if isinstance(atom, Name) else None
            return node.written if isinstance(node, ComputedNode) and isinstance(node.written, Expression) else atom

        predicate = "=" if primitive == "compare" else "contains" if primitive == "includes" else primitive
        return ComputedTest(operand(left), predicate, (operand(right),))


def _are_lowered(parts: Iterable[Condition]) -> bool:
    for part in parts:
        if type(part) is Compare:
            if isinstance(part.value, str) and part.operator not in ("=", "!="):
                return False
        elif not isinstance(part, (Member, Missing)):
            return False
    return True


def _among(name: Name, values: tuple[Value, ...], span: Span | None) -> Positive:
    return Compare(name.name, "=", values[0], span) if len(values) == 1 else Member(name.name, values, False, span)


def _literals(atoms: Iterable[Atom]) -> tuple[Value, ...]:
    return tuple(each for each in atoms if each is not None and not isinstance(each, Name))


def _decision(
    name: str, policy: HitPolicy, ways: Sequence[tuple[Positive, Value | None]], default: Value
) -> DecisionNode:
    """A decision that the file does not have."""
    ways = [way for way in ways if way[0] != NEVER]
    ways = ways[: next((place + 1 for place, way in enumerate(ways) if way[0] == ALWAYS), None)]
    if not ways or ways[-1][0] != ALWAYS:
        ways = [*ways, (ALWAYS, default)]
    written = Decision(name, tuple(Rule(*way) for way in ways[:-1]), Rule(*ways[-1]))
    arms = tuple(
        Arm(condition, (outcome,), written.label(place), place, condition, written.all_rules[place])
        for place, (condition, outcome) in enumerate(ways)
    )
    reads = tuple(dict.fromkeys(test.name for condition, _ in ways for test in each_test(condition)))
    return DecisionNode(name, policy if len(arms) > 1 else "first match", arms, arms[-1], (name,), reads, written)
