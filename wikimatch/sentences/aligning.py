"""The sentence pairs of paired documents: in order, with merges and gaps, by their lengths and their words.

A *bead* (Brown, Lai and Mercer 1991) joins a run of sentences to its translation. Each is scored by how much likelier
its two halves are as a translation than as strangers, and the forward-backward algorithm gives its probability. As in
Moore (2002), the sure beads of each pass teach the word table for the next.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any, NamedTuple, Self

import numpy as np
import regex
from scipy import sparse

from wikimatch.runtime.arrays import Bools, Floats, Integers
from wikimatch.runtime.compiled import compiled
from wikimatch.runtime.parallel import in_threads
from wikimatch.sentences.splitting import joined, sentences_by_paragraph
from wikimatch.words.bags import Bags
from wikimatch.words.identification import chances
from wikimatch.words.tfidf import word_columns
from wikimatch.words.translation import STEMS, WordTable

# How many sentences of each side a bead takes, and its prior in a translation and in a pair on one subject.
_SHAPES = np.array([(1, 1), (1, 0), (0, 1), (2, 1), (1, 2), (3, 1), (1, 3), (2, 2)])
_PRIORS = np.log([[0.85, 0.05, 0.05, 0.02, 0.02, 0.003, 0.003, 0.004], [0.06, 0.46, 0.46, 0.008, 0.008, *[0.001] * 3]])
_LONGEST_RUN, _SHORTEST_SECTION, _MOST_CELLS = 3, 3, 6_000_000
_SURE, _LEAST_SCORE, _REFITS = 0.9, 0.7, 2
_USUAL_HIT_RATE, _LEAST_CHANCE_HIT = 0.7, 0.01
_UNWRITABLE = regex.compile(r"[\p{Cc}\p{Cs}\ufffe\uffff]")


class SentencePair(NamedTuple):
    """`left` and `right` are the documents' ids. `score` is its probability, if the documents are a pair."""

    left: Any
    right: Any
    left_text: str
    right_text: str
    score: float


@dataclass(frozen=True)
class _Side:
    """All the sentences of one side. Document i has those at `starts[i]:starts[i + 1]`."""

    texts: list[str]
    starts: Integers
    opens: Bools  # a paragraph
    bags: Bags
    stems: sparse.csr_matrix  # 1 where a sentence has a stem

    @classmethod
    def of(cls, documents: Sequence[str], lang: str) -> Self:
        split = [sentences_by_paragraph(_UNWRITABLE.sub(_spacing, text), lang) for text in documents]
        texts = [sentence for own in split for paragraph in own for sentence in paragraph]
        opens = [at == 0 for own in split for paragraph in own for at in range(len(paragraph))]
        starts, bags = np.cumsum([0, *(sum(map(len, own)) for own in split)]), Bags.of(texts)
        columns = bags.vocabulary.derived(word_columns, STEMS)[bags.words]
        stems = sparse.csr_matrix(
            (np.ones(len(columns), np.float32), columns, bags.starts.copy()), (len(bags), 1 << STEMS.hash_bits)
        )
        stems.sum_duplicates()
        return cls(texts, starts, np.array([*opens, True]), bags, stems.minimum(1))


class _Words(NamedTuple):
    """For the stems of one side: which of them each sentence of the *other* side translates, up to 1.

    A stem is so covered at `hit_rates` by its own translation, and at `chance_rates` by any sentence.
    """

    cover: sparse.csr_matrix
    hit_rates: Floats
    chance_rates: Floats


class _Model(NamedTuple):
    words: Sequence[_Words]
    length_ratio: float  # in logs
    paragraphs: Floats  # log likelihood ratios, by whether each half of a bead is at a paragraph's edge
    kinds: Floats  # the log prior of a translation, and of a pair on one subject


def sentence_pairs(
    ids: Sequence[tuple[Any, Any]],
    texts: Sequence[Sequence[str]],
    langs: Sequence[str],
    table: sparse.csr_matrix | None,
) -> list[SentencePair]:
    """`texts` has a list for each side, and `table` has the translations from the left side's stems to the right's."""
    sides = list(map(_Side.of, texts, langs))
    if not all(side.stems.nnz for side in sides):
        return []
    table = sparse.identity(1 << STEMS.hash_bits, np.float32, "csr").maximum(0 if table is None else table)
    lengths = [np.add.reduceat([*map(len, side.texts), 0], side.starts[:-1]) + 1 for side in sides]
    ratio = np.median(np.log(lengths[1] / lengths[0]))
    model = _Model(_words(sides, table), ratio, np.zeros((2, 2)), np.log([0.5, 0.5]))
    beads, translated = _aligned(sides, model)
    for _ in range(_REFITS):
        sure = beads[(beads[:, 4] >= _SURE) & (beads[:, 2] == 1) & (beads[:, 3] == 1), :2].astype(int).T
        beads, translated = _aligned(sides, _refitted(model, sides, table, sure, translated))
    return list(_worth_keeping(beads, sides, ids, langs))


