"""How likely two words are to be one name or cognate, from their letters in the Latin alphabet.

The model is a pair HMM with one state (Ristad and Yianilos 1998), kept as log odds against two unrelated words. It
starts from which letters sound alike, and is trained by Viterbi EM on the words of paired documents (transliteration
mining, Sajjad, Fraser and Schmid 2012).
"""

from functools import cache
from typing import Any, NamedTuple

import numpy as np
from numba.extending import intrinsic

from wikimatch.runtime.arrays import Floats, Integers
from wikimatch.runtime.compiled import compiled
from wikimatch.words.bags import Vocabulary

_LETTERS = "-abcdefghijklmnopqrstuvwxyz0"  # the first is a gap, and the last any digit
_VOWELS = "aeiouyhw"  # many scripts leave these out, or use one for another
_SOUND_ALIKE = ("bpfv", "dt", "ckgq", "szxjc", "lr", "m", "n", "vw", "gj")
_CLASSES = ("bpfv", "dt", "ckgq", "szxj", "lr", "m", "n")
LONGEST_WORD = 20
_LETTERS_OF_ENDING = 3
_PRIOR_LETTERS = 400  # the start counts for this many aligned letters


class Spelt(NamedTuple):
    """A vocabulary in Latin letters. Word w is `letters[starts[w] + 1 : starts[w + 1] - 1]`.

    A signature has a bit for each two consonant classes that follow each other. Few words share most of theirs.
    """

    letters: Integers
    starts: Integers
    signatures: Integers
    hashes: Integers

    @classmethod
    def of(cls, vocabulary: Vocabulary) -> "Spelt":
        characters, starts = vocabulary.characters("in_latin")
        letters = np.where(characters >= ord("a"), characters - (ord("a") - 1), len(_LETTERS) - 1).astype(np.uint8)
        classes = np.array([next((k + 1 for k, own in enumerate(_CLASSES) if each in own), 0) for each in _LETTERS])
        return cls(letters, starts, _signatures(classes[letters], starts), vocabulary.hashes_in("in_latin"))


class SpellingModel(NamedTuple):
    """`log_odds[a, b]` is for aligning two letters, or a letter with a gap.

    A match needs log odds of `threshold`, and `per_letter` more for each letter of the longer word. Endings differ
    between languages, so each letter left over at the end costs only `ending`.
    """

    log_odds: Floats
    threshold: float = 4.5
    per_letter: float = 0.45
    ending: float = 0.8

    @classmethod
    @cache
    def untrained(cls) -> "SpellingModel":
        def log_odds(a: str, b: str) -> float:
            if "-" in (a, b):
                return -0.9 if a in _VOWELS or b in _VOWELS else -2.8
            if a in _VOWELS and b in _VOWELS:
                return 1.4 if a == b else 0.1
            return 2.4 if a == b else 1.1 if any(a in each and b in each for each in _SOUND_ALIKE) else -3

        return cls(np.array([[log_odds(a, b) for b in _LETTERS] for a in _LETTERS], np.float32))

    def trained(self, first: Spelt, second: Spelt, words: Integers, weights: Floats) -> "SpellingModel":
        """One step of EM on rows of two words, each with the probability that they match."""
        counts = _aligned_letters(self, first, second, words, weights.astype(np.float32))
        chances = [np.append(1, (own := each[1:] + 2) / own.sum()) for each in (counts.sum(axis=1), counts.sum(axis=0))]
        chance = np.outer(*chances)
        start = chance * np.exp(self.untrained().log_odds)
        start[0, 0] = 0
        counts += _PRIOR_LETTERS * start / start.sum()
        counts[0, 0] = 1
        return self._replace(log_odds=np.log(counts / counts.sum() / chance).astype(np.float32))


