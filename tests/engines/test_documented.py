"""The dialects that no test can run, held to what their manuals say."""

import re

import pytest
import sqlglot
from sqlglot import exp

import rulegen
from rulegen.engines.databases.connecting import connect


def oracle(text, **options):
    sql = rulegen.export(rulegen.parse(text), dialect="oracle", **options)
    return sql, sqlglot.parse_one(sql if "table" in options else f"SELECT {sql}", "oracle")


@pytest.mark.parametrize(
    "text",
    [
        "decide d if x = north then 1 if x in (East, west) then 2",
        'input x one of "a", "A" decide d if x != "a" then 1',
        'decide c if y > 1 then "a" otherwise "A" decide d if c = "a" then 1',
    ],
)
def test_oracle_compares_text_by_its_bytes_whatever_nls_sort_is(text):
    _, parsed = oracle(text)
    tests = [
        test for test in parsed.find_all(exp.EQ, exp.NEQ, exp.In) if "'" in test.sql() and "DUMP" not in test.sql()
    ]
    assert tests
    for side in (side for test in tests for side in test.iter_expressions()):
        assert re.fullmatch(r"(?s)NLSSORT\(.*, 'NLS_SORT=BINARY'\)", side.sql("oracle"))


def test_oracle_reads_nan_as_missing():
    sql, _ = oracle("input x number optional decide d if x > 1 then 1")
    assert 'NULLIF(TO_BINARY_DOUBLE("x"), BINARY_DOUBLE_NAN) > 1' in sql


def test_sqlplus_finds_no_variable_and_no_early_end():
    sql, parsed = oracle('title "P&L" decide d if x > 1 then "&R&D\'s&" because "R&D says;"')
    assert "&" not in sql and not re.search(r"(?m);$", sql)
    outcome = parsed.find(exp.DPipe).sql("duckdb", comments=False)
    with connect("duckdb://") as database:
        assert database.rows(f"SELECT {outcome}") == [("&R&D's&",)]


def test_oracle_counts_a_name_in_bytes():
    oracle("decide d if x > 1 then 1", rename={"x": "é" * 64})
    with pytest.raises(rulegen.RulegenError, match="too long"):
        oracle("decide d if x > 1 then 1", rename={"x": "é" * 65})


@pytest.mark.parametrize(
    ("number", "spelled"),
    [("1e130", "1e+130d"), ("-1e126", "-1e+126d"), ("1e-131", "1e-131d"), ("1e-130", "1e-130"), ("0.5", "0.5")],
)
def test_oracle_spells_what_no_number_holds_as_a_double(number, spelled):
    assert f"> {spelled} THEN" in rulegen.export(rulegen.parse(f"decide d if x > {number} then 1"), dialect="oracle")


def chain(length):
    steps = (f"decide d{n} if d{n - 1} = 1 then 1 otherwise 2" for n in range(1, length))
    return 'input x text optional decide d0 if x != "END\\\\" then 1 otherwise 2 ' + " ".join(steps)


@pytest.mark.parametrize(
    ("text", "depth"),
    [
        ("decide d if " + "a > 1 and (b > 1 or (" * 16 + "c > 1" + "))" * 16 + " then 1", None),
        (chain(9), None),
        (chain(10), 11),
    ],
)
def test_sql_server_counts_cases_and_not_brackets(text, depth, caplog):
    rulegen.export(rulegen.parse(text), dialect="sqlserver")
    assert re.findall(r"nests (\d+) levels", "\n".join(caplog.messages)) == ([str(depth)] if depth else [])


@pytest.mark.parametrize("dialect", ["sqlserver", "snowflake", "bigquery"])
def test_a_fraction_is_no_boolean(dialect):
    sql = rulegen.export(rulegen.parse("input b boolean decide d if b then 1 otherwise 2"), dialect=dialect)
    (translated,) = sqlglot.transpile(f"SELECT {sql}", dialect.replace("sqlserver", "tsql"), "duckdb")
    with connect("duckdb://") as database:
        found = [
            database.rows(f"{translated} FROM (SELECT {b} AS b)")[0][0] for b in ("1", "0.0", "true", "0.6", "0.4")
        ]
    assert found == [1, 2, 1, None, None]
