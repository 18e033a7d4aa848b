"""Every valid record of a rule set as a finite grid of cells (predicate abstraction), with its decisions.

A computed value has an axis too, but only the theory solver knows which of its cells go with which of the inputs'.
"""

import math
import time
from collections import Counter, defaultdict
from collections.abc import Container, Iterable, Iterator, Mapping
from copy import copy
from functools import cached_property
from itertools import accumulate, chain
from typing import Any, NamedTuple

from rulegen.caching import CachedOn
from rulegen.proofs.axes import ListAxis, derived_axis, input_axis
from rulegen.proofs.bits import members, span
from rulegen.proofs.formulas import (
    Box,
    Conjunction,
    Disjunction,
    Formula,
    Masks,
    Negation,
    bounding_box,
    conjunction,
    disjunction,
    names_in,
)
from rulegen.proofs.index import BoxIndex
from rulegen.rules.conditions import And, Compare, Condition, Or, Positive, Test, all_of, distinct, each_test
from rulegen.rules.evaluator import combined
from rulegen.rules.expressions import Name
from rulegen.rules.lowering.conditions import ConditionLowering
from rulegen.rules.program import ComputedNode, DecisionNode, Implication, Node, Program
from rulegen.rules.raising import as_written
from rulegen.rules.records import Facts
from rulegen.rules.terms import names_read, term_value
from rulegen.rules.values import Result, Value

DEFAULT_TIMEOUT = 60.0


class NotProvedError(Exception):
    """Nothing is known either way."""


class OutOfTimeError(NotProvedError):
    """A proof passed its deadline."""


class UnsettledError(NotProvedError):
    """Some computed values may allow such a record, but none was found."""


class Space:
    def __init__(self, program: Program, timeout: float = math.inf) -> None:
        self.program = program
        self.allow(timeout)
        tests: dict[str, list[Test]] = defaultdict(list)
        for test in distinct(chain.from_iterable(map(each_test, _conditions(program)))):
            tests[test.name].append(test)
        self.axes = {name: input_axis(each, tests[name]) for name, each in program.inputs.items()}
        self.is_empty = not all(axis.full for axis in self.axes.values())
        # By node, the rules of each decision, and those that stand for `count` and `contains` on a list.
        self.encoded: dict[str, EncodedRules] = {}
        # The outputs whose cell follows from the cells that their rules test.
        self.decisions: dict[str, EncodedDecision] = {}
        for node in program.nodes.values():
            rules = node if isinstance(node, DecisionNode) else node.without_list
            for place, name in enumerate(node.outputs):
                if isinstance(node, DecisionNode) and _is_listed(node, place) and program.types[name].values:
                    self.decisions[name] = EncodedDecision(self, node, name)
                    self.axes[name] = self.decisions[name].axis
                else:
                    self.axes[name] = derived_axis(name, program.types[name], tests[name])
            if rules:
                is_whole = len(rules.outputs) == 1 and node.name in self.decisions
                self.encoded[node.name] = (
                    self.decisions[node.name] if is_whole else EncodedRules(self, rules, node.name)
                )
        # All other names that are no inputs: their values are not told by cells.
        self.computed = program.defining.keys() - self.decisions.keys()
        self._masks: dict[object, int] = {}
        # Where a record breaks each `assume`.
        self.broken = [self.formula(each.broken) for each in program.constraints]
        self.assumed = set(program.inputs_behind(name for each in program.constraints for name in each.reads))

    def allow(self, seconds: float) -> None:
        """Start the clock afresh."""
        self._deadline = time.monotonic() + seconds

    def check_deadline(self) -> None:
        if time.monotonic() >= self._deadline:
            raise OutOfTimeError

    def formula(self, condition: Positive) -> Formula:
        if isinstance(condition, And):
            masks: dict[str, int] = {}
            nested, known = [], self._masks
            for part in condition.parts:
                if type(part) is Compare:
                    mask = known.get((part.name, part.operator, part.value)) or self.mask(part)
                elif isinstance(part, (And, Or)):
                    nested.append(self.formula(part))
                    continue
                else:
                    mask = self.mask(part)
                name = part.name
                masks[name] = mask & masks[name] if name in masks else mask
            return conjunction([Box(masks), *nested]) if nested else Box(masks)
        if isinstance(condition, Or):
            return disjunction([self.formula(part) for part in condition.parts])
        return Box({condition.name: self.mask(condition)})

    def written_formula(self, condition: Condition) -> Formula:
        """For a condition of the file, or any that is made of its tests."""
        return self.formula(self._lowering.condition(condition))

    @cached_property
    def _lowering(self) -> ConditionLowering:
        lowering = ConditionLowering(self.program.types)
        lowering.nodes |= self.program.nodes
        return lowering

    def mask(self, test: Test) -> int:
        spelling = (test.name, test.operator, test.value) if type(test) is Compare else test
        if (mask := self._masks.get(spelling)) is None:
            mask = self._masks[spelling] = self.axes[test.name].mask(test)
        return mask

    def condition(self, masks: Masks) -> Condition:
        """A box in the rule language."""
        narrowed = [(axis, masks[name]) for name, axis in self.axes.items() if masks.get(name, axis.full) != axis.full]
        return as_written(self.program, all_of(axis.condition(mask) for axis, mask in narrowed))

    def inputs_behind(self, formula: Formula) -> list[str]:
        """The inputs that a formula depends on, as declared."""
        return self.program.inputs_behind(set(names_in(formula)))

    def point_of(self, facts: Mapping[str, Value | None]) -> "Point":
        return Point(self, {}, facts)

    def is_plain(self, names: Iterable[str]) -> bool:
        """Whether any cells of the inputs make a valid record, and settle these names."""
        if self.broken or not self.computed:
            return not self.broken
        return all(self.computed.isdisjoint(node.outputs) for node in self.program.chain(names))

    def decisions_behind(self, names: Iterable[str]) -> list["EncodedRules"]:
        """Those that these names rest on, their own too, in working order."""
        return [self.encoded[node.name] for node in self.program.chain(names) if node.name in self.encoded]

    def leaves_behind(self, formula: Formula) -> list[str]:
        """The inputs and computed values whose cells settle a formula, in the order of the axes."""
        names = set(names_in(formula))
        nodes = [self.encoded[node.name].node for node in self.program.chain(names, self.computed)]
        names.update(name for node in nodes for name in node.reads)
        return [name for name in self.axes if name in names and name not in self.decisions]


