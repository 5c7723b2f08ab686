"""A table of visits: whose each row is, which visit it records, and in which order the visits came."""

import re
from dataclasses import dataclass
from functools import cached_property, cmp_to_key
from typing import NamedTuple

import numpy as np
import pandas as pd

from riskglass.data.io.cells import Cells, RawColumn
from riskglass.data.io.redcap_export import EventColumns, event_columns
from riskglass.data.parsing.infer_types import TypeReader, recoded
from riskglass.data.parsing.levels import level_key
from riskglass.data.settings import ReadSettings
from riskglass.data.visits.order import Scale, order_in_file, scales_of_names
from riskglass.data.wording import listing, name_key, quote
from riskglass.errors import DataError

NO_VISIT, MAIN_RECORD = "no visit", "main record"  # the names of a blank cell, in any table and in REDCap's
_ARM = re.compile(r"_arm_\d+$| \(Arm \d+.*\)$")


class Visit(NamedTuple):
    """An instance of a REDCap form that repeats counts as a visit of its own, within its `event`."""

    event: str
    form: str = ""
    instance: str = ""

    @property
    def name(self) -> str:
        if self.form and self.event == MAIN_RECORD:
            return f"{self.form} #{self.instance}"
        return " ".join(filter(None, [self.event, self.form, self.instance and f"#{self.instance}"]))


@dataclass(frozen=True, eq=False)
class VisitTable:
    """`column` names the visits, and `patients` has a code from 0 for each row."""

    cells: Cells
    settings: ReadSettings
    column: str
    patients: np.ndarray

    @cached_property
    def redcap(self) -> EventColumns | None:
        columns = event_columns(self.cells.names)
        return columns if self.column in columns else None

    @cached_property
    def _coded(self) -> tuple[np.ndarray, list[Visit]]:
        if self.redcap:
            events, forms, instances = (self._texts(name) for name in self.redcap)
            events = self._without_arms(events.replace("", MAIN_RECORD))
            codes, distinct = pd.MultiIndex.from_arrays([events, forms, instances]).factorize()
            return codes, [Visit(*parts) for parts in distinct]
        codes, distinct = pd.factorize(self._texts(self.column).replace("", NO_VISIT))
        return codes, [Visit(name) for name in distinct]

    def _texts(self, name: str | None) -> pd.Series:
        """Each row's cell, or its value label, with one spelling for each level."""
        if name is None:
            return pd.Series("", range(len(self.patients)), object)
        raw = recoded(self.cells[name], self.settings.recode.get(name), {}).as_text()
        spellings = dict(raw.codebook.value_labels)
        texts = [spellings.setdefault(level_key(text), text) for text in raw.texts or ()]
        return pd.Series(np.array([*texts, ""], object)[raw.values], dtype=object)

    def _without_arms(self, events: pd.Series) -> pd.Series:
        """The arms of a trial have their visits in common, unless the settings name the event of one arm."""
        if given := self.settings.predictor_visit or self.settings.outcome_visit:
            joins_arms = not _ARM.search(given.partition(" #")[0]) and "_arm_" not in given
        else:
            joins_arms = len({arm[0] for arm in map(_ARM.search, events.unique()) if arm}) > 1
        return events.str.replace(_ARM, "", regex=True) if joins_arms else events

    @property
    def codes(self) -> np.ndarray:
        """Each row's visit, as its position in `visits`."""
        return self._coded[0]

    @cached_property
    def visits(self) -> dict[str, Visit]:
        return {visit.name: visit for visit in self._coded[1]}

    @cached_property
    def n_patients(self) -> int:
        return int(self.patients.max()) + 1

    def at(self, *names: str) -> np.ndarray:
        return np.isin(self.codes, [code for code, visit in enumerate(self._coded[1]) if visit.name in names])

    def patients_in(self, rows: np.ndarray) -> np.ndarray:
        """Which patients have one of the rows in this mask."""
        return np.bincount(self.patients[rows], minlength=self.n_patients) > 0

    @cached_property
    def _reader(self) -> TypeReader:
        return TypeReader(self.cells, self.settings)

    def values(self, raw: RawColumn) -> np.ndarray:
        """NaN where nothing was recorded, whether the cell is blank or says so."""
        return self._reader.type(raw).values

    def match(self, given: str) -> str | None:
        """The visit that is so named or coded, whatever the case and spaces."""
        label = self.cells[self.column].codebook.value_labels.get(level_key(given), given)
        return next((name for name in self.visits if _key(name) in (_key(given), _key(label))), None)

    def find(self, given: str, setting: str) -> str:
        if (name := self.match(given)) is None:
            raise DataError(
                f"There is no visit {quote(given)} in {quote(self.column)}. The visits are "
                f"{listing(self.in_order, 30)}.",
                column=self.column,
                setting=setting,
            )
        return name

    @cached_property
    def _in_file(self) -> tuple[Scale, bool]:
        """Each visit's place among a patient's rows, and whether all patients agree on it."""
        of_visits, events = pd.factorize(np.array([visit.event for visit in self._coded[1]], object))
        order = order_in_file(of_visits[self.codes], self.patients)
        places = {events[code]: place for place, code in enumerate(order or range(len(events)))}
        # A repeating form follows its event's other forms. Nothing says how it lies in time to another that repeats.
        scale = {name: places[visit.event] + (0.5 if visit.form else 0) for name, visit in self.visits.items()}
        return scale, order is not None

    @cached_property
    def _scales(self) -> list[Scale]:
        book = self.cells[self.column].codebook
        levels = self.settings.levels.get(self.column) or book.order
        declared = {name: place for place, level in enumerate(levels) if (name := self.match(level))}
        by_code = {name: float(code) for code in book.value_labels if code.isdigit() and (name := self.match(code))}
        in_file, is_agreed = self._in_file
        # REDCap exports a record's events in their order. Any other table may have been sorted by their names.
        exported = in_file if self.redcap and is_agreed else {}
        return [declared, *scales_of_names(list(self.visits)), by_code, exported]

    def is_before(self, first: str, second: str) -> bool | None:
        """None where nothing proves it either way."""
        for scale in self._scales:
            if first in scale and second in scale and scale[first] != scale[second]:
                return scale[first] < scale[second]
        return False if first == second else None

    @cached_property
    def in_order(self) -> list[str]:
        """The visits in their likeliest order: the one that is proved, and otherwise the file's."""
        in_file, _ = self._in_file

        def compare(first: str, second: str) -> int:
            is_before = self.is_before(first, second)
            return 0 if is_before is None else (-1 if is_before else 1)

        return sorted(sorted(self.visits, key=in_file.__getitem__), key=cmp_to_key(compare))

    def before(self, visit: str) -> list[str]:
        """The visits that are proved to be earlier. A repeating form may have been filled in at any time."""
        return [name for name in self.in_order if self.is_before(name, visit) and not self.visits[name].form]


def _key(name: str) -> str:
    return name_key(level_key(name))
