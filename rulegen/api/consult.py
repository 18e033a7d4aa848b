"""`rulegen.consult`."""

from collections.abc import Mapping

from rulegen.api.check import usable
from rulegen.expert.consultation import Consultation
from rulegen.rules.model import RuleSet
from rulegen.saving import PathLike


def consult(
    rules: RuleSet | PathLike, known: Mapping[str, object] | None = None, *, decision: str | None = None
) -> Consultation:
    """Start a consultation: `answer` its `question` until that is `None`, then read its `explanation()`."""
    return Consultation(usable(rules), {} if known is None else known, decision)
