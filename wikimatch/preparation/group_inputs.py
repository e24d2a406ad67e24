"""The inputs of `group` and `status`: a collection for each language, and which of them is the source."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import combinations
from typing import Any

from wikimatch.corpus.collections import (
    Collection,
    as_collection,
    as_collections,
    is_by_language,
    is_collection,
    labelled_by_file_names,
)
from wikimatch.corpus.documents import Document, canonical_lang
from wikimatch.corpus.language_tags import (
    base_language,
    closest_labels,
    same_language,
)
from wikimatch.features.options import split_names
from wikimatch.preparation.languages import identified_tag
from wikimatch.preparation.sites import split_into_languages
from wikimatch.runtime.errors import InputError, option
from wikimatch.runtime.messages import inform


def read_languages(inputs: Any, langs: Any, source: str | None) -> tuple[list[Collection], list[Document]]:
    """Return the inputs of `group` as a collection for each language, and their documents in other languages.

    The source language comes first. The inputs are a dict or a list of collections, or one collection.
    """
    wanted = [canonical_lang(label) for label in split_names(langs or ())]
    if isinstance(inputs, list | tuple) and inputs and all(map(is_collection, inputs)):
        if len(inputs) > 1:
            return _source_first(_read_each(inputs, wanted), source), []
        [inputs] = inputs
    elif is_by_language(inputs):
        by_label = {canonical_lang(str(label)): collection for label, collection in inputs.items()}
        _check_distinct([str(label) for label in inputs])
        if unknown := set(wanted) - set(by_label):
            raise InputError(f"There is no collection in {min(unknown)}, only in {', '.join(by_label)}.")
        collections = [as_collection(by_label[lang], lang, lang) for lang in wanted or by_label]
        return _source_first(collections, source), []
    if wanted and source and not closest_labels(canonical_lang(source), wanted):
        wanted.insert(0, canonical_lang(source))
    _check_distinct(wanted)
    collections, others = split_into_languages(inputs, wanted)
    return _source_first(collections, source), others


def _read_each(inputs: Sequence[Any], wanted: Sequence[str]) -> list[Collection]:
    """Read inputs of one language each. That is the wanted one, or else what they state, or else their text's."""
    if wanted and len(wanted) != len(inputs):
        raise InputError(
            f"{option('langs')} names {len(wanted)} languages for {len(inputs)} inputs. Name one for each."
        )
    labels: Sequence[str | None] = wanted or [None] * len(inputs)
    roles = [f"input {number}" for number in range(1, len(inputs) + 1)]
    collections = labelled_by_file_names(*as_collections(inputs, roles, labels))
    for position, collection in enumerate(collections):
        if collection.lang is None:
            tag = identified_tag(collection.documents)
            if tag is None:
                raise InputError(
                    f"Cannot tell the language of {collection.name}. Name them all with {option('langs')}."
                )
            inform(f"Guessed that {collection.name} is in {tag}. {option('langs')} sets the languages.")
            collections[position] = replace(collection, lang=canonical_lang(tag))
    _check_distinct([str(collection.lang) for collection in collections])
    return collections


def _check_distinct(labels: Sequence[str]) -> None:
    for first, second in combinations(map(canonical_lang, labels), 2):
        if same_language(first, second):
            raise InputError(f"The language {first} comes twice. Name each language once, with {option('langs')}.")


def _source_first(collections: Sequence[Collection], source: str | None) -> list[Collection]:
    """Return the collections with the source language first.

    If nobody names it, it is that of the largest collection. English counts double, since the dictionaries go through
    it, and since a site's untranslated pages make its versions equally large.
    """
    by_label = {str(collection.lang): collection for collection in collections}
    if len(by_label) < 2:
        raise InputError(f"Groups need at least two languages, and there are {len(by_label)}.")
    if source is None:
        sizes = {label: len(collection.ids) for label, collection in sorted(by_label.items())}
        first = max(sizes, key=lambda label: 2 * sizes[label] if base_language(label) == "en" else sizes[label])
    elif len(fitting := closest_labels(canonical_lang(source), by_label)) == 1:
        first = fitting[0]
    else:
        raise InputError(f"{option('source')} must be one of the languages {', '.join(by_label)}, not {source!r}.")
    return [by_label.pop(first), *by_label.values()]
