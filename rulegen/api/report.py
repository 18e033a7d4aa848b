"""`rulegen.report`."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from rulegen.api.check import checked, loaded, refuse_stray_reading
from rulegen.api.data import open_data
from rulegen.api.diff import diff
from rulegen.api.score import truth_column
from rulegen.audit.dossier import Dossier
from rulegen.audit.report import report_html
from rulegen.audit.score import scored
from rulegen.errors import RulegenError
from rulegen.language.diagnostics import RuleFileError
from rulegen.proofs.checking import DEFAULT_LIMIT
from rulegen.proofs.requirements import verdicts
from rulegen.proofs.space import DEFAULT_TIMEOUT
from rulegen.rules.model import RuleSet
from rulegen.saving import PathLike

_EXAMPLES = 2


def report(
    rules: RuleSet | PathLike,
    data: object = None,
    *,
    decision: str | None = None,
    target: str | None = None,
    against: RuleSet | PathLike | None = None,
    protected: str | Sequence[str] = (),
    no_rows: bool = False,
    **reading: Any,
) -> str:
    """The audit report, as the text of one HTML page. Conflicts and refuted requirements are shown, not refused."""
    refuse_stray_reading(data, reading)
    if data is None and (protected or target):
        raise RulegenError(f"--{'protected' if protected else 'target'} names a column, so it needs DATA")
    rows = None if data is None else open_data(data, **reading)
    source, audited, findings = checked(rules, rows, DEFAULT_TIMEOUT, DEFAULT_LIMIT, {})
    if audited is None:
        raise RuleFileError(findings, source)
    goal = audited.goal(decision)
    scores, groups = {}, []
    if rows is not None:
        from rulegen.audit.groups import protected_facts

        for each in audited.in_order:
            column = (target if each is goal else None) or truth_column(audited, each, rows)
            scores[each.name] = scored(audited, each, rows, column, 0 if no_rows else _EXAMPLES, discreet=no_rows)
        if protected:
            groups = list(
                protected_facts(audited, goal, rows, [protected] if isinstance(protected, str) else protected)
            )
    older = None if against is None else loaded(against)
    difference = None if older is None else diff(_as_counted(older), _as_counted(audited), rows)
    return report_html(Dossier(audited, goal, findings, verdicts(audited), scores, groups, older, difference))


def _as_counted(rules: RuleSet) -> RuleSet:
    """The rules as the report runs them: where two conflict the earlier decides."""
    return replace(rules, decisions=tuple(replace(each, first_match=True) for each in rules.decisions))
