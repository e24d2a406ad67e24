"""Comparing the two documents of a pair word by word, and listing the words that tie them together.

A score adds up what two documents share, and near neighbours share a lot. What tells Jodhpur from Jaipur is what one
names and the other does not, and whether a shared name is the subject of both.

Only key words are compared. A word is *found* in the other document to a degree from 0 to 1, which is its similarity to
the closest word there, by spelling or by translation. It is *missing* to the remaining degree.
"""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from wikimatch.runtime.arrays import Floats, Integers
from wikimatch.runtime.batches import blocks_by_label, blocks_of
from wikimatch.runtime.compiled import compiled
from wikimatch.runtime.parallel import in_parallel, in_threads
from wikimatch.words.bags import Bags
from wikimatch.words.translation import KeyWords, WordTable, entries_of, spelling_similarities
from wikimatch.words.transliteration import SpellingModel

# Each measure describes how well the words of one document are found in the other, so a pair has two values of it.
# A pair's features are the lower value of every measure, followed by the higher value of every measure.
MEASURES = (
    "share found",
    "weight found",
    "share found in the same place",
    "opening found",
    "rare words spelt alike",
    "numbers found",
    "numbers missing",
    "early numbers missing",
    "early shared words missing",
    "early rare words missing",
    "share of translatable words missing",
    "early translatable words missing",
    "first word missing",
    "subject missing",
    "subject moved",
)
_N_MEASURES = len(MEASURES)
_SHARE_FOUND = MEASURES.index("share found")
_WEIGHT_FOUND = MEASURES.index("weight found")
_SHARE_IN_SAME_PLACE = MEASURES.index("share found in the same place")
_OPENING_FOUND = MEASURES.index("opening found")
_RARE_SPELT_ALIKE = MEASURES.index("rare words spelt alike")
_NUMBERS_FOUND = MEASURES.index("numbers found")
_NUMBERS_MISSING = MEASURES.index("numbers missing")
_EARLY_NUMBERS_MISSING = MEASURES.index("early numbers missing")
_EARLY_SHARED_MISSING = MEASURES.index("early shared words missing")
_EARLY_RARE_MISSING = MEASURES.index("early rare words missing")
_SHARE_TRANSLATABLE_MISSING = MEASURES.index("share of translatable words missing")
_EARLY_TRANSLATABLE_MISSING = MEASURES.index("early translatable words missing")
_FIRST_WORD_MISSING = MEASURES.index("first word missing")
_SUBJECT_MISSING = MEASURES.index("subject missing")
_SUBJECT_MOVED = MEASURES.index("subject moved")
# These sums grow with the length of a document, so they are reported as log(1 + sum).
_LOGARITHMIC_MEASURES = (
    _RARE_SPELT_ALIKE,
    _NUMBERS_FOUND,
    _NUMBERS_MISSING,
    _EARLY_NUMBERS_MISSING,
    _EARLY_SHARED_MISSING,
    _EARLY_RARE_MISSING,
)

# Each contrast sums the IDF of a document's key words by where they are found: in its proposed partner, or in its
# rivals, which are the other documents that it could have been paired with.
CONTRASTS = (
    "found in the partner",
    "found in the partner and not in the best rival",
    "found in the best rival and not in the partner",
    "found in the partner alone",
    "found in rivals alone",
    "early and found in the partner alone",
    "early and found in rivals alone",
    "found in the best rival and in no other rival",
    "found in other rivals and not in the best",
)
_N_CONTRASTS = len(CONTRASTS)
_IN_PARTNER = CONTRASTS.index("found in the partner")
_IN_PARTNER_NOT_BEST_RIVAL = CONTRASTS.index("found in the partner and not in the best rival")
_IN_BEST_RIVAL_NOT_PARTNER = CONTRASTS.index("found in the best rival and not in the partner")
_IN_PARTNER_ALONE = CONTRASTS.index("found in the partner alone")
_IN_RIVALS_ALONE = CONTRASTS.index("found in rivals alone")
_EARLY_IN_PARTNER_ALONE = CONTRASTS.index("early and found in the partner alone")
_EARLY_IN_RIVALS_ALONE = CONTRASTS.index("early and found in rivals alone")
_IN_BEST_RIVAL_NOT_OTHERS = CONTRASTS.index("found in the best rival and in no other rival")
_IN_OTHER_RIVALS_NOT_BEST = CONTRASTS.index("found in other rivals and not in the best")

