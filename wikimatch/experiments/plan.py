"""Turning options into the splits and methods of an experiment, or refusing them."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from os import PathLike
from pathlib import Path

import numpy as np

from wikimatch.corpus.documents import Document, canonical_id, cell_id
from wikimatch.experiments.options import Options
from wikimatch.experiments.variants import Grid, Variant, kinds_of_evidence
from wikimatch.features.dataset import Dataset, Source, as_dataset
from wikimatch.features.links import Links
from wikimatch.features.text import TextCondition, all_text
from wikimatch.io.sources import numbered_lines
from wikimatch.matching.dictionaries import DictionaryChoice
from wikimatch.matching.evidence.base import Settings
from wikimatch.matching.methods import Method, idle_options
from wikimatch.matching.training import MIN_TRAINING_PAIRS
from wikimatch.runtime.arrays import Integers
from wikimatch.runtime.errors import InputError, option
from wikimatch.runtime.memory import require_memory
from wikimatch.runtime.messages import warn
from wikimatch.stats.power import checked_alpha
from wikimatch.stats.splits import Split, draw_split

_DEFAULT_METHODS = ("jofc", "pom", "cca", "auto")
_DEFAULT_CANDIDATES = 1000


@dataclass(frozen=True)
class Plan:
    """`landmarks` has each split's random sample of training pairs, for the methods that cannot use them all."""

    dataset: Dataset
    splits: list[Split]
    variants: list[Variant]
    options: Options
    landmarks: list[Integers] | None

    def training(self, repeat: int, method: Method) -> Integers:
        every = self.splits[repeat].training
        return (
            self.landmarks[repeat]
            if self.landmarks and method.landmarks(self.dataset.conditions, len(every))
            else every
        )


def make_plan(source: Source, options: Options, *, default_repeats: int, wanted_held_out: int = 2) -> Plan:
    seed = int(np.random.SeedSequence(options.seed).generate_state(1)[0])
    common = Settings(
        elbow=options.elbow,
        alpha=checked_alpha(options.alpha),
        allow_missing=options.allow_missing,
        encoder=options.encoder,
        landmarks=options.landmarks,
        seed=seed,
    )
    grid = Grid(options.methods or _DEFAULT_METHODS, options.m, options.w, common)
    kinds = kinds_of_evidence(options.evidence)
    uses_links = any(kind != "text" for kind in kinds)
    options.progress("Reading", 0, None)
    dataset = as_dataset(source, options, tokenised=_with_links if uses_links else TextCondition.of)
    if uses_links and not all_text(dataset.conditions):
        raise InputError(f"{option('evidence')} compares the texts and links of documents, so it takes only languages.")
    if (choice := DictionaryChoice(options.dictionary)).is_own:
        common = replace(common, dictionary=choice.without_answers(dataset.conditions, dataset.corpus))
        grid = Grid(options.methods or _DEFAULT_METHODS, options.m, options.w, common)
    elif str(options.dictionary).lower() != "none":
        raise InputError(
            f"Here {option('dictionary')} takes a table, so that the evaluated documents' titles can be left out."
        )
    splits = _splits(dataset, options, default_repeats, wanted_held_out)
    conditions, (n_training, n_held_out) = dataset.conditions, map(len, splits[0])
    variants = grid.variants(min(n_training, options.landmarks or n_training))
    if options.methods is None and n_training < MIN_TRAINING_PAIRS:
        variants = [variant for variant in variants if variant.name != "auto"]
    variants = [replace(variant, evidence=kind) for kind in kinds for variant in variants] or variants
    methods, random = [variant.build() for variant in variants], np.random.default_rng(options.seed)
    count = max(method.landmarks(conditions, n_training) or 0 for method in methods)
    landmarks = [np.sort(random.permutation(split.training)[:count]) for split in splits] if count else None
    plan = Plan(dataset, splits, variants, options, landmarks)
    for message in idle_options(methods, options, conditions, m_given=options.m is not None):
        warn(message)
    if options.elbow != Options.elbow and all(variant.settings.m != "elbow" for variant in variants):
        warn(f"{option('elbow')} does nothing unless {option('m')} is elbow.")
    fitting = max(method.peak_bytes(conditions, len(plan.training(0, method))) for method in methods)
    scoring = 8 * n_held_out * (3 * (count or n_training) + (2 + len(conditions) ** 2) * n_held_out)
    require_memory(
        max(fitting, scoring),
        f"Training on {count or n_training:,} pairs with {n_held_out:,} held out",
        f"Use fewer, with {option('train')} or {option('candidates')}.",
    )
    return plan


def _with_links(lang: str, documents: list[Document]) -> TextCondition:
    links = Links.of(documents).for_holding_out()
    if not len(links.targets.words) and not len(links.references.words):
        raise InputError(f'The {lang} documents have no "links" or "references". `wikimatch fetch` records them.')
    return replace(TextCondition.of(lang, documents), links=links)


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
        identifier = canonical_id(written) if canonical_id(written) in positions else cell_id(written)
        if identifier in positions:
            chosen.add(positions[identifier])
        elif identifier not in dataset.unusable_ids:
            raise InputError(f"{place}: there is no id {identifier!r} in {dataset.name}.")
    if len(chosen) < 2:
        raise InputError(f"Too few pairs: the holdout needs at least 2, and names {len(chosen)}.")
    return np.array(sorted(chosen))
