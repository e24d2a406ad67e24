"""Paths and addresses as evidence: which documents have the same one, and how their texts compare with strangers'."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any
from urllib.parse import unquote, urljoin, urlsplit

import numpy as np

from wikimatch.alignment.candidates import CandidateSearch
from wikimatch.corpus.documents import Document, canonical_id
from wikimatch.corpus.language_tags import base_language, closest_labels
from wikimatch.matching.scorer import Scorer
from wikimatch.runtime.arrays import Floats
from wikimatch.runtime.batches import blocks_of
from wikimatch.stats.pairing import Pairs

_WORD_OF_ADDRESS = re.compile(r"[^\W_]+")
_PAGE_EXTENSION = re.compile(r"\.(?:[sx]?html?|php|aspx?|jsp)$")
_FILLERS = {"http", "https", "www", "html", "htm", "lang", "language", "locale", "hl"}
# A word also marks a side if most of its addresses have it, and this many times as many as on the other side.
_FAR_COMMONER = 10
_N_STRANGERS = 400
_PAIRS_AT_ONCE = 5000
_EM_STEPS = 10


@dataclass(frozen=True)
class PathMeasurements:
    """Pairs of groups of copies that have the same path. The values of `pairs` are their scores by the texts.

    Each document is also scored against a sample of strangers from the other side. The arrays have a row for each
    side: how many strangers there were, how many scored at least as high as the pair, and their mean and spread.
    """

    pairs: Pairs
    n_strangers: Floats
    n_higher: Floats
    means: Floats
    spreads: Floats


def same_paths(sides: Sequence[Sequence[Document]], labels: Sequence[str]) -> Pairs:
    """Return the pairs that the documents' addresses propose, one to one.

    A page's partner is the one that hreflang names. Failing that, it is the one whose address is equal to its own but
    for what marks their language, and equal to no third one. `labels` name the left and the right side in turn.
    """
    addresses = [[_WORD_OF_ADDRESS.findall((document.address or "").lower()) for document in side] for side in sides]
    markers = _language_markers(addresses, labels) | _FILLERS
    positions = []
    for side in addresses:
        keys = [tuple(word for word in address if word not in markers) if address else None for address in side]
        counts = Counter(keys)
        positions.append({key: position for position, key in enumerate(keys) if key is not None and counts[key] == 1})
    equal = Pairs.of([(left, positions[1][key]) for key, left in positions[0].items() if key in positions[1]])
    declared = _declared_pairs(sides, labels, markers)
    return declared.joined(equal.where(equal.best_sharing_an_object(declared) == 0))


def labels_of(conditions: Sequence[Any]) -> list[str]:
    """Return the `labels` of two sides of text, for `same_paths`: their names, and then their languages' tags."""
    names = [condition.name for condition in conditions]
    return names + [condition.language.tag or "" for condition in conditions if condition.language]


def without_language(address: str, label: str) -> str:
    """Return an address as a path of its words, without those that name this language."""
    words = _WORD_OF_ADDRESS.findall(address.lower())
    markers = _language_markers([[words], []], [label])
    return "/".join(word for word in words if word not in markers)


def _declared_pairs(sides: Sequence[Sequence[Document]], labels: Sequence[str], markers: set[str]) -> Pairs:
    """Return the pairs in which either page names the other by hreflang, and neither is in another such pair.

    Many sites send every untranslated page to the home page, which pairs none of them. A pair whose pages name each
    other stands even so.
    """
    from_left = set(_named_pages(sides[0], sides[1], labels[1::2], markers))
    from_right = {(left, right) for right, left in _named_pages(sides[1], sides[0], labels[0::2], markers)}
    mutual = Pairs.of(sorted(from_left & from_right))
    one_way = Pairs.of(sorted(from_left ^ from_right))
    pairs = mutual.joined(one_way.where(one_way.best_sharing_an_object(mutual) == 0))
    return pairs.where((np.bincount(pairs.left)[pairs.left] == 1) & (np.bincount(pairs.right)[pairs.right] == 1))


