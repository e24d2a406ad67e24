"""Which words of the two sides translate each other, and what that says about two runs of sentences.

The translations are those of IBM model 1 (Brown et al. 1993), trained in both directions at once (Liang, Taskar and
Klein 2006). It learns from doubtful beads too, so no sentence is scored by a table that has seen it.

A word w of a sentence adds log(1 − λ + λ·t(w | run) / p(w)) to the score of a run of the other side. t is averaged
over the run's words, p is the word's frequency, and λ says how far the table can be trusted to know the word.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np
from scipy import sparse

from wikimatch.runtime.arrays import Bools, Floats, Integers
from wikimatch.runtime.compiled import compiled
from wikimatch.runtime.parallel import in_threads
from wikimatch.sentences.beads import LEFT, MAX_RUN, RIGHT, Band, Beads
from wikimatch.words.bags import Bags
from wikimatch.words.tfidf import word_columns
from wikimatch.words.translation import STEMS, number_stem_pairs

_N_COLUMNS = 1 << STEMS.hash_bits
# These marks count as words. Each is first replaced by a word that no language has.
_MARKS = {
    "qmarkq": "?？؟¿",
    "qexclq": "!！¡",
    "qcoloq": ":：",
    "qquotq": '"“”„«»「」『』‹›',
    "qbracq": "()（）[]",
}
_MARK = re.compile(f"[{re.escape(''.join(_MARKS.values()))}]|(?<!\\w)['‘’]|['‘’](?!\\w)")
_WORD_OF_MARK = {mark: f" {word} " for word, marks in _MARKS.items() for mark in marks}
# Names and cognates are presumed to translate each other if they begin alike. Each entry has a spelling, the number of
# letters that are compared, and the strength of the translation.
_SPELT_ALIKE = (("in_latin", 5, 0.5), ("consonants", 4, 0.3))

_N_FOLDS = 5
_SENTENCES_OF_BLOCK = 12
_MIN_TRAINING_PROBABILITY = 0.15
_MAX_TRAINING_CELLS = 6_000_000
_EM_STEPS = 3
_NULL_ODDS = 0.2
# What is known beforehand about a word counts as much as this many of its occurrences.
_PRIOR_COUNT = 2.0
_SMOOTHING = 0.5
_MIN_TRANSLATION_PROBABILITY = 0.005
_GRADES_OF_KNOWLEDGE = np.array([0.1, 0.7, 1.5, 3, 8, 30, 100])
_USUAL_TRUST = 0.4
_USUAL_TRUST_IN_NUMBERS = 0.85
_PRIOR_WORDS_OF_GRADE = 100
_TRUST_STEPS = 5
# Words are far from independent, and each pair of them is counted from both sides.
_WORD_WEIGHT = 0.35
_OCCURRENCES_FOR_HALF_THE_TRUST = 1.0


class Words(NamedTuple):
    """The distinct stems of some sentences or runs, in the order of the text. Number i has `starts[i]:starts[i + 1]`.

    The stems of both sides are numbered together.
    """

    starts: Integers
    stems: Integers

    def matrix(self, n_stems: int) -> sparse.csr_matrix:
        ones = np.ones(len(self.stems), np.float32)
        return sparse.csr_matrix((ones, self.stems, self.starts), (len(self.starts) - 1, n_stems), copy=True)

    def of_runs(self, firsts: Integers, ends: Integers) -> "Words":
        lengths = self.starts[ends] - self.starts[firsts]
        starts = np.append(0, np.cumsum(lengths))
        return Words(starts, self.stems[np.arange(starts[-1]) + np.repeat(self.starts[firsts] - starts[:-1], lengths)])


class Translated(NamedTuple):
    """What the sentences of one side lead us to expect on the other.

    Sentence i expects the stems `stems[starts[i]:starts[i + 1]]`, and `lifts` has the sum of t / p over its words.
    `trust` is the λ of each stem of the other side, with a row for each fold. `folds` has the fold of each sentence.
    """

    starts: Integers
    stems: Integers
    lifts: Floats
    n_words: Floats
    trust: Floats
    folds: Integers

    def matrix(self) -> sparse.csr_matrix:
        return sparse.csr_matrix((self.lifts, self.stems, self.starts), (len(self.folds), self.trust.shape[1]))


@dataclass(frozen=True)
class Lexicon:
    """The words of both sides, and what is known of their translations before any sentence is aligned.

    `known` goes from the left side's stems to the right's, with strengths up to 1. `is_number` marks the numbers that
    both sides have. `share_in_table` is the share of the left side's words that the given table could translate.
    """

    words: Sequence[Words]
    known: sparse.csr_matrix
    frequencies: Sequence[Floats]
    is_number: Bools
    share_in_table: float

    @classmethod
    def of(cls, sentences: Sequence[Sequence[str]], table: sparse.csr_matrix | None) -> Self:
        """`table` is a word table's matrix of translations. Every stem also translates itself, and its look-alikes."""
        bags = [Bags.of([_with_marks_as_words(text) for text in side]) for side in sentences]
        columns = [side.vocabulary.derived(word_columns, STEMS) for side in bags]
        used = np.union1d(*columns)
        stems = [np.searchsorted(used, side).astype(np.int32) for side in columns]
        words = [Words(bags[side].starts, stems[side][bags[side].words]) for side in (LEFT, RIGHT)]
        known = sparse.identity(len(used), np.float32, "csr")
        if table is not None:
            known = known.maximum(table[used][:, used])
        for spelling, n_letters, strength in _SPELT_ALIKE:
            left, right = (_spellings(bags[side], stems[side], len(used), spelling, n_letters) for side in (0, 1))
            known = known.maximum(strength * (left @ right.T).sign())
        counts = [np.bincount(side.stems, minlength=len(used)) for side in words]
        is_left, is_right = (sparse.diags((side > 0).astype(np.float32)) for side in counts)
        frequencies = [(np.maximum(side, 1) / (side.sum() + 1)).astype(np.float32) for side in counts]
        share_in_table = (
            0.0 if table is None else float(counts[LEFT] @ (np.diff(table.indptr)[used] > 0) / (counts[LEFT].sum() + 1))
        )
        is_number = np.zeros(len(used), bool)
        is_number[stems[LEFT]] = [word.isdigit() for word in bags[LEFT].vocabulary.words]
        return cls(
            words, (is_left @ known @ is_right).tocsr(), frequencies, is_number & (counts[RIGHT] > 0), share_in_table
        )

    @property
    def n_stems(self) -> int:
        return self.known.shape[0]

    @cached_property
    def weights(self) -> Floats:
        """What the score of a word counts for, on each side. A side that is cut into more words has no more say."""
        n_words = np.array([len(words.stems) / len(words.starts) + 1 for words in self.words])
        return _WORD_WEIGHT * n_words.min() / n_words

    def translated(self, beads: Beads) -> list[Translated]:
        """Learn from the beads, of which there may be none. Return what each side's sentences expect on the other."""
        beads = self._training_beads(beads)
        folds = self._folds(beads)
        runs = [self.words[side].of_runs(beads.starts[:, side], beads.ends[:, side]) for side in (LEFT, RIGHT)]
        cell_starts = np.append(0, np.cumsum(np.diff(runs[LEFT].starts) * np.diff(runs[RIGHT].starts)))
        cell_ids, stem_pairs = number_stem_pairs(*runs, cell_starts, self.n_stems)
        known = np.asarray(self.known[stem_pairs[:, 0], stem_pairs[:, 1]]).ravel() if len(stem_pairs) else np.empty(0)
        prior_counts = (_PRIOR_COUNT * known).astype(np.float32)

        def learned_without(fold: int) -> list[tuple[sparse.csr_matrix, Floats]]:
            weights = np.where(folds[LEFT][beads.starts[:, LEFT]] == fold, 0, beads.probabilities)
            seen = [
                np.bincount(side.stems, np.repeat(weights, np.diff(side.starts)), self.n_stems).astype(np.float32)
                for side in runs
            ]
            counts = _model_1(*runs, weights, cell_starts, cell_ids, stem_pairs, prior_counts, *seen)
            fewer = np.minimum(seen[LEFT][stem_pairs[:, 0]], seen[RIGHT][stem_pairs[:, 1]])
            kept = np.flatnonzero(counts > _MIN_TRANSLATION_PROBABILITY * (fewer + _SMOOTHING))
            learned = sparse.csr_matrix((counts[kept], stem_pairs[kept].T), self.known.shape)
            return [self._expected(side, learned, seen, np.flatnonzero(folds[side] == fold)) for side in (LEFT, RIGHT)]

        by_fold = in_threads(learned_without, range(_N_FOLDS))
        result = []
        for side in (LEFT, RIGHT):
            matrices, n_known = zip(*(of_fold[side] for of_fold in by_fold), strict=True)
            in_order = sparse.vstack(matrices, "csr")[np.argsort(np.argsort(folds[side], kind="stable"))]
            n_words = np.diff(self.words[side].starts).astype(np.float32)
            arrays = in_order.indptr.astype(np.int64), in_order.indices.astype(np.int32), in_order.data
            translated = Translated(*arrays, n_words, np.empty((0, self.n_stems), np.float32), folds[side])
            result.append(translated._replace(trust=self._trust(translated, side, beads, np.array(n_known))))
        return result

    def lifts_in(self, beads: Beads, translated: Translated, side: int) -> tuple[Words, Floats]:
        """Return the words that the beads have on the other side, and the t / p that this side gives to each."""
        words = self.words[1 - side].of_runs(beads.starts[:, 1 - side], beads.ends[:, 1 - side])
        return words, _lifts_in(translated, beads.starts[:, side].copy(), beads.ends[:, side].copy(), words)

    def _trust(self, translated: Translated, side: int, beads: Beads, n_known: Floats) -> Floats:
        """Fit λ by EM, for the stems of the other side that each fold's table has seen about equally often."""
        grades = np.digitize(n_known, _GRADES_OF_KNOWLEDGE)
        usual = _USUAL_TRUST * _GRADES_OF_KNOWLEDGE / (_GRADES_OF_KNOWLEDGE + _OCCURRENCES_FOR_HALF_THE_TRUST)
        trust = usual = np.r_[0, usual, _USUAL_TRUST_IN_NUMBERS]
        grades[:, self.is_number] = len(usual) - 1
        words, lifts = self.lifts_in(beads, translated, side)
        bead_of = np.repeat(np.arange(len(beads)), np.diff(words.starts))
        grade_of = grades[translated.folds[beads.starts[bead_of, side]], words.stems]
        weights = beads.probabilities[bead_of]
        totals = np.bincount(grade_of, weights, len(usual)) + _PRIOR_WORDS_OF_GRADE
        for _ in range(_TRUST_STEPS):
            explained = trust[grade_of] * lifts
            shares = explained / (explained + 1 - trust[grade_of])
            trust = (np.bincount(grade_of, weights * shares, len(usual)) + _PRIOR_WORDS_OF_GRADE * usual) / totals
        return trust.astype(np.float32)[grades]

    def _training_beads(self, beads: Beads) -> Beads:
        """Return the likely beads, or an even sample if there are very many. Left untranslated, one teaches nothing."""
        beads = beads.take(beads.probabilities >= _MIN_TRAINING_PROBABILITY)
        hashes, lengths = [], []
        for side, words in enumerate(self.words):
            totals = np.append(0, np.cumsum((words.stems.astype(np.int64) + 1) ** 2 % 1_000_003))
            firsts, ends = words.starts[beads.starts[:, side]], words.starts[beads.ends[:, side]]
            hashes.append(totals[ends] - totals[firsts])
            lengths.append(ends - firsts)
        distinct = np.sort(np.unique(hashes[LEFT] << 32 ^ hashes[RIGHT], return_index=True)[1])
        rows = distinct[hashes[LEFT][distinct] != hashes[RIGHT][distinct]]
        n_cells = (lengths[LEFT] * lengths[RIGHT])[rows]
        by_chance = np.random.default_rng(0).permutation(len(rows))
        return beads.take(np.sort(rows[by_chance[np.cumsum(n_cells[by_chance]) <= _MAX_TRAINING_CELLS]]))

    def _folds(self, beads: Beads) -> list[Integers]:
        """Return the fold of each sentence. The left side goes in blocks, and a right sentence goes with its bead."""
        n_left, n_right = (len(words.starts) - 1 for words in self.words)
        left = np.arange(n_left) // _SENTENCES_OF_BLOCK % _N_FOLDS
        if not len(beads):
            return [left, np.zeros(n_right, np.int64)]
        by_right = beads.starts[np.argsort(beads.starts[:, RIGHT], kind="stable")]
        latest = np.maximum(np.searchsorted(by_right[:, RIGHT], np.arange(n_right), "right") - 1, 0)
        return [left, left[by_right[latest, LEFT]]]

    def _expected(
        self, side: int, learned: sparse.csr_matrix, seen: Sequence[Floats], sentences: Integers
    ) -> tuple[sparse.csr_matrix, Floats]:
        """Return the lifts that some sentences of a side give to the other side's stems, and how well each is known."""
        learned, known = (learned.T.tocsr(), self.known.T.tocsr()) if side == RIGHT else (learned, self.known)
        other = 1 - side
        totals = np.asarray(known.sum(axis=1)).ravel()
        counts = learned + sparse.diags(_PRIOR_COUNT / np.maximum(totals, 1)) @ known
        occurrences = np.asarray(counts.sum(axis=1)).ravel() + _SMOOTHING
        lifts = sparse.diags(1 / occurrences) @ counts @ sparse.diags(1 / self.frequencies[other])
        strengths = known.max(axis=0).toarray().ravel() if self.n_stems else 0
        n_known = seen[other] + _PRIOR_COUNT * strengths
        return (self.words[side].matrix(self.n_stems)[sentences] @ lifts).astype(np.float32), n_known


