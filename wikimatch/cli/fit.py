"""`wikimatch fit`."""

from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

from wikimatch.cli import options
from wikimatch.cli.output import print_json, print_lines, say, working


def fit(
    output: Annotated[Path, Option("-o", "--output", metavar="MODEL", help="The model file to write.")],
    corpus: options.CorpusName = None,
    right: Annotated[
        Path | None, Argument(metavar="[RIGHT]", help="The other language, if CORPUS holds only one.")
    ] = None,
    pairs: options.Pairs = None,
    method: Annotated[str, Option(metavar="NAME", help="auto, jofc, pom or cca.")] = "auto",
    m: Annotated[str, Option("--m", metavar="M", help="For jofc, pom and cca: a dimension, elbow or auto.")] = "25",
    langs: Annotated[str | None, Option(metavar="A,B", help="The languages to learn. Default: all.")] = None,
    encoder: options.Encoder = None,
    graph: options.Graphs = None,
    matrix: options.Matrices = None,
    landmarks: options.Landmarks = None,
    seed: options.Seed = 0,
    scheduler: options.Scheduler = None,
    encoding: options.Encoding = None,
    sheet: options.Sheet = None,
    force: options.Force = False,
    as_json: options.Json = False,
) -> None:
    """Learn from known pairs, and save a model for match, align and check."""
    from wikimatch.files import check_writable
    from wikimatch.matching.matcher import Matcher
    from wikimatch.report.models import model_lines, model_summary

    source = corpus if graph or matrix else options.corpus_or_default(corpus)
    graphs, matrices = options.named_files(graph, "--graph"), options.named_files(matrix, "--matrix")
    check_writable(output, force=force, inputs=[source, right, pairs, *graphs.values(), *matrices.values()])
    dimension: Any = int(m) if m.isdecimal() else m.lower()
    with working(scheduler, encoding, sheet) as progress:
        matcher = Matcher(
            method.lower(), m=dimension, encoder=encoder, landmarks=landmarks, seed=seed, progress=progress, notify=say
        )
        matcher.fit(
            Path(source) if source and right else source,
            right,
            pairs=pairs,
            langs=langs,
            graphs=graphs,
            matrices=matrices,
        ).save(output)
    if as_json:
        print_json({"corpus": source, "method": matcher.method, "results": list(map(model_summary, matcher.models_))})
    else:
        print_lines(
            [
                *([f"Corpus: {source}" + f" and {right}" * bool(right)] if source else []),
                *model_lines(matcher),
                f"Saved {output}.",
            ]
        )
