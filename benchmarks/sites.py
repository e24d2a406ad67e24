"""`align` on the raw HTML of LibreOffice's and GIMP's help, with a fifth of each side's pages removed.

Arguments name parts (`paths`, `mixed`, `sentences`, `news`), sites (`libreoffice`, `gimp`) and languages.
Add `unlinked` to ignore the links.
"""

import csv
import json
import lzma
import re
import shutil
import sys
from collections.abc import Iterator, Sequence
from functools import cache
from hashlib import sha256
from pathlib import Path
from random import Random
from tempfile import TemporaryDirectory

from selectolax.lexbor import LexborHTMLParser

from benchmarks.data import data_folder
from benchmarks.debian import libreoffice_help, unpacked
from benchmarks.measure import WIKIMATCH, run_measured
from wikimatch import Matcher
from wikimatch.corpus.readers.web_pages import page_contents
from wikimatch.sentences.splitting import joined, sentences_by_paragraph

SITES = {"libreoffice": ["fr", "ru", "ja"], "gimp": ["fr", "ru"]}


def root_of(site: str, lang: str) -> Path:
    if site == "gimp":
        return unpacked(f"gimp-help-{lang}") / "gimp" / "2.0" / "help" / lang
    return libreoffice_help("en-US" if lang == "en" else lang)


def hashed(*parts: str) -> str:
    return sha256(" ".join(parts).encode()).hexdigest()[:16]


@cache
def pages(site: str, lang: str) -> list[str]:
    names = (path.relative_to(root_of(site, lang)).as_posix() for path in root_of(site, lang).rglob("*.html"))
    return sorted(name for name in names if int(hashed(lang, name), 16) % 5)


@cache
def lines_of(site: str, lang: str, name: str) -> list[str]:
    """Without listings of code, which nobody translates."""
    path = root_of(site, lang) / name
    page = page_contents(path.read_text(encoding="utf-8") if path.exists() else "")
    return [line for line in page.text.split("\n\n") if line not in page.code]


def is_translated(site: str, lang: str, name: str) -> bool | None:
    """Under half of its characters are in lines that the English page has too. None for a page with no text."""
    english = {re.sub(r"\W", "", line) for line in lines_of(site, "en", name)}
    own = lines_of(site, lang, name)[2 * (site == "libreoffice") :]  # less the site's header
    return (
        2 * sum(len(line) for line in own if re.sub(r"\W", "", line) in english) < sum(map(len, own)) if own else None
    )


def rows_of(path: Path) -> list[dict[str, str]]:
    with path.open(encoding="utf-8-sig", newline="") as stream:
        return list(csv.DictReader(stream, delimiter="\t" if path.suffix == ".tsv" else ","))


def report(site: str, lang: str, pairs: Sequence[Sequence[tuple[str, str]]], seconds: float) -> None:
    """Each half of a pair is a language and a page."""
    translated = {name for name in pages(site, lang) if is_translated(site, lang, name)}
    right = {a[1] for a, b in pairs if (a[0], b[0]) == ("en", lang) and a[1] == b[1]}
    wanted = translated & set(pages(site, "en"))
    untranslated = {name for name in pages(site, lang) if is_translated(site, lang, name) is False}
    paired = {name for pair in pairs for own, name in pair if own == lang} & untranslated
    print(
        f"| {site} | {lang} | {len(right) / max(len(pairs), 1):.3f} "
        f"| {len(right & wanted) / len(wanted):.3f} of {len(wanted):,} "
        f"| {len(paired)} of {len(untranslated):,} | {seconds:.0f} s |",
        flush=True,
    )


def aligned(site: str, lang: str, *, is_mixed: bool, with_sentences: bool = False) -> None:
    with TemporaryDirectory() as scratch:
        folder, known = Path(scratch, "site"), {}
        for own in ["en", *(SITES[site] if is_mixed else [lang])]:
            for name in pages(site, own):
                target = folder / (f"{hashed(name, own)}.html" if is_mixed else f"{own}/{name}")
                target.parent.mkdir(parents=True, exist_ok=True)
                shutil.copy(root_of(site, own) / name, target)
                known[target.stem] = own, name
        output, memory = Path(scratch, "pairs.csv"), Path(scratch, "memory.tsv")
        more = ["--sentences", memory] * with_sentences + ["--ignore", "links"] * ("unlinked" in sys.argv)
        seconds, _ = run_measured([*WIKIMATCH, "align", folder, "--langs", f"en,{lang}", "-o", output, *more])
        sides = (("left", "en"), ("right", lang))
        pairs = [
            [known[row[side]] if is_mixed else (own, f"{row[side]}.html") for side, own in sides]
            for row in rows_of(output)
        ]
        report(site, lang, pairs, seconds)
        if with_sentences:
            found = [
                (f"{row['left']}.html", row["left_text"].lstrip("'"), row["right_text"].lstrip("'"))
                for row in rows_of(memory)
            ]
            judge(lang, found, {a[1]: [paragraphs(*each) for each in (a, b)] for a, b in pairs if a[1] == b[1]})


