"""Sorting out a multilingual site: each page's language, what was left untranslated, and boilerplate."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import cache
from typing import NamedTuple
from urllib.parse import unquote

import regex

from wikimatch.corpus.documents import Document, FilePath
from wikimatch.corpus.language_tags import base_language
from wikimatch.words.identification import chances, is_known, language_of

UNTRANSLATED, ANOTHER_LANGUAGE = "untranslated", "another language"

_SEGMENT = re.compile(r"[^/.?=&#]+")
_IN_MOST_PAGES, _IN_FEWER_OF_OTHERS, _LEAST_GROUP = 0.8, 0.7, 0.05
_PLAUSIBLE, _LIKELY, _SURE, _FAR_LIKELIER = 0.1, 0.3, 0.9, 20
_FEWEST_WORDS, _FEWEST_MIRRORED, _LEAST_OWN = 4, 3, 0.3
_UNSPACED = regex.compile(r"[\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}]")


class Screened(NamedTuple):
    """`evidence` is the text without its untranslated paragraphs. A document with a `reason` is left out."""

    evidence: str | None
    reason: str = ""
    language: str = ""


def address_of(document: Document) -> str | None:
    """A file's path within its folder, or else its URL. An id in a table is neither."""
    return document.id if isinstance(document.id, FilePath) else document.url and unquote(document.url)


def versions(documents: Sequence[Document], langs: Sequence[str]) -> list[str]:
    """Which language's version of the site each page belongs to, even if its text was left in another language.

    That is shown by its address, or else by the frame around its text, or else by the text. It is one of the two
    `langs`, or a third language.
    """
    codes = [base_language(lang) or lang for lang in langs]
    identified = [language_of(each.text or " ".join(each.counts or ())) for each in documents]
    addresses = list(map(_segments, documents))
    frames = [{*getattr(each.id, "frame", ()), *own} for each, own in zip(documents, addresses, strict=True)]
    markers, thirds = _markers(frames, identified, codes), _third_languages(documents, addresses, langs, codes)

    def version(document: Document, segments: list[str], frame: set[str]) -> str:
        if len(named := _named_in_address(segments, langs)) == 1:
            return named[0]
        if third := frame & thirds.keys():
            return thirds[min(third)]
        found = [lang for lang, own in markers.items() if 2 * len(own & frame) > len(own)]
        text = document.text or " ".join(document.counts or ())
        if len(found) != 1:
            found = [language_of(text, unless=codes) or _likelier(text, codes)]
        return langs[codes.index(found[0])] if found[0] in codes else found[0]

    return list(map(version, documents, addresses, frames))


def _third_languages(
    documents: Sequence[Document], addresses: Sequence[list[str]], langs: Sequence[str], codes: Sequence[str]
) -> dict[str, str]:
    """The language for each lang attribute or part of an address that marks a further version of the site.

    A folder called `it` does so only if its pages mirror others, and an attribute only if the site varies it.
    """
    attributes = {each for own in documents for each in getattr(own.id, "frame", ()) if each.startswith("lang=")}
    found = {each: base_language(each.removeprefix("lang=")) for each in attributes}
    found = found if set(codes) & set(found.values()) else {}
    paths = [segments[:-1] for segments in addresses]
    bare = {tuple(part for part in path if part not in langs and base_language(part) not in codes) for path in paths}
    holders, mirrored = Counter[str](), Counter[str]()
    for path in paths:
        for part in filter(base_language, set(path)):
            holders[part] += 1
            mirrored[part] += tuple(each for each in path if each != part) in bare
    found |= {
        part: base_language(part) for part, n in mirrored.items() if n >= max(holders[part] / 2, _FEWEST_MIRRORED)
    }
    return {marker: lang for marker, lang in found.items() if lang and lang not in codes}


def _segments(document: Document) -> list[str]:
    """Folders, dotted parts of the name, values of a query, and the ending of a name such as about_fr."""
    segments = _SEGMENT.findall((address_of(document) or "").lower())
    return segments + [re.split("[-_]", each)[-1] for each in segments[-1:]]


def _named_in_address(segments: Sequence[str], langs: Sequence[str]) -> list[str]:
    if exact := [lang for lang in langs if lang in segments]:
        return exact
    return [lang for lang in langs if (base_language(lang) or lang) in map(base_language, segments)]


