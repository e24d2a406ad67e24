"""`wikimatch test`."""

from dataclasses import dataclass
from typing import Annotated, Any

from typer import Option

from wikimatch.cli.evaluation import Evaluation


@dataclass
class Test(Evaluation):
    """Measure each method's power to tell unmatched pairs from matched ones."""

    alpha: Annotated[float, Option(metavar="A", help="The share of matched pairs that may be rejected.")] = 0.05

    def evaluate(self, source: str, **shared: Any) -> Any:
        from wikimatch.experiments.power import evaluate_power

        return evaluate_power(source, alpha=self.alpha, **shared)

    def lines(self, report: Any) -> list[str]:
        from wikimatch.report.tables import power_lines

        return power_lines(report)

    def figure(self, report: Any) -> Any:
        from wikimatch.report.plots import plot_power

        return plot_power(report)
