"""Mistakes of names, types, values and cycles in rules that parse."""

from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from graphlib import CycleError
from typing import Any, NamedTuple

from rulegen.errors import nearest, suggestion
from rulegen.language.tokens import SPOILED, Reading, span_of
from rulegen.rules.conditions import Between, Compare, Span, Test, each_test, values_in
from rulegen.rules.model import Decision, Implies, Input, Monotone, Output, Requirement, RuleSet
from rulegen.rules.printing import list_text
from rulegen.rules.spelling import plain_text, value_text
from rulegen.rules.values import KIND_NAMES, Kind, Value, is_ordered, kind_of, literal_kind

_NOT_VALUES = {"null", "nan"}


class _Domain(NamedTuple):
    """The literals that may stand beside a name. `None` is anything."""

    name: str
    kind: Kind | None
    allowed: Collection[Value] | None = None


class Validator:
    def __init__(self, rules: RuleSet, reading: Reading, unreadable: Collection[str], incomplete: bool) -> None:
        """`unreadable` names come from broken declarations; an `incomplete` file has lost some statement."""
        self.rules, self.reading, self.report = rules, reading, reading.report
        self.domains = {name: _Domain(name, None) for name in unreadable}
        for declared in rules.inputs:
            kind = None if declared.untyped or SPOILED in (declared.choices or ()) else declared.kind
            self.domains[declared.name] = _Domain(declared.name, kind, _lookup(declared.choices))
        self.listed = {output.name: output.outcomes for output in rules.outputs}
        for decision in rules.decisions:
            given = [rule.outcome for rule in decision.all_rules]
            outcomes = self.listed.get(decision.name, given)
            kind = kind_of(outcomes[0]) if outcomes and SPOILED not in outcomes else None
            # Text that no rule gives is a misspelling; a number may just be a bound.
            closed = decision.name in self.listed or (kind == "text" and not incomplete)
            self.domains[decision.name] = _Domain(decision.name, kind, _lookup(outcomes) if closed else None)

    def validate(self) -> None:
        self._names()
        if not self.rules.inferred:
            for declared in self.rules.inputs:
                self._input(declared)
        for output in self.rules.outputs:
            self._list(output.name, output.outcomes, output.span)
            self._known(output.name, self.rules.decision_named, self.reading.nth(output.span, 1), "decision")
        for decision in self.rules.decisions:
            self._decision(decision)
        for requirement in self.rules.requirements:
            self._requirement(requirement)
        self._evidence()
        self._cycles()

    def _names(self) -> None:
        named: list[Input | Decision | Output] = [*self.rules.inputs, *self.rules.decisions]
        for group in (named, self.rules.outputs):
            seen: dict[str, Any] = {}
            for each in group:
                first = seen.setdefault(each.name.casefold(), each)
                if first is each:
                    continue
                inferred = self.rules.inferred and isinstance(each, Input)
                span = self.reading.nth(each.span, 0 if inferred else 1)
                if first.name == each.name:
                    message = f"`{each.name}` is already declared, on line {first.span.line}"
                    self.report("duplicate", message, span, "rename or delete one of them")
                else:
                    message = f"`{each.name}` differs only by case from `{first.name}`, on line {first.span.line}"
                    self.report("duplicate", message, span, "spell them alike, or give one another name")

    def _input(self, declared: Input) -> None:
        if declared.choices is not None:
            self._list(declared.name, declared.choices, declared.span)
        tokens = self.reading.within(declared.span)
        after_list = 3 if declared.choices is None else 3 + 2 * len(declared.choices)
        options = [token for token in tokens[after_list:] if token.type in ("FROM", "TO", "ASKS", "COSTS")]
        for kind, times in Counter(token.type for token in options).items():
            if times > 1:
                self.report("duplicate", f"`{kind.lower()}` is given twice", span_of(options[-1]), "delete one")
        if declared.costs is not None and not _is_amount(declared.costs):
            self.report("type-mismatch", "a cost is a number, zero or more", declared.span, "write `costs 200`")
        bounds = [bound for bound in (declared.low, declared.high) if bound is not None]
        if bounds and not is_ordered(declared.kind):
            message = f"`{declared.name}` is {KIND_NAMES[declared.kind]}, which has no range"
            self.report("type-mismatch", message, declared.span, "`from` and `to` go with numbers and dates")
        elif all(self._value(_Domain(declared.name, declared.kind), bound, declared.span, 2) for bound in bounds):
            self._order(bounds, declared.span, "from {} to {}")

    def _list(self, name: str, values: Sequence[Value], span: Span | None) -> None:
        domain = _Domain(name, None if values[0] is SPOILED else kind_of(values[0]))
        sound = [value for value in values if self._value(domain, value, span, 2)]
        for value, times in Counter(sound).items():
            if times > 1:
                place = span_of(self.reading.spelling(span, value, 2))
                self.report("duplicate", f"{value_text(value)} is listed twice", place, "delete one")

    def _decision(self, decision: Decision) -> None:
        ids: set[str] = set()
        domain = self.domains[decision.name]
        for rule in decision.all_rules:
            if rule.id in ids:
                message = f"another rule of `{decision.name}` has the id `{rule.id}`"
                self.report("duplicate", message, self.reading.nth(rule.span, 0), "give each rule its own id")
            if rule.id:
                ids.add(rule.id)
            self._tests(each_test(rule.condition))
            self._value(
                domain if decision.name in self.listed else domain._replace(allowed=None),
                rule.outcome,
                rule.outcome_span,
                0,
            )
            if rule.count and not (_is_amount(rule.count.hits) and _is_amount(rule.count.total)):
                self.report("type-mismatch", "counts are numbers, zero or more", rule.count.span, "write `(3 of 4)`")

    def _tests(self, tests: Iterable[Test]) -> None:
        for test in tests:
            domain = self.domains.get(test.name)
            if self._is_stray_value(test):
                help = f'each test starts with its name; for several values, write `in (..., "{test.name}")`'
                self.report("unknown-name", f"`{test.name}` stands alone, but is no boolean input", test.span, help)
                continue
            if domain is None:
                self._known(test.name, self.domains, self.reading.nth(test.span, 0), "input or decision")
                continue
            values = values_in(test)
            ordering = isinstance(test, Between) or (isinstance(test, Compare) and test.operator not in ("=", "!="))
            if ordering:
                domain = domain._replace(allowed=None)
            sound = [self._value(domain, value, test.span, 1) for value in values]
            if ordering and all(sound):
                if not is_ordered(kind_of(values[0])):
                    message = f"`{test.name}` is {KIND_NAMES[kind_of(values[0])]}, which has no order"
                    self.report("type-mismatch", message, test.span, "use `=` or `in (...)`; numbers take no quotes")
                elif domain.kind:
                    self._order(values, test.span, "between {} and {}")

    def _is_stray_value(self, test: Test) -> bool:
        """The `female` of `gender = male or female`. Only a declaration can make it a boolean instead."""
        if not (isinstance(test, Compare) and test.value is True and test.span):
            return False
        if test.name in self.domains and not (self.rules.inferred and test.name in self.rules.input_named):
            return False
        kinds = [token.type for token in self.reading.before(self.reading.within(test.span)[-1], 3)]
        return kinds in (["OPERATOR", "WORD", "OR"], ["OPERATOR", "STRING", "OR"])

    def _order(self, bounds: Sequence[Any], span: Span | None, wording: str) -> None:
        if len(bounds) == 2 and bounds[0] > bounds[1]:
            low, high = map(value_text, bounds)
            help = f"put the smaller first: `{wording.format(high, low)}`"
            self.report("syntax", f"nothing is {wording.format(low, high)}", span, help)

    def _value(self, domain: _Domain, value: Value, span: Span | None, skip: int) -> bool:
        """Whether a literal, which stands in the span after `skip` tokens, is sound."""
        if value is SPOILED:
            return False
        problem = self._doubtful_text(value, span, skip) if isinstance(value, str) else None
        if problem is None and domain.kind and kind_of(value) != literal_kind(domain.kind):
            message = f"`{domain.name}` is {KIND_NAMES[domain.kind]}, but {value_text(value)} is"
            problem = "type-mismatch", f"{message} {KIND_NAMES[kind_of(value)]}", _type_help(domain.kind, value)
            if skip == 1 and len(self.reading.within(span)) == 1:
                problem = "type-mismatch", f"`{domain.name}` is not true or false", "compare it with a value"
        if problem is None and domain.allowed is not None and value not in domain.allowed:
            problem = (
                "unknown-value",
                f"`{domain.name}` is never {value_text(value)}",
                _value_help(value, domain.allowed),
            )
        if problem:
            self.report(problem[0], problem[1], span_of(self.reading.spelling(span, value, skip)), problem[2])
        return problem is None

    def _doubtful_text(self, text: str, span: Span | None, skip: int) -> Any:
        if not text:
            return "syntax", "empty text is missing, so it is never a value", "test for it with `is missing`"
        if (text in self.domains or text.lower() in _NOT_VALUES) and text in self.reading.within(span)[skip:]:
            if text in self.domains:
                help = f'rules compare with values, never with other names; for the text, write "{text}"'
                return "syntax", f"`{text}` is the name of an input or decision, not a value", help
            return "syntax", f"`{text}` is not a value", f'test with `is missing`; for the text, write "{text}"'
        return None

    def _known(self, name: str, known: Collection[str], span: Span | None, what: str) -> bool:
        if name not in known and (name not in self.domains or self.domains[name].kind):
            self.report("unknown-name", f"no {what} is named `{name}`", span, suggestion(name, known))
        return name in known

    def _requirement(self, requirement: Requirement) -> None:
        if isinstance(requirement, Implies):
            self._tests([*each_test(requirement.premise), *each_test(requirement.claim)])
            return
        first, last = (self.reading.nth(requirement.span, position) for position in (1, -1))
        decided = self._known(requirement.decision, self.rules.decision_named, first, "decision")
        given = self._known(requirement.input, self.rules.input_named, last, "input")
        if not isinstance(requirement, Monotone):
            return
        if given and not is_ordered(kind := self.rules.kind(requirement.input)):
            message = f"`{requirement.input}` is {KIND_NAMES[kind]}, which has no order"
            self.report("type-mismatch", message, last, "`rises with` and `falls with` take a number or a date")
        outcomes = self.domains.get(requirement.decision)
        if decided and outcomes and outcomes.kind == "text" and requirement.decision not in self.listed:
            help = f"list them, lowest first: `output {requirement.decision} one of ...`"
            self.report("type-mismatch", f"the outcomes of `{requirement.decision}` have no order", first, help)

    def _evidence(self) -> None:
        if (evidence := self.rules.evidence) is None:
            return
        operators = {token.value for token in self.reading.within(evidence.span) if token.type == "OPERATOR"}
        if not (_is_amount(evidence.rows) and operators <= {"="}):
            help = "delete the line, and `rulegen score --update` will write it again"
            self.report("syntax", "this evidence line has been damaged", evidence.span, help)

    def _cycles(self) -> None:
        try:
            _ = self.rules.in_order
        except CycleError as error:
            names = error.args[1][::-1]
            message = f"`{names[0]}` tests " + ", which tests ".join(f"`{name}`" for name in names[1:])
            span = self.rules.decision_named[names[0]].span
            self.report("cycle", message, span, "a decision cannot rest on itself; remove one of these tests")


def _lookup(values: Iterable[Value] | None) -> Collection[Value] | None:
    return None if values is None else dict.fromkeys(values)


def _is_amount(value: object) -> bool:
    return isinstance(value, int | float) and not value < 0


def _type_help(kind: Kind, value: Value) -> str:
    if kind == "text":
        return f'text goes in quotes: "{plain_text(value)}"'
    example = {"boolean": "`true` or `false`", "date": "a date such as 2026-01-31"}.get(kind, "a number")
    return f"write {example}, with no quotes"


def _value_help(value: Value, allowed: Collection[Value]) -> str:
    if isinstance(value, str) and (meant := nearest(value, map(str, allowed))):
        return f"did you mean {value_text(meant)}?"
    return f"it is one of {list_text(list(allowed)[:12])}" + (", ..." if len(allowed) > 12 else "")
