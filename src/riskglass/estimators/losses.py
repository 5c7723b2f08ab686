"""What a fit minimises: one loss for each kind of outcome, as in scikit-learn's `_loss`.

`targets` and `fitted` values have the outputs on their first axis. In the penalised solver they are (outputs, fits,
rows), and `weights` are (fits, rows). A loss gets all the rows at once, so it need not be a sum over them.
"""

from abc import ABC, abstractmethod
from typing import ClassVar, NamedTuple

import numpy as np

from riskglass.data.schema import Task
from riskglass.estimators.partial_likelihood import events_and_ranks, risk_sets
from riskglass.model.links import LINKS, Link, softmax

LEAST_RISK = 1e-12  # in boosting, which divides by risks
_LEAST_SHARE = 1e-6  # of a class in a fold, so that its baseline is finite
_LEAST_JUDGED_RISK = 1e-7  # single precision cannot tell a risk that is any nearer to 1 from 1
_LOWEST_LOG_ODDS = -40  # keeps single precision clear of overflow, and of subnormal numbers, which are slow


class Start(NamedTuple):
    """Where boosting starts: the best fit by an intercept and the offset alone."""

    intercept: np.ndarray  # (outputs,)
    unit: float  # of the boosted scores, in the outcome's units
    targets: np.ndarray  # (outputs, rows)
    fitted: np.ndarray  # (classes, rows), whose last lines are those of the outputs
    strata: np.ndarray  # (rows,): what folds are balanced on


class Loss(ABC):
    task: ClassVar[Task]
    is_logistic: ClassVar[bool]  # whether the boosting kernels multiply odds, rather than add to a fitted value
    strongest_penalty: ClassVar[float]  # for a column with a variance of 1: it leaves about a twentieth of the slope

    @property
    def link(self) -> Link:
        return LINKS[self.task]

    @abstractmethod
    def classes(self, y: np.ndarray) -> np.ndarray:
        """Each row's class, as a code. A sample that lacks one of them cannot be fitted."""

    @abstractmethod
    def encode(self, y: np.ndarray, weights: np.ndarray) -> tuple[np.ndarray, float, float]:
        """The targets, of shape (rows, outputs). Then the centre and spread that were taken out of the scores."""

    @abstractmethod
    def baseline(self, targets: np.ndarray, weights: np.ndarray) -> np.ndarray:
        """The best constant scores, as (outputs, fits). Each fit's weights sum to 1."""

    @abstractmethod
    def fitted(self, scores: np.ndarray) -> np.ndarray:
        """The inverse link, safe in single precision."""

    def negative_gradient(self, targets: np.ndarray, fitted: np.ndarray, weights: np.ndarray) -> np.ndarray:
        """With respect to the scores. It has this form under any canonical link."""
        return weights * (targets - fitted)

    @abstractmethod
    def hessian(self, targets: np.ndarray, fitted: np.ndarray, weights: np.ndarray) -> np.ndarray:
        """Its diagonal, in the shape of `fitted`."""

    def curvature(
        self, targets: np.ndarray, fitted: np.ndarray, weights: np.ndarray, hessian: np.ndarray, change: np.ndarray
    ) -> np.ndarray:
        """Each fit's second derivative along a `change` of scores. Override it if the Hessian is not diagonal."""
        return np.vecdot(hessian * change, change).sum(axis=0)

    @abstractmethod
    def mean(self, targets: np.ndarray, fitted: np.ndarray, weights: np.ndarray) -> np.ndarray:
        """Each fit's mean loss, or a fixed multiple of it. The fits share their `weights`, of shape (rows,)."""

    def identified(self, coefficients: np.ndarray) -> np.ndarray:
        """Of all the coefficients (..., outputs) that make the same predictions, those that are reported."""
        return coefficients

    @abstractmethod
    def start(self, y: np.ndarray, weights: np.ndarray, offset: np.ndarray | None) -> Start:
        """`weights` have a mean of 1, and `offset` is (rows, outputs)."""

    @abstractmethod
    def boosted_losses(self, fitted: np.ndarray) -> np.ndarray:
        """Each row's loss, from the boosted value of its own class."""

    @abstractmethod
    def information(self, fitted: np.ndarray) -> float:
        """Fisher's information about a score in an average row. It is above 0."""


