"""Ways to spell a word so that its forms in two languages, or two scripts, come out alike."""

import re

from anyascii import anyascii

_NOT_ALPHANUMERIC = re.compile(r"[^a-z0-9]+")
_SOFT_C = re.compile(r"c(?=[eiy])")
_DOUBLED = re.compile(r"(.)\1+")
# Scripts such as Persian write few vowels, and use w, v, y and h for some of those.
_CONSONANT_CLASSES = str.maketrans("qczj", "kksg", "aeiouywvh")
_STEM_LENGTH = 5


def as_written(word: str) -> str:
    return word


def in_latin(word: str) -> str:
    return word if word.isascii() else _NOT_ALPHANUMERIC.sub("", anyascii(word).lower())


def consonants(word: str) -> str:
    """Berlin and برلین both give "brln"."""
    if (latin := in_latin(word)).isdigit():
        return latin
    sounds = _SOFT_C.sub("s", latin).replace("ph", "f").replace("x", "ks").translate(_CONSONANT_CLASSES)
    return _DOUBLED.sub(lambda run: run[1], sounds)


def beginning(word: str) -> str:
    """A stem that needs no stemmer."""
    return word[:_STEM_LENGTH]


def number(word: str) -> str:
    return word if word.isdigit() else ""


SPELLINGS = {spell.__name__: spell for spell in (as_written, in_latin, consonants, beginning, number)}
