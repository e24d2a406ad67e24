"""The results of a long run's finished tasks, kept on disk so that the same run goes on where it was interrupted."""

import os
import shutil
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import cache
from pathlib import Path
from time import time
from typing import Any
from zipfile import BadZipFile

import joblib
import numpy as np
from platformdirs import user_cache_path

from wikimatch.runtime.messages import inform
from wikimatch.runtime.parallel import in_parallel
from wikimatch.runtime.progress import Progress

# What an interrupted run has left is deleted by the first long run that comes this much later.
_SECONDS_KEPT = 7 * 24 * 3600

Arrays = Sequence[np.ndarray]


def digest_of(value: Any) -> str:
    """Return a hash of nested values and arrays, which also changes with any line of wikimatch's code."""
    return str(joblib.hash([_digest_of_code(), value]))


@cache
def _digest_of_code() -> str:
    return str(joblib.hash([path.read_bytes() for path in sorted(Path(__file__).parents[1].rglob("*.py"))]))


class Checkpoints:
    """Runs tasks whose results are lists of arrays, and saves each. Where nothing can be saved, they just run."""

    def __init__(self) -> None:
        self._root = Path(os.environ.get("WIKIMATCH_CHECKPOINTS") or user_cache_path("wikimatch") / "checkpoints")
        self._folders: list[Path] = []

    def results(
        self,
        key: str,
        work: Callable[[Any], Arrays],
        parts: Sequence[Any],
        task_of: Callable[[Any], Any],
        progress: Progress,
        activity: str,
    ) -> list[Arrays]:
        """Return `work(task_of(part))` for each part, in order. The `key` must stand for all that they depend on."""
        folder = self._root / f"wikimatch-{key}"
        self._folders.append(folder)
        paths = [folder / f"{number}.npz" for number in range(len(parts))]
        results = [_load(path) for path in paths]
        unfinished = [number for number, result in enumerate(results) if not result]
        if n_saved := len(parts) - len(unfinished):
            inform(f"{activity}: an interrupted run had finished {n_saved:,} of the {len(parts):,} parts.")
        fresh = in_parallel(
            work,
            [parts[number] for number in unfinished],
            task_of=task_of,
            threads=True,
            progress=progress,
            activity=activity,
        )
        for number, result in zip(unfinished, fresh, strict=True):
            _save(result, paths[number])
            results[number] = result
        return results

    def discard(self) -> None:
        """Delete what this run has saved, and what any other has left long ago."""
        with suppress(OSError):
            old = [path for path in self._root.glob("wikimatch-*") if time() - path.stat().st_mtime > _SECONDS_KEPT]
            for folder in [*self._folders, *old]:
                shutil.rmtree(folder, ignore_errors=True)


def _load(path: Path) -> Arrays:
    """Return the saved arrays, or none if the file is missing or was cut short."""
    try:
        with np.load(path) as arrays:
            return list(arrays.values())
    except (OSError, EOFError, ValueError, BadZipFile):
        return []


def _save(arrays: Arrays, path: Path) -> None:
    with suppress(OSError):
        path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        np.savez(path, *arrays)
