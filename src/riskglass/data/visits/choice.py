"""Whether a table is one of visits, and which of them a study takes its values from."""

from collections.abc import Callable, Collection
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import pandas as pd

from riskglass.data.audit.patients import Patients
from riskglass.data.io.cells import Cells, RawColumn
from riskglass.data.io.redcap_export import event_columns
from riskglass.data.outcomes.choice import outcome_columns
from riskglass.data.parsing.infer_types import TypeReader
from riskglass.data.schema import FEWEST_PATIENTS, one_or_several
from riskglass.data.settings import ReadSettings
from riskglass.data.visits.asking import which_came_before, which_of_two_rows, which_visits
from riskglass.data.visits.joining import Join
from riskglass.data.visits.order import opening_place
from riskglass.data.visits.table import VisitTable
from riskglass.data.wording import find_name, listing, match_name, quote
from riskglass.errors import DataError
from riskglass.findings import Finding
from riskglass.messages import Advice, Hint, Message, Remedy
from riskglass.questions import Question

_MOST_VISITS = 100  # a column with more values holds dates or measurements, and no schedule of visits
_FIRST_ROWS = 1_000  # enough to show that a column has more
_PER_COLUMN = ("missing", "not_missing", "kinds", "levels", "recode", "units")


class ByPatient(NamedTuple):
    """Where there are `questions`, the cells follow their likeliest answers and the settings are as they were."""

    cells: Cells
    settings: ReadSettings
    questions: list[Question]


def with_earlier_outcome(cells: Cells, settings: ReadSettings, needed: Collection[str] = ()) -> Cells:
    """Adds a copy of the outcome's column, for its value at the predictors' visit, such as "weight at baseline"."""
    outcome = match_name(settings.outcome or "", cells.names)
    has_visits = settings.visit is None or match_name(settings.visit, cells.names)
    if not (outcome and has_visits and settings.predictor_visit) or settings.keep_visits:
        return cells
    name = _earlier_name(outcome, settings, needed)
    if name in cells.names or settings.outcome_visit == settings.predictor_visit:
        return cells
    raw = cells[outcome]
    label = raw.codebook.label and f"{raw.codebook.label} at {_spoken(settings)}"
    return replace(
        cells, columns=[*cells.columns, replace(raw, name=name, codebook=replace(raw.codebook, label=label))]
    )


def _spoken(settings: ReadSettings) -> str:
    visit = settings.predictor_visit or ""
    return f"visit {visit}" if visit.isdigit() else visit


def _earlier_name(outcome: str, settings: ReadSettings, needed: Collection[str] = ()) -> str:
    """A saved model keeps its own name for it, where the new table calls the visit something else."""
    usual = f"{outcome} at {_spoken(settings)}"
    return usual if usual in needed else next((name for name in needed if name.startswith(f"{outcome} at ")), usual)


def one_row_each(cells: Cells, settings: ReadSettings, patients_of: Callable[[], Patients]) -> ByPatient:
    """A study's cells with one row for each patient, if the settings or the table call for that."""
    is_asked_for = bool(settings.visit or settings.predictor_visit or settings.outcome_visit)
    can_choose = bool(settings.outcome or settings.predictor_visit)
    columns = _possible_visit_columns(cells, settings) if can_choose and not settings.keep_visits else []
    if not columns:
        if is_asked_for and can_choose and not settings.keep_visits:
            message = Message("Name the column that says which visit a row records", Hint(Remedy("data.visit")), ".")
            raise DataError(message, setting="visit")
        return ByPatient(cells, settings, [])
    patients = patients_of()
    if not patients.repeat:
        if is_asked_for and not patients.columns:
            message = Message("To join visits, name the column that says whose row it is", Hint(Remedy("data.patient")))
            raise DataError(message + ".", setting="patient")
        if not is_asked_for:
            return ByPatient(cells, settings, [])
    tables = [VisitTable(cells, settings, column, patients.codes) for column in columns]
    if not is_asked_for:
        tables = list(filter(_needs_joining, tables))
    if not tables:
        return ByPatient(cells, settings, [])
    if patients.questions:  # a join would hide the evidence for them
        raise DataError.asking(*patients.questions)
    found = _joined(max(tables, key=_n_patient_visits))
    # Once each patient has one row, nothing would show which column held the rows together.
    patient = {"patient": one_or_several(patients.columns), "patient_pattern": patients.pattern}
    return found._replace(settings=found.settings.model_copy(update=patient))


