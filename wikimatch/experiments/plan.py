"""Turning options into the splits and methods of an experiment, or refusing them."""

from collections.abc import Iterable
from dataclasses import dataclass
from os import PathLike
from pathlib import Path

import numpy as np

from wikimatch.arrays import Integers
from wikimatch.corpus.documents import canonical_id
from wikimatch.embedding.base import Dimension
from wikimatch.errors import InputError, check_whole_number
from wikimatch.experiments.dataset import Dataset, Source, as_dataset
from wikimatch.experiments.options import Options, parse_dimensions, split_names
from wikimatch.files import numbered_lines
from wikimatch.matching.methods import Method, Settings, make_method
from wikimatch.memory import require_memory
from wikimatch.stats.splits import Split, draw_split

_DEFAULT_M = 25
_DEFAULT_CANDIDATES = 1000


@dataclass(frozen=True)
class Variant:
    """A method with its settings: one row of the results."""

    method: str
    settings: Settings

    def build(self) -> Method:
        return make_method(self.method, self.settings)


@dataclass(frozen=True)
class Plan:
    dataset: Dataset
    splits: list[Split]
    variants: list[Variant]
    options: Options


def make_plan(source: Source, options: Options, *, default_repeats: int, wanted_held_out: int = 2) -> Plan:
    methods = list(dict.fromkeys(map(str.lower, split_names(options.methods)))) or [""]
    for name in methods:  # a misspelt name fails before a large corpus is read
        make_method(name, Settings(_DEFAULT_M, options.elbow, 0))
    wanted_dimensions = parse_dimensions(options.m)
    options.progress("Counting words", 0, None)
    dataset = as_dataset(source, None if options.langs is None else split_names(options.langs), options.stem)
    splits = _splits(dataset, options, default_repeats, wanted_held_out)
    n_training, n_held_out = map(len, splits[0])
    model_seed = int(np.random.SeedSequence(options.seed).generate_state(1)[0])
    variants = [
        Variant(name, Settings(m, options.elbow, model_seed))
        for m in _dimensions(wanted_dimensions, n_training)
        for name in methods
    ]
    fitting = max(variant.build().peak_bytes(len(dataset.conditions), n_training) for variant in variants)
    scoring = 8 * n_held_out * (3 * n_training + 4 * n_held_out)
    require_memory(
        max(fitting, scoring),
        f"Training on {n_training:,} pairs with {n_held_out:,} held out",
        "Use fewer, with --train or --candidates.",
    )
    return Plan(dataset, splits, variants, options)


def _splits(dataset: Dataset, options: Options, default_repeats: int, wanted_held_out: int) -> list[Split]:
    n = len(dataset.ids)
    held_out: int | Integers
    if options.holdout is None:
        default = max(min(_DEFAULT_CANDIDATES, n // 2), min(wanted_held_out, n - 2), 2)
        held_out = n_held_out = int(options.candidates or default)
    elif options.candidates is None:
        held_out = _holdout_positions(dataset, options.holdout)
        n_held_out = len(held_out)
    else:
        raise InputError("Give either a number of candidates or a holdout, not both.")
    n_training = options.train or max(n - n_held_out, 2)
    if n_held_out + n_training > n:
        empty = f" ({dataset.empty_documents:,} documents have no words)" if dataset.empty_documents else ""
        raise InputError(
            f"Too few pairs: holding out {n_held_out:,} and training on {n_training:,} "
            f"needs {n_held_out + n_training:,}, and {dataset.name} has {n:,}{empty}."
        )
    only_one_split = options.holdout is not None and n_held_out + n_training == n
    repeats = options.repeats or (1 if only_one_split else default_repeats)
    return [
        draw_split(n, held_out, n_training, np.random.default_rng([options.seed, repeat])) for repeat in range(repeats)
    ]


def _holdout_positions(dataset: Dataset, holdout: str | PathLike[str] | Iterable[str | int]) -> Integers:
    if isinstance(holdout, str | PathLike):
        listed = [(f"{holdout}, line {number}", line) for number, line in numbered_lines(Path(holdout))]
    elif isinstance(holdout, Iterable):
        listed = [("The holdout", str(identifier)) for identifier in holdout]
    else:
        raise InputError(f"holdout takes ids or a path, not {holdout!r}. For a number of pairs, use candidates.")
    positions = {identifier: position for position, identifier in enumerate(dataset.ids)}
    chosen = set()
    for place, written in listed:
        identifier = canonical_id(written)
        if identifier not in positions and identifier.removesuffix(".0").isdigit():
            identifier = identifier.removesuffix(".0")
        if identifier in positions:
            chosen.add(positions[identifier])
        elif identifier not in dataset.unusable_ids:
            raise InputError(f"{place}: there is no id {identifier!r} in {dataset.name}.")
    if len(chosen) < 2:
        raise InputError(f"Too few pairs: the holdout needs at least 2, and names {len(chosen)}.")
    return np.array(sorted(chosen))


def _dimensions(wanted: Iterable[Dimension] | None, n_training: int) -> list[Dimension]:
    if wanted is None:
        return [min(_DEFAULT_M, n_training // 2)]
    dimensions: dict[Dimension, None] = {}
    for dimension in wanted:
        if dimension != "elbow" and (dimension := check_whole_number(dimension, "m")) >= n_training:
            raise InputError(
                f"Too few pairs: m = {dimension} needs at least {dimension + 1} to train on, and there are "
                f"{n_training:,}. Lower m, or hold out fewer."
            )
        dimensions[dimension] = None
    if not dimensions:
        raise InputError("m names no dimension.")
    return list(dimensions)
