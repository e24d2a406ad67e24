"""`auto` beside its rivals. Name parts to run only those: accuracy rivals calibration speed."""

import csv
import sys
from functools import partial
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
from sklearn.feature_extraction.text import TfidfVectorizer

from benchmarks.data import TASKS, Task, data_folder, in_hash_order
from benchmarks.measure import WIKIMATCH, run_measured, timed
from benchmarks.rivals import rival_accuracies
from wikimatch import Document, Index, Matcher, evaluate_rank, load_corpus
from wikimatch.corpus.readers.jsonl import write_documents
from wikimatch.report.tables import with_interval
from wikimatch.stats.order import shuffled

LEADS, HANDBOOK = TASKS[0], TASKS[3]
ROWS = [Task(LEADS.name, LEADS.langs), *TASKS]
Texts = list[list[str]]


def split(task: Task, seed: int = 0) -> tuple[Texts, Texts, Texts]:
    """Texts alone, by side: the training pairs, the held-out ones, and those left over."""
    corpus, langs, held_out = task.corpus(), task.langs.split(","), task.holdout()
    rest = shuffled(set(corpus.matched_ids(langs)) - set(held_out), seed)
    parts = rest[: task.train], shuffled(held_out, seed), rest[task.train or len(rest) :]
    training, new, spare = (
        [[corpus.in_lang(lang)[each].text or "" for each in ids] for lang in langs] for ids in parts
    )
    return training, new, spare


def fitted(task: Task, training: Texts, dictionary: str = "none", **options: Any) -> Matcher:
    return Matcher(dictionary=dictionary, **options).fit(*training, langs=task.langs)


def matched_first(matcher: Matcher, held_out: Texts) -> float:
    return sum(each.query == each.candidate for each in matcher.match(held_out[1], held_out[0], top=1)) / len(
        held_out[0]
    )


def accuracy() -> None:
    for task in [*ROWS, Task(HANDBOOK.name, HANDBOOK.langs, train=60)]:
        splits = [split(task, seed) for seed in range(3)]
        accuracies = [
            matched_first(fitted(task, training, seed=seed), held_out)
            for seed, (training, held_out, _) in enumerate(splits)
        ]
        print(f"{task.name} ({len(splits[0][0][0]):,}): P@1 {np.mean(accuracies):.3f} over three seeds", flush=True)
    graphs = {lang: data_folder("algebraic-geometry-links") / f"{lang}.tsv" for lang in ("en", "fr")}
    [result] = evaluate_rank(graphs=graphs, methods="auto", train=500, candidates=100, repeats=20).results
    print(f"link graphs, mutual matches: {with_interval(result, 'mutual')}")


def rivals() -> None:
    for task in ROWS:
        training, held_out, _ = split(task)
        print(
            f"{task.name} ({len(training[0]):,}): {rival_accuracies(training, held_out, task.langs.split(','))}",
            flush=True,
        )


def calibration() -> None:
    """That of `align` is in `benchmarks.heaps`."""
    for seed in range(3):
        training, held_out, _ = split(LEADS, seed)
        checks = fitted(LEADS, training, seed=seed).check_pairs(*held_out)
        print(f"Seed {seed}: check rejects {np.mean([each.rejected for each in checks]):.3f} of the true pairs")


def written(texts: Texts, langs: str, path: Path) -> Path:
    sides = zip(langs.split(","), texts, strict=True)
    write_documents(
        (Document(str(number), lang, text) for lang, side in sides for number, text in enumerate(side)), path
    )
    return path


def fit_and_match(langs: str, training: Texts, held_out: Texts, scratch: Path) -> Path:
    """Time both as whole commands with their defaults, and return the model's file."""
    known, new = written(training, langs, scratch / "known.jsonl"), written(held_out, langs, scratch / "new.jsonl")
    model, rows = scratch / f"{langs}.model", scratch / f"{langs}.csv"
    fitting, megabytes = run_measured([*WIKIMATCH, "fit", known, "-o", model])
    backwards = ",".join(reversed(langs.split(",")))
    matching, _ = run_measured([*WIKIMATCH, "match", model, new, new, "--langs", backwards, "-o", rows])
    with rows.open(encoding="utf-8-sig") as stream:
        n_right = sum(row["query"] == row["candidate"] for row in csv.DictReader(stream) if row["rank"] == "1")
    print(
        f"{langs}: fit on {len(training[0]):,} pairs {fitting:.1f} s, {megabytes:,.0f} MB, a file of "
        f"{model.stat().st_size / 1e6:.0f} MB; match {matching:.1f} s, P@1 {n_right / len(held_out[0]):.3f}",
        flush=True,
    )
    return model


def one_query(matcher: Matcher, queries: list[str], candidates: list[str], scratch: Path) -> None:
    matcher.index(candidates).save(scratch / "index")
    index, peer = Index.load(scratch / "index"), TfidfVectorizer(analyzer="char_wb", ngram_range=(3, 5))
    by_term = peer.fit_transform(candidates).T.tocsr()

    def peer_match(query: str) -> int:
        return (peer.transform([query]) @ by_term).argmax()

    ours = median(timed(partial(matcher.match, query, index))[0] for query in queries)
    theirs = median(timed(partial(peer_match, query))[0] for query in queries)
    print(
        f"One query against an index of {len(index):,} ({(scratch / 'index').stat().st_size / 1e6:.0f} MB): "
        f"{1000 * ours:.1f} ms, {ours / theirs:.1f} times scikit-learn's {1000 * theirs:.1f} ms"
    )


def speed() -> None:
    corpus = load_corpus(data_folder("wiki-leads-en-ko-sk-vi") / "docs.jsonl.xz")
    ids = in_hash_order(corpus.matched_ids(["ko", "vi"]))
    korean_training, korean_held_out = (
        [[corpus.in_lang(lang)[identifier].text or "" for identifier in part] for lang in ("ko", "vi")]
        for part in (ids[1500:], ids[:1000])
    )
    training, held_out, _ = split(ROWS[0])
    with TemporaryDirectory() as folder:
        model = fit_and_match("en,fr", training, held_out, Path(folder))
        one_query(Matcher.load(model), held_out[1][:200], held_out[0] + training[0], Path(folder))
        fit_and_match("ko,vi", korean_training, korean_held_out, Path(folder))


if __name__ == "__main__":
    for part in (accuracy, rivals, calibration, speed):
        if part.__name__ in sys.argv[1:] or not sys.argv[1:]:
            part()
