"""The container of model and index files: a zip of a JSON config and named arrays. Opening one runs no code.

What is stored is a tree of dicts and lists. Its leaves are plain values, arrays, sparse matrices and `Strings`.
The config is that tree, with each array replaced by the name of its .npy file.
"""

import json
import os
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
from typing import Any, BinaryIO, Self, cast
from zipfile import ZIP_DEFLATED, ZIP_STORED, BadZipFile, ZipFile, ZipInfo

import numpy as np
from scipy import sparse

from wikimatch.io.files import reading, written_whole
from wikimatch.runtime.arrays import Integers
from wikimatch.runtime.errors import InputError
from wikimatch.runtime.memory import require_memory

# The first entry names the kind of file and its version. It is not compressed, so it shows in the file's first bytes.
_FORMAT_ENTRY = "format.json"
_FORMAT_ENTRY_BYTES = 128
_CONFIG_ENTRY = "config.json"

# Reading a damaged file can raise any of these, depending on where the damage is.
_DAMAGE_ERRORS = (BadZipFile, zlib.error, EOFError, LookupError, TypeError, ValueError, AttributeError, RuntimeError)

# In a zip, an entry's data follows a header of fixed size, the entry's name, and its extra fields.
_ENTRY_HEADER_BYTES = 30
# That header ends with the length of the name and the length of the extra fields.
_ENTRY_LENGTHS = struct.Struct("<HH")
# An extra field starts with its id and its length.
_FIELD_HEADER = struct.Struct("<HH")
# The extra field that holds an entry's sizes in 64 bits.
_ZIP64_FIELD_BYTES = 20
# The id of an extra field that is only padding, as Android's zipalign writes it.
_PADDING_FIELD_ID = 0xD935
# A memory-mapped array starts at a multiple of this many bytes, as it does in a .npy file.
_ARRAY_ALIGNMENT = 64


@dataclass(frozen=True)
class Strings(Sequence[str]):
    """Many strings as one array of UTF-8, so that opening a file need not decode them.

    String `i` is the bytes from `starts[i]` up to `starts[i + 1]`.
    """

    utf8: Integers
    starts: Integers

    @classmethod
    def of(cls, strings: Iterable[str]) -> Self:
        """Return the strings packed into arrays."""
        if isinstance(strings, cls):
            return strings
        encoded = [string.encode(errors="surrogatepass") for string in strings]
        lengths = np.fromiter(map(len, encoded), np.int64, len(encoded))
        return cls(utf8=np.frombuffer(b"".join(encoded), np.uint8), starts=np.append(0, np.cumsum(lengths)))

    def __len__(self) -> int:
        return len(self.starts) - 1

    def __iter__(self) -> Iterator[str]:
        utf8 = self.utf8.tobytes()
        return (utf8[start:end].decode(errors="surrogatepass") for start, end in pairwise(self.starts.tolist()))

    def __getitem__(self, position: Any) -> Any:
        start, end = self.starts[position], self.starts[position + 1]
        return str(self.utf8.data[start:end], "utf-8", "surrogatepass")


