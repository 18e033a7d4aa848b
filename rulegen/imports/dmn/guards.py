"""The decisions by which an exported model guards its inputs, read back as what they say of those inputs."""

import re
from dataclasses import replace

from rulegen.exports.dmn.vocabulary import ORDERED
from rulegen.imports.decision_tables.logic import fails
from rulegen.imports.dmn.document import Element
from rulegen.imports.dmn.places import feel_in
from rulegen.imports.dmn.tables import TableReader
from rulegen.imports.feel.meanings import Given, ItemType, Meaning, Truth
from rulegen.imports.feel.syntax import FeelError
from rulegen.imports.feel.values import Translator
from rulegen.rules.expressions import Call, Name
from rulegen.rules.values import Value

_EDITED = "this no longer has the form in which it was exported; delete its `role`"


def known_value(logic: Element, outer: Translator, declared: ItemType) -> Meaning:
    """`if list contains([-999, ""], x) then null else x` is the input `x`, missing as those values."""
    with feel_in(logic, outer) as (at, text):
        node = at.session.parser.expression(text)
        shape = [each.kind for each in (node, *node.parts, *(node.parts[0].parts if node.parts else ()))]
        if shape != ["conditional", "call", "null", "name", "name", "list", "name"]:
            raise FeelError(_EDITED)
        given = at.meaning(node.parts[2])
        if not isinstance(given, Given):
            raise FeelError(f"`{node.parts[2].text}` is no input")
        name = at.declared(replace(given, type=declared))
        values = (at.value(each) for each in node.parts[0].parts[1].parts if each.text != '""')
        blanks = tuple(each for each in values if isinstance(each, Value))
        at.builder.inputs[name.name] = replace(at.builder.inputs[name.name], missing_as=blanks)
        return name


def combined_hits(logic: Element, outer: Translator) -> Meaning:
    """The table of hits that it names has been read with its policy, so that table's result is this one's."""
    with feel_in(logic, outer) as (at, text):
        found = re.fullmatch(r"double_sum\(([^()]+)\)|best_hit\(flatten\(\[([^()]+)\]\), for hit in .*\)", text)
        if not found or (table := found[1] or found[2]) not in at.scope:
            raise FeelError(_EDITED)
        return at.scope[table]


def read_validity(reader: TableReader, logic: Element, at: Translator) -> None:
    """Its one rule has a column for each input, for each whole number's floor, and for each broken assumption."""
    builder, rules = at.builder, logic.all("rule")
    if len(rules) != 1:
        raise builder.source.refusal("the table of valid records must keep its one rule", logic.span)
    entries = reader.entries(rules[0], "inputEntry", len(reader.columns))
    for clause, column, entry in zip(logic.all("input"), reader.columns, entries, strict=True):
        subject, text = column.subject, entry.text_of("text")
        if isinstance(subject, Truth) and text == "not(true)":
            builder.forbid(subject.true, entry.span)
        elif isinstance(subject, Given | Name):
            with feel_in(entry, at) as (inner, _):
                name = inner.declared(subject) if isinstance(subject, Given) else subject
            builder.kept.add(name.name)
            if clause.get(ORDERED) and name.name in builder.inputs:
                builder.inputs[name.name] = replace(builder.inputs[name.name], ordered=True)
            builder.limit(name, reader.matches(column, entry), entry.span)
        elif isinstance(whole := at.scope.get(text), Given | Name) and subject == Call("floor", (Name(whole.name),)):
            builder.kinds[whole.name] = "integer"
        else:
            builder.forbid(fails(reader.matches(column, entry)), entry.span)
