"""The usual ways to match without an encoder, each at its best settings on the training part."""

from collections.abc import Sequence
from itertools import product

import numpy as np
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.preprocessing import normalize

from wikimatch import tokenize
from wikimatch.runtime.arrays import Floats

Texts = Sequence[Sequence[str]]  # by side
_MOST_FOR_TUNING = 2000


def p_at_1(scores: Floats) -> float:
    """Rows are queries. A tie counts against the true match."""
    return float(np.mean((scores >= np.diag(scores)[:, None]).sum(axis=1) == 1))


def _rows_centred(profiles: Floats) -> Floats:
    return profiles - profiles.mean(axis=1, keepdims=True)


def _all_settings(training: Texts, held_out: Texts, langs: Sequence[str], stem: bool) -> dict[tuple[str, float], float]:
    grams, profiles = [], []
    for known, new, lang in zip(training, held_out, langs, strict=True):
        vectorizer = TfidfVectorizer(analyzer=list, sublinear_tf=True, dtype=np.float32)
        matrix = vectorizer.fit_transform([tokenize(text, lang, stem=stem) for text in known])
        grams.append((matrix @ matrix.T).toarray())
        profiles.append((vectorizer.transform([tokenize(text, lang, stem=stem) for text in new]) @ matrix.T).toarray())
    results = {}
    for centred in (0, 1):
        first, second = (
            normalize(each - centred * gram.mean(axis=0)) for each, gram in zip(profiles, grams, strict=True)
        )
        results["CL-ESA", float(centred)] = p_at_1(second @ first.T)
    first, second = (
        normalize(_rows_centred(each - gram.mean(axis=0))) for each, gram in zip(profiles, grams, strict=True)
    )
    results["CL-ESA", 2.0] = p_at_1(second @ first.T)
    # The SVD of the two languages' joined term matrix, by way of its Gram matrix.
    values, vectors = np.linalg.eigh(grams[0] + grams[1])
    folded = [each @ vectors / np.sqrt(np.maximum(values, 1e-3)) for each in profiles]
    for share in (1.0, 0.5, 0.25):
        first, second = (normalize(each[:, -int(share * len(values)) :]) for each in folded)
        results["CL-LSI", share] = p_at_1(second @ first.T)
    return results


def rival_accuracies(training: Texts, held_out: Texts, langs: Sequence[str]) -> dict[str, float]:
    """Stemming, centring and LSI's rank are chosen on a split of the training pairs."""
    n = min(len(training[0]), _MOST_FOR_TUNING)
    inner, validation = [side[: n * 3 // 4] for side in training], [side[n * 3 // 4 : n] for side in training]
    tuned = {stem: _all_settings(inner, validation, langs, stem) for stem in (True, False)}
    best = {
        name: max(
            ((stem, key) for stem, key in product(tuned, tuned[True]) if key[0] == name),
            key=lambda s: tuned[s[0]][s[1]],
        )
        for name in ("CL-LSI", "CL-ESA")
    }
    final = {stem: _all_settings(training, held_out, langs, stem) for stem in {stem for stem, _ in best.values()}}
    return {name: final[stem][key] for name, (stem, key) in best.items()}
