"""Everything that can become a condition, each with its own ids: languages, link graphs and matrices."""

from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import dataclass, replace
from os import PathLike
from pathlib import Path
from typing import Any, Literal

import numpy as np

from wikimatch.corpus.documents import Corpus, Document, canonical_id, cell_id
from wikimatch.corpus.readers.edge_lists import read_edges
from wikimatch.corpus.readers.matrix_files import as_labelled
from wikimatch.corpus.readers.matrix_labels import only_counts
from wikimatch.features.checks import checked_square
from wikimatch.features.conditions import Condition
from wikimatch.features.divergences import parse_divergence
from wikimatch.features.graph import GraphCondition
from wikimatch.features.matrix import MatrixCondition
from wikimatch.features.options import ViewOptions
from wikimatch.features.tables import FeatureTable, Measured
from wikimatch.features.text import TextCondition
from wikimatch.runtime.errors import InputError
from wikimatch.words.stems import stems_by_default

LINKS = ":links"
# It turns the documents of the language with this label into a condition.
Tokeniser = Callable[[str, list[Document]], TextCondition]


@dataclass(frozen=True)
class View:
    """`kind` says how ids join: an edge list may leave isolated vertices out, and row numbers are no labels."""

    name: str
    kind: Literal["labelled", "numbered", "edges"]
    ids: Collection[str]
    condition: Callable[[Sequence[str]], Condition]


def text_view(corpus: Corpus, lang: str, options: ViewOptions, tokenised: Tokeniser) -> View:
    documents = corpus.in_lang(lang)
    divergence = parse_divergence(options.dissimilarity, "cosine")
    stem = stems_by_default(lang) if options.stem is None else options.stem

    def condition(ids: Sequence[str]) -> Condition:
        texts = tokenised(lang, [documents[identifier] for identifier in ids])
        return replace(texts, stem=stem, divergence=divergence)

    return View(lang, "labelled", documents.keys(), condition)


def links_view(corpus: Corpus, lang: str, options: ViewOptions) -> View:
    documents, name = corpus.in_lang(lang), lang + LINKS
    edges = [(source, canonical_id(target)) for source, each in documents.items() for target in each.links or ()]
    if not edges:
        raise InputError(f'The {lang} documents of {corpus.name} have no "links". `wikimatch fetch` records them.')
    return View(
        name,
        "labelled",
        documents.keys(),
        lambda ids: GraphCondition.from_edges(name, edges, ids, options.graph_dissimilarity),
    )


def graph_view(name: str, graph: str | PathLike[str] | Iterable[Sequence[object]], options: ViewOptions) -> View:
    if isinstance(graph, str | PathLike):
        edges = read_edges(Path(graph))
    else:
        try:
            edges = [(cell_id(source), cell_id(target)) for source, target in graph]
        except (TypeError, ValueError):
            raise InputError(f"Graph {name} must be the path of an edge list, or pairs of vertices.") from None
    vertices = {vertex for edge in edges for vertex in edge}
    return View(
        name, "edges", vertices, lambda ids: GraphCondition.from_edges(name, edges, ids, options.graph_dissimilarity)
    )


def matrix_view(name: str, source: Any, options: ViewOptions) -> View:
    measured = None
    if isinstance(source, FeatureTable):
        labels, measured = Measured.read(source, name)
        square = measured.dissimilarities(measured.values, f"the table {name}")
        np.fill_diagonal(square, 0)
        values, rows, columns = square, labels, labels
    else:
        values, rows, columns = as_labelled(source, name)
    described = str(source) if isinstance(source, str | PathLike) else f"Matrix {name}"
    if rows is not None and columns is not None and len(rows) == len(columns):
        rows, columns = list(map(cell_id, rows)), list(map(cell_id, columns))
        if set(rows) != set(columns) and only_counts(rows) and not only_counts(columns):
            rows = columns
        values = values[:, _column_order(rows, columns, described)]
    matrix = checked_square(values, described, allow_missing=options.allow_missing, labels=rows)
    positions = {identifier: row for row, identifier in enumerate(rows or map(str, range(len(matrix))))}
    return View(
        name,
        "numbered" if rows is None else "labelled",
        positions.keys(),
        lambda ids: MatrixCondition(
            name, list(positions), matrix, np.array([positions[identifier] for identifier in ids]), measured
        ),
    )


def _column_order(rows: list[str], columns: list[str], described: str) -> list[int]:
    positions = {label: column for column, label in enumerate(columns)}
    if len(set(rows)) < len(rows):
        repeated = next(label for at, label in enumerate(rows) if label in rows[:at])
        raise InputError(f"{described} has the label {repeated!r} twice.")
    if positions.keys().isdisjoint(rows):
        return list(range(len(rows)))
    if strangers := [label for label in rows if label not in positions]:
        raise InputError(f"{described} has a row {strangers[0]!r}, but no column of that name.")
    return [positions[label] for label in rows]
