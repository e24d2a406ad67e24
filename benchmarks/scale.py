"""The figures of large corpora. Name parts to run only those: large align million losses solver."""

import csv
import sys
from collections.abc import Sequence
from itertools import chain
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory
from unittest.mock import patch

import numpy as np

from benchmarks.generated import LANGS, generated_like, generated_pairs
from benchmarks.matching import LEADS, ROWS, fitted, split
from benchmarks.measure import WIKIMATCH, run_measured, timed
from benchmarks.speed import solver_against_smacof
from wikimatch import Document, Matcher, evaluate_rank
from wikimatch.corpus.readers.jsonl import write_documents
from wikimatch.embedding.stress import stress_and_gradient
from wikimatch.matching.methods import LANDMARKS
from wikimatch.runtime.parallel import one_thread

LARGE = 100_000


def large() -> None:
    with TemporaryDirectory() as scratch:
        corpus, model = Path(scratch, "corpus.jsonl"), Path(scratch, "model")
        for n in (LARGE // 10, LARGE):
            write_documents(generated_pairs(n, seed=0), corpus)
            seconds, megabytes = run_measured([*WIKIMATCH, "fit", corpus, "-o", model, "--force"])
            used = Matcher.load(model).models_[0].pairs
            print(f"fit, {used:,} of {n:,} generated pairs: {seconds:.0f} s, {megabytes:,.0f} MB", flush=True)


def align() -> None:
    with TemporaryDirectory() as scratch:
        corpus, model, pairs = (Path(scratch, name) for name in ("corpus.jsonl", "model", "pairs.csv"))
        write_documents(generated_pairs(5000, seed=0), corpus)
        run_measured([*WIKIMATCH, "fit", corpus, "-o", model])
        write_documents(generated_pairs(LARGE, seed=1), corpus)
        command = ["align", corpus, corpus, "--langs", ",".join(LANGS), "--model", model, "-o", pairs]
        print(f"align, {LARGE:,} a side: {measured_alignment(command, pairs)}", flush=True)


def million() -> None:
    """The 1,000 held-out leads hide among generated queries and candidates."""
    training, held_out, _ = split(ROWS[0])
    with TemporaryDirectory() as scratch:
        candidates, queries, model, index, rows = (
            Path(scratch, name) for name in ("en.jsonl", "fr.jsonl", "model", "en.index", "rows.csv")
        )
        fitted(LEADS, training).save(model)
        for side, (path, n) in enumerate([(candidates, 10 * LARGE), (queries, LARGE // 10)]):
            real = [Document(f"real-{at}", path.stem, text) for at, text in enumerate(held_out[side])]
            write_documents(chain(generated_like(training[side], n - len(real), path.stem), real), path)
        for command in (["index", model, candidates, "-o", index], ["match", model, queries, index, "-o", rows]):
            seconds, megabytes = run_measured([*WIKIMATCH, *command])
            print(f"{command[0]}: {seconds:.0f} s, {megabytes:,.0f} MB", flush=True)
        with rows.open(encoding="utf-8-sig") as stream:
            found = [row["rank"] for row in csv.DictReader(stream) if "real" in row["query"] == row["candidate"]]
        print(
            f"The index has {index.stat().st_size / 1e6:,.0f} MB. Among {10 * LARGE:,} candidates, "
            f"{found.count('1')} of the {len(held_out[0]):,} real leads rank first, and {len(found)} in the first five"
        )


def measured_alignment(command: Sequence[object], pairs: Path) -> str:
    seconds, megabytes = run_measured([*WIKIMATCH, *command])
    with pairs.open(encoding="utf-8-sig") as rows:
        right = [row["left"] == row["right"] for row in csv.DictReader(rows)]
    return f"{seconds:.0f} s, {megabytes:,.0f} MB; {sum(right):,} of {len(right):,} right"


def losses() -> None:
    for landmarks in (None, LANDMARKS):
        report = evaluate_rank(LEADS.corpus(), holdout=LEADS.holdout(), methods="jofc,auto", landmarks=landmarks)
        print(
            f"P@1 from {report.setup.train:,} pairs:", {each.method: each.p_at_1 for each in report.results}, flush=True
        )
    training, held_out, _ = split(ROWS[0])
    matcher = fitted(LEADS, training)
    # The training documents make the crowd in which a shortlist can lose a match.
    queries, candidates = held_out[1], held_out[0] + training[0]
    in_full = {each.query for each in matcher.match(queries, candidates, top=1) if each.query == each.candidate}
    with patch("wikimatch.matching.search.MAX_CANDIDATES_SCORED_IN_FULL", 0):
        shortlisted = {each.query for each in matcher.match(queries, candidates, top=1) if each.query == each.candidate}
    print(
        f"Of {len(queries):,} queries among {len(candidates):,} candidates, {len(in_full):,} find their match in full, "
        f"{len(shortlisted):,} from a shortlist, and {len(in_full - shortlisted)} lose it"
    )


def solver() -> None:
    solver_against_smacof()
    n, m, random = 2896, 25, np.random.default_rng(0)
    square, points = random.random((n, n), np.float32), random.normal(size=(n, m))
    peak = 2 * n**3 / min(timed(lambda: square @ square)[0] for _ in range(3))
    with one_thread():
        seconds = median(timed(lambda: stress_and_gradient(points, square))[0] for _ in range(100))
    rate = 3 * (m + 2) * n**2 / seconds  # three products over the upper triangle
    print(
        f"The stress kernel: {1000 * seconds:.1f} ms, "
        f"{rate / 1e9:.0f} GFLOP/s, {rate / peak:.0%} of GEMM's {peak / 1e9:.0f}"
    )


if __name__ == "__main__":
    for part in (large, align, million, losses, solver):
        if part.__name__ in sys.argv[1:] or not sys.argv[1:]:
            part()
