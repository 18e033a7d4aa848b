"""Every finding about a rule set that has been read without mistakes."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from itertools import islice

from rulegen.language.diagnostics import Diagnostic
from rulegen.proofs.coverage import conflicts, could_conflict, gaps
from rulegen.proofs.requirements import MORE_TIME, verdict
from rulegen.proofs.space import Ladder, OutOfTimeError, Space
from rulegen.rules.model import RuleSet
from rulegen.rules.spelling import name_text

DEFAULT_LIMIT = 20


def errors(rules: RuleSet, timeout: float) -> list[Diagnostic]:
    if not rules.requirements and not any(map(could_conflict, rules.decisions)):
        return []
    return _errors(Space(rules, timeout), DEFAULT_LIMIT)


def findings(rules: RuleSet, timeout: float, limit: int) -> list[Diagnostic]:
    space = Space(rules, timeout)
    return _errors(space, limit) + _each_decision(space, gaps, "gaps", limit)


def _errors(space: Space, limit: int) -> list[Diagnostic]:
    found = _each_decision(space, conflicts, "conflicts", limit)
    return found + [finding for each in space.rules.requirements if (finding := verdict(space, each).finding)]


def _each_decision(
    space: Space, search: Callable[[Space, Ladder], Iterator[Diagnostic]], sought: str, limit: int
) -> list[Diagnostic]:
    found: list[Diagnostic] = []
    for decision in space.rules.decisions:
        stream = search(space, space.ladders[decision.name])
        try:
            for finding in islice(stream, limit or None):
                found.append(finding)
            if next(stream, None) is not None:
                more = f"{found[-1].message} (there are more {sought}; --limit 0 lists them all)"
                found[-1] = replace(found[-1], message=more)
        except OutOfTimeError:
            message = f"time ran out in the search for {sought} in {name_text(decision.name)}"
            found.append(Diagnostic("not-proved", message, decision.span, MORE_TIME, decision.name))
    return found
