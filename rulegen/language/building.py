"""From the grammar's productions to statements. Lark calls the method named like each production."""

from dataclasses import dataclass, replace
from typing import Any, NamedTuple, cast

from lark import Transformer

from rulegen.language import expressions
from rulegen.language.expressions import Built, Misplaced, Piece, Run, operand, with_sign
from rulegen.language.scanning import Token
from rulegen.language.tokens import span_of
from rulegen.rules import model
from rulegen.rules.conditions import (
    ALWAYS,
    Between,
    Compare,
    ComputedTest,
    Condition,
    Member,
    Missing,
    Not,
    Predicate,
    all_of,
    any_of,
)
from rulegen.rules.expressions import Expression, Name, Span
from rulegen.rules.values import kind_of

Children = list[Any]
NAME_FIRST = "each test starts with its name: `age > 20 and age < 26`, or `area in (north, east)`"


@dataclass(frozen=True)
class Broken(model.Statement):
    """A statement that did not parse. What it was meant to be keeps its mistake from causing others."""

    keyword: str
    names: tuple[str, ...] = ()


class Part(NamedTuple):
    """A piece of a statement, with its last token, where the statement may end."""

    content: Any
    last: Token


class Builder(Transformer[Token, list[model.Statement]]):
    def start(self, statements: Children) -> list[model.Statement]:
        return statements

    def title(self, children: Children) -> model.Title:
        return model.Title(children[1].value, span=span_of(*children))

    def evidence(self, children: Children) -> model.Evidence:
        first, _, source, _, rows, rate, _, fingerprint = children
        return model.Evidence(source.value, rows.value, fingerprint.value, rate, span=span_of(first, fingerprint))

    def rate_per(self, children: Children) -> model.Rate:
        return model.Rate(children[1].value, per=children[3].value)

    def rate_mean(self, children: Children) -> model.Rate:
        return model.Rate(children[1].value)

    def rate_of(self, children: Children) -> model.Rate:
        return model.Rate(children[1].value, event=children[3].value)

    def input(self, children: Children) -> model.Input:
        first, name, kind, *options = children
        settings = dict(option.content for option in options)
        if isinstance(kind, Part):
            settings |= {"choices": kind.content, "kind": kind_of(kind.content[0])}
        else:
            settings["kind"] = kind.type.lower()
        return model.Input(name.value, **settings, span=_span(first, children))

    def option(self, children: Children) -> Part:
        word, last = children[0].type, children[-1]
        if word == "MISSING":
            return Part(("missing_as", last.content), last.last)
        setting = {"FROM": "low", "TO": "high", "IN": "ordered"}.get(word, word.lower())
        return Part((setting, word in ("OPTIONAL", "IN") or last.value), last)

    def assume(self, children: Children) -> model.Assumption:
        return model.Assumption(children[1].content, span=_span(children[0], children))

    def let(self, children: Children) -> model.Let:
        first, name, operator, piece = children
        if operator.value != "=":
            raise Misplaced(
                "syntax", f"expected `=`, but found `{operator}`", operator, operator, "write `let NAME = VALUE`"
            )
        value = operand(piece)
        return model.Let(name.value, value.content, span=span_of(first, value.last))

    def output(self, children: Children) -> model.Output:
        return model.Output(children[1].value, children[2].content, span=_span(children[0], children))

    def choices(self, children: Children) -> Part:
        return children[2] if len(children) == 3 else Part(children[3].content, children[4])

    def values(self, children: Children) -> Part:
        return Part(tuple(token.value for token in children[::2]), children[-1])

    def decide(self, children: Children) -> model.Decision:
        name, *further = (token.value for token in children[1:-1:2])
        policy: model.Policy = children[-1].content if children[-1] else "any"
        return model.Decision(name, (), None, policy, tuple(further), span=_span(children[0], children))

    def policy(self, children: Children) -> Part:
        return Part(" ".join(children[1:]).lower(), children[-1])

    def outcomes(self, children: Children) -> list[Built]:
        return [
            Built(None, each, each) if type(each) is Token and each.type == "MISSING" else operand(each, True)
            for each in children[::2]
        ]

    def signed_numeral(self, children: Children) -> Token:
        sign, numeral = children
        if type(numeral.value) not in (int, float):
            raise Misplaced("syntax", "a date has no sign", sign, numeral, "write a date as 2026-01-31")
        token = Token(sign + numeral)
        token.type, token.value, token.end_pos = "NUMERAL", with_sign(sign, numeral.value), numeral.end_pos
        token.line, token.column, token.start_pos = sign.line, sign.column, sign.start_pos
        return token

    def rule(self, children: Children) -> model.Rule:
        rule_id, keyword, condition = children[:3]
        return _rule(rule_id or keyword, condition.content, children[4:], rule_id and rule_id.value)

    def otherwise(self, children: Children) -> model.Rule:
        return _rule(children[0], ALWAYS, children[1:], None)

    def count(self, children: Children) -> Part:
        opening, hits, _, total, closing = children
        return Part(model.Count(hits.value, total.value, span_of(opening, closing)), closing)

    def reason(self, children: Children) -> Part:
        return Part(children[1].value, children[1])

    def implies(self, children: Children) -> model.Implies:
        premise = children[1].content if len(children) > 2 else ALWAYS
        return model.Implies(premise, children[-1].content, span=_span(children[0], children))

    def ignores(self, children: Children) -> model.Ignores:
        return model.Ignores(children[1].value, children[3].value, span=_span(children[0], children))

    def monotone(self, children: Children) -> model.Monotone:
        first, decision, direction, _, name = children
        return model.Monotone(decision.value, name.value, direction.type == "RISES", span=span_of(first, name))

    def condition(self, children: Children) -> Part:
        return Part(any_of(part.content for part in children[::2]), children[-1].last)

    def conjunction(self, children: Children) -> Part:
        return Part(all_of(part.content for part in children[::2]), children[-1].last)

    def negation(self, children: Children) -> Part:
        inner, last = children[1].content, children[1].last
        if isinstance(inner, Compare) and inner.span == span_of(last):  # A boolean name alone.
            return Part(replace(inner, value=not inner.value), last)
        return Part(inner.part if isinstance(inner, Not) else Not(inner), last)

    def plain_tests(self, children: Children) -> Part:
        return Part(children[0].value, children[0])

    def compare(self, children: Children) -> Part:
        left, operator, right = children
        return _test(left, operator.value, [right])

    def between(self, children: Children) -> Part:
        subject, negated, _, low, _, high = children
        return _test(subject, "between", [low, high], negated)

    def member(self, children: Children) -> Part:
        subject, negated, _, _, values, last = children
        return _test(subject, "in", [Built(value, last, last) for value in values.content], negated)

    def missing(self, children: Children) -> Part:
        subject, _, negated, last = children
        return _test(subject, "is missing", [], negated, last)

    def text_test(self, children: Children) -> Part:
        subject, negated, *words, text = children
        return _test(subject, cast(Predicate, " ".join(words).lower()), [text], negated)

    def flag(self, children: Children) -> "Part | _Alone":
        (piece,) = children
        if isinstance(piece, Built) and piece.is_condition:
            return Part(piece.content, piece.last)
        return _Alone(operand(piece))

    def group(self, children: Children) -> Built:
        first, inner, last = children
        if isinstance(inner, _Alone):
            return Built(inner.value.content, first, last)
        return Built(inner.content, first, last, is_condition=True)

    def joined(self, children: Children) -> Run:
        return expressions.joined(*children)

    def signed(self, children: Children) -> Run:
        return expressions.signed(*children)

    def call(self, children: Children) -> Built:
        name, _, arguments, last = children
        return expressions.called(name, arguments or [], last)

    def arguments(self, children: Children) -> Children:
        return children[::2]


