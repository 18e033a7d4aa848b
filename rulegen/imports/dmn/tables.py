"""A `decisionTable` element as a table of rules."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from rulegen.exports.dmn.vocabulary import ROLE, RULE_ID
from rulegen.imports.decision_tables.domains import listed_values
from rulegen.imports.decision_tables.hit_policies import LIST_POLICIES, HitPolicy, Table, giving, is_id
from rulegen.imports.decision_tables.logic import both
from rulegen.imports.dmn.document import Element
from rulegen.imports.dmn.item_types import ItemTypes
from rulegen.imports.dmn.places import feel_in
from rulegen.imports.feel import conditions
from rulegen.imports.feel.meanings import Given, ItemType, Meaning, Truth, Unsayable
from rulegen.imports.feel.syntax import FeelError, one_line
from rulegen.imports.feel.values import DECIMALS, Translator
from rulegen.rules.conditions import ALWAYS, Condition
from rulegen.rules.expressions import Expression, Name
from rulegen.rules.model import Outcome, Rule
from rulegen.rules.values import Kind, Value

_POLICIES: dict[str, HitPolicy] = {
    "UNIQUE": "unique",
    "ANY": "any",
    "FIRST": "first match",
    "PRIORITY": "priority",
    "RULE ORDER": "all matches",
    "OUTPUT ORDER": "output order",
    "COLLECT": "all matches",
    "COLLECT SUM": "sum",
    "COLLECT MIN": "lowest",
    "COLLECT MAX": "highest",
    "COLLECT COUNT": "count distinct",
}
# The policies of an exported table that only lists its hits.
_COMBINED: dict[str, HitPolicy] = {"sum": "sum", "highest": "highest", "lowest": "lowest"}


class Column(NamedTuple):
    subject: Meaning | Unsayable
    title: str
    # The names by which a cell may speak of the column's value.
    aliases: tuple[str, ...]


class TableReader:
    def __init__(self, element: Element, at: Translator, types: ItemTypes, is_camunda: bool) -> None:
        self._element, self._at, self._types, self._is_camunda = element, at, types, is_camunda
        self._refusal = at.builder.source.refusal
        self._has_ids = any(rule.get(RULE_ID) for rule in element.all("rule"))
        self._cells: dict[tuple[int, str, str], Condition] = {}
        self.columns = [self._column(each) for each in element.all("input")]

    def table(self, names: Sequence[str], result: ItemType) -> Table:
        """`names` are for its outputs, and `result` is the type of its decision."""
        element, clauses, policy = self._element, self._element.all("output"), self._policy()
        types = [self._output_type(each, result) for each in clauses]
        kinds = [each.kind for each in types]
        rules = [self._rule(each, number, kinds) for number, each in enumerate(element.all("rule"), 1)]
        otherwise = None
        if defaults := [each.first("defaultOutputEntry") for each in clauses]:
            pairs = zip(defaults, kinds, strict=True)
            outcomes = [self._outcome(each, kind, policy in LIST_POLICIES) if each else None for each, kind in pairs]
            says_null = any(each and each.text_of("text") == "null" for each in defaults)
            if policy == "sum" or says_null or outcomes != [None] * len(outcomes):
                # With no match, DMN's sum is null.
                otherwise = giving(Rule(ALWAYS, None, span=element.span, outcome_span=element.span), outcomes)
        listed = tuple(self._listed(each, kind) for each, kind in zip(clauses, types, strict=True))
        if policy in ("highest", "lowest") and not element.get(ROLE):
            listed = ()
            if any(isinstance(rule.outcome, str) for rule in rules):
                outcomes_in_order = sorted({rule.outcome for rule in rules if isinstance(rule.outcome, str)})
                listed = (tuple(outcomes_in_order),)
        if policy == "count distinct" and any(isinstance(rule.outcome, Expression) for rule in rules):
            raise self._refusal("this table counts different outcomes, which must then be written out", element.span)
        if policy == "sum" and not element.get(ROLE) and any(isinstance(rule.outcome, float) for rule in rules):
            self._at.builder.note(DECIMALS)
        return Table(
            tuple(names), policy, tuple(rules), otherwise, listed, span=element.span, is_held=bool(element.get(ROLE))
        )

    def matches(self, column: Column, entry: Element) -> Condition:
        """A column's cells often repeat. A mistake in one is reported at the first."""
        if (key := (id(column), entry.text_of("text"), entry.get("expressionLanguage"))) not in self._cells:
            with feel_in(entry, self._at) as (at, text):
                self._cells[key] = conditions.cell(at, column.subject, column.title, text, column.aliases)
        return self._cells[key]

    def entries(self, rule: Element, tag: str, columns: int) -> list[Element]:
        if len(entries := rule.all(tag)) != columns:
            raise self._refusal(f"this rule has {len(entries)} of `{tag}`, but its table needs {columns}", rule.span)
        return entries

    def _policy(self) -> HitPolicy:
        element = self._element
        stated = element.get("hitPolicy") or "UNIQUE"
        stated = f"{stated} {element.get('aggregation')}".strip() if stated == "COLLECT" else stated
        if stated == "RULE ORDER" and element.get(ROLE) in _COMBINED:
            return _COMBINED[element.get(ROLE)]
        if stated not in _POLICIES:
            raise self._refusal(f"`{stated}` is no hit policy", element.span)
        if stated.startswith("COLLECT ") and len(element.all("output")) > 1:
            raise self._refusal(f"{stated} takes one output, but this table has several", element.span)
        # Camunda counts the rules that match, and Drools their different outcomes.
        return "count" if stated == "COLLECT COUNT" and self._is_camunda else _POLICIES[stated]

    def _column(self, clause: Element) -> Column:
        expression = clause.first("inputExpression") or clause
        declared = self._types.of(expression)
        own = (value for key, value in clause.attributes.items() if key.endswith(" inputVariable") and value)
        aliases = ("?", "cellInput", *own)
        with feel_in(expression, self._at) as (at, text):
            if not text:
                return Column(Unsayable("its column has no expression"), clause.get("label") or "?", aliases)
            title = one_line(text)
            try:
                subject = at.meaning(at.session.parser.expression(text), declared.kind)
            except Unsayable as reason:
                return Column(reason, title, aliases)
            if isinstance(subject, Given) and subject.type == ItemType():
                subject = replace(subject, type=declared)
            elif isinstance(subject, Given) and not subject.type.foreign:
                allowed = tuple(dict.fromkeys((*subject.type.allowed, *declared.allowed)))
                subject = replace(subject, type=replace(subject.type, allowed=allowed))
        if (values := clause.first("inputValues")) and not isinstance(subject, Truth):
            with feel_in(values, self._at) as (at, text):
                if text and not (isinstance(subject, Given) and subject.type.foreign):
                    value = at.outcome(subject)
                    at.builder.limit(value, conditions.allowed(at, value, text), at.span)
        return Column(subject, title, aliases)

    def _output_type(self, clause: Element, result: ItemType) -> ItemType:
        part = result.components.get(clause.get("name"), lambda: result)()
        own = self._types.of(clause)
        return own if own.allowed or not part.kind else part

    def _listed(self, clause: Element, declared: ItemType) -> tuple[Value, ...]:
        with feel_in(clause.first("outputValues") or clause, self._at) as (at, text):
            if not (text := text or next(reversed(declared.allowed), "")) or text == "-":
                return ()
            values = listed_values(conditions.allowed(at, Name("?"), text))
            if not values:
                at.builder.note(f"An output allows only `{one_line(text)}`. These rules do not hold it to that.")
            return values

    def _rule(self, element: Element, number: int, kinds: Sequence[Kind | None]) -> Rule:
        tests = zip(self.columns, self.entries(element, "inputEntry", len(self.columns)), strict=True)
        condition = both([self.matches(column, entry) for column, entry in tests])
        entries = self.entries(element, "outputEntry", len(kinds))
        remarks = [element.text_of("description"), *(each.text_of("text") for each in element.all("annotationEntry"))]
        because = "; ".join(dict.fromkeys(" ".join(each.split()) for each in remarks if each)) or None
        own_id = element.get(RULE_ID)
        label = own_id if is_id(own_id) else None if self._has_ids else f"R{number}"
        outcome_span = (entries[0].first("text") or entries[0]).span
        rule = Rule(condition, None, label, because=because, span=element.span, outcome_span=outcome_span)
        return giving(rule, [self._outcome(entry, kind) for entry, kind in zip(entries, kinds, strict=True)])

    def _outcome(self, entry: Element, kind: Kind | None, may_be_list: bool = False) -> Outcome:
        with feel_in(entry, self._at) as (at, text):
            if text in ("", "-"):
                return None
            node = at.session.parser.expression(text)
            if may_be_list and node.kind == "list":
                if len(node.parts) > 1:
                    raise FeelError("a default list may have one entry at most")
                return at.value(node.parts[0], kind) if node.parts else None
            try:
                return at.value(node, kind)
            except Unsayable as reason:
                if not reason.is_value:
                    raise
                return at.opaque(node.text, "text", reason)
