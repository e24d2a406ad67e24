"""How uniform `check`'s p-values are on simulated subjects, and the permutation test's.

The part `digits` measures how often `auto` matches the left half of a handwritten digit with its right half.

Arguments pick rows: `python -m benchmarks.subjects wide jofc`.
"""

import sys
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from scipy.spatial.distance import cdist, pdist
from scipy.stats import kstest, sem
from sklearn.datasets import load_digits
from sklearn.kernel_ridge import KernelRidge

from wikimatch import Matcher, evaluate_relatedness
from wikimatch.experiments.models import Model
from wikimatch.matching.methods import model_methods
from wikimatch.runtime.arrays import Floats

MODELS = {
    "dirichlet": Model(family="dirichlet", paper="matching", p=3, q=3, r=100, a=0.1),
    "wide": Model(family="gaussian", paper="matching", p=10, q=100, r=3, a=0.3),
}
_TRAINING, _NEW, _FITS, _PERMUTATION_TESTS = 300, 200, 50, 1000
_KNOWN_DIGITS = 500
_NEW_DIGITS = 100
_DIGIT_SPLITS = 10


def p_values(model: Model, method: str, seed: int, n_training: int = _TRAINING, n_new: int = _NEW) -> Floats:
    """Of one fit, by the truth (matched, unrelated), then by the null hypothesis (the same), then by subject."""
    random = np.random.default_rng(seed)
    training, new, strangers = (model.draw(n, random) for n in (n_training, n_new, n_new))
    matcher = Matcher(method).fit([cdist(side, side) for side in training])
    by_truth = [
        matcher.check_pairs(cdist(new[0], training[0]), cdist(second[1], training[1])) for second in (new, strangers)
    ]
    return np.array([[[c.p_value for c in checks], [c.p_unrelated for c in checks]] for checks in by_truth])


def _cells(under_null: Floats, otherwise: Floats) -> str:
    """From p-values of shape (fits, subjects)."""
    levels = (under_null <= 0.05).mean(axis=1)
    return (
        f"{np.mean(under_null <= 0.01):.3f} | {levels.mean():.3f} ± {levels.std(ddof=1):.3f} | "
        f"{kstest(under_null.ravel(), 'uniform').statistic:.3f} | {np.mean(otherwise <= 0.05):.2f}"
    )


def _permutation_p_values(model: Model, n: int) -> Floats:
    draws = (model.draw(n, np.random.default_rng(seed)) for seed in range(_PERMUTATION_TESTS))
    tests = (evaluate_relatedness([cdist(side, side) for side in draw], seed=at) for at, draw in enumerate(draws))
    return np.array([test.p_value for [test] in tests])


def split_digits(seed: int) -> tuple[list[Floats], list[Floats]]:
    """Return some known digits and some new ones, each as the pixels of the left halves and of the right halves."""
    images = np.random.default_rng(seed).permutation(load_digits().images)
    halves = [half.reshape(len(images), -1) for half in np.split(images, 2, axis=2)]
    known = [half[:_KNOWN_DIGITS] for half in halves]
    new = [half[_KNOWN_DIGITS : _KNOWN_DIGITS + _NEW_DIGITS] for half in halves]
    return known, new


def auto_accuracy(known: Sequence[Floats], new: Sequence[Floats]) -> float:
    """Return the share of new subjects whose partner `auto` puts first, given only the distances within each side."""
    matcher = Matcher().fit([cdist(side, side) for side in known])
    matches = matcher.match(cdist(new[0], known[0]), cdist(new[1], known[1]), top=1)
    return sum(match.query == match.candidate for match in matches) / len(new[0])


def _kernel_ridge_accuracy(known: Sequence[Floats], new: Sequence[Floats]) -> float:
    """Return the share of new subjects whose partner is nearest to what a Gaussian kernel ridge predicts for it.

    The regression sees the features themselves. Its bandwidth is the median distance, and its ridge is 1.
    Nearness is by cosine about the mean, since the ridge shrinks the predictions towards the mean.
    """
    bandwidth = np.median(pdist(known[0]))
    mean = known[1].mean(axis=0)
    regression = KernelRidge(kernel="rbf", gamma=bandwidth**-2).fit(known[0], known[1] - mean)
    nearest = cdist(regression.predict(new[0]), new[1] - mean, "cosine").argmin(axis=1)
    return float(np.mean(nearest == np.arange(len(nearest))))


def _print_digits() -> None:
    """Print the P@1 of `auto` and of its rival on the same splits of the digits, as a mean and its standard error."""
    splits = [split_digits(seed) for seed in range(_DIGIT_SPLITS)]
    for name, accuracy in (("auto", auto_accuracy), ("Gaussian kernel ridge", _kernel_ridge_accuracy)):
        accuracies = [accuracy(known, new) for known, new in splits]
        print(f"Digits, {name}: P@1 {np.mean(accuracies):.3f} ± {sem(accuracies):.3f}", flush=True)


def _picked(names: list[str]) -> list[str]:
    return [name for name in names if name in sys.argv] or names


def main() -> None:
    for name in _picked([*MODELS, "permutation", "digits"]):
        if name == "digits":
            _print_digits()
            continue
        if name == "permutation":
            for r in (0, 3):
                found = _permutation_p_values(replace(MODELS["dirichlet"], r=r), 100)
                distance = kstest(found, "uniform").statistic
                print(f"Permutation test, r = {r}: {np.mean(found <= 0.05):.3f} at 0.05, distance {distance:.3f}")
            continue
        for method in _picked(list(model_methods())):
            fits = np.array([p_values(MODELS[name], method, seed) for seed in range(1000, 1000 + _FITS)])
            cells = _cells(fits[:, 0, 0], fits[:, 1, 0]), _cells(fits[:, 1, 1], fits[:, 0, 1])
            print(f"| {name} | {method} | {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    main()
