"""The sentence aligner, through the command line, against gold alignments.

Arguments name parts: `gold`, `partial`, `speed` and `leads`. Add `dev` for the development splits, `none` for no
dictionary, `labse` or `minilm` for an encoder, and the names of sets to run only those. `speed` needs the path of
another checkout in WIKIMATCH_RELEASE, to compare with.
"""

import json
import lzma
import os
import sys
from collections.abc import Sequence
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple

import numpy as np

from benchmarks.data import ENCODER, data_folder
from benchmarks.heaps import corpus_named
from benchmarks.measure import WIKIMATCH, run_measured
from wikimatch import Matcher

Link = tuple[tuple[int, ...], tuple[int, ...]]

SETS = {"textberg": "align-textberg-de-fr", "parice": "align-parice-en-is", "mac": "align-mac-zh-en"}
BOOKS = "align-hunalign-hu-ro-en"
_ENCODERS = {"labse": "sentence-transformers/LaBSE", "minilm": ENCODER}


class Gold(NamedTuple):
    """Two documents as lists of sentences, and the right links between their positions."""

    langs: tuple[str, str]
    sides: tuple[list[str], list[str]]
    links: list[Link]

    def without(self, side: int, first: int, end: int) -> "Gold":
        """Return the pair with some sentences of one side cut out. Their partners are left alone."""
        n_cut = end - first
        links: list[Link] = []
        for link in self.links:
            kept = tuple(place - n_cut * (place >= end) for place in link[side] if not first <= place < end)
            others = [link[1 - side]] if kept else [(place,) for place in link[1 - side]]
            links += [(kept, other) if side == 0 else (other, kept) for other in others]
        sides = list(self.sides)
        sides[side] = sides[side][:first] + sides[side][end:]
        return Gold(self.langs, (sides[0], sides[1]), links)


def gold_pairs(corpus: str, split: str) -> list[Gold]:
    with lzma.open(data_folder(corpus) / "pairs.jsonl.xz", "rt", encoding="utf-8") as lines:
        records = [record for record in map(json.loads, lines) if record["split"] == split]
    return [
        Gold(
            (record["src_lang"], record["tgt_lang"]),
            (record["src"], record["tgt"]),
            [(tuple(left), tuple(right)) for left, right in record["gold"]],
        )
        for record in records
    ]


def aligned(pairs: Sequence[Gold], options: Sequence[str] = ()) -> tuple[list[dict[str, Any]], float, float]:
    """Return the rows of all the sentences, and the command's seconds and megabytes. It pairs the documents too."""
    with TemporaryDirectory() as scratch:
        folders = _written(pairs, Path(scratch))
        output = Path(scratch, "rows.jsonl")
        arguments = ["--lines", "sentences", "--all-sentences", "--sentences", output, *options]
        seconds, megabytes = run_measured([*WIKIMATCH, "align", *folders, *arguments])
        return list(map(json.loads, output.read_text(encoding="utf-8").split("\n")[:-1])), seconds, megabytes


def _written(pairs: Sequence[Gold], scratch: Path) -> list[Path]:
    folders = [scratch / lang for lang in pairs[0].langs]
    for side, folder in enumerate(folders):
        folder.mkdir()
        for number, pair in enumerate(pairs):
            (folder / f"{number}.txt").write_text("\n".join(pair.sides[side]) + "\n", encoding="utf-8")
    return folders


