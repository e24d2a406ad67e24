"""Text to words. The rules go by script, so they hold whatever the language is called."""

import re
import unicodedata
from itertools import pairwise

import regex

from wikimatch.words.stems import stemmer_for

_SPELLING_VARIANTS = {
    "œ": "oe",
    "æ": "ae",
    "ك": "ک",  # Arabic kaf
    "ي": "ی",  # Arabic yeh
    "ى": "ی",  # alef maksura
    "ة": "ه",  # teh marbuta
    "ۀ": "ه",  # heh with the ezafe mark
    "أ": "ا",  # hamza on alef is optional, unlike madda
    "إ": "ا",
    "ٱ": "ا",
    "ʼ": "'",  # the apostrophe that Unicode counts as a letter
}
_SPELLING_VARIANT = regex.compile(f"[{''.join(_SPELLING_VARIANTS)}]")
_FOREIGN_DIGIT = regex.compile(r"[\p{Nd}--0-9]", regex.V1)
# Joiners, direction marks, soft hyphens and tatweel. The zero-width space stays: it separates words.
_INVISIBLE = regex.compile(r"[\p{Default_Ignorable_Code_Point}\u0640--\u200b]", regex.V1)
# Arabic and Hebrew vowel marks, and the dot that case folding leaves on a Turkish İ.
_OPTIONAL_MARK = regex.compile(r"[[\u0591-\u05c7\u0610-\u06ed]&&\p{Mn}]|\u0307(?<=i\u0307)", regex.V1)
# Compatibility folding would spell these out and glue them to a word: Acme™ as "acmetm".
_SYMBOL = regex.compile(r"\p{So}")

_WORD = regex.compile(r"[\p{L}\p{N}][\p{L}\p{N}\p{M}]*")
_UNSPACED = r"[[\p{Han}\p{Hiragana}\p{Katakana}ー\p{Yi}\p{Line_Break=Complex_Context}]&&[\p{L}\p{N}]]"
_UNSPACED_RUN = regex.compile(rf"((?:{_UNSPACED}\p{{M}}*)+)", regex.V1)
# Plain ranges are many times faster than Unicode properties, and settle most texts.
_ASCII_WORD = re.compile("[a-z0-9]+")
# Most Western and Cyrillic text has only these letters and separators, whose normal form is just their folded case.
_PLAIN_LETTERS = "À-ÅÇ-ÖØ-åç-öø-ÿЀ-џ"
_PLAIN_SEPARATORS = "\xa0«°·»\u2010-\u2027\u202f\u2190-\u2193\u2500-\u257f"
_NOT_PLAIN = re.compile(f"[^\x00-\x7f{_PLAIN_LETTERS}{_PLAIN_SEPARATORS}]")
_PLAIN_WORD = re.compile(f"[a-z0-9{_PLAIN_LETTERS}]+")
# This table for `bytes.translate` puts ASCII letters in lower case, and turns all but them and the digits into spaces.
_ASCII_FOLDING = bytes(byte if bytes([byte]).isalnum() else ord(" ") for byte in range(256)).lower()
_PERHAPS_UNSPACED = re.compile("[\u0e00-\u1dff\u2e80-\U0010ffff]")
_BREAKING_SPACES = re.compile(r"[^\S\xa0\u2007\u202f\u3000]+")
_CHARACTER = regex.compile(r"\P{M}\p{M}*")
_IDEOGRAPH = regex.compile(r"\p{Han}")


def tokenize(text: str, lang: str, *, stem: bool = False) -> list[str]:
    """The words and numbers of `text`, in order and in one spelling.

    Apostrophes split words, which undoes French elision. Scripts written without spaces give
    overlapping pairs of characters. With `stem`, words go through nltk's stemmer for `lang`, if any.
    """
    if text.isascii():
        tokens = text.encode().translate(_ASCII_FOLDING).decode().split()
    elif not _NOT_PLAIN.search(text):
        tokens = _PLAIN_WORD.findall(text.casefold())
    else:
        tokens = _tokens_in_any_script(text)
    stemmer = stemmer_for(lang) if stem else None
    return list(map(stemmer, tokens)) if stemmer else tokens


def _tokens_in_any_script(text: str) -> list[str]:
    """Return the tokens by the full rules. The other ways in `tokenize` are short cuts to the same result."""
    text = normalize(text)
    tokens: list[str] = []
    for position, stretch in enumerate(_UNSPACED_RUN.split(text) if _PERHAPS_UNSPACED.search(text) else [text]):
        tokens += _character_pairs(stretch) if position % 2 else _words(stretch)
    return tokens


def with_plain_spacing(text: str) -> str:
    """Return the text as one line, with one space for each run of white space. No-break spaces stay as typed."""
    return _BREAKING_SPACES.sub(" ", text).strip()


def split_words(text: str) -> list[str]:
    """Like `tokenize`, for text whose unspaced scripts have been cut into words already."""
    return _words(normalize(text))


def _words(text: str) -> list[str]:
    return (_ASCII_WORD if text.isascii() else _WORD).findall(text)


def normalize(text: str) -> str:
    """One spelling for all the ways in which the same text gets typed."""
    if text.isascii():
        return text.lower()
    text = unicodedata.normalize("NFKC", _SYMBOL.sub(" ", text)).casefold()
    text = unicodedata.normalize("NFKC", _INVISIBLE.sub("", text))
    text = _OPTIONAL_MARK.sub("", text)
    text = unicodedata.normalize("NFC", _SPELLING_VARIANT.sub(lambda match: _SPELLING_VARIANTS[match[0]], text))
    return _FOREIGN_DIGIT.sub(lambda match: str(unicodedata.decimal(match[0], match[0])), text)


def _character_pairs(run: str) -> list[str]:
    """Overlapping pairs stand in for words. An ideograph has a meaning of its own, so it counts too."""
    characters = _CHARACTER.findall(run)
    if len(characters) == 1:
        return characters
    tokens = []
    for character, following in pairwise([*characters, ""]):
        if _IDEOGRAPH.match(character):
            tokens.append(character)
        if following:
            tokens.append(character + following)
    return tokens
