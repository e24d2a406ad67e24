"""Dictionaries and encoders, beside margin mining with an encoder alone.

Name parts to run only those: `ranking`, `dictionary`, `wrong_dictionary`, `commands`, `tatoeba`, `encoders` and
`speed`. The encoders' vectors are kept in build/vectors. They are computed in bfloat16, which is several times as fast
where the CPU has it.
"""

import csv
import json
import lzma
import sys
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from unittest.mock import patch

import numpy as np
from joblib import dump, load

from benchmarks.data import ENCODER, data_folder, in_hash_order
from benchmarks.heaps import Heaps, corpus_named, measured, quiet_matcher, rows
from benchmarks.matching import ROWS, fit_and_match, fitted, matched_first, split
from benchmarks.measure import WIKIMATCH, run_measured, timed
from benchmarks.rivals import p_at_1
from wikimatch import Document, Matcher
from wikimatch.corpus.language_tags import base_language
from wikimatch.corpus.readers.jsonl import write_documents
from wikimatch.corpus.readers.phrases import read_phrases
from wikimatch.matching.dictionaries import built_in_languages
from wikimatch.runtime.arrays import Floats
from wikimatch.words.encoder import Encoder, load_encoder

LABSE = "sentence-transformers/LaBSE"
_VECTORS = Path(__file__).parents[1] / "build" / "vectors"
_NEIGHBOURS = 4
_TIMED_TEXTS = 96
_ROWS_WITH_RIVALS = (
    "leads-fr",
    "wiki-fa",
    "leads-ko",
    "news-si",
    "films-fa",
    "guides-fa",
    "help-ja",
    "sentences-fr",
    "sentences-ru",
)
_PUBLISHED = ("LaBSE", "MiniLM")


@contextmanager
def remembering(name: str) -> Iterator[Encoder]:
    import torch

    encoder, path = load_encoder(name), _VECTORS / Path(name).name
    encoder.known.update(load(path) if path.exists() else {})
    with torch.autocast("cpu", torch.bfloat16):
        yield encoder
    _VECTORS.mkdir(parents=True, exist_ok=True)
    dump(encoder.known, path)


def margin_mining(heaps: Heaps, first: Floats, second: Floats) -> float:
    """Recall of mutual best ratio margins (Artetxe and Schwenk 2019), at the best cut with a precision of 0.95."""
    cosines = first @ second.T
    means = (
        np.sort(cosines, axis=1)[:, -_NEIGHBOURS:].mean(axis=1),
        np.sort(cosines, axis=0)[-_NEIGHBOURS:].mean(axis=0),
    )
    margins = cosines / np.add.outer(*means)
    right = margins.argmax(axis=1)
    left = np.flatnonzero(margins.argmax(axis=0)[right] == np.arange(len(first)))
    left = left[np.argsort(-margins[left, right[left]])]
    found = np.cumsum([heaps.ids[0][i] == heaps.ids[1][int(right[i])] for i in left.tolist()])
    return float(found[found >= 0.95 * np.arange(1, len(left) + 1)].max(initial=0) / heaps.n_true)


def ranking() -> None:
    for task in ROWS[:3]:
        training, held_out, _ = split(task)
        figures = [f"dictionary {matched_first(fitted(task, training, dictionary='auto'), held_out):.3f}"]
        for name in (ENCODER, LABSE):
            with remembering(name) as encoder:
                first, second = map(encoder, held_out)
                figures.append(f"{name} {max(p_at_1(second[:, part] @ first[:, part].T) for part in (0, 1)):.3f}")
        if task is not ROWS[0]:
            with remembering(ENCODER):
                figures.append(f"all {matched_first(fitted(task, training, 'auto', encoder=ENCODER), held_out):.3f}")
        print(f"P@1, {task.name} ({len(training[0]):,}): {', '.join(figures)}", flush=True)


def dictionary() -> None:
    for heaps in [*rows(*_ROWS_WITH_RIVALS), _korean_vietnamese()]:
        print("Dictionary", measured([heaps], quiet_matcher(dictionary="auto")), flush=True)


def wrong_dictionary() -> None:
    """Align with a word list whose second column is shuffled, in the place of the built-in dictionary."""
    for heaps in rows("wiki-fa", "films-fa", "leads-ko", "sentences-ru"):
        words = read_phrases(data_folder("lexicon-wiktionary") / f"{'-'.join(heaps.langs)}.tsv.xz")
        np.random.default_rng(0).shuffle(words[heaps.langs[1]])
        with patch("wikimatch.matching.dictionaries.built_in_dictionary", return_value=None):
            print("Shuffled", measured([heaps], quiet_matcher(dictionary=words)), flush=True)


