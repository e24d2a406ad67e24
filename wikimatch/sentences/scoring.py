"""How well a run of sentences on the left fits a run on the right, by words, lengths, punctuation and an encoder.

Every score is a log likelihood ratio: how much likelier the two runs are as a translation than as unrelated text.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np

from wikimatch.runtime.arrays import Bools, Floats, Integers
from wikimatch.runtime.compiled import compiled
from wikimatch.sentences.beads import (
    IMPOSSIBLE,
    LEFT,
    MAX_RUN,
    N_GAP_SHAPES,
    N_SHAPES,
    RIGHT,
    SHAPES,
    Band,
    Beads,
    node_at,
)
from wikimatch.sentences.splitting import spaced_sentences
from wikimatch.words.sentence_ends import ends_sentence

# The log ratio of two runs' lengths has a Laplace distribution. Its squared scale is a factor, which is learned, times
# the sum of the first number and the second divided by the length. So short sentences vary more (Gale and Church 1993).
_LENGTH_SPREAD = 0.012
_SHORT_LENGTH_SPREAD = 1.2
_FIRST_SPREAD_FACTOR = 1.3
_USUAL_SPREAD_OF_LOG_LENGTHS = 0.7
# Lengths count at most this much against a bead, so that its words can still outweigh them.
_MIN_LENGTH_SCORE = -7.0
# Before anything is learned, each sentence beyond the first two makes a shape this much less likely.
_ODDS_OF_LONGER_SHAPE = 0.12
_ODDS_OF_GAP = 0.02
_PARAGRAPH_BREAK_IN_RUN = -6.0
# What is assumed at first counts as much as this many beads.
_PRIOR_BEADS = 20

# A boundary between two sentences is classed by how the first ends, how the second begins, and any paragraph break.
_ENDINGS = ("?？؟", "!！", ":：", ";；؛,，、", "\"'”’“»«」』")
_FULL_STOP, _NO_STOP = len(_ENDINGS), len(_ENDINGS) + 1
_ENDING_OF_MARK = {mark: number for number, marks in enumerate(_ENDINGS) for mark in marks}
_N_ENDINGS = len(_ENDINGS) + 2
_OPENING_MARKS = "\"'“‘„«»「『-–—"
_N_BEGINNINGS = 3
_N_CLASSES = 2 * _N_ENDINGS * _N_BEGINNINGS


@dataclass(frozen=True)
class Sentences:
    """The sentences of all the documents of one side, numbered in one sequence.

    Each of the `spaced` texts ends with the space that parts it from the next. Document i has the sentences from
    `document_starts[i]` up to `document_starts[i + 1]`.
    """

    spaced: list[str]
    document_starts: Integers
    ends_paragraph: Bools

    @classmethod
    def of(cls, documents: Sequence[str], lang: str, *, is_split: bool = False) -> Self:
        spaced: list[str] = []
        paragraph_ends = []
        document_starts = [0]
        for document in documents:
            for paragraph in spaced_sentences(document, lang, is_split=is_split):
                spaced += paragraph
                paragraph_ends.append(len(spaced) - 1)
            document_starts.append(len(spaced))
        ends_paragraph = np.zeros(len(spaced), bool)
        ends_paragraph[paragraph_ends] = True
        return cls(spaced, np.array(document_starts), ends_paragraph)

    def __len__(self) -> int:
        return len(self.spaced)

    def text_of(self, first: int, end: int) -> str:
        """Return a run of sentences as it was typed. A break between paragraphs becomes a space."""
        return "".join(self.spaced[first:end]).strip()

    def rows_of(self, document: int) -> Integers:
        return np.arange(*self.document_starts[document : document + 2])

    @cached_property
    def document_of(self) -> Integers:
        return np.repeat(np.arange(len(self.document_starts) - 1), np.diff(self.document_starts))

    @cached_property
    def lengths(self) -> Floats:
        return np.fromiter(map(len, self.spaced), np.float64, len(self))

    @cached_property
    def log_lengths(self) -> Floats:
        """The log length of the run that starts at each sentence, with a column for each number of sentences."""
        return np.log(run_sums(self.lengths))

    @cached_property
    def log_densities(self) -> Floats:
        """How usual each of the `log_lengths` is for a run of so many sentences, by a normal distribution."""
        deviations = self.log_lengths - self.log_lengths.mean(axis=0)
        usual = _USUAL_SPREAD_OF_LOG_LENGTHS**2 / np.arange(1, MAX_RUN + 1)
        variances = (np.sum(deviations**2, axis=0) + _PRIOR_BEADS * usual) / (len(self) + _PRIOR_BEADS)
        # A very odd length is no proof of anything, so the tails are cut off.
        return -np.minimum(deviations**2 / variances, 6) / 2 - np.log(2 * np.pi * variances) / 2

    @cached_property
    def boundaries(self) -> Integers:
        """The class of the boundary after each sentence."""
        texts = [text.strip() for text in self.spaced]
        endings = [_ENDING_OF_MARK.get(text[-1], _FULL_STOP if ends_sentence(text) else _NO_STOP) for text in texts]
        beginnings = [1 if text[0].islower() else 2 if text[0] in _OPENING_MARKS else 0 for text in texts[1:]]
        return (self.ends_paragraph * _N_ENDINGS + np.array(endings)) * _N_BEGINNINGS + np.array([*beginnings, 0])


class Runs(NamedTuple):
    """What is known of one side's runs by themselves, by their first sentence and their size less one."""

    log_lengths: Floats
    scores: Floats
    boundaries: Integers


