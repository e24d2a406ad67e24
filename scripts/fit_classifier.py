"""Fits the prior of `align`: classifier.json and reranker.json. Run it as `python -m scripts.fit_classifier`.

It learns from the alignments of trial_alignments.py. The weights of the evidence and of the reranker come first, and
then the ensembles that give probabilities. build/priors gets the same with each corpus left out, for
`benchmarks.heaps unseen`. Name `weights`, `aids`, `encoder-scale`, `dictionary-scale`, `ensembles` or `unseen` to run
only that step.
"""

import json
import sys
import warnings
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
from joblib import Parallel, delayed
from joblib.externals.loky import get_reusable_executor
from scipy.special import expit, logit
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.neural_network import MLPClassifier

from benchmarks.heaps import PRECISIONS, PRIORS_WITHOUT, falls_short, rows
from scripts.trial_alignments import Outcome, aligned_matrices, aligned_scores, aligned_texts, jobs, outcomes
from wikimatch.alignment.classifier import prior, probabilities
from wikimatch.matching.reranker import RerankerPrior
from wikimatch.runtime.arrays import Bools, Floats, Integers
from wikimatch.stats.choices import conditional_logit
from wikimatch.stats.pairing import Pairs, at_precision

PRIOR = Path(__file__).parents[1] / "wikimatch" / "alignment" / "classifier.json"
RERANKER = Path(__file__).parents[1] / "wikimatch" / "matching" / "reranker.json"
GENERATED = {"stubs"}
_MATRICES, _HIDDEN_UNITS, _FOLDS = 120, 48, 4
_SCALES = 1, 2, 3
_MOST_FALLING_SHORT = 0.04  # of the alignments of unseen corpora


def fitted_weights(found: Sequence[Outcome]) -> dict[str, Any]:
    """Each alignment counts about the same."""
    random, found = np.random.default_rng(0), [each for each in found if len(each.choices) >= 60]
    choices = np.vstack([random.permutation(each.choices)[:300] for each in found])
    spreads = choices[:, 1:].std(axis=(0, 1))
    reranker = conditional_logit(choices / spreads, np.zeros(len(spreads)), 20 * np.eye(len(spreads))) / spreads
    return {
        "evidence": prior()["evidence"] | median_weights(found),
        "reranker": {"weights": reranker, "spreads": spreads},
    }


def median_weights(found: Sequence[Outcome]) -> dict[str, Any]:
    names = dict.fromkeys(name for each in found for name in each.weights)
    return {name: np.median([each.weights[name] for each in found if name in each.weights]) for name in names}


def update(changes: dict[str, Any]) -> None:
    if "reranker" in changes:
        write(changes.pop("reranker"), RERANKER)
        RerankerPrior.built_in.cache_clear()
    write(prior() | changes, PRIOR)
    prior.cache_clear()
    get_reusable_executor().shutdown()  # its processes hold the old prior


def scale_weights_of(aid: str) -> None:
    """Self-training underrates outside knowledge, since it learns from the pairs that the other evidence can find.

    So its weights get the scale at which the most true pairs are reported, less the false ones.
    """
    usual, gains = prior()["evidence"], {}

    def scaled(scale: int) -> dict[str, Any]:
        return {"evidence": {name: w * scale if name.startswith(aid) else w for name, w in usual.items()}}

    for scale in _SCALES:
        update(scaled(scale))
        found = outcomes(aligned_texts, [job for job in jobs() if job.aid == aid and not job.has_model])
        verdicts = [reported(each, probabilities(each.features, prior()["with_words"]), 0.95) for each in found]
        gains[scale] = int(sum(np.sum(2 * own - 1) for own in verdicts))
    print(f"True less false pairs, by the scale of the {aid}'s weights: {gains}")
    update(scaled(max(gains, key=gains.__getitem__)))


def reported(outcome: Outcome, chances: Floats, precision: float) -> Bools:
    """Whether each pair that would be reported is right."""
    return outcome.is_right[at_precision(Pairs(at := np.arange(len(chances)), at, chances), precision).left]


def examples(found: Sequence[Outcome]) -> tuple[Floats, Bools, Floats]:
    """Features, labels and weights. A large alignment counts for the root of its size."""
    weights = np.concatenate([np.full(len(each.is_right), (len(each.is_right) + 20) ** -0.5) for each in found])
    features, labels = np.vstack([each.features for each in found]), np.concatenate([each.is_right for each in found])
    return features, labels, weights / weights.mean()


def trees(found: Sequence[Outcome]) -> list[Any]:
    fit: Any = HistGradientBoostingClassifier(
        learning_rate=0.1,
        max_iter=220,
        max_leaf_nodes=16,
        min_samples_leaf=40,
        l2_regularization=5,
        max_features=0.15,
        max_bins=63,
        early_stopping=False,
        random_state=0,
    ).fit(*examples(found))
    exported = [[[0], [fit._baseline_prediction.item()], [0], [0]]]
    for [tree] in fit._predictors:
        nodes = tree.nodes
        exported.append(
            [
                nodes["feature_idx"],
                np.where(nodes["is_leaf"], nodes["value"], nodes["num_threshold"]),
                nodes["left"],
                nodes["right"],
            ]
        )
    return exported


