"""Running every method over every split."""

from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass
from itertools import combinations
from statistics import median_low
from typing import Generic, TypeVar

import numpy as np

from wikimatch.arrays import Bools, Floats, Integers
from wikimatch.experiments.plan import Plan

Score = TypeVar("Score")


@dataclass(frozen=True)
class Trial:
    """One method on one split. Query i matches candidate i, and both are the object `held_out[i]`."""

    held_out: Integers
    distances: Floats
    matchable: Bools


@dataclass(frozen=True)
class Row(Generic[Score]):
    """One method's scores, a split each, for one pair of conditions."""

    method: str
    m: int
    candidate_lang: str
    query_lang: str
    scores: list[Score]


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


def run_trials(plan: Plan, score: Callable[[Trial], Score]) -> tuple[Setup, list[Row[Score]]]:
    """Score each trial as it ends, so that only one matrix of distances is alive at a time."""
    conditions = plan.dataset.conditions
    scores, dimensions = defaultdict(list), defaultdict(list)
    unmatchable: set[tuple[int, int]] = set()
    for repeat, split in enumerate(plan.splits):
        fitted = [condition.take(split.training).fit() for condition in conditions]
        held_out = [condition.take(split.held_out) for condition in conditions]
        matchable = [condition.matchable(objects) for condition, objects in zip(fitted, held_out, strict=True)]
        unmatchable.update((k, i) for k, mask in enumerate(matchable) for i in split.held_out[~mask])
        for number, variant in enumerate(plan.variants):
            done, total = repeat * len(plan.variants) + number, len(plan.splits) * len(plan.variants)
            plan.options.progress(f"{variant.method}, m = {variant.settings.m}", done, total)
            method = variant.build().fit(fitted)
            dimensions[variant].append(method.dimension)
            placed = [method.represent(objects, side) for side, objects in enumerate(held_out)]
            for first, second in combinations(range(len(conditions)), 2):
                distances = method.distances(placed[second], placed[first])
                distances[~matchable[second]] = distances[:, ~matchable[first]] = np.inf
                trial = Trial(split.held_out, distances, matchable[first] & matchable[second])
                scores[variant, first, second].append(score(trial))
    rows = [
        Row(variant.method, median_low(dimensions[variant]), conditions[a].name, conditions[b].name, by_split)
        for (variant, a, b), by_split in scores.items()
    ]
    return _setup(plan, len(unmatchable)), rows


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
    )