def space_of(program: Program, timeout: float = math.inf) -> Space:
    """With a clock of its own. Its axes, formulas and indexes are worked out once for the program."""
    space = copy(_untimed_space(program))
    space.allow(timeout)
    return space


_untimed_space = CachedOn(Space)


class DnfTerm(NamedTuple):
    """One of the alternatives of a rule's outermost `or`, or else its whole condition."""

    # In `node.arms`.
    position: int
    formula: Formula
    # The same for rules whose outcomes are written alike. In an `EncodedDecision`, the outcome's cell.
    outcome: int


class EncodedRules:
    """A decision's rules as a list of terms. Sets of terms are bits."""

    def __init__(self, space: Space, node: DecisionNode, name: str) -> None:
        self._space = space
        self.node, self.name = node, name
        self.is_chained = space.program.depths[name] > 0
        # The `DnfTerm.outcome` of no rule.
        self.undecided = len(node.arms)
        # Whether two rules conflict, or may, once a search has told.
        self.conflicts: bool | None = None

    @cached_property
    def formulas(self) -> list[Formula]:
        return [self._space.formula(rule.condition) for rule in self.node.arms]

    @cached_property
    def outcomes(self) -> list[int]:
        """Each rule's `DnfTerm.outcome`."""
        numbers: dict[object, int] = {}
        return [numbers.setdefault(arm.outcomes, len(numbers)) for arm in self.node.arms]

    @cached_property
    def terms(self) -> list[DnfTerm]:
        return [
            DnfTerm(position, part, self.outcomes[position])
            for position, formula in enumerate(self.formulas)
            for part in (formula.parts or (formula,) if isinstance(formula, Disjunction) else (formula,))
        ]

    @cached_property
    def index(self) -> BoxIndex:
        return BoxIndex([bounding_box(term.formula) for term in self.terms])

    @cached_property
    def isolated(self) -> list[bool]:
        """For each term, whether its box holds some cells, and shares them with no other rule's but `otherwise`."""
        rules, meeting = self.before(len(self.node.rules)), self.index.meeting
        return [meeting(bounding_box(term.formula), rules) == 1 << place for place, term in enumerate(self.terms)]

    @cached_property
    def is_tiling(self) -> bool:
        """Whether the terms are disjoint boxes of inputs with as many cells as the grid, and so leave no gap."""
        axes, boxes = self._space.axes, [term.formula.masks for term in self.terms if isinstance(term.formula, Box)]
        if self.is_chained or len(boxes) < len(self.terms) or not all(self.isolated):
            return False
        sizes = {name: axes[name].full.bit_count() for name in self.node.reads}
        whole = math.prod(sizes.values())

        def cells(box: Masks) -> int:
            return whole // math.prod(map(sizes.__getitem__, box)) * math.prod(map(int.bit_count, box.values()))

        return sum(map(cells, boxes)) == whole

    @cached_property
    def giving(self) -> dict[int, int]:
        """The terms with each outcome."""
        found: dict[int, int] = defaultdict(int)
        for place, term in enumerate(self.terms):
            found[term.outcome] |= 1 << place
        return found

    @cached_property
    def upstream(self) -> list["EncodedRules"]:
        """The decisions that it rests on, in working order."""
        return self._space.decisions_behind([self.name])[:-1]

    @cached_property
    def has_rival_outcomes(self) -> bool:
        """Whether computed outcomes compete to be highest or lowest, so that one rule's formula speaks of others."""
        return any(arm.matches is not arm.condition for arm in self.node.arms)

    @cached_property
    def rests_on_computed(self) -> bool:
        return not self._space.is_plain(self.node.reads)

    @cached_property
    def inputs(self) -> list[str]:
        """The inputs that it rests on, as declared."""
        return self._space.program.inputs_behind([self.name])

    @cached_property
    def _first_terms(self) -> list[int]:
        return list(accumulate(Counter(term.position for term in self.terms).values(), initial=0))

    def before(self, position: int) -> int:
        """The terms of the rules above that one."""
        return (1 << self._first_terms[position]) - 1

    def own(self, position: int) -> int:
        return span(self._first_terms[position], self._first_terms[position + 1])

    def is_isolated(self, position: int) -> bool:
        """Whether the rule is one box, which is `isolated`."""
        return isinstance(self.formulas[position], Box) and self.isolated[self._first_terms[position]]

    def near(self, scope: Masks, among: int = -1) -> list[DnfTerm]:
        """The terms that might hold somewhere in the box, in order."""
        if not scope and among == -1:
            return self.terms
        return [self.terms[place] for place in members(self.index.meeting(scope, among))]

    def fires(self, position: int) -> Formula:
        formula = self.formulas[position]
        if self.node.collects and position < len(self.node.rules):
            return formula
        return Conjunction(
            [
                formula,
                Negation(
                    Disjunction([term.formula for term in self.near(bounding_box(formula), self.before(position))])
                ),
            ]
        )

    def first_holding(self, point: "Point", among: int = -1) -> DnfTerm | None:
        candidates = self.index.meeting({name: 1 << point[name] for name in self.node.reads}, among)
        return next(
            (self.terms[place] for place in members(candidates) if point.holds(self.terms[place].formula)), None
        )


