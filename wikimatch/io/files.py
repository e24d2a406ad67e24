"""Reading and writing files, with errors that name them.

An output is checked before the work starts, by `check_writable`, and written after it, by `written_whole`. Much time
may pass in between. Within `protecting_outputs`, the check remembers which outputs may not replace anything, so the
functions that write need no `force` argument.
"""

import bz2
import gzip
import lzma
import os
import re
import shutil
import stat
import sys
import zlib
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from itertools import count
from pathlib import Path
from secrets import token_hex
from threading import Lock
from typing import Any, BinaryIO

from wikimatch.runtime.errors import InputError, option
from wikimatch.runtime.messages import warn

COMPRESSIONS: dict[str, Callable[..., Any]] = {".bz2": bz2.open, ".gz": gzip.open, ".xz": lzma.open}

# A mirror of a site has pages with names like a.html?lang=fr and a.html.fr.
_MIRRORED_PAGE = re.compile(r"\.html?(\?(?!.*\.html$).*|\.(?!md|js)[a-z]{2}(-[a-zA-Z]{2})?)$")
_DOCUMENT_SUFFIXES = {".html", ".htm", ".pdf", ".txt", ".md", ".mdx", ".epub"}
_DATA_SUFFIXES = {".csv", ".tsv", ".jsonl", ".json", ".xlsx", ".xls", ".ods", ".parquet", ".docx", ".pdf", ".html"}

# Only its owner can look into a scratch folder. On Windows, the finished output would inherit that restriction.
_SCRATCH_MODE = 0o777 if sys.platform == "win32" else 0o700

# For each output that may replace nothing, by its absolute path: the name that it took instead, if it had to.
_protected_outputs: ContextVar[dict[Path, Path | None]] = ContextVar("protected_outputs")

# Putting an output in place can take several steps, which two threads must not interleave.
_placing_lock = Lock()


def format_suffix(path: Path) -> str:
    """Return the suffix that names the file's format, in lower case: `.csv` for `a.CSV.gz`."""
    uncompressed = _without_compression_suffix(path)
    if _MIRRORED_PAGE.search(uncompressed.name):
        return ".html"
    return uncompressed.suffix.lower()


def without_suffix(path: Path) -> Path:
    """Return the path without its suffixes of format and compression. A mirrored page keeps its whole name."""
    uncompressed = _without_compression_suffix(path)
    if _MIRRORED_PAGE.search(uncompressed.name):
        return path
    return uncompressed.with_suffix("")


def _without_compression_suffix(path: Path) -> Path:
    return path.with_suffix("") if path.suffix.lower() in COMPRESSIONS else path


def open_bytes(path: Path) -> Any:
    """Open a file for reading, through the compression that its suffix names."""
    return COMPRESSIONS.get(path.suffix.lower(), open)(path, "rb")


def compressing(raw: BinaryIO, path: Path) -> Any:
    """Return a stream that writes to `raw`, with the compression that the suffix of `path` names."""
    suffix = path.suffix.lower()
    if suffix == ".gz":
        # The header gets no name and no time, so that equal data gives equal files.
        return gzip.GzipFile("", "wb", compresslevel=6, fileobj=raw, mtime=0)
    if suffix in COMPRESSIONS:
        return COMPRESSIONS[suffix](raw, "wb")
    return raw


@contextmanager
def reading(path: Path) -> Iterator[None]:
    """Turn a missing, damaged or truncated file into an error that names it."""
    try:
        yield
    except EOFError as error:
        raise InputError(f"{path} is truncated. Copy or download it again.") from error
    except (OSError, UnicodeError, lzma.LZMAError, zlib.error) as error:
        raise InputError(f"Cannot read {path}: {getattr(error, 'strerror', None) or error}.") from error


def check_suffix(path: Path | None, suffixes: Sequence[str], kind: str) -> None:
    """Refuse an output whose name ends in none of the `suffixes`. `kind` says what it holds, for the message."""
    if path and path.suffix.lower() not in suffixes:
        raise InputError(f"Cannot write {path}: {kind} can be written as {', '.join(suffixes)}.")


def check_own_format(path: Path | None, kind: str) -> None:
    """Refuse a name such as `model.csv`, which promises another format, for a model, an index or a list of edits."""
    if path and format_suffix(path) in _DATA_SUFFIXES:
        raise InputError(f"Cannot write {path}: {kind} is no {format_suffix(path)} file. Choose another suffix.")