@dataclass(frozen=True)
class Format:
    """A kind of file, such as a model or an index.

    `noun` is what messages call it, `version` is the one that is written, and `made_by` is the command that makes it.
    A file that no command makes comes with the package.
    If it is `memory_mapped`, its arrays are not compressed, and stay on disk when it is read.
    """

    noun: str
    version: int
    made_by: str | None
    memory_mapped: bool = False

    def describes(self, path: Path) -> bool:
        """Return whether `path` is a file of this kind, even a truncated one."""
        if not path.is_file():
            return False
        with reading(path), path.open("rb") as stream:
            start = stream.read(_FORMAT_ENTRY_BYTES)
        is_zip = start.startswith(b"PK")
        return is_zip and _FORMAT_ENTRY.encode() in start and f'"wikimatch {self.noun}"'.encode() in start

    def save(self, tree: dict[str, Any], path: Path) -> None:
        """Write the tree to `path`, whole or not at all."""
        arrays: dict[str, np.ndarray] = {}
        config = _to_config(tree, "", arrays)
        header = {"format": f"wikimatch {self.noun}", "version": self.version}
        with written_whole(path) as temporary, temporary.open("wb") as file, ZipFile(file, "w") as archive:
            archive.writestr(ZipInfo(_FORMAT_ENTRY), json.dumps(header))
            archive.writestr(ZipInfo(_CONFIG_ENTRY), json.dumps(config), ZIP_DEFLATED)
            for name, array in arrays.items():
                entry = _aligned_entry(name, file.tell()) if self.memory_mapped else _compressed_entry(name)
                with archive.open(entry, "w", force_zip64=True) as stream:
                    np.save(stream, array, allow_pickle=False)

    @contextmanager
    def opened(self, path: Path) -> Iterator[tuple[int, ZipFile]]:
        """Yield the file's version and its open archive.

        Within the block, any error that a damaged file could cause becomes an `InputError`.
        """
        with reading(path):
            path.stat()  # A missing file gets its own message.
        if not self.describes(path):
            remedy = f"`wikimatch {self.made_by}` makes one." if self.made_by else "Install wikimatch again."
            raise InputError(f"{path} is not a wikimatch {self.noun}. {remedy}")
        try:
            with ZipFile(path) as archive:
                version = json.loads(archive.read(_FORMAT_ENTRY))["version"]
                if version > self.version:
                    raise InputError(
                        f"{path} is from a newer wikimatch (format {version}, and this reads {self.version}). Upgrade."
                    )
                if not self.memory_mapped:
                    # An array is in memory twice while it is read: as bytes, and as an array.
                    unpacked_bytes = sum(entry.file_size for entry in archive.infolist())
                    require_memory(2 * unpacked_bytes, f"Opening {path}", "")
                yield version, archive
        except InputError:
            raise
        except _DAMAGE_ERRORS as error:
            remedy = f"Copy or {self.made_by or 'install'} it again."
            raise InputError(f"{path} is truncated or damaged ({type(error).__name__}). {remedy}") from error

    def read(self, archive: ZipFile) -> dict[str, Any]:
        """Return the tree that is stored in an archive from `opened`."""
        load_array = read_array
        if self.memory_mapped:
            # Mapping an array bypasses its checksum, so all the checksums are tested first.
            if archive.testzip():
                raise BadZipFile("wrong checksum")
            load_array = _map_array
        config = json.loads(archive.read(_CONFIG_ENTRY))
        # With the cache, an array that the tree holds in several places is loaded once.
        return _from_config(config, cache(partial(load_array, archive)))


def checksum(tree: dict[str, Any]) -> str:
    """Return a hash of the tree's contents, which saving and loading the tree does not change."""
    arrays: dict[str, np.ndarray] = {}
    config = _to_config(tree, "", arrays)
    digest = blake2b(json.dumps(config).encode(), digest_size=16)
    for array in arrays.values():
        digest.update(np.ascontiguousarray(array).data)
    return digest.hexdigest()


def read_array(archive: ZipFile, name: str) -> np.ndarray:
    """Return the array in the entry `name`. The entry is read to its end, so that its checksum is tested."""
    return np.load(BytesIO(archive.read(name)), allow_pickle=False)


def checked_csr(data: np.ndarray, indices: Integers, indptr: Integers, shape: Sequence[int]) -> sparse.csr_matrix:
    """Return a sparse matrix after checking its indices, which compiled code would follow out of bounds."""
    matrix = sparse.csr_matrix((data, indices, indptr), tuple(shape))
    matrix.check_format(full_check=True)
    return matrix


