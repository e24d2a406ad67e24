"""Fits wikimatch/alignment/prior.json from nothing. The same seed gives the same file.

    python -m scripts.fit_classifier [--seed S] [--keep FOLDER]

It runs the alignments of trial_alignments.py. The weights of the evidence and of the reranker come first, and then the
classifier. build/priors gets the same with each corpus left out, and the probabilities that those priors give to the
trials of the corpus that they lack. The benchmarks read both.
"""

import json
import os
import pickle
from argparse import ArgumentParser
from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from hashlib import sha256
from multiprocessing import Pool
from pathlib import Path
from typing import Any

import numpy as np
from joblib import parallel_config
from threadpoolctl import threadpool_limits

from benchmarks.heaps import PRIORS_WITHOUT, UNSEEN_PROBABILITIES
from scripts.classifier_parts import Fitted, rounded
from scripts.trial_alignments import (
    Outcome,
    Trial,
    cluttered_trials,
    link_trials,
    rare_trials,
    run_gibberish,
    run_matrices,
    run_scores,
    run_trial,
    text_trials,
    with_encoder,
)
from wikimatch.alignment.classifier import Classifier
from wikimatch.alignment.prior import PRIOR_FILE, Prior
from wikimatch.corpus.loading import built_in_folder
from wikimatch.matching.reranker import HUBNESS, SCORE, RerankerPrior
from wikimatch.matching.word_comparison import MEASURES
from wikimatch.runtime.arrays import Floats, Integers
from wikimatch.stats.choices import conditional_logit

# Evidence that only some trials have, and how the names of its pieces begin.
AIDS = {"dictionary": ("dictionary",), "encoder": ("encoder",), "links": ("links", "references")}
_STARTING_WEIGHT = 8
# The weights are fitted twice: on every fourth of their trials, and then on all.
_STRIDES = (4, 1)
# The weights are learned from trials that have this many documents a side, and plenty of pairs.
_MIN_SIZE_FOR_WEIGHTS = 130
_MAX_SIZE_FOR_WEIGHTS = 400
_MAX_EXAMPLES = 300
_MIN_EXAMPLES = 40
_RERANKER_STIFFNESS = 20
_N_SIMULATED = 100


@dataclass(frozen=True)
class Priors:
    """All that was fitted. It can give the prior without any one corpus."""

    weights_without: Callable[[str], Prior]
    classifier: Fitted
    outcomes: Sequence[Outcome]
    seed: int

    def as_json(self, without: str = "") -> str:
        weights = self.weights_without(without)
        trials = Counter(outcome.corpus for outcome in self.outcomes if outcome.corpus != without)
        contents = {
            "data": {"seed": self.seed, "trials": dict(sorted(trials.items()))},
            "evidence": weights.evidence,
            "reranker": {"weights": rounded(weights.reranker.weights), "spreads": rounded(weights.reranker.spreads)},
            "classifier": self.classifier.stored(without),
        }
        lines = [f"{json.dumps(key)}: {json.dumps(value)}" for key, value in contents.items()]
        return "{\n" + ",\n".join(lines) + "\n}\n"


class _SameWeightForAll(dict[str, float]):
    """Weights in which every piece of evidence that has none yet counts alike."""

    def get(self, name: str, default: Any = None) -> float:
        return super().get(name, _STARTING_WEIGHT)


def blank_prior() -> Prior:
    """Return the prior that knows nothing: all evidence counts alike, and the reranker goes by the score alone."""
    weights = np.zeros(2 + 2 * len(MEASURES), np.float32)
    weights[[SCORE, HUBNESS]] = 1, -0.5
    return Prior(_SameWeightForAll(), RerankerPrior(weights, np.ones(len(weights))), Classifier({}))


def trials_for_weights(trials: Sequence[Trial]) -> list[Trial]:
    """Return trials with plenty of pairs. Translations are easy to rank and teach little, so they are thinned out."""
    suitable = [
        trial._replace(sizes=(min(trial.sizes[0], _MAX_SIZE_FOR_WEIGHTS),) * 2, method="")
        for trial in trials
        if trial.sizes[0] == trial.sizes[1] >= _MIN_SIZE_FOR_WEIGHTS and trial.share >= 0.5
        if not any(trial.n_clutter)
    ]
    return [
        trial
        for number, trial in enumerate(suitable)
        if trial.is_cropped or trial.corpus.startswith("wiki-") or number % 3 == 0
    ]


