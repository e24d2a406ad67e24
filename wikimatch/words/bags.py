"""Documents as bags of words: each distinct word, its count, and where it first occurs. Text is tokenised only here."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import count, pairwise
from threading import RLock
from typing import Any, Self, TypeVar

import numpy as np
from scipy import sparse

from wikimatch.io.archives import Strings
from wikimatch.runtime.arrays import Floats, Integers
from wikimatch.runtime.compiled import compiled
from wikimatch.words.batching import in_batches
from wikimatch.words.spellings import SPELLINGS
from wikimatch.words.tokens import tokenize

# A text, or the counts of its tokens.
Content = str | Mapping[str, float]
Value = TypeVar("Value")

# The position of a word that came as a count, or that first occurs this late.
NO_POSITION = np.iinfo(np.uint16).max
# 64-bit FNV-1a. Saved models hold these hashes, so they must never change.
FNV_OFFSET, FNV_PRIME = np.uint64(0xCBF29CE484222325), np.uint64(0x100000001B3)
_DERIVING = RLock()
_SMALL_VOCABULARY = 300_000
_ARRAYS = ("starts", "words", "counts", "positions")
ENTRIES_PER_BLOCK = 250_000


@dataclass(frozen=True)
class Vocabulary:
    """Distinct words. Their spellings are worked out once, for all the subsets of a collection."""

    words: Sequence[str]

    def derived(self, work: Callable[..., Value], *arguments: Hashable) -> Value:
        """`work(self, *arguments)`, which is worked out once."""
        if (work, arguments) not in self._derived:
            with _DERIVING:
                if (work, arguments) not in self._derived:
                    self._derived[work, arguments] = work(self, *arguments)
        return self._derived[work, arguments]

    def characters(self, spelling: str) -> tuple[Integers, Integers]:
        """The code points of all the words in that spelling, each between two spaces, and where each word starts."""
        return self.derived(_characters, spelling)

    def hashes_in(self, spelling: str) -> Integers:
        return self.derived(_hashes, spelling)

    @property
    def hashes(self) -> Integers:
        return self.hashes_in("as_written")

    @cached_property
    def _derived(self) -> dict[Any, Any]:
        return {}


def _characters(vocabulary: Vocabulary, spelling: str) -> tuple[Integers, Integers]:
    spelt = SPELLINGS[spelling](vocabulary.words)
    lengths = np.fromiter(map(len, spelt), np.int64, len(spelt))
    characters = np.frombuffer(f" {'  '.join(filter(None, spelt))} ".encode("utf-32-le"), np.uint32)
    return characters, np.append(0, np.cumsum(lengths + 2 * (lengths > 0)))


def _hashes(vocabulary: Vocabulary, spelling: str) -> Integers:
    return _word_hashes(*vocabulary.characters(spelling))


@dataclass(frozen=True)
class Bags:
    """Document i has the entries `starts[i]:starts[i + 1]` of the other arrays, in order of first occurrence.

    `words` are positions in the vocabulary, and `positions` count tokens from the start of the text.
    """

    vocabulary: Vocabulary
    starts: Integers
    words: Integers
    counts: Floats
    positions: Integers

    @classmethod
    def of(cls, contents: Sequence[Content]) -> Self:
        return cls.joined(in_batches(cls._counted, contents))

    @classmethod
    def _counted(cls, contents: Sequence[Content]) -> Self:
        """Give every token an entry of its own, and then merge the entries of each document's equal words."""
        tokens: list[str] = []
        ends = [0]
        given_counts = []
        for content in contents:
            if isinstance(content, str):
                tokens += tokenize(content, "")
            else:
                sorted_words = sorted(content)
                given_counts.append((len(tokens), [content[word] for word in sorted_words]))
                tokens += sorted_words
            ends.append(len(tokens))

        starts = np.array(ends, np.int64)
        counts = np.ones(len(tokens), np.float32)
        positions = np.arange(len(tokens)) - np.repeat(starts[:-1], np.diff(starts))
        positions = np.minimum(positions, NO_POSITION).astype(np.uint16)
        for start, given in given_counts:
            counts[start : start + len(given)] = given
            positions[start : start + len(given)] = NO_POSITION
        numbers: dict[str, int] = defaultdict(count().__next__)
        words = _numbered(tokens, numbers)
        by_token = cls(Vocabulary(list(numbers)), starts, words, counts, positions)
        return by_token.merged(np.arange(len(contents)), np.arange(len(contents) + 1))

    @classmethod
    def joined(cls, parts: Iterable[Self]) -> Self:
        numbers: dict[str, int] = defaultdict(count().__next__)
        # These grow in place, whereas concatenating the parts would hold every entry twice.
        words, counts, positions = bytearray(), bytearray(), bytearray()
        lengths = []
        for part in parts:
            words += _numbered(part.vocabulary.words, numbers)[part.words].tobytes()
            counts += np.asarray(part.counts, np.float32).tobytes()
            positions += np.asarray(part.positions, np.uint16).tobytes()
            lengths.append(part.lengths)
        return cls(
            Vocabulary(list(numbers)),
            np.append(0, np.cumsum(np.concatenate(lengths))),
            np.frombuffer(words, np.int32),
            np.frombuffer(counts, np.float32),
            np.frombuffer(positions, np.uint16),
        )

    def __len__(self) -> int:
        return len(self.starts) - 1

    @property
    def lengths(self) -> Integers:
        """Each document's number of distinct words."""
        return np.diff(self.starts)

    @property
    def n_characters(self) -> Floats:
        """In each document's words."""
        word_lengths = np.diff(self.vocabulary.characters("as_written")[1]) - 2
        return self.sums_of(lambda block: block.counts * word_lengths[block.words])

    @property
    def has_order(self) -> bool:
        """False if every document came as counts."""
        return bool(self.positions.min(initial=NO_POSITION) < NO_POSITION)

    def take(self, rows: Integers) -> Self:
        rows = np.asarray(rows, np.int64)
        firsts = self.starts[rows]
        lengths = self.starts[rows + 1] - firsts
        starts = np.append(0, np.cumsum(lengths))
        kind = np.int32 if max(starts[-1], len(self.words)) < 2**31 else np.int64
        entries = np.arange(starts[-1], dtype=kind)
        entries += np.repeat((firsts - starts[:-1]).astype(kind), lengths)
        return type(self)(self.vocabulary, starts, self.words[entries], self.counts[entries], self.positions[entries])

    def part(self, rows: Integers) -> Self:
        """As `take`, but a small part of a huge collection gets its own vocabulary, which is cheaper."""
        part = self.take(rows)
        return part.pruned() if len(self.vocabulary.words) > max(_SMALL_VOCABULARY, len(part.words) / 2) else part

    def pruned(self) -> Self:
        """Without the vocabulary's words that none of these documents has."""
        is_used = self.document_frequencies() > 0
        used = np.flatnonzero(is_used)
        words = (np.cumsum(is_used, dtype=np.int32) - 1)[self.words]
        vocabulary = Vocabulary(list(map(self.vocabulary.words.__getitem__, used.tolist())))
        return replace(self, vocabulary=vocabulary, words=words)

    def merged(self, rows: Integers, starts: Integers) -> Self:
        """Return a bag for each run `rows[starts[i]:starts[i + 1]]`, as if those texts had been tokenised as one."""
        arrays = self.starts, self.words, self.counts, self.positions
        return type(self)(self.vocabulary, *_merged(arrays, rows, starts, len(self.vocabulary.words)))

    def matrix(self) -> sparse.csr_matrix:
        """The counts, as documents × words."""
        shape = len(self), len(self.vocabulary.words)
        return sparse.csr_matrix((self.counts, self.words, self.starts), shape, copy=True)

    def document_frequencies(self) -> Integers:
        frequencies = np.zeros(len(self.vocabulary.words), np.int64)
        for _, block in self.blocks():
            np.add.at(frequencies, block.words, 1)
        return frequencies

    def blocks(self) -> Iterator[tuple[slice, Self]]:
        """Yield the rows and the bags of each run of documents, without copying. There is at least one run.

        Arithmetic on a block at a time needs little memory for its temporary arrays.
        """
        first_entries = np.arange(ENTRIES_PER_BLOCK, len(self.words), ENTRIES_PER_BLOCK)
        cuts = np.searchsorted(self.starts, first_entries).tolist()
        for first, end in pairwise([0, *cuts, len(self)]):
            entries = slice(self.starts[first], self.starts[end])
            starts = self.starts[first : end + 1] - self.starts[first]
            arrays = self.words[entries], self.counts[entries], self.positions[entries]
            yield slice(first, end), type(self)(self.vocabulary, starts, *arrays)

    def sums_of(self, values_of: Callable[[Self], np.ndarray]) -> np.ndarray:
        """Return each document's sum of the values that `values_of` gives for the entries of a block."""
        return np.concatenate([block.sums(values_of(block)) for _, block in self.blocks()])

    def sums(self, values: np.ndarray) -> np.ndarray:
        """Each document's sum of `values`, which has one for each entry."""
        sums = np.add.reduceat(np.append(values, values.dtype.type(0)), self.starts[:-1])
        return sums * (self.lengths > 0)

    @cached_property
    def fingerprints(self) -> Integers:
        """Equal for documents with the same words and counts, in any collection. Saved models hold them."""
        hashes = self.vocabulary.hashes
        mixed_hashes = hashes ^ hashes >> np.uint64(29)
        return self.sums_of(lambda block: block.counts.astype(np.uint64) * mixed_hashes[block.words])

    def entries(self, row: int) -> slice:
        return slice(self.starts[row], self.starts[row + 1])

    def words_of(self, row: int) -> list[str]:
        return list(map(self.vocabulary.words.__getitem__, self.words[self.entries(row)].tolist()))

    def stored(self) -> dict[str, Any]:
        return {"vocabulary": Strings.of(self.vocabulary.words), **{name: getattr(self, name) for name in _ARRAYS}}

    @classmethod
    def restore(cls, stored: dict[str, Any]) -> Self:
        bags = cls(Vocabulary(stored["vocabulary"]), *(stored[name] for name in _ARRAYS))
        shape = len(bags), len(bags.vocabulary.words)
        # Compiled code trusts these arrays.
        sparse.csr_matrix((bags.counts, bags.words, bags.starts), shape).check_format(full_check=True)
        if len(bags.positions) != len(bags.words):
            raise ValueError("the positions do not fit the words")
        return bags


