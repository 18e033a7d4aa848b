import subprocess

import pytest

import rulegen
from tests.exports.conftest import assert_agrees
from tests.servers import program

RECORD = "gender-male, region-west, garaged-true, start-date(2026, 1, 1)"


@pytest.mark.parametrize("prolog", ["swipl", "gprolog"])
@pytest.mark.parametrize(
    ("goal", "printed"),
    [
        (f"findall(X, decide([age-19, {RECORD}], X), Shown)", "[C]"),
        (f"explain([age-19, {RECORD}], _, Shown)", "[young-rule 1,class-R1]"),
        (f"findall(yes, decide([age-19, {RECORD}], 'B'), Shown)", "[]"),
        (f"catch(decide([age-200, {RECORD}], _), error(Shown, _), true)", "domain_error(age,200)"),
        (f"catch(decide([age-e, {RECORD}], _), error(Shown, _), true)", "domain_error(age,e)"),
        (f"catch(decide([age-_, {RECORD}], _), error(Shown, _), true)", "existence_error(input,age)"),
        (f"catch(decide([age-19, 'annual km'=1, {RECORD}], _), error(type_error(Shown, _), _), true)", "list_of_pairs"),
    ],
)
def test_queries(tmp_path, motor, prolog, goal, printed):
    rulegen.export(motor, output=tmp_path / "motor.pl")
    options = ["-q", "-g"] if prolog == "swipl" else ["--init-goal"]
    command = [program(prolog, prolog.replace("swipl", "swi-prolog")), *options]
    goals = f"consult('motor.pl'), {goal}, write(Shown), halt"
    done = subprocess.run([*command, goals], cwd=tmp_path, stdin=subprocess.DEVNULL, capture_output=True, text=True)
    assert (done.stdout.splitlines()[-1], done.stderr) == (printed, "")


@pytest.mark.parametrize("prolog", ["swipl", "gprolog"])
def test_atoms_that_are_operators_and_names_that_clash_stay_data(on, prolog):
    atoms = ["mod", "-", "\\+", "dynamic", "table", ",", "|", "[]", "{}", "#=", "$", "!", "end_of_file", "is", "=>"]
    rules = " ".join(f'if facts != "{atom}" and `-` = "{atom}" then "{atom}"' for atom in atoms)
    assert_agrees(rulegen.verify(rulegen.parse(f"decide table {rules}"), **on(prolog)))
