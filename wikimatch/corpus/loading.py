"""Finding a corpus by its path or its built-in name."""

from os import PathLike
from pathlib import Path

from wikimatch.corpus.documents import Corpus
from wikimatch.corpus.jsonl import read_documents
from wikimatch.errors import InputError

BUILT_IN_CREDITS = {
    "wiki-en-fr": "Word counts of the first paragraphs of Wikipedia's vital articles. "
    "Wikipedia contributors, CC BY-SA 4.0.",
    "handbook-en-fr-fa": "Word counts of sections of The Debian Administrator's Handbook. "
    "Raphaël Hertzog, Roland Mas, Freexian SARL and the translators, CC BY-SA 3.0.",
}


def load_corpus(source: str | PathLike[str]) -> Corpus:
    """Read a corpus file, or the built-in corpus of that name if there is no such file."""
    name, path = str(source), Path(source)
    if name in BUILT_IN_CREDITS and not path.is_file():
        documents = read_documents(_built_in_folder() / f"{name}.jsonl.xz")
        return Corpus(documents, name=f"{name} (built in)", credit=BUILT_IN_CREDITS[name])
    if not path.exists():
        raise InputError(f"There is no file {name}. The built-in corpora are {', '.join(BUILT_IN_CREDITS)}.")
    corpus = Corpus(read_documents(path), name=name)
    if not corpus:
        raise InputError(f"{name} holds no documents.")
    return corpus


def fetched_or_built_in(path: str | PathLike[str]) -> Corpus:
    """The corpus at `path` if it has been fetched, else the built-in wiki-en-fr. Its `name` says which."""
    return load_corpus(path if Path(path).exists() else "wiki-en-fr")


def _built_in_folder() -> Path:
    """`corpora/` lies inside the package in a wheel, and beside it in a checkout."""
    package = Path(__file__).parents[1]
    return package / "corpora" if (package / "corpora").is_dir() else package.parent / "corpora"
