"""The keys of references. Every language's way of citing one address, image or identifier gives the same key."""

import re
import unicodedata
from functools import lru_cache
from urllib.parse import parse_qsl, unquote, urlsplit

from wikimatch.corpus.language_tags import is_registered_tag

IMAGE_SUFFIXES = "jpe?g|png|svg|gif|tiff?|webp|avif"

_IMAGE_ENDING = re.compile(rf"(?:\.(?:{IMAGE_SUFFIXES})){{1,2}}$", re.IGNORECASE)
# The marks of a scaled copy, as in 220px-Map.png, map-300x200.png and map@2x.png.
_IMAGE_SIZE = re.compile(r"^\d+px-|-\d+x\d+$|@\dx$")
_SEPARATOR_IN_NAME = re.compile(r"[\s_.-]+")
_LANGUAGE_CODE = re.compile(r"[a-z]{2}(?:[-_][a-z]{2,4})?")
# A pattern that begins with plain characters is searched for much faster than one that begins with \b.
_DOI = re.compile(r"10\.(?<!\w10\.)\d{4,9}/[^\s|{}\[\]<>\"?#&]+")
_ARCHIVED = re.compile(r"https?://web\.archive\.org/web/\d+[a-z_]*/(?=https?://)", re.IGNORECASE)
_HOST_PREFIXES = {"www", "m"}
_INDEX_PAGE = re.compile(r"index\.(?:html?|php)")
# These parameters say where a visitor came from or which language they read, and not which page they get.
_IDLE_PARAMETER = re.compile(r"utm_\w+|fbclid|gclid|hl|lang|language|locale")


def address_key(address: str) -> str | None:
    """Return the key of a web address, or None if it is not one.

    Translators link to their own language's version of a page, so example.org/en/help and fr.example.org/help share
    a key. So do a page and its copy in the Internet Archive.
    """
    try:
        parts = urlsplit(_ARCHIVED.sub("", address.strip()))
    except ValueError:
        return None
    if parts.scheme not in ("http", "https", "") or not parts.hostname:
        return None
    path = unquote(parts.path)
    if dois := doi_keys(path):
        return dois[0]
    if _IMAGE_ENDING.search(path):
        return image_key(path)
    labels = parts.hostname.split(".")
    while len(labels) > 2 and (labels[0] in _HOST_PREFIXES or _is_language_code(labels[0])):
        del labels[0]
    segments = [
        segment
        for segment in path.split("/")
        if segment and not _is_language_code(segment) and not _INDEX_PAGE.fullmatch(segment)
    ]
    key = "/".join([".".join(labels), *segments])
    parameters = parse_qsl(parts.query, keep_blank_values=True)
    query = sorted(f"{name}={value}" for name, value in parameters if not _IDLE_PARAMETER.fullmatch(name))
    return f"{key}?{'&'.join(query)}" if query else key


def image_key(path: str) -> str | None:
    """Return the key of an image, from its file's name alone.

    Each version of a site may keep its own copy, in its own folder, size and format, and with its language's code at
    the end of the name.
    """
    name = unicodedata.normalize("NFC", path.rpartition("/")[2]).strip().casefold()
    name = _IMAGE_SIZE.sub("", _IMAGE_ENDING.sub("", name))
    words = [word for word in _SEPARATOR_IN_NAME.split(name) if word]
    if len(words) > 1 and _is_language_code(words[-1]):
        words.pop()
    return f"image:{' '.join(words)}" if words else None


def doi_keys(text: str) -> list[str]:
    """Return the keys of the DOIs in a text. Their case means nothing."""
    return [f"doi:{without_closing_punctuation(doi).lower()}" for doi in _DOI.findall(text)]


def isbn_key(written: str) -> str | None:
    """Return the key of an ISBN, in its form of 13 digits, or None if it has the wrong length."""
    digits = re.sub(r"[^0-9X]", "", written.upper())
    if len(digits) == 10:
        digits = "978" + digits
    if len(digits) != 13 or not digits[:12].isdecimal():
        return None
    weighted_sum = sum(map(int, digits[0:12:2])) + 3 * sum(map(int, digits[1:12:2]))
    return f"isbn:{digits[:12]}{-weighted_sum % 10}"


def without_closing_punctuation(address: str) -> str:
    """Return an address that stood in a sentence without the marks that belong to the sentence."""
    closing_marks = ".,;:!'/" if "(" in address else ".,;:!'/)"
    return address.rstrip(closing_marks)


@lru_cache(maxsize=4096)
def _is_language_code(word: str) -> bool:
    return bool(_LANGUAGE_CODE.fullmatch(word.lower())) and is_registered_tag(word.lower())
