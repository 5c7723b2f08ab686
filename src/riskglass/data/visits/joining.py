"""One row for each patient, with the predictors of one visit and the outcome of another."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd

from riskglass.data.cohort import FlowStep
from riskglass.data.io.cells import Cells, RawColumn
from riskglass.data.visits.table import VisitTable
from riskglass.data.wording import count, listing, quote, row_list
from riskglass.findings import Finding

NO_ROW = -1


@dataclass(frozen=True, eq=False)
class Join:
    """Which row gives each of a patient's cells.

    Attributes
    ----------
    outcome_visit : str or None
        The visit that gives the columns `outcomes`. None where no outcome is wanted.
    earlier_visits : sequence of str
        A column in `carried` that is blank at `predictor_visit` takes its latest value from these.
    """

    table: VisitTable
    predictor_visit: str
    outcome_visit: str | None
    outcomes: Collection[str]
    earlier_visits: Sequence[str]
    carried: Collection[str]

    @cached_property
    def predictor_rows(self) -> np.ndarray:
        return self._choose(self.table.at(self.predictor_visit))

    @cached_property
    def outcome_rows(self) -> np.ndarray:
        if self.outcome_visit is None or self.outcome_visit == self.predictor_visit:
            return self.predictor_rows
        at_visit = self.table.at(self.outcome_visit)
        recorded = self._choose(self._with_outcome)
        return np.where(recorded == NO_ROW, self._choose(at_visit), recorded)

    @cached_property
    def _with_outcome(self) -> np.ndarray:
        """The rows of the outcome's visit that record it."""
        rows = self.table.at(self.outcome_visit or "")
        for name in self.outcomes:
            rows = rows & self._is_recorded(self.table.cells[name])
        return rows

    def _is_recorded(self, raw: RawColumn) -> np.ndarray:
        return ~np.isnan(self.table.values(raw))

    def _choose(self, mask: np.ndarray) -> np.ndarray:
        """For each patient, one of the rows in `mask`, or NO_ROW."""
        keep = "last" if self.table.settings.repeated_visit == "last" else "first"
        rows = pd.Series(np.flatnonzero(mask), self.table.patients[mask])
        return rows[~rows.index.duplicated(keep)].reindex(range(self.table.n_patients), fill_value=NO_ROW).to_numpy()

    @cached_property
    def _earlier_masks(self) -> list[np.ndarray]:
        return [self.table.at(name) for name in self.table.in_order if name in self.earlier_visits]

    def _rows_for(self, raw: RawColumn) -> np.ndarray:
        if raw.name in self.outcomes:
            return self.outcome_rows
        rows = self.predictor_rows
        if raw.name in self.carried:
            is_recorded = self._is_recorded(raw)
            for at_visit in reversed(self._earlier_masks):
                earlier = self._choose(at_visit & is_recorded)
                rows = np.where(~is_recorded[rows] & (earlier != NO_ROW), earlier, rows)
        return rows

    @cached_property
    def is_ambiguous(self) -> np.ndarray:
        """Which patients have a visit twice, with two values for a cell that is taken from it."""
        table = self.table
        keys = pd.DataFrame({"patient": table.patients, "visit": table.codes})
        is_twice = keys.duplicated(keep=False).to_numpy()
        ambiguous = np.zeros(table.n_patients, bool)
        at_predictors, at_earlier = table.at(self.predictor_visit), table.at(*self.earlier_visits)
        for raw in table.cells.columns if is_twice.any() else ():
            taken = self._with_outcome if raw.name in self.outcomes else at_predictors
            if raw.name in self.carried:
                taken = taken | (at_earlier & self._is_recorded(raw))
            distinct = keys[taken & is_twice].assign(value=raw.values[taken & is_twice]).drop_duplicates()
            ambiguous[distinct["patient"][distinct.duplicated(["patient", "visit"])]] = True
        return ambiguous

    @cached_property
    def unusable(self) -> dict[str, np.ndarray]:
        """The patients who cannot be given a row, by the reason. Each has one reason only."""
        has_predictors, has_outcome = self.predictor_rows != NO_ROW, self.outcome_rows != NO_ROW
        reasons = {f"no visit {quote(self.predictor_visit)}": ~has_predictors}
        if self.outcome_visit not in (None, self.predictor_visit):
            reasons[f"no visit {quote(self.outcome_visit)}"] = has_predictors & ~has_outcome
        if self.table.settings.repeated_visit not in ("first", "last"):
            reasons["two different rows for one visit"] = has_predictors & has_outcome & self.is_ambiguous
        return {reason: patients for reason, patients in reasons.items() if patients.any()}

    @cached_property
    def is_usable(self) -> np.ndarray:
        return ~np.any([np.zeros(self.table.n_patients, bool), *self.unusable.values()], axis=0)

    def cells(self) -> Cells:
        """The usable patients, under the numbers of their rows at the predictors' visit. The flow has the rest."""
        table, cells = self.table, self.table.cells
        kept = np.flatnonzero(self.is_usable)
        kept = kept[np.argsort(self.predictor_rows[kept])]
        steps = [
            FlowStep(f"of {count(int(patients.sum()), 'patient')} with {reason}", int(patients[table.patients].sum()))
            for reason, patients in self.unusable.items()
        ]
        n_others = int(self.is_usable[table.patients].sum()) - len(kept)
        steps.append(FlowStep(f"other visits of the {count(len(kept), 'patient')}, who have one row each", n_others))
        return replace(
            cells,
            columns=[raw.take(self._rows_for(raw)[kept]) for raw in cells.columns],
            row_numbers=cells.row_numbers[self.predictor_rows[kept]],
            flow=(*cells.flow, *(step for step in steps if step.rows)),
            first_row=None,
        ).noting(*self._findings("Left out"))

    def cells_of_everyone(self, predictors: Collection[str]) -> Cells:
        """A row for every patient. The `predictors` of one who is not usable are blank, so nothing is predicted."""
        cells = self.table.cells
        first_rows = np.unique(self.table.patients, return_index=True)[1]
        rows = np.where(self.is_usable, self.predictor_rows, first_rows)
        columns = [
            raw.take(self._rows_for(raw)).blanked(~self.is_usable) if raw.name in predictors else raw.take(rows)
            for raw in cells.columns
        ]
        joined = replace(cells, columns=columns, row_numbers=cells.row_numbers[rows], first_row=None)
        return joined.noting(*self._findings("There is no prediction for"))

    def _findings(self, opening: str) -> list[Finding]:
        table = self.table
        message = (
            f"Going by {quote(table.column)}, the {count(len(table.patients), 'row')} are the visits of "
            f"{count(table.n_patients, 'patient')}. The predictors are from {quote(self.predictor_visit)}"
        )
        message += f", and the outcome is from {quote(self.outcome_visit)}." if self.outcome_visit else "."
        if carried := [name for name in self.carried if self._is_filled_in(table.cells[name])]:
            message += f" Where blank there, these have their value from an earlier visit: {listing(carried)}."
        message += " A row's number is that of the patient's row at the predictors' visit."
        findings = [Finding("visits-joined", "note", message)]
        for reason, patients in self.unusable.items():
            rows = row_list(table.cells.row_numbers[patients[table.patients]])
            message = f"{opening} {count(int(patients.sum()), 'patient')} with {reason}: {rows}."
            findings.append(Finding("visit-unusable", "warning", message))
        if table.settings.repeated_visit in ("first", "last") and (n_twice := int(self.is_ambiguous.sum())):
            message = (
                f"A visit has two different rows for {count(n_twice, 'patient')}. As the settings ask, the "
                f"{table.settings.repeated_visit} one in the file is used."
            )
            findings.append(Finding("visit-repeated", "note", message))
        return findings

    def _is_filled_in(self, raw: RawColumn) -> bool:
        return bool((self._rows_for(raw) != self.predictor_rows)[self.is_usable].any())