def _with_marks_as_words(text: str) -> str:
    return _MARK.sub(lambda match: _WORD_OF_MARK.get(match[0], _WORD_OF_MARK['"']), text)


def _spellings(bags: Bags, stems: Integers, n_stems: int, spelling: str, n_letters: int) -> sparse.csr_matrix:
    """Return a matrix that marks how the words of each stem begin in some spelling, if they have enough letters."""
    characters, starts = bags.vocabulary.characters(spelling)
    is_word = np.array([not word.isdigit() for word in bags.vocabulary.words], bool)
    # Each word stands between two spaces.
    words = np.flatnonzero(is_word & (np.diff(starts) - 2 >= n_letters))
    keys = np.zeros(len(words), np.int64)
    for place in range(n_letters):
        keys = keys * 131 + characters[starts[words] + 1 + place]
    ones = np.ones(len(words), np.float32)
    return sparse.csr_matrix((ones, (stems[words], keys % (_N_COLUMNS - 3))), (n_stems, _N_COLUMNS))


@compiled(nogil=True, fastmath=True)
def _model_1(
    left: Words,
    right: Words,
    weights: Floats,
    cell_starts: Integers,
    cell_ids: Integers,
    stem_pairs: Integers,
    prior_counts: Floats,
    left_seen: Floats,
    right_seen: Floats,
) -> Floats:
    """Return how often each pair of stems is expected to translate each other in the weighted beads."""
    n_words = np.sqrt(left_seen.sum() * right_seen.sum())
    counts = np.zeros(len(stem_pairs), np.float32)
    for step in range(_EM_STEPS):
        # The lift says how many times more often two stems translate each other than they would meet by chance.
        lifts = np.empty_like(counts)
        for pair in range(len(counts)):
            by_chance = (left_seen[stem_pairs[pair, 0]] + 1) * (right_seen[stem_pairs[pair, 1]] + 1) / (n_words + 1)
            lifts[pair] = (counts[pair] + prior_counts[pair]) / by_chance + (step == 0)
        counts[:] = 0
        for bead in range(len(weights)):
            if weights[bead] == 0:
                continue
            n_rows = left.starts[bead + 1] - left.starts[bead]
            n_columns = right.starts[bead + 1] - right.starts[bead]
            ids = cell_ids[cell_starts[bead] : cell_starts[bead + 1]].reshape(n_rows, n_columns)
            odds = np.empty((n_rows, n_columns), np.float32)
            row_totals = np.full(n_rows, _NULL_ODDS * n_columns, np.float32)
            column_totals = np.full(n_columns, _NULL_ODDS * n_rows, np.float32)
            for row in range(n_rows):
                for column in range(n_columns):
                    # Words tend to keep their place in the sentence.
                    distance = abs((row + 0.5) / n_rows - (column + 0.5) / n_columns)
                    odds[row, column] = lifts[ids[row, column]] * (0.3 + 2 / (1 + 8 * distance))
                    row_totals[row] += odds[row, column]
                    column_totals[column] += odds[row, column]
            row_scales = weights[bead] / np.sqrt(row_totals)
            column_scales = 1 / np.sqrt(column_totals)
            for row in range(n_rows):
                for column in range(n_columns):
                    counts[ids[row, column]] += odds[row, column] * row_scales[row] * column_scales[column]
    return counts


