"""Splitting one input that holds several languages, such as a mirrored web site.

A page belongs to the language that the user gave it. Failing that, its address decides, then its lang attribute, then
its menus, and last its text. So a page that was left in English still belongs to the French version of its site.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import replace
from typing import Any, NamedTuple

from wikimatch.corpus.collections import (
    Collection,
    in_language,
    read_whole,
)
from wikimatch.corpus.documents import Document, canonical_lang, with_fields
from wikimatch.corpus.language_tags import (
    base_language,
    closest_labels,
    is_registered_tag,
    language_tag,
    narrowed,
    same_language,
)
from wikimatch.io.reading_options import current_options
from wikimatch.preparation.languages import CommonWords
from wikimatch.runtime.errors import InputError, option
from wikimatch.words.bags import Bags
from wikimatch.words.identification import chances, is_known, likeliest_language, sure_language, tag_with_script

_PART_OF_ADDRESS = re.compile(r"[^/.?=&#]+")
_SEPARATOR_IN_NAME = re.compile("[-_]")
_MIN_MIRRORED_PAGES = 3
# A link marks a version if this share of its pages have it, and at most this share of any other version's pages.
_SHARE_WITH_MARKER = 0.8
_MAX_SHARE_ELSEWHERE = 0.7
# A language that nobody asked for needs this share of the pages to count as a version with menus of its own.
_MIN_SHARE_OF_VERSION = 0.05
# A wanted language that the identifier lacks gets the pages for which it gives the other one less than this chance.
_CHANCE_OF_UNKNOWN_LANGUAGE = 0.3
_MIN_DOUBTED_PAGES = 3
_MIN_FIT_OF_SAME_LANGUAGE = 0.3


def split_collection(
    source: Any, langs: Sequence[str | None], *, is_site: bool
) -> tuple[Collection, Collection, list[Document]]:
    """Return the two sides of one input that holds both, and its documents in other languages."""
    wanted = [lang for lang in langs if lang]
    whole = read_whole(source, "the input", current_options(langs=wanted, is_site=is_site))
    if not wanted:
        stated = {canonical_lang(document.lang) for document in whole.documents} - {""}
        wanted = sorted(stated, key=lambda lang: (lang != "en", lang))
    if len(wanted) != 2 or same_language(*wanted):
        raise InputError(f"To pair documents within {whole.name}, name two different languages with {option('langs')}.")
    (first, second), others = _split(whole, wanted, _Reading.of(whole))
    return first, second, others


def split_into_languages(source: Any, wanted: Sequence[str]) -> tuple[list[Collection], list[Document]]:
    """Return a collection for each wanted language of one input, and its other documents. No `wanted` means all."""
    whole = read_whole(source, "the input", current_options(langs=wanted, is_site=True))
    reading = _Reading.of(whole)
    wanted = wanted or _languages_of(whole, reading)
    if len(wanted) < 2:
        found = f"only {wanted[0]}" if wanted else "no language"
        raise InputError(
            f"Found {found} in {whole.name}. Give more inputs, or name its languages with {option('langs')}."
        )
    return _split(whole, wanted, reading)


class _Reading(NamedTuple):
    """The text of each page, and its language if the identifier is sure of it."""

    texts: Sequence[str]
    identified: Sequence[str | None]

    @classmethod
    def of(cls, whole: Collection) -> "_Reading | None":
        """Return None if every document states its language."""
        return None if all(page.lang for page in whole.documents) else cls.of_pages(whole.documents)

    @classmethod
    def of_pages(cls, pages: Sequence[Document]) -> "_Reading":
        texts = [page.text or " ".join(page.counts or ()) for page in pages]
        return cls(texts, [sure_language(text) for text in texts])


def _languages_of(whole: Collection, reading: _Reading | None) -> list[str]:
    """Return the languages that an input has versions in. A stray page in some language is no version."""
    labels = versions(whole.documents, (), reading) if reading else [page.lang for page in whole.documents]
    counts = Counter(map(canonical_lang, labels))
    stated = {canonical_lang(page.lang) for page in whole.documents}
    min_pages = min(_MIN_MIRRORED_PAGES, max(counts.values(), default=0) / 2)
    languages: list[str] = []
    for label, count in sorted(counts.items(), key=lambda entry: (-entry[1], entry[0])):
        if label in stated:
            is_version = not any(same_language(label, earlier) for earlier in languages)
        else:
            # Pages that only their text labels, as en, belong with a version such as en-US.
            is_version = count >= min_pages and label != "und" and not closest_labels(label, languages)
        if is_version:
            languages.append(label)
    return sorted(languages)


def _split(
    whole: Collection, wanted: Sequence[str], reading: _Reading | None
) -> tuple[list[Collection], list[Document]]:
    if reading:
        labels = versions(whole.documents, wanted, reading)
        pages = [with_fields(page, lang=label) for page, label in zip(whole.documents, labels, strict=True)]
        whole = replace(whole, documents=pages)
    sides = [replace(in_language(whole, lang), name=f"{whole.name} ({lang})") for lang in wanted]
    taken_by: dict[str, str] = {}
    for lang, side in zip(wanted, sides, strict=True):
        for label in sorted({document.lang for document in side.documents}):
            if taken_by.setdefault(label, lang) != lang:
                raise InputError(
                    f"Nothing in {whole.name} tells {taken_by[label]} from {lang}: its documents are in {label}."
                )
    others = [document for document in whole.documents if document.lang not in taken_by]
    return list(map(_with_inner_links_only, sides)), others


def _with_inner_links_only(side: Collection) -> Collection:
    """Return one version of a site without its links to pages of the other versions."""
    ids = {page.id for page in side.documents}
    pages = [
        with_fields(page, links=[link for link in page.links if link in ids]) if page.links else page
        for page in side.documents
    ]
    return replace(side, documents=pages)


def versions(pages: Sequence[Document], wanted: Sequence[str] = (), reading: _Reading | None = None) -> list[str]:
    """Return the language of each page's version of the site. The `wanted` labels are used wherever they fit."""
    texts, identified = reading or _Reading.of_pages(pages)
    labels: list[str | None] = [page.lang or None for page in pages]
    in_addresses = [
        mark and (mark if mark in wanted else narrowed(mark, page.declared_lang))
        for mark, page in zip(_marks_in_addresses(pages, identified, wanted), pages, strict=True)
    ]
    for marks in (in_addresses, _declared_languages(pages)):
        labels = _filled_in(labels, marks, wanted)
    markers = _menu_markers(pages, identified, wanted)
    unlabelled = [position for position, label in enumerate(labels) if not label]
    guesses = {
        position: _by_menus_or_text(pages[position], texts[position], markers, wanted) for position in unlabelled
    }
    for lang in wanted:
        positions = [position for position in unlabelled if guesses[position] == lang]
        if positions and not is_known(base_language(lang)):
            guesses |= _without_third_languages(texts, identified, positions, lang)
    return [label or guesses[position] for position, label in enumerate(labels)]


