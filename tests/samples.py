"""Made-up and real data for tests."""

import json
import lzma
from pathlib import Path
from random import Random

import numpy as np
import pytest
from scipy.spatial.distance import cdist

from benchmarks.data import DATA
from wikimatch.sentences.rows import Bitext


def real_data(name):
    if not (DATA / name).exists():
        pytest.skip(f"{name} is absent: point WIKIMATCH_DATA at the evaluation data")
    return DATA / name


def shared_case(name):
    return real_data(f"../cases/{name}")


def running_text(name, langs):
    """A list of texts for each language, from tests/texts. They match by position, in a fixed shuffled order."""
    with lzma.open(Path(__file__).parent / "texts" / f"{name}.jsonl.xz", "rt", encoding="utf-8") as lines:
        texts = {(record["id"], record["lang"]): record["text"] for record in map(json.loads, lines)}
    ids = sorted({identifier for identifier, _ in texts})
    Random(0).shuffle(ids)
    return [[texts[identifier, lang] for identifier in ids] for lang in langs]


def sentence_pairs(ids, texts, langs):
    """The rows of a memory, from documents that are surely paired, with no dictionary."""
    return [row for row in Bitext.of(texts, langs).rows(ids, [1] * len(ids)) if row.status == "paired"]


def cases(name):
    lines = (Path(__file__).parent / "cases" / name).read_text(encoding="utf-8").splitlines()
    return [pytest.param(case, id=case["why"]) for case in map(json.loads, lines)]


def noisy_views(n, dimensions=4, noise=0.2, n_conditions=2, seed=0):
    """Distance matrices of the same points, each with noise of its own."""
    random = np.random.default_rng(seed)
    points = random.normal(size=(n, dimensions))
    views = [points + noise * random.normal(size=points.shape) for _ in range(n_conditions)]
    return [cdist(view, view) for view in views]


def topic_records(n=120, langs=("aa", "bb"), seed=0):
    """Documents that mix a few topics, in languages that share no word."""
    random = np.random.default_rng(seed)
    topics = random.dirichlet(np.full(300, 0.05), size=12)
    records = []
    for number, mixture in enumerate(random.dirichlet(np.full(12, 0.3), size=n)):
        for lang in langs:
            words = random.choice(300, size=80, p=mixture @ topics)
            records.append({"id": f"d{number:03}", "lang": lang, "text": " ".join(f"{lang}{w}" for w in words)})
    return records


def write_jsonl(path, records):
    Path(path).write_text("".join(json.dumps(record) + "\n" for record in records), encoding="utf-8")
    return path
