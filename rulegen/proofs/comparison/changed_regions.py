"""The regions in which two versions of one output differ."""

from collections import Counter, defaultdict
from collections.abc import Hashable, Iterator, Sequence
from functools import cached_property
from itertools import zip_longest

from rulegen.proofs.alignment import changed_stretches
from rulegen.proofs.comparison.unfolding import TooLongError, condition_of, decided_by, unfolded
from rulegen.proofs.difference import Move, Region
from rulegen.proofs.edits import Edit
from rulegen.proofs.encoding.circuit import NO
from rulegen.proofs.examples import example, example_in, natural
from rulegen.proofs.formulas import (
    TRUE,
    Box,
    Conjunction,
    Disjunction,
    Formula,
    Masks,
    Negation,
    at,
    bounding_box,
    common,
    disjunction,
    names_in,
)
from rulegen.proofs.regions import widen
from rulegen.proofs.rulings import Ruling
from rulegen.proofs.search import Search, around_each, is_worth_splitting, pieces
from rulegen.proofs.space import DnfTerm, EncodedDecision, Point, Space
from rulegen.proofs.wording import outcome_text
from rulegen.rules.conditions import And, ComputedTest, Condition, Missing, all_of, any_of
from rulegen.rules.evaluator import trace
from rulegen.rules.expressions import Name
from rulegen.rules.model import Decision
from rulegen.rules.program import Atom
from rulegen.rules.records import Facts
from rulegen.rules.rule_set import RuleSet
from rulegen.rules.values import literal_kind

# An outcome as written, with the label of the rule if that was edited.
_Block = tuple[Hashable, str | None]
# Where no rule fires, which is not the same as `then missing`.
_GAP: _Block = ((), None)


class Side:
    """One file's output. Its records fall into blocks: one for each edited rule, and one for each outcome besides."""

    def __init__(
        self, space: Space, rules: RuleSet, name: str, marked: str, edits: Sequence[Edit], is_old: bool
    ) -> None:
        decision = rules.defining[name]
        assert isinstance(decision, Decision)
        self.name, self.marked, self._rules, self._decision = name, marked, rules, decision
        self.encoded = space.decisions.get(marked) or space.encoded[space.program.defining[marked].name]
        self.edits = [edit for edit in edits if edit.decision == decision.name]
        labels = {version.label for edit in self.edits if (version := edit.old if is_old else edit.new)}
        arms = self.encoded.node.arms
        self.edited = {arm.id: place for place, arm in enumerate(arms) if arm.id in labels}
        self.outcomes: list[Atom] = [arm.outcomes[decision.names.index(name)] for arm in arms]

    @cached_property
    def gap(self) -> Formula:
        return Negation(Disjunction(self.encoded.formulas)) if self.encoded.node.may_be_undecided else Disjunction(())

    @property
    def may_give_missing(self) -> bool:
        return self.encoded.node.collects or any(each is None or isinstance(each, Name) for each in self.outcomes)

    def block(self, fired: int | None) -> _Block:
        return _GAP if fired is None else self.block_of(self.outcomes[fired], self.encoded.node.arms[fired].id)

    def block_of(self, outcome: Hashable, label: str | None) -> _Block:
        return _GAP if label is None else (outcome, label if label in self.edited else None)

    def block_at(self, point: Point) -> _Block:
        return self.block(next(iter(point.fired(self.encoded)), None))

    def spelling(self, term: DnfTerm) -> Hashable:
        """With the outcome's spelling, since `true` equals `1`."""
        return _spelling(term.formula), repr(self.outcomes[term.position])

    def decides(self, record: Facts) -> Ruling:
        facts, fired = trace(self._rules, record)
        return Ruling(facts[self.name], "; ".join(map(self._decision.label, fired[self._decision.name])) or None)

    def bounds(self, block: _Block) -> Masks:
        """A box of inputs round the block."""
        box = {} if block[1] is None else bounding_box(self.encoded.formulas[self.edited[block[1]]])
        return {name: mask for name, mask in box.items() if name in self._rules.input_named}

    def formula(self, block: _Block, scope: Masks) -> Formula:
        return decided_by(self.encoded, lambda fired: self.block(fired) == block, scope)

    def by_outcome(self, block: _Block) -> Formula:
        """The same records, in terms that stay short however many rules give the outcome."""
        outcome, label = block
        if label is not None:
            return self.encoded.fires(self.edited[label])
        if not isinstance(self.encoded, EncodedDecision) or (self.may_give_missing and outcome in (None, ())):
            return self.formula(block, {})
        rivals = (each for each in self.edited.values() if self.outcomes[each] == outcome)
        given = next(
            (cell for cell, each in zip(self.encoded.outcomes, self.outcomes, strict=True) if each == outcome),
            self.encoded.undecided,
        )
        return Conjunction([at(self.marked, given), *(Negation(self.encoded.fires(position)) for position in rivals)])


