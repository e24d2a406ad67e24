"""Aligning the sentences of paired documents. As in Moore (2002), each pass trains the model for the next.

`bands` says where to look, `lexicon`, `scoring` and `encoding` score the beads there, and `beads` picks among them.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from scipy import sparse

from wikimatch.runtime.arrays import Bools, Floats, Integers
from wikimatch.runtime.parallel import in_threads
from wikimatch.runtime.progress import Progress
from wikimatch.sentences.bands import Postings, band_for, best_partners
from wikimatch.sentences.beads import LEFT, MAX_RUN, N_SHAPES, RIGHT, Beads, Posterior, best_beads, posterior
from wikimatch.sentences.encoding import Encoded, add_encoder_scores, usual_cosine
from wikimatch.sentences.lexicon import Lexicon, Translated, word_scores
from wikimatch.sentences.scoring import BeadModel, Sentences, bead_scores, first_models, refitted_model
from wikimatch.words.encoder import Encoder

# The band reaches this many sentences beyond the anchors, in each pass. At first the anchors are few and unsure.
_MARGINS = (15, 8, 5, 4, 4)
# The passes end early once this share of the beads stays as it was.
_SETTLED = 0.985
_SENTENCES_OF_TASK = 2000
# A section that has moved must beat the odds against its place, and by this much more.
_MIN_LOG_ODDS_OF_MOVED = 1
_MAX_LEAD_OF_RIVAL = 2

# The sentences of each side that are to be aligned with each other. They are of one pair of documents, in order.
Stretch = tuple[Integers, Integers]


class WordsInBeads(NamedTuple):
    """An entry for each word that some beads have on one side: its bead, its stem, its t / p and its λ."""

    beads: Integers
    stems: Integers
    lifts: Floats
    trust: Floats

    @property
    def scores(self) -> Floats:
        return np.log1p(self.trust * (self.lifts - 1))


@dataclass(frozen=True)
class Aligner:
    """The sentences of both sides, with all that is known about them at one pass."""

    sides: Sequence[Sentences]
    lexicon: Lexicon
    postings: Sequence[Postings]
    translated: Sequence[Translated]
    model: BeadModel
    margin: int
    encoded: Sequence[Encoded]
    usual_cosine: float

    def posterior(self, stretches: Sequence[Stretch]) -> Posterior:
        """Return the likely beads of all the stretches."""
        sizes = np.cumsum([len(rows) + len(columns) for rows, columns in stretches], dtype=int)
        cuts = np.r_[np.flatnonzero(np.diff(sizes // _SENTENCES_OF_TASK, prepend=-1)), len(stretches)]
        tasks = [stretches[first:end] for first, end in pairwise(cuts)]
        parts = [part for of_task in in_threads(self._posteriors, tasks) for part in of_task]
        return Posterior(
            Beads.joined([part.beads for part in parts]),
            sum((part.shape_counts for part in parts), np.zeros(N_SHAPES)),
            sum(part.log_likelihood for part in parts),
        )

    def taught_by(self, found: Posterior, margin: int) -> "Aligner":
        return replace(
            self,
            translated=self.lexicon.translated(found.beads),
            model=refitted_model(self.model, self.sides, found.beads, found.shape_counts),
            margin=margin,
            usual_cosine=usual_cosine(self.encoded, found.beads) if self.encoded else 0,
        )

    def words_in(self, beads: Beads, side: int) -> WordsInBeads:
        source = self.translated[1 - side]
        words, lifts = self.lexicon.lifts_in(beads, source, 1 - side)
        bead_of = np.repeat(np.arange(len(beads)), np.diff(words.starts))
        trust = source.trust[source.folds[beads.starts[bead_of, 1 - side]], words.stems]
        return WordsInBeads(bead_of, words.stems, lifts, trust)

    def word_scores(self, beads: Beads) -> Floats:
        """Return the score of the words that each bead has on the left, and in a second row of those on the right."""
        by_side = [self.words_in(beads, side) for side in (LEFT, RIGHT)]
        return np.array([np.bincount(words.beads, words.scores, len(beads)) for words in by_side])

    def rival_leads(self, beads: Beads) -> Floats:
        """Return by how much the first sentence of each run fits another in its document better than its own partner.

        There is a row for each side, with 0 where the partner is the best. The beads are in the left side's order.
        """
        leads = np.zeros((2, len(beads)))
        documents = self.sides[LEFT].document_of[beads.starts[:, LEFT]]
        for document, first, count in zip(*np.unique(documents, return_index=True, return_counts=True), strict=True):
            own = beads.take(np.arange(first, first + count))
            for side, other in ((LEFT, RIGHT), (RIGHT, LEFT)):
                candidates = self.sides[other].rows_of(document)
                runs = np.column_stack([own.starts[:, other], own.ends[:, other]]) - candidates[0]
                firsts = own.starts[:, side].copy()
                _, scores = best_partners(self.translated[side], self.postings[other], firsts, candidates, runs)
                leads[side, first : first + count] = scores
        return leads

    def confirms(self, beads: Beads) -> Bools:
        """Return whether the words speak for each bead, and not far more for another partner of either run."""
        return (self.word_scores(beads).sum(axis=0) > 0) & (self.rival_leads(beads).max(axis=0) < _MAX_LEAD_OF_RIVAL)

    def _posteriors(self, stretches: Sequence[Stretch]) -> list[Posterior]:
        workspace = np.zeros((self.lexicon.n_stems, MAX_RUN), np.float32)
        (from_left, from_right), (left_words, right_words) = self.translated, self.lexicon.words
        results = []
        for rows, columns in stretches:
            band = band_for(from_left, self.postings[RIGHT], rows, columns, self.margin)
            by_words = (
                word_scores(from_right, left_words, columns, rows, band.transposed(), workspace),
                word_scores(from_left, right_words, rows, columns, band, workspace),
            )
            ratio = self.model.log_length_ratios[self.sides[LEFT].document_of[rows[0]]]
            scores = bead_scores(self.model, ratio, rows, columns, band, by_words, self.lexicon.weights)
            if self.encoded:
                add_encoder_scores(scores, self.encoded, self.usual_cosine, rows, columns, band)
            results.append(posterior(scores, band, self.model.shape_log_priors, (rows, columns)))
        return results


def self_trained(
    sides: Sequence[Sentences], table: sparse.csr_matrix | None, encoder: Encoder | None, progress: Progress
) -> tuple[Aligner, Beads]:
    """Return the aligner of the last pass, and all the beads that it finds at all likely.

    Document i of one side is paired with document i of the other. `table` translates the left stems into the right.
    """
    encoded = [Encoded.of(side, encoder, progress) for side in sides] if encoder else []
    progress("Aligning sentences", 0, len(_MARGINS))
    lexicon = Lexicon.of([side.spaced for side in sides], table)
    postings = [Postings.of(words, lexicon.n_stems) for words in lexicon.words]
    nothing = Beads.joined([])
    translated, cosine = lexicon.translated(nothing), usual_cosine(encoded, nothing) if encoded else 0
    stretches = _stretches(sides, nothing)
    tried = [
        Aligner(sides, lexicon, postings, translated, model, _MARGINS[0], encoded, cosine)
        for model in first_models(sides)
    ]
    results = [aligner.posterior(stretches) for aligner in tried]
    aligner, found = max(zip(tried, results, strict=True), key=lambda attempt: attempt[1].log_likelihood)
    for number, margin in enumerate(_MARGINS[1:], start=1):
        progress("Aligning sentences", number, len(_MARGINS))
        aligner = aligner.taught_by(found, margin)
        earlier, found = found, aligner.posterior(stretches)
        if _share_unchanged(earlier.beads, found.beads) >= _SETTLED:
            break
    return aligner, found.beads


def chosen_beads(aligner: Aligner, likely: Beads) -> Beads:
    """Return the best of the likely beads, with those of sections that stand in another order on the two sides.

    The sentences whose words do not confirm their bead are aligned again, until nothing more is found. That pairs the
    entries of a glossary that each language sorts by its own alphabet.
    """
    n_sentences = [len(side) for side in aligner.sides]
    in_order = best_beads(likely, n_sentences)
    is_confirmed = aligner.confirms(in_order)
    beads, document_of = in_order.take(is_confirmed), aligner.sides[LEFT].document_of
    stretches = _stretches(aligner.sides, beads)
    while stretches:
        moved = _in_sure_sections(aligner, best_beads(aligner.posterior(stretches).beads, n_sentences))
        beads = Beads.joined([beads, moved])
        changed = set(document_of[moved.starts[:, LEFT]].tolist())
        stretches = [
            stretch for stretch in _stretches(aligner.sides, beads) if document_of[stretch[LEFT][0]] in changed
        ]

    unconfirmed = in_order.take(~is_confirmed)
    is_free = np.ones(len(unconfirmed), bool)
    for side in (LEFT, RIGHT):
        sentences, numbers = unconfirmed.sentences(side)
        is_free[numbers[np.isin(sentences, beads.sentences(side)[0])]] = False
    beads = Beads.joined([beads, unconfirmed.take(is_free)])
    return beads.take(np.argsort(beads.starts[:, LEFT]))


def _in_sure_sections(aligner: Aligner, beads: Beads) -> Beads:
    """Return the beads of those sections whose words could not agree so well by chance, wherever they stood.

    A section may skip one sentence at a time.
    """
    beads = beads.take(aligner.confirms(beads))
    if not len(beads):
        return beads
    scores = aligner.lexicon.weights @ aligner.word_scores(beads)
    documents = aligner.sides[LEFT].document_of[beads.starts[:, LEFT]]
    is_apart = (np.abs(beads.starts[1:] - beads.ends[:-1]) > 1).any(axis=1) | (np.diff(documents) != 0)
    section_of = np.cumsum(np.append(0, is_apart))
    n_places = np.prod([np.diff(side.document_starts)[documents] for side in aligner.sides], axis=0)
    log_odds = np.bincount(section_of, scores)[section_of] - np.log(n_places)
    return beads.take(log_odds >= _MIN_LOG_ODDS_OF_MOVED)


def _share_unchanged(earlier: Beads, later: Beads) -> float:
    """Return the share of the later beads that are likelier than not, and were so before."""
    before, after = ({*map(tuple, np.c_[b.starts, b.sizes][b.probabilities > 0.5].tolist())} for b in (earlier, later))
    return len(before & after) / max(len(after), 1)


def _stretches(sides: Sequence[Sentences], beads: Beads) -> list[Stretch]:
    """Return the sentences of each pair of documents that are in none of the beads, if both sides have some."""
    by_side = []
    for side, sentences in enumerate(sides):
        free = np.setdiff1d(np.arange(len(sentences)), beads.sentences(side)[0])
        by_side.append(np.split(free, np.searchsorted(free, sentences.document_starts[1:-1])))
    return [(rows, columns) for rows, columns in zip(*by_side, strict=True) if len(rows) and len(columns)]
