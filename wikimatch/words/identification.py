"""Which language a text is in, by py3langid (Lui and Baldwin 2012). Where it is in doubt, the answer is None."""

from collections import Counter
from collections.abc import Iterable
from functools import cache
from typing import Any

import numpy as np

from wikimatch.words.bags import Bags

_SURE, _RULED_OUT, _MOST_OF_A_SIDE = 0.9, 1e-3, 0.7
_FEWEST_BYTES = 40
_PIECES, _PIECE_CHARACTERS = 4, 120
_DOCUMENTS_SAMPLED, _WORDS_SAMPLED = 40, 60
_NO_LANGUAGE = "zxx"


@cache
def _identifier() -> Any:
    from py3langid.langid import MODEL_FILE, LanguageIdentifier  # slow to load

    return LanguageIdentifier.from_model_file(MODEL_FILE, norm_probs=True)


def is_known(lang: str | None) -> bool:
    return lang in _identifier().nb_classes


def chances(text: str) -> dict[str, float]:
    """By ISO 639 code, likeliest first. Of a long text, a few pieces are read."""
    if len(text) > _PIECES * _PIECE_CHARACTERS:
        starts = np.linspace(0, len(text) - _PIECE_CHARACTERS, _PIECES).astype(int).tolist()
        text = " ".join(text[start : start + _PIECE_CHARACTERS] for start in starts)
    return dict(_identifier().rank(text))


def language_of(text: str, *, unless: Iterable[str | None] = ()) -> str | None:
    """With `unless`, None too if the text could be in one of those, as with closely related languages."""
    if len(text[:_FEWEST_BYTES].encode(errors="replace")) < _FEWEST_BYTES:
        return None
    found = chances(text)
    best, could_be_expected = next(iter(found)), any(found.get(str(lang), 0) > _RULED_OUT for lang in unless)
    return best if found[best] >= _SURE and best != _NO_LANGUAGE and not could_be_expected else None


def words_as_text(bags: Bags, row: int) -> str:
    return " ".join(bags.words_of(row)[:_WORDS_SAMPLED])


def languages_of_sample(bags: Bags, size: int = _DOCUMENTS_SAMPLED) -> Counter[str]:
    """The likeliest language of each document of a sample, which does not depend on their order."""
    sample = [row for row in np.argsort(bags.fingerprints) if bags.lengths[row]][:size]
    return Counter(next(iter(chances(words_as_text(bags, row)))) for row in sample)


def language_of_most(bags: Bags) -> str | None:
    """From the words of a sample together, so that short texts add up."""
    sample = np.argsort(bags.fingerprints)[:_DOCUMENTS_SAMPLED]
    return language_of(" ".join(words_as_text(bags, row) for row in sample))


def usual_language(found: Counter[str]) -> str | None:
    """The one that most documents are taken for. A language that the identifier lacks is taken for several."""
    return next(
        (lang for lang, n in found.items() if n >= _MOST_OF_A_SIDE * found.total() and lang != _NO_LANGUAGE), None
    )
