"""From the folds' fits to one set of held-out predictions, and how much wider its intervals have to be."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from riskglass.study.designs.splits import Split
from riskglass.study.evaluation.prediction_errors import SplitPredictions
from riskglass.study.fitting.jobs import FoldFit
from riskglass.study.results import Design, HeldOut


def pool(n_rows: int, design: Design, splits: Sequence[Split], folds: Sequence[FoldFit]) -> HeldOut:
    """Keeps the rows that every repeat tested. Repeated hold-outs test different rows, so see `_earliest`."""
    shape = (splits[-1].repeat + 1, n_rows)
    predictions = np.zeros(shape + folds[0].predictions.shape[1:])
    numbers, thresholds = np.full(shape, -1), np.zeros(shape)
    by_time = None if folds[0].by_time is None else np.zeros(shape + folds[0].times.shape)
    for number, (split, fit) in enumerate(zip(splits, folds, strict=True)):
        place = (split.repeat, split.test)
        predictions[place], numbers[place], thresholds[place] = fit.predictions, number, fit.threshold
        if by_time is not None:
            by_time[place] = fit.by_time
    factor = widening(design, splits, np.array([fold.sampled for fold in folds]))
    held_out = HeldOut(np.arange(n_rows), predictions, numbers, thresholds, factor, (), folds[0].times, by_time)
    return _earliest(held_out) if design.name == "hold-out" else held_out.within(numbers.min(axis=0) >= 0)


def split_predictions(splits: Sequence[Split], folds: Sequence[FoldFit], sample: np.ndarray) -> list[SplitPredictions]:
    """The training rows are those in `sample`, which every fold predicted."""
    found = []
    for split, fold in zip(splits, folds, strict=True):
        trained = np.isin(sample, split.train)
        found.append({"training": (sample[trained], fold.sampled[trained]), "test": (split.test, fold.predictions)})
    return found


def _earliest(sparse: HeldOut) -> HeldOut:
    """As many predictions for each tested row as the least tested one has. Each split still has all of its own."""
    n_tests = np.count_nonzero(sparse.splits >= 0, axis=0)
    rows = np.flatnonzero(n_tests)
    place = np.argsort(sparse.splits[:, rows] < 0, axis=0, kind="stable")[: n_tests[rows].min()], rows
    whole = tuple(sparse.of_split(number) for number in range(sparse.splits.max() + 1))
    return replace(sparse.taken(rows, place), by_split=whole)


def widening(design: Design, splits: Sequence[Split], sampled: np.ndarray) -> float:
    """The factor, from 1 to the root of 2, on standard errors that treat the folds' models as fixed.

    Each patient also trains the models that predict the others, so held-out errors are correlated. The extra
    variance is at most that part of the usual one which comes from chance in training: none for a stable model, and
    all of it on noise. That part is taken as the jackknife variance of `sampled` (splits, rows[, classes]), the
    folds' predictions for the same rows, over the variance between rows.
    """
    repeats = np.array([split.repeat for split in splits])
    by_repeat = [sampled[repeats == repeat] for repeat in np.unique(repeats)]
    # Folds share most of their rows, so they differ far less than resamples do.
    by_chance = np.mean(
        [(1 if design.name == "bootstrap" else len(folds) - 1) * folds.var(axis=0).mean() for folds in by_repeat]
    )
    if design.name == "hold-out" and len(splits) > 1:  # the jackknife that leaves out a share at a time
        by_chance = len(splits[0].train) / len(splits[0].test) * sampled.var(axis=0, ddof=1).mean()
    between_rows = sampled.var(axis=1).mean()
    if by_chance == 0:
        return 1.0
    return float(np.sqrt(1 + by_chance / max(between_rows, by_chance)))