class SquaredError(Loss):
    """Half the squared error of the standardised outcome."""

    task = "continuous"
    is_logistic = False
    strongest_penalty = 20

    def classes(self, y: np.ndarray) -> np.ndarray:
        return np.zeros(len(y), np.intp)

    def encode(self, y: np.ndarray, weights: np.ndarray) -> tuple[np.ndarray, float, float]:
        centre = float(np.average(y, weights=weights))
        spread = float(np.sqrt(np.average((y - centre) ** 2, weights=weights))) or 1.0
        return (y[:, None] - centre) / spread, centre, spread

    def baseline(self, targets: np.ndarray, weights: np.ndarray) -> np.ndarray:
        return targets[:, 0] @ weights.T

    def fitted(self, scores: np.ndarray) -> np.ndarray:
        return scores

    def hessian(self, targets: np.ndarray, fitted: np.ndarray, weights: np.ndarray) -> np.ndarray:
        return np.broadcast_to(weights, fitted.shape)

    def mean(self, targets: np.ndarray, fitted: np.ndarray, weights: np.ndarray) -> np.ndarray:
        return np.average((targets - fitted)[0] ** 2, axis=-1, weights=weights)

    def start(self, y: np.ndarray, weights: np.ndarray, offset: np.ndarray | None) -> Start:
        """The outcome is moved into the fitted values, which are then errors about targets of 0."""
        residuals, centre, spread = self.encode(y if offset is None else y - offset[:, 0], weights)
        return Start(np.array([centre]), spread, np.zeros((1, len(y)), np.float32), -residuals.T, residuals[:, 0])

    def boosted_losses(self, fitted: np.ndarray) -> np.ndarray:
        return fitted * fitted

    def information(self, fitted: np.ndarray) -> float:
        return 1.0


class LogLoss(Loss):
    """Minus the logarithm of the risk that was given to each row's own class."""

    is_logistic = True
    strongest_penalty = 5

    @abstractmethod
    def scores_of_logs(self, logs: np.ndarray) -> np.ndarray:
        """The scores under which the classes' risks are in proportion to `exp(logs)`."""

    @abstractmethod
    def _own_risks(self, targets: np.ndarray, fitted: np.ndarray) -> np.ndarray: ...

    def classes(self, y: np.ndarray) -> np.ndarray:
        return y.astype(np.intp)

    def hessian(self, targets: np.ndarray, fitted: np.ndarray, weights: np.ndarray) -> np.ndarray:
        return weights * fitted * (1 - fitted)

    def mean(self, targets: np.ndarray, fitted: np.ndarray, weights: np.ndarray) -> np.ndarray:
        risks = np.maximum(self._own_risks(targets, fitted), _LEAST_JUDGED_RISK)
        return np.average(-np.log(risks), axis=-1, weights=weights)

    def start(self, y: np.ndarray, weights: np.ndarray, offset: np.ndarray | None) -> Start:
        classes = self.classes(y)
        shares = np.bincount(classes, weights) / len(classes)
        logs, risks = np.log(shares), np.broadcast_to(shares, (len(classes), len(shares)))
        if offset is not None:
            logs, risks = _match_shares(shares, np.pad(offset, ((0, 0), (len(shares) - offset.shape[1], 0))), weights)
        targets = np.ascontiguousarray(self.encode(y, weights)[0].T, np.float32)
        return Start(self.scores_of_logs(logs), 1.0, targets, risks.T, classes)

    def boosted_losses(self, fitted: np.ndarray) -> np.ndarray:
        return -np.log(fitted)

    def information(self, fitted: np.ndarray) -> float:
        return float(np.mean(fitted * (1 - fitted))) + _LEAST_SHARE


class BinomialLoss(LogLoss):
    task = "binary"

    def encode(self, y: np.ndarray, weights: np.ndarray) -> tuple[np.ndarray, float, float]:
        return y[:, None], 0.0, 1.0

    def baseline(self, targets: np.ndarray, weights: np.ndarray) -> np.ndarray:
        shares = _shares(targets, weights)
        return np.log(shares / (1 - shares))

    def fitted(self, scores: np.ndarray) -> np.ndarray:
        return 1 / (1 + np.exp(-np.maximum(scores, _LOWEST_LOG_ODDS)))

    def scores_of_logs(self, logs: np.ndarray) -> np.ndarray:
        return logs[1:] - logs[0]

    def _own_risks(self, targets: np.ndarray, fitted: np.ndarray) -> np.ndarray:
        return np.abs(1 - targets - fitted)[0]


class MultinomialLoss(LogLoss):
    task = "multiclass"

    def encode(self, y: np.ndarray, weights: np.ndarray) -> tuple[np.ndarray, float, float]:
        return (y[:, None] == np.arange(int(y.max()) + 1)).astype(float), 0.0, 1.0

    def baseline(self, targets: np.ndarray, weights: np.ndarray) -> np.ndarray:
        return np.log(_shares(targets, weights))

    def fitted(self, scores: np.ndarray) -> np.ndarray:
        odds = np.exp(np.maximum(scores - scores.max(axis=0), _LOWEST_LOG_ODDS))
        return odds / odds.sum(axis=0)

    def curvature(
        self, targets: np.ndarray, fitted: np.ndarray, weights: np.ndarray, hessian: np.ndarray, change: np.ndarray
    ) -> np.ndarray:
        centred = change - (fitted * change).sum(axis=0)
        return np.vecdot(weights * fitted * centred, centred).sum(axis=0)

    def identified(self, coefficients: np.ndarray) -> np.ndarray:
        return coefficients - coefficients.mean(axis=-1, keepdims=True)

    def scores_of_logs(self, logs: np.ndarray) -> np.ndarray:
        return logs

    def _own_risks(self, targets: np.ndarray, fitted: np.ndarray) -> np.ndarray:
        return (targets * fitted).sum(axis=0)


