"""A text's layout, which is the lengths of its first lines and sentences, and how alike two layouts are.

Translations keep their paragraphs and most of their sentences, whatever the script (Gale and Church 1993).
"""

from collections.abc import Sequence

import numpy as np

from wikimatch.runtime.arrays import Floats, Integers
from wikimatch.runtime.compiled import compiled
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


def layouts(texts: Sequence[str]) -> Integers:
    """Return a row of bytes for each text, with the lengths of its first lines and of its first sentences.

    A length of n characters is stored as `STEPS_PER_LOG` · log(1 + n). Places that a text does not fill hold 0.
    """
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


@compiled(nogil=True, fastmath=True)
def _alignment_log_odds(
    first: Floats, second: Floats, noise: float, gap: float, previous_row: Floats, current_row: Floats
) -> float:
    """Return the score of the best alignment of two sequences of lengths, by the Needleman-Wunsch algorithm.

    The first four arguments are as in `paired_log_odds`. The last two are working space for two rows of the table, in
    which cell (i, j) is the best score for the first i segments of one text and the first j of the other.
    """
    n_first = int(first[0])
    n_second = int(second[0])
    if n_first == 0 or n_second == 0:
        return 0.0
    min_score = -gap * MAX_OFFSET
    if abs(n_first - n_second) > MAX_OFFSET:
        return min_score
    # Two aligned lengths differ by a normal error. Its density is compared with that of unrelated lengths.
    score_of_equal_lengths = -np.log(noise)
    difference_weight = 0.5 / noise**2
    for j in range(n_second + 1):
        previous_row[j] = -gap * j if j <= MAX_OFFSET else _IMPOSSIBLE
    for i in range(1, n_first + 1):
        first_column = max(i - MAX_OFFSET, 1)
        last_column = min(i + MAX_OFFSET, n_second)
        best = -gap * i if first_column == 1 else _IMPOSSIBLE
        current_row[first_column - 1] = best
        for j in range(first_column, last_column + 1):
            # Two segments that are both unusually long, or both unusually short, are better evidence.
            rarity_bonus = min((first[i] + second[j]) ** 2 / 8, 1)
            match = score_of_equal_lengths - difference_weight * (first[i] - second[j]) ** 2 + rarity_bonus
            with_match = previous_row[j - 1] + max(match, -gap)
            with_gap = max(previous_row[j], best) - gap
            best = max(with_match, with_gap)
            current_row[j] = best
        current_row[last_column + 1] = _IMPOSSIBLE
        previous_row, current_row = current_row, previous_row
    return max(previous_row[n_second], min_score)


@compiled(nogil=True)
def paired_log_odds(
    first: Floats, rows: Integers, second: Floats, other_rows: Integers, noise: float, gap: float
) -> Floats:
    """Return, for each k, the log odds that `first[rows[k]]` and `second[other_rows[k]]` come from translations.

    A row holds a text's number of segments (lines or sentences), and then their standardised log lengths. `noise` is
    the standard deviation of the difference between a segment's length and its translation's. `gap` is the penalty for
    a segment with no counterpart.
    """
    log_odds = np.empty(len(rows), np.float32)
    previous_row = np.empty(second.shape[1] + 2, np.float32)
    current_row = np.empty_like(previous_row)
    for k in range(len(rows)):
        log_odds[k] = _alignment_log_odds(first[rows[k]], second[other_rows[k]], noise, gap, previous_row, current_row)
    return log_odds
