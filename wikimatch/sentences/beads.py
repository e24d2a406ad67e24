"""From the scores of all the possible beads of two documents to the beads that are probably right.

A *bead* (Brown, Lai and Mercer 1991) joins a run of sentences on the left to its translation on the right. Its *shape*
is the number of sentences that it takes from each side. A *gap* is a bead with one empty side. An alignment is a chain
of beads through both documents, and the forward-backward algorithm sums over all the alignments.

Throughout, `scores[i, j, shape]` is the log likelihood ratio of the bead of that shape that starts at left sentence i
and right sentence j. The array has one more row and one more column, for the ends of the documents.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from wikimatch.runtime.arrays import Bools, Floats, Integers
from wikimatch.runtime.compiled import compiled

LEFT = 0
RIGHT = 1

SHAPES = np.array([(1, 1), (1, 0), (0, 1), (2, 1), (1, 2), (3, 1), (1, 3), (2, 2)])
MAX_SENTENCES_OF_RUN = int(SHAPES.max())
# Paired documents are of two kinds: translations, and texts that are only on the same subject and so are mostly gaps.
# Each kind has its own prior probabilities for the shapes above.
_PRIORS_IN_TRANSLATION = [0.85, 0.05, 0.05, 0.02, 0.02, 0.003, 0.003, 0.004]
_PRIORS_ON_SAME_SUBJECT = [0.06, 0.46, 0.46, 0.008, 0.008, 0.001, 0.001, 0.001]
_SHAPE_LOG_PRIORS_BY_KIND = np.log([_PRIORS_IN_TRANSLATION, _PRIORS_ON_SAME_SUBJECT])

MIN_BEAD_PROBABILITY = 0.7
# A shorter run of sentences may match something elsewhere in the other document by chance.
MIN_MOVED_SECTION_LENGTH = 3

# Terms too small to matter are skipped, which saves much of the time.
_NEGLIGIBLE_KIND_PROBABILITY = 0.01
_NEGLIGIBLE_LOG_PROBABILITY = -8
_NEGLIGIBLE_LOG_RATIO = 12
_LOG_OF_ZERO = -1e30
_PROHIBITIVE_PENALTY = 1000


@dataclass(frozen=True)
class Beads:
    """Beads that are no gaps, one to a row. `starts` and `sizes` count sentences, with a column for each side."""

    starts: Integers
    sizes: Integers
    probabilities: Floats

    @classmethod
    def empty(cls) -> Self:
        return cls(np.empty((0, 2), np.int64), np.empty((0, 2), np.int64), np.empty(0))

    @classmethod
    def joined(cls, parts: Sequence[Self]) -> Self:
        """Return the beads of all the parts, one part after another."""
        return cls(
            np.vstack([part.starts for part in parts]),
            np.vstack([part.sizes for part in parts]),
            np.concatenate([part.probabilities for part in parts]),
        )

    def __len__(self) -> int:
        return len(self.probabilities)

    def take(self, rows: Integers | Bools) -> Self:
        """Return the beads that the given positions or mask select."""
        return type(self)(self.starts[rows], self.sizes[rows], self.probabilities[rows])


def probable_beads(scores: Floats, translation_prior: float) -> tuple[Beads, float]:
    """Return the probable beads of two documents, in the left one's order, and the probability of a translation.

    `translation_prior` is the prior probability that the documents are translations, and not just on one subject.
    """
    beads, translation_probability = _beads_in_order(scores, translation_prior)
    while len(moved := _beads_of_moved_sections(scores, beads)):
        beads = Beads.joined([beads, moved])
    return beads.take(np.argsort(beads.starts[:, LEFT])), translation_probability


def _beads_in_order(scores: Floats, translation_prior: float) -> tuple[Beads, float]:
    """Return the probable beads if both sides keep one order, and the probability that they are translations.

    A bead's probability is averaged over the two kinds of pair, each weighted by how well it explains the documents.
    """
    forward_tables = [_forward_table(scores, log_priors) for log_priors in _SHAPE_LOG_PRIORS_BY_KIND]
    kind_log_priors = np.log([translation_prior, 1 - translation_prior])
    kind_log_weights = kind_log_priors + [forward[-1, -1] for forward in forward_tables]
    kind_probabilities = np.exp(kind_log_weights - np.logaddexp(*kind_log_weights))
    posteriors = np.zeros_like(scores)
    for weight, forward, log_priors in zip(kind_probabilities, forward_tables, _SHAPE_LOG_PRIORS_BY_KIND, strict=True):
        if weight > _NEGLIGIBLE_KIND_PROBABILITY:
            _add_posteriors(posteriors, weight, scores, log_priors, forward)
    left_starts, right_starts, shapes = np.nonzero(posteriors >= MIN_BEAD_PROBABILITY)
    beads = Beads(
        starts=np.column_stack([left_starts, right_starts]),
        sizes=SHAPES[shapes],
        probabilities=posteriors[left_starts, right_starts, shapes].astype(np.float64),
    )
    translation_probability, _ = kind_probabilities
    return beads, translation_probability


def _beads_of_moved_sections(scores: Floats, beads: Beads) -> Beads:
    """Return further beads, by aligning the sentences that are in none of the given beads.

    This finds sections that stand in another order, as where each language sorts a glossary by its own alphabet.
    """
    if not len(beads):
        return Beads.empty()
    left_rows = _unaligned_sections(beads, LEFT, scores.shape[LEFT] - 1)
    right_rows = _unaligned_sections(beads, RIGHT, scores.shape[RIGHT] - 1)
    if not len(left_rows) or not len(right_rows):
        return Beads.empty()
    # The index -1 keeps the last row and column, which stand for the ends of the documents.
    remaining_scores = scores[np.ix_(np.append(left_rows, -1), np.append(right_rows, -1))]
    remaining_scores[:-1] -= _PROHIBITIVE_PENALTY * _leaves_section(left_rows, LEFT)[:, np.newaxis]
    remaining_scores[:, :-1] -= _PROHIBITIVE_PENALTY * _leaves_section(right_rows, RIGHT)
    moved, _ = _beads_in_order(remaining_scores, translation_prior=0.5)
    starts = np.column_stack([left_rows[moved.starts[:, LEFT]], right_rows[moved.starts[:, RIGHT]]])
    return _in_long_sections(replace(moved, starts=starts))


def _unaligned_sections(beads: Beads, side: int, n_sentences: int) -> Integers:
    """Return the positions of one side's sentences that are in no bead, where enough of them stand in a row."""
    from scipy.ndimage import binary_opening  # It is slow to import, and every matching command loads this file.

    is_unaligned = np.full(n_sentences, True)
    for start, size in zip(beads.starts[:, side].tolist(), beads.sizes[:, side].tolist(), strict=True):
        is_unaligned[start : start + size] = False
    return np.flatnonzero(binary_opening(is_unaligned, np.ones(MIN_MOVED_SECTION_LENGTH)))


