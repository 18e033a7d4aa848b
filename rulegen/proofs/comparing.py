"""Two rule sets compared by what they decide, over the records that both accept."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import replace
from itertools import islice

from rulegen.proofs.declarations import input_change, shared_input
from rulegen.proofs.difference import Difference, Region, ruling
from rulegen.proofs.formulas import Box, Every, Formula, Some, Unless, at
from rulegen.proofs.regions import example_in, widen
from rulegen.proofs.search import Search, pieces
from rulegen.proofs.space import Ladder, OutOfTimeError, Space
from rulegen.proofs.wording import outcome_text
from rulegen.rules.conditions import And, Condition, Not, Or
from rulegen.rules.evaluator import trace
from rulegen.rules.model import Decision, Input, RuleSet

# No name can hold a NUL, so these keep the two files' decisions apart.
_OLD, _NEW = "\0old", "\0new"


def compare(old: RuleSet, new: RuleSet, timeout: float, limit: int, decision: str | None = None) -> Difference:
    names = dict.fromkeys([*old.input_named, *new.input_named])
    changes = [input_change(old.input_named.get(name), new.input_named.get(name), name) for name in names]
    difference = Difference(tuple(change for change in changes if change))
    if decision is None:
        # A decision that only serves others is a way of writing them, so one file may do without it.
        removed = tuple(each.name for each in old.final_decisions if each.name not in new.decision_named)
        added = tuple(each.name for each in new.final_decisions if each.name not in old.decision_named)
        difference = replace(difference, removed=removed, added=added)
    compared = shared_decisions(old, new, decision)
    if (inputs := shared_inputs(old, new)) is None:
        return replace(difference, incomparable=compared)
    space = Space(RuleSet(inputs, (*_marked(old, _OLD), *_marked(new, _NEW))), timeout)
    search, regions, alike, more, unproved = Search(space), [], [], [], []
    for name in compared:
        found, stream = list[Region](), _regions(search, old, new, name)
        try:
            for region in islice(stream, limit or None):
                found.append(region)  # One at a time, so that running out of time loses none.
            if next(stream, None) is not None:
                more.append(name)
            if not found:
                alike.append(name)
        except OutOfTimeError:
            unproved.append(name)
        regions += sorted(found, key=lambda region: (str(region.old), str(region.new)))
    return replace(difference, alike=tuple(alike), regions=tuple(regions), more=tuple(more), unproved=tuple(unproved))


def shared_decisions(old: RuleSet, new: RuleSet, decision: str | None) -> tuple[str, ...]:
    if decision is None:
        return tuple(name for name in new.decision_named if name in old.decision_named)
    return tuple({rules.goal(decision).name for rules in (old, new)})


def shared_inputs(old: RuleSet, new: RuleSet) -> tuple[Input, ...] | None:
    """Declarations of the records that both accept, if there are any."""
    inputs = old.input_named | new.input_named
    for name in old.input_named.keys() & new.input_named.keys():
        if (shared := shared_input(old.input_named[name], new.input_named[name])) is None:
            return None
        inputs[name] = shared
    return tuple(inputs.values())


def _regions(search: Search, old: RuleSet, new: RuleSet, name: str) -> Iterator[Region]:
    space = search.space
    before, after = space.ladders[name + _OLD], space.ladders[name + _NEW]
    unreported = [_disagree(before, after)]
    for part, limit in pieces(search, max(before, after, key=lambda ladder: len(ladder.terms))):
        while (point := part.find(limit, *unreported)) is not None:
            change = Box({ladder.name: 1 << point[ladder.name] for ladder in (before, after)})
            box = widen(space, point, change, space.inputs_behind(change))
            unreported.append(Unless(Box(box)))
            record = example_in(space, box)
            was, now = (ruling(rules.decision_named[name], trace(rules, record).fired) for rules in (old, new))
            yield Region(name, was, now, space.condition(box), record)


def _disagree(before: Ladder, after: Ladder) -> Formula:
    cells: dict[str, list[Formula]] = defaultdict(list)
    for ladder in (before, after):
        for cell in range(ladder.undecided + 1):
            cells[outcome_text(ladder.axis.value(cell))].append(at(ladder.name, cell))
    return Some([Every([first, *map(Unless, rest)]) for first, *rest in cells.values()])


def _marked(rules: RuleSet, mark: str) -> Iterator[Decision]:
    names = {name: name + mark for name in rules.decision_named}
    for decision in rules.decisions:
        own = decision.rules
        if names.keys() & decision.tested:
            own = tuple(replace(rule, condition=_renamed(rule.condition, names)) for rule in own)
        yield replace(decision, name=names[decision.name], rules=own)


def _renamed(condition: Condition, names: Mapping[str, str]) -> Condition:
    if isinstance(condition, And | Or):
        return type(condition)(tuple(_renamed(part, names) for part in condition.parts))
    if isinstance(condition, Not):
        return Not(_renamed(condition.part, names))
    return replace(condition, name=names.get(condition.name, condition.name))
