"""Invented rule files of any size, one for each way in which rules compute."""

import random
from collections.abc import Callable
from itertools import pairwise

_NUMBERS = [f"x{number}" for number in range(12)]
_INPUTS = [
    *(f"input {name} number from 1 to 1000" for name in _NUMBERS),
    "input born date from 1930-01-01 to 2008-01-01",
    "input start date from 2025-01-01 to 2027-01-01",
    "input postcode text",
]
# A valid record for all of them.
RECORD = {
    **{name: 80 * place + 7 for place, name in enumerate(_NUMBERS)},
    **{"born": "1980-05-17", "start": "2026-01-01", "postcode": "ab12 3cd"},
}
_BANDS = "decide band by first match\nif total < {} then A\nif total < {} then B\notherwise C"


def expressions(count: int, edited: bool = False) -> str:
    """An ordered list that tests ratios, an age and the start of a text."""
    rng = random.Random(1)
    lets = [f"let ratio{n} = {_NUMBERS[2 * n]} / {_NUMBERS[2 * n + 1]}" for n in range(4)]
    lines = [*_INPUTS, *lets, "let age = years(born, start)", "decide band by first match"]
    for number in range(count):
        age, ratio = rng.randrange(18, 90), round(rng.uniform(0.2, 5), 1)
        tests = [
            f"age between {age} and {age + 2}",
            f"ratio{rng.randrange(4)} {rng.choice('<>')} {ratio}",
            f'upper(postcode) starts with "{rng.choice("ABCDEFGH")}{rng.choice("ABCDEFGH")}"',
            f"{rng.choice(_NUMBERS[8:])} {rng.choice('<>')} {rng.randrange(200, 800)}",
        ]
        outcome = rng.choice("ABC")
        lines.append(f"if {' and '.join(tests)} then {'D' if edited and number == count // 2 else outcome}")
    return "\n".join([*lines, "otherwise E"])


def scorecard(count: int, edited: bool = False) -> str:
    """Whole points for stretches of each input, and bands cut from their sum."""
    rng, rules = random.Random(1), []
    for name in _NUMBERS:
        cuts = sorted(rng.sample(range(2, 1000), count // len(_NUMBERS) + 1))
        rules += [(f"{name} >= {low} and {name} < {high}", rng.randrange(1, 40)) for low, high in pairwise(cuts)]
    lines = [f"if {test} then {points + (edited and at == count // 2)}" for at, (test, points) in enumerate(rules)]
    return "\n".join([*_INPUTS, "decide total by sum", *lines, _BANDS.format(150, 280)])


def premium(count: int, edited: bool = False) -> str:
    """A sum that starts with a computed fraction, and adds loadings that test two inputs each."""
    rng, lines = random.Random(1), ["if x0 > 1 then x0 * 0.035"]
    for number in range(1, count):
        tests = (f"{name} {rng.choice('<>')} {rng.randrange(100, 900, 50)}" for name in rng.sample(_NUMBERS[1:], 2))
        lines.append(f"if {' and '.join(tests)} then {rng.randrange(1, 20) + (edited and number == count // 2)}")
    return "\n".join([*_INPUTS, "decide total by sum", *lines, _BANDS.format(2 * count, 3 * count)])


# Each with a usual number of rules.
FEATURES: dict[str, tuple[Callable[..., str], int]] = {
    "Expressions": (expressions, 50),
    "Scorecard": (scorecard, 60),
    "Sum": (premium, 20),
}
