"""Documents that are zip files of XML: EPUB and Word."""

import posixpath
import zlib
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any
from urllib.parse import unquote
from zipfile import BadZipFile, ZipFile

from lxml import etree  # type: ignore[import-untyped]

from wikimatch.corpus.readers.web_pages import Contents, decoded_page, page_contents, raised
from wikimatch.io.sources import MAX_DOCUMENT_CHARACTERS, Source
from wikimatch.runtime.errors import InputError
from wikimatch.runtime.messages import warn
from wikimatch.words.tokens import with_plain_spacing

# The libraries have no error of their own for a damaged file, and raise any of these.
ERRORS_OF_DAMAGED_FILE = (
    BadZipFile,
    EOFError,
    LookupError,
    OSError,
    RuntimeError,
    SyntaxError,
    TypeError,
    ValueError,
    zlib.error,
)
# Encrypted Office files begin with these bytes, and so do the formats from before 2007.
_COMPOUND_FILE_SIGNATURE = b"\xd0\xcf\x11\xe0"
_MAX_PART_BYTES = 6 * MAX_DOCUMENT_CHARACTERS

# Word does not print these: the old version of a text box or a change, a pronunciation, and properties.
_NOT_PRINTED = {"Fallback", "del", "moveFrom", "rt", "pPr", "rPr", "sdtPr", "trPr"}
_TEXT_OF_ELEMENT = {"tab": " ", "ptab": " ", "br": "\n", "cr": "\n", "noBreakHyphen": "\u2011"}
_NOTE_PARTS = {"footnoteReference": "footnotes", "endnoteReference": "endnotes"}
_LEFT_OUT = {"altChunk": "embedded file", "object": "embedded object", "sym": "symbol", "chart": "chart"}
_MARKS_OF_UNREAD_TEXT = ("vanish", "strike", "dstrike")
_FALSE = ("0", "false", "off")
_PARAGRAPH_END = "\u2029"


@contextmanager
def reporting_damage(source: Source) -> Iterator[None]:
    """Turn a library's failure to read the file into an `InputError` that names the file and the likely cause."""
    if source.data.startswith(_COMPOUND_FILE_SIGNATURE):
        raise InputError(f"{source} is encrypted, or in a format from before 2007. Save it again with no password.")
    try:
        yield
    except InputError:
        raise
    except ERRORS_OF_DAMAGED_FILE as error:
        raise InputError(f"{source} is damaged, or is not a {source.suffix} file.") from error


class _Package:
    def __init__(self, source: Source) -> None:
        self.source = source
        self._archive = ZipFile(source.zipped())
        self.names = set(self._archive.namelist())

    def read(self, name: str) -> bytes:
        if self._archive.getinfo(name).file_size > _MAX_PART_BYTES:
            raise InputError(f"{self.source} has a part that is over the limit of {_MAX_PART_BYTES / 1e6:.0f} MB.")
        return self._archive.read(name)

    def xml(self, name: str) -> Any:
        return etree.fromstring(self.read(name), etree.XMLParser(resolve_entities=False, remove_comments=True))

    def related(self, name: str) -> dict[str, tuple[str, str]]:
        """Return the kind and the name of each part that an Office part refers to, by the id of the reference."""
        folder, base = posixpath.split(name)
        listing = posixpath.join(folder, "_rels", f"{base}.rels")
        return {
            entry.get("Id"): (posixpath.basename(entry.get("Type")), _resolved(entry.get("Target"), name))
            for entry in (self.xml(listing).iterfind("{*}Relationship") if listing in self.names else ())
        }


def _resolved(target: str, beside: str) -> str:
    return posixpath.normpath(posixpath.join(posixpath.dirname(beside), unquote(target.partition("#")[0]))).lstrip("/")


def _mention(source: Source, left_out: Counter[str]) -> None:
    if counts := [f"{count:,} {kind}{'s' * (count > 1)}" for kind, count in left_out.items()]:
        warn(f"{source} was read without {', '.join(counts)}.")


def epub_contents(source: Source) -> Contents:
    """Return a book as one document, with its chapters in reading order and without its table of contents."""
    left_out = Counter[str]()
    chapters: list[Contents] = []
    with reporting_damage(source):
        package = _Package(source)
        [name, *_] = (entry.get("full-path") for entry in package.xml("META-INF/container.xml").iter("{*}rootfile"))
        book, encrypted = package.xml(name), _encrypted_parts(package)
        items = {item.get("id"): item for item in book.iter("{*}item")}
        n_characters = 0
        for key in dict.fromkeys(entry.get("idref") for entry in book.iter("{*}itemref")):
            item = items.get(key)
            part = None if item is None else _resolved(item.get("href"), name)
            if part in encrypted:
                raise InputError(f"{source} is encrypted by DRM, and cannot be read.")
            if item is None or part not in package.names:
                left_out["missing chapter"] += 1
            elif "html" not in item.get("media-type", "html"):
                left_out["picture page"] += 1
            elif "nav" not in item.get("properties", "").split():
                chapters.append(page_contents(decoded_page(package.read(part), "text/html"), f"{source}, {part},"))
                if (n_characters := n_characters + len(chapters[-1].text)) > MAX_DOCUMENT_CHARACTERS:
                    raise InputError(
                        f"{source} is over the limit of {MAX_DOCUMENT_CHARACTERS:,} characters a document."
                    )
        title, lang = (with_plain_spacing(book.findtext(f".//{{*}}{tag}") or "") for tag in ("title", "language"))
    left_out.update("page of pictures alone" for chapter in chapters[1:] if not chapter.text)
    if not (text := "\n\n".join(chapter.text for chapter in chapters if chapter.text)):
        raise InputError(f"{source} has no text. If its pages are pictures, run OCR on them first.")
    _mention(source, left_out)
    code = frozenset().union(*(chapter.code for chapter in chapters))
    return Contents(title or None, text, code=code, declared_lang=lang or None)


