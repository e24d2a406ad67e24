"""The two sides of a model: what it keeps of each condition, and how it reads new objects of it."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, ClassVar, Self

import numpy as np
import scipy

from wikimatch.corpus.collections import Collection, as_collection
from wikimatch.corpus.documents import Document
from wikimatch.features.text import TextCondition, text_conditions
from wikimatch.preparation.copies import has_copy_in
from wikimatch.runtime.arrays import Bools, Floats, Integers
from wikimatch.runtime.errors import InputError
from wikimatch.words.bags import Bags
from wikimatch.words.identification import language_of, languages_of_sample, usual_language, words_as_text

_COMMON_WORDS, _ENOUGH_EXPECTED, _NEARLY_ALL = 40, 10, 0.9
_PLAIN_DIFFERENCE, _BY_CHANCE = 0.3, 1e-3


@dataclass(frozen=True)
class DocumentSet:
    """New documents, or subjects, of one side. `usable` is False for those that are empty or unreadable.

    `align` gives those that it leaves out `reasons`, by id, each with a language. It also identifies their `language`.
    """

    name: str
    ids: Sequence[Any]
    documents: Sequence[Document]
    condition: Any
    usable: Bools
    reasons: Mapping[Any, tuple[str, str]] = field(default_factory=dict)
    language: str | None = None

    @classmethod
    def of_texts(cls, collection: Collection, lang: str) -> Self:
        condition = TextCondition.of(lang, collection.documents, titles=True)
        return cls(collection.name, collection.ids, collection.documents, condition, condition.bags.lengths > 0)

    def __len__(self) -> int:
        return len(self.usable)

    def take(self, positions: Integers) -> "DocumentSet":
        if np.array_equal(positions, np.arange(len(self))):
            return self
        ids, documents = ([column[at] for at in positions] for column in (self.ids, self.documents))
        return DocumentSet(self.name, ids, documents, self.condition.take(positions), self.usable[positions])

    def without_titles(self) -> "DocumentSet":
        texts = text_conditions([self.condition])
        return replace(self, condition=replace(texts[0], titles=None)) if texts else self

    def positions(self, ids: Sequence[Any]) -> Integers:
        by_id = {identifier: at for at, identifier in enumerate(self.ids)} if ids else {}
        return np.array([by_id[identifier] for identifier in ids], int)

    def only_usable(self) -> "DocumentSet":
        return self.take(np.flatnonzero(self.usable))

    @property
    def unusable_ids(self) -> list[Any]:
        return [self.ids[at] for at in np.flatnonzero(~self.usable).tolist()]


@dataclass(frozen=True)
class Side(ABC):
    training: Any  # a condition
    is_text: ClassVar[bool] = False

    @property
    def name(self) -> str:
        return self.training.name

    @abstractmethod
    def read(self, source: Any, role: str, other: "Side") -> DocumentSet:
        """`role` names the source in messages, and `other` is the model's other side."""

    @abstractmethod
    def in_training(self, objects: Any) -> Bools:
        """True for a training object, or a copy of one."""

    @abstractmethod
    def stored(self) -> dict[str, Any]: ...

    @classmethod
    @abstractmethod
    def restore(cls, stored: dict[str, Any]) -> Self: ...

    def doubts(self, other: Any, first: DocumentSet, second: DocumentSet, *, guessed: bool) -> Iterator[str]:
        """Warnings about an input of this side and one of the `other`."""
        return iter(())

    def unlike_training(self, objects: Any) -> str:
        """How these objects plainly differ from the training ones, or nothing."""
        return ""

    def fit_of(self, documents: DocumentSet) -> float:
        """Near 1 for text in this side's language."""
        return 0


@dataclass(frozen=True)
class TextSide(Side):
    is_text = True

    @cached_property
    def language(self) -> str | None:
        return usual_language(languages_of_sample(self.training.bags))

    @cached_property
    def _common_words(self) -> tuple[Integers, float]:
        """The hashes of the words that the most training documents have, and their share of all its words."""
        bags = self.training.bags
        common = np.lexsort((bags.vocabulary.hashes, -bags.document_frequencies()))[:_COMMON_WORDS]
        return bags.vocabulary.hashes[common], bags.counts[np.isin(bags.words, common)].sum() / bags.counts.sum()

    def _found_and_expected(self, bags: Bags) -> tuple[Floats, Floats]:
        hashes, share = self._common_words
        return bags.sums(bags.counts * np.isin(bags.vocabulary.hashes, hashes)[bags.words]), share * bags.sums(
            bags.counts
        )

    def fit_of(self, documents: DocumentSet) -> float:
        found, expected = self._found_and_expected(documents.condition.bags)
        return float(found.sum() / max(expected.sum(), 1e-9))

    def read(self, source: Any, role: str, other: Side) -> DocumentSet:
        """Documents in another language are unusable. If nearly all are, that is an error."""
        if not isinstance(source, DocumentSet):
            source = DocumentSet.of_texts(as_collection(source, role, self.name), self.name)
        bags, is_foreign = source.condition.bags, np.zeros(len(source), bool)
        found, expected = self._found_and_expected(bags)
        # The identifier is slow, so it sees only the documents that have few of the common words.
        for row in np.flatnonzero((2 * found < expected) & (2 * expected >= _ENOUGH_EXPECTED)).tolist():
            text = source.condition.texts[row] or words_as_text(bags, row)
            is_foreign[row] = bool(self.language and language_of(text, unless=[self.language]))
        is_the_other = expected.sum() >= _ENOUGH_EXPECTED and self.fit_of(source) < 0.05 < 0.6 < other.fit_of(source)
        if (
            is_the_other
            or is_foreign.sum() > _NEARLY_ALL * np.sum(2 * expected >= _ENOUGH_EXPECTED) >= source.usable.sum() / 3
        ):
            swapped = f"It looks like {other.name}: are the sides swapped?"
            hint = swapped if other.fit_of(source) > 0.6 else "Its common words are missing."
            raise InputError(f"The text of {source.name} is not in the model's language {self.name}. {hint}")
        return replace(source, usable=source.usable & ~is_foreign)

    def unlike_training(self, objects: TextCondition) -> str:
        """By Kolmogorov–Smirnov tests on their lengths, and on the share of their words that training has."""
        new, known = objects.bags, self.training.bags
        frequencies = known.document_frequencies()
        is_known = np.isin(new.vocabulary.hashes, known.vocabulary.hashes[frequencies > 0])
        shares = (
            bags.sums(1.0 * own[bags.words]) / bags.lengths for bags, own in ((new, is_known), (known, frequencies > 1))
        )
        for difference, samples, alternative in (
            ("have many words that the training documents lack", shares, "greater"),
            ("are shorter than the training documents", (new.lengths, known.lengths), "greater"),
            ("are longer than the training documents", (new.lengths, known.lengths), "less"),
        ):
            test = scipy.stats.ks_2samp(*samples, alternative, method="asymp")
            if test.statistic > _PLAIN_DIFFERENCE and test.pvalue < _BY_CHANCE:
                return f"the documents in {self.name} {difference}"
        return ""

    def in_training(self, objects: TextCondition) -> Bools:
        return has_copy_in(objects.bags, self.training.bags)

    def stored(self) -> dict[str, Any]:
        return replace(self.training, bags=self.training.bags.pruned()).stored()

    @classmethod
    def restore(cls, stored: dict[str, Any]) -> Self:
        stored["bags"]["vocabulary"] = list(stored["bags"]["vocabulary"])  # all of it will be needed
        return cls(TextCondition.restore(stored))
