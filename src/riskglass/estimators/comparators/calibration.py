"""Platt's calibration, learned from the scores of patients whom inner folds held out."""

from collections.abc import Callable
from typing import TypeVar

import numpy as np
from scipy.optimize import minimize
from scipy.special import log_softmax
from sklearn.utils import check_random_state

from riskglass.estimators.training import TrainingSet
from riskglass.model.scorers.calibrated import CalibratedScorer
from riskglass.stats.splitting import split_by_patient

Calibrated = TypeVar("Calibrated", bound=CalibratedScorer)

N_FOLDS = 3
ENOUGH_HELD_OUT = 20_000  # patients of each class, who fix a slope to about 1%
# A score that shows no skill is flattened towards the prevalence, but never turned round.
SLOPES = (0.01, 100.0)
MOST_STRETCH = 2.0  # the inner folds have fewer patients, and so shrink more than the whole does


def generator(random_state: int | np.random.RandomState | None) -> np.random.Generator:
    return np.random.default_rng(check_random_state(random_state).randint(2**31))


def inner_folds(training: TrainingSet, rng: np.random.Generator, n_folds: int = N_FOLDS) -> list[np.ndarray]:
    """A mask of held-out rows for each fold by patient, but none for a fold whose other rows would lack a class."""
    folds = split_by_patient(training.patients, n_folds, rng, training.y)
    return [folds == fold for fold in np.unique(folds) if training.has_every_class(folds != fold)]


def needed_folds(training: TrainingSet, rng: np.random.Generator) -> list[np.ndarray]:
    """The inner folds, or on a very long table only as many as hold out enough patients."""
    folds = inner_folds(training, rng)
    return folds[: -(-ENOUGH_HELD_OUT * N_FOLDS // patients_in_rarest_class(training))]


def patients_in_rarest_class(training: TrainingSet) -> int:
    """With a continuous outcome, all the patients."""
    classes = training.classes
    return min(int(np.count_nonzero(np.bincount(training.patients[classes == code]))) for code in np.unique(classes))


def fit_calibrated(
    grow: Callable[[np.ndarray], Calibrated], training: TrainingSet, rng: np.random.Generator
) -> Calibrated:
    """Grow a scorer on all the rows, and calibrate it by those grown within inner folds.

    `grow` takes a mask over the rows of `training`, which holds every class, and gives a scorer with a slope of 1
    and a shift of 0. Its last call is for all the rows.
    """
    folds = needed_folds(training, rng)
    held_out = [grow(~fold).uncalibrated(training.matrix[fold]) for fold in folds]
    return calibrate(grow(np.ones(len(training.y), bool)), training, folds, held_out)


def calibrate(
    scorer: Calibrated, training: TrainingSet, folds: list[np.ndarray], held_out: list[np.ndarray]
) -> Calibrated:
    """`held_out` has the uncalibrated scores of each fold, from a model that did not see it. Only risks change."""
    if not training.loss.link.gives_risks or not folds:
        return scorer
    rows = np.concatenate([np.flatnonzero(fold) for fold in folds])
    return scorer.rescaled(*platt(np.concatenate(held_out), training.classes[rows], training.weights[rows]))


def fit_stretched(
    grow: Callable[[np.ndarray], Calibrated], training: TrainingSet, targets: np.ndarray, rng: np.random.Generator
) -> Calibrated:
    """As `fit_calibrated`, by a straight line, for a method that draws a continuous outcome towards its mean."""
    folds, weights = needed_folds(training, rng), training.weights
    variance = covariance = 0.0
    for fold in folds:  # Within each fold, as a fold's own mean runs against that of the rows that taught its model.
        pair = np.hstack([grow(~fold).uncalibrated(training.matrix[fold]), targets[fold]])
        score, target = (pair - np.average(pair, axis=0, weights=weights[fold])).T
        variance, covariance = variance + weights[fold] @ score**2, covariance + weights[fold] @ (score * target)
    scorer = grow(np.ones(len(targets), bool))
    slope = float(np.clip(covariance / variance, SLOPES[0], MOST_STRETCH)) if variance > 1e-12 else 1.0
    return scorer.rescaled(slope, np.average(targets - slope * scorer.scores(training.matrix), 0, weights))


def platt(scores: np.ndarray, classes: np.ndarray, weights: np.ndarray) -> tuple[float, np.ndarray]:
    """The slope, and a shift for each column of `scores`, with the least log loss.

    As in Platt (1999), each class lends about one row's worth to the others, so separated classes give a finite slope.
    """
    binary = scores.shape[1] == 1
    scores = np.column_stack([np.zeros(len(scores)), scores]) if binary else scores
    n_classes, shares = scores.shape[1], weights / weights.sum()
    doubt = 1 / (np.bincount(classes)[classes, None] + 2)
    targets = np.where(classes[:, None] == np.arange(n_classes), 1 - doubt, doubt / (n_classes - 1))

    def loss(line: np.ndarray) -> tuple[float, np.ndarray]:
        log_risks = log_softmax(line[0] * scores + line[1:], axis=1)
        errors = shares[:, None] * (np.exp(log_risks) - targets)
        return -shares @ (targets * log_risks).sum(axis=1), np.append((errors * scores).sum(), errors.sum(axis=0))

    start, bounds = np.append(1.0, np.zeros(n_classes)), [SLOPES, *[(None, None)] * n_classes]
    line = minimize(loss, start, jac=True, bounds=bounds, options={"ftol": 1e-13, "gtol": 1e-8}).x
    return float(line[0]), line[2:] - line[1] if binary else line[1:]
