"""The points of a set of rules: ridge logistic regression, whose targets may be risks as well as classes."""

from dataclasses import dataclass

import numpy as np

RIDGE = 1.0  # a normal prior with an SD of 1 on each rule's log-odds, against rows that count for one patient each


@dataclass(frozen=True, eq=False)
class Targets:
    """`risks` has shape (outputs, rows): one output for two classes, and otherwise one for each."""

    risks: np.ndarray
    weights: np.ndarray

    def slopes(self, scores: np.ndarray) -> np.ndarray:
        """Each output's gradient of the log-likelihood, then one curvature for them all: shape (outputs + 1, rows)."""
        risks = to_risks(scores)
        curvature = (risks * (1 - risks)).sum(axis=0) / max(len(risks) - 1, 1) + 1e-4
        return np.vstack([self.risks - risks, curvature]) * self.weights

    def fit(self, design: np.ndarray, start: np.ndarray | None = None, steps: int = 30) -> np.ndarray:
        """Coefficients (outputs, columns) by Newton's method. The first row of `design` is the intercept's ones."""
        outputs, n = len(self.risks), len(design)
        penalty = np.tile(np.append(1e-6, np.full(n - 1, RIDGE)), outputs)
        fitted = np.zeros((outputs, n)) if start is None else start
        for _ in range(steps):
            risks = to_risks(fitted @ design)
            gradient = (((self.risks - risks) * self.weights) @ design.T).ravel() - penalty * fitted.ravel()
            hessian = np.empty((outputs, n, outputs, n))
            for one, other in zip(*np.triu_indices(outputs), strict=True):
                curvature = self.weights * risks[one] * ((one == other) - risks[other])
                hessian[one, :, other] = hessian[other, :, one] = (design * curvature) @ design.T
            step = np.linalg.solve(hessian.reshape(len(penalty), -1) + np.diag(penalty), gradient)
            longest = np.abs(step).max()
            fitted = fitted + step.reshape(outputs, n) / max(1.0, longest / 1.5)  # a long step may overshoot
            if longest < 1e-3:
                break
        return fitted


def to_risks(scores: np.ndarray) -> np.ndarray:
    if len(scores) == 1:
        return 1 / (1 + np.exp(-np.maximum(scores, -700)))
    odds = np.exp(scores - scores.max(axis=0))
    return odds / odds.sum(axis=0)


def with_intercept(columns: np.ndarray) -> np.ndarray:
    return np.vstack([np.ones(columns.shape[1]), columns])
