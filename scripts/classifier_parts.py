"""Fits the parts of the classifier to the outcomes of trial alignments."""

import warnings
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from typing import Any, NamedTuple

import numpy as np
from joblib import Parallel, delayed
from scipy.special import expit
from sklearn.linear_model import LogisticRegression
from sklearn.neural_network import MLPClassifier

from benchmarks.heaps import PRECISIONS, STUBS, Result, falls_short
from scripts.trial_alignments import GIBBERISH, Outcome
from scripts.trial_links import GRAPH
from wikimatch.alignment.classifier import (
    Caution,
    corrected_log_odds,
    log_odds_of_share,
    rarity,
    standardised,
    standing_of,
    with_share_right,
)
from wikimatch.alignment.features import VERSION, Features, PairFeatures, half_features, path_features
from wikimatch.runtime.arrays import Bools, Floats

Part = dict[str, Any]

_HIDDEN_UNITS = 16
# Training has a stage for each of these rates, on examples that are drawn by their weights.
_LEARNING_RATES = (0.01, 0.004, 0.0007)
_BATCH_SIZE = 400
_EXTREME_SHARE = 0.001
# Precision may fall short in this share of the trials of corpora that were left out, among those that report this many.
_MAX_SHARE_FALLING_SHORT = 0.01
_MIN_REPORTED = 30
# The caution is chosen on the very trials that it must satisfy, so new collections need this much more.
_MARGIN_OF_OFFSET = 0.2
_FOLDS_OF_SIMULATIONS = 3


class Training(NamedTuple):
    """How a network is trained. Several are averaged, since each depends on its random start.

    A trial counts for the root of its size, but for no more than one of `max_size`.
    """

    penalty: float = 0.05
    steps_per_stage: int = 1200
    n_networks: int = 3
    max_size: float = 1000


_FOR_PAIRS = Training(penalty=0.5, steps_per_stage=600, n_networks=6)
_FOR_STANDINGS = Training(n_networks=6)
_FOR_PATHS = Training()


class Stages:
    """Fits the two networks for one kind of trial, with any one corpus left out, or with none.

    The second learns from log odds that the first gave without having seen the trial's corpus. So it learns how far
    those can be trusted on a new corpus, and how much the decoys must decide.
    """

    def __init__(self, outcomes: Sequence[Outcome], seed: int, least: Caution | None = None) -> None:
        self.outcomes, self._seed = outcomes, seed
        self._pairs, self._decoys = [], []
        for outcome in outcomes:
            measurements = outcome.measurements
            describe = PairFeatures(measurements).of
            self._pairs.append(describe(measurements.proposed))
            self._decoys.append(describe(measurements.decoys) if len(measurements.decoys.proposals.chosen) else None)
        # The stubs, the graph of names and the gibberish each stand for a kind of job, and are in every prior.
        self.corpora = sorted({outcome.corpus for outcome in outcomes} - {STUBS, GRAPH, GIBBERISH})
        self._pair_networks = self._fitted_without_each_corpus(pair_network, self._pairs)
        self._standings = [self._unseen_standing(number) for number in range(len(outcomes))]
        self._standing_networks = self._fitted_without_each_corpus(
            partial(network, training=_FOR_STANDINGS), self._standings
        )
        log_odds = [
            corrected_log_odds(self._standing_networks.get(outcome.corpus, self._standing_networks[""]), standing)
            for outcome, standing in zip(outcomes, self._standings, strict=True)
        ]
        self.caution = _least_safe_caution(outcomes, log_odds, self._standings, least or Caution(0, 0))
        # The probabilities of each trial's pairs, from the parts that have not seen its corpus.
        self.unseen_probabilities = _probabilities(log_odds, self._standings, self.caution)

    def parts(self, without: str) -> Part:
        without = without if without in self.corpora else ""
        return {
            "pair": self._pair_networks[without],
            "standing": self._standing_networks[without],
            "caution": self.caution._asdict(),
        }

    def _fitted_without_each_corpus(
        self, fit: Callable[[list[Features], list[Bools], int], Part], features: Sequence[Features]
    ) -> dict[str, Part]:
        """Return a network for each corpus that is left out, and under "" the one that has seen them all."""
        tasks = {}
        for corpus in ["", *self.corpora]:
            numbers = [number for number, outcome in enumerate(self.outcomes) if outcome.corpus != corpus]
            labels = [self.outcomes[number].is_right for number in numbers]
            tasks[corpus] = delayed(fit)([features[number] for number in numbers], labels, self._seed)
        return dict(zip(tasks, Parallel()(tasks.values()), strict=True))

    def _unseen_standing(self, number: int) -> Features:
        """Return a trial's standing features, from a first network that has not seen its corpus."""
        outcome = self.outcomes[number]
        unseen = self._pair_networks.get(outcome.corpus, self._pair_networks[""])
        return standing_of(outcome.measurements, unseen, self._pairs[number], self._decoys[number])[0]


