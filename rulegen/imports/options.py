"""What a user may say about a source."""

import os
import re
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import cast, get_args

from rulegen.errors import RulegenError, suggestion
from rulegen.rules.model import Policy
from rulegen.rules.values import Kind
from rulegen.saving import PathLike

_SPELLED = {"dialect": "--dialect", "sheet": "a sheet", "outputs": "--outputs", "by": "a hit policy"}


@dataclass(frozen=True)
class ImportOptions:
    dialect: str | None = None
    sheet: str | None = None
    outputs: tuple[str, ...] = ()
    by: Policy | None = None
    # By column, what `--data` holds. A column of whole numbers is `integer`, and one with no values is left out.
    types: Mapping[str, Kind] = field(default_factory=dict)

    def type_of(self, name: str) -> Kind | None:
        """The type of the data's column of that name, in whatever letter case."""
        return self.types.get(name) or self._folded_types.get(name.casefold())

    def column_for(self, heading: str) -> str:
        """The data's name for a heading, as `sum_assured` is for `Sum assured`; or else the heading itself."""
        alike = [name for name in self.types if _words_of(name) == _words_of(heading)]
        return alike[0] if len(alike) == 1 and heading not in self.types else heading

    @cached_property
    def _folded_types(self) -> dict[str, Kind]:
        return {name.casefold(): kind for name, kind in self.types.items()}

    def refuse_all_but(self, taken: Collection[str], source: str) -> None:
        for option, spelled in _SPELLED.items():
            if getattr(self, option) and option not in taken:
                raise RulegenError(f"{spelled} does not apply to {source}")

    def only(self, taken: Collection[str]) -> "ImportOptions":
        return ImportOptions(types=self.types, **{option: getattr(self, option) for option in taken})


def _words_of(name: str) -> list[str]:
    return re.split(r"[\s_?:-]+", name.casefold().strip("?: "))


def stated_options(
    dialect: str | None, sheet: str | None, outputs: str | Sequence[str], by: str | None
) -> ImportOptions:
    if by is not None and by not in get_args(Policy):
        raise RulegenError(f"there is no hit policy `{by}`; {suggestion(by, get_args(Policy))}")
    names = [name.strip() for name in outputs.split(",")] if isinstance(outputs, str) else outputs
    return ImportOptions(dialect, sheet, tuple(names), cast("Policy | None", by))


@dataclass(frozen=True)
class SourceFile(os.PathLike[str]):
    """The path of a file that stands in for a rule file, with what the user has said of it."""

    path: PathLike
    options: ImportOptions

    def __fspath__(self) -> str:
        return os.fspath(self.path)

    __str__ = __fspath__


def options_of(path: PathLike) -> ImportOptions:
    return path.options if isinstance(path, SourceFile) else ImportOptions()
