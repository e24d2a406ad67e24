"""The `wikimatch` command."""

import atexit
import gc
import os
import sys
from io import TextIOWrapper
from typing import Annotated

import typer

from wikimatch.cli import (
    align,
    check,
    fetch,
    fit,
    group,
    index,
    info,
    match,
    quickstatements,
    rank,
    related,
    simulate,
    status,
    test,
    upgrade,
)
from wikimatch.cli.output import say
from wikimatch.io.files import protecting_outputs
from wikimatch.runtime.errors import InputError, on_command_line
from wikimatch.runtime.messages import sending_messages_to

app = typer.Typer(no_args_is_help=True, add_completion=False, rich_markup_mode=None, pretty_exceptions_enable=False)
app.command("align")(align.align)
app.command("group")(group.group)
app.command("status")(status.status)
app.command("fit")(fit.fit)
app.command("index")(index.index)
app.command("match")(match.match)
app.command("check")(check.check)
app.command("related")(related.related)
app.command("fetch")(fetch.fetch)
app.command("quickstatements")(quickstatements.quickstatements)
app.command("rank")(rank.Rank)
app.command("test")(test.Test)
app.command("simulate")(simulate.simulate)
app.command("info")(info.info)
app.command("upgrade")(upgrade.upgrade)


def _print_version(wanted: bool) -> None:
    if wanted:
        from importlib.metadata import version

        print(f"wikimatch {version('wikimatch')}")
        raise typer.Exit


@app.callback()
def _wikimatch(
    context: typer.Context,
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, is_eager=True, help="Print the version.")
    ] = False,
) -> None:
    """Find which documents in different languages are about the same thing.

    To see it work on the built-in corpus: wikimatch rank --m 25
    """
    if context.invoked_subcommand in ("rank", "test"):
        from wikimatch.runtime.memory import share_heap_between_threads  # Its psutil is slow to import.

        # Their many fits pass large arrays through short-lived threads.
        share_heap_between_threads()


def _run_command() -> str | int | None:
    """Run the command and return its exit status, which Typer raises as an exception even after a success."""
    try:
        app(prog_name="wikimatch")
    except SystemExit as stop:
        return stop.code
    return 0


def main() -> None:
    # Importing and reading make many objects and little garbage, so looking for it often is wasted time.
    gc.set_threshold(100_000)
    atexit.register(gc.freeze)
    # OpenBLAS's idle threads wait for work for 2²⁸ cycles by default, on the cores that our own threads need.
    os.environ.setdefault("OPENBLAS_THREAD_TIMEOUT", "20")
    if isinstance(sys.stdout, TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        with on_command_line(), sending_messages_to(say), protecting_outputs():
            exit_status = _run_command()
    except (InputError, OSError, MemoryError) as error:
        say("Error: out of memory. Use less input." if isinstance(error, MemoryError) else f"Error: {error}")
        exit_status = 2
    sys.exit(exit_status)
