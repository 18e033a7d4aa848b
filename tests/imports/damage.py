"""Seeded damage to invented files of each kind that can be imported."""

import csv
import io
import re
from functools import cache
from xml.sax.saxutils import escape

import xlsxwriter

import rulegen
from rulegen.errors import RulegenError
from rulegen.exports.dmn.model import to_dmn
from rulegen.imports import imported
from rulegen.imports.options import ImportOptions
from rulegen.imports.sql.dialects import DIALECTS
from rulegen.notices import quietly
from tests.imports.dmn_models import literal, model, output, table
from tests.imports.random_sql import RandomSql

FEEL = [
    *[
        "x",
        "kind",
        "d0",
        "d0.a",
        "?",
        "1",
        "0",
        "2.5",
        "1e400",
        '"a"',
        '""',
        "null",
        "true",
        'date("2026-01-31")',
        "[]",
    ],
    *['@"P1D"', "[1..5]", "[5..1]", "<3", '>"a"', "{a: 1}", "-", "new", "[", '"'],
]
FORMS = [
    *[
        "{} + {}",
        "{} / {}",
        "{} ** {}",
        "{} = {}",
        "{} < {}",
        "{} and {}",
        "{} or {}",
        "{} in {}",
        "{}, {}",
        "[{}..{}]",
    ],
    *["not({})", "-{}", "({})", "[{}, {}]", "if {} then {} else {}", "if {} = null then {} else {}", "max({}, {})"],
    *["count({})", "contains({}, {})", "list contains({}, {})", "{}.year", "({} - {}).days", "date({})", "f({})"],
    *["double_add({}, {})", "double_power({}, {})", "trim_spaces({})", "double_sum({})", "code_point_order({})"],
]
CELLS = [
    *[
        "",
        "",
        "-",
        "a",
        "b",
        "yes",
        "no",
        "<25",
        "25-60",
        "60+",
        "1",
        "2.5",
        "1,500",
        "not(a)",
        "not a",
        "blank",
        "any",
    ],
    *[
        "otherwise",
        "all others",
        "age",
        "class",
        "Notes",
        "If",
        "Then",
        "U",
        "P",
        "C+",
        "C#",
        "#",
        "R1",
        "a \\ b",
        '""',
    ],
    *["2026-01-31", "true", "Age from", "Age to", "Hit policy: sum", "10%", ",", "<1 >true", "1, 2026-01-31", "`a`"],
]
GRIDS = [
    "age|smoker|class\n<25|yes|C\n<25|no|B\n25+|-|A",
    "Title||\nIf||Then\nage|job|fee\n<25|a, b|1\n25+|not(a)|2",
    "P|age|risk\n|0..120|high, low\n1|<40|low\n2|<25|high",
    "|R1|R2\nage|<25|25+\nclass|C|A",
    "class||\n|smoker|\nage|yes|no\n<25|C|B\n25+|B|A",
]


@cache
def models():
    rows = [["<5", '"a"', "1", '"p"'], [">=5", "-", "x", '"q"']]
    first = table([("x", ">=0"), "kind"], rows, "FIRST", [output("a"), output("b", '"p", "q"', '"p"')])
    decisions = {"d0": first, "d1": table(["d0.a"], [["1", "2"], ["-", "3"]], "COLLECT"), "d2": literal("x + 1")}
    rules = "input x integer  input kind text optional  let y = x + 1  assume y > 0  decide d0  if x > 1 then y"
    computing = (
        "input x number  input kind text  decide d0, d1 by lowest  if x > 1 then x / 3, 1"
        "  if trim(kind) < kind then 2, x  decide d2 by sum  if x > 1 then 0.1"
    )
    exports = (to_dmn(rulegen.parse(each)) for each in (rules, computing))
    return model({"x": "number", "kind": "string"}, decisions), *exports


def feel(rng, depth=2):
    return (
        rng.choice(FORMS).format(*(feel(rng, depth - 1) for _ in range(3)))
        if rng.random() < depth / 3
        else rng.choice(FEEL)
    )


def damaged_model(rng, xml=None):
    xml = xml or rng.choice(models())
    for _ in range(rng.randint(1, 2)):
        pattern, new = rng.choice(
            [
                *[(r"(?<=<text>)[^<]*", escape(feel(rng)))] * 6,
                (
                    r'(?<=hitPolicy=")[^"]*',
                    rng.choice(["PRIORITY", "ANY", "COLLECT", 'COLLECT" aggregation="MAX', "OUTPUT ORDER"]),
                ),
                (r'(?<==")[^"]*', rng.choice(["", "x", "X", "d0", "#d1", "date", "time", "boolean"])),
                (r"(?s)<(\w+)[ >](?:(?!<\1).)*?</\1>|<\w+[^>]*/>", ""),
            ]
        )
        if places := list(re.finditer(pattern, xml[60:])):
            start, end = (60 + each for each in rng.choice(places).span())
            xml = xml[:start] + new + xml[end:]
    return xml.encode()


