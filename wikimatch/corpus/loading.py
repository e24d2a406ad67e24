"""Finding a corpus by its path or its built-in name."""

from collections.abc import Iterable, Sequence
from itertools import combinations
from os import PathLike
from pathlib import Path
from typing import Any

from wikimatch.corpus.documents import Corpus, Document, is_numbered
from wikimatch.corpus.language_tags import same_language
from wikimatch.corpus.readers.folders import read_folder
from wikimatch.corpus.readers.formats import ONE_DOCUMENT, read_file
from wikimatch.corpus.readers.in_memory import corpus_in_memory
from wikimatch.io.files import format_suffix
from wikimatch.io.reading_options import ReadingOptions, current_options
from wikimatch.runtime.errors import InputError

BUILT_IN_CREDITS = {
    "wiki-en-fr": "Word counts of the first paragraphs of Wikipedia's vital articles. "
    "Wikipedia contributors, CC BY-SA 4.0.",
    "handbook-en-fr-fa": "Word counts of sections of The Debian Administrator's Handbook. "
    "Raphaël Hertzog, Roland Mas, Freexian SARL and the translators, CC BY-SA 3.0.",
}


def load_corpus(
    source: Any,
    *,
    encoding: str | None = None,
    sheet: str | None = None,
    text_column: str | Sequence[str] | None = None,
    id_column: str | None = None,
) -> Corpus:
    """Read a file or folder, the built-in corpus of that name, a data frame, records, or each language's texts.

    The options are those of `reading_as`.
    """
    return as_corpus(
        source, current_options(encoding=encoding, sheet=sheet, text_column=text_column, id_column=id_column)
    )


def as_corpus(source: Any, options: ReadingOptions, *, needs_langs: bool = True) -> Corpus:
    """Without `needs_langs`, it may be one collection, whose language is ""."""
    if isinstance(source, Corpus):
        return source
    if isinstance(source, str | PathLike):
        name, path = str(source), Path(source)
        if is_built_in(source):
            return Corpus(read_path(path, options), name=f"{name} (built in)", credit=BUILT_IN_CREDITS[name])
        if name != "-" and not path.exists():
            raise InputError(f"There is no file {name}. The built-in corpora are {', '.join(BUILT_IN_CREDITS)}.")
        has_only_subfolders = path.is_dir() and not any(format_suffix(each) in ONE_DOCUMENT for each in path.iterdir())
        documents = list(read_path(path, options, is_corpus=needs_langs or has_only_subfolders))
    else:
        name, documents = "the corpus", list(corpus_in_memory(source, options))
    corpus = Corpus(documents, name=name)
    if "" in corpus.langs and (needs_langs or len(corpus.langs) > 1):
        unlabelled = f", such as {min(corpus.in_lang(''))!r:.60}" * (len(corpus.langs) > 1)
        raise InputError(
            f"{name} does not say which language its documents are in{unlabelled}. "
            "A table needs a lang column or a column for each language, and a folder a subfolder for each."
        )
    if alike := next((pair for pair in combinations(corpus.langs, 2) if same_language(*pair)), None):
        raise InputError(f"{name} calls one language both {alike[0]} and {alike[1]}. Use one name throughout.")
    if not corpus:
        raise InputError(f"{name} holds no documents.")
    are_unpaired = len(corpus.langs) > 1 and len(documents) == len({each.id for each in documents})
    if needs_langs and are_unpaired and is_numbered(documents):
        raise InputError(f"{name} has no id column to say which of its documents match.")
    return corpus


def is_built_in(source: str | PathLike[str]) -> bool:
    return str(source) in BUILT_IN_CREDITS and not Path(source).exists()


def read_path(path: Path, options: ReadingOptions, *, is_corpus: bool = False) -> Iterable[Document]:
    """Documents whose language is not stated have the language ""."""
    if is_built_in(path):
        return read_file(built_in_folder() / f"{path}.jsonl.xz", ReadingOptions())
    return (read_folder if path.is_dir() else read_file)(path, options, is_corpus=is_corpus)


def fetched_or_built_in(path: str | PathLike[str]) -> Corpus:
    """The corpus at `path` if it has been fetched, else the built-in wiki-en-fr. Its `name` says which."""
    return load_corpus(path if Path(path).exists() else "wiki-en-fr")


def built_in_folder() -> Path:
    """`corpora/` lies inside the package in a wheel, and beside it in a checkout."""
    package = Path(__file__).parents[1]
    return package / "corpora" if (package / "corpora").is_dir() else package.parent / "corpora"
