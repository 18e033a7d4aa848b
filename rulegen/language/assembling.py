"""From flat statements to a rule set: each rule under its `decide`, each comment above its statement."""

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from itertools import pairwise
from typing import TypeVar

from rulegen.language.building import Broken
from rulegen.language.tokens import TokenizedFile
from rulegen.rules.conditions import ALWAYS
from rulegen.rules.model import Assumption, Decision, Evidence, Input, Let, Output, Requirement, Rule, Statement, Title
from rulegen.rules.rule_set import RuleSet

Single = TypeVar("Single", Title, Evidence)


@dataclass
class _Block:
    """A `decide` line, which may be broken, and the rules beneath it."""

    heading: Decision | None
    rules: list[Rule] = field(default_factory=list)


def assembled(statements: Sequence[Statement], file: TokenizedFile) -> RuleSet:
    """The rule set as written, not yet validated. Statements that did not parse are left out."""
    opening, statements, closing = _with_comments(statements, file)
    decisions = [_decision(block, file) for block in _blocks(statements, file)]
    return RuleSet(
        inputs=tuple(each for each in statements if isinstance(each, Input)),
        decisions=tuple(decision for decision in decisions if decision),
        outputs=tuple(each for each in statements if isinstance(each, Output)),
        requirements=tuple(each for each in statements if isinstance(each, Requirement)),
        lets=tuple(each for each in statements if isinstance(each, Let)),
        assumptions=tuple(each for each in statements if isinstance(each, Assumption)),
        title=_single(Title, statements, file),
        evidence=_single(Evidence, statements, file),
        opening_comments=opening,
        closing_comments=closing,
    )


def _single(kind: type[Single], statements: Sequence[Statement], file: TokenizedFile) -> Single | None:
    found = [each for each in statements if isinstance(each, kind)]
    for extra in found[1:]:
        file.report("duplicate", f"a file has one `{kind.__name__.lower()}` line", extra.span, "delete one of them")
    return found[0] if found else None


def _blocks(statements: Sequence[Statement], file: TokenizedFile) -> list[_Block]:
    blocks: list[_Block] = []
    current: _Block | None = None
    for statement in statements:
        if isinstance(statement, Decision):
            blocks.append(current := _Block(statement))
        elif isinstance(statement, Broken):
            if statement.keyword == "decide" or current is None:
                blocks.append(current := _Block(None))
        elif isinstance(statement, Rule):
            if current is None:
                help = "put `decide NAME` above it, naming what the rules decide"
                file.report("syntax", "this rule is not under a `decide`", statement.span, help)
                blocks.append(current := _Block(None))
            current.rules.append(statement)
        else:
            current = None
    return blocks


def _decision(block: _Block, file: TokenizedFile) -> Decision | None:
    if block.heading is None:
        return None
    for rule, following in pairwise(block.rules):
        if rule.condition == ALWAYS:
            help = "a decision has one `otherwise`, after all its rules"
            file.report("syntax", "nothing can follow `otherwise`", following.span, help)
    otherwise = next((rule for rule in block.rules if rule.condition == ALWAYS), None)
    rules = tuple(rule for rule in block.rules if rule.condition != ALWAYS)
    return replace(block.heading, rules=rules, otherwise=otherwise)


def _with_comments(
    statements: Sequence[Statement], file: TokenizedFile
) -> tuple[tuple[str, ...], list[Statement], tuple[str, ...]]:
    """The comments that open the file, the statements with theirs, and the comments that close it."""
    spans = [statement.span for statement in statements if statement.span]
    starts = [span.start for span in spans]
    owned: defaultdict[int, list[str]] = defaultdict(list)
    # Opening comments are those that a blank line parts from the first statement.
    leading = [comment for comment in file.comments if starts and comment.start_pos < starts[0]]
    line = spans[0].line if spans else 0
    while leading and leading[-1].line == line - 1:
        line = leading.pop().line
    for comment in file.comments[len(leading) :]:
        before = bisect_right(starts, comment.start_pos) - 1
        inside = before >= 0 and comment.line <= file.last_line(spans[before])
        owned[before if inside else before + 1].append(comment.value)
    commented = [
        replace(statement, comments=tuple(owned[position])) if position in owned else statement
        for position, statement in enumerate(statements)
    ]
    return tuple(comment.value for comment in leading), commented, tuple(owned[len(statements)])
