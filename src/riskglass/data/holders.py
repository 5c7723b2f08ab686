"""How many patients hold a text, which decides whether a shared file may quote it."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd

from riskglass.data.io.cells import Cells
from riskglass.data.schema import FEWEST_PATIENTS


@dataclass(frozen=True, eq=False)
class Holders:
    """The patient of each analysed row, and of each that was left out, by row number. The two are coded apart."""

    analysed: pd.Series
    left_out: pd.Series

    @classmethod
    def of(cls, whole: Cells, row_numbers: np.ndarray, codes: np.ndarray, column: str | None, is_cut: bool) -> Self:
        """`codes` are the patients in `row_numbers`, from `column`, or with `is_cut` from a part of its cells."""
        is_left_out = ~np.isin(whole.row_numbers, row_numbers)
        numbers = whole.row_numbers[is_left_out]
        if column is None:
            others = numbers
        elif is_cut:  # whole cells may differ within a patient, so they prove no more than one
            others = np.zeros(len(numbers))
        else:
            others = whole[column].values[is_left_out]
        return cls(pd.Series(codes, row_numbers), pd.Series(others, numbers))

    def are_enough(self, row_numbers: np.ndarray) -> bool:
        """Whether so many patients have these rows that what the rows hold is no one's own."""
        if len(row_numbers) < FEWEST_PATIENTS:
            return False
        return any(part.reindex(row_numbers).nunique() >= FEWEST_PATIENTS for part in (self.analysed, self.left_out))
