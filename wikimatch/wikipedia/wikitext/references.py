"""The images, outside addresses and identifiers of a page, wherever its wikitext has them.

Templates and their parameters have other names in every language, so these are recognised by their form.
"""

import html
import re
from urllib.parse import unquote

from wikimatch.corpus.references import (
    IMAGE_SUFFIXES,
    address_key,
    doi_keys,
    image_key,
    isbn_key,
    without_closing_punctuation,
)

_COMMENT_OR_NOWIKI = re.compile(r"<!--.*?(?:-->|\Z)|<nowiki>[^<]*+</nowiki>", re.DOTALL)
_ADDRESS = re.compile(r"https?://[^\s\[\]<>|{}\"]++")
_END_OF_IMAGE_NAME = re.compile(rf"\.(?:{IMAGE_SUFFIXES})(?=[ \t\u200e\u200f]*+(?:[|\]}}<\n]|\Z))", re.IGNORECASE)
# A file's name follows its namespace, a parameter's name or the start of a gallery's line.
_BEFORE_IMAGE_NAME = re.compile(r"[:=|\[\]{}<>\n]")
_MAX_IMAGE_NAME = 240
_ISBN = re.compile(r"(?:ISBN|isbn|شابک)(?:-?1[03]\b|\d(?=\s*=))?[\s=|:]*+((?:97[89][ -]?)?(?:\d[ -]?){9}[\dXx])\b")
_PUBMED_ID = re.compile(r"(?:PMID|pmid)[\s=|:]*+([0-9]{1,9})\b")


def reference_keys(source: str) -> list[str]:
    """Return the sorted keys of a page's images, addresses, DOIs, ISBNs and PubMed ids."""
    source = _COMMENT_OR_NOWIKI.sub("", source)
    addresses = [address.replace("&amp;", "&") for address in _ADDRESS.findall(source)]
    keys = [address_key(without_closing_punctuation(address)) for address in addresses]
    source = _ADDRESS.sub(" ", source)
    keys += doi_keys(source)
    keys += [isbn_key(_in_ascii_digits(isbn)) for isbn in _ISBN.findall(source)]
    keys += [f"pmid:{number}" for number in _PUBMED_ID.findall(source)]
    for ending in _END_OF_IMAGE_NAME.finditer(source):
        preceding = source[max(ending.start() - _MAX_IMAGE_NAME, 0) : ending.end()]
        name = _BEFORE_IMAGE_NAME.split(preceding)[-1]
        keys.append(image_key(html.unescape(unquote(name))))
    return sorted({key for key in keys if key})


def _in_ascii_digits(number: str) -> str:
    return "".join(str(int(character)) if character.isdecimal() else character for character in number)
