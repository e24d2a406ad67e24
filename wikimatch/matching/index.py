"""`Index`: candidates that are prepared once, and then searched many times."""

import json
import os
from collections.abc import Sequence
from dataclasses import dataclass
from os import PathLike
from pathlib import Path
from typing import Any, Self

import numpy as np

from wikimatch.alignment.classifier import reranker_features
from wikimatch.corpus.documents import Document
from wikimatch.features.text import TextCondition
from wikimatch.io.archives import Format, Strings
from wikimatch.io.files import check_writable
from wikimatch.matching.inputs import Direction
from wikimatch.matching.model import PairModel
from wikimatch.matching.results import Match
from wikimatch.matching.search import ExactSearch, Search, ShortlistSearch, build_search
from wikimatch.matching.sides import DocumentSet
from wikimatch.matching.word_comparison import PairComparer
from wikimatch.runtime.errors import InputError
from wikimatch.runtime.progress import Progress
from wikimatch.stats.neighbours import best_in_rows, without_pairs

INDEX_FILE = Format("index", version=1, made_by="index", memory_mapped=True)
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
    candidates: DocumentSet
    unreadable: list[Any]
    searches: dict[str, Search]  # by the checksum of each pair of languages that the model has for them

    @classmethod
    def of(
        cls, candidates: DocumentSet, unreadable: list[Any], directions: Sequence[Direction], progress: Progress
    ) -> Self:
        searches = {
            each.model.checksum: build_search(each.scorer, candidates.condition, progress)
            for each in directions
            if len(candidates)
        }
        return cls(directions[0].sides[1].name, candidates, unreadable, searches)

    def __len__(self) -> int:
        return len(self.candidates)

    def __repr__(self) -> str:
        return f"<Index of {len(self):,} candidates in {self.lang}>"

    def check_built_with(self, models: Sequence[PairModel]) -> None:
        if not any(model.checksum in self.searches for model in models):
            raise InputError("The index was built with another model. Index the candidates again with this one.")

    def matches(self, direction: Direction, queries: DocumentSet, top: int, progress: Progress) -> list[Match]:
        """The best candidates by the score, reordered by the reranker if the model has one."""
        candidates, model = self.candidates, direction.model
        if not (len(queries) and len(candidates)):
            return []
        sides, count = (
            (queries.condition, candidates.condition),
            max(top, model.reranker.depth) if model.reranker else top,
        )
        rejected = model.rejected(*sides, direction.first_side)
        found = self.searches[model.checksum].query(
            direction.scorer, *sides, count + np.bincount(rejected[:, 0]).max(initial=0), progress
        )
        found = without_pairs(found, rejected)
        positions, scores = found.positions[:, :count], found.scores[:, :count].copy()
        comparer = model.table and PairComparer(model.table, sides[0].bags, sides[1].bags, direction.first_side)
        if comparer and model.reranker:
            at = np.nonzero(np.isfinite(scores))
            scores[at] = model.reranker.scores(reranker_features(scores[at], comparer.features(at[0], positions[at])))
        positions, scores = best_in_rows(scores, top, positions)
        rows, ranks = np.nonzero(np.isfinite(scores))
        columns = positions[rows, ranks]
        links = comparer.links(rows, columns) if comparer else [[] for _ in rows]
        return [
            Match(
                query=queries.ids[i],
                rank=rank + 1,
                candidate=candidates.ids[j],
                score=float(scores[i, rank]),
                documents=(queries.documents[i], candidates.documents[j]),
                links=own,
            )
            for i, rank, j, own in zip(rows.tolist(), ranks.tolist(), columns.tolist(), links, strict=True)
        ]

    @staticmethod
    def is_named_by(path: str | PathLike[str]) -> bool:
        """Whether this is the path of an index, even a damaged one, and not a text or a file of documents."""
        return os.path.isfile(path) and (Path(path).suffix == ".index" or INDEX_FILE.describes(Path(path)))  # noqa: PTH113 (pathlib's raises on a long text)

    def save(self, path: str | PathLike[str]) -> None:
        """Write the index, whole or not at all, over any file of that name.

        It holds each candidate's id, title, address and words, but no running text.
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
            candidates = DocumentSet(
                str(path),
                _Labels(labels, None),
                _Labels(labels, lang),
                TextCondition.restore(tree["texts"]),
                np.ones(len(labels), bool),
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
