"""The model file: `model.json` and `.npy` arrays in a zip. Loading runs no code from it, and trusts none of it."""

import json
import math
from collections.abc import Sequence
from dataclasses import fields
from importlib import import_module
from pathlib import Path
from typing import BinaryIO

import numpy as np
from pydantic import BaseModel, ConfigDict, Field, ValidationError

from riskglass.data.schema import Schema
from riskglass.data.settings import ReadSettings
from riskglass.errors import ModelFileError, RiskglassError
from riskglass.model.archive import TooLarge, open_archive, read_arrays, read_manifest, write_archive
from riskglass.model.model import Model
from riskglass.model.provenance import Provenance
from riskglass.model.reference import Reference
from riskglass.model.scorer import Scorer
from riskglass.output import whole_file
from riskglass.stats.estimate import Estimate

FORMAT = 1
MAX_REFITS = 10_000
LARGEST_NUMBER = 1e100  # so that no sum or square of a file's numbers overflows
_IMMODEST = f"a number in it is missing or beyond {LARGEST_NUMBER:g}"

# A file names a kind of scorer, never a module. Each is imported only when a file needs it.
SCORERS = {
    "densities": ("riskglass.model.densities", "DensityScorer"),
    "neighbours": ("riskglass.model.neighbours", "NeighbourScorer"),
    "trees": ("riskglass.model.trees", "TreeScorer"),
    "voting-trees": ("riskglass.model.trees", "VotingTreeScorer"),
    "support-vectors": ("riskglass.model.support_vectors", "SupportVectorScorer"),
    "c50": ("riskglass.model.c50", "C50Scorer"),
    "rules": ("riskglass.model.rule_scorer", "RuleScorer"),
    "tables": ("riskglass.model.tables", "TableScorer"),
    "splines": ("riskglass.model.splines", "SplineScorer"),
}


class Manifest(BaseModel):
    """`model.json`: all of a `Model` but its arrays."""

    model_config = ConfigDict(extra="forbid", allow_inf_nan=False)

    format: int
    name: str
    scorer: str
    n_refits: int = Field(ge=0, le=MAX_REFITS)
    columns: Schema
    threshold: float | None
    threshold_reason: str
    performance: dict[str, Estimate]
    error_range: tuple[float, float] | None
    provenance: Provenance
    settings: ReadSettings
    reference: Reference | None


_AS_IN_MODEL = [field.name for field in fields(Model) if field.name not in ("schema", "scorer", "refits")]


def save_model(model: Model, path: str | Path, patient_level: bool = False) -> None:
    """Write the file whole or not at all. The same model always gives the same bytes."""
    if model.holds_rows and not patient_level:
        raise ModelFileError(
            f"The model {model.name!r} holds patients' rows, so its file must be kept as the data are. "
            "To save it all the same, give patient_level=True."
        )
    described = {name: getattr(model, name) for name in _AS_IN_MODEL}
    described["settings"] = model.settings.for_prediction()
    manifest = Manifest(
        format=FORMAT, scorer=model.scorer.kind, n_refits=len(model.refits), columns=model.schema, **described
    )
    arrays = {f"scorer/{name}": array for name, array in model.scorer.arrays().items()} | _packed(model.refits)
    text = manifest.model_dump_json(indent=1)
    try:  # A file that would not load is not written.
        _parse_manifest(text.encode(), "The model")
        _check_numbers(arrays)
    except ValueError as error:
        raise ModelFileError(f"Cannot save the model: {_cause(error)}. Correct the data and fit it again.") from error
    try:
        with whole_file(path) as draft:
            write_archive(draft, text, arrays)
    except TooLarge as error:
        raise ModelFileError(f"Cannot save the model: {error}. Fit it with fewer refits or variables.") from error


def load_model(path: str | Path | BinaryIO) -> Model:
    """Read a model file, from a path or an open binary stream. Whatever is wrong with it is a `ModelFileError`."""
    if not isinstance(path, str | Path):
        return _load(path, "The file")
    try:
        with open(path, "rb") as stream:
            return _load(stream, repr(str(path)))
    except OSError as error:
        raise ModelFileError(
            f"Cannot open the model {str(path)!r}: {error.strerror}. Give the path of a model.riskglass file."
        ) from error


