"""The word table: how likely two words of two languages are to correspond, by spelling or by translation.

Translations are learned by IBM model 1 (Brown et al. 1993) between stems, with the posteriors of the two directions
multiplied (Liang, Taskar and Klein 2006), and with a prior for words that stand in like places or are spelt alike.

In this module a *cell* is one key word of a document together with one key word of its partner. A pair of documents
with n and m key words has n × m cells.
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
from wikimatch.stats.selection import stable_order
from wikimatch.words.bags import NO_POSITION, Bags, Vocabulary
from wikimatch.words.tfidf import Terms, TfIdf, word_columns
from wikimatch.words.transliteration import LONGEST_WORD, SpellingModel, Spelt, bit_count, letters_of, match_probability

STEMS = Terms("stem")

# When key words are chosen, a text's first word gets this bonus on top of the logarithm of its count.
_EARLY_WORD_BONUS = 3
_EARLY_WORD_BONUS_HALVES_AT = 20  # This position is counted in tokens.

_SPELLING_STEPS = 2
_MAX_PAIRS_FOR_SPELLING = 1500
_MIN_SPELLING_EXAMPLE_WEIGHT = 0.05
# Two words are aligned letter by letter only if they share more than one in this many of their consonant pairs.
_CONSONANT_PAIRS_PER_SHARED = 4

_MAX_CELLS = 30_000_000  # To bound memory, training leaves out the pairs of documents beyond this many word pairs.
_EM_STEPS = 4
_LIFT_SMOOTHING = 0.3  # This keeps a translation possible between two words that no other pair of documents has.
_SPELT_ALIKE_ABOVE = 0.3  # Two words whose spelling similarity exceeds this are presumed to translate each other.
_SPELT_ALIKE_ODDS = 30
_MIN_TRANSLATION_STRENGTH = 0.1
_MAX_TRANSLATIONS_PER_STEM = 8


class _Noise(NamedTuple):
    """How loosely the two texts of a training pair are expected to translate each other."""

    null_odds: float  # These are the odds that a word has no counterpart in the other text.
    discount: float  # This shrinks small counts, since any two words can occur together once by chance.


_NOISE_IN_DOCUMENTS = _Noise(null_odds=0.5, discount=0.7)
_NOISE_IN_PHRASES = _Noise(null_odds=0.05, discount=0.2)


class KeyWords(NamedTuple):
    """The most informative words of some documents, in the order of the text.

    Document i has the entries `starts[i]:starts[i + 1]` of the other arrays. `spelt` is indexed by word, not by entry.
    """

    starts: Integers
    words: Integers  # These are positions in the vocabulary.
    stems: Integers  # These are the tf-idf columns of the words' stems.
    positions: Floats  # A word's first position in the text is counted in tokens, and is −1 if unknown.
    weights: Floats  # A word's weight is its IDF, scaled so that the highest possible is 1.
    is_number: Bools
    is_shared: Bools  # True if the stem also occurs in the other language, so that a partner would spell it the same.
    spelt: Spelt


class _Cells(NamedTuple):
    """Every combination of a key word of a training document with a key word of its partner.

    Pair p of documents has the cells `starts[p]:starts[p + 1]`, as a flattened matrix with a row for each word of
    its first document.
    """

    starts: Integers
    priors: Floats  # `_cell_priors` explains these.
    stem_pair_ids: Integers  # For each cell, this is the row of `stem_pairs` that holds its two stems.
    stem_pairs: Integers  # This has a row for each distinct combination of a first-side and a second-side stem.


@dataclass(frozen=True, eq=False)
class WordTable:
    """What is known about which words of two languages correspond.

    Attributes
    ----------
    tfidfs
        The IDF of the stems of each side.
    spelling
        The model of how names and cognates of the first side are spelt on the second.
    translations
        Matrices from the first side's stems to the second's, with strengths up to 1. Usually there is one. In
        self-training there is one for each fold of the training pairs, which was learned without that fold.
    folds
        The fold of each training document, by fingerprint. It is empty if there is only one matrix.
    most_key_words
        How many of a document's words are compared.
    leading_side
        The side whose document chooses a pair's fold, and whose word order breaks ties between links. It is 1 in a
        reversed table, so that no result depends on which way round the documents come.
    """

    tfidfs: Sequence[TfIdf]
    spelling: SpellingModel
    translations: Sequence[sparse.csr_matrix]
    folds: dict[int, int] = field(default_factory=dict)
    most_key_words: int = 128
    leading_side: int = 0

    @classmethod
    def untrained(cls, collections: Sequence[Bags]) -> Self:
        """Return a table with the IDF of the two collections, the default spelling model, and no translations."""
        n_stems = 1 << STEMS.hash_bits
        no_translations = sparse.csr_matrix((n_stems, n_stems), dtype=np.float32)
        tfidfs = [TfIdf.fit(STEMS, [bags]) for bags in collections]
        return cls(tfidfs, SpellingModel.untrained(), [no_translations])

    def trained(self, pairs: Sequence[Bags], n_folds: int = 1, *, are_phrases: bool = False) -> Self:
        """Return a table with this one's IDF, and with spelling and translations learned afresh from paired texts.

        Text i of `pairs[0]` is paired with text i of `pairs[1]`. Set `are_phrases` for the entries of a dictionary,
        in which nearly every word has a counterpart. In a pair of documents, many words have none.
        """
        first = self.key_words(pairs[0], 0)
        second = self.key_words(pairs[1], 1)
        n_stems = len(self.tfidfs[0].idf)
        cell_ends = np.cumsum(np.diff(first.starts) * np.diff(second.starts))
        n_pairs = int(np.searchsorted(cell_ends, _MAX_CELLS, "right"))

        n_spelling_pairs = n_pairs if are_phrases else min(n_pairs, _MAX_PAIRS_FOR_SPELLING)
        spelling = _learn_spelling(first, second, n_spelling_pairs)

        cell_starts = np.append(0, cell_ends[:n_pairs])
        priors = _cell_priors(first, second, cell_starts, spelling)
        stem_pair_ids, stem_pairs = number_stem_pairs(first, second, cell_starts, n_stems)
        cells = _Cells(cell_starts, priors, stem_pair_ids, stem_pairs)
        noise = _NOISE_IN_PHRASES if are_phrases else _NOISE_IN_DOCUMENTS

        def learn_translations(pair_indices: Integers) -> sparse.csr_matrix:
            strengths = _model_1(first, second, pair_indices, cells, n_stems, noise)
            kept = np.flatnonzero(strengths >= _MIN_TRANSLATION_STRENGTH)
            return _strongest_translations(stem_pairs[kept], strengths[kept], n_stems)

        folds: dict[int, int] = {}
        training_sets = [np.arange(n_pairs)]
        if n_folds > 1:
            pair_folds = np.arange(len(pairs[0])) % n_folds
            training_sets = [np.flatnonzero(pair_folds[:n_pairs] != fold) for fold in range(n_folds)]
            for bags in pairs:
                folds.update(zip(bags.fingerprints.tolist(), pair_folds.tolist(), strict=True))
        translations = in_threads(learn_translations, training_sets)
        return type(self)(self.tfidfs, spelling, translations, folds, self.most_key_words)

    def joined(self, other: Self) -> Self:
        """Return a table that merges both: the larger strength of each translation, and the mean spelling model."""
        spelling = self.spelling._replace(log_odds=(self.spelling.log_odds + other.spelling.log_odds) / 2)
        translations = in_threads(lambda matrix: matrix.maximum(other.translations[0]), self.translations)
        return replace(self, spelling=spelling, translations=translations)

    def reversed(self) -> "WordTable":
        """Return the same table with its two sides swapped. It is built once, and copies no translations."""
        return self._reversed

    @cached_property
    def _reversed(self) -> "WordTable":
        forward, backward = self.from_side
        table = replace(
            self,
            tfidfs=[self.tfidfs[1], self.tfidfs[0]],
            spelling=self.spelling._replace(log_odds=np.ascontiguousarray(self.spelling.log_odds.T)),
            translations=backward,
            leading_side=1 - self.leading_side,
        )
        # Fill the new table's cached property, so that it does not transpose the matrices back.
        vars(table)["from_side"] = [backward, forward]
        return table

    def fold_of(self, bags: Bags) -> Integers:
        """Return, for each document, the index of a matrix in `translations` that was learned without it.

        Any matrix will do for a document that was not trained on, so its fingerprint picks one.
        """
        n_folds = len(self.translations)
        if n_folds == 1:
            return np.zeros(len(bags), int)
        fingerprints = bags.fingerprints.tolist()
        folds = [self.folds.get(fingerprint, (fingerprint >> 32) % n_folds) for fingerprint in fingerprints]
        return np.array(folds, int)

    @cached_property
    def from_side(self) -> list[Sequence[sparse.csr_matrix]]:
        """The translations in both directions: `from_side[side][fold]` has a row for each stem of `side`."""
        return [self.translations, in_threads(transposed, self.translations)]

    @cached_property
    def _unseen_idfs(self) -> list[float]:
        """For each side, the IDF of a stem that none of its documents has, which is the highest IDF."""
        return [float(tfidf.idf.max()) for tfidf in self.tfidfs]

    def key_words(self, bags: Bags, side: int) -> KeyWords:
        """Return the most informative words of each document of a side: those that are rare, repeated or early."""
        vocabulary = bags.vocabulary
        stems = vocabulary.derived(word_columns, self.tfidfs[side].terms)[bags.words]
        weights = self.tfidfs[side].idf[stems] / max(self._unseen_idfs[side], 1e-6)
        early_bonus = _EARLY_WORD_BONUS / (1 + bags.positions / np.float32(_EARLY_WORD_BONUS_HALVES_AT))
        importance = weights * (np.log1p(bags.counts) + early_bonus)

        # Each entry of the bags gets a column to itself, so the columns that survive are the entries to keep.
        by_entry = sparse.csr_matrix((importance, np.arange(len(stems)), bags.starts), (len(bags), len(stems) + 1))
        most_important = largest_in_rows(by_entry, self.most_key_words)
        kept = most_important.indices
        return KeyWords(
            starts=most_important.indptr.astype(np.int64),
            words=bags.words[kept],
            stems=stems[kept],
            positions=np.where(bags.positions[kept] == NO_POSITION, np.float32(-1), bags.positions[kept]),
            weights=weights[kept],
            is_number=vocabulary.derived(_is_number)[bags.words[kept]],
            is_shared=self.tfidfs[1 - side].idf[stems[kept]] < self._unseen_idfs[1 - side],
            spelt=vocabulary.derived(Spelt.of),
        )

    def stored(self) -> dict[str, Any]:
        return {
            "tfidfs": [tfidf.stored() for tfidf in self.tfidfs],
            "spelling": self.spelling._asdict(),
            "translations": self.translations,
            "most_key_words": self.most_key_words,
        }

    @classmethod
    def restore(cls, stored: dict[str, Any]) -> Self:
        tfidfs = [TfIdf.restore(tfidf) for tfidf in stored["tfidfs"]]
        spelling = SpellingModel(**stored["spelling"])
        return cls(tfidfs, spelling, stored["translations"], most_key_words=stored["most_key_words"])


def _strongest_translations(stem_pairs: Integers, strengths: Floats, n_stems: int) -> sparse.csr_matrix:
    """Return a matrix of each stem's best few translations."""
    # Few of the stems have a translation, so the matrix gets its empty rows only at the end.
    stems, rows = np.unique(stem_pairs[:, 0], return_inverse=True)
    of_stems = sparse.csr_matrix((strengths, (rows, stem_pairs[:, 1])), (len(stems), n_stems))
    strongest = largest_in_rows(of_stems, _MAX_TRANSLATIONS_PER_STEM)
    # An empty row starts where the next filled one does.
    starts = np.repeat(strongest.indptr, np.diff(stems, prepend=-1, append=n_stems))
    return sparse.csr_matrix((strongest.data, strongest.indices, starts), (n_stems, n_stems))


