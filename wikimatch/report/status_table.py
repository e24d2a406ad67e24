"""The state of a site's translations as a table, and in a few lines of summary."""

from collections import Counter, defaultdict
from typing import Any

from wikimatch.report.spreadsheets import Prose
from wikimatch.report.terminal import counted
from wikimatch.sentences.passages import FLAGS, UNCHECKED
from wikimatch.status import STATES, Status

_TEXT_COLUMNS = "source_text", "text", "old_source_text"
_IDS_SHOWN = 3


def status_table(status: Status) -> tuple[list[str], list[list[Any]]]:
    """Return the header and the rows that the command writes."""
    header = status.columns
    return header, [[_shown(name, cell) for name, cell in zip(header, row, strict=True)] for row in status.rows()]


def _shown(column: str, cell: Any) -> Any:
    if column == "share":
        # A page with anything left to translate is never rounded up to 1.
        return cell if cell == 1 else min(round(cell, 3), 0.999)
    if column in _TEXT_COLUMNS and cell:
        return Prose(cell)
    return cell


def status_notes(status: Status) -> list[str]:
    """Return what was left out, and the counts of each language's pages and flagged passages."""
    notes = _left_out_notes(status)
    for lang in status.langs:
        pages = [page for page in status if page.lang == lang]
        states = Counter(page.state for page in pages)
        note = f"{lang}: {counted(len(pages), 'page')}"
        note += "".join(f", {states[state]:,} {state}" for state in STATES if states[state]) + "."
        if n_without_source := sum(page.page is None for page in pages):
            note += f" No source page was found for {n_without_source:,}."
        kinds = Counter(passage.kind for page in pages for passage in page.flagged)
        if kinds:
            note += f" Passages: {', '.join(f'{kind} {kinds[kind]:,}' for kind in FLAGS if kinds[kind])}."
        if n_unchecked := sum(passage.kind == UNCHECKED for page in pages for passage in page.passages):
            note += f" Too doubtful to judge: {counted(n_unchecked, 'passage')}."
        notes.append(note)
    if not status.has_since:
        notes.append("A reworded sentence shows only with --since, against a memory that --sentences wrote earlier.")
    return notes


def _left_out_notes(status: Status) -> list[str]:
    ids = defaultdict(list)
    for row in status.left_out:
        ids[row.side or row.detail, row.reason].append(str(row.id))
    notes = []
    for (lang, reason), names in ids.items():
        shown = ", ".join(names[:_IDS_SHOWN]) + (", …" if len(names) > _IDS_SHOWN else "")
        notes.append(f"Left out ({lang}, {reason}): {len(names):,} ({shown}).")
    return notes
