"""What the page's script is told about an alignment."""

from collections.abc import Sequence
from hashlib import sha256
from typing import Any
from urllib.parse import unquote

from wikimatch.corpus.documents import Document, RowNumber
from wikimatch.io.cells import as_cell, printable
from wikimatch.matching.results import Alignment, Pair
from wikimatch.report.review.excerpts import displayable, excerpt, longest_excerpt


def page_contents(alignment: Alignment) -> dict[str, Any]:
    placed = sorted(zip(alignment, alignment.map.coordinates(), strict=True), key=lambda each: _ids(each[0]))
    pairs = [pair for pair, _ in placed]
    limit = longest_excerpt([document for pair in pairs for document in pair.documents])
    accepted, rejected = (
        [(str(left), str(right)) for left, right in each]
        for each in (alignment.decisions.accepted, alignment.decisions.rejected)
    )
    accepted_earlier, shown = set(accepted), set(map(_ids, pairs))
    entries = [
        {
            "key": _fingerprint(pair),
            "probability": pair.probability,
            "acceptedEarlier": _ids(pair) in accepted_earlier,
            "links": [[printable(first), printable(second), shared] for first, second, shared in pair.links],
            "sides": [_side(pair, side, limit) for side in (0, 1)],
            "points": [[round(float(value), 3) for value in point] for point in points],
            "cells": _cells(_ids(pair), f"{pair.probability:.3f}", list(map(_label, pair.documents))),
        }
        for pair, points in placed
    ]
    return {
        "langs": list(map(printable, alignment.langs)),
        "pairs": sorted(entries, key=lambda entry: (entry["acceptedEarlier"], entry["probability"])),
        "carried": [
            {"decision": decision, "cells": _cells(ids, "", ["", ""])}
            for decision, earlier in (("accepted", accepted), ("rejected", rejected))
            for ids in earlier
            if ids not in shown
        ],
    }


def _ids(pair: Pair) -> tuple[str, str]:
    return str(pair.left), str(pair.right)


def _side(pair: Pair, side: int, limit: int) -> dict[str, Any]:
    document = pair.documents[side]
    return {
        "id": printable(_ids(pair)[side]),
        "title": " ".join(displayable(document.title or "").split()),
        **({"url": printable(document.url), "address": printable(unquote(document.url))} if document.url else {}),
        **excerpt(document, [link.second if side else link.first for link in pair.links], limit)._asdict(),
    }


def _cells(ids: Sequence[str], probability: str, titles: Sequence[str]) -> list[str]:
    """A row of the decisions file, all but the decision."""
    return [*map(as_cell, ids), probability, *map(as_cell, titles)]


def _label(document: Document) -> str:
    return document.title or (document.id.label if isinstance(document.id, RowNumber) else "")


def _fingerprint(pair: Pair) -> str:
    """A pair's key in the browser's storage. Of the texts too, since unrelated collections often have the same ids."""
    digest = sha256()
    for identifier, document in zip(_ids(pair), pair.documents, strict=True):
        words = document.text or str(sorted((document.counts or {}).items()))
        digest.update(f"{identifier!r}{len(words)}:{words}".encode(errors="surrogatepass"))
    return digest.hexdigest()[:14]
