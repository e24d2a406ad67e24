"""What `match`, `align` and `check` return. Ids are as they were given; those of a list are its positions."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any, Generic, TypeVar

from wikimatch.corpus.decisions import Decisions
from wikimatch.corpus.documents import Document
from wikimatch.matching.aligning.pair_map import PairMap
from wikimatch.matching.explanation import Link

Row = TypeVar("Row")


@dataclass(frozen=True, kw_only=True)
class Evidenced:
    documents: tuple[Document, Document] = field(repr=False)
    links: list[Link] = field(repr=False)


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


@dataclass(frozen=True, kw_only=True)
class Check:
    """The chances that a true pair scores this low (`p_value`), and an unrelated one this high.

    The adjusted ones allow for all the pairs that were checked with it. `rejected` goes by `p_value` itself.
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


@dataclass(frozen=True, kw_only=True)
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


@dataclass(frozen=True, kw_only=True)
class Checks(Results[Check]):
    """No p-value can be below `smallest_p` or `smallest_p_unrelated`, given the held-out `calibration_pairs`."""

    alpha: float
    adjustment: str
    calibration_pairs: int
    smallest_p: float
    smallest_p_unrelated: float


@dataclass(frozen=True, kw_only=True)
class Alignment(Results[Pair]):
    """`copies` maps each side's documents that stand for a group to the near-duplicates in it.

    `decisions` are those that were given. Their accepted pairs come first among the results.
    """

    unmatched: tuple[list[Any], list[Any]]
    copies: tuple[dict[Any, list[Any]], dict[Any, list[Any]]]
    estimated_partners: int
    self_taught_on: int | None
    decisions: Decisions = field(repr=False)
    map: PairMap = field(repr=False, compare=False)
