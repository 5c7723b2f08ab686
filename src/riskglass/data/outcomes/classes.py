"""What the outcomes that are classes share: enough patients in each, and matching a new cohort's to a model's."""

import re

import numpy as np

from riskglass.data.conform.new_values import known_positions
from riskglass.data.io import limits
from riskglass.data.io.cells import Cells
from riskglass.data.outcomes.base import IF_MEASUREMENT, OutcomeReader, TrainingTable
from riskglass.data.parsing.categories import recode_example
from riskglass.data.parsing.columns import TypedColumn
from riskglass.data.schema import FEWEST_PATIENTS, Outcome
from riskglass.data.settings import ReadSettings
from riskglass.data.wording import OTHER_OUTCOME, count, listing, quote, row_list
from riskglass.errors import DataError
from riskglass.findings import Finding
from riskglass.messages import Advice, Remedy

FEW_IN_CLASS = 20  # patients; with fewer, a class's sensitivity is uncertain by more than 20 points either way


class ClassReader(OutcomeReader):
    def prepare(self, column: TypedColumn) -> TypedColumn:
        column = column.as_categories()
        if len(column.levels) > limits.CLASSES:
            raise DataError(
                f"The outcome {quote(column.name)} has {len(column.levels):,} different values, and the limit is "
                f"{limits.CLASSES} classes. Group the values, or " + OTHER_OUTCOME + ".",
                setting="outcome",
            )
        return column

    def conform(
        self, column: TypedColumn, cells: Cells, outcome: Outcome, settings: ReadSettings
    ) -> tuple[Cells, np.ndarray]:
        column, name = column.as_categories(), quote(column.name)
        members = outcome.members or tuple((level,) for level in outcome.levels)
        classes = [member for group in members for member in group]
        class_of = np.array([*(place for place, group in enumerate(members) for _ in group), -1])
        positions = class_of[known_positions(column, classes, outcome)]
        values = positions[column.positions]
        is_unknown = values < 0
        if (positions >= 0).all():
            return cells, values
        # Only a contrast leaves classes out on purpose.
        if not outcome.members or is_unknown.all():
            raise DataError(
                f"The outcome {name} has {listing(column.levels)}, but the model's classes are {listing(classes)}."
                + Advice("Say which class each is, as in ", recode_example(column.name, column.levels), "."),
                column=column.name,
                setting="recode",
            )
        message = f"Left out {count(is_unknown.sum(), 'row')} whose {name} is in neither class of the model."
        cells = cells.without(is_unknown, "in neither class of the contrast")
        return cells.noting(Finding("other-class", "warning", message)), values[~is_unknown]


def has_numbers_as_classes(column: TypedColumn) -> bool:
    return all(re.fullmatch(r"-?[\d.]+", level) for level in column.levels)


def check_class_sizes(column: TypedColumn, table: TrainingTable) -> list[Finding]:
    """Refuse a class that is too small to fit, and warn of any that is too small to trust."""
    sizes = column.patients_by_level(table.patients)
    if sizes.min() < FEWEST_PATIENTS:
        raise DataError(_too_small(column, sizes, table.row_numbers), column=column.name, setting="outcome")
    rare = [f"{quote(column.levels[level])} ({sizes[level]})" for level in np.flatnonzero(sizes < FEW_IN_CLASS)]
    message = (
        f"Fewer than {FEW_IN_CLASS} patients have {quote(column.name)} = {', '.join(rare)}. "
        "Whatever the model says of so small a class is very uncertain."
    )
    return [Finding("rare-class", "warning", message)] if rare else []


def _too_small(column: TypedColumn, sizes: np.ndarray, row_numbers: np.ndarray) -> str:
    rarest = int(np.argmin(sizes))
    level = column.levels[rarest]
    message = (
        f"Only {count(sizes[rarest], 'patient')} {'has' if sizes[rarest] == 1 else 'have'} {quote(column.name)} = "
        f"{quote(level)} ({row_list(row_numbers[column.values == rarest])}): too few to fit and validate a model. "
        f"Each class needs at least {FEWEST_PATIENTS} patients, and many more for a model that can be trusted."
    )
    if len(sizes) == 2:
        return message
    merge, drop = Remedy("data.recode", {level: ...}, column.name), Remedy("data.missing", [level], column.name)
    message += Advice("Join it to another class with ", merge, ", or leave those rows out with ", drop, ".")
    return message + IF_MEASUREMENT if has_numbers_as_classes(column) else message
