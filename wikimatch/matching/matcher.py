"""`Matcher`: learn from known pairs, then match, align and check new documents."""

from collections.abc import Iterable, Sequence
from os import PathLike
from pathlib import Path
from typing import Any, Self

import numpy as np

from wikimatch.embedding.base import Dimension
from wikimatch.errors import InputError, check_whole_number
from wikimatch.features.options import ViewOptions
from wikimatch.files import check_writable
from wikimatch.matching.alignment import Aligner
from wikimatch.matching.directions import Inputs, read_inputs, read_unlabelled
from wikimatch.matching.landmarks import landmark_count
from wikimatch.matching.methods import Settings
from wikimatch.matching.model import SAVABLE_METHODS, PairModel, fit_pair
from wikimatch.matching.model_file import load_model, save_model
from wikimatch.matching.results import Alignment, Check, Match, Results
from wikimatch.matching.sides import Objects
from wikimatch.matching.training_data import training_sets
from wikimatch.progress import Notify, Progress, silent, unheard
from wikimatch.stats.neighbours import without_pairs
from wikimatch.stats.power import checked_alpha

Langs = str | Sequence[str] | None


class Matcher:
    """Finds which documents in two languages are about the same thing.

    Documents are a list or dict of texts or `Document`s, or the path of a file or folder. `langs` names
    the language of each of a call's two inputs. Left out, they are taken from the documents or guessed.

    Parameters
    ----------
    method : "auto", "jofc", "pom" or "cca"
    m : int, "elbow" or "auto"
        The dimension, for the last three.
    encoder : str, optional
        The name or folder of a pretrained encoder, as more evidence for "auto".
    landmarks : int, optional
        Train on a random sample of this many pairs. That happens by itself above 8,000.

    Attributes
    ----------
    models_ : list of PairModel
        One for each two languages, with its held-out `accuracy`.
    """

    def __init__(
        self,
        method: str = "auto",
        *,
        m: Dimension = 25,
        encoder: str | None = None,
        landmarks: int | None = None,
        seed: int = 0,
        progress: Progress = silent,
        notify: Notify = unheard,
    ) -> None:
        if method not in SAVABLE_METHODS:
            raise InputError(f"Unknown method {method!r}. A matcher takes {', '.join(SAVABLE_METHODS)}.")
        if encoder is not None and method != "auto":
            raise InputError(f"An encoder is evidence for auto, and {method} cannot use it.")
        self.method, self.progress, self.notify = method, progress, notify
        self.settings = Settings(
            m=m, encoder=encoder, landmarks=landmarks, seed=check_whole_number(seed, "seed", minimum=0) % 2**32
        )
        self.models_: list[PairModel] = []

    def fit(self, corpus: Any = None, second: Any = None, *, pairs: Any = None, **options: Any) -> Self:
        """Learn from a corpus, or from two collections whose documents match by position or id.

        `pairs` says which of two collections' documents match, and which never to propose.
        The options are `langs`, `graphs` and `matrices`, as for `evaluate_rank`.
        """
        models = []
        self.progress("Reading", 0, None)
        datasets, rejections = training_sets(corpus, second, pairs, ViewOptions(**options))
        for dataset in datasets:
            if dataset.unpaired_documents or dataset.empty_documents:
                self.notify(
                    f"Left out {dataset.unpaired_documents:,} unpaired and {dataset.empty_documents:,} empty documents."
                )
            if landmarks := landmark_count(len(dataset.ids), self.settings.landmarks):
                self.notify(f"Training on {landmarks:,} landmark pairs, drawn at random from the {len(dataset.ids):,}.")
            model = fit_pair(dataset.conditions, self.method, self.settings, self.progress)
            if not model.accuracy.beats_chance:
                raise InputError(
                    f"On held-out pairs, {' and '.join(model.names)} match no better than chance, "
                    "so there is no model. Are documents with the same id or file name really about the same thing?"
                )
            models.append(model.rejecting(rejections))
        self.models_ = models
        return self

    def match(self, queries: Any, candidates: Any, *, langs: Langs = None, top: int = 5) -> Results[Match]:
        """Each query's `top` candidates, best first. No query's answer depends on the other queries."""
        check_whole_number(top, "top")
        inputs = self._read((queries, candidates), ("queries", "candidates"), langs)
        first, second = inputs.first.only_usable(), inputs.second.only_usable()
        rows: Iterable[tuple[Any, Any]] = ()
        if first.ids and second.ids:
            barred = inputs.model.rejected(first.condition, second.condition, inputs.direction.first_side)
            found = inputs.direction.neighbours(
                first, second, top + np.bincount(barred[:, 0]).max(initial=0), self.progress
            )
            rows = zip(*(part[:, :top] for part in without_pairs(found, barred)), strict=True)
        matches = [
            Match(
                query=first.ids[i],
                rank=rank,
                candidate=second.ids[j],
                score=float(score),
                documents=(first.documents[i], second.documents[j]),
                links=inputs.direction.links(first, i, second, j),
            )
            for i, row in enumerate(rows)
            for rank, (j, score) in enumerate(zip(*row, strict=True), start=1)
            if score > -np.inf
        ]
        unreadable = inputs.first.unusable_ids, inputs.second.unusable_ids
        return Results(results=matches, langs=inputs.langs, guessed_langs=inputs.guessed, unreadable=unreadable)

    def align(
        self,
        left: Any,
        right: Any,
        *,
        langs: Langs = None,
        precision: float = 0.95,
        pairs: Any = None,
        learn: bool = False,
    ) -> Alignment:
        """Pair two collections one to one, so that about the share `precision` of the new pairs is right.

        Before `fit` or `load`, it teaches itself from the two collections alone. It keeps and learns from the
        accepted ones among `pairs`, and never proposes the rejected. With `learn`, what it learned becomes its model.
        """
        if not (isinstance(precision, int | float) and 0 < precision < 1):
            raise InputError(f"precision must lie between 0 and 1, like 0.95, not {precision!r}.")
        read = (
            self._read((left, right), ("left", "right"), langs) if self.models_ else read_unlabelled(left, right, langs)
        )
        aligner = Aligner.of(read, pairs, self.settings, self.progress)
        found = aligner.found(self.method, self.notify)
        if learn and (model := aligner.model(found)):
            self.method = self.method if self.models_ else "auto"
            self.models_ = [model if each.names == model.names else each for each in self.models_] or [model]
        return aligner.results(found, precision)

    def check(self, first: Any, second: Any, *, langs: Langs = None, alpha: float = 0.05) -> Check:
        """Test the hypothesis that two documents match."""
        results = self.check_pairs(first, second, langs=langs, alpha=alpha)
        if len(results) != 1:
            raise InputError(
                f"check takes one document on each side, and there are {len(results)} pairs. Use check_pairs."
            )
        return results[0]

    def check_pairs(self, first: Any, second: Any, *, langs: Langs = None, alpha: float = 0.05) -> Results[Check]:
        """The same for each two documents with the same id, or position."""
        inputs = self._read((first, second), ("first input", "second input"), langs)
        calibration, alpha = inputs.model.calibration, checked_alpha(alpha)
        one, other = _in_step(inputs.first, inputs.second)
        scores = inputs.direction.paired_scores(one, other)
        side = inputs.direction.first_side
        seen = (
            inputs.model.sides[side].in_training(one.condition),
            inputs.model.sides[1 - side].in_training(other.condition),
        )
        p_values, p_unrelated = calibration.p_matched(scores), calibration.p_unrelated(scores)
        checks = [
            Check(
                first=one.ids[at],
                second=other.ids[at],
                score=float(scores[at]),
                p_value=float(p_values[at]),
                p_unrelated=float(p_unrelated[at]),
                smallest_p=1 / (len(calibration.matched) + 1),
                alpha=alpha,
                rejected=bool(p_values[at] <= alpha),
                in_training=(bool(seen[0][at]), bool(seen[1][at])),
            )
            for at in range(len(scores))
        ]
        unreadable = inputs.first.unusable_ids, inputs.second.unusable_ids
        return Results(results=checks, langs=inputs.langs, guessed_langs=inputs.guessed, unreadable=unreadable)

    def save(self, path: str | PathLike[str]) -> None:
        """Write the model, whole or not at all, over any file of that name."""
        check_writable(Path(path), force=True)
        save_model({"method": self.method, "settings": self.settings, "models": self._fitted()}, Path(path))

    @classmethod
    def load(cls, path: str | PathLike[str], *, progress: Progress = silent, notify: Notify = unheard) -> Self:
        contents = load_model(Path(path))
        matcher = cls(contents["method"], progress=progress, notify=notify)
        matcher.settings, matcher.models_ = contents["settings"], contents["models"]
        return matcher

    def _fitted(self) -> list[PairModel]:
        if not self.models_:
            raise InputError("This matcher has no model yet. Call fit or load first.")
        return self.models_

    def _read(self, sources: Sequence[Any], roles: Sequence[str], langs: Langs) -> Inputs:
        self.progress("Reading", 0, None)
        return read_inputs(self._fitted(), sources, roles, langs)


def _in_step(first: Objects, second: Objects) -> tuple[Objects, Objects]:
    """The readable pairs with the same id. Two lone documents are a pair whatever they are called."""
    positions = {identifier: at for at, identifier in enumerate(second.ids)}
    if len(first.ids) == len(second.ids) == 1:
        positions = {first.ids[0]: 0}
    if strays := sorted(set(first.ids) ^ positions.keys(), key=str):
        raise InputError(f"Pairs to check need the same ids on both sides, and {strays[0]!r} is on only one.")
    second = second.take(np.array([positions[identifier] for identifier in first.ids], dtype=int))
    if not (usable := first.usable & second.usable).any():
        raise InputError(
            f"There is nothing to test: {second.name if first.usable.any() else first.name} is empty or unreadable."
        )
    return first.take(np.flatnonzero(usable)), second.take(np.flatnonzero(usable))
