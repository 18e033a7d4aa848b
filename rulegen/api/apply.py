"""`rulegen.apply`."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any, overload

import numpy as np
import pyarrow as pa

from rulegen.api.check import usable
from rulegen.api.data import open_data
from rulegen.errors import InvalidRecord, RulegenError
from rulegen.notices import warn
from rulegen.rules.model import RuleSet
from rulegen.saving import PathLike, refuse_to_replace
from rulegen.tables.applying import Applied, Applier
from rulegen.tables.local import Added, LocalRows

if TYPE_CHECKING:
    import pandas as pd


@overload
def apply(
    rules: RuleSet | PathLike,
    data: object,
    *,
    output: None = None,
    explain: bool = False,
    strict: bool = False,
    **reading: Any,
) -> pd.DataFrame: ...
@overload
def apply(
    rules: RuleSet | PathLike,
    data: object,
    *,
    output: PathLike,
    explain: bool = False,
    strict: bool = False,
    **reading: Any,
) -> Applied: ...
def apply(
    rules: RuleSet | PathLike,
    data: object,
    *,
    output: PathLike | None = None,
    explain: bool = False,
    strict: bool = False,
    **reading: Any,
) -> pd.DataFrame | Applied:
    """Decide each row. Returns `<decision>_decided`, `<decision>_rule` and `problem`, on the frame's index.

    With `output` (a path, or `-`), the rows are streamed there with those columns added, and the counts are returned.
    `explain` adds each rule's reason and confidence. `strict` raises `InvalidRecord` if any row is left undecided.
    """
    checked = usable(rules)
    refuse_to_replace(output, data, rules)
    rows, applier = open_data(data, **reading), Applier(checked, explain)
    if not isinstance(rows, LocalRows):
        raise RulegenError(f"cannot add columns to {rows.name}; give one file or a frame")
    if output is not None:
        rows.write(output, [checked], lambda decided: Added(applier.columns(decided[0])))
        return _accepted(applier.applied, strict)
    added = pa.concat_tables(pa.table(applier.columns(decided)) for decided in rows.decided(checked))
    if _accepted(applier.applied, strict).undecided:
        warn(str(applier.applied))
    return _frame(added, data)


def _accepted(applied: Applied, strict: bool) -> Applied:
    if strict and applied.undecided:
        raise InvalidRecord(str(applied))
    return applied


def _frame(added: pa.Table, data: object) -> pd.DataFrame:
    import pandas as pd

    # Outcomes keep their type where some rows have none.
    types = {
        pa.large_string(): pd.StringDtype("pyarrow", na_value=np.nan),
        pa.int64(): pd.Int64Dtype(),
        pa.bool_(): pd.BooleanDtype(),
    }
    frame: pd.DataFrame = added.to_pandas(types_mapper=types.get)
    return frame.set_axis(data.index) if isinstance(data, pd.DataFrame) else frame
