"""`wikimatch rank`."""

from typing import Any

from wikimatch.cli.evaluation import Evaluation


class Rank(Evaluation):
    """Measure how well each method finds the true match among held-out candidates."""

    def evaluate(self, source: str | None, **shared: Any) -> Any:
        from wikimatch.experiments.rank import evaluate_rank

        return evaluate_rank(source, **shared)

    def report_lines(self, report: Any) -> list[str]:
        from wikimatch.report.tables import rank_lines

        return rank_lines(report)

    def figure(self, report: Any) -> Any:
        from wikimatch.report.rank_plots import plot_ranks

        return plot_ranks(report)
