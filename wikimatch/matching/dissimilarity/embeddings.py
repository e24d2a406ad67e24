"""Methods that embed both sides in one common space (jofc, pom, cca and their variations) and compare by distance."""

from collections.abc import Sequence
from itertools import combinations
from typing import Any

from sklearn.base import clone

from wikimatch.embedding.base import ManifoldMatcher
from wikimatch.embedding.cca import CCA
from wikimatch.embedding.jofc import JOFC
from wikimatch.embedding.procrustes import ProcrustesMDS
from wikimatch.embedding.three_way import ThreeWayMDS
from wikimatch.features.conditions import Condition
from wikimatch.matching.dissimilarity.evidence import PairImputedSpace, Space
from wikimatch.matching.evidence.base import Settings
from wikimatch.matching.methods import Method, without_missing_advice
from wikimatch.matching.scorer import Scorer
from wikimatch.matching.training import SidePair
from wikimatch.runtime.arrays import Floats
from wikimatch.runtime.errors import InputError

_ESTIMATORS = {
    "jofc": JOFC(),
    "pom": ProcrustesMDS(),
    "cca": CCA(),
    "cca-paper": CCA.paper(),
    "three-way": ThreeWayMDS(),
    "jofc-rms": JOFC(between="rms"),
    "jofc-classical": JOFC(mds="classical"),
    "pom-classical": ProcrustesMDS(mds="classical"),
    "jofc-paired": JOFC(),
}
_METHODS_THAT_MAKE_MODELS = ("jofc", "pom", "cca")
_BYTES_PER_FLOAT = 8


class Embedding(Method):
    """A method that wraps an embedding estimator. `rank` and `test` use the plain distance in its common space."""

    def __init__(
        self, name: str, estimator: ManifoldMatcher, settings: Settings, *, makes_models: bool = False
    ) -> None:
        """Keep a copy of the estimator, with the user's settings applied to its parameters."""
        super().__init__(settings)
        parameters: dict[str, Any] = {"n_components": settings.m, "random_state": settings.seed}
        if settings.m == "elbow":
            parameters["elbow"] = settings.elbow
        if settings.w is not None and getattr(estimator, "w", None) is None:
            parameters.update(w=settings.w, alpha=settings.alpha)
        if settings.allow_missing:
            if "allow_missing" not in estimator.get_params():
                raise InputError(f"cca cannot leave out missing dissimilarities. {without_missing_advice()}")
            parameters["allow_missing"] = True
        self.name = name
        self.makes_models = makes_models
        self.estimator = clone(estimator).set_params(**parameters)

    def evidence(self, training: Sequence[Condition]) -> list[Space]:
        dimension = self.settings.m
        if isinstance(dimension, int):
            # n pairs span at most n − 1 dimensions, which in a small fold may be fewer than the user asked for.
            dimension = min(dimension, len(training[0]) - 1)
        estimator = clone(self.estimator).set_params(n_components=dimension)
        return [Space.of(self.name, estimator, training)]

    def scorers(self, training: Sequence[Condition]) -> dict[SidePair, Scorer]:
        evidence = [self._fit_space(training)]
        self.dimension = self.estimator.n_components_
        self.w = getattr(self.estimator, "w_", None)
        side_pairs = combinations(range(len(training)), 2)
        return {side_pair: Scorer.plain_sum(evidence, side_pair) for side_pair in side_pairs}

    def _fit_space(self, training: Sequence[Condition]) -> Space:
        """Fit `self.estimator` itself, not a copy, and return its common space as evidence."""
        return Space.of(self.name, self.estimator, training)

    def distances(self, scores: Floats) -> Floats:
        return -scores

    def is_quadratic(self, conditions: Sequence[Condition]) -> bool:
        return True

    def peak_bytes(self, conditions: Sequence[Condition], n_training: int) -> int:
        matrices_and_copies = 2 * len(conditions) * _BYTES_PER_FLOAT * n_training**2
        return matrices_and_copies + self.estimator.working_bytes(len(conditions), n_training)


class PairImputed(Embedding):
    """The method jofc-paired, which places the two objects of a new pair together. That is too slow for ranking."""

    ranks = False

    def _fit_space(self, training: Sequence[Condition]) -> Space:
        if len(training) != 2:
            raise InputError(f"jofc-paired takes two conditions, not {len(training)}.")
        return PairImputedSpace.of(self.name, self.estimator, training, estimator=self.estimator)


def papers_method(name: str, settings: Settings, estimator: ManifoldMatcher | None) -> Embedding:
    """Return the embedding method of this name. If `estimator` is given, it replaces the name's usual estimator."""
    method_class = PairImputed if name == "jofc-paired" else Embedding
    return method_class(name, estimator or _ESTIMATORS[name], settings, makes_models=name in _METHODS_THAT_MAKE_MODELS)
