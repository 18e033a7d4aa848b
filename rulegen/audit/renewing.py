"""New evidence written into a rule file, with everything else left as it was typed."""

from collections.abc import Iterator, Mapping
from typing import NamedTuple

from rulegen.audit.score import Score
from rulegen.rules.model import Count, Evidence, Rule, RuleSet
from rulegen.rules.printing import count_text, evidence_text


class _Edit(NamedTuple):
    start: int
    end: int
    text: str


def renewed_text(rules: RuleSet, scores: Mapping[str, Score]) -> str:
    """The text that `rules` came from, with the scores' counts.

    Decisions with no score lose their counts, which the new evidence line would otherwise vouch for.
    """
    assert rules.source is not None
    text = rules.source.text
    edits: list[_Edit] = []
    for decision in rules.decisions:
        score = scores.get(decision.name)
        for position, rule in enumerate(decision.all_rules):
            edits += _count_edits(rule, score.rules[position].share.recorded if score else None, text)
    # Last, so that it follows a count that is added at the very end of the text.
    edits.append(_evidence_edit(rules, text, next(iter(scores.values()))))
    pieces, done = [], 0
    for edit in sorted(edits, key=lambda edit: edit.start):
        pieces += [text[done : edit.start], edit.text]
        done = edit.end
    return "".join([*pieces, text[done:]])


def _evidence_edit(rules: RuleSet, text: str, score: Score) -> _Edit:
    rate = rules.evidence.rate if rules.evidence else None
    line = evidence_text(Evidence(score.source, score.rows, rules.fingerprint, rate))
    if rules.evidence and rules.evidence.span:
        return _Edit(rules.evidence.span.start, rules.evidence.span.end, line)
    newline = "\r\n" if "\r\n" in text else "\n"
    return _Edit(len(text), len(text), newline * (1 if text.endswith("\n") else 2) + line + newline)


def _count_edits(rule: Rule, count: Count | None, text: str) -> Iterator[_Edit]:
    assert rule.outcome_span is not None
    old = rule.count.span if rule.count else None
    if old and count:
        yield _Edit(old.start, old.end, count_text(count))
    elif count:
        yield _Edit(rule.outcome_span.end, rule.outcome_span.end, f"  {count_text(count)}")
    elif old:
        gap = text[rule.outcome_span.end : old.start]
        yield _Edit(
            rule.outcome_span.end + len(gap.rstrip(" \t")),
            old.end,
            "" if text[old.end : old.end + 1].isspace() else " ",
        )
