"""The arguments and options that several commands take."""

import os
from itertools import cycle
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

from wikimatch.runtime.errors import InputError

FETCHED_CORPUS = "corpus.jsonl.gz"
_DEFAULT_CORPUS = "wiki-en-fr"

CorpusName = Annotated[
    str | None,
    Argument(
        metavar="[CORPUS]",
        help=f"A file or folder, or the built-in wiki-en-fr or handbook-en-fr-fa. "
        f"Default: ./{FETCHED_CORPUS} if it exists, else {_DEFAULT_CORPUS}.",
    ),
]
Dimensions = Annotated[
    str | None,
    Option("--m", metavar="M", help="The dimension: 25, 5,25, FROM:TO:STEP, elbow or auto. Default: 25, less if tiny."),
]
Elbow = Annotated[int, Option(metavar="N", help="Which Zhu-Ghodsi elbow `--m elbow` takes.")]
Encoder = Annotated[
    str | None, Option(metavar="NAME_OR_FOLDER", help="Add a pretrained encoder to auto. It needs the encoder extra.")
]
Dictionary = Annotated[
    str | None,
    Option(
        metavar="FILE|none",
        help="Titles or words, in a column for each language. It adds to the built-in one; none turns both off.",
    ),
]
EvaluatedDictionary = Annotated[
    str | None, Option(metavar="FILE", help="Add a dictionary to auto, less the evaluated documents' own titles.")
]
Methods = Annotated[
    str | None,
    Option(
        "--method",
        metavar="NAMES",
        help="Any of auto, jofc, pom, cca, cca-paper, three-way, jofc-rms, jofc-classical, "
        "pom-classical and (not to rank) jofc-paired.",
    ),
]
KindsOfEvidence = Annotated[
    str | None,
    Option(metavar="text,links,both", help="Run every method on each of these. Default: the text alone."),
]
Weights = Annotated[
    str | None, Option("--w", metavar="W", help="Weighted jofc: a w between 0 and 1, a list like 0.5,0.99, or auto.")
]
Alpha = Annotated[float, Option(metavar="A", help="The share of matched pairs that a test may reject.")]
Compare = Annotated[
    str | None, Option(metavar="A,B", help="Test whether row A has more power than B: jofc,pom or jofc:0.99,jofc:0.5.")
]
Graphs = Annotated[list[str] | None, Option(metavar="NAME=FILE", help="An edge list as a condition. Repeatable.")]
Matrices = Annotated[
    list[str] | None, Option(metavar="NAME=FILE", help="Dissimilarities (.npy or CSV) as a condition. Repeatable.")
]
Features = Annotated[
    list[str] | None, Option(metavar="NAME=FILE", help="A table of measurements as a condition. Repeatable.")
]
Metric = Annotated[
    str | None, Option(metavar="NAME", help="For --features: euclidean, cosine and so on, or one for each table.")
]
AllowMissing = Annotated[bool, Option("--allow-missing", help="Blank, NA or NaN entries of a matrix are unknown.")]
TextDissimilarity = Annotated[str, Option(metavar="NAME", help="For text: cosine, hellinger or divergence:A.")]
GraphDissimilarity = Annotated[str, Option(metavar="NAME", help="For graphs: profile or hops.")]
Langs = Annotated[
    str | None,
    Option(
        metavar="A,B",
        help="Documents in B look for their match in A. en:links is a link graph. Default: the two with most pairs.",
    ),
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
Model = Annotated[Path, Argument(metavar="MODEL", help="A file made by `wikimatch fit`.")]
TwoLangs = Annotated[str | None, Option(metavar="A,B", help="The language of each input. Default: stated, or guessed.")]
Inputs = Annotated[
    list[Path], Argument(metavar="INPUT...", help="A file or folder for each language, or one that holds them all.")
]
AnyLangs = Annotated[
    str | None,
    Option(metavar="A,B,C", help="The language of each input, or those to take from the one. Default: all it finds."),
]
TwoSides = Annotated[
    str | None,
    Option("--langs", "--sides", metavar="A,B", help="Each input's language, matrix or graph. Default: guessed."),
]
ChosenSides = Annotated[
    str | None,
    Option("--langs", "--sides", metavar="A,B", help="The languages, matrices or graphs to use. Default: all."),
]
TableOutput = Annotated[
    Path | None,
    Option("-o", "--output", metavar="FILE", help="Write the rows as .csv, .tsv, .jsonl, .xlsx or .parquet."),
]
Landmarks = Annotated[
    int | None,
    Option(metavar="N", help="Train on N random pairs. Default: all for auto on text, else 5,000 of over 8,000."),
]
Scheduler = Annotated[str | None, Option(metavar="ADDRESS", help="Spread the work over this Dask cluster.")]
Encoding = Annotated[
    str | None, Option(metavar="NAME", help="For files that are not Unicode, such as cp1251. Default: detected.")
]
Sheet = Annotated[str | None, Option(metavar="NAME", help="The sheet to read, in a workbook that has several.")]
TextColumn = Annotated[
    str | None, Option(metavar="NAME", help="A table's column of texts, or A,B with one for each language or input.")
]
IdColumn = Annotated[
    str | None, Option(metavar="NAME", help="A table's column of ids, or A,B with one for each input.")
]
Lines = Annotated[
    str | None,
    Option(
        metavar="sentences|documents", help="Each line of a text is one sentence, or each line of a file a document."
    ),
]
Pairs = Annotated[
    Path | None, Option(metavar="FILE", help="Accepted and rejected pairs, as the review page saves them.")
]
Ignore = Annotated[str, Option(metavar="titles,paths,links", help="Do not use these as evidence.", show_default=False)]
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
        files[name] = path_after_equals(path)
    return files


def named_matrices(matrix: list[str] | None, features: list[str] | None, metric: str | None) -> dict[str, Any]:
    """Return the files of --matrix, and then the tables of --features with their metrics."""
    from wikimatch.features.tables import FeatureTable

    matrices, tables = named_files(matrix, "--matrix"), named_files(features, "--features")
    if both := matrices.keys() & tables.keys():
        raise InputError(f"--matrix and --features both name {min(both)!r}.")
    metrics = [name.strip() for name in (metric or "euclidean").split(",")]
    if metric and (not tables or len(metrics) not in (1, len(tables))):
        raise InputError(f"--metric takes one name, or one for each table of --features, and there are {len(tables)}.")
    return matrices | {name: FeatureTable(path, own) for (name, path), own in zip(tables.items(), cycle(metrics))}


def path_after_equals(written: str) -> Path:
    """The shell leaves a ~ there alone."""
    return Path(os.path.expanduser(written))  # noqa: PTH111 (pathlib's raises for an unknown user)