def figures(pairs: Sequence[Gold], rows: Sequence[dict[str, Any]]) -> str:
    """Return the strict F1 as Vecalign's scorer has it, and three figures for the rows that are written by default."""
    gold = {(str(number), *link) for number, pair in enumerate(pairs) for link in pair.links}
    linked = {(name, i, j) for name, left, right in gold for i in left for j in right}

    def link_of(row: dict[str, Any]) -> tuple[Any, ...]:
        name = row["left"] if row["left"] == row["right"] else None
        return name, tuple(row["left_sentences"]), tuple(row["right_sentences"])

    found = list(map(link_of, rows))
    two_sided = {link for link in gold if link[1] and link[2]}
    precision = np.mean([link in gold for link in found])
    recall = len(two_sided.intersection(found)) / len(two_sided)
    kept = [row for row in rows if row["status"] == "paired"]
    overlap = [any((name, i, j) in linked for i in left for j in right) for name, left, right in map(link_of, kept)]
    exact = np.mean([link_of(row) in gold for row in kept])
    return (
        f"{2 * precision * recall / (precision + recall):.3f} | {len(kept):,} of {len(two_sided):,} "
        f"| {np.mean(overlap):.3f} | {exact:.3f} | {np.mean([row['score'] for row in kept]):.3f}"
    )


def speed() -> None:
    [book] = gold_pairs(BOOKS, "1984.hu")
    rows, seconds, megabytes = aligned([book])
    print(f"| 1984 | {figures([book], rows)} | {seconds:.1f} s, {megabytes:.0f} MB |", flush=True)
    long_book = Gold(book.langs, (book.sides[0] * 10, book.sides[1] * 10), [])
    _, long_seconds, megabytes = aligned([long_book])
    print(f"Ten times the length: {long_seconds / seconds:.1f} times as long, {megabytes:.0f} MB", flush=True)
    if release := os.environ.get("WIKIMATCH_RELEASE"):
        with TemporaryDirectory() as scratch:
            folders = _written([book], Path(scratch))
            Path(scratch, "pair.csv").write_text("left,right,decision\n0,0,accepted\n", encoding="utf-8")
            options = ["--pairs", Path(scratch, "pair.csv"), "--sentences", Path(scratch, "rows.jsonl"), "--force"]
            command = ["env", "-C", release, *WIKIMATCH, "align", *folders, *options]
            run_measured(command)  # The first run compiles.
            release_seconds, megabytes = run_measured(command)
        print(
            f"The release: {release_seconds:.1f} s, {release_seconds / seconds:.1f} times as long, {megabytes:.0f} MB"
        )


def leads() -> None:
    """Print a sample of the rows from held-out leads, which were written independently, for a reader to judge."""
    corpus = corpus_named("wiki-leads-en-fr")
    ids = (data_folder("wiki-leads-en-fr") / "holdout.txt").read_text(encoding="utf-8").splitlines()[:300]
    sides = [{key: corpus.in_lang(lang)[key].text for key in ids} for lang in ("en", "fr")]
    rows = Matcher().align(*sides, langs="en,fr").sentence_pairs()
    print(f"{len(rows):,} rows from 300 pairs of leads")
    for number in np.random.default_rng(0).permutation(len(rows))[:50]:
        print(f"{rows[number].score:.2f} {rows[number].left_text}\n     {rows[number].right_text}")


def main(arguments: set[str]) -> None:
    parts = arguments & {"gold", "partial", "speed", "leads"} or {"gold", "partial"}
    options = ["--dictionary", "none"] if "none" in arguments else []
    for name in arguments & _ENCODERS.keys():
        options += ["--encoder", _ENCODERS[name]]
    tasks = {}
    if "gold" in parts:
        split = "dev" if "dev" in arguments else "test"
        tasks = {
            name: gold_pairs(corpus, split)
            for name, corpus in SETS.items()
            if name in (arguments & SETS.keys() or SETS)
        }
    if "partial" in parts:
        tasks["1984 less 2,000"] = [gold_pairs(BOOKS, "1984.hu")[0].without(0, 2000, 4000)]
    print("| Set | Strict F1 | Rows by default | Of which overlap | Exact | Mean score | Time |")
    for name, pairs in tasks.items():
        if pairs:
            rows, seconds, _ = aligned(pairs, options)
            print(f"| {name} | {figures(pairs, rows)} | {seconds:.1f} s |", flush=True)
    if "speed" in parts:
        speed()
    if "leads" in parts:
        leads()


if __name__ == "__main__":
    main(set(sys.argv[1:]))
