"""The papers' estimators as methods."""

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


class Embedding(Method):
    """One of the papers' methods. `rank` and `test` use the plain distance in its common space, as the papers do."""

    def __init__(
        self, name: str, estimator: ManifoldMatcher, settings: Settings, *, makes_models: bool = False
    ) -> None:
        """It takes a copy of the estimator, with those settings that it has and that were asked for."""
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
        self.name, self.makes_models, self.estimator = name, makes_models, clone(estimator).set_params(**parameters)

    def evidence(self, training: Sequence[Condition]) -> list[Space]:
        """A fold may have too few pairs for the dimension that was asked."""
        m = min(self.settings.m, len(training[0]) - 1) if isinstance(self.settings.m, int) else self.settings.m
        return [Space.of(self.name, clone(self.estimator).set_params(n_components=m), training)]

    def scorers(self, training: Sequence[Condition]) -> dict[SidePair, Scorer]:
        evidence = [self._space(training)]
        self.dimension, self.w = self.estimator.n_components_, getattr(self.estimator, "w_", None)
        return {pair: Scorer.plain_sum(evidence, pair) for pair in combinations(range(len(training)), 2)}

    def _space(self, training: Sequence[Condition]) -> Space:
        return Space.of(self.name, self.estimator, training)

    def distances(self, scores: Floats) -> Floats:
        return -scores

    def is_quadratic(self, conditions: Sequence[Condition]) -> bool:
        return True

    def peak_bytes(self, conditions: Sequence[Condition], n_training: int) -> int:
        matrices_and_copies = 2 * len(conditions) * 8 * n_training**2
        return matrices_and_copies + self.estimator.working_bytes(len(conditions), n_training)


class PairImputed(Embedding):
    ranks = False

    def _space(self, training: Sequence[Condition]) -> Space:
        if len(training) != 2:
            raise InputError(f"jofc-paired takes two conditions, not {len(training)}.")
        return PairImputedSpace.of(self.name, self.estimator, training, estimator=self.estimator)


def papers_method(name: str, settings: Settings, estimator: ManifoldMatcher | None) -> Embedding:
    kind = PairImputed if name == "jofc-paired" else Embedding
    return kind(name, estimator or _ESTIMATORS[name], settings, makes_models=name in ("jofc", "pom", "cca"))