def _without_third_languages(
    texts: Sequence[str], identified: Sequence[str | None], positions: Sequence[int], lang: str
) -> dict[int, str]:
    """Of the pages that were put down to a language which the identifier lacks, return those in another language.

    The identifier is seldom in doubt about a language that it knows. So the pages that it doubts are a sample of the
    one that it lacks, and pages without that sample's common words are in the language that it names.
    """
    by_code = defaultdict(list)
    for position in positions:
        by_code[identified[position]].append(position)
    bags = {code: Bags.of([texts[position] for position in group]) for code, group in by_code.items()}
    has_sample = len(by_code.get(None, ())) >= _MIN_DOUBTED_PAGES
    common_words = CommonWords.of(bags[None] if has_sample else max(bags.values(), key=len))
    others = [code for code in bags if code and common_words.fit(bags[code]) < _MIN_FIT_OF_SAME_LANGUAGE]
    if others and not has_sample and common_words.share:
        raise InputError(
            f"Nothing shows which pages are in {lang}, which the language identifier lacks. Give them a folder {lang}."
        )
    return {position: code for code in others if has_sample for position in by_code[code]}


def _filled_in(labels: Sequence[str | None], marks: Sequence[str | None], wanted: Sequence[str]) -> list[str | None]:
    """Give each page that has no label yet its mark, under the name of the wanted language that the mark stands for."""
    distinct_marks = {mark for mark in marks if mark}
    needed_marks = {mark for label, mark in zip(labels, marks, strict=True) if mark and not label}
    closest = [closest_labels(lang, distinct_marks) for lang in wanted]
    names: dict[str, str | None] = {mark: mark for mark in distinct_marks}
    for lang, candidates in zip(wanted, closest, strict=True):
        if needed_marks & set(candidates) and not all(same_language(mark, candidates[0]) for mark in candidates):
            raise InputError(f"The site has pages in {', '.join(candidates)}. Say which to use with {option('langs')}.")
        names |= dict.fromkeys(candidates, lang)
    # A bare zh fits both zh-Hans and zh-Hant. Such pages stay unlabelled, so that their menus or text decide.
    n_variants = Counter(map(base_language, wanted))
    names |= {mark: None for mark in distinct_marks if n_variants[mark] > 1 and mark not in wanted}
    return [label or (mark and names[mark]) for label, mark in zip(labels, marks, strict=True)]


