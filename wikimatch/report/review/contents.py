"""What the page's script is told about an alignment."""

from collections.abc import Sequence
from hashlib import sha256
from time import time
from typing import Any
from urllib.parse import unquote

from wikimatch.alignment.unpaired import Unpaired
from wikimatch.corpus.documents import Document
from wikimatch.io.cells import as_cell, printable
from wikimatch.report.review.excerpts import Excerpt, excerpt, longest_excerpt, marks_in
from wikimatch.report.web.assembly import displayable
from wikimatch.results import Alignment, Pair

MOST_UNPAIRED = 20_000
_SIDES = "left", "right"


def listed_pairs(alignment: Alignment) -> list[tuple[Pair, str, list[list[float]] | None]]:
    """Return the page's pairs in its order, each with its origin and with its two points if it is on the map."""
    placed = sorted(zip(alignment, alignment.map.coordinates().tolist(), strict=True), key=lambda each: _order(each[0]))
    suggested = {_ids(pair) for pair in alignment.suggestions}
    return [
        *((pair, "accepted" if pair.accepted else "proposed", points) for pair, points in placed),
        *((pair, "rejected", None) for pair in alignment.rejected),
        *((pair, "suggested", None) for pair in alignment.suggestions),
        *((pair, "moved", None) for pair in alignment.moved if _ids(pair) not in suggested),
    ]


def page_contents(alignment: Alignment) -> dict[str, Any]:
    """Pairs and candidates name a document by its position among those of its side."""
    decisions, documents = alignment.decisions, alignment.documents
    pairs = listed_pairs(alignment)
    unpaired = [each for each in alignment.unpaired if each.side]
    kept = _most_promising(unpaired, alignment)
    ids = [
        [*(_ids(pair)[k] for pair, *_ in pairs), *(each.id for each in kept if each.side == _SIDES[k])] for k in (0, 1)
    ]
    places = [{identifier: at for at, identifier in enumerate(dict.fromkeys(own))} for own in ids]
    limit = longest_excerpt([documents[k][identifier] for k in (0, 1) for identifier in places[k]])
    excerpts = [{identifier: excerpt(documents[k][identifier], limit) for identifier in places[k]} for k in (0, 1)]
    sides = [
        [_document(identifier, documents[k][identifier], shown) for identifier, shown in excerpts[k].items()]
        for k in (0, 1)
    ]
    for k in (0, 1):
        for identifier, entry in zip(places[k], sides[k], strict=True):
            candidates = alignment.candidates[k].get(identifier, ())
            entry["candidates"] = [places[1 - k][each] for each in candidates if each in places[1 - k]]
    for promise, each in enumerate(kept):
        k = _SIDES.index(each.side)
        sides[k][places[k][each.id]] |= {"reason": each.reason, "detail": printable(each.detail), "promise": promise}
        if each.reason == "copy" and each.other in places[k]:
            sides[k][places[k][each.id]]["copyOf"] = places[k][each.other]
    correction_rows = decisions.correction_rows
    has_decisions = decisions.accepted or decisions.rejected or decisions.absent or correction_rows
    decided_at = decisions.saved_at or (time() if has_decisions else 0)
    document_keys = sorted(each["key"] for side in sides for each in side)
    round_key = sha256(f"{decided_at}{document_keys}".encode()).hexdigest()[:6]
    # A suggestion can have moved too, but it never was among the pairs.
    no_longer_reported = {_ids(pair) for pair in alignment.moved}
    return {
        "langs": list(map(printable, _side_labels(alignment))),
        "sides": sides,
        "pairs": [
            {
                "ends": [places[k][identifier] for k, identifier in enumerate(_ids(pair))],
                "origin": origin,
                "releasedKey": _fingerprint(_ids(pair), pair.documents)[:14],
                "probability": decisions.probabilities.get(_ids(pair), pair.probability or None),
                "links": [[printable(first), printable(second), shared] for first, second, shared in pair.links],
                "sharedLinks": list(map(printable, pair.shared_links)),
                "why": pair.why,
                **({"moved": pair.moved} if pair.moved else {}),
                **({"hasLeftPairs": True} if _ids(pair) in no_longer_reported else {}),
                **({"roundNumber": decisions.rounds[_ids(pair)]} if _ids(pair) in decisions.rounds else {}),
                "marks": [
                    marks_in(excerpts[k][_ids(pair)[k]].text, [link[:2][k] for link in pair.links]) for k in (0, 1)
                ],
                "points": points and [[round(value, 3) for value in point] for point in points],
            }
            for pair, origin, points in pairs
        ],
        "absent": [
            [
                *(_as_written(str(each)) for each in entry.ids),
                "rejected",
                *map(_as_written, (entry.probability, *entry.titles, entry.round)),
            ]
            for entry in decisions.absent
        ],
        "correctionRows": correction_rows,
        "nextRoundNumber": decisions.last_round + 1,
        "suggestionsDisplaced": alignment.n_suggestions_displaced,
        "leftOut": sum(each.id not in places[_SIDES.index(each.side)] for each in unpaired),
        "decidedAt": round(1000 * decided_at),
        "round": round_key,
        "pageKey": sha256(f"{round_key}{[(_ids(pair), origin) for pair, origin, _ in pairs]}".encode()).hexdigest()[
            :10
        ],
    }


