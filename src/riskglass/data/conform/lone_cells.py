"""A list of patients is no document: each cell is read as it would be if its patient came alone.

In a table, one cell can settle another's decimal mark, unit, or order of day and month. Here cells are read together
only where they are written so alike that none can tell the reader anything about another.
"""

import re
from collections import defaultdict
from collections.abc import Hashable, Mapping
from typing import Any

import numpy as np

from riskglass.data.conform.new_values import Reading, read_variable
from riskglass.data.io.cells import Cells, RawColumn
from riskglass.data.io.frames import Patients
from riskglass.data.parsing.infer_types import TypeReader
from riskglass.data.parsing.levels import level_key, tidy
from riskglass.data.parsing.names import names_date
from riskglass.data.parsing.numbers import marks_of_texts, read_quantity
from riskglass.data.schema import Variable
from riskglass.data.settings import ReadSettings

_ISO_DATE = re.compile(r"\d{4}-\d\d-\d\d(?: \d\d:\d\d:\d\d)?", re.ASCII)


def read_each_alone(raw: RawColumn, variable: Variable, settings: ReadSettings, patients: Patients) -> Reading:
    """`raw` is the variable's column of `patients`."""
    whole = Reading(np.full(len(patients), np.nan), np.zeros(len(patients), bool))
    for marks, rows in _alike_rows(raw, variable, settings, patients):
        reader = TypeReader(Cells([], rows + 1, marks=marks), settings)
        part = read_variable(reader, raw.take(rows), variable)
        whole.values[rows], whole.not_measured[rows] = part.values, part.not_measured
        whole.problems += [(problem, rows[own]) for problem, own in part.problems]
        whole.columns += part.columns
    return whole


def _alike_rows(
    raw: RawColumn, variable: Variable, settings: ReadSettings, patients: Patients
) -> list[tuple[frozenset[str], np.ndarray]]:
    """Groups of rows, each with the decimal marks that its patients' other values prove."""
    no_marks: frozenset[str] = frozenset()
    # Whether a number is a spreadsheet's date depends on its size, so each stands alone.
    is_measurement = variable.kind == "numeric" and not names_date(variable.name)
    if raw.texts is None:
        if is_measurement:
            return [(no_marks, np.arange(len(patients)))]
        distinct, positions = np.unique(raw.values, return_inverse=True)
        return [(no_marks, np.flatnonzero(positions == position)) for position in range(len(distinct))]
    recoded = set(map(level_key, settings.recode.get(variable.name, ())))
    forms: list[Hashable] = []
    is_ambiguous = []
    for text in raw.texts:
        quantity = read_quantity(text)
        is_ambiguous.append(quantity is not None and quantity.is_ambiguous)
        if recoded and level_key(text) in recoded:
            forms.append(text)
        elif quantity and is_measurement:
            written_marks = ("." in quantity.digits, "," in quantity.digits)
            forms.append((tuple(quantity.readings), quantity.is_ambiguous, written_marks, quantity.unit))
        else:
            forms.append(("date",) if variable.kind == "numeric" and _ISO_DATE.fullmatch(text) else text)
    groups = defaultdict(list)
    for row, position in enumerate(raw.values.tolist()):
        if position >= 0:
            groups[forms[position], _own_marks(patients[row]) if is_ambiguous[position] else no_marks].append(row)
    return [(marks, np.array(rows)) for (_, marks), rows in groups.items()]


def _own_marks(patient: Mapping[str, Any]) -> frozenset[str]:
    return frozenset(marks_of_texts(tidy(value) for value in patient.values() if isinstance(value, str)))
