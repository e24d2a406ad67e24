"""`status` on LibreOffice's help, after 400 of its English sentences are changed in four ways.

The arguments are a language and a seed. The memory of the untouched site is also read with translate-toolkit and
checked against the DTD of TMX 1.4, which comes from Debian's package of OmegaT. Add `flags` to print 50 of the flags
on the untouched site.
"""

import html
import re
import shutil
import sys
from collections import Counter, defaultdict
from collections.abc import Sequence
from itertools import chain
from pathlib import Path
from random import Random
from tempfile import TemporaryDirectory
from typing import NamedTuple
from zipfile import ZipFile

from lxml import etree  # type: ignore[import-untyped]
from translate.storage.tmx import tmxfile

from benchmarks.debian import libreoffice_help, unpacked
from benchmarks.measure import timed
from benchmarks.sites import root_of
from wikimatch import Matcher
from wikimatch.corpus.readers.web_pages import page_contents
from wikimatch.report.translation_memory import write_sentences
from wikimatch.sentences.passages import SOURCE_GONE, Passage
from wikimatch.sentences.splitting import sentences_by_paragraph
from wikimatch.status import Status, read_memory, status_of

KINDS = "number", "reworded", "added", "deleted"
CHANGES_OF_EACH_KIND = 100
FLAGS_PRINTED = 50
MIN_WORDS = 4
PARAGRAPH = re.compile(r'<p id="(par_id\w+)"[^>]*>(.*?)</p>', re.DOTALL)
NUMBER = re.compile(r"\b\d+\b")


class Place(NamedTuple):
    """An English sentence, with the id of its paragraph and the translation of that paragraph."""

    page: str
    paragraph: str
    sentence: str
    translated_paragraph: str


class Change(NamedTuple):
    """`text` is the sentence that was written at the place. It is empty for a deletion."""

    kind: str
    place: Place
    text: str


def sentences_of(text: str) -> list[str]:
    return list(chain.from_iterable(sentences_by_paragraph(text, "en")))


def translated_places(lang: str) -> list[Place]:
    """Return the English sentences that have a translation, and no markup within them."""
    english, other = libreoffice_help("en-US"), libreoffice_help(lang)
    places = []
    for path in sorted(english.rglob("*.html")):
        name = path.relative_to(english)
        if not (other / name).exists():
            continue
        translations = dict(PARAGRAPH.findall((other / name).read_text(encoding="utf-8")))
        source = path.read_text(encoding="utf-8")
        prose = page_contents(source)
        for paragraph, markup in dict(reversed(PARAGRAPH.findall(source))).items():
            text, translation = page_contents(markup).text, page_contents(translations.get(paragraph, "")).text
            if not translation or text not in prose.text or text in prose.code:
                continue
            for sentence in sentences_of(text):
                is_plain = markup.count(html.escape(sentence, quote=False)) == 1
                if is_plain and len(sentence.split()) >= MIN_WORDS and sentence not in translation:
                    places.append(Place(name.with_suffix("").as_posix(), paragraph, sentence, translation))
    return places


def sentences_to_add() -> list[str]:
    """Return sentences of GIMP's help, which is about similar things."""
    pages = sorted(root_of("gimp", "en").glob("*.html"))
    texts = (page_contents(page.read_text(encoding="utf-8")).text for page in pages)
    sentences = {sentence for text in texts for sentence in sentences_of(text)}
    return sorted(text for text in sentences if re.fullmatch(r"[A-Z][^.]*\.", text) and len(text.split()) >= MIN_WORDS)


def chosen_changes(places: Sequence[Place], random: Random) -> list[Change]:
    """Return the changes, each in another paragraph. A rewording replaces one to three words by others of the site."""
    additions = sentences_to_add()
    vocabulary = [word for place in places for word in place.sentence.split() if word.isalpha() and word.islower()]
    changes, taken = [], set()
    for kind in KINDS:
        n_changed = 0
        for place in random.sample(places, len(places)):
            if n_changed == CHANGES_OF_EACH_KIND:
                break
            text = ""
            if kind == "number":
                text = with_number_changed(place.sentence, random)
            elif kind == "reworded":
                text = reworded(place.sentence, vocabulary, random)
            elif kind == "added":
                text = random.choice(additions)
            if text != place.sentence and (place.page, place.paragraph) not in taken:
                taken.add((place.page, place.paragraph))
                changes.append(Change(kind, place, text))
                n_changed += 1
    return changes


def with_number_changed(sentence: str, random: Random) -> str:
    numbers = list(NUMBER.finditer(sentence))
    if not numbers:
        return sentence
    number = random.choice(numbers)
    return f"{sentence[: number.start()]}{int(number[0]) + random.randint(1, 9)}{sentence[number.end() :]}"


