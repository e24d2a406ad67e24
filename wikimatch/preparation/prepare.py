"""`prepare`, the one way in for the documents of `fit`, `index`, `match`, `align`, `group` and `check`."""

import unicodedata
from collections import Counter
from collections.abc import Container, Mapping, Sequence
from dataclasses import dataclass, field, replace
from hashlib import blake2b
from typing import Any, NamedTuple

import numpy as np

from wikimatch.corpus.collections import Collection, side_names
from wikimatch.corpus.documents import Document
from wikimatch.features.links import Links, has_links
from wikimatch.features.text import TextCondition, all_text
from wikimatch.io.spool import LazyTexts, texts_at
from wikimatch.preparation.copies import parted_by_links, representatives
from wikimatch.preparation.languages import check_labels, foreign_languages, survey, suspect_rows
from wikimatch.preparation.lines import Lines, find_boilerplate, find_placeholders
from wikimatch.preparation.untranslated import Untranslated, find_untranslated
from wikimatch.runtime.arrays import Bools, Integers
from wikimatch.words.bags import Bags
from wikimatch.words.batching import in_batches
from wikimatch.words.layout import layouts

# What may count as evidence beside a document's text.
Fields = Container[str]
ALL_FIELDS = ("titles", "paths", "links")

UNREADABLE = "unreadable"
UNTRANSLATED = "untranslated"
ANOTHER_LANGUAGE = "another language"
COPY = "copy"

# Among texts of ordinary length, one of so few distinct words is a placeholder such as "Page not found".
_MAX_WORDS_OF_PLACEHOLDER = 4
_MIN_WORDS_OF_ORDINARY_TEXT = 20
# To leave out more of a collection than this deserves a warning.
_SMALL_SHARE = 0.05
# In a linked collection in which nearly all the texts are this short, they are names.
_MAX_NAME_LENGTH = 60
_NEARLY_ALL = 0.9
_WHY_LEFT_OUT = {
    UNTRANSLATED: "untranslated",
    ANOTHER_LANGUAGE: "in another language",
    UNREADABLE: "empty or unreadable",
    COPY: "copies of others",
}


class SetAside(NamedTuple):
    """Why a document takes no part. `detail` is the language that it is in, or a sentence."""

    reason: str
    detail: str


@dataclass(frozen=True)
class Prepared:
    """A collection of documents, or of subjects, that is ready to be compared.

    `documents` are as they were read, and `condition` holds the evidence of each. `set_aside` accounts for those that
    take no part, by their positions. Where copies were looked for, `originals` has the position of the document that
    stands for each one, or −1 for one that is set aside.
    """

    name: str
    ids: Sequence[Any]
    documents: Sequence[Document]
    condition: Any
    set_aside: Mapping[int, SetAside] = field(default_factory=dict)
    originals: Integers | None = None

    def __len__(self) -> int:
        return len(self.ids)

    @property
    def is_usable(self) -> Bools:
        is_usable = np.ones(len(self), bool)
        is_usable[list(self.set_aside)] = False
        return is_usable

    @property
    def set_aside_ids(self) -> list[Any]:
        return [self.ids[position] for position in sorted(self.set_aside)]

    @property
    def by_id(self) -> dict[Any, Document]:
        return dict(zip(self.ids, self.documents, strict=True))

    def setting_aside(self, more: Mapping[int, SetAside]) -> "Prepared":
        """Return the collection with these documents set aside too. One that already is keeps its first reason."""
        if self.originals is None:
            return replace(self, set_aside={**more, **self.set_aside})
        # The copies of a document go with it.
        originals = enumerate(self.originals.tolist())
        set_aside = {**{copy: more[original] for copy, original in originals if original in more}, **more}
        originals_left = self.originals.copy()
        originals_left[list(set_aside)] = -1
        return replace(self, set_aside={**set_aside, **self.set_aside}, originals=originals_left)

    def take(self, positions: Integers) -> "Prepared":
        """Return only these documents, which must be usable."""
        if np.array_equal(positions, np.arange(len(self))):
            return self
        ids = [self.ids[position] for position in positions]
        documents = [self.documents[position] for position in positions]
        return Prepared(self.name, ids, documents, self.condition.take(positions))

    def only_usable(self) -> "Prepared":
        return self.take(np.flatnonzero(self.is_usable))

    def loss_warning(self, n_copies: int = 0) -> str | None:
        """Return a sentence that says how much of the collection is left out and why, unless that is very little."""
        counts = Counter(entry.reason for entry in self.set_aside.values()) + Counter({COPY: n_copies})
        if counts.total() <= _SMALL_SHARE * len(self):
            return None
        causes = ", ".join(f"{count:,} as {_WHY_LEFT_OUT[reason]}" for reason, count in counts.most_common())
        return f"Left out {counts.total():,} of the {len(self):,} documents of {self.name}: {causes}."


