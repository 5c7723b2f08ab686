"""Who is in a PPMI download: their group, sex and age."""

from pathlib import Path

import pandas as pd

from riskglass.data import simulated
from riskglass.data.cohort import FlowStep
from riskglass.data.ppmi.files import read_file
from riskglass.data.wording import quote
from riskglass.errors import DataError

# The columns that can give the group, from the most trusted.
_GROUPS = {
    "COHORT_DEFINITION": {"parkinsonsdisease": "PD", "healthycontrol": "HC", "swedd": "SWEDD"},
    "COHORT": {"1": "PD", "2": "HC", "3": "SWEDD"},
    "ENROLL_CAT": {"pd": "PD", "hc": "HC", "swedd": "SWEDD"},
    "APPRDX": {"1": "PD", "2": "HC", "3": "SWEDD"},
}
# Any other status, such as "Withdraw Deceased" or "Baseline", is that of someone who was enrolled.
_NEVER_ENROLLED = "^$|pending|screen|declin|exclu|fail"
_SEXES = {"SEX": {"0": "female", "1": "male"}, "GENDER": {"0": "female", "1": "female", "2": "male"}}


def read_participants(status_file: Path, person_file: Path | None) -> tuple[pd.DataFrame, tuple[FlowStep, ...], str]:
    """Enrolled HC, PD and SWEDD participants by PATNO, who was left out, and the column that gave the group."""
    status = read_file(status_file)
    column = next((name for name in _GROUPS if name in status and status[name].notna().any()), None)
    if column is None:
        raise DataError(f"{quote(status_file.name)} gives no group in {', '.join(_GROUPS)}. Download it again.")
    if (again := status["PATNO"].duplicated()).any():
        raise DataError(f"Row {again.idxmax()} of {quote(status_file.name)} repeats a participant. Keep one row each.")
    status = status.set_index("PATNO")
    groups = _plain(status[column]).map(_GROUPS[column])
    enrolled = ~_plain(status.get("ENROLL_STATUS", pd.Series("enrolled", status.index))).str.contains(_NEVER_ENROLLED)
    steps = {"not enrolled": ~enrolled, "in a cohort other than HC, PD or SWEDD": enrolled & groups.isna()}
    if not (kept := enrolled & groups.notna()).any():
        raise DataError(f"{quote(status_file.name)} lists no enrolled HC, PD or SWEDD participant. Download it again.")
    if person_file:
        status = status.combine_first(read_file(person_file).drop_duplicates("PATNO").set_index("PATNO"))
    described = {"group": groups, "age": _age(status), "sex": _sex(status)}
    described[simulated.COLUMN] = status.get(simulated.COLUMN.upper())
    flow = tuple(FlowStep(reason, int(rows.sum())) for reason, rows in steps.items() if rows.any())
    return pd.DataFrame(described, index=groups.index[kept]), flow, column


def _plain(cells: pd.Series) -> pd.Series:
    return cells.fillna("").astype(str).str.lower().str.replace(r"\.0$|[^a-z0-9]", "", regex=True)


def _sex(table: pd.DataFrame) -> pd.Series | None:
    return next((_plain(table[name]).map(codes) for name, codes in _SEXES.items() if name in table), None)


def _age(table: pd.DataFrame) -> pd.Series | None:
    """At enrolment. The old layout has dates only, and of birth often just the year."""
    if "ENROLL_AGE" in table:
        return pd.to_numeric(table["ENROLL_AGE"], errors="coerce")
    if "BIRTHDT" not in table or "ENROLLDT" not in table:
        return None
    born, enrolled = (_plain(table[name]).str.extract(r"((?:19|20)\d\d)$")[0] for name in ("BIRTHDT", "ENROLLDT"))
    return pd.to_numeric(enrolled) - pd.to_numeric(born)
