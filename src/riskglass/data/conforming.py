"""New patients' values, put in the form that a fitted model takes."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from itertools import repeat
from typing import Any, TypeVar

import numpy as np
import pandas as pd

from riskglass.data.cells import Cells, RawColumn
from riskglass.data.cohort import Cohort
from riskglass.data.columns import TypedColumn
from riskglass.data.dates import CALENDAR_YEAR, as_years
from riskglass.data.dependence import hidden_repeats
from riskglass.data.examination import find_patient_column, rows_with_outcome
from riskglass.data.images import with_scores
from riskglass.data.levels import is_closed_list, level_key, level_positions, spell_number
from riskglass.data.missing import UNKNOWN_WORDS
from riskglass.data.notices import cell_findings
from riskglass.data.numbers import read_quantity
from riskglass.data.reading import as_table
from riskglass.data.roles import record_role
from riskglass.data.schema import FEWEST_PATIENTS, POOLED, Outcome, Schema, Variable
from riskglass.data.settings import ReadSettings
from riskglass.data.sources import load_cells, source_name
from riskglass.data.typist import Typist
from riskglass.data.units import names_unit, split_unit, unit_key
from riskglass.data.wording import count, find_name, listing, match_name, quote, row_list, setting, toml
from riskglass.errors import DataError
from riskglass.findings import Finding

NO_PATIENT = "This row is blank or holds no patient, so it has no prediction"
Results = TypeVar("Results", pd.DataFrame, np.ndarray)


@dataclass(frozen=True, eq=False)
class Conformed:
    """`warnings` has one text for each row, empty where the model can vouch for every value.

    A warning may quote its row's value. The findings sum the warnings up, and can be shared.
    """

    matrix: np.ndarray
    warnings: list[str]
    findings: tuple[Finding, ...]
    row_numbers: np.ndarray
    first_row: int | None = None

    def aligned(self, results: Results) -> Results:
        """`results` with an empty row for each that the reader left out above the last patient.

        They can then be pasted beside the file's own rows.
        """
        if self.first_row is None or self.row_numbers[-1] - self.first_row < len(self.row_numbers):
            return results
        places = self.row_numbers - self.first_row
        if isinstance(results, pd.DataFrame):
            return results.set_axis(places).reindex(pd.RangeIndex(places[-1] + 1)).fillna({"warnings": NO_PATIENT})
        spaced = np.full((places[-1] + 1, *results.shape[1:]), np.nan)
        spaced[places] = results
        return spaced


def conform(source: Any, schema: Schema, settings: ReadSettings | None = None) -> Conformed:
    """Read the model's variables, by name, from a file, a frame, one patient's dictionary or a list of them.

    Text that cannot be read is refused. A value out of range, a level that the model does not know, and a gap where
    the training rows had none are flagged on their row.
    """
    cells, settings = _load(source, settings, [variable.name for variable in schema.variables])
    return _conform_cells(with_scores(cells, schema, source, settings), schema, settings)


def conform_cohort(source: Any, schema: Schema, settings: ReadSettings | None = None) -> Cohort:
    """Read a new cohort, with its outcome, under a fitted model's schema."""
    given = settings or ReadSettings()
    name = given.outcome or schema.outcome.name
    cells, settings = _load(source, given, [*(variable.name for variable in schema.variables), name])
    cells, outcome = rows_with_outcome(cells, name, settings)
    cells, values = _outcome_values(cells, outcome, schema.outcome)
    cells = with_scores(cells, schema, source, settings)
    conformed = _conform_cells(cells, schema, settings)
    typist = Typist(cells, settings)
    columns = {raw.name: typist.type(raw) for raw in cells.columns}
    patient = find_name(given.patient, columns, "given as --patient") if given.patient else None
    patient = patient or match_name(schema.patient or "", columns)
    settings = settings.model_copy(
        update={"outcome": name, "patient": patient, "patient_pattern": given.patient_pattern if patient else None}
    )
    roles = {column.name: record_role(column) or "other" for column in columns.values()} | {name: "outcome"}
    patients = find_patient_column(columns, roles, settings, cells.row_numbers)
    doubts = [] if patients.column else hidden_repeats(list(columns.values()))
    return Cohort(
        schema=schema.model_copy(update={"patient": patients.column}),
        matrix=conformed.matrix,
        outcome=values,
        patients=patients.codes,
        row_numbers=cells.row_numbers,
        table=as_table(columns.values()),
        findings=(*conformed.findings, *patients.findings, *doubts),
        settings=settings,
        source=source_name(source),
        flow=cells.flow,
    )


