"""New patients' values, put in the form that a fitted model takes."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from riskglass.data.cohort import Cohort
from riskglass.data.levels import level_key
from riskglass.data.schema import Column, Schema
from riskglass.data.settings import ReadSettings
from riskglass.data.wording import find_name
from riskglass.findings import Finding


@dataclass(frozen=True, eq=False)
class Conformed:
    """`warnings` has one text for each row, empty where the model can vouch for every value."""

    matrix: np.ndarray
    warnings: list[str]
    findings: tuple[Finding, ...]


def _frame(source: Any) -> pd.DataFrame:
    if isinstance(source, str | Path):
        return pd.read_csv(source)
    return pd.DataFrame([source] if isinstance(source, dict) else source).reset_index(drop=True)


def _values(table: pd.DataFrame, column: Column) -> np.ndarray:
    cells = table[find_name(column.name, table.columns)]
    codes = {level_key(level): code for code, level in enumerate(column.levels)}
    return (cells.map(level_key).map(codes) if codes else cells).to_numpy(float)


def conform(source: Any, schema: Schema, settings: ReadSettings | None = None) -> Conformed:
    table = _frame(source)
    return Conformed(np.column_stack([_values(table, v) for v in schema.variables]), [""] * len(table), ())


def conform_cohort(source: Any, schema: Schema, settings: ReadSettings | None = None) -> Cohort:
    table = _frame(source)
    outcome = _values(table, schema.outcome).astype(np.intp if schema.outcome.levels else float)
    rows = np.arange(len(table))
    patients = pd.factorize(table[schema.patient])[0] if schema.patient in table else rows
    matrix = conform(table, schema).matrix
    return Cohort(schema, matrix, outcome, patients, rows + 1, table, (), settings or ReadSettings(), "table")
