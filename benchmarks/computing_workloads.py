"""Invented rules that compute, of any size, each beside the Python that a person would write for it, with no checks."""

import random
from collections.abc import Callable
from typing import NamedTuple

_NUMBERS = [f"x{place}" for place in range(8)]
_REGIONS = ("north", "south", "east", "west")
_INPUTS = "".join(f"input {name} number from 1 to 100\n" for name in _NUMBERS) + (
    f"input region one of {', '.join(_REGIONS)}\ninput code text\n"
)


class Workload(NamedTuple):
    rules: str
    # It defines `decide(record)`.
    by_hand: str


def records(count: int) -> list[dict[str, object]]:
    draw = random.Random(1)
    return [
        {name: round(draw.uniform(1, 100), 1) for name in _NUMBERS}
        | {"region": draw.choice(_REGIONS), "code": draw.choice("abcd") + str(draw.randrange(99))}
        for _ in range(count)
    ]


def expressions(size: int) -> Workload:
    """Half are `let`s, and half are ordered rules that test them and rarely match."""
    draw, rules, lets, by_hand = random.Random(size), [], [], []
    for place in range(size // 2):
        a, b, c = draw.sample(_NUMBERS, 3)
        term, test = f"{a} / {b} + 0.5 * max({c}, {place % 50}.5)", f"v{place} - {c} > {20 + size // 12}"
        lets.append(f"let v{place} = {term}")
        rules.append(f"if {test} then v{place} * 2")
        by_hand += [f"v{place} = {term}", f"if {test}: return v{place} * 2"]
    return _workload([*lets, "decide price by first match", *rules, "otherwise 0"], [*by_hand, "return 0"])


def points(size: int) -> Workload:
    """A scorecard: whole points, and bands of their total."""
    tests = list(enumerate(_tests(size)))
    rules = ["decide points by sum", *(f"if {rule} then {place % 9 - 4}" for place, (rule, _) in tests)]
    by_hand = ["points = 0", *(f"if {code}: points += {place % 9 - 4}" for place, (_, code) in tests)]
    bands = 'decide band by first match if points < -3 then "A" if points < 3 then "B" otherwise "C"'
    return _workload([*rules, bands], [*by_hand, 'return "A" if points < -3 else "B" if points < 3 else "C"'])


def sums(size: int) -> Workload:
    """Each part of the sum is computed."""
    parts = [(*test, f"{_NUMBERS[place % 8]} * 0.{place % 9 + 1}") for place, test in enumerate(_tests(size))]
    rules = ["decide premium by sum", *(f"if {rule} then {part}" for rule, _, part in parts)]
    by_hand = ["total = 0", *(f"if {code}: total += {part}" for _, code, part in parts)]
    return _workload(rules, [*by_hand, "return total"])


def lists(size: int) -> Workload:
    """Every rule that matches gives a flag."""
    tests = [
        (f'{rule} and code starts with "{"abcd"[place % 4]}"', f'{code} and code.startswith("{"abcd"[place % 4]}")')
        for place, (rule, code) in enumerate(_tests(size))
    ]
    rules = ["decide flags by all matches", *(f'if {rule} then "F{place}"' for place, (rule, _) in enumerate(tests))]
    by_hand = ["flags = []", *(f'if {code}: flags.append("F{place}")' for place, (_, code) in enumerate(tests))]
    return _workload(rules, [*by_hand, "return flags"])


WORKLOADS: dict[str, Callable[[int], Workload]] = {
    "Expressions": expressions,
    "Points": points,
    "Sums": sums,
    "Lists": lists,
}


def _tests(size: int) -> list[tuple[str, str]]:
    """Each as a rule has it, and as Python does."""
    draw, tests = random.Random(size), []
    for place in range(size):
        test = f"{draw.choice(_NUMBERS)} {draw.choice('<>')} {draw.randrange(10, 90)}"
        test += f' and region = "{draw.choice(_REGIONS)}"' * (place % 2)
        tests.append((test, test.replace(" = ", " == ")))
    return tests


def _workload(rules: list[str], body: list[str]) -> Workload:
    reads = [f'{name} = record["{name}"]' for name in (*_NUMBERS, "region", "code")]
    return Workload(_INPUTS + "\n".join(rules), "\n    ".join(["def decide(record):", *reads, *body]))
