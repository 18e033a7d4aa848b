"""The functions that an exported model holds, read back as the operations that they spell out."""

from collections.abc import Mapping
from functools import partial
from typing import cast

from rulegen.exports.dmn.library import LIBRARY, Operation
from rulegen.imports.dmn.document import Element
from rulegen.imports.feel.meanings import Function, Meaning
from rulegen.imports.feel.values import Session, Translator
from rulegen.rules import expressions
from rulegen.rules.expressions import PRECEDENCE, Arithmetic, Call, Operand, Sign
from rulegen.rules.types import SIGNATURES
from rulegen.rules.values import Kind


def library_functions(root: Element, session: Session) -> dict[str, Function]:
    """None if any has been edited: they call each other, so all are then read as the FEEL that they are."""
    models = {each.get("name"): each for each in root.all("businessKnowledgeModel") if each.get("name") in LIBRARY}
    if not all(_is_unedited(model, LIBRARY[name]) for name, model in models.items()):
        return {}
    return {
        name: Function(LIBRARY[name].parameters, partial(_applied, LIBRARY[name], Translator(session, {}, model.span)))
        for name, model in models.items()
        if LIBRARY[name].means or name == "code_point_order"
    }


def _is_unedited(model: Element, operation: Operation) -> bool:
    logic = model.first("encapsulatedLogic") or model
    parameters = tuple(each.get("name") for each in logic.all("formalParameter"))
    return (parameters, logic.text_of("literalExpression", "text")) == (operation.parameters, operation.text)


def _applied(operation: Operation, at: Translator, arguments: Mapping[str, Meaning], name: str) -> Meaning:
    given = [arguments.get(parameter) for parameter in operation.parameters]
    if (means := operation.means) is None:
        return given[0]  # Rules order text by code point anyway.
    takes: tuple[Kind | None, ...] = ("number",) if means in PRECEDENCE else SIGNATURES[means].takes  # type: ignore[index]
    values = [at.outcome(each, takes[min(place, len(takes) - 1)]) for place, each in enumerate(given)]
    if None in values:
        return None
    operands = cast(list[Operand], values)
    if means in PRECEDENCE:
        return Arithmetic(cast(Sign, means), operands[0], operands[1], at.span)
    return Call(cast(expressions.Function, means), tuple(operands), at.span)
