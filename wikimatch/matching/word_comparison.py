"""What is compared in one pair of documents, word by word, and the words that tie them together.

A score adds up what two documents share, and near neighbours share a lot. What tells Jodhpur from Jaipur is what one
names and the other does not, and whether a shared name is the subject of both.
"""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np

from wikimatch.runtime.arrays import Floats, Integers
from wikimatch.runtime.batches import blocks_of, slices
from wikimatch.runtime.compiled import compiled
from wikimatch.runtime.parallel import in_threads
from wikimatch.words.bags import Bags
from wikimatch.words.translation import KeyWords, WordTable, spelling_similarities

# Each is measured from both documents. A pair's features are the lower of the two values, and then the higher.
MEASURES = (
    "share found",
    "weight found",
    "share found in the same place",
    "opening found",
    "rare words spelt alike",
    "numbers found",
    "numbers missing",
    "early numbers missing",
    "early shared words missing",
    "early rare words missing",
    "share of translatable words missing",
    "early translatable words missing",
    "first word missing",
    "subject missing",
    "subject moved",
)
_N_MEASURES = len(MEASURES)
# Sums over one document's key words, by IDF. A rival is another document that it could have been paired with.
CONTRASTS = (
    "found in the partner",
    "found in the partner and not in the best rival",
    "found in the best rival and not in the partner",
    "found in the partner alone",
    "found in rivals alone",
    "early and found in the partner alone",
    "early and found in rivals alone",
    "found in the best rival and in no other rival",
    "found in other rivals and not in the best",
)
_N_CONTRASTS = len(CONTRASTS)
_PAIRS_AT_ONCE, _PAIRS_HELD = 2000, 100_000
_LINKS_SHOWN, _LEAST_LINK = 6, 0.3
_SUBJECT_TOKENS = 8


class Link(NamedTuple):
    """A word of each document, and whether they are spelt alike or were learned to go together."""

    first: str
    second: str
    shared: bool


def described(links: Sequence[Link], *, shared: bool) -> str:
    mark = "≈" if shared else "→"
    return ", ".join(a if a == b else f"{a}{mark}{b}" for a, b, kind in links if kind == shared)


