"""What `match` and `check` return. Ids are as they were given; those of a list are its positions."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any, Generic, TypeVar

from wikimatch.corpus.documents import Document
from wikimatch.matching.evidence.links import shared_links
from wikimatch.matching.scorer import Scorer
from wikimatch.matching.word_comparison import Link, described
from wikimatch.preparation.prepare import Prepared
from wikimatch.runtime.arrays import Integers
from wikimatch.runtime.errors import InputError

Row = TypeVar("Row")

WORD_COLUMNS = ("shared_words", "associated_words")
_ROWS_SHOWN = 5
_LINKS_SHOWN = 6


@dataclass(frozen=True, kw_only=True)
class Evidenced:
    """Two documents, and what ties them together.

    `links` are pairs of words. `shared_links` name the documents that both are linked with, and shared references.
    """

    documents: tuple[Document, Document] = field(repr=False)
    links: list[Link] = field(repr=False)
    shared_links: list[str] = field(default_factory=list, repr=False)

    def words_and_titles(self, first: str, second: str) -> dict[str, str]:
        return {
            f"{first}_title": self.documents[0].shown_title,
            f"{second}_title": self.documents[1].shown_title,
            "shared_words": described(self.links, shared=True),
            "associated_words": described(self.links, shared=False),
            "shared_links": "; ".join(self.shared_links),
        }


def data_frame(rows: list[list[Any]], columns: list[str]) -> Any:
    """Return the rows as a pandas data frame, or raise an error that says how to install pandas."""
    try:
        import pandas
    except ImportError:
        raise InputError("to_frame needs pandas: pip install pandas") from None
    return pandas.DataFrame(rows, columns=columns)


def named_links(scorer: Scorer | None, sides: Sequence[Prepared], rows: Integers, columns: Integers) -> list[list[str]]:
    """Return the most telling links that each pair shares. A linked document is named by its title, or else its id."""
    if scorer is None or not any(piece.reads_links for piece in scorer.evidence):
        return [[] for _ in rows]
    first, second = sides[0].condition.take(rows), sides[1].condition.take(columns)
    documents = sides[0].documents
    titles = {key: document.title or document.id for document in documents for key in (document.wikidata, document.id)}
    return [
        [titles.get(key) or key if is_id else key for key, is_id in items[:_LINKS_SHOWN]]
        for items in shared_links(scorer.evidence, scorer.sides, first, second)
    ]


@dataclass(frozen=True, kw_only=True)
class Match(Evidenced):
    query: Any
    rank: int
    candidate: Any
    score: float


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
class ResultList(ABC, Generic[Row]):
    """Reads like the list `results`, and gives the rows that the command writes."""

    results: list[Row]
    langs: Sequence[str]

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
        return data_frame(self.rows(), self.columns)

    def rows(self) -> list[list[Any]]:
        columns = self.columns
        return [[cells[name] for name in columns] for cells in map(self._cells, self.results)]

    @property
    @abstractmethod
    def columns(self) -> list[str]:
        """The names of the columns."""

    @abstractmethod
    def _cells(self, row: Any) -> dict[str, Any]:
        """Return one result's cells, by the names of their columns."""


@dataclass(frozen=True, kw_only=True, repr=False)
class Results(ResultList[Row]):
    """Results between two sides. `unreadable` holds each side's ids that were empty or in another language."""

    langs: tuple[str, str]
    guessed_langs: bool
    unreadable: tuple[list[Any], list[Any]]
    has_text: bool = True

    @property
    def columns(self) -> list[str]:
        columns = ["query", "rank", "candidate", "score"]
        if self.has_text:
            columns += ["query_title", "candidate_title", *WORD_COLUMNS]
        return columns + self._link_columns

    @property
    def _link_columns(self) -> list[str]:
        """The column of shared links, which is there only if some row has any."""
        return ["shared_links"] if any(getattr(row, "shared_links", None) for row in self.results) else []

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
