"""The search for a scorecard's terms and weights: a generalised linear model with a ridge, grown in rounds.

Each round proposes candidates, selects among them on a quadratic approximation, and refits by Newton's method.
Gradients come from every row. Curvatures, which need less precision, come from a sample.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from rulegen.learning.prepare.features import Codes, Floats
from rulegen.learning.scorecard.candidates import CandidateSearch, Histograms
from rulegen.learning.scorecard.losses import Derivatives, Loss
from rulegen.learning.scorecard.stepwise import Limits, Pool, selected
from rulegen.learning.scorecard.terms import Term, TermSpace
from rulegen.notices import progress

# The precision of the prior on each weight, near 0. Past a large weight its tails are heavy, as Student's are: under
# a normal prior, near copies of a strong rule would gain by sharing its weight.
_RIDGE, _LARGE_WEIGHT = 8.0, 1.0
# In the last fit it is lower, and a weight is shrunk by z^2 / (z^2 + this) instead.
_LAST_RIDGE, _SHRINKAGE = 6.0, 1.5
# In log-likelihood, a test must gain this much, and this share of the log of the number of tests like it.
_TEST_COST, _CHOICE_COST = 2.0, 1.0
# Where the residuals show weak effects by this many standard errors, tests cost only this share of that.
_WEAK_EFFECTS, _LENIENCE = 1.5, 0.3
# A second test is chosen among all the features, so it must gain this share of the log of their number too.
_JOIN_COST = 0.8
# On a large table nearly anything is significant, so a test must also gain this share of what all the rules do.
_LEAST_SHARE = 0.001
# The rules must gain this much more than it takes to write them down, or noise would give some.
_MDL_MARGIN = 5.5
_FEWEST_ROWS, _FEWEST_ROWS_SHARE = 20, 0.02
_SAMPLE = 10_000
_ROUNDS, _NEWTON_STEPS = 10, 20
_TASK = "Searching for points"


class Model(NamedTuple):
    terms: tuple[Term, ...]
    weights: Floats
    intercepts: Floats
    derivatives: Derivatives
    ridges: Floats


@dataclass(frozen=True, eq=False)
class Search:
    space: TermSpace
    loss: Loss
    limits: Limits
    tests_in_rule: int
    # For revising: what old rules add to each score, the features that stand for them, and a factor on every cost.
    offset: Floats | float = 0.0
    old_rules: range = range(0)
    caution: float = 1.0
    _costs: dict[Term, tuple[float, float, float]] = field(default_factory=dict)

    @cached_property
    def null(self) -> Model:
        return self.fitted((), np.zeros(0), self.loss.first_intercepts(), 1e-9)

    def best(self) -> Model:
        if not self.space.bins or self.null.derivatives.curvature.sum() < 1e-6:
            return self.null
        # Main effects come first, so that tests are joined only for an interaction.
        model = self._grown(replace(self, tests_in_rule=1)._grown(self.null))
        progress(_TASK, 0.6)
        if not self._is_beyond_chance(model):
            model = self.null
        elif not self.old_rules and self._leaves_weak_effects(model):
            model = replace(self, caution=_LENIENCE)._grown(model)
        progress(_TASK, 1)
        return self._shrunk(model)

    def _shrunk(self, model: Model) -> Model:
        """The adaptive ridge: a weight that was only just chosen owes most to luck, so it is shrunk most."""
        ridges = _ridges(model.weights, _LAST_RIDGE) + _SHRINKAGE / np.maximum(model.weights**2, 1e-9)
        return self.fitted(model.terms, model.weights, model.intercepts, self.dispersion(model), ridges)

    def _grown(self, model: Model) -> Model:
        for _ in range(_ROUNDS):
            dispersion = self.dispersion(model)
            least = _LEAST_SHARE * self._gain(model, dispersion)
            terms, weights = self._reselected(model, dispersion, least, most_added=4 + len(model.terms))
            if set(terms) == set(model.terms):
                break
            shift = self._mean_score(model.terms, model.weights, model) - self._mean_score(terms, weights, model)
            grown = self.fitted(terms, weights, model.intercepts + shift, dispersion)
            gain = self._worth(grown, dispersion, least) - self._worth(model, dispersion, least)
            model = grown if gain > 0 else model
            if gain < max(1, least):
                break
        return model

    def _leaves_weak_effects(self, model: Model) -> bool:
        """A score test of all features at once: the trend of each that has an order, and the labels of the others.

        Many effects that are each too weak to be sure of still rank risks better than none.
        """
        space, dispersion = self.space, self.dispersion(model)
        gradients, curvatures = (space.histogram(each.sum(axis=0) / dispersion) for each in model.derivatives[1:])
        used = {position for term in model.terms for position, _ in term}
        squares = freedom = 0.0
        for position, (bins, start) in enumerate(zip(space.bins, space.starts, strict=False)):
            gradient, curvature = gradients[start : start + bins.count], curvatures[start : start + bins.count]
            if (seen := curvature > 1).sum() < 2:
                continue
            if bins.feature.ordered:
                ranks = curvature.cumsum() - (curvature + curvature.sum()) / 2
                squares, freedom = squares + (ranks @ gradient) ** 2 / (ranks**2 @ curvature), freedom + 1
            else:
                squares, freedom = squares + (gradient[seen] ** 2 / curvature[seen]).sum(), freedom + seen.sum() - 1
            freedom -= position in used
        return bool(squares > freedom + _WEAK_EFFECTS * math.sqrt(2 * max(freedom, 2)))

    def dispersion(self, model: Model) -> float:
        """With a floor, since amounts that the rules fit exactly would make any term look significant."""
        found, first = (self.loss.dispersion(each.derivatives, len(each.terms) + 1) for each in (model, self.null))
        return max(found, first / 1_000, 1e-12)

    def fitted(
        self,
        terms: Sequence[Term],
        weights: Floats,
        intercepts: Floats,
        dispersion: float,
        ridges: Floats | None = None,
    ) -> Model:
        """By Newton's method, from those values. A term whose weight takes the wrong sign is dropped."""
        matrix, count = self.space.matrix(terms), len(terms)
        ridges = _ridges(weights) if ridges is None else ridges
        ridge = ridges * dispersion

        def at(values: Floats) -> tuple[float, Derivatives]:
            scores = (values[:count].astype(np.float32) @ matrix).astype(float) + self.offset
            found = self.loss.at(scores, values[count:])
            return found.loss + float(ridge @ values[:count] ** 2) / 2, found

        values = np.append(weights, intercepts)
        objective, found = at(values)
        for _ in range(_NEWTON_STEPS):
            slopes = matrix @ found.gradient.sum(axis=0).astype(np.float32) - ridge * values[:count]
            slopes = np.append(slopes, found.gradient.sum(axis=1))
            step = np.linalg.solve(self._hessian(matrix, found, ridge), slopes)
            if step @ slopes < 0.02 * dispersion:
                break
            for share in 0.5 ** np.arange(8):
                if (trial := at(values + share * step))[0] < objective:
                    values, (objective, found) = values + share * step, trial
                    break
            else:
                break
        agreement = values[:count] * [self.space.sign(term) or 0 for term in terms]
        if count and agreement.min() < 0:
            kept = np.arange(count) != agreement.argmin()
            return self.fitted(
                [terms[at] for at in np.flatnonzero(kept).tolist()],
                values[:count][kept],
                values[count:],
                dispersion,
                ridges[kept],
            )
        return Model(tuple(terms), values[:count], values[count:], found, ridges)

    def _hessian(self, matrix: Floats, found: Derivatives, ridge: Floats) -> Floats:
        rows, factors = _sample(found.curvature.sum(axis=0))
        sample, curvature = matrix.take(rows, axis=1), (found.curvature.take(rows, axis=1) * factors).astype(np.float32)
        across = sample @ curvature.T
        within = (sample * curvature.sum(axis=0)) @ sample.T + ridge * np.eye(len(matrix))
        return np.block([[within, across], [across.T, np.diag(curvature.sum(axis=1, dtype=float) + 1e-12)]])

    def _reselected(self, model: Model, dispersion: float, least: float, most_added: int) -> tuple[list[Term], Floats]:
        space, copies = self.space, self.loss.examples.copies
        gradient, curvature = (each.sum(axis=0) / dispersion for each in model.derivatives[1:])
        rows, factors = _sample(curvature)
        sample, curvature = space if len(rows) == len(copies) else space.take(rows), curvature[rows] * factors
        gradients = Histograms(space, gradient)
        search = CandidateSearch(space, gradients, Histograms(sample, curvature), _RIDGE, self.old_rules)
        # At the optimum, a chosen term's gradient is the pull of the ridge.
        slopes = dict(zip(model.terms, model.ridges * model.weights, strict=True))
        found = search.candidates(model.terms, self.tests_in_rule)
        slopes |= {term: slope for term, slope in found.items() if term not in slopes and space.sign(term) is not None}
        terms = list(slopes)
        matrix = sample.matrix(terms)
        support = matrix @ (copies[rows] * factors).astype(np.float32)
        total = float(copies[rows] @ factors)
        thin = np.minimum(support, total - support) < min(_FEWEST_ROWS, _FEWEST_ROWS_SHARE * total)
        thin[: len(model.terms)] = False
        # A candidate's ridge is that of the weight which it would have by itself.
        masses, count = matrix @ curvature.astype(np.float32), len(model.terms)
        alone = np.array(list(slopes.values())) / (masses * (1 - masses / curvature.sum()) + _RIDGE)
        pool = Pool(
            matrix,
            curvature.astype(np.float32),
            np.array(list(slopes.values())),
            np.where(thin, np.inf, [self._cost(term, least) for term in terms]),
            np.array([len(term) for term in terms], float),
            np.array([space.sign(term) for term in terms], float),
            _ridges(np.append(model.weights, alone[count:])),
        )
        places, weights = selected(pool, model.weights, self.limits, most_added)
        return [terms[place] for place in places], weights

    def _mean_score(self, terms: Sequence[Term], weights: Floats, model: Model) -> float:
        curvature = model.derivatives.curvature[:, :_SAMPLE].sum(axis=0)
        masses = [curvature @ self.space.covers(term)[:_SAMPLE] for term in terms]
        return float(weights @ masses / max(curvature.sum(), 1e-300))

    def _cost(self, term: Term, least: float) -> float:
        if term not in self._costs:
            factors = [self.space.bins[position].feature.cost_factor for position, _ in term]
            own = [_TEST_COST + _CHOICE_COST * self.space.choice(test) for test in term]
            joins = _JOIN_COST * math.log(len(self.space.bins)) * (len(term) - 1)
            self._costs[term] = float(np.dot(factors, own)), joins, sum(factors)
        by_chance, joins, tests = self._costs[term]
        return max(by_chance * self.caution + joins, least * tests)

    def _gain(self, model: Model, dispersion: float) -> float:
        return (self.null.derivatives.loss - model.derivatives.loss) / dispersion

    def _worth(self, model: Model, dispersion: float, least: float) -> float:
        prior = _RIDGE * _LARGE_WEIGHT**2 * float(np.log1p((model.weights / _LARGE_WEIGHT) ** 2).sum()) / 2
        return self._gain(model, dispersion) - prior - sum(self._cost(term, least) for term in model.terms)

    def _is_beyond_chance(self, model: Model) -> bool:
        """Whether the terms, or the best few of them, gain more than their description length."""
        dispersion, naming = self.dispersion(model), math.log(len(self.space.bins))
        lengths = [sum(naming + self.space.choice(test) for test in term) for term in model.terms]
        if self._gain(model, dispersion) > sum(lengths) + _MDL_MARGIN:
            return True
        if len(model.terms) < 2:
            return False
        hessian = self._hessian(self.space.matrix(model.terms), model.derivatives, model.ridges * dispersion)
        gains = model.weights**2 / np.linalg.inv(hessian).diagonal()[: len(lengths)] / 2 / dispersion
        kept = np.arange(len(lengths)) != (gains - lengths).argmin()
        terms = [model.terms[at] for at in np.flatnonzero(kept)]
        return self._is_beyond_chance(self.fitted(terms, model.weights[kept], model.intercepts, dispersion))


def _ridges(weights: Floats, at_zero: float = _RIDGE) -> Floats:
    return at_zero / (1 + (weights / _LARGE_WEIGHT) ** 2)


def _sample(curvature: Floats) -> tuple[Codes, Floats]:
    """A systematic sample, which favours rows of high curvature; and how many rows each stands for."""
    if len(curvature) <= _SAMPLE:
        return np.arange(len(curvature)), np.ones(len(curvature))
    sizes = curvature + curvature.mean() / 4
    chances = np.minimum(sizes * (_SAMPLE / sizes.sum()), 1)
    rows = np.flatnonzero(np.diff(chances.cumsum().astype(np.int32), prepend=0))
    return rows, 1 / chances[rows]
