"""From a file or frame to a cohort."""

from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from riskglass.data.cohort import Cohort
from riskglass.data.schema import Outcome, Schema, Variable
from riskglass.data.settings import ReadSettings
from riskglass.data.wording import find_name


def read_cohort(
    source: Any, outcome: str | None = None, *, settings: ReadSettings | None = None, **overrides: Any
) -> Cohort:
    """Read a clean CSV file or frame."""
    settings = (settings or ReadSettings()).updated(outcome=outcome, **overrides)
    is_frame = isinstance(source, pd.DataFrame)
    table = (source if is_frame else pd.read_csv(source)).reset_index(drop=True)
    name = find_name(settings.outcome or "", table.columns)
    classes = sorted(table[name].unique(), key=lambda value: (str(value) == settings.event, value))
    if len(classes) > 10:
        target, values = Outcome(name=name, task="continuous"), table[name].to_numpy(float)
    else:
        target = Outcome(
            name=name, task="binary" if len(classes) == 2 else "multiclass", levels=tuple(map(str, classes))
        )
        values = pd.Categorical(table[name], classes).codes.astype(np.intp)
    variables, columns = [], []
    for column in table.columns.difference(
        [name, settings.patient, *settings.exclude, *settings.set_aside], sort=False
    ):
        cells = table[column]
        shared = {"name": column, "has_missing": bool(cells.isna().any())}
        if pd.api.types.is_numeric_dtype(cells):
            variables.append(Variable(kind="numeric", low=np.floor(cells.min()), high=np.ceil(cells.max()), **shared))
            columns.append(cells.to_numpy(float))
        else:
            coded = pd.Categorical(cells)
            kind = "ordinal" if coded.ordered else "nominal"
            variables.append(Variable(kind=kind, levels=tuple(map(str, coded.categories)), **shared))
            columns.append(np.where(coded.codes < 0, np.nan, coded.codes))
    rows = np.arange(len(table))
    patients = pd.factorize(table[settings.patient])[0] if settings.patient else rows
    schema = Schema(variables=tuple(variables), outcome=target, patient=settings.patient)
    shown = "data frame" if is_frame else Path(source).name
    return Cohort(schema, np.column_stack(columns), values, patients, rows + 2 - is_frame, table, (), settings, shown)
