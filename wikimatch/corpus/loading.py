"""Finding a corpus by its path or its built-in name."""

from collections.abc import Iterable
from contextlib import suppress
from itertools import combinations, islice
from os import PathLike
from pathlib import Path
from typing import Any

from wikimatch.corpus.document_tables import read_table
from wikimatch.corpus.documents import Corpus, Document, is_numbered
from wikimatch.corpus.folders import TEXT_SUFFIXES, read_file, read_folder
from wikimatch.corpus.in_memory import corpus_in_memory
from wikimatch.corpus.jsonl import read_documents
from wikimatch.corpus.language_names import same_language
from wikimatch.corpus.table_headers import plain_header_score
from wikimatch.corpus.tables import WORKBOOK_SUFFIXES
from wikimatch.io.decoding import NotTextError, text_lines
from wikimatch.io.files import COMPRESSIONS
from wikimatch.io.reading_options import reading_as
from wikimatch.runtime.errors import InputError

_JSON_LINES_SUFFIXES = {".jsonl", ".ndjson", ".json"}
_TABLE_SUFFIXES = {".csv", ".tsv", ".tab", *WORKBOOK_SUFFIXES}
_HEADER_WITHIN_LINES = 5
BUILT_IN_CREDITS = {
    "wiki-en-fr": "Word counts of the first paragraphs of Wikipedia's vital articles. "
    "Wikipedia contributors, CC BY-SA 4.0.",
    "handbook-en-fr-fa": "Word counts of sections of The Debian Administrator's Handbook. "
    "Raphaël Hertzog, Roland Mas, Freexian SARL and the translators, CC BY-SA 3.0.",
}


def load_corpus(source: Any, *, encoding: str | None = None, sheet: str | None = None) -> Corpus:
    """Read a file or folder, the built-in corpus of that name, a data frame, records, or each language's texts."""
    if isinstance(source, Corpus):
        return source
    if isinstance(source, str | PathLike):
        name, path = str(source), built_in_or_path(source)
        if path != Path(source):
            return Corpus(read_documents(path), name=f"{name} (built in)", credit=BUILT_IN_CREDITS[name])
        if not path.exists():
            raise InputError(f"There is no file {name}. The built-in corpora are {', '.join(BUILT_IN_CREDITS)}.")
        with reading_as(encoding=encoding, sheet=sheet):
            documents = list(read_path(path, needs_lang=True))
    else:
        name, documents = "the corpus", list(corpus_in_memory(source))
    corpus = Corpus(documents, name=name)
    if "" in corpus.langs:
        raise InputError(
            f"{name} does not say which language its documents are in. "
            "A table needs a lang column or a column for each language, and a folder a subfolder for each."
        )
    if alike := next((pair for pair in combinations(corpus.langs, 2) if same_language(*pair)), None):
        raise InputError(f"{name} calls one language both {alike[0]} and {alike[1]}. Use one name throughout.")
    if not corpus:
        raise InputError(f"{name} holds no documents.")
    if len(corpus.langs) > 1 and len(documents) == len({each.id for each in documents}) and is_numbered(documents):
        raise InputError(f"{name} has no id column to say which of its documents match.")
    return corpus


def corpus_or_collection(source: str) -> Corpus:
    """For a look at what a file holds, whether or not it states its languages."""
    try:
        return load_corpus(source)
    except InputError:
        with suppress(InputError):
            if (collection := Corpus(read_path(Path(source)), name=source)).langs == [""]:
                return collection
        raise


def built_in_or_path(source: str | PathLike[str]) -> Path:
    is_built_in = str(source) in BUILT_IN_CREDITS and not Path(source).exists()
    return built_in_folder() / f"{source}.jsonl.xz" if is_built_in else Path(source)


def read_path(path: Path, *, needs_lang: bool = False, wanted: str | None = None) -> Iterable[Document]:
    """Documents whose language is not stated have the language "". A subfolder may be called `wanted`."""
    if path.is_dir():
        return read_folder(path, needs_lang=needs_lang, wanted=wanted)
    suffixes = [suffix.lower() for suffix in path.suffixes if suffix.lower() not in COMPRESSIONS]
    suffix = suffixes[-1] if suffixes else ""
    if suffix in _TABLE_SUFFIXES or (suffix == ".txt" and (needs_lang or _has_tabbed_header(path))):
        return read_table(path)
    if suffix in _JSON_LINES_SUFFIXES or (needs_lang and not suffix):
        return read_documents(path, needs_lang=needs_lang)
    if suffix and suffix not in TEXT_SUFFIXES:
        raise InputError(
            f"Cannot read {path}: documents come as .csv, .tsv, .xlsx or .jsonl, "
            "as a .txt, .md or .html file, or as a folder of those."
        )
    return [read_file(path)]


def _has_tabbed_header(path: Path) -> bool:
    """Excel calls its tab-separated files .txt."""
    with suppress(NotTextError):
        lines = [line.split("\t") for line in islice(text_lines(path), _HEADER_WITHIN_LINES)]
        return any(len(cells) > 1 and plain_header_score([cell.strip().lower() for cell in cells]) for cells in lines)
    return False


def fetched_or_built_in(path: str | PathLike[str]) -> Corpus:
    """The corpus at `path` if it has been fetched, else the built-in wiki-en-fr. Its `name` says which."""
    return load_corpus(path if Path(path).exists() else "wiki-en-fr")


def built_in_folder() -> Path:
    """`corpora/` lies inside the package in a wheel, and beside it in a checkout."""
    package = Path(__file__).parents[1]
    return package / "corpora" if (package / "corpora").is_dir() else package.parent / "corpora"
