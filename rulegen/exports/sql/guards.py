"""Reading an input from its column, and the test that finds a row invalid."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace

from rulegen.exports.sql.dialect import AS_STORED, ColumnCast, Dialect
from rulegen.rules.model import Input
from rulegen.rules.program import Program
from rulegen.rules.values import Value, kind_of, literal_kind
from rulegen.rules.words import BOOLEAN_WORDS


@dataclass(frozen=True)
class BoundInput(Input):
    """An input whose column's type is known, with the way to read a column of that type."""

    forms: ColumnCast = field(kw_only=True)


@dataclass(frozen=True)
class _ReadInput(BoundInput):
    """One that an earlier step has read. Its column's type is still unknown."""


def reading(dialect: Dialect, declared: Input) -> ColumnCast:
    forms = declared.forms if isinstance(declared, BoundInput) else _usual_reading(dialect, declared)
    return _without_sentinels(dialect, declared, forms) if declared.missing_as else forms


def _usual_reading(dialect: Dialect, declared: Input) -> ColumnCast:
    if dialect.is_plain:
        return AS_STORED
    usual = dialect.readings[literal_kind(declared.kind)]
    if declared.untyped and dialect.holds_nan:
        value = f"CASE WHEN {dialect.holds_nan} THEN NULL ELSE {usual.value} END"
        return ColumnCast(value, value)
    return usual


def _without_sentinels(dialect: Dialect, declared: Input, forms: ColumnCast) -> ColumnCast:
    """The values of `missing as` read as NULL. Text among numbers or dates goes first, since it could not be cast."""

    def unless(operand: str, sentinels: Sequence[Value], spell: Callable[[Value], str], value: str) -> str:
        def in_template(sentinel: Value) -> str:
            return _in_template(spell(sentinel))

        # MySQL's NULLIF would make a date text.
        if operand == value and len(sentinels) == 1 and declared.kind != "date":
            return f"NULLIF({value}, {in_template(sentinels[0])})"
        return f"(CASE WHEN {membership(dialect, operand, sentinels, False, in_template)} THEN NULL ELSE {value} END)"

    own = [each for each in declared.missing_as if kind_of(each) == literal_kind(declared.kind)]
    if (texts := foreign_sentinels(declared)) and not dialect.is_plain:
        spell = speller(dialect, Input(declared.name, "text"))
        forms = forms.of(unless(dialect.readings["text"].present, texts, spell, "{0}"))
    value = unless(forms.value, own, speller(dialect, declared), forms.value) if own else forms.value
    return replace(forms, value=value, blank=f"{value} IS NULL", blanks_sort_last=False, unfit=None)


def foreign_sentinels(declared: Input) -> list[str]:
    return [each for each in declared.missing_as if isinstance(each, str) and declared.kind != "text"]


def _in_template(sql: str) -> str:
    return sql.replace("{", "{{").replace("}", "}}")


def read_once(dialect: Dialect, declared: Input, stored: str, needs_double: bool) -> tuple[str, Input] | None:
    """What a step keeps as `stored`, and the input as later steps read it there. `None` if it is best kept as it is.

    A number that is only compared by size does not need to be a double, and the cast can take longer than the test.
    """
    forms, stored = reading(dialect, declared), _in_template(stored)
    is_present = not declared.optional and forms.blanks_sort_last and forms.blank is not None
    if declared.kind == "text" and dialect.case_blind:
        return None  # Its exact form is a key, and no longer text.
    if literal_kind(declared.kind) == "number" and is_present and forms.guarded == "{0}" and not needs_double:
        return None
    kept = forms.present if is_present else forms.value
    blank = forms.blank.replace(kept, stored) if is_present and forms.blank else None
    is_boolean = declared.kind == "boolean" and dialect.literal(True) != "1"
    later = ColumnCast(stored, stored, None, forms.malformed, blank, is_present, gives_booleans=is_boolean)
    return kept + " = 1" * is_boolean, _ReadInput(**vars(replace(declared, missing_as=())), forms=later)


def read(dialect: Dialect, declared: Input, column: str | None = None) -> str:
    """An input's value, NULL where it is missing, from `column` (quoted SQL) or else the column of its name.

    Numbers are doubles, booleans 0 or 1, SQLite's dates ISO text, and MySQL's text UTF-8 bytes.
    It means nothing where the column holds another type, which `invalid` finds.
    """
    return reading(dialect, declared).value.format(column or dialect.identifier(declared.name))


