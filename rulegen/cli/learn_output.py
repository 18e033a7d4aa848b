"""What `rulegen learn` prints and writes. Kept apart from its options, so that `--help` need not wait for pandas."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

from rulegen.api.learn import Afresh, open_task
from rulegen.cli.console import aligned, emit
from rulegen.errors import RulegenError, suggestion
from rulegen.learning import drawing, summary
from rulegen.learning.assessing import assess, require_folds, tradeoff
from rulegen.learning.choosing import Task
from rulegen.learning.leaks import warn_of_leaks
from rulegen.learning.searching import Learned, Plan, choose_method, search
from rulegen.notices import note
from rulegen.rules.model import RuleSet
from rulegen.rules.spelling import visible
from rulegen.saving import refuse_to_replace

if TYPE_CHECKING:
    from rulegen.api.learn_from import Revision

_SHOWN = ("tree", "gains", "tradeoff")


@dataclass(frozen=True)
class Output:
    file: Path | None
    force: bool
    show: Sequence[str]
    folds: int | None

    @property
    def to_file(self) -> bool:
        return self.file is not None and str(self.file) != "-"

    def write(self, rules: RuleSet) -> None:
        text, file = str(rules), self.file
        if (
            self.to_file
            and file
            and file.is_file()
            and not self.force
            and file.read_bytes() not in (b"", text.encode())
        ):
            raise RulegenError(f"{file} exists and holds something else; add --force to replace it")
        emit(text, file)


def learn_and_tell(data: str, output: Output, **options: Any) -> None:
    for word in output.show:
        if word not in _SHOWN:
            raise RulegenError(f"--show cannot be `{word}`; {suggestion(word, _SHOWN)}")
    needs_tree = "tree" in output.show or "gains" in output.show
    if needs_tree and options["method"] == "compact":
        raise RulegenError("--show tree and gains need a tree, and --method compact writes a list; try --method c45")
    if options["from_"] and (output.show or output.folds is not None):
        raise RulegenError("--show and --folds are for learning afresh, and cannot be used with --from")
    refuse_to_replace(output.file, "rule", data, options.get("db"))
    opened = open_task(data, **options)
    _tell(summary.reading_lines(opened.task))
    warn_of_leaks(opened.task)
    if isinstance(opened, Afresh):
        _learn(opened, Plan(choose_method(opened.task, needs_tree), shows_gains="gains" in output.show), output)
    else:
        _revise(opened, output)


def _learn(opened: Afresh, plan: Plan, output: Output) -> None:
    task = opened.task
    if output.folds is not None:
        require_folds(task, output.folds)
    learned = search(task, plan)
    rules = opened.finished(learned)
    shown = "\n\n".join(_shown(task, learned, output))
    if shown and not output.to_file:
        # As comments, so that standard output is still a rule file.
        emit("".join(f"# {line}".rstrip() + "\n" for line in shown.split("\n")) + "\n")
    output.write(rules)
    if shown and output.to_file:
        emit(shown + "\n")
    _tell(summary.result_lines(task, learned, rules))
    if output.folds or not task.lists_cases:
        note(summary.assessment_line(task, learned, assess(task, learned.plan, output.folds)))


def _shown(task: Task, learned: Learned, output: Output) -> Iterator[str]:
    if "gains" in output.show:
        for heading, rows in drawing.gain_sections(task, learned):
            yield heading + "\n" + aligned([f"  {row[0]}", *row[1:]] for row in rows)
    if "tree" in output.show:
        yield "\n".join(drawing.tree_lines(task, learned))
    if "tradeoff" in output.show:
        yield aligned(summary.tradeoff_rows(tradeoff(task, learned, output.folds)), left=0)


def _revise(revision: "Revision", output: Output) -> None:
    from rulegen.api.diff import diff

    rules = revision.rules()
    output.write(rules)
    _tell(summary.revision_lines(revision.task, revision.old, rules, revision.decision.name))
    note(str(diff(revision.old, rules)))


def _tell(lines: Iterable[str]) -> None:
    for line in lines:
        note(visible(line))
