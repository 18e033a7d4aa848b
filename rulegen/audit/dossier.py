"""Everything that an audit found, and what in it needs attention."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple

from rulegen.audit.figures import FEW_ROWS, Share
from rulegen.audit.groups import Protected
from rulegen.audit.score import RuleScore, Score, rate_of
from rulegen.audit.sentences import shown
from rulegen.language.diagnostics import Diagnostic
from rulegen.notices import counted, listed
from rulegen.proofs.difference import Difference
from rulegen.proofs.requirements import Verdict
from rulegen.rules.model import Decision, Rule, RuleSet

_STRONG_LINK = 0.5
_FINDING_NAMES = {
    "conflict": "conflict",
    "not-proved": "unfinished proof",
    "gap": "gap that no rule covers",
    "never-true": "condition that is never true",
    "shadowed": "rule hidden by earlier rules",
    "redundant-rule": "redundant rule",
    "redundant-test": "redundant test",
    "unused-input": "unused input",
}


class Concern(NamedTuple):
    level: Literal["error", "warning", "note"]
    text: str
    # The section that gives the details.
    section: str


class Drift(NamedTuple):
    """A rule's recorded evidence beside today's, and the share of all rows that it decides, then and now."""

    label: str
    recorded: Share
    now: Share
    reach_recorded: Share
    reach_now: Share

    @property
    def unchanged(self) -> bool:
        """Counts are recorded to two decimals."""
        return max(abs(self.recorded.hits - self.now.hits), abs(self.recorded.total - self.now.total)) < 0.01

    @property
    def result_moved(self) -> bool:
        return self.recorded.differs_from(self.now)

    @property
    def reach_moved(self) -> bool:
        # Exposure is no count of rows, so chance gives no yardstick for it.
        return not self.now.per_exposure and self.reach_recorded.differs_from(self.reach_now)


@dataclass(frozen=True)
class Dossier:
    rules: RuleSet
    goal: Decision
    findings: Sequence[Diagnostic]
    verdicts: Sequence[Verdict]
    # By decision; empty without data.
    scores: Mapping[str, Score]
    protected: Sequence[Protected] = ()
    older: RuleSet | None = None
    difference: Difference | None = None

    @property
    def score(self) -> Score | None:
        return self.scores.get(self.goal.name)

    def recorded(self, decision: Decision, rule: Rule) -> Share | None:
        """The evidence in the file, unless the logic has changed since."""
        if rule.count is None or self.rules.stale:
            return None
        rate = rate_of(self.rules, decision)
        return Share(rule.count.hits, rule.count.total, bool(rate and rate.per))

    @property
    def drift(self) -> list[Drift]:
        if self.score is None or self.score.target is None:
            return []
        pairs = [(each, then) for each in self.score.rules if (then := self.recorded(self.goal, each.rule))]
        before, now = sum(then.total for _, then in pairs), sum(each.share.total for each, _ in pairs)
        return [
            Drift(each.label, then, each.share, Share(then.total, before), Share(each.share.total, now))
            for each, then in pairs
        ]

    @property
    def concerns(self) -> list[Concern]:
        """The gravest first."""
        found = [*self._proof_concerns(), *self._data_concerns(), *self._comparison_concerns()]
        return sorted(found, key=lambda concern: ("error", "warning", "note").index(concern.level))

    def _proof_concerns(self) -> Iterator[Concern]:
        if refuted := sum(verdict.status == "refuted" for verdict in self.verdicts):
            yield Concern("error", f"{counted(refuted, 'requirement')} refuted by an example.", "proofs")
        for severity in ("error", "warning"):
            codes = Counter(each.code for each in self.findings if each.severity == severity)
            if named := [
                f"{_FINDING_NAMES[code]} ({times})" for code, times in codes.items() if code in _FINDING_NAMES
            ]:
                yield Concern(severity, f"The checker found: {', '.join(named)}.", "proofs")
        if self.rules.stale:
            yield Concern("warning", "The rules were edited after their evidence was recorded.", "proofs")

    def _data_concerns(self) -> Iterator[Concern]:
        if (score := self.score) is None:
            yield Concern("note", "The rules were not run on any data for this report.", "rules")
            return
        if score.invalid:
            yield Concern("error", f"No decision for {counted(score.invalid, 'row')} with invalid inputs.", "results")
        if score.undecided:
            yield Concern(
                "error", f"No decision for {counted(score.undecided, 'row')} that no rule matches.", "results"
            )
        if score.target is None:
            yield Concern("note", "The data has no column of true outcomes, so accuracy is unknown.", "results")
        elif not score.rate and score.overall.hits <= score.baseline.hits and len(score.confusion) > 1:
            yield Concern("warning", "The rules are right no more often than the commonest class is.", "results")
        if missed := [shown(each.outcome) for each in score.classes if each.found.total and not each.found.hits]:
            yield Concern("warning", f"No row of class {listed(missed, 'or')} is found.", "results")
        if weak := [each.label for each in score.rules if not score.rate and _is_outvoted(each)]:
            yield Concern("warning", f"Another outcome would be right far more often for: {listed(weak)}.", "rules")
        if moved := [each.label for each in self.drift if each.result_moved or each.reach_moved]:
            yield Concern("warning", f"Drifted from the recorded evidence: {listed(moved)}.", "drift")
        if idle := self.labels_where(0, 0):
            yield Concern("warning", f"Never fired on this data: {listed(idle)}.", "thin")
        if thin := self.labels_where(1, FEW_ROWS - 1):
            yield Concern("note", f"Resting on fewer than {FEW_ROWS} rows: {listed(thin)}.", "thin")

    def labels_where(self, fewest: int, most: int) -> list[str]:
        """The rules that decided this many rows."""

        def label(name: str, each: RuleScore) -> str:
            return each.label if name == self.goal.name else f"{each.label} of {name}"

        return [
            label(name, each)
            for name, score in self.scores.items()
            for each in score.rules
            if fewest <= each.rows <= most
        ]

    def _comparison_concerns(self) -> Iterator[Concern]:
        if self.difference is not None and not self.difference.same:
            rows = self.difference.changed_rows
            effect = "" if rows is None else f", which changes {counted(rows, 'row')}"
            yield Concern("warning", f"These rules differ from the earlier version{effect}.", "changes")
        for each in self.protected:
            if each.tested_by:
                yield Concern("warning", f"The rules test the protected column {each.column}.", "groups")
            if each.stand_ins and each.stand_ins[0][1] >= _STRONG_LINK:
                text = f"The input {each.stand_ins[0][0]} is closely linked to the protected column {each.column}."
                yield Concern("warning", text, "groups")
            if gap := each.widest_gap:
                outcome, least, most = gap
                low, high = (f"{group.shares[outcome].text()} of {group.name}" for group in (least, most))
                result = "no decision" if outcome is None else f"outcome {shown(outcome)}"
                yield Concern("note", f"Widest gap by {each.column}: {result} goes to {low} and {high}.", "groups")


def _is_outvoted(scored: RuleScore) -> bool:
    rival = Share(max(scored.actual.values(), default=0), scored.share.total)
    return rival.differs_from(scored.share)
