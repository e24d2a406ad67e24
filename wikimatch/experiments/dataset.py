"""Matched objects under several conditions, from a corpus or from matrices."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from itertools import combinations
from os import PathLike

import numpy as np
from numpy.typing import ArrayLike

from wikimatch.corpus.documents import Corpus, canonical_lang
from wikimatch.corpus.loading import load_corpus
from wikimatch.errors import InputError
from wikimatch.features.checks import checked_matrices
from wikimatch.features.conditions import Condition
from wikimatch.features.matrix import MatrixCondition
from wikimatch.features.text import TextCondition, term_counts

Source = Corpus | str | PathLike[str] | Mapping[str, ArrayLike] | Iterable[ArrayLike]


@dataclass(frozen=True)
class Dataset:
    """Position i of every condition is the object `ids[i]`."""

    name: str
    ids: Sequence[str]
    conditions: Sequence[Condition]
    unusable_ids: frozenset[str] = frozenset()
    unpaired_documents: int = 0
    empty_documents: int = 0


def as_dataset(source: Source, langs: Sequence[str] | None = None, stem: bool | None = None) -> Dataset:
    if langs is not None and (len(langs) < 2 or len(set(map(canonical_lang, langs))) < len(langs)):
        raise InputError(f"Name two or more different languages, like en,fr, not {','.join(langs)!r}.")
    if isinstance(source, str | PathLike):
        source = load_corpus(source)
    if isinstance(source, Corpus):
        return _from_corpus(source, langs or _best_paired_langs(source), stem)
    return _from_matrices(source, langs)


def _best_paired_langs(corpus: Corpus) -> Sequence[str]:
    """The two languages with the most pairs, English first."""
    if len(corpus.langs) < 2:
        raise InputError(f"Matching needs two languages, and {corpus.name} has only {corpus.langs}.")
    langs = sorted(corpus.langs, key=lambda lang: lang != "en")
    return max(combinations(langs, 2), key=lambda pair: len(corpus.matched_ids(pair)))


def _from_corpus(corpus: Corpus, langs: Sequence[str], stem: bool | None) -> Dataset:
    matched = corpus.matched_ids(langs)
    if not matched:
        raise InputError(
            f"{corpus.name} has no pairs in {' and '.join(langs)}: documents that match must have the same id."
        )
    bags = [term_counts((corpus.in_lang(lang)[id_] for id_ in matched), lang, stem=stem) for lang in langs]
    has_words = np.array([[bool(bag) for bag in side] for side in bags])
    usable = np.flatnonzero(has_words.all(axis=0))
    ids = [matched[position] for position in usable]
    return Dataset(
        name=corpus.name,
        ids=ids,
        conditions=[
            TextCondition.from_bags(canonical_lang(lang), side).take(usable)
            for lang, side in zip(langs, bags, strict=True)
        ],
        unusable_ids=frozenset(id_ for lang in corpus.langs for id_ in corpus.in_lang(lang)).difference(ids),
        unpaired_documents=sum(len(corpus.in_lang(lang)) - len(matched) for lang in langs),
        empty_documents=int(np.count_nonzero(~has_words)),
    )


def _from_matrices(source: Mapping[str, ArrayLike] | Iterable[ArrayLike], names: Sequence[str] | None) -> Dataset:
    matrices = checked_matrices(source)
    for name in names or ():
        if name not in matrices:
            raise InputError(f"Unknown condition {name!r}: the matrices are {', '.join(matrices)}.")
    rows = np.arange(len(next(iter(matrices.values()))))
    conditions = [MatrixCondition(name, matrices[name], rows) for name in names or matrices]
    return Dataset("matrices", [str(row) for row in rows], conditions)
