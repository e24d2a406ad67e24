"""The documents that trial alignments are drawn from. None is in a row of heaps.tsv, or held out."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from functools import cache
from typing import NamedTuple

import numpy as np

from benchmarks.data import DATA
from benchmarks.generated import sibling_stubs
from benchmarks.heaps import STUBS, corpus_named, rows
from wikimatch import Document

_SENTENCE_BREAK = re.compile(r"(?<=[.!?。])\s+|\n")
_NOT_A_LETTER = re.compile(r"[\W_]+")
_MIN_LETTERS_OF_TELLING_SENTENCE = 40
_SENTENCES_COMPARED = 10
# A sentence that more benchmark documents have is a formula, and identifies none of them.
_MAX_DOCUMENTS_OF_TELLING_SENTENCE = 2
_MAX_WORDS_OF_CLUTTER = 120


class Pool(NamedTuple):
    """The usable documents of two languages, by id. Those with the same id are a pair."""

    left: dict[str, Document]
    right: dict[str, Document]

    @property
    def paired_ids(self) -> list[str]:
        return sorted(self.left.keys() & self.right.keys())


def content_keys(document: Document) -> set[str]:
    """Return what would show a document to be the same as another: its title, its opening and its first sentences."""
    sentences = _SENTENCE_BREAK.split((document.text or "")[:3000])[:_SENTENCES_COMPARED]
    keys = {key for key in map(_letters, sentences) if len(key) >= _MIN_LETTERS_OF_TELLING_SENTENCE}
    keys.add(_letters((document.text or "")[:200]))
    if document.title:
        keys.add(f"title {_letters(document.title)}")
    return keys


def telling_keys(documents: Iterable[Document]) -> set[str]:
    """Return the keys by which these documents can be recognised elsewhere."""
    counts = Counter(key for keys in {frozenset(content_keys(document)) for document in documents} for key in keys)
    return {
        key for key, count in counts.items() if key.startswith("title ") or count <= _MAX_DOCUMENTS_OF_TELLING_SENTENCE
    }


@cache
def benchmark_ids() -> dict[str, set[str]]:
    """Return, by corpus, the ids that a row of heaps.tsv uses or that the corpus holds out."""
    ids: dict[str, set[str]] = {}
    for row in rows():
        ids.setdefault(row.corpus, set()).update(*row.ids)
    for holdout in DATA.glob("*/holdout.txt"):
        ids.setdefault(holdout.parent.name, set()).update(holdout.read_text(encoding="utf-8").splitlines())
    return ids


@cache
def benchmark_keys() -> set[str]:
    return telling_keys(
        document for name, ids in benchmark_ids().items() for document in corpus_named(name) if document.id in ids
    )


@cache
def usable_documents(name: str) -> dict[str, dict[str, Document]]:
    """Return a corpus by language and id, without any subject that a benchmark has in any language."""
    corpus = corpus_named(name)
    barred = set(benchmark_ids().get(name, ()))
    barred.update(document.id for document in corpus if not content_keys(document).isdisjoint(benchmark_keys()))
    return {
        lang: {key: document for key, document in corpus.in_lang(lang).items() if key not in barred}
        for lang in corpus.langs
    }


def pool_of(name: str, langs: tuple[str, str], unit: str, seed: int) -> Pool:
    """Return two languages of a corpus. The `unit` is whole documents, single lines, or long compilations."""
    if name == STUBS:
        stubs = sibling_stubs(1500, seed)
        pool = Pool(*({f"{number:04}": pair[side] for number, pair in enumerate(stubs)} for side in (0, 1)))
    else:
        pool = Pool(*(usable_documents(name)[lang] for lang in langs))
    if unit == "lines":
        return _pool_of_lines(name, langs)
    if unit == "compilations":
        return _pool_of_texts(_compilations(pool, np.random.default_rng(seed)))
    return pool


@cache
def _pool_of_lines(name: str, langs: tuple[str, str]) -> Pool:
    return _pool_of_texts(_parallel_lines(pool_of(name, langs, "documents", seed=0)))


def _pool_of_texts(pairs: Iterable[tuple[str, str]]) -> Pool:
    listed = list(pairs)
    return Pool(
        *({f"{number:05}": Document("", "", pair[side]) for number, pair in enumerate(listed)} for side in (0, 1))
    )


def _parallel_lines(pool: Pool) -> Iterator[tuple[str, str]]:
    """Yield the sentences of translations that have equally many, line by line. Repeated ones are left out."""
    pairs: set[tuple[str, str]] = set()
    for key in pool.paired_ids:
        lines = [(side[key].text or "").splitlines() for side in pool]
        for line_pair in zip(*lines, strict=True) if len(lines[0]) == len(lines[1]) else ():
            sentences = [_SENTENCE_BREAK.split(line) for line in line_pair]
            if len(sentences[0]) == len(sentences[1]):
                pairs.update(zip(*sentences, strict=True))
    counts = Counter(_letters(text) for pair in pairs for text in pair)
    for left, right in sorted(pairs):
        if min(len(left), 2 * len(right)) >= 25 and counts[_letters(left)] == counts[_letters(right)] == 1:
            yield left, right


def _compilations(pool: Pool, random: np.random.Generator) -> Iterator[tuple[str, str]]:
    """Yield long documents, such as bulletins, that are each made of several pairs of the pool."""
    keys = random.permutation(pool.paired_ids).tolist()
    size = int(random.choice([6, 12, 24]))
    for start in range(0, len(keys) - size + 1, size):
        left, right = ("\n".join(side[key].text or "" for key in keys[start : start + size]) for side in pool)
        yield left, right


def clutter_from(texts: Sequence[str], count: int, random: np.random.Generator) -> Iterator[str]:
    """Yield texts that are about nothing, like the spam in a crawl. Each is patched together from runs of real words.

    Some share of the runs comes from a single text, so that the patchwork has a topic. The lengths are those of
    the real texts, up to a limit.
    """
    real = [words[:_MAX_WORDS_OF_CLUTTER] for text in texts if (words := text.split())]
    run_length = int(random.choice([1, 1, 2, 4]))
    share_on_topic = random.choice([0, 0.2, 0.4])
    for _ in range(count):
        topic, length_model = random.integers(len(real), size=2)
        n_runs = len(real[length_model]) // run_length + 2
        sources = np.where(random.random(n_runs) < share_on_topic, topic, random.integers(len(real), size=n_runs))
        words = []
        for source, place in zip(sources.tolist(), random.random(n_runs).tolist(), strict=True):
            start = int(place * len(real[source]))
            words += real[source][start : start + run_length]
        yield " ".join(words)


def gibberish(count: int, letters: str, seed: int) -> list[str]:
    """Return short texts of random words. The seed sets their length and the size of their vocabulary."""
    n_words, length = np.exp(np.random.default_rng(seed).uniform(np.log([300, 6]), np.log([6000, 50]))).astype(int)
    random = np.random.default_rng([seed, ord(letters[0])])
    words = ["".join(spelling) for spelling in random.choice(list(letters), (n_words, 6))]
    return [" ".join(random.choice(words, length)) for _ in range(count)]


def _letters(text: str) -> str:
    return _NOT_A_LETTER.sub("", text.casefold())
