"""What stays the same over the rows with one code, as evidence for or against its being a patient's."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np
import pandas as pd

from riskglass.data.audit.roles import is_numbering
from riskglass.data.parsing.columns import SAMPLE_ROWS, TypedColumn
from riskglass.data.parsing.names import names_age, names_sex

FEWEST_REPEATS = 10  # pairs of rows, to judge a code by
WIDE_SCALE = 10  # distinct values, as an age has and a sex or a grade has not
_COMPARED_COLUMNS = 40  # age and sex come early, and a wide table must not cost its width squared
_MOST_SLIPS = 0.15  # of pairs of rows may differ in sex or age through slips
_AGE_GAP = 5  # years between two rows of a patient, beyond which the visits must explain it
_IN_STEP = 0.9  # of large steps in age go the way that time does, if they are a patient's
_STEADY = 0.1  # a category changes within a code at most this often, for each time that chance would change it
_CLOSE = 0.25  # a number moves within a code at most this far, for each unit that chance would move it
_SELDOM_DIFFERS = 0.15  # a column in which fewer pairs of rows differ is steady under any code
_DERIVED = 0.7  # a rank correlation at which one column may have been worked out from the other


class Traits:
    """The columns that are named as age or sex, and the others, which may be those in another language."""

    def __init__(self, columns: Sequence[TypedColumn]) -> None:
        varying = [column for column in columns if len(column.distinct) > 1]
        self.named = [column for column in varying if names_sex(column.name) or names_age(column.name)]
        self.compared = list(dict.fromkeys([*varying[:_COMPARED_COLUMNS], *self.named]))

    def agree(self, codes: np.ndarray) -> bool | None:
        """Whether rows with one code have one sex and about one age. None if the table cannot tell."""
        later, firsts = repeats(codes)
        verdicts = [self._agrees(trait, later, firsts) for trait in self.named]
        return all(known) if (known := [verdict for verdict in verdicts if verdict is not None]) else None

    def conflicts(self, codes: np.ndarray) -> list[str]:
        """The names of the ages and sexes that differ between rows with one code."""
        later, firsts = repeats(codes)
        return [trait.name for trait in self.named if self._agrees(trait, later, firsts) is False]

    def steady(self, later: np.ndarray, earlier: np.ndarray) -> list[TypedColumn]:
        """The columns that differ far less between these pairs of rows than between any two."""
        if len(later) < FEWEST_REPEATS:
            return []
        gaps = np.abs(self._values[later] - self._values[earlier])
        n_known = np.count_nonzero(~np.isnan(gaps), axis=0)
        differs_by_chance, gap_by_chance = self._by_chance
        is_same = np.count_nonzero(gaps > 0, axis=0) <= _STEADY * differs_by_chance * n_known
        is_close = np.nansum(gaps, axis=0) < _CLOSE * gap_by_chance * n_known
        is_told = (n_known >= FEWEST_REPEATS) & (differs_by_chance >= _SELDOM_DIFFERS)
        return [self.compared[place] for place in np.flatnonzero(is_told & (is_same | is_close))]

    def witnesses(self, column: TypedColumn) -> list[TypedColumn]:
        """The other columns that are steady within each of the column's values, and do not just follow from them."""
        later, firsts = repeats(column.values)
        # One pair for each value, its first row and its last, lest the commonest value speak for all.
        lasts = len(firsts) - 1 - np.unique(firsts[::-1], return_index=True)[1]
        later, firsts = later[lasts], firsts[lasts]
        steady = [other for other in self.steady(later, firsts) if other is not column]
        if not steady or np.mean((np.abs(self._values[later] - self._values[firsts]) > 0).any(axis=1)) < 0.5:
            return []  # most rows are whole copies, so any measurement would pass
        if column.form != "number":
            return steady
        related = [other for other in steady if abs(rank_correlation(column, other)) >= _DERIVED]
        # Codes that are handed out in turn rise with the date. Any other column that follows a scale is a formula.
        if any(is_scale(other) for other in related) and not is_numbering(column):
            return []
        return [other for other in steady if other not in related]

    def _agrees(self, trait: TypedColumn, later: np.ndarray, firsts: np.ndarray) -> bool | None:
        steps = trait.values[later] - trait.values[firsts]
        n_known = np.count_nonzero(~np.isnan(steps))
        if n_known < FEWEST_REPEATS:
            return None
        is_age = names_age(trait.name)
        if is_age and trait.form != "number":  # a patient may pass from one band to the next
            return True if np.count_nonzero(np.abs(steps) > 0) < _MOST_SLIPS * n_known else None
        is_large = np.abs(steps) > (_AGE_GAP if is_age else 0)
        if is_large.sum() < _MOST_SLIPS * n_known:
            return True
        if not is_age:
            return False
        later, firsts, steps = later[is_large], firsts[is_large], steps[is_large]
        times = [later - firsts, firsts - later, *(c.values[later] - c.values[firsts] for c in self._clocks[trait])]
        return any(np.mean(steps * time > 0) >= _IN_STEP for time in times)

    @cached_property
    def _clocks(self) -> dict[TypedColumn, list[TypedColumn]]:
        """For each age, the columns that may count visits. An age band would rise with the age of strangers too."""
        counters = [c for c in self.compared if c.form == "date" or c.is_whole or c.is_ordered]
        return {
            age: [c for c in counters if c is not age and rank_correlation(c, age) < _DERIVED]
            for age in self.named
            if names_age(age.name)
        }

    @cached_property
    def _values(self) -> np.ndarray:
        return np.column_stack([column.values[:SAMPLE_ROWS] for column in self.compared])

    @cached_property
    def _by_chance(self) -> tuple[np.ndarray, np.ndarray]:
        """By column: how often two rows differ, and on a wide scale how far apart they are on average."""
        differs, gaps = [], []
        for column in self.compared:
            ordered, n = column.ordered, len(column.ordered)
            differs.append(1 - ((np.unique(ordered, return_counts=True)[1] / n) ** 2).sum())
            if not is_scale(column):
                gaps.append(0.0)
                continue
            # Gini's mean difference, but no more than the interquartile range, lest a few outliers set it.
            mean_gap = 2 * (ordered * (2 * np.arange(n) - n + 1)).sum() / (n * (n - 1))
            gaps.append(min(mean_gap, ordered[3 * n // 4] - ordered[n // 4]))
        return np.array(differs), np.array(gaps)


def is_scale(column: TypedColumn) -> bool:
    return column.form != "category" and len(column.distinct) >= WIDE_SCALE


def rank_correlation(first: TypedColumn, second: TypedColumn) -> float:
    with np.errstate(all="ignore"):
        return pd.Series(first.sample).rank().corr(pd.Series(second.sample).rank(), min_periods=FEWEST_REPEATS)


def repeats(values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Among the first rows, those that repeat a value, and the first row with each one's value."""
    rows = np.flatnonzero(~np.isnan(values[:SAMPLE_ROWS]))
    codes = pd.factorize(values[rows])[0]
    firsts = rows[np.unique(codes, return_index=True)[1][codes]]
    return rows[rows != firsts], firsts[rows != firsts]


def combined(columns: Sequence[np.ndarray]) -> np.ndarray:
    """One code for each combination of values, and NaN where any is missing."""
    if len(columns) == 1:
        return columns[0]
    frame = pd.DataFrame(dict(enumerate(columns)))
    return frame.groupby(list(frame.columns), sort=False).ngroup().to_numpy(float)
