"""The arguments and options that several commands take."""

import os
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from wikimatch.errors import InputError

FETCHED_CORPUS = "corpus.jsonl.gz"
_DEFAULT_CORPUS = "wiki-en-fr"

CorpusName = Annotated[
    str | None,
    Argument(
        metavar="[CORPUS]",
        help=f"A corpus file, or the built-in wiki-en-fr or handbook-en-fr-fa. "
        f"Default: ./{FETCHED_CORPUS} if it exists, else {_DEFAULT_CORPUS}.",
    ),
]
Dimensions = Annotated[
    str | None,
    Option("--m", metavar="M", help="The dimension: 25, 5,25, FROM:TO:STEP or elbow. Default: 25, less if tiny."),
]
Elbow = Annotated[int, Option(metavar="N", help="Which Zhu-Ghodsi elbow `--m elbow` takes.")]
Methods = Annotated[str, Option("--method", metavar="NAMES", help="The methods to compare.")]
Langs = Annotated[
    str | None,
    Option(metavar="A,B", help="Documents in B look for their match in A. Default: the two with most pairs."),
]
Candidates = Annotated[
    int | None, Option(metavar="Z", help="Pairs to hold out. Default: 1,000, or half of a small corpus.")
]
Holdout = Annotated[Path | None, Option(metavar="FILE", help="Hold out the ids in this file, one a line.")]
Train = Annotated[int | None, Option(metavar="N", help="Train on a random N of the pairs not held out.")]
Repeats = Annotated[int | None, Option(metavar="R", help="Splits to average. Default: 1 for rank, 3 for test.")]
Seed = Annotated[int, Option(metavar="S", help="The same seed gives the same result.")]
Stem = Annotated[
    bool | None,
    Option("--stem/--no-stem", help="Use nltk's stemmers. Default: where they were measured to help."),
]
Plot = Annotated[Path | None, Option(metavar="FILE", help="Draw the results in a .png, .pdf or .svg file.")]
Force = Annotated[bool, Option("--force", help="Replace an output file that exists.")]
Json = Annotated[bool, Option("--json", help="Print the results as one JSON object.")]


def corpus_or_default(name: str | None) -> str:
    if name is not None:
        return name
    return FETCHED_CORPUS if Path(FETCHED_CORPUS).exists() else _DEFAULT_CORPUS


def named_files(arguments: list[str] | None, option: str) -> dict[str, Path]:
    """The files of an option that is repeated as NAME=FILE."""
    files = {}
    for argument in arguments or ():
        name, _, path = argument.partition("=")
        if not (name := name.strip().lower()) or not path:
            raise InputError(f"{option} takes NAME=FILE, not {argument!r}.")
        if name in files:
            raise InputError(f"{option} names {name!r} twice.")
        # The shell leaves a ~ after = alone.
        files[name] = Path(os.path.expanduser(path))  # noqa: PTH111 (pathlib's raises for an unknown user)
    return files
