"""What every format is read into: named columns of numbers or text, whose meaning is not yet decided."""

import datetime
import re
from collections import Counter
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, field, replace
from numbers import Real
from typing import Any, Literal, Self

import numpy as np
import pandas as pd

from riskglass.data.cohort import FlowStep
from riskglass.data.io.number_formats import Percentage
from riskglass.data.parsing.levels import level_key, spell_number, tidy, tidy_all
from riskglass.data.schema import Kind
from riskglass.data.wording import listing
from riskglass.errors import DataError
from riskglass.findings import Finding
from riskglass.messages import Advice, Remedy
from riskglass.questions import Question

LARGEST_EXACT = 2**53  # beyond it, two record numbers may be one float
_TOO_LONG_TO_SPELL = 1e50  # in full, its digits would be more than any number's text has
MANY_TEXTS = 20_000  # more distinct texts are codes or measurements, and too slow to read one by one
_ENOUGH_TEXTS = 200
_LIKE_THOUSANDS = re.compile(r"-?\d{1,3}\.\d{3}")

KeepsText = Callable[[str, Sequence[str]], bool]  # by a column's name and first cells: whether digits stay as typed
Purpose = Literal["patient", "identifier", "free text", "bookkeeping", "description"]


@dataclass(frozen=True)
class Codebook:
    """What the file, or its dictionary, says of a column."""

    label: str = ""
    unit: str = ""
    kind: Kind | None = None
    purpose: Purpose | None = None
    value_labels: dict[str, str] = field(default_factory=dict)  # by the level key of the code
    overruled_labels: dict[str, str] = field(default_factory=dict)  # the settings' labels, by the key of the file's own
    has_levels: bool = False  # the values are categories, however few of them have a label
    order: tuple[str, ...] = ()  # of an ordinal column's values
    missing: tuple[str, ...] = ()
    missing_ranges: tuple[tuple[float, float], ...] = ()


NO_CODEBOOK = Codebook()


@dataclass(frozen=True, eq=False)
class RawColumn:
    """With `texts`, `values` are positions in it and -1 is blank. Without, they are numbers and NaN is blank.

    Among numbers, infinity marks a cell that held one of the `gap_words`, or that was infinite.
    """

    name: str
    values: np.ndarray
    texts: list[str] | None = None
    codebook: Codebook = NO_CODEBOOK
    gap_words: tuple[str, ...] = ()
    is_named: bool = True

    @property
    def filled(self) -> np.ndarray:
        return ~np.isnan(self.values) if self.texts is None else self.values >= 0

    def take(self, rows: np.ndarray) -> Self:
        values = self.values[rows]
        if self.texts is None:
            return replace(self, values=values)
        used = np.bincount(values + 1, minlength=len(self.texts) + 1)[1:] > 0
        positions = np.append(np.cumsum(used, dtype=np.int32) - 1, -1)
        return replace(self, values=positions[values], texts=[self.texts[kept] for kept in np.flatnonzero(used)])

    def blanked(self, rows: np.ndarray) -> Self:
        """With no value in the rows of this mask."""
        values = np.where(rows, np.nan if self.texts is None else -1, self.values)
        return replace(self, values=values).take(np.arange(len(values)))

    def as_text(self) -> Self:
        if self.texts is not None:
            return self
        positions, numbers = pd.factorize(np.where(np.isinf(self.values), np.nan, self.values))
        return replace(self, values=positions, texts=[spell_cell(number) for number in numbers.tolist()])


