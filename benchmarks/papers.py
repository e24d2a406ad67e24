"""The figures of docs/benchmarks.md. Name parts to run only those: figure_6 simulations text graphs."""

import sys
from typing import Any

from benchmarks.data import data_folder
from benchmarks.measure import timed
from wikimatch import evaluate_power, evaluate_rank, simulate
from wikimatch.report.tables import power_lines, rank_lines, simulation_lines, with_interval


def show(lines: list[str]) -> None:
    print(*lines, "", sep="\n", flush=True)


def figure_6() -> None:
    seconds, report = timed(lambda: simulate("dirichlet", compare="jofc,cca-paper"))
    show([*simulation_lines(report), f"Figure 6 at full size: {seconds:.0f} s"])


def simulations() -> None:
    show(simulation_lines(simulate("dirichlet", q=60, replicates=100)))
    show(simulation_lines(simulate("gaussian", replicates=100)))
    for family in ("gaussian", "dirichlet"):
        report = simulate(family, paper="weighting", w=(0.1, 0.5, 0.9, 0.99, 0.999))
        at_a_fifth = ", ".join(f"{result.label} {result.curve[80]:.3f}" for result in report.results)
        show([*simulation_lines(report), f"Power at α = 0.2: {at_a_fifth}"])


def text() -> None:
    methods = "jofc,jofc-paired,pom,cca-paper,cca"
    show(power_lines(evaluate_power("wiki-en-fr", m="elbow", methods=methods, repeats=1, compare="jofc,cca")))
    show(rank_lines(evaluate_rank("wiki-en-fr", m=(5, 25, 50, 200), methods="jofc,pom")))


def graphs() -> None:
    folder = data_folder("algebraic-geometry-links")
    for dissimilarity, methods in (("profile", "jofc,pom,cca"), ("hops", "jofc")):
        options: dict[str, Any] = {"train": 500, "candidates": 100, "m": 10, "repeats": 100, "methods": methods}
        options.update(
            graphs={lang: folder / f"{lang}.tsv" for lang in ("en", "fr")}, graph_dissimilarity=dissimilarity
        )
        for rank, test in zip(evaluate_rank(**options).results, evaluate_power(**options).results, strict=True):
            figures = f"mutual {with_interval(rank, 'mutual')}, power {with_interval(test, 'power')}"
            print(f"{rank.method} on {dissimilarity}: {figures}", flush=True)


if __name__ == "__main__":
    for part in (figure_6, simulations, text, graphs):
        if part.__name__ in sys.argv[1:] or not sys.argv[1:]:
            part()
