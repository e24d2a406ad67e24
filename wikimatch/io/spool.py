"""Texts that stay on disk until they are needed, so that a large collection's text need not fit in memory."""

import os
import weakref
from array import array
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from tempfile import TemporaryFile
from threading import Lock
from typing import IO, Any

import numpy as np

from wikimatch.runtime.arrays import Integers
from wikimatch.runtime.errors import InputError

# A spool keeps this much text in memory, so a small collection never touches the disk.
CHARACTERS_IN_MEMORY = 32_000_000


class Spool:
    """A growing list of texts. The first are in memory, and the rest in a temporary file.

    The system removes that file when the spool is dropped or the process ends, even if the process is killed.
    """

    def __init__(self) -> None:
        self._in_memory: list[str] = []
        self._characters_in_memory = 0
        self._file: IO[bytes] | None = None
        # The i-th text in the file is the bytes from `_offsets[i]` up to `_offsets[i + 1]`.
        self._offsets = array("q", [0])
        self._lock = Lock()

    @property
    def is_memory_full(self) -> bool:
        """Whether any further text goes to the disk."""
        return self._characters_in_memory >= CHARACTERS_IN_MEMORY

    def __len__(self) -> int:
        return len(self._in_memory) + len(self._offsets) - 1

    def append(self, text: str) -> None:
        if self.is_memory_full:
            self._write(text.encode(errors="surrogatepass"))
        else:
            self._in_memory.append(text)
            self._characters_in_memory += len(text)

    def read(self, position: int) -> str:
        """Return the text at this position, which counts from 0."""
        if position < len(self._in_memory):
            return self._in_memory[position]
        number = position - len(self._in_memory)
        start, end = self._offsets[number], self._offsets[number + 1]
        return self._bytes_at(start, end - start).decode(errors="surrogatepass")

    def _write(self, data: bytes) -> None:
        try:
            with self._lock:
                if self._file is None:
                    self._file = TemporaryFile(prefix="wikimatch-")  # noqa: SIM115 (it lives as long as the spool)
                    weakref.finalize(self, _discard, self._file)
                self._file.seek(self._offsets[-1])
                self._file.write(data)
                self._file.flush()
                self._offsets.append(self._offsets[-1] + len(data))
        except OSError as error:
            raise InputError(
                f"Cannot keep the texts in a temporary file: {error.strerror}. "
                "Set the environment variable TMPDIR to a folder with more room."
            ) from error

    def _bytes_at(self, start: int, size: int) -> bytes:
        assert self._file is not None
        if hasattr(os, "pread"):
            # Forked processes share the position in a file, so it must not be used where they can exist.
            return os.pread(self._file.fileno(), size, start)
        with self._lock:
            self._file.seek(start)
            return self._file.read(size)


def _discard(file: IO[bytes]) -> None:
    # On a full disk, closing tries once more to write what is left.
    with suppress(OSError):
        file.close()


class LazyTexts(Sequence[str]):
    """The texts that `read` gives for some keys. Each is read whenever it is asked for, and is not kept.

    Pickling gives a plain list, so a part that is sent to another process takes only its own texts along.
    """

    def __init__(self, read: Callable[[int], str], keys: Integers) -> None:
        self._read = read
        self._keys = keys

    def __len__(self) -> int:
        return len(self._keys)

    def __iter__(self) -> Iterator[str]:
        return map(self._read, self._keys.tolist())

    def __getitem__(self, position: Any) -> Any:
        if isinstance(position, slice):
            return LazyTexts(self._read, self._keys[position])
        return self._read(int(self._keys[position]))

    def __reduce__(self) -> tuple[Any, ...]:
        return list, (list(self),)


def texts_at(texts: Sequence[str], positions: Integers) -> Sequence[str]:
    """Return the texts at these positions, without reading any that are lazy."""
    if isinstance(texts, LazyTexts):
        return LazyTexts(texts._read, texts._keys[np.asarray(positions, np.int64)])
    return [texts[position] for position in positions]
