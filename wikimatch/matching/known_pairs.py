"""The known pairs that a `Matcher` learns from, for each pair of conditions."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import combinations
from numbers import Real
from os import PathLike
from typing import Any

import numpy as np

from wikimatch.corpus.collections import Collection, named_sides
from wikimatch.corpus.decisions import as_decisions
from wikimatch.corpus.documents import Corpus, Document, is_numbered
from wikimatch.corpus.readers.document_tables import check_paired_rows
from wikimatch.features.checks import named_matrices
from wikimatch.features.dataset import Dataset, as_dataset, corpus_for
from wikimatch.features.options import ViewOptions, split_names
from wikimatch.features.text import TextCondition, text_conditions
from wikimatch.io.reading_options import current_options
from wikimatch.matching.inputs import two_langs
from wikimatch.matching.model import fingerprinted
from wikimatch.matching.training import MIN_TRAINING_PAIRS
from wikimatch.runtime.arrays import Integers
from wikimatch.runtime.errors import InputError, option

_MOST_CONDITIONS_UNASKED = 4


def training_sets(
    source: Any, second: Any, pairs: Any, options: ViewOptions, *, titles: bool = False
) -> tuple[Iterator[Dataset], Integers]:
    """Each two conditions are learned from all the objects that those two share. Also the rejected pairs."""
    if options.allow_missing:
        raise InputError("A model and the permutation test need every dissimilarity, so they take no allow_missing.")
    rejections = fingerprinted([])
    given = source if second is None else (source, second)
    if matrices := _matrices_in(given):
        if pairs is not None:
            raise InputError(f"Matrices are paired by their labels or their order, and take no {option('pairs')}.")
        return _datasets(None, replace(options, matrices=matrices | named_matrices(options.matrices or {}))), rejections
    if options.matrices is not None:
        options = replace(options, matrices=named_matrices(options.matrices))
    if second is None:
        if pairs is not None:
            raise InputError(
                f"{option('pairs')} names documents of two collections. Give both, the left and the right."
            )
        return _datasets(None if source is None else corpus_for(source, options), options, titles), rejections
    sides = named_sides(source, second, two_langs(options.langs))
    (_, left), (_, right) = sides
    if pairs is None:
        by_position = not any(isinstance(each, str | PathLike) or hasattr(each, "items") for each in (source, second))
        if (by_position or is_numbered(left.documents + right.documents)) and len(left.ids) != len(right.ids):
            raise InputError(
                "With no ids, two lists of matching texts must be equally long, "
                f"not {len(left.ids):,} and {len(right.ids):,}."
            )
        check_paired_rows(left.documents, right.documents, f"{left.name} and {right.name}", current_options().notify)
        documents = [replace(each, lang=name) for name, side in sides for each in side.documents]
    else:
        decisions = as_decisions(pairs, left.ids, right.ids)
        if len(decisions.accepted) < MIN_TRAINING_PAIRS:
            raise InputError(
                f"Too few pairs: training needs {MIN_TRAINING_PAIRS}, and {len(decisions.accepted)} are accepted."
            )
        rejected, accepted = (list(_documents_of(each, sides)) for each in (decisions.rejected, decisions.accepted))
        documents = [each for side in accepted for each in side]
        if decisions.rejected:
            rejections = fingerprinted(
                *([TextCondition.of("", side) for side in each] for each in (rejected, accepted))
            )
    corpus = Corpus(documents, name=f"{left.name} and {right.name}")
    return _datasets(corpus, replace(options, langs=[name for name, _ in sides]), titles), rejections


def left_out_note(dataset: Dataset) -> str | None:
    if not (dataset.unpaired_documents or dataset.empty_documents):
        return None
    if text_conditions(dataset.conditions):
        return f"Left out {dataset.unpaired_documents:,} unpaired and {dataset.empty_documents:,} empty documents."
    left_out = dataset.unusable_ids
    return f"Left out the subjects that only one side has: {len(left_out):,}, such as {min(left_out)}."


def _matrices_in(source: Any) -> dict[str, Any]:
    """A list or dict of tables of numbers, by name. Anything else gives nothing."""

    def is_matrix(each: Any) -> bool:
        if isinstance(each, list) and each and isinstance(each[0], list):
            return all(isinstance(cell, Real) for cell in each[0])
        return len(getattr(each, "shape", ())) in (1, 2) and np.asarray(each).dtype.kind in "fiu"

    named = named_matrices(source) if isinstance(source, list | tuple | Mapping | np.ndarray) else {}
    return named if all(map(is_matrix, named.values())) else {}


def _documents_of(
    pairs: Sequence[tuple[Any, Any]], sides: Sequence[tuple[str, Collection]]
) -> Iterator[list[Document]]:
    """Each side's documents, with the left id for both halves of a pair."""
    for at, (name, collection) in enumerate(sides):
        by_id = dict(zip(collection.ids, collection.documents, strict=True))
        yield [replace(by_id[pair[at]], id=str(pair[0]), lang=name) for pair in pairs]


def _datasets(source: Corpus | None, options: ViewOptions, titles: bool = False) -> Iterator[Dataset]:
    names = [*(source.langs if source else ()), *(options.matrices or ()), *(options.graphs or ())]
    if options.langs is not None:
        names = split_names(options.langs)
    elif len(names) > _MOST_CONDITIONS_UNASKED:
        kind, flag = ("languages", "--langs") if source else ("matrices and graphs", "--sides")
        raise InputError(
            f"There are {len(names)} {kind}, and each two take a fit. Choose among them with {option('langs', flag)}."
        )
    if source is None and len(names) < 2:
        raise InputError(f"Matching needs two matrices or graphs, each with a name of its own, not {len(names)}.")
    pairs: list[Sequence[str]] = list(combinations(names, 2))
    if source and options.langs is None:
        pairs = [
            pair
            for pair in pairs
            if not set(pair) <= set(source.langs) or len(source.matched_ids(pair)) >= MIN_TRAINING_PAIRS
        ] or pairs
    for pair in pairs or [names]:
        yield as_dataset(source, replace(options, langs=pair), titles=titles)
