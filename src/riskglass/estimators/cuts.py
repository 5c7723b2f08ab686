"""Where a shareable model may cut a number, and which groups are too small to have an effect of their own.

Two rules keep a cut from singling anyone out. Every bin holds five patients or more. And a cut is the roundest number
in a stretch that five patients or more span, so that its digits say nothing of the two who lie next to it.
"""

import numpy as np

from riskglass.data.schema import FEWEST_PATIENTS
from riskglass.kernel import inner_kernel, kernel

_BLOCK_CELLS = 100_000  # values sorted and cut at a time, so that they stay in the cache
_LEEWAY = 0.4  # a cut may move this share of the way to the next quantile, to become a rounder number
_CLEARANCE = 1e-3  # of a stretch's width: keeps a cut off its lower end, even for values in single precision
_MOST_UNITS = 200  # across the middle half of the values, for a number that was recorded coarsely
_ROUNDING = 1e-4  # in units: what single precision does to a recorded value
_LARGEST = 1e99  # a model file reads a larger cut as no bound at all
_N_STEPS = 5  # 100, 50, 10, 5 and 1 for a stretch 11 to 100 wide


def choose_cuts(matrix: np.ndarray, patients: np.ndarray, n_bins: int, at_most: bool = False) -> list[np.ndarray]:
    """Each column's cuts in rising order, for up to `n_bins` bins. They lie near quantiles, closer in the tails.

    Parameters
    ----------
    matrix : array of shape (rows, columns), with NaN for missing
    patients : int array of shape (rows,)
    at_most : bool
        By default a value on a cut belongs above it, and coarse values are cut between two units, as at 59.5 years.
        With `at_most` the model asks "value ≤ cut", and no cut has more decimals than the values.
    """
    stretches, cuts = _stretches(n_bins), []
    has_repeats = np.bincount(patients).max() > 1
    width = max(_BLOCK_CELLS // len(matrix), 1)
    for first in range(0, matrix.shape[1], width):
        values = np.clip(matrix[:, first : first + width].T, -_LARGEST, _LARGEST, order="C")
        if at_most:
            values = -values
        if has_repeats:
            # NumPy's fast argsort takes no NaN.
            owners = patients[np.fmin(values, np.inf).argsort(axis=1)].astype(np.int32)
        else:  # it does not matter who is who
            owners = np.tile(np.arange(len(matrix), dtype=np.int32), (len(values), 1))
        values.sort(axis=1)
        n_known = np.count_nonzero(~np.isnan(values), axis=1)
        found, n_found = np.empty((len(values), len(stretches))), np.zeros(len(values), np.intp)
        _cut_columns(values, owners, n_known, stretches, at_most, np.empty(FEWEST_PATIENTS, np.int32), found, n_found)
        cuts += [own[:count] for own, count in zip(found, n_found.tolist(), strict=True)]
    return [0.0 - own[::-1] for own in cuts] if at_most else cuts


def too_few(cells: np.ndarray, patients: np.ndarray, n_cells: int) -> np.ndarray:
    """Whether each cell holds one to four patients. `cells` has each row's cell, with the rows on its last axis."""
    n_rows = np.bincount(cells.ravel(), minlength=n_cells)
    most_rows = np.bincount(patients).max()
    doubtful = (n_rows > 0) & (n_rows <= (FEWEST_PATIENTS - 1) * most_rows)
    if most_rows == 1 or not doubtful.any():
        return doubtful
    inside, n_codes = doubtful[cells], int(patients.max()) + 1
    present = np.unique(cells[inside].astype(np.int64) * n_codes + np.broadcast_to(patients, cells.shape)[inside])
    return doubtful & (np.bincount(present // n_codes, minlength=n_cells) < FEWEST_PATIENTS)


def _stretches(n_bins: int) -> np.ndarray:
    """For each cut, the shares of the rows from which and up to which it is sought: shape (n_bins - 1, 2)."""
    shares = np.sin(np.linspace(0, np.pi / 2, 257)) ** 2
    share_of_bins = 0.5 * shares + 0.25 * (1 + np.sqrt(shares) - np.sqrt(1 - shares))
    return np.interp((np.arange(1, n_bins)[:, None] + [-_LEEWAY, _LEEWAY]) / n_bins, share_of_bins, shares)


@inner_kernel
def _last_needed(owners: np.ndarray, row: int, direction: int, seen: np.ndarray) -> int:
    """Going up or down from `row`, the row that makes as many patients as `seen` has room for, or one past the end."""
    n_seen = 0
    while 0 <= row < len(owners):
        is_new = True
        for place in range(n_seen):
            is_new &= seen[place] != owners[row]
        if is_new:
            seen[n_seen] = owners[row]
            n_seen += 1
            if n_seen == len(seen):
                break
        row += direction
    return row


@inner_kernel
def _end_of_tie(values: np.ndarray, row: int, direction: int) -> int:
    """The last or the first row with this row's value."""
    while 0 <= row + direction < len(values) and values[row + direction] == values[row]:
        row += direction
    return row


@inner_kernel
def _times_power(number: float, power: float) -> float:
    """By a whole factor or divisor, so that 3 tenths come out as 0.3."""
    return number * 10.0**power if power > 0 else number / 10.0**-power


@inner_kernel
def _unit_power(values: np.ndarray) -> float:
    """The power of ten to which the sorted values were recorded, or NaN if so fine that few lie on a cut."""
    span = values[-1] - values[0]
    middle_half = values[3 * len(values) // 4] - values[len(values) // 4]
    power = np.ceil(np.log10(span))
    while 10.0**power * _MOST_UNITS > (middle_half if middle_half > 0 else span) > 0:
        for value in values:
            units = _times_power(value, -power)
            if abs(units - np.rint(units)) > _ROUNDING:
                break
        else:
            return power
        power -= 1
    return np.nan


@inner_kernel
def _roundest(low: float, high: float, width: float) -> float:
    """The roundest number in (low, high], nearest the middle. NaN if all are too fine for a stretch of `width`."""
    power = np.ceil(np.log10(width))
    for attempt in range(_N_STEPS):
        exponent, digit = power - (attempt + 1) // 2, 5.0 if attempt % 2 else 1.0
        if digit * 10.0**exponent < width / 10:
            break
        number = _times_power(np.floor(_times_power((low + high) / 2, -exponent) / digit + 0.5) * digit, exponent)
        if low < number <= high:
            return number + 0.0
    return np.nan


@kernel
def _cut_columns(
    ordered: np.ndarray,
    all_owners: np.ndarray,
    n_known: np.ndarray,
    stretches: np.ndarray,
    on_values: bool,
    seen: np.ndarray,
    cuts: np.ndarray,
    n_cuts: np.ndarray,
) -> None:
    """Fill `cuts` and `n_cuts`, from each variable's sorted values and their patients. Bins are [low, high)."""
    up, down = np.int64(1), np.int64(-1)  # as literals, each would be compiled apart
    for variable in range(len(ordered)):
        n = n_known[variable]
        values, owners = ordered[variable, :n], all_owners[variable, :n]
        top = _last_needed(owners, n - 1, down, seen)
        if top < 0:
            continue
        top = _end_of_tie(values, top, down)  # the highest bin starts at this row or before it
        start, unit = np.int64(0), np.nan if on_values else _unit_power(values)
        for stretch in range(len(stretches)):
            first, last = int(stretches[stretch, 0] * n), int(stretches[stretch, 1] * n)
            if last <= start:
                continue
            filled = _last_needed(owners, start, up, seen)
            if filled >= top:
                break
            # The first row that may lie above the cut: at the nearer end of a tie, once the bin below is filled.
            before, after = _end_of_tie(values, first, down), _end_of_tie(values, first, up) + 1
            above = before if first - before < after - first else after
            above = min(max(above, _end_of_tie(values, filled, up) + 1), top)
            low, high = values[above - 1], values[max(_last_needed(owners, above, up, seen), last)]
            cut = _roundest(low + _CLEARANCE * (high - low), min(high, values[top]), high - low)
            if not np.isnan(unit):  # half a unit down, whether or not anyone has that value
                cut = _times_power(np.ceil(_times_power(cut, -unit) - _ROUNDING) - 0.5, unit)
            if low < cut <= values[top]:
                cuts[variable, n_cuts[variable]] = cut
                n_cuts[variable] += 1
                while values[start] < cut:
                    start += 1
