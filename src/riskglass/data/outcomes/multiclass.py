"""An outcome of three or more classes in no order."""

from riskglass.data.outcomes.base import ReadOutcome, TrainingTable
from riskglass.data.outcomes.binary import BinaryReader
from riskglass.data.outcomes.classes import ClassReader, check_class_sizes, has_numbers_as_classes
from riskglass.data.parsing.columns import TypedColumn
from riskglass.data.wording import listing, quote
from riskglass.errors import DataError
from riskglass.findings import Finding
from riskglass.messages import Advice, Remedy


class MulticlassReader(ClassReader):
    task = "multiclass"

    def read(self, column: TypedColumn, table: TrainingTable) -> ReadOutcome:
        if len(column.levels) == 2:
            return BinaryReader().read(column, table)
        warnings = check_class_sizes(column, table)
        if table.settings.event is not None:
            advice = Advice("Name none, or give ", Remedy("data.task", "binary"), ".")
            raise DataError("A multiclass outcome has no event." + advice, setting="event")
        message = f"The outcome {quote(column.name)} has {len(column.levels)} classes: {listing(column.levels)}."
        if has_numbers_as_classes(column):
            message += Advice("If it is a measurement, give ", Remedy("data.task", "continuous"), ".")
        outcome = self.describe(column, levels=tuple(column.levels), codes=tuple(column.codes))
        return ReadOutcome(outcome, column.positions, [Finding("outcome", "note", message), *warnings])
