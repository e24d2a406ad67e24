"""The words that tell what a text is about, and how alike those of two texts are."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple, Self

import numpy as np
from rapidfuzz.distance import Indel
from rapidfuzz.process import cdist

from wikimatch.features.bags import Bags
from wikimatch.features.text import TextCondition
from wikimatch.matching.explanation import Lexicon
from wikimatch.runtime.arrays import Bools, Floats, Integers
from wikimatch.words.spellings import consonants, in_latin
from wikimatch.words.tokens import tokenize

_WORDS_READ, _CHARACTERS_READ = 300, 3000
_MOST_FOR_RARITY = 20_000
_COMMONEST_SHARE = 0.15
_CLAUSE_END = re.compile(r"[,(;:.\n،؛，、。]")
_LONGEST_SUBJECT = 8
_LAST_LATIN_LETTER = "\u024f"
_ASSOCIATED = 0.9


def sample_for_rarity(bags: Bags, random: np.random.Generator) -> Bags:
    return bags.take(random.permutation(len(bags))[:_MOST_FOR_RARITY]).pruned()


class Words(NamedTuple):
    """The distinct words of a text that are not common, in order. `places` count from the first of them."""

    written: list[str]
    latin: list[str]
    skeletons: list[str]
    places: Integers
    rarities: Floats  # up to 1
    is_latin: Bools
    is_number: Bools
    is_subject: Bools
    is_name: Bools  # the other language has it too, so a partner would spell it the same


@dataclass(frozen=True)
class WordReader:
    texts: Sequence[str]
    frequencies: dict[str, int]
    n_documents: int

    @classmethod
    def of(cls, condition: TextCondition, lexicon: Lexicon, side: int) -> Self:
        """A model's counts join the collection's own, which may be too few to show what is common."""
        bags = sample_for_rarity(condition.bags, np.random.default_rng(0))
        frequencies = dict(zip(bags.vocabulary.words, bags.counts.getnnz(axis=0).tolist(), strict=True))
        if not lexicon.associated:
            return cls(condition.texts, frequencies, len(bags))
        for word, count in lexicon.frequencies[side].items():
            frequencies[word] = frequencies.get(word, 0) + count
        return cls(condition.texts, frequencies, len(bags) + lexicon.n_pairs)

    @property
    def is_latin(self) -> bool:
        in_it = sum(count for word, count in self.frequencies.items() if word[0] <= _LAST_LATIN_LETTER)
        return 2 * in_it > sum(self.frequencies.values())

    def words(self, position: int, other_language: set[str]) -> Words:
        text = self.texts[position].lstrip()[:_CHARACTERS_READ]
        places: dict[str, int] = {}
        for place, word in enumerate(tokenize(text, "")[:_WORDS_READ]):
            if self.frequencies.get(word, 0) <= _COMMONEST_SHARE * self.n_documents + 3:
                places.setdefault(word, place)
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
            np.log((self.n_documents + 2) / counts) / np.log(self.n_documents + 2),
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
