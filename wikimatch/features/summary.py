"""A corpus in figures."""

from collections import Counter
from dataclasses import dataclass
from itertools import combinations
from statistics import median

from wikimatch.corpus.documents import Corpus
from wikimatch.features.text import word_counts


@dataclass(frozen=True)
class LanguageSummary:
    lang: str
    documents: int
    unpaired: int
    empty: int
    median_words: float
    distinct_words: int
    first_id: str
    first_words: str


@dataclass(frozen=True)
class CorpusSummary:
    corpus: str
    credit: str
    pairs: dict[str, int]
    results: list[LanguageSummary]


def summarize_corpus(corpus: Corpus) -> CorpusSummary:
    langs_per_id = Counter(identifier for lang in corpus.langs for identifier in corpus.in_lang(lang))
    languages = []
    for lang in corpus.langs:
        documents = corpus.in_lang(lang)
        vocabulary: set[str] = set()
        lengths = []
        for counts in map(word_counts, documents.values()):
            vocabulary.update(counts)
            lengths.append(counts.total())
        unpaired = sum(langs_per_id[identifier] == 1 for identifier in documents)
        first = next(iter(documents.values()))
        figures = len(documents), unpaired, lengths.count(0), median(lengths), len(vocabulary)
        languages.append(LanguageSummary(lang, *figures, str(first.id), " ".join((first.text or "")[:60].split())))
    pairs = {",".join(pair): len(corpus.matched_ids(pair)) for pair in combinations(corpus.langs, 2)}
    return CorpusSummary(corpus.name, corpus.credit, pairs, languages)
