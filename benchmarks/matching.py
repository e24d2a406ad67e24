"""`auto` beside its rivals. Name parts to run only those: accuracy rivals calibration speed."""

import sys
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np

from benchmarks.data import ENCODER, TASKS, Task, data_folder
from benchmarks.measure import WIKIMATCH, run_measured, timed
from benchmarks.rivals import p_at_1, rival_accuracies
from wikimatch import Matcher, evaluate_rank
from wikimatch.corpus.collections import as_collection
from wikimatch.corpus.readers.jsonl import write_documents
from wikimatch.features.text import TextCondition
from wikimatch.matching.scorer import CSLS_NEIGHBOURS, hubness
from wikimatch.report.tables import with_interval
from wikimatch.stats.order import shuffled
from wikimatch.stats.products import transposed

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


def best_ingredient(matcher: Matcher, held_out: Texts) -> str:
    """With or without its hubness correction, and picked knowing the answers."""
    model, accuracies = matcher.models_[0], {}
    sides = [TextCondition.of("", as_collection(texts, "").documents) for texts in held_out]
    for evidence in model.scorer.evidence:
        first, second = (evidence.vectors(side, k) for k, side in enumerate(sides))
        strengths = evidence.strength(evidence.similarities(second, transposed(first)))
        accuracies[evidence.name] = max(
            p_at_1(strengths - share * hubness(evidence, first, 1, CSLS_NEIGHBOURS)) for share in (0, 0.5)
        )
    name = max(accuracies, key=accuracies.__getitem__)
    return f"{accuracies[name]:.3f} ({name})"


def accuracy() -> None:
    for task in [*ROWS, Task(HANDBOOK.name, HANDBOOK.langs, train=60)]:
        training, held_out, _ = split(task)
        matcher = fitted(task, training)
        figures = f"auto {matched_first(matcher, held_out):.3f}, best ingredient {best_ingredient(matcher, held_out)}"
        print(f"{task.name} ({len(training[0]):,}): {figures}", flush=True)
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


def speed() -> None:
    from sentence_transformers import SentenceTransformer

    held_out = split(ROWS[0])[1]
    with TemporaryDirectory() as scratch:
        corpus, model = Path(scratch, "training.jsonl"), Path(scratch, "model")
        write_documents(LEADS.training_part(), corpus)
        run_measured([*WIKIMATCH, "fit", corpus, "-o", model, "--dictionary", "none"])
        loading, large = timed(lambda: Matcher.load(model))
    rival = SentenceTransformer(ENCODER).encode
    rival(["Warming up."])
    theirs = timed(lambda: rival(held_out[1]) @ rival(held_out[0]).T)[0]
    print(f"The encoder, loaded: {theirs:.1f} s. Loading the large model: {loading:.1f} s")
    for name, matcher in (("7,095", large), ("1,448", fitted(LEADS, split(LEADS)[0]))):
        first, later = (timed(lambda m=matcher: m.match(held_out[1], held_out[0]))[0] for _ in range(2))  # type: ignore[misc]
        print(
            f"match, model of {name} pairs: {later:.2f} s, {theirs / later:.1f} times as fast; "
            f"its first call {first:.2f} s"
        )


if __name__ == "__main__":
    for part in (accuracy, rivals, calibration, speed):
        if part.__name__ in sys.argv[1:] or not sys.argv[1:]:
            part()
