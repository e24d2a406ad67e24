"""The status page as one file, and what its script is told about each page of the site."""

import zlib
from base64 import b64encode
from collections.abc import Sequence
from os import PathLike
from pathlib import Path
from typing import Any

from wikimatch.io.files import check_writable
from wikimatch.report.web.assembly import compact_json, displayable, write_page
from wikimatch.report.web.differences import changed_words, unshared_numbers
from wikimatch.sentences.passages import CONFLICT, Passage
from wikimatch.status import STATES, PageStatus, Status


def write_status_page(status: Status, path: str | PathLike[str]) -> None:
    """Write a grid of pages by languages that opens their texts, whole or not at all, over any file of that name."""
    check_writable(Path(path), force=True)
    write_page(
        Path(path),
        title="Translation status",
        body="status/page.html",
        styles=["web/base.css", "web/sentences.css", "status/page.css"],
        scripts=[
            "web/text.js",
            "web/search.js",
            "web/sentences.js",
            "status/grid.js",
            "status/comparison.js",
            "status/main.js",
        ],
        contents={
            "states": STATES,
            "source": _language(status, status.source),
            "targets": [_language(status, lang) for lang in status.langs],
            "hasSince": status.has_since,
            "rows": [_row(pages, status.langs) for pages in _grouped_by_page(status)],
        },
    )


def _language(status: Status, lang: str) -> dict[str, str | None]:
    return {"label": displayable(lang), "tag": status.tags.get(lang)}


def _grouped_by_page(status: Status) -> list[list[PageStatus]]:
    """Return the translations of each source page. One whose source page is gone stands alone."""
    groups: dict[tuple[Any, ...], list[PageStatus]] = {}
    for page in status:
        key = (page.lang, page.translation) if page.page is None else (page.page,)
        groups.setdefault(key, []).append(page)
    return list(groups.values())


def _row(pages: Sequence[PageStatus], langs: Sequence[str]) -> dict[str, Any]:
    """Return a row of the grid, with a cell or None for each language.

    A large site has more text than a browser reads quickly. So a source sentence is stored once for all languages,
    and the passages are compressed until a cell of the row is opened.
    """
    source_texts = dict.fromkeys(passage.source_text for page in pages for passage in page.passages)
    source_positions = {text: position for position, text in enumerate(source_texts)}
    cells: list[dict[str, Any] | None] = [None] * len(langs)
    passages: list[list[dict[str, Any]]] = [[] for _ in langs]
    for page in pages:
        column = langs.index(page.lang)
        cells[column] = {
            "state": page.state,
            "otherStates": sorted(page.states - {page.state}),
            "share": round(page.share, 6),
            "id": _shown_id(page.translation),
        }
        passages[column] = [_passage(passage, source_positions[passage.source_text]) for passage in page.passages]
    first = pages[0]
    return {
        "id": _shown_id(first.translation if first.page is None else first.page),
        "title": " ".join(displayable(first.title).split()),
        "isSourceGone": first.page is None,
        "cells": cells,
        "sourceTexts": [displayable(text) for text in source_texts],
        "packedPassages": b64encode(zlib.compress(compact_json(passages).encode())).decode(),
    }


def _passage(passage: Passage, source_position: int) -> dict[str, Any]:
    """Return a passage for the script. It has the pieces of a text only if some may be marked."""
    text = displayable(passage.text)
    entry: dict[str, Any] = {"kind": passage.kind, "source": source_position, "text": text}
    if passage.kind == CONFLICT:
        source_text = displayable(passage.source_text)
        entry["sourcePieces"] = unshared_numbers(source_text, text)
        entry["pieces"] = unshared_numbers(text, source_text)
    if passage.old_source_text and passage.old_source_text != passage.source_text:
        entry["sourcePieces"] = changed_words(displayable(passage.old_source_text), displayable(passage.source_text))
    return entry


def _shown_id(identifier: Any) -> str:
    return "" if identifier is None else displayable(str(identifier))
