"""`wikimatch related`."""

from dataclasses import asdict
from typing import Annotated

from typer import Argument, Option

from wikimatch.cli import options
from wikimatch.cli.matrix_hint import naming_a_stray_matrix
from wikimatch.cli.output import print_json, print_lines, working


def related(
    corpus: Annotated[str | None, Argument(metavar="[CORPUS]", help="Texts, if any are to be tested.")] = None,
    matrix: options.Matrices = None,
    features: options.Features = None,
    metric: options.Metric = None,
    graph: options.Graphs = None,
    sides: options.ChosenSides = None,
    permutations: Annotated[int, Option(metavar="N", help="The p-value cannot be below 1/(N + 1).")] = 999,
    sample: Annotated[int, Option(metavar="N", help="Use a random N of the pairs, if there are more.")] = 1000,
    seed: options.Seed = 0,
    encoding: options.Encoding = None,
    sheet: options.Sheet = None,
    text_column: options.TextColumn = None,
    id_column: options.IdColumn = None,
    as_json: options.Json = False,
) -> None:
    """Test by permutation whether two measurements are related at all."""
    from wikimatch.experiments.related import evaluate_relatedness

    source = corpus if graph or matrix or features else options.corpus_or_default(corpus)
    with working(None, encoding, sheet, text_column, id_column) as progress, naming_a_stray_matrix(source):
        results = evaluate_relatedness(
            source,
            matrices=options.named_matrices(matrix, features, metric),
            graphs=options.named_files(graph, "--graph"),
            langs=sides,
            permutations=permutations,
            sample=sample,
            seed=seed,
            progress=progress,
        )
    if as_json:
        print_json({**({"corpus": source} if source else {}), "results": list(map(asdict, results))})
    else:
        print_lines([f"Corpus: {source}"] * bool(source) + [f"{' and '.join(each.sides)}. {each}" for each in results])
