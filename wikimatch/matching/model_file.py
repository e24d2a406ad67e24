"""The model file: a zip of one JSON description and plain arrays. Opening it runs no code.

The description names only the types listed here, by their fields. Renaming one changes the format.
"""

import json
import zlib
from dataclasses import fields, is_dataclass, replace
from io import BytesIO
from pathlib import Path
from typing import Any
from zipfile import ZIP_DEFLATED, ZIP_STORED, BadZipFile, ZipFile, ZipInfo

import numpy as np
from scipy import sparse

from wikimatch.embedding.canonical import CanonicalMap
from wikimatch.embedding.out_of_sample import OutOfSample
from wikimatch.features.bags import Bags, Vocabulary
from wikimatch.features.graph import FittedGraph, GraphCondition
from wikimatch.features.matrix import FittedMatrix, MatrixCondition
from wikimatch.features.text import FittedText, TextCondition
from wikimatch.io.files import reading, written_whole
from wikimatch.matching.calibration import Accuracy, Calibration
from wikimatch.matching.evidence.association import AssociationEvidence, Coder
from wikimatch.matching.evidence.encoder import EncoderEvidence
from wikimatch.matching.evidence.profiles import DistanceProfiler, GraphProfiler, TextProfiler
from wikimatch.matching.evidence.space import SpaceEvidence
from wikimatch.matching.evidence.surface import Rarity, SurfaceEvidence
from wikimatch.matching.explanation import Lexicon
from wikimatch.matching.fusion import Fusion
from wikimatch.matching.languages import Language
from wikimatch.matching.methods import Settings
from wikimatch.matching.model import PairModel
from wikimatch.matching.references import Reference
from wikimatch.matching.rejections import Rejections
from wikimatch.matching.relatedness import Relatedness
from wikimatch.matching.scorer import Scorer
from wikimatch.matching.sides import Side
from wikimatch.runtime.errors import InputError
from wikimatch.runtime.memory import require_memory
from wikimatch.stats.pairing import Yardstick

FORMAT, VERSION = "wikimatch model", 2
_HEADER, _DESCRIPTION = "format.json", "model.json"
_TYPES = {
    each.__name__: each
    for group in (
        (PairModel, Side, Language, Lexicon, Accuracy, Calibration, Yardstick, Scorer, Fusion, Settings),
        (Rejections, Reference, Relatedness),
        (AssociationEvidence, Coder, TextProfiler, GraphProfiler, DistanceProfiler, EncoderEvidence),
        (SurfaceEvidence, Rarity, SpaceEvidence, OutOfSample, CanonicalMap),
        (TextCondition, FittedText, Bags, Vocabulary, GraphCondition, FittedGraph, MatrixCondition, FittedMatrix),
    )
    for each in group
}
_DAMAGE = (BadZipFile, zlib.error, EOFError, LookupError, TypeError, ValueError, AttributeError, RuntimeError)


def is_model_file(path: Path) -> bool:
    if not path.is_file():
        return False
    with reading(path), path.open("rb") as stream:
        return _HEADER.encode() in stream.read(64)


def save_model(contents: dict[str, Any], path: Path) -> None:
    with written_whole(path) as partial, ZipFile(partial, "w") as archive:
        archive.writestr(ZipInfo(_HEADER), json.dumps({"format": FORMAT, "version": VERSION}))
        writer = _Writer(archive)
        description = {"contents": writer.described(contents), "objects": writer.objects}
        archive.writestr(ZipInfo(_DESCRIPTION), json.dumps(description), ZIP_DEFLATED)


def load_model(path: Path) -> dict[str, Any]:
    with reading(path):
        path.stat()
    if not is_model_file(path):
        raise InputError(f"{path} is not a wikimatch model. `wikimatch fit` makes one.")
    try:
        with ZipFile(path) as archive:
            require_memory(2 * sum(entry.file_size for entry in archive.infolist()), f"Opening {path}", "")
            if (version := json.loads(archive.read(_HEADER))["version"]) > VERSION:
                raise InputError(
                    f"{path} is from a newer wikimatch (format {version}, and this reads {VERSION}). Upgrade."
                )
            description = json.loads(archive.read(_DESCRIPTION))
            objects: list[Any] = []
            for entry in description["objects"]:
                objects.append(_built(entry, objects, archive))
            return _resolved(description["contents"], objects)
    except InputError:
        raise
    except _DAMAGE as error:
        raise InputError(f"{path} is truncated or damaged ({type(error).__name__}). Copy or fit it again.") from error


class _Writer:
    """Lists each object once, after those that it refers to."""

    def __init__(self, archive: ZipFile) -> None:
        self._archive = archive
        self._numbers: dict[int, tuple[int, object]] = {}  # holding an object keeps its id from being reused
        self.objects: list[dict[str, Any]] = []

    def described(self, value: Any) -> Any:
        if isinstance(value, np.generic):
            return value.item()
        if isinstance(value, str | int | float | None):
            return value
        if isinstance(value, list | tuple):
            return list(map(self.described, value))
        if isinstance(value, dict):
            return {"dict": {key: self.described(each) for key, each in value.items()}}
        if id(value) not in self._numbers:
            self.objects.append(self._entry(value))
            self._numbers[id(value)] = len(self.objects) - 1, value
        return {"object": self._numbers[id(value)][0]}

    def _entry(self, value: Any) -> dict[str, Any]:
        if isinstance(value, np.ndarray):
            info = ZipInfo(f"arrays/{len(self.objects)}.npy")
            info.compress_type = ZIP_DEFLATED if value.dtype.kind == "i" else ZIP_STORED
            with self._archive.open(info, "w", force_zip64=True) as stream:
                np.save(stream, value, allow_pickle=False)
            return {"type": "array", "file": info.filename}
        if sparse.issparse(value):
            return {"type": "sparse", "parts": self.described([value.data, value.indices, value.indptr, value.shape])}
        assert is_dataclass(value)
        if isinstance(value, TextCondition):  # a model holds no running text
            value = replace(value, texts=[""] * len(value))
        described = {field.name: self.described(getattr(value, field.name)) for field in fields(value)}
        return {"type": _TYPES[type(value).__name__].__name__, "fields": described}


def _built(entry: dict[str, Any], objects: list[Any], archive: ZipFile) -> Any:
    if entry["type"] == "array":
        return np.load(BytesIO(archive.read(entry["file"])), allow_pickle=False)  # read whole, to check its CRC
    if entry["type"] == "sparse":
        *arrays, shape = _resolved(entry["parts"], objects)
        matrix = sparse.csr_matrix(tuple(arrays), tuple(shape))
        matrix.check_format(full_check=True)  # compiled code trusts the indices
        return matrix
    return _TYPES[entry["type"]](**{name: _resolved(value, objects) for name, value in entry["fields"].items()})


def _resolved(value: Any, objects: list[Any]) -> Any:
    if isinstance(value, list):
        return [_resolved(each, objects) for each in value]
    if not isinstance(value, dict):
        return value
    return (
        objects[value["object"]]
        if "object" in value
        else {key: _resolved(each, objects) for key, each in value["dict"].items()}
    )
