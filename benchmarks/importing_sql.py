"""How many of the CASEs in some folders of SQL can be checked: python -m benchmarks.importing_sql FOLDER..."""

import argparse
import re
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

import rulegen
from rulegen.api.check import checked
from rulegen.imports.opaque import opaque_inputs
from rulegen.imports.slicing import names_behind
from rulegen.language.diagnostics import diagnostic_text
from rulegen.notices import quietly
from rulegen.rules.rule_set import RuleSet

VERDICTS = (
    "In full",
    "With a parameter",
    "With a column taken as given",
    "With an opaque input",
    "Out of time",
    "Not imported",
)
# Counted without the importer's help, so that what it cannot parse still counts.
_WORDS = re.compile(r"(?is)--[^\n]*|/\*.*?\*/|\{#.*?#\}|'[^']*'|\b(case|when|end)\b")


def cases_in(text: str) -> Iterator[tuple[int, int]]:
    """Where each CASE of three or more WHENs starts and ends."""
    opened: list[list[int]] = []
    for found in _WORDS.finditer(text):
        word = (found[1] or "").lower()
        if word == "case":
            opened.append([found.start(), 0])
        elif word == "when" and opened:
            opened[-1][1] += 1
        elif word == "end" and opened:
            start, arms = opened.pop()
            if arms >= 3:
                yield start, found.end()


def verdict(rules: RuleSet, start: int, end: int, unfinished: set[str | None]) -> str:
    """Of the decision that has the CASE's arms."""
    having = [
        decision
        for decision in rules.decisions
        if decision.span and decision.span.start <= start and end <= decision.span.end
        if any(rule.span and start <= rule.span.start < end for rule in decision.all_rules)
    ]
    if not having:
        return "Not imported"
    decision = min(having, key=lambda each: each.span.end - each.span.start if each.span else 0)
    if decision.name in unfinished:
        return "Out of time"
    reads = names_behind(rules, [decision.name])
    if not reads.isdisjoint(opaque_inputs(rules)):
        return "With an opaque input"
    comments = "".join(comment for each in rules.inputs if each.name in reads for comment in each.comments)
    if "Taken as given" in comments:
        return "With a column taken as given"
    return "With a parameter" if "A parameter of the query" in comments else "In full"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folders", nargs="+", type=Path)
    parser.add_argument("--findings", type=Path, help="write every finding to this file")
    parser.add_argument("--timeout", type=float, default=20)
    given = parser.parse_args()
    texts = []
    print(f"| Folder | `CASE`s | {' | '.join(VERDICTS)} |", "|---" * (len(VERDICTS) + 2) + "|", sep="\n")
    for folder in given.folders:
        verdicts: Counter[str] = Counter()
        for path in sorted(folder.rglob("*.sql")):
            if not (cases := list(cases_in(path.read_bytes().decode("utf-8-sig", "replace")))):
                continue
            try:
                with quietly():
                    rules = rulegen.import_rules(path)
            except rulegen.RulegenError as error:
                verdicts["Not imported"] += len(cases)
                texts.append(str(error))
                continue
            found = checked(rules, None, given.timeout, 20, {}).diagnostics
            unfinished = {each.decision for each in found if "time ran out" in each.message}
            verdicts.update(verdict(rules, start, end, unfinished) for start, end in cases)
            texts += [diagnostic_text(each, rules.source) for each in found]
        print(
            f"| {folder.name} | {verdicts.total()} | {' | '.join(str(verdicts[each]) for each in VERDICTS)} |",
            flush=True,
        )
    if given.findings:
        given.findings.write_text("\n\n".join(texts) + "\n", encoding="utf-8")


if __name__ == "__main__":
    main()
