"""What a reranker compares in one proposed pair, word by word.

A score adds up what two documents share, and near neighbours share a lot. What tells Jodhpur from Jaipur is
what one names and the other does not, and whether a shared name is the subject of both.
"""

import re
from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple, Self

import numpy as np
from rapidfuzz.distance import Indel
from rapidfuzz.process import cdist

from wikimatch.features.text import TextCondition
from wikimatch.matching.explanation import Lexicon
from wikimatch.runtime.arrays import Bools, Floats, Integers
from wikimatch.stats.mixture import Null
from wikimatch.stats.pairing import Reranker
from wikimatch.words.spellings import consonants, in_latin
from wikimatch.words.tfidf import idf, max_df
from wikimatch.words.tokens import tokenize

_WORDS_READ = 300
_MOST_FOR_IDF = 20_000
_CLAUSE_END = re.compile(r"[,(;:.\n،؛，、。]")
_LONGEST_SUBJECT = 8
_LAST_LATIN_LETTER = "\u024f"
_ASSOCIATED = 0.9


def idf_sample(condition: TextCondition, seed: int = 0) -> TextCondition:
    return condition.take(np.random.default_rng(seed).permutation(len(condition))[:_MOST_FOR_IDF])


class Words(NamedTuple):
    """The distinct words of a text that are not common, in order. `places` count from the first of them."""

    written: list[str]
    latin: list[str]
    skeletons: list[str]
    places: Integers
    idfs: Floats  # up to 1
    is_latin: Bools
    is_number: Bools
    is_subject: Bools
    is_name: Bools  # the other language has it too, so a partner would spell it the same


@dataclass(frozen=True)
class WordReader:
    condition: TextCondition
    frequencies: dict[str, int]
    n_documents: int

    @classmethod
    def of(cls, condition: TextCondition, lexicon: Lexicon, side: int) -> Self:
        """A model's counts join the collection's own, which may be too few to show what is common."""
        bags = idf_sample(condition).bags.pruned()
        frequencies = dict(zip(bags.vocabulary.words, bags.document_frequencies().tolist(), strict=True))
        if not lexicon.associated:
            return cls(condition, frequencies, len(bags))
        for word, count in lexicon.frequencies[side].items():
            frequencies[word] = frequencies.get(word, 0) + count
        return cls(condition, frequencies, len(bags) + lexicon.n_pairs)

    @property
    def is_latin(self) -> bool:
        in_it = sum(count for word, count in self.frequencies.items() if word[0] <= _LAST_LATIN_LETTER)
        return 2 * in_it > sum(self.frequencies.values())

    def words(self, position: int, other_language: set[str]) -> Words:
        bags, text = self.condition.bags, (self.condition.texts or [])[position].lstrip()
        places = {
            word: place
            for word, place in zip(
                bags.words_of(position), bags.positions[bags.entries(position)].tolist(), strict=True
            )
            if place < _WORDS_READ and self.frequencies.get(word, 0) <= max_df(self.n_documents)
        }
        written, starts = list(places), np.fromiter(places.values(), int)
        latin, counts = in_latin(written), np.array([self.frequencies.get(word, 1) for word in written])
        is_number = np.array([word.isdigit() for word in written], bool)
        # The subject runs to the end of the first clause, or to two common words in a row, such as "is a".
        end = min(len(tokenize(_CLAUSE_END.split(text[:300], 1)[0], "")), _LONGEST_SUBJECT)
        end = min([end, *(before + 1 for before, after in pairwise(starts[:_LONGEST_SUBJECT]) if after - before > 2)])
        return Words(
            written,
            latin,
            consonants(latin),
            starts - starts[:1],
            idf(counts - 1, self.n_documents + 1) / idf(0, self.n_documents + 1),
            np.array([word[0] <= _LAST_LATIN_LETTER for word in written], bool),
            is_number,
            (starts < end) | (starts == starts[:1]),
            np.array([word in other_language for word in latin], bool),
        )


def likeness(first: Words, second: Words, associated: dict[str, str]) -> Floats:
    """From 0 to 1 for each two words: by their letters, across scripts by their consonants, and numbers exactly."""
    letters = cdist(first.latin, second.latin, scorer=Indel.normalized_similarity)
    alike = np.clip((letters - 0.6) / 0.35, 0, 1)
    if (across := first.is_latin[:, None] != second.is_latin).any():
        sounds = cdist(first.skeletons, second.skeletons, scorer=Indel.normalized_similarity)
        # Two or three consonants agree by chance.
        lengths = np.minimum.outer(list(map(len, first.skeletons)), list(map(len, second.skeletons)))
        alike = np.maximum(alike, across * np.clip(4 * sounds - 3, 0, 1) * np.clip((lengths - 1.5) / 2.5, 0, 1))
    alike = np.where(first.is_number[:, None] | second.is_number, letters == 1, alike)
    columns = {word: column for column, word in enumerate(second.written)}
    for row, word in enumerate(first.written):
        if (column := columns.get(associated.get(word, ""))) is not None:
            alike[row, column] = max(alike[row, column], _ASSOCIATED)
    return alike


