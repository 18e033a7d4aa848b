"""Rules that were found on a sample, put right by counting them on every row."""

from collections.abc import Mapping
from dataclasses import replace

from rulegen.audit.score import RuleScore, Score, scored
from rulegen.learning.choosing import Task, class_costs
from rulegen.learning.evidence import with_evidence
from rulegen.learning.searching import ABOVE, BELOW, Learned
from rulegen.notices import counted, note, warn
from rulegen.rules.conditions import ALWAYS
from rulegen.rules.model import Decision, Evidence, Input, Rate, Rule, RuleSet
from rulegen.rules.spelling import name_text
from rulegen.rules.values import Value
from rulegen.tables.rows import Rows


def confirmed(learned: Learned, task: Task, rows: Rows) -> RuleSet:
    """The rules without those that do not hold, with declarations that allow every row, and with the whole counts."""
    rules, name = learned.rules, learned.rules.goal().name
    score = _score(rules, name, learned.rate, task, rows)
    if score.invalid:
        rules = _widened(rules, rows, max(score.rules, key=lambda each: each.rows).rule.outcome)
        score = _score(rules, name, learned.rate, task, rows)
    while (mended := _holding(rules, score, _class_weights(task, learned, score))) != rules:
        rules, score = mended, _score(mended, name, learned.rate, task, rows)
    return _with_counts(rules, score)


def recounted(rules: RuleSet, name: str, rate: Rate | None, task: Task, rows: Rows) -> RuleSet:
    return _with_counts(rules, _score(rules, name, rate, task, rows))


def _score(rules: RuleSet, name: str, rate: Rate | None, task: Task, rows: Rows) -> Score:
    counting = replace(rules, evidence=Evidence("", 0, "", rate))
    return scored(counting, counting.decision_named[name], rows, task.target)


def _with_counts(rules: RuleSet, score: Score) -> RuleSet:
    note(f"Counted each rule on all {counted(score.rows, 'row')}.")
    if score.invalid:
        warn(f"no decision for {counted(score.invalid, 'row')} outside the sample; `rulegen apply` says why")
    counts = [rule.share.recorded for rule in score.rules]
    rows = score.rows if score.overall.per_exposure else score.overall.total
    return with_evidence(rules, score.decision, counts, score.source, rows, score.rate)


def _widened(rules: RuleSet, rows: Rows, commonest: Value) -> RuleSet:
    """Allow the rare values, and the rare blanks, that the sample did not show."""
    demands = [
        demand for each in rules.inputs for demand in (replace(each, optional=True), replace(each, choices=None))
    ]
    groups = rows.tally([_asking(demand) for demand in demands])
    unmet = iter([any(group.fired[place] is None for group in groups) for place in range(len(demands))])
    inputs = tuple(
        replace(each, choices=None if next(unmet) else each.choices, optional=next(unmet) or each.optional)
        for each in rules.inputs
    )
    if inputs == rules.inputs:
        return rules
    names = ", ".join(name_text(new.name) for new, old in zip(inputs, rules.inputs, strict=True) if new != old)
    note(f"Widened the declarations of {names} to allow rows outside the sample.")
    decision = rules.goal()
    decision = replace(decision, otherwise=decision.otherwise or Rule(ALWAYS, commonest))
    return replace(rules, inputs=inputs, decisions=(decision,))


def _asking(declared: Input) -> RuleSet:
    return RuleSet((declared,), (Decision(f"{declared.name} allowed", (), Rule(ALWAYS, True)),))


def _class_weights(task: Task, learned: Learned, score: Score) -> Mapping[Value, float] | None:
    """What a row of each class counted for in learning; `None` where counts of rows cannot judge a rule."""
    if task.options.weight or task.options.exposure:
        return None
    costs = dict(zip(task.classes, class_costs(task).tolist(), strict=True))
    if not learned.plan.balanced:
        return costs
    sizes = {value: sum(each.actual.get(value, 0) for each in score.rules) for value in costs}
    return {value: cost / max(1, sizes[value]) for value, cost in costs.items()}


def _holding(rules: RuleSet, score: Score, weights: Mapping[Value, float] | None) -> RuleSet:
    """A list drops a rule whose outcome is not the best for its rows. In a tree it is relabelled, leaving no gap."""
    if weights is None:
        return rules
    decision, kept = rules.goal(), []
    for each in score.rules:
        best = _best_outcome(each, score.rate, weights)
        if best == each.rule.outcome:
            kept.append(each.rule)
        elif decision.first_match and each.rule is not decision.otherwise:
            note(f"Dropped {each.label}, which does not hold on all the rows.")
        else:
            note(f"Changed the outcome of {each.label}, which does not hold on all the rows.")
            kept.append(replace(each.rule, outcome=best))
    otherwise = kept.pop() if decision.otherwise else None
    decision = replace(decision, rules=tuple(kept), otherwise=otherwise)
    return replace(
        rules, inputs=tuple(each for each in rules.inputs if each.name in decision.tested), decisions=(decision,)
    )


def _best_outcome(scored_rule: RuleScore, rate: Rate | None, weights: Mapping[Value, float]) -> Value:
    """Ties go to the outcome that the rule has."""
    masses: dict[Value, float] = {scored_rule.rule.outcome: 0}
    for value, rows in sorted(scored_rule.actual.items(), key=str):
        outcome = value if rate is None else ABOVE if value == rate.event else BELOW
        masses[outcome] = masses.get(outcome, 0) + rows * weights.get(value, 0)
    return max(masses, key=masses.__getitem__)