def _leaves_section(rows: Integers, side: int) -> Bools:
    """Return, for each of these sentences and each shape, whether a bead that starts there ends outside of `rows`.

    Such a bead would merge sentences that are not neighbours in the document.
    """
    last_sentences = rows[:, np.newaxis] + np.maximum(SHAPES[:, side], 1) - 1
    return ~np.isin(last_sentences, rows)


def _in_long_sections(beads: Beads) -> Beads:
    """Return only the beads that are part of a long enough section. A section may skip one sentence at a time."""
    if not len(beads):
        return beads
    ends = beads.starts + beads.sizes
    n_skipped = (beads.starts[1:] - ends[:-1]).max(axis=1)
    section_numbers = np.cumsum(np.append(0, n_skipped > 1))
    section_lengths = np.bincount(section_numbers)
    return beads.take(section_lengths[section_numbers] >= MIN_MOVED_SECTION_LENGTH)


@compiled(nogil=True)
def _log_sum(a: float, b: float) -> float:
    """Return log(exp(a) + exp(b)), ignoring the smaller term if it is negligible."""
    difference = abs(a - b)
    if difference < _NEGLIGIBLE_LOG_RATIO:
        return max(a, b) + np.log1p(np.exp(-difference))
    return max(a, b)


@compiled(nogil=True)
def _forward_table(scores: Floats, shape_log_priors: Floats) -> Floats:
    """Return a table whose cell (i, j) is the log likelihood of all alignments of the first i and j sentences."""
    forward = np.full(scores.shape[:2], _LOG_OF_ZERO)
    forward[0, 0] = 0
    for i in range(scores.shape[0]):
        for j in range(scores.shape[1]):
            for shape in range(len(SHAPES)):
                start_i = i - SHAPES[shape, LEFT]
                start_j = j - SHAPES[shape, RIGHT]
                if start_i >= 0 and start_j >= 0:
                    via_bead = forward[start_i, start_j] + scores[start_i, start_j, shape] + shape_log_priors[shape]
                    forward[i, j] = _log_sum(forward[i, j], via_bead)
    return forward


@compiled(nogil=True)
def _add_posteriors(
    posteriors: Floats, weight: float, scores: Floats, shape_log_priors: Floats, forward: Floats
) -> None:
    """Run the backward pass, and add `weight` times the probability of each bead to `posteriors`. Gaps are left out."""
    # Cell (i, j) is the log likelihood of all the alignments of the sentences from i and j onwards.
    backward = np.full(forward.shape, _LOG_OF_ZERO)
    backward[-1, -1] = 0
    for i in range(forward.shape[0] - 1, -1, -1):
        for j in range(forward.shape[1] - 1, -1, -1):
            for shape in range(len(SHAPES)):
                end_i = i + SHAPES[shape, LEFT]
                end_j = j + SHAPES[shape, RIGHT]
                if end_i < forward.shape[0] and end_j < forward.shape[1]:
                    via_bead = backward[end_i, end_j] + scores[i, j, shape] + shape_log_priors[shape]
                    backward[i, j] = _log_sum(backward[i, j], via_bead)
                    log_probability = forward[i, j] + via_bead - forward[-1, -1]
                    if end_i > i and end_j > j and log_probability > _NEGLIGIBLE_LOG_PROBABILITY:
                        posteriors[i, j, shape] += weight * min(np.exp(log_probability), 1)
