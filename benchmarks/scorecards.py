"""Scorecards beside their targets, and beside peers that are fitted and timed in the same run.

    python -m benchmarks.scorecards ../shared [ranking] [books] [premium] [classes] [capacity] [noise] [time]

It needs LightGBM and scikit-learn. Figures are held out, over the recorded five folds, and for `open=True`.
Times are CPU seconds on one thread. LightGBM's AUC and deviance are the recorded ones.
"""

import sys
import time
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

import lightgbm
import numpy as np
import pandas as pd
from numpy.typing import NDArray
from sklearn.linear_model import TweedieRegressor
from sklearn.preprocessing import OneHotEncoder
from threadpoolctl import threadpool_limits

import rulegen
from benchmarks.learning_tables import accuracy, decisions, public_tables
from benchmarks.timing import motor_book, print_table
from rulegen import RuleSet
from rulegen.learning.evaluate.cross_validation import poisson_deviance
from rulegen.learning.evaluate.ranking import gini
from rulegen.learning.scorecard.scale import doubling_in

Floats = NDArray[np.float64]
# The work, what it must reach, and what was measured.
Result = tuple[str, str, str]

BOOKS = ("australian-motor", "belgian-motor", "french-motor", "swedish-motorcycle")
# Rows of the rare class among the 3% that LightGBM ranks highest, as recorded.
CAUGHT = {"vehicle-fraud": 155, "travel-claim": 166, "autoclaim": 258, "bank-marketing": 939}
# The recorded catch had this column too, which scorecards leave out.
DATES_RECORD = ["Year"]
NOT_FACTORS = ["claims", "amount", "exposure", "fold"]


def splits(frame: pd.DataFrame, folds: Any) -> Iterator[tuple[pd.DataFrame, pd.DataFrame]]:
    return ((frame[folds != fold], frame[folds == fold]) for fold in range(5))


def scores(rules: RuleSet, frame: pd.DataFrame) -> Floats:
    """The points, as the log of a relativity."""
    points = rules.decisions[0]
    if points.policy != "sum":
        return np.zeros(len(frame))
    totals: Floats = rulegen.apply(rules, frame)[f"{points.name}_decided"].to_numpy(float)
    return totals * float(np.log(2)) / (doubling_in(points.comments) or 1)


def read_book(shared: Path, name: str) -> pd.DataFrame:
    return pd.read_parquet(shared / "tables" / "books" / f"{name}.parquet")


def learn_book(book: pd.DataFrame, target: str, **options: Any) -> RuleSet:
    factors = book.drop(columns=[name for name in NOT_FACTORS if name not in (target, "exposure")])
    return rulegen.learn(factors, target, exposure="exposure", open=True, **options)


def booster(factors: pd.DataFrame, target: Any, objective: str, weights: Any = None) -> Callable[[pd.DataFrame], Any]:
    """LightGBM with 8 leaves, stopped early on a fifth of the rows."""
    kinds = dict.fromkeys(factors.select_dtypes(exclude="number"), "category")

    def dataset(rows: NDArray[np.bool_]) -> lightgbm.Dataset:
        return lightgbm.Dataset(
            factors[rows].astype(kinds), target[rows], weight=None if weights is None else weights[rows]
        )

    held = np.random.default_rng(0).random(len(factors)) < 0.2
    settings = {"objective": objective, "num_leaves": 8, "num_threads": 1, "verbose": -1, "early_stopping_round": 30}
    model = lightgbm.train(settings, dataset(~held), 2_000, [dataset(held)])
    return lambda rows: model.predict(rows[factors.columns].astype(kinds))


def book_booster(book: pd.DataFrame, target: str, objective: str) -> Callable[[pd.DataFrame], Any]:
    return booster(book.drop(columns=NOT_FACTORS), book[target] / book.exposure, objective, book.exposure)


def glm_on_deciles(book: pd.DataFrame, target: str) -> Callable[[pd.DataFrame], Any]:
    numbers = book.drop(columns=NOT_FACTORS).select_dtypes("number")
    edges = {name: np.unique(numbers[name].quantile(np.arange(1, 10) / 10)) for name in numbers}

    def levels(rows: pd.DataFrame) -> pd.DataFrame:
        return rows.drop(columns=NOT_FACTORS).assign(
            **{str(name): edges[name].searchsorted(rows[name]) for name in edges}
        )

    encoder = OneHotEncoder(handle_unknown="ignore").fit(levels(book))
    model = TweedieRegressor(power=1.5, link="log", alpha=1e-3, solver="newton-cholesky")
    model.fit(encoder.transform(levels(book)), book[target] / book.exposure, book.exposure)
    return lambda rows: model.predict(encoder.transform(levels(rows)))


def ranking(shared: Path) -> Iterator[Result]:
    recorded = pd.read_csv(shared / "tables" / "baselines-ranking.csv").pivot_table("auc", "table", "learner")
    found = {}
    for table in (each for each in public_tables(shared) if each.name in recorded.index):
        folds = []
        for learning, held in splits(table.frame, table.folds):
            rules = rulegen.learn(learning, table.target, method="points", balance="on", open=True)
            events = np.where(held[table.target] == held[table.target].value_counts().idxmin(), 1.0, 0.0)
            folds.append(((1 + gini(scores(rules, held), events, 1 - events)) / 2, rules.test_count))
        found[table.name] = np.mean(folds, axis=0)
    peers = recorded[["lightgbm_tuned", "optbinning"]].round(3)
    rows = ([name, f"{auc:.3f}", f"{tests:.0f}", *peers.loc[name]] for name, (auc, tests) in found.items())
    print_table(["AUC", "Points", "Tests", "LightGBM", "optbinning"], rows)
    auc, tests = np.mean(list(found.values()), axis=0)
    yield "Ten tables: mean AUC, tests", "0.818, 28", f"{auc:.4f}, {tests:.1f}"


