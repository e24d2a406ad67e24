"""What the results of all experiments have in common."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import asdict, dataclass, field, fields
from statistics import median_low
from typing import Any, Self

from wikimatch.experiments.variants import Variant, label_of
from wikimatch.runtime.arrays import Floats
from wikimatch.runtime.errors import InputError
from wikimatch.stats.intervals import Interval

TUPLE = "tuple"


@dataclass(frozen=True, kw_only=True)
class Heading:
    """What tells one row of results from the others. Settings that were `chosen` show their median."""

    method: str
    m: int
    w: float | None
    chosen: list[str]
    candidate_lang: str
    query_lang: str
    evidence: str | None = None

    @staticmethod
    def of(variant: Variant, fitted: Sequence[tuple[int, float | None]], sides: Sequence[str]) -> "Heading":
        """`fitted` holds the m and w of each repeat."""
        weights = [w for _, w in fitted if w is not None]
        return Heading(
            method=variant.name,
            m=median_low(m for m, _ in fitted),
            w=median_low(weights) if weights else None,
            chosen=[
                name
                for name in ("m", "w")
                if isinstance(getattr(variant.settings, name), str) and variant.name != "auto"
            ],
            candidate_lang=sides[0],
            query_lang=sides[1],
            evidence=variant.evidence,
        )

    @property
    def sides(self) -> str:
        return TUPLE if self.query_lang == self.candidate_lang else f"{self.query_lang} → {self.candidate_lang}"

    @property
    def label(self) -> str:
        """Such as pom, auto/links, jofc:0.99 or jofc:auto."""
        return label_of(self.method, self.evidence, "auto" if "w" in self.chosen else self.w)


@dataclass(frozen=True, kw_only=True)
class Result(Heading):
    """A row's figures, with a 95% interval for each by its name."""

    intervals: dict[str, Interval]

    @classmethod
    def under(cls, heading: Heading, **figures: Any) -> Self:
        return cls(**asdict(heading), **figures)

    def to_dict(self) -> dict[str, Any]:
        """The figures as JSON holds them. The arrays behind them stay out, as they do of `repr`."""
        figures = {each.name: getattr(self, each.name) for each in fields(self) if each.repr}
        figures["intervals"] = {name: list(ends) for name, ends in figures.pop("intervals").items()}
        return {name: value for name, value in figures.items() if value is not None}


@dataclass(frozen=True, kw_only=True)
class PowerResult(Result):
    """`curve` is the power at each of `CURVE_ALPHAS`. `samples` holds it in each resample or replicate."""

    alpha: float
    power: float
    curve: Floats = field(repr=False, compare=False)
    samples: Floats = field(repr=False, compare=False)


@dataclass(frozen=True)
class Comparison:
    """How much more power the first has. The p-value is for the hypothesis that it has no more."""

    first: str
    second: str
    difference: float
    interval: Interval
    p_value: float
    test: str


def position_of(label: str, labels: Sequence[str]) -> int:
    """Of the one row with this label. Its w may be left off where that is enough."""
    method, colon, w = label.partition(":")
    with suppress(ValueError):
        label = f"{method}{colon}{float(w)}"
    known = labels if label in labels else [each.partition(":")[0] for each in labels]
    if known.count(label) != 1:
        cause = "names several rows: compare at one m and w, with two conditions" if label in known else "names no row"
        raise InputError(f"{label!r} {cause}. The rows are {', '.join(dict.fromkeys(labels))}.")
    return known.index(label)


def two_labels(compare: str | Sequence[str], labels: Sequence[str]) -> tuple[str, str]:
    names = compare.split(",") if isinstance(compare, str) else compare
    if len(names) != 2:
        raise InputError(f"A comparison takes two rows, like jofc,pom or jofc:0.99,jofc:0.5, not {compare!r}.")
    first, second = (labels[position_of(name.strip(), labels)] for name in names)
    return first, second
