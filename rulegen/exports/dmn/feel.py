"""Expressions and conditions in FEEL."""

import re
from collections.abc import Mapping
from datetime import date
from decimal import Decimal
from typing import assert_never

from rulegen.errors import RulegenError
from rulegen.exports.dmn.library import NAMES
from rulegen.rules.conditions import (
    OPPOSITE,
    And,
    ComputedTest,
    Condition,
    Not,
    Operator,
    Or,
    as_computed,
    without_not,
)
from rulegen.rules.evaluator import COMPARISONS
from rulegen.rules.expressions import Arithmetic, Call, Expression, Name, Negative, Operand, operands_of
from rulegen.rules.model import Let, Outcome, Statements
from rulegen.rules.printing import expression_text
from rulegen.rules.spelling import plain_text
from rulegen.rules.types import order_between, type_of, types_of
from rulegen.rules.values import Value

_LONGEST = 50_000
_FORMS = {
    "abs": "abs({})",
    "min": "min({})",
    "max": "max({})",
    "floor": "floor({})",
    "ceiling": "ceiling({})",
    "length": "string length({})",
    "count": "count({})",
    "years": "years and months duration({}).years",
    "year": "{}.year",
    "month": "{}.month",
}


def literal(value: Value | None) -> str:
    if isinstance(value, str):
        escaped = value.replace("\\", "\\\\").replace('"', '\\"')
        return (
            '"' + re.sub("[\0-\x1f\x7f-\x9f\u2028\u2029\ufffe\uffff]", lambda at: f"\\u{ord(at[0]):04x}", escaped) + '"'
        )
    if isinstance(value, date):
        return f'date("{value.isoformat()}")'
    if isinstance(value, float):
        return format(Decimal(repr(value)), "f") + ".0" * value.is_integer()
    return "null" if value is None else plain_text(value)


def sorts_alike(text: Outcome) -> bool:
    """Java orders text by UTF-16 units, which agrees with code points beside a literal that has none above U+D7FF."""
    return isinstance(text, str) and max(text) < "\ud800"


