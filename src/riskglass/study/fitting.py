"""The whole procedure that turns training rows into a model. Every fold and every refit repeats all of it."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from scipy.special import logit

from riskglass.data.cohort import Cohort
from riskglass.data.schema import Outcome
from riskglass.model.scorer import Scorer, to_predictions
from riskglass.stats.splitting import split_by_patient
from riskglass.stats.summary import point_measures
from riskglass.study.catalogue import CATALOGUE
from riskglass.study.plan import Search
from riskglass.study.seeds import rng_for

# Scores within this share of the best are a tie.
TIE = 1e-3


@dataclass(frozen=True)
class Recipe:
    """The part of a plan that says how one model is fitted."""

    model: str
    settings: dict[str, Any]
    search: Search | None = None
    threshold: float | None = None
    prevalence: float | None = None


@dataclass(frozen=True, eq=False)
class Fitted:
    scorer: Scorer
    outcome: Outcome
    class_sizes: np.ndarray  # among the training rows; the scorer knows only the classes that had any
    threshold: float = np.nan
    chosen: int | None = None  # a position in the search's values
    search_scores: np.ndarray | None = None  # (values, inner folds)

    def predict(self, matrix: np.ndarray) -> np.ndarray:
        scores, seen = self.scorer.scores(matrix), self.class_sizes > 0
        if seen.all():
            return to_predictions(scores, self.outcome.task)
        # A class that training never saw gets the risk of half a row: zero would claim that it cannot occur.
        risks = np.full((len(matrix), len(seen)), 0.5 / (self.class_sizes.sum() + 1))
        scores = np.column_stack([np.zeros(len(matrix)), scores]) if seen.sum() == 2 else scores
        risks[:, seen] = to_predictions(scores, "multiclass")
        return risks / risks.sum(axis=1, keepdims=True)


def fit_model(recipe: Recipe, cohort: Cohort, seed: int) -> Fitted:
    """Search, fit, shift to the target prevalence and set the threshold, from the rows of `cohort` alone."""
    if recipe.search is None:
        fitted = _fit(recipe.model, recipe.settings, cohort, seed)
    else:
        candidates = [recipe.settings | {recipe.search.setting: value} for value in recipe.search.values]
        scores = _inner_scores(recipe, recipe.search, cohort, seed)
        chosen = simplest_best(scores, higher_is_better=recipe.search.measure == "auc")
        fitted = replace(_fit(recipe.model, candidates[chosen], cohort, seed), chosen=chosen, search_scores=scores)
    return at_threshold(fitted, recipe, cohort)


def at_threshold(fitted: Fitted, recipe: Recipe, cohort: Cohort) -> Fitted:
    """Shifted to the target prevalence, and with its threshold."""
    if cohort.schema.outcome.task != "binary":
        return fitted
    prevalence = float(cohort.outcome.mean())
    if recipe.prevalence is not None:
        fitted = replace(fitted, scorer=fitted.scorer.rescaled(1.0, logit(recipe.prevalence) - logit(prevalence)))
    return replace(fitted, threshold=recipe.threshold or recipe.prevalence or prevalence)


def can_teach(cohort: Cohort, rows: np.ndarray) -> bool:
    return len(np.unique(cohort.outcome[rows])) > 1 and len(np.unique(cohort.patients[rows])) > 1


def search_measure(search: Search, outcome: Outcome) -> str:
    return "auc" if search.measure == "auc" else "rmse" if outcome.task == "continuous" else "log_loss"


def simplest_best(scores: np.ndarray, higher_is_better: bool) -> int:
    """The first row of (values, folds) whose mean ties with the best. With no fold to go by, the first of all."""
    usable = scores[:, np.isfinite(scores).all(axis=0)]
    if not usable.size:
        return 0
    losses = usable.mean(axis=1) * (-1 if higher_is_better else 1)
    return int(np.argmax(losses <= losses.min() + TIE * abs(losses.min())))


def fit_candidates(recipe: Recipe, cohort: Cohort, seed: int) -> list[Fitted]:
    """A fit for each value of the search. Numbers of pairs share their curves, and so cost little more than one."""
    search, estimator = recipe.search, _estimator(recipe.model, recipe.settings, cohort, seed)
    if search is None:
        return []
    if search.setting == "interactions" and all(type(value) is int for value in search.values):
        scorers = estimator.fit_each_pair_count(
            search.values, cohort.predictors, cohort.outcome, groups=cohort.patients
        )
        return [_fitted(scorer, cohort) for scorer in scorers]
    return [_fit(recipe.model, recipe.settings | {search.setting: value}, cohort, seed) for value in search.values]


def _estimator(model: str, settings: dict[str, Any], cohort: Cohort, seed: int) -> Any:
    estimator = CATALOGUE[model].estimator(cohort.schema.outcome.task)
    ours = {key: value for key, value in (("random_state", seed), ("n_jobs", 1)) if hasattr(estimator, key)}
    return estimator.set_params(**settings, **ours)


def _fit(model: str, settings: dict[str, Any], cohort: Cohort, seed: int) -> Fitted:
    estimator = _estimator(model, settings, cohort, seed)
    return _fitted(estimator.fit(cohort.predictors, cohort.outcome, groups=cohort.patients).scorer_, cohort)


def _fitted(scorer: Scorer, cohort: Cohort) -> Fitted:
    outcome = cohort.schema.outcome
    sizes = np.bincount(cohort.outcome, minlength=len(outcome.levels)) if outcome.levels else np.zeros(0, np.intp)
    return Fitted(scorer, outcome, sizes)


def _inner_scores(recipe: Recipe, search: Search, cohort: Cohort, seed: int) -> np.ndarray:
    outcome = cohort.schema.outcome
    measure = search_measure(search, outcome)
    folds = split_by_patient(cohort.patients, search.folds, rng_for(seed, "search"), cohort.outcome)
    scores = np.full((len(search.values), search.folds), np.nan)
    for fold in np.unique(folds):
        if not can_teach(cohort, folds != fold):
            continue
        train, test = cohort.subset(folds != fold), cohort.subset(folds == fold)
        for place, candidate in enumerate(fit_candidates(recipe, train, seed)):
            predictions = candidate.predict(test.matrix)
            measures = point_measures(outcome.task, test.outcome, predictions, names=[measure], min_events=1)
            scores[place, fold] = measures[measure]
    return scores
