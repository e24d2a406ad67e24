"""Why each document is in no pair or group, and the to-do list that follows from that."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, NamedTuple

from wikimatch.alignment.aligner import Groups
from wikimatch.alignment.paths import labels_of, same_paths
from wikimatch.corpus.documents import Document
from wikimatch.preparation.prepare import ANOTHER_LANGUAGE, COPY, UNTRANSLATED, Prepared
from wikimatch.runtime.arrays import Integers

NO_PARTNER = "no partner found"
# A line that is in more documents than this does not show which of them a page was copied from.
_MAX_DOCUMENTS_WITH_LINE = 5


class Unpaired(NamedTuple):
    """A document with no pair, and why.

    `other` is its best candidate, or the document that it is a copy of. For an untranslated page, `original` is the
    page of the other side whose place it holds.
    """

    side: str
    id: Any
    reason: str
    other: Any
    detail: str
    title: str
    url: str
    original: Any = None


def unpaired_documents(
    groups: Groups, paired: Integers, name: str, other_side: Prepared, candidates: Mapping[Any, list[Any]]
) -> list[Unpaired]:
    """Return why each document of one side is in no pair, in the order in which they were read."""
    side, rows = groups.prepared, []
    originals = _originals_of_untranslated(side, other_side)
    paired_twins = _paired_twins(side, paired[groups.group_of[paired] < 0])
    leaders, group_of = groups.leaders.tolist(), groups.group_of.tolist()
    paired_positions = set(paired.tolist())
    for position, (identifier, document) in enumerate(zip(side.ids, side.documents, strict=True)):
        if position in paired_positions:
            continue
        leader = leaders[group_of[position]] if group_of[position] >= 0 else None
        other, detail = None, ""
        if leader is None:
            reason, detail = side.set_aside[position]
        elif leader in paired_twins and leader not in paired_positions:
            reason, other = COPY, side.ids[paired_twins[leader]]
        elif leader == position:
            reason, other = NO_PARTNER, next(iter(candidates.get(identifier, ())), None)
        else:
            reason, other = COPY, side.ids[leader]
        title, url = document.shown_title, document.url or ""
        rows.append(Unpaired(name, identifier, reason, other, detail, title, url, originals.get(position)))
    return rows


def _paired_twins(side: Prepared, paired_copies: Integers) -> dict[int, int]:
    """Return those of the copies that have just the words of their original, by the position of that original."""
    if side.originals is None:
        return {}
    fingerprints = side.condition.bags.fingerprints
    twins = paired_copies[fingerprints[paired_copies] == fingerprints[side.originals[paired_copies]]]
    return dict(zip(side.originals[twins].tolist(), twins.tolist(), strict=True))


def in_other_languages(documents: Iterable[Document]) -> list[Unpaired]:
    """Return a row for each of an input's documents that is on no side."""
    return [
        Unpaired("", document.id, ANOTHER_LANGUAGE, None, document.lang, document.title or "", document.url or "")
        for document in documents
    ]


def to_do_list(unpaired: Sequence[Unpaired]) -> list[Unpaired]:
    """Return a row for each page of the two sides that has no pair. An untranslated page stands for its original."""
    on_a_side = [row for row in unpaired if row.side]
    sides = {row.side for row in on_a_side}
    covered = {(side, row.original) for row in on_a_side if row.original is not None for side in sides - {row.side}}
    return [row for row in on_a_side if row.original is not None or (row.side, row.id) not in covered]


def _originals_of_untranslated(side: Prepared, other_side: Prepared) -> dict[int, Any]:
    """Return the id of the original of each untranslated document that has one, by its position.

    That is the document with the same path or, failing that, the one that has most of its text.
    """
    untranslated = [position for position, entry in side.set_aside.items() if entry.reason == UNTRANSLATED]
    if not untranslated or other_side is side:
        return {}
    by_path = same_paths([side.documents, other_side.documents], labels_of([side.condition, other_side.condition]))
    originals = dict(zip(by_path.left.tolist(), by_path.right.tolist(), strict=True))
    if pathless := [position for position in untranslated if position not in originals]:
        originals |= _by_shared_lines({position: side.documents[position] for position in pathless}, other_side)
    return {position: other_side.ids[originals[position]] for position in untranslated if position in originals}


def _by_shared_lines(documents: Mapping[int, Document], other_side: Prepared) -> dict[int, int]:
    """Return, for each document that has one, the position of the other side's document with over half of its text."""
    wanted_lines = {line for document in documents.values() for line in _lines(document)}
    holders = defaultdict(list)
    for position, document in enumerate(other_side.documents):
        for line in _lines(document) & wanted_lines:
            holders[line].append(position)
    originals = {}
    for position, document in documents.items():
        telling = [line for line in _lines(document) if len(holders.get(line, ())) <= _MAX_DOCUMENTS_WITH_LINE]
        shared_characters = Counter[int]()
        for line in telling:
            shared_characters.update(dict.fromkeys(holders.get(line, ()), len(line)))
        best = max(sorted(shared_characters), key=shared_characters.__getitem__, default=None)
        if best is not None and 2 * shared_characters[best] > sum(map(len, telling)):
            originals[position] = best
    return originals


def _lines(document: Document) -> set[str]:
    return set(filter(None, map(str.strip, (document.text or "").splitlines())))