def check_outputs(paths: Iterable[Path | None], *, force: bool, inputs: Sequence[object] = ()) -> None:
    """Check that every output can be written, and that no two are the same file. None is an output not asked for."""
    targets = set()
    for path in filter(None, paths):
        check_writable(path, force=force, inputs=inputs)
        target = _link_target(path)
        if target in targets:
            raise InputError(f"{path} is named for two outputs. Give each its own name.")
        targets.add(target)


def check_writable(path: Path, *, force: bool, inputs: Iterable[object] = ()) -> None:
    """Raise an error if the file `path` cannot or may not be written, so that this shows before the work is done.

    `force` allows replacing a file, unless it is among the `inputs`. Inputs that are not paths are ignored.
    """
    if path.is_dir():
        raise InputError(f"{path} is a folder. Give the name of a file.")
    check_location(path)
    _check_apart_from_inputs(path, inputs)
    if force:
        return
    if path.exists():
        raise InputError(
            f"{path} already exists. Choose another name, or replace it with {option('force=True', '--force')}."
        )
    protect(path)


def check_location(path: Path) -> None:
    """Raise an error if `path`, or the place that it links to, cannot take a new file or folder."""
    target = _link_target(path)
    if target.is_symlink():
        raise InputError(f"Cannot write {path}: it is a link that leads back to itself.")
    if path.exists() and not (path.is_file() or path.is_dir()):
        raise InputError(f"Cannot write {path}: it is a device or a pipe. Give the name of a file.")
    folder = target.parent if path.is_symlink() else path.parent
    if not folder.is_dir():
        raise InputError(f"Cannot write {path}: there is no folder {folder}.")
    if not os.access(folder, os.W_OK):
        raise InputError(f"Cannot write {path}: its folder is read-only.")


def _check_apart_from_inputs(path: Path, inputs: Iterable[object]) -> None:
    sources = [Path(source) for source in inputs if isinstance(source, str | os.PathLike)]
    if path.exists() and any(source.exists() and path.samefile(source) for source in sources):
        raise InputError(f"{path} is also an input. Choose another name for the output.")
    input_folders = [source.resolve() for source in sources if source.is_dir()]
    if not any(_link_target(path).is_relative_to(folder) for folder in input_folders):
        return
    if path.exists():
        raise InputError(f"{path} is also an input. Write the output outside the input folders.")
    if path.suffix.lower() in _DOCUMENT_SUFFIXES:
        raise InputError(f"{path} would be read as a document next time. Write the output outside the input folders.")


def _link_target(path: Path) -> Path:
    """Return the absolute path with all symbolic links followed. Unlike `Path.resolve`, a loop is no error."""
    return Path(os.path.realpath(path))


@contextmanager
def protecting_outputs() -> Iterator[None]:
    """Within this block, an output that was checked without `force` never replaces anything.

    If its name has been taken by the time it is written, it gets another name. The error that says so is raised only
    when the block ends, so that the remaining outputs of a long run are still written.
    """
    outputs: dict[Path, Path | None] = {}
    token = _protected_outputs.set(outputs)
    try:
        yield
    except BaseException:
        if message := _describe_renamed_outputs(outputs):
            warn(message)
        raise
    finally:
        _protected_outputs.reset(token)
    if message := _describe_renamed_outputs(outputs):
        raise InputError(message)


def protect(path: Path) -> None:
    """Forbid the output `path` to replace anything, until the enclosing `protecting_outputs` ends."""
    _protected_outputs.get({}).setdefault(path.absolute(), None)


def is_protected(path: Path) -> bool:
    """Return whether the output `path` is forbidden to replace anything."""
    return path.absolute() in _protected_outputs.get({})


def written_name(path: Path) -> Path:
    """Return where the output for `path` is: at `path` itself, unless that name was taken during the run."""
    return _protected_outputs.get({}).get(path.absolute()) or path


def _describe_renamed_outputs(outputs: dict[Path, Path | None]) -> str:
    return " ".join(
        f"{path} appeared during the run, and was not replaced. The result is in {new_path} instead."
        for path, new_path in outputs.items()
        if new_path
    )


