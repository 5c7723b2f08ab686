"""Finding the files of a PPMI download, whose names vary in case, punctuation and date."""

import re
from collections.abc import Sequence
from pathlib import Path

import pandas as pd

from riskglass.data import limits
from riskglass.data.ppmi.forms import SPELLINGS
from riskglass.data.wording import listing, quote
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
    """Every cell as trimmed text, or NaN, under the usual names. The index is the row's number in the file."""
    limits.check_limit(path.stat().st_size, limits.FILE_BYTES, "bytes")
    try:
        table = pd.read_csv(path, dtype=object, encoding_errors="replace", index_col=False, skip_blank_lines=False)
    except ValueError:
        raise DataError(f"{quote(path.name)} is empty or damaged. Download it again.") from None
    table = table.rename(columns=lambda name: SPELLINGS.get(name.strip().upper(), name.strip().upper()))
    if table.columns.has_duplicates:
        twice = listing(table.columns[table.columns.duplicated()])
        raise DataError(f"{quote(path.name)} has more than one column for {twice}. Keep one.")
    require(table, ["PATNO"], path)
    table = table.set_axis(table.index + 2).dropna(subset="PATNO")
    return table.apply(lambda cells: cells.astype("string").str.strip().replace("", None).astype(object))


def require(table: pd.DataFrame, columns: Sequence[str], path: Path) -> None:
    if absent := [column for column in columns if column not in table]:
        raise DataError(f"{quote(path.name)} has no column {listing(absent)}. Use the file as PPMI gives it.")


def _key(stem: str) -> str:
    return re.sub(r"[^a-z0-9]", "", _ENDING.sub("", stem).lower())


def _date(path: Path) -> pd.Timestamp:
    ending = _ENDING.search(path.stem)
    date = pd.to_datetime((ending and ending[1]) or "", format="%d%b%Y", errors="coerce")
    return pd.Timestamp.min if pd.isna(date) else date
