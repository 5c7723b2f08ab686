"""The held-out rows worth a second look: those that a model missed, and those on which two models disagree.

All of it is patient-level, and from the first repeat.
"""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cached_property
from itertools import combinations

import numpy as np
import pandas as pd

from riskglass.data.conform.new_patients import Conformed
from riskglass.errors import RiskglassError
from riskglass.model.explain.explanation import Explanation
from riskglass.model.model import Model
from riskglass.study.evaluation.mistakes import Verdicts, judge
from riskglass.study.evaluation.outcomes.registry import evaluation_of
from riskglass.study.results import Analysis, ModelResult, Study


@dataclass(frozen=True, eq=False)
class Cases:
    """One model's held-out rows. A `case` is a position among them."""

    analysis: Analysis
    result: ModelResult
    title: str
    _models: dict[int, Model | None] = field(default_factory=dict)

    @cached_property
    def verdicts(self) -> Verdicts:
        return judge(self.analysis.cohort, self.result.held_out)

    @cached_property
    def row_numbers(self) -> np.ndarray:
        return self.analysis.cohort.row_numbers[self.verdicts.rows]

    @cached_property
    def missed(self) -> np.ndarray:
        """From the worst miss down."""
        order = np.argsort(-np.abs(self.verdicts.error), kind="stable")
        return order[self.verdicts.missed[order]]

    def explain(self, cases: np.ndarray, target: str | None = None) -> dict[int, tuple[Model, Explanation]]:
        """Each case by the model that had not seen it, unless that lacks a class or has too many variables."""
        cohort, found = self.analysis.cohort, dict[int, tuple[Model, Explanation]]()
        for split in np.unique(self.verdicts.splits[cases]).tolist():
            fitted, own = self.result.model_of(split), cases[self.verdicts.splits[cases] == split]
            if split not in self._models:
                self._models[split] = fitted.build()
            if (model := self._models[split]) is None:
                continue
            columns = [cohort.names.index(variable.name) for variable in model.schema.variables]
            matrix = fitted.preprocessing.encode(cohort, self.verdicts.rows[own])[:, columns]
            with suppress(RiskglassError):
                explanations = model.explain_each(Conformed.of_matrix(matrix, self.row_numbers[own]), target)
                found |= {case: (model, each) for case, each in zip(own.tolist(), explanations, strict=True)}
        return found

    def to_frame(self, cases: np.ndarray) -> pd.DataFrame:
        """Columns row, patient (if there is one), observed, predicted and, for classes, risk.

        The risk is the event's, or of several classes that of the one predicted.
        """
        cohort, verdicts = self.analysis.cohort, self.verdicts
        rows, observed = verdicts.rows[cases], verdicts.observed[cases]
        levels = np.array(evaluation_of(cohort).class_names(cohort.schema.outcome), object)
        columns = {"row": self.row_numbers[cases]}
        if (labels := cohort.patient_labels(rows)) is not None:
            columns["patient"] = labels.array
        if not len(levels):
            return pd.DataFrame(columns | {"observed": observed, "predicted": verdicts.decisions[cases]})
        columns |= {"observed": levels[observed], "predicted": levels[verdicts.decisions[cases]]}
        risks = verdicts.predictions[cases]
        return pd.DataFrame(columns | {"risk": risks if risks.ndim == 1 else risks.max(axis=1)})

    def with_values(self, cases: np.ndarray) -> pd.DataFrame:
        values = self.analysis.cohort.predictors.iloc[self.verdicts.rows[cases]].reset_index(drop=True)
        return pd.concat([self.to_frame(cases), values], axis=1)


@dataclass(frozen=True, eq=False)
class Disagreement:
    """`cases` is (2, rows): each model's position for the rows on which they disagree, the widest gap first."""

    models: tuple[Cases, Cases]
    cases: np.ndarray

    def to_frame(self) -> pd.DataFrame:
        first, second = (own.to_frame(cases) for own, cases in zip(self.models, self.cases, strict=True))
        said = [name for name in ("predicted", "risk") if name in first]
        parts = [
            frame[said].assign(model=own.title)[["model", *said]].add_suffix(suffix)
            for own, frame, suffix in zip(self.models, (first, second), ("_a", "_b"), strict=True)
        ]
        return pd.concat([first.drop(columns=said), *parts], axis=1)


def primary_cases(study: Study) -> list[Cases]:
    return [_cases(study, analysis, analysis.primary) for analysis in study.analyses]


def disagreements(study: Study, primaries: list[Cases]) -> Iterator[Disagreement]:
    """The first model against each other model, then against itself with each other set of variables."""
    for first in primaries:
        for result in list(first.analysis.models.values())[1:]:
            yield _disagreement(first, _cases(study, first.analysis, result))
    for first, second in combinations(primaries, 2):
        if first.analysis.contrast == second.analysis.contrast:
            yield _disagreement(first, second)


def _cases(study: Study, analysis: Analysis, result: ModelResult) -> Cases:
    return Cases(analysis, result, f"{result.title}, {analysis.name}" if len(study.analyses) > 1 else result.title)


def _disagreement(first: Cases, second: Cases) -> Disagreement:
    """Classes that differ, or the largest gaps between two continuous predictions."""
    _, a, b = np.intersect1d(first.row_numbers, second.row_numbers, return_indices=True)
    gaps = np.abs(first.verdicts.predictions[a] - second.verdicts.predictions[b])
    gaps = gaps if gaps.ndim == 1 else gaps.max(axis=1)
    evaluation = evaluation_of(first.analysis.cohort)
    differs = evaluation.disagree(first.verdicts.decisions[a], second.verdicts.decisions[b], gaps)
    order = np.argsort(-gaps, kind="stable")
    return Disagreement((first, second), np.array([a, b])[:, order[differs[order]]])
