"""Learning afresh, from a task to the rule file and its held-out figures. The command and Python share it."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

from rulegen.learning.evaluate.cross_validation import CrossValidation, require_folds, validate
from rulegen.learning.evaluate.model_selection import Selected, held_out_score, larger_fits, select, smaller_fits
from rulegen.learning.learned import Learned, Plan
from rulegen.learning.prepare.ranks import in_order
from rulegen.learning.prepare.task import Task
from rulegen.learning.results.ordered_lists import with_comparisons
from rulegen.learning.results.proving import proved
from rulegen.learning.results.recounting import counted_on_all_rows
from rulegen.rules.rule_set import RuleSet
from rulegen.tables.rows import Rows


class TradeoffPoint(NamedTuple):
    """The rules, without counts, that a value of `max_rules` gives, and how they do on held-out rows."""

    max_rules: int | None
    rules: RuleSet
    held_out: CrossValidation


@dataclass(frozen=True, eq=False)
class Learner:
    task: Task
    rows: Rows
    plan: Plan | None = None

    @cached_property
    def selected(self) -> Selected:
        return select(self.task, self.plan)

    def rules(self) -> RuleSet:
        rules = counted_on_all_rows(self.selected.learned, self.task, self.rows)
        return proved(with_comparisons(rules), self.task.options.directions)

    def unconstrained(self) -> "Learner":
        """The same, by the same method, but without `rises` and `falls`."""
        options, plan = self.task.options, self.selected.learned.plan
        classes = in_order(self.task) if self.task.classes else ()
        free = replace(
            options,
            rises=(),
            falls=(),
            classes=classes,
            balance="on" if plan.balanced and not options.capacity else "off",
        )
        return Learner(replace(self.task, options=free), self.rows, replace(plan, one_rate=False))

    def validation(self, folds: int | None) -> CrossValidation:
        require_folds(self.task, folds)
        return held_out_score(self.task, self.selected, folds)

    def tradeoff(self, folds: int | None) -> list[TradeoffPoint]:
        """From the fewest rules to the most, with those that are learned among them."""
        task, learned = self.task, self.selected.learned

        def points(fits: Iterable[tuple[Task, Learned]]) -> list[TradeoffPoint]:
            return [TradeoffPoint(each.options.max_rules, fit.rules, validate(each, fit, folds)) for each, fit in fits]

        own = TradeoffPoint(task.options.max_rules, learned.rules, self.validation(folds))
        return [*points(smaller_fits(task, learned)), own, *points(larger_fits(task, learned))]
