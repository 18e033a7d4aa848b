"""Which `assume` lines the known inputs break, and which unknown inputs they tie together."""

from collections.abc import Container, Iterable, Sequence
from dataclasses import replace

from rulegen.errors import InvalidRecord
from rulegen.expert.time_limit import TimedSpace
from rulegen.language.diagnostics import facts_text
from rulegen.notices import listed
from rulegen.proofs.search import Search
from rulegen.proofs.space import Space
from rulegen.rules.printing import assumption_text
from rulegen.rules.program import Constraint, Program
from rulegen.rules.records import Facts
from rulegen.rules.spelling import visible


class BrokenAssumption(InvalidRecord):
    """Each value is allowed, but no valid record has them all."""

    def __init__(self, message: str, inputs: Sequence[str] = ()) -> None:
        super().__init__(message)
        # The known inputs, one of which must be wrong.
        self.inputs = inputs


def broken_assumption(space: TimedSpace, known: Facts) -> BrokenAssumption:
    """For inputs that are proved to have no valid completion. It names the fewest lines that show it."""
    program = space.program
    core = list(program.constraints)
    for constraint in reversed(program.constraints):
        rest = [each for each in core if each is not constraint]
        relaxed = replace(program, constraints=tuple(rest))
        if rest and Search(Space(relaxed, space.seconds_left), known=known).excludes():
            core = rest
    behind = program.inputs_behind(name for each in core for name in each.reads)
    values = {name: known[name] for name in behind if name in known}
    lines = listed(list(map(_quoted, core)))
    if len(values) == len(behind) and len(core) == 1:
        return BrokenAssumption(f"the record breaks {lines}, with {facts_text(values)}", list(values))
    return BrokenAssumption(
        f"no record{f' with {facts_text(values)}' if values else ''} can meet {lines}", list(values)
    )


def _quoted(constraint: Constraint) -> str:
    span = constraint.written.span
    return f"`{assumption_text(constraint.written)}`" + (f" ({visible(span.place)})" if span else "")


def tied_inputs(program: Program, names: Iterable[str], fixed: Container[str] = ()) -> list[str]:
    """These inputs, and those that may have to change with them to keep a record valid, as declared."""
    groups = [{name for name in program.inputs_behind(each.reads) if name not in fixed} for each in program.constraints]
    found = set(names)
    while more := [group for group in groups if group & found and group - found]:
        found.update(*more)
    return [name for name in program.inputs if name in found]