def _side_labels(alignment: Alignment) -> list[str]:
    """Return the sides' names. A side with no name of its own goes by its language, if that tells the two apart."""
    labels = list(alignment.langs)
    for side, language in enumerate(alignment.languages):
        if language and labels[side] in _SIDES:
            labels[side] = language
    return labels if len(set(labels)) > 1 else list(alignment.langs)


def _ids(pair: Pair) -> tuple[Any, Any]:
    return pair.left, pair.right


def _order(pair: Pair) -> tuple[bool, float, str, str]:
    return pair.accepted, pair.probability, str(pair.left), str(pair.right)


def _most_promising(unpaired: Sequence[Unpaired], alignment: Alignment) -> list[Unpaired]:
    """First those that are high among the candidates of one of their own candidates, best if that is unpaired too."""
    free = {(each.side, each.id) for each in unpaired}

    def distance(each: Unpaired) -> int:
        k = _SIDES.index(each.side)
        distances = [100]
        for rank, other in enumerate(alignment.candidates[k].get(each.id, ())):
            back = alignment.candidates[1 - k].get(other, [])
            distances.append(rank + [*back, each.id].index(each.id) + 5 * ((_SIDES[1 - k], other) not in free))
        return min(distances)

    return sorted(unpaired, key=distance)[:MOST_UNPAIRED]


def _document(identifier: Any, document: Document, shown: Excerpt) -> dict[str, Any]:
    label = document.title or document.row_label or ""
    return {
        "key": _fingerprint([identifier], [document])[:10],
        "id": printable(str(identifier)),
        "title": " ".join(displayable(document.title or "").split()),
        **({"url": printable(document.url), "address": printable(unquote(document.url))} if document.url else {}),
        **shown._asdict(),
        "cells": list(map(as_cell, (str(identifier), label, document.url or ""))),
    }


def _as_written(cell: str) -> str:
    """A cell that was read from a decisions file may have its apostrophe already."""
    return printable(cell) if cell.startswith("'") else as_cell(cell)


def _fingerprint(ids: Sequence[Any], documents: Sequence[Document]) -> str:
    """A key in the browser's storage. Of the texts too, since unrelated collections often have the same ids."""
    digest = sha256()
    for identifier, document in zip(ids, documents, strict=True):
        words = document.text or str(sorted((document.counts or {}).items()))
        digest.update(f"{str(identifier)!r}{len(words)}:{words}".encode(errors="surrogatepass"))
    return digest.hexdigest()
