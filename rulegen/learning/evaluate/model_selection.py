"""Model selection: plain or balanced rules, bands or one rate, and what each size of rule set is worth."""

from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

from rulegen.learning.evaluate.cross_validation import CrossValidation, cross_validate, validate
from rulegen.learning.fitting import choose_method, fit
from rulegen.learning.learned import Learned, Plan
from rulegen.learning.prepare.examples import sums
from rulegen.learning.prepare.ranks import rare_class
from rulegen.learning.prepare.task import Task
from rulegen.learning.tree.risk_bands import is_beyond_doubt

# A class with more than this share of the rows is not rare.
_RARE_SHARE = 0.4
# Plain rules that find less than this share of a rare class are given up for balanced ones.
_LEAST_RECALL = 0.1
_BUDGETS = (1, 2, 3, 5, 8, 12, 20, 30, 50, 100, 200, 500, 1_000)
# The last checks of a full list may take a few of its rules.
_NEARLY_FULL = 0.75


class Selected(NamedTuple):
    learned: Learned
    # The cross-validation of the bands, where it took one to choose between them and one rate.
    bands_tried: CrossValidation | None = None


def select(task: Task, plan: Plan | None = None) -> Selected:
    """Learn from all of the task's rows."""
    plan = plan or Plan(choose_method(task))
    if task.options.balance == "on" or plan.method == "capacity":
        return Selected(fit(task, _balanced(task, plan)))
    learned = fit(task, plan)
    if plan.method == "tree":
        return _bands_or_one_rate(task, learned)
    if _misses_rare_class(task, learned) and (balanced := fit(task, _balanced(task, plan))).rules.test_count:
        return Selected(balanced)
    return Selected(learned)


def _balanced(task: Task, plan: Plan) -> Plan:
    """Balanced rules for two classes sort rows by a rate, which points do better than a list."""
    options = task.options
    is_free = options.method == "auto" and plan.method == "compact" and not (options.exact or task.lists_cases)
    return replace(plan, method="points" if is_free and len(task.classes) == 2 else plan.method, balanced=True)


def held_out_score(task: Task, selected: Selected, folds: int | None) -> CrossValidation:
    learned, tried = selected
    if tried and not learned.plan.one_rate and folds is None and not task.holdout:
        return tried
    return validate(task, learned, folds)


def smaller_fits(task: Task, learned: Learned) -> Iterator[tuple[Task, Learned]]:
    """What each of several values of `--max-rules` gives, where it differs from the one before."""
    count, last = len(learned.rules.decisions[0].rules), None
    for budget in (budget for budget in _BUDGETS if budget < count):
        limited, smaller = _fit_within(task, learned.plan, budget)
        if smaller.rules != last:
            yield limited, smaller
        last = smaller.rules


def larger_fits(task: Task, learned: Learned) -> Iterator[tuple[Task, Learned]]:
    """What more rules than a list has by default give, up to the first budget that is not used up."""
    if learned.plan.method != "compact" or task.options.max_rules or task.options.exact or task.lists_cases:
        return
    for budget in (budget for budget in _BUDGETS if budget > len(learned.rules.decisions[0].rules)):
        limited, larger = _fit_within(task, learned.plan, budget)
        yield limited, larger
        if len(larger.rules.decisions[0].rules) < _NEARLY_FULL * budget:
            return


def _fit_within(task: Task, plan: Plan, budget: int) -> tuple[Task, Learned]:
    limited = replace(task, options=replace(task.options, max_rules=budget, exact=False))
    return limited, fit(limited, plan)


def _misses_rare_class(task: Task, learned: Learned) -> bool:
    options, examples = task.options, task.examples.as_evidence()
    if options.balance != "auto" or len(task.classes) != 2 or options.error_cost or options.exact or task.lists_cases:
        return False
    if options.wants_bands:
        return False
    rare = rare_class(task)
    if examples.totals[rare] > _RARE_SHARE * examples.totals.sum() or not examples.features:
        return False
    found = sums(examples.labels, examples.masses * (learned.labels(task, examples) == rare), 2)[rare]
    return bool(found < _LEAST_RECALL * examples.totals[rare])


def _bands_or_one_rate(task: Task, learned: Learned) -> Selected:
    tree = learned.tree
    assert tree is not None
    if not tree.branches or task.examples.cases < 5 or is_beyond_doubt(tree, task.examples.as_evidence()):
        return Selected(learned)
    tried = cross_validate(task, learned.plan, 5)
    return Selected(learned if tried.gain > 0 else fit(task, replace(learned.plan, one_rate=True)), tried)
