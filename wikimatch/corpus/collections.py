"""The documents of one side, such as queries or candidates, from whatever holds them."""

import os
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from wikimatch.corpus.documents import Corpus, Document, canonical_lang
from wikimatch.corpus.language_tags import base_language, language_code, language_of_file, same_language
from wikimatch.corpus.loading import BUILT_IN_CREDITS, read_path
from wikimatch.corpus.readers.columns import NoSuchColumn
from wikimatch.corpus.readers.in_memory import identified
from wikimatch.corpus.sites import versions
from wikimatch.io.reading_options import ReadingOptions, current_options
from wikimatch.io.sources import STANDARD_INPUT
from wikimatch.runtime.errors import InputError, option


@dataclass(frozen=True)
class Collection:
    """`ids` are as the caller gave them: a list's are its positions. `lang` is what the documents declare."""

    name: str
    ids: list[Any]
    documents: list[Document]
    lang: str | None


def as_collections(
    sources: Sequence[Any], roles: Sequence[str], langs: Sequence[str | None]
) -> tuple[Collection, Collection]:
    """Of a source with several languages, only the documents in that side's. A file with both is read once."""
    options = current_options(langs=list(filter(None, langs)))
    if is_same_file(*sources):
        wholes = [_whole(sources[0], roles[0], options)] * 2
    else:
        lacking: set[str] = set()
        wholes = [
            _whole_of_two(source, role, current_options(langs=lang and [lang]), lacking)
            for source, role, lang in zip(sources, roles, langs, strict=True)
        ]
    return _in_lang(wholes[0], langs[0]), _in_lang(wholes[1], langs[1])


def split_collection(
    source: Any, langs: Sequence[str | None], *, is_site: bool
) -> tuple[Collection, Collection, list[Document]]:
    """The two sides of one input that holds both, and its documents in other languages."""
    whole = _whole(source, "the documents", current_options(langs=list(filter(None, langs)), is_site=is_site))
    stated = sorted(
        {canonical_lang(each.lang) for each in whole.documents} - {""}, key=lambda lang: (lang != "en", lang)
    )
    if None in langs and len(stated) != 2:
        raise InputError(f"To pair documents within {whole.name}, name two of their languages with {option('langs')}.")
    names = stated if None in langs else list(map(str, langs))
    if not all(each.lang for each in whole.documents):
        found = versions(whole.documents, names)
        documents = [replace(each, lang=each.lang or lang) for each, lang in zip(whole.documents, found, strict=True)]
        whole = replace(whole, documents=documents)
    first, second = (_in_lang(whole, name) for name in names)
    taken = {each.lang for each in first.documents + second.documents}
    return first, second, [each for each in whole.documents if each.lang not in taken]


def is_same_file(first: Any, second: Any) -> bool:
    paths = [
        each
        for each in (first, second)
        if isinstance(each, os.PathLike) or (isinstance(each, str) and _names_a_file(each))
    ]
    return len(paths) == 2 and Path(first).resolve() == Path(second).resolve()


def as_collection(source: Any, role: str, lang: str | None = None) -> Collection:
    return _in_lang(_whole(source, role, current_options(langs=lang and [lang])), lang)


def _whole_of_two(source: Any, name: str, options: ReadingOptions, lacking: set[str]) -> Collection:
    """A column that the user names need be in only one of two inputs. `lacking` has the options not met so far."""
    try:
        return _whole(source, name, options)
    except NoSuchColumn as error:
        if error.keyword in lacking or (isinstance(source, Path) and source == STANDARD_INPUT):
            raise
        lacking.add(error.keyword)
        without: Any = {error.keyword: None}
        try:
            return _whole_of_two(source, name, options._replace(**without), lacking)
        except InputError:
            raise error from None


def _whole(source: Any, name: str, options: ReadingOptions) -> Collection:
    if isinstance(source, Collection):
        return source
    if isinstance(source, os.PathLike) or (isinstance(source, str) and _names_a_file(source)):
        name = "standard input" if source == STANDARD_INPUT else str(source)
        source = Corpus(read_path(Path(source), options), name=name)
    items = identified([source] if isinstance(source, str | Document) else source, name, options)
    return Collection(name, [identifier for identifier, _ in items], [each for _, each in items], None)


def _in_lang(whole: Collection, lang: str | None) -> Collection:
    declared = _declared_lang(whole.documents, lang, whole.name)
    labels = {each.lang for each in whole.documents}
    own = {label for label in labels if not label or same_language(canonical_lang(label), declared or "")}
    kept = [at for at, each in enumerate(whole.documents) if each.lang in own]
    if len({whole.ids[at] for at in kept}) < len(kept):
        raise InputError(f"In {whole.name}, two documents have the same id.")
    return Collection(whole.name, [whole.ids[at] for at in kept], [whole.documents[at] for at in kept], declared)


def named_sides(left: Any, right: Any, langs: Sequence[str | None]) -> list[tuple[str, Collection]]:
    """Two collections with no model to name them: each is called by its language, as stated or as its file is named.

    Where neither says, they are left and right.
    """
    roles = "left", "right"
    collections = as_collections((left, right), roles, langs)
    names = [
        name or each.lang or language_of_file(Path(each.name).stem) or role
        for name, each, role in zip(langs, collections, roles, strict=True)
    ]
    return list(zip(roles if names[0] == names[1] else names, collections, strict=True))


def _names_a_file(text: str) -> bool:
    """A single word with an extension or a slash does, so that a mistyped path is an error and not a query."""
    exists = os.path.exists(text)  # noqa: PTH110 (pathlib's raises on a long text)
    looks_like_one = len(text.split()) == 1 and (Path(text).suffix[1:].isalpha() or ("/" in text and text.isascii()))
    return exists or text in BUILT_IN_CREDITS or looks_like_one


def _declared_lang(documents: Sequence[Document], wanted: str | None, name: str) -> str | None:
    langs = sorted({canonical_lang(each.lang) for each in documents} - {""})
    if wanted is not None and langs and wanted not in langs:
        if alike := [each for each in langs if same_language(each, wanted)]:
            return alike[0]
        if len(alike := [each for each in langs if base_language(each) == language_code(wanted) is not None]) == 1:
            return alike[0]  # en-US for en
        raise InputError(f"{name} has no documents in {wanted}, only in {', '.join(langs)}.")
    if wanted is None and not all(same_language(each, langs[0]) for each in langs):
        raise InputError(f"{name} has documents in {', '.join(langs)}. Say which to use with {option('langs')}.")
    return (wanted or langs[0]) if langs else None