def _possible_visit_columns(cells: Cells, settings: ReadSettings) -> list[str]:
    if settings.visit:
        return [find_name(settings.visit, cells.names, "given for visit", key="visit")]
    if redcap := event_columns(cells.names).leading:
        return [redcap]
    if not settings.outcome:
        return []
    has_outcome = ~np.isnan(TypeReader(cells, settings).type(cells[settings.outcome]).values)
    if has_outcome.all() or not has_outcome.any():
        return []
    return [raw.name for raw in cells.columns if raw.name != settings.outcome and _has_blank_visit(raw, has_outcome)]


def _has_blank_visit(raw: RawColumn, has_outcome: np.ndarray) -> bool:
    """Whether one of the column's common values never has an outcome beside it."""
    if len(pd.unique(raw.values[:_FIRST_ROWS])) > _MOST_VISITS:
        return False
    filled = raw.filled
    codes = pd.factorize(raw.values[filled])[0]
    sizes, n_outcomes = np.bincount(codes), np.bincount(codes, has_outcome[filled])
    is_common = sizes >= max(FEWEST_PATIENTS, sizes.max(initial=0) / 2)
    return bool(n_outcomes.any() and (is_common & (n_outcomes == 0)).any())


def _needs_joining(table: VisitTable) -> bool:
    """REDCap says so. Otherwise most patients with an outcome must also have a visit at which nobody has one."""
    if table.redcap:
        return len(table.visits) > 1
    has_outcome = ~np.isnan(table.values(table.cells[table.settings.outcome or ""]))
    is_blank_visit = np.bincount(table.codes, has_outcome)[table.codes] == 0
    return bool(table.patients_in(is_blank_visit)[table.patients_in(has_outcome)].mean() > 0.5)


def _n_patient_visits(table: VisitTable) -> tuple[int, int]:
    """The visit's column is the one that best tells a patient's rows apart, with the fewest values."""
    return len(np.unique(table.patients * len(table.visits) + table.codes)), -len(table.visits)


def _joined(table: VisitTable) -> ByPatient:
    settings = table.settings

    def as_likeliest(question: Question) -> ByPatient:
        if question.likeliest is None:
            raise DataError.asking(question)
        answered = settings.answered([question.likeliest])
        if answered.keep_visits:
            return ByPatient(table.cells, settings, [question])
        found = _joined(replace(table, settings=answered))
        return ByPatient(found.cells, settings, [question, *found.questions])

    if settings.outcome and not (settings.predictor_visit and settings.outcome_visit):
        return as_likeliest(which_visits(table, settings.outcome))
    start = table.find(settings.predictor_visit or "", "predictor_visit")
    end = table.find(settings.outcome_visit or "", "outcome_visit") if settings.outcome else None
    outcomes = outcome_columns(settings) if end else ()
    earlier = earlier_visits(
        table, start, end, [table.find(v, "earlier_visits") for v in settings.earlier_visits or ()]
    )
    given = [find_name(name, table.cells.names, key="carry_forward") for name in settings.carry_forward]
    at_start = table.at(start)
    lasting = [
        raw.name
        for raw in table.cells.columns
        if raw.name not in outcomes and (raw.name in given or _is_lasting(table, raw, at_start))
    ]
    if settings.earlier_visits is None and (question := _doubtful_order(table, start, end, lasting)):
        return as_likeliest(question)
    join = Join(table, start, end, outcomes, earlier, lasting if earlier else ())
    if settings.repeated_visit is None and join.is_ambiguous.any():
        return as_likeliest(which_of_two_rows(join))
    decided = {
        "visit": table.column,
        "earlier_visits": tuple(earlier) if earlier else settings.earlier_visits,
        "carry_forward": tuple(join.carried),
    }
    return _tidied(join, settings.model_copy(update=decided))


