"""`wikimatch test`."""

from dataclasses import dataclass
from typing import Annotated, Any

from typer import Option

from wikimatch.cli import options
from wikimatch.cli.evaluation import Evaluation


@dataclass
class Test(Evaluation):
    """Measure each method's power to tell unmatched pairs from matched ones."""

    leave_two_out: Annotated[
        bool, Option("--leave-two-out", help="The paper's protocol: hold out two pairs a repeat, 100 times by default.")
    ] = False
    compare: options.Compare = None

    def evaluate(self, source: str | None, **shared: Any) -> Any:
        from wikimatch.experiments.power import evaluate_power

        return evaluate_power(source, leave_two_out=self.leave_two_out, compare=self.compare, **shared)

    def report_lines(self, report: Any) -> list[str]:
        from wikimatch.report.tables import power_lines

        return power_lines(report)

    def figure(self, report: Any) -> Any:
        from wikimatch.report.power_plots import plot_power

        return plot_power(report)