@contextmanager
def written_whole(path: Path) -> Iterator[Path]:
    """Yield a temporary path for a new file or folder, which becomes `path` only if the block succeeds.

    Every output is written through this function. It replaces what is at `path` and keeps its permissions, unless
    `protecting_outputs` forbids that. If `path` is a symbolic link, the link stays and its target is replaced.
    """
    check_location(path)
    target = _link_target(path)
    # A rename is atomic only within one file system, so the scratch folder lies beside the target.
    scratch = target.with_name(f".wikimatch-{token_hex(6)}.partial")
    temporary = scratch / f"new{path.suffix}"
    try:
        scratch.mkdir(_SCRATCH_MODE)
        yield temporary
        with _placing_lock:
            if not is_protected(path):
                _replace(temporary, target)
            elif not _move_if_free(temporary, target):
                new_path = _move_to_free_name(temporary, target.with_name(path.absolute().name))
                _protected_outputs.get()[path.absolute()] = new_path
    except OSError as error:
        raise InputError(f"Cannot write {path}: {error.strerror or error}.") from error
    except InputError as error:
        # A writer that was called within the block knows only the temporary name.
        error.args = (str(error).replace(str(temporary), str(path)),)
        raise
    finally:
        shutil.rmtree(scratch, ignore_errors=True)


def _replace(new: Path, target: Path) -> None:
    """Move a file or folder to `target`, in place of any that is there."""
    if target.exists():
        _copy_permissions(target, new)
    if new.is_dir() and target.is_dir():
        _replace_folder(new, target)
    else:
        new.replace(target)


def _replace_folder(new: Path, target: Path) -> None:
    """Replace a folder by two renames, and put the old one back if the second does not happen."""
    # The old folder waits outside the scratch folder, so that it survives even if it cannot be put back.
    old = target.with_name(f"{target.name:.40}.old-{token_hex(6)}")
    try:
        target.rename(old)
        new.rename(target)
    finally:
        if not new.exists():
            shutil.rmtree(old, ignore_errors=True)
        elif old.exists():
            old.rename(target)


def _copy_permissions(old: Path, new: Path) -> None:
    """Give `new` the mode, group and owner of `old`, as far as the user and the file system can."""
    status = old.stat()
    mode = stat.S_IMODE(status.st_mode)
    if sys.platform != "win32":
        with suppress(OSError):
            os.chown(new, -1, status.st_gid)
            os.chown(new, status.st_uid, -1)
        if new.stat().st_gid != status.st_gid:
            mode &= ~stat.S_IRWXG  # These rights were meant for another group.
    with suppress(OSError):
        new.chmod(mode)


def _move_to_free_name(new: Path, taken: Path) -> Path:
    """Move a file or folder to a free name like `pairs-new1.csv`, beside the one that is `taken`, and return it."""
    stem = without_suffix(taken).name
    suffixes = taken.name.removeprefix(stem)
    candidates = (taken.with_name(f"{stem:.50}-new{number}{suffixes}") for number in count(1))
    return next(candidate for candidate in candidates if _move_if_free(new, candidate))


def _move_if_free(new: Path, target: Path) -> bool:
    """Move a file or folder to `target` unless that would replace something, and return whether it was moved."""
    try:
        if new.is_dir():
            _move_folder_exclusively(new, target)
        else:
            _move_file_exclusively(new, target)
    except OSError:
        # Systems differ in the error that they give for a name that is taken.
        if os.path.lexists(target):
            return False
        raise
    return True


def _move_file_exclusively(new: Path, target: Path) -> None:
    """Put a file at `target`, or raise `OSError` if that exists. A plain rename would replace it."""
    with suppress(OSError):
        os.link(new, target)
        return
    # Without hard links, an empty file claims the name first.
    target.touch(exist_ok=False)
    try:
        new.replace(target)
    finally:
        if new.exists():
            target.unlink()


def _move_folder_exclusively(new: Path, target: Path) -> None:
    """Put a folder at `target`, or raise `OSError` if that is a file or holds any file."""
    if target.is_dir() and not target.is_symlink() and not files_within(target):
        _replace(new, target)
    else:
        new.rename(target)


def files_within(folder: Path) -> set[str]:
    """Return the relative paths, with forward slashes, of the files in a folder and its subfolders."""
    paths = [path for path in folder.rglob("*") if path.is_symlink() or not path.is_dir()]
    return {path.relative_to(folder).as_posix() for path in paths}
