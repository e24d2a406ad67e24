"""A folder of documents, or a folder with a subfolder for each language."""

import mimetypes
import os
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from wikimatch.corpus.documents import Document, canonical_id, canonical_lang, spool_text
from wikimatch.corpus.language_tags import looks_like_language
from wikimatch.corpus.readers.formats import (
    CRAWL_SUFFIXES,
    DOCUMENT_FORMATS,
    MANY_DOCUMENTS,
    ONE_DOCUMENT,
    mention_unreadable,
    read_crawl,
    read_document,
)
from wikimatch.corpus.readers.page_links import with_links_resolved
from wikimatch.io.files import format_suffix, without_suffix
from wikimatch.io.reading_options import ReadingOptions
from wikimatch.io.spool import Spool
from wikimatch.runtime.errors import InputError
from wikimatch.runtime.messages import warn

_CLUTTER_SUFFIXES = {".db", ".ini", ".css", ".js", ".map", ".webp", ".model", ".eot", ".otf", ".ttf", ".woff", ".woff2"}
_ABOUT_THE_FOLDER = {"readme", "license", "licence", "notes", "source"}


def read_folder(folder: Path, options: ReadingOptions, *, is_corpus: bool = False) -> list[Document]:
    """An id is a file's path within its folder, without the extension unless another file has taken that id."""
    files, formats = list(_files(folder, options.is_site)), {suffix: at for at, suffix in enumerate(ONE_DOCUMENT)}
    if crawls := [path for path in files if format_suffix(path) in CRAWL_SUFFIXES]:
        if others := [path for path in files if path not in crawls and format_suffix(path) in formats]:
            warn(f"{folder} was read as a crawl, without its {len(others):,} other files, such as {others[0]}.")
        return read_crawl(crawls, str(folder), options)
    if not any(format_suffix(path) in formats for path in files):
        raise InputError(f"{folder} holds no {DOCUMENT_FORMATS} files. A table is given as a file.")
    by_lang = (not options.is_site or _has_only_versions(folder, files, options.langs)) and _is_by_lang(
        folder, files, options.langs, is_corpus=is_corpus
    )
    documents: dict[tuple[str, str], Document] = {}
    by_path: dict[Path, Document] = {}
    spool = Spool()
    for path in sorted(files, key=lambda path: formats.get(format_suffix(path), len(formats))):
        if by_lang and path.parent == folder:
            continue
        parts = path.relative_to(folder).parts
        lang, name = (canonical_lang(parts[0]), Path(*parts[1:])) if by_lang else ("", Path(*parts))
        identifier = canonical_id((name if name.suffix[1:].isdecimal() else without_suffix(name)).as_posix())
        identifier = canonical_id(name.as_posix()) if (identifier, lang) in documents else identifier
        if (identifier, lang) in documents:
            raise InputError(f"{path} would have the same id as another file. Rename or remove one.")
        document = replace(_document(path, options, identifier, lang), path=identifier)
        documents[identifier, lang] = spool_text(document, spool)
        by_path[path] = documents[identifier, lang]
    mention_unreadable(documents.values(), str(folder))
    return with_links_resolved(by_path)


def _document(path: Path, options: ReadingOptions, identifier: str, lang: str) -> Document:
    if (suffix := format_suffix(path)) not in ONE_DOCUMENT:
        cause = (
            "a table is read only when it is given by itself" if suffix in MANY_DOCUMENTS else "its format is unknown"
        )
        return Document(identifier, lang, "", read_error=f"{path} was not read: {cause}.")
    try:
        return read_document(path, options, identifier, lang)
    except InputError as error:
        return Document(identifier, lang, "", read_error=str(error))


def _has_only_versions(folder: Path, files: Sequence[Path], wanted: Sequence[str]) -> bool:
    """Whether every page of a site lies in a subfolder that is named after a language, and there are several."""
    pages = [path for path in files if path.parent != folder or "htm" in format_suffix(path)]
    names = {canonical_lang(path.relative_to(folder).parts[0]) for path in pages if format_suffix(path) in ONE_DOCUMENT}
    return len(names) > 1 and all(name in wanted or looks_like_language(name) for name in names)


def _is_by_lang(folder: Path, files: Sequence[Path], wanted: Sequence[str], *, is_corpus: bool) -> bool:
    """Whether the subfolders are languages, and not years or sections."""
    subfolders = {canonical_lang(path.relative_to(folder).parts[0]) for path in files if path.parent != folder}
    own = [path for path in files if path.parent == folder and format_suffix(path) in ONE_DOCUMENT]
    if is_corpus or not subfolders or any(path.stem.lower() not in _ABOUT_THE_FOLDER for path in own):
        return is_corpus and bool(subfolders)
    langs = set(filter(looks_like_language, subfolders))
    if langs & set(wanted) and len(langs) == 1 < len(subfolders):
        raise InputError(
            f"In {folder}, it is unclear whether only the subfolder {min(langs)} is in that language. "
            "If so, give that subfolder. If all are, rename it."
        )
    return len(langs) > 1 or langs == subfolders or bool(subfolders & set(wanted))


def _files(folder: Path, is_site: bool) -> Iterator[Path]:
    for parent, folders, names in os.walk(folder, onerror=_unlistable, followlinks=True):
        if Path(parent).resolve() in [each.resolve() for each in Path(parent).parents if each.is_relative_to(folder)]:
            folders.clear()  # a link that leads back up
            continue
        # A browser saves a page's pictures and frames in a folder called NAME_files.
        saved_with_pages = {f"{Path(name).stem}_{ending}" for name in names for ending in ("files", "fichiers")}
        folders[:] = sorted(name for name in folders if _is_visible(name) and (is_site or name not in saved_with_pages))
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