class _Alone(NamedTuple):
    """A value where a test may stand. In brackets it is still a value; anywhere else it must be a boolean."""

    value: Built

    @property
    def content(self) -> Condition:
        subject, first, last, _ = self.value
        if isinstance(subject, Name):
            return Compare(subject.name, "=", True, subject.span)
        if isinstance(subject, Expression):
            return ComputedTest(subject, "=", (True,), span=span_of(first, last))
        raise Misplaced("syntax", f"expected a test, but found `{first}`", first, last, NAME_FIRST)

    @property
    def last(self) -> Token:
        return self.value.last


def _test(
    left: Piece, predicate: Predicate, right: list[Piece], negated: object = None, last: Token | None = None
) -> Part:
    subject, others = operand(left), [operand(each, bare_is_text=True) for each in right]
    values, last, is_negated = tuple(each.content for each in others), last or others[-1].last, bool(negated)
    span, computes = span_of(subject.first, last), any(isinstance(value, Expression) for value in values)
    if not isinstance(subject.content, Expression) and not computes:
        first = subject.first
        if len(others) == 1 and type(right[0]) is Token and isinstance(values[0], str) and right[0].type != "STRING":
            return Part(ComputedTest(subject.content, predicate, (operand(right[0]).content,), is_negated, span), last)
        help = f"a test needs a name, and a name with spaces goes in backticks: `{first.value}`"
        raise Misplaced(
            "syntax",
            f"expected a name, but found `{first}`",
            first,
            subject.last,
            help if first.type == "STRING" else NAME_FIRST,
        )
    test: Condition = ComputedTest(subject.content, predicate, values, is_negated, span)
    if isinstance(subject.content, Name) and not computes:
        name = subject.content.name
        match predicate:
            case "=" | "!=" | "<" | "<=" | ">" | ">=":
                test = Compare(name, predicate, values[0], span)
            case "between":
                test = Between(name, values[0], values[1], is_negated, span)
            case "in":
                test = Member(name, values, is_negated, span)
            case "is missing":
                test = Missing(name, is_negated, span)
    return Part(test, last)


def _span(first: Token, children: Children) -> Span:
    last = next(child for child in reversed(children) if child is not None)
    return span_of(first, last.last if isinstance(last, Part | _Alone) else last)


def _rule(first: Token, condition: Condition, ending: Children, rule_id: str | None) -> model.Rule:
    outcomes, count, reason = ending
    return model.Rule(
        condition,
        outcomes[0].content,
        rule_id,
        count and count.content,
        reason and reason.content,
        span_of(outcomes[0].first, outcomes[-1].last),
        tuple(each.content for each in outcomes[1:]),
        span=span_of(first, (reason or count or outcomes[-1]).last),
    )