@dataclass(frozen=True, eq=False)
class Cells:
    """`marks` are the decimal marks that the file proves, and `usual_mark` is the one to assume without proof."""

    columns: list[RawColumn]
    row_numbers: np.ndarray
    findings: tuple[Finding, ...] = ()
    flow: tuple[FlowStep, ...] = ()
    sheet: str | None = None
    marks: frozenset[str] = frozenset()
    usual_mark: str | None = "."
    has_header: bool = True
    first_row: int | None = None  # the one under the header, in a file whose stray rows are left out
    questions: tuple[Question, ...] = ()  # about the file as a whole, such as where the table is in it

    @property
    def names(self) -> list[str]:
        return [column.name for column in self.columns]

    def __getitem__(self, name: str) -> RawColumn:
        return self.columns[self.names.index(name)]

    def noting(self, *findings: Finding) -> Self:
        return replace(self, findings=self.findings + findings)

    def without(self, rows: np.ndarray, reason: str | None = None) -> Self:
        """The cells outside the mask `rows`. With a `reason`, those rows are a step of the flow."""
        if not rows.any():
            return self
        kept = np.flatnonzero(~rows)
        return replace(
            self,
            columns=[column.take(kept) for column in self.columns],
            row_numbers=self.row_numbers[kept],
            flow=(*self.flow, FlowStep(reason, int(rows.sum()))) if reason else self.flow,
        )

    def check_distinct(self, needed: Collection[str]) -> None:
        if twice := [name for name, times in Counter(self.names).items() if times > 1 and name in needed]:
            where = f" in the sheet {self.sheet!r}" if self.sheet else ""
            raise DataError(
                f"Each column needs a name of its own, but {listing(twice)} "
                f"{'appears' if len(twice) == 1 else 'appear'} twice or more{where}."
                + Advice(
                    "Give the columns distinct names in the file, or list every column's name as ",
                    Remedy("data.names", [...]),
                    ".",
                ),
                column=twice[0],
                setting="names",
            )


def text_column(name: str, positions: np.ndarray, texts: list[str], are_distinct: bool = False) -> RawColumn:
    """The column whose cells are `texts[positions]`, tidied. The texts may be empty, and may repeat."""
    tidied = tidy_all(texts)
    if are_distinct and tidied == texts and all(texts):
        return RawColumn(name, positions, texts)
    seen = {"": -1}
    merged = [seen.setdefault(text, len(seen) - 1) for text in tidied]
    return RawColumn(name, np.array([*merged, -1], np.int32)[positions], list(seen)[1:])


def column_of(name: str, cells: Sequence[Any]) -> RawColumn:
    """The column of any Python values, as a sheet or a form gives them."""
    if set(map(type, cells)) <= {float, type(None)}:
        return RawColumn(name, np.array(cells, dtype=float))
    if len(cells) == 1:  # a form's
        text = tidy(spell_cell(cells[0]))
        return RawColumn(name, np.array([0 if text else -1], np.int32), [text] if text else [])
    seen: dict[str, int] = {}
    positions = [seen.setdefault(spell_cell(cell), len(seen)) for cell in cells]
    return text_column(name, np.array(positions, np.int32), list(seen))


def with_hours(cells: list[Any]) -> list[Any] | None:
    """A column that has durations, as hours. Its times of day are durations under a day. None if it has none."""
    if datetime.timedelta not in set(map(type, cells)):
        return None

    def hours(cell: Any) -> Any:
        if isinstance(cell, datetime.time):
            cell = datetime.datetime.combine(datetime.date.min, cell) - datetime.datetime.min
        return cell / datetime.timedelta(hours=1) if isinstance(cell, datetime.timedelta) else cell

    return list(map(hours, cells))


def hours_findings(names: list[str]) -> list[Finding]:
    message = f"The durations in {listing(names)} were read as hours: 30:45 as 30.75."
    return [Finding("duration", "note", message)] if names else []


def spell_cell(cell: Any) -> str:
    """A cell as text that reads back as the same value under either decimal mark."""
    if type(cell) is str:
        return cell
    if cell is None or cell is pd.NA or cell is pd.NaT:
        return ""
    if isinstance(cell, datetime.datetime):
        return cell.replace(tzinfo=None).isoformat(" ")
    if isinstance(cell, Percentage):
        return f"{spell_cell(cell.percent)}%"
    if isinstance(cell, bytes):
        return cell.decode(errors="replace")
    if isinstance(cell, Real) and not isinstance(cell, int | np.integer):
        if abs(float(cell)) >= _TOO_LONG_TO_SPELL:
            return repr(float(cell))
        text = "" if cell != cell else spell_number(float(cell))
        return text + "0" if _LIKE_THOUSANDS.fullmatch(text) else text
    return str(cell)


def spread(texts: list[str]) -> list[str]:
    """Enough of `texts` to judge them all by."""
    return texts[:: 1 + len(texts) // _ENOUGH_TEXTS]


def keys_of(texts: list[str]) -> list[str]:
    """Level keys, or a quicker likeness for the very many texts of an identifier or a measurement."""
    return "\n".join(texts).casefold().split("\n") if len(texts) > MANY_TEXTS else list(map(level_key, texts))
