"""The classifier, which gives a proposed pair the probability that it is right.

1. A small network scores each pair by itself, given the share of the proposed pairs that are right. That share is
   estimated from those same scores. What the network's groups of features add is shown to the user as reasons.
2. The same network scores the decoys. A second one corrects each pair's log odds by how it stands among the other
   pairs and the decoys, since near misses are common in some collections and rare in others.
3. Long documents of which only one half agrees are doubted.
4. Where documents have the same path, a third network weighs that against their texts.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from scipy.special import expit, log_expit, logit

from wikimatch.alignment.features import (
    HELD_OUT,
    VERSION,
    Features,
    PairFeatures,
    half_features,
    path_features,
    standing_features,
)
from wikimatch.alignment.measurements import Measurements
from wikimatch.alignment.paths import PathMeasurements
from wikimatch.runtime.arrays import Bools, Floats
from wikimatch.stats.pairing import Pairs

MAX_PROBABILITY = 0.999
COLLECTIONS = "standing in these collections"
# The features of this group are the same for every pair of an alignment, so they are no reason for one of them.
_OF_ALL_PAIRS = "kind of collection"
_SHARE_RIGHT = f"{_OF_ALL_PAIRS}: share of right pairs"
HALVES = "only half agrees"
_ROUGH_EM_STEPS = 30
_EM_STEPS = 8
_LOG_ODDS_OF_FEW = -3
# Right pairs count as rare below these log odds, which is about a fifth of the proposed ones.
_LOG_ODDS_OF_RARE = -1.5
_PAIRS_FOR_HALF_THE_CORRECTION = 25
_INTEGRATION_STEPS = 16
_MIN_REJECTED_TO_RAISE = 5


class Judgement(NamedTuple):
    """Each proposed pair's probability, and the reasons for it. Those are terms that add up to its log odds, or to more
    where it has the highest probability.

    `log_shares` has the log of the factor by which each probability fell because only half of the pair agrees.
    """

    probabilities: Floats
    reasons: dict[str, Floats]
    log_shares: Floats


class Caution(NamedTuple):
    """By how much all the log odds of an alignment are lowered, so that its precision holds on new collections.

    The rarer the right pairs are, the more it matters how common near misses are, which no trial can foretell.
    """

    always: float
    per_rarity: float

    def offset(self, standing: Features) -> Floats:
        return self.always + self.per_rarity * rarity(standing)


def rarity(standing: Features) -> Floats:
    """Return by how much, in log odds, the share of right pairs is below the one at which they count as rare."""
    return np.maximum(_LOG_ODDS_OF_RARE - standing[_SHARE_RIGHT], 0)


@dataclass(frozen=True)
class Classifier:
    """`stored` has the fitted numbers as plain values. Each part names the features that it reads."""

    stored: dict[str, Any]

    @property
    def is_current(self) -> bool:
        """Whether its features still mean what they did when it was fitted."""
        return self.stored.get("version") == VERSION

    def judge(self, measurements: Measurements) -> Judgement:
        """Judge the proposed pairs by their texts, or by their scores where there are no words to compare."""
        parts = self.stored["with words" if measurements.has_words else "scores only"]
        describe = PairFeatures(measurements).of
        features = describe(measurements.proposed)
        decoy_features = describe(measurements.decoys) if len(measurements.decoys.proposals.chosen) else None
        standing, share_log_odds = standing_of(measurements, parts["pair"], features, decoy_features)
        log_odds = corrected_log_odds(parts["standing"], standing) - Caution(**parts["caution"]).offset(standing)
        reasons = terms(parts["pair"], features, share_log_odds)
        reasons[COLLECTIONS] = log_odds - np.sum(list(reasons.values()), axis=0)
        log_shares: Floats = np.zeros(len(log_odds))
        if measurements.has_words:
            log_shares = self._log_share_of_whole_matches(half_features(measurements.proposed))
            doubted = logit(np.minimum(expit(log_odds), MAX_PROBABILITY) * np.exp(log_shares))
            reasons[HALVES] = np.where(log_shares < 0, doubted - log_odds, 0)
            log_odds = log_odds + reasons[HALVES]
        return Judgement(np.minimum(expit(log_odds), MAX_PROBABILITY), reasons, log_shares)

    def judge_paths(self, paths: PathMeasurements, by_text: Pairs, log_shares: Floats) -> Floats:
        """Return the probability of each pair with the same path, given the pairs that the texts propose.

        A path cannot make up for a half that disagrees, so the `log_shares` of those pairs hold here too.
        """
        features = path_features(paths, by_text)
        # As the share of strangers among the paths goes from a half to all, the paths lose their say.
        say = np.minimum(2 * (1 - np.exp(features["share of strangers among the paths"])), 1)
        log_odds = say * network_output(self.stored["paths"], features) + (1 - say) * features["log odds by the texts"]
        shares = np.exp(paths.pairs.values_in(by_text._replace(values=log_shares)))
        return np.minimum(expit(log_odds), MAX_PROBABILITY) * shares

    def _log_share_of_whole_matches(self, features: Features) -> Floats:
        """Return the log of the factor by which a probability falls. It is 0 for a pair whose halves agree alike."""
        regression = self.stored["halves"]
        neutral: Features = {name: np.zeros(1) for name in features}
        return np.minimum(log_expit(log_odds_of(regression, features)) - log_expit(log_odds_of(regression, neutral)), 0)


def standing_of(
    measurements: Measurements, network: dict[str, Any], features: Features, decoy_features: Features | None
) -> tuple[Features, float]:
    """Score the pairs and the decoys with the first network.

    Return what the second network is told, and the estimated log odds of the share of the pairs that are right.
    """

    def log_odds(of: Features, share_log_odds: float) -> Floats:
        return network_output(network, with_share_right(of, share_log_odds))

    # The share is found by EM (Saerens, Latinne and Decaestecker 2002). The first steps only shift the log odds, which
    # is cheap. The last ones ask the network again.
    if_half_right = log_odds(features, 0)
    share_log_odds = 0.0
    for _ in range(_ROUGH_EM_STEPS):
        share_log_odds = log_odds_of_share(expit(if_half_right + share_log_odds))
    for _ in range(_EM_STEPS):
        share_log_odds = log_odds_of_share(expit(log_odds(features, share_log_odds)))

    decoy_log_odds = log_odds(decoy_features, share_log_odds) if decoy_features else np.empty(0)
    standing = standing_features(measurements, log_odds(features, share_log_odds), decoy_log_odds)
    standing["log odds if half were right"] = if_half_right
    standing["log odds if few were right"] = log_odds(features, _LOG_ODDS_OF_FEW)
    # A model's held-out scores mean the same in every collection, so the second network gets them too.
    standing |= {name: values for name, values in features.items() if name.startswith(HELD_OUT)}
    return with_share_right(standing, share_log_odds), share_log_odds


def corrected_log_odds(network: dict[str, Any], standing: Features) -> Floats:
    """Return the log odds as the second network corrects them. The fewer the pairs, the less it is heeded."""
    uncorrected = standing["log odds"]
    weight = len(uncorrected) / (len(uncorrected) + _PAIRS_FOR_HALF_THE_CORRECTION)
    return uncorrected + weight * (network_output(network, standing) - uncorrected)


def log_odds_of_share(are_right: Floats | Bools) -> float:
    """Return the log odds of the share of right pairs, by Laplace's rule. The values may be probabilities."""
    return float(logit((are_right.sum() + 1) / (len(are_right) + 2)))


