"""The papers' models of matched measurements: p dimensions of signal, and q of pure noise."""

from dataclasses import dataclass
from numbers import Real
from typing import Literal

import numpy as np

from wikimatch.runtime.arrays import Floats
from wikimatch.runtime.errors import InputError, check_whole_number


@dataclass(frozen=True, kw_only=True)
class Model:
    """The larger r, the closer matched measurements are. `a` is the share of noise, the second paper's c."""

    family: Literal["dirichlet", "gaussian"]
    paper: Literal["matching", "weighting"]
    p: int
    q: int
    r: float
    a: float

    def __post_init__(self) -> None:
        if self.family not in ("dirichlet", "gaussian"):
            raise InputError(f"Unknown model {self.family!r}. The models are dirichlet and gaussian.")
        check_whole_number(self.p, "p")
        check_whole_number(self.q, "q", minimum=0)
        if not (isinstance(self.r, Real) and 0 <= self.r < np.inf) or (self.r == 0 and self.family == "gaussian"):
            raise InputError(f"r must be a finite number above 0, or 0 for no relation in dirichlet, not {self.r!r}.")
        if not (isinstance(self.a, Real) and 0 <= self.a <= 1) or (self.a == 1 and self.q == 0):
            raise InputError(f"a must be from 0 to 1, and below 1 if q is 0, not {self.a!r}.")

    def draw(self, n: int, random: np.random.Generator, n_conditions: int = 2) -> Floats:
        """Measurements of n new objects, of shape (K, n, dimensions)."""
        if self.family == "dirichlet":
            topics = random.dirichlet(np.ones(self.p + 1), size=n)
            gammas = random.standard_gamma(self.r * topics + 1, size=(n_conditions, *topics.shape))
            signal = gammas / gammas.sum(axis=2, keepdims=True)
            noise = random.dirichlet(np.ones(self.q + 1), size=(n_conditions, n))
        else:
            means = random.standard_normal((n, self.p))
            signal = means + random.standard_normal((n_conditions, n, self.p)) / np.sqrt(self.r)
            variance = 1 if self.paper == "matching" else 1 + 1 / self.r
            noise = np.sqrt(variance) * random.standard_normal((n_conditions, n, self.q))
        return np.concatenate([(1 - self.a) * signal, self.a * noise], axis=2)
