"""jofc: joint optimisation of fidelity and commensurability."""

from collections.abc import Iterable
from numbers import Real
from typing import Any, Literal, Self

import numpy as np
from numpy.typing import ArrayLike

from wikimatch.embedding.base import Dimension, Seed
from wikimatch.embedding.classical import ClassicalOutOfSample
from wikimatch.embedding.mds import StressSolver
from wikimatch.embedding.omnibus import Between, imputed, matched_entries, omnibus_matrix
from wikimatch.embedding.out_of_sample import OutOfSample
from wikimatch.embedding.scaling import Criterion, ScalingMatcher
from wikimatch.embedding.validation import Fold, folds, pooled_power
from wikimatch.embedding.weighted import weighted_embedding
from wikimatch.embedding.weights import check_connected, checked_per_object, checked_w, checked_weight_matrix
from wikimatch.runtime.arrays import Floats
from wikimatch.runtime.errors import InputError
from wikimatch.stats.power import checked_alpha

Weight = float | Literal["auto"]

# Values of w/(1 − w)/n, which means the same at every n. The first wins a tie.
_AUTO_TIES = (1.0, 10.0, 0.3, 0.1, 0.03, 0.003)


class JOFC(ScalingMatcher):
    """Embed all conditions at once, by scaling their omnibus matrix.

    It has the parameters of `ScalingMatcher`, and these:

    Parameters
    ----------
    w : float in (0, 1) or "auto", optional
        Weight each matched pair by w and each pair within a condition by 1 − w, and leave the rest
        out. "auto" picks the w with the most power at `alpha`, on folds of the training set.
    between : "mean", "rms" or "missing"
        Without `w`, how W, the dissimilarities across conditions, is imputed. "missing" is w = 0.5.
    mix : float in [0, 1]
        λ, the share of W that comes from the earlier of two conditions.

    Attributes
    ----------
    w_ : float or None
        w, as given or as chosen.
    """

    def __init__(
        self,
        n_components: Dimension = 25,
        *,
        w: Weight | None = None,
        alpha: float = 0.05,
        between: Between = "mean",
        mix: float = 0.5,
        elbow: int = 2,
        mds: Criterion = "stress",
        allow_missing: bool = False,
        tol: float | None = None,
        max_iter: int = 300,
        random_state: Seed = 0,
    ) -> None:
        super().__init__(
            n_components,
            elbow=elbow,
            mds=mds,
            allow_missing=allow_missing,
            tol=tol,
            max_iter=max_iter,
            random_state=random_state,
        )
        self.w = w
        self.alpha = alpha
        self.between = between
        self.mix = mix

    def fit(
        self,
        deltas: Iterable[ArrayLike],
        y: None = None,
        *,
        pair_weights: ArrayLike | None = None,
        pair_dissimilarities: ArrayLike | None = None,
        weights: ArrayLike | None = None,
    ) -> Self:
        """Learn from K matrices of shape (n, n). Row i is the same object in all of them.

        Parameters
        ----------
        pair_weights : number or (n,), default 1
            How far each match is trusted. It multiplies all of that object's terms across conditions.
        pair_dissimilarities : number or (n,), default 0
            The diagonal of W, in scaled units: 1 is as far apart as two typical objects.
        weights : (Kn, Kn)
            Any weights for the omnibus, whose rows go through the conditions in turn.
        """
        return self._fit(deltas, pair_weights=pair_weights, gaps=pair_dissimilarities, weights=weights)

    def transform_pairs(self, first: ArrayLike, second: ArrayLike) -> tuple[Floats, Floats]:
        """The 2013 paper's placing of pairs under test, with W imputed from each pair itself.

        Row i of the two (z, n) blocks is one pair. A point then depends on its supposed partner,
        so this can test given pairs, but must not rank.
        """
        blocks = self._scaled_block(first, 0), self._scaled_block(second, 1)
        if len(self.embedding_) != 2 or self.w_ is not None:
            raise InputError("Pairs can be imputed only with two conditions, and with W imputed: leave w unset.")
        if len(blocks[0]) != len(blocks[1]):
            raise InputError(f"Pairs need as many rows on each side, not {len(blocks[0])} and {len(blocks[1])}.")
        across = imputed(*blocks, self.between, self.mix)
        return self.placers_[0].place(blocks[0], across), self.placers_[1].place(across, blocks[1])

    def working_bytes(self, n_conditions: int, n: int) -> int:
        if self.w is not None:
            return (4 * n_conditions + 32) * n**2
        return (32 if self.allow_missing or self.mds == "classical" else 8) * (n_conditions * n) ** 2

    def _embed(
        self,
        deltas: list[Floats],
        n_components: int,
        random: np.random.RandomState,
        pair_weights: ArrayLike | None = None,
        gaps: ArrayLike | None = None,
        weights: ArrayLike | None = None,
    ) -> Floats:
        solver, n = self._solver(n_components, random), len(deltas[0])
        self._check_variation(
            is_weighted=pair_weights is not None or weights is not None, has_matrix=weights is not None
        )
        trust = checked_per_object(pair_weights, 1, n, "pair_weights")
        gaps = checked_per_object(gaps, 0, n, "pair_dissimilarities")
        if not trust.any():
            raise InputError("pair_weights of 0 everywhere leave the conditions unconnected.")
        self.w_ = self._chosen_w(deltas, n_components, random)
        if self.w_ is None:
            return self._embed_omnibus(deltas, solver, _omnibus_weights(weights, trust, len(deltas)), gaps)
        clouds, stress, self.n_iter_ = weighted_embedding(deltas, self.w_ / (1 - self.w_) * trust, gaps, solver)
        self.stress_ = (1 - self.w_) * stress
        self.placers_ = self._against_own_cloud(deltas, clouds)
        return clouds

    def _embed_omnibus(
        self, deltas: list[Floats], solver: StressSolver, weights: Floats | None, gaps: Floats
    ) -> Floats:
        n_conditions, n = len(deltas), len(deltas[0])
        omnibus = omnibus_matrix(deltas, self.between, self.mix)
        omnibus[matched_entries(n_conditions, n)] = gaps
        total_weight = len(omnibus) * (len(omnibus) - 1) / 2
        if weights is not None:
            check_connected(present := weights * ~np.isnan(omnibus), n)
            total_weight = present.sum() / 2
        points, self.stress_, self.n_iter_ = self._scale(omnibus, solver, weights)
        clouds = points.reshape(n_conditions, n, -1)
        if self.mds == "classical":
            self.placers_ = [ClassicalOutOfSample(omnibus, points)] * n_conditions
        elif weights is not None and np.count_nonzero(weights[:n, n:]) <= n * (n_conditions - 1):  # W was left out
            self.placers_ = self._against_own_cloud(deltas, clouds)
        else:
            # One cloud alone is off balance, and would push all of its new points the same way.
            self.placers_ = [
                OutOfSample.fit(delta, cloud, clouds, self.stress_ / total_weight)
                for delta, cloud in zip(deltas, clouds, strict=True)
            ]
        return clouds

    def _check_variation(self, *, is_weighted: bool, has_matrix: bool) -> None:
        if self.between not in ("mean", "rms", "missing"):
            raise InputError(f'between must be "mean", "rms" or "missing", not {self.between!r}.')
        if not (isinstance(self.mix, Real) and 0 <= self.mix <= 1):
            raise InputError(f"mix must be from 0 to 1, not {self.mix!r}.")
        leaves_w_out = self.w is not None or self.between == "missing"
        if leaves_w_out and (has_matrix or self.between == "rms" or self.mix != 0.5):
            raise InputError('With w or between="missing", W is left out, so weights, mix and "rms" do not apply.')
        if self.mds == "classical" and (leaves_w_out or is_weighted):
            raise InputError("Classical scaling takes no weights, and needs W imputed.")

    def _chosen_w(self, deltas: list[Floats], n_components: int, random: np.random.RandomState) -> float | None:
        if self.w is None:
            return 0.5 if self.between == "missing" else None
        if not (isinstance(self.w, str) and self.w == "auto"):
            return checked_w(self.w)
        alpha, seed = checked_alpha(self.alpha), self._fold_seed(deltas, random, "w")

        def power(tie: float) -> float:
            placed = [self._try(fold, **_tied(tie, n_components, fold)) for fold in folds(deltas, seed)]
            return pooled_power(placed, alpha)

        return _w_for(max(_AUTO_TIES, key=power), len(deltas[0]))

    def _while_choosing(self, m: int, fold: Fold) -> dict[str, Any]:
        return _tied(_AUTO_TIES[0], m, fold) if self.w == "auto" else {"n_components": m}


def _w_for(tie: float, n: int) -> float:
    return tie * n / (1 + tie * n)


def _tied(tie: float, m: int, fold: Fold) -> dict[str, Any]:
    n = len(fold.training[0])
    return {"w": _w_for(tie, n), "n_components": min(m, n - 1)}


def _omnibus_weights(weights: ArrayLike | None, trust: Floats, n_conditions: int) -> Floats | None:
    n = len(trust)
    if weights is None and (trust == 1).all():
        return None
    matrix = 1 - np.eye(n_conditions * n) if weights is None else checked_weight_matrix(weights, n_conditions, n)
    across = np.outer(trust, trust)
    np.fill_diagonal(across, trust)
    own = np.eye(n_conditions)
    return matrix * (np.kron(own, np.ones((n, n))) + np.kron(1 - own, across))
