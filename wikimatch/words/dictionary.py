"""A dictionary: the word translations and spellings that a list of phrases and their translations teaches."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Self

import numpy as np
from scipy import sparse

from wikimatch.io.archives import Format
from wikimatch.runtime.arrays import Bools
from wikimatch.stats.products import largest_in_rows, transposed
from wikimatch.words.bags import Bags, Vocabulary
from wikimatch.words.spellings import stem
from wikimatch.words.tfidf import word_columns
from wikimatch.words.translation import STEMS, WordTable
from wikimatch.words.transliteration import SpellingModel

_BUILT_IN_FILE = Format("dictionary", version=2, made_by=None)
# A stored strength is rounded to one of this many steps.
_STEPS = 31
_MIN_STRENGTH_THROUGH_THIRD = 0.05
_MAX_TRANSLATIONS_THROUGH_THIRD = 8
_N_STEMS = 1 << STEMS.hash_bits
# A word that is not in the dictionary borrows the translations of its first four characters, or else of its first
# three. Their strengths are multiplied by these shares.
_SHARES_OF_SHORTER_STEMS = {4: 0.7, 3: 0.5}
# Arabic and Hebrew join the article, and some prepositions and conjunctions, to the front of a word.
_JOINED_PARTICLE = re.compile("^([وفبلک]?ال|لل|[והבלמש])(?=...)")


@dataclass(frozen=True, eq=False)
class Dictionary:
    """`translations` is a matrix from the first language's stems to the second's, as in `WordTable`."""

    name: str
    translations: sparse.csr_matrix
    spelling: SpellingModel

    @classmethod
    def learned(cls, name: str, phrases: Sequence[Sequence[str]]) -> Self:
        """Learn from a list of phrases for each language. Their order, and repeated rows, make no difference."""
        return cls._learned_from_bags(name, [Bags.of(side) for side in phrases])

    @classmethod
    def _learned_from_bags(cls, name: str, sides: Sequence[Bags]) -> Self:
        distinct = np.unique(np.c_[sides[0].fingerprints, sides[1].fingerprints], axis=0, return_index=True)[1]
        sides = [side.take(distinct) for side in sides]
        table = WordTable.untrained(sides).trained(sides, are_phrases=True)
        return cls(name, table.translations[0], table.spelling)

    @classmethod
    def of_glossary(cls, name: str, phrases: Sequence[Sequence[str]]) -> Self:
        """Learn from a user's list, which may be too short for every word to get a translation in the usual way.

        Such a word is still translated if a row has it alone, with a single word beside it.
        """
        sides = [Bags.of(side) for side in phrases]
        learned = cls._learned_from_bags(name, sides)
        rows = np.flatnonzero((sides[0].lengths == 1) & (sides[1].lengths == 1))
        stems = [side.vocabulary.derived(word_columns, STEMS)[side.words[side.starts[rows]]] for side in sides]
        entries = np.unique(np.column_stack(stems), axis=0).astype(np.int64)
        is_untranslated = np.diff(learned.translations.indptr) == 0
        first, second = entries[is_untranslated[entries[:, 0]]].T
        # A word with several translations shares its strength among them.
        strengths = 1 / np.sqrt(np.bincount(first)[first] * np.bincount(second)[second], dtype=np.float32)
        listed = sparse.csr_matrix((strengths, (first, second)), (_N_STEMS, _N_STEMS))
        return replace(learned, translations=learned.translations + listed)

    def reversed(self) -> Self:
        spelling = self.spelling._replace(log_odds=self.spelling.log_odds.T.copy())
        return type(self)(self.name, transposed(self.translations), spelling)

    def followed_by(self, onward: Self, name: str) -> Self:
        """Return the dictionary into a third language, given one that goes from this one's second language to it."""
        translations = self.translations @ onward.translations
        # Several ways between two stems add up. The power makes up for some of what multiplying two strengths loses.
        translations.data = np.minimum(translations.data, 1) ** 0.75
        translations.data[translations.data < _MIN_STRENGTH_THROUGH_THIRD] = 0
        translations.eliminate_zeros()
        return type(self)(
            name, largest_in_rows(translations, _MAX_TRANSLATIONS_THROUGH_THIRD), SpellingModel.untrained()
        )

    def added_to(self, general: Self) -> Self:
        """Return both dictionaries as one. The spelling is the general one's, which has learned from more words."""
        translations = general.translations.maximum(self.translations)
        return replace(general, name=f"{self.name} and {general.name}", translations=translations)

    def with_inflections(self, vocabularies: Sequence[Vocabulary]) -> Self:
        """Return the dictionary with entries for the inflected words of two collections, by their dictionary forms.

        A stem is a word's first five characters, so the ending of a shorter word hides it: "dogs" is not "dog".
        """
        first = _dictionary_forms(vocabularies[0], np.diff(self.translations.indptr) > 0)
        second = _dictionary_forms(vocabularies[1], np.bincount(self.translations.indices, minlength=_N_STEMS) > 0)
        translations = self.translations + first @ self.translations
        return replace(self, translations=(translations + translations @ transposed(second)).sorted_indices())

    def save(self, path: Path) -> None:
        """Write a built-in table. Rows are stored as differences, which compress well."""
        entries = self.translations.sorted_indices().tocoo()
        arrays = {
            "row_steps": _as_byte_planes(np.diff(entries.row, prepend=0)),
            "columns": _as_byte_planes(entries.col),
            "strengths": np.rint(entries.data * _STEPS).astype(np.uint8),
        }
        _BUILT_IN_FILE.save(arrays | {"spelling": self.spelling._asdict()}, path)

    @classmethod
    def load(cls, path: Path, name: str) -> Self:
        with _BUILT_IN_FILE.opened(path) as (_, archive):
            stored = _BUILT_IN_FILE.read(archive)
        rows, columns = np.cumsum(_from_byte_planes(stored["row_steps"])), _from_byte_planes(stored["columns"])
        strengths = stored["strengths"].astype(np.float32) / _STEPS
        translations = sparse.csr_matrix((strengths, (rows, columns)), (_N_STEMS, _N_STEMS))
        return cls(name, translations, SpellingModel(**stored["spelling"]))