def prepare(collections: Sequence[Collection], *, fields: Fields, to_align: bool = False) -> list[Prepared]:
    """Tokenise each collection, give each document its identity, and set aside those with no words.

    Collections that are `to_align` are also judged as wholes, each beside the first, for their languages, boilerplate,
    untranslated documents and copies. The other commands skip that, since there no document's result may depend on the
    others.
    The documents themselves are never changed, so exports have all that was read.
    """
    links = [
        Links.of(side.documents) if "links" in fields and has_links(side.documents) else None for side in collections
    ]
    evidence = [
        _with_names_as_texts(side) if side_links else side for side, side_links in zip(collections, links, strict=True)
    ]
    if to_align:
        sides = _screened_together(evidence, list(map(_are_names, evidence, links)))
    else:
        sides = list(map(_each_by_itself, evidence))
    sides = [
        replace(side, documents=collection.documents, condition=replace(side.condition, links=side_links))
        for side, collection, side_links in zip(sides, collections, links, strict=True)
    ]
    if "titles" in fields:
        sides = list(map(_with_titles, sides))
    return list(map(_with_copies_grouped, sides)) if to_align else sides


def prepare_training(label: str, documents: list[Document], *, fields: Fields) -> TextCondition:
    """Prepare one side of the known pairs."""
    collection = Collection(label, [document.id for document in documents], documents, label)
    texts = prepare([collection], fields=fields)[0].condition
    return replace(texts, links=texts.links and texts.links.for_holding_out())


def with_languages(sides: Sequence[Any]) -> list[Any]:
    """Return the two sides of the known pairs with their languages settled and checked, if both are text.

    A model keeps those languages, to recognise later inputs by.
    """
    if not all_text(sides):
        return list(sides)
    surveys = [survey(side.name, side, np.arange(len(side))) for side in sides]
    check_labels([side.name for side in sides], surveys)
    return [replace(side, language=result.language) for side, result in zip(sides, surveys, strict=True)]


def _with_names_as_texts(collection: Collection) -> Collection:
    """Let the title stand for the text of a document that has only a name, since its links can still pair it."""
    documents = [
        document if document.text or document.counts or document.read_error else replace(document, text=document.title)
        for document in collection.documents
    ]
    return replace(collection, documents=documents)


def _are_names(collection: Collection, links: Links | None) -> Bools:
    """Return which documents of a linked collection are only a name. A name is in no language, and no placeholder."""
    if links is None:
        return np.zeros(len(collection.documents), bool)
    is_short = np.array([len(document.text or "") <= _MAX_NAME_LENGTH for document in collection.documents])
    if is_short.mean() > _NEARLY_ALL:
        return is_short
    return np.array([document.text == document.title for document in collection.documents])


def _text_hashes(texts: Sequence[str]) -> Integers:
    """Return a hash of each text, which ignores only its spacing. Word counts have none, and get 0."""
    return np.concatenate(list(in_batches(_text_hashes_of_batch, texts)))


def _text_hashes_of_batch(texts: Sequence[str]) -> Integers:
    hashes = np.zeros(len(texts), np.uint64)
    for position, text in enumerate(texts):
        if text:
            plain = unicodedata.normalize("NFC", " ".join(text.split()))
            digest = blake2b(plain.encode(errors="surrogatepass"), digest_size=8).digest()
            hashes[position] = int.from_bytes(digest, "little")
    return hashes


def _each_by_itself(collection: Collection) -> Prepared:
    texts = TextCondition.of(collection.lang or "", collection.documents)
    as_read = np.c_[_text_hashes(texts.texts or ()), texts.bags.fingerprints]
    identities = np.stack([as_read, as_read], axis=1)
    return _without_empty_documents(collection, replace(texts, identities=identities))


def _without_empty_documents(collection: Collection, texts: TextCondition) -> Prepared:
    empty = {
        position: SetAside(UNREADABLE, collection.documents[position].read_error or "It is empty.")
        for position in np.flatnonzero(texts.bags.lengths == 0).tolist()
    }
    return Prepared(collection.name, collection.ids, collection.documents, texts, empty)


