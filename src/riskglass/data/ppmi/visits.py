"""From a form's file, with its many visits and repeated examinations, to one row for each participant."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import pandas as pd

from riskglass.data.ppmi.files import read_file, require
from riskglass.data.ppmi.forms import MOTOR, SCAN, SCENTS, SMELL, UNABLE_TO_RATE, Form
from riskglass.data.wording import count, join, quote
from riskglass.errors import DataError

STAGE = "NHY"  # Hoehn and Yahr


def read_form(form: Form, path: Path, participants: pd.Index, visits: Sequence[str]) -> tuple[pd.DataFrame, str]:
    """The items by participant, each from the first of `visits` that has any, and words for what was used."""
    rows = read_file(path)
    require(rows, ["EVENT_ID"], path)
    rows["EVENT_ID"] = _upper(rows, "EVENT_ID")
    rows = rows[rows["PATNO"].isin(participants) & rows["EVENT_ID"].isin(visits)]
    unusable, reason = _unusable(form, rows)
    items = _items(form, rows[~unusable], path)
    n_known = items[list(form.items)].notna().sum(axis=1)
    rows = rows.loc[items.index[n_known > 0]]
    order = pd.DataFrame(
        {
            "visit": rows["EVENT_ID"].map(visits.index),
            "known": n_known[rows.index],
            "updated": pd.to_datetime(_upper(rows, "LAST_UPDATE"), format="mixed", errors="coerce", utc=True),
        }
    ).sort_values(["visit", "known", "updated"], ascending=[True, False, False], kind="stable")
    chosen = rows.loc[order.index].drop_duplicates("PATNO")
    used = [f"{size:,} from {visit}" for visit in visits if (size := (chosen["EVENT_ID"] == visit).sum())]
    notes = [join(used) or f"nobody has a value at {join(visits)}"]
    if unusable.any():
        notes.append(f"{count(unusable.sum(), 'row')} {reason} left out")
    if n_repeats := rows.duplicated(["PATNO", "EVENT_ID"]).sum():
        notes.append(f"{count(n_repeats, 'repeat')} of a visit left out for a fuller or later row")
    return items.loc[chosen.index].set_axis(chosen["PATNO"]).reindex(participants), "; ".join(notes)


def _upper(rows: pd.DataFrame, column: str) -> pd.Series:
    return rows.get(column, pd.Series("", rows.index)).fillna("").astype(str).str.upper()


def _unusable(form: Form, rows: pd.DataFrame) -> tuple[pd.Series, str]:
    if form is MOTOR:
        treated = (_upper(rows, "PDSTATE") == "ON") | _upper(rows, "PAG_NAME").isin(["NUPDRS3A", "NUPDR3ON"])
        return treated, "rated on medication"
    return _upper(rows, "DATSCAN_ANALYZED").isin(["NO", "0"]) & (form is SCAN), "not analysed"


def _items(form: Form, rows: pd.DataFrame, path: Path) -> pd.DataFrame:
    if form is SMELL and all(scent in rows for scents in SCENTS.values() for scent in scents):
        given = _numbers(rows.reindex(columns=list(SCENTS)), form.items, 0, path)
        scored = {name: _numbers(rows, dict.fromkeys(scents, 1), 0, path) for name, scents in SCENTS.items()}
        return given.fillna(pd.DataFrame({name: own.sum(axis=1, skipna=False) for name, own in scored.items()}))
    require(rows, list(form.items), path)
    if form.scale.startswith("MDS-UPDRS"):
        rows = rows.mask(rows.isin(UNABLE_TO_RATE))
    if form.scale == "SCOPA-AUT":
        rows = rows.mask(rows.isin(["9", "9.0"]), "3")  # a catheter scores as the worst answer
    return _numbers(rows, form.items | ({STAGE: 5} if form is MOTOR and STAGE in rows else {}), form.lowest, path)


def _numbers(rows: pd.DataFrame, highest: dict[str, int], lowest: int, path: Path) -> pd.DataFrame:
    cells = rows[list(highest)]
    # No item reaches a thousand, so a comma can only be a decimal mark.
    numbers = cells.replace(",", ".", regex=True).apply(pd.to_numeric, errors="coerce").astype(float)
    wrong = cells.notna() & ~(numbers.ge(lowest) & numbers.le(list(highest.values())))
    if wrong.any(axis=None):
        row, column = np.argwhere(wrong.to_numpy())[0]
        name = cells.columns[column]
        raise DataError(
            f"{path.name!r} has {quote(cells.iat[row, column])} for {name} in row {cells.index[row]}, where a "
            f"number from {lowest} to {highest[name]} belongs. Correct the cell, or empty it."
        )
    return numbers
