"""The sentence pairs of paired documents.

`scoring` scores every way to join a run of sentences to a run on the other side, which is called a bead, and `beads`
finds the probable ones. As in Moore (2002), the surest beads of each pass train the model for the next.
"""

from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
import regex
from scipy import sparse

from wikimatch.corpus.language_tags import base_language
from wikimatch.runtime.arrays import Integers
from wikimatch.runtime.parallel import in_threads
from wikimatch.sentences.beads import LEFT, RIGHT, Beads, probable_beads
from wikimatch.sentences.scoring import N_STEMS, BeadModel, Sentences, bead_scores, fitted_model, initial_model
from wikimatch.sentences.splitting import joined
from wikimatch.words.identification import chances, is_known

N_REFITS = 2
MIN_TRAINING_PROBABILITY = 0.9
# The share of document pairs that are translations is learned, but any one pair may be an exception.
MIN_TRANSLATION_PRIOR = 0.02
MAX_TRANSLATION_PRIOR = 0.98
# Memory grows with the product of two documents' numbers of sentences. Above this, they are aligned in parts.
MAX_CELLS = 6_000_000
# A text is in the wrong language if the identifier gives that language this probability, and these odds against the
# expected language.
MIN_WRONG_LANGUAGE_PROBABILITY = 0.3
MIN_WRONG_LANGUAGE_ODDS = 20

_WORD = regex.compile(r"\p{L}+")


class SentencePair(NamedTuple):
    """A sentence, or a few, and the translation.

    `left` and `right` are the ids of the documents. `score` is the probability that the texts translate each other,
    given that the documents are a pair.
    """

    left: Any
    right: Any
    left_text: str
    right_text: str
    score: float


def sentence_pairs(
    ids: Sequence[tuple[Any, Any]],
    texts: Sequence[Sequence[str]],
    langs: Sequence[str],
    table: sparse.csr_matrix | None,
) -> list[SentencePair]:
    """Return the sentence pairs of paired documents, without those that are doubtful, repeated or untranslated.

    `ids` has the left and right id of each pair of documents. `texts` has a list for each side, in the same order, and
    `langs` has each side's language tag or other label. `table` translates the left side's stems into the right's.
    """
    left = Sentences.of(texts[LEFT], langs[LEFT])
    right = Sentences.of(texts[RIGHT], langs[RIGHT])
    if not left.stems.nnz or not right.stems.nnz:
        return []
    # Every stem also translates itself, as names and numbers do.
    identity = sparse.identity(N_STEMS, np.float32, "csr")
    beads = _self_trained_beads(left, right, identity if table is None else identity.maximum(table))
    return list(_useful_pairs(beads, left, right, ids, langs))


def _self_trained_beads(left: Sentences, right: Sentences, table: sparse.csr_matrix) -> Beads:
    """Return the beads of the last of several passes, each of which learns from the one before."""
    first_model = initial_model(left, right, table)
    beads, share_translated = _align_documents(left, right, first_model, translation_prior=0.5)
    for _ in range(N_REFITS):
        left_rows, right_rows = _training_sentences(beads, left, right)
        model = fitted_model(left, right, table, left_rows, right_rows) if len(left_rows) else first_model
        translation_prior = min(max(share_translated, MIN_TRANSLATION_PRIOR), MAX_TRANSLATION_PRIOR)
        beads, share_translated = _align_documents(left, right, model, translation_prior)
    return beads


def _training_sentences(beads: Beads, left: Sentences, right: Sentences) -> tuple[Integers, Integers]:
    """Return the left and right positions of the sentences to learn from: those of the sure one-to-one beads.

    A pair that recurs is taken once. A pair with the same words on both sides is no translation, and is left out.
    """
    is_one_to_one = (beads.sizes == 1).all(axis=1)
    left_rows, right_rows = beads.starts[is_one_to_one & (beads.probabilities >= MIN_TRAINING_PROBABILITY)].T
    fingerprints = np.column_stack([left.bags.fingerprints[left_rows], right.bags.fingerprints[right_rows]])
    _, distinct = np.unique(fingerprints, axis=0, return_index=True)
    translated = distinct[fingerprints[distinct, LEFT] != fingerprints[distinct, RIGHT]]
    return left_rows[translated], right_rows[translated]


