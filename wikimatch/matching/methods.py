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
from wikimatch.runtime.parallel import in_threads

# A method that needs n × n matrices trains on a random sample of this many pairs, if there are too many to use all.
LANDMARKS = 5000
MOST_PAIRS_WITHOUT_LANDMARKS = 8000

_BYTES_PER_OBJECT = 20_000
_BYTES_PER_DISSIMILARITY = 24
_SCORE_CEILING = 100  # A distance is about this number minus the score.


class Method(ABC):
    """A choice of evidence to match with. To add a method, implement `evidence` and list the class in `METHODS`."""

    ranks = True  # This is False for a method that scores only given pairs, and so cannot rank all candidates.
    makes_models = True  # This is False for a method that `rank` and `test` accept, but `fit` does not.
    # `scorers` sets these two for `rank` and `test` to print: the dimension, and jofc's weight of commensurability.
    dimension = 0
    w: float | None = None

    def __init__(self, settings: Settings) -> None:
        self.settings = settings

    @abstractmethod
    def evidence(self, training: Sequence[Condition]) -> Sequence[Evidence]:
        """Return the method's pieces of evidence, fitted on the training pairs."""

    def scorers(self, training: Sequence[Condition]) -> dict[SidePair, Scorer]:
        """Return a trained scorer for each two sides, for the experiments `rank` and `test`."""
        order = training_order(training, self.settings.seed)
        self.dimension = len(order)
        sides = [side.take(order) for side in training]
        trained = train(sides, self.evidence, enough=ENOUGH_FOR_WEIGHTS, keeps_folds=False)
        return {side_pair: result.scorer for side_pair, result in trained.items()}

    def distances(self, scores: Floats) -> Floats:
        """Return the scores as distances, which are smaller for better matches.

        They must be positive, since an experiment on three or more sides adds up their squares.
        """
        # Rounding makes copies of a document tie, though their float32 scores may differ in the last digits.
        rounded = scores.astype(np.float64).round(5)
        return np.logaddexp(0, _SCORE_CEILING - rounded)

    def is_quadratic(self, conditions: Sequence[Condition]) -> bool:
        """Return whether training on these conditions needs a matrix of all n × n dissimilarities."""
        return not all_text(conditions)

    def peak_bytes(self, conditions: Sequence[Condition], n_training: int) -> int:
        """Return an estimate of the most memory that training on `n_training` pairs will take."""
        bytes_per_object = _BYTES_PER_OBJECT
        if self.is_quadratic(conditions):
            bytes_per_object += _BYTES_PER_DISSIMILARITY * n_training
        return len(conditions) * n_training * bytes_per_object

    def landmarks(self, conditions: Sequence[Condition], n_pairs: int) -> int | None:
        """Return how many randomly chosen pairs to train on, or None to train on all of them."""
        if self.settings.landmarks is None:
            return LANDMARKS if n_pairs > MOST_PAIRS_WITHOUT_LANDMARKS and self.is_quadratic(conditions) else None
        count = check_whole_number(self.settings.landmarks, "landmarks", minimum=MIN_TRAINING_PAIRS)
        return count if count < n_pairs else None


class Auto(Method):
    """The default method, which uses every kind of evidence that the data allow, and learns their weights."""

    def __init__(self, settings: Settings) -> None:
        if settings.allow_missing:
            raise InputError(f"auto cannot leave out missing dissimilarities. {without_missing_advice()}")
        super().__init__(settings)

    def evidence(self, training: Sequence[Condition]) -> list[Evidence]:
        if self.settings.encoder is not None and not all_text(training):
            raise InputError("An encoder needs every condition to be text.")
        kinds = TEXT_EVIDENCE if all_text(training) else DISSIMILARITY_EVIDENCE
        if any(side.share_of_links == 1 for side in text_conditions(training)):
            kinds = {name: kind for name, kind in kinds.items() if kind.reads_links} or kinds
        # Learning from pairs has long steps that use only one core, so those kinds are fitted side by side.
        learning = [kind for kind in kinds.values() if kind.learns_from_pairs]
        learned = dict(zip(learning, in_threads(lambda kind: kind.fit(training, self.settings), learning), strict=True))
        by_kind = [learned[kind] if kind in learned else kind.fit(training, self.settings) for kind in kinds.values()]
        return [piece for pieces in by_kind for piece in pieces]


def _from_the_papers(name: str, settings: Settings, estimator: Any = None) -> Method:
    """Return one of the embedding methods, whose module is imported only now since scikit-learn is slow to load."""
    from wikimatch.matching.dissimilarity.embeddings import papers_method

    return papers_method(name, settings, estimator)


_PAPERS = ("jofc", "pom", "cca", "cca-paper", "three-way", "jofc-rms", "jofc-classical", "pom-classical", "jofc-paired")
METHODS: dict[str, Callable[[Settings], Method]] = {
    "auto": Auto,
    **{name: partial(_from_the_papers, name) for name in _PAPERS},
}


def make_method(method: Any, settings: Settings) -> Method:
    """Return the method for a name in `METHODS`, or for a scikit-learn style estimator that the caller set up."""
    if hasattr(method, "get_params"):
        return _from_the_papers(type(method).__name__, settings, method)
    if method not in METHODS:
        raise InputError(f"Unknown method {method!r}. The methods are {', '.join(METHODS)}.")
    return METHODS[method](settings)


def model_methods() -> list[str]:
    """Return the names of the methods that `fit` accepts."""
    return [name for name, make in METHODS.items() if make(Settings()).makes_models]


def idle_options(
    methods: Sequence[Method], view: ViewOptions, conditions: Sequence[Condition], *, m_given: bool
) -> Iterator[str]:
    """Yield a warning for each option that the user set, but that has no effect on some or all of the methods."""
    is_auto = [type(method) is Auto for method in methods]
    if m_given and all(is_auto):
        yield f"{option('m')} does nothing here: auto has no dimension to set."
    if not any(is_auto) and any(method.settings.dictionary for method in methods):
        yield f"{option('dictionary')} does nothing here: it is evidence for auto."

    text_options = []
    if view.dissimilarity != "cosine":
        text_options.append(option("dissimilarity"))
    if view.stem is not None:
        text_options.append(option("stem", "--stem" if view.stem else "--no-stem"))
    for name in text_options:
        if not text_conditions(conditions):
            yield f"{name} does nothing here: there is no text."
        elif any(is_auto) and all_text(conditions):
            yield f"{name} does nothing to auto, which compares character n-grams. It is for the papers' methods."

    if view.graph_dissimilarity != "profile" and GraphCondition not in map(type, conditions):
        yield f"{option('graph_dissimilarity')} does nothing here: there is no graph."


def without_missing_advice() -> str:
    """Return the advice for a user whose dissimilarities have gaps that the chosen method cannot handle."""
    return f"Set {option('methods', '--method')} to jofc,pom."
