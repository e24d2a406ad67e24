"""What a web page links to: other files of its folder, outside addresses, images, and its own translations."""

import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple
from urllib.parse import SplitResult, unquote, urljoin, urlsplit

from wikimatch.corpus.documents import Document, canonical_id, with_fields
from wikimatch.corpus.references import address_key, doi_keys, image_key
from wikimatch.io.files import without_suffix


class PageLinks(NamedTuple):
    """`hrefs` are paths on the page's own site, as it writes them."""

    hrefs: tuple[str, ...]
    references: tuple[str, ...] | None


def links_in(page: Any, parts: Sequence[Any], text: str, served_at: str = "") -> PageLinks:
    """Return what the main `parts` of a parsed page link to, show, and cite in their `text`."""
    base = next(_attributes(page.css("base[href]"), "href"), "")
    base = next((address.geturl() for address in _parsed([base], served_at)), "")
    own_addresses = [base, *_attributes(page.css("link[rel~=canonical i]"), "href")]
    own_hosts = {address.hostname for address in _parsed(own_addresses)}
    hrefs = []
    keys: list[str | None] = [*doi_keys(text)]
    for part in parts:
        for address in _parsed(_attributes(part.css("a[href]"), "href"), base):
            if address.hostname and address.hostname not in own_hosts:
                keys.append(address_key(address.geturl()))
            elif address.path and address.scheme in ("", "http", "https"):
                hrefs.append(unquote(address.path))
        for image in part.css("img"):
            # An image that is loaded late has a placeholder as its src.
            source = image.attrs.get("data-src") or image.attrs.get("src") or ""
            keys += [image_key(unquote(address.path)) for address in _parsed([source]) if address.scheme != "data"]
    return PageLinks(tuple(dict.fromkeys(hrefs)), tuple(sorted({key for key in keys if key})) or None)


def alternates_of(page: Any) -> dict[str, str]:
    """Return the addresses that a parsed page gives for its translations, by their hreflang."""
    nodes = page.css("[rel~=alternate i][hreflang][href]")
    return {(node.attrs["hreflang"] or "").strip().lower(): (node.attrs["href"] or "").strip() for node in nodes}


def with_links_resolved(documents: Mapping[Path, Document]) -> list[Document]:
    """Return a folder's documents, with the ids of the files that their `hrefs` lead to as their links."""
    by_address: dict[str, Document] = {}
    for path, document in documents.items():
        by_address[_normalised(path)] = document
    # A server also gives a page under its name without the extension, and an index page under its folder's name.
    for path, document in documents.items():
        by_address.setdefault(_normalised(without_suffix(path)), document)
    for path, document in documents.items():
        if without_suffix(path).name == "index":
            by_address.setdefault(_normalised(path.parent), document)

    resolved = []
    for path, document in documents.items():
        folder = Path(_normalised(path.parent))
        targets = [_target(href, folder, by_address) for href in document.hrefs]
        # An id in another language's subfolder would name a different document in this one.
        ids = {target.id for target in targets if target and target.lang == document.lang} - {document.id}
        resolved.append(with_fields(document, links=tuple(sorted(ids)) or None, hrefs=()))
    return resolved


def _target(href: str, folder: Path, by_address: Mapping[str, Document]) -> Document | None:
    """Return the document that a path leads to from a page in `folder`. Any folder above may be the site's root."""
    starts = [*reversed(folder.parents), folder] if href.startswith("/") else [folder]
    for start in starts:
        if document := by_address.get(_normalised(f"{start}/{href}")):
            return document
    return None


def _normalised(path: str | Path) -> str:
    return canonical_id(os.path.abspath(path))  # noqa: PTH100 (pathlib's would follow symbolic links)


def _attributes(nodes: Iterable[Any], name: str) -> Iterator[str]:
    return ((node.attrs.get(name) or "").strip() for node in nodes)


def _parsed(addresses: Iterable[str], base: str = "") -> list[SplitResult]:
    """Return the parts of those addresses that are well formed."""
    parsed = []
    for address in addresses:
        with suppress(ValueError):
            parsed.append(urlsplit(urljoin(base, address) if base.startswith(("/", "http")) else address))
    return parsed
