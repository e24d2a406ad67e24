"""Documents in Python's lists and dicts, and in data frames."""

import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any

from wikimatch.corpus.documents import Document, as_document, cell_id
from wikimatch.corpus.readers.columns import names_text
from wikimatch.corpus.readers.document_tables import table_documents
from wikimatch.corpus.readers.tables import frame_columns, table_of_columns
from wikimatch.io.reading_options import ReadingOptions
from wikimatch.runtime.errors import InputError


def corpus_in_memory(source: Any, options: ReadingOptions) -> Iterator[Document]:
    if isinstance(source, Mapping) and not _is_dict_of_columns(source, options):
        if any(isinstance(texts, str) or not isinstance(texts, Iterable) for texts in source.values()):
            raise InputError("A corpus as a dict has a list or dict of texts for each language.")
        by_lang = {lang: documents_with_ids(texts, lang, options) for lang, texts in source.items()}
        if len({len(by_lang[lang]) for lang, texts in source.items() if not hasattr(texts, "items")}) > 1:
            raise InputError("Lists of matching texts must be equally long.")
        return (as_document(identifier, each, lang) for lang, items in by_lang.items() for identifier, each in items)
    return (document for _, document in documents_with_ids(source, "corpus", options))


def documents_with_ids(source: Any, role: str, options: ReadingOptions) -> list[tuple[Any, Document]]:
    """Each document with its id as the caller gave it: a dict's key, a list's position, or a frame's index."""
    if hasattr(source, "columns"):
        return _from_columns(frame_columns(source), list(getattr(source, "index", ())), role, options)
    if _is_dict_of_columns(source, options):
        return _from_columns({name: list(each) for name, each in source.items()}, None, role, options)
    if hasattr(source, "items"):  # a dict or a Series
        pairs = (
            source.astype(object).where(source.notna(), None).items() if hasattr(source, "notna") else source.items()
        )
        return [(key, as_document(key, each)) for key, each in sorted(pairs, key=lambda item: str(item[0]))]
    if not isinstance(source, Iterable):
        raise InputError(
            f"A collection must be a path, a list, a dict or a data frame, not {type(source).__name__} ({role})."
        )
    items = list(source)
    if items and all(isinstance(each, str) and os.path.isfile(each) for each in items):  # noqa: PTH113 (pathlib's raises on a long text)
        raise InputError(f"{items[0]!r} in the {role} is the name of a file. Give the texts, or their folder.")
    if items and all(isinstance(each, Mapping) for each in items):
        names = dict.fromkeys(name for record in items for name in record)
        return _from_columns({name: [record.get(name) for record in items] for name in names}, None, role, options)
    return [(each.id if isinstance(each, Document) else at, as_document(at, each)) for at, each in enumerate(items)]


def _is_dict_of_columns(source: Any, options: ReadingOptions) -> bool:
    if not isinstance(source, Mapping) or not all(isinstance(each, list | tuple) for each in source.values()):
        return False
    return any(names_text(name, options) for name in source) or "id" in source


def _from_columns(
    columns: Mapping[Any, Sequence[Any]], index: Sequence[Any] | None, role: str, options: ReadingOptions
) -> list[tuple[Any, Document]]:
    index = index or range(max(map(len, columns.values()), default=0))
    by_name = {str(name).strip().lower(): column for name, column in columns.items()}
    table = table_of_columns(columns, f"the table of the {role}")
    documents, (identifying, *_) = table_documents(table, options, list(map(cell_id, index)))
    given = {cell_id(each): each for each in (index if identifying is None else by_name[identifying])}
    return [(given.get(each.id, each.id), each) for each in sorted(documents, key=lambda each: each.id)]