def paragraphs(lang: str, name: str) -> dict[str, list[str]]:
    """The sentences of each paragraph of a LibreOffice page that has an id."""
    page = LexborHTMLParser((root_of("libreoffice", lang) / name).read_text(encoding="utf-8"))
    shown = set(lines_of("libreoffice", lang, name))
    texts = {str(node.id): page_contents(node.html or "").text for node in page.css("[id^=par_id], [id^=hd_id]")}
    return {
        key: [each for own in sentences_by_paragraph(text, lang) for each in own]
        for key, text in texts.items()
        if text and shown.issuperset(text.split("\n\n"))
    }


def judge(lang: str, found: Sequence[tuple[str, str, str]], gold: dict[str, list[dict[str, list[str]]]]) -> None:
    """A pair is right if its halves lie in paragraphs with one id. One that lies in none with an id is not judged.

    To be found are the translated sentences of paragraphs that have equally many on both sides, each once.
    """
    verdicts = []
    for name, *texts in found:
        holders = [
            {key for key, own in side.items() if text.replace(" ", "") in "".join(own).replace(" ", "")}
            for side, text in zip(gold.get(name, [{}, {}]), texts, strict=True)
        ]
        if any(holders) or name not in gold:
            verdicts.append(bool(holders[0] & holders[1]))
    wanted = {pair for sides in gold.values() for pair in _sentence_pairs(*sides)}
    recall = len(wanted & {tuple(texts) for _, *texts in found}) / len(wanted)
    print(
        f"Sentences, {lang}: precision {sum(verdicts) / len(verdicts):.3f}, recall {recall:.3f} of {len(wanted):,}",
        flush=True,
    )


def _sentence_pairs(english: dict[str, list[str]], other: dict[str, list[str]]) -> Iterator[tuple[str, str]]:
    for key, own in english.items():
        if len(own) == len(other.get(key, ())):
            yield from (pair for pair in zip(own, other[key], strict=True) if pair[0] != pair[1] and "" not in pair)


def with_sentences_dropped(lang: str) -> None:
    """A tenth of each side's sentences go, from every third translated page. The pairs of pages are given."""
    names = [name for name in pages("libreoffice", lang) if is_translated("libreoffice", lang, name)][::3]
    gold, random = {name: [paragraphs(own, name) for own in ("en", lang)] for name in names}, Random(0)
    for side in (side for sides in gold.values() for side in sides):
        side.update({key: [each * (random.random() > 0.1) for each in own] for key, own in side.items()})
    texts = [
        {name: "\n\n".join(joined(list(filter(None, own))) for own in gold[name][k].values()) for name in names}
        for k in (0, 1)
    ]
    alignment = Matcher().align(*texts, langs=["en", lang], pairs=zip(names, names, strict=True))
    judge(lang, [(each.left, each.left_text, each.right_text) for each in alignment.sentence_pairs()], gold)


def news() -> None:
    with lzma.open(data_folder("news-sentences-en-si") / "pairs.jsonl.xz", "rt", encoding="utf-8") as stream:
        stories = list(map(json.loads, stream))
    texts = [["\n\n".join(story[lang]) for story in stories] for lang in ("en", "si")]
    found: list[list[Sequence[str]]] = [[] for _ in stories]
    for each in Matcher().align(*texts, langs="en,si", pairs=[(at, at) for at in range(len(stories))]).sentence_pairs():
        found[each.left].append(["".join(text.split()) for text in each[2:4]])

    def overlap(one: str, other: str) -> bool:
        return one in other or other in one

    hits = [
        any(overlap(a, "".join(story["en"][i].split())) and overlap(b, "".join(story["si"][j].split())) for a, b in own)
        for story, own in zip(stories, found, strict=True)
        for i, j in story["links"]
    ]
    print(f"News: {sum(hits) / len(hits):.3f} of {len(hits):,} links, in {sum(map(len, found)):,} pairs")


if __name__ == "__main__":
    asked = set(sys.argv[1:])
    parts = asked & {"paths", "mixed", "sentences", "news"} or {"paths", "mixed", "sentences", "news"}
    print("| Site | Language | Precision | Recall | Untranslated pages paired | Time |")
    for site in asked & set(SITES) or SITES:
        for lang in (each for each in SITES[site] if each in asked or not asked & set(SITES["libreoffice"])):
            if "paths" in parts:
                aligned(site, lang, is_mixed=False, with_sentences=site == "libreoffice")
            if "mixed" in parts:
                aligned(site, lang, is_mixed=True)
            if "sentences" in parts and site == "libreoffice":
                with_sentences_dropped(lang)
    if "news" in parts:
        news()