def _numbered(words: Sequence[str], numbers: Mapping[str, int]) -> Integers:
    """Return each word's number. `numbers` gives the next free one to any word that it does not have yet."""
    return np.fromiter(map(numbers.__getitem__, words), np.int32, len(words))


@compiled(nogil=True)
def _merged(parts: Any, rows: Integers, runs: Integers, n_words: int) -> tuple[Integers, Integers, Floats, Integers]:
    part_starts, part_words, part_counts, part_positions = parts
    capacity = 0
    for row in rows:
        capacity += part_starts[row + 1] - part_starts[row]
    starts = np.zeros(len(runs), np.int64)
    words = np.empty(capacity, np.int32)
    counts = np.zeros(capacity, np.float32)
    positions = np.empty(capacity, np.uint16)
    latest_entry = np.full(n_words, -1, np.int64)
    end = 0
    for bag in range(len(runs) - 1):
        tokens_before = 0
        for row in rows[runs[bag] : runs[bag + 1]]:
            for entry in range(part_starts[row], part_starts[row + 1]):
                word = part_words[entry]
                if latest_entry[word] < starts[bag]:
                    latest_entry[word] = end
                    words[end] = word
                    positions[end] = min(tokens_before + part_positions[entry], NO_POSITION)
                    end += 1
                counts[latest_entry[word]] += part_counts[entry]
            tokens_before += int(part_counts[part_starts[row] : part_starts[row + 1]].sum())
        starts[bag + 1] = end
    # The unused ends were never written to, so in large arrays they take no memory.
    return starts, words[:end], counts[:end], positions[:end]


@compiled(nogil=True)
def _word_hashes(characters: Integers, starts: Integers) -> Integers:
    hashes = np.full(len(starts) - 1, FNV_OFFSET)
    for word in range(len(hashes)):
        for character in characters[starts[word] : starts[word + 1]]:
            hashes[word] = (hashes[word] ^ np.uint64(character)) * FNV_PRIME
    return hashes
