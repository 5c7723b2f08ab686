"""From a data frame or array, with text, categories and missing values, to the float matrix that scorers read."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.utils import check_array

from riskglass.data.parsing.levels import level_key
from riskglass.data.schema import Kind
from riskglass.errors import DataError

# Each value is "numeric", "nominal", "ordinal", or the levels of an ordinal variable in their order.
VariableTypes = Mapping[str | int, str | Sequence[Any]]

_FEW_CELLS = 2000  # below this, pandas' cost for each column outweighs a plain loop over the cells


@dataclass(frozen=True)
class Layout:
    """The variables of a training table. A category's code is its position in `levels`, which is empty if numeric."""

    names: tuple[str, ...]
    kinds: tuple[Kind, ...]
    levels: tuple[tuple[Any, ...], ...]
    named: bool  # whether the table had names of its own

    @classmethod
    def learn(cls, table: pd.DataFrame | np.ndarray, variable_types: VariableTypes | None = None) -> Self:
        frame = pd.DataFrame(table, copy=False)
        named = all(isinstance(name, str) for name in frame.columns)
        names = tuple(frame.columns) if named else tuple(f"x{column}" for column in range(frame.shape[1]))
        if len(set(names)) < len(names):
            raise DataError(f"Column {frame.columns[frame.columns.duplicated()][0]!r} appears twice. Rename one.")
        wanted = {position_of(names, name): kind for name, kind in (variable_types or {}).items()}
        described = [
            ("numeric", ())
            if column not in wanted and dtype.kind in "fiu"
            else _describe(names[column], frame.iloc[:, column], wanted.get(column))
            for column, dtype in enumerate(frame.dtypes)
        ]
        return cls(names, tuple(kind for kind, _ in described), tuple(levels for _, levels in described), named)

    def matrix(self, table: pd.DataFrame | np.ndarray) -> np.ndarray:
        """Shape (rows, variables). A level that training did not have becomes NaN, as a missing value does."""
        if isinstance(table, pd.DataFrame) and self.named and tuple(table.columns.tolist()) != self.names:
            table = self._by_name(table)
        if table.shape[1] != len(self.names):
            raise DataError(f"X has {table.shape[1]} features, but the model is expecting {len(self.names)}.")
        try:
            if not self._codes:
                return np.asarray(table.to_numpy(np.float64) if isinstance(table, pd.DataFrame) else table, np.float64)
            if table.shape[0] * table.shape[1] < _FEW_CELLS:
                cells = np.array(table.to_numpy(object) if isinstance(table, pd.DataFrame) else table, object)
                for column in self._codes:
                    cells[:, column] = self._encode(column, cells[:, column])
                return cells.astype(np.float64)
        except (TypeError, ValueError):
            pass  # pandas' own missing value, or text: the route below reads the one and names the other
        matrix = np.empty(table.shape, order="F")
        for column, (_, values) in enumerate(pd.DataFrame(table, copy=False).items()):
            matrix[:, column] = self._column(column, values)
        return matrix

    def _by_name(self, frame: pd.DataFrame) -> pd.DataFrame:
        absent = [name for name in self.names if name not in frame.columns]
        if absent:
            raise DataError(f"The table lacks {', '.join(map(repr, absent))}, which the model was fitted on.")
        return frame[list(self.names)]

    def _column(self, column: int, values: pd.Series) -> np.ndarray:
        if column in self._codes:
            if isinstance(values.dtype, pd.CategoricalDtype):
                positions, distinct = values.array.codes, values.dtype.categories
            else:
                positions, distinct = pd.factorize(values)
            return np.array([*self._encode(column, distinct.tolist()), np.nan]).take(positions)
        try:
            return values.to_numpy(np.float64, na_value=np.nan)
        except ValueError as error:
            raise DataError(f"Column {self.names[column]!r} should hold numbers: {error}.") from error

    def _encode(self, column: int, values: Iterable[Any]) -> list[float]:
        exact, by_key = self._codes[column]
        return [
            exact[value] if value in exact else np.nan if pd.isna(value) else by_key.get(level_key(value), np.nan)
            for value in values
        ]

    @cached_property
    def _codes(self) -> dict[int, tuple[dict[Any, int], dict[str, int]]]:
        return {
            column: (
                {level: code for code, level in enumerate(levels)},
                {level_key(level): code for code, level in enumerate(levels)},
            )
            for column, levels in enumerate(self.levels)
            if self.kinds[column] != "numeric"
        }


