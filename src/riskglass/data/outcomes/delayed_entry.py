"""Tables in which a row's follow-up does not begin at time 0. They are refused, as every risk set would be wrong."""

import numpy as np

from riskglass.data.outcomes.base import TrainingTable
from riskglass.data.parsing.columns import TypedColumn
from riskglass.data.parsing.names import names_entry_time
from riskglass.data.schema import FEWEST_PATIENTS
from riskglass.data.wording import quote
from riskglass.errors import DataError
from riskglass.messages import Advice, Remedy

_NEARLY_ALL = 0.9  # of rows, which leaves room for gaps between intervals, and for slips


def refuse_delayed_entry(end: TypedColumn, table: TrainingTable) -> None:
    """Leaving the column of starts out does not mend such a table, so every column is looked at."""
    order = np.lexsort((end.values, table.patients))
    is_same_patient = np.diff(table.patients[order]) == 0
    later, earlier = order[1:][is_same_patient], order[:-1][is_same_patient]
    for column in table.columns.values():
        if column.form != end.form or column.name in (end.name, table.settings.outcome):
            continue
        starts = column.values[later]
        continues = (starts == end.values[earlier]) & (starts < end.values[later])
        if continues.sum() >= max(FEWEST_PATIENTS, _NEARLY_ALL * len(later)):
            raise DataError(
                f"The table has start-stop rows, which riskglass does not model: {quote(column.name)} takes up where "
                f"{quote(end.name)} ended in the patient's row before. Give one row for each patient, with the values "
                "at the start, and the time and status at the end of follow-up.",
                column=column.name,
                setting="time",
            )
        if column.name not in table.settings.include and _holds_entry_times(column, end):
            raise DataError(
                f"{quote(column.name)} seems to be when each row's follow-up began, as with late entry or start-stop "
                "rows, which riskglass does not model. Give one row for each patient, with the time from when the "
                "predictors were measured."
                + Advice(f"If {quote(end.name)} is that time, give ", Remedy("data.include", [column.name]), "."),
                column=column.name,
                setting="time",
            )


def _holds_entry_times(column: TypedColumn, end: TypedColumn) -> bool:
    if column.form != "number" or not names_entry_time(column.name, end.name):
        return False
    return bool((column.values > 0).any() and np.mean(column.values <= end.values) >= _NEARLY_ALL)