def perceptron(found: Sequence[Outcome], seed: int) -> list[Any]:
    x, y, weights = examples(found)
    mean, spread = x.mean(axis=0), x.std(axis=0) + 1e-6
    fit = MLPClassifier(
        (_HIDDEN_UNITS,), alpha=0.3, batch_size=500, max_iter=12, learning_rate_init=0.003, random_state=seed
    )
    with warnings.catch_warnings(action="ignore"):  # it is stopped early on purpose
        fit.fit((x - mean) / spread, y, sample_weight=weights)
    hidden = fit.coefs_[0] / spread[:, None]
    return [hidden, fit.intercepts_[0] - mean @ hidden, fit.coefs_[1].ravel(), fit.intercepts_[1][0]]


def folds_of(found: Sequence[Outcome], seed: int) -> Integers:
    """Whole corpora. The generated stubs stand for a kind of text that is always in the prior, so they are spread."""
    corpora = np.random.default_rng(seed).permutation(sorted({each.corpus for each in found} - GENERATED)).tolist()
    return (
        np.array([at if each.corpus in GENERATED else corpora.index(each.corpus) for at, each in enumerate(found)])
        % _FOLDS
    )


def without_each_fold(found: Sequence[Outcome], seed: int) -> list[list[Outcome]]:
    folds = folds_of(found, seed)
    return [[found[at] for at in np.flatnonzero(folds != fold).tolist()] for fold in range(_FOLDS)]


def fitted(found: Sequence[Outcome]) -> dict[str, Any]:
    """Each perceptron is fitted without some of the corpora."""
    perceptrons = Parallel(-1)(delayed(perceptron)(part, k) for k, part in enumerate(without_each_fold(found, 1)))
    return {"caution": 0, "perceptrons": perceptrons, "trees": trees(found)}


def caution(found: Sequence[Outcome]) -> float:
    """The least at which precision seldom falls short, on corpora that the ensemble was fitted without."""
    unseen = list(map(fitted, without_each_fold(found, 0)))
    log_odds = [
        logit(probabilities(each.features, unseen[k])) for each, k in zip(found, folds_of(found, 0), strict=True)
    ]
    for amount in np.arange(0, 2, 0.05):
        verdicts = []
        for each, own in zip(found, log_odds, strict=True):
            chances = expit(own - amount)
            for precision in PRECISIONS:
                is_right = reported(each, chances, precision)
                if len(is_right) >= 30:
                    verdicts.append(falls_short(int(is_right.sum()), len(is_right), precision))
        if np.mean(verdicts) <= _MOST_FALLING_SHORT:
            break
    return float(amount)


def ensemble(found: Sequence[Outcome]) -> dict[str, Any]:
    return fitted(found) | {"caution": caution(found)}


def write(contents: dict[str, Any], path: Path) -> None:
    def plain(value: Any) -> Any:
        if isinstance(value, dict):
            return {key: plain(each) for key, each in value.items()}
        return list(map(plain, value)) if isinstance(value, list | np.ndarray) else json.loads(f"{value:.5g}")

    lines = (f"{json.dumps(key)}: {json.dumps(plain(value), separators=(',', ':'))}" for key, value in contents.items())
    path.write_text("{\n" + ",\n".join(lines) + "\n}\n", encoding="utf-8")


def main(steps: Sequence[str]) -> None:
    PRIORS_WITHOUT.mkdir(parents=True, exist_ok=True)
    half_paired = [job._replace(size=min(job.size, 600)) for job in jobs() if job.share >= 0.5 and job.size >= 140]
    if "weights" in steps:
        update(fitted_weights(outcomes(aligned_texts, [job for job in half_paired if not job.aid])))
    if "aids" in steps:  # the weights of a dictionary and of an encoder, beside those of the other evidence
        weights = median_weights(outcomes(aligned_texts, [job for job in half_paired if job.aid]))
        aids = {name: weight for name, weight in weights.items() if name.startswith(("dictionary", "encoder"))}
        update({"evidence": prior()["evidence"] | aids})
    for aid in ("encoder", "dictionary"):
        if f"{aid}-scale" in steps:
            scale_weights_of(aid)
    if "ensembles" in steps:
        texts, matrices = (
            outcomes(aligned_texts, list(jobs())),
            outcomes(aligned_matrices, range(_MATRICES)),
        )
        matrices += outcomes(aligned_scores, [(kind, seed) for kind in ("scores", "rare") for seed in range(_MATRICES)])
        update({"with_words": ensemble(texts), "without_words": ensemble(matrices)})
    if "unseen" in steps:
        texts = outcomes(aligned_texts, list(jobs()))
        unaided = outcomes(aligned_texts, [job for job in jobs() if not job.aid and job.share >= 0.5])
        for corpus in sorted({row.corpus for row in rows()} & {each.corpus for each in texts}):
            rest = [each for each in texts if each.corpus != corpus]
            with_words = fitted(rest) | {"caution": prior()["with_words"]["caution"]}
            weights = fitted_weights([each for each in unaided if each.corpus != corpus])
            write(weights | {"with_words": with_words}, PRIORS_WITHOUT / f"{corpus}.json")


if __name__ == "__main__":
    main(sys.argv[1:] or ["weights", "aids", "encoder-scale", "dictionary-scale", "ensembles", "unseen"])
