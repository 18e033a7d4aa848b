"""Terms and conditions as Prolog goals, which fail where a value is missing."""

import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from datetime import date
from functools import lru_cache, reduce
from typing import Any, assert_never

from rulegen.errors import RulegenError
from rulegen.exports.arithmetic import Code, TermWriter, guards_of
from rulegen.exports.plan import Plan, Relation, relation
from rulegen.rules.conditions import ALWAYS, And, Or, Positive
from rulegen.rules.expressions import Name
from rulegen.rules.program import Arm, Atom, DecisionNode
from rulegen.rules.spelling import plain_text, value_text
from rulegen.rules.terms import Operation, Term
from rulegen.rules.values import Kind, Value, literal_kind

# An atom that is an operator on either system needs brackets, even in quotes.
_OPERATOR = re.compile(
    r"[-+*/\\^<>=~:.?@#&$,;|]+|as|div|divmod|is|mod|rdiv|rem|tdiv|tnot|xor|discontiguous|dynamic|initialization"
    r"|meta_predicate|module_transparent|multifile|public|table|thread_initialization|thread_local|volatile"
)
_ESCAPES = {"\\": "\\\\", "'": "''", "\n": "\\n", "\t": "\\t"}
_ARITHMETIC = {"=": "=:=", "!=": "=\\=", "<": "<", "<=": "=<", ">": ">", ">=": ">="}
_STANDARD_ORDER = {"=": "==", "!=": "\\==", "<": "@<", "<=": "@=<", ">": "@>", ">=": "@>="}
# `then missing`. No value is a term of this shape.
_NO_VALUE = "no(value)"
_INDENT = "    "


def literal(value: Value) -> str:
    if isinstance(value, str):
        return _atom(value)
    if isinstance(value, bool):
        return plain_text(value)
    if isinstance(value, date):
        return f"date({value.year}, {value.month}, {value.day})"
    # ISO wants a fraction before an exponent.
    text = repr(value)
    return text if "." in text else text.replace("e", ".0e")


def list_literal(values: Iterable[Any]) -> str:
    return f"[{', '.join(map(literal, values))}]"


@lru_cache(maxsize=4096)
def _atom(text: str) -> str:
    if "\0" in text:
        raise RulegenError(f"Prolog cannot hold the NUL character in {value_text(text)}; remove it")
    if not re.fullmatch("[a-z][A-Za-z0-9_]*", text):
        quoted = re.sub(r"[\\'\x01-\x1f\x7f]", lambda found: _ESCAPES.get(found[0], f"\\x{ord(found[0]):x}\\"), text)
        return f"('{quoted}')" if _OPERATOR.fullmatch(text) else f"'{quoted}'"
    return f"({text})" if _OPERATOR.fullmatch(text) else text


