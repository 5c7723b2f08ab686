"""Which of a study's models get intervals, and what those are learned from."""

import numpy as np

from riskglass.estimators.intervals import outcome_intervals, risk_intervals
from riskglass.model.intervals import IntervalTable
from riskglass.model.links import LINKS
from riskglass.study.catalogue import COMPARATOR
from riskglass.study.evaluation.held_out import HeldOutSample
from riskglass.study.fitting.jobs import Fits
from riskglass.study.fitting.procedure import ModelSpec, fit_model

FLEXIBLE = "ebm"
# The other methods' intervals either miss the true risk too often, or hold it only by spanning most of 0 to 1.
WITH_RISK_INTERVALS = (FLEXIBLE, COMPARATOR)


def model_intervals(fits: Fits, tested: HeldOutSample) -> IntervalTable | None:
    if not LINKS[tested.task].gives_risks:
        return outcome_intervals(tested.y, tested.predictions, tested.patients)
    spec, cohort, sample = fits.jobs.spec, fits.jobs.cohort, fits.jobs.sample
    if spec.model not in WITH_RISK_INTERVALS or len(fits.refits) < 2:
        return None
    risks = fits.final.predict_cohort(cohort, sample).reshape(len(sample), -1)
    refitted = np.reshape([refit.sampled for refit in fits.refits], (-1, *risks.shape))
    flexible = None
    if spec.model != FLEXIBLE:
        ebm = fit_model(
            ModelSpec(FLEXIBLE, {}, prevalence=spec.prevalence),
            cohort,
            fits.jobs.seed,
            fits.final.preprocessing.columns,
        )
        flexible = ebm.predict_cohort(cohort, sample).reshape(risks.shape)
    return risk_intervals(risks, refitted, cohort.outcome, cohort.patients, flexible)
