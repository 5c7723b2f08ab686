"""Finding the files of a PPMI download, whose names vary in case, punctuation and date."""

import re
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import pandas as pd

from riskglass.data.io import limits
from riskglass.data.io.cells import RawColumn
from riskglass.data.io.delimited import read_delimited
from riskglass.data.parsing.levels import level_key
from riskglass.data.parsing.missing import MISSING_WORDS
from riskglass.data.ppmi.forms import SPELLINGS
from riskglass.data.settings import ReadSettings
from riskglass.data.wording import listing
from riskglass.errors import DataError

_ENDING = re.compile(r"(?:[ _-]+(\d{1,2}[A-Za-z]{3}\d{4}))?(?: ?\(\d+\))?$")


class Download:
    """The CSV files in a folder and the two levels below it. `unused` holds those that were not read."""

    def __init__(self, folder: Path) -> None:
        found = (path for depth in range(3) for path in folder.glob("*/" * depth + "*.[cC][sS][vV]"))
        self.unused = sorted(path for path in found if path.is_file() and not path.name.startswith("."))

    def take(self, names: Sequence[str]) -> Path | None:
        """The file for the first of `names` that has one. Of several downloads, the latest."""
        for name in names:
            dated = {path: _date(path) for path in self.unused if _key(path.stem) == _key(name)}
            if not dated:
                continue
            first, *others = (path for path, date in dated.items() if date == max(dated.values()))
            if any(other.read_bytes() != first.read_bytes() for other in others):
                both = listing(f"{path.parent.name}/{path.name}" for path in (first, *others))
                raise DataError(f"{both} differ, and their names do not say which is later. Keep one in the folder.")
            self.unused.remove(first)
            return first
        return None


def read_file(path: Path) -> pd.DataFrame:
    """Every cell as text, or None, under the usual names. The index is the row's number in the file."""
    try:
        limits.check_limit(path.stat().st_size, limits.FILE_BYTES, "bytes")
        cells = read_delimited(path, ReadSettings(), ["PATNO"])
    except DataError as error:
        raise DataError(f"In {path.name!r}: " + error.message) from None
    names = pd.Index([SPELLINGS.get(name.upper(), name.upper()) for name in cells.names])
    if names.has_duplicates:
        raise DataError(f"{path.name!r} has more than one column for {listing(names[names.duplicated()])}. Keep one.")
    table = pd.DataFrame(dict(zip(names, map(_texts, cells.columns), strict=True)), cells.row_numbers, dtype=object)
    require(table, ["PATNO"], path)
    return table.dropna(subset="PATNO")


def _texts(column: RawColumn) -> np.ndarray:
    column = column.as_text()
    texts = [None if level_key(text) in MISSING_WORDS else text for text in column.texts or ()]
    return np.array([*texts, None], object)[column.values]


def require(table: pd.DataFrame, columns: Sequence[str], path: Path) -> None:
    if absent := [column for column in columns if column not in table]:
        raise DataError(f"{path.name!r} has no column {listing(absent)}. Use the file as PPMI gives it.")


def _key(stem: str) -> str:
    return re.sub(r"[^a-z0-9]", "", _ENDING.sub("", stem).lower())


def _date(path: Path) -> pd.Timestamp:
    ending = _ENDING.search(path.stem)
    date = pd.to_datetime((ending and ending[1]) or "", format="%d%b%Y", errors="coerce")
    return pd.Timestamp.min if pd.isna(date) else date
