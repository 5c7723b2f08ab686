"""From a scorer's scores to predictions and their intervals: one link for each kind of outcome.

Scores and `values` both end with an axis of outputs, which has one entry unless each class has its own. A time
to an event has scores for each cause, and values for each horizon.
"""

from abc import ABC, abstractmethod
from dataclasses import dataclass, field
from typing import Any, ClassVar

import numpy as np

from riskglass.data.schema import Outcome, Task, time_text
from riskglass.errors import RiskglassError
from riskglass.model.hazards import LARGEST_LOG_RATIO, BaselineHazard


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
    def scores_of_mean(self, drawn: np.ndarray, weights: np.ndarray) -> np.ndarray:
        """The scores that give the weighted mean of the values of `drawn`, which is (rows, draws, scores)."""

    @abstractmethod
    def columns(self, outcome: Outcome) -> list[str]:
        """The name of each output in `predict`'s table."""

    @abstractmethod
    def targets(self, outcome: Outcome) -> tuple[str, ...]:
        """What each output predicts."""

    @abstractmethod
    def scale(self, outcome: Outcome) -> str:
        """What the scores are measured in."""

    def fitted(self, outcome: Outcome, baseline: BaselineHazard | None) -> "Link":
        """With what a model has learned beside its scorer. Most links need nothing."""
        return self

    def n_outputs(self, outcome: Outcome) -> int:
        """Of the scorer."""
        return len(self.targets(outcome))

    def n_intervals(self, outcome: Outcome) -> int:
        """How many of the values, from the first, can have an interval."""
        return self.n_outputs(outcome)

    def centred(self, scores: np.ndarray) -> np.ndarray:
        """Scores or contributions as they are shown."""
        return scores

    def explained(self, scores: np.ndarray, output: int) -> np.ndarray:
        """What scores or contributions do for one output, on the `scale`."""
        return scores[..., output]

    def through_competing(self, baseline: np.ndarray, scores: np.ndarray) -> np.ndarray | None:
        """The scores' worth of what competing events do to one row's risk. None where nothing competes."""
        return None

    def leading(self, values: np.ndarray) -> int:
        """The output that one row's explanation is of, unless another is asked for."""
        return 0

    def constants(self) -> dict[str, Any]:
        """What the calculator needs beside the link's name."""
        return {}

    def shifts(self, shift: float | np.ndarray) -> float | np.ndarray:
        """What a recalibration's `shift` adds to the scores."""
        return shift

    def labelled_risks(self, outcome: Outcome, values: np.ndarray) -> dict[str, float]:
        return dict(zip(outcome.levels, self.class_risks(values).tolist(), strict=False))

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
        return logistic(end) if self.gives_risks else end

    def from_limit(self, values: np.ndarray) -> np.ndarray:
        """The inverse of `limit`."""
        return log_odds(values) if self.gives_risks else values


class LogitLink(Link):
    task = "binary"
    name = "logit"
    has_event = True

    def suits(self, outcome: Outcome) -> bool:
        return len(outcome.levels) == 2

    def values(self, scores: np.ndarray) -> np.ndarray:
        return logistic(scores)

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

    def scores_of_mean(self, drawn: np.ndarray, weights: np.ndarray) -> np.ndarray:
        return self.centred(np.log(np.maximum(np.vecmat(weights, softmax(drawn)), _SMALLEST_RISK)))

    def centred(self, scores: np.ndarray) -> np.ndarray:
        """Among several classes only differences matter, so each is shown against their mean."""
        return scores - scores.mean(axis=-1, keepdims=True)

    def leading(self, values: np.ndarray) -> int:
        return int(values.argmax())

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


class IdentityLink(Link):
    task = "continuous"
    name = "identity"
    gives_risks = False

    def suits(self, outcome: Outcome) -> bool:
        return not outcome.levels

    def values(self, scores: np.ndarray) -> np.ndarray:
        return scores.copy()

    def scores_of_mean(self, drawn: np.ndarray, weights: np.ndarray) -> np.ndarray:
        return np.vecmat(weights, drawn)

    def columns(self, outcome: Outcome) -> list[str]:
        return ["prediction"]

    def targets(self, outcome: Outcome) -> tuple[str, ...]:
        return (outcome.title,)

    def scale(self, outcome: Outcome) -> str:
        return outcome.unit or f"units of {outcome.title}"


