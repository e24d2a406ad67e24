"""What the results of all experiments have in common."""

from dataclasses import dataclass, fields
from typing import Any

from wikimatch.stats.intervals import Interval


@dataclass(frozen=True, kw_only=True)
class Result:
    """One method's figures for one pair of conditions, with a 95% interval for each by its name."""

    method: str
    m: int
    candidate_lang: str
    query_lang: str
    intervals: dict[str, Interval]

    def to_dict(self) -> dict[str, Any]:
        """The figures as JSON holds them. The arrays behind them stay out, as they do of `repr`."""
        figures = {field.name: getattr(self, field.name) for field in fields(self) if field.repr}
        figures["intervals"] = {name: list(ends) for name, ends in figures.pop("intervals").items()}
        return figures
