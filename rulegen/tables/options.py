"""How to read a file, where the file alone does not settle it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field


@dataclass(frozen=True)
class ReadOptions:
    sheet: str | None = None
    encoding: str | None = None
    separator: str | None = None
    decimal: str | None = None
    # `None` leaves it to the file, which is refused if both orders fit.
    day_first: bool | None = None
    missing: Sequence[str] = ()
    type: Mapping[str, str] = field(default_factory=dict)
    keep_case: bool = False
