"""A dossier as one self-contained page."""

from collections.abc import Callable
from datetime import date
from functools import partial
from importlib.metadata import version
from pathlib import PurePath

from rulegen.audit import sentences
from rulegen.audit.decision_table import decision_table
from rulegen.audit.dossier import Dossier
from rulegen.audit.figures import FEW_ROWS, amount_text
from rulegen.audit.score import RuleScore
from rulegen.exports.outline import outline
from rulegen.exports.rendering import environment
from rulegen.language.diagnostics import facts_text
from rulegen.notices import counted, listed
from rulegen.rules.conditions import each_test
from rulegen.rules.model import RuleSet
from rulegen.rules.printing import condition_text, requirement_text
from rulegen.rules.spelling import plain_text, visible


def report_html(dossier: Dossier) -> str:
    filters: dict[str, Callable[..., object]] = {
        "allowed": sentences.allowed,
        "amount": amount_text,
        "clause": sentences.clause,
        "condition": condition_text,
        "counted": counted,
        "decision_table": decision_table,
        "facts": facts_text,
        "file_name": _file_name,
        "listed": listed,
        "outline": partial(outline, dossier.rules),
        "plain": lambda value: "no decision" if value is None else visible(plain_text(value)),
        "requirement": requirement_text,
        "shown": sentences.shown,
        "wrong_rows": _wrong_rows,
    }
    return (
        environment(filters, html=True)
        .get_template("report/page.html.j2")
        .render(
            dossier=dossier,
            rules=dossier.rules,
            goal=dossier.goal,
            score=dossier.score,
            few_rows=FEW_ROWS,
            today=date.today(),
            version=version("rulegen"),
        )
    )


def _file_name(rules: RuleSet) -> str:
    """Without its folder, which may name a person."""
    return PurePath(rules.source.name).name if rules.source else "<rules>"


def _wrong_rows(result: RuleScore, rules: RuleSet) -> list[str]:
    """Only the inputs that the rule tests are quoted, so that a row says as little about a person as will do."""
    names = [name for test in each_test(result.rule.condition) if (name := test.name) in rules.input_named]
    names = list(dict.fromkeys(names)) or list(rules.input_named)[:3]
    texts = (
        (", ".join(f"{visible(name)} {sentences.shown(miss.record.get(name))}" for name in names) or "a row")
        + f": truly {sentences.shown(miss.actual)}"
        for miss in result.misses
    )
    return list(dict.fromkeys(texts))
