"""The word table: how likely two words of two languages are to correspond, by spelling or by translation.

Translations are learned by IBM model 1 (Brown et al. 1993) between stems, with the posteriors of the two directions
multiplied (Liang, Taskar and Klein 2006), and with a prior for words that stand in like places or are spelt alike.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, NamedTuple, Self

import numpy as np
from scipy import sparse

from wikimatch.runtime.arrays import Bools, Floats, Integers
from wikimatch.runtime.compiled import compiled
from wikimatch.runtime.parallel import in_threads
from wikimatch.stats.products import largest_in_rows, transposed
from wikimatch.words.bags import NO_POSITION, Bags, Vocabulary
from wikimatch.words.tfidf import Terms, TfIdf, word_columns
from wikimatch.words.transliteration import LONGEST_WORD, SpellingModel, Spelt, bit_count, letters_of, match_probability

STEMS = Terms("stem")
_MOST_CELLS = 30_000_000  # pairs of words, over all the pairs of documents that translations are learned from
_EM_STEPS, _SPELLING_STEPS, _PAIRS_FOR_SPELLING = 4, 2, 1500
# The odds that a word has no counterpart, and the discount of the counts, since any two words can meet once.
_IN_DOCUMENTS, _IN_PHRASES = (0.5, 0.7), (0.05, 0.2)
_LEAST_ENTRY, _ENTRIES_PER_WORD = 0.1, 8


class KeyWords(NamedTuple):
    """Each document's most informative words, in order. Document i has the entries `starts[i]:starts[i + 1]`."""

    starts: Integers
    words: Integers
    stems: Integers
    positions: Floats  # in tokens, or −1 if unknown
    weights: Floats  # IDF, up to 1
    is_number: Bools
    is_shared: Bools  # the other language has it too, so a partner would spell it the same
    spelt: Spelt


@dataclass(frozen=True, eq=False)
class WordTable:
    """`translations` are matrices from the first side's stems to the second's, with entries up to 1.

    There is one, or else one for each fold of the training pairs that leaves that fold out. `folds` then has the fold
    of each training document, by fingerprint.
    """

    tfidfs: Sequence[TfIdf]
    spelling: SpellingModel
    translations: Sequence[sparse.csr_matrix]
    folds: dict[int, int] = field(default_factory=dict)
    most_key_words: int = 128

    @classmethod
    def untrained(cls, collections: Sequence[Bags]) -> Self:
        nothing = sparse.csr_matrix((1 << STEMS.hash_bits,) * 2, dtype=np.float32)
        return cls([TfIdf.fit(STEMS, [each]) for each in collections], SpellingModel.untrained(), [nothing])

    def trained(self, pairs: Sequence[Bags], n_folds: int = 1, *, are_phrases: bool = False) -> Self:
        """In a pair of phrases nearly every word has a counterpart, and in a pair of documents many have none."""
        first, second = (self.key_words(bags, side) for side, bags in enumerate(pairs))
        ends = np.cumsum(np.diff(first.starts) * np.diff(second.starts))
        n_pairs, spelling = int(np.searchsorted(ends, _MOST_CELLS, "right")), SpellingModel.untrained()
        for _ in range(_SPELLING_STEPS):
            words, weights = _spelt_alike(
                first, second, n_pairs if are_phrases else min(n_pairs, _PAIRS_FOR_SPELLING), spelling
            )
            spelling = spelling.trained(first.spelt, second.spelt, words, weights)
        cells, stems, priors = _cells(first, second, np.append(0, ends[:n_pairs]), spelling, len(self.tfidfs[0].idf))
        fold_of = np.arange(len(pairs[0])) % n_folds

        def without(fold: int) -> sparse.csr_matrix:
            used = np.flatnonzero(fold_of[:n_pairs] != fold) if n_folds > 1 else np.arange(n_pairs)
            shared = first, second, used, np.append(0, ends), cells, priors, stems, len(self.tfidfs[0].idf)
            entries = _model_1(*shared, *(_IN_PHRASES if are_phrases else _IN_DOCUMENTS))
            kept = np.flatnonzero(entries >= _LEAST_ENTRY)
            matrix = sparse.csr_matrix((entries[kept], (stems[kept, 0], stems[kept, 1])), self.translations[0].shape)
            return largest_in_rows(matrix, _ENTRIES_PER_WORD)

        known = (zip(bags.fingerprints.tolist(), fold_of.tolist(), strict=True) for bags in pairs if n_folds > 1)
        folds = {fingerprint: fold for side in known for fingerprint, fold in side}
        return type(self)(self.tfidfs, spelling, in_threads(without, range(n_folds)), folds, self.most_key_words)

    def joined(self, other: Self) -> Self:
        """With the larger of each two entries, and the mean of the two models of spelling."""
        spelling = self.spelling._replace(log_odds=(self.spelling.log_odds + other.spelling.log_odds) / 2)
        translations = [each.maximum(other.translations[0]) for each in self.translations]
        return replace(self, spelling=spelling, translations=translations)

    def fold_of(self, bags: Bags) -> Integers:
        """Which of the `translations` each document takes: one that has not seen its pair."""
        if (n := len(self.translations)) == 1:
            return np.zeros(len(bags), int)
        return np.array([self.folds.get(each, (each >> 32) % n) for each in bags.fingerprints.tolist()], int)

    @cached_property
    def from_side(self) -> list[Sequence[sparse.csr_matrix]]:
        return [self.translations, list(map(transposed, self.translations))]

    @cached_property
    def _highest_idfs(self) -> list[float]:
        return [float(each.idf.max()) for each in self.tfidfs]

    def key_words(self, bags: Bags, side: int) -> KeyWords:
        vocabulary, highest = bags.vocabulary, self._highest_idfs
        stems = vocabulary.derived(word_columns, self.tfidfs[side].terms)[bags.words]
        weights = self.tfidfs[side].idf[stems] / max(highest[side], 1e-6)
        importance = weights * (np.log1p(bags.counts) + 3 / (1 + bags.positions / np.float32(20)))
        by_entry = sparse.csr_matrix((importance, np.arange(len(stems)), bags.starts), (len(bags), len(stems) + 1))
        chosen = largest_in_rows(by_entry, self.most_key_words)
        at = chosen.indices
        return KeyWords(
            chosen.indptr.astype(np.int64),
            bags.words[at],
            stems[at],
            np.where(bags.positions[at] == NO_POSITION, np.float32(-1), bags.positions[at]),
            weights[at],
            vocabulary.derived(_is_number)[bags.words[at]],
            self.tfidfs[1 - side].idf[stems[at]] < highest[1 - side],
            vocabulary.derived(Spelt.of),
        )

    def stored(self) -> dict[str, Any]:
        return {
            "tfidfs": [each.stored() for each in self.tfidfs],
            "spelling": self.spelling._asdict(),
            "translations": self.translations,
            "most_key_words": self.most_key_words,
        }

    @classmethod
    def restore(cls, stored: dict[str, Any]) -> Self:
        tfidfs, spelling = list(map(TfIdf.restore, stored["tfidfs"])), SpellingModel(**stored["spelling"])
        return cls(tfidfs, spelling, stored["translations"], most_key_words=stored["most_key_words"])