def _markers(frames: Sequence[set[str]], identified: Sequence[str | None], codes: Sequence[str]) -> dict[str, set[str]]:
    """For each language, what the frames of most of its pages have, such as a link called Suivant."""
    sizes = Counter(filter(None, identified))
    counts = {lang: Counter[str]() for lang, n in sizes.items() if n >= _LEAST_GROUP * sizes.total() or lang in codes}
    for frame, lang in zip(frames, identified, strict=True):
        if lang in counts:
            counts[lang].update(frame)

    def is_marker(text: str, lang: str) -> bool:
        shares = {each: own[text] / sizes[each] for each, own in counts.items()}
        return shares.pop(lang) >= _IN_MOST_PAGES and max(shares.values(), default=1) <= _IN_FEWER_OF_OTHERS

    return {lang: {text for text, n in own.items() if n > 1 and is_marker(text, lang)} for lang, own in counts.items()}


def _likelier(text: str, codes: Sequence[str]) -> str:
    """If the identifier lacks one of the two languages, that one takes what is not plainly in the other."""
    found = chances(text)
    return max(codes, key=lambda code: found[code] if is_known(code) else _LIKELY)


def without_boilerplate(documents: Sequence[Document]) -> list[Document]:
    """Less the lines that are in a fifth of the documents, or in 100. That must be 8, or most of a very few pages."""
    texts = {each.text for each in documents if each.text}
    counts = Counter(line for text in texts for line in set(map(str.strip, text.splitlines())))
    are_pages = any(getattr(each.id, "frame", ()) for each in documents)
    least = max(min(len(texts) / 5, 100), max(min(8, 0.8 * len(texts)), 3) if are_pages else 8)
    recurring = {line for line, n in counts.items() if n >= least and line}
    # Boilerplate stands beside texts of their own. Lines that are nearly all of some documents are a reprinted story.
    beside = Counter[str]()
    for lines in (set(map(str.strip, text.splitlines())) for text in texts if recurring):
        if _length(lines - recurring) >= _LEAST_OWN * _length(lines):
            beside.update(lines & recurring)
    recurring = {line for line in recurring if 2 * beside[line] >= least or 2 * counts[line] > len(texts)}
    return [
        replace(each, text=_without(each.text, recurring)) if recurring and each.text else each for each in documents
    ]


def _without(text: str, lines: set[str]) -> str:
    """The whole text, if nothing else would be left."""
    kept = [line for line in text.splitlines() if line.strip() not in lines]
    if len(kept) == len(text.splitlines()):
        return text
    return re.sub(r"\n{3,}", "\n\n", "\n".join(kept)).strip() or text


def screened(sides: Sequence[Sequence[Document]], langs: Sequence[str | None]) -> list[list[Screened]]:
    """`langs` are the identifier's codes for the two sides, or None where it does not know the language."""
    lines = [{line.strip() for each in side for line in (each.text or "").splitlines()} for side in sides]
    shared = (lines[0] & lines[1]) - {""}

    @cache
    def both_chances(text: str) -> list[float]:
        found = chances(text)
        return [found.get(str(lang), 0) for lang in langs]

    def is_foreign(text: str, side: int, least: float = _LIKELY) -> bool:
        own, other = both_chances(text)[:: -1 if side else 1]
        return other >= least and other > (_FAR_LIKELIER if least else 1) * own

    def one(document: Document, side: int) -> Screened:
        text = document.text or " ".join(document.counts or ())
        code = getattr(document.id, "code", ())
        own = [line for line in map(str.strip, text.splitlines()) if any(map(str.isalpha, line)) and line not in code]
        if not own:
            return Screened(document.text)
        # Most documents are plainly in their own language, and judging each of their lines would be slow.
        if shared.isdisjoint(own) and both_chances(text)[side] >= 0.5 and not is_foreign(max(own, key=len), side):
            return Screened(document.text)
        if langs[0] != langs[1] and langs[1 - side]:
            # A short line is no proof, but the lines that both sides have are judged together. So are all the lines
            # of a language that the identifier lacks, and might take for the other.
            foreign = [
                line
                for line in own
                if (is_foreign(line, side, 0) if line in shared else langs[side] and is_foreign(line, side))
            ]
            prose = [line for line in foreign if len(line.split()) >= _FEWEST_WORDS or _UNSPACED.search(line)]
            together = " ".join(prose or foreign)
            if foreign and is_foreign(together, side, _PLAUSIBLE if shared.issuperset(prose or own) else _SURE):
                # Short lines may be names or code, so they count for no more than the prose does.
                rest = _length(own) - _length(foreign)
                if min(_length(foreign), 2 * _length(prose)) > rest or not rest:
                    return Screened(document.text, UNTRANSLATED, str(langs[1 - side]))
                return Screened(document.text and _without(text, {line for line in prose if is_foreign(line, side)}))
        third = langs[side] and language_of(text, unless=langs)
        return Screened(document.text, ANOTHER_LANGUAGE, third) if third else Screened(document.text)

    return [[one(document, side) for document in documents] for side, documents in enumerate(sides)]


def _length(lines: Iterable[str]) -> int:
    return sum(map(len, lines))
