"""How well rules do on rows that took no part in learning them: everything is learned again without those rows."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import islice

import numpy as np

from rulegen.errors import RulegenError
from rulegen.learning.choosing import Task, prepare
from rulegen.learning.evidence import count_rules
from rulegen.learning.examples import Examples, sums
from rulegen.learning.features import Codes, Floats
from rulegen.learning.options import require_whole
from rulegen.learning.searching import Learned, Plan, fit
from rulegen.notices import counted
from rulegen.rules.spelling import plain_text

# Up to this many rows, five folds are quick, and one alone would be too few rows to judge by.
_MOST_ROWS_FOLDED = 5_000
_BUDGETS = (1, 2, 3, 5, 8, 12, 20, 30, 50, 100, 200, 500)


@dataclass(frozen=True)
class Assessment:
    rows: float
    # 1 where a single fifth of the rows was held out.
    folds: int
    # Accuracy, balanced accuracy or deviance: of the rules, and of one answer for every row.
    figure: float
    baseline: float
    # The share of each class's rows that the rules got right.
    recalls: Floats


def require_folds(task: Task, folds: int) -> None:
    require_whole("folds", folds, 2)
    if folds > task.examples.rows:
        raise RulegenError(f"--folds: {counted(task.examples.rows, 'row')} cannot be dealt into {folds} folds")


def assess(task: Task, plan: Plan, folds: int | None = None) -> Assessment:
    examples = task.examples
    require_folds(task, 2 if folds is None else folds)
    count = folds or min(5, int(examples.rows))
    used = count if folds or examples.rows <= _MOST_ROWS_FOLDED else 1
    rows, sums_by_class = 0.0, np.zeros((3, max(examples.classes, 1)))
    for learning, held_out in islice(examples.folds(count), used):
        inner = _task_of(task, learning)
        learned = fit(inner, replace(plan, shows_gains=False))
        judge = _deviances if plan.method == "bands" else _hits
        sums_by_class += judge(task, inner, learned, held_out)
        rows += held_out.rows
    got, baseline, totals = sums_by_class
    recalls = got / np.maximum(totals, 1e-300)
    if plan.method == "bands":
        return Assessment(rows, used, got[0], baseline[0], recalls)
    if plan.balanced:
        return Assessment(rows, used, recalls[totals > 0].mean(), 1 / np.count_nonzero(totals), recalls)
    return Assessment(rows, used, got.sum() / totals.sum(), baseline.sum() / totals.sum(), recalls)


def tradeoff(task: Task, learned: Learned, folds: int | None) -> Iterator[tuple[int | None, Learned, Assessment]]:
    """What each of several values of `--max-rules` gives, and then the rules as they were learned."""
    count, last = len(learned.rules.decisions[0].rules), None
    for budget in (budget for budget in _BUDGETS if budget < count):
        limited = replace(task, options=replace(task.options, max_rules=budget, exact=False))
        smaller = fit(limited, learned.plan)
        if smaller.rules != last:
            yield budget, smaller, assess(limited, learned.plan, folds)
        last = smaller.rules
    yield task.options.max_rules, learned, assess(task, learned.plan, folds)


def _task_of(task: Task, examples: Examples) -> Task:
    """The task as it would be if the table had those rows alone."""
    options, names = task.options, [feature.name for feature in examples.features]
    kept = {*names, task.target, options.weight, options.exposure}
    columns = {name: column for name, column in task.table.columns.items() if name in kept}
    table = replace(task.table, columns=columns, copies=sums(examples.origins, examples.copies, task.table.length))
    inner = prepare(table, replace(options, target=task.target, use=names, error_cost={}))
    known = set(map(plain_text, inner.classes))
    costs = {name: cost for name, cost in options.error_cost.items() if plain_text(name) in known}
    return replace(inner, options=replace(inner.options, error_cost=costs), lists_cases=task.lists_cases)


def _hits(task: Task, inner: Task, learned: Learned, held_out: Examples) -> Floats:
    """By class, the weight that the rules get right, that the commonest class gets right, and in all."""
    label_of: Codes = np.array([*map(task.classes.index, inner.classes), -1])
    given = label_of[learned.labels(inner, held_out)]
    commonest = label_of[inner.examples.totals.argmax()]
    rights = (given == held_out.labels, held_out.labels == commonest, True)
    return np.array([sums(held_out.labels, held_out.masses * right, held_out.classes) for right in rights])


def _deviances(task: Task, inner: Task, learned: Learned, held_out: Examples) -> Floats:
    """Poisson deviance at each band's rate and at one rate for all, which an undecided row also gets."""
    assert held_out.events is not None
    events, exposure = inner.examples.totals
    bands = np.array([learned.outcomes.index(rule.outcome) for rule in learned.rules.decisions[0].all_rules])
    counts = np.array([(count.hits, count.total) for count in count_rules(learned.rules, inner, learned.rate)]).T
    hits, totals = (sums(bands, each, len(learned.outcomes)) for each in counts)
    rates = np.append(hits / np.maximum(totals, 1e-300), events / exposure)
    figures = [
        poisson_deviance(held_out.events, rate * held_out.weights) @ held_out.copies
        for rate in (rates[learned.labels(inner, held_out)], rates[-1])
    ]
    return np.array([*figures, 1])[:, None]


def poisson_deviance(events: Floats, expected: Floats) -> Floats:
    ratio = np.maximum(events, 1e-100) / np.maximum(expected, 1e-100)
    deviance: Floats = 2 * (events * np.log(ratio) - events + expected)
    return deviance