def books(shared: Path) -> Iterator[Result]:
    recorded = pd.read_csv(shared / "tables" / "baselines-books.csv").pivot_table("deviance", "table", "learner")
    found = {}
    for name in BOOKS:
        book, deviances, sizes = read_book(shared, name), np.zeros(2), []
        for learning, held in splits(book, book.fold):
            rules = learn_book(learning, "claims", bands=8)
            base = learning.claims.sum() / (np.exp(scores(rules, learning)) @ learning.exposure)
            bands = {rule.outcome: rule.count.hits / rule.count.total for rule in rules.goal().all_rules if rule.count}
            rates = base * np.exp(scores(rules, held)), np.array([bands[each] for each in decisions(rules, held)])
            claims, exposure = held.claims.to_numpy(float), held.exposure.to_numpy()
            deviances += [poisson_deviance(claims, rate * exposure).sum() for rate in rates]
            sizes.append(rules.test_count)
        flat, boosted = recorded.one_rate[name], recorded.lightgbm_tuned[name]
        found[name] = *(flat - deviances) / (flat - boosted), np.mean(sizes)
    rows = ([name, f"{total:.1%}", f"{banded:.1%}", f"{tests:.0f}"] for name, (total, banded, tests) in found.items())
    print_table(["Share of LightGBM's gain", "Points", "Up to 8 bands", "Tests, with the cuts"], rows)
    total, banded, tests = np.mean(list(found.values()), axis=0)
    yield "Four books: share of LightGBM's gain, tests", "98%, 35", f"{total:.1%}, {tests:.1f}"
    yield "The same, in 8 bands", "88%", f"{banded:.1%}"


def premium(shared: Path) -> Iterator[Result]:
    for name in BOOKS[1:3]:
        book, ginis = read_book(shared, name), []
        for learning, held in splits(book, book.fold):
            own = partial(scores, learn_book(learning, "amount"))
            models = own, glm_on_deciles(learning, "amount"), book_booster(learning, "amount", "tweedie")
            ginis.append([gini(model(held), held.amount.to_numpy(float), held.exposure.to_numpy()) for model in models])
        points, glm, boosted = np.mean(ginis, axis=0)
        yield f"Pure premium, {name}: Gini", f"Tweedie GLM {glm:.3f} (LightGBM {boosted:.3f})", f"{points:.3f}"


def classes(shared: Path) -> Iterator[Result]:
    rules = rulegen.learn(motor_book(shared, 100_000), "risk_class", method="points", open=True)
    right = accuracy(rules, motor_book(shared, 100_000, seed=2), "risk_class")
    yield "Invented book, ordered classes: accuracy, tests", "0.672, 40", f"{right:.4f}, {rules.test_count}"


def capacity(shared: Path) -> Iterator[Result]:
    for table in (each for each in public_tables(shared) if each.name in CAUGHT):
        flagged = caught = most = boosted = 0
        rare = table.frame[table.target].value_counts().idxmin()
        for learning, held in splits(table.frame, table.folds):
            rules = rulegen.learn(learning, table.target, capacity="3%", open=True)
            flags = held[table.target][decisions(rules, held) == "flag"]
            flagged, most = flagged + len(flags), max(most, len(rules.goal().rules))
            caught += int((flags == rare).sum())
            factors = learning.columns.difference([table.target, *DATES_RECORD], sort=False)
            chances = booster(learning[factors], learning[table.target] == rare, "binary")(held)
            boosted += int((held[table.target] == rare).to_numpy()[np.argsort(-chances)[: len(held) * 3 // 100]].sum())
        found = f"{flagged / len(table.frame):.1%}, {caught / CAUGHT[table.name]:.0%}, {most}"
        work = f"`--capacity 3%`, {table.name}: flagged, share of LightGBM's recorded catch, rules"
        yield work, "3.4%, 85%, 10", f"{found} (caught {caught}; LightGBM now, on the same columns, {boosted})"


def noise(shared: Path) -> Iterator[Result]:
    with_rules, trials = 0, 40
    for seed in range(trials):
        book = motor_book(shared, 2_000, seed)
        book["risk_class"] = np.random.default_rng(seed).permutation(book.risk_class.to_numpy() == "A")
        with_rules += rulegen.learn(book, "risk_class", method="points", balance="on").test_count > 0
    yield "Shuffled outcomes: tables that get rules", "0", f"{with_rules} of {trials}"


def timing(shared: Path) -> Iterator[Result]:
    def seconds(work: Callable[[], object]) -> float:
        start = time.process_time()
        work()
        return time.process_time() - start

    for name in BOOKS:
        book = read_book(shared, name)
        works = partial(learn_book, book, "claims"), partial(book_booster, book, "claims", "poisson")
        own, boosted = np.min([[seconds(work) for work in works] for _ in range(2)], axis=0)
        yield f"Seconds, {name}", f"LightGBM {boosted:.2f}", f"{own:.2f}"


PARTS = {each.__name__: each for each in (ranking, books, premium, classes, capacity, noise)} | {"time": timing}

if __name__ == "__main__":
    with threadpool_limits(1):
        results = [result for part in sys.argv[2:] or PARTS for result in PARTS[part](Path(sys.argv[1]))]
    print_table(["Work", "Must reach", "Points"], results)