def invalid(dialect: Dialect, declared: Input, column: str | None = None) -> str | None:
    """A test that is true where the input is invalid, and false or NULL elsewhere; `None` if it never is."""
    return " OR ".join(_faults(dialect, declared, column or dialect.identifier(declared.name))) or None


def input_faults(program: Program, dialect: Dialect, columns: Mapping[str, str]) -> list[list[str]]:
    """For each input, a test for each way in which it can be invalid."""
    named = program.written.known_values
    return [_faults(dialect, each, columns[name], named[name]) for name, each in program.inputs.items()]


def _faults(dialect: Dialect, declared: Input, column: str, named: Sequence[Value] = ()) -> list[str]:
    """`named` has the values that the rules test it for."""
    forms = reading(dialect, declared)
    operand = (forms.value if declared.optional else forms.present).format(column)
    malformed = forms.malformed and forms.malformed.format(column)
    faults = [f"({malformed})" if " AND " in malformed else malformed] if malformed else []
    if not declared.optional:
        faults = [*_missing_tests(declared, forms, column), *([] if forms.unfit else faults)]
    if declared.choices is not None:
        faults.append(_unlisted(dialect, declared, column, operand, declared.choices))
    elif declared.kind == "text" and type(declared) is not BoundInput:
        faults += _lookalikes(dialect, declared, column, operand, list(map(str, named)))
    low, high = (
        None if bound is None else speller(dialect, declared)(bound) for bound in (declared.low, declared.high)
    )
    if low and high:
        faults.append(f"{operand} NOT BETWEEN {low} AND {high}")
    elif low or high:
        faults.append(f"{operand} < {low}" if low else f"{operand} > {high}")
    if declared.kind == "integer" and declared.choices is None:
        faults.append((dialect.has_fraction if low and high else dialect.not_whole).format(operand))
    return faults


def _unlisted(dialect: Dialect, declared: Input, column: str, operand: str, choices: Sequence[Value]) -> str:
    is_simple = declared.kind == "text" and not (declared.optional or declared.missing_as)
    if dialect.unlisted and is_simple and not any(str(each).endswith(" ") for each in choices):
        return dialect.unlisted.format(column, ", ".join(map(dialect.literal, choices)))
    return membership(dialect, operand, choices, True, speller(dialect, declared))


def _lookalikes(dialect: Dialect, declared: Input, column: str, operand: str, named: list[str]) -> list[str]:
    """Tests for a column whose type hides a value that the rules name, such as a boolean where they say `"yes"`."""
    meant = {BOOLEAN_WORDS.get(text.casefold()) for text in named}
    # MySQL's true bit is no word.
    truths = [text for text in dialect.truth_texts if BOOLEAN_WORDS.get(text, True) in meant and text not in named]
    tests = [membership(dialect, operand, truths, False, speller(dialect, declared))] if truths else []
    if dialect.padded and (unpadded := [text for text in named if not text.endswith(" ")]):
        tests.append(dialect.padded.format(column, ", ".join(map(dialect.literal, ["", *unpadded]))))
    return tests


def _missing_tests(declared: Input, forms: ColumnCast, column: str) -> list[str]:
    if isinstance(declared, _ReadInput):
        column = forms.value.format()
    # A blank is in no list, is above every limit, and is no whole number.
    if forms.blanks_sort_last and (declared.choices or declared.high is not None or declared.kind == "integer"):
        return [f"{column} IS NULL"]
    if blank := forms.unfit or forms.blank:
        return [f"{column} IS NULL", blank.format(column)]
    return [f"{column if forms.value == forms.present else forms.value.format(column)} IS NULL"]


def speller(dialect: Dialect, declared: Input) -> Callable[[Value], str]:
    """How to write a literal that is compared with the input, once that has been read."""
    if dialect.is_plain or (isinstance(declared, BoundInput) and declared.forms.gives_booleans):
        return dialect.beside_double
    if declared.kind == "boolean":
        return lambda value: "1" if value else "0"
    if declared.kind == "text":
        return lambda value: dialect.compared_text(str(value))
    if dialect.keeps_exponents and not declared.optional:
        return lambda value: dialect.literal(value) if isinstance(value, float) else dialect.beside_double(value)
    return dialect.beside_double


def membership(
    dialect: Dialect, operand: str, values: Sequence[Value], negated: bool, spell: Callable[[Value], str]
) -> str:
    step = dialect.longest_list or len(values)
    lists = [
        f"{operand} {'NOT ' if negated else ''}IN ({', '.join(map(spell, values[start : start + step]))})"
        for start in range(0, len(values), step)
    ]
    return lists[0] if len(lists) == 1 else f"({(' AND ' if negated else ' OR ').join(lists)})"
