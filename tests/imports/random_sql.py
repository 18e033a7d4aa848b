"""Seeded random queries over one invented table, in the SQL that SQLite, DuckDB and PostgreSQL share.

Those for MySQL and Spark are DuckDB's, as sqlglot respells them.
"""

import random
from datetime import date

import sqlglot

COLUMNS = {
    "i": "integer",
    "j": "integer",
    "x": "number",
    "y": "number",
    "s": "text",
    "t": "text",
    "b": "boolean",
    "d": "date",
}
VALUES = {
    "integer": [-7, -2, 0, 1, 2, 3, 10],
    "number": [-2.5, -1.0, 0.0, 0.25, 1.0, 2.75, 10.0],
    "text": ["a", "A", "ab", "aB c", " ", " a ", "b%", "it's", "ba"],
    "boolean": [True, False],
    "date": [date(2019, 12, 31), date(2020, 2, 29), date(2024, 1, 1)],
}
PATTERNS = ["a%", "%a", "%B%", "a_", "_", "%", "a%c", "_b%", "%a_", "ab", "b!%", "__%", "", "% _"]


def random_rows(count):
    rng = random.Random(0)
    return [
        {name: None if rng.random() < 0.25 else rng.choice(VALUES[kind]) for name, kind in COLUMNS.items()}
        for _ in range(count)
    ]


def literal(value, dialect):
    if isinstance(value, date):
        return f"'{value}'" if dialect == "sqlite" else f"DATE '{value}'"
    if isinstance(value, str):
        return "'" + value.replace("'", "''") + "'"
    return "NULL" if value is None else f"({value})" if value < 0 else str(value)