def changed_regions(search: Search, before: Side, after: Side, moves: Sequence[Move] | None) -> Iterator[Region]:
    if isinstance(before.encoded, EncodedDecision) and isinstance(after.encoded, EncodedDecision):
        differ = disjunction([_disagree(before.encoded, after.encoded), *_one_gap(before, after)])
        return _between_literals(search, before, after, differ, moves)
    return _Computed(search, before, after).regions()


def _between_literals(
    search: Search, before: Side, after: Side, differ: Formula, moves: Sequence[Move] | None
) -> Iterator[Region]:
    """A region is where a block of the old file meets one of the new with another outcome, so no two overlap."""
    unreported = [differ]
    rows: Counter[tuple[_Block, _Block]] = Counter()
    for move in moves or ():
        if move.decision == before.name and move.old.valid and move.new.valid:
            was, now = (
                side.block_of(_literal(each), each.rule) for side, each in ((before, move.old), (after, move.new))
            )
            rows[was, now] += move.rows

    def meeting(was: _Block, now: _Block, point: Point | None) -> Iterator[Region]:
        count = None if moves is None else rows[was, now]
        claim = _meeting(before, was, after, now)
        try:
            parts = _whole(search, claim, point)
        except TooLongError:
            claim = Conjunction([after.by_outcome(now), before.by_outcome(was)])
            # Which of the parts the rows are in is not known yet.
            parts, count = _boxes(search, claim), None if count else count
        unreported.append(Negation(claim))
        for condition, record in parts:
            yield Region(before.name, before.decides(record), after.decides(record), condition, record, count)

    for (was, now), _ in rows.most_common():
        yield from meeting(was, now, None)
    for part, limit in _places_to_look(search, before, after):
        while (point := part.find(limit, *unreported)) is not None:
            yield from meeting(before.block_at(point), after.block_at(point), point)


def _places_to_look(whole: Search, before: Side, after: Side) -> Iterator[tuple[Search, Formula]]:
    """Of the terms that both versions have in one order, the same is the first to hold. So only the others matter."""
    larger = max(before.encoded, after.encoded, key=lambda encoded: len(encoded.terms))
    if not is_worth_splitting(whole, larger):
        return iter([(whole, TRUE)])
    stretches = changed_stretches(*(list(map(side.spelling, side.encoded.terms)) for side in (before, after)))
    changed = [
        side.encoded.terms[at].formula
        for stretch in stretches
        for side, places in zip((before, after), stretch, strict=True)
        for at in places
    ]
    distinct = list({_spelling(each): each for each in changed}.values())
    if len(distinct) >= len(larger.terms) or not all(map(bounding_box, distinct)):
        return pieces(whole, larger)
    return around_each(whole.space, distinct)


def _spelling(formula: Formula) -> Hashable:
    """Equal only for formulas that are."""
    if isinstance(formula, Box):
        return frozenset(formula.masks.items())
    return type(formula).__name__, *map(_spelling, [formula.part] if isinstance(formula, Negation) else formula.parts)


def _literal(given: Ruling) -> Hashable:
    return None if isinstance(given.outcome, list) else given.outcome


def _meeting(before: Side, was: _Block, after: Side, now: _Block) -> Formula:
    scope = common([before.bounds(was), after.bounds(now)])
    return Conjunction([Box(scope), after.formula(now, scope), before.formula(was, scope)])


def _search_for(whole: Search, claim: Formula) -> Search:
    """A fresh search is quickest, unless it would have to learn about computed values again."""
    return Search(whole.space) if whole.space.is_plain(names_in(claim)) else whole


def _whole(whole: Search, claim: Formula, point: Point | None) -> Iterator[tuple[Condition, Facts]]:
    """As one condition, with an example."""
    space, formula = whole.space, unfolded(_search_for(whole, claim), claim)
    if point is None or space.is_plain(names_in(claim)):
        point = _search_for(whole, claim).find(formula)
    return iter([] if point is None else [(condition_of(space, formula), example(space, point, formula))])


def _boxes(search: Search, claim: Formula) -> Iterator[tuple[Condition, Facts]]:
    """As disjoint boxes, each with an example."""
    space, rest = search.space, [claim]
    while (point := search.find(*rest)) is not None:
        box = widen(space, point, Conjunction(rest[:]), space.leaves_behind(claim), search=search)
        rest.append(Negation(Box(box)))
        yield space.condition(box), example_in(space, box) if space.is_plain(box) else example(space, point, Box(box))


def _one_gap(before: Side, after: Side) -> list[Formula]:
    """Where just one file leaves a record undecided, if the outcomes alone might not show it."""
    pairs = ((before, after), (after, before))
    return [Conjunction([one.gap, Negation(other.gap)]) for one, other in pairs if other.may_give_missing]


