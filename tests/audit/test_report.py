"""The report, opened in a real browser."""

import numpy as np
import pandas as pd
import pytest
from scipy.stats import binomtest
from scipy.stats.contingency import association

import rulegen
from rulegen.audit.sentences import clause
from tests.conftest import EXAMPLES
from tests.random_rules import random_records, random_rule_set

RULES = """\
input age number
input car one of "van", "saloon"
decide class by first match
  R1: if age < 25 then C (50 of 100) because "Young"
  R2: if car = van then B (250 of 310)
  R3: if age > 200 then C (5 of 5)
  otherwise A (480 of 585)
require age < 21 implies class = C
require class ignores car
"""


def book(rows=1000):
    rng = np.random.default_rng(0)
    frame = pd.DataFrame({"age": rng.integers(18, 80, rows), "gender": rng.choice(["f", "m"], rows)})
    frame["car"] = np.where(rng.random(rows) < np.where(frame.gender == "m", 0.6, 0.1), "van", "saloon")
    frame["rule"] = np.select([frame.age < 25, frame.car == "van"], ["R1", "R2"], "otherwise")
    frame["decided"] = frame.rule.map({"R1": "C", "R2": "B", "otherwise": "A"})
    frame["class"] = np.where(rng.random(rows) < 0.75, frame.decided, rng.choice(list("ABC"), rows))
    return frame.assign(holder=[f"Holder {number}" for number in range(rows)])


def fresh(text):
    return rulegen.parse(f'evidence from "old.csv" rows 1000 fingerprint "{rulegen.parse(text).fingerprint}"\n{text}')


@pytest.fixture
def opened(browser, tmp_path):
    page, faults = browser.new_page(), []
    page.on("console", lambda message: faults.append(message.text))
    page.on("pageerror", faults.append)
    page.on("request", lambda request: request.url.endswith("/audit.html") or faults.append(request.url))

    def open_page(html):
        (tmp_path / "audit.html").write_text(html, encoding="utf-8")
        page.goto((tmp_path / "audit.html").as_uri())
        return page

    yield open_page
    page.close()
    assert not faults


def table(page, selector):
    """Each body row's cells, by its heading."""
    rows = page.locator(selector).first.locator("tbody tr").all()
    return {cells[0]: cells[1:] for cells in (row.locator("th, td").all_inner_texts() for row in rows)}


def test_figures_equal_those_worked_out_apart(opened):
    frame, rules = book(), fresh(RULES)
    page = opened(rulegen.report(rules, frame, protected="gender"))
    right = frame.decided == frame["class"]
    assert page.inner_text("#fingerprint") == rules.fingerprint
    assert page.inner_text("#overall") == f"{right.mean():.1%}"
    shown = table(page, "table.rules")
    for label, hits in right.groupby(frame.rule):
        low, high = binomtest(int(hits.sum()), len(hits)).proportion_ci(method="wilson")
        assert shown[label][1:] == [f"{len(hits):,}", f"{hits.mean():.1%}", f"{low:.1%} to {high:.1%}"]
    assert shown["R1"][0].startswith("If age is under 25, then class is “C”.\n\nReason: Young")
    matrix = pd.crosstab(frame["class"], frame.decided)
    assert table(page, "table.matrix") == {actual: list(map(str, row)) for actual, row in matrix.iterrows()}
    shares = pd.crosstab(frame.gender, frame.decided, normalize="index")
    for group, cells in table(page, "table.groups").items():
        row = shares.loc[group.strip("“”")]
        assert cells[1:] == [
            text for each in row.index for text in (f"{row[each]:.1%}", f"{(row / shares.max())[each]:.2f}")
        ]
    assert f"car ({association(pd.crosstab(frame.gender, frame.car)):.2f})" in page.inner_text("#groups")


def test_the_first_screen_says_what_needs_attention(opened):
    page = opened(rulegen.report(fresh(RULES), book()))
    assert [each.split("\n")[-1] for each in page.locator(".concerns li").all_inner_texts()] == [
        "1 requirement refuted by an example.",
        "Drifted from the recorded evidence: R1.",
        "Never fired on this data: R3.",
    ]
    assert page.locator(".concerns").bounding_box()["y"] < 600
    assert list(table(page, "#requirements")) == ["proved", "refuted"]


def test_rows_are_quoted_only_as_far_as_the_rule_tests_them_and_not_at_all_if_asked(opened):
    frame, rules = book(), fresh(RULES)
    page = opened(rulegen.report(rules, frame))
    wrong = frame[(frame.rule == "R1") & (frame["class"] != "C")]
    quoted = page.locator(".misses").first.locator("li").all_inner_texts()
    assert quoted and set(quoted) <= {f"Wrong for age {row.age}: truly “{row['class']}”" for _, row in wrong.iterrows()}
    assert "Holder" not in page.content()
    assert "Wrong for" not in opened(rulegen.report(rules, frame, no_rows=True)).content()


