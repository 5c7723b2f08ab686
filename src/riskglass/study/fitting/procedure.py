"""The whole procedure that turns training rows into a model. Every fold and every refit repeats all of it."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np
from scipy.special import logit

from riskglass.data.cohort import Cohort
from riskglass.data.schema import Outcome, Schema
from riskglass.model.links import LINKS, softmax
from riskglass.model.scorers.base import Scorer
from riskglass.stats.measures.summary import point_measures
from riskglass.stats.splitting import n_distinct, split_by_patient
from riskglass.study.catalogue import CATALOGUE
from riskglass.study.fitting.image_scores import as_new_patients, with_cross_fitted_scores
from riskglass.study.fitting.seeds import rng_for
from riskglass.study.planning.plan import Search, Selection
from riskglass.study.selection.judge import AdditiveJudge
from riskglass.study.selection.search import Judge, SelectionPath, Subset, filter_variables, search_combinations

# Scores within this share of the best are a tie.
TIE = 1e-3


@dataclass(frozen=True)
class ModelSpec:
    """The part of a plan that says how one model is fitted."""

    model: str
    settings: dict[str, Any]
    search: Search | None = None
    threshold: float | None = None
    prevalence: float | None = None
    selection: Selection | None = None

    def without(self, absent: set[str]) -> "ModelSpec":
        """With nothing in its settings about variables that are left out."""
        settings = {name: _without(value, absent) for name, value in self.settings.items()}
        return replace(self, settings=settings)


@dataclass(frozen=True, eq=False)
class Fitted:
    scorer: Scorer
    outcome: Outcome
    class_sizes: np.ndarray  # among the training rows; the scorer knows only the classes that had any
    threshold: float = np.nan
    chosen: int | None = None  # a position in the search's values
    search_scores: np.ndarray | None = None  # (values, inner folds)
    schema: Schema | None = None  # the scorer's variables, with any image heads; None is the cohort's own
    columns: Subset | None = None  # their positions in the cohort, where they were selected
    trail: SelectionPath | None = None

    def predict_cohort(self, cohort: Cohort, rows: np.ndarray | slice = slice(None)) -> np.ndarray:
        """As for new patients, whose images are scored by this fit's own heads."""
        return self.predict(as_new_patients(cohort, self.schema or cohort.schema, rows))

    def predict(self, matrix: np.ndarray) -> np.ndarray:
        """`matrix` has every variable of the cohort, selected or not."""
        matrix = matrix if self.columns is None else matrix[:, self.columns]
        scores, seen = self.scorer.scores(matrix), self.class_sizes > 0
        if seen.all():
            return LINKS[self.outcome.task].predictions(scores)
        # A class that training never saw gets the risk of half a row: zero would claim that it cannot occur.
        risks = np.full((len(matrix), len(seen)), 0.5 / (self.class_sizes.sum() + 1))
        scores = np.column_stack([np.zeros(len(matrix)), scores]) if seen.sum() == 2 else scores
        risks[:, seen] = softmax(scores)
        return risks / risks.sum(axis=1, keepdims=True)


def fit_model(spec: ModelSpec, cohort: Cohort, seed: int, columns: Subset | None = None) -> Fitted:
    """Score images, select, search, fit, shift to the prevalence and set the threshold, from these rows alone.

    With `columns`, those variables are taken as selected.
    """
    spec, cohort, prepared = _prepare(spec, cohort, seed, columns)
    if spec.search is None:
        fitted = _fit(spec.model, spec.settings, cohort, seed)
    else:
        search = spec.search
        folds = split_by_patient(cohort.patients, search.folds, rng_for(seed, "search"), cohort.outcome)
        measure = search_measure(search, cohort.schema.outcome)
        scores = _inner_scores(lambda train: _fit_values(spec, train, seed), len(search.values), cohort, folds, measure)
        chosen = simplest_best(scores, higher_is_better=search.measure == "auc")
        fitted = _fit(spec.model, spec.settings | {search.setting: search.values[chosen]}, cohort, seed)
        fitted = replace(fitted, chosen=chosen, search_scores=scores)
    return at_threshold(replace(fitted, **prepared), spec, cohort)


def at_threshold(fitted: Fitted, spec: ModelSpec, cohort: Cohort) -> Fitted:
    """Shifted to the target prevalence, and with its threshold."""
    if cohort.schema.outcome.task != "binary":
        return fitted
    prevalence = float(cohort.outcome.mean())
    if spec.prevalence is not None:
        fitted = replace(fitted, scorer=fitted.scorer.rescaled(1.0, logit(spec.prevalence) - logit(prevalence)))
    return replace(fitted, threshold=spec.threshold or spec.prevalence or prevalence)


def can_teach(cohort: Cohort, rows: np.ndarray) -> bool:
    return len(np.unique(cohort.outcome[rows])) > 1 and n_distinct(cohort.patients[rows]) > 1