def _is_number(vocabulary: Vocabulary) -> Bools:
    """Return whether each word is a number, which is so if the spelling "number" leaves anything of it."""
    _, word_starts = vocabulary.characters("number")
    return np.diff(word_starts) > 0


@compiled(nogil=True, inline="always")
def entries_of(key_words: KeyWords, document: int) -> slice:
    """Return the slice of the arrays of `key_words` that belongs to one document."""
    return slice(key_words.starts[document], key_words.starts[document + 1])


@compiled(nogil=True, fastmath=True)
def spelling_similarities(first: KeyWords, i: int, second: KeyWords, j: int, model: SpellingModel) -> Floats:
    """Return the probability that two words are the same name or cognate, for all key words of two documents.

    The matrix has a row for each key word of document i of `first`, and a column for each of document j of `second`.
    A number matches only the same number.
    """
    first_words = first.words[entries_of(first, i)]
    first_is_number = first.is_number[entries_of(first, i)]
    second_words = second.words[entries_of(second, j)]
    second_is_number = second.is_number[entries_of(second, j)]
    n_columns = len(second_words)
    second_hashes = np.empty(n_columns, np.uint64)
    second_signatures = np.empty(n_columns, np.uint64)
    for column in range(n_columns):
        second_hashes[column] = second.spelt.hashes[second_words[column]]
        second_signatures[column] = second.spelt.signatures[second_words[column]] * (not second_is_number[column])

    similarities = np.empty((len(first_words), n_columns), np.float32)
    workspace = np.empty((LONGEST_WORD + 1, LONGEST_WORD + 1), np.float32)
    is_alike = np.empty(n_columns, np.uint8)
    alike_columns = np.empty(n_columns + 1, np.uint32)
    for row, word in enumerate(first_words):
        letters = letters_of(first.spelt, word)
        word_hash = first.spelt.hashes[word]
        signature = first.spelt.signatures[word] * (not first_is_number[row])
        # These two loops have no branches, so they are many times faster than the alignments that they select.
        for column in range(n_columns):
            is_same = (word_hash == second_hashes[column]) & (len(letters) > 0)
            n_shared = bit_count(signature & second_signatures[column])
            n_bits = bit_count(signature | second_signatures[column])
            similarities[row, column] = is_same
            is_alike[column] = (np.uint64(_CONSONANT_PAIRS_PER_SHARED) * n_shared > n_bits) & (not is_same)
        n_alike = np.uint32(0)
        for column in range(n_columns):
            alike_columns[n_alike] = column
            n_alike += is_alike[column]
        for place in range(n_alike):
            alike = alike_columns[place]
            second_letters = letters_of(second.spelt, second_words[alike])
            similarities[row, alike] = match_probability(model, letters, second_letters, workspace)
    return similarities


