"""Which words translate each other on one site, learned from its pairs of sentences.

The aligner needs sentences to be in order, or in a whole section that has moved. These links need no order, so they
give a second opinion on a sentence that it left alone.
"""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from math import fsum, log
from typing import Self

from wikimatch.words.tokens import tokenize

# Two words are linked if they share this many pairs of sentences, and their Dice coefficient is at least this.
_MIN_SHARED_PAIRS = 2
_MIN_DICE = 0.2


def words_of(text: str) -> set[str]:
    return set(tokenize(text, ""))


@dataclass(frozen=True)
class WordLinks:
    """The links from the words of one language to those of another. Every word is also linked to itself.

    `frequencies` has the number of pairs in which each word of the first language stands, out of `n_pairs`.
    """

    partners: dict[str, set[str]]
    frequencies: Counter[str]
    n_pairs: int

    @classmethod
    def both_ways(cls, pairs: Iterable[tuple[str, str]]) -> tuple[Self, Self]:
        """Return the links from the first text of each pair to the second, and those from the second to the first."""
        distinct_pairs = set(pairs)
        firsts = [words_of(first) for first, _ in distinct_pairs]
        seconds = [words_of(second) for _, second in distinct_pairs]
        forward, backward = defaultdict(set), defaultdict(set)
        for first_word, second_word in _linked_words(firsts, seconds):
            forward[first_word].add(second_word)
            backward[second_word].add(first_word)
        return (
            cls(dict(forward), _frequencies(firsts), len(distinct_pairs)),
            cls(dict(backward), _frequencies(seconds), len(distinct_pairs)),
        )

    def found(self, words: set[str], other_words: set[str]) -> set[str]:
        """Return the words that have a partner among `other_words`."""
        return {
            word for word in words if word in other_words or not other_words.isdisjoint(self.partners.get(word, ()))
        }

    def known(self, words: set[str]) -> set[str]:
        """Return the words that have a partner, so that it means something if none is found."""
        return {word for word in words if word in self.partners}

    def share_found(self, words: set[str], other_words: set[str]) -> float:
        """Return the share of the words that have a partner among `other_words`. Rare words count for more."""
        found = self.found(words, other_words)
        return self._weight(found) / self._weight(words) if found else 0.0

    def _weight(self, words: set[str]) -> float:
        """Return the sum of the words' inverse document frequencies."""
        return fsum(log((self.n_pairs + 2) / (self.frequencies[word] + 1)) for word in words)


def _frequencies(sentences: Sequence[set[str]]) -> Counter[str]:
    return Counter(word for words in sentences for word in words)


def _linked_words(firsts: Sequence[set[str]], seconds: Sequence[set[str]]) -> list[tuple[str, str]]:
    """Return the pairs of words that often stand in the two halves of one pair of sentences."""
    if not any(firsts) or not any(seconds):
        return []
    from sklearn.feature_extraction.text import CountVectorizer  # It is slow to import.

    first_counter, second_counter = CountVectorizer(analyzer=list), CountVectorizer(analyzer=list)
    in_first = first_counter.fit_transform(firsts)
    in_second = second_counter.fit_transform(seconds)
    shared = (in_first.T @ in_second).tocoo()
    totals = in_first.sum(axis=0).A1[shared.row] + in_second.sum(axis=0).A1[shared.col]
    is_linked = (shared.data >= _MIN_SHARED_PAIRS) & (2 * shared.data / totals >= _MIN_DICE)
    first_words = first_counter.get_feature_names_out()[shared.row[is_linked]]
    second_words = second_counter.get_feature_names_out()[shared.col[is_linked]]
    return list(zip(first_words, second_words, strict=True))
