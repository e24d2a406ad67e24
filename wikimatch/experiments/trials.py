"""Running every method over every split."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import combinations
from typing import Generic, TypeVar

import numpy as np

from wikimatch.arrays import Bools, Floats, Integers
from wikimatch.experiments.plan import Plan
from wikimatch.experiments.results import TUPLE, Heading
from wikimatch.features.conditions import Condition
from wikimatch.matching.methods import Method
from wikimatch.stats.power import tuple_distances

Score = TypeVar("Score")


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
    candidates: int
    repeats: int
    seed: int
    elbow: int | None
    unpaired_documents: int
    empty_documents: int
    unmatchable_documents: int
    isolated_vertices: dict[str, int]


def run_trials(plan: Plan, score: Callable[[Trial], Score], *, tuples: bool = False) -> tuple[Setup, list[Row[Score]]]:
    """Score each trial as it ends, so that few matrices of distances are alive at a time."""
    conditions = plan.dataset.conditions
    scores, settings = defaultdict(list), defaultdict(list)
    unmatchable: set[tuple[int, int]] = set()
    for repeat, split in enumerate(plan.splits):
        fitted = [condition.take(split.training).fit() for condition in conditions]
        held_out = [condition.take(split.held_out) for condition in conditions]
        for number, variant in enumerate(plan.variants):
            done, total = repeat * len(plan.variants) + number, len(plan.splits) * len(plan.variants)
            plan.options.progress(variant.label, done, total)
            method = variant.build().fit(fitted)
            matchable = [method.matchable(objects, side) for side, objects in enumerate(held_out)]
            unmatchable.update((k, i) for k, mask in enumerate(matchable) for i in split.held_out[~mask])
            settings[number].append((method.dimension, method.w))
            for sides, distances, usable in _compared(method, held_out, matchable, tuples=tuples):
                scores[number, sides].append(score(Trial(split.held_out, distances, usable)))
    rows = [
        Row(Heading.of(plan.variants[number], settings[number], sides), by_split)
        for (number, sides), by_split in scores.items()
    ]
    return _setup(plan, len(unmatchable)), rows


def _compared(
    method: Method, held_out: Sequence[Condition], matchable: Sequence[Bools], *, tuples: bool
) -> Iterator[tuple[tuple[str, str], Floats, Bools]]:
    """Each pair of conditions and, if there are more than two, whole tuples."""
    placed = [method.represent(objects, side) for side, objects in enumerate(held_out)]
    between = {}
    for first, second in combinations(range(len(held_out)), 2):
        between[second, first] = distances = method.distances(placed[second], placed[first])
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
        train=len(plan.splits[0].training),
        candidates=len(plan.splits[0].held_out),
        repeats=len(plan.splits),
        seed=int(plan.options.seed),
        elbow=int(plan.options.elbow) if by_elbow else None,
        unpaired_documents=dataset.unpaired_documents,
        empty_documents=dataset.empty_documents,
        unmatchable_documents=n_unmatchable,
        isolated_vertices=dataset.isolated_vertices,
    )
