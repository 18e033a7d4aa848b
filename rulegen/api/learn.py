"""`rulegen.learn`: from a table to rules."""

from collections.abc import Sequence
from typing import Any

from rulegen.api.data import DATA_OPTIONS, open_data
from rulegen.errors import RulegenError, suggestion
from rulegen.learning.choosing import Task, columns_to_read, prepare
from rulegen.learning.evidence import evidenced
from rulegen.learning.options import OPTION_NAMES, LearnOptions
from rulegen.learning.searching import search
from rulegen.rules.model import RuleSet
from rulegen.tables.rows import Rows


def learn(data: object, target: str | None = None, **options: Any) -> RuleSet:
    """Learn rules that decide `target` from the other columns. The options are the flags of `rulegen learn`."""
    task = open_task(data, target=target, **options)
    learned = search(task)
    return evidenced(learned.rules, task, learned.rate)


def open_task(data: object, **given: Any) -> Task:
    rows, options = open_with_options(data, **given)
    return prepare(rows.table(columns_to_read(rows.column_names(), options)), options)


def open_with_options(data: object, **given: Any) -> tuple[Rows, LearnOptions]:
    for name in given:
        if name not in (known := (*OPTION_NAMES, *DATA_OPTIONS)):
            raise RulegenError(f"no option is named `{name}`; {suggestion(name, known)}")
    given = {name: value for name, value in given.items() if value is not None}
    rows = open_data(data, **{name: given.pop(name) for name in DATA_OPTIONS if name in given})
    for option in ("use", "ignore", "order"):
        given[option] = listed(given.get(option, ()), rows.column_names())
    return rows, LearnOptions(**given)


def listed(given: str | Sequence[str], known: Sequence[str]) -> list[str]:
    """Names given as a list, with commas between them, or both. A known name may itself hold a comma."""
    texts = [given] if isinstance(given, str) else map(str, given)
    names = (name for text in texts for name in ([text] if text in known else map(str.strip, text.split(","))))
    return list(dict.fromkeys(filter(None, names)))
