"""Ways to spell words so that their forms in two languages, or two scripts, come out alike."""

import re
import unicodedata
from collections.abc import Sequence

from anyascii import anyascii

_NOT_ALPHANUMERIC = re.compile(r"[^a-z0-9]+")
_SOFT_C = re.compile(r"c(?=[eiy])")
_REPEATED = re.compile(r"(.)(?=\1)")
# Scripts such as Persian write few vowels, and use w, v, y and h for some of those.
_CONSONANT_CLASSES = str.maketrans("qczj", "kksg", "aeiouywvh")


class _Latin(dict[int, str]):
    """A table for `str.translate` that fills itself."""

    def __missing__(self, character: int) -> str:
        self[character] = latin = _NOT_ALPHANUMERIC.sub("", anyascii(chr(character)).lower())
        return latin


_LATIN = _Latin()


def as_written(words: Sequence[str]) -> list[str]:
    return list(words)


def in_latin(words: Sequence[str]) -> list[str]:
    return [word if word.isascii() else word.translate(_LATIN) for word in words]


def consonants(words: Sequence[str]) -> list[str]:
    """Berlin and برلین both give "brln". As one text, the words take a tenth of the time."""
    latin = in_latin(words)
    sounds = _SOFT_C.sub("s", "\n".join(latin)).replace("ph", "f").replace("x", "ks").translate(_CONSONANT_CLASSES)
    skeletons = _REPEATED.sub("", sounds).split("\n")
    return [word if word.isdigit() else skeleton for word, skeleton in zip(latin, skeletons, strict=False)]


def beginning(words: Sequence[str]) -> list[str]:
    """The first five characters: stems that need no stemmer."""
    return [word[:5] for word in words]


def stem(words: Sequence[str]) -> list[str]:
    """The same with accents and the parts of a Korean syllable counted singly. Numbers stay whole."""
    return [word if word.isdigit() else unicodedata.normalize("NFD", word)[:5] for word in words]


def number(words: Sequence[str]) -> list[str]:
    return [word if word.isdigit() else "" for word in words]


# Saved models name these, so a changed spelling needs a new name.
SPELLINGS = {spell.__name__: spell for spell in (as_written, in_latin, consonants, beginning, stem, number)}
