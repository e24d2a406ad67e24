"""`wikimatch upgrade`."""

from pathlib import Path
from typing import Annotated

from typer import Option

from wikimatch.cli import options
from wikimatch.cli.output import say, working


def upgrade(
    model: options.Model,
    output: Annotated[Path, Option("-o", "--output", metavar="MODEL", help="The model file to write.")],
    force: options.Force = False,
) -> None:
    """Save a model of an older format in the current one, so that it opens at once."""
    from wikimatch.io.files import check_own_format, check_writable, written_name
    from wikimatch.matcher import Matcher

    check_own_format(output, "a model")
    check_writable(output, force=force, inputs=[model])
    with working(None) as progress:
        Matcher.load(model, progress=progress, notify=lambda advice_to_upgrade: None).save(output)
    say(f"Saved {written_name(output)}.")
