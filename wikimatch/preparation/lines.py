"""The lines of some collections. `align` judges them one by one, to leave boilerplate and untranslated lines out."""

from array import array
from collections.abc import Sequence
from dataclasses import dataclass, replace
from hashlib import blake2b
from typing import Self

import numpy as np

from wikimatch.corpus.documents import Document
from wikimatch.features.text import word_counts
from wikimatch.io.spool import LazyTexts, Spool, texts_at
from wikimatch.runtime.arrays import Bools, Floats, Integers
from wikimatch.words.bags import Bags, Content
from wikimatch.words.sentence_ends import ends_sentence

# A line recurs if it is in this share of the documents, or in this many however large the collection is.
_RECURRING_SHARE = 0.2
_ALWAYS_RECURRING = 100
# It must be in this many documents, or else in most documents of a tiny collection.
_MIN_RECURRING = 8
_SHARE_IN_TINY_COLLECTION = 0.8
_MIN_RECURRING_IN_TINY_COLLECTION = 3
# A document has a text of its own if this share of its characters is in lines that do not recur.
_MIN_OWN_SHARE = 0.3
# A notice is in this share of the documents, but that need not be more than the higher of these numbers.
_SHARE_WITH_NOTICE = 0.1
_RANGE_OF_DOCUMENTS_WITH_NOTICE = (3, 5)
_MAX_CHARACTERS_OF_NOTICE = 300
_MAX_CHARACTERS_OF_HEADING = 60
_NEARLY_ALL = 0.9
# A longer line is recognised by a digest, so that it need not stay in memory.
_MAX_CHARACTERS_OF_KEY = 100


@dataclass(frozen=True)
class Lines:
    """The lines of one collection's documents, in order.

    `texts` and `bags` hold each distinct line once, for all the collections that were read together. The other arrays
    have an entry for each occurrence of a line: which distinct line it is, which document it is in, how many
    characters it has, and whether it is code. A document that is given as word counts is one line, whose text is those
    words.
    """

    texts: Sequence[str]
    bags: Bags
    line_of: Integers
    document_of: Integers
    lengths: Integers
    is_code: Bools
    n_documents: int

    @classmethod
    def of(cls, collections: Sequence[Sequence[Document]]) -> list[Self]:
        """Split and tokenise the collections together, so that a line which both have is the same line."""
        distinct = _DistinctLines()
        occurrences = [distinct.add(documents) for documents in collections]
        texts, bags = distinct.texts_and_bags()
        return [
            cls(texts, bags, line_of, document_of, lengths, is_code, len(documents))
            for (line_of, document_of, lengths, is_code), documents in zip(occurrences, collections, strict=True)
        ]

    @classmethod
    def narrowed(cls, collections: Sequence[Self]) -> list[Self]:
        """Return some of the collections that were read together, without the distinct lines of the others."""
        texts, bags = collections[0].texts, collections[0].bags
        used = np.flatnonzero(np.bincount(np.concatenate([lines.line_of for lines in collections])))
        if len(used) == len(texts):
            return list(collections)
        texts, bags = texts_at(texts, used), bags.take(used).pruned()
        return [
            replace(lines, texts=texts, bags=bags, line_of=np.searchsorted(used, lines.line_of))
            for lines in collections
        ]

    def characters_by_document(self, chosen: Bools) -> Floats:
        """Return how many characters each document has in the chosen occurrences."""
        return np.bincount(self.document_of, self.lengths * chosen, self.n_documents).astype(np.float64)

    def texts_by_document(self, chosen: Bools) -> Sequence[str]:
        """Return each document's text, with only the chosen occurrences. A text is put together when it is read."""
        texts = texts_at(self.texts, self.line_of[chosen])
        starts = self._starts(chosen)

        def text_of(position: int) -> str:
            return "\n".join(texts[starts[position] : starts[position + 1]])

        return LazyTexts(text_of, np.arange(self.n_documents))

    def fingerprints_by_document(self) -> Integers:
        """Return the fingerprint of each whole document, which is the sum of those of its lines."""
        fingerprints = np.zeros(self.n_documents, np.uint64)
        np.add.at(fingerprints, self.document_of, self.bags.fingerprints[self.line_of])
        return fingerprints

    def bags_by_document(self, chosen: Bools) -> Bags:
        """Return each document's bag of words, with only the chosen occurrences."""
        return self.bags.merged(self.line_of[chosen], self._starts(chosen)).pruned()

    def _starts(self, chosen: Bools) -> Integers:
        return np.searchsorted(self.document_of[chosen], np.arange(self.n_documents + 1))