@compiled(nogil=True)
def _lifts_in(source: Translated, firsts: Integers, ends: Integers, target: Words) -> Floats:
    lifts = np.empty(len(target.stems), np.float32)
    by_stem = np.zeros(source.trust.shape[1], np.float32)
    for run in range(len(firsts)):
        entries = range(source.starts[firsts[run]], source.starts[ends[run]])
        for entry in entries:
            by_stem[source.stems[entry]] += source.lifts[entry]
        n_words = max(source.n_words[firsts[run] : ends[run]].sum(), 1)
        for word in range(target.starts[run], target.starts[run + 1]):
            lifts[word] = by_stem[target.stems[word]] / n_words
        for entry in entries:
            by_stem[source.stems[entry]] = 0
    return lifts


def word_scores(
    source: Translated, target: Words, rows: Integers, columns: Integers, band: Band, workspace: Floats
) -> tuple[Floats, Band]:
    """Return how well each run of the source's `rows` explains each of the target's `columns` that is in reach.

    The result has a row for each node of the band that comes with it, and a column for each length of run. The
    `workspace` is zeros in the shape (stems, `MAX_RUN`), and is left so.
    """
    reach = Band.between(band.firsts, np.minimum(band.ends + MAX_RUN - 1, len(columns)))
    return _word_scores(source, target, rows, columns, reach, workspace), reach


