"""What `match`, `align` and `check` return. Ids are as they were given; those of a list are its positions."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any, Generic, NamedTuple, TypeVar

import numpy as np

from wikimatch.corpus.decisions import Decisions
from wikimatch.corpus.documents import Document
from wikimatch.features.conditions import Condition
from wikimatch.matching.scorer import Scorer
from wikimatch.matching.word_comparison import Link, described
from wikimatch.runtime.arrays import Floats
from wikimatch.runtime.errors import InputError
from wikimatch.sentences.aligning import SentencePair, sentence_pairs
from wikimatch.stats.products import unit_rows

Row = TypeVar("Row")

_WORDS = ("shared_words", "associated_words")
_ROWS_SHOWN, _ANCHORS = 5, 300


@dataclass(frozen=True)
class PairMap:
    """A flat map with a place for both documents of each pair. Position i of `left` is paired with i of `right`."""

    scorer: Scorer | None  # None only if a side is empty
    left: Condition
    right: Condition

    def coordinates(self) -> Floats:
        """Shape (pairs, 2 sides, 2 axes), within ±1.

        A document's scores against the other halves of some pairs mean the same in either language, so they
        are a common space. The axes are its first two principal components.
        """
        from sklearn.decomposition import PCA  # slow to import

        if (n := len(self.left)) < 3 or self.scorer is None:
            return np.zeros((n, 2, 2))
        anchors = np.sort(np.random.default_rng(0).permutation(n)[:_ANCHORS])
        sides = []
        for scores in (
            self.scorer.score_matrix(self.left, self.right.take(anchors)),
            self.scorer.reversed().score_matrix(self.right, self.left.take(anchors)),
        ):
            # An anchor's own high score would give it an axis to itself.
            scores = np.minimum(scores, np.quantile(scores, 0.9, axis=1, keepdims=True))
            scores -= scores.mean(axis=1, keepdims=True)
            sides.append(unit_rows(scores - scores.mean(axis=0)))
        if not (profiles := np.vstack(sides)).any():
            return np.zeros((n, 2, 2))
        points = PCA(2, random_state=0).fit_transform(profiles)
        return np.stack(np.split(points / np.abs(points).max(), 2), axis=1)


@dataclass(frozen=True, kw_only=True)
class Evidenced:
    documents: tuple[Document, Document] = field(repr=False)
    links: list[Link] = field(repr=False)

    def words_and_titles(self, first: str, second: str) -> dict[str, str]:
        return {
            f"{first}_title": self.documents[0].title or "",
            f"{second}_title": self.documents[1].title or "",
            "shared_words": described(self.links, shared=True),
            "associated_words": described(self.links, shared=False),
        }


@dataclass(frozen=True, kw_only=True)
class Match(Evidenced):
    query: Any
    rank: int
    candidate: Any
    score: float


@dataclass(frozen=True, kw_only=True)
class Pair(Evidenced):
    left: Any
    right: Any
    probability: float
    accepted: bool = False  # by a person


class Unpaired(NamedTuple):
    """A document with no pair, and why. `other` is its best candidate, or the document that it is a copy of."""

    side: str
    id: Any
    reason: str
    other: Any
    detail: str
    title: str
    url: str


@dataclass(frozen=True, kw_only=True)
class Check:
    """The chances that a true pair scores this low (`p_value`), and an unrelated one this high.

    The adjusted ones allow for all the pairs that were checked with it. `rejected` goes by `p_value` itself.
    A p-value that could not be trusted is NaN, and `reason` says why.
    """

    first: Any
    second: Any
    score: float
    p_value: float
    p_unrelated: float
    p_value_adjusted: float
    p_unrelated_adjusted: float
    smallest_p: float
    alpha: float
    rejected: bool
    in_training: tuple[bool, bool]
    reason: str = ""


@dataclass(frozen=True, kw_only=True, repr=False)
class Results(Generic[Row]):
    """Reads like the list `results`. `unreadable` holds each side's ids that were empty or in another language."""

    results: list[Row]
    langs: tuple[str, str]
    guessed_langs: bool
    unreadable: tuple[list[Any], list[Any]]
    has_text: bool = True

    def __iter__(self) -> Iterator[Row]:
        return iter(self.results)

    def __len__(self) -> int:
        return len(self.results)

    def __getitem__(self, position: int) -> Row:
        return self.results[position]

    def __repr__(self) -> str:
        lines = [
            f"{type(self).__name__}: {len(self):,} row{'s' * (len(self) != 1)}, {' and '.join(self.langs)}",
            *map(repr, self.results[:_ROWS_SHOWN]),
        ]
        return "\n  ".join(lines + ["… to_frame() has them all"] * (len(self) > _ROWS_SHOWN))

    def to_frame(self) -> Any:
        """A pandas data frame with the columns of the command's CSV file, unrounded. It needs pandas."""
        try:
            import pandas
        except ImportError:
            raise InputError("to_frame needs pandas: pip install pandas") from None
        return pandas.DataFrame(self.rows(), columns=self.columns)

    @property
    def columns(self) -> list[str]:
        return ["query", "rank", "candidate", "score"] + ["query_title", "candidate_title", *_WORDS] * self.has_text

    def rows(self) -> list[list[Any]]:
        columns = self.columns
        return [[cells[name] for name in columns] for cells in map(self._cells, self.results)]

    def _cells(self, row: Any) -> dict[str, Any]:
        return vars(row) | row.words_and_titles("query", "candidate")


