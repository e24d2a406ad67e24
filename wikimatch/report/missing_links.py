"""What `fetch --unlinked` and `quickstatements` print."""

from collections import Counter
from collections.abc import Sequence
from typing import TYPE_CHECKING

from wikimatch.report.terminal import counted
from wikimatch.wikipedia.wikidata.edits import Action

if TYPE_CHECKING:  # each command loads only its own half
    from wikimatch.wikipedia.unlinked.fetching import UnlinkedReport
    from wikimatch.wikipedia.wikidata.batch import Batch


def unlinked_lines(reports: Sequence["UnlinkedReport"]) -> list[str]:
    lines = []
    for report in reports:
        lines.append(f"Kept {counted(report.kept, 'unlinked article')} in {report.lang}, written to {report.output}.")
        lines += [f"{count:>9,}  dropped: {reason}" for reason, count in report.dropped.items()]
        if report.cut_short:
            lines.append(f"The limit of {report.kept:,} left articles in {report.lang} unread. --limit 0 lifts it.")
        if not report.items_known:
            lines.append(
                f"Their Wikidata items are unknown. `quickstatements` needs --page-props {report.lang}=FILE here."
            )
    return lines


def batch_notes(batch: "Batch") -> list[str]:
    notes = [
        f"{'Conflict, left out' if edit.action == Action.CONFLICT else 'Left out'}: "
        f"{edit.left} and {edit.right}: {edit.reason}."
        for edit in batch
        if edit.reason
    ]
    count = Counter(edit.action for edit in batch)
    return [
        *notes,
        f"{counted(len(batch.results), 'accepted pair')}: {counted(count[Action.SITELINK], 'new sitelink')}, "
        f"{counted(count[Action.MERGE], 'merge')}, {counted(count[Action.CREATE], 'new item')}, "
        f"{counted(count[Action.CONFLICT], 'conflict')} and {count[Action.SKIP]:,} left out for other reasons.",
    ]