def _align_documents(
    left: Sentences, right: Sentences, model: BeadModel, translation_prior: float
) -> tuple[Beads, float]:
    """Return the probable beads of all the document pairs, and the estimated share of pairs that are translations."""

    def align_spans(spans: tuple[slice, slice]) -> tuple[Beads, float]:
        left_span, right_span = spans
        scores = bead_scores(left, right, model, left_span, right_span)
        beads, translation_probability = probable_beads(scores, translation_prior)
        starts_in_collection = beads.starts + np.array([left_span.start, right_span.start])
        return Beads(starts_in_collection, beads.sizes, beads.probabilities), translation_probability

    all_spans = list(_paired_spans(left, right))
    if not all_spans:
        return Beads.empty(), translation_prior
    parts, translation_probabilities = zip(*in_threads(align_spans, all_spans), strict=True)
    return Beads.joined(parts), float(np.mean(translation_probabilities))


def _paired_spans(left: Sentences, right: Sentences) -> Iterator[tuple[slice, slice]]:
    """Yield the left and right span of sentences of each pair of documents in which neither is empty.

    A very long pair is cut into several, each with an equal share of both documents.
    """
    for (left_start, left_end), (right_start, right_end) in zip(
        pairwise(left.document_starts), pairwise(right.document_starts), strict=True
    ):
        n_cells = (left_end - left_start) * (right_end - right_start)
        n_parts = int(np.ceil(np.sqrt(n_cells / MAX_CELLS)))
        left_cuts = np.linspace(left_start, left_end, n_parts + 1).astype(int).tolist()
        right_cuts = np.linspace(right_start, right_end, n_parts + 1).astype(int).tolist()
        for part in range(n_parts):
            yield slice(left_cuts[part], left_cuts[part + 1]), slice(right_cuts[part], right_cuts[part + 1])


def _useful_pairs(
    beads: Beads, left: Sentences, right: Sentences, ids: Sequence[tuple[Any, Any]], langs: Sequence[str]
) -> Iterator[SentencePair]:
    """Yield a sentence pair for each bead that holds a translation and does not repeat an earlier one."""
    languages = _distinguishable_languages(langs)
    seen: set[tuple[str, str]] = set()
    for (left_start, right_start), (left_size, right_size), probability in zip(
        beads.starts.tolist(), beads.sizes.tolist(), beads.probabilities.tolist(), strict=True
    ):
        left_text = joined(left.texts[left_start : left_start + left_size])
        right_text = joined(right.texts[right_start : right_start + right_size])
        if (left_text, right_text) in seen or not _is_translated(left_text, right_text, languages):
            continue
        seen.add((left_text, right_text))
        document = int(np.searchsorted(left.document_starts, left_start, "right")) - 1
        left_id, right_id = ids[document]
        yield SentencePair(left_id, right_id, left_text, right_text, min(probability, 1))


def _distinguishable_languages(langs: Sequence[str]) -> tuple[str, str] | None:
    """Return the base languages of the two sides if the identifier can tell them apart, and otherwise None.

    It cannot if they are variants of one language. Nor can it if it lacks either, since it takes a language that it
    lacks for the nearest that it has, which may be the other side's.
    """
    left_language, right_language = map(base_language, langs)
    if left_language is None or right_language is None or left_language == right_language:
        return None
    if not is_known(left_language) or not is_known(right_language):
        return None
    return left_language, right_language


def _is_translated(left_text: str, right_text: str, languages: tuple[str, str] | None) -> bool:
    """Return whether both texts have words, and neither is the other's original left untranslated.

    An untranslated text has the same words as the original or, if the original has been revised since, most of them.
    Close languages also share most words, so in that case the language identifier decides.
    """
    left_words = set(_WORD.findall(left_text.casefold()))
    right_words = set(_WORD.findall(right_text.casefold()))
    if not left_words or not right_words or left_words == right_words:
        return False
    share_most_words = len(left_words & right_words) > min(len(left_words), len(right_words)) / 2
    if languages is None or not share_most_words:
        return True
    left_language, right_language = languages
    return not (
        _is_in_wrong_language(left_text, expected=left_language, wrong=right_language)
        or _is_in_wrong_language(right_text, expected=right_language, wrong=left_language)
    )


def _is_in_wrong_language(text: str, *, expected: str, wrong: str) -> bool:
    """Return whether the identifier finds a text far likelier to be in the `wrong` language than the `expected`."""
    probabilities = chances(text)
    threshold = max(MIN_WRONG_LANGUAGE_PROBABILITY, MIN_WRONG_LANGUAGE_ODDS * probabilities.get(expected, 0))
    return probabilities.get(wrong, 0) > threshold
