"""The known pairs that a `Matcher` learns from, for each pair of conditions."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import combinations
from numbers import Real
from os import PathLike
from typing import Any

import numpy as np

from wikimatch.corpus.collections import ROLES, Collection, as_collections, labelled_by_file_names, side_names
from wikimatch.corpus.decisions import as_decisions
from wikimatch.corpus.documents import Corpus, Document, canonical_id, canonical_lang, is_numbered
from wikimatch.corpus.readers.document_tables import check_paired_rows
from wikimatch.features.checks import named_matrices
from wikimatch.features.dataset import Dataset, as_dataset, corpus_for
from wikimatch.features.options import ViewOptions, split_names
from wikimatch.features.tables import FeatureTable
from wikimatch.features.text import TextCondition, text_conditions
from wikimatch.matching.inputs import two_langs
from wikimatch.matching.rejections import Rejections
from wikimatch.matching.training import MIN_TRAINING_PAIRS
from wikimatch.preparation.prepare import Fields, prepare, prepare_training, with_languages
from wikimatch.runtime.errors import InputError, option
from wikimatch.stats.pairing import Pairs

_MAX_CONDITIONS_UNASKED = 4


def training_sets(
    source: Any, second: Any, pairs: Any, options: ViewOptions, *, fields: Fields = ()
) -> tuple[Iterator[Dataset], Rejections]:
    """Return the known pairs of each two conditions, and the pairs that a person rejected."""
    if options.allow_missing:
        raise InputError("A model and the permutation test need every dissimilarity, so they take no allow_missing.")
    if matrices := _matrices_in(source if second is None else (source, second)):
        if pairs is not None:
            raise InputError(f"Matrices are paired by their labels or their order, and take no {option('pairs')}.")
        all_matrices = matrices | named_matrices(options.matrices or {})
        return _datasets(None, replace(options, matrices=all_matrices)), Rejections()
    if options.matrices is not None:
        options = replace(options, matrices=named_matrices(options.matrices))
    if second is None:
        if pairs is not None:
            raise InputError(
                f"{option('pairs')} names documents of two collections. Give both, the left and the right."
            )
        return _datasets(None if source is None else corpus_for(source, options), options, fields), Rejections()

    sides = labelled_by_file_names(*as_collections((source, second), ROLES, two_langs(options.langs)))
    names = side_names(sides)
    for side in sides:
        if not side.documents:
            raise InputError(f"There is nothing to learn from: {side.name} holds no documents.")
    if pairs is None:
        has_ids = any(isinstance(given, str | PathLike) or hasattr(given, "items") for given in (source, second))
        _check_in_step(*sides, has_ids=has_ids)
        known, rejections = [side.documents for side in sides], Rejections()
        own_ids = {}
    else:
        known, rejections = _decided(sides, pairs)
        # In a corpus, the two halves of a pair have one id. The links of the right half still go by its own.
        own_ids = {
            (canonical_lang(names[1]), canonical_id(left.id)): right.id for left, right in zip(*known, strict=True)
        }
        known[1] = [replace(right, id=left.id) for left, right in zip(*known, strict=True)]
    documents = [replace(document, lang=name) for name, side in zip(names, known, strict=True) for document in side]
    corpus = Corpus(documents, name=f"{sides[0].name} and {sides[1].name}")
    return _datasets(corpus, replace(options, langs=names), fields, own_ids), rejections


def _check_in_step(left: Collection, right: Collection, *, has_ids: bool) -> None:
    """Refuse two collections that are to be paired by position, if they cannot be."""
    if (not has_ids or is_numbered(left.documents + right.documents)) and len(left.ids) != len(right.ids):
        raise InputError(
            "With no ids, two lists of matching texts must be equally long, "
            f"not {len(left.ids):,} and {len(right.ids):,}."
        )
    check_paired_rows(left.documents, right.documents, f"{left.name} and {right.name}")


def _decided(sides: Sequence[Collection], pairs: Any) -> tuple[list[list[Document]], Rejections]:
    """Return each side's accepted documents, in step, and the rejections."""
    by_id = [side.by_id for side in sides]
    decisions = as_decisions(pairs, *by_id)
    n_accepted = len(decisions.accepted)
    if n_accepted < MIN_TRAINING_PAIRS:
        raise InputError(f"Too few pairs: training needs {MIN_TRAINING_PAIRS}, and {n_accepted} are accepted.")
    decided = [*decisions.accepted, *decisions.rejected]
    documents = [[by_id[side][pair[side]] for pair in decided] for side in (0, 1)]
    rejections = Rejections()
    if decisions.rejected:
        collections = [Collection("", list(range(len(decided))), side, None) for side in documents]
        texts = [side.condition for side in prepare(collections, fields=())]
        in_step = Pairs.of([(position, position) for position in range(len(decided))])
        is_accepted = in_step.left < n_accepted
        rejections = Rejections.of(texts, in_step.where(~is_accepted)).without(texts, in_step.where(is_accepted))
    return [side[:n_accepted] for side in documents], rejections


def left_out_note(dataset: Dataset) -> str | None:
    if not (dataset.unpaired_documents or dataset.empty_documents):
        return None
    if text_conditions(dataset.conditions):
        return f"Left out {dataset.unpaired_documents:,} unpaired and {dataset.empty_documents:,} empty documents."
    left_out = dataset.unusable_ids
    return f"Left out the subjects that only one side has: {len(left_out):,}, such as {min(left_out)}."


def _matrices_in(source: Any) -> dict[str, Any]:
    """Return the matrices by name, if the source is a list or dict of tables of numbers. Otherwise return none."""

    def is_matrix(each: Any) -> bool:
        if isinstance(each, FeatureTable):
            return True
        if isinstance(each, list) and each and isinstance(each[0], list):
            return all(isinstance(cell, Real) for cell in each[0])
        return len(getattr(each, "shape", ())) in (1, 2) and np.asarray(each).dtype.kind in "fiu"

    named = named_matrices(source) if isinstance(source, list | tuple | Mapping | np.ndarray) else {}
    return named if all(map(is_matrix, named.values())) else {}


def _datasets(
    source: Corpus | None,
    options: ViewOptions,
    fields: Fields = (),
    own_ids: Mapping[tuple[str, str], str] | None = None,
) -> Iterator[Dataset]:
    """Yield the pairs of each two conditions, which are all the objects that those two share.

    `own_ids` has the id by which a document is linked to, under its language and its id in the corpus, if they differ.
    """

    def tokenised(lang: str, documents: list[Document]) -> TextCondition:
        ids = [(own_ids or {}).get((lang, canonical_id(document.id)), document.id) for document in documents]
        as_read = [replace(document, id=own_id) for document, own_id in zip(documents, ids, strict=True)]
        return prepare_training(lang, as_read, fields=fields)

    names = [*(source.langs if source else ()), *(options.matrices or ()), *(options.graphs or ())]
    if options.langs is not None:
        names = split_names(options.langs)
    elif len(names) > _MAX_CONDITIONS_UNASKED:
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
        dataset = as_dataset(source, replace(options, langs=pair), tokenised=tokenised)
        yield replace(dataset, conditions=with_languages(dataset.conditions))
