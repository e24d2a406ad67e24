"""Documents as files: a flat folder, or one with a subfolder for each language."""

from collections.abc import Iterator
from pathlib import Path

from wikimatch.corpus.documents import Document, canonical_id, canonical_lang
from wikimatch.corpus.tables import decoded
from wikimatch.errors import InputError

TEXT_SUFFIXES = {".txt", ".md"}


def read_folder(folder: Path) -> Iterator[Document]:
    """Documents of a flat folder have no language. An id is a file's name without its extension."""
    languages = [] if _files(folder) else [each for each in _visible(folder) if each.is_dir()]
    if not any(map(_files, languages or [folder])):
        raise InputError(f"{folder} holds no .txt or .md files.")
    for source, lang in [(each, canonical_lang(each.name)) for each in languages] or [(folder, "")]:
        named: dict[str, Path] = {}
        for path in _files(source):
            if (other := named.setdefault(canonical_id(path.stem), path)) != path:
                raise InputError(f"{other} and {path} would have the same id. Rename or remove one.")
            yield read_file(path, lang)


def read_file(path: Path, lang: str = "") -> Document:
    """A file that is not text is an empty document, which is then reported as unreadable."""
    return Document(canonical_id(path.stem), lang, decoded(path) or "")


def _visible(folder: Path) -> list[Path]:
    return sorted(path for path in folder.iterdir() if not path.name.startswith((".", "~$", "__MACOSX")))


def _files(folder: Path) -> list[Path]:
    return [path for path in _visible(folder) if path.suffix.lower() in TEXT_SUFFIXES and path.is_file()]
