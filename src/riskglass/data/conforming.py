"""New patients' values, put in the form that a fitted model takes."""

from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from difflib import get_close_matches
from functools import cached_property
from itertools import compress
from typing import Any, Self, TypeVar

import numpy as np
import pandas as pd

from riskglass.data.cells import Cells, RawColumn
from riskglass.data.dates import CALENDAR_YEAR
from riskglass.data.levels import spell_number
from riskglass.data.new_values import Doubts, as_in_training, not_measured_rows, read_variable
from riskglass.data.notices import cell_findings
from riskglass.data.row_warnings import RowWarning
from riskglass.data.schema import Schema, Variable
from riskglass.data.settings import EVERY_COLUMN, ReadSettings
from riskglass.data.sources import load_cells
from riskglass.data.typist import Typist
from riskglass.data.units import split_unit
from riskglass.data.wording import listing, match_name, quote
from riskglass.errors import DataError
from riskglass.findings import Finding

NO_PATIENT = "This row is blank or holds no patient, so it has no prediction"
NO_VALUE = RowWarning("no-value", None, "The row has no value that the model can use.", withholds=True)
Confirmed = Collection[str] | bool
Results = TypeVar("Results", pd.DataFrame, np.ndarray)


@dataclass(frozen=True, eq=False)
class Conformed:
    """New patients' rows, read and checked.

    Attributes
    ----------
    matrix : ndarray of shape (rows, variables)
        It holds the values of withheld rows too.
    warnings : list of tuple of RowWarning
        A tuple for each row, empty where the model can vouch for every value. A warning may quote its row's value.
    findings : tuple of Finding
        How the table was read, and the warnings in sum. They can be shared.
    not_measured : boolean ndarray shaped like `matrix`, or None if no cell is so
        The cells that say in words that the value was not measured. Any other NaN is a value that is not known.
    """

    matrix: np.ndarray
    warnings: list[tuple[RowWarning, ...]]
    findings: tuple[Finding, ...]
    row_numbers: np.ndarray
    first_row: int | None = None
    not_measured: np.ndarray | None = None
    identifier_cells: Mapping[str, np.ndarray] = field(default_factory=dict)

    @classmethod
    def of_matrix(cls, matrix: np.ndarray, row_numbers: np.ndarray | None = None) -> Self:
        """Rows that are in the model's form already, and need no check."""
        return cls(matrix, [()] * len(matrix), (), np.arange(len(matrix)) + 1 if row_numbers is None else row_numbers)

    @cached_property
    def withheld(self) -> np.ndarray:
        """Which rows get no prediction."""
        withheld = np.zeros(len(self.warnings), bool)
        for row in compress(range(len(self.warnings)), self.warnings):
            withheld[row] = any(warning.withholds for warning in self.warnings[row])
        return withheld

    @property
    def identifiers(self) -> pd.DataFrame:
        """The input's identifier columns, as typed. There may be none."""
        return pd.DataFrame(dict(self.identifier_cells), pd.RangeIndex(len(self.matrix)))

    def take(self, rows: Sequence[int] | np.ndarray) -> Self:
        """The rows at these positions, or under this mask. They have no findings, since those are of all the rows."""
        kept = np.arange(len(self.matrix))[rows if len(rows) else slice(0)]
        return type(self)(
            self.matrix[kept],
            [self.warnings[row] for row in kept.tolist()],
            (),
            self.row_numbers[kept],
            not_measured=None if self.not_measured is None else self.not_measured[kept],
            identifier_cells={name: cells[kept] for name, cells in self.identifier_cells.items()},
        )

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


def conform(source: Any, schema: Schema, settings: ReadSettings | None = None, confirmed: Confirmed = ()) -> Conformed:
    """Read the model's variables, by name, from a file, a frame, one patient's dictionary or a list of them.

    Text that cannot be read is refused. A refusal's `by_column` has every variable's message. What the model cannot
    vouch for is a warning on its row. `confirmed` names the variables whose extremes are real, or is True for all.
    """
    cells, settings = load_needed(source, settings, [variable.name for variable in schema.variables])
    if any(variable.image for variable in schema.variables):
        from riskglass.data.images import with_scores

        cells = with_scores(cells, schema, source, settings)
    is_form = isinstance(source, Mapping) and len(cells.row_numbers) == 1
    return conform_cells(cells, schema, settings, is_form, confirmed)


