"""How to read a file, where the file alone does not settle it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from rulegen.errors import RulegenError, suggestion
from rulegen.rules.values import KIND_NAMES, Kind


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

    def __post_init__(self) -> None:
        missing = [self.missing] if isinstance(self.missing, str | int | float) else self.missing
        object.__setattr__(self, "missing", tuple(map(str, missing or ())))
        if self.decimal not in (None, ".", ","):
            raise RulegenError(f"--decimal takes . or , but got `{self.decimal}`")
        for name, kind in self.type.items():
            if kind not in KIND_NAMES:
                raise RulegenError(f"--type {name}={kind}: there is no such type; {suggestion(str(kind), KIND_NAMES)}")

    @property
    def kinds(self) -> list[Kind]:
        """The types in `type`, in its order."""
        return [kind for given in self.type.values() for kind in KIND_NAMES if kind == given]