class Fitted:
    """The whole classifier, with any one corpus left out, or with none."""

    def __init__(self, outcomes: Sequence[Outcome], seed: int) -> None:
        self._seed = seed
        proposing = [outcome for outcome in outcomes if len(outcome.is_right)]
        self._of_texts = [outcome for outcome in proposing if outcome.measurements.has_words]
        # Documents that share a half are related. Only the part on halves is asked to tell them from true pairs.
        self.with_words = Stages([outcome for outcome in self._of_texts if not outcome.has_shared_halves], seed)
        # Nearly all the trials without words are simulated, so they have no corpora and are left out in folds.
        without_words = [
            replace(outcome, corpus=f"fold {number % _FOLDS_OF_SIMULATIONS}")
            for number, outcome in enumerate(proposing)
            if not outcome.measurements.has_words
        ]
        # A simulation is tidier than real data, so the caution that real text needs holds here too.
        self.scores_only = Stages(without_words, seed, least=self.with_words.caution)
        self._paths = [
            (outcome.corpus, path_features(paths, by_text._replace(values=probabilities)), is_right)
            for outcome, probabilities in zip(
                self.with_words.outcomes, self.with_words.unseen_probabilities, strict=True
            )
            for by_text in [outcome.measurements.proposed.proposals.pairs]
            for paths, is_right in outcome.paths
        ]

    def stored(self, without: str = "") -> Part:
        paths = [(features, is_right) for corpus, features, is_right in self._paths if corpus != without]
        return {
            "version": VERSION,
            "with words": self.with_words.parts(without),
            "scores only": self.scores_only.parts(without),
            "halves": self._halves(without),
            "paths": network(
                [features for features, _ in paths], [is_right for _, is_right in paths], self._seed, _FOR_PATHS
            ),
        }

    def _halves(self, without: str) -> Part:
        """Fit the part that tells true pairs from documents that share only a half."""
        features, labels = [], []
        for outcome in (outcome for outcome in self._of_texts if outcome.corpus != without):
            is_related = outcome.is_right | outcome.has_shared_halves
            features.append(
                {name: values[is_related] for name, values in half_features(outcome.measurements.proposed).items()}
            )
            labels.append(outcome.is_right[is_related])
        return regression(features, labels, extreme_share=0)


def regression(features: Sequence[Features], labels: Sequence[Bools], extreme_share: float = _EXTREME_SHARE) -> Part:
    scale, values, is_right, weights = _examples(features, labels, extreme_share, Training().max_size)
    fit = LogisticRegression(C=1 / 3, solver="newton-cholesky").fit(values, is_right, sample_weight=weights)
    return scale | {"weights": rounded(fit.coef_[0]), "intercept": rounded(fit.intercept_[0])}


def network(features: Sequence[Features], labels: Sequence[Bools], seed: int, training: Training) -> Part:
    """Fit a few small networks, and return their mean, which is one wider network."""
    scale, values, is_right, weights = _examples(features, labels, _EXTREME_SHARE, training.max_size)
    random, fits = np.random.default_rng(seed), []
    for _ in range(training.n_networks):
        fit = MLPClassifier(
            (_HIDDEN_UNITS,), alpha=training.penalty, batch_size=_BATCH_SIZE, max_iter=1, warm_start=True
        )
        for learning_rate in _LEARNING_RATES:
            rows = random.choice(len(values), training.steps_per_stage * _BATCH_SIZE, p=weights / weights.sum())
            fit.set_params(learning_rate_init=learning_rate, shuffle=False, random_state=int(random.integers(1 << 30)))
            with warnings.catch_warnings(action="ignore"):  # Each stage is stopped after one pass on purpose.
                fit.fit(values[rows], is_right[rows])
        fits.append(fit)
    return scale | {
        "hidden weights": rounded(np.hstack([fit.coefs_[0] for fit in fits])),
        "hidden intercepts": rounded(np.concatenate([fit.intercepts_[0] for fit in fits])),
        "weights": rounded(np.concatenate([fit.coefs_[1][:, 0] for fit in fits]) / len(fits)),
        "intercept": rounded(np.mean([fit.intercepts_[1][0] for fit in fits])),
    }


