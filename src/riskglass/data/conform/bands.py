"""A new cohort's measurements, put into the bands that a model has for them, such as "<=20", "20-50" and ">50"."""

import operator
import re
from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np

from riskglass.data.io.cells import Cells, text_column
from riskglass.data.parsing.infer_types import TypeReader
from riskglass.data.parsing.quantities import FEW_NUMBERS
from riskglass.data.schema import Schema
from riskglass.data.settings import ReadSettings
from riskglass.data.wording import listing, quote
from riskglass.findings import Finding

_NUMBER = r"(\d+(?:\.\d+)?)"
_OPEN_BAND = re.compile(rf"(<=|≤|<|>=|≥|>) ?{_NUMBER}")
_CLOSED_BAND = re.compile(rf"{_NUMBER} ?(?:-|–|to) ?{_NUMBER}")
_SIGNS: dict[str, Callable[[np.ndarray, float], np.ndarray]] = {
    "<=": operator.le,
    "≤": operator.le,
    "<": operator.lt,
    ">=": operator.ge,
    "≥": operator.ge,
    ">": operator.gt,
}
_NO_BAND = -1


def with_bands(cells: Cells, schema: Schema, settings: ReadSettings) -> Cells:
    """Only beyond doubt: codes such as 1 to 3 are too few numbers, and another unit would leave a band empty."""
    reader = TypeReader(cells, settings)
    for variable in schema.variables:
        if not (variable.levels and all(map(_is_band, variable.levels))) or variable.name in settings.recode:
            continue
        raw = cells[variable.name]
        column = reader.type(raw)
        if column.form != "number" or column.questions or len(column.distinct) <= FEW_NUMBERS:
            continue
        bands = band_positions(column.values, variable.levels)
        if set(bands[~np.isnan(column.values)].tolist()) == set(range(len(variable.levels))):
            banded = text_column(raw.name, bands, list(variable.levels))
            message = f"The numbers in {quote(raw.name)} were put into the model's bands, {listing(variable.levels)}."
            cells = replace(cells, columns=[banded if each is raw else each for each in cells.columns])
            cells = cells.noting(Finding("put-into-bands", "note", message))
    return cells


def band_positions(values: np.ndarray, bands: Sequence[str]) -> np.ndarray:
    """Each value's band, or -1 if it is in none or in two. An edge belongs to a band with a sign before one without."""
    by_sign, by_range = np.zeros((2, len(bands), len(values)), bool)
    for place, band in enumerate(bands):
        if match := _OPEN_BAND.fullmatch(band):
            by_sign[place] = _SIGNS[match[1]](values, float(match[2]))
        elif match := _CLOSED_BAND.fullmatch(band):
            by_range[place] = (float(match[1]) <= values) & (values <= float(match[2]))
    holds = np.where(by_sign.any(axis=0), by_sign, by_range)
    return np.where(holds.sum(axis=0) == 1, holds.argmax(axis=0), _NO_BAND)


def _is_band(level: str) -> bool:
    return bool(_OPEN_BAND.fullmatch(level) or _CLOSED_BAND.fullmatch(level))