def _is_number(vocabulary: Vocabulary) -> Bools:
    return np.diff(vocabulary.characters("number")[1]) > 0


@compiled(nogil=True, fastmath=True)
def spelling_similarities(first: KeyWords, i: int, second: KeyWords, j: int, model: SpellingModel) -> Floats:
    """Between each key word of document i and each of document j. Numbers must be equal."""
    own, theirs = slice(first.starts[i], first.starts[i + 1]), slice(second.starts[j], second.starts[j + 1])
    words, others, numbers, other_numbers = (
        first.words[own],
        second.words[theirs],
        first.is_number[own],
        second.is_number[theirs],
    )
    hashes, signatures = second.spelt.hashes[others], second.spelt.signatures[others]
    alike, table = (
        np.zeros((len(words), len(others)), np.float32),
        np.empty((LONGEST_WORD + 1, LONGEST_WORD + 1), np.float32),
    )
    for a, word in enumerate(words):
        own_hash, signature, letters = (
            first.spelt.hashes[word],
            first.spelt.signatures[word],
            letters_of(first.spelt, word),
        )
        for b in range(len(others) if len(letters) else 0):
            common = signature & signatures[b]
            if own_hash == hashes[b]:
                alike[a, b] = 1
            elif not common or numbers[a] or other_numbers[b]:
                continue
            elif 4 * bit_count(common) > bit_count(signature | signatures[b]):
                alike[a, b] = match_probability(model, letters, letters_of(second.spelt, others[b]), table)
    return alike


@compiled(nogil=True)
def _spelt_alike(first: KeyWords, second: KeyWords, n_pairs: int, model: SpellingModel) -> tuple[Integers, Floats]:
    """Rare words with their likeliest counterparts. Equal words would teach the model only to copy."""
    words, weights = np.empty((first.starts[n_pairs], 2), np.int32), np.zeros(first.starts[n_pairs])
    for pair in range(n_pairs):
        alike = spelling_similarities(first, pair, second, pair, model)
        for a in range(alike.shape[0] if alike.shape[1] else 0):
            own, best = first.starts[pair] + a, alike[a].argmax()
            other = second.starts[pair] + best
            words[own] = first.words[own], second.words[other]
            if first.stems[own] != second.stems[other]:
                weights[own] = alike[a, best] * first.weights[own] * second.weights[other]
    return words[weights > 0.05], weights[weights > 0.05]


