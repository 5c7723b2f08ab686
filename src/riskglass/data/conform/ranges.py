"""The limits against which a new patient's number is checked.

They follow from a variable's name, unit, rounded range and leeway alone, so they show nothing more of any patient.
"""

import math
import sys
from dataclasses import dataclass, replace
from decimal import ROUND_CEILING, ROUND_FLOOR, Context
from functools import lru_cache

import numpy as np

from riskglass.data.io import limits
from riskglass.data.parsing.measurements import Measurement, Unit
from riskglass.data.parsing.names import measurement_named, names_age
from riskglass.data.schema import Variable

Range = tuple[float, float]

NO_LIMIT = sys.float_info.max  # JSON has no infinity
_ANY: Range = (-NO_LIMIT, NO_LIMIT)
_ABOVE_ZERO = sys.float_info.min
_OVERSHOOT = 1.6  # how far a small cohort's range may end above the highest possible value, as ages do at 200
_FAR_WIDTHS = 2  # how many times the width of the range a value must lie beyond it
_FAR_FACTOR = 3  # how many times smaller than the range a positive value must be, at least
_FAR_FACTOR_OF_BODY = 2  # the same for a measurement of the body, which cannot trail off to zero
_CLEAR_OF_ZERO = 5  # a range whose ends are within this factor does not trail off to zero
_BELOW_ZERO = 0.1  # of the width: a logarithm, or a score with a floor of -1, goes this far below zero
_SHORT_SCALE = (0.5, 3, 10)  # the low end's bounds and the high end's, for grades of which 0 may not have been seen


@dataclass(frozen=True)
class Ranges:
    """Each range is (low, high) and includes its ends. An end that does not exist is -NO_LIMIT or NO_LIMIT.

    Attributes
    ----------
    expected
        A value outside it has a warning.
    far
        A value outside it has no prediction until the user confirms it.
    smallest
        A value above 0 and below this is far too. A slip of the unit makes a value tiny, but never zero.
    possible
        A value outside it has no prediction, and cannot be confirmed.
    """

    expected: Range = _ANY
    far: Range = _ANY
    smallest: float = 0.0
    possible: Range = _ANY

    def is_unexpected(self, values: np.ndarray) -> np.ndarray:
        return _is_outside(values, self.expected)

    def is_far(self, values: np.ndarray) -> np.ndarray:
        return _is_outside(values, self.far) | ((values > 0) & (values < self.smallest))

    def is_impossible(self, values: np.ndarray) -> np.ndarray:
        return _is_outside(values, self.possible)


def _is_outside(values: np.ndarray, ends: Range) -> np.ndarray:
    return (values < ends[0]) | (values > ends[1])


def ranges_of(variable: Variable) -> Ranges:
    """The variable's limits. Whatever is far or impossible is also outside the expected range."""
    if variable.low is None or variable.high is None:
        return Ranges()
    ranges = _ranges(variable.name, variable.unit, variable.low, variable.high, variable.leeway)
    if variable.minimum is None and variable.maximum is None:
        return ranges
    # A declared limit overrules what is known of the measurement.
    least = ranges.possible[0] if variable.minimum is None else variable.minimum
    most = ranges.possible[1] if variable.maximum is None else variable.maximum
    expected = (max(ranges.expected[0], least), min(ranges.expected[1], most))
    return replace(ranges, expected=expected, possible=(least, most))


@lru_cache(limits.COLUMNS)
def _ranges(name: str, unit: str, low: float, high: float, leeway: float) -> Ranges:
    measurement = measurement_named(name)
    width = high - low
    # A range that is narrow for its distance from zero, like a cornea's, has short tails and needs little leeway.
    relative_width = min(1.0, abs(width) / (max(abs(low), abs(high)) or 1))
    stretch = leeway ** (relative_width**2)
    reach = _FAR_WIDTHS * stretch * width
    far_low, smallest = low - reach, 0.0
    if low >= 0:
        far_low = max(far_low, -_BELOW_ZERO * stretch * width)
    if 0 < low <= high:
        is_of_body = measurement is not None and measurement.zero == "never"
        factor = _FAR_FACTOR_OF_BODY if is_of_body else stretch * max(_FAR_FACTOR, math.sqrt(high / low))
        smallest = _down(low / factor)
        if stretch * high <= _CLEAR_OF_ZERO * low and not _may_be_grades(low, high):
            far_low = max(far_low, smallest)
    possible = _possible(measurement, unit, low, high)
    if stretch > 1:
        # Halfway to the far limits, on the log scale.
        margin = (math.sqrt(stretch) - 1) * width
        wider_low = max(smallest, low / math.sqrt(stretch)) if low >= 0 else low - margin
        expected = (_down(max(wider_low, far_low)), _up(high + margin))
    else:
        expected = (low, high)
    return Ranges(
        expected=(max(expected[0], possible[0]), min(expected[1], possible[1])),
        far=(_down(far_low), _up(high + reach)),
        smallest=smallest,
        possible=possible,
    )


def _may_be_grades(low: float, high: float) -> bool:
    least, most, top = _SHORT_SCALE
    return least <= low <= most and high <= top


def _possible(measurement: Measurement | None, unit: str, low: float, high: float) -> Range:
    """What the name allows, where the training range bears the name out: a standardised age may be negative."""
    if measurement is None or low < 0:
        return _ANY
    if measurement.zero == "never":
        return (_ABOVE_ZERO, NO_LIMIT) if low > 0 else _ANY
    if math.isinf(measurement.units[0].highest):
        return _ANY
    own = _unit_of(measurement, unit, low, high)
    return (0.0, min(own.highest, NO_LIMIT) if own else NO_LIMIT)


def _unit_of(measurement: Measurement, unit: str, low: float, high: float) -> Unit | None:
    if unit:
        return measurement.unit_spelled(unit)
    typical = measurement.units_for("", low, high)
    return next((each for each in typical if each.typical[0] < high <= _OVERSHOOT * each.highest), None)


def is_age_in_years(name: str, unit: str, high: float) -> bool:
    """`high` is the upper end of the variable's training range."""
    measurement = measurement_named(name)
    own = _unit_of(measurement, unit, 0, high) if measurement and names_age(name) else None
    return own is not None and own.is_spelled("years")


def _down(value: float) -> float:
    return _two_digits(value, ROUND_FLOOR)


def _up(value: float) -> float:
    return _two_digits(value, ROUND_CEILING)


def _two_digits(value: float, rounding: str) -> float:
    rounded = float(Context(2, rounding).create_decimal(repr(value)))
    return min(max(rounded, -NO_LIMIT), NO_LIMIT)