_PAIRS_PER_TASK = 2000
_MAX_PAIRS_IN_MEMORY = 50_000

_TRANSLATION_BOOST = 1.5  # A translation's strength is multiplied by this, and capped at 1, to give a similarity.
_SHARE_SMOOTHING = 0.5  # This is added to the denominator of a share, so that very few words cannot make it large.
_UNKNOWN_OFFSET = 1e3  # A word whose position is unknown is treated as this many tokens into the text.
_EARLY_WEIGHT_HALVES_AT = 4  # A word this far into the text counts half as much in the "early" sums.
_EARLY_WEIGHT_WITHOUT_ORDER = 1 / 8  # If word order is unknown, every word counts this much in the "early" sums.
_COUNTERPART_WEIGHT_HALVES_AT = 10  # An opening word counts as half found if its counterpart is this many tokens in.
_SAME_PLACE_TOLERANCE = 1 / 8  # Two words are half in the same place if this share of the text lies between them.
_SUBJECT_TOKENS = 8  # A text is expected to name its subject within this many tokens.
_MAX_STEP_IN_SUBJECT = 2  # Two common words in a row, such as "is a", make a longer step and end the subject.

_MAX_LINKS_PER_KIND = 6
_MIN_LINK_SIMILARITY = 0.3
_CLEARLY_SPELT_ALIKE = 0.5  # From this spelling similarity up, a link is put down to spelling even if it is translated.
_BY_SPELLING = 0
_BY_TRANSLATION = 1


class Link(NamedTuple):
    """Two words that tie a pair of documents together. `shared` is True if they are spelt alike, not translated."""

    first: str
    second: str
    shared: bool


def described(links: Sequence[Link], *, shared: bool) -> str:
    """Return the links of one kind as text: "paris, london≈londres" if `shared`, and otherwise "book→livre"."""
    mark = "≈" if shared else "→"
    return ", ".join(
        link.first if link.first == link.second else f"{link.first}{mark}{link.second}"
        for link in links
        if link.shared == shared
    )


class _Lexicon(NamedTuple):
    """One fold of a word table, in the form that compiled code can read.

    The `forward_` arrays are those of the CSR matrix from the first side's stems to the second's, and the `backward_`
    arrays are those of its transpose.
    """

    spelling: SpellingModel
    forward_starts: Integers
    forward_stems: Integers
    forward_strengths: Floats
    backward_starts: Integers
    backward_strengths: Floats

    @classmethod
    def of(cls, table: WordTable, fold: int) -> "_Lexicon":
        forward = table.from_side[0][fold]
        backward = table.from_side[1][fold]
        return cls(table.spelling, forward.indptr, forward.indices, forward.data, backward.indptr, backward.data)


class _Batch(NamedTuple):
    """Some pairs to compare, with only the documents that they use. `rows` index `first`, and `columns` `second`."""

    first: Bags
    rows: Integers
    second: Bags
    columns: Integers