@dataclass(frozen=True, kw_only=True, repr=False)
class Checks(Results[Check]):
    """No p-value can be below `smallest_p` or `smallest_p_unrelated`, given the held-out `calibration_pairs`."""

    alpha: float
    adjustment: str
    calibration_pairs: int
    smallest_p: float
    smallest_p_unrelated: float

    @property
    def columns(self) -> list[str]:
        p_values = ["p_value", "p_unrelated"]
        return [
            "first",
            "second",
            "score",
            *p_values,
            "rejected",
            "in_training",
            *(f"{p}_adjusted" for p in p_values),
            "reason",
        ]

    def _cells(self, row: Check) -> dict[str, Any]:
        return vars(row) | {"in_training": any(row.in_training)}


@dataclass(frozen=True, kw_only=True, repr=False)
class Alignment(Results[Pair]):
    """`copies` maps each side's documents that stand for a group to the near-duplicates in it.

    `partners_at_least` is true where the evidence is weak, so that `estimated_partners` is only a lower bound.
    `decisions` are those that were given. Their accepted pairs come first among the results.
    `dictionary` says which was used, if any. `languages` has each side's code, as stated or as identified.
    `unpaired` accounts for every document that is in no pair. `suggestions` are the likeliest pairs below the
    precision. `documents` and their best `candidates` are by side and id.
    """

    unmatched: tuple[list[Any], list[Any]]
    copies: tuple[dict[Any, list[Any]], dict[Any, list[Any]]]
    estimated_partners: int
    partners_at_least: bool = False
    self_taught_on: int | None
    dictionary: str | None = None
    languages: tuple[str | None, ...] = ()
    unpaired: list[Unpaired] = field(default_factory=list)
    suggestions: list[Pair] = field(default_factory=list)
    documents: tuple[Mapping[Any, Document], ...] = ({}, {})
    candidates: tuple[Mapping[Any, list[Any]], ...] = ({}, {})
    translations: Any = field(default=None, compare=False)  # the word table's matrix, from left to right
    decisions: Decisions = field(repr=False)
    map: PairMap = field(repr=False, compare=False)

    @property
    def columns(self) -> list[str]:
        titles, copies, urls = ([f"left_{each}", f"right_{each}"] for each in ("title", "copies", "url"))
        return ["left", "right", "probability", *titles, *_WORDS, *copies, *urls, "accepted"]

    def sentence_pairs(self) -> list[SentencePair]:
        """Those of the paired documents, less the untranslated, the repeated and the doubtful."""
        self.check_has_running_text()
        texts = [[pair.documents[side].text or "" for pair in self] for side in (0, 1)]
        langs = [lang or "" for lang in self.languages]
        return sentence_pairs([(pair.left, pair.right) for pair in self], texts, langs, self.translations)

    def check_has_running_text(self) -> None:
        if not self.has_text or any(each.counts and not each.text for pair in self for each in pair.documents):
            raise InputError("There is no text to export: these documents are word counts, or not text at all.")

    def _cells(self, row: Pair) -> dict[str, Any]:
        cells = vars(row) | row.words_and_titles("left", "right")
        for side, copies, document in zip(("left", "right"), self.copies, row.documents, strict=True):
            cells[f"{side}_copies"] = "; ".join(map(str, copies.get(cells[side], ())))
            cells[f"{side}_url"] = document.url or ""
        return cells
