"""Which SQL is wanted."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass

from rulegen.errors import RulegenError, suggestion
from rulegen.notices import listed
from rulegen.rules.program import Program
from rulegen.rules.records import as_kind, is_missing
from rulegen.rules.spelling import name_text, plain_text
from rulegen.rules.types import ValueType
from rulegen.rules.values import KIND_NAMES, Value, literal_kind
from rulegen.rules.words import BOOLEAN_WORDS


@dataclass(frozen=True)
class Form:
    # No guards and no casts.
    plain: bool = False
    # A condition that holds where the one wanted output has this outcome.
    where: Value | None = None
    # A SELECT also gives each rule's reason, and its confidence or rate.
    explain: bool = False
    # One WHEN for each rule, even where nesting is faster.
    flat: bool = False


DEFAULT_FORM = Form()


def selected(program: Program, wanted: Sequence[str], given: Value) -> tuple[str, Value]:
    """For `--where`: the one wanted output that can have this outcome, and the outcome as a value of its type."""
    types = {name: program.types[name] for name in wanted}
    found = {name: value for name, held in types.items() if (value := _outcome(held, given)) is not None}
    if len(found) == 1:
        return found.popitem()
    text, names = plain_text(given), [f"`{name_text(name)}`" for name in found or wanted]
    if found:
        raise RulegenError(f"--where: {listed(names)} can each be `{text}`; pick one with --decision")
    known = [plain_text(value) for held in types.values() for value in held.values or ()]
    hint = suggestion(text, known) if known else f"give {KIND_NAMES[literal_kind(types[wanted[0]].kind)]}"
    raise RulegenError(f"--where: `{text}` is no outcome of {listed(names, 'or')}; {hint}")


def _outcome(held: ValueType, given: Value) -> Value | None:
    read: object = given
    if isinstance(given, str) and held.kind == "boolean":
        read = BOOLEAN_WORDS.get(given.casefold())
    elif isinstance(given, str) and literal_kind(held.kind) == "number":
        with suppress(ValueError):
            read = float(given)
    value = None if is_missing(read) else as_kind(literal_kind(held.kind), read)
    is_finite = not isinstance(value, float) or value - value == 0
    return value if is_finite and (held.values is None or value in held.values) else None
