"""Image files as embeddings, each computed once and then kept under a digest of the image and the network."""

import contextlib
import hashlib
import io
import logging
import os
from collections.abc import Iterator, Sequence
from contextvars import ContextVar
from pathlib import Path

import numpy as np

from riskglass.data.images.networks import Network
from riskglass.data.wording import quote, row_list
from riskglass.errors import DataError, RiskglassError
from riskglass.messages import Advice, Remedy
from riskglass.output import whole_file

logger = logging.getLogger("riskglass")

FORMATS = ("JPEG", "PNG", "TIFF", "BMP", "WEBP")
LARGEST_FILE = 2**28  # bytes
_WORTH_A_NOTICE = 20  # images


_chosen_cache: ContextVar[Path | None] = ContextVar("cache", default=None)


@contextlib.contextmanager
def cached_in(folder: Path) -> Iterator[None]:
    """Keep this thread's embeddings beside their images, so that both are deleted together."""
    token = _chosen_cache.set(folder)
    try:
        yield
    finally:
        _chosen_cache.reset(token)


def cache_folder() -> Path:
    usual = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "riskglass"
    return Path(_chosen_cache.get() or os.environ.get("RISKGLASS_CACHE") or usual) / "embeddings"


def embed_images(paths: Sequence[Path | None], network: Network, column: str, row_numbers: np.ndarray) -> np.ndarray:
    """Shape (rows, the network's width), with NaN for a row that has no image. With no image at all, no columns."""
    given = {row: path for row, path in enumerate(paths) if path is not None}
    if absent := [row for row, path in given.items() if not os.path.isfile(path)]:
        raise DataError(
            f"Column {quote(column)} names an image that is not there, in {row_list(row_numbers[absent])}. Correct "
            "the path or leave the cell blank."
            + Advice("Paths start at the table's folder, or at ", Remedy("data.image_folder"), "."),
            column=column,
        )
    folder, found, n_new = cache_folder() / network.fingerprint[:32], {}, 0
    for row, path in given.items():
        where = f"The image in row {row_numbers[row]} of column {quote(column)}"
        content = _content(path, where)
        kept = folder / f"{hashlib.sha256(content).hexdigest()}.npy"
        try:
            found[row] = np.load(kept, allow_pickle=False)
        except (OSError, ValueError, EOFError):
            if (n_new := n_new + 1) == 1 and len(given) - len(found) >= _WORTH_A_NOTICE:
                logger.warning(
                    "Reading up to %d new images. This is slow the first time only.", len(given) - len(found)
                )
            found[row] = network.embed(pixels_of(content, network.side, where))
            _keep(found[row], kept)
    embeddings = np.full((len(paths), max(map(len, found.values()), default=0)), np.nan, np.float32)
    for row, embedding in found.items():
        embeddings[row] = embedding
    return embeddings


def _content(path: Path, where: str) -> bytes:
    try:
        if path.stat().st_size > LARGEST_FILE:
            raise DataError(f"{where} is over {LARGEST_FILE >> 20} MB. Save a smaller copy.")
        return path.read_bytes()
    except OSError as error:
        raise DataError(f"{where} cannot be opened: {error.strerror}. Check the file.") from error


def pixels_of(content: bytes, side: int, where: str) -> np.ndarray:
    """The whole image, upright and resized to a square: a crop could cut off the finding."""
    from PIL import Image, ImageOps

    try:
        with Image.open(io.BytesIO(content), formats=FORMATS) as opened:
            is_stack = opened.format != "MPO" and getattr(opened, "n_frames", 1) > 1  # a camera's JPEG has previews
            image = ImageOps.exif_transpose(opened)
        if image.mode.startswith(("I", "F")):  # Pillow would clip these deep greys at 255.
            greys = np.asarray(image, np.float64)
            image = Image.fromarray(np.uint8((greys - greys.min()) / (np.ptp(greys) or 1) * 255 + 0.5))
        square = image.convert("RGB").resize((side, side), Image.Resampling.BICUBIC)
    except Exception as error:  # each of Pillow's decoders fails in its own way
        raise DataError(
            f"{where} is damaged, too large, or not one of {', '.join(FORMATS)}. Replace it, or give none."
        ) from error
    if is_stack:
        raise DataError(f"{where} has several frames. Save the one to use as a file of its own.")
    return np.asarray(square) / 255


def _keep(embedding: np.ndarray, path: Path) -> None:
    """An embedding describes a patient, so only its owner may read the folder. Without a cache, work goes on."""
    with contextlib.suppress(OSError, RiskglassError):
        path.parent.mkdir(0o700, parents=True, exist_ok=True)
        with whole_file(path) as draft, open(draft, "wb") as stream:
            np.save(stream, embedding)
