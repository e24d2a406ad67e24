"""The classifier's named features: of a pair by itself, of its standing in its collections, and of its path.

Most say how a pair compares with the collection's own best pairs and with its decoys. So one classifier serves
languages that share most of their words, and languages that share none.
"""

import re
from functools import cached_property
from typing import Any

import numpy as np
from scipy.special import expit, logit

from wikimatch.alignment.measurements import Comparison, Measurements
from wikimatch.alignment.paths import PathMeasurements
from wikimatch.matching.reranker import SCORE, WORD_FEATURES
from wikimatch.matching.word_comparison import CONTRASTS, MEASURES
from wikimatch.runtime.arrays import Floats, Integers
from wikimatch.stats.p_values import lower_tail, upper_tail
from wikimatch.stats.pairing import Pairs

# A value for each pair, by the feature's name. Where a name has a colon, the part before it is shown to users.
Features = dict[str, Floats]

# Raise this when a feature or a stored part changes its meaning. Adding a feature needs no new version.
VERSION = 2
HELD_OUT = "score beside held-out pairs"
_HELD_OUT_MEASURES = (
    "likelihood ratio",
    "among true pairs",
    "among unrelated pairs",
    "unrelated candidates as good",
    "there are some",
)

_MIN_BEST_PAIRS = 5
_BEST_PAIRS_FOR_HALF_THE_SAY = 3
_RESTS_ON_BEST_PAIRS = re.compile("the best pairs|agreement of the evidence|separation|lengths: likelihood ratio")
# The trials have no larger collections, so these count as no larger.
_MAX_SIZES = (3000, 5000)
# A competitor's score is lowered by its lead with its own partner, up to this many typical steps between rivals.
_MAX_DISCOUNT = 3
# These are added to counts and to sums of word weights, so that a few words cannot give an extreme ratio.
_COUNT_SMOOTHING = 0.3
_WEIGHT_SMOOTHING = 10
_PAIRS_FOR_HALF_THE_SIGN = 10
_LOG_ODDS_GRID = np.linspace(-15, 15, 121)


