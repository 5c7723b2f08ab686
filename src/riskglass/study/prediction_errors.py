"""A continuous outcome's errors on training and on test rows, split by split."""

import numpy as np
import pandas as pd

from riskglass.study.designs import Split
from riskglass.study.groups import equal_groups
from riskglass.study.jobs import FoldFit
from riskglass.study.measuring import Tested
from riskglass.study.results import Errors

N_BINS = 25
PERCENTILES = {"low": 10, "lower": 25, "median": 50, "upper": 75, "high": 90}


def describe_errors(tested: Tested, splits: list[Split], folds: list[FoldFit], sample: np.ndarray) -> Errors | None:
    """None for an outcome of classes. Training errors are those of the rows in `sample`, which every fold predicted."""
    if tested.task != "continuous":
        return None
    y = tested.cohort.outcome
    sides: dict[str, list[tuple[np.ndarray, np.ndarray]]] = {"training": [], "test": []}
    for split, fold in zip(splits, folds, strict=True):
        taught = np.isin(sample, split.train)
        sides["training"].append((y[sample[taught]], fold.sampled[taught]))
        sides["test"].append((y[split.test], fold.predictions))
    table = pd.DataFrame(
        {
            side: pd.DataFrame(_statistics(*pair) for pair in pairs if len(pair[0])).mean()
            for side, pairs in sides.items()
        }
    )
    # A single split's extremes are two patients' own errors.
    table.loc[["minimum", "maximum"]] = table.loc[["minimum", "maximum"]].map(lambda value: float(f"{value:.3g}"))
    errors = {side: np.concatenate([true - found for true, found in pairs]) for side, pairs in sides.items()}
    return Errors(len(splits), table, _histograms(errors), _by_observed(tested))


def _statistics(observed: np.ndarray, predicted: np.ndarray) -> dict[str, float]:
    errors, variance, spread = observed - predicted, observed.var(), predicted.var()
    mse, covariance = np.mean(errors**2), np.mean((observed - observed.mean()) * (predicted - predicted.mean()))
    return {
        "minimum": errors.min(),
        "maximum": errors.max(),
        "mean": errors.mean(),
        "sd": errors.std(),
        "mse": mse,
        "r2": 1 - mse / variance if np.ptp(observed) else np.nan,
        "correlation": covariance / np.sqrt(variance * spread) if np.ptp(observed) and np.ptp(predicted) else np.nan,
    }


def _histograms(errors: dict[str, np.ndarray]) -> dict[str, pd.DataFrame]:
    """On the same bins, of which the last at each end takes what lies beyond."""
    reach = float(f"{np.quantile(np.abs(errors['test']), 0.995):.2g}") or 1.0
    edges = np.linspace(-reach, reach, N_BINS + 1)
    return {
        side: pd.DataFrame(
            {"low": edges[:-1], "high": edges[1:], "share": np.histogram(own.clip(-reach, reach), edges)[0] / len(own)}
        )
        for side, own in errors.items()
    }


def _by_observed(tested: Tested) -> pd.DataFrame:
    groups = equal_groups(tested.y, tested.patients, most=12)
    bands = [np.percentile(tested.predictions[:, rows], list(PERCENTILES.values())) for rows in groups]
    return pd.DataFrame(bands, columns=list(PERCENTILES)).assign(observed=[tested.y[rows].mean() for rows in groups])