def _learn_spelling(first: KeyWords, second: KeyWords, n_pairs: int) -> SpellingModel:
    """Return a spelling model trained on the words that look alike in the first `n_pairs` pairs of documents."""
    model = SpellingModel.untrained()
    for _ in range(_SPELLING_STEPS):
        word_pairs, weights = _spelling_examples(first, second, n_pairs, model)
        model = model.trained(first.spelt, second.spelt, word_pairs, weights)
    return model


@compiled(nogil=True)
def _spelling_examples(
    first: KeyWords, second: KeyWords, n_pairs: int, model: SpellingModel
) -> tuple[Integers, Floats]:
    """Return pairs of words to train the spelling model on, and a weight for each pair.

    Each key word is paired with the word of the partner document that is spelt most like it. Rare words weigh most.
    Words with the same stem are left out, since they would teach the model only to copy letters.
    """
    word_pairs = np.empty((first.starts[n_pairs], 2), np.int32)
    weights = np.zeros(first.starts[n_pairs])
    for pair in range(n_pairs):
        similarities = spelling_similarities(first, pair, second, pair, model)
        if similarities.size == 0:
            continue
        for row in range(len(similarities)):
            column = similarities[row].argmax()
            first_entry = first.starts[pair] + row
            second_entry = second.starts[pair] + column
            word_pairs[first_entry, 0] = first.words[first_entry]
            word_pairs[first_entry, 1] = second.words[second_entry]
            if first.stems[first_entry] != second.stems[second_entry]:
                similarity = similarities[row, column]
                weights[first_entry] = similarity * first.weights[first_entry] * second.weights[second_entry]
    is_kept = weights > _MIN_SPELLING_EXAMPLE_WEIGHT
    return word_pairs[is_kept], weights[is_kept]