@dataclass(frozen=True, eq=False)
class SurvivalLink(Link):
    """Its values are the event's risk at each horizon, and then, where events compete, the risk of any of those."""

    task = "time-to-event"
    name = "survival"
    has_event = True

    horizons: tuple[float, ...] = ()
    baseline: BaselineHazard = field(
        default_factory=lambda: BaselineHazard(np.ones(1), np.ones((1, 1)), np.ones((1, 1)))
    )

    def fitted(self, outcome: Outcome, baseline: BaselineHazard | None) -> Link:
        if baseline is None or baseline.n_causes != len(outcome.levels) - 1:
            raise RiskglassError("A model of a time to an event needs a baseline hazard for each of its causes.")
        return SurvivalLink(outcome.horizons, baseline)

    def suits(self, outcome: Outcome) -> bool:
        return len(outcome.levels) > 1 and bool(outcome.horizons)

    def values(self, scores: np.ndarray) -> np.ndarray:
        risks = self.baseline.risks(scores, self.horizons)
        competing = [risks[..., 1:, :].sum(axis=-2)] if self.baseline.n_causes > 1 else []
        return np.concatenate([risks[..., 0, :], *competing], axis=-1)

    def scores_of_mean(self, drawn: np.ndarray, weights: np.ndarray) -> np.ndarray:
        """The mean scores, with the event's moved until the leading risk is the mean one: at once if none competes."""
        wanted, scores = _log_hazard(np.vecmat(weights, self.values(drawn))), np.vecmat(weights, drawn)
        for _ in range(STEPS_TO_THE_MEAN):
            scores[:, 0] += wanted - _log_hazard(self.values(scores))
        return scores

    def columns(self, outcome: Outcome) -> list[str]:
        kinds = ["risk", "competing_risk"] if len(outcome.levels) > 2 else ["risk"]
        return [kind + at for kind in kinds for at in ("", *(f"_at_{time:g}" for time in outcome.horizons[1:]))]

    def targets(self, outcome: Outcome) -> tuple[str, ...]:
        return tuple(
            f"{cause} by {time_text(time, outcome.time_unit)}"
            for cause in cause_names(outcome)
            for time in outcome.horizons
        )

    def scale(self, outcome: Outcome) -> str:
        return "log hazard ratio"

    def n_outputs(self, outcome: Outcome) -> int:
        return self.baseline.n_scores

    def n_intervals(self, outcome: Outcome) -> int:
        return 1

    def explained(self, scores: np.ndarray, output: int) -> np.ndarray:
        """The event's log hazard ratio. Where that changes with time, its mean up to the first horizon."""
        return scores[..., : self.baseline.n_shapes] @ self.baseline.mean_shapes(0, self.horizons[0])

    def through_competing(self, baseline: np.ndarray, scores: np.ndarray) -> np.ndarray | None:
        """Without it, the terms could add up to a higher hazard while the risk is lower than the baseline's."""
        if self.baseline.n_causes == 1:
            return None
        of_risks = _log_hazard(self.values(scores)) - _log_hazard(self.values(baseline))
        return self.shifts(of_risks - self.explained(scores - baseline, 0))

    def constants(self) -> dict[str, Any]:
        weights = self.baseline.mean_shapes(0, self.horizons[0])
        return self.baseline.arrays() | {
            "horizons": self.horizons,
            "meanShapes": weights,
            "steps": STEPS_TO_THE_MEAN,
            "largestLogRatio": LARGEST_LOG_RATIO,
        }

    def shifts(self, shift: float | np.ndarray) -> np.ndarray:
        """Of the event's log hazard alone."""
        return np.append(shift, np.zeros(self.baseline.n_scores - 1))

    def labelled_risks(self, outcome: Outcome, values: np.ndarray) -> dict[str, float]:
        return dict(zip(self.targets(outcome), values.tolist(), strict=True))

    def on_interval_scale(self, scores: np.ndarray) -> np.ndarray:
        return log_odds(self.values(scores)[..., :1])

    def from_limit(self, values: np.ndarray) -> np.ndarray:
        return log_odds(values[..., :1])


def _log_hazard(values: np.ndarray) -> np.ndarray:
    """The log cumulative hazard that would give the leading risk if nothing competed."""
    return np.log(-np.log1p(-np.clip(values[..., 0], _SMALLEST_RISK, _NEARLY_CERTAIN)))


def cause_names(outcome: Outcome) -> list[str]:
    """The event in words and, if there are any, the competing events taken together."""

    def is_telling(text: str) -> bool:
        return any(map(str.isalpha, text)) and text.casefold() not in _UNTELLING

    event, *competing = outcome.levels[1:]
    name = next(filter(is_telling, [event] if competing else [event, outcome.label or outcome.name]), "the event")
    if not competing:
        return [name]
    return [name, " or ".join(competing) if all(map(is_telling, competing)) else "a competing event"]


LINKS: dict[Task, Link] = {link.task: link for link in (LogitLink(), SoftmaxLink(), IdentityLink(), SurvivalLink())}
STEPS_TO_THE_MEAN = 20
_NEARLY_CERTAIN = 1 - 1e-9  # above which a risk has too few digits to give its hazard back
_UNTELLING = {"yes", "y", "true", "status", "event", "outcome", "cnsr", "cens", "censor", "censored", "delta"}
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