def _load(source: Any, settings: ReadSettings | None, needed: list[str]) -> tuple[Cells, ReadSettings]:
    """The cells with the `needed` columns under the model's names, and the settings keyed by those names."""
    settings = settings or ReadSettings()
    # The names that a model remembers are for a file with no header. They never overrule a header by position.
    names = settings.names if settings.header is not None else ()
    cells = load_cells(source, settings.model_copy(update={"names": names}), needed)
    if not cells.has_header and settings.names:
        message = f"The table has no header, so its columns are taken to be {listing(settings.names, 40)}, in order."
        cells = load_cells(source, settings, needed).noting(Finding("no-header", "warning", message))
    present = set(cells.names)
    spare = present - set(needed)
    in_file = {name: name if name in present else match_name(name, spare) for name in needed}
    claims = Counter(in_file.values())
    if absent := [name for name in needed if in_file[name] is None or claims[in_file[name]] > 1]:
        hint = "Add" if cells.has_header else "It has no row of column names: add one, with"
        raise DataError(
            f"The model needs {listing(absent, 40)}, which the table does not have. {hint} "
            f"{'that column' if len(absent) == 1 else 'those columns'}, left blank for a patient who was not measured."
        )
    cells.check_distinct({name for name in in_file.values() if name})
    in_model = {found: name for name, found in in_file.items()}
    columns = [_renamed(raw, in_model[raw.name]) if raw.name in in_model else raw for raw in cells.columns]
    changes = {
        key: {match_name(name, needed) or name: value for name, value in getattr(settings, key).items()}
        for key in ("missing", "not_missing", "recode", "units")
    }
    return replace(cells, columns=columns), settings.model_copy(update=changes | {"kinds": {}, "levels": {}})


def _renamed(raw: RawColumn, name: str) -> RawColumn:
    unit = raw.codebook.unit or split_unit(raw.name)[1]
    return replace(raw, name=name, codebook=replace(raw.codebook, unit=unit))


def _conform_cells(cells: Cells, schema: Schema, settings: ReadSettings) -> Conformed:
    typist, doubts = Typist(cells, settings), _Doubts(cells.row_numbers)
    raw = {column.name: column for column in cells.columns}
    matrix = np.empty((len(cells.row_numbers), len(schema.variables)), order="F")
    columns = []
    for place, variable in enumerate(schema.variables):
        if variable.kind == "numeric":
            column = typist.type(raw[variable.name], "numeric")
            matrix[:, place] = _numbers(column, variable, doubts)
            _flag_unknown_unit(raw[variable.name], column, variable, doubts)
        else:
            column = _type_levels(typist, raw[variable.name], variable)
            matrix[:, place] = _levels(column, variable, doubts)
        if not variable.has_missing:
            doubts.add(
                "unexpected-missing", variable, np.isnan(column.values), "is missing, as it never was in training"
            )
        columns.append(column)
    if len(columns) > 1:
        for row in np.flatnonzero(np.isnan(matrix).all(axis=1)).tolist():
            doubts.texts[row].insert(0, "the row has no value that the model can use")
    findings = (*cells.findings, *cell_findings(columns), *doubts.findings)
    return Conformed(matrix, doubts.by_row(), findings, cells.row_numbers, cells.first_row)


class _Doubts:
    """Collects what the model cannot vouch for, row by row and in sum."""

    def __init__(self, row_numbers: np.ndarray) -> None:
        self.row_numbers = row_numbers
        self.texts: dict[int, list[str]] = defaultdict(list)
        self.findings: list[Finding] = []

    def add(self, code: str, variable: Variable, rows: np.ndarray, doubt: str, by_row: Iterable[str] = ()) -> None:
        """`by_row` words the doubt for each of `rows`, where that is not how the finding words it."""
        if not rows.any():
            return
        for row, text in zip(np.flatnonzero(rows).tolist(), by_row or repeat(doubt), strict=False):
            self.texts[row].append(f"{variable.name} {text}")
        where = f"{count(rows.sum(), 'row')} of {len(rows):,} ({row_list(self.row_numbers[rows])})"
        self.findings.append(Finding(code, "warning", f"In {where}, {quote(variable.name)} {doubt}."))

    def by_row(self) -> list[str]:
        return ["; ".join(self.texts.get(row, ())) for row in range(len(self.row_numbers))]


def _numbers(column: TypedColumn, variable: Variable, doubts: _Doubts) -> np.ndarray:
    column.check()
    name = quote(variable.name)
    if column.form == "date" and variable.unit != CALENDAR_YEAR:
        raise DataError(f"Column {name} should hold numbers, but holds dates. Correct the column.")
    values = as_years(column.values) if column.form == "date" else column.values
    if column.unit and variable.unit and unit_key(column.unit) != unit_key(variable.unit):
        mend = setting("units", f"{{ {toml(variable.unit)} = 1, {toml(column.unit)} = ... }}", variable.name)
        raise DataError(
            f"Column {name} is in {column.unit}, but the model takes {variable.unit}. Convert it, or give {mend}."
        )
    if variable.low is not None and variable.high is not None:
        outside = (values < variable.low) | (values > variable.high)
        doubt = f"is outside the training range ({spell_number(variable.low)} to {spell_number(variable.high)})"
        advice = ". Check its unit: nothing was rescaled" if outside.sum() > max(1, len(values) / 2) else ""
        doubts.add("out-of-range", variable, outside, doubt + advice, repeat(doubt))
    return values


