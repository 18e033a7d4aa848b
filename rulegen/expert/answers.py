"""Values as a person types them, at a prompt or as `name=value`."""

from collections.abc import Mapping, Sequence

from rulegen.errors import InvalidRecord, RulegenError, suggestion
from rulegen.language.literals import READERS, Mistake
from rulegen.rules.model import Input, RuleSet
from rulegen.rules.records import Facts, valid_value
from rulegen.rules.spelling import name_text, visible
from rulegen.rules.values import KIND_NAMES, Kind, Value
from rulegen.tables.folding import folded

_TRUTHS = {"yes": True, "y": True, "true": True, "no": False, "n": False, "false": False}


def known_facts(rules: RuleSet, record: Mapping[str, object]) -> Facts:
    """The inputs that a record gives, each checked. The rest are unknown."""
    return {name: valid_value(declared, record[name]) for name, declared in rules.input_named.items() if name in record}


def typed_facts(rules: RuleSet, pairs: Sequence[str]) -> Facts:
    if strays := [visible(pair) for pair in pairs if "=" not in pair]:
        raise RulegenError(f"expected name=value, but got `{strays[0]}`; put quotes round a pair that has spaces")
    facts: Facts = {}
    for pair in pairs:
        if (named := named_input(rules, pair)) is None:
            name = visible(pair).partition("=")[0].strip()
            if name in rules.decision_named:
                raise RulegenError(f"`{name}` is decided by the rules, so it cannot be given")
            raise RulegenError(f"no input is named `{name}`; {suggestion(name, rules.input_named)}")
        declared, text = named
        if declared.name in facts:
            raise RulegenError(f"{name_text(declared.name)} is given twice")
        facts[declared.name] = typed_value(rules, declared, text)
    return facts


def named_input(rules: RuleSet, pair: str) -> tuple[Input, str] | None:
    """The input and the value's text in `name=value`. Either may hold an `=` of its own."""
    by_folded = {folded(name): declared for name, declared in rules.input_named.items()}
    for place in (place for place, char in enumerate(pair) if char == "="):
        name = pair[:place].strip().strip("`")
        if declared := rules.input_named.get(name) or by_folded.get(folded(name)):
            return declared, pair[place + 1 :]
    return None


def typed_value(rules: RuleSet, declared: Input, text: str) -> Value | None:
    """Empty text is missing, and so is the word `missing` unless the rules use it as a value."""
    named = rules.known_values[declared.name]
    if not text.strip() or (folded(text) == "missing" and spelled(named, text) is None):
        return valid_value(declared, None)
    return valid_value(declared, typed(declared.kind, named, text, declared.name))


def typed(kind: Kind, named: Sequence[Value], text: str, name: str) -> Value:
    """A value of that type. Text that misses a named value only by case or spaces is taken for it."""
    bare = text.strip()
    if kind == "text":
        quoted = len(bare) > 2 and bare[0] == bare[-1] and bare[0] in "\"'"
        return spelled(named, text) or (bare[1:-1] if quoted else bare)
    problem = f"{name_text(name)} must be {KIND_NAMES[kind]}, not `{visible(bare)}`"
    if kind == "boolean":
        if bare.casefold() not in _TRUTHS:
            raise InvalidRecord(f"{problem}; yes and no will do too")
        return _TRUTHS[bare.casefold()]
    try:
        return READERS["NUMERAL"](bare)
    except (Mistake, ValueError):
        form = "it like 2026-01-31" if kind == "date" else "it in digits, with no comma, unit or leading zero"
        raise InvalidRecord(f"{problem}; write {form}") from None


def spelled(named: Sequence[Value], text: str) -> str | None:
    """The one named text that was meant, if there is one."""
    for exact in (text, text.strip()):
        if exact in named:
            return exact
    alike = [value for value in named if isinstance(value, str) and folded(value) == folded(text)]
    return alike[0] if len(alike) == 1 else None
