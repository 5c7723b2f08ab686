"""SPSS, Stata and SAS files, with their labels and declared missing values."""

from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from riskglass.data.io.cells import Cells, Codebook, column_of
from riskglass.data.io.isolation import parse_apart
from riskglass.data.io.parsers import parse_statistics_file
from riskglass.data.parsing.levels import level_key, tidy
from riskglass.data.parsing.units import split_unit
from riskglass.data.settings import ReadSettings

SAS_CATALOG = ".sas7bcat"


def read_statistics_file(path: Path, format_name: str, settings: ReadSettings) -> Cells:
    catalog = settings.dictionary if (settings.dictionary or "").lower().endswith(SAS_CATALOG) else None
    values, about = parse_apart(parse_statistics_file, path, format_name, settings.encoding, catalog)
    columns = [
        replace(column_of(tidy(str(name)), list(cells)), codebook=_codebook(name, about))
        for name, cells in values.items()
    ]
    return Cells(columns, np.arange(len(columns[0].values) if columns else 0) + 1)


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