@compiled(nogil=True)
def _signatures(classes: Integers, starts: Integers) -> Integers:
    signatures = np.zeros(len(starts) - 1, np.uint64)
    for word in range(len(signatures)):
        previous, count = 0, 0
        for each in classes[starts[word] : starts[word + 1]]:
            if each and each != previous and count < 6:
                signatures[word] |= np.uint64(1) << np.uint64(8 * previous + each)
                previous, count = each, count + 1
    return signatures


@intrinsic
def bit_count(typing_context: Any, bits: Any) -> Any:
    """Return the number of ones in an integer, in compiled code. The processor can count many at once."""
    return bits(bits), lambda context, builder, signature, arguments: builder.ctpop(arguments[0])


@compiled(nogil=True, inline="always")
def letters_of(spelt: Spelt, word: int) -> Integers:
    start = spelt.starts[word] + 1
    return spelt.letters[start : max(min(spelt.starts[word + 1] - 1, start + LONGEST_WORD), start)]


@compiled(nogil=True, fastmath=True, inline="always")
def _viterbi(log_odds: Floats, ending: float, one: Integers, other: Integers, table: Floats) -> tuple[float, int, int]:
    """Return the log odds of the best alignment, and where in each word it ends. It fills `table`."""
    # Unsigned indices are never counted from the end, which saves a test at each use.
    zero, unit = np.uint64(0), np.uint64(1)
    n_letters, n_other_letters = np.uint64(len(one)), np.uint64(len(other))
    to_the_left = np.float32(0)
    table[zero, zero] = to_the_left
    for j in range(n_other_letters):
        to_the_left += log_odds[zero, other[j]]
        table[zero, j + unit] = to_the_left
    for i in range(n_letters):
        letter = one[i]
        gap = log_odds[letter, zero]
        diagonal = table[i, zero]
        to_the_left = diagonal + gap
        table[i + unit, zero] = to_the_left
        for j in range(n_other_letters):
            above = table[i, j + unit]
            from_above = max(diagonal + log_odds[letter, other[j]], above + gap)
            to_the_left = max(from_above, to_the_left + log_odds[zero, other[j]])
            table[i + unit, j + unit] = to_the_left
            diagonal = above
    best, end, other_end = -1e9, 0, 0
    for row in range(max(len(one) - _LETTERS_OF_ENDING, 0), len(one) + 1):
        for column in range(max(len(other) - _LETTERS_OF_ENDING, 0), len(other) + 1):
            score = table[np.uint64(row), np.uint64(column)] - ending * (len(one) - row + len(other) - column)
            if score > best:
                best, end, other_end = score, row, column
    return best, end, other_end


@compiled(nogil=True, fastmath=True, inline="always")
def match_probability(model: SpellingModel, one: Integers, other: Integers, table: Floats) -> float:
    """`table` is room to work in, with `LONGEST_WORD` + 1 rows and columns."""
    score = _viterbi(model.log_odds, model.ending, one, other, table)[0]
    return 1 / (1 + np.exp(model.threshold + model.per_letter * max(len(one), len(other)) - score))


@compiled(nogil=True)
def _aligned_letters(model: SpellingModel, first: Spelt, second: Spelt, words: Integers, weights: Floats) -> Floats:
    log_odds, table = model.log_odds, np.empty((LONGEST_WORD + 1, LONGEST_WORD + 1), np.float32)
    counts = np.zeros(log_odds.shape)
    for k in range(len(words)):
        one, other = letters_of(first, words[k, 0]), letters_of(second, words[k, 1])
        _, i, j = _viterbi(log_odds, model.ending, one, other, table)
        while i or j:
            a, b = one[i - 1] if i else 0, other[j - 1] if j else 0
            if i and j and abs(table[i - 1, j - 1] + log_odds[a, b] - table[i, j]) < 1e-4:
                i, j = i - 1, j - 1
            elif i and (not j or abs(table[i - 1, j] + log_odds[a, 0] - table[i, j]) < 1e-4):
                i, b = i - 1, 0
            else:
                j, a = j - 1, 0
            counts[a, b] += weights[k]
    return counts
