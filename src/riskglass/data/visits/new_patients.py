"""New patients' visits, joined as they were in a saved model's study."""

from collections.abc import Collection

import numpy as np
import pandas as pd

from riskglass.data.audit.patients import find_patients
from riskglass.data.io.cells import Cells
from riskglass.data.io.redcap_export import event_columns
from riskglass.data.outcomes.choice import outcome_columns
from riskglass.data.parsing.infer_types import TypeReader
from riskglass.data.schema import Schema
from riskglass.data.settings import ReadSettings
from riskglass.data.visits.choice import earlier_visits
from riskglass.data.visits.joining import Join
from riskglass.data.visits.table import VisitTable
from riskglass.data.wording import find_name, listing, match_name, quote
from riskglass.errors import DataError
from riskglass.messages import Advice, Hint, Message, Remedy


def of_model(settings: ReadSettings, schema: Schema) -> ReadSettings:
    """A model's settings leave the outcome and the patient to its schema."""
    roles = {"outcome": settings.outcome or schema.outcome.name, "patient": settings.patient or schema.patient}
    return settings.model_copy(update=roles)


def as_in_study(cells: Cells, settings: ReadSettings, needed: Collection[str]) -> Cells:
    """One row for each patient, with the outcome if that is `needed`. A table that has no visits stays as it is."""
    if settings.predictor_visit is None or settings.keep_visits:
        return cells
    column = match_name(settings.visit or "", cells.names) or event_columns(cells.names).leading
    if column is None:
        _refuse_unnamed_visits(cells, settings)
        return cells
    table = VisitTable(cells, settings, column, _named_patients(cells, settings))
    start = table.find(settings.predictor_visit, "predictor_visit")
    is_validation = settings.outcome in needed
    if len(table.visits) == 1 and table.n_patients == len(table.patients):
        if is_validation:
            _refuse_copy(cells, settings, needed)
        return cells
    if not _patient_columns(cells, settings):
        raise DataError(
            f"The table has several visits in {quote(column)}, but no column {listing(settings.patient_columns)} "
            "to say whose they are. Add it, or give one row for each patient.",
            setting="patient",
        )
    if is_validation and settings.outcome_visit is None:
        message = Message("Name the visit that gives the outcome", Hint(Remedy("data.outcome_visit")), ".")
        raise DataError(message, setting="outcome_visit")
    end = table.find(settings.outcome_visit or "", "outcome_visit") if is_validation else None
    outcomes = [find_name(name, cells.names) for name in outcome_columns(settings)] if end else []
    earlier = earlier_visits(table, start, end, list(filter(None, map(table.match, settings.earlier_visits or ()))))
    carried = [name for name in settings.carry_forward if name in needed]
    join = Join(table, start, end, outcomes, earlier, carried)
    return join.cells() if is_validation else join.cells_of_everyone(needed)


def _refuse_unnamed_visits(cells: Cells, settings: ReadSettings) -> None:
    """Otherwise a later visit would pass for the predictors' one."""
    codes = pd.DataFrame(
        {name: np.where(cells[name].filled, cells[name].values, np.nan) for name in _patient_columns(cells, settings)}
    )
    if codes.dropna().duplicated().any():
        raise DataError(
            f"The model takes its values from the visit {quote(settings.predictor_visit)}. The table has several rows "
            "for a patient, but no column that says which visit each records. Give one row for each patient."
            + Advice("Or name that column as ", Remedy("data.visit"), ".")
            + Advice("If every row is of that visit, give ", Remedy("data.keep_visits", True), "."),
            setting="visit",
        )


def _refuse_copy(cells: Cells, settings: ReadSettings, needed: Collection[str]) -> None:
    """With one visit, the copy that `with_earlier_outcome` made is the outcome itself."""
    outcome = cells[settings.outcome or ""]
    for raw in cells.columns:
        if raw.name in needed and raw is not outcome and raw.values is outcome.values:
            raise DataError(
                f"The model needs {quote(raw.name)}. Add that column, or the rows of the visit "
                f"{quote(settings.outcome_visit)}.",
                column=raw.name,
            )


def _patient_columns(cells: Cells, settings: ReadSettings) -> list[str]:
    """As the table spells them, or none if it lacks one."""
    names = [match for name in settings.patient_columns if (match := match_name(name, cells.names))]
    return names if len(names) == len(settings.patient_columns) else []


def _named_patients(cells: Cells, settings: ReadSettings) -> np.ndarray:
    if not (names := _patient_columns(cells, settings)):
        return np.arange(len(cells.row_numbers))
    columns = [TypeReader(cells, settings).type(cells[name]) for name in names]
    named = settings.model_copy(update={"patient": tuple(names), "matched_sets": None})
    return find_patients(columns, (), (), None, named, cells.row_numbers).codes
