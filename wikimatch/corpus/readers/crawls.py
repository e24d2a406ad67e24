"""The pages of web archives, WARC and WACZ. They are streamed, so what is no page takes no memory."""

import gzip
import zlib
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from pathlib import Path
from typing import IO, Any
from urllib.parse import unquote, urldefrag, urljoin, urlsplit
from zipfile import ZipFile

from warcio.archiveiterator import WARCIterator
from warcio.exceptions import ArchiveLoadFailed
from warcio.statusandheaders import StatusAndHeadersParserException

from wikimatch.corpus.documents import Document, canonical_id
from wikimatch.corpus.readers.packages import ERRORS_OF_DAMAGED_FILE
from wikimatch.io.files import format_suffix, open_bytes, reading
from wikimatch.io.reading_options import ReadingOptions
from wikimatch.io.sources import MAX_DOCUMENT_CHARACTERS, Source, check_swelling
from wikimatch.runtime.errors import InputError
from wikimatch.runtime.messages import inform, warn

# It reads one document from its bytes, given its id.
ReadPage = Callable[[Source, str], Document]

MAX_PAGE_BYTES = 4 * MAX_DOCUMENT_CHARACTERS
_SUFFIX_OF_TYPE = {
    "text/html": ".html",
    "application/xhtml+xml": ".html",
    "application/pdf": ".pdf",
    "application/epub+zip": ".epub",
    "application/vnd.openxmlformats-officedocument.wordprocessingml.document": ".docx",
    "text/markdown": ".md",
    "text/plain": ".txt",
}
_READABLE_CODINGS = ("", "identity", "gzip", "deflate")
_FILES_FOR_ROBOTS = ("/robots.txt", "/ads.txt", "/security.txt", "/humans.txt")
_INDEX_PAGES = ("index.html", "index.htm", "index.php")
_MAX_REDIRECTS = 20
_CHUNK = 1 << 20
_GZIP_SIGNATURE = b"\x1f\x8b"


class _Crawl:
    """What the records of one or more archives have shown so far. Everything goes by the page's address."""

    def __init__(self, options: ReadingOptions, read_page: ReadPage) -> None:
        self._options, self._read_page = options, read_page
        self.pages: dict[str, Document] = {}
        self.redirects: dict[str, str] = {}
        self.passed_over = Counter[str]()
        self._dates: dict[str, str] = {}
        self._by_digest: dict[str, Document] = {}
        self._revisits: list[tuple[str, str, str | None, str | None]] = []

    def add(self, record: Any) -> None:
        header, http = record.rec_headers.get_header, record.http_headers
        address = canonical_id(_resolved("", (header("WARC-Target-URI") or "").strip("<>")))
        if record.rec_type not in ("response", "revisit", "resource") or not address.startswith("http"):
            return
        status, date = (http and http.get_statuscode()) or "200", header("WARC-Date", "")
        content_type = (http.get_header("Content-Type") if http else record.content_type) or ""
        suffix = _SUFFIX_OF_TYPE.get(content_type.partition(";")[0].strip().lower())
        if content_type in ("", "application/octet-stream") and urlsplit(address).path.lower().endswith(".pdf"):
            suffix = ".pdf"
        if status.startswith("3") and (target := http.get_header("Location")):
            self.redirects[address] = _resolved(address, target)
            self.passed_over["redirects"] += 1
        elif record.rec_type == "revisit" and (suffix or not http or status == "304"):
            self._revisits.append((address, date, header("WARC-Payload-Digest"), header("WARC-Refers-To-Target-URI")))
        elif status != "200":
            self.passed_over["errors"] += 1
        elif suffix is None or address.endswith(_FILES_FOR_ROBOTS):
            self.passed_over["files that are no pages"] += 1
        else:
            page = self._page(record, address, suffix, content_type)
            self._by_digest[header("WARC-Payload-Digest") or address] = page
            self._keep(page, date)

    def documents(self) -> list[Document]:
        """Return the latest capture of each page, with the ids of the pages that it links to."""
        for address, date, digest, original in self._revisits:
            page = self._by_digest.get(digest or "") or self.pages.get((original or address).strip("<>"))
            if page:
                self._keep(replace(page, id=address, url=address), date)
            else:
                self.passed_over["revisits of what is not in the archive"] += 1
        # A server gives an index page under its folder's address too.
        for address in [address for address in self.pages if address.endswith(_INDEX_PAGES)]:
            folder = address[: address.rindex("/") + 1]
            if folder in self.pages and self.pages[folder].text == self.pages[address].text:
                del self.pages[address]
                self.redirects[address] = folder
                self.passed_over["repeated captures"] += 1
        ids = {unquote(address): address for address in self.pages}
        redirects = {unquote(address): unquote(target) for address, target in self.redirects.items()}

        def id_at(address: str) -> str | None:
            for _ in range(_MAX_REDIRECTS):
                address = address if address in ids else redirects.get(address, address)
            return ids.get(address)

        documents = []
        for address, page in sorted(self.pages.items()):
            targets = {id_at(_resolved(unquote(address), f"/{href.lstrip('/')}")) for href in page.hrefs}
            links = sorted(target for target in targets if target and target != address)
            documents.append(replace(page, links=links or None, hrefs=()))
        return documents

    def _page(self, record: Any, address: str, suffix: str, content_type: str) -> Document:
        http = record.http_headers
        coding = ((http and http.get_header("Content-Encoding")) or "").lower()
        try:
            if coding not in _READABLE_CODINGS:
                raise InputError(f"{address} was not read: it is compressed as {coding}.")
            if record.rec_headers.get_header("WARC-Truncated"):
                self.passed_over["ends of pages that the crawler cut off"] += 1
            data = record.content_stream().read(MAX_PAGE_BYTES + 1)
            if len(data) > MAX_PAGE_BYTES:
                raise InputError(f"{address} is over the limit of {MAX_PAGE_BYTES / 1e6:.0f} MB for a page.")
            source = Source(Path(f"page{suffix}"), data, self._options, address, content_type)
            return replace(self._read_page(source, address), url=address)
        except InputError as error:
            return Document(address, "", "", url=address, read_error=str(error))

    def _keep(self, page: Document, date: str) -> None:
        self.passed_over["repeated captures"] += page.id in self.pages
        if date >= self._dates.get(page.id, ""):
            self.pages[page.id], self._dates[page.id] = page, date


