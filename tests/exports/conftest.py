import pytest

import rulegen
from rulegen.engines.databases.connecting import connect
from tests.servers import program

LOCAL = ["python", "sqlite", "duckdb", "swipl", "gprolog"]
SERVERS = [pytest.param(name, marks=pytest.mark.server) for name in ("postgres", "mariadb", "spark", "mysql")]
DATABASES = ["sqlite", "duckdb", *SERVERS]
# Where a query that holds its own rows can run. Open each with `connected`.
SQL_ENGINES = [*DATABASES, *(pytest.param(name, marks=pytest.mark.server) for name in ("mysql8", "zetasql"))]

MOTOR = """
title "Motor risk classes"

input gender      one of "female", "male"
input age         integer from 16 to 110 asks "How old is the driver?"
input `annual km` number optional
input region      text
input garaged     boolean
input start       date

decide young
  if age < 21 then true
  otherwise false

decide class by first match
  R1: if young = true and gender = "male" then "C"
      because "Young male drivers claim most often"
  R2: if `annual km` > 30000 or (region in ("north", "east") and garaged = false) then "B"
  R3: if `annual km` is missing and start >= 2026-01-01 then "B"
  otherwise "A"
"""
DRIVER = {"gender": "male", "age": 19, "annual km": 100, "region": "west", "garaged": True, "start": "2026-01-01"}
LIFE = """
input born     date
input start    date
input weight   number from 30 to 300
input height   number from 1.2 to 2.3
input income   number optional missing as -999, "n/k"
input cover    number from 0
input postcode text
input activity one of "low", "medium", "high" in order
input smoker   boolean

assume start > born

let age = years(born, start)
let bmi = weight / height ^ 2

output offer one of "standard", "rated", "refer", "decline"

decide debits by sum
  D1: if bmi >= 35 then 50
  D2: if smoker = true then 75
  D3: if activity >= "medium" then -10

decide referrals by all matches
  F1: if cover > 10 * coalesce(income, 0) then "Cover"
  F2: if postcode starts with "BT" then "Treaty"

decide offer, loading by highest
  O3: if debits > 0 then "rated", debits
  O2: if count(referrals) > 0 then "refer", missing
  O1: if age > 70 or debits > 120 then "decline", missing
  otherwise "standard", 0
"""
APPLICANT = {"born": "1980-02-29", "start": "2026-02-28", "weight": 144, "height": 2, "smoker": False}
APPLICANT |= {"activity": "high", "cover": 0, "income": -999, "postcode": "N1"}


@pytest.fixture(scope="session")
def life():
    return rulegen.parse(LIFE)


@pytest.fixture(scope="session")
def motor():
    return rulegen.parse(MOTOR)


@pytest.fixture
def on(request):
    """The options that make `verify` run on one engine."""

    def options(engine):
        if engine in ("swipl", "gprolog"):
            program(engine, "swi-prolog" if engine == "swipl" else "gprolog")
        return {"engine": engine} if engine in LOCAL else {"db": request.getfixturevalue(engine)}

    return options


@pytest.fixture
def connected(request):
    """Opens one of `SQL_ENGINES`, for a `with`."""

    def database(engine):
        db = f"{engine}://" if engine in LOCAL else request.getfixturevalue(engine)
        return db if engine == "zetasql" else connect(db)

    return database


def assert_agrees(verification, rules=None):
    (result,) = verification.engines
    assert (result.failed, result.examples) == (None, []), rules and str(rules)
    assert result.records