def with_share_right(features: Features, log_odds: float) -> Features:
    """Return the features with one more, the log odds of the share of the proposed pairs that are right."""
    n_pairs = len(next(iter(features.values())))
    return features | {_SHARE_RIGHT: np.full(n_pairs, log_odds)}


def terms(network: dict[str, Any], features: Features, share_log_odds: float) -> dict[str, Floats]:
    """Return what each group of a pair's own features adds to the log odds of an average pair in such collections.

    These are integrated gradients (Sundararajan, Taly and Yan 2017), along the line from that average pair to this one.
    """
    values = standardised(network, with_share_right(features, share_log_odds))
    groups = np.array([name.partition(":")[0] for name in network["features"]])
    is_own = groups != _OF_ALL_PAIRS
    hidden_weights = np.array(network["hidden weights"])
    at_start = (values * ~is_own) @ hidden_weights + network["hidden intercepts"]
    change = (values * is_own) @ hidden_weights
    fractions = (np.arange(_INTEGRATION_STEPS) + 0.5) / _INTEGRATION_STEPS
    shares_active = sum(at_start + fraction * change > 0 for fraction in fractions) / len(fractions)
    contributions = values * ((shares_active * np.array(network["weights"])) @ hidden_weights.T)
    return {group: contributions[:, groups == group].sum(axis=1) for group in dict.fromkeys(groups[is_own].tolist())}


def log_odds_of(regression: dict[str, Any], features: Features) -> Floats:
    return standardised(regression, features) @ np.array(regression["weights"]) + regression["intercept"]


def network_output(network: dict[str, Any], features: Features) -> Floats:
    """Return the log odds from a network with one hidden layer of rectified linear units."""
    hidden = standardised(network, features) @ np.array(network["hidden weights"]) + network["hidden intercepts"]
    return np.maximum(hidden, 0) @ np.array(network["weights"]) + network["intercept"]


def standardised(part: dict[str, Any], features: Features) -> Floats:
    """Return a column for each feature that this part reads, held within the range that it had in the trials."""
    values = np.column_stack([features[name] for name in part["features"]])
    return (np.clip(values, part["lowest"], part["highest"]) - part["means"]) / np.array(part["spreads"])


def recalibrated(probabilities: Floats, judged: Sequence[tuple[float, bool]]) -> Floats:
    """Return the probabilities with their log odds shifted to fit a person's verdicts, as in Platt scaling.

    `judged` has the earlier probability of each decided pair, and whether it was accepted. The log odds are raised only
    for a person who also rejects pairs, since one who merely skips the wrong ones shows nothing.
    """
    if not judged:
        return probabilities
    earlier, is_right = np.array(judged).T
    may_raise = np.sum(is_right == 0) >= _MIN_REJECTED_TO_RAISE
    shifts = np.linspace(-3, 1 if may_raise else 0, 81)
    shifted = logit(earlier.clip(1 - MAX_PROBABILITY, MAX_PROBABILITY)) + shifts[:, None]
    # The last term is a prior that the probabilities were about right.
    losses = np.logaddexp(0, np.where(is_right, -shifted, shifted)).sum(axis=1) + 2 * shifts**2
    return np.minimum(expit(logit(probabilities) + shifts[losses.argmin()]), MAX_PROBABILITY)
