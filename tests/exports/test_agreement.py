"""Random rules, with hostile names and values and in every form, give the evaluator's answers on every engine."""

import pytest

import rulegen
from rulegen.engines.verification.verifying import Suite
from rulegen.rules.evaluator import evaluate
from tests.exports.cases import SEEDS, case
from tests.exports.conftest import LOCAL, SQL_ENGINES


@pytest.fixture(params=[False, True], ids=["plain", "computing"])
def cases(request):
    return [case(seed, computing=request.param) for seed in range(SEEDS)]


@pytest.mark.parametrize("engine", ["python", "swipl", "gprolog", *SQL_ENGINES])
def test_exports_agree_with_the_evaluator(engine, cases, on, connected):
    run = 0
    for judge, records in cases:
        suite = Suite([(judge, records)])
        if engine in LOCAL:
            result = suite.on_engine(on(engine)["engine"], asked_for=True)
        else:
            with connected(engine) as database:
                result = suite.on_database(database)
        assert (result.failed, result.examples) == (None, []), str(judge.rules)
        assert result.records
        run += result.records
    print(f"{engine}: {run:,} records")


def test_decide_gives_the_evaluators_answers_and_messages(cases):
    def attempt(decide, rules, record):
        try:
            return repr(decide(rules, record))
        except rulegen.InvalidRecord as error:
            return str(error)

    for judge, records in cases:
        for record in records:
            assert attempt(rulegen.decide, judge.rules, record) == attempt(evaluate, judge.rules, record)
