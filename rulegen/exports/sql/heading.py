"""The comments that open an export: what it is for, and what it takes for granted."""

import json
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress

from rulegen.exports.comments import provenance
from rulegen.exports.plan import Plan
from rulegen.exports.sql.dialect import Dialect
from rulegen.exports.sql.form import Form
from rulegen.rules.expressions import Name
from rulegen.rules.program import ComputedNode, Program
from rulegen.rules.spelling import name_text, plain_text, value_text
from rulegen.rules.terms import Operation, Term
from rulegen.rules.types import type_of
from rulegen.rules.values import Kind, Value

_PLAIN = "The plain form. It checks nothing, and takes for granted that:"
_EXPLAINS = "Each decision also has its rule's reason, and its confidence or rate where there is one."
_SELECTS = "A condition for the rows with the outcome "


def heading(program: Program, wanted: Sequence[str], dialect: Dialect, form: Form) -> list[str]:
    return [dialect.comment(line) for line in _lines(Plan(program, wanted), dialect, form)]


def form_stated(sql: str) -> Form:
    """The form that an export's heading states. The outcome of a condition is given as text."""
    lines = [line.removeprefix("-- ") for line in sql.split("\n") if line.startswith("-- ")]
    lines = lines[next((place for place, line in enumerate(lines) if "Written by rulegen" in line), 0) :]
    where = None
    for line in (line.removeprefix(_SELECTS) for line in lines[:2] if line.startswith(_SELECTS)):
        with suppress(ValueError):
            where = plain_text(json.loads(line))
    return Form(_PLAIN in lines, where, _EXPLAINS in lines)


def _as_json(outcome: Value) -> str:
    """With no character that a dialect's comments would change."""
    text = json.dumps(plain_text(outcome), ensure_ascii=False)
    return re.sub("[$&]", lambda found: f"\\u{ord(found[0]):04x}", text)


def selection_text(program: Program, output: str, outcome: Value) -> str:
    return f"{name_text(output)} {'contains' if program.types[output].is_list else '='} {value_text(outcome)}"


def primitives(plan: Plan) -> set[str]:
    def within(term: Term) -> Iterator[str]:
        if isinstance(term, Operation):
            is_of_text = term.primitive == "compare" and _kind(plan.program, term.operands[0]) == "text"
            yield "compare text" if is_of_text else term.primitive
            yield from (name for each in term.operands for name in within(each))

    return {name for node in plan.nodes if isinstance(node, ComputedNode) for name in within(node.term)}


def _kind(program: Program, term: Term) -> Kind:
    return term.kind if isinstance(term, Operation) else type_of(term, program.types).kind


def _lines(plan: Plan, dialect: Dialect, form: Form) -> Iterator[str]:
    program, rules = plan.program, plan.program.written
    doubt = "" if dialect.run_on_a_server else f" {dialect.evidence}: try rulegen verify --db."
    yield f"For {dialect.title} (--dialect {dialect.name}).{doubt}"
    if rules.title:
        yield rules.title.text
    yield provenance(program, plan.wanted)
    if form.where is not None:
        yield _SELECTS + _as_json(form.where)
        yield f"It is false in all others{'' if form.plain else ', invalid ones too'}, and never NULL."
    if form.explain:
        yield _EXPLAINS
    if form.plain:
        yield _PLAIN
        yield from (f"- {each}" for each in _granted(plan))
        yield "rulegen verify --plain --db URL --table T tells whether that is so."
    elif form.where is None and (_may_be_missing(plan) or rules.assumptions):
        yield "NULL means that the record is invalid, that no rule matches, or that the outcome is missing."
    elif form.where is None:
        yield "NULL means that an input is invalid, or that no rule matches."


def _granted(plan: Plan) -> Iterator[str]:
    program, used = plan.program, primitives(plan)
    kinds = {each.kind for each in program.inputs.values()}
    lines = "`input` and `assume` lines" if program.constraints else "`input` lines"
    yield f"each column has its input's type, and each row meets the rules' {lines}"
    if any(each.optional for each in program.inputs.values()):
        yield "a missing value is NULL, and not NaN or empty text"
    if any(each.kind == "text" for each in program.types.values()) and ("text" in kinds or len(plan.nodes) > 1):
        yield "text is compared exactly: the collation minds case, accents and trailing spaces"
    if "date" in kinds:
        yield "dates have no time of day"
    if used & set("+-*/"):
        yield "arithmetic in the columns' own types takes no result across a threshold"
    if used & {"upper", "lower"}:
        yield "no letter beyond A to Z is given to UPPER or LOWER"
    if "compare text" in used:
        yield "text sorts by code point"


def _may_be_missing(plan: Plan) -> bool:
    types = plan.program.types
    return any(each is None or (isinstance(each, Name) and types[each.name].optional) for each in plan.outcomes())
