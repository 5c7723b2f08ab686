"""The forest, with everything that a reduction needs of it, so that reducing again grows nothing."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from riskglass.estimators.frames import Layout
from riskglass.estimators.rules.bins import Bins
from riskglass.estimators.rules.kernels import add_tree, grow_tree, sum_covered
from riskglass.estimators.rules.points import Targets, to_risks, with_intercept
from riskglass.estimators.rules.pool import Pool, extract
from riskglass.estimators.training import TrainingSet

T = dict(
    depth=15,
    split=4,
    tries=1.0,
    n=4000,
    worth=2000,
    swap=0.3,
    jit=2.0,
    oob=0,
    same=0,
    short=300,
    cost=2.0,
    sweeps=2,
    nv=48,
    boot=1,
    real=1.0,
    edits=3,
)
MOST_PATIENTS = 4000  # drawn for one tree


@dataclass(frozen=True, eq=False)
class Forest:
    """Trees of randomised cuts on resampled patients, their rules, and simulated rows that the trees have labelled."""

    training: TrainingSet
    bins: Bins
    trees: list[tuple[np.ndarray, np.ndarray]]  # nodes, and their class shares
    seen: np.ndarray  # each variable's mask of bins
    importances: np.ndarray
    pool: Pool
    votes: np.ndarray  # in how many trees each rule of the pool is a leaf
    counts: np.ndarray  # (rules, classes): the weight of the training rows that each covers
    rows: np.ndarray  # the bins of the training rows, then of the simulated ones
    targets: Targets  # for those rows
    seed: int

    @classmethod
    def grow(cls, training: TrainingSet, layout: Layout, n_trees: int, max_conditions: int, seed: int) -> Self:
        rng, bins = np.random.default_rng(seed), Bins.learn(training.matrix, layout)
        real, y = bins.of(training.matrix), training.y.astype(np.int64)
        n, n_patients, classes = len(y), int(training.patients.max()) + 1, np.eye(y.max() + 1)[:, y]
        simulated, parents = _simulate(real, bins.nominal, training.weights, y, rng)
        rows, patients = np.hstack([real, simulated]), training.patients[np.append(np.arange(n), parents)]
        votes, trees, importances = np.zeros((rows.shape[1], len(classes))), [], np.zeros(len(real))
        for _ in range(n_trees):
            copies = np.bincount(
                rng.integers(n_patients, size=min(n_patients * T["boot"], MOST_PATIENTS)), minlength=n_patients
            )
            nodes, sums = _tree(real, bins.nominal, y, training.weights * copies[training.patients], rng)
            trees.append((nodes, sums / sums.sum(axis=1, keepdims=True)))
            importances += _falls_in_impurity(nodes, sums, len(real))
            voters = (copies[patients] == 0) | ((np.arange(len(patients)) >= n) & (not T["oob"]))
            add_tree(rows, *trees[-1], np.flatnonzero(voters), votes)
        seen = np.bitwise_or.reduce(np.int64(1) << real, axis=1)
        seen = np.where(bins.nominal, seen, seen & 1 | (np.int64(2) << _last_bins(bins)) - 2)
        pool, leaves = extract([nodes for nodes, _ in trees], seen, max_conditions)
        counts = sum_covered(pool.coverage(real), np.ascontiguousarray(classes * training.weights))
        targets = _targets(votes, classes, training.weights * n_patients / n)
        return cls(training, bins, trees, seen, importances, pool, leaves, counts, rows, targets, seed)

    @property
    def real(self) -> np.ndarray:
        return np.ascontiguousarray(self.rows[:, : len(self.training.y)])

    @property
    def n_rules(self) -> int:
        return int(np.count_nonzero(self.votes))

    @property
    def use(self) -> np.ndarray:
        """The share of the forest's rules that use each variable."""
        used = self.pool.variables[self.votes > 0]
        return np.bincount(used[used >= 0], minlength=len(self.seen)) / max(self.n_rules, 1)

    def risks(self, matrix: np.ndarray) -> np.ndarray:
        """The whole forest's vote, of shape (rows, classes)."""
        bins, votes = self.bins.of(matrix), np.zeros((len(matrix), self.counts.shape[1]))
        for tree in self.trees:
            add_tree(bins, *tree, np.arange(len(matrix)), votes)
        return votes / len(self.trees)


def _last_bins(bins: Bins) -> np.ndarray:
    return np.array([own.max(initial=len(cuts) + 1) for cuts, own in zip(bins.cuts, bins.bin_of_level, strict=True)])


def _tree(
    bins: np.ndarray, nominal: np.ndarray, y: np.ndarray, weights: np.ndarray, rng: np.random.Generator
) -> tuple[np.ndarray, np.ndarray]:
    rows = np.flatnonzero(weights)
    limits = np.array([max(3, round(T["tries"] * np.sqrt(len(bins)))), T["depth"], max(T["split"], len(rows) // 100)])
    nodes, sums = np.zeros((2 * len(rows), 6), np.int64), np.zeros((2 * len(rows), y.max() + 1))
    n_nodes = grow_tree(bins, nominal, y, weights, rows, limits, rng.random(4099), nodes, sums)
    return nodes[:n_nodes, :3].copy(), sums[:n_nodes]


def _falls_in_impurity(nodes: np.ndarray, sums: np.ndarray, n_variables: int) -> np.ndarray:
    purity, split = (sums * sums).sum(axis=1) / sums.sum(axis=1), nodes[:, 0] >= 0
    left = nodes[split, 2]
    return np.bincount(nodes[split, 0], purity[left] + purity[left + 1] - purity[split], n_variables)


def _simulate(
    bins: np.ndarray, nominal: np.ndarray, weights: np.ndarray, y: np.ndarray, rng: np.random.Generator
) -> tuple[np.ndarray, np.ndarray]:
    """Rows like the training rows: each takes some values from a second row, and its numbers move by a bin or two."""
    parents, donors = rng.choice(len(weights), (2, T["n"]), p=weights / weights.sum())
    if T["same"]:
        donors[np.argsort(y[parents], kind="stable")] = donors[np.argsort(y[donors], kind="stable")]
    simulated = np.empty((len(bins), T["n"]), np.uint8)
    for variable, own in enumerate(bins):
        values = own[np.where(rng.random(T["n"]) < T["swap"], donors, parents)]
        if not nominal[variable]:
            last = max(int(own.max()), 1)
            moved = np.rint(values + rng.standard_normal(T["n"]) * (T["jit"] * last / 32)).clip(1, last)
            values = np.where(values > 0, moved, 0)
        simulated[variable] = values
    return simulated, parents


def _targets(votes: np.ndarray, classes: np.ndarray, weights: np.ndarray) -> Targets:
    """The real rows' classes, then the forest's risks for the simulated rows, calibrated on the out-of-bag votes."""
    n, prevalences = len(weights), classes @ weights / weights.sum()
    shares = (votes + 2 * prevalences) / (votes.sum(axis=1, keepdims=True) + 2)
    scores, observed = np.log(shares / prevalences).T, classes
    if len(classes) == 2:
        scores, observed = scores[1:] - scores[:1], classes[1:]
    design = with_intercept(scores)
    risks = to_risks(Targets(observed, weights).fit(design[:, :n]) @ design[:, n:])
    return Targets(
        np.hstack([observed, risks]),
        np.append(weights * T["real"], np.full(risks.shape[1], T["worth"] / risks.shape[1])),
    )
