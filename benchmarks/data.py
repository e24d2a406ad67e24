"""The evaluation corpora, which lie outside the repository."""

import os
import sys
from collections.abc import Iterable
from dataclasses import dataclass
from hashlib import sha256
from pathlib import Path

from wikimatch import Corpus, load_corpus

DATA = Path(os.environ.get("WIKIMATCH_DATA", Path(__file__).parents[2] / "shared" / "data"))
ENCODER = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"


def data_folder(name: str) -> Path:
    if not (DATA / name).is_dir():
        print(f"Skipped: there is no {DATA / name}. Point WIKIMATCH_DATA at the evaluation data.")
        sys.exit(0)
    return DATA / name


def in_hash_order(ids: Iterable[str]) -> list[str]:
    return sorted(ids, key=lambda each: sha256(each.encode()).digest())


@dataclass(frozen=True)
class Task:
    name: str
    langs: str
    train: int | None = None

    def corpus(self) -> Corpus:
        return load_corpus(data_folder(self.name) / "docs.jsonl.xz")

    def holdout(self) -> list[str]:
        return (data_folder(self.name) / "holdout.txt").read_text(encoding="utf-8").splitlines()

    def training_part(self) -> Corpus:
        """All that the choice of a default may look at."""
        held_out = set(self.holdout())
        return Corpus(document for document in self.corpus() if document.id not in held_out)


TASKS = [
    Task("wiki-leads-en-fr", "en,fr", train=1448),
    Task("wiki-en-fa", "en,fa"),
    Task("wiki-bios-en-fr", "en,fr"),
    Task("handbook-en-fr-fa", "en,fa"),
]
