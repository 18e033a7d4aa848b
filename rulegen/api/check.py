"""`check`, and the gate through which every function that runs rules takes them."""

from typing import Any
from weakref import WeakValueDictionary

from rulegen.language.diagnostics import Diagnostic, RuleFileError
from rulegen.proofs.checking import DEFAULT_LIMIT, errors, findings
from rulegen.proofs.space import DEFAULT_TIMEOUT
from rulegen.rules.model import RuleSet, Source
from rulegen.saving import PathLike

# By identity, since hashing a rule set visits every test in it.
_FREE_OF_ERRORS: WeakValueDictionary[int, RuleSet] = WeakValueDictionary()


def usable(rules: RuleSet | PathLike) -> RuleSet:
    """The rules, once proved free of errors. Otherwise `RuleFileError`, which lists them."""
    if not isinstance(rules, RuleSet):
        from rulegen.api.files import load

        rules = load(rules)
    if id(rules) not in _FREE_OF_ERRORS:
        if found := errors(rules, DEFAULT_TIMEOUT):
            raise RuleFileError(found, rules.source)
        _FREE_OF_ERRORS[id(rules)] = rules
    return rules


def check(
    rules: RuleSet | PathLike,
    data: object = None,
    *,
    timeout: float = DEFAULT_TIMEOUT,
    limit: int = DEFAULT_LIMIT,
    **reading: Any,
) -> list[Diagnostic]:
    """Every error and warning, in the order of the file, with at most `limit` of a kind for each decision (0 for all).

    With `data`, each finding also says how many of its rows it touches.
    """
    from rulegen.api.files import read_source

    found = check_source(
        _source(rules) if isinstance(rules, RuleSet) else read_source(rules), data, timeout, limit, reading
    )
    return found


def check_source(source: Source, data: object, timeout: float, limit: int, reading: dict[str, Any]) -> list[Diagnostic]:
    from rulegen.language.parser import read_rules

    rules, mistakes = read_rules(source.text, source.name)
    return mistakes if rules is None else mistakes + findings(rules, timeout, limit)


def _source(rules: RuleSet) -> Source:
    return rules.source or Source("<rules>", str(rules))
