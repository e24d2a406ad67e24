"""Near-duplicates within one collection."""

import numpy as np
from sklearn.utils import gen_batches

from wikimatch.arrays import Bools, Floats, Integers
from wikimatch.features.bags import Bags
from wikimatch.features.grams import Features, look_up

# Of the cosine between tf-idf vectors. A copy with a tenth of its words changed stays above it.
_NEAR = 0.8
_ENTRIES_AT_ONCE = 1 << 24


def leaders(bags: Bags) -> Integers:
    """For each document, the one that stands for its group: the longest, or else the first."""
    features, n = bags.features("counts", "as_written"), len(bags)
    vectors = features.weighted(_rarity(features))
    near: list[Integers] = []
    for block in gen_batches(n, max(_ENTRIES_AT_ONCE // n, 1)):
        near += [np.flatnonzero(row) for row in vectors[block].dot(vectors) >= _NEAR]
    found = np.full(n, -1)
    # Only a leader's own neighbours join it, so that a chain of small steps makes no group.
    for document in np.argsort(-np.asarray(bags.counts.sum(axis=1)).ravel(), kind="stable"):
        if found[document] < 0:
            found[near[document][found[near[document]] < 0]] = found[document] = document
    return found


def has_copy_in(new: Bags, known: Bags) -> Bools:
    words, others = new.features("counts", "as_written"), known.features("counts", "as_written")
    rarity = _rarity(others)
    vectors = words.weighted(look_up(others.keys, rarity, words.keys, rarity.max()))
    return vectors.dot(others.weighted(rarity)).max(axis=1) >= _NEAR


def _rarity(words: Features) -> Floats:
    # A word that only one document has may be the very edit, and counts as if two had it.
    return np.log((len(words) + 2) / np.maximum(words.document_frequencies(), 2))