class RandomSql:
    def __init__(self, seed, dialect):
        self.rng, self.dialect, self.columns = random.Random(seed), dialect, dict(COLUMNS)

    def query(self):
        """It gives `id` and `answer`."""
        if self.dialect in ("mysql", "spark"):
            query = RandomSql(self.rng.random(), "duckdb").query()
            return sqlglot.transpile(query, "duckdb", self.dialect, unsupported_level=sqlglot.ErrorLevel.IGNORE)[0]
        kinds = ["integer", "number", "text", "boolean"]
        source = "book"
        if chained := self.rng.random() < 0.5:
            added = {name: self.rng.choice(kinds) for name in ("p", "q")}
            first = f"{self.case(added['p'], 2)} AS p, {self.value(added['q'], 2)} AS q"
            self.columns |= added
            self.columns |= {f"staged.{name}": kind for name, kind in added.items()}
            source = "staged"
        if self.rng.random() < 0.2:
            answer = " + ".join(self.points() for _ in range(3))
        else:
            answer = self.case(self.rng.choice(kinds), 3)
        return (
            f"WITH staged AS (SELECT *, {first} FROM book)\n" if chained else ""
        ) + f"SELECT id, {answer} AS answer FROM {source}"

    def points(self):
        arms = " ".join(
            f"WHEN {self.condition(1)} THEN {self.rng.randint(-3, 9)}" for _ in range(self.rng.randint(1, 3))
        )
        return f"CASE {arms} ELSE {self.rng.choice([0, 0, 2])} END"

    def case(self, kind, depth):
        rng, inner = self.rng, depth - 1
        if self.dialect != "postgres" and rng.random() < 0.1:
            name = "iif" if self.dialect == "sqlite" else "if"
            return f"{name}({self.condition(inner)}, {self.value(kind, inner)}, {self.value(kind, inner)})"
        compared = rng.choice(["integer", "text", None, None, None])
        whens = [self.value(compared, 0) if compared else self.condition(inner) for _ in range(rng.randint(1, 3))]
        results = [self.column(kind) if rng.random() < 0.2 else self.value(kind, inner) for _ in whens]
        arms = " ".join(f"WHEN {when} THEN {result}" for when, result in zip(whens, results, strict=True))
        otherwise = rng.choice(["", "ELSE NULL", f"ELSE {self.value(kind, inner)}", f"ELSE {self.value(kind, 0)}"])
        return f"CASE {self.value(compared, inner) if compared else ''} {arms} {otherwise} END"

    def column(self, kind):
        return self.rng.choice([name for name, own in self.columns.items() if own == kind])

    def literal(self, kind):
        return literal(self.rng.choice(VALUES[kind] + [""] * (kind == "text")), self.dialect)

    def value(self, kind, depth):
        rng = self.rng
        if depth <= 0 or rng.random() < 0.35:
            return self.column(kind) if rng.random() < 0.5 else self.literal(kind)
        most, least = ("max", "min") if self.dialect == "sqlite" else ("greatest", "least")
        numbers = ["({same} + {same})", "({same} - {integer})", "({same} * {same})", "abs({same})", "(- {same})"]
        numbers += [most + "({same}, {same})", least + "({same}, {same})"]
        # DuckDB's `/` never gives an integer.
        quotient = (
            "({integer} // nullif({integer}, 0))" if self.dialect == "duckdb" else "({integer} / nullif({integer}, 0))"
        )
        forms = {
            "integer": [*numbers, quotient, "({integer} % 3)", "length({text})", "CAST({boolean} AS INTEGER)"],
            "number": [*numbers, "({same} / 4)", "({integer} / 2.0)", "CAST({integer} AS DOUBLE PRECISION)"],
            "text": ["upper({same})", "lower({same})", "trim({same})", "substr({same}, 2, 2)", "substr({same}, 1, 1)"],
            "boolean": ["({condition})"] * 4,
            "date": [],
        }[kind]
        form = rng.choice([*forms, "coalesce({same}, {same})", "nullif({same}, {same})", "{case}"])
        return self.filled(form, kind, depth - 1)

    def condition(self, depth):
        rng = self.rng
        if depth > 0 and rng.random() < 0.5:
            forms = ["({condition} AND {condition})", "({condition} OR {condition})", "(NOT {condition})"] * 2
            forms += ["(({condition}) IS NOT TRUE)", "(({condition}) IS FALSE)", "(({condition}) IS NULL)"]
            return self.filled(rng.choice(forms), None, depth - 1)
        kind, no = rng.choice(["integer", "number", "text", "text", "boolean", "date"]), rng.choice(["", "NOT "])
        sign = rng.choice(["=", "<>"] if kind == "boolean" else ["=", "<>", "<", "<=", ">", ">="])
        forms = [f"{{same}} {sign} {{same}}", f"{{column}} {sign} {{literal}}", f"{{column}} {sign} {{literal}}"]
        forms += [f"{{same}} IS {no}NULL", f"{{same}} IS {no}DISTINCT FROM {{same}}"]
        forms += [f"{{same}} {no}IN ({{literal}}, {rng.choice(['{literal}', '{same}', 'NULL'])})"]
        if kind == "text":
            forms += [f"{{same}} {no}LIKE '{rng.choice(PATTERNS)}' ESCAPE '!'"] * 2
            forms += [f"{{same}} {no}ILIKE '{rng.choice(PATTERNS)}'"] * (self.dialect != "sqlite")
        forms += ["{same}"] if kind == "boolean" else [f"{{same}} {no}BETWEEN {{literal}} AND {{same}}"]
        return f"({self.filled(rng.choice(forms), kind, depth)})"

    def filled(self, form, kind, depth):
        makers = {
            "same": lambda: self.value(kind, depth),
            "case": lambda: self.case(kind, depth + 1),
            "condition": lambda: self.condition(depth),
            "column": lambda: self.column(kind),
            "literal": lambda: self.literal(kind),
        }

        class Fresh(dict):
            def __missing__(_, key):
                return makers[key]() if key in makers else self.value(key, depth)

        return form.format_map(Fresh())
