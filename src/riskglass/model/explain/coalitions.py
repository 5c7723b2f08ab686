"""The arithmetic of Shapley values, apart from any model."""

import math
from functools import cache, lru_cache
from itertools import combinations

import numpy as np

MOST_FOR_EXACT = 10  # players, whose every coalition is then scored
N_SAMPLED = 350  # coalitions, each with its complement


@lru_cache(maxsize=16)
def coalitions(n_players: int) -> tuple[np.ndarray, np.ndarray]:
    """Each coalition's members (coalitions, players), and the matrix that turns their worths into Shapley values.

    shap's kernel method would solve for that matrix again for each patient, and draw from NumPy's global generator,
    which threads share.
    """
    return _all_coalitions(n_players) if n_players <= MOST_FOR_EXACT else _sampled_coalitions(n_players)


def _all_coalitions(n: int) -> tuple[np.ndarray, np.ndarray]:
    """Shapley's own formula."""
    members = (np.arange(2**n)[:, None] >> np.arange(n)) % 2 == 1
    by_size, sizes = np.array([*(1 / (n * math.comb(n - 1, size)) for size in range(n)), 0]), members.sum(axis=1)
    return members, np.where(members.T, by_size[sizes - 1], -by_size[sizes])


def _sampled_coalitions(n: int) -> tuple[np.ndarray, np.ndarray]:
    """Kernel SHAP (Lundberg and Lee, 2017): a weighted regression of worth on membership, held to the total."""
    rng = np.random.RandomState(0)  # whose numbers NumPy has frozen, so a patient's reasons never change
    singles = np.eye(n, dtype=bool)
    # The smallest coalitions weigh most, so all of them are listed: those of two as well, if they are few enough.
    pairs = [a | b for a, b in combinations(singles, 2)] if math.comb(n, 2) <= N_SAMPLED / 2 else []
    listed, sizes = np.array([*singles, *pairs]), np.arange(3, n - 2) if pairs else np.arange(2, n - 1)
    masses, n_drawn = 1 / (sizes * (n - sizes)), N_SAMPLED - len(pairs)
    drawn = sizes[np.searchsorted(masses.cumsum() / masses.sum(), (np.arange(n_drawn) + 0.5) / n_drawn)]
    half = np.vstack([listed, rng.random_sample((n_drawn, n)).argsort(axis=1) < drawn[:, None]])
    each = [1 / (n * (n - 1)), 1 / (n * (n - 1) * (n - 2)), masses.sum() / (2 * n_drawn)]
    members, weights = np.vstack([half, ~half]), np.tile(np.repeat(each, [n, len(pairs), n_drawn]), 2)
    # Each player has an equal part of the total, and a departure from it. Centring makes the departures sum to 0.
    fractions = members.mean(axis=1)
    centred = members - fractions[:, None]
    departures = np.linalg.solve((centred.T * weights) @ centred + 1 / n**2, centred.T * weights)
    of_total = 1 / n - departures @ fractions
    ends = np.array([[False] * n, [True] * n])
    return np.vstack([members, ends]), np.column_stack([departures, -of_total - departures.sum(axis=1), of_total])


def product_shapley(present: np.ndarray, absent: np.ndarray) -> np.ndarray:
    """Shapley values (players, games), where a worth is a product of one positive factor for each player.

    Each is the integral of a polynomial, as all the factors move from `absent` to `present`. Gauss's
    rule is exact with half as many nodes as players, and the values' known sum shows when far fewer are enough.
    """
    changes, total, n_nodes = present - absent, present.prod(axis=0) - absent.prod(axis=0), 6
    while True:
        n_nodes = min(n_nodes, (len(changes) + 1) // 2)
        values, factors = np.zeros_like(changes), np.empty_like(changes)
        for node, weight in _gauss_rule(n_nodes):
            np.add(absent, np.multiply(changes, node, out=factors), out=factors)
            values += np.divide(weight * factors.prod(axis=0), factors, out=factors)
        values *= changes
        if 2 * n_nodes >= len(changes) or np.abs(values.sum(axis=0) - total).max(initial=0) < 1e-10:
            return values
        n_nodes *= 2


@cache
def _gauss_rule(n_nodes: int) -> list[tuple[float, float]]:
    """Nodes and weights from 0 to 1."""
    nodes, weights = np.polynomial.legendre.leggauss(n_nodes)
    return list(zip((nodes + 1) / 2, weights / 2, strict=True))
