"""Finding a corpus by its path or its built-in name."""

from collections.abc import Iterable, Iterator, Mapping
from os import PathLike
from pathlib import Path
from typing import Any

from wikimatch.corpus.documents import Corpus, Document, as_document
from wikimatch.corpus.folders import TEXT_SUFFIXES, read_file, read_folder
from wikimatch.corpus.jsonl import read_documents
from wikimatch.errors import InputError
from wikimatch.files import COMPRESSIONS

_JSON_LINES_SUFFIXES = {".jsonl", ".ndjson", ".json"}
BUILT_IN_CREDITS = {
    "wiki-en-fr": "Word counts of the first paragraphs of Wikipedia's vital articles. "
    "Wikipedia contributors, CC BY-SA 4.0.",
    "handbook-en-fr-fa": "Word counts of sections of The Debian Administrator's Handbook. "
    "Raphaël Hertzog, Roland Mas, Freexian SARL and the translators, CC BY-SA 3.0.",
}


def load_corpus(source: str | PathLike[str] | Mapping[str, Any]) -> Corpus:
    """Read a file or folder, the built-in corpus of that name, or a dict of each language's texts."""
    if isinstance(source, Mapping):
        return Corpus(_in_memory(source))
    if not isinstance(source, str | PathLike):
        raise InputError("A corpus is a path, a built-in name, or a dict from each language to its texts.")
    name, path = str(source), built_in_or_path(source)
    if path != Path(source):
        return Corpus(read_documents(path), name=f"{name} (built in)", credit=BUILT_IN_CREDITS[name])
    if not path.exists():
        raise InputError(f"There is no file {name}. The built-in corpora are {', '.join(BUILT_IN_CREDITS)}.")
    corpus = Corpus(read_path(path, needs_lang=True), name=name)
    if "" in corpus.langs:
        raise InputError(f"{name} does not say which language its documents are in. docs/formats.md shows the ways.")
    if not corpus:
        raise InputError(f"{name} holds no documents.")
    return corpus


def built_in_or_path(source: str | PathLike[str]) -> Path:
    is_built_in = str(source) in BUILT_IN_CREDITS and not Path(source).exists()
    return _built_in_folder() / f"{source}.jsonl.xz" if is_built_in else Path(source)


def read_path(path: Path, *, needs_lang: bool = False) -> Iterable[Document]:
    """Documents whose language is not stated have the language ""."""
    if path.is_dir():
        return read_folder(path)
    suffixes = [suffix.lower() for suffix in path.suffixes if suffix.lower() not in COMPRESSIONS]
    if needs_lang or (suffixes and suffixes[-1] in _JSON_LINES_SUFFIXES):
        return read_documents(path, needs_lang=needs_lang)
    if suffixes and suffixes[-1] not in TEXT_SUFFIXES:  # a table would otherwise pass for one document
        raise InputError(
            f"Cannot read {path}: documents come as a .jsonl file, a .txt or .md file, or a folder of those."
        )
    return [read_file(path)]


def _in_memory(texts_by_lang: Mapping[str, Any]) -> Iterator[Document]:
    lists = [texts for texts in texts_by_lang.values() if not isinstance(texts, Mapping)]
    if len({len(texts) for texts in lists}) > 1:
        raise InputError("Lists of matching texts must be equally long.")
    for lang, texts in texts_by_lang.items():
        for identifier, text in texts.items() if isinstance(texts, Mapping) else enumerate(texts):
            yield as_document(identifier, text, lang)


def fetched_or_built_in(path: str | PathLike[str]) -> Corpus:
    """The corpus at `path` if it has been fetched, else the built-in wiki-en-fr. Its `name` says which."""
    return load_corpus(path if Path(path).exists() else "wiki-en-fr")


def _built_in_folder() -> Path:
    """`corpora/` lies inside the package in a wheel, and beside it in a checkout."""
    package = Path(__file__).parents[1]
    return package / "corpora" if (package / "corpora").is_dir() else package.parent / "corpora"