class FeelWriter:
    def __init__(self, rules: Statements, references: Mapping[str, str], in_decimals: bool) -> None:
        """`in_decimals` accepts FEEL's arithmetic where it may differ from that of doubles."""
        self._types, self._references, self._in_decimals = types_of(rules), references, in_decimals
        self._whole = {
            each.name
            for each in rules.inputs
            if each.kind == "integer" or (each.choices and all(isinstance(value, int) for value in each.choices))
        }
        for step in rules.steps:
            for place, name in enumerate(step.names):
                given = (
                    [step.expression] if isinstance(step, Let) else [each.outcomes[place] for each in step.all_rules]
                )
                self._whole.update([name] if all(map(self.is_whole, given)) else [])

    def is_whole(self, operand: Outcome) -> bool:
        """On whole numbers, doubles and decimals agree."""
        if not isinstance(operand, Expression):
            return not isinstance(operand, float)
        if isinstance(operand, Name):
            return operand.name in self._whole
        if isinstance(operand, Call) and operand.function not in ("abs", "min", "max", "coalesce"):
            return operand.function != "round" or len(operand.arguments) == 1
        is_division = isinstance(operand, Arithmetic) and operand.sign == "/"
        return not is_division and all(map(self.is_whole, operands_of(operand)))

    def needs_doubles(self, *operands: Outcome) -> bool:
        return not (self._in_decimals or all(map(self.is_whole, operands)))

    def value(self, operand: Outcome) -> str:
        if not isinstance(operand, Expression):
            return literal(operand)
        parts = [self._bracketed(each) for each in operands_of(operand)]
        if sum(map(len, parts)) > _LONGEST:
            raise RulegenError(f"`{expression_text(operand)}` grows too long in FEEL; name some of it with `let`")
        match operand:
            case Name():
                return self._references[operand.name]
            case Negative():
                return self._guarded(f"-{parts[0]}", operand, parts)
            case Arithmetic():
                if self.needs_doubles(operand):
                    return f"{NAMES[operand.sign]}({', '.join(parts)})"
                text = f"{parts[0]} {'**' if operand.sign == '^' else operand.sign} {parts[1]}"
                if operand.sign == "/" and (isinstance(operand.right, Expression) or not operand.right):
                    return f"if {parts[1]} = 0 then null else {text}"
                return self._guarded(text, operand, parts) if operand.sign == "^" else text
            case Call():
                return self._call(operand, parts)
            case _:
                assert_never(operand)

    def _bracketed(self, operand: Operand) -> str:
        text = self.value(operand)
        is_infix = isinstance(operand, Arithmetic) and not self.needs_doubles(operand)
        return f"({text})" if is_infix or text.startswith(("if ", "-")) else text

    def _may_lack(self, operand: Operand) -> bool:
        return type_of(operand, self._types).optional

    def _call(self, call: Call, parts: list[str]) -> str:
        if call.function in NAMES and (call.function != "round" or self.needs_doubles(call)):
            return f"{NAMES[call.function]}({', '.join(parts)})"
        if call.function == "coalesce":
            return _first_present(parts)
        if call.function == "round":
            text = f"round half up({parts[0]}, {call.arguments[1] if len(parts) == 2 else 0})"
        elif call.function == "days":
            text = f"({parts[1]} - {parts[0]}).days"
        else:
            text = _FORMS[call.function].format(", ".join(parts))
        return self._guarded(text, call, parts)

    def _guarded(self, text: str, whole: Expression, parts: list[str]) -> str:
        """A function of null is an error in FEEL."""
        guarded = (part for part, each in zip(parts, operands_of(whole), strict=True) if self._may_lack(each))
        return "".join(f"if {part} = null then null else " for part in guarded) + text

    def condition(self, condition: Condition) -> str:
        """It is true where the condition holds, and otherwise false or null."""
        match condition:
            case Not():
                return self.condition(without_not(condition))
            case And() | Or():
                joiner = " and " if isinstance(condition, And) else " or "
                return f"({joiner.join(map(self.condition, condition.parts))})"
            case _:
                return self._test(as_computed(condition))

    def _test(self, test: ComputedTest) -> str:
        subject, negation = test.subject, "not({})" if test.negated else "{}"
        texts = [self._bracketed(each) for each in (subject, *test.arguments)]
        needed: tuple[Operand, ...] = (subject, *test.arguments)
        match test.predicate:
            case "is missing":
                return f"{texts[0]} {'!=' if test.negated else '='} null"
            case "<" | "<=" | ">" | ">=":
                return self._ordered(test, test.predicate, test.arguments[0])
            case "between":
                signs: list[Operator] = [OPPOSITE[">="], OPPOSITE["<="]] if test.negated else [">=", "<="]
                ends = (self._ordered(test, *pair) for pair in zip(signs, test.arguments, strict=True))
                return f"({(' or ' if test.negated else ' and ').join(ends)})"
            case "=" | "!=":
                text = f" {test.predicate} ".join(texts)
                needed = needed if test.predicate == "!=" or all(map(self._may_lack, needed)) else ()
            case "in":
                sign, joiner = ("!=", " and ") if test.negated else ("=", " or ")
                text = f"({joiner.join(f'{texts[0]} {sign} {each}' for each in texts[1:])})"
                needed = needed if test.negated else ()
            case "starts with" | "ends with" | "contains":
                function = "list contains" if type_of(subject, self._types).is_list else test.predicate
                text = negation.format(f"{function}({', '.join(texts)})")
            case _:
                assert_never(test.predicate)
        guards = [f"{self._bracketed(each)} != null" for each in needed if self._may_lack(each)]
        return f"({' and '.join([*guards, text])})" if guards else text

    def _ordered(self, test: ComputedTest, sign: Operator, other: Operand) -> str:
        sides = (test.subject, other)
        types = [type_of(each, self._types) for each in sides]
        left, right = map(self._bracketed, sides)
        if order := order_between(*(type_of(each, self._types) for each in (test.subject, *test.arguments))):
            # FEEL orders text by its letters, so the pairs that qualify are listed.
            pairs = [
                " and ".join(
                    f"{text} = {literal(value)}"
                    for text, value, side in zip((left, right), pair, sides, strict=True)
                    if isinstance(side, Expression)
                )
                for pair in ((one, another) for one in types[0].values or () for another in types[1].values or ())
                if COMPARISONS[sign](*map(order.index, pair))
            ]
            return f"({' or '.join(pairs)})" if pairs else "false"
        if types[0].kind == "text" and not any(map(sorts_alike, sides)):
            left, right = (f"code_point_order({each})" for each in (left, right))
        # Drools has it that null <= null.
        needs_guard = "=" in sign and all(each.optional for each in types)
        return f"({left} != null and {left} {sign} {right})" if needs_guard else f"{left} {sign} {right}"


def _first_present(parts: list[str]) -> str:
    first, *others = parts
    rest = others[0] if len(others) == 1 else f"({_first_present(others)})"
    return f"if {first} = null then {rest} else {first}"