class PairComparer:
    """Compares documents of `first` with documents of `second`. `first_side` is the first's side in the table."""

    def __init__(self, table: WordTable, first: Bags, second: Bags, first_side: int = 0) -> None:
        self._table, self._sides, self._first_side = table, [first, second], first_side

    def features(self, rows: Integers, columns: Integers) -> Floats:
        """A row for each pair of `first[rows[k]]` and `second[columns[k]]`."""
        features = np.empty((len(rows), 2 * len(MEASURES)), np.float32)
        for part in slices(len(rows), _PAIRS_HELD):
            for at, found in self._in_blocks(_features, rows[part], columns[part])[0]:
                features[part][at] = found
        return features

    def contrasts(self, rows: Integers, columns: Integers) -> Floats:
        """`CONTRASTS`, of shape (pairs, 2 sides, contrasts).

        `rows` and `columns` have a row for each pair: its own document, and then the rivals from that side, or −1.
        """
        contrasts = np.empty((len(rows), 2, _N_CONTRASTS), np.float32)
        rows, columns = (np.where(each < 0, each[:, :1], each) for each in (rows, columns))
        for part in slices(len(rows), _PAIRS_HELD // rows.shape[1]):
            for at, found in self._in_blocks(_contrasts, rows[part], columns[part])[0]:
                contrasts[part][at] = found[:, ::-1] if self._first_side else found
        return contrasts

    def links(self, rows: Integers, columns: Integers) -> list[list[Link]]:
        """For each pair, the few links of each kind that count the most."""
        blocks, vocabularies = self._in_blocks(_links, rows, columns)
        links: list[list[Link]] = [[] for _ in rows]
        for at, found in blocks:
            for pair, own in zip(at.tolist(), found.tolist(), strict=True):
                for k, (a, b) in enumerate(own):
                    if a >= 0:
                        words = vocabularies[0][a], vocabularies[1][b]
                        links[pair].append(Link(words[self._first_side], words[1 - self._first_side], k < _LINKS_SHOWN))
        return links

    def _in_blocks(self, kernel: Callable[..., Any], *pairs: Integers) -> tuple[list[Any], list[Sequence[str]]]:
        table, order = self._table, slice(None, None, -1 if self._first_side else 1)
        used, (rows, columns) = zip(*(np.unique(each, return_inverse=True) for each in pairs[order]), strict=True)
        sides = [bags.part(own) for bags, own in zip(self._sides[order], used, strict=True)]
        first, second = (table.key_words(bags, side) for side, bags in enumerate(sides))
        folds = table.fold_of(sides[0])[rows.reshape(len(rows), -1)[:, 0] if len(rows) else rows]

        def of_block(at: Integers) -> tuple[Integers, Any]:
            forth, back = (each[folds[at[0]]] for each in table.from_side)
            translations = forth.indptr, forth.indices, forth.data, back.indptr, back.data
            return at, kernel(first, rows[at], second, columns[at], table.spelling, translations)

        by_fold = (np.flatnonzero(folds == fold) for fold in np.unique(folds))
        blocks = [own[at] for own in by_fold for at in blocks_of(len(own), _PAIRS_AT_ONCE)]
        return in_threads(of_block, blocks), [each.vocabulary.words for each in sides]


@compiled(nogil=True, fastmath=True)
def _with_translations(spelt: Floats, stems: Integers, other_stems: Integers, translations: Any) -> Floats:
    alike, (starts, columns, values, _, _) = spelt.copy(), translations
    for a, stem in enumerate(stems):
        for at in range(starts[stem], starts[stem + 1]):
            for b in range(len(other_stems)):
                if other_stems[b] == columns[at]:
                    alike[a, b] = max(alike[a, b], min(1.5 * values[at], 1))
    return alike


@compiled(nogil=True, fastmath=True)
def _features(
    first: KeyWords, rows: Integers, second: KeyWords, columns: Integers, spelling: Any, table: Any
) -> Floats:
    features = np.zeros((len(rows), 2 * _N_MEASURES), np.float32)
    for k in range(len(rows)):
        own, theirs = (
            slice(first.starts[rows[k]], first.starts[rows[k] + 1]),
            slice(second.starts[columns[k]], second.starts[columns[k] + 1]),
        )
        spelt = spelling_similarities(first, rows[k], second, columns[k], spelling)
        if spelt.size:
            alike = _with_translations(spelt, first.stems[own], second.stems[theirs], table)
            one = _measures(first, own, second.positions[theirs], alike, spelt, table[0], table[2])
            other = _measures(second, theirs, first.positions[own], alike.T.copy(), spelt.T.copy(), table[3], table[4])
            features[k, :_N_MEASURES], features[k, _N_MEASURES:] = np.minimum(one, other), np.maximum(one, other)
    return features


@compiled(nogil=True, fastmath=True)
def _measures(
    words: KeyWords, own: Any, other_positions: Floats, alike: Floats, spelt: Floats, starts: Integers, values: Floats
) -> Floats:
    """Those of `MEASURES`, for the key words of one document. `starts` and `values` are its side's translations."""
    weights, positions, stems = words.weights[own], words.positions[own], words.stems[own]
    is_number, is_shared, (n, m) = words.is_number[own], words.is_shared[own], alike.shape
    has_order = positions[0] >= 0 and other_positions[0] >= 0
    sums, total, total_early, total_translatable, in_subject = np.zeros(_N_MEASURES), 0.5, 0.5, 0.5, has_order
    for a in range(n):
        found, best, best_spelt = np.float32(0), 0, np.float32(0)
        for b in range(m):
            if alike[a, b] > found:
                found, best = alike[a, b], b
            best_spelt = max(best_spelt, spelt[a, b])
        translatable = 0.0
        for at in range(starts[stems[a]], starts[stems[a] + 1]):
            translatable = max(translatable, min(1.5 * values[at], 1) ** 2)
        weight, missing = weights[a], 1 - found
        place = positions[a] - positions[0] if positions[a] >= 0 else 1e3
        other_place = other_positions[best] - other_positions[0] if other_positions[best] >= 0 else 1e3
        early = weight / (1 + place / 4) if has_order else weight / 8
        total, total_early, total_translatable = (
            total + weight,
            total_early + early,
            total_translatable + weight * translatable,
        )
        sums[0] += weight * found
        sums[2] += weight * found / (1 + (8 * ((a + 0.5) / n - (best + 0.5) / m)) ** 2) * has_order
        sums[3] += early * found / (1 + other_place / 10) * has_order
        if is_number[a]:
            sums[5] += weight * best_spelt
            sums[6] += weight * (1 - best_spelt)
            sums[7] += early * (1 - best_spelt)
        else:
            sums[4] += weight**2 * best_spelt
            sums[8] += early * missing * is_shared[a]
            sums[9] += early * missing * weight**4
            sums[10] += weight * missing * translatable
            sums[11] += early * missing * translatable
        # The subject runs up to two common words in a row, such as "is a".
        in_subject = in_subject and (
            a == 0 or (positions[a] - positions[a - 1] <= 2 and positions[a] < _SUBJECT_TOKENS)
        )
        if in_subject:
            lost = 1 - found * (other_place < _SUBJECT_TOKENS)
            sums[12], sums[13] = lost if a == 0 else sums[12], max(sums[13], lost * weight)
        if has_order and place < 2 * _SUBJECT_TOKENS:
            sums[14] += found * (1 - 0.85**other_place) * weight * 0.6**place
    sums[1], sums[0], sums[2] = np.sqrt(sums[0]), sums[0] / total, sums[2] / total
    sums[3], sums[10] = sums[3] / total_early, sums[10] / total_translatable
    sums[4:10] = np.log1p(sums[4:10])
    return sums


@compiled(nogil=True, fastmath=True)
def _contrasts(
    first: KeyWords, rows: Integers, second: KeyWords, columns: Integers, spelling: Any, table: Any
) -> Floats:
    contrasts, n = np.zeros((len(rows), 2, _N_CONTRASTS), np.float32), rows.shape[1]
    for k in range(len(rows)):
        for side in range(2):
            words, document = (second, columns[k, 0]) if side else (first, rows[k, 0])
            weights = words.weights[words.starts[document] : words.starts[document + 1]]
            found = np.zeros((n, len(weights)), np.float32)  # in the partner, and then in each rival
            for other in range(n):
                i, j = (rows[k, other], document) if side else (document, columns[k, other])
                if other and i == rows[k, 0] and j == columns[k, 0]:
                    continue
                alike = _with_translations(
                    spelling_similarities(first, i, second, j, spelling),
                    first.stems[first.starts[i] : first.starts[i + 1]],
                    second.stems[second.starts[j] : second.starts[j + 1]],
                    table,
                )
                for a in range(alike.shape[0]):
                    for b in range(alike.shape[1]):
                        found[other, b if side else a] = max(found[other, b if side else a], alike[a, b])
            found *= found  # weak links are mostly chance, and would add up over the rivals
            for a, weight in enumerate(weights):
                partner, best, others, early = found[0, a], found[1, a], found[2:, a].max(), np.float32(4 / (4 + a))
                lead = partner - max(best, others)
                sums = partner, partner - best, best - partner, lead, -lead, early * lead, -early * lead
                for at, each in enumerate(sums):
                    contrasts[k, side, at] += weight * max(each, 0)
                contrasts[k, side, 7 if best > others else 8] += weight * abs(best - others)
    return contrasts


@compiled(nogil=True)
def _links(first: KeyWords, rows: Integers, second: KeyWords, columns: Integers, spelling: Any, table: Any) -> Integers:
    """For each pair, the words of its best links by spelling and then by translation, with −1 in empty places."""
    links = np.full((len(rows), 2 * _LINKS_SHOWN, 2), -1, np.int32)
    for k in range(len(rows)):
        own, theirs = (
            slice(first.starts[rows[k]], first.starts[rows[k] + 1]),
            slice(second.starts[columns[k]], second.starts[columns[k] + 1]),
        )
        spelt = spelling_similarities(first, rows[k], second, columns[k], spelling)
        alike = _with_translations(spelt, first.stems[own], second.stems[theirs], table)
        weights, other_weights, m = first.weights[own], second.weights[theirs], alike.shape[1]
        shown, cells = np.zeros(2, np.int64), np.flatnonzero(alike >= _LEAST_LINK)
        while True:
            best, a, b, kind = 0.0, 0, 0, 0
            for cell in cells:
                i, j = cell // m, cell % m
                is_translated = int(spelt[i, j] < min(0.5, alike[i, j]))
                worth = alike[i, j] * (weights[i] + other_weights[j]) * (shown[is_translated] < _LINKS_SHOWN)
                if worth > best:
                    best, a, b, kind = worth, i, j, is_translated
            if best == 0:
                break
            place = kind * _LINKS_SHOWN + shown[kind]
            links[k, place, 0], links[k, place, 1] = first.words[own][a], second.words[theirs][b]
            shown[kind] += 1
            alike[a], alike[:, b] = 0, 0  # each word has one link
    return links
