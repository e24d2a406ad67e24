"""A text's layout, which is the lengths of its first lines and sentences, and how alike two layouts are.

Translations keep their paragraphs and most of their sentences, whatever the script (Gale and Church 1993).
"""

from collections.abc import Sequence

import numpy as np

from wikimatch.runtime.arrays import Floats, Integers
from wikimatch.runtime.compiled import compiled
from wikimatch.words.batching import in_batches
from wikimatch.words.sentence_ends import first_sentences

# Saved models and indexes hold layouts, so the constants that define one must not change.
MAX_LINES = 32
MAX_SENTENCES = 16
MAX_CHARACTERS_READ = 20_000
# A length is stored in one byte, as this multiple of its logarithm.
STEPS_PER_LOG = 20
# The columns of a layout that hold the lengths of lines, and those that hold the lengths of sentences.
LINES = slice(0, MAX_LINES)
SENTENCES = slice(MAX_LINES, MAX_LINES + MAX_SENTENCES)

# In an alignment of two layouts, neither may get ahead of the other by more than this many segments.
MAX_OFFSET = 5
_IMPOSSIBLE = -1e9
_LANES = 64
_FIRST = 0
_SECOND = 1


def layouts(texts: Sequence[str]) -> Integers:
    """Return a row of bytes for each text, with the lengths of its first lines and of its first sentences.

    A length of n characters is stored as `STEPS_PER_LOG` · log(1 + n). Places that a text does not fill hold 0.
    """
    return np.vstack(list(in_batches(_layouts_of_batch, texts)))


def _layouts_of_batch(texts: Sequence[str]) -> Integers:
    lengths = np.zeros((len(texts), MAX_LINES + MAX_SENTENCES), np.float32)
    for row, text in zip(lengths, texts, strict=True):
        stripped_lines = map(str.strip, text[:MAX_CHARACTERS_READ].splitlines())
        lines = [line for line in stripped_lines if line][:MAX_LINES]
        sentences = first_sentences("\n".join(lines), MAX_SENTENCES)
        row[: len(lines)] = list(map(len, lines))
        row[SENTENCES.start : SENTENCES.start + len(sentences)] = list(map(len, sentences))
    np.log1p(lengths, out=lengths)
    lengths *= STEPS_PER_LOG
    return np.rint(lengths, out=lengths).astype(np.uint8)


def paired_log_odds(
    first: Floats, rows: Integers, second: Floats, other_rows: Integers, noise: float, gap: float
) -> Floats:
    """Return, for each k, the log odds that `first[rows[k]]` and `second[other_rows[k]]` come from translations.

    A row holds a text's number of segments (lines or sentences), and then their standardised log lengths. `noise` is
    the standard deviation of the difference between a segment's length and its translation's. `gap` is the penalty for
    a segment with no counterpart.
    """
    shapes = (first[rows, 0] * first.shape[1] + second[other_rows, 0]).astype(np.int16)
    order = np.argsort(shapes, kind="stable")
    log_odds = np.empty(len(rows), np.float32)
    log_odds[order] = _pairs_by_shape(
        np.ascontiguousarray(first),
        rows[order].astype(np.int64),
        np.ascontiguousarray(second),
        other_rows[order].astype(np.int64),
        _lane_starts(shapes[order]),
        np.float32(noise),
        np.float32(gap),
    )
    return log_odds


def all_log_odds(first: Floats, second: Floats, noise: float, gap: float) -> Floats:
    """Return what `paired_log_odds` gives for each row of `first` with each row of `second`."""
    order = np.argsort(second[:, 0], kind="stable")
    starts = _lane_starts(second[order, 0])
    return _all_pairs(np.ascontiguousarray(first), second[order], order, starts, np.float32(noise), np.float32(gap))


def _lane_starts(sorted_shapes: Integers) -> Integers:
    """Return where each run of up to `_LANES` equal shapes starts, and where the last one ends."""
    rank_in_shape = np.arange(len(sorted_shapes)) - np.searchsorted(sorted_shapes, sorted_shapes)
    return np.append(np.flatnonzero(rank_in_shape % _LANES == 0), len(sorted_shapes))