@compiled(nogil=True, fastmath=True)
def _cell_priors(first: KeyWords, second: KeyWords, cell_starts: Integers, model: SpellingModel) -> Floats:
    """Return how likely each two words of paired documents are to translate each other, before any counting.

    A positive prior is a factor on the odds, and is larger for words in like places of their texts. A negative prior
    marks words that are spelt alike, and is minus their spelling similarity. One array holds both to save memory.
    """
    priors = np.empty(cell_starts[-1], np.float32)
    for pair in range(len(cell_starts) - 1):
        similarities = spelling_similarities(first, pair, second, pair, model)
        if similarities.size == 0:
            continue
        n_rows, n_columns = similarities.shape
        has_order = first.positions[first.starts[pair]] >= 0 and second.positions[second.starts[pair]] >= 0
        for row in range(n_rows):
            for column in range(n_columns):
                cell = cell_starts[pair] + row * n_columns + column
                if similarities[row, column] > _SPELT_ALIKE_ABOVE:
                    priors[cell] = -similarities[row, column]
                elif has_order:
                    # The factor falls from 2.5 for words at the same relative place towards 0.5 for distant ones.
                    distance = abs((row + 0.5) / n_rows - (column + 0.5) / n_columns)
                    priors[cell] = 0.5 + 2 / (1 + 12 * distance)
                else:
                    priors[cell] = 1
    return priors


