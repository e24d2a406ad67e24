"""`Index`: candidates that are prepared once, and then searched many times."""

import json
import os
from collections.abc import Sequence
from dataclasses import dataclass
from os import PathLike
from pathlib import Path
from typing import Any, Self

import numpy as np

from wikimatch.corpus.documents import Document
from wikimatch.features.text import TextCondition
from wikimatch.io.archives import Format, Strings
from wikimatch.io.files import check_writable
from wikimatch.matching.model import PairModel
from wikimatch.matching.reranker import reranker_features
from wikimatch.matching.results import Match, named_links
from wikimatch.matching.search import ExactSearch, Search, ShortlistSearch, build_search
from wikimatch.matching.word_comparison import PairComparer
from wikimatch.preparation.prepare import Prepared
from wikimatch.runtime.errors import InputError
from wikimatch.runtime.progress import Progress
from wikimatch.stats.neighbours import best_in_rows, without_pairs

INDEX_FILE = Format("index", version=2, made_by="index", memory_mapped=True)
_SEARCHES: dict[str, Any] = {"exact": ExactSearch, "shortlist": ShortlistSearch}


@dataclass(frozen=True, repr=False, eq=False)
class Index:
    """Candidates in one language, ready for `Matcher.match`. `Matcher.index` makes one.

    Attributes
    ----------
    lang : str
        The candidates' language.
    unreadable : list
        The ids that were left out, as empty or in another language.
    """

    lang: str
    candidates: Prepared
    unreadable: list[Any]
    searches: dict[str, Search]  # one for each model that matches this language, by the model's checksum

    @classmethod
    def of(cls, candidates: Prepared, unreadable: list[Any], models: Sequence[PairModel], progress: Progress) -> Self:
        """Index usable candidates for each of the models, all of which have them as their second side."""
        searches = {}
        if len(candidates):
            searches = {model.checksum: build_search(model.scorer, candidates.condition, progress) for model in models}
        return cls(models[0].names[1], candidates, unreadable, searches)

    def __len__(self) -> int:
        return len(self.candidates)

    def __repr__(self) -> str:
        return f"<Index of {len(self):,} candidates in {self.lang}>"

    def check_built_with(self, models: Sequence[PairModel]) -> None:
        if not any(model.checksum in self.searches for model in models):
            raise InputError("The index was built with another model. Index the candidates again with this one.")

    def matches(self, model: PairModel, queries: Prepared, top: int, progress: Progress) -> list[Match]:
        """Return each query's best candidates. The queries are of the model's first side."""
        candidates = self.candidates
        if not (len(queries) and len(candidates)):
            return []
        sides = queries.condition, candidates.condition
        depth = max(top, model.reranker.depth) if model.reranker else top
        rejected = model.rejections.among(sides)
        # Rejected candidates are dropped after the search, so it must find enough to fill their places.
        n_spare = np.bincount(rejected.left).max(initial=0)
        neighbours = self.searches[model.checksum].query(model.scorer, *sides, depth + n_spare, progress)
        neighbours = without_pairs(neighbours, np.c_[rejected.left, rejected.right])
        positions, scores = neighbours.positions[:, :depth], neighbours.scores[:, :depth].copy()

        comparer = model.table and PairComparer(model.table, sides[0].bags, sides[1].bags)
        if comparer and model.reranker:
            rows, ranks = np.nonzero(np.isfinite(scores))
            features = reranker_features(scores[rows, ranks], comparer.features(rows, positions[rows, ranks]))
            scores[rows, ranks] = model.reranker.scores(features)
        positions, scores = best_in_rows(scores, top, positions)
        rows, ranks = np.nonzero(np.isfinite(scores))
        columns = positions[rows, ranks]
        links = comparer.links(rows, columns) if comparer else [[] for _ in rows]
        shared = named_links(model.scorer, (queries, candidates), rows, columns)
        return [
            Match(
                query=queries.ids[row],
                rank=rank + 1,
                candidate=candidates.ids[column],
                score=float(scores[row, rank]),
                documents=(queries.documents[row], candidates.documents[column]),
                links=word_links,
                shared_links=shared_links,
            )
            for row, rank, column, word_links, shared_links in zip(
                rows.tolist(), ranks.tolist(), columns.tolist(), links, shared, strict=True
            )
        ]

    @staticmethod
    def is_named_by(path: str | PathLike[str]) -> bool:
        """Whether this is the path of an index, even a damaged one, and not a text or a file of documents."""
        return os.path.isfile(path) and (Path(path).suffix == ".index" or INDEX_FILE.describes(Path(path)))  # noqa: PTH113 (pathlib's raises on a long text)

    def save(self, path: str | PathLike[str]) -> None:
        """Write the index, whole or not at all, over any file of that name.

        It holds each candidate's id, title and address, and its words in the order in which they first occur.
        """
        check_writable(Path(path), force=True)
        candidates, kinds = self.candidates, {search: kind for kind, search in _SEARCHES.items()}
        labels = zip(candidates.ids, candidates.documents, strict=True)
        tree = {
            "lang": self.lang,
            "labels": Strings.of(json.dumps([_plain_id(each), own.title, own.url]) for each, own in labels),
            "texts": candidates.condition.stored(),
            "unreadable": list(map(_plain_id, self.unreadable)),
            "searches": {key: {"kind": kinds[type(each)], **vars(each)} for key, each in self.searches.items()},
        }
        INDEX_FILE.save(tree, Path(path))

    @classmethod
    def load(cls, path: str | PathLike[str]) -> Self:
        """Open a saved index by memory map. A damaged file, or one of another kind, raises `InputError`."""
        with INDEX_FILE.opened(Path(path)) as (_, archive):
            tree = INDEX_FILE.read(archive)
            lang, labels = tree["lang"], tree["labels"]
            candidates = Prepared(
                str(path), _Labels(labels, None), _Labels(labels, lang), TextCondition.restore(tree["texts"])
            )
            searches = {key: _SEARCHES[each.pop("kind")](**each) for key, each in tree["searches"].items()}
            return cls(lang, candidates, tree["unreadable"], searches)


@dataclass(frozen=True)
class _Labels(Sequence[Any]):
    """Each candidate's id, title and address, which are decoded only when they are asked for."""

    encoded: Strings
    lang: str | None  # None for the ids alone

    def __len__(self) -> int:
        return len(self.encoded)

    def __getitem__(self, at: Any) -> Any:
        identifier, title, url = json.loads(self.encoded[at])
        return identifier if self.lang is None else Document(str(identifier), self.lang, title=title, url=url)


def _plain_id(identifier: Any) -> Any:
    if not isinstance(
        plain := identifier.item() if isinstance(identifier, np.generic) else identifier, str | int | float
    ):
        raise InputError(f"An index can save ids that are strings or numbers, and not {identifier!r:.60}.")
    return plain
