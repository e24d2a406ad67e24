"""Results go to stdout. Progress and messages go to stderr."""

import json
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from datetime import timedelta
from pathlib import Path
from time import monotonic
from typing import Any

from wikimatch.io.cells import printable
from wikimatch.io.files import written_name
from wikimatch.report.spreadsheets import save_table, write_csv
from wikimatch.report.terminal import counted, table
from wikimatch.runtime.progress import Progress

_SECONDS_BETWEEN_LOG_LINES = 2


def say(message: str) -> None:
    print(printable(message), file=sys.stderr)


def print_lines(lines: Iterable[str]) -> None:
    print("\n".join(map(printable, lines)))


def print_json(result: dict[str, Any]) -> None:
    print(json.dumps(result, indent=2, allow_nan=False))


@contextmanager
def working(
    scheduler: str | None,
    encoding: str | None = None,
    sheet: str | None = None,
    text_column: str | None = None,
    id_column: str | None = None,
    lines: str | None = None,
) -> Iterator[Progress]:
    """The frame of a long job: its cluster, if any, how it reads files, and its progress."""
    from wikimatch.io.reading_options import reading_as
    from wikimatch.runtime.parallel import on_cluster

    reading = reading_as(encoding=encoding, sheet=sheet, text_column=text_column, id_column=id_column, lines=lines)
    with on_cluster(scheduler), reading, _shown_progress() as progress:
        yield progress


@contextmanager
def _shown_progress() -> Iterator[Progress]:
    """A bar on a terminal, and a line now and then in a log."""
    if not sys.stderr.isatty():
        yield _ProgressLog()
        return
    from rich import progress as bars
    from rich.console import Console

    columns = (
        bars.TextColumn("{task.description}", markup=False),
        bars.BarColumn(),
        bars.MofNCompleteColumn(),
        bars.TimeRemainingColumn(),
    )
    with bars.Progress(*columns, console=Console(stderr=True), transient=True) as bar:
        task = bar.add_task("Starting", total=None)
        yield lambda activity, done, total: bar.update(
            task, description=printable(activity), completed=done, total=total
        )


class _ProgressLog:
    def __init__(self) -> None:
        self._next_line = self._started = monotonic()
        self._done = self._done_at_start = 0

    def __call__(self, activity: str, done: int, total: int | None) -> None:
        now = monotonic()
        if done < self._done or not done:  # a new stage
            self._started, self._done_at_start = now, done
        self._done = done
        if now < self._next_line:
            return
        self._next_line = now + _SECONDS_BETWEEN_LOG_LINES
        if total and done > self._done_at_start:
            left = (now - self._started) * max(total - done, 0) / (done - self._done_at_start)
            say(f"{activity}: {done:,} of {total:,}, about {timedelta(seconds=round(left))} remaining")
        else:
            say(f"{activity}: {done:,}" if done else activity)


def deliver(header: list[str], rows: list[list[Any]], path: Path | None, *, as_json: bool, **details: Any) -> None:
    """Rows go to a file, or to stdout: as a table on a terminal, and as CSV in a pipe."""
    if path:
        save_table(header, rows, path)
        say(f"Wrote {counted(len(rows), 'row')} to {written_name(path)}.")
    if as_json:
        print_json({**details, "results": [dict(zip(header, row, strict=True)) for row in rows]})
    elif not path and sys.stdout.isatty():
        shown = [at for at in range(len(header)) if not rows or any(row[at] not in ("", None) for row in rows)]
        print_lines(
            table([header[at] for at in shown], [["" if row[at] is None else row[at] for at in shown] for row in rows])
        )
    elif not path:
        write_csv(header, rows, sys.stdout)