class CoxLoss(Loss):
    """Minus the log partial likelihood of one cause. Its fitted values are hazard ratios, and it has one output.

    `encode` and `start` take a training set's `outcome_of` the cause. The two lines of `targets` are the events and the
    ranks of the times. Derivatives need the rows in order of time.
    """

    task = "time-to-event"
    is_logistic = False
    strongest_penalty = 10

    def classes(self, y: np.ndarray) -> np.ndarray:
        return y.astype(np.intp)

    def encode(self, y: np.ndarray, weights: np.ndarray) -> tuple[np.ndarray, float, float]:
        return np.column_stack(events_and_ranks(y[:, 0] > 0, y[:, 1], weights)), 0.0, 1.0

    def baseline(self, targets: np.ndarray, weights: np.ndarray) -> np.ndarray:
        return np.zeros((1, len(weights)))

    def fitted(self, scores: np.ndarray) -> np.ndarray:
        return np.exp(np.clip(scores, _LOWEST_LOG_ODDS, -_LOWEST_LOG_ODDS))

    def negative_gradient(self, targets: np.ndarray, fitted: np.ndarray, weights: np.ndarray) -> np.ndarray:
        """The martingale residuals."""
        events, ranks = targets[:, 0]
        return weights * (np.sign(events) - fitted * risk_sets(events, ranks, fitted[0], weights).exposures)

    def hessian(self, targets: np.ndarray, fitted: np.ndarray, weights: np.ndarray) -> np.ndarray:
        """The events stand in for their expected number. The totals are equal, and that is all that the solver uses."""
        return weights * np.sign(targets[:1])

    def curvature(
        self, targets: np.ndarray, fitted: np.ndarray, weights: np.ndarray, hessian: np.ndarray, change: np.ndarray
    ) -> np.ndarray:
        """The variance of the change in each event's risk set, summed over the events."""
        sums = risk_sets(targets[0, 0], targets[1, 0], fitted[0], weights, change[0])
        squares = np.vecdot(weights * fitted[0] * sums.exposures, change[0] ** 2)
        return np.maximum(squares - sums.squared_means, _LEAST_SHARE * squares).astype(fitted.dtype)

    def mean(self, targets: np.ndarray, fitted: np.ndarray, weights: np.ndarray) -> np.ndarray:
        """The exponential of the loss for each event. The loss itself has no natural zero, to measure a share from."""
        order = np.argsort(targets[1].ravel(), kind="stable")
        events, ranks = targets.reshape(2, -1)[:, order]
        ratios, weights = fitted.reshape(-1, len(order))[:, order].astype(np.float64), weights[order]
        totals = risk_sets(events, ranks, ratios, np.tile(weights, (len(ratios), 1)), with_logs=True).log_totals
        of_events = np.where(events > 0, weights, 0)
        return np.exp((totals - np.log(ratios) @ of_events) / (of_events.sum() or 1)).reshape(fitted.shape[1:-1])

    def start(self, y: np.ndarray, weights: np.ndarray, offset: np.ndarray | None) -> Start:
        """The fitted values are the events that each row is expected to have, where no variable matters."""
        order, expected = np.argsort(y[:, 1]), np.empty((1, len(y)))
        events, ranks = self.encode(y[order], weights[order])[0].T
        expected[:, order] = risk_sets(events, ranks, np.ones((1, len(y))), weights[None, order]).exposures
        # Folds are balanced on the events, and among them on the times.
        strata = np.where(y[:, 0] > 0, 1 + expected[0], 0)
        return Start(np.zeros(1), 1.0, y[None, :, 0].astype(np.float32), expected, strata)

    def boosted_losses(self, fitted: np.ndarray) -> np.ndarray:
        """Poisson's, from three lines: each row's expected events, its hazard at its end, and its event."""
        expected, hazards, events = fitted
        return expected - events * np.log(hazards)

    def information(self, fitted: np.ndarray) -> float:
        return float(np.mean(fitted)) + _LEAST_SHARE


LOSSES: dict[Task, Loss] = {loss.task: loss for loss in (BinomialLoss(), MultinomialLoss(), SquaredError(), CoxLoss())}


def log_loss_for(n_classes: int) -> LogLoss:
    return BinomialLoss() if n_classes == 2 else MultinomialLoss()


def _shares(targets: np.ndarray, weights: np.ndarray) -> np.ndarray:
    return np.clip(targets[:, 0] @ weights.T, _LEAST_SHARE, 1 - _LEAST_SHARE)


def _match_shares(shares: np.ndarray, offset: np.ndarray, weights: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The intercepts under which the mean risks equal the shares of the classes, and the risks, by rescaling."""
    logs = np.zeros(len(shares))
    for _ in range(200):
        risks = np.maximum(softmax(offset + logs), LEAST_RISK)
        error = np.log(shares / np.average(risks, axis=0, weights=weights))
        if np.abs(error).max() < 1e-6:
            break
        logs += error
    return logs, risks
