"""This checkout beside the released commit, in one run. Name parts to run only those: accuracy korean speed rank.

Both run as whole commands, on text alone. `accuracy` uses no dictionary.
"""

import csv
import json
import subprocess
import sys
import tarfile
from collections.abc import Sequence
from functools import partial
from io import BytesIO
from pathlib import Path
from statistics import mean, median
from tempfile import TemporaryDirectory

from sklearn.feature_extraction.text import TfidfVectorizer

from benchmarks.data import DATA, Task, data_folder, in_hash_order
from benchmarks.matching import HANDBOOK, ROWS, Texts, split
from benchmarks.measure import run_measured, timed
from wikimatch import Document, Index, Matcher, load_corpus
from wikimatch.corpus.readers.jsonl import write_documents

RELEASED = "ee860cd"
ROOT = Path(__file__).parents[1]
_ACCURACY = """
import inspect, json, sys
from wikimatch import Matcher
langs, jobs = json.load(open(sys.argv[1]))
options = {"dictionary": "none"} if "dictionary" in inspect.signature(Matcher).parameters else {}
for seed, (training, new) in enumerate(jobs):
    matches = Matcher(seed=seed, **options).fit(*training, langs=langs).match(new[1], new[0], top=1)
    print(sum(each.query == each.candidate for each in matches) / len(new[0]))
"""
_ONE_QUERY = """
import sys, time
from wikimatch import Matcher, load_corpus
matcher, corpus = Matcher.load(sys.argv[1]), load_corpus(sys.argv[2])
for query in list(corpus.in_lang("fr").values())[:2]:
    start = time.perf_counter()
    matcher.match(query, list(corpus.in_lang("en").values()))
print(time.perf_counter() - start)
"""


def python_in(tree: Path) -> list[object]:
    return ["env", f"PYTHONPATH={tree}", sys.executable, "-P"]


def printed(tree: Path, program: str, *arguments: object) -> list[float]:
    output = subprocess.check_output(list(map(str, [*python_in(tree), "-c", program, *arguments])), text=True)
    return list(map(float, output.split()))


def written(texts: Texts, langs: str, path: Path) -> Path:
    sides = zip(langs.split(","), texts, strict=True)
    write_documents((Document(str(at), lang, text) for lang, side in sides for at, text in enumerate(side)), path)
    return path


def accuracy(trees: dict[str, Path], scratch: Path) -> None:
    for task in [*ROWS, Task(HANDBOOK.name, HANDBOOK.langs, train=60)]:
        jobs = [split(task, seed)[:2] for seed in range(3)]
        (scratch / "jobs").write_text(json.dumps([task.langs, jobs]))
        figures = [f"{name} {mean(printed(tree, _ACCURACY, scratch / 'jobs')):.4f}" for name, tree in trees.items()]
        print(f"P@1 over three seeds, {task.name} ({len(jobs[0][0][0]):,}): {', '.join(figures)}", flush=True)


def fit_and_match(trees: dict[str, Path], scratch: Path, langs: str, training: Texts, new: Texts) -> None:
    known, held_out = written(training, langs, scratch / "known.jsonl"), written(new, langs, scratch / "new.jsonl")
    for name, tree in trees.items():
        command, model, rows = [*python_in(tree), "-m", "wikimatch"], scratch / name, scratch / "rows.csv"
        fitting, megabytes = run_measured([*command, "fit", known, "-o", model, "--force"])
        match = [*command, "match", model, held_out, held_out, "--langs", ",".join(langs.split(",")[::-1])]
        matching = median(run_measured([*match, "-o", rows, "--force"])[0] for _ in range(3 if langs == "en,fr" else 1))
        with rows.open(encoding="utf-8-sig") as stream:
            right = sum(row["query"] == row["candidate"] for row in csv.DictReader(stream) if row["rank"] == "1")
        print(
            f"{name}, {langs}: fit on {len(training[0]):,} pairs {fitting:.1f} s, {megabytes:,.0f} MB, a file of "
            f"{model.stat().st_size / 1e6:.0f} MB; match {matching:.2f} s, P@1 {right / len(new[0]):.3f}",
            flush=True,
        )


def korean(trees: dict[str, Path], scratch: Path) -> None:
    corpus = load_corpus(data_folder("wiki-leads-en-ko-sk-vi") / "docs.jsonl.xz")
    ids = in_hash_order(corpus.matched_ids(["ko", "vi"]))
    training, new = (
        [[corpus.in_lang(lang)[each].text or "" for each in part] for lang in ("ko", "vi")]
        for part in (ids[1500:], ids[:1000])
    )
    fit_and_match(trees, scratch, "ko,vi", training, new)


def speed(trees: dict[str, Path], scratch: Path) -> None:
    training, new, _ = split(ROWS[0])
    fit_and_match(trees, scratch, "en,fr", training, new)
    candidates, queries, matcher = new[0] + training[0], new[1][:200], Matcher.load(scratch / "now")
    matcher.index(candidates).save(scratch / "index")
    index, peer = Index.load(scratch / "index"), TfidfVectorizer(analyzer="char_wb", ngram_range=(3, 5))
    by_term = peer.fit_transform(candidates).T.tocsr()
    ours = [timed(partial(matcher.match, query, index)) for query in queries]
    theirs = median(
        timed(partial(lambda text: (peer.transform([text]) @ by_term).argmax(), query))[0] for query in queries
    )
    same = [row.candidate for _, rows in ours for row in rows] == [
        row.candidate for row in matcher.match(queries, candidates)
    ]
    seconds = median(each for each, _ in ours)
    print(
        f"One query against an index of {len(index):,} ({(scratch / 'index').stat().st_size / 1e6:.0f} MB): "
        f"{1000 * seconds:.1f} ms, {seconds / theirs:.1f} times scikit-learn's {1000 * theirs:.1f} ms. "
        f"Same answers: {same}"
    )
    [seconds] = printed(trees["released"], _ONE_QUERY, scratch / "released", DATA / ROWS[0].name / "docs.jsonl.xz")
    print(f"released, with no index: {seconds:.2f} s")


def rank(trees: dict[str, Path], _: Path) -> None:
    for job in ("rank", "test"):
        for name, tree in trees.items():
            runs = [run_measured([*python_in(tree), "-m", "wikimatch", job, "--m", "25"]) for _ in range(3)]
            seconds, megabytes = sorted(runs)[1]
            print(f"{name}, {job} --m 25, median of 3: {seconds:.1f} s, {megabytes:,.0f} MB", flush=True)


def main(parts: Sequence[str]) -> None:
    with TemporaryDirectory() as folder:
        scratch, trees = Path(folder), {"released": Path(folder, "tree"), "now": ROOT}
        archive = subprocess.check_output(["git", "archive", RELEASED, "wikimatch", "corpora"], cwd=ROOT)
        with tarfile.open(fileobj=BytesIO(archive)) as files:
            files.extractall(trees["released"], filter="data")
        for tree in trees.values():  # numba compiles on the first run
            run_measured([*python_in(tree), "-m", "wikimatch", "align", *[HANDBOOK.name] * 2, "--langs", "en,fr"])
            run_measured([*python_in(tree), "-m", "wikimatch", "rank", HANDBOOK.name, "--langs", "en,fr"])
        for part in (accuracy, korean, speed, rank):
            if part.__name__ in parts or not parts:
                part(trees, scratch)


if __name__ == "__main__":
    main(sys.argv[1:])
