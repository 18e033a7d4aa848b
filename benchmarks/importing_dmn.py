"""DMN models and workbooks that other people wrote, and a large table beside Drools.

python -m benchmarks.importing_dmn FOLDER    # it holds tck/, dmn/ and xlsx/
python -m benchmarks.importing_dmn           # 500 rows; Drools must be on NODE_PATH
"""

import argparse
import math
import random
import subprocess
import sys
import time
from collections import Counter
from collections.abc import Iterator, Mapping
from datetime import date
from importlib import import_module
from itertools import pairwise, product
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any
from xml.etree import ElementTree

import rulegen
from rulegen.errors import RulegenError
from rulegen.imports.opaque import opaque_inputs
from rulegen.rules.evaluator import evaluate

# For each input, where a rule starts and ends.
Box = list[tuple[int, int]]
# The tests' helpers have no annotations.
drools, models = import_module("tests.drools"), import_module("tests.imports.dmn_models")


def _value(node: ElementTree.Element) -> Any:
    if (items := node.find("{*}list")) is not None:
        return [_value(item) for item in items]
    if parts := node.findall("{*}component"):
        return {part.get("name"): _value(part) for part in parts}
    if (value := node.find("{*}value")) is None or value.text is None:
        return None
    kind = next((text for key, text in value.items() if key.endswith("}type")), "").rpartition(":")[2]
    if kind == "boolean":
        return value.text == "true"
    return (
        float(value.text)
        if kind in ("decimal", "double")
        else date.fromisoformat(value.text)
        if kind == "date"
        else value.text
    )


def _flat(name: str, value: Any) -> Iterator[tuple[str, Any]]:
    """A structure has a name for each part, and a list of structures is a list for each part."""
    if isinstance(value, list) and value and isinstance(value[0], dict):
        value = {key: [item[key] for item in value] for key in value[0]}
    if isinstance(value, dict):
        for key, part in value.items():
            yield from _flat(f"{name}.{key}", part)
    else:
        yield name, value


def _agrees(expected: Mapping[str, Any], got: Mapping[str, Any]) -> bool:
    # The kit's own runners compare numbers to eight places.
    return all(
        math.isclose(value, got[name], abs_tol=1e-8)
        if isinstance(value, float) and got.get(name)
        else value == got.get(name)
        for name, value in expected.items()
    )


def compatibility_kit(folder: Path) -> None:
    totals: Counter[tuple[str, str]] = Counter()
    for model in sorted(folder.glob("tck/*/*/*.dmn")):
        group = f"{model.parts[-3]}, {'tables' if 'decisionTable' in model.read_text('utf-8') else 'expressions'}"
        cases = [case for path in model.parent.glob("*.xml") for case in ElementTree.parse(path).findall("{*}testCase")]
        try:
            rules = rulegen.import_rules(model)
        except RulegenError as error:
            print(str(error).partition("\n")[0])
            totals[group, "refused"] += len(cases)
            continue
        for case in cases:
            record = dict(
                each for node in case.findall("{*}inputNode") for each in _flat(node.attrib["name"], _value(node))
            )
            results = case.findall("{*}resultNode")
            expected = dict(each for node in results for each in _flat(node.attrib["name"], _value(node[0])))
            got = evaluate(rules, record)
            verdict = "pass" if _agrees(expected, got) else "need an opaque input" if opaque_inputs(rules) else "FAIL"
            totals[group, verdict] += 1
            if verdict == "FAIL":
                print(f"{model.name}, case {case.get('id')}: expected {expected}, got {got}")
    for (group, verdict), cases_met in sorted(totals.items()):
        print(f"{group}: {cases_met} {verdict}")


def corpus(folder: Path, pattern: str) -> None:
    totals: Counter[str] = Counter()
    for path in sorted(folder.glob(pattern)):
        try:
            rules = rulegen.import_rules(path)
        except RulegenError as error:
            print(str(error).partition("\n")[0].removeprefix(f"{folder}/"))
            totals["refused"] += 1
            continue
        # The printed file must mean what the import does.
        assert rulegen.parse(str(rules)).fingerprint == rules.fingerprint, path
        totals["imported, with opaque inputs" if opaque_inputs(rules) else "imported"] += 1
    print(pattern, dict(totals))


def _grid() -> list[Box]:
    """Every combination of 20, 5 and 5 bands."""
    return [list(box) for box in product(*([*pairwise(range(0, 1001, 1000 // bands))] for bands in (20, 5, 5)))]


def tree_boxes(inputs: int, leaves: int = 500) -> list[Box]:
    """The leaves of a random tree, so that each branch has thresholds of its own."""
    rng, boxes = random.Random(0), [[(0, 1000)] * inputs]
    while len(boxes) < leaves:
        box = boxes.pop(0)
        axis = max(range(inputs), key=lambda each: box[each][1] - box[each][0])
        low, high = box[axis]
        cut = round(low + (high - low) * rng.uniform(0.3, 0.7))
        boxes += [[*box[:axis], half, *box[axis + 1 :]] for half in ((low, cut), (cut, high))]
    return boxes


def with_a_hole(boxes: list[Box]) -> str:
    """An invented UNIQUE table, one of whose rules is too narrow."""
    (low, high), *others = boxes[narrow := len(boxes) // 2]
    boxes = [*boxes[:narrow], [(low + 1, high), *others], *boxes[narrow + 1 :]]
    rows = [[*(f"[{low}..{high})" for low, high in box), str(number % 7)] for number, box in enumerate(boxes)]
    inputs = {f"x{at}": "number" for at in range(len(boxes[0]))}
    xml = models.model(inputs, {"rate": models.table([(name, "[0..1000)") for name in inputs], rows)})
    return str(xml.replace("<inputExpression>", '<inputExpression typeRef="number">'))


def beside_drools(shape: str, xml: str, server: Any) -> None:
    with TemporaryDirectory() as folder:
        (path := Path(folder, "large.dmn")).write_text(xml, "utf-8")
        start = time.perf_counter()
        subprocess.run([sys.executable, "-m", "rulegen", "check", path], check=True, capture_output=True)
        by_command = time.perf_counter() - start
        own_gaps = sum(each.code == "gap" for each in rulegen.check(path))
        in_python = time.perf_counter() - start - by_command
    start = time.perf_counter()
    their_gaps = sum("Gap detected" in each["message"] for each in server.validate(xml))
    theirs = time.perf_counter() - start
    ours = (f"{each:.2f} s ({theirs / each:.0f}x)" for each in (by_command, in_python))
    print(f"| {shape} | {theirs:.1f} s | {' | '.join(ours)} | {their_gaps}, {own_gaps} |", flush=True)


def main() -> None:
    arguments = argparse.ArgumentParser(description=__doc__)
    arguments.add_argument("folder", type=Path, nargs="?")
    arguments.add_argument("--inputs", type=int, nargs="+", default=[3, 4], help="of the tables from trees")
    given = arguments.parse_args()
    if (folder := given.folder) is None:
        print(
            "| 500 rows | Drools, running | `rulegen check` | In Python | Gaps listed by each |",
            "|---" * 5 + "|",
            sep="\n",
        )
        shapes = {"A grid of 3 inputs": _grid()} | {
            f"A tree on {each} inputs": tree_boxes(each) for each in given.inputs
        }
        with drools.running_drools() as server:
            for shape, boxes in shapes.items():
                beside_drools(shape, with_a_hole(boxes), server)
        return
    compatibility_kit(folder)
    corpus(folder, "dmn/*/*.dmn")
    corpus(folder, "xlsx/*/*.xlsx")


if __name__ == "__main__":
    main()