def commands() -> None:
    """Run `fit` and `match` as a user would on wiki-en-fa, with texts alone under random ids."""
    training, held_out, _ = split(ROWS[2])
    with TemporaryDirectory() as scratch:
        fit_and_match("en,fa", training, held_out, Path(scratch))


def tatoeba() -> None:
    """Score each language that has a dictionary by the share of its sentences whose best English one is right."""
    folder = data_folder("tatoeba-112")
    texts: dict[str, dict[str, dict[str, str]]] = defaultdict(lambda: defaultdict(dict))
    with lzma.open(folder / "docs.jsonl.xz", "rt", encoding="utf-8") as stream:
        for record in map(json.loads, stream):
            texts[record["set"]][record["lang"]][record["id"]] = record["text"]
    with (folder / "published.tsv").open(encoding="utf-8") as stream:
        published = list(csv.DictReader(stream, delimiter="\t"))
    accuracies = []
    for lang in (lang for lang in sorted(texts) if base_language(lang) in built_in_languages()):
        sides = texts[lang]
        found = quiet_matcher(dictionary="auto").align(sides[lang], sides["eng"], langs=[lang, "en"])
        n_right = sum(best[:1] == [key] for key, best in found.candidates[0].items())
        of_encoders = [
            next(float(row["accuracy"]) for row in published if row["set"] == lang and name in row["file"])
            for name in _PUBLISHED
        ]
        accuracies.append([n_right / len(sides["eng"]), *of_encoders])
        print(lang, *(f"{accuracy:.3f}" for accuracy in accuracies[-1]), flush=True)
    print(f"Means over {len(accuracies)} languages, of ours and {_PUBLISHED}: {np.mean(accuracies, axis=0).round(3)}")


def _korean_vietnamese() -> Heaps:
    ids = in_hash_order(corpus_named("wiki-leads-en-ko-sk-vi").matched_ids(["ko", "vi"]))
    return Heaps("leads-ko-vi", "wiki-leads-en-ko-sk-vi", ["ko", "vi"], [ids[:1000], ids[:500] + ids[1000:1500]])


def encoders() -> None:
    """An encoder alone gets the better of a text's opening and its whole."""
    for heaps in rows("wiki-fa", "films-fa", "sentences-ru", "leads-ko"):
        for name in (ENCODER, LABSE):
            with remembering(name) as encoder:
                first, second = map(encoder, heaps.texts())
                alone = max(margin_mining(heaps, first[:, part], second[:, part]) for part in (0, 1))
                print(f"{name} alone: {alone:.3f}. With it:", measured([heaps], Matcher(encoder=name)), flush=True)


def _seconds_to_encode(name: str, texts: Sequence[str], precision: str) -> float:
    """As it is normally used, on one window of each text. It is timed on a sample, and without its start-up."""
    import torch
    from sentence_transformers import SentenceTransformer

    encode = SentenceTransformer(name).to(getattr(torch, precision)).encode
    sample = list(texts[:: len(texts) // _TIMED_TEXTS])
    encode(sample[:2])
    return timed(lambda: encode(sample, batch_size=8))[0] * len(texts) / len(sample)


def speed() -> None:
    for heaps in rows("films-fa", "leads-ko"):
        sides = heaps.texts()
        with TemporaryDirectory() as scratch:
            paths = [Path(scratch, f"{lang}.jsonl") for lang in heaps.langs]
            for path, texts in zip(paths, sides, strict=True):
                write_documents((Document(str(at), path.stem, text) for at, text in enumerate(texts)), path)
            command = [*WIKIMATCH, "align", *paths, "-o", Path(scratch, "pairs.csv"), "--force"]
            ours = np.median([run_measured(command)[0] for _ in range(3)])
        print(f"{heaps.name}: the whole align takes {ours:.1f} s")
        for name, precision in ((LABSE, "float32"), (LABSE, "bfloat16"), (ENCODER, "float32")):
            theirs = _seconds_to_encode(name, sides[0] + sides[1], precision)
            print(f"  {name} in {precision}: {theirs:.0f} s, {theirs / ours:.1f} times as long", flush=True)


if __name__ == "__main__":
    for part in (ranking, dictionary, wrong_dictionary, commands, tatoeba, encoders, speed):
        if part.__name__ in sys.argv[1:] or not sys.argv[1:]:
            part()
