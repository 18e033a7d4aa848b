"""Where two sequences differ, by the matching of Ratcliff and Obershelp."""

from collections.abc import Hashable, Iterator, Sequence
from difflib import SequenceMatcher

from rulegen.caching import CachedOn
from rulegen.rules.conditions import conjuncts, spellings
from rulegen.rules.model import Decision
from rulegen.rules.printing import outcomes_text


def changed_rules(old: Decision, new: Decision) -> list[tuple[range, range]]:
    return list(changed_stretches(rule_logic(old), rule_logic(new)))


@CachedOn
def rule_logic(decision: Decision) -> list[Hashable]:
    """For each rule, what is equal for rules that test and give the same."""
    return [(outcomes_text(rule), *spellings(conjuncts(rule.condition))) for rule in decision.all_rules]


def changed_stretches(old: Sequence[Hashable], new: Sequence[Hashable]) -> Iterator[tuple[range, range]]:
    """The positions in each that lie between the items of a subsequence that the two have in common."""
    numbers: dict[Hashable, int] = {}
    sides = [[numbers.setdefault(item, len(numbers)) for item in side] for side in (old, new)]
    # Each item that only one side has would cost the matcher another pass over the rest.
    shared = set(sides[0]).intersection(sides[1])
    before, after = ([at for at, item in enumerate(side) if item in shared] for side in sides)
    matcher = SequenceMatcher(None, [sides[0][at] for at in before], [sides[1][at] for at in after], autojunk=False)
    matched = [(before[i + n], after[j + n]) for i, j, size in matcher.get_matching_blocks() for n in range(size)]
    next_old = next_new = 0
    for was, now in (*matched, (len(old), len(new))):
        if was > next_old or now > next_new:
            yield range(next_old, was), range(next_new, now)
        next_old, next_new = was + 1, now + 1
