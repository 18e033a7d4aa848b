"""The records that get one outcome: as a decision that gives true or false, and as a condition."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import groupby

from rulegen.exports.plan import Plan
from rulegen.rules.conditions import ALWAYS, Compare, Positive, complement
from rulegen.rules.expressions import Name
from rulegen.rules.lowering.conditions import NEVER, both, either
from rulegen.rules.program import Arm, DecisionNode, Program
from rulegen.rules.values import Value

# Each change between rules that give the outcome and rules that do not costs a level of brackets.
_MOST_RUNS = 6


def selecting(program: Program, output: str, outcome: Value) -> DecisionNode:
    """It has an `otherwise`, and no rule that could be left out for that. A list is selected if it has the entry."""
    node = program.decisions[program.defining[output].name]
    arms = list(_arms(node, output, outcome))
    if not arms or arms[-1].condition != ALWAYS:
        arms.append(node.arms[-1]._replace(condition=ALWAYS, outcomes=(False,)))
    *rules, last = arms[: next(place for place, arm in enumerate(arms) if arm.condition == ALWAYS) + 1]
    # Such rules are proved never to disagree.
    if node.policy == "any" and not last.outcomes[0] and Plan(program, [output]).is_plain:
        rules = [arm for arm in rules if arm.outcomes[0]]
    while rules and rules[-1].outcomes == last.outcomes:
        rules.pop()
    last = last._replace(written=replace(last.written, because=None))
    return replace(node, policy="first match", arms=(*rules, last), otherwise=last, outputs=(output,))


def _arms(node: DecisionNode, output: str, outcome: Value) -> Iterator[Arm]:
    if node.policy == "sum":
        total = node.arms[-1]._replace(id=output, written=replace(node.arms[-1].written, because=None))
        yield total._replace(condition=Compare(output, "=", outcome), outcomes=(True,))
        return
    for arm in node.arms:
        if node.collects and arm is node.otherwise:
            yield from (each._replace(outcomes=(False,)) for each in node.rules)
        given = arm.outcomes[node.outputs.index(output)]
        if isinstance(given, Name):
            yield arm._replace(condition=both(arm.condition, Compare(given.name, "=", outcome)), outcomes=(True,))
        if given == outcome or not node.collects:
            yield arm._replace(outcomes=(given == outcome,))


def necessary(selection: DecisionNode) -> tuple[Positive, bool]:
    """A condition that holds wherever such a decision gives true, and whether it holds nowhere else."""
    runs = [
        (bool(given), [arm.condition for arm in arms])
        for (given,), arms in groupby(selection.rules, lambda arm: arm.outcomes)
    ]
    found: Positive = ALWAYS if selection.arms[-1].outcomes[0] else NEVER
    is_sufficient = len(runs) <= _MOST_RUNS
    if not is_sufficient:
        later = [condition for given, conditions in runs[1:] if given for condition in conditions]
        runs, found = runs[:1], either(*later, found)
    for given, conditions in reversed(runs):
        found = either(*conditions, found) if given else both(*map(complement, conditions), found)
    return found, is_sufficient
