"""A zip of one JSON text and numeric arrays: the same bytes for the same content, and safe to open from anywhere."""

import io
import math
import struct
import zipfile
from collections.abc import Mapping
from pathlib import Path
from typing import BinaryIO

import numpy as np
from numpy.lib import format as npy

MANIFEST = "model.json"
MAX_UNPACKED_BYTES = 2**30
MAX_MANIFEST_BYTES = 2**25
_MAX_DIRECTORY_BYTES = 2**16
_TYPES = {"<f8", "<f4", "<i8", "<i4", "<i2", "|i1"}


class TooLarge(ValueError):
    """The content is past a limit on its unpacked size."""


def write_archive(path: Path, manifest: str, arrays: Mapping[str, np.ndarray]) -> None:
    _check_size(len(manifest.encode()), sum(8 * array.size + 256 for array in arrays.values()))
    with zipfile.ZipFile(path, "w") as archive:
        _add(archive, MANIFEST, manifest.encode())
        for name, array in sorted(arrays.items()):
            content = io.BytesIO()
            npy.write_array(content, np.asarray(array, _stored_type(array), "C"), (1, 0), allow_pickle=False)
            _add(archive, f"{name}.npy", content.getvalue())


def open_archive(stream: BinaryIO) -> zipfile.ZipFile:
    """Check the sizes that the zip declares, before anything is unpacked."""
    # zipfile would make an object for each of millions of entries, so look at the directory's size first.
    stream.seek(max(stream.seek(0, io.SEEK_END) - 42, 0))
    zip64_mark, end_mark, directory_bytes = struct.unpack("<4s16x4s8xI6x", stream.read(42).rjust(42))
    if end_mark != b"PK\x05\x06" or zip64_mark == b"PK\x06\x07" or directory_bytes > _MAX_DIRECTORY_BYTES:
        raise ValueError("it is cut short, or is another kind of file")
    archive = zipfile.ZipFile(stream)
    entries = archive.infolist()
    if MANIFEST not in archive.namelist() or len(set(archive.namelist())) < len(entries):
        raise ValueError(f"it lacks {MANIFEST}, or holds a part twice")
    if any(entry.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED) for entry in entries):
        raise ValueError("it is compressed in an unknown way")
    _check_size(archive.getinfo(MANIFEST).file_size, sum(entry.file_size for entry in entries))
    return archive


def read_manifest(archive: zipfile.ZipFile) -> bytes:
    with archive.open(MANIFEST) as member:
        # Without a size, `read` unpacks all that is there, whatever the zip declared.
        return member.read(archive.getinfo(MANIFEST).file_size)


def read_arrays(archive: zipfile.ZipFile) -> dict[str, np.ndarray]:
    arrays, n_cells = {}, 0
    for entry in archive.infolist():
        if entry.filename == MANIFEST:
            continue
        with archive.open(entry) as member:
            if npy.read_magic(member) != (1, 0):
                raise ValueError("an array has an unknown format")
            shape, by_column, dtype = npy.read_array_header_1_0(member)
            size = math.prod(shape)
            if dtype.str not in _TYPES or by_column or size * dtype.itemsize != entry.file_size - member.tell():
                raise ValueError("an array has the wrong type or size")
            _check_size(0, 8 * (n_cells := n_cells + size))  # as scorers widen every number to 8 bytes
            member.seek(0)
            arrays[entry.filename.removesuffix(".npy")] = npy.read_array(member, allow_pickle=False)
    return arrays


def _check_size(manifest_bytes: int, all_bytes: int) -> None:
    if manifest_bytes > MAX_MANIFEST_BYTES:
        raise TooLarge(f"its description is over the limit of {MAX_MANIFEST_BYTES >> 20} MB")
    if all_bytes > MAX_UNPACKED_BYTES:
        raise TooLarge(f"unpacked, it is over the limit of {MAX_UNPACKED_BYTES >> 20} MB")


def _stored_type(array: np.ndarray) -> str:
    if array.dtype.kind == "f":
        return "<f4" if array.dtype.itemsize == 4 else "<f8"
    largest = max(int(array.max(initial=0)), -int(array.min(initial=0)))
    return next(f"<i{size}" for size in (1, 2, 4, 8) if largest < 2 ** (8 * size - 1))


def _add(archive: zipfile.ZipFile, name: str, content: bytes) -> None:
    entry = zipfile.ZipInfo(name)  # dated 1980, whenever it is written
    entry.create_system, entry.external_attr = 3, 0o644 << 16
    archive.writestr(entry, content, zipfile.ZIP_DEFLATED, compresslevel=1)
