"""What the reader of each kind of outcome does."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, ClassVar, NamedTuple

import numpy as np

from riskglass.data.io.cells import Cells
from riskglass.data.parsing.columns import TypedColumn
from riskglass.data.schema import Outcome, Task
from riskglass.data.settings import ReadSettings
from riskglass.findings import Finding
from riskglass.messages import Advice, Remedy

IF_MEASUREMENT = Advice("If the outcome is a measurement, give ", Remedy("data.task", "continuous"), ".")


@dataclass(frozen=True, eq=False)
class TrainingTable:
    """The rows that have an outcome."""

    columns: Mapping[str, TypedColumn]
    settings: ReadSettings
    patients: np.ndarray
    row_numbers: np.ndarray


class ReadOutcome(NamedTuple):
    outcome: Outcome
    values: np.ndarray
    findings: list[Finding]


class OutcomeReader(ABC):
    task: ClassVar[Task]

    def columns(self, settings: ReadSettings) -> tuple[str, ...]:
        """The columns that make up the outcome, and so are no predictors."""
        return (settings.outcome,) if settings.outcome else ()

    @abstractmethod
    def prepare(self, column: TypedColumn) -> TypedColumn:
        """The column as numbers or as categories, whichever the audit should compare the predictors with."""

    @abstractmethod
    def read(self, column: TypedColumn, table: TrainingTable) -> ReadOutcome:
        """Describe a training table's outcome, from the prepared column, and give each row's value."""

    @abstractmethod
    def conform(
        self, column: TypedColumn, cells: Cells, outcome: Outcome, settings: ReadSettings
    ) -> tuple[Cells, np.ndarray]:
        """A new cohort's rows that have one of a fitted model's outcomes, and each one's value."""

    def describe(self, column: TypedColumn, **details: Any) -> Outcome:
        details = {"aliases": column.aliases} | details
        return Outcome(name=column.name, label=column.codebook.label, unit=column.unit, task=self.task, **details)
