"""The seam between conditions and experiments, and the table of methods by name."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any, Protocol, Self

from sklearn.base import clone

from wikimatch.embedding.base import Dimension, ManifoldMatcher
from wikimatch.embedding.cca import CCA
from wikimatch.embedding.jofc import JOFC, Weight
from wikimatch.embedding.procrustes import ProcrustesMDS
from wikimatch.embedding.three_way import ThreeWayMDS
from wikimatch.features.conditions import Condition, FittedCondition
from wikimatch.matching.auto import AutoMethod
from wikimatch.matching.embedded import EmbeddingMethod, PairImputedMethod
from wikimatch.runtime.arrays import Bools, Floats
from wikimatch.runtime.errors import InputError


class Method(Protocol):
    """Learns from the training objects of K conditions, then compares new objects across them."""

    @property
    def ranks(self) -> bool:
        """False if it only tests given pairs, and gives NaN for most others."""

    @property
    def dimension(self) -> int:
        """The dimension of the common space, once fitted."""

    @property
    def w(self) -> float | None:
        """The weight of commensurability, once fitted, if it has one."""

    def peak_bytes(self, n_conditions: int, n_training: int) -> int: ...

    def fit(self, conditions: Sequence[FittedCondition]) -> Self: ...

    def matchable(self, objects: Condition, side: int) -> Bools:
        """False for an object about which the method knows nothing."""

    def represent(self, objects: Condition, side: int) -> Any:
        """Whatever `distances` needs of objects from condition number `side`, each taken alone."""

    def distances(self, queries: Any, candidates: Any) -> Floats:
        """Shape (queries, candidates). Smaller is a better match."""


@dataclass(frozen=True, kw_only=True)
class Settings:
    m: Dimension = 25
    w: Weight | None = None
    elbow: int = 2
    alpha: float = 0.05
    allow_missing: bool = False
    encoder: str | None = None
    landmarks: int | None = None
    seed: int = 0


def _embedding(
    estimator: ManifoldMatcher, settings: Settings, wrap: type[EmbeddingMethod] = EmbeddingMethod
) -> EmbeddingMethod:
    """A copy of the estimator, with those settings that it takes and that were asked for."""
    parameters: dict[str, Any] = {"n_components": settings.m, "random_state": settings.seed}
    if settings.m == "elbow":
        parameters["elbow"] = settings.elbow
    if settings.w is not None and getattr(estimator, "w", None) is None:
        parameters.update(w=settings.w, alpha=settings.alpha)
    if settings.allow_missing:
        if isinstance(estimator, CCA):
            raise InputError("cca cannot leave out missing dissimilarities. Choose the others: --method jofc,pom")
        parameters["allow_missing"] = True
    return wrap(clone(estimator).set_params(**parameters))


def _auto(settings: Settings) -> AutoMethod:
    if settings.allow_missing:
        raise InputError("auto cannot leave out missing dissimilarities. Choose others: --method jofc,pom")
    return AutoMethod(settings.seed, settings.encoder)


METHODS: dict[str, Callable[[Settings], Method]] = {
    "auto": _auto,
    "jofc": partial(_embedding, JOFC()),
    "pom": partial(_embedding, ProcrustesMDS()),
    "cca": partial(_embedding, CCA()),
    "cca-paper": partial(_embedding, CCA.paper()),
    "three-way": partial(_embedding, ThreeWayMDS()),
    "jofc-rms": partial(_embedding, JOFC(between="rms")),
    "jofc-classical": partial(_embedding, JOFC(mds="classical")),
    "pom-classical": partial(_embedding, ProcrustesMDS(mds="classical")),
    "jofc-paired": partial(_embedding, JOFC(), wrap=PairImputedMethod),
}


def make_method(method: str | ManifoldMatcher, settings: Settings) -> Method:
    """From a name in the table, or from an estimator set up by the caller."""
    if isinstance(method, ManifoldMatcher):
        return _embedding(method, settings)
    if method not in METHODS:
        raise InputError(f"Unknown method {method!r}. The methods are {', '.join(METHODS)}.")
    return METHODS[method](settings)
