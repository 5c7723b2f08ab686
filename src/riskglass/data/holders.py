"""How many patients hold a text, which decides whether a shared file may quote it."""

from collections.abc import Sequence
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
    def of(cls, whole: Cells, row_numbers: np.ndarray, codes: np.ndarray, columns: Sequence[str], is_cut: bool) -> Self:
        """`codes` are the patients in `row_numbers`, from `columns`, or with `is_cut` from a part of their cells."""
        is_left_out = ~np.isin(whole.row_numbers, row_numbers)
        numbers = whole.row_numbers[is_left_out]
        if columns and not is_cut:  # of several columns, any one tells apart no more patients than there are
            others = whole[columns[-1]].values[is_left_out]
        elif columns or codes.max() + 1 < len(codes):  # nothing shows that these rows are of more than one patient
            others = np.zeros(len(numbers))
        else:
            others = numbers
        return cls(pd.Series(codes, row_numbers), pd.Series(others, numbers))

    def are_enough(self, row_numbers: np.ndarray) -> bool:
        """Whether so many patients have these rows that what the rows hold is no one's own."""
        if len(row_numbers) < FEWEST_PATIENTS:
            return False
        return any(part.reindex(row_numbers).nunique() >= FEWEST_PATIENTS for part in (self.analysed, self.left_out))