@compiled(nogil=True, fastmath=True)
def _cells(first: KeyWords, second: KeyWords, offsets: Integers, model: SpellingModel, width: int) -> Any:
    """A cell is a word of each half of a pair. Gives each cell's row in a list of two stems, that list, and priors."""
    n_pairs = len(offsets) - 1
    priors, pair_of = np.empty(offsets[-1], np.float32), np.empty(first.starts[n_pairs], np.int32)
    for pair in range(n_pairs):
        alike = spelling_similarities(first, pair, second, pair, model)
        pair_of[first.starts[pair] : first.starts[pair + 1]] = pair
        n, m = alike.shape
        has_order = n and m and first.positions[first.starts[pair]] >= 0 and second.positions[second.starts[pair]] >= 0
        for a in range(n):
            for b in range(m):
                nearness = 0.5 + 2 / (1 + 12 * abs((a + 0.5) / n - (b + 0.5) / m)) if has_order else 1
                # Words that are spelt alike are marked by a negative prior, which does not depend on the counts.
                priors[offsets[pair] + a * m + b] = -alike[a, b] if alike[a, b] > 0.3 else nearness
    cells, stems, count = np.empty(offsets[-1], np.int32), np.empty((offsets[-1], 2), np.int32), 0
    latest = np.full(width, -1, np.int32)  # for each stem of the second side, its last row in the list
    for entry in np.argsort(first.stems[: len(pair_of)], kind="mergesort"):
        pair, stem = pair_of[entry], first.stems[entry]
        others = second.stems[second.starts[pair] : second.starts[pair + 1]]
        for b, other in enumerate(others):
            if latest[other] < 0 or stems[latest[other], 0] != stem:
                stems[count], latest[other] = (stem, other), count
                count += 1
            cells[offsets[pair] + (entry - first.starts[pair]) * len(others) + b] = latest[other]
    return cells, stems[:count].copy(), priors


@compiled(nogil=True, fastmath=True)
def _model_1(
    first: KeyWords,
    second: KeyWords,
    pairs: Integers,
    offsets: Integers,
    cells: Integers,
    priors: Floats,
    stems: Integers,
    width: int,
    null_odds: float,
    discount: float,
) -> Floats:
    """For each row of `stems`, the root of the share of their occurrences in which they translate each other.

    A cell's own posterior is taken out of the counts that it is judged by, or rare words would claim everything.
    """
    totals, other_totals = np.zeros(width, np.float32), np.zeros(width, np.float32)
    for pair in pairs:
        for stem in first.stems[first.starts[pair] : first.starts[pair + 1]]:
            totals[stem] += 1
        for stem in second.stems[second.starts[pair] : second.starts[pair + 1]]:
            other_totals[stem] += 1
    n_tokens = np.sqrt(totals.sum() * other_totals.sum())
    counts, posteriors = np.zeros(len(stems), np.float32), np.zeros(len(cells), np.float32)
    for step in range(_EM_STEPS + 1):
        new_counts = np.zeros_like(counts)
        for pair in pairs:
            own = 1 / totals[first.stems[first.starts[pair] : first.starts[pair + 1]]]
            theirs = n_tokens / other_totals[second.stems[second.starts[pair] : second.starts[pair + 1]]]
            n, m, start = len(own), len(theirs), offsets[pair]
            odds, size = np.empty((n, m), np.float32), np.sqrt(n * m)
            # The sums start at the odds that a word has no counterpart.
            rows, columns = np.full(n, null_odds * m, np.float32), np.full(m, null_odds * n, np.float32)
            for a in range(n):
                for b in range(m):
                    at = start + a * m + b
                    lift = max(counts[cells[at]] - posteriors[at], 0) * own[a] * theirs[b] + (0.3 if step else 1)
                    odds[a, b] = lift * priors[at] if priors[at] > 0 else lift - 30 * size * priors[at]
                    rows[a] += odds[a, b]
                    columns[b] += odds[a, b]
            rows[:], columns[:] = 1 / np.sqrt(rows), 1 / np.sqrt(columns)
            for a in range(n):
                for b in range(m):
                    posterior = odds[a, b] * rows[a] * columns[b]
                    posteriors[start + a * m + b] = posterior
                    new_counts[cells[start + a * m + b]] += posterior**2 if step == _EM_STEPS else posterior
        counts = new_counts
    for row in range(len(stems)):
        occurrences = np.sqrt(totals[stems[row, 0]] * other_totals[stems[row, 1]])
        counts[row] = min(np.sqrt(counts[row] ** 2 / (counts[row] + discount) / max(occurrences, 1)), 1)
    return counts
