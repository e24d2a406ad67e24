"""Arrays that are slow to make and the same in every run, which are kept on disk beside the compiled code."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path
from uuid import uuid4

import numpy as np

from wikimatch.runtime.compiled import cache_folder


def kept_arrays(key: str, n_arrays: int, make: Callable[[], Sequence[np.ndarray]]) -> Sequence[np.ndarray]:
    """Return the arrays that `make` returns, from an earlier run if one kept them under the same key.

    Kept arrays are mapped into memory, so only the parts in use are read, and processes share them.
    """
    folder = cache_folder()
    if folder is None:
        return make()
    paths = [folder / f"{key}.{number}.npy" for number in range(n_arrays)]
    # A file that is missing or cut short is made again.
    with suppress(OSError, ValueError, EOFError):
        return [np.asarray(np.load(path, mmap_mode="r")) for path in paths]
    arrays = make()
    # A full disk only makes the next run slower.
    with suppress(OSError):
        for array, path in zip(arrays, paths, strict=True):
            _save_whole(array, path)
    return arrays


def _save_whole(array: np.ndarray, path: Path) -> None:
    """Save an array in such a way that another process never sees a part of it."""
    unfinished = path.with_name(f"{uuid4().hex}.npy")
    try:
        np.save(unfinished, array)
        unfinished.replace(path)
    finally:
        unfinished.unlink(missing_ok=True)
