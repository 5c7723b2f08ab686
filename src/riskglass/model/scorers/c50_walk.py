"""How rows go down C5.0's trees, and how a committee of those trees votes."""

from dataclasses import dataclass

import numpy as np

from riskglass.model.scorers.base import row_blocks

_MOST_PATHS = 1 << 22  # followed at once: a row with missing values may reach every leaf


@dataclass(frozen=True, eq=False)
class Committee:
    """The nodes of a `C50Scorer`, with the places that their order implies written out."""

    roots: np.ndarray  # (trees,)
    priors: np.ndarray  # (classes,)
    variables: np.ndarray
    thresholds: np.ndarray
    n_children: np.ndarray
    first_child: np.ndarray
    n_routes: np.ndarray
    routes: np.ndarray
    first_route: np.ndarray
    shares: np.ndarray  # each node's part of the weight of its parent's children
    leaf_values: np.ndarray  # (nodes, classes + 1): each class's share of a node, then the node's weight

    def log_odds(self, matrix: np.ndarray) -> np.ndarray:
        """Shape (rows, outputs). No probability is 0 or 1, so they need no softening."""
        logs = np.log(np.maximum(self.probabilities(matrix), 1e-300))
        return logs[..., 1:] - logs[..., :1] if logs.shape[1] == 2 else logs

    def probabilities(self, matrix: np.ndarray) -> np.ndarray:
        """Shape (rows, classes): a lone tree's own, or a committee's shares of the votes."""
        if len(self.roots) > 1:
            # One more vote, shared by all the classes, keeps a unanimous committee's log-odds finite.
            support = self.tally(matrix) + 1 / len(self.priors)
            return support / support.sum(axis=1, keepdims=True)
        found = np.empty((len(matrix), len(self.priors)))
        for rows in row_blocks(len(matrix), len(self.variables), _MOST_PATHS):
            found[rows] = self._by_tree(matrix[rows])[1][:, 0]
        return found

    def tally(self, matrix: np.ndarray) -> np.ndarray:
        """The votes of all the trees: shape (rows, classes)."""
        found = np.empty((len(matrix), len(self.priors)))
        for rows in row_blocks(len(matrix), len(self.variables), _MOST_PATHS):
            found[rows] = _votes(*self._by_tree(matrix[rows])).sum(axis=1)
        return found

    def _by_tree(self, matrix: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The leaves' shares, and those drawn towards the priors: each of shape (rows, trees, classes)."""
        reached = self._reach(matrix).reshape(len(matrix), len(self.roots), -1)
        shares, weights = reached[..., :-1], reached[..., -1:]
        return shares, (weights * shares + self.priors) / (weights + 1)

    def _reach(self, matrix: np.ndarray) -> np.ndarray:
        """The mean of `leaf_values` over the leaves reached, for each row in each tree."""
        n_walks = len(matrix) * len(self.roots)
        walks, nodes, fractions, ended = np.arange(n_walks), np.tile(self.roots, len(matrix)), np.ones(n_walks), []
        while (inner := self.variables[nodes] >= 0).any():
            if not inner.all():
                done, going = np.flatnonzero(~inner), np.flatnonzero(inner)
                ended.append((walks[done], nodes[done], fractions[done]))
                walks, nodes, fractions = walks[going], nodes[going], fractions[going]
            branches = self.branches(nodes, matrix[walks // len(self.roots), self.variables[nodes]])
            parents, nodes = nodes, self.first_child[nodes] + np.maximum(branches, 0)
            if (shared := branches < 0).any():
                copies = np.where(shared, self.n_children[parents], 1)
                walks, nodes, fractions, shared = (np.repeat(a, copies) for a in (walks, nodes, fractions, shared))
                nodes += np.arange(len(nodes)) - np.repeat(np.cumsum(copies) - copies, copies)
                fractions[shared] *= self.shares[nodes[shared]]
        walks, nodes, fractions = map(np.concatenate, zip(*ended, (walks, nodes, fractions), strict=True))
        return np.column_stack([np.bincount(walks, fractions * part[nodes], n_walks) for part in self.leaf_values.T])

    def branches(self, nodes: np.ndarray, values: np.ndarray) -> np.ndarray:
        """The branch that each value takes at its node, or -1 for all of them."""
        n_routes = self.n_routes[nodes]
        branches = np.where(np.isnan(values) | (n_routes > 0), -1, values > self.thresholds[nodes])
        routed = np.flatnonzero((values >= 0) & (values < n_routes))
        branches[routed] = self.routes[self.first_route[nodes[routed]] + values[routed].astype(np.intp)]
        return branches


def _votes(shares: np.ndarray, probabilities: np.ndarray) -> np.ndarray:
    """Each tree votes for its class, with its probability of that class."""
    return probabilities * (shares.argmax(axis=2)[..., None] == np.arange(shares.shape[2]))