def _flag_unknown_unit(raw: RawColumn, column: TypedColumn, variable: Variable, doubts: _Doubts) -> None:
    """Where training named no unit, nothing tells whether "71 months" is in the model's own."""
    if variable.unit or not column.unit or "converted" in column.notes or names_unit(variable.name, column.unit):
        return
    rows = ~np.isnan(column.values)
    if not raw.codebook.unit:
        is_bare = [bool((quantity := read_quantity(text)) and not quantity.unit) for text in raw.texts or ()]
        rows &= ~np.array([*is_bare, True])[raw.values]
    doubt = f"is given as {quote(column.unit)}, but training named no unit: the number is used unconverted"
    doubts.add("unknown-unit", variable, rows, doubt)


def _type_levels(typist: Typist, raw: RawColumn, variable: Variable) -> TypedColumn:
    """Type the column so that the words which were levels, or were missing, in training are so again."""
    listed = [level_key(level) for level in variable.levels if level != POOLED]
    if is_closed_list(listed) or all(map(read_quantity, listed)):
        raw = replace(raw, codebook=replace(raw.codebook, missing=(*raw.codebook.missing, *UNKNOWN_WORDS)))
    return typist.type(raw, "nominal", variable.levels)


def _known_positions(column: TypedColumn, levels: Sequence[str], codes: Sequence[str]) -> np.ndarray:
    """Each of the column's levels as a position in `levels`, or -1 if it is not there.

    Where both files have labels, only labels are compared: two files may give one code to different things.
    """
    known = level_positions(levels, () if column.codes else codes)
    own_codes = column.codes if column.codes and not codes else column.levels
    pairs = zip(map(level_key, column.levels), map(level_key, own_codes), strict=True)
    return np.array([known.get(label, known.get(code, -1)) for label, code in pairs], dtype=np.intp)


def _levels(column: TypedColumn, variable: Variable, doubts: _Doubts) -> np.ndarray:
    positions = _known_positions(column, variable.levels, variable.codes)
    cells = column.positions
    unseen = np.flatnonzero(positions < 0)
    has_pool = POOLED in variable.levels
    treatment = "counted with the rare levels" if has_pool else "counted as not recorded"
    if len(unseen):
        sizes = np.bincount(cells + 1, minlength=len(positions) + 1)[1:]
        common = [column.levels[level] for level in unseen if sizes[level] >= FEWEST_PATIENTS]
        rows = np.isin(cells, unseen)
        doubt = f"is a level that the model does not know{f' ({listing(common)})' * bool(common)}, {treatment}"
        by_row = [
            f"is {quote(column.levels[level])}, which the model does not know, {treatment}" for level in cells[rows]
        ]
        doubts.add("unseen-level", variable, rows, doubt, by_row)
    fallback = variable.levels.index(POOLED) if has_pool else np.nan
    return np.append(np.where(positions < 0, fallback, positions), np.nan)[cells]


def _outcome_values(cells: Cells, column: TypedColumn, outcome: Outcome) -> tuple[Cells, np.ndarray]:
    column.check()
    name = quote(column.name)
    if outcome.task == "continuous":
        if column.form != "number":
            raise DataError(f"The outcome {name} should hold numbers, as it did when the model was fitted.")
        return cells, column.values
    column = column if column.form == "category" else column.with_numbers_as_levels()
    members = outcome.members or tuple((level,) for level in outcome.levels)
    classes = [member for group in members for member in group]
    class_of = np.array([*(place for place, group in enumerate(members) for _ in group), -1])
    positions = class_of[_known_positions(column, classes, outcome.codes)]
    values = positions[column.values.astype(np.intp)]
    unknown = [level for level, position in zip(column.levels, positions, strict=True) if position < 0]
    if unknown and (not outcome.members or (values < 0).all()):
        mend = setting("recode", f'{{ {toml(unknown[0][:60])} = "..." }}', column.name)
        raise DataError(
            f"The outcome {name} has {listing(unknown)}, but the model's classes are {listing(classes)}. "
            f"Say which class each is, as in {mend}."
        )
    if unknown:
        message = f"Left out {count((values < 0).sum(), 'row')} whose {name} is in neither class of the model."
        cells = cells.without(values < 0, "in neither class of the contrast").noting(
            Finding("other-class", "warning", message)
        )
    return cells, values[values >= 0]
