"""Documents, and corpora in which documents with the same id match."""

import unicodedata
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime, time
from decimal import Decimal
from math import isfinite, isnan
from numbers import Real
from typing import TYPE_CHECKING, Any
from urllib.parse import unquote

from wikimatch.io.sources import MAX_DOCUMENT_CHARACTERS
from wikimatch.io.spool import Spool
from wikimatch.runtime.errors import InputError

_LABEL_CHARACTERS = 60


def canonical_id(identifier: str) -> str:
    """An id without the differences that nobody can see."""
    return unicodedata.normalize("NFC", identifier).strip()


def plain_text(value: object) -> str:
    """Return a number, a date or the like as a spreadsheet shows it: 3 and not 3.0, and a day without its midnight."""
    if isinstance(value, float | Decimal) and isfinite(value) and value == int(value):
        return str(int(value))
    if isinstance(value, datetime) and value.time() == time():
        return value.date().isoformat()
    return str(value)


def cell_id(cell: object) -> str:
    """An id from a table, where a gap in a column of numbers turns 3 into 3.0."""
    identifier = canonical_id(plain_text(cell))
    return whole if (whole := identifier.removesuffix(".0")).isdecimal() else identifier


def as_keys(given: object) -> tuple[str, ...] | None:
    """Return a list of ids or references as a tuple of strings without its gaps, or None if it is no such list."""
    if isinstance(given, str | bytes | Mapping) or not isinstance(given, Iterable):
        return None
    keys = []
    for entry in sorted(given, key=str) if isinstance(given, set | frozenset) else given:
        if isinstance(entry, str):
            keys.append(canonical_id(entry))
        elif isinstance(entry, Real) and not isinstance(entry, bool):
            keys.append("" if isinstance(entry, float) and isnan(entry) else cell_id(entry))
        elif entry is not None:
            return None
    return tuple(filter(None, keys))


@dataclass(frozen=True, slots=True)
class TableRow:
    """Where a document stood in a table that states no ids. It can show that two tables' rows are out of step.

    `other_cells` are the row's unused cells, by the names of their columns. `is_numbered` is true if the document's id
    is only its row number, which says nothing about the rows of another table.
    """

    other_cells: Mapping[str, str]
    follows_blank_row: bool
    is_numbered: bool


def canonical_lang(label: str) -> str:
    return (label if label.isascii() else unicodedata.normalize("NFKC", label)).strip().lower().removesuffix(".")


class _TextInSpool:
    """Lets a document leave its `text` in a spool, from which it is read each time that it is asked for.

    The place in the spool is no field. So such a document compares, prints and pickles like any other.
    """

    __slots__ = ("_position", "_spool")
    _position: int
    _spool: Spool

    def _leave_text_in(self, spool: Spool, position: int) -> None:
        object.__setattr__(self, "_spool", spool)
        object.__setattr__(self, "_position", position)
        object.__delattr__(self, "text")

    @property
    def _is_spooled(self) -> bool:
        return hasattr(self, "_spool")

    # A type checker would take this to mean that a document has every attribute.
    if not TYPE_CHECKING:

        def __getattr__(self, name):
            # Python comes here only for an attribute that is not set.
            if name == "text":
                return self._spool.read(self._position)
            raise AttributeError(f"{type(self).__name__!r} object has no attribute {name!r}")


