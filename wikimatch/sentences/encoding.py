"""A pretrained encoder as further evidence that two runs of sentences translate each other.

Each sentence is encoded once. A run's vector is the sum of its sentences', weighted by the roots of their lengths.
"""

from collections.abc import Sequence
from typing import NamedTuple, Self

import numpy as np

from wikimatch.runtime.arrays import Floats, Integers
from wikimatch.runtime.batches import blocks_of
from wikimatch.runtime.compiled import compiled
from wikimatch.runtime.progress import Progress
from wikimatch.sentences.beads import LEFT, MAX_RUN, N_GAP_SHAPES, N_SHAPES, RIGHT, SHAPES, Band, Beads, node_at
from wikimatch.sentences.scoring import Sentences
from wikimatch.words.encoder import Encoder

_SENTENCES_AT_ONCE = 256
# A bead scores this much where its cosine is that of a usual translation, and as much below 0 where it is 0.
_USUAL_SCORE = 6.0
_FIRST_USUAL_COSINE = 0.6
_PRIOR_SENTENCES = 20


class Encoded(NamedTuple):
    """The weighted vector of each sentence of a side, and the length of the sum over the run that starts there."""

    vectors: Floats
    run_lengths: Floats

    @classmethod
    def of(cls, sentences: Sentences, encoder: Encoder, progress: Progress) -> Self:
        parts = []
        for block in blocks_of(len(sentences), _SENTENCES_AT_ONCE):
            progress("Encoding sentences", block[0], len(sentences))
            parts.append(encoder([sentences.text_of(row, row + 1) for row in block.tolist()])[:, 1])
        vectors = np.vstack(parts)
        # What all the sentences of a side share, such as their language, says nothing about any one of them.
        vectors -= vectors.sum(axis=0) / (len(vectors) + _PRIOR_SENTENCES)
        vectors *= (np.sqrt(sentences.lengths) / np.linalg.norm(vectors, axis=1))[:, None].astype(np.float32)
        lengths, sums = [], np.zeros_like(vectors)
        for offset in range(MAX_RUN):
            sums[: max(len(vectors) - offset, 0)] += vectors[offset:]
            lengths.append(np.linalg.norm(sums, axis=1))
        return cls(vectors, np.column_stack(lengths))


def usual_cosine(sides: Sequence[Encoded], beads: Beads) -> float:
    """Return the mean cosine of the likely beads that join one sentence to one."""
    beads = beads.take((beads.sizes == 1).all(axis=1))
    left, right = beads.starts.T
    products = np.einsum("ij,ij->i", sides[LEFT].vectors[left], sides[RIGHT].vectors[right])
    cosines = products / sides[LEFT].run_lengths[left, 0] / sides[RIGHT].run_lengths[right, 0]
    total = beads.probabilities @ cosines + _PRIOR_SENTENCES * _FIRST_USUAL_COSINE
    return float(total / (beads.probabilities.sum() + _PRIOR_SENTENCES))


def add_encoder_scores(
    scores: Floats, sides: Sequence[Encoded], usual: float, rows: Integers, columns: Integers, band: Band
) -> None:
    """Add the encoder's say to the `scores` of the beads in a band. `usual` is the cosine of a usual translation."""
    # An encoder that does not know the languages has a low usual cosine, and then gets little say.
    slope = 2 * _USUAL_SCORE / max(usual, _FIRST_USUAL_COSINE)
    _add_scores(scores, sides[LEFT], sides[RIGHT], slope, usual / 2, rows, columns, band)


@compiled(nogil=True, fastmath=True)
def _add_scores(
    scores: Floats,
    left: Encoded,
    right: Encoded,
    slope: float,
    neutral_cosine: float,
    rows: Integers,
    columns: Integers,
    band: Band,
) -> None:
    for i in range(len(rows)):
        first = band.firsts[i]
        # Row k has the products of the run of k + 1 left sentences with each right sentence in reach.
        run = left.vectors[rows[i : i + MAX_RUN]]
        products = run @ right.vectors[columns[first : band.ends[i] + MAX_RUN]].T
        for size in range(1, len(run)):
            products[size] += products[size - 1]
        for j in range(first, band.ends[i]):
            for shape in range(N_GAP_SHAPES, N_SHAPES):
                n_left, n_right = SHAPES[shape, LEFT], SHAPES[shape, RIGHT]
                if i + n_left <= len(rows) and j + n_right <= len(columns):
                    lengths = left.run_lengths[rows[i], n_left - 1] * right.run_lengths[columns[j], n_right - 1]
                    cosine = products[n_left - 1, j - first : j - first + n_right].sum() / lengths
                    scores[node_at(band, i, j), shape] += slope * (cosine - neutral_cosine) * np.sqrt(n_left * n_right)
