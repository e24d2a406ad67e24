"""Sentence pairs as a translation memory in TMX 1.4b, as a table, or as two plain files."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from importlib.metadata import version
from os import PathLike, fspath
from pathlib import Path
from typing import Any
from xml.etree.ElementTree import Element, ElementTree, SubElement, indent

from wikimatch.corpus.collections import ROLES
from wikimatch.groups import Grouping
from wikimatch.io.cells import printable
from wikimatch.io.files import check_suffix, check_writable, written_whole
from wikimatch.report.spreadsheets import TABLE_SUFFIXES, Prose, check_table_paths, save_table
from wikimatch.results import Alignment
from wikimatch.runtime.errors import InputError
from wikimatch.sentences.memory import (
    DOCUMENT,
    PASSAGE,
    PASSAGE_WITHOUT_SOURCE,
    POSITIONS,
    SCORE,
    SENTENCE_COUNT,
    XML_LANG,
    passage_property,
    stale_property,
)
from wikimatch.sentences.passages import TRANSLATED, Passage
from wikimatch.sentences.rows import SentencePair
from wikimatch.sentences.splitting import joined
from wikimatch.status import PageStatus, Status, memory_tag, page_name, status_of


def check_sentences_path(path: Path | None) -> None:
    check_suffix(path, [".tmx", *TABLE_SUFFIXES], "sentence pairs")
    if path and path.suffix.lower() != ".tmx":
        check_table_paths(path)


def write_sentences(
    alignment: Alignment | Grouping | Status, path: str | PathLike[str], *, all_sentences: bool = False
) -> int:
    """Write the sentence pairs in the format of the suffix, over any file of that name, and return their number.

    `all_sentences` is as for `Alignment.sentence_pairs`. A grouping or a status is written as one TMX file for all its
    languages, with a unit for each source sentence, and the number of units is returned.
    """
    if isinstance(alignment, Grouping | Status):
        if all_sentences:
            raise InputError("`all_sentences` is for an alignment. A memory of groups has every source sentence.")
        return _write_multilingual_memory(alignment, Path(path))
    check_sentences_path(path := Path(path))
    check_writable(path, force=True)
    pairs = [
        pair._replace(score=round(pair.score, 3)) for pair in alignment.sentence_pairs(all_sentences=all_sentences)
    ]
    if path.suffix.lower() == ".tmx":
        tags = [tag or "und" for tag in alignment.languages]
        _save_tmx([_unit_of_pair(pair, tags, has_status=all_sentences) for pair in pairs], tags[0], path)
    else:
        save_table(SentencePair._fields, map(_cells, pairs), path)
    return len(pairs)


def moses_paths(alignment: Alignment, prefix: str | PathLike[str]) -> list[Path]:
    """Return the prefix with each side's language after it, or with left and right if those do not tell them apart."""
    tags = [tag for tag in alignment.languages if tag]
    suffixes = tags if len({tag.lower() for tag in tags}) == 2 else ROLES
    return [Path(f"{fspath(prefix)}.{suffix}") for suffix in suffixes]


def write_moses(alignment: Alignment, prefix: str | PathLike[str]) -> int:
    """Write the sentence pairs as two plain files that match line by line, and return their number."""
    paths, pairs = moses_paths(alignment, prefix), alignment.sentence_pairs()
    for path in paths:
        check_writable(path, force=True)
    # Neither file takes its place before both are written.
    with written_whole(paths[0]) as left_file, written_whole(paths[1]) as right_file:
        left_file.write_text("".join(f"{pair.left_text}\n" for pair in pairs), encoding="utf-8", newline="\n")
        right_file.write_text("".join(f"{pair.right_text}\n" for pair in pairs), encoding="utf-8", newline="\n")
    return len(pairs)


def _cells(pair: SentencePair) -> list[Any]:
    texts = Prose(pair.left_text), Prose(pair.right_text)
    positions = list(pair.left_sentences), list(pair.right_sentences)
    return [pair.left, pair.right, *texts, pair.score, *positions, pair.status]


def _save_tmx(units: Sequence[Element], source_tag: str, path: Path) -> None:
    root = Element("tmx", version="1.4")
    tool = {"creationtool": "wikimatch", "creationtoolversion": version("wikimatch"), "o-tmf": "wikimatch"}
    SubElement(root, "header", tool, segtype="sentence", adminlang="en", srclang=source_tag, datatype="plaintext")
    SubElement(root, "body").extend(units)
    indent(root)
    with written_whole(path) as partial:
        ElementTree(root).write(partial, "UTF-8", xml_declaration=True)


