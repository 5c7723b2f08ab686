"""What may be printed of a table of counts, so that no small count follows from the others and the totals.

Hiding the small cells alone hides nothing, as each is a total less its neighbours. So other cells are hidden with
them (complementary suppression), and every hidden cell is given as the range that a reader could work out anyway.
"""

from typing import NamedTuple

import numpy as np

_TIGHTENINGS = 3  # further rounds seldom narrow a range, and a wider one is still true


class CountRanges(NamedTuple):
    """Each count lies from `low` to `high`, which are equal where it may be printed.

    Both have the shape (levels, 1 + groups), and the first column is for all groups together.
    """

    low: np.ndarray
    high: np.ndarray


def with_partner(is_marked: np.ndarray, sizes: np.ndarray) -> np.ndarray:
    """The marked rows or columns, the largest one, and at least two in all. Without a mark, none.

    Every table of the same counts takes the same partner, so that none gives away what another hides.
    """
    if not is_marked.any():
        return is_marked
    chosen, by_size = is_marked.copy(), np.argsort(-sizes, kind="stable")
    chosen[by_size[0]] = True
    if chosen.sum() < 2:
        chosen[by_size[:2]] = True
    return chosen


def count_ranges(counts: np.ndarray, overall: np.ndarray, fewest: int) -> CountRanges:
    """Protect each count from 1 to `fewest` - 1, against a reader who knows every group's total.

    `counts` has the shape (levels, groups). `overall` is each level's count in all groups, which is less than their
    sum where a patient is in several.
    """
    is_small = (counts > 0) & (counts < fewest)
    is_rare = (overall < fewest) & (counts.any(axis=1) | (overall > 0))
    levels = with_partner(is_small.any(axis=1) | is_rare, overall)
    groups = with_partner(counts.sum(axis=0, where=is_small | is_rare[:, None]) > 0, counts.sum(axis=0))
    is_open = with_partner(is_rare, overall)  # the levels whose own totals are hidden
    groups[counts[is_open & ~is_rare].argmax(axis=1)] = True  # where a rare level could have had one more
    block = np.outer(levels, groups)
    choices = [_unmarked(counts, hidden, is_rare, fewest) for hidden in (block, np.ones_like(block))]
    if not is_rare.any() and (marked := _marking_small(counts, block, fewest)):
        choices.insert(0, marked)
    for low, high in choices:
        if all(_can_change(counts, low, high, *cell) for cell in np.argwhere(is_small & ~is_rare[:, None])):
            break
    for _ in range(_TIGHTENINGS):
        low, high = _tightened(counts, low, high, axis=0)
        low[~is_open], high[~is_open] = _tightened(counts[~is_open], low[~is_open], high[~is_open], axis=1)
    least, most = np.where(is_open, 0, overall), np.where(is_open, overall.sum(), overall)
    least[is_rare], most[is_rare] = np.minimum(overall[is_rare], 1), fewest - 1
    least, most = _tightened(overall, least, most, axis=0)
    return CountRanges(np.column_stack([least, low]), np.column_stack([most, high]))


def _unmarked(counts: np.ndarray, block: np.ndarray, is_rare: np.ndarray, fewest: int) -> tuple[np.ndarray, np.ndarray]:
    """Bounds that do not say which cells of the block are the small ones."""
    ceiling = np.where(is_rare, np.maximum(counts.max(axis=1), fewest - 1), counts.sum())
    return np.where(block, 0, counts), np.where(block, ceiling[:, None], counts)


def _marking_small(counts: np.ndarray, block: np.ndarray, fewest: int) -> tuple[np.ndarray, np.ndarray] | None:
    """Bounds that say which cells are small. None if a total is too low to leave each of those its whole range."""
    is_large = block & (counts >= fewest)
    is_small = block & ~is_large & (counts > 0)
    spare = np.where(is_large, counts - fewest, 0) + np.where(is_small, counts - (fewest - 1), 0)
    if any(np.any(is_small.any(axis) & ((spare.sum(axis) < 0) | ~is_large.any(axis))) for axis in (0, 1)):
        return None
    kinds = [is_small, is_large]
    return np.select(kinds, [1, fewest], counts), np.select(kinds, [fewest - 1, counts.sum()], counts)


def _can_change(counts: np.ndarray, low: np.ndarray, high: np.ndarray, level: int, group: int) -> bool:
    """Whether moving one patient at each corner of some rectangle changes this cell, within all bounds and totals."""
    can_rise, can_fall = counts < high, counts > low
    for along, against in ((can_rise, can_fall), (can_fall, can_rise)):
        opposite = along & np.outer(against[:, group], against[level])
        opposite[level], opposite[:, group] = False, False
        if along[level, group] and opposite.any():
            return True
    return False


def _tightened(counts: np.ndarray, low: np.ndarray, high: np.ndarray, axis: int) -> tuple[np.ndarray, np.ndarray]:
    """Each cell is its total along `axis` less the others."""
    total, least, most = (each.sum(axis, keepdims=True) for each in (counts, low, high))
    return np.maximum(low, total - (most - high)), np.minimum(high, total - (least - low))
