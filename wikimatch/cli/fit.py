"""`wikimatch fit`."""

from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

from wikimatch.cli import options, space_outputs
from wikimatch.cli.matrix_hint import naming_a_stray_matrix
from wikimatch.cli.output import print_json, print_lines, working
from wikimatch.io.files import check_own_format, written_name
from wikimatch.runtime.errors import InputError


def fit(
    output: Annotated[Path, Option("-o", "--output", metavar="MODEL", help="The model file to write.")],
    corpus: options.CorpusName = None,
    right: Annotated[
        Path | None, Argument(metavar="[RIGHT]", help="The other language, if CORPUS holds only one.")
    ] = None,
    pairs: options.Pairs = None,
    method: Annotated[str, Option(metavar="NAME", help="auto, jofc, pom or cca.")] = "auto",
    m: Annotated[str, Option("--m", metavar="M", help="For jofc, pom and cca: a dimension, elbow or auto.")] = "25",
    langs: options.ChosenSides = None,
    encoder: options.Encoder = None,
    dictionary: options.Dictionary = None,
    graph: options.Graphs = None,
    matrix: options.Matrices = None,
    features: options.Features = None,
    metric: options.Metric = None,
    landmarks: options.Landmarks = None,
    ignore: options.Ignore = "",
    plot: space_outputs.Plot = None,
    coordinates: space_outputs.Coordinates = None,
    seed: options.Seed = 0,
    scheduler: options.Scheduler = None,
    encoding: options.Encoding = None,
    sheet: options.Sheet = None,
    text_column: options.TextColumn = None,
    id_column: options.IdColumn = None,
    lines: options.Lines = None,
    force: options.Force = False,
    as_json: options.Json = False,
) -> None:
    """Learn from known pairs, and save a model for match, align and check."""
    from wikimatch.features.options import split_names
    from wikimatch.matcher import Matcher
    from wikimatch.report.models import model_lines, model_summary

    source = corpus if graph or matrix or features else options.corpus_or_default(corpus)
    graphs, matrices = options.named_files(graph, "--graph"), options.named_matrices(matrix, features, metric)
    drawn = space_outputs.SpaceOutputs(plot, coordinates)
    if any(drawn) and (source or len(split_names(langs or [*matrices, *graphs])) > 2):
        raise InputError("--plot and --coordinates take two matrices or graphs, and no corpus. --sides picks two.")
    check_own_format(output, "a model")
    drawn.check_beside(
        output,
        force=force,
        inputs=[
            source,
            right,
            pairs,
            dictionary,
            *graphs.values(),
            *(getattr(given, "table", given) for given in matrices.values()),
        ],
    )
    dimension: Any = int(m) if m.isdecimal() else m.lower()
    with working(scheduler, encoding, sheet, text_column, id_column, lines) as progress, naming_a_stray_matrix(source):
        matcher = Matcher(
            method.lower(),
            m=dimension,
            encoder=encoder,
            dictionary=dictionary or "auto",
            landmarks=landmarks,
            ignore=ignore,
            seed=seed,
            progress=progress,
        )
        matcher.fit(
            Path(source) if source and right else source,
            right,
            pairs=pairs,
            langs=langs,
            graphs=graphs,
            matrices=matrices,
        ).save(output)
    if any(drawn):
        drawn.write(matcher.common_space())
    if as_json:
        figures = {"method": matcher.method, "results": list(map(model_summary, matcher.models_))}
        print_json({"corpus": source, **figures} if source else figures)
    else:
        print_lines(
            [
                *([f"Corpus: {source}" + f" and {right}" * bool(right)] if source else []),
                *model_lines(matcher),
                f"Saved {written_name(output)}.",
            ]
        )
