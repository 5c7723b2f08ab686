"""Which rows belong to one patient, and which stay together in a split."""

import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from riskglass.data.audit.dependence import joined
from riskglass.data.audit.neighbours import INDEPENDENT, by_cycle, by_runs, neighbours_question
from riskglass.data.audit.patient_ids import WIDE_SCALE, Traits, combined
from riskglass.data.audit.patient_search import (
    CONFIRMED,
    Choice,
    PatientSearch,
    is_called_patient,
    is_long,
    stem_pattern,
)
from riskglass.data.audit.roles import holds_pressures
from riskglass.data.io.fill_down import is_ditto, rows_above
from riskglass.data.parsing.columns import SAMPLE_ROWS, TypedColumn
from riskglass.data.parsing.levels import level_key
from riskglass.data.settings import ReadSettings
from riskglass.data.wording import OTHER_PATIENT, count, find_name, listing, quote
from riskglass.errors import DataError
from riskglass.findings import Finding
from riskglass.messages import Hint, Message, Remedy
from riskglass.questions import Answer, Question

_PATIENT = Hint(Remedy("data.patient"))
_MOST_BLANK = 0.1
_DITTO_ROWS = 5_000
_FEWEST_GAPS = 5  # to suggest a habit, where age and sex cannot tell


@dataclass(frozen=True, eq=False)
class Patients:
    """`codes` count from 0 in order of first appearance. `groups` do too, and join the patients of a matched set.

    With `questions`, the rows are grouped as the likeliest answers would have them.
    """

    codes: np.ndarray
    groups: np.ndarray
    columns: tuple[str, ...] = ()
    pattern: str | None = None
    matched_sets: str | None = None
    findings: tuple[Finding, ...] = ()
    questions: tuple[Question, ...] = ()

    @property
    def repeat(self) -> bool:
        return bool(self.codes.max() + 1 < len(self.codes))

    @property
    def unasked(self) -> tuple[Finding, ...]:
        """The questions as warnings, for a new cohort, about which nobody is asked. They quote no cell."""
        return tuple(Finding("rows-not-independent", "warning", question.message) for question in self.questions)


def find_patients(
    columns: Sequence[TypedColumn],
    identifiers: Collection[str],
    no_codes: Collection[str],
    outcome: TypedColumn | None,
    settings: ReadSettings,
    row_numbers: np.ndarray,
) -> Patients:
    """Group the rows as the settings say, or as is beyond doubt, or else ask.

    `identifiers` names the columns that are known to hold codes, and `no_codes` those that are declared not to.
    """
    by_name = {column.name: column for column in columns}
    sets = _named(by_name, settings.matched_sets, "matched_sets") if settings.matched_sets else None
    given = [by_name[name] for name in settings.patient_columns if by_name[name] is not sets]
    if settings.patient_pattern and not settings.patient:
        raise DataError(
            Message("A patient_pattern needs the column to cut it from. Choose it as the patient", _PATIENT, "."),
            setting="patient",
        )
    outcome = by_name[outcome.name] if outcome else None  # a new cohort may have lost rows since it was typed
    candidates = [column for column in columns if column.name not in no_codes and column is not sets]
    search = PatientSearch(candidates, identifiers, Traits(columns), outcome)
    if given:
        patients = _as_given(given, search, settings, row_numbers)
    elif settings.patient_runs or settings.patient_cycle:
        patients = _by_order(by_name, settings)
    elif settings.independent_rows:
        patients = _one_each(search, len(row_numbers))
    else:
        patients = _as_found(search, sets is not None, row_numbers)
    sets = sets or by_name.get(patients.matched_sets or "")
    may_ask = sets is None and not settings.independent_rows and not patients.questions
    if may_ask and (choice := search.matched_sets([by_name[name] for name in patients.columns])) and choice.question:
        sets, patients = choice.matched_sets, replace(patients, questions=(choice.question,))
    return _with_sets(patients, sets) if sets else patients


def _named(by_name: dict[str, TypedColumn], name: str, key: str) -> TypedColumn:
    return by_name[find_name(name, by_name, f"given for {key}", key=key)]


def _as_given(
    given: Sequence[TypedColumn], search: PatientSearch, settings: ReadSettings, row_numbers: np.ndarray
) -> Patients:
    patients = _grouped(Choice(tuple(given)), search.traits, settings.patient_pattern, row_numbers)
    if settings.patient_confirmed:
        return patients
    _check_blanks(search, given, row_numbers, is_given=True)
    choice = search.checked(given, patients.codes.astype(float))
    return _grouped(choice, search.traits, settings.patient_pattern, row_numbers) if choice.question else patients


