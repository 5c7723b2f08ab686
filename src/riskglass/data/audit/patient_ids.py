"""What stays the same over a patient's rows, as evidence that a code is a patient's."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np
import pandas as pd

from riskglass.data.parsing.columns import SAMPLE_ROWS, TypedColumn
from riskglass.data.parsing.names import names_age, names_sex

_FEWEST_REPEATS = 10
_COMPARED_COLUMNS = 40  # age and sex come early, and a wide table must not cost its width squared


class Traits:
    """The columns that are named as age or sex, and the others, which may be those in another language."""

    def __init__(self, columns: Sequence[TypedColumn]) -> None:
        self.named = [column for column in columns if names_sex(column.name) or names_age(column.name)]
        self.has_both = {names_sex(trait.name) for trait in self.named} == {True, False}
        self._compared = [column for column in columns if len(column.distinct) > 1][:_COMPARED_COLUMNS]

    def agree(self, codes: np.ndarray) -> bool | None:
        """Whether rows with one code have one sex and about one age. None if the table cannot tell."""
        later, firsts = _repeats(codes)
        verdicts = []
        for trait in self.named:
            gaps = np.abs(trait.values[later] - trait.values[firsts])
            gaps = gaps[~np.isnan(gaps)]
            if len(gaps) >= _FEWEST_REPEATS and len(trait.distinct) > 1:
                verdicts.append(np.mean(gaps <= (5 if trait.form == "number" and names_age(trait.name) else 0)) > 0.85)
        return all(verdicts) if verdicts else None

    def single_out(self, column: TypedColumn, is_long: bool) -> bool:
        """Whether the values alone show that each of the column's values is one person, whatever its name."""
        if not (self.has_both or is_long):
            return False
        verdict = self.agree(column.values)
        if verdict is False:
            return False
        later, firsts = _repeats(column.values)
        if len(later) < _FEWEST_REPEATS:
            return False
        gaps = np.abs(self._values[later] - self._values[firsts])
        n_known = np.count_nonzero(~np.isnan(gaps), axis=0)
        is_told = (n_known >= _FEWEST_REPEATS) & np.array([other is not column for other in self._compared])
        same = np.count_nonzero(gaps == 0, axis=0) / np.maximum(n_known, 1)
        if np.mean((gaps > 0).any(axis=1)) < 0.5:
            return False  # whole rows are copies, so any measurement would pass
        if self.has_both and verdict:
            return not self._follows_age(column)
        # Unnamed, a sex is any two values, and an age is any wide scale that hardly moves.
        chance, spread, n_values = self._usual
        is_sex = (n_values == 2) & (chance < 0.8) & (same > 0.97)
        is_close = np.count_nonzero(gaps <= spread / 3, axis=0) > 0.95 * n_known
        return is_long and bool((is_told & is_sex).any() and (is_told & (n_values >= 10) & is_close).any())

    def _follows_age(self, column: TypedColumn) -> bool:
        """As a norm for age and sex does."""
        values = pd.Series(column.sample)
        ages = (trait for trait in self.named if names_age(trait.name) and len(trait.distinct) > 1)
        return column.form == "number" and any(abs(values.corr(pd.Series(age.sample))) > 0.7 for age in ages)

    @cached_property
    def _values(self) -> np.ndarray:
        return np.column_stack([column.values[:SAMPLE_ROWS] for column in self._compared])

    @cached_property
    def _usual(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """By column: the chance that two rows are equal, the interquartile range of numbers, and how many values."""
        chance, spread = [], []
        for column in self._compared:
            values = pd.Series(column.sample)
            chance.append((values.value_counts(normalize=True) ** 2).sum())
            width = values.quantile(0.75) - values.quantile(0.25)
            spread.append(width if column.form != "category" and width > 0 else -1)
        return np.array(chance), np.array(spread), np.array([len(column.distinct) for column in self._compared])


def _repeats(values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Among the first rows, those that repeat a value, and the first row with each one's value."""
    rows = np.flatnonzero(~np.isnan(values[:SAMPLE_ROWS]))
    codes = pd.factorize(values[rows])[0]
    firsts = rows[np.unique(codes, return_index=True)[1][codes]]
    return rows[rows != firsts], firsts[rows != firsts]
