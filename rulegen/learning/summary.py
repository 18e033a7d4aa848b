"""What `learn` tells its user: how it read the table, what it learned, and how far that can be trusted."""

from collections import Counter
from collections.abc import Iterable, Iterator

import numpy as np

from rulegen.learning.assessing import Assessment
from rulegen.learning.bands import DEFAULT_BANDS
from rulegen.learning.choosing import Task
from rulegen.learning.searching import ABOVE, Learned, rare_class
from rulegen.notices import counted
from rulegen.rules.model import Count, Decision, RuleSet
from rulegen.rules.spelling import name_text, value_text
from rulegen.rules.values import Value
from rulegen.tables.deciding import decide

_NAMES_SHOWN = 10


def reading_lines(task: Task) -> Iterator[str]:
    rows = task.examples.rows + sum(task.rows_left_out.values())
    kinds = Counter(column.kind for column in task.table.columns.values())
    types = ", ".join(f"{count} {kind}" for kind, count in kinds.most_common())
    rows = task.table.sampled_from or rows
    yield f"Read {counted(rows, 'row')} and {counted(kinds.total(), 'column')} ({types}) from {task.table.name}."
    if not task.options.target:
        yield f"Deciding {name_text(task.target)}, the last column; --target picks another."
    for lack, count in task.rows_left_out.items():
        yield f"Left out {counted(count, 'row')}{' of the sample' * bool(task.table.sampled_from)} with {lack}."
    for reason in dict.fromkeys(task.columns_left_out.values()):
        names = _listed(name for name, why in task.columns_left_out.items() if why == reason)
        yield f"Left out {names}: {reason}" + ("; --use takes it back." if reason.endswith("the rows") else ".")


def result_lines(task: Task, learned: Learned, rules: RuleSet) -> Iterator[str]:
    """`rules` are the learned ones with their counts."""
    (decision,) = rules.decisions
    if decision.rules:
        size = f"{counted(len(decision.rules), 'rule')}{' and `otherwise`' * bool(decision.otherwise)}"
        yield f"Learned {size} ({counted(rules.test_count, 'test')}) {_method_text(task, learned)}."
        unused = len(task.examples.features) - len(rules.inputs)
        others = f"; {counted(unused, 'other column')} went unused" if unused else ""
        yield f"Uses {_listed(each.name for each in rules.inputs)}{others}."
    else:
        yield f"Learned `otherwise` alone: {_why_no_rules(task, learned)}."
    if learned.rate and learned.rate.per:
        yield from _band_lines(task, learned, decision)
    elif learned.rate:
        yield from _balance_lines(task, decision)
    else:
        yield _fit_line(task, decision)


def _fit_line(task: Task, decision: Decision) -> str:
    right, rows = _total(decision).hits, _total(decision).total if task.table.sampled_from else task.examples.rows
    if task.lists_cases:
        return f"Right on {right:,.0f} of {counted(rows, 'case')}."
    return f"Right on {right / rows:.1%} of the rows it learned from."


def assessment_line(task: Task, learned: Learned, found: Assessment) -> str:
    where = f"over {found.folds} folds" if found.folds > 1 else f"on {counted(found.rows, 'row')}"
    start = f"Held out, {where}{', weighted' if task.options.weight else ''}:"
    if learned.plan.method == "bands":
        return f"{start} Poisson deviance {found.figure:,.0f}, against {found.baseline:,.0f} with one rate for all."
    if not learned.plan.balanced:
        return f"{start} {found.figure:.1%} right, against {found.baseline:.1%} by always guessing the commonest class."
    line = f"{start} balanced accuracy {found.figure:.1%}, against {found.baseline:.1%} by always guessing one class"
    if not learned.rate:
        return line + "."
    rare = rare_class(task)
    flagged = (
        f"{found.recalls[rare]:.0%} of the {_event(task)} rows and {1 - found.recalls[1 - rare]:.0%} of the others"
    )
    return f"{line}; {value_text(ABOVE)} takes in {flagged}."


def tradeoff_rows(points: Iterable[tuple[int | None, Learned, Assessment]]) -> Iterator[list[str]]:
    for place, (budget, learned, found) in enumerate(points):
        rates = learned.plan.method == "bands"
        if not place:
            measure = "deviance" if rates else "balanced accuracy" if learned.plan.balanced else "accuracy"
            yield ["--max-rules", "rules", "tests", f"held-out {measure}"]
        counts = len(learned.rules.decisions[0].rules), learned.rules.test_count
        yield [str(budget or "none"), *map(str, counts), f"{found.figure:,.0f}" if rates else f"{found.figure:.1%}"]


