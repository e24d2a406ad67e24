"""Matched objects under several conditions, joined on their ids."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import combinations
from os import PathLike
from typing import Any

import numpy as np

from wikimatch.corpus.documents import Corpus, canonical_lang
from wikimatch.corpus.loading import as_corpus
from wikimatch.features.checks import named_matrices
from wikimatch.features.conditions import Condition
from wikimatch.features.matrix import MatrixCondition
from wikimatch.features.options import ViewOptions, split_names
from wikimatch.features.text import TextCondition, text_conditions
from wikimatch.features.views import LINKS, Tokeniser, View, graph_view, links_view, matrix_view, text_view
from wikimatch.io.reading_options import current_options
from wikimatch.runtime.errors import InputError

Source = Corpus | str | PathLike[str] | Mapping[str, Any] | Iterable[Any] | None


@dataclass(frozen=True)
class Dataset:
    """Position i of every condition is the object `ids[i]`."""

    name: str
    ids: Sequence[str]
    conditions: Sequence[Condition]
    unusable_ids: frozenset[str]
    unpaired_documents: int
    empty_documents: int
    isolated_vertices: dict[str, int]
    corpus: Corpus | None


def corpus_for(source: Any, options: ViewOptions) -> Corpus:
    return as_corpus(
        source, current_options(langs=options.langs and list(map(canonical_lang, split_names(options.langs))))
    )


def as_dataset(source: Source, options: ViewOptions, *, tokenised: Tokeniser = TextCondition.of) -> Dataset:
    """Return the objects that every chosen language, graph and matrix has. `tokenised` makes the conditions of text."""
    if isinstance(source, str | PathLike) or hasattr(source, "columns"):
        source = corpus_for(source, options)
    corpus = source if isinstance(source, Corpus) else None
    matrices = {} if source is None or corpus is not None else named_matrices(source)
    given: list[tuple[str, Callable[[], View]]] = [
        *((name, partial(matrix_view, name, each, options)) for name, each in matrices.items()),
        *((name, partial(matrix_view, name, each, options)) for name, each in (options.matrices or {}).items()),
        *((name, partial(graph_view, name, each, options)) for name, each in (options.graphs or {}).items()),
    ]
    given_names = [name for name, _ in given]
    names = (
        split_names(options.langs)
        if options.langs is not None
        else [*_default_langs(corpus, given_names), *given_names]
    )
    if len(names) < 2 or len(set(map(canonical_lang, names))) < len(names):
        raise InputError(f"Matching needs two or more different languages, graphs or matrices, not {names}.")
    if corpus is None and options.dissimilarity != "cosine":
        raise InputError("A dissimilarity can be chosen only for text, and there is no corpus.")
    views = [_view(name, corpus, given, options, tokenised) for name in names]
    name = corpus.name if corpus else "graphs" if options.graphs and len(given) == len(options.graphs) else "matrices"
    return _joined(name, views, corpus)


def _default_langs(corpus: Corpus | None, given_names: list[str]) -> Sequence[str]:
    """The two languages with the most pairs, English first."""
    if corpus is None:
        return []
    if len(corpus.langs) < 2:
        if not given_names:
            raise InputError(f"Matching needs two languages, and {corpus.name} has only {corpus.langs}.")
        return corpus.langs
    langs = sorted(corpus.langs, key=lambda lang: lang != "en")
    return max(combinations(langs, 2), key=lambda pair: len(corpus.matched_ids(pair)))


def _view(
    name: str,
    corpus: Corpus | None,
    given: list[tuple[str, Callable[[], View]]],
    options: ViewOptions,
    tokenised: Tokeniser,
) -> View:
    folded = canonical_lang(name)
    makers = [make for other, make in given if canonical_lang(other) == folded]
    if len(makers) + (corpus is not None and folded in corpus.langs) > 1:
        raise InputError(f"Two conditions are called {name!r}. Give each language, graph and matrix its own name.")
    if makers:
        return makers[0]()
    if corpus is None:
        raise InputError(f"Unknown condition {name!r}: there are {', '.join(other for other, _ in given)}.")
    if folded.endswith(LINKS) and folded not in corpus.langs:
        return links_view(corpus, folded.removesuffix(LINKS), options)
    return text_view(corpus, folded, options, tokenised)


def _joined(name: str, views: list[View], corpus: Corpus | None) -> Dataset:
    other_ids = {identifier for lang in corpus.langs for identifier in corpus.in_lang(lang)} if corpus else set()
    ids = _common_ids(name, views)
    conditions = [view.condition(ids) for view in views]
    for one, other in combinations((each for each in conditions if isinstance(each, MatrixCondition)), 2):
        if np.array_equal(*(each.matrix[each.rows[0], each.rows] for each in (one, other))) and np.array_equal(
            one.dissimilarities(one), other.dissimilarities(other)
        ):
            raise InputError(f"The matrices {one.name} and {other.name} are the same. Give each side its own.")
    empty = [each.bags.lengths == 0 for each in text_conditions(conditions)]
    usable = np.flatnonzero(~np.any([np.zeros(len(ids), dtype=bool), *empty], axis=0))
    usable_ids = [ids[position] for position in usable]
    return Dataset(
        name=name,
        ids=usable_ids,
        conditions=[condition.take(usable) for condition in conditions],
        unusable_ids=frozenset(other_ids.union(*(view.ids for view in views)).difference(usable_ids)),
        unpaired_documents=sum(len(view.ids) - len(ids) for view in views if view.kind != "edges"),
        empty_documents=int(np.sum(empty)),
        isolated_vertices={view.name: len(set(usable_ids) - set(view.ids)) for view in views if view.kind == "edges"},
        corpus=corpus,
    )


def _common_ids(name: str, views: list[View]) -> list[str]:
    if numbered := [view for view in views if view.kind == "numbered"]:
        if len(numbered) < len(views):
            raise InputError(
                f"Matrix {numbered[0].name} has no labels, so its rows cannot be joined to the others' ids. "
                "Give it as a CSV with the ids in its first row and column."
            )
        if len({len(view.ids) for view in views}) > 1:
            sizes = ", ".join(f"matrix {view.name} has {len(view.ids)} rows" for view in views)
            raise InputError(f"Matrices without labels must describe the same objects, but {sizes}.")
        return list(views[0].ids)
    listed = [set(view.ids) for view in views if view.kind == "labelled"]
    ids = set.intersection(*listed) if listed else {vertex for view in views for vertex in view.ids}
    if ids.intersection(*(view.ids for view in views)):
        return sorted(ids)
    sides = " and ".join(view.name for view in views)
    raise InputError(f"There are no pairs in {sides} of {name}: objects that match must have the same id.")
