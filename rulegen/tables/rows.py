"""What every source of rows offers, whether it is a file, a frame or a table in a database."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Protocol, runtime_checkable

from rulegen.rules.model import Input, RuleSet
from rulegen.rules.values import Value

if TYPE_CHECKING:
    from rulegen.saving import PathLike
    from rulegen.tables.deciding import Decided
    from rulegen.tables.table import Table
    from rulegen.tables.writing import Added

# The position of the rule that made each decision, by the decision's name; `None` where it is undecided.
Fired = Mapping[str, int | None]


@dataclass(frozen=True)
class Group:
    """Rows that fired the same rules and share the values that were asked for."""

    # One entry for each rule set; `None` where the rows are not valid records for it.
    fired: tuple[Fired | None, ...]
    values: tuple[Value | None, ...]
    rows: int
    totals: tuple[float, ...] = ()
    # A few of the rows: the rule sets' inputs by name.
    examples: tuple[Mapping[str, Value | None], ...] = ()


@runtime_checkable
class Rows(Protocol):
    @property
    def name(self) -> str:
        """What evidence and messages call the rows: a file's or table's name, with no folder or password."""

    def column_names(self) -> list[str]: ...

    def table(
        self, names: Sequence[str] | None = None, declared: Sequence[Input] = (), rare: str | None = None
    ) -> Table:
        """Those columns (or all) in memory. Each takes its type from `declared`, or else from what it holds.

        Too many rows come grouped or as a sample, which keeps the rare values of the column `rare`.
        """

    def tally(
        self, rule_sets: Sequence[RuleSet], by: Sequence[Input] = (), totals: Sequence[str] = (), examples: int = 0
    ) -> list[Group]:
        """Count the rows by the rules that they fire and by their values in the `by` columns, in one pass.

        A `by` column is read as its kind, and its choices only mend spellings: a value outside them is kept,
        and one that is not of the kind comes as its text. `totals` are number columns to add up in each group;
        a row that lacks one of them adds to none.
        """

    def record(self, row: int, rules: RuleSet) -> dict[str, object]:
        """The rules' inputs in a row, counted from 1 below the header."""

    def write(
        self, output: PathLike | None, rule_sets: Sequence[RuleSet], add: Callable[[Sequence[Decided]], Added]
    ) -> int:
        """Copy the rows, and what `add` makes of each batch, to a file or standard output. Returns their number."""