def pair_network(features: Sequence[Features], labels: Sequence[Bools], seed: int) -> Part:
    """Fit the network that scores a pair by itself. It is told each trial's true share of right pairs."""
    with_shares = [
        with_share_right(of_trial, log_odds_of_share(is_right))
        for of_trial, is_right in zip(features, labels, strict=True)
    ]
    return network(with_shares, labels, seed, _FOR_PAIRS)


def rounded(values: Any) -> Any:
    """Return numbers as the file holds them, to four digits."""
    return [rounded(value) for value in values] if np.ndim(values) else round(float(f"{values:.4g}"), 6)


def _examples(
    features: Sequence[Features], labels: Sequence[Bools], extreme_share: float, max_size: float
) -> tuple[Part, Floats, Bools, Floats]:
    """Return how to standardise the features, their standardised values, the labels, and each example's weight.

    A trial counts for the root of its size, up to a limit.
    """
    joined = {name: np.concatenate([trial[name] for trial in features]) for name in features[0]}
    values = np.column_stack(list(joined.values()))
    lowest, highest = np.quantile(values, [extreme_share, 1 - extreme_share], axis=0)
    statistics = {
        "lowest": lowest,
        "highest": highest,
        "means": values.mean(axis=0),
        "spreads": values.std(axis=0) + 1e-6,
    }
    scale = {"features": list(joined)} | {name: rounded(statistic) for name, statistic in statistics.items()}
    sizes = np.array([len(trial) for trial in labels])
    weights = np.repeat(np.sqrt(np.minimum(sizes, max_size) + 3) / (sizes + 3), sizes)
    return scale, standardised(scale, joined).astype(np.float32), np.concatenate(labels), weights / weights.mean()


def _least_safe_caution(
    outcomes: Sequence[Outcome], log_odds: Sequence[Floats], standings: Sequence[Features], least: Caution
) -> Caution:
    """Return the least by which log odds must be lowered for the precision to hold, and no less than `least`.

    Where pairs are common, it must seldom fall short. Trials with rare pairs report too few to be judged one by one, so
    those of real documents are pooled.
    """
    are_rare = np.array([rarity(standing)[0] > 0 for standing in standings])
    are_real = np.array([not outcome.has_clutter for outcome in outcomes])

    def reported(caution: Caution, are_chosen: Bools, precision: float) -> list[Bools]:
        results = zip(outcomes, _probabilities(log_odds, standings, caution), are_chosen, strict=True)
        return [
            Result(probabilities, outcome.is_right).reported(precision)
            for outcome, probabilities, is_chosen in results
            if is_chosen
        ]

    def seldom_falls_short(caution: Caution) -> bool:
        verdicts = [
            falls_short(int(is_right.sum()), len(is_right), precision)
            for precision in PRECISIONS
            for is_right in reported(caution, ~are_rare, precision)
            if len(is_right) >= _MIN_REPORTED
        ]
        return sum(verdicts) <= _MAX_SHARE_FALLING_SHORT * len(verdicts)

    def holds_when_pooled(caution: Caution) -> bool:
        for precision in PRECISIONS:
            is_right = np.concatenate([[], *reported(caution, are_rare & are_real, precision)])
            if is_right.sum() < precision * len(is_right):
                return False
        return True

    always = _least_offset(lambda offset: seldom_falls_short(Caution(offset, 0))) + _MARGIN_OF_OFFSET
    always = rounded(max(always, least.always))
    per_rarity = _least_offset(lambda offset: holds_when_pooled(Caution(always, offset)))
    return Caution(always, rounded(max(per_rarity, least.per_rarity)))


def _least_offset(is_safe: Callable[[float], bool]) -> float:
    for offset in np.arange(0, 2, 0.05).tolist():
        if is_safe(offset):
            return float(offset)
    raise ValueError("The precision falls short in too many trials, however far the log odds are lowered.")


def _probabilities(log_odds: Sequence[Floats], standings: Sequence[Features], caution: Caution) -> list[Floats]:
    return [expit(values - caution.offset(standing)) for values, standing in zip(log_odds, standings, strict=True)]
