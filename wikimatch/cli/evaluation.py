"""What `rank` and `test` share. A command is a dataclass of its options, so that it can inherit them."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from wikimatch.cli import options
from wikimatch.cli.output import print_json, print_lines, say, shown_progress

if TYPE_CHECKING:
    from matplotlib.figure import Figure


@dataclass
class Evaluation(ABC):
    corpus: options.CorpusName = None
    m: options.Dimensions = None
    elbow: options.Elbow = 2
    methods: options.Methods = "jofc,pom,cca"
    langs: options.Langs = None
    candidates: options.Candidates = None
    holdout: options.Holdout = None
    train: options.Train = None
    repeats: options.Repeats = None
    seed: options.Seed = 0
    stem: options.Stem = None
    plot: options.Plot = None
    force: options.Force = False
    as_json: options.Json = False

    @abstractmethod
    def evaluate(self, source: str, **shared: Any) -> Any: ...

    @abstractmethod
    def lines(self, report: Any) -> list[str]: ...

    @abstractmethod
    def figure(self, report: Any) -> "Figure": ...

    def __post_init__(self) -> None:
        if self.plot:
            from wikimatch.report.plots import check_plot_path, save_plot

            check_plot_path(self.plot, force=self.force)
        with shown_progress() as progress:
            report = self.evaluate(
                options.corpus_or_default(self.corpus),
                m=self.m,
                elbow=self.elbow,
                methods=self.methods,
                langs=self.langs,
                candidates=self.candidates,
                holdout=self.holdout,
                train=self.train,
                repeats=self.repeats,
                seed=self.seed,
                stem=self.stem,
                progress=progress,
            )
        if self.as_json:
            print_json(report.to_dict())
        else:
            print_lines(self.lines(report))
        if self.plot:
            save_plot(self.figure(report), self.plot)
            say(f"Drew {self.plot}.")
