"""A table as ordered columns that a copula can join, and the way back.

A number or a graded category is one column. An unordered category is a chain of yes-or-no questions, one for each
common level, as no one order would carry every level's correlations. Each pattern of gaps is a column too.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from riskglass.data.schema import FEWEST_PATIENTS, Kind
from riskglass.synthesis.margins import Margin, Scale, n_patients

MOST_QUESTIONS = 8


@dataclass(frozen=True)
class Field:
    """A variable's place among the columns. Each level in `asked` has one, and the last holds whatever is left."""

    first: int
    asked: tuple[int, ...]
    scale: Scale | None
    gaps: int | None = None

    @property
    def last(self) -> int:
        return self.first + len(self.asked)


@dataclass(frozen=True, eq=False)
class Encoding:
    fields: list[Field]
    scales: list[Scale | None]  # of each column; None where it holds codes

    @classmethod
    def learn(cls, matrix: np.ndarray, kinds: Sequence[Kind], patients: np.ndarray) -> tuple[Self, np.ndarray]:
        """The encoding, and `matrix` in it, with NaN where a value is missing or a question does not arise."""
        fields, patterns = [], {}
        columns: list[np.ndarray] = []
        scales: list[Scale | None] = []
        for values, kind in zip(matrix.T, kinds, strict=True):
            absent, rest = np.isnan(values), values.copy()
            if absent.any() and absent.tobytes() not in patterns:
                patterns[absent.tobytes()] = len(columns)
                columns.append(absent.astype(float))
                scales.append(None)
            scale = Scale.learn(values[~absent], patients[~absent]) if kind == "numeric" else None
            asked = _common_levels(values[~absent]) if kind == "nominal" else ()
            fields.append(Field(len(columns), asked, scale, patterns.get(absent.tobytes())))
            for level in asked:
                columns.append(np.where(np.isnan(rest), np.nan, rest == level))
                rest[rest == level] = np.nan
            columns.append(scale.written(rest) + 0 * rest if scale and len(scale.grades) else rest)
            scales += [*[None] * len(asked), scale]
        return cls(fields, scales), np.array(columns).T

    def margins(self, columns: np.ndarray, patients: np.ndarray, rows: np.ndarray, most_runs: int) -> list[Margin]:
        """One for each column, from these `rows`, or from all where too few of their patients have a value."""
        margins, own_patients = [], patients[rows]
        for column, scale in zip(columns.T, self.scales, strict=True):
            values, holders = column[rows], own_patients
            if n_patients(holders[~np.isnan(values)]) < FEWEST_PATIENTS:
                values, holders = column, patients
            known = ~np.isnan(values)
            if scale is None or len(scale.grades):
                margins.append(Margin.of_grades(values[known]))
            else:
                margins.append(Margin.learn(values[known], holders[known], most_runs))
        return margins

    def decode(self, normal: np.ndarray, margins: Sequence[Margin], rng: np.random.Generator) -> np.ndarray:
        """The table whose columns have these `margins`, and the order of the columns of `normal`."""
        n_rows = len(normal)

        def column(place: int, rows: np.ndarray) -> np.ndarray:
            ranks = normal[rows, place].argsort().argsort()
            return margins[place].at((ranks + rng.random(len(rows))) / max(len(rows), 1))

        patterns = sorted({field.gaps for field in self.fields if field.gaps is not None})
        recorded = {place: np.flatnonzero(column(place, np.arange(n_rows)) == 0) for place in patterns}
        matrix = np.full((n_rows, len(self.fields)), np.nan, order="F")
        for values, field in zip(matrix.T, self.fields, strict=True):
            rows = np.arange(n_rows) if field.gaps is None else recorded[field.gaps]
            for place, level in enumerate(field.asked, field.first):
                is_level = column(place, rows) == 1
                values[rows[is_level]], rows = level, rows[~is_level]
            rest = column(field.last, rows)
            values[rows] = field.scale.written(rest) if field.scale else rest
        return matrix


def _common_levels(codes: np.ndarray) -> tuple[int, ...]:
    """The commonest levels, leaving at least two for the last column."""
    counts = np.bincount(codes.astype(np.intp))
    n_asked = min(max(np.count_nonzero(counts) - 2, 0), MOST_QUESTIONS)
    return tuple(np.argsort(-counts, kind="stable")[:n_asked].tolist())
