"""Documents as files: one file, a folder of them, or a folder with a subfolder for each language."""

import mimetypes
import os
from collections.abc import Iterator, Sequence
from pathlib import Path

from wikimatch.corpus.documents import Document, canonical_id, canonical_lang
from wikimatch.corpus.language_names import language_code
from wikimatch.corpus.web_pages import title_and_text
from wikimatch.io.decoding import NotTextError, text_lines
from wikimatch.io.limits import MOST_DOCUMENT_CHARACTERS, STANDARD_INPUT
from wikimatch.runtime.errors import InputError

_HTML_SUFFIXES = {".html", ".htm", ".xhtml"}
TEXT_SUFFIXES = {".txt", ".md", ".markdown", ".text", ".rst", *_HTML_SUFFIXES}
_CLUTTER_SUFFIXES = {".db", ".ini", ".css", ".js", ".webp", ".model"}
_ABOUT_THE_FOLDER = {"readme", "license", "licence", "notes", "source"}
_MOST_BYTES = 4 * MOST_DOCUMENT_CHARACTERS


def read_folder(folder: Path, *, needs_lang: bool = False, wanted: str | None = None) -> Iterator[Document]:
    """An id is a file's path within its folder, without the extension."""
    files = list(_files(folder))
    if not any(path.suffix.lower() in TEXT_SUFFIXES for path in files):
        raise InputError(f"{folder} holds no .txt, .md or .html files.")
    by_lang = _is_by_lang(folder, files, wanted, needs_lang=needs_lang)
    if by_lang:
        files = [path for path in files if path.parent != folder]
    named: dict[tuple[str, str], Path] = {}
    for path in sorted(files, key=lambda path: path.suffix.lower() not in TEXT_SUFFIXES):
        relative = path.relative_to(folder)
        first, *rest = (relative if path.suffix[1:].isdecimal() else relative.with_suffix("")).parts
        lang, parts = (canonical_lang(first), rest) if by_lang else ("", [first, *rest])
        key = canonical_id("/".join(parts)), lang
        other = named.setdefault(key, path)
        if other != path and path.suffix.lower() in TEXT_SUFFIXES:
            raise InputError(f"{other} and {path} would have the same id. Rename or remove one.")
    return (_document(path, *key, path.suffix.lower() in TEXT_SUFFIXES) for key, path in named.items())


def _is_by_lang(folder: Path, files: Sequence[Path], wanted: str | None, *, needs_lang: bool) -> bool:
    """Whether the subfolders are languages, and not years or sections."""
    subfolders = {canonical_lang(path.relative_to(folder).parts[0]) for path in files if path.parent != folder}
    own = [path for path in files if path.parent == folder and path.suffix.lower() in TEXT_SUFFIXES]
    if needs_lang or not subfolders or any(path.stem.lower() not in _ABOUT_THE_FOLDER for path in own):
        return needs_lang and bool(subfolders)
    langs = set(filter(language_code, subfolders))
    if wanted in langs and len(langs) == 1 < len(subfolders):
        raise InputError(
            f"In {folder}, it is unclear whether only the subfolder {wanted} is in that language. "
            "If so, give that subfolder. If all are, rename it."
        )
    return len(langs) > 1 or langs == subfolders or wanted in subfolders


def read_file(path: Path) -> Document:
    return _document(path, "stdin" if path == STANDARD_INPUT else canonical_id(path.stem), "")


def _document(path: Path, identifier: str, lang: str, is_text: bool = True) -> Document:
    """A file that is not text is an empty document, which is then reported as unreadable."""
    try:
        text = "".join(text_lines(path, _MOST_BYTES)) if is_text else ""
    except NotTextError:
        text = ""
    if len(text) > MOST_DOCUMENT_CHARACTERS:
        raise InputError(f"{path} is over the limit of {MOST_DOCUMENT_CHARACTERS:,} characters a document.")
    title, text = title_and_text(text) if path.suffix.lower() in _HTML_SUFFIXES else (None, text)
    return Document(identifier, lang, text, title=title)


def _files(folder: Path) -> Iterator[Path]:
    for parent, folders, names in os.walk(folder, onerror=_unlistable, followlinks=True):
        if Path(parent).resolve() in [each.resolve() for each in Path(parent).parents if each.is_relative_to(folder)]:
            folders.clear()  # a link that leads back up
            continue
        # A browser saves a page's pictures and frames in a folder called NAME_files.
        saved_with_pages = {f"{Path(name).stem}_{ending}" for name in names for ending in ("files", "fichiers")}
        folders[:] = sorted(name for name in folders if _is_visible(name) and name not in saved_with_pages)
        for path in (Path(parent, name) for name in sorted(names) if _is_visible(name)):
            if not _is_clutter(path) and path.is_file():
                yield path


def _is_clutter(path: Path) -> bool:
    """Any other file may be a document, and so is reported as unreadable rather than passed over."""
    kind = mimetypes.guess_type(path.name)[0] or ""
    return kind.startswith(("image/", "audio/", "video/", "font/")) or path.suffix.lower() in _CLUTTER_SUFFIXES


def _is_visible(name: str) -> bool:
    return not name.startswith((".", "~$", "__MACOSX"))


def _unlistable(error: OSError) -> None:
    raise InputError(f"Cannot read {error.filename}: {error.strerror}.")
