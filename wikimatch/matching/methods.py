"""The table of methods that `rank`, `test` and `fit` share. A method says which evidence goes into the scorer."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import Any

import numpy as np

from wikimatch.features.conditions import Condition
from wikimatch.features.graph import GraphCondition
from wikimatch.features.options import ViewOptions
from wikimatch.features.text import all_text, text_conditions
from wikimatch.matching.dissimilarity.evidence import DISSIMILARITY_EVIDENCE
from wikimatch.matching.evidence import TEXT_EVIDENCE
from wikimatch.matching.evidence.base import Evidence, Settings
from wikimatch.matching.scorer import Scorer
from wikimatch.matching.training import ENOUGH_FOR_WEIGHTS, MIN_TRAINING_PAIRS, SidePair, train, training_order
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
        trained = train([side.take(order) for side in training], self.evidence, enough=ENOUGH_FOR_WEIGHTS)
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
        count = check_whole_number(self.settings.landmarks, "landmarks", minimum=MIN_TRAINING_PAIRS)
        return count if count < n_pairs else None


class Auto(Method):
    """Every kind of evidence that the conditions allow, with learned weights."""

    def __init__(self, settings: Settings) -> None:
        if settings.allow_missing:
            raise InputError(f"auto cannot leave out missing dissimilarities. {without_missing_advice()}")
        super().__init__(settings)

    def evidence(self, training: Sequence[Condition]) -> list[Evidence]:
        if self.settings.encoder is not None and not all_text(training):
            raise InputError("An encoder needs every condition to be text.")
        kinds = TEXT_EVIDENCE if all_text(training) else DISSIMILARITY_EVIDENCE
        return [each for kind in kinds.values() for each in kind.fit(training, self.settings)]


def _from_the_papers(name: str, settings: Settings, estimator: Any = None) -> Method:
    from wikimatch.matching.dissimilarity.embeddings import papers_method  # it is slow to import

    return papers_method(name, settings, estimator)


_PAPERS = ("jofc", "pom", "cca", "cca-paper", "three-way", "jofc-rms", "jofc-classical", "pom-classical", "jofc-paired")
METHODS: dict[str, Callable[[Settings], Method]] = {
    "auto": Auto,
    **{name: partial(_from_the_papers, name) for name in _PAPERS},
}


def make_method(method: Any, settings: Settings) -> Method:
    """From a name in the table, or from an estimator set up by the caller."""
    if hasattr(method, "get_params"):
        return _from_the_papers(type(method).__name__, settings, method)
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
    if not has_auto and any(each.settings.dictionary for each in methods):
        yield f"{option('dictionary')} does nothing here: it is evidence for auto."
    text_options = {option("dissimilarity"): view.dissimilarity != "cosine"}
    text_options[option("stem", "--stem" if view.stem else "--no-stem")] = view.stem is not None
    for name in (name for name, is_set in text_options.items() if is_set):
        if not text_conditions(conditions):
            yield f"{name} does nothing here: there is no text."
        elif has_auto and all_text(conditions):
            yield f"{name} does nothing to auto, which compares character n-grams. It is for the papers' methods."
    if view.graph_dissimilarity != "profile" and GraphCondition not in map(type, conditions):
        yield f"{option('graph_dissimilarity')} does nothing here: there is no graph."


def without_missing_advice() -> str:
    return f"Set {option('methods', '--method')} to jofc,pom."
