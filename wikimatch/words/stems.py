"""nltk's Snowball stemmers, by language label. They are rules and need no downloaded data."""

from collections.abc import Callable
from functools import cache, lru_cache

_SNOWBALL_NAMES = {
    "ar": "arabic",
    "da": "danish",
    "de": "german",
    "en": "english",
    "es": "spanish",
    "fi": "finnish",
    "fr": "french",
    "hu": "hungarian",
    "it": "italian",
    "nl": "dutch",
    "no": "norwegian",
    "pt": "portuguese",
    "ro": "romanian",
    "ru": "russian",
    "sv": "swedish",
}
# Where stemming was measured to help: see docs/benchmarks.md.
_STEMMED_BY_DEFAULT = {"english", "french"}
# Tokens spell kaf and yeh the Persian way, and the Arabic stemmer's suffixes do not.
_ARABIC_LETTERS = str.maketrans("کی", "كي")


def stems_by_default(lang: str) -> bool:
    return _snowball_name(lang) in _STEMMED_BY_DEFAULT


@cache
def stemmer_for(lang: str) -> Callable[[str], str] | None:
    name = _snowball_name(lang)
    if name not in _SNOWBALL_NAMES.values():
        return None
    from nltk.stem.snowball import SnowballStemmer  # takes a second to import

    stem = SnowballStemmer(name).stem
    return lru_cache(maxsize=1 << 18)(lambda word: stem(word.translate(_ARABIC_LETTERS)))


def _snowball_name(lang: str) -> str:
    """The labels fr, fr-CA and French all name one stemmer."""
    primary = lang.strip().lower().replace("_", "-").partition("-")[0]
    return _SNOWBALL_NAMES.get(primary, primary)