def load_needed(source: Any, settings: ReadSettings | None, needed: list[str]) -> tuple[Cells, ReadSettings]:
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
        if cells.has_header and (near := get_close_matches(absent[0], sorted(spare), 1)):
            hint = f"If {quote(near[0])} is {quote(absent[0])}, rename it. Otherwise add"
        error = DataError(
            f"The model needs {listing(absent, 40)}, which the table does not have. {hint} "
            f"{'that column' if len(absent) == 1 else 'those columns'}, left blank for a patient who was not measured.",
            column=absent[0],
        )
        error.by_column = {name: f"{quote(name)} is needed. Give it blank if it was not measured." for name in absent}
        raise error
    cells.check_distinct({name for name in in_file.values() if name})
    in_model = {found: name for name, found in in_file.items() if found != name}
    columns = [_renamed(raw, in_model[raw.name]) if raw.name in in_model else raw for raw in cells.columns]
    changes = {
        key: {match_name(name, needed) or name: value for name, value in getattr(settings, key).items()}
        for key in ("missing", "not_missing", "recode", "units")
    }
    return replace(cells, columns=columns), settings.model_copy(update=changes | {"kinds": {}, "levels": {}})


def _renamed(raw: RawColumn, name: str) -> RawColumn:
    unit = raw.codebook.unit or split_unit(raw.name)[1]
    return replace(raw, name=name, codebook=replace(raw.codebook, unit=unit))


def conform_cells(
    cells: Cells, schema: Schema, settings: ReadSettings, is_form: bool = False, confirmed: Confirmed = ()
) -> Conformed:
    """With `is_form`, a refusal speaks to whoever typed one patient's values, and not of rows and settings."""
    typist, doubts = Typist(cells, settings), Doubts(cells.row_numbers)
    raws = {column.name: column for column in cells.columns}
    matrix = np.empty((len(cells.row_numbers), len(schema.variables)), order="F")
    reinterpreted = {*settings.missing, *settings.recode, *settings.units}
    not_measured = np.zeros(matrix.shape, bool, order="F")
    columns, errors = [], []
    for place, variable in enumerate(schema.variables):
        raw = raws[variable.name]
        may_skip = reinterpreted.isdisjoint((EVERY_COLUMN, variable.name))
        if may_skip and (values := as_in_training(raw, variable)) is not None:
            matrix[:, place] = values
            continue
        try:
            column, matrix[:, place] = read_variable(typist, raw, variable, doubts, is_form)
            columns.append(column)
            not_measured[:, place] = not_measured_rows(raw) & np.isnan(matrix[:, place])
        except DataError as error:
            errors.append(_for_form(error, raw, variable) if is_form else error)
    if errors:
        errors[0].by_column = {str(error.column): str(error) for error in errors}
        raise errors[0]
    for row in _empty_rows(matrix):
        doubts.warnings[row].insert(0, NO_VALUE)
    findings = (*cells.findings, *cell_findings(columns), *doubts.findings)
    return Conformed(
        matrix,
        doubts.by_row(),
        findings,
        cells.row_numbers,
        cells.first_row,
        not_measured if not_measured.any() else None,
    )


def _empty_rows(matrix: np.ndarray) -> list[int]:
    rows = np.flatnonzero(np.isnan(matrix[:, 0]))
    return rows[np.isnan(matrix[rows]).all(axis=1)].tolist() if len(rows) else []


def _for_form(error: DataError, raw: RawColumn, variable: Variable) -> DataError:
    text = raw.texts[0] if raw.texts else spell_number(raw.values[0])
    if error.setting == "decimal":
        fault = f"could be read in two ways. Write it with no thousands mark or, if it is a decimal, as {text}0"
    elif error.setting == "units":
        fault = f"is not in the model's unit. Give it in {variable.unit or 'that unit'}"
    elif variable.unit == CALENDAR_YEAR:
        fault = "is not a clear date. Write it as 2024-01-31"
    else:
        fault = "is not a number. Correct it, or leave it blank if it was not recorded"
    return DataError(f"The value {quote(text)} of {quote(variable.name)} {fault}.", column=variable.name)