def _as_found(search: PatientSearch, has_sets: bool, row_numbers: np.ndarray) -> Patients:
    choice = search.choose()
    _check_blanks(search, choice.columns, row_numbers, is_given=False)
    patients = _grouped(choice, search.traits, None, row_numbers)
    if choice.columns or choice.question or has_sets or search.is_one_row_each or search.matched_sets(()):
        return patients
    question = neighbours_question(search.traits, search.outcome, bool(search.identifiers))
    return replace(patients, questions=(question,)) if question else patients


def _one_each(search: PatientSearch, n_rows: int) -> Patients:
    codes, choice = np.arange(n_rows), search.choose()
    if choice.question or not choice.columns:
        return Patients(codes, codes)
    message = (
        f"Rows are set to be independent, though {quote(choice.columns[0].name)} seems to repeat patients. "
        "The results are optimistic."
    )
    return Patients(codes, codes, findings=(Finding("rows-not-grouped", "warning", message),))


def _by_order(by_name: dict[str, TypedColumn], settings: ReadSettings) -> Patients:
    """With both settings, either one starts a new patient."""
    parts, rules = [], []
    if runs := [_named(by_name, name, "patient_runs") for name in settings.patient_runs]:
        parts.append(by_runs(runs))
        rules.append(f"agree in {listing(column.name for column in runs)}")
    if settings.patient_cycle:
        parts.append(by_cycle(cycle := _named(by_name, settings.patient_cycle, "patient_cycle")))
        rules.append(f"repeat no value of {quote(cycle.name)}")
    codes = _codes(combined(parts))
    message = (
        f"No column identifies the patient, so neighbouring rows that {' and '.join(rules)} count as one. That makes "
        f"{count(int(codes.max()) + 1, 'patient')} of the {len(codes):,} rows. Rows of a patient that stand apart "
        "may still be on both sides of a split."
    )
    return Patients(codes, codes, findings=(Finding("repeated-patients", "note", message),))


def _grouped(choice: Choice, traits: Traits, pattern: str | None, row_numbers: np.ndarray) -> Patients:
    """A `pattern` is for the last of several columns."""
    codes = np.arange(len(row_numbers))
    findings: tuple[Finding, ...] = ()
    if columns := choice.columns:
        pattern = pattern or (stem_pattern(columns[0], traits) if len(columns) == 1 else None)
        last = _cut(columns[-1], pattern, row_numbers) if pattern else columns[-1].values
        values = combined([*(column.values for column in columns[:-1]), last])
        codes = _codes(values)
        findings = _findings(columns, pattern, codes, row_numbers[np.isnan(values)])
    sets = choice.matched_sets.name if choice.matched_sets else None
    questions = (choice.question,) if choice.question else ()
    return Patients(
        codes, codes, tuple(c.name for c in columns), pattern if columns else None, sets, findings, questions
    )


def _with_sets(patients: Patients, column: TypedColumn) -> Patients:
    sets = _codes(column.values)
    firsts = np.unique(sets, return_index=True)[1][sets]
    groups = joined(patients.codes, np.arange(len(sets)), firsts)
    message = (
        f"Patients with the same {quote(column.name)} stay on one side of every split, in "
        f"{count(int(groups.max()) + 1, 'set')}."
    )
    findings = (*patients.findings, Finding("matched-sets", "note", message))
    return replace(patients, groups=groups, matched_sets=column.name, findings=findings)


def _codes(values: np.ndarray) -> np.ndarray:
    """A row with no identifier is a patient of its own."""
    codes, distinct = pd.factorize(values)
    blank = np.flatnonzero(codes < 0)
    if not len(blank):
        return codes
    codes[blank] = len(distinct) + np.arange(len(blank))
    return pd.factorize(codes)[0]


def _cut(column: TypedColumn, pattern: str, row_numbers: np.ndarray) -> np.ndarray:
    column = column.as_categories()
    matches = list(map(re.compile(pattern).search, column.levels))
    if None in matches:
        row = row_numbers[np.argmax(column.values == matches.index(None))]
        given = Remedy("data.patient_pattern", pattern)
        raise DataError(
            Message(f"The code in row {row} of {quote(column.name)} does not fit ", given, ". Correct one of them."),
            column=column.name,
            setting="patient_pattern",
        )
    stems = np.array([level_key(match[min(match.re.groups, 1)]) for match in matches if match], dtype=object)
    return np.append(pd.factorize(stems)[0], np.nan)[column.positions]


