"""The exported page, in headless Chromium."""

import json
import math
from dataclasses import replace
from datetime import date

import pytest

import rulegen
from rulegen.engines.answers import Judge
from rulegen.engines.probes import probes
from rulegen.rules.records import valid_facts
from rulegen.rules.spelling import plain_text
from tests.random_rules import random_rule_set

# Answers through the page's own controls, as a reader would, and gives the questions and the outcome.
INTERVIEW = """(answers) => {
  const asked = [], byId = (id) => document.getElementById(id);
  byId("restart").click();
  while (!byId("question").hidden && asked.length < 20) {
    asked.push(byId("asks").textContent);
    const [label, typed] = answers[asked.at(-1)];
    const labels = [...document.querySelectorAll("#controls label")];
    const labelled = (text) => labels.find((each) => each.textContent === text);
    if (labels.length) (labelled(label) ?? labelled("Something else")).click();
    else document.querySelector("#controls input").value = typed;
    document.querySelector(!labels.length && typed === null ? "#skip" : "button.primary").click();
  }
  return [asked, byId("outcome").textContent];
}"""


@pytest.fixture
def opened(browser, tmp_path):
    page = browser.new_page(viewport={"width": 360, "height": 700})
    surprises = []
    page.on("pageerror", lambda error: surprises.append(error))
    page.on(
        "request",
        lambda request: (
            request.is_navigation_request() or not request.url.startswith("http") or surprises.append(request.url)
        ),
    )

    def open_page(rules):
        rulegen.export(rules, output=tmp_path / "page.html")
        page.goto((tmp_path / "page.html").as_uri())
        return page

    yield open_page
    page.close()
    assert not surprises


def spelled(value):
    return json.dumps(value, default=date.isoformat)


@pytest.mark.parametrize("seed", range(6))
def test_it_decides_and_interviews_as_the_evaluator_on_verifys_records(opened, seed):
    rules = random_rule_set(seed, hostile=True)
    rules = replace(rules, inputs=tuple(replace(each, asks=f"Q{n}") for n, each in enumerate(rules.inputs)))
    page, judge, records = opened(rules), Judge(rules, rules.goal()), probes(rules, rules.goal())
    answers = [judge.answer(record) for record in records]

    decided = page.evaluate(
        f"{spelled(records)}.map((each) => {{ try {{ return decide(each) }} catch {{ return [] }} }})"
    )
    assert decided == json.loads(spelled([[] if answer.invalid else answer.outcome for answer in answers]))

    for record, answer in zip(records, answers, strict=True):
        if answer.invalid or any(value in (math.inf, -math.inf) for value in record.values()):
            continue
        given = {}
        for declared, value in zip(rules.inputs, valid_facts(rules, record).values(), strict=True):
            text = None if value is None else plain_text(value)
            given[declared.asks] = [
                "No value" if value is None else ["No", "Yes"][value] if isinstance(value, bool) else text,
                text,
            ]
        asked, outcome = page.evaluate(INTERVIEW, given)
        assert len(asked) == len(set(asked))
        assert outcome == ("No decision" if answer.outcome is None else plain_text(answer.outcome))


def test_the_keyboard_is_enough_and_back_and_restart_work(opened, motor):
    page = opened(motor)
    age = page.get_by_role("textbox", name="How old is the driver?")
    for typed, complaint in [("", "Enter an answer"), ("200", "from 16 to 110"), ("1,9", "without commas")]:
        age.fill(typed)
        page.keyboard.press("Enter")
        assert complaint in page.get_by_role("alert").inner_text()
    age.fill("19")
    page.keyboard.press("Enter")
    page.get_by_text("Why is this asked?").click()
    assert "Young male drivers" in page.inner_text("#why")
    page.get_by_label("female").focus()
    for key in ("ArrowDown", "Enter"):
        page.keyboard.press(key)
    assert page.inner_text("#outcome") == "C"
    assert "young is true" in page.inner_text("#how")

    page.get_by_role("button", name="Back").click()
    assert page.get_by_label("male", exact=True).is_checked()
    page.get_by_role("button", name="Start again").click()
    assert age.input_value() == ""


def test_a_long_list_is_a_menu(opened):
    listed = ", ".join(f"c{n}" for n in range(30))
    page = opened(rulegen.parse(f"input code one of {listed} decide d if code = c29 then 1 otherwise 2"))
    page.get_by_role("combobox", name="code").select_option(label="c29")
    page.get_by_role("button", name="Next").click()
    assert page.inner_text("#outcome") == "1"


def test_users_text_stays_text_and_fits_a_phone(opened):
    text = "</script></title><!--<img src=x onerror=alert(1)>&amp;" + "w" * 80
    rules = f"title '{text}' input __proto__ one of '{text}', b asks '{text}' "
    page = opened(rulegen.parse(rules + f"decide `{text}` if __proto__ = '{text}' then '{text}' because '{text}'"))
    assert page.title() == page.inner_text("h1") == page.inner_text("#asks") == text
    assert page.evaluate("document.documentElement.scrollWidth") <= 360
    page.get_by_role("radio", name=text).check()
    page.keyboard.press("Enter")
    assert page.inner_text("#outcome") == text
    assert page.locator("img").count() == 0
    assert page.evaluate("document.documentElement.scrollWidth") <= 360
