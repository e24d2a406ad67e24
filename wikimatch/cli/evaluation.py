"""What `rank` and `test` share. A command is a dataclass of its options, so that it can inherit them."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from wikimatch.cli import options
from wikimatch.cli.output import print_json, print_lines, say, working
from wikimatch.io.files import written_name

if TYPE_CHECKING:
    from matplotlib.figure import Figure


@dataclass
class Evaluation(ABC):
    corpus: options.CorpusName = None
    m: options.Dimensions = None
    elbow: options.Elbow = 2
    w: options.Weights = None
    alpha: options.Alpha = 0.05
    methods: options.Methods = None
    evidence: options.KindsOfEvidence = None
    encoder: options.Encoder = None
    dictionary: options.EvaluatedDictionary = None
    langs: options.Langs = None
    graph: options.Graphs = None
    matrix: options.Matrices = None
    features: options.Features = None
    metric: options.Metric = None
    allow_missing: options.AllowMissing = False
    dissimilarity: options.TextDissimilarity = "cosine"
    graph_dissimilarity: options.GraphDissimilarity = "profile"
    candidates: options.Candidates = None
    holdout: options.Holdout = None
    train: options.Train = None
    landmarks: options.Landmarks = None
    repeats: options.Repeats = None
    seed: options.Seed = 0
    stem: options.Stem = None
    plot: options.Plot = None
    scheduler: options.Scheduler = None
    encoding: options.Encoding = None
    sheet: options.Sheet = None
    text_column: options.TextColumn = None
    id_column: options.IdColumn = None
    lines: options.Lines = None
    force: options.Force = False
    as_json: options.Json = False

    @abstractmethod
    def evaluate(self, source: str | None, **shared: Any) -> Any: ...

    @abstractmethod
    def report_lines(self, report: Any) -> list[str]: ...

    @abstractmethod
    def figure(self, report: Any) -> "Figure": ...

    def __post_init__(self) -> None:
        if self.plot:
            from wikimatch.report.figures import check_plot_path, save_plot

            check_plot_path(self.plot, force=self.force, inputs=[self.corpus, self.holdout, self.dictionary])
        with working(
            self.scheduler, self.encoding, self.sheet, self.text_column, self.id_column, self.lines
        ) as progress:
            report = self.evaluate(
                self.corpus if self.graph or self.matrix or self.features else options.corpus_or_default(self.corpus),
                m=self.m,
                elbow=self.elbow,
                w=self.w,
                alpha=self.alpha,
                methods=self.methods,
                evidence=self.evidence,
                encoder=self.encoder,
                dictionary=self.dictionary,
                langs=self.langs,
                graphs=options.named_files(self.graph, "--graph"),
                matrices=options.named_matrices(self.matrix, self.features, self.metric),
                allow_missing=self.allow_missing,
                dissimilarity=self.dissimilarity,
                graph_dissimilarity=self.graph_dissimilarity,
                candidates=self.candidates,
                holdout=self.holdout,
                train=self.train,
                landmarks=self.landmarks,
                repeats=self.repeats,
                seed=self.seed,
                stem=self.stem,
                progress=progress,
            )
        if self.as_json:
            print_json(report.to_dict())
        else:
            print_lines(self.report_lines(report))
        if self.plot:
            save_plot(self.figure(report), self.plot)
            say(f"Drew {written_name(self.plot)}.")