def _to_config(value: Any, location: str, arrays: dict[str, np.ndarray]) -> Any:
    """Return a part of the tree in a form that JSON can hold, and add its arrays to `arrays`.

    `location` is the path of `value` within the tree, such as `/models/0/sides`. Arrays are named after it.
    """
    if isinstance(value, np.ndarray):
        return {"$array": _add_array(value, location, arrays)}
    if isinstance(value, Strings):
        return {"$strings": _to_config(vars(value), location, arrays)}
    if sparse.issparse(value):
        if _is_much_smaller_transposed(value):
            return {"$transposed": _to_config(value.T.tocsr(), location, arrays)}
        parts = {"data": value.data, "indices": value.indices, "indptr": value.indptr, "shape": value.shape}
        return {"$csr": _to_config(parts, location, arrays)}
    if isinstance(value, dict):
        return {key: _to_config(child, f"{location}/{key}", arrays) for key, child in value.items()}
    if isinstance(value, list | tuple):
        return [_to_config(child, f"{location}/{position}", arrays) for position, child in enumerate(value)]
    if isinstance(value, np.generic):
        return value.item()
    return value


def _add_array(array: np.ndarray, location: str, arrays: dict[str, np.ndarray]) -> str:
    """Return the name of the array's entry, and add it to `arrays` unless the same object is there already."""
    for name, stored in arrays.items():
        if stored is array:
            return name
    name = f"{location.lstrip('/')}.npy"
    arrays[name] = array
    return name


def _is_much_smaller_transposed(matrix: sparse.csr_matrix) -> bool:
    """Return whether the matrix is tall and nearly all its rows are empty. CSR stores a number even for those."""
    n_rows, n_columns = matrix.shape
    return n_rows > 4 * (matrix.nnz + n_columns)


def _from_config(value: Any, load_array: Callable[[str], np.ndarray]) -> Any:
    """Return the part of the tree that `_to_config` turned into `value`."""
    match value:
        case list():
            return [_from_config(child, load_array) for child in value]
        case {"$array": name}:
            return load_array(name)
        case {"$strings": parts}:
            return Strings(**_from_config(parts, load_array))
        case {"$csr": parts}:
            return checked_csr(**_from_config(parts, load_array))
        case {"$transposed": matrix}:
            return _from_config(matrix, load_array).T.tocsr()
        case dict():
            return {key: _from_config(child, load_array) for key, child in value.items()}
    return value


def _compressed_entry(name: str) -> ZipInfo:
    """Return a zip entry that is compressed at the fastest level."""
    entry = ZipInfo(name)
    entry.compress_type = ZIP_DEFLATED
    entry._compresslevel = 1  # type: ignore[attr-defined]
    return entry


def _aligned_entry(name: str, header_offset: int) -> ZipInfo:
    """Return an uncompressed zip entry, padded so that its data is aligned if it is written at `header_offset`."""
    data_offset = header_offset + _ENTRY_HEADER_BYTES + len(name) + _ZIP64_FIELD_BYTES + _FIELD_HEADER.size
    padding = -data_offset % _ARRAY_ALIGNMENT
    entry = ZipInfo(name)
    entry.extra = _FIELD_HEADER.pack(_PADDING_FIELD_ID, padding) + bytes(padding)
    return entry


def _map_array(archive: ZipFile, name: str) -> np.ndarray:
    """Return the array in the entry `name` as a memory map."""
    entry = archive.getinfo(name)
    if entry.compress_type != ZIP_STORED:
        raise BadZipFile("compressed")
    # Use the file that the archive has open. By now, its name may belong to a newer file.
    file = cast(BinaryIO, archive.fp)
    file.seek(entry.header_offset + _ENTRY_HEADER_BYTES - _ENTRY_LENGTHS.size)
    name_length, extra_length = _ENTRY_LENGTHS.unpack(file.read(_ENTRY_LENGTHS.size))
    file.seek(name_length + extra_length, os.SEEK_CUR)
    np.lib.format.read_magic(file)
    shape, is_fortran, dtype = np.lib.format.read_array_header_1_0(file)
    if dtype.hasobject:
        raise ValueError("not a plain array")
    # The map is copy-on-write, since compiled code asks for writable arrays. The file itself never changes.
    mapped = np.memmap(file, dtype, mode="c", offset=file.tell(), shape=shape, order="F" if is_fortran else "C")
    return np.asarray(mapped)
