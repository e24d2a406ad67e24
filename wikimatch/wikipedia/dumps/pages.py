"""An XML dump, read page by page from the start and afterwards at any page."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple
from xml.etree import ElementTree

import indexed_bzip2
from joblib import cpu_count

from wikimatch.io.files import open_bytes, reading
from wikimatch.runtime.errors import InputError
from wikimatch.wikipedia.site import WIKIPEDIA_LICENCE, Site, edition, is_wikimedia

_CHUNK = 1 << 22
_LARGEST_PAGE = 1 << 26  # MediaWiki allows 2 MB of text
_PAGE_START, _PAGE_END = b"<page>", b"</page>"
_SITE_INFO = re.compile(rb"<siteinfo>.*?</siteinfo>", re.DOTALL)
_REDIRECT_TARGET = re.compile(r"\s*#[^\[\n]*\[\[([^\]|]*)")


class DumpPage(NamedTuple):
    id: int
    title: str
    namespace: int
    redirect: str | None  # with its #fragment
    revision: int | None
    wikitext: str


class XmlDump:
    """In a dump a literal "<page>" can only be a tag, so pages are cut out by search and parsed one at a time."""

    def __init__(self, path: Path, lang: str) -> None:
        self.path = path
        self._compressed = path.suffix.lower() == ".bz2"
        with self._reading():
            path.open("rb").close()  # for Python's own words on a missing file or a folder
            # Decodes single and multistream bzip2 on every core, and can seek in both.
            self._stream = indexed_bzip2.open(str(path), cpu_count()) if self._compressed else open_bytes(path)
            header = self._stream.read(1 << 20).partition(_PAGE_START)[0]
            if b"<mediawiki" not in header:
                raise InputError(f"{path} is not a MediaWiki XML dump.")
            self.site = self._site(header, lang)

    def close(self) -> None:
        self._stream.close()

    def bytes_read(self) -> int:
        """Of the file as it lies on disk."""
        return self._stream.tell_compressed() // 8 if self._compressed else self._stream.tell()

    def scan(self) -> Iterator[tuple[int, int, DumpPage]]:
        """Each page with its offset and length."""
        with self._reading():
            self._stream.seek(0)
            buffer, offset = b"", 0
            while chunk := self._stream.read(_CHUNK):
                buffer, used = buffer + chunk, 0
                while (start := buffer.find(_PAGE_START, used)) >= 0 and (end := buffer.find(_PAGE_END, start)) >= 0:
                    if used and buffer[used:start].strip() and b"<mediawiki" not in buffer[used:start]:
                        raise InputError(f"{self.path} is damaged: there is stray text between two pages.")
                    used = end + len(_PAGE_END)
                    yield offset + start, used - start, self._page(buffer[start:used])
                buffer, offset = buffer[used:], offset + used
                if len(buffer) > _LARGEST_PAGE:
                    raise InputError(f"{self.path} has a page of over 64 MB. Use pages-articles, which has no history.")
            if _PAGE_START in buffer or not buffer.rstrip().endswith(b"</mediawiki>"):
                raise EOFError

    def page_at(self, offset: int, length: int) -> DumpPage:
        with self._reading():
            self._stream.seek(offset)
            return self._page(self._stream.read(length))

    @contextmanager
    def _reading(self) -> Iterator[None]:
        with reading(self.path):
            try:
                yield
            except InputError:
                raise
            except (RuntimeError, ValueError, ElementTree.ParseError) as error:
                raise InputError(f"{self.path} is truncated or damaged ({error}). Download it again.") from error

    def _page(self, xml: bytes) -> DumpPage:
        page = ElementTree.fromstring(xml)
        title = page.findtext("title", "")
        revision = max(page.findall("revision"), key=lambda each: each.findtext("timestamp", ""), default=page)
        wikitext = revision.findtext("text", "")
        redirect = None
        if (marker := page.find("redirect")) is not None:
            # The tag names the page, and only the text has the fragment.
            written = match[1] if (match := _REDIRECT_TARGET.match(wikitext)) else ""
            redirect = marker.get("title", self.site.page_title(written)) + "".join(written.partition("#")[1:])
        namespace = int(page.findtext("ns") or self.site.namespace_of(title))
        revision_id = int(revision.findtext("id") or 0) or None
        return DumpPage(int(page.findtext("id", "")), title, namespace, redirect, revision_id, wikitext)

    def _site(self, header: bytes, lang: str) -> Site:
        info = ElementTree.fromstring(match[0] if (match := _SITE_INFO.search(header)) else "<siteinfo/>")
        base = info.findtext("base", f"https://{edition(lang).host}.wikipedia.org/wiki/")
        host = re.match(r"https?://([\w-]+)\.wikipedia\.org/", base)
        if host and edition(host[1]) != edition(lang):
            raise InputError(f"{self.path} is a dump of the {host[1]} Wikipedia, but was given for {lang}.")
        # The base is the main page's address, and that page's title may hold a slash.
        prefix = re.match(r".*?(?:[?&]title=|/wiki/|/index\.php/)|.*/|", base)
        return Site(
            lang,
            {each.text: int(each.get("key", "")) for each in info.iter("namespace") if each.text},
            capitalizes=info.findtext("case") != "case-sensitive",
            article_url=f"{prefix[0]}$1" if prefix and prefix[0] else None,
            licence=WIKIPEDIA_LICENCE if is_wikimedia(base) else None,
            database=info.findtext("dbname"),
        )
