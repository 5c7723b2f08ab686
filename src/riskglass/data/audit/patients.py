"""Which rows belong to one patient."""

import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from riskglass.data.audit.patient_ids import Traits
from riskglass.data.audit.roles import holds_pressures
from riskglass.data.io.fill_down import is_ditto, rows_above
from riskglass.data.parsing.columns import SAMPLE_ROWS, TypedColumn
from riskglass.data.parsing.levels import level_key
from riskglass.data.parsing.names import names_category, names_patient, names_person, words_of
from riskglass.data.settings import ReadSettings
from riskglass.data.wording import OTHER_PATIENT, count, quote
from riskglass.errors import DataError
from riskglass.findings import Finding
from riskglass.messages import Advice, Hint, Message, Remedy

STEM = r"^(.+)[_./-][^_./ -]+$"  # a code without its last part
FILE_STEM = r"^(.+)[_./-][^_./ -]+\.[A-Za-z]+$"
_PATIENT = Hint(Remedy("data.patient"))
_MOST_BLANK = 0.1
_DITTO_ROWS = 5_000
_FEWEST_GAPS = 5  # to suggest a habit, where age and sex cannot tell


@dataclass(frozen=True, eq=False)
class Patients:
    """`codes` count from 0 in order of first appearance."""

    codes: np.ndarray
    column: str | None = None
    pattern: str | None = None
    findings: tuple[Finding, ...] = ()

    @property
    def repeat(self) -> bool:
        return bool(self.codes.max() + 1 < len(self.codes))


def find_patients(
    columns: Sequence[TypedColumn], identifiers: Collection[str], settings: ReadSettings, row_numbers: np.ndarray
) -> Patients:
    """Group the rows by the column that the settings name, or else by one that looks like a patient's code."""
    if settings.patient_pattern and not settings.patient:
        raise DataError(
            Message("A patient_pattern needs the column to cut it from. Choose it as the patient", _PATIENT, "."),
            setting="patient",
        )
    one_each = Patients(np.arange(len(row_numbers)))
    traits = Traits(columns)
    if settings.independent_rows and not settings.patient:
        if not (found := _likely_patient_column(columns, identifiers, traits)):
            return one_each
        message = (
            f"Rows are set to be independent, though {quote(found.name)} seems to repeat patients. "
            "The results are optimistic."
        )
        return Patients(one_each.codes, findings=(Finding("rows-not-grouped", "warning", message),))
    named = next((column for column in columns if column.name == settings.patient), None)
    column = named or _likely_patient_column(columns, identifiers, traits)
    if gapped := _typed_once([named] if named else columns, identifiers, traits, column):
        raise DataError(_fill_down_question(*gapped, row_numbers), column=gapped[0].name, setting="fill_down")
    if column is None:
        return one_each
    pattern = settings.patient_pattern or _stem_pattern(column)
    is_one_each = pattern is None and len(column.levels) == len(row_numbers)
    codes = one_each.codes if is_one_each else _codes(_cut(column, pattern, row_numbers) if pattern else column.values)
    return Patients(codes, column.name, pattern, _findings(column, pattern, codes, row_numbers))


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


def _n_distinct(column: TypedColumn) -> int:
    return len(column.levels) or int(pd.Series(column.values).nunique())


def _repeats(column: TypedColumn) -> bool:
    return _n_distinct(column) < len(column.values) - column.n_missing


def _stem_pattern(column: TypedColumn) -> str | None:
    """For codes such as S01_1, S01_2 and S02_1: many stems, each followed by one of a few endings."""
    if column.form != "category" or _repeats(column):
        return None
    for pattern in (FILE_STEM, STEM):
        fits = re.compile(pattern).match
        if all(map(fits, column.levels[:50])) and all(matches := list(map(fits, column.levels))):
            stems = {match[1] for match in matches if match}
            endings = {match.string[match.end(1) :] for match in matches if match}
            return pattern if max(len(endings), 5) < len(stems) < len(matches) else None
    return None


def _likely_patient_column(
    columns: Sequence[TypedColumn], identifiers: Collection[str], traits: Traits
) -> TypedColumn | None:
    named = [c for c in columns if c.name in identifiers and _is_called_patient(c)]
    candidates = named
    # A column that is called the patient's, and never repeats, settles that no other code is a patient's.
    if all(column.n_missing for column in named) or any(map(_repeats, named)):
        others = (column for column in columns if column not in named)
        candidates = named + [c for c in others if _may_be_patient(c, c.name in identifiers, c is columns[0], traits)]
    repeating = [column for column in candidates if _repeats(column)]
    likely = [c for c in repeating if traits.agree(c.values) is not False] or [c for c in repeating if c in named]
    if likely:
        # A measurement that is fixed for each patient can pass too, so whatever looks like a code comes first.
        codes = [c for c in likely if c.name in identifiers] or list(filter(_is_long, likely)) or likely
        return min(codes, key=lambda c: (c not in named, _n_distinct(c)))
    return next((column for column in candidates if _stem_pattern(column)), None)