@compiled(nogil=True)
def number_stem_pairs(first: Any, second: Any, cell_starts: Integers, n_stems: int) -> tuple[Integers, Integers]:
    """Number the distinct pairs of stems that occur in paired documents, so that an array can hold their counts.

    The documents of each side have `starts` and `stems`, as in `KeyWords`. Return the number for each cell, and
    an array with the two stems for each number.
    """
    n_pairs = len(cell_starts) - 1
    n_entries = first.starts[n_pairs]
    pair_of_entry = np.empty(n_entries, np.int32)
    for pair in range(n_pairs):
        pair_of_entry[entries_of(first, pair)] = pair

    stem_pair_ids = np.empty(cell_starts[-1], np.int32)
    stem_pairs = np.empty((cell_starts[-1], 2), np.int32)
    n_stem_pairs = 0
    # The first side's stems are visited in sorted order. So a pair of stems has been seen before only if it is the
    # latest pair that its second stem was in, and no hash table is needed.
    latest_ids = np.full(n_stems, -1, np.int32)
    for entry in stable_order(first.stems[:n_entries], n_stems):
        pair = pair_of_entry[entry]
        first_stem = first.stems[entry]
        second_stems = second.stems[entries_of(second, pair)]
        row_start = cell_starts[pair] + (entry - first.starts[pair]) * len(second_stems)
        for column, second_stem in enumerate(second_stems):
            if latest_ids[second_stem] < 0 or stem_pairs[latest_ids[second_stem], 0] != first_stem:
                stem_pairs[n_stem_pairs, 0] = first_stem
                stem_pairs[n_stem_pairs, 1] = second_stem
                latest_ids[second_stem] = n_stem_pairs
                n_stem_pairs += 1
            stem_pair_ids[row_start + column] = latest_ids[second_stem]
    return stem_pair_ids, stem_pairs[:n_stem_pairs].copy()