class PairFeatures(NamedTuple):
    openings_agree: float
    words_shared: float
    names_missing: float
    subject_missing: float
    subject_moved: float
    numbers_disagree: float


# Log odds, as `benchmarks.reranker` fits them on the training parts of the benchmark corpora.
WEIGHTS = PairFeatures(9.8, 1.3, -1.0, -1.55, -1.65, -0.6)
MARGIN_WEIGHT = 0.86
# False pairs' strengths. They spread more where few documents show which words are rare, and which are names.
_FALSE_MEDIAN = 0.25
_DOCUMENTS, _FALSE_SPREADS = (500, 1500), (2.5, 2.0)

_LARGE_MARGIN = 3


class PairComparer:
    """Between two collections of running text."""

    def __init__(self, first: TextCondition, second: TextCondition, lexicon: Lexicon) -> None:
        self._sides = WordReader.of(first, lexicon, 0), WordReader.of(second, lexicon, 1)
        self._languages = [set(in_latin(list(side.frequencies))) for side in self._sides]
        self._associated = lexicon.associated
        self._seen: dict[tuple[int, int], PairFeatures] = {}

    @property
    def null(self) -> Null:
        spread = float(np.interp(min(side.n_documents for side in self._sides), _DOCUMENTS, _FALSE_SPREADS))
        if self._sides[0].is_latin != self._sides[1].is_latin:  # few words are alike by chance
            spread = min(_FALSE_SPREADS)
        return Null(_FALSE_MEDIAN, spread, least_spread=spread)

    def compare(self, first: int, second: int) -> PairFeatures:
        if (first, second) not in self._seen:
            one, other = (
                self._sides[0].words(first, self._languages[1]),
                self._sides[1].words(second, self._languages[0]),
            )
            self._seen[first, second] = _compared(one, other, self._associated)
        return self._seen[first, second]

    def features(self, first: Integers, second: Integers, margins: Floats) -> Floats:
        """A row a pair. Large margins count for less: among long texts, near neighbours have them too."""
        signs = np.reshape(list(map(self.compare, first.tolist(), second.tolist())), (-1, len(WEIGHTS)))
        return np.c_[signs, _LARGE_MARGIN * np.arcsinh(margins / _LARGE_MARGIN)]

    def strengths(self, first: Integers, second: Integers, margins: Floats) -> Floats:
        return self.features(first, second, margins) @ [*WEIGHTS, MARGIN_WEIGHT]


def reranker(first: TextCondition, second: TextCondition, lexicon: Lexicon) -> Reranker | None:
    """None where there is no running text to compare."""
    if not (all(first.texts or [""]) and all(second.texts or [""])):
        return None
    comparer = PairComparer(first, second, lexicon)
    return Reranker(comparer.strengths, comparer.null)


def _compared(first: Words, second: Words, associated: dict[str, str]) -> PairFeatures:
    """Take the worse of the two directions. For numbers take the better, since a short text omits many."""
    if not (first.written and second.written):
        return PairFeatures(0, 0, 0, 1, 0, 0)
    alike = likeness(first, second, associated)
    one, other = _one_way(first, second, alike), _one_way(second, first, alike.T)
    return PairFeatures(
        openings_agree=min(one.openings_agree, other.openings_agree),
        words_shared=min(one.words_shared, other.words_shared),
        names_missing=one.names_missing + other.names_missing,
        subject_missing=max(one.subject_missing, other.subject_missing),
        subject_moved=max(one.subject_moved, other.subject_moved),
        numbers_disagree=min(one.numbers_disagree, other.numbers_disagree),
    )


def _one_way(own: Words, other: Words, alike: Floats) -> PairFeatures:
    found, idfs = alike.max(axis=1), own.idfs
    early, names = idfs / (1 + own.places / 4), idfs * own.is_name
    found_early = (alike / (1 + other.places / 10)).max(axis=1)
    found_first = (alike * 0.85**other.places).max(axis=1)
    return PairFeatures(
        openings_agree=found_early @ early / early.sum(),
        words_shared=np.sqrt(found @ idfs),
        names_missing=(1 - found) @ (names * ~own.is_number / (1 + np.arange(len(found)) / 3)),
        subject_missing=1 - alike[own.is_subject][:, other.is_subject].max(axis=1).min(),
        subject_moved=(found - found_first) @ (idfs * 0.6**own.places),
        numbers_disagree=np.sqrt((1 - found) @ (idfs * own.is_number)),
    )