class PrologClauses(TermWriter):
    """Each value is fetched just before its first use, so that the interview asks no sooner than it must."""

    def __init__(self, plan: Plan) -> None:
        super().__init__(plan)
        self._begin()

    def rule(self, decision: DecisionNode, arm: Arm) -> str:
        self._begin()
        # Where every rule that matches fires, `otherwise` must not be found among them.
        head = "otherwise({})" if decision.collects and arm is decision.otherwise else "{}"
        goals = [self._goals(arm.condition, _INDENT)] if arm.condition != ALWAYS else []
        outcomes = [self._outcome(each, goals) for each in arm.outcomes]
        given = outcomes[0] if len(outcomes) == 1 else f"[{', '.join(outcomes)}]"
        return self._clause(f"rule({head.format(literal(decision.name))}, {literal(arm.id)}, {given}", goals)

    def let(self, name: str, term: Term) -> str:
        self._begin()
        code = self._evaluated(self.present(self.program.inlined(term)), name)
        return self._clause(f"let({literal(name)}, {code.text}", code.guards)

    def violation(self, number: int, condition: Positive) -> str:
        self._begin()
        return self._clause(f"broken({number}", [self._goals(condition, _INDENT)])

    def literal(self, value: Value) -> str:
        return literal(value)

    def name(self, name: str) -> Code:
        kind = self.program.types[name].kind
        if name in self._bound:
            return Code(self._bound[name], kind)
        self._bound[name] = variable = self._variable(name)
        return Code(variable, kind, (self._fetch(name, variable),))

    def without_blank(self, code: Code) -> Code:
        """GNU Prolog gives NaN where SWI-Prolog raises an error. Text is never blank, as its predicates then fail."""
        code = self._evaluated(code)
        return Code(code.text, code.kind, (*code.guards, f"{code.text} =:= {code.text}"))

    def without_zero(self, code: Code) -> Code:
        named = self._evaluated(code, "divisor")
        return named._replace(guards=(*named.guards, f"{named.text} =\\= 0"), may_be_blank=code.may_be_blank)

    def call(self, operation: Operation) -> Code:
        primitive, operands = operation.primitive, operation.operands
        match primitive:
            case "coalesce":
                return self._first_present(operands, operation.kind)
            case "abs":
                inner = self.code(operands[0])
                return Code(f"abs({inner.text})", "number", inner.guards, may_be_blank=inner.may_be_blank)
            case "min" | "max":
                parts = [self.present(each) for each in operands]
                text = reduce(lambda left, right: f"{primitive}({left}, {right})", (part.text for part in parts))
                return Code(text, "number", guards_of(parts))
            case "count":
                return self._result_of("length", operation)
            case (
                "floor" | "ceiling" | "round" | "years" | "days" | "year" | "month"
                | "upper" | "lower" | "trim" | "length" | "substring"
            ):  # fmt: skip
                self.helpers.add(primitive)
                return self._result_of(f"{primitive}_of", operation)
            case "+" | "-" | "*" | "/" | "negate" | "compare" | "includes" | "starts with" | "ends with" | "contains":
                raise AssertionError(f"`{primitive}` is no function")
            case _:
                assert_never(primitive)

    def _begin(self) -> None:
        # The variable that holds each name, where it has surely been fetched.
        self._bound: dict[str, str] = {}
        self._variables, self._reads_facts = {"Facts"}, False

    def _clause(self, head: str, goals: Iterable[str]) -> str:
        body = f",\n{_INDENT}".join(goals)
        return f"{head}, {'Facts' if self._reads_facts else '_'})" + (f" :-\n{_INDENT}{body}." if body else ".")

    @contextmanager
    def _branch(self) -> Iterator[None]:
        """What is fetched inside is not known after it."""
        before, self._bound = self._bound, dict(self._bound)
        yield
        self._bound = before

    def _fetch(self, name: str, into: str) -> str:
        self._reads_facts = True
        return f"value(Facts, {literal(name)}, {into})"

    def _variable(self, name: str) -> str:
        stem = _capitalised(name)
        variable = stem if stem not in self._variables else f"{stem}_{len(self._variables)}"
        self._variables.add(variable)
        return variable

    def _evaluated(self, code: Code, name: str = "number") -> Code:
        """As a variable or a literal."""
        if not _is_expression(code):
            return code
        variable = self._variable(name)
        return Code(variable, code.kind, (*code.guards, f"{variable} is {code.text}"))

    def _result_of(self, predicate: str, operation: Operation) -> Code:
        parts, result = [self.present(each) for each in operation.operands], self._variable(operation.primitive)
        goal = f"{predicate}({', '.join(part.text for part in parts)}, {result})"
        return Code(result, operation.kind, (*guards_of(parts), goal))

    def _first_present(self, terms: Iterable[Term], kind: Kind, last_resort: str | None = None) -> Code:
        result, branches = self._variable("first" if last_resort is None else "outcome"), []
        for term in terms:
            with self._branch():
                code = self.present(term)
            assignment = f"{result} {'is' if _is_expression(code) else '='} {code.text}"
            branches.append(f"{', '.join(code.guards)} -> {assignment}" if code.guards else assignment)
            if not code.guards:
                break
        else:
            branches += [f"{result} = {last_resort}"] if last_resort else []
        return Code(result, kind, (f"({' ; '.join(branches)})",))

    def _outcome(self, outcome: Atom, goals: list[str]) -> str:
        if not isinstance(outcome, Name):
            return _NO_VALUE if outcome is None else literal(outcome)
        held, term = self.program.types[outcome.name], self.program.inlined(outcome)
        code = self._first_present([term], held.kind, _NO_VALUE) if held.optional else self.present(term)
        code = self._evaluated(code, "outcome")
        goals += code.guards
        return code.text

    def _goals(self, condition: Positive, indent: str) -> str:
        if isinstance(condition, And):
            return f",\n{indent}".join(self._goals(part, indent) for part in condition.parts) or "true"
        if not isinstance(condition, Or):
            return ", ".join(self._test(relation(self.program, condition)))
        branches = []
        for part in condition.parts:
            with self._branch():
                branches.append(self._goals(part, indent + _INDENT))
        # Committing to a branch keeps a later failure from trying, and asking about, the others.
        return "(   " + (f"\n{indent}->  true\n{indent};   ".join(branches) or "fail") + f"\n{indent})"

    def _test(self, test: Relation) -> tuple[str, ...]:
        subject, predicate, arguments, negated = test
        negation = "\\+ " * negated
        if isinstance(subject, Name) and predicate == "=" and isinstance(arguments[0], str | bool | date):
            return (self._fetch(subject.name, literal(arguments[0])),)
        if predicate == "is missing":
            return (("" if negated else "\\+ ") + self._has_value(subject),)
        left = self.present(subject)
        is_number = literal_kind(left.kind) == "number"
        signs = _ARITHMETIC if is_number else _STANDARD_ORDER
        match predicate:
            case "=" | "!=" | "<" | "<=" | ">" | ">=":
                right = self.present(arguments[0])
                return *left.guards, *right.guards, f"{left.text} {signs[predicate]} {right.text}"
            case "between":
                left, (low, high) = self._evaluated(left), (self.code(each).text for each in arguments)
                inside = f"{left.text} {signs['>=']} {low}, {left.text} {signs['<=']} {high}"
                return *left.guards, f"\\+ ({inside})" if negated else inside
            case "in":
                left = self._evaluated(left)
                return *left.guards, f"{negation}{self._member(is_number)}({left.text}, {list_literal(arguments)})"
            case "starts with" | "ends with" | "contains":
                right = self._evaluated(self.present(arguments[0]))
                if isinstance(subject, Name) and self.program.types[subject.name].is_list:
                    return (
                        *left.guards,
                        *right.guards,
                        f"{negation}{self._member(is_number)}({right.text}, {left.text})",
                    )
                self.helpers.add(predicate)
                return (
                    *left.guards,
                    *right.guards,
                    f"{negation}{predicate.replace(' ', '_')}({left.text}, {right.text})",
                )
            case _:
                assert_never(predicate)

    def _member(self, is_number: bool) -> str:
        if is_number:
            self.helpers.add("among")
        return "among" if is_number else "memberchk"

    def _has_value(self, term: Term) -> str:
        if isinstance(term, Name):
            return self._fetch(term.name, "_")
        with self._branch():
            code = self.present(term)
        return f"({', '.join(code.guards)}{', ' * bool(code.guards)}ground({code.text}))"


@lru_cache(maxsize=4096)
def _capitalised(name: str) -> str:
    return "".join(word[0].upper() + word[1:] for word in re.findall("[A-Za-z][A-Za-z0-9]*", name)) or "Value"


def _is_expression(code: Code) -> bool:
    return literal_kind(code.kind) == "number" and not re.fullmatch(r"[A-Z]\w*|-?[\d.]+(e[-+]\d+)?", code.text)