class BeadModel(NamedTuple):
    """All that scores a bead, but for its words.

    Attributes
    ----------
    log_length_ratios : for each pair of documents, the usual log of a right run's length divided by its left run's
    edge_scores : the score for the end of a bead, by the classes of the boundaries on the left and on the right
    """

    left: Runs
    right: Runs
    shape_log_priors: Floats
    log_length_ratios: Floats
    spread_factor: float
    edge_scores: Floats


def run_sums(values: Floats) -> Floats:
    """Return the sum over the run that starts at each sentence, with a column for each number of sentences."""
    totals = np.append(0, np.cumsum(values))
    firsts = np.arange(len(values))[:, None]
    return totals[np.minimum(firsts + np.arange(1, MAX_RUN + 1), len(values))] - totals[firsts]


def first_models(sides: Sequence[Sentences]) -> list[BeadModel]:
    """Return the models to try before anything is aligned. They differ in the ratio of the lengths.

    In a whole translation that is the ratio of the documents' lengths. In a partial one, the ratio of their mean
    sentences is nearer to it.
    """
    n_sentences = [np.maximum(np.diff(side.document_starts), 1) for side in sides]
    lengths = [np.bincount(side.document_of, side.lengths, len(n_sentences[0])) + 1 for side in sides]
    of_documents = np.log(lengths[RIGHT] / lengths[LEFT])
    ratios = [np.median(of_documents)]
    of_sentences = np.median(of_documents - np.log(n_sentences[RIGHT] / n_sentences[LEFT]))
    if abs(of_sentences - ratios[0]) > np.sqrt(_LENGTH_SPREAD):
        ratios.append(of_sentences)
    left, right = (_runs(side, _first_inner_scores(side)) for side in sides)
    no_edge_scores = np.zeros((_N_CLASSES, _N_CLASSES))
    priors = np.log(_first_shape_priors())
    return [
        BeadModel(left, right, priors, np.full(len(of_documents), ratio), _FIRST_SPREAD_FACTOR, no_edge_scores)
        for ratio in ratios
    ]


def refitted_model(model: BeadModel, sides: Sequence[Sentences], beads: Beads, shape_counts: Floats) -> BeadModel:
    """Return the model that the last pass's beads teach. Each counts by its probability."""
    if not len(beads):
        return model
    weights = beads.probabilities
    log_lengths = bead_log_lengths(sides, beads)
    ratios = log_lengths[RIGHT] - log_lengths[LEFT]
    scales = _length_scale(log_lengths[LEFT], log_lengths[RIGHT], 1.0)
    precisions = weights * scales.min() ** 2 / scales**2
    overall = (precisions @ ratios + np.mean(model.log_length_ratios)) / (precisions.sum() + 1)
    documents, n_documents = sides[LEFT].document_of[beads.starts[:, LEFT]], len(model.log_length_ratios)
    by_document = overall + np.bincount(documents, precisions * (ratios - overall), n_documents) / (
        np.bincount(documents, precisions, n_documents) + _PRIOR_BEADS / 4
    )
    errors = np.abs(ratios - by_document[documents]) / scales
    spread_factor = (weights @ errors + _PRIOR_BEADS * _FIRST_SPREAD_FACTOR) / (weights.sum() + _PRIOR_BEADS)

    shapes = shape_counts + _PRIOR_BEADS * _first_shape_priors()
    left, right = (_runs(sides[side], _inner_scores(sides[side], beads, side)) for side in (LEFT, RIGHT))
    return BeadModel(left, right, np.log(shapes / shapes.sum()), by_document, spread_factor, _edge_scores(sides, beads))


def bead_log_lengths(sides: Sequence[Sentences], beads: Beads) -> list[Floats]:
    return [sides[side].log_lengths[beads.starts[:, side], beads.sizes[:, side] - 1] for side in (LEFT, RIGHT)]


def length_errors(model: BeadModel, sides: Sequence[Sentences], beads: Beads) -> Floats:
    """Return how far the ratio of each bead's lengths is from the usual one, in units of the usual error."""
    left, right = bead_log_lengths(sides, beads)
    usual = model.log_length_ratios[sides[LEFT].document_of[beads.starts[:, LEFT]]]
    return np.abs(right - left - usual) / _length_scale(left, right, 1.0)


def _first_shape_priors() -> Floats:
    odds = _ODDS_OF_LONGER_SHAPE ** (SHAPES.sum(axis=1) - 2.0)
    odds[:N_GAP_SHAPES] = _ODDS_OF_GAP
    return odds / odds.sum()


