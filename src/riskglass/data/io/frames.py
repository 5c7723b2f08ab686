"""Data frames, Parquet files, and patients given as dictionaries."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from riskglass.data.io import limits
from riskglass.data.io.cells import LARGEST_EXACT, Cells, Codebook, RawColumn, column_of, spell_cell, text_column
from riskglass.data.io.isolation import damaged
from riskglass.data.parsing.levels import level_key, tidy
from riskglass.data.wording import listing
from riskglass.errors import DataError
from riskglass.findings import Finding

Patients = Sequence[Mapping[str, Any]]


def as_patients(source: Any) -> Patients | None:
    """A dictionary for each patient, if `source` is one patient's values or a list of such dictionaries."""
    if isinstance(source, pd.Series):
        source = source.to_dict()
    if isinstance(source, Mapping):
        is_columns = bool(source) and all(isinstance(v, list | tuple | np.ndarray | pd.Series) for v in source.values())
        return None if is_columns else [source]
    is_list = isinstance(source, Sequence) and all(isinstance(patient, Mapping) for patient in source)
    return source if is_list else None


def read_frame(source: Any) -> Cells:
    """A pandas or polars frame, an Arrow table, one patient's dictionary, or a list of such dictionaries."""
    if (patients := as_patients(source)) is not None:
        names = dict.fromkeys(name for patient in patients for name in patient)
        columns = [column_of(column_name(name), [patient.get(name) for patient in patients]) for name in names]
        return Cells(columns, np.arange(len(patients)) + 1)
    if isinstance(source, Mapping | pd.Series):
        source = dict(source)
        if len(set(map(len, source.values()))) > 1:
            raise DataError("The columns differ in length. Give each one value for every patient.")
        source = pd.DataFrame(source)
    if hasattr(source, "to_pandas"):
        source = _from_arrow(source.to_arrow() if hasattr(source, "to_arrow") else source)
    if not isinstance(source, pd.DataFrame):
        raise DataError(
            f"A table is a file's path, a data frame or a list of dictionaries, not {type(source).__name__}."
        )
    limits.check_shape(*source.shape)
    named = [
        (name, pd.Series(source.index.get_level_values(level)))
        for level, name in enumerate(source.index.names)
        if name is not None and name not in source.columns
    ]
    columns = [_column(column_name(name), cells) for name, cells in [*named, *source.items()]]
    return Cells(columns, np.arange(len(source)) + 1)


def read_parquet(path: Path) -> Cells:
    import pyarrow as pa
    import pyarrow.parquet as pq

    try:
        about = pq.read_metadata(path)
        limits.check_shape(about.num_rows, about.num_columns)
        groups = [about.row_group(group) for group in range(about.num_row_groups)]
        limits.check_shape(sum(group.num_rows for group in groups), about.num_columns)
        limits.check_limit(sum(group.total_byte_size for group in groups), limits.UNPACKED_BYTES, "bytes when unpacked")
        fields = about.schema.to_arrow_schema()
        # Read as a dictionary, a long text that every row repeats is held once.
        texts = [field.name for field in fields if field.type in (pa.string(), pa.large_string(), pa.binary())]
        with pq.ParquetFile(path, read_dictionary=texts) as file:
            table = file.read([field.name for field in fields if not pa.types.is_nested(field.type)])
        table.validate(full=True)
        frame = _from_arrow(table.replace_schema_metadata())
    except DataError:
        raise
    except (pa.ArrowException, OSError, ValueError, OverflowError) as error:
        raise damaged(error) from error
    cells = read_frame(frame.drop(columns=[name for name in frame if name.startswith("__index_level_")]))
    as_text = [replace(c, codebook=Codebook()) if c.name in texts else c for c in cells.columns]
    nested = [field.name for field in fields if pa.types.is_nested(field.type)]
    message = (
        f"Left out {listing(nested)}, where a cell holds a list or a record and not one value. "
        "To use such values, give each a column of its own."
    )
    return replace(cells, columns=as_text, findings=(Finding("nested-columns", "warning", message),) if nested else ())


def _from_arrow(table: Any) -> pd.DataFrame:
    return table.to_pandas(integer_object_nulls=True) if hasattr(table, "schema") else table.to_pandas()


def column_name(name: Any) -> str:
    return tidy(" ".join(map(str, name)) if isinstance(name, tuple) else str(name))


def _column(name: str, cells: pd.Series) -> RawColumn:
    dtype = cells.dtype
    if dtype == np.float64:
        return RawColumn(name, cells.to_numpy())  # a read-only view, which whatever keeps it must copy
    if isinstance(dtype, pd.CategoricalDtype):
        texts = [spell_cell(level) for level in cells.cat.categories]
        column = text_column(name, cells.cat.codes.to_numpy(), texts).take(np.arange(len(cells)))
        if cells.cat.ordered:
            return replace(column, codebook=Codebook(kind="ordinal", order=tuple(map(level_key, texts))))
        return replace(column, codebook=Codebook(kind="nominal" if cells.cat.categories.dtype.kind in "iuf" else None))
    if dtype.kind in "iuf":
        numbers = cells.to_numpy(float, na_value=np.nan, copy=True)
        if dtype.kind == "f" or not (np.abs(numbers) >= LARGEST_EXACT).any():
            return RawColumn(name, numbers)
    if dtype == np.dtype(object):
        return column_of(name, cells.tolist())
    positions, distinct = cells.array.factorize()
    if dtype.kind == "m":
        days = np.append(pd.TimedeltaIndex(distinct) / pd.Timedelta(days=1), np.nan)
        return RawColumn(name, days[positions], codebook=Codebook(unit="days"))
    texts = [spell_cell(cell) for cell in np.asarray(distinct, object).tolist()]
    return text_column(name, positions, texts, are_distinct=isinstance(dtype, pd.StringDtype))
