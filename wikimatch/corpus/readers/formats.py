"""The reader of each format, chosen by a file's suffix. Only .txt and a missing suffix leave it to the first lines."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from itertools import chain, islice
from pathlib import Path

from wikimatch.corpus.documents import Document, TableRow, canonical_id
from wikimatch.corpus.readers.columns import header_score
from wikimatch.corpus.readers.document_tables import delimited_documents, table_documents, workbook_documents
from wikimatch.corpus.readers.jsonl import corpus_documents, is_corpus_record
from wikimatch.corpus.readers.packages import epub_contents, word_contents
from wikimatch.corpus.readers.records import Records, json_records
from wikimatch.corpus.readers.tables import RECORD_READERS, WORKBOOK_SUFFIXES, header_names, table_of_records
from wikimatch.corpus.readers.web_pages import Contents, decoded_page, page_contents
from wikimatch.io.files import format_suffix, without_suffix
from wikimatch.io.reading_options import ReadingOptions
from wikimatch.io.sources import (
    MAX_DOCUMENT_CHARACTERS,
    MAX_FILE_BYTES,
    STANDARD_INPUT,
    Source,
    numbered_lines,
    source_of_lines,
)
from wikimatch.runtime.errors import InputError
from wikimatch.runtime.messages import warn

Reader = Callable[[Source], Iterable[Document]]

_HEADER_WITHIN_LINES = 5
_MAX_NAMED = 20
# A browser passes over a stray zero byte. One so early marks UTF-16, or a file that is no text.
_BINARY_WITHIN_BYTES = 512
_EXTRACTED = re.compile(r'^<doc id="([^"]*)" url="([^"]*)" title="(.*)">\n((?s:.*?))^</doc>', re.MULTILINE)


def _plain_text(source: Source) -> Contents:
    return Contents(None, source.text())


def _web_page(source: Source) -> Contents:
    is_beyond_browsers = source.options.encoding or b"\0" in source.data[:_BINARY_WITHIN_BYTES]
    html = source.text() if is_beyond_browsers else decoded_page(source.data, source.content_type)
    return page_contents(html, str(source), source.address)


def _markdown(source: Source) -> Contents:
    from wikimatch.corpus.readers.markdown import markdown_contents  # It is slow to import.

    return markdown_contents(source)


def _pdf(source: Source) -> Contents:
    from wikimatch.corpus.readers.pdf import pdf_text  # It is slow to import.

    return Contents(None, pdf_text(source))


def _record_documents(read: Callable[[Source], Records], source: Source) -> Iterable[Document]:
    """A corpus file is streamed. Records with other keys are read as a table."""
    first = list(islice(records := read(source), 1))
    if not first or is_corpus_record(first[0][1], source.options):
        return corpus_documents(chain(first, records), str(source))
    return table_documents(table_of_records(chain(first, records), str(source)), source.options)[0]


def _wikiextractor(source: Source) -> Iterator[Document]:
    from html import unescape

    for identifier, url, title, text in _EXTRACTED.findall(source.text()):
        yield Document(identifier, "", unescape(text).strip(), title=unescape(title), url=url)


ONE_DOCUMENT: dict[str, Callable[[Source], Contents]] = {
    **dict.fromkeys((".txt", ".text", ".rst"), _plain_text),
    **dict.fromkeys((".md", ".markdown", ".mdx"), _markdown),
    **dict.fromkeys((".html", ".htm", ".xhtml", ".shtml", ".php", ".asp", ".aspx", ".jsp"), _web_page),
    ".docx": word_contents,
    ".epub": epub_contents,
    ".pdf": _pdf,
}
MANY_DOCUMENTS: dict[str, Reader] = {
    **dict.fromkeys((".csv", ".tsv", ".tab"), delimited_documents),
    **dict.fromkeys(WORKBOOK_SUFFIXES, workbook_documents),
    **{suffix: partial(_record_documents, read) for suffix, read in RECORD_READERS.items()},
}
DOCUMENT_FORMATS = ".txt, .md, .html, .pdf, .docx, .epub, .warc or .wacz"
CRAWL_SUFFIXES = (".warc", ".wacz")


def read_file(path: Path, options: ReadingOptions, *, is_corpus: bool = False) -> Iterable[Document]:
    suffix, identifier = (
        format_suffix(path),
        "stdin" if path == STANDARD_INPUT else canonical_id(without_suffix(path).name),
    )
    if options.lines == "documents":
        return _line_documents(path, options)
    if suffix in CRAWL_SUFFIXES:
        return read_crawl([path], str(path), options)
    if suffix in (".jsonl", ".ndjson"):
        return MANY_DOCUMENTS[suffix](source_of_lines(path, options))
    if suffix in MANY_DOCUMENTS:
        return MANY_DOCUMENTS[suffix](Source.read(path, options))
    if options.lines == "sentences" and not is_corpus and (suffix == ".txt" or suffix not in ONE_DOCUMENT):
        # Files of sentences are often named after their language, as in corpus.de.
        return [_document(Source.read(path, options, 4 * MAX_DOCUMENT_CHARACTERS), identifier, "")]
    if suffix in ("", ".txt"):
        source = Source.read(path, options)
        read = _by_first_lines(source) or (delimited_documents if is_corpus else None)
        return read(source) if read else [_document(source, identifier, "")]
    if suffix not in ONE_DOCUMENT:
        raise InputError(
            f"Cannot read {path}: documents come as .csv, .tsv, .xlsx, .jsonl, .json or .parquet, "
            f"as a {DOCUMENT_FORMATS} file, or as a folder of those."
        )
    return [read_document(path, options, identifier, "")]


def read_crawl(paths: Sequence[Path], name: str, options: ReadingOptions) -> list[Document]:
    from wikimatch.corpus.readers.crawls import crawl_documents  # It is slow to import.

    documents = crawl_documents(paths, name, options, partial(_document, lang=""))
    mention_unreadable(documents, name)
    return documents


def mention_unreadable(documents: Iterable[Document], name: str) -> None:
    reasons = [document.read_error for document in documents if document.read_error]
    for reason in reasons[:_MAX_NAMED]:
        warn(reason)
    if len(reasons) > _MAX_NAMED:
        warn(f"{len(reasons) - _MAX_NAMED:,} more files in {name} cannot be read.")


def _line_documents(path: Path, options: ReadingOptions) -> Iterator[Document]:
    """Yield a document for each line that is not blank. Its id is the line's number, from 1."""
    for number, line in numbered_lines(Source.read(path, options)):
        yield Document(str(number), "", line, row=TableRow({}, follows_blank_row=False, is_numbered=True), is_line=True)