def _named_pages(
    pages: Sequence[Document], targets: Sequence[Document], target_labels: Sequence[str], markers: set[str]
) -> list[tuple[int, int]]:
    """Return the position of each page that names one of the targets as its translation, with that target's."""
    if not any(page.alternates for page in pages):
        return []
    paths = {position: _segments(target.address, markers) for position, target in enumerate(targets) if target.address}
    counts = Counter(paths.values())
    by_path = {path: position for position, path in paths.items() if counts[path] == 1}
    named = []
    for position, page in enumerate(pages):
        alternates = page.alternates or {}
        tags = [tag for label in target_labels if label for tag in closest_labels(label, alternates)]
        if not tags:
            continue
        try:
            address = urlsplit(urljoin(f"/{page.address or ''}", alternates[tags[0]]))
        except ValueError:
            continue
        # The folder that was read may begin anywhere in the address, so the longest ending that is a path counts.
        path = _segments(unquote(address.path), markers)
        whole = _segments(address.netloc, markers) + path
        endings = [whole[start:] for start in range(len(whole))]
        if not path:
            endings.append(path)
        if matches := [by_path[ending] for ending in endings if ending in by_path]:
            named.append((position, matches[0]))
    return named


def _segments(path: str, markers: set[str]) -> tuple[str, ...]:
    """Return the folders and the name in a path, without what marks its language. An index page is its folder."""
    segments = []
    for segment in _PAGE_EXTENSION.sub("", canonical_id(path).lower()).split("/"):
        words = [word for word in _WORD_OF_ADDRESS.findall(segment) if word not in markers]
        if words and words != ["index"]:
            segments.append(" ".join(words))
    return tuple(segments)


def measure_paths(scorer: Scorer, search: CandidateSearch, pairs: Pairs) -> PathMeasurements:
    """Score the pairs by their texts, beside each of their documents with strangers."""
    scorer = scorer.without_penalties()
    scores = search.strengths(scorer, pairs) @ scorer.weights
    n_strangers, n_higher, means, spreads = np.zeros((4, 2, len(scores)))
    random = np.random.default_rng(0)
    for side in (0, 1):
        strangers = random.permutation(search.sizes[1 - side])[:_N_STRANGERS]
        columns = search.vectors(1 - side, scorer, strangers).as_columns()
        for rows in blocks_of(len(scores), _PAIRS_AT_ONCE):
            documents = search.vectors(side, scorer, pairs.side(side)[rows])
            is_stranger = strangers != pairs.side(1 - side)[rows, None]
            their_scores = np.ma.masked_array(scorer.scores(documents, columns), ~is_stranger)
            n_strangers[side, rows] = is_stranger.sum(axis=1)
            # A copy of the partner ties with it, up to rounding.
            n_higher[side, rows] = (their_scores >= scores[rows, None] - 1e-4).sum(axis=1).filled(0)
            means[side, rows] = their_scores.mean(axis=1).filled(0)
            spreads[side, rows] = their_scores.std(axis=1).filled(0)
    return PathMeasurements(pairs._replace(values=scores), n_strangers, n_higher, means, spreads)


def with_other_pairs(by_path: Pairs, others: Pairs) -> Pairs:
    """Return pairs with the same path and pairs without, one to one. The values of both are probabilities.

    Where nearly all true pairs have the same path, a pair without one is less likely than its texts say. The share of
    true pairs that have different paths is fitted by EM.
    """
    odds = others.values / (1 - others.values)
    n_by_path = by_path.values[by_path.values >= 0.5].sum()
    for _ in range(_EM_STEPS):
        is_free = others.values > others.best_sharing_an_object(by_path)
        counted = others.values * (is_free & (others.values >= 0.5))
        # Each pair is left out of its own count, or it would raise its own probability.
        n_others = counted.sum() - counted
        share = (n_others + 1) / (n_others + n_by_path + 1)
        others = others._replace(values=share * odds / (1 + share * odds))
    rivals = others.best_sharing_an_object(by_path)
    # A pair and its rival with the same path cannot both be right.
    others = others._replace(values=others.values * (1 - rivals) / (1 - others.values * rivals))
    others = others.where(others.values > rivals)
    return by_path.where(by_path.best_sharing_an_object(others) == 0).joined(others)


def _language_markers(addresses: Sequence[Sequence[list[str]]], labels: Sequence[str]) -> set[str]:
    """Return the words of addresses that only say which side a document is on, such as fr or french."""
    counts = [Counter(word for address in side for word in set(address)) for side in addresses]
    parts_of_labels = {part for label in labels for part in re.split("[-_]", label.lower())}
    codes = {base_language(label) for label in labels} - {None}
    markers = {word for word in counts[0] | counts[1] if word in parts_of_labels or base_language(word) in codes}
    for side in (0, 1):
        for word, count in counts[side].items():
            if count > max(len(addresses[side]) / 2, 2) and count > _FAR_COMMONER * counts[1 - side][word]:
                markers.add(word)
    return markers
