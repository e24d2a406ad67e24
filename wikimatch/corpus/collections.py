"""The documents of one side, such as queries or candidates, from whatever holds them."""

import os
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from wikimatch.corpus.documents import Corpus, Document, as_document, canonical_lang
from wikimatch.corpus.loading import BUILT_IN_CREDITS, built_in_or_path, read_path
from wikimatch.errors import InputError


@dataclass(frozen=True)
class Collection:
    """`ids` are as the caller gave them: a list's are its positions. `lang` is what the documents declare."""

    name: str
    ids: list[Any]
    documents: list[Document]
    lang: str | None


def as_collection(source: Any, role: str, lang: str | None = None) -> Collection:
    """Of a source with several languages, only the documents in `lang`."""
    name = role
    if isinstance(source, os.PathLike) or (isinstance(source, str) and _names_a_file(source)):
        name, source = str(source), Corpus(read_path(built_in_or_path(source)), name=str(source))
    if isinstance(source, str | Document):
        source = [source]
    if isinstance(source, Mapping):
        items = sorted(source.items(), key=lambda item: str(item[0]))
    elif isinstance(source, Iterable):
        items = [(each.id if isinstance(each, Document) else position, each) for position, each in enumerate(source)]
    else:
        raise InputError(f"The {role} must be a path, or a list or dict of texts, not {type(source).__name__}.")
    documents = [as_document(identifier, each) for identifier, each in items]
    declared = _declared_lang(documents, lang, name)
    kept = [at for at, each in enumerate(documents) if canonical_lang(each.lang) in (declared or "", "")]
    if len({items[at][0] for at in kept}) < len(kept):
        raise InputError(f"In {name}, two documents have the same id.")
    return Collection(name, [items[at][0] for at in kept], [documents[at] for at in kept], declared)


def _names_a_file(text: str) -> bool:
    """A single word with an extension does, so that a mistyped path is an error and not a query."""
    exists = os.path.exists(text)  # noqa: PTH110 (pathlib's raises on a long text)
    return exists or text in BUILT_IN_CREDITS or (len(text.split()) == 1 and Path(text).suffix[1:].isalpha())


def _declared_lang(documents: Sequence[Document], wanted: str | None, name: str) -> str | None:
    langs = sorted({canonical_lang(each.lang) for each in documents} - {""})
    if wanted is not None and langs and wanted not in langs:
        raise InputError(f"{name} has no documents in {wanted}: its are in {', '.join(langs)}.")
    if wanted is None and len(langs) > 1:
        raise InputError(f"{name} has documents in {', '.join(langs)}. Say which to use with --langs.")
    return (wanted or langs[0]) if langs else None