class _DistinctLines:
    """Numbers the lines of documents in the order in which they first occur, and keeps each line once."""

    def __init__(self) -> None:
        self._numbers: dict[str | bytes, int] = {}
        self._spool = Spool()
        self._word_counts: dict[int, Content] = {}

    def add(self, documents: Sequence[Document]) -> tuple[Integers, Integers, Integers, Bools]:
        """Return the number, the document and the length of each of these documents' lines, and whether it is code."""
        line_of, lengths, lines_per_document = array("q"), array("q"), array("q")
        is_code = bytearray()
        for document in documents:
            text = document.text or ""
            if not text and document.counts:
                counts = word_counts(document)
                lines = [" ".join(counts)]
                self._word_counts[len(self._spool)] = counts
                line_of.append(len(self._spool))
                self._spool.append(lines[0])
            else:
                lines = list(filter(None, map(str.strip, text.splitlines())))
                line_of.extend(map(self._number_of, lines))
            lengths.extend(map(len, lines))
            is_code.extend(map(document.code.__contains__, lines))
            lines_per_document.append(len(lines))
        document_of = np.repeat(np.arange(len(documents)), np.array(lines_per_document))
        return np.array(line_of), document_of, np.array(lengths), np.array(is_code, bool)

    def texts_and_bags(self) -> tuple[Sequence[str], Bags]:
        """Return the distinct lines and their words. No lines can be added after this."""
        self._numbers.clear()
        texts = LazyTexts(self._spool.read, np.arange(len(self._spool)))
        if self._word_counts:
            return texts, Bags.of([self._word_counts.get(number, text) for number, text in enumerate(texts)])
        return texts, Bags.of(texts)

    def _number_of(self, line: str) -> int:
        key: str | bytes = line
        if len(line) > _MAX_CHARACTERS_OF_KEY:
            key = blake2b(line.encode(errors="surrogatepass"), digest_size=15).digest()
        number = self._numbers.get(key)
        if number is None:
            number = self._numbers[key] = len(self._spool)
            self._spool.append(line)
        return number


def find_boilerplate(lines: Lines, identities: Integers) -> Bools:
    """Return which occurrences are of lines that recur across the collection, such as menus and copyright notices.

    They make unrelated pages look alike, so matching ignores them. Exports keep them. Documents with equal
    `identities` are exact copies, and count as one.
    """
    is_distinct = np.zeros(lines.n_documents, bool)
    is_distinct[np.unique(identities, return_index=True)[1]] = True
    n_documents = is_distinct.sum()
    in_tiny_collection = max(_SHARE_IN_TINY_COLLECTION * n_documents, _MIN_RECURRING_IN_TINY_COLLECTION)
    threshold = max(min(_RECURRING_SHARE * n_documents, _ALWAYS_RECURRING), min(_MIN_RECURRING, in_tiny_collection))
    frequencies = _document_frequencies(lines, is_distinct)
    recurs = frequencies >= threshold

    # Boilerplate stands beside texts that differ. Lines that are nearly all of their documents are a reprinted story.
    own_characters = lines.characters_by_document(~recurs)
    has_own_text = own_characters >= _MIN_OWN_SHARE * (own_characters + lines.characters_by_document(recurs))
    stands_beside_text = _document_frequencies(lines, is_distinct & has_own_text) >= threshold / 2
    is_boilerplate = recurs & (stands_beside_text | (frequencies > n_documents / 2))

    # A document keeps its lines if it has no others.
    has_other_lines = lines.characters_by_document(~is_boilerplate) > 0
    return is_boilerplate & has_other_lines[lines.document_of]


def find_placeholders(lines: Lines, other_side: Lines) -> Bools:
    """Return which documents only hold the place of a translation, with a notice such as "Not yet available in French".

    A notice is a short text that many documents repeat, with no more than a heading beside it, where the others have
    far more to say. If no other document has more, the `other_side` shows how much there was to translate.
    """
    frequencies = _document_frequencies(lines, np.ones(lines.n_documents, bool))
    recurs = frequencies >= np.clip(_SHARE_WITH_NOTICE * lines.n_documents, *_RANGE_OF_DOCUMENTS_WITH_NOTICE)
    own_characters = lines.characters_by_document(~recurs)
    is_bare = own_characters <= _MAX_CHARACTERS_OF_HEADING
    usual_lengths = own_characters[~is_bare]
    if is_bare.all():
        usual_lengths = other_side.characters_by_document(np.ones(len(other_side.line_of), bool))
    if not len(usual_lengths):
        return np.zeros(lines.n_documents, bool)
    # A menu also recurs, but it is in the other documents too.
    is_notice = recurs & (_document_frequencies(lines, is_bare) >= _NEARLY_ALL * frequencies)
    notice_characters = lines.characters_by_document(is_notice)
    longest_notice = min(float(np.median(usual_lengths)) / 2, _MAX_CHARACTERS_OF_NOTICE)
    has_notice = is_bare & (notice_characters > 0) & (notice_characters <= longest_notice)

    # A heading may be longer than the notice. A sentence of that length is a text, however short.
    is_in_doubt = ~recurs & has_notice[lines.document_of]
    is_sentence = np.zeros(len(lines.line_of), bool)
    is_sentence[is_in_doubt] = [ends_sentence(lines.texts[line]) for line in lines.line_of[is_in_doubt].tolist()]
    return has_notice & (notice_characters > lines.characters_by_document(is_sentence))


def _document_frequencies(lines: Lines, is_counted: Bools) -> Integers:
    """Return, for each occurrence, how many of the counted documents have its line."""
    chosen = is_counted[lines.document_of]
    line_and_document = np.sort(lines.line_of[chosen] * lines.n_documents + lines.document_of[chosen])
    # This drops the repeats many times as fast as `np.unique` does.
    line_and_document = line_and_document[np.diff(line_and_document, prepend=-1) > 0]
    return np.bincount(line_and_document // max(lines.n_documents, 1), minlength=len(lines.texts))[lines.line_of]