def fitted_weights(outcomes: Sequence[Outcome]) -> Prior:
    """Return the usual weights of the evidence, and the reranker that best tells the true pairs from their rivals."""
    choices = np.vstack([outcome.measurements.features[_some_examples(outcome)] for outcome in outcomes])
    weights, spreads = _best_weights(choices, _RERANKER_STIFFNESS)
    reranker = RerankerPrior.restore({"weights": rounded(weights), "spreads": rounded(spreads)})
    return Prior(usual_weights(outcomes), reranker, Classifier({}))


def usual_weights(outcomes: Sequence[Outcome]) -> dict[str, float]:
    """Return the weight that each piece of evidence has where it is of use: the upper quartile over the trials.

    Evidence that says nothing about a collection, such as shared letters between two scripts, does little harm at that
    weight. With less, self-training is slow to start on the collections that have nothing else.
    """
    by_name = defaultdict(list)
    for outcome in outcomes:
        examples, measurements = _some_examples(outcome), outcome.measurements
        assert measurements.strengths is not None
        if len(examples) >= _MIN_EXAMPLES:
            hubness = measurements.features[examples, HUBNESS]
            weights, _ = _best_weights(np.dstack([measurements.strengths[examples], -hubness]), stiffness=1, lowest=0)
            for name, weight in zip(outcome.evidence_names, weights[:-1], strict=True):
                by_name[name].append(weight)
    return {name: rounded(np.quantile(weights, 0.75)) for name, weights in by_name.items()}


def _best_weights(choices: Floats, stiffness: float, lowest: float = -np.inf) -> tuple[Floats, Floats]:
    """Return the weights that best tell the true pairs from their rivals, and the spread of each feature."""
    spreads = choices[:, 1:].std(axis=(0, 1)) + 1e-3
    precision = stiffness * np.eye(len(spreads))
    return conditional_logit(choices / spreads, np.zeros(len(spreads)), precision, lowest) / spreads, spreads


def _some_examples(outcome: Outcome) -> Integers:
    """Return a sample of a trial's true pairs with their rivals, so that no large trial outweighs the others."""
    assert outcome.examples is not None
    return np.random.default_rng(0).permutation(outcome.examples)[:_MAX_EXAMPLES]


def run_all(
    work: Callable[[Any, Prior], Outcome | None], tasks: Sequence[Any], prior: Prior, keep: Path | None = None
) -> list[Outcome]:
    """Return the tasks' outcomes, from a process on each core. Those in the folder `keep` are not worked out again."""
    print(f"Running {len(tasks):,} trials", flush=True)
    with Pool(initializer=_use_one_core) as pool:
        outcomes = pool.map(partial(_kept_outcome, work, prior, keep), tasks, chunksize=1)
    return [outcome for outcome in outcomes if outcome is not None]


def _use_one_core() -> None:
    os.environ["LOKY_MAX_CPU_COUNT"] = "1"
    threadpool_limits(1)


def _kept_outcome(
    work: Callable[[Any, Prior], Outcome | None], prior: Prior, keep: Path | None, task: Any
) -> Outcome | None:
    if keep is None:
        return work(task, prior)
    aid = getattr(task, "aid", "")
    unused = tuple(prefix for other_aid, prefixes in AIDS.items() if other_aid != aid for prefix in prefixes)
    weights = {name: weight for name, weight in prior.evidence.items() if not name.startswith(unused)}
    tables = [(path.name, path.stat().st_size) for path in sorted(built_in_folder().rglob("*.dictionary"))]
    inputs = work.__name__, task, weights, prior.reranker.weights.tolist(), tables if aid == "dictionary" else None
    path = keep / sha256(repr(inputs).encode()).hexdigest()
    if not path.exists():
        path.write_bytes(pickle.dumps(work(task, prior)))
    return pickle.loads(path.read_bytes())


