"""`group` beside separate runs of `align` against English, under random ids.

Arguments name corpora or parts: `accuracy`, `gaps` (a third of the English documents are removed) and `time`.
"""

import sys
import warnings
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from itertools import combinations
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.data import data_folder
from benchmarks.measure import WIKIMATCH, run_measured
from benchmarks.sites import hashed
from wikimatch import Document, Matcher, load_corpus
from wikimatch.corpus.readers.jsonl import write_documents

CORPORA = {
    "jsinfo-en-fr-fa": None,
    "opensource-guide": None,
    "cncf-glossary": None,
    "tldr-pages": ["en", "fr", "fa", "es", "zh"],
    "stories-african": None,
    "gnome-help": None,
}
_TIMED = ["opensource-guide", "cncf-glossary", "gnome-help"]

Collections = dict[str, list[Document]]
Pair = tuple[tuple[str, str], tuple[str, str]]


def disguised(name: str, *, has_gaps: bool = False) -> tuple[Collections, dict[str, str]]:
    """Return each language's documents under random ids, and the true id of each."""
    corpus = load_corpus(data_folder(name) / "docs.jsonl.xz")
    collections: Collections = {}
    true_ids: dict[str, str] = {}
    for lang in CORPORA[name] or corpus.langs:
        documents = list(corpus.in_lang(lang).values())
        if has_gaps and lang == "en":
            documents = [document for document in documents if int(hashed("gap", document.id), 16) % 3]
        true_ids |= {hashed(lang, document.id): document.id for document in documents}
        collections[lang] = [
            Document(
                hashed(lang, document.id),
                lang,
                document.text,
                title=document.title,
                links=document.links and [hashed(lang, link) for link in document.links],
            )
            for document in documents
        ]
    return collections, true_ids


def pairs_within(groups: Iterable[Mapping[str, str]]) -> set[Pair]:
    return {pair for group in groups for pair in combinations(sorted(group.items()), 2)}


def true_pairs(collections: Collections, true_ids: Mapping[str, str]) -> set[Pair]:
    groups: dict[str, dict[str, str]] = {}
    for lang, documents in collections.items():
        for document in documents:
            groups.setdefault(true_ids[document.id], {})[lang] = document.id
    return pairs_within(groups.values())


def joined_through_english(collections: Collections) -> set[Pair]:
    groups: dict[str, dict[str, str]] = {}
    for lang in sorted(set(collections) - {"en"}):
        for pair in Matcher().align(collections["en"], collections[lang], langs=["en", lang]):
            groups.setdefault(pair.left, {"en": pair.left})[lang] = pair.right
    return pairs_within(groups.values())


def with_english(pairs: Iterable[Pair]) -> Counter[str]:
    """Count each language's pairs with English."""
    return Counter(b if a == "en" else a for (a, _), (b, _) in pairs if "en" in (a, b))


def figures(found: set[Pair], wanted: set[Pair]) -> str:
    return f"{len(found & wanted) / max(len(found), 1):.3f}, {len(found & wanted) / len(wanted):.3f}"


def accuracy(name: str, *, has_gaps: bool) -> None:
    collections, true_ids = disguised(name, has_gaps=has_gaps)
    wanted = true_pairs(collections, true_ids)
    grouping = Matcher().group(collections, source="en")
    grouped, joined = pairs_within(group.ids for group in grouping), joined_through_english(collections)
    n_wanted, by_group, by_align = (with_english(pairs & wanted) for pairs in (wanted, grouped, joined))
    changes = {lang: (by_group[lang] - by_align[lang]) / count for lang, count in n_wanted.items()}
    worst = min(sorted(changes), key=changes.__getitem__)
    without_english = pairs_within(group.ids for group in grouping if "en" not in group.ids)
    print(
        f"| {name}{', with gaps' * has_gaps} | {len(collections)} | {figures(grouped, wanted)} "
        f"| {figures(joined, wanted)} | {changes[worst]:+.3f} ({worst}) "
        f"| {len(without_english & wanted):,} of {len(without_english):,} |",
        flush=True,
    )


def seconds_for(command: str, paths: Sequence[Path]) -> float:
    output = paths[0].with_name("out.csv")
    return run_measured([*WIKIMATCH, command, *paths, "-o", output, "--force"])[0]


def time(name: str) -> None:
    """English and the nine largest other languages."""
    collections, _ = disguised(name)
    langs = sorted(collections, key=lambda lang: (lang != "en", -len(collections[lang])))[:10]
    with TemporaryDirectory() as scratch:
        paths = [Path(scratch, f"{lang}.jsonl") for lang in langs]
        for lang, path in zip(langs, paths, strict=True):
            write_documents(collections[lang], path)
        separate = [seconds_for("align", [paths[0], path]) for path in paths[1:]]
        together = seconds_for("group", paths)
    one_pair = sum(separate) / len(separate)
    print(f"{name}: {together:.1f} s, {together / one_pair:.1f} times one pair. Nine runs: {sum(separate):.1f} s.")


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    asked = set(sys.argv[1:])
    parts = asked & {"accuracy", "gaps", "time"} or {"accuracy", "gaps", "time"}
    print("| Corpus | Languages | group | align, joined | Worst change in recall | Right pairs with no English |")
    for corpus_name in [name for name in CORPORA if name in asked] or CORPORA:
        if "accuracy" in parts:
            accuracy(corpus_name, has_gaps=False)
        if "gaps" in parts:
            accuracy(corpus_name, has_gaps=True)
        if "time" in parts and corpus_name in _TIMED:
            time(corpus_name)
