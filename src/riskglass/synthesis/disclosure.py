"""How near simulated rows come to real patients."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.lib.recfunctions import structured_to_unstructured

from riskglass.data.cohort import Cohort
from riskglass.data.schema import FEWEST_PATIENTS
from riskglass.synthesis.margins import patients_by_code

CROWDED = 0.05  # of simulated rows falling on rare real ones by chance
MOST_QUERIES, MOST_LEVELS = 1000, 30


class RealRows:
    """How many patients have each real row, with its outcome and without."""

    def __init__(self, cohort: Cohort) -> None:
        self._holders = []
        for digests in _digests(cohort.matrix, cohort.outcome):
            codes, distinct = pd.factorize(digests)
            self._holders.append(pd.Series(patients_by_code(codes, cohort.patients), distinct))

    def singled_out(self, matrix: np.ndarray, outcome: np.ndarray, fewest: int) -> np.ndarray:
        """Whether each row equals a real one that fewer than `fewest` patients have."""
        pairs = zip(self._holders, _digests(matrix, outcome), strict=True)
        return np.any([holders.reindex(digests).to_numpy() < fewest for holders, digests in pairs], axis=0)

    def crowd_for(self, matrix: np.ndarray, outcome: np.ndarray) -> int:
        """How many patients must share a row before it identifies none of them.

        A table of a few coarse variables has so few possible rows that avoiding every rare one would leave a cast
        of the real table. There, only a row that is one patient's alone is avoided.
        """
        return 2 if self.singled_out(matrix, outcome, FEWEST_PATIENTS).mean() > CROWDED else FEWEST_PATIENTS


def _digests(matrix: np.ndarray, outcome: np.ndarray) -> list[np.ndarray]:
    if outcome.dtype.names:
        outcome = structured_to_unstructured(outcome)
    # Single precision makes one row of two that differ only in their last digits.
    with np.errstate(over="ignore"):
        cells = np.nan_to_num(np.column_stack([matrix, outcome]).astype(np.float32), nan=np.inf) + np.float32(0)
    placed = cells.view(np.uint32) + (np.arange(cells.shape[1], dtype=np.uint64) << np.uint64(32))
    hashes = pd.util.hash_array(placed.ravel()).reshape(cells.shape)
    return [hashes[:, :-1].sum(axis=1), hashes.sum(axis=1)]


@dataclass(frozen=True)
class Disclosure:
    """From a trial in which a stand-in is made from half of the patients, and the other half is held out.

    Attributes
    ----------
    simulated, held_out : (float, float)
        The 5th percentile and the median of the distance to the nearest row that the stand-in was made from, for its
        own rows and for held-out real ones. A distance is the root mean square difference, in standard deviations.
    nearer_to_source : float
        The share of simulated rows that are nearer to that half than to the held-out one. 0.5 tells nothing of who
        was used, and 1 is what copies give.
    """

    simulated: tuple[float, float]
    held_out: tuple[float, float]
    nearer_to_source: float


class Ruler:
    """Distances between rows of one cohort's variables. A different level or a gap counts as one deviation."""

    def __init__(self, cohort: Cohort) -> None:
        self._variables = cohort.schema.variables
        self._centres, self._spreads = np.nanmean(cohort.matrix, axis=0), np.nanstd(cohort.matrix, axis=0)
        self._gaps = np.isnan(cohort.matrix).any(axis=0)

    def points(self, matrix: np.ndarray) -> np.ndarray:
        parts = [np.isnan(matrix[:, self._gaps])]
        for variable, values, centre, spread in zip(
            self._variables, matrix.T, self._centres, self._spreads, strict=True
        ):
            if variable.kind == "nominal":
                n_levels = min(len(variable.levels), MOST_LEVELS)
                parts.append((values[:, None] % n_levels == np.arange(n_levels)) / np.sqrt(2))
            else:
                parts.append(np.nan_to_num((values[:, None] - centre) / (spread or 1)))
        return np.hstack(parts) / np.sqrt(len(self._variables))

    def nearest(self, queries: np.ndarray, matrix: np.ndarray) -> np.ndarray:
        """The distance from each of an even sample of `queries` to the nearest row of `matrix`."""
        from sklearn.metrics import pairwise_distances_argmin_min

        sample = queries[:: -(-len(queries) // MOST_QUERIES)]
        return pairwise_distances_argmin_min(self.points(sample), self.points(matrix))[1].round(6)


def measure_disclosure(ruler: Ruler, trials: list[tuple[np.ndarray, np.ndarray, np.ndarray]]) -> Disclosure:
    """Each trial is a simulated matrix, its source and the held-out one. Swapped halves cancel their differences."""
    to_source = np.concatenate([ruler.nearest(simulated, source) for simulated, source, _ in trials])
    to_others = np.concatenate([ruler.nearest(simulated, others) for simulated, _, others in trials])
    baseline = np.concatenate([ruler.nearest(others, source) for _, source, others in trials])
    simulated, held_out = (tuple(np.percentile(each, [5, 50]).tolist()) for each in (to_source, baseline))
    return Disclosure(simulated, held_out, float(np.mean(np.sign(to_others - to_source) + 1) / 2))