def earlier_visits(table: VisitTable, start: str, end: str | None, given: list[str]) -> list[str]:
    if end and table.is_before(end, start):
        raise DataError(
            f"The outcome's visit {quote(end)} comes before the predictors' visit {quote(start)}. Take the predictors "
            "from the same visit as the outcome, or from an earlier one.",
            setting="predictor_visit",
        )
    # A repeating form's first instance may be part of the visit itself.
    events = {name: table.visits[name].event if table.visits[name].form else name for name in given}
    if later := [name for name in given if name == end or table.is_before(start, events[name])]:
        raise DataError(
            f"{listing(later)} cannot be earlier than the predictors' visit {quote(start)}."
            + Advice("Correct ", Remedy("data.earlier_visits", [...]), "."),
            setting="earlier_visits",
        )
    return [name for name in table.in_order if name != start and name in (*given, *table.before(start))]


def _is_lasting(table: VisitTable, raw: RawColumn, at_start: np.ndarray) -> bool:
    """Whether the column is never recorded at the predictors' visit, or never changes within a patient."""
    values = table.values(raw)
    if np.isnan(values[at_start]).all():
        return True
    return bool(pd.Series(values).groupby(table.patients).nunique().max() == 1)


def _doubtful_order(table: VisitTable, start: str, end: str | None, lasting: list[str]) -> Question | None:
    """The order of visits matters only where one that may be earlier has a value that the predictors' visit lacks."""
    order = table.in_order
    # No visit that follows baseline in the file needs to be asked about.
    others = order if opening_place(start) is None else order[: order.index(start)]
    unproved = [n for n in others if n != end and table.is_before(n, start) is None and not table.visits[n].form]
    at_start, at_unproved = table.at(start), table.at(*unproved)
    useful: dict[str, np.ndarray] = {}
    for name in lasting if unproved else ():
        is_recorded = ~np.isnan(table.values(table.cells[name]))
        is_lacking = table.patients_in(at_start) & ~table.patients_in(at_start & is_recorded)
        if (rows := at_unproved & is_recorded & is_lacking[table.patients]).any():
            useful[name] = rows
    doubtful = [name for name in unproved if any(rows[table.at(name)].any() for rows in useful.values())]
    return which_came_before(table, start, doubtful, list(useful)) if doubtful else None


def _tidied(join: Join, settings: ReadSettings) -> ByPatient:
    """Says what the join has emptied, and keeps the outcome's earlier value only if it was recorded."""
    if not join.is_usable.any():
        raise DataError(
            f"Every patient has {' or '.join(join.unusable)}. Choose other visits, or correct the patient's column.",
            setting="predictor_visit",
        )
    cells, outcome = join.cells(), settings.outcome or ""
    copy = _earlier_name(outcome, settings)
    reader = TypeReader(cells, settings)
    blank = [raw.name for raw in cells.columns if np.isnan(reader.type(raw).values).all()]
    if copy in blank:
        cells = replace(cells, columns=[raw for raw in cells.columns if raw.name != copy])
    elif copy in cells.names:
        tables = {key: table for key in _PER_COLUMN if outcome in (table := getattr(settings, key))}
        settings = settings.model_copy(update={key: {copy: table[outcome]} | table for key, table in tables.items()})
    if later := [name for name in blank if name != copy and join.table.cells[name].filled.any()]:
        message = f"No predictors, as they are not known by the visit {quote(join.predictor_visit)}: {listing(later)}."
        cells = cells.noting(Finding("recorded-later", "note", message))
    return ByPatient(cells, settings, [])
