import subprocess
from xml.etree import ElementTree

import pytest

import rulegen
from rulegen.rules.spelling import plain_text, visible
from tests.conftest import EXAMPLES
from tests.random_rules import HOSTILE_TEXTS, random_rule_set
from tests.servers import program


def drawn(rules):
    """The texts in the picture that Graphviz draws."""
    dot = rulegen.export(rules, "dot").encode()
    done = subprocess.run([program("dot", "graphviz"), "-Tsvg"], input=dot, capture_output=True, check=True)
    return [text.text for text in ElementTree.fromstring(done.stdout).iter("{http://www.w3.org/2000/svg}text")]


def test_path_rules_are_drawn_as_their_tree():
    texts = drawn(rulegen.load(EXAMPLES / "insurance.rules"))
    assert [texts.count(name) for name in ("gender", "age_band", "marital")] == [1, 2, 2]
    assert {f"R{number}" for number in range(1, 9)} <= set(texts)


@pytest.mark.parametrize("seed", range(4))
def test_every_outcome_of_a_chain_is_drawn(seed):
    rules = random_rule_set(seed, hostile=True)
    outcomes = {visible(plain_text(rule.outcome)).strip() for each in rules.decisions for rule in each.all_rules}
    assert outcomes - {""} <= set(drawn(rules))


def test_text_stays_text_in_graphviz():
    texts = [text for text in HOSTILE_TEXTS if text.isprintable() and text == text.strip()] + ["\\N", "&lt;"]
    lines = (f"if x = {number} then '{text.replace(chr(39), chr(39) * 2)}'" for number, text in enumerate(texts))
    assert set(texts) <= set(drawn(rulegen.parse("decide d " + "\n".join(lines))))


def test_a_notebook_shows_a_table_of_text(browser):
    rules = rulegen.parse('decide d R1: if x = "<i>" then "</table>" (3 of 4) because "a & b" otherwise B')
    page = browser.new_page()
    page.set_content(rules._repr_html_())
    assert page.locator("tbody tr").first.locator("td").all_inner_texts() == [
        "R1",
        'x = "<i>"',
        '"</table>"',
        "3 of 4",
        "a & b",
    ]
    page.close()