def _encrypted_parts(package: _Package) -> set[str]:
    listing = "META-INF/encryption.xml"
    entries = package.xml(listing).iter("{*}CipherReference") if listing in package.names else ()
    return {_resolved(entry.get("URI"), "") for entry in entries}


def word_contents(source: Source) -> Contents:
    """Return what Word prints of a document's body, with changes accepted, and then its footnotes and endnotes."""
    with reporting_damage(source):
        package = _Package(source)
        [name] = (part for kind, part in package.related("").values() if kind == "officeDocument")
        reader = _WordReader(package, package.related(name))
        [body] = package.xml(name).iterfind("{*}body")
        parts = [reader.text_of(body), *reader.notes()]
    _mention(source, reader.left_out)
    paragraphs = (with_plain_spacing(paragraph) for part in parts for paragraph in part.split(_PARAGRAPH_END))
    return Contents(None, "\n\n".join(filter(None, paragraphs)))


class _WordReader:
    """Tags are compared without their namespaces, which differ between the strict and the usual form of the format."""

    def __init__(self, package: _Package, related: dict[str, tuple[str, str]]) -> None:
        self._package, self._related = package, related
        self._cited_notes: dict[tuple[str, str | None], None] = {}
        self._text_boxes: list[str] = []
        self.left_out = Counter[str]()
        styles = (style for part in self._parts("styles") for style in part.iterfind("{*}style"))
        self._hidden_styles = {_attribute(style, "styleId") for style in styles if _is_set(style, "{*}rPr/{*}vanish")}

    def notes(self) -> list[str]:
        """Return the notes that the text cites, in that order."""
        parts = ((kind, part) for kind in _NOTE_PARTS.values() for part in self._parts(kind))
        notes = {(kind, _attribute(note, "id")): note for kind, part in parts for note in part.iterfind("*")}
        self.left_out.update("missing note" for key in self._cited_notes if key not in notes)
        return [self.text_of(notes[key]) for key in list(self._cited_notes) if key in notes]

    def text_of(self, element: Any) -> str:
        tag = etree.QName(element).localname
        if tag in _NOT_PRINTED or self._is_hidden(element, tag):
            return ""
        if tag == "t":
            return element.text or ""
        if tag == "br" and _attribute(element, "type") in ("page", "column"):
            return _PARAGRAPH_END
        if tag in _NOTE_PARTS:
            self._cited_notes[_NOTE_PARTS[tag], _attribute(element, "id")] = None
        if tag == "altChunk" and (text := self._embedded_text(element)):
            return text + _PARAGRAPH_END
        if tag in _LEFT_OUT:
            self.left_out[_LEFT_OUT[tag]] += 1
            return ""
        text = _TEXT_OF_ELEMENT.get(tag, "") + "".join(map(self.text_of, element.iterfind("*")))
        position = element.find("{*}rPr/{*}vertAlign") if tag == "r" else None
        if position is not None and _attribute(position, "val") == "superscript":
            return raised(text)
        if tag == "txbxContent":
            # A text box is anchored in the middle of a paragraph, and is read after it.
            self._text_boxes.append(text)
            return ""
        if tag == "p" and not any(
            element.find(f"{{*}}pPr/{{*}}rPr/{{*}}{mark}") is not None for mark in ("del", "moveFrom")
        ):
            boxes, self._text_boxes = self._text_boxes, []
            return "".join([text, _PARAGRAPH_END, *boxes])
        return text + _PARAGRAPH_END if tag == "tc" else text

    def _is_hidden(self, element: Any, tag: str) -> bool:
        if tag == "r":
            style = element.find("{*}rPr/{*}rStyle")
            has_hidden_style = style is not None and _attribute(style, "val") in self._hidden_styles
            return has_hidden_style or any(_is_set(element, f"{{*}}rPr/{{*}}{mark}") for mark in _MARKS_OF_UNREAD_TEXT)
        is_placeholder = tag == "sdt" and _is_set(element, "{*}sdtPr/{*}showingPlcHdr")
        return is_placeholder or (tag == "tr" and element.find("{*}trPr/{*}del") is not None)

    def _embedded_text(self, element: Any) -> str:
        _, part = self._related.get(_attribute(element, "id") or "", ("", ""))
        if part not in self._package.names or not part.endswith((".html", ".htm", ".xhtml")):
            return ""
        page = page_contents(decoded_page(self._package.read(part)), str(self._package.source))
        return page.text.replace("\n\n", _PARAGRAPH_END)

    def _parts(self, kind: str) -> list[Any]:
        names = [part for own_kind, part in self._related.values() if own_kind == kind]
        return [self._package.xml(name) for name in names if name in self._package.names]


def _attribute(element: Any, name: str) -> str | None:
    return next((value for key, value in element.items() if key.rpartition("}")[2] == name), None)


def _is_set(element: Any, path: str) -> bool:
    switch = element.find(path)
    return switch is not None and _attribute(switch, "val") not in _FALSE