class PairComparer:
    """Compares documents of `first`, which is in the table's first language, with documents of `second`.

    For collections that come the other way round, pass `table.reversed()`.
    """

    def __init__(self, table: WordTable, first: Bags, second: Bags) -> None:
        self._table = table
        self._first = first
        self._second = second

    def features(self, rows: Integers, columns: Integers) -> Floats:
        """Return a row of features for each pair of `first[rows[k]]` and `second[columns[k]]`.

        A row has the lower of the two documents' values for each of `MEASURES`, and then the higher.
        """
        return self._compare(_pair_features, rows, columns, np.empty((0, 2 * _N_MEASURES), np.float32))

    def contrasts(self, rows: Integers, columns: Integers) -> Floats:
        """Return the `CONTRASTS` of both documents of each pair, with shape (pairs, 2 sides, contrasts).

        `rows[k]` lists documents of `first`: the one in pair k, and then its rivals, best first, padded with −1.
        `columns[k]` does the same for `second`.
        """
        # A missing rival is replaced by the pair's own document, which is a valid index that the comparison skips.
        rows = np.where(rows < 0, rows[:, :1], rows)
        columns = np.where(columns < 0, columns[:, :1], columns)
        return self._compare(_pair_contrasts, rows, columns, np.empty((0, 2, _N_CONTRASTS), np.float32))

    def links(self, rows: Integers, columns: Integers) -> list[list[Link]]:
        """Return the strongest links of each pair: a few between words spelt alike, and then a few translations."""
        batch = self._batch(rows, columns)
        kernel = partial(_pair_links, leading_side=self._table.leading_side)
        linked_words = _compared(self._table, kernel, np.empty((0, 2, _MAX_LINKS_PER_KIND, 2), np.int32), batch)
        first_words = batch.first.vocabulary.words
        second_words = batch.second.vocabulary.words
        return [
            [
                Link(first_words[first_word], second_words[second_word], shared=kind == _BY_SPELLING)
                for kind, word_pairs in enumerate(by_kind.tolist())
                for first_word, second_word in word_pairs
                if first_word >= 0
            ]
            for by_kind in linked_words
        ]

    def _batch(self, rows: Integers, columns: Integers) -> _Batch:
        """Return the given pairs with only the documents that they use, so that no others need key words."""
        used_rows, rows = np.unique(rows, return_inverse=True)
        used_columns, columns = np.unique(columns, return_inverse=True)
        return _Batch(self._first.part(used_rows), rows, self._second.part(used_columns), columns)

    def _compare(self, kernel: Callable[..., Any], rows: Integers, columns: Integers, empty: Floats) -> Floats:
        """Return a compiled comparison's result for each pair. `empty` is its result for no pairs.

        Many pairs are cut into equal batches, which a cluster shares out.
        """
        parts = blocks_of(len(rows), _MAX_PAIRS_IN_MEMORY // int(np.prod(rows.shape[1:])))
        compare = partial(_compared, self._table, kernel, empty)
        if len(parts) == 1:
            return compare(self._batch(rows, columns))
        results = in_parallel(compare, parts, task_of=lambda part: self._batch(rows[part], columns[part]), jobs=1)
        return np.concatenate(list(results))


def _compared(table: WordTable, kernel: Callable[..., Any], empty: np.ndarray, batch: _Batch) -> np.ndarray:
    """Run a compiled comparison on all the pairs of a batch, in threads."""
    results = np.empty((len(batch.rows), *empty.shape[1:]), empty.dtype)
    if not len(results):
        return results
    first, second = in_threads(lambda side: table.key_words((batch.first, batch.second)[side], side), (0, 1))
    folds = _folds(table, batch)

    def compare_block(pairs: Integers) -> None:
        lexicon = _Lexicon.of(table, folds[pairs[0]])
        results[pairs] = kernel(first, batch.rows[pairs], second, batch.columns[pairs], lexicon)

    # All the pairs of a block are in one fold, so that they can share its translations.
    in_threads(compare_block, blocks_by_label(folds, _PAIRS_PER_TASK))
    return results


def _folds(table: WordTable, batch: _Batch) -> Integers:
    """Return, for each pair, the fold of the word table whose translations were learned without that pair."""
    if table.leading_side == 0:
        folds = table.fold_of(batch.first)[batch.rows]
    else:
        folds = table.fold_of(batch.second)[batch.columns]
    has_rivals = folds.ndim == 2
    return folds[:, 0] if has_rivals else folds


@compiled(nogil=True, fastmath=True)
def _word_similarities(first: KeyWords, i: int, second: KeyWords, j: int, lexicon: _Lexicon) -> tuple[Floats, Floats]:
    """Return two matrices of similarities between the key words of document i of `first` and j of `second`.

    The first matrix has the higher of the similarities by spelling and by translation, and the second spelling alone.
    """
    by_spelling = spelling_similarities(first, i, second, j, lexicon.spelling)
    similarities = by_spelling.copy()
    second_stems = second.stems[entries_of(second, j)]
    for row, stem in enumerate(first.stems[entries_of(first, i)]):
        for entry in range(lexicon.forward_starts[stem], lexicon.forward_starts[stem + 1]):
            translated_stem = lexicon.forward_stems[entry]
            by_translation = np.float32(min(_TRANSLATION_BOOST * lexicon.forward_strengths[entry], 1))
            for column in range(len(second_stems)):
                if_translated = by_translation if second_stems[column] == translated_stem else np.float32(0)
                similarities[row, column] = max(similarities[row, column], if_translated)
    return similarities, by_spelling


class _Counterparts(NamedTuple):
    """For each key word, the most similar word of the partner, their similarity, and the best one by spelling alone."""

    places: Integers
    similarities: Floats
    by_spelling: Floats


@compiled(nogil=True, fastmath=True)
def _counterparts(similarities: Floats, by_spelling: Floats) -> tuple[_Counterparts, _Counterparts]:
    """Return the counterparts of the words of the rows, and those of the words of the columns."""
    return _of_columns(similarities.T.copy(), by_spelling.T.copy()), _of_columns(similarities, by_spelling)


@compiled(nogil=True, fastmath=True)
def _of_columns(similarities: Floats, by_spelling: Floats) -> _Counterparts:
    """Return the counterpart of each column's word. The processor can go through many columns at once."""
    n_rows, n_columns = similarities.shape
    places = np.zeros(n_columns, np.int32)
    highest = np.zeros(n_columns, np.float32)
    highest_by_spelling = np.zeros(n_columns, np.float32)
    for row in range(n_rows):
        for column in range(n_columns):
            places[column] = row if similarities[row, column] > highest[column] else places[column]
            highest[column] = max(highest[column], similarities[row, column])
            highest_by_spelling[column] = max(highest_by_spelling[column], by_spelling[row, column])
    return _Counterparts(places, highest, highest_by_spelling)


@compiled(nogil=True, fastmath=True)
def _pair_features(first: KeyWords, rows: Integers, second: KeyWords, columns: Integers, lexicon: _Lexicon) -> Floats:
    """Return the rows of `PairComparer.features`. A pair in which a document has no key words gets zeros."""
    features = np.zeros((len(rows), 2 * _N_MEASURES), np.float32)
    for pair in range(len(rows)):
        similarities, by_spelling = _word_similarities(first, rows[pair], second, columns[pair], lexicon)
        if similarities.size == 0:
            continue
        first_entries = entries_of(first, rows[pair])
        second_entries = entries_of(second, columns[pair])
        of_first, of_second = _counterparts(similarities, by_spelling)
        forward = _measures(
            first,
            first_entries,
            second.positions[second_entries],
            of_first,
            _translatabilities(first.stems[first_entries], lexicon.forward_starts, lexicon.forward_strengths),
        )
        backward = _measures(
            second,
            second_entries,
            first.positions[first_entries],
            of_second,
            _translatabilities(second.stems[second_entries], lexicon.backward_starts, lexicon.backward_strengths),
        )
        for measure in range(_N_MEASURES):
            features[pair, measure] = min(forward[measure], backward[measure])
            features[pair, _N_MEASURES + measure] = max(forward[measure], backward[measure])
    return features


@compiled(nogil=True, fastmath=True)
def _translatabilities(stems: Integers, starts: Integers, strengths: Floats) -> Floats:
    """Return how sure the table is of each stem's best translation, from 0 to 1.

    A word that is missing from the other document counts against the pair mainly if its translation is known.
    """
    translatabilities = np.zeros(len(stems))
    for word, stem in enumerate(stems):
        for entry in range(starts[stem], starts[stem + 1]):
            similarity = min(_TRANSLATION_BOOST * strengths[entry], 1)
            translatabilities[word] = max(translatabilities[word], similarity**2)
    return translatabilities


@compiled(nogil=True, fastmath=True)
def _measures(
    key_words: KeyWords,
    entries: slice,
    partner_positions: Floats,
    counterparts: _Counterparts,
    translatabilities: Floats,
) -> Floats:
    """Return the `MEASURES` of how well the key words of one document are found in its partner.

    `entries` is the document's slice of `key_words`.
    """
    weights = key_words.weights[entries]
    positions = key_words.positions[entries]
    is_number = key_words.is_number[entries]
    is_shared = key_words.is_shared[entries]
    n_words, n_partner_words = len(positions), len(partner_positions)
    has_order = positions[0] >= 0 and partner_positions[0] >= 0

    measures = np.zeros(_N_MEASURES)
    total_weight = total_early_weight = total_translatable_weight = _SHARE_SMOOTHING
    is_in_subject = has_order
    for word in range(n_words):
        counterpart = counterparts.places[word]
        presence = counterparts.similarities[word]
        presence_by_spelling = counterparts.by_spelling[word]
        absence = 1 - presence

        offset = _offset(positions[word], positions[0])
        counterpart_offset = _offset(partner_positions[counterpart], partner_positions[0])
        weight = weights[word]
        if has_order:
            early_weight = weight / (1 + offset / _EARLY_WEIGHT_HALVES_AT)
        else:
            early_weight = weight * _EARLY_WEIGHT_WITHOUT_ORDER
        translatability = translatabilities[word]
        total_weight += weight
        total_early_weight += early_weight
        total_translatable_weight += weight * translatability

        measures[_SHARE_FOUND] += weight * presence
        if has_order:
            displacement = (word + 0.5) / n_words - (counterpart + 0.5) / n_partner_words
            measures[_SHARE_IN_SAME_PLACE] += weight * presence / (1 + (displacement / _SAME_PLACE_TOLERANCE) ** 2)
            lateness = counterpart_offset / _COUNTERPART_WEIGHT_HALVES_AT
            measures[_OPENING_FOUND] += early_weight * presence / (1 + lateness)
        if is_number[word]:
            measures[_NUMBERS_FOUND] += weight * presence_by_spelling
            measures[_NUMBERS_MISSING] += weight * (1 - presence_by_spelling)
            measures[_EARLY_NUMBERS_MISSING] += early_weight * (1 - presence_by_spelling)
        else:
            # A word's weight is at most 1, so its powers single out the rarest words.
            measures[_RARE_SPELT_ALIKE] += weight**2 * presence_by_spelling
            measures[_EARLY_RARE_MISSING] += early_weight * absence * weight**4
            measures[_SHARE_TRANSLATABLE_MISSING] += weight * absence * translatability
            measures[_EARLY_TRANSLATABLE_MISSING] += early_weight * absence * translatability
            if is_shared[word]:
                measures[_EARLY_SHARED_MISSING] += early_weight * absence

        # The subject is the run of key words that opens the text, such as "Marie Curie" in "Marie Curie was a ...".
        if is_in_subject and word > 0:
            step = positions[word] - positions[word - 1]
            is_in_subject = step <= _MAX_STEP_IN_SUBJECT and positions[word] < _SUBJECT_TOKENS
        if is_in_subject:
            absence_from_subject = absence if counterpart_offset < _SUBJECT_TOKENS else 1
            measures[_SUBJECT_MISSING] = max(measures[_SUBJECT_MISSING], absence_from_subject * weight)
            if word == 0:
                measures[_FIRST_WORD_MISSING] = absence_from_subject
        if has_order and offset < 2 * _SUBJECT_TOKENS:
            # A word counts as moved if it opens this document, and the partner only mentions it further on.
            lateness_in_partner = 1 - 0.85**counterpart_offset
            earliness = 0.6**offset
            measures[_SUBJECT_MOVED] += presence * lateness_in_partner * weight * earliness

    measures[_WEIGHT_FOUND] = np.sqrt(measures[_SHARE_FOUND])
    measures[_SHARE_FOUND] /= total_weight
    measures[_SHARE_IN_SAME_PLACE] /= total_weight
    measures[_OPENING_FOUND] /= total_early_weight
    measures[_SHARE_TRANSLATABLE_MISSING] /= total_translatable_weight
    for measure in _LOGARITHMIC_MEASURES:
        measures[measure] = np.log1p(measures[measure])
    return measures


@compiled(nogil=True, inline="always")
def _offset(position: float, first_position: float) -> float:
    """Return how many tokens after its document's first key word a word stands."""
    return position - first_position if position >= 0 else _UNKNOWN_OFFSET


@compiled(nogil=True, fastmath=True)
def _pair_contrasts(first: KeyWords, rows: Integers, second: KeyWords, columns: Integers, lexicon: _Lexicon) -> Floats:
    """Return the array of `PairComparer.contrasts`. A rival that equals the pair's own document is skipped."""
    contrasts = np.zeros((len(rows), 2, _N_CONTRASTS), np.float32)
    n_candidates = rows.shape[1]
    for pair in range(len(rows)):
        first_document, second_document = rows[pair, 0], columns[pair, 0]
        first_weights = first.weights[entries_of(first, first_document)]
        second_weights = second.weights[entries_of(second, second_document)]
        first_presence = np.zeros((n_candidates, len(first_weights)), np.float32)
        second_presence = np.zeros((n_candidates, len(second_weights)), np.float32)
        for candidate in range(n_candidates):
            is_partner = candidate == 0
            if is_partner or columns[pair, candidate] != second_document:
                similarities, _ = _word_similarities(first, first_document, second, columns[pair, candidate], lexicon)
                _write_row_maxima(similarities, first_presence[candidate])
                if is_partner:
                    _write_row_maxima(similarities.T, second_presence[candidate])
            if not is_partner and rows[pair, candidate] != first_document:
                similarities, _ = _word_similarities(first, rows[pair, candidate], second, second_document, lexicon)
                _write_row_maxima(similarities.T, second_presence[candidate])
        first_contrasts = _document_contrasts(first_weights, first_presence)
        second_contrasts = _document_contrasts(second_weights, second_presence)
        for contrast in range(_N_CONTRASTS):
            contrasts[pair, 0, contrast] = first_contrasts[contrast]
            contrasts[pair, 1, contrast] = second_contrasts[contrast]
    return contrasts


@compiled(nogil=True, fastmath=True)
def _write_row_maxima(similarities: Floats, maxima: Floats) -> None:
    """Write the largest similarity of each row into `maxima`, which must start as zeros."""
    for row in range(similarities.shape[0]):
        for column in range(similarities.shape[1]):
            maxima[row] = max(maxima[row], similarities[row, column])


@compiled(nogil=True, fastmath=True)
def _document_contrasts(weights: Floats, presence: Floats) -> Floats:
    """Return the `CONTRASTS` of one document, whose key words have these weights.

    `presence` says how far each word is found in the partner (row 0), the best rival (row 1) and the other rivals.
    """
    # Weak similarities are mostly chance and would add up over the rivals, so they are squared to shrink them.
    presence = presence * presence
    contrasts = np.zeros(_N_CONTRASTS, np.float32)
    for word, weight in enumerate(weights):
        in_partner = presence[0, word]
        in_best_rival = presence[1, word]
        in_other_rivals = max(presence[2:, word])
        partner_lead = in_partner - max(in_best_rival, in_other_rivals)
        earliness = np.float32(_EARLY_WEIGHT_HALVES_AT / (_EARLY_WEIGHT_HALVES_AT + word))
        contrasts[_IN_PARTNER] += weight * max(in_partner, 0)
        contrasts[_IN_PARTNER_NOT_BEST_RIVAL] += weight * max(in_partner - in_best_rival, 0)
        contrasts[_IN_BEST_RIVAL_NOT_PARTNER] += weight * max(in_best_rival - in_partner, 0)
        contrasts[_IN_PARTNER_ALONE] += weight * max(partner_lead, 0)
        contrasts[_IN_RIVALS_ALONE] += weight * max(-partner_lead, 0)
        contrasts[_EARLY_IN_PARTNER_ALONE] += weight * max(earliness * partner_lead, 0)
        contrasts[_EARLY_IN_RIVALS_ALONE] += weight * max(-earliness * partner_lead, 0)
        if in_best_rival > in_other_rivals:
            contrasts[_IN_BEST_RIVAL_NOT_OTHERS] += weight * (in_best_rival - in_other_rivals)
        else:
            contrasts[_IN_OTHER_RIVALS_NOT_BEST] += weight * (in_other_rivals - in_best_rival)
    return contrasts


@compiled(nogil=True)
def _pair_links(
    first: KeyWords, rows: Integers, second: KeyWords, columns: Integers, lexicon: _Lexicon, leading_side: int
) -> Integers:
    """Return the vocabulary positions of the words in each pair's strongest links, padded with −1.

    The shape is (pairs, 2 kinds of link, links, 2 sides).
    """
    linked_words = np.full((len(rows), 2, _MAX_LINKS_PER_KIND, 2), -1, np.int32)
    for pair in range(len(rows)):
        first_entries = entries_of(first, rows[pair])
        second_entries = entries_of(second, columns[pair])
        first_weights = first.weights[first_entries]
        second_weights = second.weights[second_entries]
        similarities, by_spelling = _word_similarities(first, rows[pair], second, columns[pair], lexicon)
        possible_links = _possible_links(similarities, leading_side)

        # Take the most valuable link that is left, until none is left or both kinds have enough.
        n_links = np.zeros(2, np.int64)
        while True:
            best_value, best_row, best_column, best_kind = 0.0, 0, 0, 0
            for link in range(len(possible_links)):
                row, column = possible_links[link, 0], possible_links[link, 1]
                is_spelt_alike = by_spelling[row, column] >= min(_CLEARLY_SPELT_ALIKE, similarities[row, column])
                kind = _BY_SPELLING if is_spelt_alike else _BY_TRANSLATION
                value = similarities[row, column] * (first_weights[row] + second_weights[column])
                if value > best_value and n_links[kind] < _MAX_LINKS_PER_KIND:
                    best_value, best_row, best_column, best_kind = value, row, column, kind
            if best_value == 0:
                break
            linked_words[pair, best_kind, n_links[best_kind], 0] = first.words[first_entries][best_row]
            linked_words[pair, best_kind, n_links[best_kind], 1] = second.words[second_entries][best_column]
            n_links[best_kind] += 1
            # A word may be in only one link, so clear the other similarities of both words.
            similarities[best_row] = 0
            similarities[:, best_column] = 0
    return linked_words


@compiled(nogil=True)
def _possible_links(similarities: Floats, leading_side: int) -> Integers:
    """Return the row and column of every two words that are similar enough to link, in the leading side's order."""
    links = np.empty((similarities.size, 2), np.int64)
    n_links = 0
    for leading in range(similarities.shape[leading_side]):
        for following in range(similarities.shape[1 - leading_side]):
            row, column = (leading, following) if leading_side == 0 else (following, leading)
            if similarities[row, column] >= _MIN_LINK_SIMILARITY:
                links[n_links, 0] = row
                links[n_links, 1] = column
                n_links += 1
    return links[:n_links]
