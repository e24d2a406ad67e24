"""Reading a translation memory in TMX, to learn what each translation was made from.

A memory that `group` or `status` wrote describes whole pages. Any other gives only pairs of texts.
"""

import unicodedata
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from hashlib import blake2b
from io import BytesIO
from os import PathLike
from typing import Any, NamedTuple

from lxml import etree  # type: ignore[import-untyped]

from wikimatch.corpus.language_tags import closest_labels, same_language
from wikimatch.io.reading_options import current_options
from wikimatch.io.sources import Source
from wikimatch.runtime.errors import InputError
from wikimatch.sentences.passages import KINDS, SOURCE_GONE, TRANSLATED, UNCHECKED, Passage
from wikimatch.sentences.rows import PAIRED, REPEATED

XML_LANG = "{http://www.w3.org/XML/1998/namespace}lang"
# These are the properties of a unit. docs/reference/formats.md describes them.
DOCUMENT = "x-document"
SCORE = "x-score"
POSITIONS = "x-sentences"
SENTENCE_COUNT = "x-sentence-count"
PASSAGE = "x-passage"
PASSAGE_WITHOUT_SOURCE = "x-passage-without-source"

# These elements of a segment hold the markup of the original file, and no text.
_INLINE_CODES = "{*}bpt", "{*}ept", "{*}it", "{*}ph", "{*}ut"
_FINGERPRINT_BYTES = 8


def fingerprint(text: str) -> str:
    """Return a short hash of a text, which ignores white space. That of no text is empty."""
    letters = unicodedata.normalize("NFC", "".join(text.split()))
    if not letters:
        return ""
    return blake2b(letters.encode(errors="replace"), digest_size=_FINGERPRINT_BYTES).hexdigest()


def passage_property(passage: Passage) -> str:
    """Return what a memory keeps of a passage that is no translation to reuse."""
    return _property_value(passage.kind, fingerprint(passage.text), passage.old_source_text)


def stale_property(record: "Record") -> str:
    """Return what a memory keeps of an out-of-date translation while its page is missing."""
    old_source_text = record.old_source_text or record.source_text
    return _property_value(SOURCE_GONE if old_source_text else record.kind, record.translation, old_source_text)


def _property_value(kind: str, translation: str, old_source_text: str) -> str:
    return f"{kind};{translation};{old_source_text}".rstrip(";")


class Record(NamedTuple):
    """A passage as it was when the memory was written. Its `translation` is a fingerprint."""

    page: str
    kind: str
    source_text: str
    translation: str
    old_source_text: str = ""
    score: float = 0.0


class Variant(NamedTuple):
    """The text of a unit in one language, the page that it stood in, and the probability that it is a translation."""

    text: str
    page: str
    score: float


class Property(NamedTuple):
    name: str
    lang: str
    value: str


class Unit(NamedTuple):
    variants: dict[str, Variant]
    properties: list[Property]

    def value_of(self, name: str) -> str:
        return next((prop.value for prop in self.properties if prop.name == name), "")


@dataclass
class History:
    """What a memory says about one pair of languages.

    `whole_pages` has the fingerprints of the source sentences of each page of which the memory lacks none.
    """

    by_page: dict[str, list[Record]] = field(default_factory=dict)
    by_translation: dict[str, list[Record]] = field(default_factory=dict)
    whole_pages: dict[str, set[str]] = field(default_factory=dict)

    def add(self, record: Record) -> None:
        self.by_page.setdefault(record.page, []).append(record)
        if record.translation and record.source_text:
            self.by_translation.setdefault(record.translation, []).append(record)


@dataclass(frozen=True)
class Memory:
    """The units of a TMX file. `langs` are all the tags that it uses, and `source_lang` is the one in its header."""

    name: str
    source_lang: str
    langs: list[str]
    units: list[Unit] = field(repr=False)

    def tag_for(self, lang: str) -> str | None:
        """Return the memory's tag for a language, such as en-us for en, or None if it has none."""
        tags = closest_labels(lang.lower(), self.langs)
        if len(tags) > 1:
            raise InputError(f"{self.name} has {' and '.join(tags)}, and either could be meant by {lang}.")
        return tags[0] if tags else None

    def history(self, source_tag: str, tag: str) -> History:
        """Return what the memory says about the translations from one of its languages into another."""
        # The properties of a unit describe the memory's own source, and mean nothing for another.
        has_same_source = same_language(self.source_lang, source_tag)
        history = History()
        for unit in self.units:
            if source_tag not in unit.variants:
                continue
            source = unit.variants[source_tag]
            if tag in unit.variants:
                kind = TRANSLATED if unit.value_of("x-status") in ("", PAIRED, REPEATED) else UNCHECKED
                variant = unit.variants[tag]
                history.add(Record(source.page, kind, source.text, fingerprint(variant.text), score=variant.score))
            for prop in unit.properties:
                if has_same_source and prop.lang == tag and prop.name in (PASSAGE, PASSAGE_WITHOUT_SOURCE):
                    history.add(self._record(prop, source))
        if has_same_source:
            history.whole_pages = _whole_pages(self.units, source_tag)
        return history

    def _record(self, prop: Property, source: Variant) -> Record:
        kind, _, rest = prop.value.partition(";")
        translation, _, old_source_text = rest.partition(";")
        if kind not in KINDS:
            raise InputError(f"{self.name} has a property {prop.name} of the unknown kind {kind!r}.")
        source_text = source.text if prop.name == PASSAGE else ""
        return Record(source.page, kind, source_text, translation, old_source_text)