def _marks_in_addresses(
    pages: Sequence[Document], identified: Sequence[str | None], wanted: Sequence[str]
) -> list[str | None]:
    """Return the part of each page's address that marks its language, if exactly one does.

    A folder called `it` may be about computers. So a tag marks a language only if that language is wanted, if most of
    its pages are written in it, or if its pages mirror pages elsewhere on the site.
    """
    wanted_codes = {base_language(lang) or lang for lang in wanted}
    addresses = [_parts_of(page.address or "", wanted) for page in pages]
    tags_of_pages = [{part for part in parts if part in wanted or is_registered_tag(part)} for parts in addresses]
    bare_addresses = [
        tuple(part for part in parts if part not in tags) for parts, tags in zip(addresses, tags_of_pages, strict=True)
    ]
    n_versions = Counter(bare_addresses)
    holders = defaultdict(list)
    for position, tags in enumerate(tags_of_pages):
        for tag in tags:
            holders[tag].append(position)

    def marks_a_language(tag: str) -> bool:
        code, positions = base_language(tag) or tag, holders[tag]
        n_written_in_it = sum(identified[position] == code for position in positions)
        n_mirrored = sum(n_versions[bare_addresses[position]] > 1 for position in positions)
        return (
            code in wanted_codes
            or n_written_in_it > len(positions) / 2
            or n_mirrored >= max(len(positions) / 2, _MIN_MIRRORED_PAGES)
        )

    marks = set(filter(marks_a_language, holders))
    # A tag that every page has, as in example.fr, tells none apart.
    marks -= {tag for tag in marks if len(holders[tag]) == len(pages) and (wanted or len(marks) > 1)}
    return [min(tags & marks) if len(tags & marks) == 1 else None for tags in tags_of_pages]


def _parts_of(address: str, wanted: Sequence[str]) -> list[str]:
    """Return the folders, the dotted parts of the name and the values of a query. about_pt-br gives two parts."""
    parts = _PART_OF_ADDRESS.findall(address.lower())
    if not parts or parts[-1] in wanted or is_registered_tag(parts[-1]):
        return parts
    for separator in _SEPARATOR_IN_NAME.finditer(name := parts[-1]):
        ending = name[separator.end() :]
        if ending in wanted or is_registered_tag(ending):
            return [*parts[:-1], name[: separator.start()], ending]
    return parts


def _declared_languages(pages: Sequence[Document]) -> list[str | None]:
    """Return each page's lang attribute. If they all have the same, it comes from a template and says nothing."""
    tags = [language_tag(page.declared_lang or "") for page in pages]
    if len(set(tags) - {None}) < 2:
        return [None] * len(pages)
    return [tag and tag.lower() for tag in tags]


def _menu_markers(
    pages: Sequence[Document], identified: Sequence[str | None], wanted: Sequence[str]
) -> dict[str, set[str]]:
    """Return, for each language, the names of links that are typical of its pages, such as Suivant for French."""
    sizes = Counter(code for code in identified if code)
    wanted_codes = set(map(base_language, wanted))
    link_counts = {
        code: Counter[str]()
        for code, size in sizes.items()
        if code in wanted_codes or size >= _MIN_SHARE_OF_VERSION * sizes.total()
    }
    for page, code in zip(pages, identified, strict=True):
        if code in link_counts:
            link_counts[code].update(page.frame)

    def is_marker(link: str, code: str) -> bool:
        shares = {language: counts[link] / sizes[language] for language, counts in link_counts.items()}
        return shares.pop(code) >= _SHARE_WITH_MARKER and max(shares.values(), default=1) <= _MAX_SHARE_ELSEWHERE

    return {
        code: {link for link, count in counts.items() if count > 1 and is_marker(link, code)}
        for code, counts in link_counts.items()
    }


def _by_menus_or_text(page: Document, text: str, markers: dict[str, set[str]], wanted: Sequence[str]) -> str:
    by_menus = [code for code, links in markers.items() if 2 * len(links & page.frame) > len(links)]
    wanted_codes = [base_language(lang) or lang for lang in wanted]
    lacks_a_language = not all(map(is_known, wanted_codes))
    if len(by_menus) == 1 and (by_menus[0] in wanted_codes or not lacks_a_language):
        code, text = by_menus[0], " ".join([*page.frame, text])
    elif not wanted:
        code = likeliest_language(text) or "und"
    elif not lacks_a_language and (third_language := sure_language(text, unless=wanted_codes)):
        code = third_language
    else:
        by_language = chances(text)
        code = max(wanted_codes, key=lambda code: by_language.get(code, _CHANCE_OF_UNKNOWN_LANGUAGE))
    tag = tag_with_script(code, text).lower() if is_known(code) else code
    fitting = [lang for lang in wanted if closest_labels(lang, [tag])]
    return fitting[0] if len(fitting) == 1 else tag
