"""Works out the explanation of a record, whole or partial."""

from dataclasses import replace
from itertools import islice

from rulegen.expert.case import Case
from rulegen.expert.changes import smallest_change
from rulegen.expert.explanation import Explanation, Firing, Miss, Possibility, Step
from rulegen.language.diagnostics import facts_text
from rulegen.notices import listed
from rulegen.proofs.formulas import at
from rulegen.proofs.regions import region_text, widen
from rulegen.proofs.space import Ladder
from rulegen.rules.conditions import And, Condition, Or, each_test, without_not
from rulegen.rules.evaluator import holds
from rulegen.rules.model import Decision, Rule, RuleSet
from rulegen.rules.printing import rule_text
from rulegen.rules.records import Facts
from rulegen.rules.spelling import name_text, plain_text
from rulegen.rules.values import Value

_MOST_FIRING = 5


def explanation_of(case: Case, want: Value | None = None, suggest: bool = True) -> Explanation:
    goal = case.goal
    settled = {each.name: outcomes[0] for each in (*goal.upstream, goal) if len(outcomes := case.outcomes(each)) == 1}
    steps = tuple(_step(case, case.space.ladders[name], case.known | settled) for name in reversed(settled))
    explanation = Explanation(goal.name, case.known, goal.name in settled, settled.get(goal.name), (), (), steps)
    if not explanation.settled:
        needs = tuple(filter(case.matters, case.sway))
        possible = tuple(_possibility(case, outcome, needs) for outcome in case.outcomes(goal))
        explanation = replace(explanation, possible=possible, needs=needs)
    if want is not None:
        return replace(explanation, sought=True, wanted=want, change=smallest_change(case, 1 << goal.axis.cell(want)))
    if suggest and explanation.settled:
        others = goal.axis.present & ~(1 << goal.axis.cell(explanation.outcome))
        return replace(explanation, sought=True, change=smallest_change(case, others))
    return explanation


def _possibility(case: Case, outcome: Value | None, needs: tuple[str, ...]) -> Possibility:
    cell = case.goal.axis.cell(outcome)
    box = widen(case.space, case.possible(case.goal)[cell], at(case.goal.name, cell), needs, case.scope)
    return Possibility(outcome, region_text(case.space.condition({name: box[name] for name in needs if name in box})))


def _step(case: Case, ladder: Ladder, facts: Facts) -> Step:
    decision = ladder.decision
    positions = list(islice(case.firing(ladder), _MOST_FIRING + 1))
    shown = positions[:_MOST_FIRING]
    earlier = [each for each in range(shown[-1] if shown else len(decision.rules)) if each not in shown]
    return Step(
        decision.name,
        facts[decision.name],
        tuple(_firing(case.space.rules, decision, position, facts) for position in shown),
        len(positions) > len(shown),
        tuple(Miss(decision.label(position), _reason(decision.rules[position], facts)) for position in earlier),
    )


def _firing(rules: RuleSet, decision: Decision, position: int, facts: Facts) -> Firing:
    rule = decision.all_rules[position]
    values = {test.name: facts[test.name] for test in each_test(rule.condition) if test.name in facts}
    line = rule.span.line if rule.span else None
    return Firing(
        decision.label(position), line, rule_text(rule), values, rule.because, _evidence(rules, decision, rule)
    )


def _evidence(rules: RuleSet, decision: Decision, rule: Rule) -> str | None:
    if rule.count is None:
        return None
    if rules.stale:
        return "none, as the rules have changed since they were counted; `rulegen score --update` renews it"
    hits, total = rule.count.hits, rule.count.total
    counts, rate = f"{plain_text(hits)} of {plain_text(total)}", rules.evidence and rules.evidence.rate
    if rate and rate.decision == decision.name:
        unit = (
            f"{name_text(rate.column)} per {name_text(rate.per)}"
            if rate.per
            else f"rows had the {name_text(rate.column)} event"
        )
        return f"{counts} {unit}" + (f" (a rate of {hits / total:.3g})" if total else "")
    return f"right for {counts} rows" + (f" ({hits / total:.1%})" if total else "")


def _reason(rule: Rule, facts: Facts) -> str:
    failed = _failed(without_not(rule.condition), facts)
    if failed is None:
        return "it fires for no values of the unknown inputs"
    values = {test.name: facts[test.name] for test in each_test(failed)}
    return f"needs {region_text(failed)}, but {listed([facts_text({name: value}) for name, value in values.items()])}"


def _failed(condition: Condition, facts: Facts) -> Condition | None:
    """The first part that must hold and, by what is known, does not."""
    if isinstance(condition, And):
        return next((failed for part in condition.parts if (failed := _failed(part, facts))), None)
    if isinstance(condition, Or):
        parts = [_failed(part, facts) for part in condition.parts]
        return None if None in parts else Or(tuple(dict.fromkeys(filter(None, parts))))
    return condition if next(each_test(condition)).name in facts and not holds(condition, facts) else None
