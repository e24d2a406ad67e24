"""Reading and writing files, with errors that name them."""

import bz2
import gzip
import lzma
import os
import zlib
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any, BinaryIO

from wikimatch.runtime.errors import InputError, option

COMPRESSIONS: dict[str, Callable[..., Any]] = {".bz2": bz2.open, ".gz": gzip.open, ".xz": lzma.open}


def open_bytes(path: Path) -> Any:
    """Open a file for reading, through the compression that its suffix names."""
    return COMPRESSIONS.get(path.suffix.lower(), open)(path, "rb")


def compressing(raw: BinaryIO, path: Path) -> Any:
    """Write to `raw` as the suffix of `path` says. No name or time goes in, so equal data gives equal files."""
    if path.suffix.lower() == ".gz":
        return gzip.GzipFile("", "wb", compresslevel=6, fileobj=raw, mtime=0)
    return COMPRESSIONS[path.suffix.lower()](raw, "wb") if path.suffix.lower() in COMPRESSIONS else raw


@contextmanager
def reading(path: Path) -> Iterator[None]:
    """Turn a missing, damaged or truncated file into an error that names it."""
    try:
        yield
    except EOFError as error:
        raise InputError(f"{path} is truncated. Copy or download it again.") from error
    except (OSError, UnicodeError, lzma.LZMAError, zlib.error) as error:
        raise InputError(f"Cannot read {path}: {getattr(error, 'strerror', None) or error}.") from error


def check_writable(path: Path, *, force: bool, inputs: Iterable[object] = ()) -> None:
    """Fail now, not after the work, if `path` cannot or may not be written."""
    if path.is_dir():
        raise InputError(f"{path} is a folder. Give the name of a file.")
    sources = [Path(source) for source in inputs if isinstance(source, str | os.PathLike)]
    if path.exists() and any(source.exists() and path.samefile(source) for source in sources):
        raise InputError(f"{path} is also an input. Choose another name for the output.")
    if path.suffix.lower() == ".html" and any(path.resolve().is_relative_to(each.resolve()) for each in sources):
        raise InputError(f"{path} would be read as a document next time. Write it outside the input folders.")
    if path.suffix.lower() in (".xlsx", ".xls", ".ods"):
        raise InputError(f"Cannot write {path}: tables are written as .csv, which any spreadsheet opens.")
    if path.exists() and not force:
        raise InputError(
            f"{path} already exists. Choose another name, or replace it with {option('force=True', '--force')}."
        )
    if not path.parent.is_dir():
        raise InputError(f"Cannot write {path}: there is no folder {path.parent}.")
    if not os.access(path.parent, os.W_OK):
        raise InputError(f"Cannot write {path}: its folder is read-only.")


def check_outputs(paths: Iterable[Path | None], *, force: bool, inputs: Sequence[object] = ()) -> None:
    """The same for each output that was asked for."""
    asked = [path for path in paths if path is not None]
    for at, path in enumerate(asked):
        check_writable(path, force=force, inputs=inputs)
        if path.resolve() in [other.resolve() for other in asked[:at]]:
            raise InputError(f"{path} is named for two outputs. Give each its own name.")


@contextmanager
def written_whole(path: Path) -> Iterator[Path]:
    """A temporary file with the same suffix, which becomes `path` only if the block succeeds."""
    partial = path.with_name(f".{path.stem:.40}.{os.getpid()}.partial{path.suffix}")
    try:
        yield partial
        partial.replace(path)
    except OSError as error:
        raise InputError(f"Cannot write {path}: {error.strerror or error}.") from error
    finally:
        partial.unlink(missing_ok=True)