def _spacing(match: regex.Match[str]) -> str:
    return match[0] if match[0].isspace() else " "


def _words(sides: Sequence[_Side], table: sparse.csr_matrix, sure: Integers | None = None) -> list[_Words]:
    found = []
    for k, to_side in enumerate((table.T.tocsr(), table)):
        cover = (sides[1 - k].stems @ to_side).minimum(1)
        rates, chance = _USUAL_HIT_RATE * cover.max(axis=0).toarray().ravel(), np.ravel(cover.mean(axis=0))
        if sure is not None and sure.size:
            present = sides[k].stems[sure[k]]
            hits, trials = (np.ravel(each.sum(axis=0)) for each in (present.multiply(cover[sure[1 - k]]), present))
            rates = (hits + 2 * rates) / (trials + 2)
        found.append(_Words(cover, np.minimum(rates, 0.95), chance))
    return found


def _refitted(model: _Model, sides: Sequence[_Side], table: Any, sure: Integers, translated: float) -> _Model:
    kinds = np.log(np.clip([translated, 1 - translated], 0.02, 0.98))
    keys = np.c_[sides[0].bags.fingerprints[sure[0]], sides[1].bags.fingerprints[sure[1]]]
    distinct = np.unique(keys, axis=0, return_index=True)[1]
    if not (sure := sure[:, distinct[keys[distinct, 0] != keys[distinct, 1]]]).size:
        return model._replace(kinds=kinds)
    bags = [side.bags.take(own) for side, own in zip(sides, sure, strict=True)]
    table = table.maximum(WordTable.untrained(bags).trained(bags).translations[0])
    ratios = [len(sides[1].texts[j]) / len(sides[0].texts[i]) for i, j in sure.T.tolist()]
    edges = np.bincount(2 * sides[0].opens[sure[0]] + sides[1].opens[sure[1]], minlength=4).reshape(2, 2) + 1
    paragraphs = np.log(edges * edges.sum() / np.outer(edges.sum(axis=1), edges.sum(axis=0)))
    return _Model(_words(sides, table, sure), np.median(np.log(ratios)), paragraphs, kinds)


def _aligned(sides: Sequence[_Side], model: _Model) -> tuple[Floats, float]:
    """A row for each likely bead: its two starts, its shape and its probability. Also the share of translations."""
    spans = []
    for ends in zip(*(zip(side.starts[:-1], side.starts[1:], strict=True) for side in sides), strict=True):
        # A very long pair is aligned in parts of equal shares.
        n_parts = int(np.ceil(np.sqrt(np.prod(np.diff(ends)) / _MOST_CELLS)))
        firsts, lasts = np.transpose(ends)
        cuts = np.linspace(firsts, lasts, n_parts + 1).astype(int).tolist()
        spans += [list(map(slice, cuts[at], cuts[at + 1])) for at in range(n_parts)]
    found = in_threads(partial(_of_documents, sides, model), spans) if spans else [(np.empty((0, 5)), 0.5)]
    return np.vstack([beads for beads, _ in found]), float(np.mean([share for _, share in found]))


def _of_documents(sides: Sequence[_Side], model: _Model, rows: Sequence[slice]) -> tuple[Floats, float]:
    gains = [_word_gains(sides[k].stems[rows[k]], model.words[k], rows[1 - k]) for k in (0, 1)]
    ends = [np.cumsum([0.0, *map(len, side.texts[own])]) for side, own in zip(sides, rows, strict=True)]
    opens = [np.append(side.opens[own], True).astype(np.int64) for side, own in zip(sides, rows, strict=True)]
    scores = _bead_scores(*gains, *ends, *opens, model.length_ratio, model.paragraphs)
    beads, share = _likely_beads(scores, model.kinds)
    while len(moved := _of_moved_sections(scores, beads)):
        beads = np.vstack([beads, moved])
    beads[:, :2] += rows[0].start, rows[1].start
    return beads[np.argsort(beads[:, 0])], share


