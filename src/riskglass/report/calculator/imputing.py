"""An imputer as plain lists, column by column, with the fixed deviates that its draws are made from."""

from itertools import pairwise
from typing import Any

import numpy as np

from riskglass.model.imputer import DRAWS_IN_A_GROUP, LARGEST_SCORE, Imputer, fixed_deviates


def listed_imputer(imputer: Imputer) -> dict[str, Any]:
    """`points` and `cuts` are in the order of the normal scores, `scores` and `logShares` in that of `sortedPoints`."""
    columns = [np.arange(start, end) for start, end in pairwise(imputer.starts)]
    by_value = [points[np.argsort(imputer.points[points], kind="stable")] for points in columns]
    n_factors = imputer.loadings.shape[2]
    deviates = fixed_deviates(n_factors + len(columns))

    def in_group(group: int, column: int) -> dict[str, Any]:
        return {
            "loadings": imputer.loadings[group, column].tolist(),
            "noise": imputer.noise[group, column].item(),
            "cuts": imputer.cuts[group, columns[column]].tolist(),
            "scores": imputer.scores[group, by_value[column]].tolist(),
            "logShares": imputer.log_shares[group, by_value[column]].tolist(),
        }

    return {
        "unmeasured": imputer.unmeasured.tolist(),
        "points": [imputer.points[points].tolist() for points in columns],
        "sortedPoints": [imputer.points[points].tolist() for points in by_value],
        "groups": [
            {"logPrior": log_prior, "columns": [in_group(group, column) for column in range(len(columns))]}
            for group, log_prior in enumerate(imputer.log_priors.tolist())
        ],
        "factorDeviates": deviates[:n_factors].T.tolist(),  # (draws, factors)
        "columnDeviates": deviates[n_factors:].tolist(),  # (columns, draws)
        "drawsInAGroup": DRAWS_IN_A_GROUP,
        "largestScore": LARGEST_SCORE,
    }
