"""A column of the file that is no predictor, as a variable all the same."""

import numpy as np

from riskglass.data.cohort import Cohort
from riskglass.data.schema import Variable
from riskglass.data.wording import find_name, quote
from riskglass.errors import PlanError
from riskglass.study.groups import NOT_RECORDED, rows_by_level


def as_variable(cohort: Cohort, name: str, key: str) -> tuple[Variable, np.ndarray]:
    """Its description and its column of a matrix. `key` is where the plan names it."""
    name = find_name(name, cohort.table.columns, f"in the plan's `{key}`")
    if name in cohort.names:
        place = cohort.names.index(name)
        return cohort.schema.variables[place], cohort.matrix[:, place]
    column = cohort.table[name]
    if name in (cohort.schema.patient, cohort.schema.outcome.name) or column.dtype.kind == "M":
        raise PlanError(f"`{key}` cannot hold {quote(name)}, which is the patient, the outcome or a date. Take it out.")
    if column.dtype.kind == "f":
        return Variable(name=name, kind="numeric"), column.to_numpy()
    levels = {level: rows for level, rows in rows_by_level(cohort, name).items() if level != NOT_RECORDED}
    codes = np.full(len(cohort), np.nan)
    for code, rows in enumerate(levels.values()):
        codes[rows] = code
    return Variable(name=name, kind="nominal", levels=tuple(levels)), codes