@dataclass(frozen=True, slots=True)
class Document(_TextInSpool):
    """One document, with all that its reader learned. `counts` may stand in for `text`, and `id` is never evidence.

    `links` are ids in the document's own collection. `references` mean the same in every language, as a Wikidata item,
    an outside address, an image or a DOI does. Both may be given as lists, and are kept as tuples of strings.

    The fields from `revision` to `langlinks` say where a fetched article came from. `wikidata` is its item: "" if it
    has none, and None if that is unknown. `site` is its wiki as Wikidata names it, and `langlinks` has its title in
    other languages. `fetched` is when the wiki gave those, in ISO 8601. The fields after `fetched` describe the file
    or row that it was read from, and no corpus file holds them.
    """

    id: str
    lang: str
    text: str | None = None
    counts: Mapping[str, int] | None = None
    title: str | None = None
    links: Sequence[str] | None = None
    revision: int | None = None
    wikidata: str | None = None
    url: str | None = None
    licence: str | None = None
    site: str | None = None
    langlinks: Mapping[str, str] | None = None
    references: Sequence[str] | None = field(default=None, kw_only=True)
    fetched: str | None = field(default=None, kw_only=True, compare=False)
    # The path of its file within the folder that was given, without the extension.
    path: str | None = field(default=None, compare=False, repr=False)
    # The lang attribute of a web page.
    declared_lang: str | None = field(default=None, compare=False, repr=False)
    # The names of a web page's links, such as "Next page". They show which version of a site it belongs to.
    frame: frozenset[str] = field(default=frozenset(), compare=False, repr=False)
    # The lines of its text that are listings of code.
    code: frozenset[str] = field(default=frozenset(), compare=False, repr=False)
    row: TableRow | None = field(default=None, compare=False, repr=False)
    # Whether it is one line of a file, so that outputs show its text where they would show a title.
    is_line: bool = field(default=False, compare=False, repr=False)
    # Why its file gave no text, as a sentence.
    read_error: str | None = field(default=None, compare=False, repr=False)
    # The paths on its own site that a web page links to. Reading a folder turns them into `links`.
    hrefs: tuple[str, ...] = field(default=(), compare=False, repr=False)
    # The addresses that a web page gives for its translations, by their hreflang.
    alternates: Mapping[str, str] | None = field(default=None, compare=False, repr=False)

    def __post_init__(self) -> None:
        if self.text and len(self.text) > MAX_DOCUMENT_CHARACTERS:
            raise InputError(f"Document {self.id!r} is over the limit of {MAX_DOCUMENT_CHARACTERS:,} characters")
        for name in ("links", "references"):
            if (given := getattr(self, name)) is None:
                continue
            if (keys := as_keys(given)) is None:
                raise InputError(f"The {name} of document {self.id!r} must be a list of strings or numbers.")
            object.__setattr__(self, name, keys)

    @property
    def shown_title(self) -> str:
        return (self.text if self.is_line else self.title) or ""

    @property
    def prose(self) -> str:
        """Its text without the listings of code, which hold no sentences."""
        if not self.code:
            return self.text or ""
        return "\n\n".join(paragraph for paragraph in (self.text or "").split("\n\n") if paragraph not in self.code)

    @property
    def address(self) -> str | None:
        """Its file's path or else its URL. An id in a table is neither."""
        return self.path or (self.url and unquote(self.url))

    @property
    def row_label(self) -> str | None:
        """Its first words, if its id is only a row number. A decisions file holds them, to notice rows that moved."""
        if not (self.row and self.row.is_numbered):
            return None
        return " ".join((self.title or self.text or "")[:_LABEL_CHARACTERS].split())


def spool_text(document: Document, spool: Spool) -> Document:
    """Return a document that was just read, after adding its text to a spool. It lets go of a text that is on disk."""
    if not document._is_spooled and document.text:
        goes_to_disk = spool.is_memory_full
        spool.append(document.text)
        if goes_to_disk:
            document._leave_text_in(spool, len(spool) - 1)
    return document


def with_fields(document: Document, **changes: Any) -> Document:
    """Return a changed document, as `dataclasses.replace` does. A text that is on disk stays there."""
    changed = replace(document, **changes)
    if document._is_spooled and "text" not in changes:
        changed._leave_text_in(document._spool, document._position)
    return changed


def as_document(identifier: object, item: object, lang: str = "") -> Document:
    """From a text, or from None or NaN for a missing one."""
    if isinstance(item, Document):
        return with_fields(item, lang=lang) if lang else item
    if not (item is None or isinstance(item, str) or (isinstance(item, float) and isnan(item))):
        raise InputError(f"Document {identifier!r} is a {type(item).__name__}, and not a text.")
    return Document(str(identifier), lang, item if isinstance(item, str) else "")


def is_numbered(documents: Iterable[Document]) -> bool:
    """Return whether any of the documents has only a row number for its id."""
    return any(document.row and document.row.is_numbered for document in documents)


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