def _likely_beads(scores: Floats, kinds: Floats) -> tuple[Floats, float]:
    forwards = [_forward(scores, priors) for priors in _PRIORS]
    totals = kinds + [each[-1, -1] for each in forwards]
    shares, posteriors = np.exp(totals - np.logaddexp(*totals)), np.zeros_like(scores)
    for share, forward, priors in zip(shares, forwards, _PRIORS, strict=True):
        if share > 0.01:
            _add_posteriors(posteriors, share, scores, priors, forward)
    i, j, shape = np.nonzero(posteriors >= _LEAST_SCORE)
    return np.c_[i, j, _SHAPES[shape], posteriors[i, j, shape]], shares[0]


def _of_moved_sections(scores: Floats, beads: Floats) -> Floats:
    """Runs of beads among the sentences that are left, as where each language sorts a glossary by its own alphabet."""
    from scipy.ndimage import binary_opening  # slow to import, and every matching command loads this file

    left_over = []
    for side, size in enumerate(scores.shape[:2]):
        is_free = np.full(size - 1, True)
        for start, length in beads[:, [side, side + 2]].astype(int).tolist():
            is_free[start : start + length] = False
        left_over.append(np.flatnonzero(binary_opening(is_free, np.ones(_SHORTEST_SECTION))))
    if not len(beads) or not all(map(len, left_over)):
        return beads[:0]
    rest = scores[np.ix_(*(np.append(own, -1) for own in left_over))]
    for side, own in enumerate(left_over):  # a bead cannot merge sentences that had others between them
        is_split = ~np.isin(own[:, None] + _SHAPES[:, side].clip(1) - 1, own)
        np.moveaxis(rest, side, 0)[:-1] -= 1000 * is_split[:, None]
    found, _ = _likely_beads(rest, np.zeros(len(_PRIORS)))
    for side, own in enumerate(left_over):
        found[:, side] = own[found[:, side].astype(int)]
    gaps = found[1:, :2] - found[:-1, :2] - found[:-1, 2:4]
    runs = np.cumsum(np.append(0, gaps.max(axis=1) > 1))[: len(found)]
    return found[np.bincount(runs)[runs] >= _SHORTEST_SECTION]


def _word_gains(stems: sparse.csr_matrix, words: _Words, others: slice) -> Floats:
    """The log likelihood ratio of each sentence's words, given each run of the other document's sentences.

    Its shape is (length of the run, first sentence of the run, sentence). Words that are found all over the other
    document say little, so their rate of chance hits is measured there.
    """
    used, columns = np.unique(stems.indices, return_inverse=True)
    present = sparse.csr_matrix((stems.data, columns, stems.indptr), (stems.shape[0], len(used)))
    block = words.cover[others].tocoo()
    is_used = np.isin(block.col, used)
    cover = np.zeros((block.shape[0] + _LONGEST_RUN, len(used)), np.float32)
    cover[block.row[is_used], np.searchsorted(used, block.col[is_used])] = block.data[is_used]
    n = block.shape[0]
    chance = (cover.sum(axis=0) - cover.max(axis=0) + 3 * words.chance_rates[used]) / (n + 2) + _LEAST_CHANCE_HIT
    gains, covered = np.empty((_LONGEST_RUN, n, stems.shape[0]), np.float32), np.zeros_like(cover[:n])
    for run in range(_LONGEST_RUN):
        covered = np.minimum(covered + cover[run : run + n], 1)
        by_chance = np.minimum(1 - (1 - np.minimum(chance, 1)) ** (run + 1), 0.95)
        rates = np.maximum(words.hit_rates[used], by_chance)
        hit, miss = np.log(rates / by_chance), np.log((1 - rates) / (1 - by_chance))
        gains[run] = (present @ (covered * (hit - miss) + miss).T).T
    return gains