def damaged_rows(rng):
    rows = [line.split("|") for line in rng.choice(GRIDS).splitlines()]
    for _ in range(rng.randint(1, 4)):
        row, chance = rng.choice(rows), rng.random()
        if chance < 0.7 and row:
            row[rng.randrange(len(row))] = rng.choice(CELLS)
        elif chance < 0.85:
            rows.insert(rng.randint(0, len(rows)), rng.choices(CELLS, k=rng.randint(0, 4)))
        else:
            rows = [[*each, rng.choice(CELLS)] for each in rows]
    return rows


def damaged_csv(rng):
    csv.writer(text := io.StringIO()).writerows(damaged_rows(rng))
    return text.getvalue().encode()


def damaged_workbook(rng):
    with xlsxwriter.Workbook(file := io.BytesIO(), {"in_memory": True}) as book:
        sheet, top, left = book.add_worksheet(), rng.randint(0, 3), rng.randint(0, 2)
        sheet.merge_range(top, left, top + rng.randint(0, 2), left + rng.randint(1, 2), "")
        for at, row in enumerate(damaged_rows(rng)):
            sheet.write_row(at, 0, row)
        if rng.random() < 0.3:
            book.add_worksheet().write_row(0, 0, ["Input", "Allows", "Question"])
    content = bytearray(file.getvalue())
    if rng.random() < 0.2:
        content[rng.randrange(len(content))] = rng.randrange(256)
    return bytes(content)


QUERIES = [
    "{{ config(a=1) }} SELECT CASE WHEN d < {{ dbt.dateadd('year', -1, 'e') }} THEN 1 "
    "WHEN d > CAST(LEFT('{{ var('run') }}', 10) AS DATE) THEN 2 "
    "{% if a %} ELSE 3 {% else %} ELSE CASE WHEN x THEN 4 END {% endif %} END AS k FROM {{ ref('t') }}",
    "WITH c AS (SELECT min(x) AS a, max(x) AS b, count(*) AS n, max(IF(y, 1, 0)) AS k FROM t GROUP BY z) SELECT CASE "
    "WHEN a < 1 AND n > 0 THEN 'p' WHEN b > 2 OR k = 1 THEN 'q' END FROM u LEFT JOIN c ON u.z = c.z WHERE n > 1",
    "SET NOCOUNT ON\nGO\nCREATE VIEW [v] AS SELECT k = CASE WHEN DATEDIFF(year, [d], GETDATE()) > @age THEN 1 WHEN "
    "d BETWEEN DATEADD(day, -3, e) AND e THEN lag(x) OVER () END, IIF(s LIKE 'a_%', 1, NULL) FROM t WHERE d > e",
    "SELECT DECODE(k, 1, 'a', NULL, 'b') AS p, CASE WHEN d + INTERVAL '2 years' <= CURRENT_DATE THEN x::int / 2 "
    "WHEN extract(year FROM age(d, e)) IN (1, :n) THEN NVL2(s, 1, 2) END FROM t",
]
SQL_WORDS = ["NULL", "*", "''", "{{ x }}", "{% if a %}", "/*", "--", ";", "1e999", '""', "\0", "(SELECT 1)", "()", "?"]


def damaged_query(rng, query=None):
    """With a few words dropped, repeated or replaced."""
    query = query or (rng.choice(QUERIES) if rng.random() < 0.5 else RandomSql(rng.random(), "duckdb").query())
    words = re.findall(r"\s*(?:\w+|.)", query, re.DOTALL)
    for _ in range(rng.randint(1, 3)):
        place = rng.randrange(len(words))
        words[place] = rng.choice(["", words[place] * 2, rng.choice(words), f" {rng.choice(SQL_WORDS)}"])
    return "".join(words).encode()


DAMAGE = {"sql": damaged_query, "dmn": damaged_model, "csv": damaged_csv, "xlsx": damaged_workbook}


def is_imported(content, ending):
    """It fails unless the file is refused, or gives rules that print faithfully and can be checked."""
    dialects = [None, *DIALECTS] if ending == "sql" else [None]
    try:
        rules = imported(content, f"damaged.{ending}", ImportOptions(dialects[len(content) % len(dialects)]))
    except RulegenError as error:
        # Any other code would blame the user for rules that the import itself has made.
        assert ending != "sql" or all(each.code == "not-imported" for each in getattr(error, "diagnostics", ())), error
        return False
    assert rulegen.parse(str(rules)).fingerprint == rules.fingerprint
    with quietly():
        rulegen.check(rules, timeout=0.2, limit=2)
    return True
