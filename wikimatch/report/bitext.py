"""The paired texts as sentence aligners read them: a folder for each side, a file a document, a line a sentence."""

import csv
import re
from collections.abc import Iterable, Sequence
from pathlib import Path

from wikimatch.io.files import check_location, files_within, is_protected, protect, written_whole
from wikimatch.report.spreadsheets import save_table
from wikimatch.results import Alignment
from wikimatch.runtime.errors import InputError
from wikimatch.sentences.splitting import in_sentences

# The table in an export that lists its files, with a row for each pair.
_PAIRS_TABLE = "pairs.csv"
_HEADER = ["left_file", "right_file", "left", "right", "probability"]
_SAFE_FOLDER_NAME = re.compile(r"[\w-]{1,40}")


def check_export(folder: Path, *, force: bool, others: Iterable[Path | None] = ()) -> None:
    """Raise an error if the export cannot or may not be written, so that this shows before the work is done.

    `force` allows replacing an earlier export, and nothing else. `others` are the run's inputs and other outputs.
    """
    check_location(folder)
    target = folder.resolve()
    for path in filter(None, others):
        if path.resolve().is_relative_to(target) or target.is_relative_to(path.resolve()):
            raise InputError(f"The export to {folder} would be mixed up with {path}. Give it a folder of its own.")
    _check_holds_only_an_export(folder)
    if force:
        return
    if files_within(folder):
        raise InputError(f"{folder} holds an earlier export. Choose another name, or replace it with --force.")
    protect(folder)


def write_bitext(alignment: Alignment, folder: Path) -> None:
    """Write the texts of the pairs to `folder`, whole or not at all, over any earlier export."""
    alignment.check_has_running_text()
    with written_whole(folder) as new_folder:
        _write_pairs(alignment, new_folder)
        # This is checked last, since the user may have put files there while the export was being written.
        if not is_protected(folder):
            _check_holds_only_an_export(folder)


def _check_holds_only_an_export(folder: Path) -> None:
    """Raise an error if replacing `folder` would delete any file that an export did not write."""
    if folder.exists() and not folder.is_dir():
        raise InputError(f"{folder} is a file. The export is a folder.")
    unlisted_files = files_within(folder) - _exported_files(folder)
    if unlisted_files:
        raise InputError(f"{folder} holds other files, such as {min(unlisted_files)}. Export to a new folder.")


def _exported_files(folder: Path) -> set[str]:
    """Return the relative paths of the files that an earlier export wrote to `folder`, as its table lists them."""
    table = folder / _PAIRS_TABLE
    if not table.is_file():
        return set()
    with table.open(encoding="utf-8-sig", errors="replace", newline="") as stream:
        rows = csv.DictReader(stream)
        if rows.fieldnames != _HEADER:
            return set()
        names = {_PAIRS_TABLE}
        for row in rows:
            names.update([row["left_file"], row["right_file"]])
    return names


def _write_pairs(alignment: Alignment, folder: Path) -> None:
    subfolders = _subfolder_names(alignment.langs)
    for subfolder in subfolders:
        (folder / subfolder).mkdir(parents=True)
    rows = []
    for number, pair in enumerate(alignment, start=1):
        # Files are numbered, since an id need not be a name that a file can have.
        names = [f"{subfolder}/{number:06}.txt" for subfolder in subfolders]
        for name, language, document in zip(names, alignment.languages, pair.documents, strict=True):
            text = in_sentences(document.prose, language or "", is_split=alignment.sentence_source.has_sentence_lines)
            (folder / name).write_text(text, encoding="utf-8", newline="\n")
        rows.append([*names, pair.left, pair.right, round(pair.probability, 4)])
    save_table(_HEADER, rows, folder / _PAIRS_TABLE)


def _subfolder_names(labels: Sequence[str]) -> Sequence[str]:
    """Return the labels of the two sides if they can name two folders, and otherwise `left` and `right`."""
    if len(set(labels)) == 2 and all(_SAFE_FOLDER_NAME.fullmatch(label) for label in labels):
        return labels
    return ("left", "right")