def reworded(sentence: str, vocabulary: Sequence[str], random: Random) -> str:
    words = sentence.split(" ")
    inner_positions = range(1, len(words) - 1)
    for position in random.sample(inner_positions, min(random.randint(1, 3), len(inner_positions))):
        words[position] = random.choice(vocabulary)
    return " ".join(words)


def apply(change: Change, folder: Path, random: Random) -> None:
    """Edit the page. An added sentence follows the one at its place, or gets a new paragraph after it."""
    path = folder / f"{change.place.page}.html"
    source = path.read_text(encoding="utf-8")
    paragraph = next(match for match in PARAGRAPH.finditer(source) if match[1] == change.place.paragraph)
    old, new = (html.escape(text, quote=False) for text in (change.place.sentence, change.text))
    if change.kind != "added":
        markup = paragraph[0].replace(old, new)
    elif old.endswith(".") and random.random() < 0.5:
        markup = paragraph[0].replace(old, f"{old} {new}")
    else:
        markup = f"{paragraph[0]}<p>{new}</p>"
    path.write_text(source[: paragraph.start()] + markup + source[paragraph.end() :], encoding="utf-8")


def shows(passage: Passage, change: Change) -> bool:
    """Return whether a flagged passage of the changed page is about the change."""
    if change.kind != "deleted":
        return change.text in passage.source_text
    is_its_translation = passage.kind == SOURCE_GONE and passage.text in change.place.translated_paragraph
    return is_its_translation or change.place.sentence in passage.old_source_text


def report(name: str, status: Status, changes: Sequence[Change]) -> None:
    """Print the share of each kind that is flagged, and the share of the other passages that are."""
    changes_by_page = defaultdict(list)
    for change in changes:
        changes_by_page[change.place.page].append(change)
    found = set()
    n_other_flags = n_left_in_english = n_passages = 0
    for page in status:
        if page.page is None or page.state in ("missing", "untranslated"):
            continue
        n_passages += len(page.passages)
        for passage in page.flagged:
            shown = {change for change in changes_by_page[page.page] if shows(passage, change)}
            found |= shown
            n_other_flags += not shown
            n_left_in_english += not shown and passage.text == passage.source_text
    counts = Counter(change.kind for change in found)
    shares = [f"{counts[kind] / CHANGES_OF_EACH_KIND:.2f}" if changes else "" for kind in KINDS]
    n_others = n_passages - len(changes)
    others = f"{n_other_flags / n_others:.2%} of {n_others:,} | {(n_other_flags - n_left_in_english) / n_others:.2%}"
    print(f"| {name} | {' | '.join(shares)} | {others} |", flush=True)


def check_memory(path: Path, n_units: int) -> None:
    with ZipFile(unpacked("omegat") / "omegat" / "OmegaT.jar") as jar, jar.open("schemas/tmx14.dtd") as stream:
        dtd = etree.DTD(stream)
    n_read = len(tmxfile.parsefile(str(path)).units)  # type: ignore[no-untyped-call]
    print(f"translate-toolkit reads {n_read:,} of {n_units:,} units. Valid TMX 1.4: {dtd.validate(etree.parse(path))}.")


def print_flags(status: Status, random: Random) -> None:
    flags = [(page.page, passage) for page in status if page.page is not None for passage in page.flagged]
    print(f"{len(flags):,} flags: {dict(Counter(passage.kind for _, passage in flags))}")
    for page, passage in random.sample(flags, min(FLAGS_PRINTED, len(flags))):
        print(page, passage.kind, passage.source_text, passage.text, sep=" | ")


def main(lang: str, seed: int, *, with_flags: bool) -> None:
    random = Random(seed)
    changes = chosen_changes(translated_places(lang), random)
    with TemporaryDirectory() as scratch:
        english, memory = Path(scratch, "en"), Path(scratch, "memory.tmx")
        shutil.copytree(libreoffice_help("en-US"), english)
        site = {"en": english, lang: libreoffice_help(lang)}
        seconds, untouched = timed(lambda: Matcher().status(site, source="en"))
        print(f"The untouched site took {seconds:.0f} s: {dict(Counter(page.state for page in untouched))}")
        check_memory(memory, write_sentences(untouched, memory))
        if with_flags:
            print_flags(untouched, Random(seed))
        for change in changes:
            apply(change, english, random)
        grouping = Matcher().group(site, source="en")
        print("| Run | Numbers | Reworded | Added | Deleted | Other passages flagged | Without those left in English |")
        report("Untouched", untouched, [])
        report("Changed", status_of(grouping), changes)
        report("Changed, with `--since`", status_of(grouping, read_memory(memory)), changes)


if __name__ == "__main__":
    arguments = [argument for argument in sys.argv[1:] if argument != "flags"]
    main(
        arguments[0] if arguments else "nl",
        int(arguments[1]) if arguments[1:] else 3,
        with_flags="flags" in sys.argv,
    )
