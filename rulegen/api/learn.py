"""`rulegen.learn`: from a table to rules."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

from rulegen.api.data import DATA_OPTIONS, open_data, own_spelling
from rulegen.api.learn_sampled import confirmed
from rulegen.errors import RulegenError, suggestion
from rulegen.learning.choosing import Task, columns_to_read, naming_columns, prepare
from rulegen.learning.evidence import evidenced
from rulegen.learning.leaks import warn_of_leaks
from rulegen.learning.options import OPTION_NAMES, LearnOptions
from rulegen.learning.searching import Learned, search
from rulegen.notices import note
from rulegen.rules.model import RuleSet
from rulegen.rules.spelling import name_text
from rulegen.saving import PathLike
from rulegen.tables.rows import Rows

if TYPE_CHECKING:
    from rulegen.api.learn_from import Revision


def learn(
    data: object,
    target: str | None = None,
    *,
    from_: RuleSet | PathLike | None = None,
    keep: str | Sequence[str] = (),
    **options: Any,
) -> RuleSet:
    """Learn rules that decide `target` from the other columns, or revise the rules `from_`.

    The options are the flags of `rulegen learn`, such as `method="id3"` or `test_cost={"exam": 200}`.
    """
    opened = open_task(data, target=target, from_=from_, keep=keep, **options)
    warn_of_leaks(opened.task)
    return opened.finished(search(opened.task)) if isinstance(opened, Afresh) else opened.rules()


@dataclass(frozen=True, eq=False)
class Afresh:
    task: Task
    rows: Rows

    def finished(self, learned: Learned) -> RuleSet:
        """The rules with their counts and evidence, which are always those of all the rows."""
        if self.task.table.sampled_from:
            return confirmed(learned, self.task, self.rows)
        return evidenced(learned.rules, self.task, learned.rate)


def open_task(
    data: object, from_: RuleSet | PathLike | None = None, keep: str | Sequence[str] = (), **given: Any
) -> "Afresh | Revision":
    """Read the data, and choose its target, columns and rows."""
    rows, options = _open(data, given)
    if from_ is not None:
        from rulegen.api.learn_from import open_revision

        return open_revision(rows, options, from_, _listed(keep, ()))
    if keep:
        raise RulegenError("--keep pins rules of an old file, so it needs --from")
    names = columns_to_read(rows.column_names(), options)
    task = prepare(rows.table(names, rare=options.target), options)
    if task.table.sampled_from and (naming := naming_columns(task)):
        note(f"Reading again without {', '.join(map(name_text, naming))}, since the rows may then be few enough.")
        task = prepare(rows.table([name for name in names if name not in naming], rare=options.target), options)
        task = replace(task, columns_left_out=naming | task.columns_left_out)
    if task.table.sampled_from and options.exact:
        raise RulegenError(f"--exact needs every row, and {rows.name} has too many; choose fewer columns with --use")
    return Afresh(task, rows)


def _open(data: object, given: dict[str, Any]) -> tuple[Rows, LearnOptions]:
    for name in given:
        if name not in (known := (*OPTION_NAMES, *DATA_OPTIONS)):
            raise RulegenError(f"no option is named `{name}`; {suggestion(name, (*known, 'from_', 'keep'))}")
    given = {name: value for name, value in given.items() if value is not None}
    rows = open_data(data, **{name: given.pop(name) for name in DATA_OPTIONS if name in given})
    names = rows.column_names()
    given |= {option: _listed(given[option], names) for option in ("use", "ignore", "order") if option in given}
    given |= {
        option: own_spelling(str(given[option]), names)
        for option in ("target", "weight", "exposure")
        if option in given
    }
    return rows, LearnOptions(**given)


def _listed(given: str | Sequence[str], known: Sequence[str]) -> list[str]:
    """Names given as a list, with commas between them, or both. A known name may itself hold a comma."""
    texts = [given] if isinstance(given, str) else map(str, given)
    names = (name for text in texts for name in ([text] if text in known else map(str.strip, text.split(","))))
    return list(dict.fromkeys(own_spelling(name, known) for name in names if name))
