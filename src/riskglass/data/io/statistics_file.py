"""SPSS, Stata and SAS files, with their labels and declared missing values."""

import math
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from riskglass.data.io.cells import Cells, Codebook, column_of, hours_findings, with_hours
from riskglass.data.io.date_formats import on_scale, scale_of
from riskglass.data.io.isolation import parse_apart
from riskglass.data.io.parsers import parse_statistics_file
from riskglass.data.parsing.levels import level_key, tidy
from riskglass.data.parsing.units import split_unit
from riskglass.data.settings import ReadSettings
from riskglass.data.wording import quote, row_list
from riskglass.findings import Finding

SAS_CATALOG = ".sas7bcat"


def read_statistics_file(path: Path, format_name: str, settings: ReadSettings) -> Cells:
    catalog = settings.dictionary if (settings.dictionary or "").lower().endswith(SAS_CATALOG) else None
    values, about = parse_apart(parse_statistics_file, path, format_name, settings.encoding, catalog)
    columns, findings, durations = [], [], []
    for name, cells in values.items():
        title, cells, codebook = tidy(str(name)), list(cells), _codebook(name, about)
        scale = scale_of(format_name, about["original_variable_types"].get(name))
        if scale and about["readstat_variable_types"].get(name) != "string":
            cells = on_scale([_unless_missing(cell, codebook) for cell in cells], scale)
            codebook = Codebook(label=codebook.label)  # its codes are stored numbers, and mean nothing on this scale
            findings += _bad_dates(title, cells)
            if hours := with_hours(cells):
                cells = hours
                durations.append(title)
        columns.append(replace(column_of(title, cells), codebook=codebook))
    row_numbers = np.arange(len(columns[0].values) if columns else 0) + 1
    return Cells(columns, row_numbers, (*findings, *hours_findings(durations)))


def _unless_missing(cell: float | str | None, codebook: Codebook) -> float | None:
    """Stata's and SAS's special missing values come as letters."""
    if cell is None or isinstance(cell, str) or math.isnan(cell):
        return None
    is_code = bool(codebook.missing) and level_key(cell) in codebook.missing
    return None if is_code or any(low <= cell <= high for low, high in codebook.missing_ranges) else cell


def _bad_dates(name: str, cells: list[Any]) -> list[Finding]:
    rows = [row for row, cell in enumerate(cells, 1) if isinstance(cell, int | float)]
    message = f"Column {quote(name)} holds dates or times, but has a number that is neither in {row_list(rows)}."
    return [Finding("bad-date", "warning", message)] if rows else []


def _codebook(name: str, about: dict[str, Any]) -> Codebook:
    label = tidy(about["column_names_to_labels"].get(name) or "")
    value_labels = about["variable_value_labels"].get(name, {})
    ranges = [(span["lo"], span["hi"]) for span in about["missing_ranges"].get(name, ())]
    codes = [low for low, high in ranges if low == high] + list(about["missing_user_values"].get(name, ()))
    # SPSS calls most columns nominal or ordinal by a guess of its own, so the measure counts only beside labels.
    is_ordinal = bool(value_labels) and about["variable_measure"].get(name) == "ordinal"
    return Codebook(
        label=label,
        unit=split_unit(label)[1],
        value_labels={level_key(code): tidy(text) for code, text in value_labels.items() if text and tidy(text)},
        order=tuple(map(level_key, sorted(value_labels, key=lambda code: (isinstance(code, str), code))))
        if is_ordinal
        else (),
        missing=tuple(map(level_key, codes)),
        missing_ranges=tuple((low, high) for low, high in ranges if low != high and not isinstance(low, str)),
    )