def _is_called_patient(column: TypedColumn) -> bool:
    return names_patient(column.name) or column.codebook.purpose == "patient"


def _is_long(column: TypedColumn) -> bool:
    """Whether the values have the digits of a record number, and are no years."""
    if column.form == "category":
        return all(re.search(r"\d{3}", level) for level in column.levels[:50])
    return bool(column.is_whole and column.distinct[0] >= 1000 and column.distinct[-1] > 2200)


def _may_be_patient(column: TypedColumn, is_identifier: bool, is_first: bool, traits: Traits) -> bool:
    if column.form == "date" or column in traits.named or column.n_missing > len(column.values) / 2:
        return False
    if names_person(column.name):
        return is_identifier and set(words_of(column.name)) <= {"name", "full", "file", "image"}
    if is_identifier:
        return column.codebook.purpose is None
    if len(column.distinct) < 10 or column.codes or holds_pressures(column):
        return False
    if column.form == "number" and not column.is_whole:
        return False
    if not names_category(column.name) and _looks_like_code(column, is_first, traits):
        return True
    return traits.single_out(column, _is_long(column))


def _looks_like_code(column: TypedColumn, is_first: bool, traits: Traits) -> bool:
    if column.form == "category":
        shapes = {re.sub(r"\d+", "0", level) for level in column.levels[:200]}
        is_numbered = len(shapes) <= 3 and all(re.fullmatch(r"[^\W\d]+[ _-]?0", shape) for shape in shapes)
        return is_numbered or bool(traits.agree(column.values))
    # Age alone is also the same for everyone with one year of birth.
    is_dense = np.ptp(column.distinct) < 3 * len(column.distinct)
    return bool((is_first or (traits.has_both and is_dense)) and traits.agree(column.values))


def _typed_once(
    columns: Sequence[TypedColumn], identifiers: Collection[str], traits: Traits, chosen: TypedColumn | None
) -> tuple[TypedColumn, np.ndarray] | None:
    """A column that seems to give each patient's code on their first row only, and the rows that lack it."""
    is_settled = chosen is not None or any(
        c.name in identifiers and _is_called_patient(c) and not c.n_missing for c in columns
    )
    for column in columns:
        is_code = column.name in identifiers and column.codebook.purpose in (None, "patient")
        is_key = column is chosen or (is_code and (column is columns[0] or _is_called_patient(column)))
        if column.form == "date" or not (is_key or (not is_settled and len(column.distinct) >= 10)):
            continue
        dittos = _ditto_rows(column)
        if not dittos.any() and (not column.n_missing or (is_settled and column is not chosen)):
            continue
        gaps = dittos | np.isnan(column.values)
        if dittos.any() and is_key:
            return column, gaps
        if not (is_key or is_code or _is_long(column)) or holds_pressures(column):
            continue
        verdict = traits.agree(rows_above(~gaps[:SAMPLE_ROWS]))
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


def _fill_down_question(column: TypedColumn, gaps: np.ndarray, row_numbers: np.ndarray) -> Message:
    return Message(
        f"{quote(column.name)} seems to identify the patient, but is blank or a ditto mark in "
        f"{count(gaps.sum(), 'row')}, first in row {row_numbers[gaps.argmax()]}. A patient's rows must be known, or "
        "the results will be far too good.",
        Advice("If such a row belongs to the patient above it, give ", Remedy("data.fill_down", [column.name]), "."),
        " Otherwise fill it in on every row, or " + OTHER_PATIENT + ".",
        Advice(
            "If every row is a different patient, choose none and give ", Remedy("data.independent_rows", True), "."
        ),
    )


def _findings(
    column: TypedColumn, pattern: str | None, codes: np.ndarray, row_numbers: np.ndarray
) -> tuple[Finding, ...]:
    findings = []
    name, n_patients = quote(column.name), int(codes.max()) + 1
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
    if column.n_missing:
        first = row_numbers[np.argmax(np.isnan(column.values))]
        blanks = f"The patient column {name} is blank in {count(column.n_missing, 'row')}, first in row {first}."
        if column.n_missing > _MOST_BLANK * len(codes):
            raise DataError(
                f"{blanks} Fill it in on every row, or " + OTHER_PATIENT + ".", column=column.name, setting="patient"
            )
        findings.append(Finding("blank-patient", "warning", f"{blanks} Each of them counts as a patient of its own."))
    return tuple(findings)