class PairFeatures:
    """Works out the features of a pair by itself, in the same way for the proposed pairs and for their decoys."""

    def __init__(self, measurements: Measurements) -> None:
        self._measurements = measurements
        proposals = measurements.proposed.proposals
        n_best = max(int(proposals.surplus()), min(_MIN_BEST_PAIRS, (len(proposals.chosen) + 1) // 2))
        # Where the collection's best pairs, and its decoys, are among the candidates.
        self._best = proposals.chosen[np.argsort(-proposals.margins, kind="stable")[:n_best]]
        self._decoys = measurements.decoys.places[measurements.decoys.proposals.chosen]

    def of(self, comparison: Comparison) -> Features:
        """Return the features of the proposed pairs, or of the decoys. There must be some."""
        places = comparison.places[comparison.proposals.chosen]
        features = self._of_scores(comparison) | self._of_held_out_scores(places)
        if self._measurements.has_words:
            first_rivals = comparison.proposals.rival_pairs[:, :, 0]
            rivals = np.where(first_rivals >= 0, comparison.places[first_rivals], -1)
            features |= (
                self._of_words(comparison, places)
                | self._of_lengths(places, rivals)
                | self._of_evidence(places, rivals)
            )
        # A lone best pair would be compared with itself, and a few are hardly a better standard.
        reliability = (len(self._best) - 1) / (len(self._best) - 1 + _BEST_PAIRS_FOR_HALF_THE_SAY)
        features |= {
            name: reliability * values for name, values in features.items() if _RESTS_ON_BEST_PAIRS.search(name)
        }
        return _as_columns(features, len(places))

    def _of_scores(self, comparison: Comparison) -> dict[str, Any]:
        proposals, proposed = comparison.proposals, self._measurements.proposed.proposals
        scores, step = proposals.pairs.values, proposed.gap
        # Each lead has a row for the rivals of the left document, and one for those of the right.
        leads = scores - proposals.rivals[:, :, 0]
        free_leads = scores - proposals.best_free_rivals(_MAX_DISCOUNT * step)
        rival_scores = proposed.rivals[:, :, 0].ravel()
        low, middle, high = np.quantile(rival_scores, [0.15, 0.5, 0.85])
        spread = high - low + step
        best_score = np.median(proposed.candidates.values[self._best])
        smaller, larger = np.minimum(sorted(proposals.sizes), _MAX_SIZES)
        return {
            **lower_and_higher("lead over rivals: the first", np.arcsinh(leads / step)),
            **lower_and_higher("lead over rivals: the second", np.arcsinh((scores - proposals.rivals[:, :, 1]) / step)),
            **lower_and_higher("lead over rivals: the fourth", np.arcsinh((scores - proposals.rivals[:, :, 3]) / step)),
            **lower_and_higher("lead over rivals: unpaired ones", np.arcsinh(free_leads / step)),
            "lead over rivals: in log odds": np.arcsinh(free_leads.mean(axis=0)),
            "lead over rivals: on both sides": leads.min(axis=0) > 0,
            "lead over rivals: there are none": (proposals.rival_pairs[:, :, 0] < 0).mean(axis=0),
            "lead over rivals: false pairs with as much": np.log(proposed.false_share(proposals.margins)),
            "score: above the rivals of all pairs": np.arcsinh((scores - middle) / spread),
            "score: above the best pairs": np.arcsinh((scores - best_score) / spread),
            "kind of collection: smaller side": np.log(smaller),
            "kind of collection: larger side": np.log(larger),
            "kind of collection: best pairs": 1 / len(self._best),
        }

    def _of_held_out_scores(self, places: Integers) -> dict[str, Any]:
        """Compare each score with those that a model gave to held-out pairs. With no model, all the values are 0."""
        if self._measurements.held_out is None:
            return {f"{HELD_OUT}: {name}": 0 for name in _HELD_OUT_MEASURES}
        matched, unmatched = self._measurements.held_out
        scores = self._measurements.features[places, SCORE]
        log_p_unrelated = np.log(upper_tail(scores, unmatched))
        n_candidates = max(self._measurements.proposed.proposals.sizes)
        # An unrelated pair's log p has the density p. A true pair's density is smoothed from the held-out ones.
        of_matched = np.log(upper_tail(matched, unmatched))
        _, n_near = _counts_above_and_near(log_p_unrelated, of_matched, np.ones(len(matched)))
        log_ratios = np.log((n_near + _COUNT_SMOOTHING) / len(matched)) - log_p_unrelated
        values = (
            log_ratios - np.log(n_candidates),
            np.log(lower_tail(scores, matched)),
            log_p_unrelated,
            np.maximum(log_p_unrelated + np.log(n_candidates), -3),
            1,
        )
        return {f"{HELD_OUT}: {name}": value for name, value in zip(_HELD_OUT_MEASURES, values, strict=True)}

    def _of_words(self, comparison: Comparison, places: Integers) -> dict[str, Any]:
        assert comparison.contrasts is not None
        assert comparison.coverage is not None
        features: dict[str, Any] = {
            "score: by itself": np.arcsinh(self._measurements.features[places, SCORE]),
            "kind of collection: has word order": self._measurements.has_word_order,
            "kind of collection: has a dictionary": self._measurements.has_dictionary,
        }
        # The word comparison gives every measure's lower value of the two documents, and then every higher one.
        values = self._measurements.features[:, WORD_FEATURES].reshape(-1, 2, len(MEASURES))
        of_best, of_decoys = (rows.mean(axis=(0, 1)) for rows in self._best_and_decoys(values))
        for number, measure in enumerate(MEASURES):
            name = f"words in common: {measure}"
            own_values = values[places, :, number].T
            features |= lower_and_higher(name, own_values)
            features[f"{name}, above the best pairs"] = own_values.mean(axis=0) - of_best[number]
            features[f"{name}, above the decoys"] = own_values.mean(axis=0) - of_decoys[number]

        covered, weights = comparison.coverage.sum(axis=2).T
        features |= lower_and_higher(
            "words in common: share of the whole text", covered / (weights + _WEIGHT_SMOOTHING)
        )
        features["words in common: share of the worse half"] = _shares_by_half(comparison).min(axis=2).max(axis=1)

        # After the first, `CONTRASTS` lists counts of words in twos, each beside its opposite.
        contrasts = comparison.contrasts.T
        for number in range(1, len(CONTRASTS), 2):
            words_for, words_against = contrasts[number : number + 2]
            log_odds = np.log((words_for + _COUNT_SMOOTHING) / (words_against + _COUNT_SMOOTHING))
            features |= lower_and_higher(f"words beside rivals: odds of {CONTRASTS[number]}", log_odds)
            features |= lower_and_higher(f"words beside rivals: {CONTRASTS[number]}", np.log1p(words_for))
            features |= lower_and_higher(f"words beside rivals: {CONTRASTS[number + 1]}", np.log1p(words_against))
        return features

    @cached_property
    def _length_errors(self) -> Floats:
        """How far each candidate's log ratio of lengths is from that of the best pairs."""
        assert self._measurements.log_lengths is not None
        ratios = self._measurements.log_lengths[:, 0] - self._measurements.log_lengths[:, 1]
        return np.abs(ratios - np.median(ratios[self._best]))

    def _of_lengths(self, places: Integers, rivals: Integers) -> dict[str, Any]:
        """Describe the two lengths. The likelihood ratio takes the errors of true and false pairs as exponential."""
        errors = self._length_errors
        of_true = errors[self._best].mean() + 0.02 + _COUNT_SMOOTHING / len(self._best)
        of_false = max((errors[self._decoys].mean() if len(self._decoys) else 0.5) + 0.02, of_true)
        log_ratios = np.log(of_false / of_true) - errors[places] * (1 / of_true - 1 / of_false)
        lengths = self._measurements.log_lengths
        assert lengths is not None
        usual_lengths = np.median(lengths[self._measurements.proposed.proposals.chosen], axis=0)
        return {
            "lengths: likelihood ratio": np.arcsinh(log_ratios),
            "lengths: error": np.arcsinh(errors[places] / of_true),
            "lengths: error of a rival": np.arcsinh(
                np.where(rivals >= 0, errors[rivals], of_false).min(axis=0) / of_true
            ),
            "lengths: mean": lengths[places].mean(axis=1),
            "lengths: above the usual": (lengths[places] - usual_lengths).mean(axis=1),
            "kind of collection: usual error of lengths": np.log(of_true),
        }

    def _of_evidence(self, places: Integers, rivals: Integers) -> dict[str, Any]:
        """Judge a pair by whatever separates this collection's best pairs from its decoys.

        `rivals` has the place of each pair's best rival on either side, or −1.
        """
        strengths = self._measurements.strengths
        assert strengths is not None
        of_best, of_decoys = self._best_and_decoys(strengths)
        spreads = np.sqrt((of_best.var(axis=0) + of_decoys.var(axis=0)) / 2) + 0.01
        separations = np.maximum(of_best.mean(axis=0) - of_decoys.mean(axis=0), 0) / spreads + 0.01
        # Each piece of evidence is weighted by how well it separates the best pairs from the decoys.
        weights = separations**2 / np.sum(separations**2)
        of_rivals = np.where(rivals[:, :, None] >= 0, strengths[rivals], of_decoys.mean(axis=0))
        leads = (strengths[places] - of_rivals.max(axis=0)) / spreads
        above_best = (strengths[places] - of_best.mean(axis=0)) / spreads
        above_decoys = (strengths[places] - of_decoys.mean(axis=0)) / spreads

        values = self._discriminant
        best, decoys = self._best_and_decoys(values)
        best_spread, decoy_spread = best.std() + 0.5, decoys.std() + 0.5
        discriminant_leads = values[places] - np.where(rivals >= 0, values[rivals], decoys.mean())
        return {
            "agreement of the evidence: share in the lead": (leads > 0) @ weights,
            "agreement of the evidence: ahead of rivals": np.arcsinh(np.maximum(leads, 0) @ weights),
            "agreement of the evidence: behind rivals": np.arcsinh(np.minimum(leads, 0) @ weights),
            "agreement of the evidence: above the best pairs": np.arcsinh(np.maximum(above_best, 0) @ weights),
            "agreement of the evidence: below the best pairs": np.arcsinh(np.minimum(above_best, 0) @ weights),
            "agreement of the evidence: above the decoys": np.arcsinh(above_decoys @ weights),
            "likeness to the best pairs: log odds": np.arcsinh(values[places] - (best.mean() + decoys.mean()) / 2),
            "likeness to the best pairs: above them": np.arcsinh((values[places] - best.mean()) / best_spread),
            "likeness to the best pairs: above the decoys": np.arcsinh((values[places] - decoys.mean()) / decoy_spread),
            **lower_and_higher("likeness to the best pairs: lead", np.arcsinh(discriminant_leads / decoy_spread)),
            "kind of collection: separation by the evidence": np.log(separations @ weights),
            "kind of collection: separation in all": np.arcsinh((best.mean() - decoys.mean()) / decoy_spread),
        }

    @cached_property
    def _discriminant(self) -> Floats:
        """Each candidate's value of Fisher's discriminant of the best pairs and the decoys (Käll et al. 2007)."""
        measurements = self._measurements
        values = np.c_[measurements.strengths, measurements.features[:, WORD_FEATURES], np.sqrt(self._length_errors)]
        best, decoys = self._best_and_decoys(values)
        deviations = np.vstack([best - best.mean(axis=0), decoys - decoys.mean(axis=0)])
        covariance = deviations.T @ deviations / len(deviations)
        # The fewer the best pairs, the less their correlations are trusted.
        shrinkage = 0.1 + values.shape[1] / len(best)
        covariance += np.diag(shrinkage * np.diag(covariance) + 1e-4)
        return values @ np.linalg.solve(covariance, best.mean(axis=0) - decoys.mean(axis=0))

    def _best_and_decoys(self, values: Floats) -> tuple[Floats, Floats]:
        """Return the rows of the best pairs and of the decoys. Where there is no decoy, zeros stand in."""
        return values[self._best], values[self._decoys] if len(self._decoys) else 0 * values[self._best]


def standing_features(measurements: Measurements, log_odds: Floats, decoy_log_odds: Floats) -> Features:
    """Return how each pair stands among the other pairs and the decoys, once all have been scored by themselves.

    The decoys of documents whose pair is sure are the fairest ones. They are what a document is offered when its
    partner is hidden, which is how a document with no partner fares.
    """
    proposed, decoys = measurements.proposed.proposals, measurements.decoys.proposals
    smaller, larger = sorted(proposed.sizes)
    probabilities = expit(log_odds)
    n_sure = probabilities.sum()
    n_other_sure = n_sure - probabilities
    doubts = probabilities * (1 - probabilities)
    sureness = [np.bincount(proposed.pairs.side(side), probabilities, proposed.sizes[side]) for side in (0, 1)]
    decoy_sureness = (sureness[0][decoys.pairs.left] + sureness[1][decoys.pairs.right]) / 2

    pairs_above, pairs_near = _counts_above_and_near(log_odds, log_odds, np.ones(len(log_odds)))
    decoys_above, decoys_near = _counts_above_and_near(log_odds, decoy_log_odds, np.ones(len(decoy_log_odds)))
    # The fair decoys are scaled up to as many as the smaller side would give.
    fair_above, fair_near = _counts_above_and_near(log_odds, decoy_log_odds, decoy_sureness * smaller / (n_sure + 3))

    def log_ratio(decoy_counts: Floats, pair_counts: Floats) -> Floats:
        return np.log((decoy_counts + _COUNT_SMOOTHING) / (pair_counts + _COUNT_SMOOTHING))

    features = {
        "log odds": log_odds,
        "log odds above those of the sure pairs": np.arcsinh(log_odds - (probabilities @ log_odds + 2) / (n_sure + 1)),
        "log odds of the other sure pairs": np.arcsinh(
            (probabilities @ log_odds - probabilities * log_odds + 2) / (n_other_sure + 1)
        ),
        "doubt about the other sure pairs": (doubts.sum() - doubts + 0.2) / (n_other_sure + 1),
        "share paired": np.log((n_other_sure + 0.5) / smaller),
        "share unpaired, smaller side": np.log(np.maximum(smaller - 0.5 - n_other_sure, 0.2) / smaller),
        "share unpaired, larger side": np.log(np.maximum(larger - 0.5 - n_other_sure, 0.2) / larger),
        "number of sure pairs": np.log1p(n_other_sure),
        "size of the smaller side": np.log(min(smaller, _MAX_SIZES[0])),
        "size of the larger side": np.log(min(larger, _MAX_SIZES[1])),
        "decoys as good": log_ratio(decoys_above, pairs_above),
        "pairs as good": pairs_above / smaller,
        "pairs about as good": np.log(pairs_near / (n_sure + 1)),
        "decoys about as good": log_ratio(decoys_near, pairs_near),
        "fair decoys as good": log_ratio(fair_above, pairs_above),
        "fair decoys about as good": log_ratio(fair_near, pairs_near),
        "fair decoys that look true": np.log((decoy_sureness @ expit(decoy_log_odds) + 0.1) / (n_sure + 5)),
    }
    features |= _signs_of_clutter(measurements, probabilities, decoy_log_odds, decoy_sureness)
    return _as_columns(features, len(log_odds))


def _signs_of_clutter(
    measurements: Measurements, probabilities: Floats, decoy_log_odds: Floats, decoy_sureness: Floats
) -> dict[str, float]:
    """Return how much better the wrong candidates of the surely paired documents are than those of the others.

    If they are no better, the unpaired documents are like the paired ones, and each may have a near miss. If they are,
    the unpaired ones are clutter that resembles nothing, and their number says little against a pair.
    """
    proposed, decoys = measurements.proposed.proposals, measurements.decoys
    scores = measurements.features[:, SCORE]
    # The first rival of a false pair may be as good as the pair itself, so the next two are compared.
    rival_scores = np.append(scores, np.median(scores))[proposed.rival_pairs[:, :, 1:3]].mean(axis=(0, 2))
    decoy_scores = scores[decoys.places[decoys.proposals.chosen]]
    return {
        "clutter, by the log odds of decoys": _excess_of_sure(decoy_log_odds, decoy_sureness),
        "clutter, by the scores of decoys": _excess_of_sure(decoy_scores, decoy_sureness),
        "clutter, by the reranked decoys": _excess_of_sure(decoys.proposals.pairs.values, decoy_sureness),
        "clutter, by the scores of rivals": _excess_of_sure(rival_scores, probabilities),
    }


def _excess_of_sure(values: Floats, sureness: Floats) -> float:
    """Return by how many standard deviations the sure ones have higher values. It shrinks if either kind is few."""
    n_sure, n_unsure = sureness.sum(), (1 - sureness).sum()
    n_fewer = min(n_sure, n_unsure)
    if n_fewer <= 0:
        return 0
    difference = values @ sureness / n_sure - values @ (1 - sureness) / n_unsure
    return float(difference / (values.std() + 1e-3) * n_fewer / (n_fewer + _PAIRS_FOR_HALF_THE_SIGN))


def half_features(comparison: Comparison) -> Features:
    """Return by how much more than chance one half of both documents agrees better than the other."""
    assert comparison.coverage is not None
    shares = _shares_by_half(comparison)
    mean_shares = shares.mean(axis=2)
    weights = _by_half(comparison)[..., 1].min(axis=2) + _WEIGHT_SMOOTHING
    by_chance = 3 * np.sqrt(mean_shares * (1 - mean_shares) / weights)
    excess = np.maximum(np.abs(shares[:, :, 0] - shares[:, :, 1]) - by_chance, 0)
    # A partial translation leaves a part of only one document alone, so the lesser of the two counts.
    # Short texts on one subject often agree only at the start, so a difference means more in long ones.
    return {"difference": excess.min(axis=1) * np.log(weights.min(axis=1))}


def path_features(paths: PathMeasurements, by_text: Pairs) -> Features:
    """Return what the texts say of each pair that has the same path, and of all such pairs together.

    `by_text` has the pairs that the texts propose, with their probabilities.
    """
    pairs, n_pairs = paths.pairs, len(paths.pairs.left)
    own_probabilities = pairs.values_in(by_text)
    others = by_text.where(~np.isin(by_text.keys, pairs.keys))
    rival_probabilities = pairs.best_sharing_an_object(others)

    # A pair of strangers ranks anywhere among strangers, so twice the share in the worse half estimates their share.
    ranks = (paths.n_higher + 0.5) / (paths.n_strangers + 1)
    is_in_worse_half = ranks.mean(axis=0) > 0.5
    share_of_strangers = (2 * (is_in_worse_half.sum() - is_in_worse_half) + 0.5) / (n_pairs + 1)
    gains = pairs.values - paths.means.mean(axis=0)
    usual_gain = np.quantile(gains, 0.7)
    # Where the texts are sure of most pairs, and score those alike, they deserve belief when they doubt one.
    log_odds = logit(np.clip(own_probabilities, 1e-3, 0.999))
    is_confirmed = own_probabilities >= min(0.5, own_probabilities.max())
    confirmed_gains = gains[is_confirmed]
    spread_of_gains = confirmed_gains.std() + (abs(usual_gain) + 1) / (len(confirmed_gains) + 1)
    n_agreeing = own_probabilities.sum() - own_probabilities
    n_disagreeing = rival_probabilities.sum() - rival_probabilities
    features = {
        "log odds by the texts": log_odds,
        "probability of a rival": rival_probabilities,
        "worse rank among strangers": np.log(ranks.max(axis=0)),
        "better rank among strangers": np.log(ranks.min(axis=0)),
        "no stranger is better": paths.n_higher.max(axis=0) == 0,
        "spreads above strangers": np.arcsinh(((pairs.values - paths.means) / (paths.spreads + 0.3)).min(axis=0)),
        "gain over strangers": np.arcsinh(gains),
        "gain beside the usual one": np.clip(gains / (abs(usual_gain) + 1), -1, 2),
        "gain beside those of the confirmed paths": np.arcsinh((gains - confirmed_gains.mean()) / spread_of_gains),
        "log odds of the least sure confirmed paths": np.quantile(log_odds[is_confirmed], 0.1),
        "number of strangers": np.log1p(paths.n_strangers.min(axis=0)),
        "number of paths": np.log(min(n_pairs, _MAX_SIZES[0])),
        "share of strangers among the paths": np.log(np.minimum(share_of_strangers, 1)),
        "share of the paths that rank first": ((paths.n_higher.max(axis=0) == 0).sum() + 0.5) / (n_pairs + 1),
        "share of the paths that the texts confirm": logit((n_agreeing + 0.5) / (n_pairs + 0.5)),
        "odds that the texts confirm a path": np.log((n_agreeing + 0.5) / (n_disagreeing + 0.5)),
    }
    return _as_columns(features, n_pairs)


def lower_and_higher(name: str, by_side: Floats) -> Features:
    """Return the lower and the higher of a value that each of a pair's documents has, so that no side is special."""
    return {f"{name}, lower": by_side.min(axis=0), f"{name}, higher": by_side.max(axis=0)}


def _by_half(comparison: Comparison) -> Floats:
    assert comparison.coverage is not None
    n_pairs = len(comparison.coverage)
    return comparison.coverage.reshape(n_pairs, 2, 2, -1, 2).sum(axis=3, dtype=np.float64)


def _shares_by_half(comparison: Comparison) -> Floats:
    """Return the share of each half of each document that the other has, in the shape (pairs, 2 sides, 2 halves)."""
    halves = _by_half(comparison)
    return halves[..., 0] / (halves[..., 1] + _WEIGHT_SMOOTHING)


def _counts_above_and_near(log_odds: Floats, others: Floats, weights: Floats) -> tuple[Floats, Floats]:
    """Return the weight of the `others` above each of the log odds, and within about 1 of it. Both are smoothed."""
    grid = _LOG_ODDS_GRID
    cells = np.rint(np.interp(others, grid, np.arange(len(grid)))).astype(int)
    histogram = np.bincount(cells, weights, len(grid))
    differences = grid - grid[:, None]
    above, near = expit(2.5 * differences) @ histogram, np.exp(-(differences**2) / 2) @ histogram
    return np.interp(log_odds, grid, above), np.interp(log_odds, grid, near)


def _as_columns(features: dict[str, Any], n_pairs: int) -> Features:
    """Give every pair its own copy of a feature that describes the whole collection."""
    return {name: np.broadcast_to(np.asarray(values, np.float64), n_pairs) for name, values in features.items()}
