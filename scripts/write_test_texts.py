"""Make the running text in tests/texts from the evaluation data.

python scripts/write_test_texts.py DATA_FOLDER
"""

import sys
from hashlib import sha256
from pathlib import Path

from wikimatch import Document, load_corpus
from wikimatch.corpus.readers.jsonl import write_documents

MOST_PAIRS = 500
LANGS = {"wiki-leads-en-fr": ["en", "fr"], "handbook-en-fr-fa": ["en", "fr", "fa"]}


def training_text(folder: Path, langs: list[str]) -> list[Document]:
    """The last training pairs by SHA-256, since the benchmarks take the first."""
    corpus = load_corpus(folder / "docs.jsonl.xz")
    held_out = set((folder / "holdout.txt").read_text(encoding="utf-8").splitlines())
    ids = sorted(set(corpus.matched_ids(langs)) - held_out, key=lambda each: sha256(each.encode()).hexdigest())
    documents = (corpus.in_lang(lang)[identifier] for identifier in sorted(ids[-MOST_PAIRS:]) for lang in langs)
    return [Document(each.id, each.lang, title=each.title, text=each.text) for each in documents]


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    data, texts = Path(sys.argv[1]), Path(__file__).parents[1] / "tests" / "texts"
    for name, langs in LANGS.items():
        write_documents(training_text(data / name, langs), texts / f"{name}.jsonl.xz")
