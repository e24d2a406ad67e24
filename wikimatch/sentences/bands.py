"""The rough path through two long texts, so that only a narrow band around it need be scored.

Each left sentence looks up its rarest translated words on the right. The sentences that find each other are *anchors*,
and the best chain of them in order marks the path. It crosses a missing chapter as easily as a sentence.
"""

from typing import NamedTuple

import numpy as np

from wikimatch.runtime.arrays import Floats, Integers
from wikimatch.runtime.compiled import compiled
from wikimatch.sentences.beads import Band
from wikimatch.sentences.lexicon import Translated, Words

# Up to this many nodes, all of them are visited.
_MAX_NODES_OF_SHORT_TEXTS = 900
# A sentence looks up its expected words, the rarest first, until it has met this many sentences.
_MAX_LOOKED_UP = 200
# An anchor needs another within this many sentences, on both sides.
_SUPPORT_WITHIN = 6
# The band holds every path from one anchor to the third next, so that a wrong anchor or two do no harm.
_ANCHORS_SPANNED = 3
# Where there is no anchor for long, the band reaches this many sentences to either side of the diagonal.
_MAX_REACH = 80


class Postings(NamedTuple):
    """An inverted index. The sentences that have stem s are `sentences[starts[s]:starts[s + 1]]`, in order."""

    starts: Integers
    sentences: Integers

    @classmethod
    def of(cls, words: Words, n_stems: int) -> "Postings":
        by_stem = words.matrix(n_stems).tocsc()
        return cls(by_stem.indptr.astype(np.int64), by_stem.indices.astype(np.int64))


def band_for(source: Translated, postings: Postings, rows: Integers, columns: Integers, margin: int) -> Band:
    """Return the nodes to visit between the left sentences `rows` and the right sentences `columns`."""
    n_rows, n_columns = len(rows), len(columns)
    if n_rows * n_columns <= max(_MAX_NODES_OF_SHORT_TEXTS, (2 * margin) ** 2):
        return Band.between(np.zeros(n_rows + 1, np.int64), np.full(n_rows + 1, n_columns + 1))
    partners, scores = best_partners(source, postings, rows, columns, np.zeros((n_rows, 2), np.int64))
    anchors = _best_chain(partners, _supported(partners, scores), n_columns)
    corners = np.vstack([(0, 0), np.column_stack([anchors, partners[anchors]]), (n_rows, n_columns)])
    firsts, ends = _around(corners, margin)
    return Band.between(firsts, ends)


@compiled(nogil=True)
def best_partners(
    source: Translated, postings: Postings, rows: Integers, columns: Integers, to_beat: Integers
) -> tuple[Integers, Floats]:
    """Return the place among the `columns` of each row's best partner by its rare words, and the log odds for it.

    `to_beat` has the first place and the end of a run for each row, which may be empty. The odds are against that run.
    """
    first, last = columns[0], columns[-1]
    place_of = np.full(last + 1 - first, -1)
    for place, column in enumerate(columns):
        place_of[column - first] = place
    totals = np.zeros(len(columns))
    met = np.empty(_MAX_LOOKED_UP, np.int64)
    partners = np.zeros(len(rows), np.int64)
    scores = np.zeros(len(rows))
    for i, row in enumerate(rows):
        lifts = source.lifts[source.starts[row] : source.starts[row + 1]] / max(source.n_words[row], 1)
        telling = np.flatnonzero(lifts > 2)
        n_met = 0
        for entry in telling[np.argsort(-lifts[telling])]:
            stem = source.stems[source.starts[row] + entry]
            sentences = postings.sentences[postings.starts[stem] : postings.starts[stem + 1]]
            sentences = sentences[np.searchsorted(sentences, first) : np.searchsorted(sentences, last + 1)]
            if n_met + len(sentences) > _MAX_LOOKED_UP:
                continue
            gain = np.log1p(source.trust[source.folds[row], stem] * lifts[entry])
            for sentence in sentences:
                if place_of[sentence - first] >= 0:
                    met[n_met] = place_of[sentence - first]
                    totals[met[n_met]] += gain
                    n_met += 1
        of_run = totals[to_beat[i, 0] : to_beat[i, 1]].sum()
        # Among equal sentences, the one nearest to the diagonal wins.
        for j in met[:n_met]:
            score = totals[j] - of_run - 1e-3 * abs(j / len(columns) - i / len(rows))
            if score > scores[i]:
                partners[i], scores[i] = j, score
        for j in met[:n_met]:
            totals[j] = 0
    return partners, scores


def _supported(partners: Integers, scores: Floats) -> Floats:
    """Return the scores, with 0 for a sentence that has no neighbour whose partner is beside its own."""
    is_supported = np.zeros(len(partners), bool)
    for distance in range(1, _SUPPORT_WITHIN + 1):
        steps = partners[distance:] - partners[:-distance]
        agree = (steps > 0) & (steps <= 2 * distance + 1) & (scores[distance:] > 0) & (scores[:-distance] > 0)
        is_supported[distance:] |= agree
        is_supported[:-distance] |= agree
    return scores * is_supported


@compiled(nogil=True)
def _best_chain(partners: Integers, scores: Floats, n_columns: int) -> Integers:
    """Return the rows whose partners rise and have the highest total score, by a Fenwick tree of the best chains."""
    best_ending = np.full(n_columns + 1, -1)
    totals = np.zeros(len(partners) + 1)  # The last entry stands for the empty chain.
    previous = np.full(len(partners), -1)
    for row in range(len(scores)):
        if scores[row] == 0:
            continue
        place = partners[row]
        while place > 0:
            if totals[best_ending[place]] > totals[previous[row]]:
                previous[row] = best_ending[place]
            place -= place & -place
        totals[row] = totals[previous[row]] + scores[row]
        place = partners[row] + 1
        while place <= n_columns:
            if totals[row] > totals[best_ending[place]]:
                best_ending[place] = row
            place += place & -place
    chain = []
    row = int(totals.argmax()) if totals.max() > 0 else -1
    while row >= 0:
        chain.append(row)
        row = previous[row]
    return np.array(chain[::-1], np.int64)


@compiled(nogil=True)
def _around(corners: Integers, margin: int) -> tuple[Integers, Integers]:
    """Return the first node and the end of each row of a band that holds the paths through most of the corners."""
    n_rows, n_columns = corners[-1]
    firsts = np.full(n_rows + 1, n_columns)
    ends = np.zeros(n_rows + 1, np.int64)
    for span in (1, _ANCHORS_SPANNED):
        for number in range(len(corners) - 1):
            top, left = corners[number]
            bottom, right = corners[min(number + span, len(corners) - 1)]
            slope = (right - left) / max(bottom - top, 1)
            reach = _MAX_REACH * max(slope, 1)
            for i in range(max(top - margin, 0), min(bottom + margin, n_rows) + 1):
                diagonal = left + slope * min(max(i - top, 0), bottom - top)
                firsts[i] = min(firsts[i], max(int(diagonal - reach), left - margin, 0))
                ends[i] = max(ends[i], min(int(diagonal + reach), right + margin, n_columns) + 1)
    for i in range(n_rows):
        ends[i + 1] = max(ends[i + 1], ends[i])
        firsts[n_rows - i - 1] = min(firsts[n_rows - i - 1], firsts[n_rows - i])
    return firsts, ends
