"""`Matcher`: learn from known pairs, then match, align and check new documents."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import Any, Self

import numpy as np

from wikimatch.embedding.base import Dimension
from wikimatch.features.conditions import Condition
from wikimatch.features.options import ViewOptions
from wikimatch.io.files import check_writable
from wikimatch.matching.aligning.aligner import Aligner
from wikimatch.matching.checking import checked_pairs, in_step
from wikimatch.matching.common_space import CommonSpace
from wikimatch.matching.inputs import Inputs, model_of, read_inputs, read_unlabelled
from wikimatch.matching.landmarks import landmark_count
from wikimatch.matching.matrix_doubts import block_doubts
from wikimatch.matching.methods import Settings
from wikimatch.matching.model import SAVABLE_METHODS, PairModel, fit_pair
from wikimatch.matching.model_file import load_model, save_model
from wikimatch.matching.relatedness import Relatedness
from wikimatch.matching.results import Alignment, Check, Checks, Match, Results
from wikimatch.matching.sides import has_text
from wikimatch.matching.training_data import left_out_note, training_sets
from wikimatch.runtime.errors import InputError, check_whole_number
from wikimatch.runtime.progress import Notify, Progress, silent, unheard
from wikimatch.stats.neighbours import without_pairs
from wikimatch.stats.p_values import checked_adjustment
from wikimatch.stats.power import checked_alpha

Langs = str | Sequence[str] | None

_CHECKED = ("the first input", "the second input")


class Matcher:
    """Finds which documents in two languages are about the same thing.

    Documents are a list or dict of texts or `Document`s, or the path of a file or folder. `langs` names
    the language of each of a call's two inputs. Left out, they are taken from the documents or guessed.

    After training on matrices, an input is a block: a row for each new subject, with its dissimilarities to the
    training subjects. Without `langs`, the two blocks come in the order of the matrices.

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
        """Learn from a corpus, or from two collections whose documents match by position or id, or from matrices.

        `pairs` says which of two collections' documents match, and which never to propose.
        The options are `langs`, `graphs` and `matrices`, as for `evaluate_rank`.
        """
        models = []
        self.progress("Reading", 0, None)
        datasets, rejections = training_sets(corpus, second, pairs, ViewOptions(**options))
        for dataset in datasets:
            if note := left_out_note(dataset):
                self.notify(note)
            if landmarks := landmark_count(len(dataset.ids), self.settings.landmarks):
                self.notify(f"Training on {landmarks:,} landmark pairs, drawn at random from the {len(dataset.ids):,}.")
            models.append(self._tested_model(dataset.conditions).rejecting(rejections))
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
        return Results(
            results=matches,
            langs=inputs.langs,
            guessed_langs=inputs.guessed,
            unreadable=unreadable,
            has_text=inputs.model.has_text,
        )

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
        """Test the hypothesis that two documents, or two measurements of a subject, match."""
        results = self.check_pairs(first, second, langs=langs, alpha=alpha)
        if len(results) != 1:
            raise InputError(f"check takes one pair, and there are {len(results)}. Use check_pairs.")
        return results[0]

    def check_pairs(
        self, first: Any, second: Any, *, langs: Langs = None, alpha: float = 0.05, adjust: str = "bh"
    ) -> Checks:
        """The same for each two with the same id, or position. `adjust` is "bh", "by" or "holm"."""
        alpha, adjust = checked_alpha(alpha), checked_adjustment(adjust)
        return checked_pairs(self._read((first, second), _CHECKED, langs), alpha, adjust)

    def common_space(self, first: Any = None, second: Any = None, *, langs: Langs = None) -> CommonSpace:
        """The coordinates of the training subjects, and of new ones if they are given as for `check_pairs`."""
        if first is None and second is None:
            return CommonSpace.of(model_of(self._fitted(), langs))
        inputs = read_inputs(self._fitted(), (first, second), _CHECKED, langs)
        new = inputs.model_order(in_step(inputs.first, inputs.second))
        return CommonSpace.of(inputs.model, new, inputs.direction.first_side)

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

    def _tested_model(self, conditions: Sequence[Condition]) -> PairModel:
        """Without text, the permutation test comes with the model, or else with the reason why there is none."""
        if has_text(conditions):
            return self._useful_model(
                conditions, "Are documents with the same id or file name really about the same thing?"
            )
        relatedness = Relatedness.of(conditions, self.settings.seed, self.progress)
        try:
            model = self._useful_model(conditions, "Is each label, or row, the same subject in both?")
        except InputError as error:
            raise InputError(f"{error} {relatedness}") from None
        return replace(model, relatedness=relatedness)

    def _useful_model(self, conditions: Sequence[Condition], doubt: str) -> PairModel:
        model = fit_pair(conditions, self.method, self.settings, self.progress)
        if not model.accuracy.beats_chance:
            sides = " and ".join(model.names)
            raise InputError(f"On held-out pairs, {sides} match no better than chance, so there is no model. {doubt}")
        return model

    def _fitted(self) -> list[PairModel]:
        if not self.models_:
            raise InputError("This matcher has no model yet. Call fit or load first.")
        return self.models_

    def _read(self, sources: Sequence[Any], roles: Sequence[str], langs: Langs) -> Inputs:
        self.progress("Reading", 0, None)
        inputs = read_inputs(self._fitted(), sources, roles, langs)
        for doubt in block_doubts(inputs):
            self.notify(doubt)
        return inputs
