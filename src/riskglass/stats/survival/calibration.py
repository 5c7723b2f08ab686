"""Calibration of a risk by a horizon: the slope, and the curve of Austin, Harrell and van Klaveren (2020).

Both regress the hazard up to the horizon on log(-log(1 - risk)), in Fine and Gray's model where causes compete.
"""

from dataclasses import dataclass

import numpy as np

from riskglass.stats.estimate import Estimate, NotEstimable
from riskglass.stats.measures.calibration import calibration_index, index_grid, quantiles
from riskglass.stats.measures.influence import Linearised, critical_value, interval, sandwich_error
from riskglass.stats.measures.losses import RISK_FLOOR
from riskglass.stats.sample import Sample
from riskglass.stats.survival.cox import PartialLikelihood, RiskSets, maximise
from riskglass.stats.survival.follow_up import FollowUp

KNOTS = (0.1, 0.5, 0.9)  # as quantiles
SAME_RISK = 1e-6  # on the scale of the log hazard


def log_hazard(risk: np.ndarray) -> np.ndarray:
    """The logarithm of the cumulative hazard that gives this risk."""
    return np.log(-np.log1p(-np.clip(risk, RISK_FLOOR, 1 - RISK_FLOOR)))


def risk_of(log_hazards: np.ndarray) -> np.ndarray:
    return -np.expm1(-np.exp(np.minimum(log_hazards, log_hazard(np.array(1.0)))))


def risk_sets(follow_up: FollowUp) -> RiskSets:
    return RiskSets(follow_up, subdistribution=True)


def _fit_slope(sets: RiskSets, risk: np.ndarray) -> PartialLikelihood:
    score = log_hazard(risk)
    if np.ptp(score) < SAME_RISK:
        raise NotEstimable("every row has the same risk")
    return maximise(sets, (score - score.mean())[None])


def slope(follow_up: FollowUp, risk: np.ndarray, weights: np.ndarray) -> Linearised:
    fit = _fit_slope(risk_sets(follow_up), risk)
    return float(fit.coefficients[0]), fit.influences[0]


def slope_estimate(sample: Sample, level: float) -> Estimate:
    """With the model's own standard error where the rows are plain, and else the robust one."""
    try:
        sample.require_events()
        sets = risk_sets(sample.observed)
        fits = [_fit_slope(sets, risk) for risk in sample.predictions]
    except NotEstimable as reason:
        return reason.estimate()
    value = float(np.mean([fit.coefficients for fit in fits]))
    if sample.plain and not sets.lingers:
        variance = np.mean([fit.covariance for fit in fits]) / len(sample.y)
        return interval(value, float(np.sqrt(variance)), critical_value(level))
    se = sandwich_error(sample, np.mean([fit.influences[0] for fit in fits], axis=0))
    return interval(value, se, critical_value(level, sample.n_patients - 1))


@dataclass(frozen=True, eq=False)
class SplineCurve:
    """The observed risk as a smooth function of one repeat's predicted risk."""

    knots: np.ndarray
    centres: np.ndarray
    fit: PartialLikelihood

    @classmethod
    def of(cls, sets: RiskSets, risk: np.ndarray) -> "SplineCurve":
        score = log_hazard(risk)
        knots = quantiles(score, sets.follow_up.weights, KNOTS)
        columns = _spline(score, knots)
        centres = columns.mean(axis=1, keepdims=True)
        varies = np.ptp(columns, axis=1, keepdims=True) >= SAME_RISK
        return cls(knots, centres, maximise(sets, np.where(varies, columns - centres, 0.0)))

    def design(self, risk: np.ndarray) -> np.ndarray:
        """The baseline's column, and the spline's."""
        return np.vstack([np.ones(len(risk)), _spline(log_hazard(risk), self.knots) - self.centres])

    def log_hazards(self, risk: np.ndarray) -> np.ndarray:
        return np.append(np.log(self.fit.hazards.sum()), self.fit.coefficients) @ self.design(risk)


def _spline(score: np.ndarray, knots: np.ndarray) -> np.ndarray:
    """Harrell's restricted cubic spline with three knots. Where two of them are equal, it is a straight line."""
    first, middle, last = knots
    if np.diff(knots).min() < SAME_RISK:
        return score[None]
    beyond = np.maximum(score - knots[:, None], 0)
    bend = np.array([last - middle, first - last, middle - first]) @ (beyond * beyond * beyond)
    return np.array([score, bend / ((last - middle) * (last - first) ** 2)])


def spline_curves(sample: Sample) -> list[SplineCurve]:
    sample.require_events()
    sets = risk_sets(sample.observed)
    return [SplineCurve.of(sets, risk) for risk in sample.predictions]


def mean_curve(sample: Sample, curves: list[SplineCurve], grid: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The log hazard at each risk of `grid`, as a mean over repeats, and its covariance over samples of patients."""
    influences = (row for curve in curves for row in (curve.fit.baseline_influence(), *curve.fit.influences))
    by_patient = np.array([sample.by_patient(influence) for influence in influences])
    loadings = np.vstack([curve.design(grid) for curve in curves]) / len(curves)
    covariance = loadings.T @ (by_patient @ by_patient.T) @ loadings * sample.n_patients / max(sample.n_patients - 1, 1)
    return np.mean([curve.log_hazards(grid) for curve in curves], axis=0), covariance


def gaps(sample: Sample, level: float) -> list[Estimate]:
    """The ICI, and the median, 90th percentile and maximum of the gap between the risks and the curve."""
    try:
        curves = spline_curves(sample)
    except NotEstimable as reason:
        return [reason.estimate()] * 4
    log_hazards, covariance = mean_curve(sample, curves, index_grid(sample))
    observed = risk_of(log_hazards)
    gradient = -(1 - observed) * np.log1p(-observed)
    smoothed = [risk_of(curve.log_hazards(risk)) for curve, risk in zip(curves, sample.predictions, strict=True)]
    return calibration_index(sample, smoothed, covariance * np.outer(gradient, gradient), level)