def _whole_pages(units: Sequence[Unit], source_tag: str) -> dict[str, set[str]]:
    """Return the fingerprints of each page's sentences, unless another tool has dropped some of its units."""
    counts = {}
    sentences: dict[str, dict[str, str]] = defaultdict(dict)
    for unit in units:
        if source_tag not in unit.variants:
            continue
        source = unit.variants[source_tag]
        if count := unit.value_of(SENTENCE_COUNT):
            counts[source.page] = count
        if (position := unit.value_of(POSITIONS)).isdecimal():
            sentences[source.page][position] = fingerprint(source.text)
    return {page: set(sentences[page].values()) for page, count in counts.items() if count == str(len(sentences[page]))}


def read_memory(path: str | PathLike[str] | None) -> Memory | None:
    """Return the memory in a TMX file, or None for no file. No entity is expanded, and no DTD is fetched."""
    if path is None:
        return None
    source = Source.read(path, current_options())
    source_lang = ""
    units = []
    try:
        for element in _headers_and_units(source):
            if etree.QName(element).localname == "header":
                source_lang = _canonical_tag(element.get("srclang", ""))
            else:
                units.append(_unit(element))
    except etree.XMLSyntaxError as error:
        raise InputError(f"{source} is not a translation memory in TMX, or is damaged: {error.msg}.") from error
    if not units:
        raise InputError(f"{source} has no translation units. Give a TMX file that `--sentences` wrote.")
    langs = {lang for unit in units for lang in unit.variants}
    langs |= {prop.lang for unit in units for prop in unit.properties if prop.name in (PASSAGE, PASSAGE_WITHOUT_SOURCE)}
    return Memory(str(source), source_lang, sorted(langs), units)


def _headers_and_units(source: Source) -> Iterator[Any]:
    """Yield these elements one by one, and free each afterwards."""
    events = etree.iterparse(
        BytesIO(source.data),
        tag=("{*}header", "{*}tu"),
        resolve_entities=False,
        load_dtd=False,
        no_network=True,
        remove_comments=True,
        remove_pis=True,
    )
    for _, element in events:
        for entity in element.iter(etree.Entity):
            raise InputError(f"{source}, line {entity.sourceline}: the entity {entity.text} is not allowed in TMX.")
        yield element
        element.clear()


def _unit(element: Any) -> Unit:
    unit = Unit({}, _properties(element))
    for variant in element.iterfind("{*}tuv"):
        segment = variant.find("{*}seg")
        if segment is None:
            continue
        etree.strip_elements(segment, *_INLINE_CODES, with_tail=False)
        text = "".join(segment.itertext()).strip()
        # A variant's own properties take the place of the unit's.
        values = {prop.name: prop.value for prop in [*unit.properties, *_properties(variant)]}
        if text:
            unit.variants[_lang_of(variant)] = Variant(text, values.get(DOCUMENT, ""), _score(values.get(SCORE, "")))
    return unit


def _score(written: str) -> float:
    """Return the probability that wikimatch gave a pair. A pair from another tool is taken on trust."""
    try:
        score = float(written)
    except ValueError:
        return 1.0
    return score if 0 <= score <= 1 else 1.0


def _properties(element: Any) -> list[Property]:
    return [
        Property(prop.get("type", ""), _lang_of(prop), (prop.text or "").strip())
        for prop in element.iterfind("{*}prop")
    ]


def _lang_of(element: Any) -> str:
    """Return the language of an element. Before version 1.3, TMX named the attribute `lang`."""
    return _canonical_tag(element.get(XML_LANG) or element.get("lang") or "")


def _canonical_tag(tag: str) -> str:
    return tag.strip().lower().replace("_", "-")
