"""Evaluating the prediction of a measurement."""

from riskglass.study.evaluation.outcomes.base import Evaluation, LeadingMeasures


class ContinuousEvaluation(Evaluation):
    task = "continuous"
    leading = LeadingMeasures(
        summary=("r2", "rmse", "mae"),
        terminal=("r2", "rmse", "calibration_slope"),
        saved_model=("r2", "rmse", "mae"),
        analyses=("r2", "rmse", "mae"),
        groups=("r2", "rmse", "calibration_intercept", "calibration_slope"),
        other_designs=("r2", "rmse", "mae"),
    )
