"""A short, coarse mark of a whole cohort, by which a model recognises its development data.

A hash of the values would let someone who knows every patient but one test guesses about the last. Here a row counts
only by its class, its levels and the quarter of each number's range that it lies in, and it has one vote on one bit.
So no guess can be tested more finely than that, and most changes to one row leave the fingerprint as it was.
"""

from collections import Counter
from hashlib import blake2b

import numpy as np

from riskglass.data.cohort import Cohort
from riskglass.data.schema import FEWEST_PATIENTS, Variable
from riskglass.study.groups import target_of

MOST_BITS = 64
N_BANDS = 4
# Round values lie on the edges of bands. With this, they keep their side in a file of single precision.
EDGE_MARGIN = 1e-4
MISSING_BAND = -1


def fingerprint(cohort: Cohort, n_bits: int | None = None) -> str:
    """Up to 64 of "0" and "1", whatever the order of the rows. It is empty for a cohort of very few kinds of row.

    This is a count sketch of which only the signs are kept. Stored models
    hold its result, so the calculation must not change. To compare with a stored one, give its length as `n_bits`.
    """
    patterns = _count_patterns(cohort)
    if n_bits is None:
        n_bits = min(MOST_BITS, len(patterns) // FEWEST_PATIENTS)
    if n_bits == 0:
        return ""
    votes = [0] * n_bits
    for pattern, n_rows in patterns.items():
        # With the count, two samples of one population differ even where they hold the same patterns.
        digest = blake2b(pattern + n_rows.to_bytes(8, "little"), digest_size=8).digest()
        bit = int.from_bytes(digest[:4], "little") % n_bits
        votes[bit] += int.from_bytes(digest[4:], "little", signed=True)
    return "".join("1" if total > 0 else "0" for total in votes)


def _count_patterns(cohort: Cohort) -> Counter[bytes]:
    variables = cohort.schema.variables
    patterns = np.zeros((len(cohort), len(variables) + 1), "<i2")
    for place, variable in enumerate(variables):
        # An image's score is cross-fitted in development, so the saved model gives the same image another score.
        if variable.image is None:
            patterns[:, place] = _bands(cohort.matrix[:, place], variable)
    y = target_of(cohort).values
    patterns[:, -1] = y if cohort.schema.outcome.levels else y > np.median(y)
    return Counter(row.tobytes() for row in patterns)


def _bands(values: np.ndarray, variable: Variable) -> np.ndarray:
    if variable.levels:
        bands = values
    elif variable.low is None or variable.high is None or variable.low >= variable.high:
        bands = np.zeros(len(values))
    else:
        position = (values - variable.low) / (variable.high - variable.low)
        bands = np.clip(np.floor(N_BANDS * position + EDGE_MARGIN), 0, N_BANDS - 1)
    return np.where(np.isnan(values), MISSING_BAND, bands)