def read_document(path: Path, options: ReadingOptions, identifier: str, lang: str) -> Document:
    is_text = ONE_DOCUMENT[format_suffix(path)] in (_plain_text, _markdown, _web_page)
    source = Source.read(path, options, 4 * MAX_DOCUMENT_CHARACTERS if is_text else MAX_FILE_BYTES)
    return _document(source, identifier, lang)


def _document(source: Source, identifier: str, lang: str) -> Document:
    contents = ONE_DOCUMENT.get(source.suffix, _plain_text)(source)
    if len(contents.text) > MAX_DOCUMENT_CHARACTERS:
        raise InputError(f"{source} is over the limit of {MAX_DOCUMENT_CHARACTERS:,} characters a document.")
    return Document(identifier, lang, **contents._asdict())


def _by_first_lines(source: Source) -> Reader | None:
    """None for prose. In a header, unlike a sentence, no space follows the delimiters."""
    lines = [line[:2000] for _, line in islice(numbered_lines(source), _HEADER_WITHIN_LINES)] or [""]
    if re.match(r'(\[\s*)?\{\s*"[^"]*"\s*:', "".join(lines)):
        return partial(_record_documents, json_records)
    if lines[0].startswith('<doc id="'):
        return _wikiextractor
    headers = (header_names(line) for line in lines if re.search(r"[,;|]\S|\t", line))
    is_table = any(len(names) > 1 and header_score(names, source.options) for names in headers)
    is_one_column = lines[0] in ("text", source.options.text_column) and len(lines) > 1
    return delimited_documents if is_table or is_one_column else None
