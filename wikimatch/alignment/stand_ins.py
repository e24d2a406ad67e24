"""Documents that stand for a whole group, so that `group` compares each language with only one collection.

A document with no partner in the source language is glossed word by word into that language, with what was learned
between the two. The gloss stands in for the missing original. A source document can also be pooled with its members.
"""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np
from scipy import sparse

from wikimatch.alignment.paths import without_language
from wikimatch.corpus.documents import Document
from wikimatch.features.links import Links
from wikimatch.features.text import TextCondition
from wikimatch.preparation.prepare import Prepared
from wikimatch.runtime.arrays import Integers
from wikimatch.stats.pairing import Pairs
from wikimatch.words.bags import Bags, Vocabulary
from wikimatch.words.tfidf import word_columns
from wikimatch.words.translation import STEMS, WordTable


def glossed(side: Prepared, positions: Integers, source: Prepared, pairs: Pairs, table: WordTable) -> Prepared:
    """Return some documents of a side as if they were in the source's language and collection.

    The `pairs` and the `table` go from the source to the side.
    """
    texts: TextCondition = side.condition.take(positions)
    word_of_stem = _commonest_words(source.condition.bags)
    # The table has a matrix for each fold of its training pairs, and a translation counts as far as they agree.
    translations = sum(table.from_side[1]) / len(table.translations)
    source_ids = {
        side.documents[right].id: source.documents[left].id for left, right in zip(pairs.left, pairs.right, strict=True)
    }
    documents = [_as_source_document(side.documents[position], texts.name, source_ids) for position in positions]
    texts = replace(
        texts,
        bags=_gloss(texts.bags, translations, word_of_stem),
        titles=texts.titles and _gloss(texts.titles, translations, word_of_stem),
        links=Links.of(documents) if source.condition.links else None,
    )
    return Prepared(source.name, [document.id for document in documents], documents, texts)


def pooled(source: Prepared, members: Sequence[tuple[Bags, Pairs]]) -> Prepared:
    """Return the source with each document's words followed by those of its partners among some other bags."""
    parts = [source.condition.bags, *(bags.take(pairs.right) for bags, pairs in members)]
    owners = np.concatenate([np.arange(len(source)), *(pairs.left for _, pairs in members)])
    by_owner = np.argsort(owners, kind="stable")
    bags = Bags.joined(parts).merged(by_owner, np.searchsorted(owners[by_owner], np.arange(len(source) + 1)))
    return replace(source, condition=replace(source.condition, bags=bags))


def joined(first: Prepared, second: Prepared) -> Prepared:
    """Return the documents of two collections as one, which is like the first. They must all be usable."""
    parts: list[TextCondition] = [first.condition, second.condition]
    texts = replace(
        parts[0].joined(parts[1]),
        texts=[text for part in parts for text in part.texts or ()],
        identities=np.concatenate([part.identities for part in parts]),
    )
    return Prepared(first.name, [*first.ids, *second.ids], [*first.documents, *second.documents], texts)


def _as_source_document(document: Document, lang: str, source_ids: Mapping[str, str]) -> Document:
    """Return the document with an id that no other language has, and the links and path that an original would have."""
    return replace(
        document,
        id=f"{lang}\n{document.id}",
        links=document.links and [source_ids[link] for link in document.links if link in source_ids],
        path=document.address and without_language(document.address, lang),
    )


def _commonest_words(bags: Bags) -> dict[int, str]:
    """Return the commonest word of each stem, by the stem's column."""
    vocabulary = bags.vocabulary
    stems = vocabulary.derived(word_columns, STEMS)
    rarest_first = np.lexsort((vocabulary.hashes, bags.document_frequencies()))
    return {int(stems[word]): vocabulary.words[word] for word in rarest_first.tolist()}


def _gloss(bags: Bags, translations: sparse.csr_matrix, word_of_stem: Mapping[int, str]) -> Bags:
    """Return the bags with each word replaced by its best translation. Names, numbers and unknown words stay."""
    bags = bags.pruned()
    stems = bags.vocabulary.derived(word_columns, STEMS)
    by_word = translations[stems]
    glosses = []
    for number, word in enumerate(bags.vocabulary.words):
        entries = slice(by_word.indptr[number], by_word.indptr[number + 1])
        best_first = by_word.indices[entries][np.argsort(-by_word.data[entries], kind="stable")].tolist()
        known = [word_of_stem[stem] for stem in best_first if stem in word_of_stem]
        glosses.append(known[0] if known else word)
    return _with_words(bags, glosses)


def _with_words(bags: Bags, words: Sequence[str]) -> Bags:
    """Return the bags with these words in the place of their vocabulary's. Words that become equal are added up."""
    numbers = {word: number for number, word in enumerate(dict.fromkeys(words))}
    renumbered = np.array([numbers[word] for word in words], np.int32)[bags.words]
    with_repeats = replace(bags, vocabulary=Vocabulary(list(numbers)), words=renumbered)
    return with_repeats.merged(np.arange(len(bags)), np.arange(len(bags) + 1))
