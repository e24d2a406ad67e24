"""The container of model and index files: a zip of a JSON config and named arrays. Opening one runs no code.

What is stored is a tree of dicts and lists. Its leaves are plain values, arrays, sparse matrices and `Strings`.
The config is that tree, with each array replaced by the name of its .npy file.
"""

import json
import struct
import zlib
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cache, partial
from hashlib import blake2b
from io import BytesIO
from itertools import pairwise
from pathlib import Path
from typing import Any, Self
from zipfile import ZIP_DEFLATED, ZIP_STORED, BadZipFile, ZipFile, ZipInfo

import numpy as np
from scipy import sparse

from wikimatch.io.files import reading, written_whole
from wikimatch.runtime.arrays import Integers
from wikimatch.runtime.errors import InputError
from wikimatch.runtime.memory import require_memory

_HEADER, _CONFIG = "format.json", "config.json"
_DAMAGE = (BadZipFile, zlib.error, EOFError, LookupError, TypeError, ValueError, AttributeError, RuntimeError)
_ALIGNMENT = 64
_ZIP_ENTRY_BYTES, _ZIP64_BYTES = 30, 20  # the fixed part of an entry's header, and its 64-bit sizes


@dataclass(frozen=True)
class Strings(Sequence[str]):
    """Many strings as one array of UTF-8, so that opening a file need not decode them."""

    utf8: Integers
    starts: Integers

    @classmethod
    def of(cls, strings: Iterable[str]) -> Self:
        if isinstance(strings, cls):
            return strings
        encoded = [each.encode(errors="surrogatepass") for each in strings]
        lengths = np.fromiter(map(len, encoded), np.int64, len(encoded))
        return cls(np.frombuffer(b"".join(encoded), np.uint8), np.append(0, np.cumsum(lengths)))

    def __len__(self) -> int:
        return len(self.starts) - 1

    def __iter__(self) -> Iterator[str]:
        utf8 = self.utf8.tobytes()
        return (utf8[start:end].decode(errors="surrogatepass") for start, end in pairwise(self.starts.tolist()))

    def __getitem__(self, at: Any) -> Any:
        return str(self.utf8.data[self.starts[at] : self.starts[at + 1]], "utf-8", "surrogatepass")


@dataclass(frozen=True)
class Format:
    """A kind of file. `memory_mapped` ones are not compressed, and their arrays stay on disk."""

    noun: str
    version: int
    made_by: str
    memory_mapped: bool = False

    def describes(self, path: Path) -> bool:
        """By its first bytes, so that a truncated file is still recognised."""
        if not path.is_file():
            return False
        with reading(path), path.open("rb") as stream:
            start = stream.read(128)
        return start.startswith(b"PK") and _HEADER.encode() in start and f'"wikimatch {self.noun}"'.encode() in start

    def save(self, tree: dict[str, Any], path: Path) -> None:
        """Whole or not at all."""
        arrays: dict[str, np.ndarray] = {}
        config = json.dumps(_flattened(tree, "", arrays))
        with written_whole(path) as temporary, temporary.open("wb") as raw, ZipFile(raw, "w") as archive:
            header = {"format": f"wikimatch {self.noun}", "version": self.version}
            archive.writestr(ZipInfo(_HEADER), json.dumps(header))
            archive.writestr(ZipInfo(_CONFIG), config, ZIP_DEFLATED)
            for name, array in arrays.items():
                entry = ZipInfo(name)
                if self.memory_mapped:
                    padding = -(raw.tell() + _ZIP_ENTRY_BYTES + len(name) + _ZIP64_BYTES + 4) % _ALIGNMENT
                    entry.extra = struct.pack("<HH", 0xD935, padding) + bytes(padding)  # as Android's zipalign pads
                else:
                    entry.compress_type, entry._compresslevel = ZIP_DEFLATED, 1  # type: ignore[attr-defined]
                with archive.open(entry, "w", force_zip64=True) as stream:
                    np.save(stream, array, allow_pickle=False)

    @contextmanager
    def opened(self, path: Path) -> Iterator[tuple[int, ZipFile]]:
        """The file's version and archive. Within the block, whatever a damaged file causes becomes an `InputError`."""
        with reading(path):
            path.stat()
        if not self.describes(path):
            raise InputError(f"{path} is not a wikimatch {self.noun}. `wikimatch {self.made_by}` makes one.")
        try:
            with ZipFile(path) as archive:
                if (version := json.loads(archive.read(_HEADER))["version"]) > self.version:
                    raise InputError(
                        f"{path} is from a newer wikimatch (format {version}, and this reads {self.version}). Upgrade."
                    )
                if not self.memory_mapped:
                    require_memory(2 * sum(entry.file_size for entry in archive.infolist()), f"Opening {path}", "")
                yield version, archive
        except InputError:
            raise
        except _DAMAGE as error:
            raise InputError(
                f"{path} is truncated or damaged ({type(error).__name__}). Copy or {self.made_by} it again."
            ) from error

    def read(self, archive: ZipFile) -> dict[str, Any]:
        if self.memory_mapped and archive.testzip():
            raise BadZipFile("wrong checksum")
        array_named = cache(partial(_mapped if self.memory_mapped else read_array, archive))
        return self._rebuilt(json.loads(archive.read(_CONFIG)), array_named)

    def _rebuilt(self, value: Any, array_named: Callable[[str], np.ndarray]) -> Any:
        match value:
            case list():
                return [self._rebuilt(each, array_named) for each in value]
            case {"$array": name}:
                return array_named(name)
            case {"$strings": parts}:
                return Strings(**self._rebuilt(parts, array_named))
            case {"$csr": parts}:
                return checked_csr(**self._rebuilt(parts, array_named))
            case {"$transposed": matrix}:
                return self._rebuilt(matrix, array_named).T.tocsr()
            case dict():
                return {key: self._rebuilt(each, array_named) for key, each in value.items()}
        return value


