"""The paired texts as sentence aligners read them: a file a document, a line a sentence."""

import csv
import re
from collections.abc import Iterable
from pathlib import Path
from tempfile import TemporaryDirectory

from wikimatch.results import Alignment
from wikimatch.report.spreadsheets import save_table
from wikimatch.runtime.errors import InputError
from wikimatch.sentences.splitting import in_sentences

_INDEX = "pairs.csv"
_HEADER = ["left_file", "right_file", "left", "right", "probability"]


def check_export(folder: Path, *, force: bool, others: Iterable[Path | None] = ()) -> None:
    """Fail now, not after the work. Only an earlier export is ever replaced."""
    if not folder.parent.is_dir():
        raise InputError(f"Cannot write {folder}: there is no folder {folder.parent}.")
    for other in filter(None, others):
        if other.resolve().is_relative_to(folder.resolve()) or folder.resolve().is_relative_to(other.resolve()):
            raise InputError(f"The export to {folder} would be mixed up with {other}. Give it a folder of its own.")
    if folder.exists() and not folder.is_dir():
        raise InputError(f"{folder} is a file. The export is a folder.")
    if names := {path.relative_to(folder).as_posix() for path in folder.rglob("*") if not path.is_dir()}:
        if strangers := names - _exported_files(folder):
            raise InputError(f"{folder} holds other files, such as {min(strangers)}. Export to a new folder.")
        if not force:
            raise InputError(f"{folder} holds an earlier export. Choose another name, or replace it with --force.")


def _exported_files(folder: Path) -> set[str]:
    if not (folder / _INDEX).is_file():
        return set()
    with (folder / _INDEX).open(encoding="utf-8-sig", errors="replace", newline="") as stream:
        rows = csv.reader(stream)
        return {_INDEX, *(name for row in rows for name in row[:2])} if next(rows, None) == _HEADER else set()


def write_bitext(alignment: Alignment, folder: Path) -> None:
    """Whole or not at all. Files are numbered, since an id need not be a name that a file can have."""
    check_export(folder, force=True)
    alignment.check_has_running_text()
    target = folder.resolve()
    try:
        with TemporaryDirectory(dir=target.parent, prefix=".export-") as scratch:
            _write(alignment, new := Path(scratch, "new"))
            if target.exists():
                target.rename(Path(scratch, "old"))
            new.rename(target)
    except OSError as error:
        raise InputError(f"Cannot write {folder}: {error.strerror or error}.") from error


def _write(alignment: Alignment, folder: Path) -> None:
    are_names = len(set(alignment.langs)) == 2 and all(re.fullmatch(r"[\w-]{1,40}", each) for each in alignment.langs)
    sides = alignment.langs if are_names else ("left", "right")
    for side in sides:
        (folder / side).mkdir(parents=True)
    rows = []
    for number, pair in enumerate(alignment, start=1):
        names = [f"{side}/{number:06}.txt" for side in sides]
        for name, lang, document in zip(names, alignment.languages, pair.documents, strict=True):
            (folder / name).write_text(in_sentences(document.text or "", lang or ""), encoding="utf-8", newline="\n")
        rows.append([*names, pair.left, pair.right, round(pair.probability, 4)])
    save_table(_HEADER, rows, folder / _INDEX)
