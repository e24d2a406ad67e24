"""A text's layout, which is the lengths of its first lines and sentences, and how alike two layouts are.

Translations keep their paragraphs and most of their sentences, whatever the script (Gale and Church 1993).
"""

import re
from collections.abc import Sequence

import numpy as np

from wikimatch.runtime.arrays import Floats, Integers
from wikimatch.runtime.compiled import compiled

LINES, SENTENCES = slice(0, 32), slice(32, 48)
STEPS_PER_LOG = 20
_SENTENCE_END = re.compile(r"[.!?؟।۔](?<!\b\w\.)\s+|[。！？\n]\s*")
_CHARACTERS_READ = 20_000
_BAND = 5


def layouts(texts: Sequence[str]) -> Integers:
    """A row of bytes for each text: 20·log(length) for its first lines and sentences, and 0 where there are no more."""
    lengths = np.zeros((len(texts), SENTENCES.stop), np.float32)
    for row, text in zip(lengths, texts, strict=True):
        lines = [line for line in map(str.strip, text[:_CHARACTERS_READ].splitlines()) if line][: LINES.stop]
        sentences = _SENTENCE_END.split("\n".join(lines), SENTENCES.stop - SENTENCES.start)[
            : SENTENCES.stop - SENTENCES.start
        ]
        row[: len(lines)] = list(map(len, lines))
        row[SENTENCES.start : SENTENCES.start + len(sentences)] = list(map(len, sentences))
    np.log1p(lengths, out=lengths)
    lengths *= STEPS_PER_LOG
    return np.rint(lengths, out=lengths).astype(np.uint8)


@compiled(nogil=True, fastmath=True)
def _log_odds(one: Floats, other: Floats, noise: float, gap: float, above: Floats, below: Floats) -> float:
    """Of the best alignment of two rows: the number of segments, and then their standardised log lengths."""
    n, m = int(one[0]), int(other[0])
    if n == 0 or m == 0:
        return 0.0
    if abs(n - m) > _BAND:
        return -gap * _BAND
    gain, scale = -np.log(noise), 0.5 / noise**2
    for j in range(m + 1):
        above[j] = -gap * j if j <= _BAND else -1e9
    for i in range(1, n + 1):
        first, last = max(i - _BAND, 1), min(i + _BAND, m)
        below[first - 1] = left = -gap * i if first == 1 else -1e9
        for j in range(first, last + 1):
            # Against two unrelated segments. An unusual length that both have says more.
            match = gain - scale * (one[i] - other[j]) ** 2 + min((one[i] + other[j]) ** 2 / 8, 1)
            below[j] = left = max(above[j - 1] + max(match, -gap), max(above[j], left) - gap)
        below[last + 1] = -1e9
        above, below = below, above
    return max(above[m], -gap * _BAND)


@compiled(nogil=True)
def paired_log_odds(
    first: Floats, rows: Integers, second: Floats, other_rows: Integers, noise: float, gap: float
) -> Floats:
    """That row `rows[k]` of `first` and row `other_rows[k]` of `second` are the layouts of translations."""
    found, work = np.empty(len(rows), np.float32), np.empty((2, second.shape[1] + 2), np.float32)
    above, below = work[0], work[1]
    for k in range(len(rows)):
        found[k] = _log_odds(first[rows[k]], second[other_rows[k]], noise, gap, above, below)
    return found
