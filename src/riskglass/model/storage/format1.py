"""What a model file of format 1 holds that later ones do not, put in today's terms."""

import math
from collections.abc import Mapping
from dataclasses import fields, replace

import numpy as np

from riskglass.data.schema import Schema
from riskglass.model.blanks import with_missing_effects
from riskglass.model.intervals import NO_BOUNDS, Intervals, IntervalTable, RefitIntervals
from riskglass.model.model import Model
from riskglass.model.reference import Reference
from riskglass.model.scorers.base import AdditiveScorer, Scorer

MAX_REFITS = 10_000
FOLDERS = ("refits", "refit_shapes")
_UNCHOSEN_THRESHOLD = "No threshold was chosen"
_ERROR_TO_SPREAD = {"rules": 2.0, "trees": 2.5, "voting-trees": 2.5, "support-vectors": 2.5, "c50": 3.0}


def upgraded(
    model: Model, arrays: Mapping[str, np.ndarray], n_refits: int, error_range: tuple[float, float] | None
) -> Model:
    """It predicts as it did, apart from a blank that it never saw."""
    if model.threshold_reason.startswith(_UNCHOSEN_THRESHOLD):
        model = replace(model, threshold=None, threshold_reason="", unchosen_threshold=model.threshold)
    return replace(
        model,
        schema=with_missing_effects(model.schema),
        intervals=_intervals(model, _refits(type(model.scorer), arrays, n_refits), error_range),
        reference=model.reference and _with_typical_patient(model.reference, model.schema),
        exact_cuts=True,
    )


def _intervals(model: Model, refits: tuple[Scorer, ...], error_range: tuple[float, float] | None) -> Intervals | None:
    if not all(refit.fits(model.schema) and refit.n_outputs == model.scorer.n_outputs for refit in refits):
        raise ValueError("its refits do not match its variables")
    if not model.link.gives_risks:
        if error_range is None:
            return None
        return IntervalTable(np.zeros((1, 1)), -np.array([error_range[:1]]), np.array([error_range[1:]]), NO_BOUNDS)
    if len(refits) < 2:
        return None
    scorer = model.scorer
    factor = scorer.error_to_spread if isinstance(scorer, AdditiveScorer) else _ERROR_TO_SPREAD[scorer.kind]
    return RefitIntervals(refits, factor, model.link)


def _refits(kind: type[Scorer], arrays: Mapping[str, np.ndarray], n_refits: int) -> tuple[Scorer, ...]:
    if not n_refits:
        return ()
    names = [field.name for field in fields(kind)]
    by_field = [_unpacked(arrays[f"refits/{name}"], arrays[f"refit_shapes/{name}"], n_refits) for name in names]
    return tuple(map(kind, *by_field))


def _unpacked(flat: np.ndarray, shapes: np.ndarray, n_refits: int) -> list[np.ndarray]:
    """Each refit's array, from all of them end to end in column order."""
    if flat.ndim != 1 or shapes.ndim != 2 or len(shapes) != n_refits or shapes.shape[1] > 8 or np.any(shapes < 0):
        raise ValueError("the refits have impossible shapes")
    sizes = [math.prod(shape) for shape in shapes.tolist()]
    if sum(sizes) != len(flat):
        raise ValueError("the refits do not match their shapes")
    parts = np.split(flat, np.cumsum(sizes)[:-1])
    return [part.reshape(shape, order="F") for part, shape in zip(parts, shapes.tolist(), strict=True)]


def _with_typical_patient(reference: Reference, schema: Schema) -> Reference:
    """Between the classes' medians, with the level that is commonest over the classes."""
    typical: list[float | None] = []
    for variable in schema.variables:
        if variable.levels:
            shares = [own for own in reference.shares[variable.name] if own]
            typical.append(float(np.sum(shares, axis=0).argmax()) if shares else None)
        else:
            medians = [box.median for box in reference.boxes[variable.name] if box]
            typical.append(float(f"{np.median(medians):.10g}") if medians else None)
    return reference.model_copy(update={"typical": tuple(typical)})
