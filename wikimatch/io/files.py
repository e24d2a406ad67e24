"""Reading and writing files, with errors that name them."""

import bz2
import gzip
import lzma
import os
import re
import zlib
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any, BinaryIO

from wikimatch.runtime.errors import InputError, option

COMPRESSIONS: dict[str, Callable[..., Any]] = {".bz2": bz2.open, ".gz": gzip.open, ".xz": lzma.open}


_MIRRORED_PAGE = re.compile(
    r"\.html?(\?(?!.*\.html$).*|\.(?!md|js)[a-z]{2}(-[a-zA-Z]{2})?)$"
)  # a.html?lang=fr, a.html.fr
_DOCUMENT_SUFFIXES = {".html", ".htm", ".pdf", ".txt", ".md"}
_DATA_SUFFIXES = {".csv", ".tsv", ".jsonl", ".json", ".xlsx", ".xls", ".ods", ".parquet", ".docx", ".pdf", ".html"}


def format_suffix(path: Path) -> str:
    """In lower case, and before any suffix of compression."""
    return ".html" if _MIRRORED_PAGE.search(_unpacked(path).name) else _unpacked(path).suffix.lower()


def without_suffix(path: Path) -> Path:
    return path if _MIRRORED_PAGE.search(_unpacked(path).name) else _unpacked(path).with_suffix("")


def _unpacked(path: Path) -> Path:
    return path.with_suffix("") if path.suffix.lower() in COMPRESSIONS else path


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
    is_in_input = any(each.is_dir() and path.resolve().is_relative_to(each.resolve()) for each in sources)
    if is_in_input and (path.exists() or path.suffix.lower() in _DOCUMENT_SUFFIXES):
        cause = "is also an input" if path.exists() else "would be read as a document next time"
        raise InputError(f"{path} {cause}. Write the output outside the input folders.")
    if path.exists() and not force:
        raise InputError(
            f"{path} already exists. Choose another name, or replace it with {option('force=True', '--force')}."
        )
    if not path.parent.is_dir():
        raise InputError(f"Cannot write {path}: there is no folder {path.parent}.")
    if not os.access(path.parent, os.W_OK):
        raise InputError(f"Cannot write {path}: its folder is read-only.")


def check_suffix(path: Path | None, suffixes: Sequence[str], kind: str) -> None:
    if path and path.suffix.lower() not in suffixes:
        raise InputError(f"Cannot write {path}: {kind} can be written as {', '.join(suffixes)}.")


def check_own_format(path: Path | None, kind: str) -> None:
    """A model, an index or a list of edits may have any name that does not promise another format."""
    if path and format_suffix(path) in _DATA_SUFFIXES:
        raise InputError(f"Cannot write {path}: {kind} is no {format_suffix(path)} file. Choose another suffix.")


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
