"""Model files: a zip of a JSON manifest and plain arrays. docs/model-format.md describes them."""

import json
import os
import zipfile
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from nearkin.files.atomic import replacing
from nearkin.files.records import is_ours, pack, rebuilt, unpack
from nearkin.runtime.arrays import Array, array_in

FORMAT_VERSION = 1
_FORMAT, _MANIFEST = "nearkin model", "manifest.json"
_MOST_GROWTH, _MOST_GAINED = 100, 1 << 30  # a factor and bytes; we write no compression, but a user may add it


class ModelFile(NamedTuple):
    model: Any
    notes: dict[str, Any]  # what the command line knows beside the model, such as the target's name


def save(model: Any, path: str | os.PathLike[str]) -> None:
    """Write a fitted estimator to a file that later releases can open and that holds no code.

    The file contains the training rows. Callables cannot be stored: use pickle for a model that has one.
    """
    write_model(ModelFile(model, {}), path)


def load(path: str | os.PathLike[str]) -> Any:
    """Read an estimator written by `save` or by ``nearkin fit``. No code from the file runs."""
    return read_model(path).model


def write_model(content: ModelFile, path: str | os.PathLike[str]) -> None:
    model, name = content.model, type(content.model).__name__
    if not is_ours(model):
        raise TypeError(f"save takes nearkin's own estimators, not a {name}: use pickle.")
    model._require_fitted()
    arrays: dict[str, Array] = {}

    def keep(array: Array) -> str:
        arrays[member := f"{len(arrays)}.npy"] = array
        return member

    def packed(value: Any, what: str) -> Any:
        try:
            return pack(value, keep)
        except TypeError as error:
            raise TypeError(f"A model file holds only data, and {what} has {error}: use pickle.") from None

    manifest = {
        "format": _FORMAT,
        "version": FORMAT_VERSION,
        "estimator": name,
        "parameters": {key: packed(value, key) for key, value in model.get_params(deep=False).items()},
        "learned": packed(model._learned, "the training data"),
        "notes": packed(content.notes, "a note"),
    }
    with replacing(Path(path).expanduser()) as file, zipfile.ZipFile(file, "w") as archive:
        # A ZipInfo carries no date of its own, so equal models give equal files.
        archive.writestr(zipfile.ZipInfo(_MANIFEST), json.dumps(manifest))
        for member, array in arrays.items():
            with archive.open(zipfile.ZipInfo(member), "w", force_zip64=True) as stream:
                np.lib.format.write_array(stream, np.ascontiguousarray(array), (1, 0), allow_pickle=False)


def read_model(path: str | os.PathLike[str]) -> ModelFile:
    with open(Path(path).expanduser(), "rb") as file:
        try:
            with zipfile.ZipFile(file) as archive:
                size, unpacked = os.fstat(file.fileno()).st_size, sum(part.file_size for part in archive.infolist())
                if unpacked > min(_MOST_GROWTH * size, size + _MOST_GAINED):
                    raise ValueError(f"it unpacks to over {_MOST_GROWTH} times its size, or 1 GB more")
                manifest = json.loads(_member(archive, _MANIFEST))
                if manifest["format"] != _FORMAT:
                    raise ValueError("it has another program's manifest")
                if manifest["version"] <= FORMAT_VERSION:
                    return _rebuild(manifest, archive)
        except MemoryError:
            raise
        except Exception as error:  # damage shows as almost any exception of zipfile, json or NumPy
            cause = str(error).partition("\n")[0][:100] or type(error).__name__
            raise ValueError(f"{path}: not a nearkin model, or damaged ({cause}); fit the model again") from error
    raise ValueError(
        f"{path}: the model has format version {manifest['version']}, newer than this nearkin reads "
        f"({FORMAT_VERSION}); upgrade nearkin"
    )


def _member(archive: zipfile.ZipFile, name: str) -> bytes:
    """Its checksum is verified, and no more is unpacked than it claims to hold."""
    if (entry := archive.getinfo(name)).compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
        raise ValueError("it is packed by another method than deflate")
    with archive.open(entry) as stream:
        return stream.read(entry.file_size)


def _rebuild(manifest: dict[str, Any], archive: zipfile.ZipFile) -> ModelFile:
    def fetch(member: str) -> Array:
        array = array_in(_member(archive, member))
        return array.astype(array.dtype.newbyteorder("="), order="C")

    parameters = {key: unpack(value, fetch) for key, value in manifest["parameters"].items()}
    model = rebuilt(manifest["estimator"], parameters, unpack(manifest["learned"], fetch))
    model._require_fitted()
    return ModelFile(model, dict(unpack(manifest["notes"], fetch)))
