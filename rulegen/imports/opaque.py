"""Opaque inputs: parts of a source that the language cannot say, which become inputs named by their text."""

from dataclasses import replace

from rulegen.imports.slicing import names_behind
from rulegen.language.diagnostics import Diagnostic
from rulegen.notices import listed
from rulegen.rules.expressions import Span
from rulegen.rules.model import Input
from rulegen.rules.rule_set import RuleSet
from rulegen.rules.spelling import name_text, visible
from rulegen.rules.values import Kind

# It opens the input's comment, so that the input is still known for what it is in a saved file.
_MARK = " Opaque: "


def opaque_input(text: str, kind: Kind, reason: str, span: Span | None) -> Input:
    """`reason` completes "Opaque: ...", as "the language has no window functions" does."""
    comment = f"{_MARK}{visible(reason)}. The data must supply its value."
    return Input(text, kind, optional=True, comments=(comment,), span=span)


def opaque_inputs(rules: RuleSet) -> list[str]:
    return [each.name for each in rules.inputs if any(comment.startswith(_MARK) for comment in each.comments)]


def with_opaque_inputs(rules: RuleSet, found: list[Diagnostic]) -> list[Diagnostic]:
    """The findings, each with the opaque inputs that its example needs."""
    if not (opaque := opaque_inputs(rules)):
        return found
    return [_noted(each, [name for name in opaque if name in _rests_on(rules, each)]) for each in found]


def _rests_on(rules: RuleSet, finding: Diagnostic) -> set[str]:
    """What is proved of all values of an opaque input holds of its real ones. Only an example can be unreal."""
    if finding.example is None or finding.code not in ("conflict", "overlap", "gap", "requirement"):
        return set()
    return names_behind(rules, [finding.decision] if finding.decision else finding.example)


def _noted(finding: Diagnostic, names: list[str]) -> Diagnostic:
    if not names:
        return finding
    inputs = f"input{'s' * (len(names) > 1)} {listed([name_text(name) for name in names], most=3)}"
    return replace(finding, note=f"this rests on the opaque {inputs}, so no real record may be like the example")