def _first_inner_scores(sentences: Sentences) -> Floats:
    """Where every sentence is a paragraph, a paragraph's end says nothing."""
    has_paragraphs = not sentences.ends_paragraph.all()
    return np.repeat([0, _PARAGRAPH_BREAK_IN_RUN * has_paragraphs], _N_CLASSES // 2)


def _runs(side: Sentences, inner_scores: Floats) -> Runs:
    """`inner_scores` has the score of each class of boundary for standing inside a run."""
    inside = np.c_[np.zeros(len(side)), run_sums(inner_scores[side.boundaries])[:, :-1]]
    return Runs(side.log_lengths, inside - side.log_densities / 2, side.boundaries)


def _inner_scores(sentences: Sentences, beads: Beads, side: int) -> Floats:
    """Return the log of how many times more often each class of boundary is inside a run than boundaries are at all."""
    members, numbers = beads.sentences(side)
    is_inside = members < beads.ends[numbers, side] - 1
    classes, weights = sentences.boundaries[members], beads.probabilities[numbers]
    n_inside = np.bincount(classes, weights * is_inside, _N_CLASSES)
    n_at_edge = np.bincount(classes, weights * ~is_inside, _N_CLASSES)
    odds = (n_inside.sum() + 1) / (n_at_edge.sum() + _PRIOR_BEADS)
    # The odds of each class are drawn towards the overall ones, by as much as two boundaries inside a run.
    first_odds = odds * np.exp(_first_inner_scores(sentences))
    return np.log((n_inside + 2 * first_odds / odds) / (n_at_edge + 2 / odds) / odds)


def _edge_scores(sides: Sequence[Sentences], beads: Beads) -> Floats:
    """Return the log of how much more often two classes of boundary end a bead together than they would by chance."""
    classes = np.arange(_N_CLASSES)
    left, right = (sides[side].boundaries[beads.ends[:, side] - 1] for side in (LEFT, RIGHT))
    scores = np.zeros((_N_CLASSES, _N_CLASSES))
    endings = classes // _N_BEGINNINGS % _N_ENDINGS
    for aspect in (classes >= _N_CLASSES // 2).astype(int), endings, classes % _N_BEGINNINGS:
        counts = np.zeros((aspect.max() + 1,) * 2)
        np.add.at(counts, (aspect[left], aspect[right]), beads.probabilities)
        by_chance = np.outer(counts.sum(axis=1), counts.sum(axis=0)) / counts.sum()
        scores += np.log((counts + 2) / (by_chance + 2))[np.ix_(aspect, aspect)]
    return scores


@compiled(nogil=True, fastmath=True)
def _length_scale(left_log_length: Floats, right_log_length: Floats, spread_factor: float) -> Floats:
    mean_length = np.exp((left_log_length + right_log_length) / 2)
    return spread_factor * np.sqrt(_LENGTH_SPREAD + _SHORT_LENGTH_SPREAD / mean_length)


@compiled(nogil=True, fastmath=True)
def bead_scores(
    model: BeadModel,
    log_length_ratio: float,
    rows: Integers,
    columns: Integers,
    band: Band,
    by_words: tuple[tuple[Floats, Band], tuple[Floats, Band]],
    word_weights: Floats,
) -> Floats:
    """Return the score of every bead in the band, by its first node and its shape. A gap scores 0.

    `by_words` has the `word_scores` of the left sentences under right runs, and then the other way round.
    """
    (left_words, left_reach), (right_words, right_reach) = by_words
    scores = np.full((band.starts[-1], N_SHAPES), IMPOSSIBLE, np.float32)
    scores[:, :N_GAP_SHAPES] = 0
    for i in range(len(rows)):
        for j in range(band.firsts[i], min(band.ends[i], len(columns))):
            node = node_at(band, i, j)
            right_node, left_node = node_at(right_reach, i, j), node_at(left_reach, j, i)
            row, column = rows[i], columns[j]
            for shape in range(N_GAP_SHAPES, N_SHAPES):
                n_left, n_right = SHAPES[shape, LEFT], SHAPES[shape, RIGHT]
                if node_at(band, i + n_left, j + n_right) < 0:
                    continue
                last_row, last_column = rows[i + n_left - 1], columns[j + n_right - 1]
                # A run cannot join sentences that are no neighbours in their document.
                if last_row - row >= n_left or last_column - column >= n_right:
                    continue
                words = 0.0
                for offset in range(n_right):
                    words += word_weights[RIGHT] * right_words[right_node + offset, n_left - 1]
                for offset in range(n_left):
                    words += word_weights[LEFT] * left_words[left_node + offset, n_right - 1]
                left_length = model.left.log_lengths[row, n_left - 1]
                right_length = model.right.log_lengths[column, n_right - 1]
                scale = _length_scale(left_length, right_length, model.spread_factor)
                error = abs(right_length - left_length - log_length_ratio) / scale
                scores[node, shape] = (
                    words
                    + max(-error - np.log(2 * scale), _MIN_LENGTH_SCORE)
                    + model.left.scores[row, n_left - 1]
                    + model.right.scores[column, n_right - 1]
                    + model.edge_scores[model.left.boundaries[last_row], model.right.boundaries[last_column]]
                )
    return scores
