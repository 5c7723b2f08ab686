"""The measures of a risk by a horizon. Most are the binary ones, under censoring weights."""

from collections.abc import Callable
from functools import partial

import numpy as np

from riskglass.stats.estimate import NotEstimable
from riskglass.stats.measures import discrimination, losses
from riskglass.stats.measures.decisions import threshold_odds
from riskglass.stats.measures.influence import Linearised, Measure, ratio, weighted_mean
from riskglass.stats.survival import calibration, concordance
from riskglass.stats.survival.follow_up import FollowUp


def _under_censoring(binary: Callable[..., Linearised]) -> Callable[..., Linearised]:
    def linearise(follow_up: FollowUp, risk: np.ndarray, weights: np.ndarray) -> Linearised:
        value, influence = binary(follow_up.had_event, risk, follow_up.censoring_weights)
        return value, follow_up.with_censoring(influence)

    return linearise


def _observed_risk(follow_up: FollowUp, risk: np.ndarray, weights: np.ndarray) -> Linearised:
    return follow_up.observed_risk()


def _observed_expected(follow_up: FollowUp, risk: np.ndarray, weights: np.ndarray) -> Linearised:
    return ratio(follow_up.observed_risk(), weighted_mean(np.maximum(risk, losses.RISK_FLOOR), weights))


def _net_benefit(
    threshold: float, odds: float, follow_up: FollowUp, risk: np.ndarray, weights: np.ndarray
) -> Linearised:
    """The events among those who are treated come from their own follow-up (Vickers et al. 2008)."""
    treated = follow_up.among(risk >= threshold)
    events, of_events = treated.total(follow_up.had_event)
    benefit = events - (treated.weights.sum() - events) * odds
    return float(benefit), of_events - (treated.weights - of_events) * odds - benefit * weights


def net_benefit_measure(threshold: float) -> Measure:
    return Measure(partial(_net_benefit, threshold, float(threshold_odds(np.array(threshold)))))


def _share(hits: np.ndarray, among: np.ndarray, weights: np.ndarray) -> Linearised:
    if not weights[among].any():
        raise NotEstimable("no row counts towards it")
    return ratio(weighted_mean(hits & among, weights), weighted_mean(among, weights))


def threshold_measures(threshold: float) -> dict[str, Measure]:
    """A row is positive if its risk is `threshold` or more."""
    shares = {
        "sensitivity": lambda y, risk, weights: _share(risk >= threshold, y == 1, weights),
        "specificity": lambda y, risk, weights: _share(risk < threshold, y == 0, weights),
        "ppv": lambda y, risk, weights: _share(y == 1, risk >= threshold, weights),
        "npv": lambda y, risk, weights: _share(y == 0, risk < threshold, weights),
    }
    measures = {name: Measure(_under_censoring(share), "logit") for name, share in shares.items()}
    return measures | {"net_benefit": net_benefit_measure(threshold)}


AUC = Measure(_under_censoring(discrimination.AUC.linearise), "logit")
UNO = Measure(concordance.uno, "logit")
HARRELL = Measure(concordance.harrell, "logit")
BRIER = Measure(_under_censoring(losses.BRIER.linearise), "log")
SCALED_BRIER = Measure(_under_censoring(losses.EXPLAINED_SHARE.linearise), "complement")
LOG_LOSS = Measure(_under_censoring(losses.LOG_LOSS.linearise), "log")
SLOPE = Measure(calibration.slope)
OBSERVED_EXPECTED = Measure(_observed_expected, "log")
OBSERVED_RISK = Measure(_observed_risk, "logit")