class EncodedDecision(EncodedRules):
    """One output of a decision list (Rivest 1987) whose outcomes are literals: the first term that holds decides."""

    def __init__(self, space: Space, node: DecisionNode, name: str) -> None:
        super().__init__(space, node, name)
        known = space.program.types[name]
        self.axis = ListAxis(name, known.kind, known.values or (), known.optional)
        # Also the cell of `then missing`.
        self.undecided = self.axis.size

    @cached_property
    def outcomes(self) -> list[int]:
        place = self.node.outputs.index(self.name)
        given: list[Any] = [arm.outcomes[place] for arm in self.node.arms]
        return list(map(self.axis.cell, given))

    def still_to_do(self, done: Container[str]) -> Iterator["EncodedDecision"]:
        """It and the others that it rests on, in working order, without those that are done."""
        decisions = self._space.decisions
        outputs = (name for node in self._space.program.chain([self.name], done) for name in node.outputs)
        return (decisions[name] for name in outputs if name in decisions and name not in done)


class Point(dict[str, int]):
    """A real record, as the cell of each name. The rest is worked out from the inputs as it is asked for.

    An input that was given no value has a natural one in its cell, and one that was given no cell takes its first.
    """

    def __init__(
        self, space: Space, cells: Mapping[str, int], values: Mapping[str, Value | None] | None = None
    ) -> None:
        super().__init__(cells)
        self._space = space
        self._values: dict[str, Any] = dict(values or {})
        for name, value in self._values.items():
            self[name] = space.axes[name].cell(value)

    def __missing__(self, name: str) -> int:
        space = self._space
        if name in space.program.inputs:
            return 0
        for node in space.program.chain([name], self):
            for output in node.outputs:
                if encoded := space.decisions.get(output):
                    term = encoded.first_holding(self)
                    self[output] = encoded.undecided if term is None else term.outcome
                else:
                    self._values[output] = value = self._computed(node, output)
                    self[output] = 0 if isinstance(value, list) else space.axes[output].cell(value)
        return self[name]

    def value(self, name: str) -> Any:
        """Of an input, an output or a computed value."""
        cell = self[name]
        if name not in self._values:
            self._values[name] = self._space.axes[name].example(1 << cell)
        return self._values[name]

    @property
    def record(self) -> Facts:
        return {name: self.value(name) for name in self._space.program.inputs}

    @property
    def is_valid(self) -> bool:
        """A search gives only valid points, but one that was moved or made by hand may break an `assume`."""
        return not any(map(self.holds, self._space.broken))

    def moved(self, name: str, cell: int) -> "Point":
        inputs = self._space.program.inputs
        cells = {other: each for other, each in self.items() if other in inputs}
        values = {other: each for other, each in self._values.items() if other in inputs and other != name}
        return Point(self._space, cells | {name: cell}, values)

    def with_value(self, name: str, value: Value | None) -> "Point":
        point = self.moved(name, self._space.axes[name].cell(value))
        point._values[name] = value
        return point

    def fired(self, encoded: EncodedRules) -> list[int]:
        """The places in `node.arms` of the rules that fire."""
        if not encoded.node.collects:
            return [] if (term := encoded.first_holding(self)) is None else [term.position]
        matching = [place for place, formula in enumerate(encoded.formulas) if self.holds(formula)]
        return [place for place in matching if place < len(encoded.node.rules)] or matching

    def holds(self, formula: Formula) -> bool:
        if isinstance(formula, Box):
            return all(mask >> self[name] & 1 for name, mask in formula.masks.items())
        if isinstance(formula, Conjunction):
            return all(map(self.holds, formula.parts))
        return any(map(self.holds, formula.parts)) if isinstance(formula, Disjunction) else not self.holds(formula.part)

    def _computed(self, node: Node, output: str) -> Result:
        if isinstance(node, ComputedNode):
            return term_value(node.term, {name: self.value(name) for name in names_read(node.term)})
        given = (
            node.arms[at].outcomes[node.outputs.index(output)] for at in self.fired(self._space.encoded[node.name])
        )
        return combined(node.written, [self.value(each.name) if isinstance(each, Name) else each for each in given])


def _conditions(program: Program) -> Iterator[Positive]:
    # In the order of the file, which is then the order of the cells of open text.
    nodes = [program.decisions[name] for name in program.written.decision_named]
    nodes += [
        node.without_list for node in program.nodes.values() if isinstance(node, ComputedNode) and node.without_list
    ]
    yield from (arm.condition for node in nodes for arm in node.rules)
    yield from (arm.matches for node in nodes for arm in node.rules if arm.matches is not arm.condition)
    yield from (each.broken for each in program.constraints)
    for claim in program.claims:
        if isinstance(claim, Implication):
            yield from (claim.premise, claim.conclusion)


def _is_listed(node: DecisionNode, place: int) -> bool:
    return not node.collects and not any(isinstance(arm.outcomes[place], Name) for arm in node.arms)
