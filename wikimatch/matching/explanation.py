"""The words that tie two documents together."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import NamedTuple, Self

import numpy as np
from scipy import sparse
from sklearn.utils import gen_batches

from wikimatch.words.bags import Bags
from wikimatch.words.spellings import consonants, in_latin
from wikimatch.words.tfidf import max_df

_SHOWN = 6
_LEAST_ASSOCIATION = 0.3
_MOST_PAIRS, _WORDS_AT_ONCE = 10_000, 2000


class Link(NamedTuple):
    """A word of each document, and whether they are spelt alike or were learned to go together."""

    first: str
    second: str
    shared: bool


@dataclass(frozen=True)
class Lexicon:
    """Words that occur in the same training pairs, and how rare each side's words are."""

    sides: Sequence[Bags]
    associated: dict[str, str]  # from the first side to the second

    @classmethod
    def of(cls, sides: Sequence[Bags]) -> Self:
        """From paired documents."""
        first, second = ((side.matrix()[:_MOST_PAIRS] > 0).astype(np.float32) for side in sides)
        words, others = (side.vocabulary.words for side in sides)
        return cls(sides, {words[a]: others[b] for a, b in _strongest_links(first, second, first.shape[0])})

    @cached_property
    def reversed(self) -> "Lexicon":
        return Lexicon(self.sides[::-1], {b: a for a, b in self.associated.items()})

    @property
    def n_pairs(self) -> int:
        return max(map(len, self.sides))

    @cached_property
    def frequencies(self) -> list[dict[str, int]]:
        """The document frequencies of each side's words, where they are above 1."""
        counts = [side.document_frequencies() for side in self.sides]
        return [
            {side.vocabulary.words[column]: int(own[column]) for column in np.flatnonzero(own > 1).tolist()}
            for side, own in zip(self.sides, counts, strict=True)
        ]

    def links(self, one: Bags, i: int, other: Bags, j: int) -> list[Link]:
        """The rarest few of each kind, between document i of one side and document j of the other."""
        first, second, limit = one.words_of(i), other.words_of(j), max_df(self.n_pairs, 2)
        others = {word for word in second if self.frequencies[1].get(word, 1) <= limit}
        by_spelling = {key: word for word in sorted(others) for key in _spellings(word)}
        found: dict[str, Link] = {}
        for frequency, word in sorted((self.frequencies[0].get(word, 1), word) for word in first):
            if frequency > limit:
                break
            alike = word if word in others else next(filter(None, map(by_spelling.get, _spellings(word))), None)
            if alike and (len(word) > 2 or not word.isascii() or word.isdigit()):
                found.setdefault(alike, Link(word, alike, True))
            elif (partner := self.associated.get(word, "")) in others:
                found.setdefault(partner, Link(word, partner, False))
        return [
            link
            for shared in (True, False)
            for link in [each for each in found.values() if each.shared == shared][:_SHOWN]
        ]


@lru_cache(maxsize=1 << 18)
def _spellings(word: str) -> tuple[str, ...]:
    [latin], [skeleton] = in_latin([word]), consonants([word])
    if latin.isdigit():
        return (latin,)
    return (latin[:6], *([f"-{skeleton[:6]}"] if len(skeleton) > 3 else [])) if latin else ()


def _strongest_links(first: sparse.csr_matrix, second: sparse.csr_matrix, n: int) -> list[tuple[int, int]]:
    """Words of the two sides that occur in nearly the same pairs."""
    counts, other_counts = (np.asarray(each.sum(axis=0)).ravel() for each in (first, second))
    usable, other_usable = (np.flatnonzero((each > 1) & (each <= max_df(n, 2))) for each in (counts, other_counts))
    if not (len(usable) and len(other_usable)):
        return []
    by_word, second = first[:, usable].T.tocsr(), second[:, other_usable]
    links: list[tuple[float, int, int]] = []
    for block in gen_batches(len(usable), _WORDS_AT_ONCE):
        together = by_word[block] @ second
        rows = np.repeat(usable[block], np.diff(together.indptr))
        # Less one, since any two rare words can meet once.
        together.data = (together.data - 1) / np.sqrt(counts[rows] * other_counts[other_usable[together.indices]])
        together.data[together.data < _LEAST_ASSOCIATION] = 0
        together.eliminate_zeros()
        strong = together.tocoo()
        links += zip(-strong.data, usable[block][strong.row].tolist(), other_usable[strong.col].tolist(), strict=True)
    # Strongest first, and each word once, so that a word does not claim its partner's companions.
    partners: dict[int, int] = {}
    taken = set()
    for _, word, other in sorted(links):
        if word not in partners and other not in taken:
            partners[word] = other
            taken.add(other)
    return list(partners.items())


def described(links: Sequence[Link], *, shared: bool) -> str:
    mark = "≈" if shared else "→"
    return ", ".join(a if a == b else f"{a}{mark}{b}" for a, b, kind in links if kind == shared)