@compiled(nogil=True, fastmath=True)
def _bead_scores(
    left_gains: Floats,
    right_gains: Floats,
    left_ends: Floats,
    right_ends: Floats,
    left_opens: Integers,
    right_opens: Integers,
    length_ratio: float,
    paragraphs: Floats,
) -> Floats:
    """The log likelihood ratio of the bead of each shape that starts at each two sentences. That of a gap is 0."""
    n, m = len(left_ends) - 1, len(right_ends) - 1
    scores = np.zeros((n + 1, m + 1, len(_SHAPES)), np.float32)
    for shape in range(len(_SHAPES)):
        a, b = _SHAPES[shape]
        if not (a and b):
            continue
        right_logs = np.log(right_ends[b:] - right_ends[:-b]) - length_ratio
        for i in range(n - a + 1):
            # The log of the ratio of lengths has a Laplace distribution, which is wider for short sentences (as in Gale
            # and Church 1993). Among strangers its density is about 0.35.
            length = left_ends[i + a] - left_ends[i]
            log_length, scale = np.log(length), np.sqrt(0.012 + 1.2 / length)
            peak = -np.log(2 * scale * 0.35)
            for j in range(m - b + 1):
                words, breaks = 0.0, 0
                for k in range(a):
                    words, breaks = words + left_gains[b - 1, j, i + k], breaks + (k and left_opens[i + k])
                for k in range(b):
                    words, breaks = words + right_gains[a - 1, i, j + k], breaks + (k and right_opens[j + k])
                edges = paragraphs[left_opens[i], right_opens[j]] + paragraphs[left_opens[i + a], right_opens[j + b]]
                lengths = max(peak - abs(right_logs[j] - log_length) / scale, -6)
                # Each pair of words is counted from both sides, and each edge by two beads.
                scores[i, j, shape] = (words + edges) / 2 + lengths - 2 * breaks
    return scores


@compiled(nogil=True)
def _log_sum(a: float, b: float) -> float:
    return max(a, b) + (np.log1p(np.exp(-abs(a - b))) if abs(a - b) < 12 else 0)


@compiled(nogil=True)
def _forward(scores: Floats, priors: Floats) -> Floats:
    """The log likelihood of all the ways to align the first i and j sentences."""
    totals = np.full(scores.shape[:2], -1e30)
    totals[0, 0] = 0
    for i in range(len(scores)):
        for j in range(scores.shape[1]):
            for shape in range(len(_SHAPES)):
                row, column = i - _SHAPES[shape, 0], j - _SHAPES[shape, 1]
                if row >= 0 and column >= 0:
                    totals[i, j] = _log_sum(
                        totals[i, j], totals[row, column] + scores[row, column, shape] + priors[shape]
                    )
    return totals


@compiled(nogil=True)
def _add_posteriors(posteriors: Floats, share: float, scores: Floats, priors: Floats, forward: Floats) -> None:
    backward = np.full(forward.shape, -1e30)
    backward[-1, -1] = 0
    for i in range(len(forward) - 1, -1, -1):
        for j in range(forward.shape[1] - 1, -1, -1):
            for shape in range(len(_SHAPES)):
                row, column = i + _SHAPES[shape, 0], j + _SHAPES[shape, 1]
                if row < forward.shape[0] and column < forward.shape[1]:
                    rest = backward[row, column] + scores[i, j, shape] + priors[shape]
                    backward[i, j] = _log_sum(backward[i, j], rest)
                    log_chance = forward[i, j] + rest - forward[-1, -1]
                    if row > i and column > j and log_chance > -8:
                        posteriors[i, j, shape] += share * min(np.exp(log_chance), 1)


def _worth_keeping(
    beads: Floats, sides: Sequence[_Side], ids: Sequence[tuple[Any, Any]], langs: Sequence[str]
) -> Iterator[SentencePair]:
    """Not those that repeat an earlier one, have no words, or are untranslated."""
    seen, codes = set[tuple[str, str]](), [lang.partition("-")[0] for lang in langs]
    for *places, score in beads.tolist():
        i, j, a, b = map(int, places)
        texts = joined(sides[0].texts[i : i + a]), joined(sides[1].texts[j : j + b])
        words = [set(regex.findall(r"\p{L}+", text.casefold())) for text in texts]
        if texts not in seen and all(words) and words[0] != words[1] and not _is_one_language(texts, words, codes):
            seen.add(texts)
            yield SentencePair(*ids[int(np.searchsorted(sides[0].starts, i, "right")) - 1], *texts, min(score, 1))


def _is_one_language(texts: Sequence[str], words: Sequence[set[str]], codes: Sequence[str]) -> bool:
    """As where a page was left in an older version of the original."""
    if codes[0] == codes[1] or 2 * len(words[0] & words[1]) <= min(map(len, words)):
        return False
    found = list(map(chances, texts))
    return any(found[k].get(codes[1 - k], 0) > max(0.3, 20 * found[k].get(codes[k], 0)) for k in (0, 1))