def fitted_priors(trials: Sequence[Trial], n_simulated: int, seed: int, keep: Path | None = None) -> Priors:
    """Run the trials, and fit all that a prior holds."""
    linked = [trial for trial in trials if trial.aid == "links"]
    trials = [trial for trial in trials if trial.aid != "links"]
    for_weights = trials_for_weights(trials)
    plain = [trial._replace(aid="") for trial in for_weights]
    prior = blank_prior()
    for stride in _STRIDES:
        for_plain_weights = run_all(run_trial, plain[::stride], prior, keep)
        prior = fitted_weights(for_plain_weights)

    unweighted_aids = replace(prior, evidence=_SameWeightForAll(prior.evidence))
    with_dictionary = [trial._replace(aid="dictionary") for trial in for_weights[::2]]
    aided = {
        "dictionary": run_all(run_trial, with_dictionary, unweighted_aids, keep),
        "encoder": run_all(run_trial, with_encoder(trials), unweighted_aids, keep),
        "links": run_all(run_trial, [trial for trial in linked if trial.share == 0.5], unweighted_aids, keep),
    }

    def weights_without(corpus: str) -> Prior:
        weights = fitted_weights([outcome for outcome in for_plain_weights if outcome.corpus != corpus])
        evidence = dict(weights.evidence)
        for aid, outcomes in aided.items():
            others = [outcome for outcome in outcomes if outcome.corpus != corpus]
            evidence |= {name: weight for name, weight in usual_weights(others).items() if name.startswith(AIDS[aid])}
        return replace(weights, evidence=evidence)

    prior = weights_without("")
    outcomes = run_all(run_trial, [*trials, *with_encoder(trials), *linked], prior, keep)
    outcomes += run_all(run_gibberish, range(seed, seed + n_simulated), prior, keep)
    outcomes += run_all(run_matrices, range(seed, seed + n_simulated), prior, keep)
    outcomes += run_all(run_scores, range(seed, seed + 10 * n_simulated), prior, keep)
    return Priors(weights_without, Fitted(outcomes, seed), outcomes, seed)


def digest_of_trial_code(root: Path) -> str:
    """Return a hash of the code that the trials run.

    It names the folder of kept outcomes, so after any change to that code the trials are run again.
    """
    patterns = "wikimatch/**/*.py", "benchmarks/*.py", "scripts/trial_*.py"
    paths = sorted(path for pattern in patterns for path in root.glob(pattern))
    return sha256(b"".join(path.read_bytes() for path in paths)).hexdigest()


def main() -> None:
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--keep", type=Path, help="Keep the trials' outcomes here, for a later run of the same code.")
    arguments = parser.parse_args()
    keep = None
    if arguments.keep:
        keep = arguments.keep / digest_of_trial_code(Path(__file__).parents[1])
        keep.mkdir(parents=True, exist_ok=True)
    kinds = text_trials, link_trials, cluttered_trials, rare_trials
    trials = [trial for trials_of_kind in kinds for trial in trials_of_kind(arguments.seed)]
    with parallel_config(backend="loky", n_jobs=-1, inner_max_num_threads=1):
        priors = fitted_priors(trials, _N_SIMULATED, arguments.seed, keep)
    PRIOR_FILE.write_text(priors.as_json(), encoding="utf-8")
    PRIORS_WITHOUT.mkdir(parents=True, exist_ok=True)
    stages = priors.classifier.with_words
    for corpus in stages.corpora:
        (PRIORS_WITHOUT / f"{corpus}.json").write_text(priors.as_json(without=corpus), encoding="utf-8")
    unseen = [number for number, outcome in enumerate(stages.outcomes) if outcome.corpus in stages.corpora]
    np.savez(
        UNSEEN_PROBABILITIES,
        probabilities=np.concatenate([stages.unseen_probabilities[number] for number in unseen]),
        is_right=np.concatenate([stages.outcomes[number].is_right for number in unseen]),
        corpora=np.concatenate([[stages.outcomes[n].corpus] * len(stages.outcomes[n].is_right) for n in unseen]),
    )


if __name__ == "__main__":
    main()