def _screened_together(collections: Sequence[Collection], are_names: Sequence[Bools]) -> list[Prepared]:
    """Leave boilerplate and untranslated lines out of the evidence, and set aside what cannot be a partner."""
    labels = [collection.lang or "" for collection in collections]
    names = side_names(collections)
    lines = Lines.of([collection.documents for collection in collections])
    own_lines = [Lines.narrowed([of_side])[0] for of_side in lines] if len(lines) > 2 else lines
    identities = list(map(_identities, collections, own_lines))
    boilerplate = [find_boilerplate(own, hashes.sum(axis=1)) for own, hashes in zip(own_lines, identities, strict=True)]
    is_not_judged = [boilerplate[side] | are_names[side][lines[side].document_of] for side in range(len(lines))]
    untranslated = _untranslated_beside_first(lines, is_not_judged, labels)

    sides, surveys = [], []
    for side, collection in enumerate(collections):
        texts = _evidence(names[side], own_lines[side], identities[side], boilerplate[side], untranslated[side].lines)
        placeholders = find_placeholders(own_lines[side], own_lines[_counterpart(side)]) & ~are_names[side]
        notice = SetAside(UNTRANSLATED, "It has only a notice that other documents repeat.")
        prepared = _without_empty_documents(collection, texts)
        prepared = prepared.setting_aside(dict.fromkeys(np.flatnonzero(placeholders).tolist(), notice))
        is_translated = prepared.is_usable & ~untranslated[side].documents
        sides.append(prepared)
        surveys.append(survey(labels[side], texts, np.flatnonzero(is_translated)))
    check_labels(labels, surveys)

    for side, (prepared, result) in enumerate(zip(sides, surveys, strict=True)):
        is_judged = prepared.is_usable & ~untranslated[side].documents & ~are_names[side]
        suspects = suspect_rows(prepared.condition.bags, result.common_words)
        foreign = foreign_languages(prepared.condition, suspects[is_judged[suspects]], result.language)
        is_one_of_many = side == 0 and len(sides) > 2
        original_language = "" if is_one_of_many else surveys[_counterpart(side)].language.tag or ""
        left_in_original = np.flatnonzero(untranslated[side].documents).tolist()
        prepared = replace(prepared, condition=replace(prepared.condition, language=result.language))
        prepared = prepared.setting_aside(dict.fromkeys(left_in_original, SetAside(UNTRANSLATED, original_language)))
        prepared = prepared.setting_aside({row: SetAside(ANOTHER_LANGUAGE, code) for row, code in foreign.items()})
        sides[side] = _without_near_empty_documents(prepared, are_names[side])
    return sides


def _counterpart(side: int) -> int:
    """Return the side that this one is judged beside: the first, or for that one the second."""
    return 0 if side else 1


def _untranslated_beside_first(
    lines: Sequence[Lines], is_not_judged: Sequence[Bools], labels: Sequence[str]
) -> list[Untranslated]:
    """Return what each side has left in the first side's language, and what the first has in that of any other."""
    of_first, of_others = [], []
    for side in range(1, len(lines)):
        both = Lines.narrowed([lines[0], lines[side]])
        first, other = find_untranslated(both, [is_not_judged[0], is_not_judged[side]], [labels[0], labels[side]])
        of_first.append(first)
        of_others.append(other)
    in_any_other = Untranslated(
        lines=np.any([found.lines for found in of_first], axis=0),
        documents=np.any([found.documents for found in of_first], axis=0),
    )
    return [in_any_other, *of_others]


def _evidence(name: str, lines: Lines, identities: Integers, boilerplate: Bools, untranslated: Bools) -> TextCondition:
    """Return a collection's documents without the occurrences of lines that are boilerplate or untranslated."""
    is_evidence = ~boilerplate & ~untranslated
    has_text = identities[:, 0] > 0
    is_running_text = has_text[lines.document_of]
    bags = lines.bags_by_document(is_evidence)
    texts = lines.texts_by_document(is_evidence & is_running_text)
    # A hash ignores spacing, so a text that has all of its lines has the hash that it was read with.
    text_hashes = identities[:, 0].copy()
    changed = np.flatnonzero((lines.characters_by_document(~is_evidence) > 0) | (bags.lengths == 0))
    text_hashes[changed] = _text_hashes(texts_at(texts, changed))
    of_evidence = np.c_[text_hashes, bags.fingerprints]
    # An untranslated paragraph still has its place among the others.
    lengths = layouts(lines.texts_by_document(~boilerplate & is_running_text))
    return TextCondition(name, bags, texts, lengths, identities=np.stack([identities, of_evidence], axis=1))


def _identities(collection: Collection, lines: Lines) -> Integers:
    documents = collection.documents
    texts = LazyTexts(lambda position: documents[position].text or "", np.arange(len(documents)))
    return np.c_[_text_hashes(texts), lines.fingerprints_by_document()]


def _without_near_empty_documents(side: Prepared, are_names: Bools) -> Prepared:
    """Set aside texts such as "404", each of which would match its like on the other side perfectly."""
    n_words = side.condition.bags.lengths
    if not side.is_usable.any() or np.median(n_words[side.is_usable]) < _MIN_WORDS_OF_ORDINARY_TEXT:
        return side
    placeholders = np.flatnonzero((n_words <= _MAX_WORDS_OF_PLACEHOLDER) & ~are_names).tolist()
    return side.setting_aside(dict.fromkeys(placeholders, SetAside(UNREADABLE, "It has too few words.")))


def _with_titles(side: Prepared) -> Prepared:
    if not any(document.title for document in side.documents):
        return side
    titles = Bags.of([document.title or "" for document in side.documents])
    return replace(side, condition=replace(side.condition, titles=titles))


def _with_copies_grouped(side: Prepared) -> Prepared:
    usable = np.flatnonzero(side.is_usable)
    originals = np.full(len(side), -1)
    if len(usable):
        texts = side.condition
        titles = None if texts.titles is None else [document.title for document in side.documents]
        by_text = representatives(texts.bags, texts.texts, titles, among=usable)
        originals[usable] = usable[parted_by_links(by_text, texts.links and texts.links.take(usable))]
    return replace(side, originals=originals)
