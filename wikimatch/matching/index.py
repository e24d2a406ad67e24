"""`Index`: candidates that are prepared once, and then searched many times."""

import json
import os
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from os import PathLike
from pathlib import Path
from typing import Any, Self

import numpy as np

from wikimatch.corpus.documents import Document
from wikimatch.features.text import TextCondition
from wikimatch.io.archives import Format, Strings
from wikimatch.io.files import check_writable
from wikimatch.matching.inputs import Direction
from wikimatch.matching.model import PairModel
from wikimatch.matching.results import Match
from wikimatch.matching.search import ExactSearch, Search, ShortlistSearch, build_search
from wikimatch.matching.sides import DocumentSet
from wikimatch.runtime.errors import InputError
from wikimatch.runtime.progress import Progress
from wikimatch.stats.neighbours import without_pairs
from wikimatch.words.bags import Bags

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
    def of(cls, read: DocumentSet, directions: Sequence[Direction], progress: Progress) -> Self:
        candidates = read.only_usable()
        searches = {
            each.model.checksum: build_search(each.scorer, candidates.condition, progress)
            for each in directions
            if len(candidates)
        }
        return cls(directions[0].sides[1].name, candidates, read.unusable_ids, searches)

    def __len__(self) -> int:
        return len(self.candidates)

    def __repr__(self) -> str:
        return f"<Index of {len(self):,} candidates in {self.lang}>"

    def check_built_with(self, models: Sequence[PairModel]) -> None:
        if not any(model.checksum in self.searches for model in models):
            raise InputError(
                f"The index of {self.candidates.name} was built with another model. Index the candidates again with this one."
            )

    def matches(self, direction: Direction, queries: DocumentSet, top: int, progress: Progress) -> list[Match]:
        candidates, model, lexicon = self.candidates, direction.model, direction.lexicon
        if not (len(queries) and len(candidates)):
            return []
        sides = queries.condition, candidates.condition
        rejected = model.rejected(*sides, direction.first_side)
        count = top + np.bincount(rejected[:, 0]).max(initial=0)
        found = without_pairs(self.searches[model.checksum].query(direction.scorer, *sides, count, progress), rejected)
        return [
            Match(
                query=queries.ids[i],
                rank=rank,
                candidate=candidates.ids[j],
                score=score,
                documents=(queries.documents[i], candidates.documents[j]),
                links=lexicon.links(sides[0].bags, i, sides[1].bags, j) if lexicon else [],
            )
            for i, row in enumerate(zip(*(part[:, :top].tolist() for part in found), strict=True))
            for rank, (j, score) in enumerate(zip(*row, strict=True), start=1)
            if score > -np.inf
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
            "bags": candidates.condition.bags.stored(),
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
                _Labels(labels, lambda identifier, *_: identifier),
                _Labels(labels, lambda identifier, title, url: Document(str(identifier), lang, title=title, url=url)),
                TextCondition(lang, Bags.restore(tree["bags"]), None),
                np.ones(len(labels), bool),
            )
            searches = {key: _SEARCHES[each.pop("kind")](**each) for key, each in tree["searches"].items()}
            return cls(lang, candidates, tree["unreadable"], searches)


@dataclass(frozen=True)
class _Labels(Sequence[Any]):
    """Each candidate's id, title and address, which are decoded only when they are asked for."""

    encoded: Strings
    make: Callable[..., Any]

    def __len__(self) -> int:
        return len(self.encoded)

    def __getitem__(self, at: Any) -> Any:
        return self.make(*json.loads(self.encoded[at]))


def _plain_id(identifier: Any) -> Any:
    if not isinstance(
        plain := identifier.item() if isinstance(identifier, np.generic) else identifier, str | int | float
    ):
        raise InputError(f"An index can save ids that are strings or numbers, and not {identifier!r:.60}.")
    return plain