@compiled(nogil=True)
def _pairs_by_shape(
    first: Floats, rows: Integers, second: Floats, other_rows: Integers, starts: Integers, noise: float, gap: float
) -> Floats:
    log_odds = np.empty(len(rows), np.float32)
    lanes = np.zeros((5, first.shape[1] + 1, _LANES), np.float32)
    for run in range(len(starts) - 1):
        start, end = starts[run], starts[run + 1]
        n_first, n_second = int(first[rows[start], 0]), int(second[other_rows[start], 0])
        for lane in range(end - start):
            for segment in range(1, n_first + 1):
                lanes[_FIRST, segment, lane] = first[rows[start + lane], segment]
            for segment in range(1, n_second + 1):
                lanes[_SECOND, segment, lane] = second[other_rows[start + lane], segment]
        scores = _aligned_lanes(lanes, n_first, n_second, noise, gap)
        for lane in range(end - start):
            log_odds[start + lane] = scores[lane]
    return log_odds


@compiled(nogil=True)
def _all_pairs(first: Floats, second: Floats, columns: Integers, starts: Integers, noise: float, gap: float) -> Floats:
    log_odds = np.empty((len(first), len(second)), np.float32)
    lanes = np.zeros((5, first.shape[1] + 1, _LANES), np.float32)
    by_segment = np.zeros((len(starts) - 1, first.shape[1], _LANES), np.float32)
    for run in range(len(starts) - 1):
        for lane in range(starts[run + 1] - starts[run]):
            for segment in range(first.shape[1]):
                by_segment[run, segment, lane] = second[starts[run] + lane, segment]
    for row in range(len(first)):
        n_first = int(first[row, 0])
        for segment in range(1, n_first + 1):
            for lane in range(_LANES):
                lanes[_FIRST, segment, lane] = first[row, segment]
        for run in range(len(starts) - 1):
            n_second = int(by_segment[run, 0, 0])
            for segment in range(1, n_second + 1):
                for lane in range(_LANES):
                    lanes[_SECOND, segment, lane] = by_segment[run, segment, lane]
            scores = _aligned_lanes(lanes, n_first, n_second, noise, gap)
            for lane in range(starts[run + 1] - starts[run]):
                log_odds[row, columns[starts[run] + lane]] = scores[lane]
    return log_odds


@compiled(nogil=True, fastmath=True)
def _aligned_lanes(lanes: Floats, n_first: int, n_second: int, noise: float, gap: float) -> Floats:
    """Return the score of the best alignment of two sequences of lengths, by the Needleman-Wunsch algorithm.

    It aligns `_LANES` pairs of sequences at once, which all have the same two numbers of segments. That lets the
    processor work on many in one instruction. `lanes` has the shape (5, segments, lanes). It holds both sequences,
    two rows of the table, and the result. Cell (i, j) of the table is the best score for the first i segments of one
    text and the first j of the other.
    """
    first, second, previous_row, current_row = lanes[_FIRST], lanes[_SECOND], lanes[2], lanes[3]
    result = lanes[4, 0]
    min_score = np.float32(-gap * MAX_OFFSET)
    if n_first == 0 or n_second == 0 or abs(n_first - n_second) > MAX_OFFSET:
        result.fill(min_score if n_first and n_second else 0)
        return result
    # Two aligned lengths differ by a normal error. Its density is compared with that of unrelated lengths.
    score_of_equal_lengths = -np.log(noise)
    difference_weight = np.float32(0.5 / noise**2)
    for j in range(n_second + 1):
        previous_row[j].fill(-gap * j if j <= MAX_OFFSET else _IMPOSSIBLE)
    for i in range(1, n_first + 1):
        first_column = max(i - MAX_OFFSET, 1)
        last_column = min(i + MAX_OFFSET, n_second)
        current_row[first_column - 1].fill(-gap * i if first_column == 1 else _IMPOSSIBLE)
        for j in range(first_column, last_column + 1):
            for lane in range(_LANES):
                total = first[i, lane] + second[j, lane]
                difference = first[i, lane] - second[j, lane]
                # Two segments that are both unusually long, or both unusually short, are better evidence.
                rarity_bonus = min(total * total * np.float32(1 / 8), np.float32(1))
                match = score_of_equal_lengths - difference_weight * difference * difference + rarity_bonus
                with_match = previous_row[j - 1, lane] + max(match, -gap)
                with_gap = max(previous_row[j, lane], current_row[j - 1, lane]) - gap
                current_row[j, lane] = max(with_match, with_gap)
        current_row[last_column + 1].fill(_IMPOSSIBLE)
        previous_row, current_row = current_row, previous_row
    for lane in range(_LANES):
        result[lane] = max(previous_row[n_second, lane], min_score)
    return result
