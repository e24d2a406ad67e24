"""Paths and addresses as evidence. How far to trust them is learned from the texts of the pairs that they suggest."""

import re
from collections import Counter
from collections.abc import Sequence
from typing import Any

import numpy as np

from wikimatch.corpus.documents import Document
from wikimatch.corpus.language_tags import base_language
from wikimatch.features.conditions import Condition
from wikimatch.matching.scorer import Scorer
from wikimatch.runtime.arrays import Bools, Floats
from wikimatch.runtime.batches import blocks_of
from wikimatch.stats.pairing import Pairs

_FILLERS = {"http", "https", "www", "html", "htm", "lang", "language", "locale", "hl"}
_RIVALS, _ROWS_AT_ONCE = 400, 5000
_BETA = 0.15  # a true pair's rank among its rivals, as a share, is taken to follow Beta(0.15, 1)
_EM_STEPS, _MOST_FOR_AGREEING = 30, 10


def weighed_with_paths(
    by_text: Pairs, sides: Sequence[Any], leaders: Sequence[Condition], scorer: Scorer, accepted: Pairs, rejected: Pairs
) -> Pairs:
    """Return the pairs that the texts propose together with those that the paths do, with new probabilities."""
    conditions = [side.prepared.condition for side in sides]
    labels = [condition.name for condition in conditions]
    labels += [(condition.language.tag or "").lower() for condition in conditions if condition.language]
    by_path = same_paths([side.prepared.documents for side in sides], labels)
    is_taken = np.isin(by_path.left, accepted.left) | np.isin(by_path.right, accepted.right)
    by_path = by_path.where(~is_taken | np.isin(by_path.keys, accepted.keys))
    grouped = Pairs(sides[0].group_of[by_path.left], sides[1].group_of[by_path.right], by_path.values)
    kept = (grouped.left >= 0) & (grouped.right >= 0) & ~np.isin(by_path.keys, rejected.keys)
    if not kept.any():
        return by_text
    by_path, grouped = by_path.where(kept), grouped.where(kept)
    ratios = likelihood_ratios(scorer, leaders[0], leaders[1], grouped)
    led = Pairs(sides[0].leaders[grouped.left], sides[1].leaders[grouped.right], ratios)
    places = {key: place for place, key in enumerate(by_text.keys.tolist())}
    agreeing = [places.get(key, -1) for key in led.keys.tolist()]
    is_touched = np.isin(by_text.left, led.left) | np.isin(by_text.right, led.right)
    return with_paths(by_text, by_path._replace(values=ratios), agreeing, is_touched, max(map(len, leaders)))


def same_paths(sides: Sequence[Sequence[Document]], labels: Sequence[str | None]) -> Pairs:
    """The documents whose addresses differ only in what marks their language, and in that from no third one's."""
    tokens = [[re.findall(r"[^\W_]+", (each.address or "").lower()) for each in side] for side in sides]
    counts = [Counter(token for own in side for token in set(own)) for side in tokens]
    named = {part for label in labels if label for part in re.split("[-_]", label)}
    codes = {base_language(label or "") for label in labels} - {None}
    markers = {token for token in counts[0] | counts[1] if token in named or base_language(token) in codes}
    for own, other, side in zip(counts, counts[::-1], sides, strict=True):
        markers |= {token for token, n in own.items() if n > max(len(side) / 2, 2) and n > 10 * other[token]}
    markers |= _FILLERS
    places = []
    for paths in tokens:
        keys = [tuple(token for token in path if token not in markers) if path else None for path in paths]
        repeats = Counter(keys)
        places.append({key: at for at, key in enumerate(keys) if key is not None and repeats[key] == 1})
    left, right = (
        np.array([(at, places[1][key]) for key, at in places[0].items() if key in places[1]], int).reshape(-1, 2).T
    )
    return Pairs(left, right, np.zeros(len(left)))


def likelihood_ratios(scorer: Scorer, first: Condition, second: Condition, pairs: Pairs) -> Floats:
    """How much likelier each pair's rank by its texts is if it is true. A false pair's rank is uniform.

    This is the beta-uniform mixture of Pounds and Morris (2003), on the worse of the ranks from the two sides.
    """
    scores, random = scorer.scores_in_step(first.take(pairs.left), second.take(pairs.right)), np.random.default_rng(0)
    ratios = []
    for way, own, other, side in ((scorer, first, second, 0), (scorer.reversed(), second, first, 1)):
        rivals = random.permutation(len(other))[:_RIVALS]
        columns = way.reversed().all_vectors(other.take(rivals)).as_columns()
        is_rival, above = rivals != pairs.side(1 - side)[:, None], np.empty(len(scores))
        for rows in blocks_of(len(scores), _ROWS_AT_ONCE):
            theirs = way.scores(way.all_vectors(own.take(pairs.side(side)[rows])), columns)
            above[rows] = np.sum((theirs >= scores[rows, None] - 1e-4) & is_rival[rows], axis=1)
        n = is_rival.sum(axis=1) + 1
        ratios.append(n * (((above + 1) / n) ** _BETA - (above / n) ** _BETA))
    return np.minimum(*ratios)


def with_paths(by_text: Pairs, by_path: Pairs, agreeing: Sequence[int], is_touched: Bools, size: int) -> Pairs:
    """Both kinds of pairs with their probabilities, where those that share a document compete.

    The values of `by_path` are `likelihood_ratios`. For each, `agreeing` has the same pair's place in `by_text`, or −1.
    A pair by text `is_touched` if one of its documents has a partner by path.
    """
    chances, at = by_text.values, np.array(agreeing)
    agrees, sure = np.isin(np.arange(len(chances)), at), chances * (chances >= 0.5)
    # Files numbered alike can be on like subjects and still be no pairs. The pairs that the texts prefer show that.
    agreement = (sure[agrees].sum() + 0.25) / (sure[is_touched].sum() + 0.5)
    trust = 0.5
    for _ in range(_EM_STEPS):
        odds = by_path.values * trust / (1 - trust)
        trust = min((np.sum(odds / (1 + odds)) + 0.5) / (len(odds) + 1), agreement)
    # A wrong pair of texts agrees with the paths by chance alone, about once in `size` times.
    text_odds = chances / (1 - chances)
    gains = np.clip((size * (sure[agrees].sum() - sure) + 1) / (sure.sum() - sure + 1), 1, _MOST_FOR_AGREEING)
    odds = np.maximum(by_path.values * trust / (1 - trust), np.append(text_odds * gains, 0)[at])
    both, with_other_paths = by_path.joined(by_text.where(~agrees)), 0.5  # the share of the true pairs
    for _ in range(_EM_STEPS):
        found = _competing(both._replace(values=np.r_[odds, text_odds[~agrees] * with_other_paths]))
        with_other_paths = (found.values[len(odds) :].sum() + 1) / (found.values.sum() + 1)
    best = [found.best_of(side, 1, found.side(side).max() + 1)[found.side(side), 0] for side in (0, 1)]
    return found.where((best[0] == best[1]) & (best[0] == np.arange(len(found.left))))


def _competing(pairs: Pairs) -> Pairs:
    """From odds to probabilities, given that a document has one partner."""
    totals = sum(np.bincount(pairs.side(side), pairs.values)[pairs.side(side)] for side in (0, 1))
    return pairs._replace(values=np.minimum(pairs.values / (1 + totals - pairs.values), 0.999))