@compiled(nogil=True, fastmath=True)
def _word_scores(
    source: Translated, target: Words, rows: Integers, columns: Integers, reach: Band, lifts: Floats
) -> Floats:
    scores = np.zeros((reach.starts[-1], MAX_RUN), np.float32)
    products = np.empty(MAX_RUN)
    scales = np.empty(MAX_RUN, np.float32)
    for i in range(len(rows)):
        # Column k of `lifts` gets the sum over the run of k + 1 sentences that starts here.
        run = rows[i : i + MAX_RUN]
        n_words = 0.0
        for offset in range(MAX_RUN):
            if offset < len(run):
                n_words += source.n_words[run[offset]]
                for entry in range(source.starts[run[offset]], source.starts[run[offset] + 1]):
                    for length in range(offset, MAX_RUN):
                        lifts[source.stems[entry], length] += source.lifts[entry]
            scales[offset] = 1 / max(n_words, 1)

        trust = source.trust[source.folds[rows[i]]]
        for j in range(reach.firsts[i], reach.ends[i]):
            node = reach.starts[i] + j - reach.firsts[i]
            products[:] = 1
            for entry in range(target.starts[columns[j]], target.starts[columns[j] + 1]):
                stem = target.stems[entry]
                for length in range(MAX_RUN):
                    products[length] *= 1 - trust[stem] + trust[stem] * lifts[stem, length] * scales[length]
                # A logarithm for every word would take most of the time. This keeps the product from overflowing.
                if entry % 32 == 31:
                    for length in range(MAX_RUN):
                        scores[node, length] += np.log(products[length])
                    products[:] = 1
            for length in range(MAX_RUN):
                scores[node, length] += np.log(products[length])

        for sentence in run:
            for entry in range(source.starts[sentence], source.starts[sentence + 1]):
                for length in range(MAX_RUN):
                    lifts[source.stems[entry], length] = 0
    return scores
