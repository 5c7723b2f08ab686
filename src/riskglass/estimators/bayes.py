"""Naive Bayes, with normal or kernel densities for numbers, and smoothed shares for categories."""

from collections.abc import Mapping, Sequence
from functools import cache, partial
from itertools import pairwise
from numbers import Real
from typing import Any, Literal, NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike

from riskglass.data.schema import FEWEST_PATIENTS
from riskglass.errors import PlanError
from riskglass.estimators.base import ScorerClassifier
from riskglass.model.densities import DensityScorer
from riskglass.stats.neighbourhoods import run_starts

MOST_KERNELS = 32
LEAST_SHARE = 1e-300  # of a level that a class never had, without smoothing
LEAST_SPREAD = 1e-3  # beside the variable's standard deviation over all classes


class _Rows(NamedTuple):
    """The rows that have one variable, class after class."""

    values: np.ndarray
    classes: np.ndarray
    counts: np.ndarray  # how many rows each stands for
    patients: np.ndarray

    def take(self, rows: np.ndarray | slice) -> "_Rows":
        return _Rows(*(column[rows] for column in self))

    @property
    def are_enough(self) -> bool:
        return any(len(set(some.tolist())) >= FEWEST_PATIENTS for some in (self.patients[:20], self.patients))


class NaiveBayesClassifier(ScorerClassifier):
    """The posterior is the prior times each recorded variable's likelihood, normalised over the classes.

    A missing value is skipped. Where fewer than five patients of a class have a number, the class takes that
    number's density over all classes, as its own would give their values away.

    Parameters
    ----------
    density : "gaussian" or "kernel"
        A normal density with the class's mean and sample standard deviation, or a kernel density. A kernel stands on
        a run of five or more neighbouring patients, and never on one.
    bandwidth : float
        A multiple of Silverman's bandwidth, for kernel densities.
    smoothing : float
        Added to the count of every level in every class (Laplace).
    priors : None, float, sequence or mapping
        None takes the classes' shares of the training rows. A number is the prevalence of `classes_[1]`, of two
        classes. Otherwise a share for each class, by name or in the order of `classes_`.

    Attributes
    ----------
    priors_ : array of shape (classes,)
    scorer_ : DensityScorer
    """

    scorer_: DensityScorer

    def __init__(
        self,
        density: Literal["gaussian", "kernel"] = "gaussian",
        bandwidth: float = 1.0,
        smoothing: float = 1.0,
        priors: float | Sequence[float] | Mapping[Any, float] | None = None,
    ) -> None:
        self.density = density
        self.bandwidth = bandwidth
        self.smoothing = smoothing
        self.priors = priors

    def fit(
        self, X: Any, y: ArrayLike, sample_weight: ArrayLike | None = None, groups: ArrayLike | None = None
    ) -> Self:
        """A weight of 2 is a repeated row. `groups` names each row's patient, who counts once towards the five."""
        self._check_settings()
        training = self._training_set(X, y, sample_weight, groups)
        total = len(np.asarray(y)) if sample_weight is None else float(np.asarray(sample_weight, float).sum())
        counts, classes = training.weights * max(total / len(training.y), 1), training.y.astype(np.intp)
        self.priors_ = self._priors(np.bincount(classes, counts))
        n_kernels = MOST_KERNELS if self.density == "kernel" else 1
        mixtures = np.zeros((3, self.n_features_in_, n_kernels, len(self.classes_)))
        mixtures[0, :, 0] = mixtures[2] = 1  # alike in every class, for a variable with nothing to learn from
        level_shares = [np.empty((0, len(self.classes_)))]
        order = np.argsort(classes, kind="stable")
        shared = classes[order], counts[order], training.patients[order]
        for variable, (values, levels) in enumerate(zip(training.matrix.T, self.layout_.levels, strict=True)):
            rows = _Rows(values[order], *shared)
            rows = rows.take(np.flatnonzero(~np.isnan(rows.values))) if np.isnan(values).any() else rows
            if levels:
                level_shares.append(self._level_shares(rows, len(levels)))
            elif rows.are_enough:
                self._fit_number(rows, mixtures[:, variable])
        shares, means, spreads = mixtures[:, :, mixtures[0].any(axis=(0, 2))]
        logs = np.log(self.priors_)
        intercept = logs[1:] - logs[0] if self.task_ == "binary" else logs
        starts = np.cumsum([0, *map(len, self.layout_.levels)])
        self.scorer_ = DensityScorer(intercept, np.ones(1), shares, means, spreads, starts, np.vstack(level_shares))
        return self

    def log_likelihood_ratios(self, X: Any) -> np.ndarray:
        """Shape (rows, variables) for two classes. With more, (rows, variables, classes), each against their mean."""
        matrix = self._matrix(X)
        ratios = self.scorer_.contributions(matrix)
        return ratios[..., 0] if self.task_ == "binary" else ratios

    def _check_settings(self) -> None:
        if self.density not in ("gaussian", "kernel"):
            raise PlanError(f"density must be 'gaussian' or 'kernel', not {self.density!r}.")
        if not (isinstance(self.bandwidth, Real) and 0 < float(self.bandwidth) < np.inf):
            raise PlanError(f"bandwidth must be a number above 0, not {self.bandwidth!r}.")
        if not (isinstance(self.smoothing, Real) and 0 <= float(self.smoothing) < np.inf):
            raise PlanError(f"smoothing must be a number of 0 or more, not {self.smoothing!r}.")

    def _priors(self, class_sizes: np.ndarray) -> np.ndarray:
        stated: Any = self.priors
        if stated is None:
            return class_sizes / class_sizes.sum()
        if isinstance(stated, Real):
            stated = [1 - float(stated), stated]
        elif hasattr(stated, "keys"):
            stated = [stated.get(name) for name in self.classes_.tolist()]
        shares = np.array([share if isinstance(share, Real) else np.nan for share in stated], float)
        if len(shares) != len(class_sizes) or not (np.all(shares > 0) and abs(shares.sum() - 1) < 1e-6):
            raise PlanError(
                f"priors must give each of the classes {self.classes_.tolist()} a share above 0, and add up to 1, "
                f"which {self.priors!r} does not. With two classes, give the prevalence of the second, such as 0.1."
            )
        return shares / shares.sum()

    def _level_shares(self, rows: _Rows, n_levels: int) -> np.ndarray:
        n_classes = len(self.classes_)
        cells = rows.values.astype(np.intp) * n_classes + rows.classes
        counts = np.bincount(cells, rows.counts, n_levels * n_classes).reshape(n_levels, n_classes).astype(float)
        counts[:, ~counts.any(axis=0)] = counts.sum(axis=1, keepdims=True)  # a class in which it was never recorded
        counts += max(self.smoothing, LEAST_SHARE)
        return np.maximum(counts / counts.sum(axis=0), LEAST_SHARE)

    def _fit_number(self, rows: _Rows, mixture: np.ndarray) -> None:
        """Fill in the shares, means and spreads of `mixture`, which has the shape (3, components, classes)."""
        if not np.ptp(rows.values):
            return
        least = LEAST_SPREAD * _normal(rows)[1]
        resolution = cache(partial(_least_step, rows.values))
        for code, (first, end) in enumerate(pairwise(np.searchsorted(rows.classes, range(len(self.classes_) + 1)))):
            own = rows.take(slice(first, end))
            own = own if own.are_enough else rows
            mean, spread = _normal(own)
            if not np.ptp(own.values):  # as wide as if one more row had differed by the least step
                spread = resolution() / np.sqrt(own.counts.sum() + 1)
            spread = max(spread, least)
            if self.density == "gaussian":
                mixture[:, 0, code] = 1, mean, spread
            else:
                own = own.take(np.lexsort((own.patients, own.values)))
                kernels = _kernels(own, max(self.bandwidth * _silverman(own, spread), resolution() / 2))
                mixture[:, : kernels.shape[1], code] = kernels


