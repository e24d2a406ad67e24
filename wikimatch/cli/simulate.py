"""`wikimatch simulate`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from wikimatch.cli import options
from wikimatch.cli.output import print_json, print_lines, say, working
from wikimatch.io.files import written_name
from wikimatch.runtime.errors import InputError


def simulate(
    model: Annotated[str, Argument(metavar="dirichlet|gaussian")],
    paper: Annotated[str, Option(metavar="NAME", help="Whose settings: matching (2013) or weighting.")] = "matching",
    p: Annotated[int | None, Option("--p", help="Dimensions of signal. Default: 3, or 5 for weighting.")] = None,
    q: Annotated[int | None, Option("--q", help="Dimensions of noise. Default: 3, or 10.")] = None,
    r: Annotated[float | None, Option("--r", help="How close matched points are. Default: 100, or 10.")] = None,
    a: Annotated[float | None, Option("--a", "--c", help="The share of noise. Default: 0.1, or 0.01.")] = None,
    n: Annotated[int | None, Option("--n", help="Training pairs. Default: 100, or 150.")] = None,
    s: Annotated[int | None, Option("--s", help="Test pairs of each kind. Default: 1,000, or 150.")] = None,
    replicates: Annotated[int | None, Option(metavar="N", help="Default: 1,000, or 150.")] = None,
    m: Annotated[str, Option("--m", metavar="M", help="The dimension, a list, FROM:TO:STEP, elbow or auto.")] = "2",
    methods: options.Methods = "pom,cca,cca-paper,jofc",
    w: options.Weights = None,
    alpha: options.Alpha = 0.05,
    dissimilarity: Annotated[str, Option(metavar="NAME", help="euclidean, hellinger or divergence:A.")] = "euclidean",
    compare: options.Compare = None,
    seed: options.Seed = 0,
    jobs: Annotated[int | None, Option(metavar="N", help="Processes. Default: one a core.")] = None,
    plot: options.Plot = None,
    plot_hausdorff: Annotated[
        Path | None, Option(metavar="FILE", help="Draw pom's Hausdorff distance against its commensurability error.")
    ] = None,
    scheduler: options.Scheduler = None,
    force: options.Force = False,
    as_json: options.Json = False,
) -> None:
    """Measure each method's power on the papers' simulated data."""
    from wikimatch.experiments import simulation
    from wikimatch.features.options import split_names
    from wikimatch.report import figures, power_plots
    from wikimatch.report.tables import simulation_lines

    methods = (methods or "").lower()
    wanted = [(plot, power_plots.plot_power), (plot_hausdorff, power_plots.plot_hausdorff)]
    drawings = [(path, draw) for path, draw in wanted if path]
    for path, _ in drawings:
        figures.check_plot_path(path, force=force)
    if plot_hausdorff and (plot_hausdorff == plot or "pom" not in split_names(methods)):
        raise InputError("--plot-hausdorff needs a file of its own, and pom among the methods.")
    with working(scheduler) as progress:
        report = simulation.simulate(
            model.lower(),
            paper=paper.lower(),
            p=p,
            q=q,
            r=r,
            a=a,
            n=n,
            s=s,
            replicates=replicates,
            m=m,
            w=w,
            methods=methods,
            alpha=alpha,
            dissimilarity=dissimilarity,
            compare=compare,
            seed=seed,
            jobs=jobs,
            progress=progress,
        )
    if as_json:
        print_json(report.to_dict())
    else:
        print_lines(simulation_lines(report))
    for path, draw in drawings:
        figures.save_plot(draw(report), path)
        say(f"Drew {written_name(path)}.")