@compiled(nogil=True, fastmath=True)
def _model_1(first: KeyWords, second: KeyWords, pairs: Integers, cells: _Cells, n_stems: int, noise: _Noise) -> Floats:
    """Return the strength of the translation, from 0 to 1, for each row of `cells.stem_pairs`.

    It runs EM on the pairs of documents whose indices are in `pairs`. A strength is about the square root of the
    share of the two stems' occurrences in which they translate each other.
    """
    first_totals = _count_stems(first, pairs, n_stems)
    second_totals = _count_stems(second, pairs, n_stems)
    n_tokens = np.sqrt(first_totals.sum() * second_totals.sum())
    cell_starts, priors, stem_pair_ids, stem_pairs = cells
    counts = np.zeros(len(stem_pairs), np.float32)
    posteriors = np.zeros(len(stem_pair_ids), np.float32)
    for step in range(_EM_STEPS + 1):
        smoothing = _LIFT_SMOOTHING if step else 1
        new_counts = np.zeros_like(counts)
        for pair in pairs:
            # A count times these two factors is the lift: how much more often two stems meet than by chance.
            row_factors = 1 / first_totals[first.stems[entries_of(first, pair)]]
            column_factors = n_tokens / second_totals[second.stems[entries_of(second, pair)]]
            n_rows, n_columns = len(row_factors), len(column_factors)
            mean_length = np.sqrt(n_rows * n_columns)
            first_cell = cell_starts[pair]

            # Compute the odds of each cell. A word's total starts at the odds that it has no counterpart.
            odds = np.empty((n_rows, n_columns), np.float32)
            row_totals = np.full(n_rows, noise.null_odds * n_columns, np.float32)
            column_totals = np.full(n_columns, noise.null_odds * n_rows, np.float32)
            for row in range(n_rows):
                for column in range(n_columns):
                    cell = first_cell + row * n_columns + column
                    # Leave out what this cell itself added to the count, or rare words would vouch for themselves.
                    count_elsewhere = max(counts[stem_pair_ids[cell]] - posteriors[cell], 0)
                    lift = count_elsewhere * row_factors[row] * column_factors[column] + smoothing
                    if priors[cell] > 0:
                        odds[row, column] = lift * priors[cell]
                    else:
                        spelling_similarity = -priors[cell]
                        odds[row, column] = lift + _SPELT_ALIKE_ODDS * mean_length * spelling_similarity
                    row_totals[row] += odds[row, column]
                    column_totals[column] += odds[row, column]

            # A cell's posterior is the geometric mean of its share of its row and its share of its column. The last
            # step counts the product of the two shares instead, which is large only where both directions agree.
            row_scales = (1 / np.sqrt(row_totals)).astype(np.float32)
            column_scales = (1 / np.sqrt(column_totals)).astype(np.float32)
            for row in range(n_rows):
                for column in range(n_columns):
                    cell = first_cell + row * n_columns + column
                    posterior = odds[row, column] * row_scales[row] * column_scales[column]
                    posteriors[cell] = posterior
                    new_counts[stem_pair_ids[cell]] += posterior**2 if step == _EM_STEPS else posterior
        counts = new_counts
    return _translation_strengths(counts, stem_pairs, first_totals, second_totals, noise.discount)


@compiled(nogil=True, fastmath=True)
def _count_stems(key_words: KeyWords, documents: Integers, n_stems: int) -> Floats:
    """Return how often each stem is a key word in the given documents."""
    totals = np.zeros(n_stems, np.float32)
    for document in documents:
        for stem in key_words.stems[entries_of(key_words, document)]:
            totals[stem] += 1
    return totals


@compiled(nogil=True, fastmath=True)
def _translation_strengths(
    counts: Floats, stem_pairs: Integers, first_totals: Floats, second_totals: Floats, discount: float
) -> Floats:
    """Return a strength from 0 to 1 for each pair of stems, from the expected `counts` of their translations."""
    strengths = np.empty_like(counts)
    for row in range(len(stem_pairs)):
        occurrences = np.sqrt(first_totals[stem_pairs[row, 0]] * second_totals[stem_pairs[row, 1]])
        discounted_count = counts[row] ** 2 / (counts[row] + discount)
        strengths[row] = min(np.sqrt(discounted_count / max(occurrences, 1)), 1)
    return strengths
