"""Whole `align` commands, beside the release that WIKIMATCH_RELEASE points to, and at the size of a Wikipedia.

Arguments name parts: `release`, `large`, `million` and `cluster`. The inputs are kept in build/align-speed.
"""

import csv
import os
import subprocess
import sys
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from functools import cache
from itertools import chain
from pathlib import Path
from random import Random
from subprocess import DEVNULL
from threading import Timer

import numpy as np
from distributed import Client

from benchmarks.data import in_hash_order
from benchmarks.generated import generated_like
from benchmarks.heaps import corpus_named
from benchmarks.measure import WIKIMATCH, run_measured
from benchmarks.sites import hashed
from tests.wikis.mediawiki import free_port
from wikimatch import Document
from wikimatch.corpus.readers.jsonl import write_documents
from wikimatch.stats.pairing import Pairs, at_precision

FOLDER = Path(__file__).parents[1] / "build" / "align-speed"
LEADS = "wiki-leads-en-fr"
_PRECISIONS = 0.95, 0.8, 0.3
_SECONDS_BEFORE_KILL = 80
_N_TURNS = 3


def disguised(corpus: str, lang: str, ids: Iterable[str]) -> Iterator[Document]:
    """Yield the documents as bare texts. An id begins with what the two sides share, which `align` never reads."""
    documents = corpus_named(corpus).in_lang(lang)
    for identifier in ids:
        yield Document(f"{hashed(identifier)}-{lang}", lang, documents[identifier].text)


def written(name: str, lang: str, documents: Iterable[Document]) -> Path:
    path = FOLDER / name / f"{lang}.jsonl"
    if not path.exists():
        path.parent.mkdir(parents=True, exist_ok=True)
        listed = list(documents)
        Random(lang).shuffle(listed)
        write_documents(listed, path)
    return path


@cache
def lead_ids() -> list[str]:
    return in_hash_order(corpus_named(LEADS).matched_ids(["en", "fr"]))


