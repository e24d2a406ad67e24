"""Running every method over every split."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import nullcontext
from dataclasses import dataclass
from itertools import combinations, product
from typing import Any, Generic, NamedTuple, TypeVar

import numpy as np

from wikimatch.embedding.threads import MAX_OBJECTS_WITHOUT_BLAS_THREADS
from wikimatch.experiments.plan import Plan
from wikimatch.experiments.results import TUPLE, Heading
from wikimatch.experiments.variants import Variant
from wikimatch.features.conditions import Condition
from wikimatch.matching.methods import Method
from wikimatch.matching.scorer import Scorer
from wikimatch.matching.training import SidePair
from wikimatch.runtime.arrays import Bools, Floats, Integers
from wikimatch.runtime.memory import release_freed_memory
from wikimatch.runtime.parallel import in_parallel, one_thread
from wikimatch.stats.power import tuple_distances
from wikimatch.stats.splits import Split

Score = TypeVar("Score")

_MAX_PAIRS_SIDE_BY_SIDE = 1000


@dataclass(frozen=True)
class Trial:
    """One method on one split. Query i matches candidate i, and both are the object `held_out[i]`."""

    held_out: Integers
    distances: Floats
    matchable: Bools


@dataclass(frozen=True)
class Row(Generic[Score]):
    heading: Heading
    scores: list[Score]  # one a split


@dataclass(frozen=True)
class Setup:
    """What an experiment was run on."""

    corpus: str
    langs: list[str]
    pairs: int
    train: int
    on_landmarks: bool
    candidates: int
    repeats: int
    seed: int
    elbow: int | None
    unpaired_documents: int
    empty_documents: int
    unmatchable_documents: int
    isolated_vertices: dict[str, int]


class _Outcome(NamedTuple):
    fitted: tuple[int, float | None]  # m and w
    scores: dict[tuple[str, str], Any]
    unmatchable: set[tuple[int, int]]


class _Runner:
    """Scores a trial as it ends, so that few matrices of distances are alive at a time."""

    def __init__(self, conditions: Sequence[Condition], score: Callable[[Trial], Any], tuples: bool) -> None:
        self._conditions, self._score, self._tuples = conditions, score, tuples
        # Conditions keep what they have worked out, so the methods of one split share them.
        self._latest: tuple[Integers | None, str | None, list[Condition]] = None, None, []

    def __call__(self, task: tuple[Split, Variant]) -> _Outcome:
        split, variant = task
        n_pairs = len(split.training)
        if n_pairs > _MAX_PAIRS_SIDE_BY_SIDE:
            release_freed_memory()
        with one_thread() if n_pairs <= MAX_OBJECTS_WITHOUT_BLAS_THREADS else nullcontext():
            return self._outcome(split, variant)

    def _outcome(self, split: Split, variant: Variant) -> _Outcome:
        conditions = [variant.seeing(condition) for condition in self._conditions]
        latest_rows, latest_evidence, training = self._latest
        if latest_rows is not split.training or latest_evidence != variant.evidence:
            training = [condition.take(split.training) for condition in conditions]
            self._latest = split.training, variant.evidence, training
        method = variant.build()
        scorers = method.scorers(training)
        held_out = [condition.take(split.held_out) for condition in conditions]
        from_side = [scorers[0, 1], *(scorers[0, k].reversed() for k in range(1, len(held_out)))]
        matchable = [scorer.matchable(objects) for scorer, objects in zip(from_side, held_out, strict=True)]
        scores = {
            sides: self._score(Trial(split.held_out, distances, usable))
            for sides, distances, usable in _compared(method, scorers, held_out, matchable, tuples=self._tuples)
        }
        unmatchable = {(k, int(i)) for k, mask in enumerate(matchable) for i in split.held_out[~mask]}
        return _Outcome((method.dimension, method.w), scores, unmatchable)


def run_trials(plan: Plan, score: Callable[[Trial], Score], *, tuples: bool = False) -> tuple[Setup, list[Row[Score]]]:
    runner = _Runner(plan.dataset.conditions, score, tuples)
    tasks = [
        (split._replace(training=plan.training(repeat, variant.build())), variant)
        for (repeat, split), variant in product(enumerate(plan.splits), plan.variants)
    ]
    # A large fit has threads of its own and takes much memory. Smaller ones run side by side, starting with the last
    # method, since that is auto by default and takes longest.
    threads = len(plan.splits[0].training) <= _MAX_PAIRS_SIDE_BY_SIDE
    fits = in_parallel(runner, tasks[::-1], jobs=1, threads=threads, progress=plan.options.progress, activity="Fits")
    outcomes = list(fits)[::-1]
    rows = []
    for number, variant in enumerate(plan.variants):
        own = outcomes[number :: len(plan.variants)]
        for sides in own[0].scores:
            rows.append(
                Row(Heading.of(variant, [each.fitted for each in own], sides), [each.scores[sides] for each in own])
            )
    return _setup(plan, len(set().union(*(each.unmatchable for each in outcomes)))), rows


def _compared(
    method: Method,
    scorers: dict[SidePair, Scorer],
    held_out: Sequence[Condition],
    matchable: Sequence[Bools],
    *,
    tuples: bool,
) -> Iterator[tuple[tuple[str, str], Floats, Bools]]:
    """Each pair of conditions and, if there are more than two, whole tuples."""
    between = {}
    for first, second in combinations(range(len(held_out)), 2):
        scores = scorers[first, second].reversed().score_matrix(held_out[second], held_out[first])
        between[second, first] = distances = method.distances(scores)
        distances[~matchable[second]] = distances[:, ~matchable[first]] = np.inf
        yield (held_out[first].name, held_out[second].name), distances, matchable[first] & matchable[second]
    if tuples and len(held_out) > 2:
        yield (TUPLE, TUPLE), tuple_distances(between, len(held_out)), np.all(matchable, axis=0)


def _setup(plan: Plan, n_unmatchable: int) -> Setup:
    dataset = plan.dataset
    by_elbow = any(variant.settings.m == "elbow" for variant in plan.variants)
    return Setup(
        corpus=dataset.name,
        langs=[condition.name for condition in dataset.conditions],
        pairs=len(dataset.ids),
        train=len(plan.landmarks[0] if plan.landmarks else plan.splits[0].training),
        on_landmarks=plan.landmarks is not None,
        candidates=len(plan.splits[0].held_out),
        repeats=len(plan.splits),
        seed=int(plan.options.seed),
        elbow=int(plan.options.elbow) if by_elbow else None,
        unpaired_documents=dataset.unpaired_documents,
        empty_documents=dataset.empty_documents,
        unmatchable_documents=n_unmatchable,
        isolated_vertices=dataset.isolated_vertices,
    )