def _least_step(values: np.ndarray) -> float:
    return float(np.diff(np.unique(values)).min())


def _normal(rows: _Rows) -> tuple[float, float]:
    total = rows.counts.sum()
    mean = rows.counts @ rows.values / total
    return mean, np.sqrt(rows.counts @ (rows.values - mean) ** 2 / (total - 1 if total > 2 else total))


def _silverman(rows: _Rows, spread: float) -> float:
    """The rule of thumb, from sorted rows."""
    cumulative = np.cumsum(rows.counts)
    low, high = rows.values[np.searchsorted(cumulative, cumulative[-1] * (np.array([0.25, 0.75]) - 1e-9))]
    return 0.9 * min(spread, (high - low) / 1.34 or spread) * cumulative[-1] ** -0.2


def _kernels(rows: _Rows, bandwidth: float) -> np.ndarray:
    """The share, mean and spread of each run of sorted rows: the moments of the kernels that it replaces."""
    starts = run_starts(rows.patients, FEWEST_PATIENTS, MOST_KERNELS)
    sizes = np.add.reduceat(rows.counts, starts)
    means = np.add.reduceat(rows.counts * rows.values, starts) / sizes
    deviations = rows.values - np.repeat(means, np.diff(starts, append=len(rows.values)))
    variances = np.add.reduceat(rows.counts * deviations**2, starts) / sizes
    return np.array([sizes / sizes.sum(), means, np.sqrt(variances + bandwidth**2)])
