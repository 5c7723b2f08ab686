"""An outcome that is a measurement."""

import numpy as np

from riskglass.data.audit.predictors import unlikely_outcome
from riskglass.data.io.cells import Cells
from riskglass.data.outcomes.base import OutcomeReader, ReadOutcome, TrainingTable
from riskglass.data.parsing.columns import TypedColumn
from riskglass.data.parsing.quantities import FEW_NUMBERS
from riskglass.data.schema import FEWEST_PATIENTS, Outcome
from riskglass.data.settings import ReadSettings
from riskglass.data.wording import OTHER_OUTCOME, count, quote
from riskglass.errors import DataError
from riskglass.findings import Finding
from riskglass.messages import Advice, Remedy

_FEWEST_TO_FIT = 2 * FEWEST_PATIENTS  # as many as the smallest binary cohort
_MAY_BE_CLASSES = 2 * FEW_NUMBERS  # different values


class ContinuousReader(OutcomeReader):
    task = "continuous"

    def prepare(self, column: TypedColumn) -> TypedColumn:
        if column.form != "number":
            message = f"The outcome {quote(column.name)} holds text, not a measurement: " + OTHER_OUTCOME + "."
            raise DataError(message, setting="outcome")
        return column

    def read(self, column: TypedColumn, table: TrainingTable) -> ReadOutcome:
        name = quote(column.name)
        if table.settings.event is not None:
            raise DataError(f"The outcome {name} is continuous, so it has no event. Name none.", setting="event")
        if (n_patients := int(table.patients.max()) + 1) < _FEWEST_TO_FIT:
            message = f"The outcome {name} is known for {count(n_patients, 'patient')}: too few to fit and validate."
            raise DataError(message, setting="outcome")
        message = f"The outcome {name} is continuous."
        if len(column.distinct) <= _MAY_BE_CLASSES:
            message += Advice("If its values are classes, give ", Remedy("data.task", "multiclass"), ".")
        findings = [Finding("outcome", "note", message), *unlikely_outcome(column, table.row_numbers)]
        return ReadOutcome(self.describe(column), column.values, findings)

    def conform(
        self, column: TypedColumn, cells: Cells, outcome: Outcome, settings: ReadSettings
    ) -> tuple[Cells, np.ndarray]:
        if column.form != "number":
            raise DataError(
                f"The outcome {quote(column.name)} should hold numbers, as it did when the model was fitted."
            )
        return cells, column.values.copy()
