"""The corpus file: JSON Lines, one document a line, optionally compressed."""

import json
import sys
from collections.abc import Iterable, Iterator
from dataclasses import fields
from datetime import date
from decimal import Decimal
from pathlib import Path
from typing import Any
from uuid import UUID

from wikimatch.corpus.documents import Document, as_keys, canonical_id, canonical_lang, plain_text
from wikimatch.corpus.readers.records import Records
from wikimatch.io.files import compressing, format_suffix, written_whole
from wikimatch.io.reading_options import ReadingOptions
from wikimatch.runtime.errors import InputError

_LARGEST_EXACT_FLOAT = 2**53
# The other fields describe the file that a document was read from.
_KEYS = [field.name for field in fields(Document) if field.compare or field.name == "fetched"]


def is_corpus_record(record: dict[str, Any], options: ReadingOptions) -> bool:
    is_as_asked = options.text_column in (None, "text") and options.id_column in (None, "id")
    return is_as_asked and "id" in record and ("text" in record or "counts" in record)


def corpus_documents(records: Records, name: str) -> Iterator[Document]:
    first_seen: dict[tuple[str, str], int] = {}
    for number, record in records:
        try:
            document = _document(record)
            earlier = first_seen.setdefault((document.id, document.lang), number)
            if earlier != number:
                raise InputError(f"id {document.id!r} in language {document.lang!r} repeats line {earlier}")
        except InputError as error:
            raise InputError(f"{name}, line {number}: {error}.") from None
        yield document


def check_corpus_path(path: Path) -> None:
    if format_suffix(path) not in ("", ".jsonl", ".ndjson", ".json"):
        raise InputError(f"Cannot write {path}: a corpus is written as .jsonl, which may end in .gz, .xz or .bz2.")


def write_documents(documents: Iterable[Document], path: Path) -> None:
    """Write a corpus file, which appears whole or not at all."""
    with written_whole(path) as partial, partial.open("wb") as raw, compressing(raw, path) as stream:
        for document in documents:
            record = {key: getattr(document, key) for key in _KEYS if getattr(document, key) is not None}
            line = json.dumps(record, default=dict, ensure_ascii=False, separators=(",", ":")) + "\n"
            # A lone surrogate cannot be UTF-8, and its backslash form is its JSON escape.
            stream.write(line.encode("utf-8", "backslashreplace"))


def _document(record: dict[str, Any]) -> Document:
    if "text" not in record and "counts" not in record:
        raise InputError('the document has neither "text" nor "counts"')
    text, title, links = record.get("text"), record.get("title"), record.get("links")
    lang = record.get("lang", _if_of_type(record.get("language"), str) or None)
    if not isinstance(text, str | None):
        raise InputError('"text" must be a string')
    if not isinstance(links, list | None):
        raise InputError('"links" must be a list of ids')
    return Document(
        id=_label(record.get("id"), '"id"'),
        # Interning lets a million documents share one label.
        lang="" if lang is None and "lang" not in record else sys.intern(canonical_lang(_label(lang, '"lang"'))),
        text=text,
        counts=_counts(record.get("counts")),
        title=None if title is None else str(title),
        links=None if links is None else tuple(_label(link, 'an id in "links"') for link in links),
        revision=_if_of_type(record.get("revision"), int),
        **{key: _if_of_type(record.get(key), str) for key in ("wikidata", "url", "licence", "site", "fetched")},
        langlinks=_titles_by_lang(record.get("langlinks")),
        references=as_keys(record["references"]) if "references" in record else None,
    )


def _if_of_type(value: object, kind: type) -> Any:
    """Other people's files may use these keys for other things, which are ignored like any other key."""
    return value if isinstance(value, kind) else None


def _titles_by_lang(value: object) -> dict[str, str] | None:
    return value if isinstance(value, dict) and all(isinstance(title, str) for title in value.values()) else None


def _is_whole(value: object) -> bool:
    # Data frames write the number 7 as 7.0 once its column has a gap.
    if isinstance(value, float):
        return value.is_integer() and abs(value) <= _LARGEST_EXACT_FLOAT
    return isinstance(value, int) and not isinstance(value, bool)


def _label(value: Any, name: str) -> str:
    if _is_whole(value):
        return str(int(value))
    if isinstance(value, date | Decimal | UUID):
        return plain_text(value)
    if not isinstance(value, str | None):
        raise InputError(f"{name} must be a string or a whole number, not {json.dumps(value, default=repr):.40}")
    if not (label := canonical_id(value or "")):
        raise InputError(f"{name} is missing or empty")
    return label


def _counts(value: Any) -> dict[str, int] | None:
    if value is None:
        return None
    if not isinstance(value, dict):
        raise InputError('"counts" must be an object, like {"word": 2}')
    for word, count in value.items():
        if not _is_whole(count) or not 0 <= count <= _LARGEST_EXACT_FLOAT:
            raise InputError(f"the count of {word!r} must be a whole number from 0, not {count!r:.40}")
    return {word: int(count) for word, count in value.items() if count}