def _add_variant(unit: Element, tag: str, text: str, properties: dict[str, str | None]) -> None:
    variant = SubElement(unit, "tuv", {XML_LANG: tag})
    for name, value in properties.items():
        SubElement(variant, "prop", type=name).text = value
    SubElement(variant, "seg").text = text


def _unit_of_pair(pair: SentencePair, tags: Sequence[str], *, has_status: bool) -> Element:
    unit = Element("tu")
    documents = [None if identifier is None else printable(str(identifier)) for identifier in pair[:2]]
    # OmegaT shows only the properties of the unit.
    properties = {SCORE: str(pair.score), DOCUMENT: documents[0], "x-translated-document": documents[1]}
    if has_status:
        positions = [" ".join(map(str, side)) for side in (pair.left_sentences, pair.right_sentences)]
        properties |= {"x-status": pair.status, POSITIONS: positions[0], "x-translated-sentences": positions[1]}
    for name, value in properties.items():
        if value:
            SubElement(unit, "prop", type=name).text = value
    for tag, document, text in zip(tags, documents, (pair.left_text, pair.right_text), strict=True):
        if text:
            _add_variant(unit, tag, text, {DOCUMENT: document})
    return unit


def _write_multilingual_memory(result: Grouping | Status, path: Path) -> int:
    check_suffix(path, [".tmx"], "the sentences of several languages")
    check_writable(path, force=True)
    status = result if isinstance(result, Status) else status_of(result)
    translations = defaultdict(list)
    for page in sorted(status, key=lambda page: status.langs.index(page.lang)):
        if page.page is not None:
            translations[page.page].append(page)
    units = [unit for page in status.source_sentences for unit in _units_of_page(status, page, translations[page])]
    _save_tmx(units, memory_tag(status.source, status.tags), path)
    return len(units)


def _units_of_page(status: Status, page: Any, translations: Sequence[PageStatus]) -> Iterator[Element]:
    """Yield a unit for each source sentence, and for each run of them that some language translates as a whole.

    Only translations that are fit to reuse become variants. Any other passage leaves a property, for `--since`.
    """
    sentences = status.source_sentences[page]
    source_texts: dict[tuple[int, ...], str] = {(position,): text for position, text in enumerate(sentences)}
    passages_by_lang: dict[str, dict[tuple[int, ...], Passage]] = defaultdict(dict)
    for translation in translations:
        for passage in translation.passages:
            if passage.source_sentences and translation.translation is not None:
                source_texts.setdefault(passage.source_sentences, passage.source_text)
                passages_by_lang[translation.lang][passage.source_sentences] = passage

    tags = {lang: memory_tag(lang, status.tags) for lang in (status.source, *status.langs)}
    for run in sorted(source_texts):
        unit = Element("tu")
        SubElement(unit, "prop", type=DOCUMENT).text = page_name(page)
        SubElement(unit, "prop", type=POSITIONS).text = " ".join(map(str, run))
        if run == (0,):
            SubElement(unit, "prop", type=SENTENCE_COUNT).text = str(len(sentences))
            for translation in translations:
                for passage in translation.passages:
                    if not passage.source_sentences:
                        _add_property(unit, PASSAGE_WITHOUT_SOURCE, tags[translation.lang], passage_property(passage))
                for record in translation.stale_records:
                    _add_property(unit, PASSAGE_WITHOUT_SOURCE, tags[translation.lang], stale_property(record))
        for lang, passages in passages_by_lang.items():
            if run in passages and not _is_reusable(passages[run]):
                _add_property(unit, PASSAGE, tags[lang], passage_property(passages[run]))

        _add_variant(unit, tags[status.source], source_texts[run], {})
        for translation in translations:
            if parts := _translation_of_run(run, passages_by_lang[translation.lang]):
                score = min(part.score for part in parts)
                properties: dict[str, str | None] = {
                    DOCUMENT: page_name(translation.translation),
                    SCORE: f"{score:.3f}",
                }
                _add_variant(unit, tags[translation.lang], joined([part.text for part in parts]), properties)
        yield unit


def _add_property(unit: Element, name: str, tag: str, value: str) -> None:
    SubElement(unit, "prop", {"type": name, XML_LANG: tag}).text = value


def _is_reusable(passage: Passage) -> bool:
    return passage.kind == TRANSLATED and passage.score > 0


def _translation_of_run(run: tuple[int, ...], passages: dict[tuple[int, ...], Passage]) -> list[Passage]:
    """Return the passages that together translate just this run of source sentences, or none if there are no such."""
    if not run:
        return []
    for length in range(len(run), 0, -1):
        first = passages.get(run[:length])
        if first and _is_reusable(first):
            rest = _translation_of_run(run[length:], passages)
            return [first, *rest] if rest or length == len(run) else []
    return []