def crawl_documents(paths: Iterable[Path], name: str, options: ReadingOptions, read_page: ReadPage) -> list[Document]:
    """Return the pages of some archives, which may be the parts of one crawl. A page's id is its address."""
    crawl = _Crawl(options, read_page)
    for path in paths:
        n_records = 0
        with reading(path):
            path.stat()
        try:
            for record in _records(path):
                crawl.add(record)
                n_records += 1
        except InputError:
            raise
        except (*ERRORS_OF_DAMAGED_FILE, ArchiveLoadFailed, StatusAndHeadersParserException, AttributeError) as error:
            if not crawl.pages:
                raise InputError(f"{path} is damaged, or is not a {format_suffix(path)} file.") from error
            warn(f"{path} is damaged or cut short after {n_records:,} records. Only those were read.")
    documents = crawl.documents()
    passed_over = ", ".join(f"{kind}: {count:,}" for kind, count in crawl.passed_over.items() if count)
    if not documents:
        raise InputError(f"{name} holds no pages." + f" It has {passed_over}." * bool(passed_over))
    inform(f"{name}: read {len(documents):,} pages." + f" Passed over {passed_over}." * bool(passed_over))
    return documents


def _resolved(base: str, reference: str) -> str:
    """Return the address that a reference leads to, without its fragment. A malformed one leads nowhere."""
    try:
        address = urldefrag(urljoin(base, reference))[0]
        urlsplit(address)
    except ValueError:
        return ""
    return address


def _records(path: Path) -> Iterator[Any]:
    n_bytes, n_stored = 0, path.stat().st_size
    for stream in _streams(path):
        for record in WARCIterator(_unpacked_if_one_member(stream)):
            check_swelling(path, n_bytes := n_bytes + (record.length or 0), n_stored)
            yield record
            # What the reader left of the record is skipped. If it ends early, the file was cut short.
            while record.raw_stream.read(_CHUNK):
                pass
            if getattr(record.raw_stream, "limit", 0) > len("\r\n\r\n"):
                raise EOFError


def _unpacked_if_one_member(stream: IO[bytes]) -> Any:
    """Crawlers compress each record by itself, and the library unpacks those. `gzip` compresses the file as a whole."""
    start = stream.read(_CHUNK)
    stream.seek(0)
    if not start.startswith(_GZIP_SIGNATURE):
        return stream
    first_member = zlib.decompressobj(wbits=31).decompress(start, _CHUNK)
    return gzip.GzipFile(fileobj=stream) if b"\r\n\r\nWARC/1." in first_member else stream


def _streams(path: Path) -> Iterator[IO[bytes]]:
    """Yield each WARC file. A WACZ is a zip file of several."""
    if format_suffix(path) != ".wacz":
        with path.open("rb") if path.suffix.lower() == ".gz" else open_bytes(path) as stream:
            yield stream
        return
    with ZipFile(path) as archive:
        check_swelling(path, sum(entry.file_size for entry in archive.infolist()), path.stat().st_size)
        for name in sorted(name for name in archive.namelist() if name.endswith((".warc", ".warc.gz"))):
            with archive.open(name) as stream:
                yield stream
