"""The lines of some collections. `align` judges them one by one, to leave boilerplate and untranslated lines out."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np

from wikimatch.corpus.documents import Document
from wikimatch.features.text import word_counts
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


@dataclass(frozen=True)
class Lines:
    """The lines of one collection's documents, in order.

    `texts` and `bags` hold each distinct line once, for all the collections that were read together. The other arrays
    have an entry for each occurrence of a line: which distinct line it is, which document it is in, and whether it is
    code. A document that is given as word counts is one line, whose text is those words.
    """

    texts: Sequence[str]
    bags: Bags
    line_of: Integers
    document_of: Integers
    is_code: Bools
    n_documents: int

    @classmethod
    def of(cls, collections: Sequence[Sequence[Document]]) -> list[Self]:
        """Split and tokenise the collections together, so that a line which both have is the same line."""
        numbers: dict[str, int] = {}
        contents: list[Content] = []
        occurrences = []
        for documents in collections:
            rows = []
            for position, document in enumerate(documents):
                if not document.text and document.counts:
                    rows.append((len(contents), position, False))
                    contents.append(word_counts(document))
                for line in filter(None, map(str.strip, (document.text or "").splitlines())):
                    if numbers.setdefault(line, len(contents)) == len(contents):
                        contents.append(line)
                    rows.append((numbers[line], position, line in document.code))
            occurrences.append(np.array(rows, np.int64).reshape(-1, 3).T.copy())
        texts = [content if isinstance(content, str) else " ".join(content) for content in contents]
        bags = Bags.of(contents)
        return [
            cls(texts, bags, line_of, document_of, is_code.astype(bool), len(documents))
            for (line_of, document_of, is_code), documents in zip(occurrences, collections, strict=True)
        ]

    @classmethod
    def narrowed(cls, collections: Sequence[Self]) -> list[Self]:
        """Return some of the collections that were read together, without the distinct lines of the others."""
        texts, bags = collections[0].texts, collections[0].bags
        used = np.unique(np.concatenate([lines.line_of for lines in collections]))
        if len(used) == len(texts):
            return list(collections)
        texts, bags = [texts[line] for line in used.tolist()], bags.take(used).pruned()
        return [
            replace(lines, texts=texts, bags=bags, line_of=np.searchsorted(used, lines.line_of))
            for lines in collections
        ]

    @cached_property
    def lengths(self) -> Integers:
        """The number of characters of each occurrence."""
        return np.array([len(self.texts[line]) for line in self.line_of.tolist()], np.int64)

    def characters_by_document(self, chosen: Bools) -> Floats:
        """Return how many characters each document has in the chosen occurrences."""
        return np.bincount(self.document_of, self.lengths * chosen, self.n_documents).astype(np.float64)

    def texts_by_document(self, chosen: Bools) -> list[str]:
        """Return each document's text, with only the chosen occurrences."""
        texts = [self.texts[line] for line in self.line_of[chosen].tolist()]
        starts = self._starts(chosen).tolist()
        return ["\n".join(texts[starts[position] : starts[position + 1]]) for position in range(self.n_documents)]

    def bags_by_document(self, chosen: Bools) -> Bags:
        """Return each document's bag of words, with only the chosen occurrences."""
        return self.bags.merged(self.line_of[chosen], self._starts(chosen)).pruned()

    def _starts(self, chosen: Bools) -> Integers:
        return np.searchsorted(self.document_of[chosen], np.arange(self.n_documents + 1))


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
    line_and_document = np.unique(lines.line_of[chosen] * lines.n_documents + lines.document_of[chosen])
    return np.bincount(line_and_document // max(lines.n_documents, 1), minlength=len(lines.texts))[lines.line_of]
