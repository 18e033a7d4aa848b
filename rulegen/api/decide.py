"""`decide`: one record, by the compiled Python export."""

from collections.abc import Callable, Mapping
from weakref import finalize

from rulegen.api.check import usable
from rulegen.errors import RulegenError
from rulegen.exports.python import compiled
from rulegen.rules.model import RuleSet
from rulegen.rules.records import Facts, valid_facts
from rulegen.saving import PathLike

# By identity, since hashing a rule set visits every test in it. An entry goes when its rules do.
_COMPILED: dict[int, Callable[[Mapping[str, object]], Facts]] = {}


def decide(rules: RuleSet | PathLike, record: Mapping[str, object]) -> Facts:
    """Every decision's outcome, `None` where no rule matches. An invalid record raises `InvalidRecord`.

    The rules are compiled on first use, so load them once and pass the same object each time.
    """
    if id(rules) not in _COMPILED:
        rules = usable(rules)
        _COMPILED[id(rules)] = compiled(rules)
        finalize(rules, _COMPILED.pop, id(rules), None)
    if not hasattr(record, "get") or hasattr(record, "columns"):
        raise RulegenError("decide takes one record, as a mapping of names to values; for a table use rulegen.apply")
    try:
        return _COMPILED[id(rules)](record)
    except ValueError as error:
        refusal = error
    valid_facts(usable(rules), record)  # Raises, in the words that every other command uses.
    raise refusal