def test_changes_since_an_older_file_even_where_a_requirement_now_fails(opened):
    frame, older = book(), rulegen.parse(RULES.replace("< 25", "< 23").replace("require class ignores car", ""))
    page = opened(rulegen.report(fresh(RULES), frame, against=older))
    assert page.inner_text("#moved") == f"{frame.age.isin([23, 24]).sum()} of 1,000 rows in the data change."
    assert "age is at least 23 and age is under 25" in page.inner_text("#regions")


def test_rates_by_risk_class(opened):
    frame = book().assign(years=0.5, claims=lambda frame: (frame["class"] == "C").astype(int))
    text = (
        'evidence from "x" rows 1 counts claims per years fingerprint "0" decide claims_rate if age < 25 then B else A'
    )
    page = opened(rulegen.report(rulegen.parse(text), frame))
    young = frame[frame.age < 25]
    assert table(page, "#rates")["B"][:4] == [
        str(len(young)),
        str(young.claims.sum()),
        f"{young.years.sum():g}",
        f"{young.claims.sum() / young.years.sum():.4g}",
    ]
    assert "edited after their evidence" in page.inner_text(".concerns")


def test_hostile_text_is_shown_as_text(opened):
    tag = "<img src=x onerror=alert(1)>{{7*7}}</style><script>alert(1)</script>"
    text = f'title "{tag}" decide `{tag}` if `x{tag}` = "{tag}" then "{tag}" because "{tag}" require `x{tag}` = "{tag}"'
    frame = pd.DataFrame({f"x{tag}": [tag, tag, "b"], tag: [tag, f"other {tag}", tag]})
    older = rulegen.parse(text.partition(" if ")[0] + " else B", name=tag)
    page = opened(rulegen.report(rulegen.parse(text), frame, protected=[f"x{tag}"], against=older))
    assert page.locator("img, script").count() == 0
    assert page.inner_text("h1") == tag
    for section in ("rules", "picture", "table", "proofs", "results", "changes", "groups"):
        assert tag in page.inner_text(f"#{section}")


def test_any_rules_get_a_report_with_or_without_data():
    for seed in range(12):
        rules = random_rule_set(seed, hostile=True)
        data = pd.DataFrame(random_records(rules, seed)) if seed % 3 else None
        assert rules.fingerprint in rulegen.report(rules, data, protected=[rules.inputs[0].name] if seed % 3 else ())


def test_the_command_never_writes_over_its_inputs(cli, tmp_path):
    (tmp_path / "a.rules").write_bytes((EXAMPLES / "insurance.rules").read_bytes())
    assert cli("report", "a.rules", "-o", "a.rules").status == 2
    assert cli("report", "a.rules", "-o", "a.html") == (0, "", "Wrote a.html.\n")


@pytest.mark.parametrize(
    ("condition", "sentence"),
    [
        ("not (a < 1 or b in (x, y))", "a is at least 1 and b is none of “x”, “y”"),
        (
            "a <= 52000.5 and (d > 2026-01-01 or d is missing)",
            "a is at most 52,000.5 and (d is after 2026-01-01 or d is missing)",
        ),
        ("year not between 1990 and 1999", "year is outside 1990 to 1999"),
    ],
)
def test_sentences(condition, sentence):
    assert clause(rulegen.parse(f"decide z if {condition} then A").decisions[0].rules[0].condition) == sentence


def test_a_rule_that_is_mostly_wrong_needs_attention(opened):
    page = opened(rulegen.report(rulegen.parse(RULES.replace("then B", "then A")), book()))
    assert "Another outcome would be right far more often for: R2." in page.inner_text(".concerns")


def test_no_single_person_is_named_without_rows():
    frame = book()
    frame.loc[0, ["class", "gender"]] = ["see Mr Smith", "unstated"]
    page = rulegen.report(fresh(RULES), frame, protected=["holder", "gender"], no_rows=True)
    assert not [word for word in ("Holder", "Smith", "unstated") if word in page]


def test_no_rows_at_all():
    assert "0 rows" in rulegen.report(fresh(RULES), book()[:0], protected="gender")


def test_long_rules_turn_the_decision_table(opened):
    rules = rulegen.parse("decide z R1: if " + " and ".join(f"{name} > 1" for name in "abcdefg") + " then Y else N")
    shown = table(opened(rulegen.report(rules)), "table.turned")
    assert (shown["g"], shown["z"]) == (["> 1", ""], ["Y", "N"])
