"""The seam between conditions and experiments, and the table of methods by name."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, Protocol, Self

from scipy.spatial.distance import cdist

from wikimatch.arrays import Floats
from wikimatch.embedding.base import Dimension, ManifoldMatcher
from wikimatch.embedding.cca import CCA
from wikimatch.embedding.jofc import JOFC
from wikimatch.embedding.procrustes import ProcrustesMDS
from wikimatch.errors import InputError
from wikimatch.features.conditions import Condition, FittedCondition


class Method(Protocol):
    """Learns from the training objects of K conditions, then compares new objects across them."""

    @property
    def dimension(self) -> int:
        """The dimension of the common space, once fitted."""

    def peak_bytes(self, n_conditions: int, n_training: int) -> int: ...

    def fit(self, conditions: Sequence[FittedCondition]) -> Self: ...

    def represent(self, objects: Condition, side: int) -> Any:
        """Whatever `distances` needs of objects from condition number `side`, each taken alone."""

    def distances(self, queries: Any, candidates: Any) -> Floats:
        """Shape (queries, candidates). Smaller is a better match."""


@dataclass(frozen=True)
class Settings:
    m: Dimension
    elbow: int
    seed: int


class EmbeddingMethod:
    """Euclidean distance in the space of one of the papers' estimators."""

    def __init__(self, estimator: type[ManifoldMatcher], settings: Settings) -> None:
        self.estimator = estimator(settings.m, elbow=settings.elbow, random_state=settings.seed)

    @property
    def dimension(self) -> int:
        return self.estimator.n_components_

    def peak_bytes(self, n_conditions: int, n_training: int) -> int:
        matrices_and_copies = 2 * n_conditions * 8 * n_training**2
        return matrices_and_copies + self.estimator.working_bytes(n_conditions, n_training)

    def fit(self, conditions: Sequence[FittedCondition]) -> Self:
        self._conditions = conditions
        self.estimator.fit([condition.dissimilarities(condition.training) for condition in conditions])
        return self

    def represent(self, objects: Condition, side: int) -> Floats:
        return self.estimator.transform(self._conditions[side].dissimilarities(objects), side)

    def distances(self, queries: Floats, candidates: Floats) -> Floats:
        return cdist(queries, candidates)


METHODS: dict[str, Callable[[Settings], Method]] = {
    "jofc": lambda settings: EmbeddingMethod(JOFC, settings),
    "pom": lambda settings: EmbeddingMethod(ProcrustesMDS, settings),
    "cca": lambda settings: EmbeddingMethod(CCA, settings),
}


def make_method(name: str, settings: Settings) -> Method:
    if name not in METHODS:
        raise InputError(f"Unknown method {name!r}. The methods are {', '.join(METHODS)}.")
    return METHODS[name](settings)
