"""Sentence pairs as a translation memory in TMX 1.4b, as a table, or as two plain files."""

from collections.abc import Sequence
from importlib.metadata import version
from os import PathLike, fspath
from pathlib import Path
from typing import Any
from xml.etree.ElementTree import Element, ElementTree, SubElement, indent

from wikimatch.corpus.collections import ROLES
from wikimatch.io.cells import printable
from wikimatch.io.files import check_suffix, check_writable, written_whole
from wikimatch.report.spreadsheets import TABLE_SUFFIXES, Prose, check_table_paths, save_table
from wikimatch.results import Alignment
from wikimatch.sentences.rows import SentencePair

_XML_LANG = "{http://www.w3.org/XML/1998/namespace}lang"


def check_sentences_path(path: Path | None) -> None:
    check_suffix(path, [".tmx", *TABLE_SUFFIXES], "sentence pairs")
    if path and path.suffix.lower() != ".tmx":
        check_table_paths(path)


def write_sentences(alignment: Alignment, path: str | PathLike[str], *, all_sentences: bool = False) -> int:
    """Write the sentence pairs in the format of the suffix, over any file of that name, and return their number.

    `all_sentences` is as for `Alignment.sentence_pairs`.
    """
    check_sentences_path(path := Path(path))
    check_writable(path, force=True)
    pairs = [
        pair._replace(score=round(pair.score, 3)) for pair in alignment.sentence_pairs(all_sentences=all_sentences)
    ]
    if path.suffix.lower() == ".tmx":
        tmx = _tmx(pairs, [tag or "und" for tag in alignment.languages], has_statuses=all_sentences)
        with written_whole(path) as partial:
            tmx.write(partial, "UTF-8", xml_declaration=True)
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


def _tmx(pairs: Sequence[SentencePair], tags: Sequence[str], *, has_statuses: bool) -> "ElementTree[Element]":
    root = Element("tmx", version="1.4")
    tool = {"creationtool": "wikimatch", "creationtoolversion": version("wikimatch"), "o-tmf": "wikimatch"}
    SubElement(root, "header", tool, segtype="sentence", adminlang="en", srclang=tags[0], datatype="plaintext")
    body = SubElement(root, "body")
    for pair in pairs:
        unit = SubElement(body, "tu")
        documents = [None if identifier is None else printable(str(identifier)) for identifier in pair[:2]]
        # OmegaT shows only the properties of the unit.
        properties = {"x-score": str(pair.score), "x-document": documents[0], "x-translated-document": documents[1]}
        if has_statuses:
            positions = [" ".join(map(str, side)) for side in (pair.left_sentences, pair.right_sentences)]
            properties |= {"x-status": pair.status, "x-sentences": positions[0], "x-translated-sentences": positions[1]}
        for name, value in properties.items():
            if value:
                SubElement(unit, "prop", type=name).text = value
        for tag, document, text in zip(tags, documents, (pair.left_text, pair.right_text), strict=True):
            if text:
                variant = SubElement(unit, "tuv", {_XML_LANG: tag})
                SubElement(variant, "prop", type="x-document").text = document
                SubElement(variant, "seg").text = text
    indent(root)
    return ElementTree(root)