def search_measure(search: Search, outcome: Outcome) -> str:
    return "auc" if search.measure == "auc" else "rmse" if outcome.task == "continuous" else "log_loss"


def simplest_best(scores: np.ndarray, higher_is_better: bool) -> int:
    """The first row of (values, folds) whose mean ties with the best. With no fold to go by, the first of all."""
    usable = scores[:, np.isfinite(scores).all(axis=0)]
    if not usable.size:
        return 0
    losses = usable.mean(axis=1) * (-1 if higher_is_better else 1)
    return int(np.argmax(losses <= losses.min() + TIE * abs(losses.min())))


def fit_candidates(spec: ModelSpec, cohort: Cohort, seed: int) -> list[Fitted]:
    """A fit for each value of the search, after any selection."""
    spec, cohort, prepared = _prepare(spec, cohort, seed)
    return [replace(fitted, **prepared) for fitted in _fit_values(spec, cohort, seed)]


def _prepare(
    spec: ModelSpec, cohort: Cohort, seed: int, columns: Subset | None = None
) -> tuple[ModelSpec, Cohort, dict[str, Any]]:
    """The spec and the cohort for the variables that are selected, and what a `Fitted` keeps of that."""
    cohort, trail = with_cross_fitted_scores(cohort, seed), None
    if spec.selection is not None and columns is None:
        columns, trail = _select(spec, spec.selection, cohort, seed)
    if columns is not None:
        spec, cohort = _narrowed(spec, cohort, columns)
    return spec, cohort, {"schema": cohort.schema, "columns": columns, "trail": trail}


def _narrowed(spec: ModelSpec, cohort: Cohort, columns: Subset) -> tuple[ModelSpec, Cohort]:
    names = cohort.names
    kept = [names[place] for place in columns]
    return spec.without(set(names) - set(kept)), cohort.with_variables(kept)


def _select(spec: ModelSpec, selection: Selection, cohort: Cohort, seed: int) -> tuple[Subset, SelectionPath]:
    trail, has_classes = filter_variables(selection, cohort), bool(cohort.schema.outcome.levels)
    if selection.search == "none":
        return trail.candidates, trail
    folds = split_by_patient(cohort.patients, selection.folds, rng_for(seed, "search", 1), cohort.outcome)

    def fit_on(train: Cohort, columns: Subset) -> Fitted:
        own, narrow = _narrowed(spec, train, columns)
        return replace(_fit(own.model, own.settings, narrow, seed), columns=columns)

    def by_the_model(subsets: Sequence[Subset]) -> np.ndarray:
        measure = "auc" if has_classes else "rmse"
        return _inner_scores(lambda train: map(partial(fit_on, train), subsets), len(subsets), cohort, folds, measure)

    judge: Judge = by_the_model if selection.judge == "model" else AdditiveJudge(cohort, trail.candidates, folds)
    trail = search_combinations(selection, trail, judge, higher_is_better=has_classes)
    return trail.best[simplest_best(np.asarray(trail.scores), higher_is_better=has_classes)], trail


def _fit_values(spec: ModelSpec, cohort: Cohort, seed: int) -> list[Fitted]:
    """Numbers of pairs share their curves, and so cost little more than one."""
    search, estimator = spec.search, _estimator(spec.model, spec.settings, cohort, seed)
    if search is None:
        return []
    if search.setting == "interactions" and all(type(value) is int for value in search.values):
        scorers = estimator.fit_each_pair_count(
            search.values, cohort.predictors, cohort.outcome, groups=cohort.patients
        )
        return [_fitted(scorer, cohort) for scorer in scorers]
    return [_fit(spec.model, spec.settings | {search.setting: value}, cohort, seed) for value in search.values]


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


def _inner_scores(
    fit_each: Callable[[Cohort], Iterable[Fitted]], n_choices: int, cohort: Cohort, folds: np.ndarray, measure: str
) -> np.ndarray:
    """Shape (choices, folds), with NaN for a fold that cannot be scored."""
    task, scores = cohort.schema.outcome.task, np.full((n_choices, folds.max() + 1), np.nan)
    for fold in np.unique(folds):
        if not can_teach(cohort, folds != fold):
            continue
        test = cohort.subset(folds == fold)
        for place, candidate in enumerate(fit_each(cohort.subset(folds != fold))):
            measures = point_measures(task, test.outcome, candidate.predict(test.matrix), names=[measure], min_events=1)
            scores[place, fold] = measures[measure]
    return scores


def _without(setting: Any, absent: set[str]) -> Any:
    """A setting such as `monotone` or a list of pairs, less what it says of variables that are left out."""
    if isinstance(setting, dict):
        return {name: value for name, value in setting.items() if name not in absent}
    if isinstance(setting, list | tuple):
        return [item for item in setting if absent.isdisjoint(map(str, np.array(item, object).flat))]
    return setting
