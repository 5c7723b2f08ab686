"""Sharing a round's prior variance among the terms. Large terms get more, so they are shrunk less and bend more."""

import numpy as np

from riskglass.estimators.ebm.lanes import load, root, spread, store
from riskglass.kernel import kernel

_FLOOR = 0.1  # of the mean size, so that a term that starts late can still grow


@kernel
def share_variance(
    variance: float,
    sizes: np.ndarray,
    allowed: np.ndarray,
    first: int,
    last: int,
    quarters: tuple[int, int],
    out: np.ndarray,
) -> None:
    """Set `out[:, first:last]`, of shape (outputs, terms, 2, 8), for the slopes and the curves of those terms.

    A term's share is its size, in `sizes` of shape (outputs, terms, 8), to the power of so many `quarters`. Among
    several classes, its size in the others counts too. The shares have a mean of `variance` before `allowed`, of
    shape (terms, 8), zeroes the lanes that may not use a term.
    """
    n_outputs, n_terms = sizes.shape[0], sizes.shape[1]
    for output in range(n_outputs):
        total, start = spread(0), output * n_terms
        for term in range(first, last):
            size = load(sizes, start + term) + 1e-12
            for other in range(n_outputs):
                size += load(sizes, other * n_terms + term) / n_outputs
            store(out, 2 * (start + term) + 1, size)
            total += size
        for part in range(2):
            weights = spread(0)
            for term in range(first, last):
                base = root(root(load(out, 2 * (start + term) + 1) * (last - first) / total + _FLOOR))
                weight = spread(1)
                for _ in range(quarters[part]):
                    weight *= base
                store(out, 2 * (start + term) + part, weight)
                weights += weight
            scale = variance * (last - first) / weights
            for term in range(first, last):
                place = 2 * (start + term) + part
                store(out, place, load(out, place) * scale * load(allowed, term))