def checksum(tree: dict[str, Any]) -> str:
    """The same for equal trees, whether or not they have been saved."""
    arrays: dict[str, np.ndarray] = {}
    digest = blake2b(json.dumps(_flattened(tree, "", arrays)).encode(), digest_size=16)
    for array in arrays.values():
        digest.update(np.ascontiguousarray(array).data)
    return digest.hexdigest()


def read_array(archive: ZipFile, name: str) -> np.ndarray:
    return np.load(BytesIO(archive.read(name)), allow_pickle=False)  # read whole, to check its CRC


def checked_csr(data: np.ndarray, indices: Integers, indptr: Integers, shape: Sequence[int]) -> sparse.csr_matrix:
    matrix = sparse.csr_matrix((data, indices, indptr), tuple(shape))
    matrix.check_format(full_check=True)  # compiled code trusts the indices
    return matrix


def _flattened(value: Any, name: str, arrays: dict[str, np.ndarray]) -> Any:
    """The tree as JSON can hold it. Its arrays go into `arrays`, named by their paths."""
    if isinstance(value, np.ndarray):
        if (known := next((key for key, each in arrays.items() if each is value), None)) is None:
            arrays[known := f"{name.lstrip('/')}.npy"] = value
        return {"$array": known}
    if isinstance(value, Strings):
        return {"$strings": _flattened(vars(value), name, arrays)}
    if sparse.issparse(value) and value.shape[0] > 4 * (value.nnz + value.shape[1]):  # nearly all its rows are empty
        return {"$transposed": _flattened(value.T.tocsr(), name, arrays)}
    if sparse.issparse(value):
        parts = {part: getattr(value, part) for part in ("data", "indices", "indptr", "shape")}
        return {"$csr": _flattened(parts, name, arrays)}
    if isinstance(value, dict):
        return {key: _flattened(each, f"{name}/{key}", arrays) for key, each in value.items()}
    if isinstance(value, list | tuple):
        return [_flattened(each, f"{name}/{at}", arrays) for at, each in enumerate(value)]
    return value.item() if isinstance(value, np.generic) else value


def _mapped(archive: ZipFile, name: str) -> np.ndarray:
    if (entry := archive.getinfo(name)).compress_type != ZIP_STORED:
        raise BadZipFile("compressed")
    with Path(str(archive.filename)).open("rb") as stream:
        stream.seek(entry.header_offset + _ZIP_ENTRY_BYTES - 4)
        stream.seek(sum(struct.unpack("<HH", stream.read(4))), 1)  # past the name and the extra field
        np.lib.format.read_magic(stream)
        shape, is_fortran, dtype = np.lib.format.read_array_header_1_0(stream)
        if dtype.hasobject:
            raise ValueError("not a plain array")
        # Copy-on-write, since compiled code asks for writable arrays. The file itself never changes.
        return np.asarray(np.memmap(stream, dtype, "c", stream.tell(), shape, "F" if is_fortran else "C"))
