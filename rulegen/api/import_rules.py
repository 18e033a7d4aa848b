"""`rulegen.import_rules`."""

import os
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from rulegen.api.check import refuse_stray_reading
from rulegen.api.files import read_bytes
from rulegen.errors import RulegenError
from rulegen.imports import imported
from rulegen.imports.options import ImportOptions, stated_options
from rulegen.language.validation import validated
from rulegen.rules.rule_set import RuleSet
from rulegen.rules.values import Kind


def import_rules(
    source: object,
    *,
    dialect: str | None = None,
    data: object = None,
    sheet: str | None = None,
    outputs: str | Sequence[str] = (),
    by: str | None = None,
    **reading: Any,
) -> RuleSet:
    """The rules in a `.sql`, `.xlsx`, `.csv` or `.dmn` file, or in a fitted scikit-learn tree or pipeline.

    `data` gives the inputs their types. `sheet` is the source's if that is a workbook, and otherwise the data's.
    """
    if sheet is not None and data is not None and not str(source).lower().endswith(".xlsx"):
        reading, sheet = reading | {"sheet": sheet}, None
    refuse_stray_reading(data, reading)
    return typed_import(source, stated_options(dialect, sheet, outputs, by), data, reading)


def typed_import(source: object, options: ImportOptions, data: object, reading: dict[str, Any]) -> RuleSet:
    options = options if data is None else replace(options, types=_column_types(data, reading))
    if isinstance(source, str | os.PathLike):
        if "\n" in str(source):
            raise RulegenError("expected the path of a file to import, but got its text; save it in a file first")
        return imported(read_bytes(source), str(source), options)
    if not any(each.__module__.startswith("sklearn.") for each in type(source).__mro__):
        raise RulegenError(f"cannot import a {type(source).__name__}; give a file's path, or a scikit-learn tree")
    from rulegen.imports.trees import read_tree

    return validated(read_tree(source, options))


def _column_types(data: object, reading: dict[str, Any]) -> dict[str, Kind]:
    import numpy as np

    from rulegen.api.data import open_data
    from rulegen.tables.table import TextColumn

    types: dict[str, Kind] = {}
    for name, column in open_data(data, **reading).table().columns.items():
        if isinstance(column, TextColumn):
            types |= {name: "text"} if column.labels else {}
        elif len(values := column.values[~np.isnan(column.values)]):
            whole = column.kind == "number" and np.isfinite(values).all() and (values == np.floor(values)).all()
            types[name] = "integer" if whole else column.kind
    return types
