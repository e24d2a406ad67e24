"""Make the built-in corpora, which hold titles and word counts, from their running text.

python corpora/count_words.py DATA_FOLDER
"""

import sys
from collections.abc import Iterable
from pathlib import Path

from wikimatch import Corpus, Document, load_corpus
from wikimatch.corpus.readers.jsonl import write_documents
from wikimatch.features.text import word_counts

PAPERS_CORPUS_SIZE = 2448


def counted(corpus: Corpus, ids: Iterable[str]) -> list[Document]:
    """The words are sorted, so that nothing of their order is left."""
    documents = (corpus.in_lang(lang)[identifier] for identifier in sorted(ids) for lang in corpus.langs)
    return [
        Document(each.id, each.lang, title=each.title, counts=dict(sorted(word_counts(each).items())))
        for each in documents
    ]


def longest_leads(folder: Path) -> list[Document]:
    corpus = load_corpus(folder / "docs.jsonl.xz")
    held_out = set((folder / "holdout.txt").read_text(encoding="utf-8").splitlines())

    def shorter_side(identifier: str) -> int:
        return min(word_counts(corpus.in_lang(lang)[identifier]).total() for lang in corpus.langs)

    ids = [identifier for identifier in corpus.matched_ids(corpus.langs) if identifier not in held_out]
    return counted(corpus, sorted(ids, key=shorter_side, reverse=True)[:PAPERS_CORPUS_SIZE])


def handbook(folder: Path) -> list[Document]:
    corpus = load_corpus(folder / "docs.jsonl.xz")
    return counted(corpus, corpus.matched_ids(corpus.langs))


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    data, here = Path(sys.argv[1]), Path(__file__).parent
    write_documents(longest_leads(data / "wiki-leads-en-fr"), here / "wiki-en-fr.jsonl.xz")
    write_documents(handbook(data / "handbook-en-fr-fa"), here / "handbook-en-fr-fa.jsonl.xz")
