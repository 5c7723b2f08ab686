"""What is known of common measurements. It is all in measurements.csv, which docs/measurements.md describes."""

import csv
import math
from collections.abc import Collection
from dataclasses import dataclass
from functools import cache
from importlib.resources import files
from itertools import groupby

from riskglass.data.parsing.units import is_unit, unit_key


def word_set(words: str) -> frozenset[str]:
    return frozenset(words.split())


# Beside these words, a name is still that of the measurement itself.
_NEUTRAL_WORDS = word_set(
    "patient patients pat pt subject subj participant person individual case volunteer child paciente at in baseline "
    "mean resting fasting serum plasma blood arterial pressure body total hg"
)
# Beside these it is that of another quantity, which may well be zero or negative.
_OTHER_QUANTITIES = word_set(
    "change delta diff difference loss gain z zscore sd log std scaled score urine urinary dose given "
    "variability variance velocity wave time duration days ratio index product drop slope "
    "kinase phosphokinase clearance tolerance percentile centile"
)
_ANY_WORDS = "*"
_FACTOR_DIGITS = 6  # significant ones, so that 0.01 / 0.001 is written in a plan as 10


@dataclass(frozen=True)
class Unit:
    """One unit of a measurement. A range that the table does not give is (NaN, NaN), and holds no value.

    Attributes
    ----------
    factor
        Turns it into the unit whose factor is 1. NaN where no factor does, as for degrees Fahrenheit.
    typical
        Where a cohort's median lies.
    plausible
        A value outside it is worth a question.
    highest
        No patient has more. Infinite where there is no such limit.
    """

    spellings: tuple[str, ...]
    factor: float
    typical: tuple[float, float]
    plausible: tuple[float, float]
    highest: float

    @property
    def name(self) -> str:
        return self.spellings[0]

    def is_spelled(self, text: str) -> bool:
        return unit_key(text) in map(unit_key, self.spellings)

    def factor_to(self, other: "Unit") -> float:
        return float(f"{self.factor / other.factor:.{_FACTOR_DIGITS}g}")


@dataclass(frozen=True)
class Measurement:
    """`zero` is "never", "rare" (as a pulse in a cardiac arrest) or "possible". Each of `names` is a set of words."""

    title: str
    names: tuple[frozenset[str], ...]
    zero: str
    units: tuple[Unit, ...]

    def is_called(self, words: Collection[str]) -> bool:
        for name in self.names:
            if not (name - {_ANY_WORDS}).issubset(words):
                continue
            others = set(words) - name
            if _ANY_WORDS in name:
                if others.isdisjoint(_OTHER_QUANTITIES):
                    return True
            elif all(word in _NEUTRAL_WORDS or self._may_be_its_unit(word) for word in others):
                return True
        return False

    def _may_be_its_unit(self, word: str) -> bool:
        """As "mmol" and "l" in "glucose_mmol_l". A unit with no range, such as months of age, makes another name."""
        ranged = (unit for unit in self.units if not math.isnan(unit.typical[0]))
        keys = [unit_key(spelling) for unit in ranged for spelling in unit.spellings]
        return is_unit(word) and any(unit_key(word) in key for key in keys)

    def unit_spelled(self, text: str) -> Unit | None:
        return next((unit for unit in self.units if unit.is_spelled(text)), None)

    def units_for(self, declared: str, low: float, high: float) -> list[Unit]:
        """The units in which values from `low` to `high` would be typical. With none, they belie the name."""
        units = [unit for unit in self.units if not declared or unit.is_spelled(declared)]
        return [unit for unit in units if unit.typical[0] <= high and low <= unit.typical[1]]


@cache
def measurements() -> tuple[Measurement, ...]:
    text = files(__package__).joinpath("measurements.csv").read_text(encoding="utf-8")
    found = []
    for title, group in groupby(csv.DictReader(text.splitlines()), key=lambda row: row["measurement"]):
        rows = list(group)
        names = tuple(word_set(name.casefold()) for name in _listed(rows[0]["names"]))
        found.append(Measurement(title, names, rows[0]["zero"], tuple(map(_unit, rows))))
    return tuple(found)


def _listed(cell: str) -> tuple[str, ...]:
    return tuple(part.strip() for part in cell.split(";") if part)


def _unit(row: dict[str, str]) -> Unit:
    def number(key: str) -> float:
        numerator, _, denominator = row[key].partition("/")
        return float(numerator or math.nan) / float(denominator or 1)

    return Unit(
        spellings=_listed(row["unit"]),
        factor=number("factor"),
        typical=(number("typical_from"), number("typical_to")),
        plausible=(number("plausible_from"), number("plausible_to")),
        highest=float(row["highest"] or math.inf),
    )


def measurement_called(words: Collection[str]) -> Measurement | None:
    """The first in the table that has such a name."""
    if _words_of_names().isdisjoint(words):  # spares a wide table the search
        return None
    return next((measurement for measurement in measurements() if measurement.is_called(words)), None)


@cache
def _words_of_names() -> frozenset[str]:
    return frozenset(word for measurement in measurements() for name in measurement.names for word in name)


def conversion(source: str, target: str, measurement: Measurement | None) -> float | None:
    """The factor that turns one unit into another, if it is known for this measurement or holds for any."""
    general = [each for each in measurements() if not each.names]
    for each in [measurement, *general] if measurement else general:
        old, new = each.unit_spelled(source), each.unit_spelled(target)
        if old and new and not math.isnan(old.factor_to(new)):
            return old.factor_to(new)
    return None