def as_table(X: Any) -> pd.DataFrame | np.ndarray:
    """Check that `X` is a dense table with rows and columns, leaving its values as they are."""
    if hasattr(X, "to_pandas"):
        X = X.to_pandas()
    if isinstance(X, pd.DataFrame):
        if not all(X.shape):
            raise DataError(f"The table has {X.shape[0]} rows and {X.shape[1]} columns. It needs at least one of each.")
        return X
    if type(X) is np.ndarray and X.ndim == 2 and X.size and X.dtype.kind == "f":
        return X
    table = check_array(X, dtype=None, ensure_all_finite=False)
    # NumPy turns the numbers of a list that also holds text into text.
    return np.array(X, object) if table.dtype.kind == "U" else table


def position_of(names: Sequence[str], variable: str | int) -> int:
    """The column that a name or a position refers to."""
    if isinstance(variable, str) and variable in names:
        return names.index(variable)
    if isinstance(variable, int | np.integer) and 0 <= variable < len(names):
        return int(variable)
    raise DataError(f"There is no variable {variable!r}. The first ones are {', '.join(map(repr, names[:8]))}.")


def _describe(name: str, values: pd.Series, wanted: str | Sequence[Any] | None) -> tuple[Kind, tuple[Any, ...]]:
    if wanted is not None and not isinstance(wanted, str):
        unlisted = {level_key(level) for level in _distinct_levels(values)} - {level_key(level) for level in wanted}
        if unlisted:
            raise DataError(f"Column {name!r} holds {min(unlisted)!r}, which is not among the levels given for it.")
        return "ordinal", tuple(wanted)
    if wanted not in (None, "numeric", "nominal", "ordinal"):
        raise DataError(f"The type of {name!r} must be 'numeric', 'nominal', 'ordinal' or levels, not {wanted!r}.")
    if wanted == "numeric":
        return "numeric", ()
    if isinstance(values.dtype, pd.CategoricalDtype):
        ordered = wanted == "ordinal" or (wanted is None and values.dtype.ordered)
        return "ordinal" if ordered else "nominal", tuple(values.dtype.categories.tolist())
    if values.dtype.kind in "mMc":
        raise DataError(f"Column {name!r} holds {values.dtype} values. Turn it into a number, or leave it out.")
    if values.dtype == object and pd.api.types.infer_dtype(values) == "mixed":
        values.map(lambda value: isinstance(value, str) or pd.isna(value) or float(value))  # refuses dicts and lists
    levels = _distinct_levels(values)
    n_numbers = int(pd.to_numeric(pd.Series(levels, dtype=object), errors="coerce").notna().sum())
    if wanted == "ordinal":
        if n_numbers < len(levels):
            raise DataError(f"Give the levels of the ordinal variable {name!r} in their order.")
        return "ordinal", tuple(sorted(levels, key=float))
    if wanted is None and not any(isinstance(level, bool | np.bool_) for level in levels):
        if n_numbers == len(levels):
            return "numeric", ()
        if n_numbers > max(10, 0.8 * len(levels)):
            raise DataError(
                f"Column {name!r} holds numbers mixed with text. Read the table with riskglass.read_cohort, "
                f"or pass variable_types={{{name!r}: 'nominal'}}."
            )
    return "nominal", levels


def _distinct_levels(values: pd.Series) -> tuple[Any, ...]:
    """One spelling for each level, in a fixed order."""
    spellings = {level_key(value): value for value in sorted(values.dropna().unique().tolist(), key=str, reverse=True)}
    return tuple(spellings[key] for key in sorted(spellings))
