"""What the review page is told about the sentences of its pairs."""

from collections.abc import Sequence
from hashlib import sha256
from importlib.metadata import version
from typing import Any

from wikimatch.io.cells import as_cell, printable
from wikimatch.report.web.assembly import displayable
from wikimatch.report.web.differences import unshared_numbers
from wikimatch.results import Alignment
from wikimatch.sentences.corrections import PairSentences
from wikimatch.sentences.rows import OUT_OF_DATE, SentencePair

STYLES = ["web/sentences.css", "review/sentence_review.css"]
SCRIPTS = [
    "web/sentences.js",
    "review/sentence_corrections.js",
    "review/sentence_downloads.js",
    "review/sentence_table.js",
    "review/sentence_review.js",
]


def sentence_contents(alignment: Alignment, positions: Sequence[tuple[Any, Any]]) -> dict[str, Any]:
    """Return every sentence of the paired documents, with the aligner's rows and the corrections so far.

    `positions` has the ids of the page's pairs, in its order. Two single documents need not be among them.
    """
    sentences = alignment.corrected_sentences
    index_of = {ids: index for index, ids in enumerate(positions)}
    return {
        "pairs": [_pair(pair, index_of.get(pair.ids), _titles(pair, alignment)) for pair in sentences.pairs],
        "isSinglePair": alignment.sentence_source.single_pair is not None,
        "unfitting": [correction.cells for correction in sentences.unfitting],
        "tags": [tag or "und" for tag in alignment.languages],
        "version": version("wikimatch"),
    }


def _titles(pair: PairSentences, alignment: Alignment) -> list[str]:
    """Return each document's title, or its id if it has none."""
    documents = [side[identifier] for side, identifier in zip(alignment.documents, pair.ids, strict=True)]
    return [displayable(document.title or str(document.id)) for document in documents]


def _pair(pair: PairSentences, index: int | None, titles: list[str]) -> dict[str, Any]:
    ids = [str(identifier) for identifier in pair.ids]
    return {
        "index": index,
        # The browser stores corrections by position, so the key changes whenever a sentence does.
        "key": sha256(ascii((ids, pair.fingerprints)).encode()).hexdigest()[:16],
        "ids": [printable(identifier) for identifier in ids],
        "titles": titles,
        "idCells": [as_cell(identifier) for identifier in ids],
        "sentences": pair.spaced,
        "fingerprints": pair.fingerprints,
        "aligned": [_row(row) for row in pair.aligned],
        "fixed": [_row(row) for row in pair.fixed],
    }


def _row(row: SentencePair) -> dict[str, Any]:
    contents = {"sides": [row.left_sentences, row.right_sentences], "status": row.status, "score": round(row.score, 3)}
    if row.status == OUT_OF_DATE:
        contents["pieces"] = [
            unshared_numbers(row.left_text, row.right_text),
            unshared_numbers(row.right_text, row.left_text),
        ]
    return contents
