"""A second look at a proposed pair, word by word.

A score adds up what two documents share, and near neighbours share a lot. What tells Jodhpur from Jaipur is
what one names and the other does not, and whether a shared name is the subject of both.
"""

from typing import NamedTuple

import numpy as np

from wikimatch.features.conditions import Condition
from wikimatch.features.text import TextCondition
from wikimatch.matching.aligning.telling_words import WordReader, Words, likeness
from wikimatch.matching.explanation import Lexicon
from wikimatch.runtime.arrays import Floats, Integers
from wikimatch.stats.mixture import Null
from wikimatch.stats.pairing import Judge
from wikimatch.words.spellings import in_latin


class Signs(NamedTuple):
    openings_agree: float
    words_shared: float
    names_missing: float
    subject_missing: float
    subject_moved: float
    numbers_disagree: float


# Log odds, as `benchmarks.second_look` fits them on the training parts of the benchmark corpora.
WEIGHTS = Signs(9.8, 1.3, -1.0, -1.55, -1.65, -0.6)
MARGIN_WEIGHT = 0.86
# False pairs' strengths. They spread more where few documents show which words are rare, and which are names.
_FALSE_MEDIAN = 0.25
_DOCUMENTS, _FALSE_SPREADS = (500, 1500), (2.5, 2.0)

_LARGE_MARGIN = 3


class SecondLook:
    """Between two collections of running text. `first_side` is the lexicon's side of the first."""

    def __init__(self, first: TextCondition, second: TextCondition, lexicon: Lexicon, first_side: int) -> None:
        self._sides = WordReader.of(first, lexicon, first_side), WordReader.of(second, lexicon, 1 - first_side)
        self._languages = [set(in_latin(list(side.frequencies))) for side in self._sides]
        self._associated = {b: a for a, b in lexicon.associated.items()} if first_side else lexicon.associated
        self._seen: dict[tuple[int, int], Signs] = {}

    @property
    def null(self) -> Null:
        spread = float(np.interp(min(side.n_documents for side in self._sides), _DOCUMENTS, _FALSE_SPREADS))
        if self._sides[0].is_latin != self._sides[1].is_latin:  # few words are alike by chance
            spread = min(_FALSE_SPREADS)
        return Null(_FALSE_MEDIAN, spread, least_spread=spread)

    def signs(self, first: int, second: int) -> Signs:
        if (first, second) not in self._seen:
            one, other = (
                self._sides[0].words(first, self._languages[1]),
                self._sides[1].words(second, self._languages[0]),
            )
            self._seen[first, second] = _signs(one, other, self._associated)
        return self._seen[first, second]

    def features(self, first: Integers, second: Integers, margins: Floats) -> Floats:
        """A row a pair. Large margins count for less: among long texts, near neighbours have them too."""
        signs = np.reshape(list(map(self.signs, first.tolist(), second.tolist())), (-1, len(WEIGHTS)))
        return np.c_[signs, _LARGE_MARGIN * np.arcsinh(margins / _LARGE_MARGIN)]

    def strengths(self, first: Integers, second: Integers, margins: Floats) -> Floats:
        return self.features(first, second, margins) @ [*WEIGHTS, MARGIN_WEIGHT]


def second_look(first: Condition, second: Condition, lexicon: Lexicon | None, first_side: int) -> Judge | None:
    """None where there is no running text to look at."""
    if not (lexicon and isinstance(first, TextCondition) and isinstance(second, TextCondition)):
        return None
    if not (all(first.texts) and all(second.texts)):
        return None
    look = SecondLook(first, second, lexicon, first_side)
    return Judge(look.strengths, look.null)


def _signs(first: Words, second: Words, associated: dict[str, str]) -> Signs:
    """Each is that of the side that agrees less, unless a short text could not help agreeing less."""
    if not (first.written and second.written):
        return Signs(0, 0, 0, 1, 0, 0)
    alike = likeness(first, second, associated)
    one, other = _one_way(first, second, alike), _one_way(second, first, alike.T)
    return Signs(
        openings_agree=min(one.openings_agree, other.openings_agree),
        words_shared=min(one.words_shared, other.words_shared),
        names_missing=one.names_missing + other.names_missing,
        subject_missing=max(one.subject_missing, other.subject_missing),
        subject_moved=max(one.subject_moved, other.subject_moved),
        numbers_disagree=min(one.numbers_disagree, other.numbers_disagree),
    )


def _one_way(own: Words, other: Words, alike: Floats) -> Signs:
    found, rarities = alike.max(axis=1), own.rarities
    early, names = rarities / (1 + own.places / 4), rarities * own.is_name
    found_early = (alike / (1 + other.places / 10)).max(axis=1)
    found_first = (alike * 0.85**other.places).max(axis=1)
    return Signs(
        openings_agree=found_early @ early / early.sum(),
        words_shared=np.sqrt(found @ rarities),
        names_missing=(1 - found) @ (names * ~own.is_number / (1 + np.arange(len(found)) / 3)),
        subject_missing=1 - alike[own.is_subject][:, other.is_subject].max(axis=1).min(),
        subject_moved=(found - found_first) @ (rarities * 0.6**own.places),
        numbers_disagree=np.sqrt((1 - found) @ (rarities * own.is_number)),
    )
