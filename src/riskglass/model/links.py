"""From a scorer's scores to predictions and their intervals: one link for each kind of outcome.

Scores and `values` both end with an axis of outputs, which has one entry unless each class has its own.
"""

from abc import ABC, abstractmethod
from typing import ClassVar

import numpy as np

from riskglass.data.schema import Outcome, Task


class Link(ABC):
    task: ClassVar[Task]
    name: ClassVar[str]  # by which the calculator knows its arithmetic
    gives_risks: ClassVar[bool] = True  # rather than values in the outcome's unit
    has_event: ClassVar[bool] = False  # one class whose risk is given, and so perhaps a threshold
    is_by_class: ClassVar[bool] = False  # an output for each class, of which an explanation takes one

    @abstractmethod
    def suits(self, outcome: Outcome) -> bool:
        """Whether the outcome has a possible number of classes."""

    @abstractmethod
    def values(self, scores: np.ndarray) -> np.ndarray:
        """The risks or predicted values, as a new array."""

    @abstractmethod
    def scores(self, values: np.ndarray) -> np.ndarray:
        """The inverse of `values`."""

    @abstractmethod
    def columns(self, outcome: Outcome) -> list[str]:
        """The name of each output in `predict`'s table."""

    @abstractmethod
    def targets(self, outcome: Outcome) -> tuple[str, ...]:
        """What each output predicts."""

    @abstractmethod
    def scale(self, outcome: Outcome) -> str:
        """What the scores are measured in."""

    def scores_of_mean(self, drawn: np.ndarray, weights: np.ndarray) -> np.ndarray:
        """The scores that give the weighted mean of the values of `drawn`, which is (rows, draws, outputs)."""
        return self.scores(np.vecmat(weights, self.values(drawn)))

    def n_outputs(self, outcome: Outcome) -> int:
        return len(self.targets(outcome))

    def predictions(self, scores: np.ndarray) -> np.ndarray:
        """`values` as measures take them."""
        return self.squeezed(self.values(scores))

    def squeezed(self, values: np.ndarray) -> np.ndarray:
        """Without the axis of outputs, where there is only ever one."""
        return values if self.is_by_class else values[..., 0]

    def class_risks(self, values: np.ndarray) -> np.ndarray:
        """With a column for every class."""
        return values

    def decisions(self, values: np.ndarray, threshold: float | None) -> np.ndarray | None:
        """Each row's predicted class, as a position among the classes. None where nobody is classed."""
        return None

    def on_interval_scale(self, scores: np.ndarray) -> np.ndarray:
        """The scores about which an interval has its margins."""
        return scores

    def limit(self, end: np.ndarray) -> np.ndarray:
        """From one end of an interval on that scale, to a risk or value."""
        return self.values(end)

    def from_limit(self, values: np.ndarray) -> np.ndarray:
        """The inverse of `limit`."""
        return self.scores(values)


class LogitLink(Link):
    task = "binary"
    name = "logit"
    has_event = True

    def suits(self, outcome: Outcome) -> bool:
        return len(outcome.levels) == 2

    def values(self, scores: np.ndarray) -> np.ndarray:
        return logistic(scores)

    def scores(self, values: np.ndarray) -> np.ndarray:
        return log_odds(values)

    def scores_of_mean(self, drawn: np.ndarray, weights: np.ndarray) -> np.ndarray:
        """From both tails, as a risk next to 1 has few digits left."""
        return np.log(np.vecmat(weights, logistic(drawn))) - np.log(np.vecmat(weights, logistic(-drawn)))

    def columns(self, outcome: Outcome) -> list[str]:
        return ["risk"]

    def targets(self, outcome: Outcome) -> tuple[str, ...]:
        return outcome.levels[1:]

    def scale(self, outcome: Outcome) -> str:
        return "log-odds"

    def class_risks(self, values: np.ndarray) -> np.ndarray:
        return np.concatenate([1 - values, values], axis=-1)

    def decisions(self, values: np.ndarray, threshold: float | None) -> np.ndarray | None:
        return None if threshold is None else (values[..., 0] >= threshold).astype(np.intp)


class SoftmaxLink(Link):
    task = "multiclass"
    name = "softmax"
    is_by_class = True

    def suits(self, outcome: Outcome) -> bool:
        return len(outcome.levels) > 2

    def values(self, scores: np.ndarray) -> np.ndarray:
        return softmax(scores)

    def scores(self, values: np.ndarray) -> np.ndarray:
        logs = np.log(np.maximum(values, _SMALLEST_RISK))
        return logs - logs.mean(axis=-1, keepdims=True)

    def columns(self, outcome: Outcome) -> list[str]:
        return [f"risk_{level}" for level in outcome.levels]

    def targets(self, outcome: Outcome) -> tuple[str, ...]:
        return outcome.levels

    def scale(self, outcome: Outcome) -> str:
        return "log-odds against the average class"

    def decisions(self, values: np.ndarray, threshold: float | None) -> np.ndarray | None:
        return values.argmax(axis=-1)

    def on_interval_scale(self, scores: np.ndarray) -> np.ndarray:
        """Each class's log-odds against all the others."""
        return log_odds(softmax(scores))

    def limit(self, end: np.ndarray) -> np.ndarray:
        return logistic(end)

    def from_limit(self, values: np.ndarray) -> np.ndarray:
        return log_odds(values)


class IdentityLink(Link):
    task = "continuous"
    name = "identity"
    gives_risks = False

    def suits(self, outcome: Outcome) -> bool:
        return not outcome.levels

    def values(self, scores: np.ndarray) -> np.ndarray:
        return scores.copy()

    def scores(self, values: np.ndarray) -> np.ndarray:
        return values

    def columns(self, outcome: Outcome) -> list[str]:
        return ["prediction"]

    def targets(self, outcome: Outcome) -> tuple[str, ...]:
        return (outcome.title,)

    def scale(self, outcome: Outcome) -> str:
        return outcome.unit or f"units of {outcome.title}"


LINKS: dict[Task, Link] = {link.task: link for link in (LogitLink(), SoftmaxLink(), IdentityLink())}
_SMALLEST_RISK, _LARGEST_RISK = 1e-300, 1 - 1e-16  # so that a risk which has rounded to 0 or 1 has finite log-odds
_LOWEST_LOG_ODDS = -700  # below which the exponential overflows


def logistic(scores: np.ndarray) -> np.ndarray:
    """SciPy's would slow the start of every prediction, as would its `softmax`."""
    return 1 / (1 + np.exp(-np.maximum(scores, _LOWEST_LOG_ODDS)))


def softmax(scores: np.ndarray) -> np.ndarray:
    odds = np.exp(scores - scores.max(axis=-1, keepdims=True))
    return odds / odds.sum(axis=-1, keepdims=True)


def log_odds(risks: np.ndarray) -> np.ndarray:
    risks = np.clip(risks, _SMALLEST_RISK, _LARGEST_RISK)
    return np.log(risks) - np.log1p(-risks)
