"""From the grammar's productions to statements. Lark calls the method named like each production."""

from dataclasses import dataclass, replace
from typing import Any, NamedTuple

from lark import Transformer

from rulegen.language.scanning import Token
from rulegen.language.tokens import span_of
from rulegen.rules import model
from rulegen.rules.conditions import ALWAYS, Between, Compare, Condition, Member, Missing, Not, Span, all_of, any_of
from rulegen.rules.values import kind_of

Children = list[Any]


@dataclass(frozen=True)
class Broken(model.Statement):
    """A statement that did not parse. What it was meant to be keeps its mistake from causing others."""

    keyword: str
    name: str | None = None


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
        setting = {"FROM": "low", "TO": "high"}.get(word, word.lower())
        return Part((setting, word == "OPTIONAL" or last.value), last)

    def output(self, children: Children) -> model.Output:
        return model.Output(children[1].value, children[2].content, span=_span(children[0], children))

    def choices(self, children: Children) -> Part:
        return children[2] if len(children) == 3 else Part(children[3].content, children[4])

    def values(self, children: Children) -> Part:
        return Part(tuple(token.value for token in children[::2]), children[-1])

    def decide(self, children: Children) -> model.Decision:
        return model.Decision(children[1].value, (), first_match=len(children) > 2, span=_span(children[0], children))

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
        inner, last = children[1]
        if isinstance(inner, Compare) and inner.span == span_of(last):  # A boolean name alone.
            return Part(replace(inner, value=not inner.value), last)
        return Part(inner.part if isinstance(inner, Not) else Not(inner), last)

    def group(self, children: Children) -> Part:
        return Part(children[1].content, children[2])

    def compare(self, children: Children) -> Part:
        name, operator, value = children
        return Part(Compare(name.value, operator.value, value.value, span_of(name, value)), value)

    def between(self, children: Children) -> Part:
        name, negated, _, low, _, high = children
        return Part(Between(name.value, low.value, high.value, bool(negated), span_of(name, high)), high)

    def member(self, children: Children) -> Part:
        name, negated, _, _, values, last = children
        return Part(Member(name.value, values.content, bool(negated), span_of(name, last)), last)

    def missing(self, children: Children) -> Part:
        name, _, negated, last = children
        return Part(Missing(name.value, bool(negated), span_of(name, last)), last)

    def flag(self, children: Children) -> Part:
        (name,) = children
        return Part(Compare(name.value, "=", True, span_of(name)), name)


def _span(first: Token, children: Children) -> Span:
    last = next(child for child in reversed(children) if child is not None)
    return span_of(first, last.last if isinstance(last, Part) else last)


def _rule(first: Token, condition: Condition, ending: Children, rule_id: str | None) -> model.Rule:
    outcome, count, reason = ending
    return model.Rule(
        condition,
        outcome.value,
        rule_id,
        count and count.content,
        reason and reason.content,
        span_of(outcome),
        span=_span(first, ending),
    )
