"""Documents, and corpora in which documents with the same id match."""

import unicodedata
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from math import isnan
from typing import Self

from wikimatch.io.sources import MAX_DOCUMENT_CHARACTERS
from wikimatch.runtime.errors import InputError

_LABEL_CHARACTERS = 60


def canonical_id(identifier: str) -> str:
    """An id without the differences that nobody can see."""
    return unicodedata.normalize("NFC", identifier).strip()


def cell_id(cell: object) -> str:
    """An id from a table, where a gap in a column of numbers turns 3 into 3.0."""
    identifier = canonical_id(str(cell))
    return whole if (whole := identifier.removesuffix(".0")).isdecimal() else identifier


class FilePath(str):
    """The id of a file in a folder.

    A web page's `frame` has its lang attribute and the names of its links, and `code` the lines of its listings.
    """

    frame: frozenset[str] = frozenset()
    code: frozenset[str] = frozenset()


class RowId(str):
    """An id that a table does not state as such. The row's other `cells` can show that it pairs the wrong rows."""

    cells: Mapping[str, str]
    follows_gap: bool


class RowNumber(RowId):
    """The id of a row in a table with no id column. It says nothing about rows of another table.

    Rows move, so its `label` goes with it into a decisions file, to show later that it is still the same row.
    """

    label: str

    @classmethod
    def of(cls, number: int, text: str) -> Self:
        identifier = cls(number)
        identifier.label = " ".join(text[:_LABEL_CHARACTERS].split())
        return identifier

    def fits(self, label: str) -> bool:
        return "".join(filter(str.isalnum, label)).startswith("".join(filter(str.isalnum, self.label)))


def canonical_lang(label: str) -> str:
    return (label if label.isascii() else unicodedata.normalize("NFKC", label)).strip().lower().removesuffix(".")


@dataclass(frozen=True, slots=True)
class Document:
    """One document. `counts` may stand in for `text`, and `id` is never evidence.

    The fields from `revision` on say where a fetched article came from. `wikidata` is its item: "" if it has none,
    and None if that is unknown. `site` is its wiki as Wikidata names it, and `langlinks` its title in other languages.
    """

    id: str
    lang: str
    text: str | None = None
    counts: Mapping[str, int] | None = None
    title: str | None = None
    links: tuple[str, ...] | None = None
    revision: int | None = None
    wikidata: str | None = None
    url: str | None = None
    licence: str | None = None
    site: str | None = None
    langlinks: Mapping[str, str] | None = None

    def __post_init__(self) -> None:
        if self.text and len(self.text) > MAX_DOCUMENT_CHARACTERS:
            raise InputError(f"Document {self.id!r} is over the limit of {MAX_DOCUMENT_CHARACTERS:,} characters")


@dataclass(frozen=True, slots=True)
class Unreadable(Document):
    """A file of a folder that gave no text."""

    reason: str = ""


def as_document(identifier: object, item: object, lang: str = "") -> Document:
    """From a text, or from None or NaN for a missing one."""
    if isinstance(item, Document):
        return replace(item, lang=lang or item.lang)
    if not (item is None or isinstance(item, str) or (isinstance(item, float) and isnan(item))):
        raise InputError(f"Document {identifier!r} is a {type(item).__name__}, and not a text.")
    return Document(str(identifier), lang, item if isinstance(item, str) else "")


def is_numbered(documents: Iterable[Document]) -> bool:
    return any(isinstance(each.id, RowNumber) for each in documents)


class Corpus:
    """Documents by language and id. It keeps no trace of the order in which they came."""

    def __init__(self, documents: Iterable[Document], *, name: str = "the corpus", credit: str = "") -> None:
        self.name = name
        self.credit = credit
        found: dict[str, dict[str, Document]] = {}
        for document in documents:
            identifier, lang = canonical_id(str(document.id)), canonical_lang(document.lang)
            if identifier in found.setdefault(lang, {}):
                raise InputError(f"In {name}, the id {identifier!r} is repeated in language {lang!r}.")
            found[lang][identifier] = document
        self._documents = {lang: dict(sorted(found[lang].items())) for lang in sorted(found)}

    @property
    def langs(self) -> list[str]:
        return list(self._documents)

    def in_lang(self, lang: str) -> Mapping[str, Document]:
        """The documents of one language, by id."""
        if canonical_lang(lang) not in self._documents:
            raise InputError(f"Unknown language {lang!r}: {self.name} has {', '.join(self.langs)}.")
        return self._documents[canonical_lang(lang)]

    def matched_ids(self, langs: Iterable[str]) -> list[str]:
        """The sorted ids that have a document in every one of `langs`."""
        first, *others = (self.in_lang(lang) for lang in langs)
        return [identifier for identifier in first if all(identifier in other for other in others)]

    def __iter__(self) -> Iterator[Document]:
        for documents in self._documents.values():
            yield from documents.values()

    def __len__(self) -> int:
        return sum(map(len, self._documents.values()))

    def __repr__(self) -> str:
        return f"<Corpus {self.name}: {len(self):,} documents in {', '.join(self.langs)}>"