def _check_blanks(
    search: PatientSearch, chosen: Sequence[TypedColumn], row_numbers: np.ndarray, is_given: bool
) -> None:
    """Reading cannot go on with a code that many rows lack, as filling it down changes every later step."""
    gapped = _typed_once(chosen if is_given else search.columns, search, chosen)
    blank = next((column for column in chosen if column.n_missing > _MOST_BLANK * len(row_numbers)), None)
    if gapped:
        column, gaps = gapped
    elif blank:
        column, gaps = blank, np.isnan(blank.values)
    else:
        return
    evidence = (
        f"{quote(column.name)} seems to identify the patient, but is blank in {count(gaps.sum(), 'row')}, first in row "
        f"{row_numbers[gaps.argmax()]}. A ditto mark counts as blank. A patient's rows must be known, or the results "
        "will be far too good. It is best to fill it in on every row, or " + OTHER_PATIENT + "."
    )
    above = Answer.of("The patient in the row above", Remedy("data.fill_down", [column.name]))
    if column.n_missing < gaps.sum():  # ditto marks, which as a code would make one patient of many
        others: tuple[Answer, ...] = () if is_given else (INDEPENDENT,)
    else:
        names = [each.name for each in chosen] if column in chosen else [column.name]
        others = (Answer.of("Each is a patient with no other row", Remedy("data.patient", names), CONFIRMED),)
    answers = (above, *others) if gapped else (*others, above)
    raise DataError.asking(Question("blank-patient", evidence, "Whose are those rows?", answers, column.name))


def _typed_once(
    columns: Sequence[TypedColumn], search: PatientSearch, chosen: Sequence[TypedColumn]
) -> tuple[TypedColumn, np.ndarray] | None:
    """A column that seems to give each patient's code on their first row only, and the rows that lack it."""
    is_settled = bool(chosen) or any(not column.n_missing for column in search.called)
    for column in columns:
        is_code = column.name in search.identifiers and column.codebook.purpose in (None, "patient")
        is_key = column in chosen or (is_code and (column is columns[0] or is_called_patient(column)))
        if column.form == "date" or not (is_key or (not is_settled and len(column.distinct) >= WIDE_SCALE)):
            continue
        dittos = _ditto_rows(column)
        if not dittos.any() and (not column.n_missing or (is_settled and column not in chosen)):
            continue
        gaps = dittos | np.isnan(column.values)
        if dittos.any() and is_key:
            return column, gaps
        if not (is_key or is_code or is_long(column)) or holds_pressures(column):
            continue
        verdict = search.traits.agree(rows_above(~gaps[:SAMPLE_ROWS]))
        if verdict or (verdict is None and is_key and gaps.sum() >= max(_FEWEST_GAPS, _MOST_BLANK * len(gaps))):
            return column, gaps
    return None


def _ditto_rows(column: TypedColumn) -> np.ndarray:
    """A mark that stands for many rows shows among the first."""
    if column.form != "category":
        return np.zeros(1, bool)
    head = pd.unique(column.values[:_DITTO_ROWS])
    marks = [place for place in head[~np.isnan(head)] if is_ditto(column.levels[int(place)])]
    return np.isin(column.values, marks) if marks else np.zeros(1, bool)


def _findings(
    columns: Sequence[TypedColumn], pattern: str | None, codes: np.ndarray, blank_rows: np.ndarray
) -> tuple[Finding, ...]:
    findings = []
    name, n_patients = listing(column.name for column in columns), int(codes.max()) + 1
    if n_patients < len(codes):
        part = Message(" (the part of it that is cut out by ", Remedy("data.patient_pattern", pattern), ")")
        message = Message(
            f"Going by {name}",
            part if pattern else "",
            f", the {len(codes):,} rows come from {count(n_patients, 'patient')}. A patient's rows stay on one side "
            "of every split. If another column identifies the patient, choose that one",
            _PATIENT,
            ".",
        )
        findings.append(Finding("repeated-patients", "note", message))
    if len(blank_rows):
        blanks = f"The patient column {name} is blank in {count(len(blank_rows), 'row')}, first in row {blank_rows[0]}."
        findings.append(Finding("blank-patient", "warning", f"{blanks} Each of them counts as a patient of its own."))
    return tuple(findings)
