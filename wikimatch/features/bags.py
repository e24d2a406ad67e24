"""Documents as bags of words, with a trace of which words come first."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from math import inf
from typing import Literal, Self

import numpy as np
from scipy import sparse

from wikimatch.corpus.documents import Document
from wikimatch.features.grams import Features, word_grams
from wikimatch.runtime.arrays import Floats, Integers
from wikimatch.runtime.batches import batches
from wikimatch.runtime.errors import InputError
from wikimatch.runtime.parallel import in_parallel
from wikimatch.words.spellings import SPELLINGS
from wikimatch.words.tokens import split_words, tokenize

Part = Literal["counts", "opening", "subject"]

# A text tends to name its subject at once. For each part: how many words, and how slowly their weight falls.
_POSITIONS = {"opening": (60, 3.0), "subject": (6, 1.0)}
_MOST_POSITION_WEIGHT = 1.5
_DOCUMENTS_PER_TASK = 1000
_CHARACTERS_WORTH_PROCESSES = 20_000_000


def word_counts(document: Document) -> Counter[str]:
    """How often each token occurs, whether the document came as text or as counts."""
    if document.text or document.counts is None:
        return Counter(tokenize(document.text or "", document.lang))
    counts: Counter[str] = Counter()
    for word, count in document.counts.items():
        if not 0 <= count < inf:
            raise InputError(f"In document {document.id!r}, the count of {word!r} is {count}.")
        for token in split_words(word):
            counts[token] += count
    return +counts


@dataclass(frozen=True)
class Vocabulary:
    """Sorted words. What is worked out for them is shared by all subsets of a collection."""

    words: list[str]

    def grams(self, spelling: str, shortest: int, longest: int) -> Features:
        if spelling not in self._spelt:
            self._spelt[spelling] = SPELLINGS[spelling](self.words)
        if (key := (spelling, shortest, longest)) not in self._grams:
            self._grams[key] = word_grams(self._spelt[spelling], shortest, longest)
        return self._grams[key]

    @cached_property
    def _spelt(self) -> dict[str, list[str]]:
        return {}

    @cached_property
    def _grams(self) -> dict[tuple[str, int, int], Features]:
        return {}


@dataclass(frozen=True)
class Bags:
    """Three matrices of documents × words. A document that came as counts has no opening and no subject."""

    vocabulary: Vocabulary
    counts: sparse.csr_matrix
    opening: sparse.csr_matrix
    subject: sparse.csr_matrix

    @classmethod
    def of(cls, documents: Iterable[Document]) -> Self:
        chunks = list(batches(documents, _DOCUMENTS_PER_TASK))
        is_large = sum(len(each.text or "") for chunk in chunks for each in chunk) > _CHARACTERS_WORTH_PROCESSES
        if len(chunks) <= 1:
            return cls._counted(chunks[0] if chunks else [])
        return cls.joined(list(in_parallel(cls._counted, chunks, jobs=None if is_large else 1)))

    @classmethod
    def joined(cls, parts: Sequence[Self]) -> Self:
        words = sorted({word for part in parts for word in part.vocabulary.words})
        numbers = {word: number for number, word in enumerate(words)}
        columns = [np.array([numbers[word] for word in part.vocabulary.words], np.int32) for part in parts]
        stacked = (
            sparse.vstack(
                [_widened(getattr(part, name), own, len(words)) for part, own in zip(parts, columns, strict=True)],
                "csr",
            )
            for name in ("counts", "opening", "subject")
        )
        return cls(Vocabulary(words), *stacked)

    @classmethod
    def _counted(cls, documents: Iterable[Document]) -> Self:
        numbers: dict[str, int] = {}
        wholes, counts, openings = [], [], []
        for document in documents:
            tokens = tokenize(document.text or "", document.lang)
            counted = Counter(tokens) if tokens else word_counts(document)
            wholes.append(np.array([numbers.setdefault(word, len(numbers)) for word in counted], np.int32))
            counts.append(np.fromiter(counted.values(), np.float32))
            openings.append(np.array([numbers[word] for word in tokens[: _POSITIONS["opening"][0]]], np.int32))
        words = sorted(numbers)
        renumbered = np.argsort([numbers[word] for word in words])
        by_position = {
            part: _matrix(
                [row[:length] for row in openings],
                [1 / (1 + np.arange(len(row[:length])) / slowness) for row in openings],
                renumbered,
            )
            for part, (length, slowness) in _POSITIONS.items()
        }
        return cls(Vocabulary(words), _matrix(wholes, counts, renumbered), **by_position)

    def __len__(self) -> int:
        return self.counts.shape[0]

    def take(self, rows: Integers | slice) -> Self:
        return replace(self, counts=self.counts[rows], opening=self.opening[rows], subject=self.subject[rows])

    def pruned(self) -> Self:
        """Without the words that none of these documents has."""
        used = np.unique(self.counts.indices)
        vocabulary = Vocabulary([self.vocabulary.words[column] for column in used])
        return type(self)(vocabulary, self.counts[:, used], self.opening[:, used], self.subject[:, used])

    def features(self, part: Part, spelling: str, shortest: int = 0, longest: int = 0) -> Features:
        """Character grams, or whole words, with repeats counting for less and less."""
        grams = self.vocabulary.grams(spelling, shortest, longest)
        matrix = getattr(self, part) @ grams.matrix
        matrix.data = np.log1p(matrix.data) if part == "counts" else np.minimum(matrix.data, _MOST_POSITION_WEIGHT)
        return Features(grams.keys, matrix)

    def fingerprints(self) -> Integers:
        """Equal for documents with the same words and counts, in any collection. Saved models hold them."""
        words = self.vocabulary.grams("as_written", 0, 0)
        hashes = words.keys[words.matrix.indices]
        return self.counts.astype(np.uint64) @ (hashes ^ hashes >> np.uint64(29))

    def words_of(self, row: int, part: Part = "counts") -> list[str]:
        matrix = getattr(self, part)
        return [self.vocabulary.words[column] for column in matrix.indices[matrix.indptr[row] : matrix.indptr[row + 1]]]


def _matrix(columns: Sequence[Integers], values: Sequence[Floats], renumbered: Integers) -> sparse.csr_matrix:
    data = np.concatenate([[], *values]).astype(np.float32)
    indices = renumbered[np.concatenate([np.empty(0, np.int32), *columns])]
    matrix = sparse.csr_matrix((data, indices, np.cumsum([0, *map(len, columns)])), (len(columns), len(renumbered)))
    matrix.sum_duplicates()
    return matrix


def _widened(matrix: sparse.csr_matrix, columns: Integers, width: int) -> sparse.csr_matrix:
    return sparse.csr_matrix((matrix.data, columns[matrix.indices], matrix.indptr), (matrix.shape[0], width))