def _load(stream: BinaryIO, shown_name: str) -> Model:
    try:
        with open_archive(stream) as archive:
            manifest = _parse_manifest(read_manifest(archive), shown_name)
            return _build(manifest, read_arrays(archive))
    except ModelFileError:
        raise
    except Exception as error:  # zipfile, zlib, json and NumPy each fail on damage in many ways of their own
        raise ModelFileError(
            f"{shown_name} is not a riskglass model, or is damaged: {_cause(error)}. "
            "Use another copy of the model.riskglass that `riskglass fit` wrote, or fit the model again."
        ) from error


def _parse_manifest(text: bytes, shown_name: str) -> Manifest:
    content = json.loads(text, parse_float=_modest_number, parse_constant=_modest_number)
    if type(content["format"]) is not int or content["format"] < 1:
        raise ValueError("it has no format number")
    if content["format"] > FORMAT:
        raise ModelFileError(
            f"{shown_name} has model format {content['format']}, and this riskglass reads format {FORMAT}. "
            "Upgrade riskglass to use it."
        )
    manifest = Manifest.model_validate_json(text)
    if manifest.settings != manifest.settings.for_prediction():
        raise ValueError("it has settings that a model does not keep")
    return manifest


def _modest_number(text: str) -> float:
    if not abs(number := float(text)) <= LARGEST_NUMBER:
        raise ValueError(_IMMODEST)
    return number


def _build(manifest: Manifest, arrays: dict[str, np.ndarray]) -> Model:
    if manifest.scorer not in SCORERS:
        raise ValueError("its kind of model is unknown to this release")
    module, class_name = SCORERS[manifest.scorer]
    kind = getattr(import_module(module), class_name)
    names = [field.name for field in fields(kind)]
    folders = ("scorer", "refits", "refit_shapes") if manifest.n_refits else ("scorer",)
    if set(arrays) != {f"{folder}/{name}" for folder in folders for name in names}:
        raise ValueError("its arrays are not those of its kind of model")
    _check_numbers(arrays)
    scorer = kind(*(arrays[f"scorer/{name}"] for name in names))
    by_field = (
        _unpacked(arrays.pop(f"refits/{name}"), arrays[f"refit_shapes/{name}"], manifest.n_refits) for name in names
    )
    refits = tuple(map(kind, *by_field)) if manifest.n_refits else ()
    return Model(
        schema=manifest.columns, scorer=scorer, refits=refits, **{n: getattr(manifest, n) for n in _AS_IN_MODEL}
    )


def _check_numbers(arrays: dict[str, np.ndarray]) -> None:
    for array in arrays.values():
        if not -LARGEST_NUMBER <= float(array.min(initial=0)) <= float(array.max(initial=0)) <= LARGEST_NUMBER:
            raise ValueError(_IMMODEST)


def _packed(refits: Sequence[Scorer]) -> dict[str, np.ndarray]:
    """Each field of all the refits end to end, with their shapes: a few large arrays load and compress well."""
    packed = {}
    for name in refits[0].arrays() if refits else ():
        parts = [getattr(refit, name) for refit in refits]
        packed[f"refits/{name}"] = np.concatenate([part.ravel(order="F") for part in parts])
        packed[f"refit_shapes/{name}"] = np.array([part.shape for part in parts], np.int64)
    return packed


def _unpacked(flat: np.ndarray, shapes: np.ndarray, n_refits: int) -> list[np.ndarray]:
    if flat.ndim != 1 or shapes.ndim != 2 or len(shapes) != n_refits or shapes.shape[1] > 8 or np.any(shapes < 0):
        raise ValueError("the refits have impossible shapes")
    sizes = [math.prod(shape) for shape in shapes.tolist()]
    if sum(sizes) != len(flat):
        raise ValueError("the refits do not match their shapes")
    parts = np.split(flat, np.cumsum(sizes)[:-1])
    return [part.reshape(shape, order="F") for part, shape in zip(parts, shapes.tolist(), strict=True)]


def _cause(error: Exception) -> str:
    if isinstance(error, ValidationError):
        return f"model.json is wrong at {'.'.join(map(str, error.errors()[0]['loc']))[:80]!r}"
    if type(error) in (ValueError, TooLarge, RiskglassError) and str(error).isprintable():
        return str(error)[:200].rstrip(".")
    return "a part of it cannot be read"