def leads(size: int) -> list[Path]:
    """Half of each side has a partner."""
    ids = lead_ids()
    sides = {"en": ids[:size], "fr": ids[: size // 2] + ids[size : size + size // 2]}
    return [written(f"leads-{size}", lang, disguised(LEADS, lang, own)) for lang, own in sides.items()]


def archwiki() -> list[Path]:
    corpus = corpus_named("archwiki")
    return [written("archwiki", lang, disguised("archwiki", lang, corpus.in_lang(lang))) for lang in ("en", "ru")]


def hidden(sizes: Sequence[int], n_pairs: int) -> list[Path]:
    """Real pairs of leads among documents that are generated from other leads, and from different ones a side."""
    paired, spare = lead_ids()[:n_pairs], lead_ids()[4000:]
    paths = []
    for side, (lang, size) in enumerate(zip(("en", "fr"), sizes, strict=True)):
        models = [document.text or "" for document in disguised(LEADS, lang, spare[side::2])]
        documents = chain(disguised(LEADS, lang, paired), generated_like(models, size - n_pairs, lang, seed=side + 1))
        paths.append(written(f"hidden-{sizes[0]}-{sizes[1]}", lang, documents))
    return paths


def aligned(
    command: Sequence[object], paths: Sequence[Path], *more: object
) -> tuple[float, float, set[tuple[str, str]]]:
    """Return the seconds and the megabytes of a command, and its pairs."""
    output = paths[0].with_name("pairs.csv")
    seconds, megabytes = run_measured([*command, "align", *paths, "-o", output, "--force", *more])
    with output.open(encoding="utf-8-sig", newline="") as stream:
        return seconds, megabytes, {(row["left"], row["right"]) for row in csv.DictReader(stream)}


def n_right(pairs: Iterable[tuple[str, str]]) -> int:
    return sum(left.partition("-")[0] == right.partition("-")[0] != "generated" for left, right in pairs)


def release_command() -> list[str]:
    checkout = os.environ.get("WIKIMATCH_RELEASE") or sys.exit("Point WIKIMATCH_RELEASE at a checkout of 0.1.0.")
    launcher = f"import sys; sys.path.insert(0, {checkout!r}); from wikimatch.cli.app import main; main()"
    return [sys.executable, "-c", launcher]


def release() -> None:
    """Report the median run of each version. They take turns, so that a slow spell of the machine affects both."""
    commands = release_command(), WIKIMATCH
    for command in commands:
        # This fills the cache of compiled code.
        aligned(command, leads(30))
    for name, paths in (("30 leads", leads(30)), ("archwiki", archwiki()), ("5,000 leads", leads(5000))):
        turns = [[aligned(command, paths) for command in commands] for _ in range(_N_TURNS)]
        cells = []
        for runs in zip(*turns, strict=True):
            seconds, megabytes, pairs = sorted(runs)[_N_TURNS // 2]
            cells.append(f"{seconds:.2f} s, {megabytes:,.0f} MB, {n_right(pairs):,} of {len(pairs):,} right")
        print(f"| {name} | {' | '.join(cells)} |", flush=True)


def report_hidden(sizes: Sequence[int], n_pairs: int) -> None:
    """One run at the lowest precision gives the pairs of the others too, since they are its likeliest."""
    paths = hidden(sizes, n_pairs)
    seconds, megabytes, _ = aligned(WIKIMATCH, paths, "--precision", min(_PRECISIONS))
    with paths[0].with_name("pairs.csv").open(encoding="utf-8-sig", newline="") as stream:
        rows = list(csv.DictReader(stream))
    places = np.arange(len(rows))
    found = Pairs(places, places, np.array([float(row["probability"]) for row in rows]))
    cells = []
    for precision in _PRECISIONS:
        pairs = [(rows[place]["left"], rows[place]["right"]) for place in at_precision(found, precision).left]
        cells.append(f"{n_right(pairs) / len(pairs):.3f}, {n_right(pairs) / n_pairs:.3f}" if pairs else "none")
    print(
        f"| {sizes[0]:,} and {sizes[1]:,} | {seconds:.0f} s | {megabytes:,.0f} MB | {' | '.join(cells)} |", flush=True
    )


def large() -> None:
    for size in (10_000, 100_000):
        report_hidden([size, size], 4000)


def million() -> None:
    report_hidden([1_000_000, 20_000], 1000)


def cluster() -> None:
    """Each worker has one core. The command shares the cores with them."""
    paths, results = hidden([100_000, 100_000], 4000), []
    for name, n_workers, kills_one in (("One worker", 1, False), ("Two", 2, False), ("Two, one killed", 2, True)):
        with dask_cluster(n_workers, kills_one=kills_one) as address:
            seconds, _, pairs = aligned(WIKIMATCH, paths, "--scheduler", address)
        results.append(pairs)
        print(f"| {name} | {seconds:.0f} s | {len(pairs):,} pairs, {len(pairs ^ results[0])} differ |", flush=True)


@contextmanager
def dask_cluster(n_workers: int, *, kills_one: bool) -> Iterator[str]:
    """Yield the address of a cluster on loopback. With `kills_one`, a worker is killed in mid-run, and replaced."""
    address = f"tcp://127.0.0.1:{free_port()}"
    local = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]
    dask = [sys.executable, "-m", "dask"]
    processes = [subprocess.Popen([*dask, "scheduler", "--port", address.rpartition(":")[2], *local], stderr=DEVNULL)]

    def start_worker(core: int) -> None:
        options = ["--nthreads", "1", "--no-nanny", "--memory-limit", "0"]
        command = ["taskset", "--cpu-list", str(core), *dask, "worker", address, *options, *local]
        processes.append(subprocess.Popen(command, stderr=DEVNULL))

    def replace_first_worker() -> None:
        processes[1].kill()
        start_worker(0)

    killer = Timer(_SECONDS_BEFORE_KILL, replace_first_worker)
    try:
        for core in range(n_workers):
            start_worker(core)
        with Client(address, timeout=60, set_as_default=False) as client:
            client.wait_for_workers(n_workers, timeout=60)
        if kills_one:
            killer.start()
        yield address
    finally:
        killer.cancel()
        for process in processes:
            process.kill()


if __name__ == "__main__":
    for part in (release, large, million, cluster):
        if part.__name__ in sys.argv[1:] or not sys.argv[1:]:
            part()
