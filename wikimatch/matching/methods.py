"""The table of methods that `rank`, `test` and `fit` share. A method says which evidence goes into the scorer."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from itertools import combinations
from typing import Any

import numpy as np
from sklearn.base import clone

from wikimatch.embedding.base import ManifoldMatcher
from wikimatch.embedding.cca import CCA
from wikimatch.embedding.jofc import JOFC
from wikimatch.embedding.procrustes import ProcrustesMDS
from wikimatch.embedding.three_way import ThreeWayMDS
from wikimatch.features.conditions import Condition
from wikimatch.features.graph import GraphCondition
from wikimatch.features.options import ViewOptions
from wikimatch.features.text import all_text, text_conditions
from wikimatch.matching.dissimilarity.evidence import DISSIMILARITY_EVIDENCE, PairImputedSpace, Space
from wikimatch.matching.evidence import TEXT_EVIDENCE
from wikimatch.matching.evidence.base import Evidence, Settings
from wikimatch.matching.scorer import Scorer
from wikimatch.matching.training import FEWEST_PAIRS, SidePair, train, training_order
from wikimatch.runtime.arrays import Floats
from wikimatch.runtime.errors import InputError, check_whole_number, option

LANDMARKS, MOST_PAIRS_WITHOUT_LANDMARKS = 5000, 8000


class Method(ABC):
    """A new one needs `evidence`, and a line in `METHODS`."""

    ranks = True  # False if it only tests given pairs, and gives NaN for most others
    makes_models = True  # False for the variations that only `rank` and `test` take
    # What `rank` and `test` print after `scorers`: the dimension, and the weight of commensurability.
    dimension = 0
    w: float | None = None

    def __init__(self, settings: Settings) -> None:
        self.settings = settings

    @abstractmethod
    def evidence(self, training: Sequence[Condition]) -> Sequence[Evidence]:
        """Fitted on these pairs."""

    def scorers(self, training: Sequence[Condition]) -> dict[SidePair, Scorer]:
        """For each two sides, as `rank` and `test` use them."""
        order = training_order(training, self.settings.seed)
        self.dimension = len(order)
        trained = train([side.take(order) for side in training], self.evidence)
        return {pair: each.scorer for pair, each in trained.items()}

    def distances(self, scores: Floats) -> Floats:
        """Positive, since a tuple's distances are squared, and rounded so that copies tie despite float32."""
        return np.logaddexp(0, 100 - scores.astype(np.float64).round(5))

    def is_quadratic(self, conditions: Sequence[Condition]) -> bool:
        """Whether it needs n × n matrices."""
        return not all_text(conditions)

    def peak_bytes(self, conditions: Sequence[Condition], n_training: int) -> int:
        return len(conditions) * n_training * (20_000 + 24 * n_training * self.is_quadratic(conditions))

    def landmarks(self, conditions: Sequence[Condition], n_pairs: int) -> int | None:
        """How many random pairs to train on, or None for all of them."""
        if self.settings.landmarks is None:
            return LANDMARKS if n_pairs > MOST_PAIRS_WITHOUT_LANDMARKS and self.is_quadratic(conditions) else None
        count = check_whole_number(self.settings.landmarks, "landmarks", minimum=FEWEST_PAIRS)
        return count if count < n_pairs else None


class Auto(Method):
    """Every kind of evidence that the conditions allow, with learned weights."""

    def __init__(self, settings: Settings) -> None:
        if settings.allow_missing:
            raise InputError(f"auto cannot leave out missing dissimilarities. {_choose_others()}")
        super().__init__(settings)

    def evidence(self, training: Sequence[Condition]) -> list[Evidence]:
        if self.settings.encoder is not None and not all_text(training):
            raise InputError("An encoder needs every condition to be text.")
        kinds = TEXT_EVIDENCE if all_text(training) else DISSIMILARITY_EVIDENCE
        return [each for kind in kinds.values() for each in kind.fit(training, self.settings)]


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
                raise InputError(f"cca cannot leave out missing dissimilarities. {_choose_others()}")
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


METHODS: dict[str, Callable[[Settings], Method]] = {
    "auto": Auto,
    "jofc": partial(Embedding, "jofc", JOFC(), makes_models=True),
    "pom": partial(Embedding, "pom", ProcrustesMDS(), makes_models=True),
    "cca": partial(Embedding, "cca", CCA(), makes_models=True),
    "cca-paper": partial(Embedding, "cca-paper", CCA.paper()),
    "three-way": partial(Embedding, "three-way", ThreeWayMDS()),
    "jofc-rms": partial(Embedding, "jofc-rms", JOFC(between="rms")),
    "jofc-classical": partial(Embedding, "jofc-classical", JOFC(mds="classical")),
    "pom-classical": partial(Embedding, "pom-classical", ProcrustesMDS(mds="classical")),
    "jofc-paired": partial(PairImputed, "jofc-paired", JOFC()),
}


def make_method(method: str | ManifoldMatcher, settings: Settings) -> Method:
    """From a name in the table, or from an estimator set up by the caller."""
    if isinstance(method, ManifoldMatcher):
        return Embedding(type(method).__name__, method, settings)
    if method not in METHODS:
        raise InputError(f"Unknown method {method!r}. The methods are {', '.join(METHODS)}.")
    return METHODS[method](settings)


def model_methods() -> list[str]:
    """Those that `fit` takes."""
    return [name for name, make in METHODS.items() if make(Settings()).makes_models]


def idle_options(
    methods: Sequence[Method], view: ViewOptions, conditions: Sequence[Condition], *, m_given: bool
) -> Iterator[str]:
    """A sentence for each option that was set, and that does nothing to one or all of these methods."""
    has_auto = any(type(each) is Auto for each in methods)
    if m_given and all(type(each) is Auto for each in methods):
        yield f"{option('m')} does nothing here: auto has no dimension to set."
    text_options = {option("dissimilarity"): view.dissimilarity != "cosine"}
    text_options[option("stem", "--stem" if view.stem else "--no-stem")] = view.stem is not None
    for name in (name for name, is_set in text_options.items() if is_set):
        if not text_conditions(conditions):
            yield f"{name} does nothing here: there is no text."
        elif has_auto and all_text(conditions):
            yield f"{name} does nothing to auto, which compares character n-grams. It is for the papers' methods."
    if view.graph_dissimilarity != "profile" and GraphCondition not in map(type, conditions):
        yield f"{option('graph_dissimilarity')} does nothing here: there is no graph."


def _choose_others() -> str:
    return f"Set {option('methods', '--method')} to jofc,pom."
