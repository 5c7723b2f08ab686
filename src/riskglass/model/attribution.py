"""A score as a baseline plus a contribution from each term: exact for an additive scorer, else by Shapley values."""

from dataclasses import dataclass

import numpy as np

from riskglass.data.schema import Task
from riskglass.model.calibrated import CalibratedScorer
from riskglass.model.reference import Reference
from riskglass.model.scorer import AdditiveScorer, Scorer, to_predictions


@dataclass(frozen=True, eq=False)
class Attribution:
    """`baseline` (outputs,) plus `contributions` (rows, terms, outputs) is the score before calibration.

    `calibration` (rows, outputs) is the step from there to the final prediction on the same scale, and None for a
    model that has no such step. That scale is risk if `in_risk`, and otherwise the scorer's own.
    """

    terms: list[tuple[int, ...]]  # the matrix columns of each
    baseline: np.ndarray
    contributions: np.ndarray
    method: str
    calibration: np.ndarray | None = None
    in_risk: bool = False


def attribute(scorer: Scorer, matrix: np.ndarray, task: Task, reference: Reference | None = None) -> Attribution:
    if isinstance(scorer, AdditiveScorer):
        baseline, contributions = _centred(scorer.intercept), _centred(scorer.contributions(matrix))
        return Attribution(scorer.terms, baseline, contributions, "exact terms of an additive model")
    from riskglass.model.shapley import shapley_values

    terms: list[tuple[int, ...]] = [(variable,) for variable in range(scorer.n_variables)]
    baseline, contributions, method = shapley_values(scorer, matrix, reference)
    if not isinstance(scorer, CalibratedScorer):
        return Attribution(terms, _centred(baseline), _centred(contributions), method)
    if task == "continuous":  # The slope and shift only restore the outcome's unit.
        return Attribution(terms, scorer.slope * baseline + scorer.shift, scorer.slope * contributions, method)
    final = scorer.scores(matrix)
    if scorer.votes:
        final = to_predictions(final, task).reshape(final.shape)
    else:
        final, baseline, contributions = map(_centred, (final, baseline, contributions))
    step = final - baseline - contributions.sum(axis=1)
    return Attribution(terms, baseline, contributions, method, step, scorer.votes)


def _centred(scores: np.ndarray) -> np.ndarray:
    """Among several classes only differences matter, so each is shown against their mean."""
    return scores if scores.shape[-1] == 1 else scores - scores.mean(axis=-1, keepdims=True)
