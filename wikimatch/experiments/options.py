"""The options that the experiments share."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from os import PathLike
from typing import Any

from wikimatch.embedding.base import Dimension, ManifoldMatcher
from wikimatch.embedding.jofc import Weight
from wikimatch.features.options import ViewOptions
from wikimatch.runtime.errors import check_whole_number
from wikimatch.runtime.progress import Progress, silent

Methods = str | Sequence[str] | Mapping[str, str | ManifoldMatcher]
Dimensions = int | str | Iterable[Dimension] | None
Weights = float | str | Iterable[Weight] | None


@dataclass(frozen=True, kw_only=True)
class Options(ViewOptions):
    """The options of `wikimatch rank` and `wikimatch test`, which docs/research/evaluating.md describes.

    Lists may also be strings as on the command line. `methods` may map names to estimators.
    """

    m: Dimensions = None
    elbow: int = 2
    w: Weights = None
    alpha: float = 0.05
    methods: Methods | None = None
    evidence: str | Sequence[str] | None = None
    encoder: str | None = None
    dictionary: Any = None
    candidates: int | None = None
    holdout: str | PathLike[str] | Iterable[str | int] | None = None
    train: int | None = None
    landmarks: int | None = None
    repeats: int | None = None
    seed: int = 0
    progress: Progress = silent

    def __post_init__(self) -> None:
        check_whole_number(self.elbow, "elbow")
        check_whole_number(self.seed, "seed", minimum=0)
        for name, minimum in (("candidates", 2), ("train", 2), ("repeats", 1)):
            if (value := getattr(self, name)) is not None:
                check_whole_number(value, name, minimum=minimum)
