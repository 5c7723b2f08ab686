"""A fitted model that takes raw values, with what is known about how far to trust it."""

from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Any, Self

import numpy as np
import pandas as pd
import pyarrow as pa

from riskglass.data.cohort import Cohort
from riskglass.data.conforming import Conformed, conform
from riskglass.data.row_warnings import RowWarning, join_warnings
from riskglass.data.schema import Schema, Task
from riskglass.data.settings import ReadSettings
from riskglass.data.wording import find_name
from riskglass.errors import DataError, RiskglassError
from riskglass.model.attribution import Attribution, Reasons, attribute, reasons_by_row
from riskglass.model.explanation import Explanation
from riskglass.model.intervals import prediction_interval, stacked_interval
from riskglass.model.provenance import Provenance
from riskglass.model.reference import Reference
from riskglass.model.rule_scorer import RuleScorer
from riskglass.model.scorer import FEW_ROWS, Scorer, Stack, to_predictions
from riskglass.stats.estimate import Estimate

Limits = tuple[np.ndarray, np.ndarray]
SIMULATED = "The model was fitted on simulated data."
_TEXT = pd.StringDtype("pyarrow", np.nan)
_MOST_STACKED = 2**24  # numbers in the refits. A stack copies them, and larger refits gain little by it.


@dataclass(frozen=True, eq=False, repr=False)
class Model:
    """A `source` is a path, a data frame, a dict for one patient, a list of dicts, or the result of `conform`.

    A model never changes, and several threads may use one at once.

    Attributes
    ----------
    name : str
        The method's name in the catalogue, such as "ebm".
    refits : tuple of Scorer
        Fitted on resampled patients. With two or more, risks have 95% intervals.
    threshold, threshold_reason
        A binary model predicts the event at this risk or more. Without one it gives risks alone.
    performance : dict of Estimate
        Validated measures by name. Empty for a model that has not been validated.
    error_range : (float, float) or None
        Added to a continuous prediction, it gives the 95% prediction interval.
    reference : Reference or None
        Summaries of the training patients, for charts and Shapley values.
    """

    name: str
    schema: Schema
    scorer: Scorer
    refits: tuple[Scorer, ...] = ()
    threshold: float | None = None
    threshold_reason: str = ""
    performance: dict[str, Estimate] = field(default_factory=dict)
    error_range: tuple[float, float] | None = None
    provenance: Provenance = field(default_factory=Provenance)
    settings: ReadSettings = field(default_factory=ReadSettings)
    reference: Reference | None = None

    def __post_init__(self) -> None:
        object.__setattr__(self, "refits", tuple(self.refits))
        _check_schema(self.schema)
        if not all(type(own) is type(self.scorer) and own.fits(self.schema) for own in (self.scorer, *self.refits)):
            raise RiskglassError(
                "The scorer and its refits must be of one kind, with the schema's variables, levels and classes."
            )
        if self.threshold is not None and not (self.task == "binary" and 0 <= self.threshold <= 1):
            raise RiskglassError(
                f"The threshold is {self.threshold}. It must be a risk from 0 to 1, of a binary outcome."
            )
        if self.error_range and not (self.task == "continuous" and self.error_range[0] <= self.error_range[1]):
            raise RiskglassError("An error range runs from low to high, and belongs to a continuous outcome.")
        if self.reference is not None and not self.reference.fits(self.schema):
            raise RiskglassError("The reference ranges are not those of the model's variables and classes.")

    @property
    def task(self) -> Task:
        return self.schema.outcome.task

    @property
    def classes(self) -> tuple[str, ...]:
        return self.schema.outcome.levels

    @property
    def holds_rows(self) -> bool:
        """Whether patients' rows are part of the model, so that it must not be shared."""
        return self.scorer.holds_rows

    def view(self, cohort: Cohort) -> Cohort:
        """The cohort with the model's own variables alone, which are fewer after selection."""
        names = [variable.name for variable in self.schema.variables]
        return cohort if names == cohort.names else cohort.with_variables(names)

    def conform(self, source: Any) -> Conformed:
        """Read and check new patients' values. The result has the reader's findings, and is itself a source."""
        conformed = source if isinstance(source, Conformed) else conform(source, self.schema, self.settings)
        if not self.provenance.simulated:
            return conformed
        mark = RowWarning("simulated", None, SIMULATED)
        warnings = [own if mark in own else (mark, *own) for own in conformed.warnings]
        return replace(conformed, warnings=warnings)

    def predict(self, source: Any) -> pd.DataFrame:
        """One row for each input row, in order, ending with `prediction` and `warnings`.

        Before those come `risk`, or `risk_<class>` for each of several classes. A column that has an interval is
        followed by its `_low` and `_high`.
        """
        conformed = self.conform(source)
        predictions, limits = self.predictions(conformed.matrix), self.limits(conformed.matrix)
        names = {"binary": ["risk"], "continuous": ["prediction"]}.get(self.task, [f"risk_{c}" for c in self.classes])
        parts = np.reshape([predictions, *(limits or ())], (3 if limits else 1, len(predictions), len(names)))
        columns: dict[str, Any] = {
            name + suffix: part[:, place]
            for place, name in enumerate(names)
            for suffix, part in zip(("", "_low", "_high"), parts, strict=False)
        }
        if (decisions := self._decisions(predictions)) is not None:
            columns["prediction"] = _texts(pa.array(self.classes, pa.large_string()).take(decisions))
        if isinstance(self.scorer, RuleScorer):
            columns["rules"] = self.scorer.fired_numbers(conformed.matrix)
        columns["warnings"] = _texts(
            pa.array([join_warnings(own) if own else "" for own in conformed.warnings], pa.large_string())
        )
        index = source.index if isinstance(source, pd.DataFrame) and len(source) == len(predictions) else None
        return conformed.aligned(pd.DataFrame(columns, index, copy=False))

    def risk(self, source: Any) -> Any:
        """Risks alone, without warnings: (rows,) or (rows, classes), less the first axis for a dict of one patient."""
        if self.task == "continuous":
            raise RiskglassError(f"{self.schema.outcome.name!r} is continuous, so it has no risk. Use predict.")
        conformed = self.conform(source)
        risks = conformed.aligned(self.predictions(conformed.matrix))
        return risks[0] if isinstance(source, dict) and len(risks) == 1 else risks

    def predictions(self, matrix: np.ndarray) -> np.ndarray:
        """Risks or values for rows that are conformed already."""
        return to_predictions(self.scorer.scores(matrix), self.task)

    def limits(self, matrix: np.ndarray) -> Limits | None:
        """The 95% interval of each risk, or of each patient's continuous outcome, shaped like `predictions`."""
        if self.task == "continuous":
            values = self.predictions(matrix)
            return None if self.error_range is None else (values + self.error_range[0], values + self.error_range[1])
        if len(self.refits) < 2:
            return None
        if 0 < len(matrix) <= FEW_ROWS and self._stack is not None:
            return stacked_interval(self.scorer, self._stack, matrix, self.task)
        return prediction_interval(self.scorer, self.refits, matrix, self.task)

    @cached_property
    def _stack(self) -> Stack | None:
        size = sum(array.size for refit in self.refits for array in refit.arrays().values())
        return self.scorer.stack(self.refits) if size <= _MOST_STACKED else None

    def attribute(self, matrix: np.ndarray) -> Attribution:
        """Each term's contribution, for rows that are conformed already."""
        return attribute(self.scorer, matrix, self.task, self.reference)

    def explain(self, patient: Any, target: str | None = None) -> Explanation:
        """The reasons for one patient's prediction. Of several classes it explains `target`, or else the likeliest."""
        conformed = self.conform(patient)
        if len(conformed.matrix) != 1:
            raise DataError(f"There are {len(conformed.matrix)} rows. Give one patient, or use explain_each.")
        return self.explain_each(conformed, target)[0]

    def explain_each(self, source: Any, target: str | None = None) -> list[Explanation]:
        """An explanation for each row of `source`."""
        if target is not None and self.task != "multiclass":
            raise RiskglassError("Only a model of several classes has a class to choose. Leave out --class (`target`).")
        name = None if target is None else find_name(str(target), self.classes, noun="class name")
        chosen = None if name is None else self.classes.index(name)
        conformed = self.conform(source)
        predictions, limits = self.predictions(conformed.matrix), self.limits(conformed.matrix)
        decisions = self._decisions(predictions)
        all_reasons = reasons_by_row(self.scorer, self.schema, conformed.matrix, self.reference)

        def explain_row(row: int, reasons: Reasons) -> Explanation:
            output = int(predictions[row].argmax()) if chosen is None else chosen
            prediction, *interval = (float(np.ravel(part[row])[output]) for part in (predictions, *(limits or ())))
            target, scale = self._target_and_scale(output)
            risks = [1 - prediction, prediction] if self.task == "binary" else np.ravel(predictions[row]).tolist()
            return Explanation(
                task=self.task,
                target=target,
                terms=reasons.titles,
                values=reasons.values,
                contributions=reasons.contributions[:, output],
                baseline=float(reasons.baseline[output]),
                scale="risk" if reasons.in_risk else scale,
                method=reasons.method,
                prediction=prediction,
                low=min(interval, default=None),
                high=max(interval, default=None),
                decision=None if decisions is None else self.classes[decisions[row]],
                risks=dict(zip(self.classes, risks, strict=False)),
                warnings=join_warnings(conformed.warnings[row]),
                calibration=None if reasons.calibration is None else float(reasons.calibration[output]),
                row=conformed.matrix[row].copy(),
                variables=reasons.terms,
                rules=reasons.rules,
            )

        return [explain_row(row, reasons) for row, reasons in enumerate(all_reasons)]

    def recalibrated(self, slope: float = 1.0, shift: float | np.ndarray = 0.0, reason: str = "") -> Self:
        """A new model whose scores are `slope * scores + shift`. It has no performance until it is validated."""
        if not (0 < slope < np.inf and np.isfinite(shift).all()):
            raise RiskglassError(
                f"Cannot recalibrate with a slope of {slope:g}. It must be above 0, with a finite shift."
            )
        shifts = ", ".join(f"{value:.4g}" for value in np.ravel(shift))
        changes = (
            *self.provenance.changes,
            f"Recalibrated with slope {slope:.4g} and shift {shifts}. {reason}".strip(),
        )
        return replace(
            self,
            scorer=self.scorer.rescaled(slope, shift),
            refits=tuple(refit.rescaled(slope, shift) for refit in self.refits),
            performance={},
            error_range=None,
            provenance=self.provenance.model_copy(update={"design": "", "optimistic": False, "changes": changes}),
        )

    def save(self, path: str | Path, patient_level: bool = False) -> None:
        """A model that `holds_rows` is saved only with `patient_level`."""
        from riskglass.model.file import save_model

        save_model(self, path, patient_level)

    def _decisions(self, predictions: np.ndarray) -> np.ndarray | None:
        """Each row's predicted class, as a position in `classes`."""
        if self.task == "multiclass":
            return predictions.argmax(axis=1)
        return None if self.threshold is None else (predictions >= self.threshold).astype(np.intp)

    def _target_and_scale(self, output: int) -> tuple[str, str]:
        outcome = self.schema.outcome
        if self.task == "continuous":
            return outcome.title, outcome.unit or f"units of {outcome.title}"
        if self.task == "binary":
            return self.classes[1], "log-odds"
        return self.classes[output], "log-odds against the average class"

    def __repr__(self) -> str:
        outcome = self.schema.outcome
        event = "" if outcome.event is None else f" = {outcome.event}"
        return f"<Model {self.name}: {outcome.name}{event}, from {len(self.schema.variables)} variables>"

    def _repr_html_(self) -> str:
        from riskglass.report.notebook import model_html

        return model_html(self)


def _texts(texts: pa.Array) -> pd.arrays.ArrowStringArray:
    """A frame's column of text. Left to pandas, a look at each cell's type takes as long as the scoring."""
    return pd.arrays.ArrowStringArray(texts, dtype=_TEXT)


def _check_schema(schema: Schema) -> None:
    n_classes = len(schema.outcome.levels)
    if not {"continuous": n_classes == 0, "binary": n_classes == 2, "multiclass": n_classes > 2}[schema.outcome.task]:
        raise RiskglassError(f"A {schema.outcome.task} outcome cannot have {n_classes} classes.")
    if len({variable.name for variable in schema.variables}) < len(schema.variables):
        raise RiskglassError("Two variables have the same name.")
    if any(bool(variable.levels) == (variable.kind == "numeric") for variable in schema.variables):
        raise RiskglassError("A category needs levels, and a number has none.")
    for column in (*schema.variables, schema.outcome):
        if len(set(column.levels)) < len(column.levels) or len(column.codes) not in (0, len(column.levels)):
            raise RiskglassError(f"The levels of {column.name!r} repeat, or do not match its codes.")
