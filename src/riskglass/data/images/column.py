"""A column of image paths as a variable: embeddings when a cohort is read, and a score when a model predicts."""

import os
import re
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from riskglass.data.audit.dependence import joined
from riskglass.data.cohort import Cohort
from riskglass.data.images.embeddings import embed_images, pixels_of
from riskglass.data.images.networks import Network, find_network
from riskglass.data.io.cells import Cells, RawColumn
from riskglass.data.schema import ImageHead, Schema, Variable
from riskglass.data.settings import ReadSettings
from riskglass.data.wording import listing, quote, row_list
from riskglass.errors import DataError
from riskglass.findings import Finding
from riskglass.messages import Advice, Remedy

USUAL_NETWORK = "microsoft/resnet-50"
_NUMBER = re.compile(r"\s*[-+]?[\d.,]+([eE][-+]?\d+)?\s*")
_NO_IMAGE = {"", "na", "n/a", "nan", "none", "null", "-", "."}


def with_images(cohort: Cohort, columns: Sequence[RawColumn], source: Any) -> Cohort:
    """The cohort with each column's embeddings, and a variable whose head a study has yet to fit."""
    if others := [raw.name for raw in columns if not _holds_paths(raw)]:
        raise DataError(
            f"Column {listing(others)} holds no image's path. Fill it in, or take it out of images.",
            column=others[0],
            setting="images",
        )
    name = cohort.settings.image_network or USUAL_NETWORK
    network, folder = find_network(name, download=True), _folder(source, cohort.settings)
    head = ImageHead(network=name, fingerprint=network.fingerprint)
    embeddings = {raw.name: _embedded(raw, folder, network, cohort.row_numbers) for raw in columns}
    variables = list(cohort.schema.variables)
    for column, values in embeddings.items():
        has_gaps = bool(np.isnan(values[:, 0]).any())
        variables.append(
            Variable(name=column, label=f"{column} score", kind="numeric", has_missing=has_gaps, image=head)
        )
        cohort = _with_copies_joined(cohort, column, values)
    message = (
        f"The images in {listing(list(embeddings))} become a score through the pretrained network "
        f"{quote(Path(name).name)} and a ridge regression, cross-fitted by patient within each training fold. "
        "Such a score can learn the camera or the clinic, so validate it on images from elsewhere."
    )
    return replace(
        cohort,
        schema=cohort.schema.model_copy(update={"variables": tuple(variables)}),
        matrix=np.hstack([cohort.matrix, np.full((len(cohort), len(columns)), np.nan)]),
        table=cohort.table.assign(**dict.fromkeys(embeddings, np.nan)),
        embeddings=embeddings,
        findings=(*cohort.findings, Finding("image-score", "note", message)),
    )


def with_scores(cells: Cells, schema: Schema, source: Any, settings: ReadSettings) -> Cells:
    """Paths become their images' scores. A column of numbers holds scores already, and needs no network."""
    heads = {variable.name: variable.image for variable in schema.variables if variable.image}
    columns = [
        _scored(raw, heads[raw.name], _folder(source, settings), settings, cells.row_numbers)
        if raw.name in heads and _holds_paths(raw)
        else raw
        for raw in cells.columns
    ]
    return replace(cells, columns=columns)


def _folder(source: Any, settings: ReadSettings) -> Path:
    """Where relative paths start: the table's own folder, or `image_folder` taken from there."""
    beside = Path(source).parent if isinstance(source, str | os.PathLike) else Path()
    return beside / os.path.expanduser(settings.image_folder or "")


def score_image(head: ImageHead, content: bytes) -> float:
    """The score of one image. Nothing is downloaded, and nothing of the image is kept."""
    network = _fitted_network(head, None)
    return float(_scores(network.embed(pixels_of(content, network.side, "The image")), head))


def _scored(
    raw: RawColumn, head: ImageHead, folder: Path, settings: ReadSettings, row_numbers: np.ndarray
) -> RawColumn:
    network = _fitted_network(head, settings.image_network)
    return RawColumn(raw.name, _scores(_embedded(raw, folder, network, row_numbers), head))


def _fitted_network(head: ImageHead, given: str | None) -> Network:
    # Only the user's own plan may ask for a download, never the name in a model file.
    network = find_network(given or head.network, download=given is not None)
    if network.fingerprint != head.fingerprint:
        raise DataError(
            f"The image network {quote(given or head.network)} on this computer is not the one that the model was "
            "fitted with."
            + Advice("Give that one's folder as ", Remedy("data.image_network"), ", or fit the model again.")
        )
    return network


def _scores(embeddings: np.ndarray, head: ImageHead) -> np.ndarray:
    if embeddings.shape[-1] != len(head.weights):
        raise DataError(
            f"The model's image score does not match the network {quote(head.network)}. Fit the model again."
        )
    return head.score(embeddings)


def _embedded(raw: RawColumn, folder: Path, network: Network, row_numbers: np.ndarray) -> np.ndarray:
    texts = [text.strip().replace("\\", "/") for text in raw.texts or ()]  # as a table from Windows has them
    paths = [None if _is_blank(text) else folder / text for text in texts] + [None]
    return embed_images([paths[place] for place in raw.values], network, raw.name, row_numbers)


def _holds_paths(raw: RawColumn) -> bool:
    return not all(_NUMBER.fullmatch(text) or _is_blank(text) for text in raw.texts or ())


def _is_blank(text: str) -> bool:
    return text.strip().casefold() in _NO_IMAGE


def _with_copies_joined(cohort: Cohort, column: str, embeddings: np.ndarray) -> Cohort:
    """One image under two patients would be on both sides of a split."""
    firsts: dict[bytes, int] = {}
    originals = np.array([firsts.setdefault(values.tobytes(), row) for row, values in enumerate(embeddings)])
    rows = np.flatnonzero((cohort.patients != cohort.patients[originals]) & ~np.isnan(embeddings[:, 0]))
    if not len(rows):
        return cohort
    message = (
        f"Column {quote(column)} repeats another patient's image in {row_list(cohort.row_numbers[rows])}. "
        "Copies stay on one side of every split. Remove any that were entered twice."
    )
    return replace(
        cohort,
        patients=joined(cohort.patients, rows, originals[rows]),
        identities=cohort.patients if cohort.identities is None else cohort.identities,
        findings=(*cohort.findings, Finding("duplicate-rows", "warning", message)),
    )