def _disagree(before: EncodedDecision, after: EncodedDecision) -> Formula:
    cells: dict[str, list[Formula]] = defaultdict(list)
    for encoded in (before, after):
        for cell in range(encoded.undecided + 1):
            cells[outcome_text(encoded.axis.value(cell))].append(at(encoded.name, cell))
    return Disjunction([Conjunction([first, *map(Negation, rest)]) for first, *rest in cells.values()])


class _Computed:
    """A sum, a list or a computed outcome has too many values for a region each, so the regions follow the rules."""

    def __init__(self, search: Search, before: Side, after: Side) -> None:
        self._search, self._space, self._before, self._after = search, search.space, before, after
        self._values = search.record.value(before.marked), search.record.value(after.marked)
        self._one_gap = Disjunction(_one_gap(before, after))
        self._differ = search.circuit.any((-search.atoms.same(*self._values), search.record.literal(self._one_gap)))

    def regions(self) -> Iterator[Region]:
        before, after, find = self._before, self._after, self._search.find
        unreported: list[Formula] = []
        collects = before.encoded.node.collects or after.encoded.node.collects
        if find(given=[self._differ]) is None:
            return
        effects = list(self._effects()) if before.encoded.node.policy == after.encoded.node.policy and collects else []
        for effect in effects:
            # The best example is one that only this rule changes.
            others = (Negation(each) for each in effects if each is not effect)
            if (point := find(effect, *others, given=[self._differ])) is None:
                point = find(effect, given=[self._differ])
            if point is not None:
                unreported.append(Negation(effect))
                yield self._region(effect, point)
        while (point := find(*unreported, given=[self._differ])) is not None:
            claim = (
                Conjunction(unreported[:])
                if collects
                else _meeting(before, before.block_at(point), after, after.block_at(point))
            )
            unreported.append(Negation(claim))
            yield self._region(claim, point)

    def _effects(self) -> Iterator[Formula]:
        """For each rule and its counterpart, where they may add something different."""
        before, after, record = self._before, self._after, self._search.record
        pairs = [
            (edit.old and before.edited[edit.old.label], edit.new and after.edited[edit.new.label])
            for edit in before.edits
            if all(
                version is None or version.label in side.edited
                for version, side in ((edit.old, before), (edit.new, after))
            )
        ]
        rest = (
            [at for at in range(len(side.outcomes)) if at not in {pair[end] for pair in pairs}]
            for end, side in enumerate((before, after))
        )
        for was, now in (*pairs, *zip_longest(*rest)):
            first, second = (
                Disjunction(()) if at is None else side.encoded.fires(at) for side, at in ((before, was), (after, now))
            )
            ways: list[Formula] = [first, second]
            if (
                was is not None
                and now is not None
                and record.term(before.outcomes[was]) is record.term(after.outcomes[now])
            ):
                ways = [Conjunction([first, Negation(second)]), Conjunction([second, Negation(first)])]
            if record.literal(effect := Disjunction(ways)) != NO:
                yield effect

    def _region(self, claim: Formula, point: Point) -> Region:
        space, before, after = self._space, self._before, self._after

        def shows(each: Point) -> bool:
            was, now = (outcome_text(each.value(side.marked)) for side in (before, after))
            return each.holds(claim) and (was != now or each.holds(self._one_gap))

        (record,) = natural(space, [point], shows)
        try:
            formula = unfolded(self._search, claim)
        except TooLongError:
            formula = TRUE
        condition = all_of([condition_of(space, formula), *self._inequality(formula)])
        varies = before.encoded.node.collects or after.encoded.node.collects
        varies = varies or any(isinstance(side.block_at(point)[0], Name) for side in (before, after))
        return Region(before.name, before.decides(record), after.decides(record), condition, record, varies=varies)

    def _inequality(self, formula: Formula) -> Iterator[Condition]:
        """That the two differ, unless the formula implies it or the language cannot say it."""
        search, names = self._search, (self._before.marked, self._after.marked)
        types = [self._space.program.types[name] for name in names]
        if any(each.is_list for each in types) or search.excludes(formula, given=[-self._differ]):
            return
        present = [search.atoms.present(each) for each in self._values]
        unequal: Condition = And(tuple(Missing(name, negated=True) for name in names))
        if literal_kind(types[0].kind) == literal_kind(types[1].kind):
            unequal = ComputedTest(Name(names[0]), "!=", (Name(names[1]),))
        ways = [(unequal, present)]
        ways += [
            (And((Missing(names[at]), Missing(names[1 - at], True))), [-present[at], present[1 - at]]) for at in (0, 1)
        ]
        yield any_of(way for way, given in ways if not search.excludes(formula, given=[*given, self._differ]))
