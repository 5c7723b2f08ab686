"""Fitting a model's intercept and slope to a new cohort. The result is a new model, which nothing has validated."""

from dataclasses import replace
from typing import Any

import numpy as np
from scipy.optimize import minimize
from scipy.special import log_softmax, logit

from riskglass.data.cohort import Cohort
from riskglass.data.schema import Task
from riskglass.findings import Finding
from riskglass.model.model import Model
from riskglass.study.evaluation.measuring import HeldOutSample, at_prevalence, predicted_once
from riskglass.study.external.fingerprint import fingerprint
from riskglass.study.groups import patients_by_class, too_few

# A slope fitted to fewer patients in a class adds more error than it mends.
FEWEST_FOR_A_SLOPE = 25
SLOPES = (0.05, 20.0)
SMALLEST_RISK = 1e-15  # keeps the log-odds of a risk that was rounded to 0 or 1 finite


def recalibrate(
    model: Model, cohort: Cohort, predictions: np.ndarray, kept: np.ndarray, prevalence: float | None
) -> tuple[Model | None, Finding]:
    """Fit to the rows under the mask `kept`, weighted to `prevalence` if there is one."""
    used = cohort.subset(kept)
    sizes = patients_by_class(used, np.arange(len(used))) if model.classes else np.array([used.n_patients])
    if not sizes.all():
        return None, not_offered("a class has no patients here that the model can predict for")
    if too_few(used, np.arange(len(used))):
        return None, not_offered("the model can predict for too few of these patients")
    tested = at_prevalence(used, predicted_once(predictions[kept], None), prevalence)
    scores = _scores(predictions[kept], model.task)
    slope, shift = _line(scores, tested, SLOPES if sizes.min() >= FEWEST_FOR_A_SLOPE else (1.0, 1.0))
    if slope in SLOPES:  # The scores say nothing here, or separate the classes, and no slope is the right one.
        slope, shift = _line(scores, tested, (1.0, 1.0))
    changed = "intercept" if slope == 1 else "intercept and slope"
    reason = f"Its {changed} came from {used.n_patients:,} new patients."
    record: dict[str, Any] = {
        "recalibration_fingerprints": (*model.provenance.recalibration_fingerprints, fingerprint(cohort))
    }
    if model.task == "binary":
        own_prevalence = prevalence or float(used.outcome.mean())
        reason += f" Its risks apply where about {100 * own_prevalence:.3g}% have the event."
        if prevalence or model.provenance.target_prevalence:
            record["target_prevalence"] = own_prevalence
    new = model.recalibrated(slope, shift, reason)
    new = replace(new, provenance=new.provenance.model_copy(update=record))
    message = (
        f"A recalibrated model is offered, with its {changed} fitted to this cohort. It is a new model: "
        "these figures are not its own, and it needs validating on other patients."
    )
    if new.holds_rows:
        message += " It holds patients' rows, so it is saved only as patient-level output (--patient-level)."
    return new, Finding("recalibrated", "note", message)


def not_offered(reason: str) -> Finding:
    return Finding("not-recalibrated", "note", f"No recalibration is offered: {reason}.")


def _scores(predictions: np.ndarray, task: Task) -> np.ndarray:
    """Of shape (rows, outputs). They come from the predictions, since a row with a blank has no single score."""
    if task == "continuous":
        return predictions[:, None]
    risks = np.clip(predictions, SMALLEST_RISK, 1 - SMALLEST_RISK)
    return logit(risks)[:, None] if task == "binary" else np.log(risks)


def _line(scores: np.ndarray, tested: HeldOutSample, slopes: tuple[float, float]) -> tuple[float, np.ndarray]:
    """The slope within `slopes`, and the shift of each output, that fit the outcomes best."""
    y = tested.y
    if tested.task == "continuous":
        centred = scores[:, 0] - scores.mean()
        slope = float(np.clip(centred @ y / (centred @ centred or np.inf), *slopes))
        return slope, np.array([y.mean() - slope * scores.mean()])
    by_class = np.column_stack([np.zeros(len(y)), scores]) if tested.task == "binary" else scores
    observed = np.eye(by_class.shape[1])[y]
    weights = (np.ones(len(y)) if tested.weights is None else tested.weights)[:, None] / len(y)

    def log_loss(line: np.ndarray) -> tuple[float, np.ndarray]:
        log_risks = log_softmax(line[0] * by_class + line[1:], axis=1)
        errors = weights * (np.exp(log_risks) - observed)
        return -np.sum(weights * observed * log_risks), np.r_[np.sum(errors * by_class), errors.sum(axis=0)]

    start = np.r_[1.0, np.zeros(by_class.shape[1])]
    bounds = [slopes, *[(None, None)] * by_class.shape[1]]
    slope, *shifts = minimize(log_loss, start, jac=True, bounds=bounds, method="L-BFGS-B", tol=1e-13).x
    return float(slope), np.diff(shifts) if tested.task == "binary" else np.array(shifts)
