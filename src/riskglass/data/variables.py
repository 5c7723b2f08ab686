"""A predictor as the schema describes it. The schema is shared, so it holds no rare level and no patient's value."""

from dataclasses import replace
from difflib import get_close_matches

import numpy as np
import pandas as pd

from riskglass.data.audit.outliers import range_by_patient, tail_weight
from riskglass.data.io import limits
from riskglass.data.parsing.codes import MOST_CODES, codes_question, why_codes
from riskglass.data.parsing.columns import TypedColumn
from riskglass.data.parsing.dates import CALENDAR_YEAR, as_years
from riskglass.data.parsing.names import names_category, names_id_of_something, names_identifier
from riskglass.data.parsing.quantities import FEW_NUMBERS
from riskglass.data.schema import FEWEST_FOR_MISSING_EFFECT, FEWEST_PATIENTS, POOLED, Kind, Variable, leeway_for
from riskglass.data.wording import count, listing, quote
from riskglass.errors import DataError
from riskglass.messages import Remedy
from riskglass.questions import Answer, Question

_TWO_CODES = ([0, 1], [1, 2], [-1, 1])
_LARGEST = 1e100  # beyond it, sums of squares overflow
_ROWS_FOR_A_CODE = 2  # on average; numbers that hardly repeat are not those of sites


def as_predictor(column: TypedColumn, kind: Kind | None, patients: np.ndarray) -> TypedColumn:
    """The column as a model takes it: dates as years, codes as categories, and rare levels pooled.

    A column that too few patients have is left as the pooled level alone, which is no predictor.
    """
    if column.form != "category" and _is_seldom_recorded(column, patients):
        return replace(column, form="category", values=np.where(np.isnan(column.values), np.nan, 0), levels=[POOLED])
    if column.form == "date":
        return replace(column, form="number", values=as_years(column.values), unit=CALENDAR_YEAR)
    if column.form == "number" and kind is None and _holds_codes(column):
        column = column.with_numbers_as_levels()
    is_declared = kind is not None or column.codebook.kind is not None
    if column.form == "number" and not is_declared and (why := why_codes(column, patients)):
        column = replace(column, questions=[*column.questions, codes_question(column.name, why)])
    if column.form == "number":
        if max(map(abs, column.extremes)) > _LARGEST:
            raise DataError(
                f"Column {quote(column.name)} has a number too large to be a measurement. Correct it.",
                column=column.name,
            )
        return column
    if len(column.levels) > limits.LEVELS:
        evidence = (
            f"Column {quote(column.name)} has {len(column.levels):,} levels, and the limit for a predictor is "
            f"{limits.LEVELS:,}. To use it, group them."
        )
        answers = (Answer.of("Leave the column out", Remedy("data.exclude", [column.name])),)
        return replace(column, questions=[Question("too-many-levels", evidence, "", answers, column.name)])
    if column.is_ordered and column.n_strays:  # a stray has no place in the order
        n_grades = len(column.levels) - column.n_strays
        values = np.where(column.values < n_grades, column.values, np.nan)
        grades, strays = column.levels[:n_grades], column.levels[n_grades:]
        questions = [*column.questions, _stray_grade_question(column.name, grades, strays)]
        column = replace(column, values=values, levels=grades, n_strays=0, questions=questions)
    return _pooled(column, column.patients_by_level(patients) < FEWEST_PATIENTS)


def _stray_grade_question(name: str, grades: list[str], strays: list[str]) -> Question:
    answers = [Answer.of("No value", Remedy("data.missing", strays, name))]
    meant = {stray: close[0] for stray in strays if (close := get_close_matches(stray, grades, n=1))}
    if len(meant) == len(strays):
        answers.insert(0, Answer.of(f"A misspelling of {listing(meant.values())}", Remedy("data.recode", meant, name)))
    evidence = f"Column {quote(name)} has the grades {listing(grades)}, and in a few cells {listing(strays)}."
    return Question("stray-grade", evidence, "What is meant?", tuple(answers), name)


