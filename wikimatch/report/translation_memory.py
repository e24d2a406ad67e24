"""Sentence pairs as a translation memory in TMX 1.4b, or as a table."""

from collections.abc import Sequence
from importlib.metadata import version
from os import PathLike
from pathlib import Path
from xml.etree.ElementTree import Element, ElementTree, SubElement, indent

from wikimatch.io.cells import printable
from wikimatch.io.files import check_suffix, check_writable, written_whole
from wikimatch.report.spreadsheets import TABLE_SUFFIXES, check_table_paths, save_table
from wikimatch.results import Alignment
from wikimatch.sentences.aligning import SentencePair

_XML_LANG = "{http://www.w3.org/XML/1998/namespace}lang"


def check_sentences_path(path: Path | None) -> None:
    check_suffix(path, [".tmx", *TABLE_SUFFIXES], "sentence pairs")
    if path and path.suffix.lower() != ".tmx":
        check_table_paths(path)


def write_sentences(alignment: Alignment, path: str | PathLike[str]) -> int:
    """Write the sentence pairs in the format of the suffix, over any file of that name. Returns their number."""
    check_sentences_path(path := Path(path))
    check_writable(path, force=True)
    pairs = [pair._replace(score=round(pair.score, 3)) for pair in alignment.sentence_pairs()]
    if path.suffix.lower() == ".tmx":
        with written_whole(path) as partial:
            _tmx(pairs, [tag or "und" for tag in alignment.languages]).write(partial, "UTF-8", xml_declaration=True)
    else:
        save_table(SentencePair._fields, pairs, path)
    return len(pairs)


def _tmx(pairs: Sequence[SentencePair], tags: Sequence[str]) -> "ElementTree[Element]":
    root = Element("tmx", version="1.4")
    tool = {"creationtool": "wikimatch", "creationtoolversion": version("wikimatch"), "o-tmf": "wikimatch"}
    SubElement(root, "header", tool, segtype="sentence", adminlang="en", srclang=tags[0], datatype="plaintext")
    body = SubElement(root, "body")
    for pair in pairs:
        unit = SubElement(body, "tu")
        SubElement(unit, "prop", type="x-score").text = str(pair.score)
        for tag, document, text in zip(tags, pair[:2], pair[2:4], strict=True):
            variant = SubElement(unit, "tuv", {_XML_LANG: tag})
            SubElement(variant, "prop", type="x-document").text = printable(str(document))
            SubElement(variant, "seg").text = text
    indent(root)
    return ElementTree(root)