def _dictionary_forms(vocabulary: Vocabulary, has_entry: Bools) -> sparse.csr_matrix:
    """Return a matrix from the stem of each word that has no entry to the likeliest stem that has one."""
    stems = vocabulary.derived(word_columns, STEMS)
    lacking = np.flatnonzero(~has_entry[stems])
    words = sorted(
        word for word in map(vocabulary.words.__getitem__, lacking.tolist()) if word.isalpha() or not word.isascii()
    )
    bare_words = stem([_JOINED_PARTICLE.sub("", word) for word in words])
    guesses = [(bare_words, 1.0)]
    guesses += [([word[:length] for word in bare_words], share) for length, share in _SHARES_OF_SHORTER_STEMS.items()]
    forms, shares = np.zeros(len(words), int), np.zeros(len(words), np.float32)
    # The best guess is tried last, so that it overwrites the others.
    for spellings, share in reversed(guesses):
        columns = word_columns(Vocabulary(spellings), STEMS)
        is_known = has_entry[columns]
        forms[is_known] = columns[is_known]
        shares[is_known] = share
    # If several words have the same stem, the stem gets the form of the first of them in alphabetical order.
    found = np.flatnonzero(shares)
    rows, firsts = np.unique(word_columns(Vocabulary(words), STEMS)[found], return_index=True)
    return sparse.csr_matrix((shares[found[firsts]], (rows, forms[found[firsts]])), (_N_STEMS, _N_STEMS))


def _as_byte_planes(numbers: np.ndarray) -> np.ndarray:
    """Return a row for each byte of the numbers. The rows of the high bytes are nearly constant."""
    return np.ascontiguousarray(numbers.astype("<u4").view(np.uint8).reshape(-1, 4).T)


def _from_byte_planes(planes: np.ndarray) -> np.ndarray:
    return np.ascontiguousarray(planes.T).view("<u4").ravel().astype(np.int64)