def _is_seldom_recorded(column: TypedColumn, patients: np.ndarray) -> bool:
    # The first rows nearly always settle it.
    return all(
        len(set(patients[rows][~np.isnan(column.values[rows])].tolist())) < FEWEST_PATIENTS
        for rows in (slice(50), slice(5000), slice(None))
    )


def _holds_codes(column: TypedColumn) -> bool:
    """Yes and no, or the numbers of sites: they have no size, so they are levels."""
    if len(column.distinct) == 2:
        return column.distinct.tolist() in _TWO_CODES and len(column.values) - column.n_missing >= 2 * FEWEST_PATIENTS
    is_site = column.name.casefold() in ("site", "centre", "center")
    is_shared = names_category(column.name) or names_id_of_something(column.name) or len(column.distinct) <= FEW_NUMBERS
    is_coded = is_site or (names_identifier(column.name) and is_shared)
    has_repeats = len(column.values) - column.n_missing >= _ROWS_FOR_A_CODE * len(column.distinct)
    return is_coded and has_repeats and column.is_whole and len(column.distinct) <= MOST_CODES


def _pooled(column: TypedColumn, is_rare: np.ndarray) -> TypedColumn:
    is_rare |= np.array(column.levels) == POOLED
    rare, kept = np.flatnonzero(is_rare), np.flatnonzero(~is_rare).tolist()
    if not len(rare):
        return column
    # Neighbouring grades pool in their place. Scattered ones have no place, so the order is given up.
    keeps_place = (column.is_ordered or len(is_rare) == 2) and rare[-1] - rare[0] == len(rare) - 1
    kept.insert(int(rare[0]) if keeps_place else len(kept), -1)
    position = np.full(len(is_rare) + 1, float(kept.index(-1)))
    position[kept] = np.arange(len(kept))
    position[-1] = np.nan
    return replace(
        column,
        values=position[column.positions],
        levels=[POOLED if level < 0 else column.levels[level] for level in kept],
        codes=[POOLED if level < 0 else column.codes[level] for level in kept] if column.codes else [],
        is_ordered=column.is_ordered and bool(keeps_place),
        notes=column.notes | {"rare-levels": count(len(rare), "level")},
    )


def describe_variable(column: TypedColumn, patients: np.ndarray, n_variables: int = 1) -> Variable:
    shown: dict = {"name": column.name, "label": column.codebook.label, "has_missing": column.n_missing > 0}
    if column.n_missing >= FEWEST_FOR_MISSING_EFFECT:
        shown["missing_effect"] = len(pd.unique(patients[np.isnan(column.values)])) >= FEWEST_FOR_MISSING_EFFECT
    shown |= {"missing_codes": _missing_codes(column, patients), "missing_ranges": column.codebook.missing_ranges}
    if column.form == "category":
        kind: Kind = "ordinal" if column.is_ordered else "nominal"
        return Variable(
            **shown, kind=kind, levels=tuple(column.levels), codes=tuple(column.codes), aliases=column.aliases
        )
    low, high = range_by_patient(column, patients, n_variables)
    leeway = leeway_for(n_variables, int(patients.max()) + 1) * tail_weight(column, high - low)
    shown["minimum"], shown["maximum"] = column.limits
    return Variable(**shown, kind="numeric", unit=column.unit, low=low, high=high, leeway=leeway)


def _missing_codes(column: TypedColumn, patients: np.ndarray) -> tuple[str, ...]:
    """What was read as missing: the file's own declared codes, and the cells that enough patients share."""
    book = column.codebook
    found = [
        key
        for key, rows in column.gap_rows.items()
        if key in book.value_labels or len(pd.unique(patients[rows])) >= FEWEST_PATIENTS
    ]
    return tuple(sorted({*book.missing, *found}))
