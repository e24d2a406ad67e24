"""Which language a text is in, by py3langid (Lui and Baldwin 2012)."""

from functools import cache
from typing import Any

import numpy as np

from wikimatch.words.bags import Bags

_SURE = 0.9
_DOCUMENTS_SAMPLED, _WORDS_SAMPLED = 40, 60


@cache
def _identifier() -> Any:
    from py3langid.langid import MODEL_FILE, LanguageIdentifier

    return LanguageIdentifier.from_model_file(MODEL_FILE, norm_probs=True, min_confidence=_SURE)


def language_of(text: str) -> str | None:
    """An ISO 639 code, or None if it is in doubt."""
    code = _identifier().classify(text)[0]
    return None if code in ("und", "zxx") else code


def language_of_most(bags: Bags) -> str | None:
    """From the words of a sample that does not depend on the documents' order."""
    sample = np.argsort(bags.fingerprints)[:_DOCUMENTS_SAMPLED]
    return language_of(" ".join(word for row in sample for word in bags.words_of(row)[:_WORDS_SAMPLED]))
