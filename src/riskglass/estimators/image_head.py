"""The head that turns an image's embedding into a score: ridge regression on the outcome, cross-fitted by patient."""

import numpy as np
from scipy.linalg import solve

from riskglass.data.schema import FEWEST_PATIENTS
from riskglass.stats.splitting import split_by_patient

N_FOLDS = 5
PENALTIES = (30.0, 3.0, 0.3, 0.03)  # times the embedding's width, as its columns are standardised


def fit_head(
    embeddings: np.ndarray, y: np.ndarray, patients: np.ndarray, rng: np.random.Generator
) -> tuple[np.ndarray, float, np.ndarray]:
    """The weights and intercept from all the rows, and each row's score from a head that did not see its patient.

    The next model learns from those scores. The head's own fit would be far too good, and would earn too much trust.
    A row with no image has NaN for its embedding and for its score.
    """
    known, scores = ~np.isnan(embeddings[:, 0]), np.full(len(y), np.nan)
    if _fewest_on_a_side(y[known], patients[known]) < FEWEST_PATIENTS:
        return np.zeros(embeddings.shape[1]), float(y.mean()), scores
    X, y = embeddings[known].astype(np.float64), y[known].astype(np.float64)
    centres, spreads = X.mean(axis=0), X.std(axis=0)
    spreads += 0.1 * spreads.mean() or 1  # or a unit that hardly ever fires would count as much as any
    ridge = _Ridge((X - centres) / spreads, y - y.mean())
    penalties = np.array(PENALTIES) * X.shape[1]
    folds, held_out = split_by_patient(patients[known], N_FOLDS, rng, y), np.empty((len(y), len(penalties)))
    for fold in np.unique(folds):
        held_out[folds == fold] = ridge.X[folds == fold] @ ridge.weights(folds != fold, penalties)
    best = int(((held_out - ridge.y[:, None]) ** 2).sum(axis=0).argmin())
    scores[known] = held_out[:, best] + y.mean()
    weights = ridge.weights(np.ones(len(y), bool), penalties[[best]])[:, 0] / spreads
    return weights, float(y.mean() - centres @ weights), scores


def _fewest_on_a_side(y: np.ndarray, patients: np.ndarray) -> int:
    """The patients in the smaller of two classes, or else in all. A class's weights are near its mean embedding."""
    values = np.unique(y)
    sides = [y == value for value in values] if len(values) == 2 else [np.ones(len(y), bool)]
    return min(len(np.unique(patients[side])) for side in sides)


class _Ridge:
    """Shares one matrix of products among folds and penalties: of the rows or of the columns, whichever are fewer."""

    def __init__(self, X: np.ndarray, y: np.ndarray) -> None:
        self.X, self.y, self.is_wide = X, y, X.shape[1] > len(X)
        self.products = X @ X.T if self.is_wide else X.T @ X

    def weights(self, rows: np.ndarray, penalties: np.ndarray) -> np.ndarray:
        """Shape (columns, penalties), from the mask `rows`. Each fit has an intercept of its own, which is dropped."""
        X, y = self.X[rows], self.y[rows] - self.y[rows].mean()
        means = X.mean(axis=0)
        if self.is_wide:
            products = self.products[np.ix_(rows, rows)]
            products = products - products.mean(axis=0) - products.mean(axis=1)[:, None] + products.mean()
        else:
            products = self.products - self.X[~rows].T @ self.X[~rows] - len(X) * np.outer(means, means)
        wanted, identity = y if self.is_wide else X.T @ y, np.eye(len(products))
        solved = np.column_stack([solve(products + p * identity, wanted, assume_a="pos") for p in penalties])
        return X.T @ solved if self.is_wide else solved
