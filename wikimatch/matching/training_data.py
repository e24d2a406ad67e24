"""The known pairs that a `Matcher` learns from, for each pair of conditions."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import combinations
from os import PathLike
from typing import Any

from wikimatch.corpus.collections import as_collection
from wikimatch.corpus.documents import Corpus
from wikimatch.corpus.loading import load_corpus
from wikimatch.errors import InputError
from wikimatch.features.dataset import Dataset, as_dataset
from wikimatch.features.options import ViewOptions, split_names
from wikimatch.matching.directions import two_langs
from wikimatch.matching.training import FEWEST_PAIRS

_MOST_CONDITIONS_UNASKED = 4


def training_sets(source: Any, second: Any, options: ViewOptions) -> Iterator[Dataset]:
    """Each two conditions are learned from all the objects that those two share."""
    if second is not None:
        source = _two_collections(source, second, options.langs)
        options = replace(options, langs=options.langs or source.langs)
    elif source is not None and not isinstance(source, Corpus):
        source = load_corpus(source)
    names = [*(source.langs if source else ()), *(options.matrices or ()), *(options.graphs or ())]
    if options.langs is not None:
        names = split_names(options.langs)
    elif len(names) > _MOST_CONDITIONS_UNASKED:
        raise InputError(f"There are {len(names)} languages, and each two take a fit. Choose among them with --langs.")
    pairs: list[Sequence[str]] = list(combinations(names, 2))
    if source and options.langs is None:
        pairs = [
            pair
            for pair in pairs
            if not set(pair) <= set(source.langs) or len(source.matched_ids(pair)) >= FEWEST_PAIRS
        ] or pairs
    for pair in pairs or [names]:
        yield as_dataset(source, replace(options, langs=pair))


def _two_collections(first: Any, second: Any, langs: str | Sequence[str] | None) -> Corpus:
    roles, wanted = ("left", "right"), two_langs(langs)
    collections = [as_collection(*each) for each in zip((first, second), roles, wanted, strict=True)]
    by_position = not any(isinstance(each, str | PathLike | Mapping) for each in (first, second))
    if by_position and len(sizes := {len(each.ids) for each in collections}) > 1:
        raise InputError(f"Two lists of matching texts must be equally long, not {min(sizes):,} and {max(sizes):,}.")
    names = [name or each.lang or role for name, each, role in zip(wanted, collections, roles, strict=True)]
    documents = [
        replace(each, lang=name) for name, side in zip(names, collections, strict=True) for each in side.documents
    ]
    return Corpus(documents, name=" and ".join(each.name for each in collections))