def revision_lines(task: Task, old: RuleSet, new: RuleSet, name: str) -> Iterator[str]:
    before, after = old.decision_named[name], new.decision_named[name]
    if not (new.evidence and new.evidence.rate):
        yield _fit_line(task, after)
    was, now = ({(rule.condition, rule.outcome) for rule in each.all_rules} for each in (before, after))
    gone = [before.label(at) for at, rule in enumerate(before.all_rules) if (rule.condition, rule.outcome) not in now]
    come = [after.label(at) for at, rule in enumerate(after.all_rules) if (rule.condition, rule.outcome) not in was]
    if not gone and not come:
        yield "Kept every rule: the new rows clearly pay for no change."
        return
    # A rule without an id is known by its place, which says nothing of what it was.
    changed = [label for label in come if label in gone and not label.startswith("rule ")]
    dropped, added = ([label for label in labels if label not in changed] for labels in (gone, come))
    edits = (
        f"; {verb} {', '.join(labels)}"
        for verb, labels in (("changed", changed), ("dropped", dropped), ("added", added))
        if labels
    )
    count = len(before.all_rules)
    yield f"Kept {count - len(gone):,} of {counted(count, 'rule')}{''.join(edits)}."
    origins, numbers = task.examples.origins, dict[Value, int]()
    outcomes = [
        np.array([*(numbers.setdefault(rule.outcome, len(numbers)) for rule in decision.all_rules), -1])[
            decide(rules, task.table).fired[name][origins]
        ]
        for rules, decision in ((old, before), (new, after))
    ]
    flipped = task.examples.copies[outcomes[0] != outcomes[1]].sum()
    yield f"The decision changes for {flipped:,.0f} of {counted(task.examples.rows, 'row')}."


def _method_text(task: Task, learned: Learned) -> str:
    method = learned.plan.method
    if method == "bands":
        return "from a tree on Poisson deviance"
    if task.options.method != "auto":
        return f"by {method}"
    why = {"id3": "so few rows are cases to reproduce", "c45": "an option asks for a tree"}
    return f"by {method}" + (f", since {why[method]}" if method in why else "")


def _why_no_rules(task: Task, learned: Learned) -> str:
    if len(task.classes) == 1:
        return f"every row has the class {value_text(task.classes[0])}"
    if not task.examples.features:
        return "there is no column left to test"
    reason = "no test does clearly better than one answer for every row"
    if learned.rate or learned.plan.balanced or (len(task.classes) == 2 and task.options.balance == "auto"):
        return reason
    counts = task.classes[0] == 0 and task.table.columns[task.target].kind == "number"
    return f"{reason}; --balance on looks for rare classes" + ", and --exposure for rates of claims" * counts


def _band_lines(task: Task, learned: Learned, decision: Decision) -> Iterator[str]:
    target, exposure = name_text(task.target), name_text(task.options.exposure or "")
    for band in learned.outcomes:
        total = _total(decision, band)
        rate = total.hits / total.total if total.total else 0
        yield f"  {band}: rate {rate:.4g} ({total.hits:,.0f} {target} in {total.total:,.1f} {exposure})"
    if len(learned.outcomes) < (task.options.bands or DEFAULT_BANDS):
        yield f"The data supports only {counted(len(learned.outcomes), 'band')}; more would rest on chance."


def _balance_lines(task: Task, decision: Decision) -> Iterator[str]:
    if task.options.balance == "auto":
        yield (
            f"Plain rules would find under a tenth of the {_event(task)} rows, so the classes were balanced; "
            "--balance off learns plain rules."
        )
    above = _total(decision, ABOVE)
    if above.total:
        average = _share(_total(decision))
        yield f"{_event(task)} in {_share(above)} of the {value_text(ABOVE)} rows, and {average} of all."


def _event(task: Task) -> str:
    return f"{name_text(task.target)} = {value_text(task.classes[rare_class(task)])}"


def _total(decision: Decision, outcome: Value | None = None) -> Count:
    counts = [rule.count for rule in decision.all_rules if rule.count and outcome in (None, rule.outcome)]
    return Count(sum(count.hits for count in counts), sum(count.total for count in counts))


def _share(count: Count) -> str:
    return f"{count.hits / count.total:.1%}"


def _listed(names: Iterable[str]) -> str:
    shown = list(map(name_text, names))
    more = f" and {len(shown) - _NAMES_SHOWN:,} others" if len(shown) > _NAMES_SHOWN else ""
    return ", ".join(shown[:_NAMES_SHOWN]) + more
