"""The `wikimatch` command."""

import atexit
import gc
import os
import sys
from collections import Counter
from io import TextIOWrapper
from typing import Annotated, Any

import typer
from typer.core import TyperCommand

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

# The parser keeps only the last value of an option. With these, that would lose what the user meant to add up.
_REMEDIES_FOR_REPEATS = {
    "--dictionary": "Put the lists in one file.",
    "--pairs": "The latest download of decisions has the earlier ones too. Otherwise put the rows in one file.",
    "--since": "Give the latest memory.",
    "--ignore": "Separate the names with commas.",
    "--fail-on": "Separate the states with commas.",
    "--method": "To compare several in rank, test or simulate, separate them with commas.",
}


class _Command(TyperCommand):
    """A command that refuses to drop the earlier values of a repeated option in silence."""

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        _, _, given = self.make_parser(ctx).parse_args(list(args))
        counts = Counter(name for parameter in given for name in parameter.opts)
        for name, remedy in _REMEDIES_FOR_REPEATS.items():
            if counts[name] > 1 and not counts["--help"]:
                raise InputError(f"{name} can be given only once. {remedy}")
        return super().parse_args(ctx, args)


app = typer.Typer(no_args_is_help=True, add_completion=False, rich_markup_mode=None, pretty_exceptions_enable=False)
app.command("align", cls=_Command)(align.align)
app.command("group", cls=_Command)(group.group)
app.command("status", cls=_Command)(status.status)
app.command("fit", cls=_Command)(fit.fit)
app.command("index", cls=_Command)(index.index)
app.command("match", cls=_Command)(match.match)
app.command("check", cls=_Command)(check.check)
app.command("related", cls=_Command)(related.related)
app.command("fetch", cls=_Command)(fetch.fetch)
app.command("quickstatements", cls=_Command)(quickstatements.quickstatements)
app.command("rank", cls=_Command)(rank.Rank)
app.command("test", cls=_Command)(test.Test)
app.command("simulate", cls=_Command)(simulate.simulate)
app.command("info", cls=_Command)(info.info)
app.command("upgrade", cls=_Command)(upgrade.upgrade)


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
