"""`Matcher`: learn from known pairs, then match, align and check new documents."""

from collections.abc import Sequence
from dataclasses import replace
from inspect import signature
from itertools import chain, pairwise
from os import PathLike
from pathlib import Path
from typing import Any, Literal, Self

from wikimatch.alignment.aligner import Aligner
from wikimatch.corpus.collections import is_same_file, named_sides, split_collection
from wikimatch.corpus.decisions import as_decisions
from wikimatch.corpus.documents import Document
from wikimatch.corpus.readers.document_tables import check_paired_rows
from wikimatch.features.conditions import Condition
from wikimatch.features.options import ViewOptions, split_names
from wikimatch.features.text import all_text, text_conditions
from wikimatch.io.files import check_writable
from wikimatch.io.reading_options import reading_as
from wikimatch.matching.check import checked, in_step, null_for_texts
from wikimatch.matching.dictionaries import DictionaryChoice
from wikimatch.matching.dissimilarity.common_space import CommonSpace
from wikimatch.matching.dissimilarity.relatedness import Relatedness
from wikimatch.matching.evidence.base import Settings
from wikimatch.matching.index import Index
from wikimatch.matching.inputs import (
    Direction,
    Inputs,
    Langs,
    direction_of,
    directions_to,
    only_model,
    read_inputs,
    read_one,
    two_langs,
)
from wikimatch.matching.known_pairs import left_out_note, training_sets
from wikimatch.matching.methods import METHODS, Method, idle_options, make_method, model_methods
from wikimatch.matching.model import PairModel, fit_model
from wikimatch.matching.model_file import load_models, save_models
from wikimatch.matching.results import Alignment, Check, Checks, Match, Results
from wikimatch.matching.screening import screened_sides
from wikimatch.matching.sides import DocumentSet
from wikimatch.matching.training import MIN_TRAINING_PAIRS
from wikimatch.runtime.errors import InputError, check_whole_number, option
from wikimatch.runtime.progress import Notify, Progress, silent, unheard, warner
from wikimatch.stats.p_values import checked_adjustment
from wikimatch.stats.power import checked_alpha
from wikimatch.words.dictionary import Dictionary

_ARE_TEXTS_PAIRS = "Are documents with the same id or file name really about the same thing?"
_CHECKED = ("the first input", "the second input")


def _ignores(ignore: str | Sequence[str], kind: str) -> bool:
    if unknown := set(split_names(ignore)) - {"titles", "paths"}:
        raise InputError(f"{option('ignore')} takes titles or paths, not {min(unknown)!r}.")
    return kind in split_names(ignore)


class Matcher:
    """Finds which documents in two languages are about the same thing.

    A collection of documents is a list or dict of texts or `Document`s, a data frame, one text, or a path. After
    training on matrices it is a block: a row for each new subject, with its dissimilarities to the training subjects.

    Parameters
    ----------
    method : "auto", "jofc", "pom" or "cca"
    m : int, "elbow" or "auto"
        The dimension, for the last three.
    encoder : str, optional
        The name or folder of a pretrained encoder, as more evidence for "auto".
    dictionary : "auto", "none", path, data frame or dict of lists
        A table of words, phrases or titles with a column for each language, as more evidence for "auto". By default,
        English with French or Persian gets a built-in one. A model keeps the one that it was fitted with.
    landmarks : int, optional
        Train on a random sample of this many pairs. "auto" on text otherwise uses them all. The other methods, and
        matrices and graphs, use 5,000 if there are over 8,000.
    ignore : "titles", "paths" or both, optional
        Titles are evidence where both sides have them, and so are paths and addresses in `align`, unless this says
        otherwise. `check` uses neither.
    seed : int
        The same seed gives the same result.
    progress : callable, optional
        Called with an activity, the steps done and the total.
    notify : callable, optional
        Called with each message that the commands would print.

    Attributes
    ----------
    models_ : list of PairModel
        One for each two languages, with its held-out `accuracy` and the `weights` of its evidence.
    """

    def __init__(
        self,
        method: str = "auto",
        *,
        m: int | Literal["elbow", "auto"] = 25,
        encoder: str | None = None,
        dictionary: Any = "auto",
        landmarks: int | None = None,
        ignore: str | Sequence[str] = (),
        seed: int = 0,
        progress: Progress = silent,
        notify: Notify = unheard,
    ) -> None:
        self.method, self.m, self.encoder, self.landmarks, self.seed = method, m, encoder, landmarks, seed
        self.dictionary, self.ignore, self.progress, self.notify = dictionary, ignore, progress, notify
        self.models_: list[PairModel] = []
        self._method()
        _ignores(ignore, "titles")

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        """The parameters, as scikit-learn's `clone` takes them."""
        return {name: getattr(self, name) for name in signature(type(self)).parameters}

    def set_params(self, **parameters: Any) -> Self:
        """Change parameters. What was learned with the old ones is dropped."""
        vars(self).update(vars(type(self)(**self.get_params() | parameters)))
        return self

    def __repr__(self) -> str:
        defaults = signature(type(self)).parameters
        changed = [
            f"{name}={value!r:.80}"
            for name, value in self.get_params().items()
            if repr(value) != repr(defaults[name].default) and not callable(value)
        ]
        return "\n  ".join([f"Matcher({', '.join(changed)})", *map(repr, self.models_)])

    def fit(self, corpus: Any = None, second: Any = None, *, pairs: Any = None, **options: Any) -> Self:
        """Learn from known pairs.

        Parameters
        ----------
        corpus : corpus, collection, or list or dict of matrices
            A corpus may also be its path, or a dict from each language to its texts.
        second : collection, optional
            The other language, if `corpus` holds only one. Documents match by position or id.
        pairs : path, data frame or tuples, optional
            Which documents of the two collections match, and which never to propose.
        **options
            `langs`, `graphs` and `matrices`, as for `evaluate_rank`.
        """
        view = ViewOptions(**options)
        models: list[PairModel] = []
        self.progress("Reading", 0, None)
        with reading_as(notify=self.notify):
            datasets, rejections = training_sets(
                corpus, second, pairs, view, titles=not _ignores(self.ignore, "titles")
            )
        choice = self._dictionary_choice()
        for dataset, following in pairwise(chain(datasets, [None])):
            assert dataset
            # Among several pairs of languages, the user's dictionary need fit only one.
            is_needed = following is None and not any(each.dictionary for each in models)
            method = self._method(choice.for_sides(dataset.conditions, is_needed=is_needed))
            for message in (
                () if models else idle_options([method], view, dataset.conditions, m_given=self.m != Settings.m)
            ):
                warner(self.notify)(message)
            if note := left_out_note(dataset):
                self.notify(note)
            if landmarks := method.landmarks(dataset.conditions, len(dataset.ids)):
                self.notify(f"Training on {landmarks:,} landmark pairs, drawn at random from the {len(dataset.ids):,}.")
            models.append(self._useful_model(dataset.conditions, method).rejecting(rejections))
        self.models_ = models
        return self

    def index(self, candidates: Any, lang: str | None = None) -> Index:
        """Prepare candidates once, for any number of calls to `match`.

        Parameters
        ----------
        candidates : collection of documents
        lang : str, optional
            Their language. Left out, it is taken from the documents or guessed.
        """
        if not any(model.has_text for model in self._fitted()):
            raise InputError("An index is for documents, and this model has no text. Give the candidates to match.")
        self.progress("Reading", 0, None)
        if lang is not None and len(split_names(lang)) != 1:
            raise InputError(
                f"{option('lang', '--langs')} takes one language here, that of the candidates, not {lang!r}."
            )
        read, name, _ = read_one(self.models_, candidates, "candidates", lang)
        directions = directions_to(self.models_, name)
        if not directions[0].sides[1].is_text:
            raise InputError(f"An index is for documents, and {name} is not text. Give the candidates to match.")
        read = directions[0].reversed().read_first(read, "candidates")
        if not read.usable.any():
            raise InputError(f"There is nothing to index: {read.name} has no readable document.")
        unreadable, read = read.unusable_ids, read.only_usable()  # two copies of a large collection would not fit
        return Index.of(read, unreadable, directions, self.progress)

    def match(self, queries: Any, candidates: Any, *, langs: Langs = None, top: int = 5) -> Results[Match]:
        """Each query's best candidates, best first. No query's answer depends on the other queries.

        Parameters
        ----------
        queries : collection
        candidates : collection, `Index`, or the path of a saved index
        langs : str or two str, optional
            The language, or side, of each input. Left out, they are taken from the documents or guessed.
        top : int
            How many candidates to give for each query.
        """
        check_whole_number(top, "top")
        if isinstance(candidates, str | PathLike) and Index.is_named_by(candidates):
            candidates = Index.load(candidates)
        if isinstance(candidates, Index):
            index, inputs = candidates, self._read_for(candidates, queries, langs)
        else:
            inputs = self._read((queries, candidates), ("queries", "candidates"), langs)
            index = Index.of(inputs.second.only_usable(), inputs.second.unusable_ids, [inputs.direction], self.progress)
        first = inputs.first.without_titles() if _ignores(self.ignore, "titles") else inputs.first
        return Results(
            results=index.matches(inputs.direction, first.only_usable(), top, self.progress),
            langs=inputs.direction.langs,
            guessed_langs=inputs.guessed,
            unreadable=(inputs.first.unusable_ids, index.unreadable),
            has_text=inputs.direction.model.has_text,
        )

    def align(
        self,
        left: Any,
        right: Any = None,
        *,
        langs: Langs = None,
        precision: float = 0.95,
        pairs: Any = None,
        learn: bool = False,
    ) -> Alignment:
        """Pair two collections one to one. Before `fit` or `load`, it learns from the two collections alone.

        Parameters
        ----------
        left, right : collections
            Without `right`, `left` holds both languages, and is split by `langs`.
        langs : str or two str, optional
            As for `match`.
        precision : float
            The share of the new pairs that should be right.
        pairs : path, data frame or tuples, optional
            Decisions. It keeps and learns from the accepted pairs, and never proposes the rejected.
        learn : bool
            Whether what it learned becomes its model.
        """
        if not (isinstance(precision, int | float) and 0 < precision < 1):
            raise InputError(f"precision must lie between 0 and 1, like 0.95, not {precision!r}.")
        direction, first, second, guessed, others = self._read_to_align(left, right, langs)
        decisions = as_decisions(pairs, first.ids, second.ids, reviewed=True)
        if _ignores(self.ignore, "titles"):
            first, second = first.without_titles(), second.without_titles()
        choice, conditions = self._dictionary_choice(), [first.only_usable().condition, second.only_usable().condition]
        settings = self._method(None if direction else choice.for_sides(conditions)).settings
        aligner = Aligner(
            (first, second), direction, decisions, self.progress, uses_paths=not _ignores(self.ignore, "paths")
        )
        if direction is None and (self.method != "auto" or self.landmarks):
            warner(self.notify)("With no model, align uses auto and all the pairs that it finds, whatever was set.")
        aligner.find(self.method, settings, self.notify)
        if learn and (model := aligner.model(settings)):
            self.method = self.method if self.models_ else "auto"
            self.models_ = [model if each.names == model.names else each for each in self.models_] or [model]
        elif learn:
            warner(self.notify)(f"Nothing was learned: a model needs {MIN_TRAINING_PAIRS} sure or accepted pairs.")
        return aligner.results(precision, guessed=guessed, others=others)

    def check(self, first: Any, second: Any, *, langs: Langs = None, alpha: float = 0.05) -> Check:
        """Test whether two documents, or two measurements of a subject, match. See `check_pairs`."""
        results = self.check_pairs(first, second, langs=langs, alpha=alpha)
        if len(results) != 1:
            raise InputError(f"check takes one pair, and there are {len(results)}. Use check_pairs.")
        return results[0]

    def check_pairs(
        self, first: Any, second: Any, *, langs: Langs = None, alpha: float = 0.05, adjust: str = "bh"
    ) -> Checks:
        """Test each two documents, or subjects, that have the same id or position.

        Parameters
        ----------
        first, second : collections
        langs : str or two str, optional
            As for `match`.
        alpha : float
            The share of true pairs that may be rejected.
        adjust : "bh", "by" or "holm"
            The adjustment for multiple tests.
        """
        alpha, adjust = checked_alpha(alpha), checked_adjustment(adjust)
        direction, *read, guessed = self._read((first, second), _CHECKED, langs)
        if len(read[0]) > 1:
            check_paired_rows(read[0].documents, read[1].documents, f"{read[0].name} and {read[1].name}", self.notify)
        model, pairs = direction.model, in_step(*(each.without_titles() for each in read))
        null, reasons, conditions = model.null_scores, ("", ""), direction.ordered([each.condition for each in pairs])
        scorer = model.scorer.without_answers()
        scores = null.scores(scorer, model.sides[0].training, *conditions)
        if model.has_text:
            null, reasons = null_for_texts(null, scorer, model.sides, conditions, is_self_trained=model.is_self_trained)
        return Checks(
            results=checked(direction.sides, pairs, scores, null, reasons, alpha, adjust),
            langs=direction.langs,
            guessed_langs=guessed,
            unreadable=(read[0].unusable_ids, read[1].unusable_ids),
            has_text=model.has_text,
            alpha=alpha,
            adjustment=adjust,
            calibration_pairs=len(null.matched),
            smallest_p=1 / (len(null.matched) + 1),
            smallest_p_unrelated=1 / (len(null.unmatched) + 1),
        )

    def common_space(self, first: Any = None, second: Any = None, *, langs: Langs = None) -> CommonSpace:
        """The coordinates of the training subjects, and of new ones if they are given as for `check_pairs`."""
        if first is None and second is None:
            return CommonSpace.of(only_model(self._fitted(), langs))
        direction, one, other, _ = read_inputs(self._fitted(), (first, second), _CHECKED, langs)
        return CommonSpace.of(direction.model, direction.ordered(in_step(one, other)), direction.first_side)

    def save(self, path: str | PathLike[str]) -> None:
        """Write the model to `path`, whole or not at all, over any file of that name."""
        check_writable(Path(path), force=True)
        save_models(self.method, self._method().settings, self._fitted(), Path(path))

    @classmethod
    def load(cls, path: str | PathLike[str], *, progress: Progress = silent, notify: Notify = unheard) -> Self:
        """Open the model at `path`. `progress` and `notify` are as for a new matcher."""
        method, settings, models = load_models(Path(path), progress, warner(notify))
        chosen = {name: getattr(settings, name) for name in ("m", "encoder", "landmarks", "seed")}
        chosen["dictionary"] = "auto" if any(each.dictionary for each in models) else "none"
        matcher = cls(method, **chosen, progress=progress, notify=notify)
        matcher.models_ = models
        return matcher

    def _dictionary_choice(self) -> DictionaryChoice:
        return DictionaryChoice(self.dictionary if self.method == "auto" else None)

    def _method(self, dictionary: Dictionary | None = None) -> Method:
        if self.method not in METHODS or not make_method(self.method, Settings()).makes_models:
            raise InputError(f"Unknown method {self.method!r}. A matcher takes {', '.join(model_methods())}.")
        if self.encoder is not None and self.method != "auto":
            raise InputError(f"An encoder is evidence for auto, and {self.method} cannot use it.")
        if DictionaryChoice(self.dictionary).is_own and self.method != "auto":
            raise InputError(f"A dictionary is evidence for auto, and {self.method} cannot use it.")
        seed = check_whole_number(self.seed, "seed", minimum=0) % 2**32
        settings = Settings(m=self.m, encoder=self.encoder, dictionary=dictionary, landmarks=self.landmarks, seed=seed)
        return make_method(self.method, settings)

    def _useful_model(self, conditions: Sequence[Condition], method: Method) -> PairModel:
        """Without text, the permutation test comes with the model, or else with the reason why there is none."""
        is_text = bool(text_conditions(conditions))
        relatedness = None if is_text else Relatedness.of(conditions, method.settings.seed, self.progress)
        try:
            model = fit_model(conditions, method, self.progress)
            if not model.accuracy.beats_chance:
                doubt = _ARE_TEXTS_PAIRS if is_text else "Is each label, or row, the same subject in both?"
                sides = " and ".join(model.names)
                raise InputError(
                    f"On held-out pairs, {sides} match no better than chance, so there is no model. {doubt}"
                )
        except InputError as error:
            raise InputError(f"{error} {relatedness or ''}".strip()) from None
        return replace(model, relatedness=relatedness)

    def _fitted(self) -> list[PairModel]:
        if not self.models_:
            raise InputError("This matcher has no model yet. Call fit or load first.")
        return self.models_

    def _read(self, sources: Sequence[Any], roles: Sequence[str], langs: Langs) -> Inputs:
        self.progress("Reading", 0, None)
        for source in sources:
            if isinstance(source, Index) or (isinstance(source, str | PathLike) and Index.is_named_by(source)):
                raise InputError("An index can only be the candidates of match. Give the documents themselves here.")
        with reading_as(notify=self.notify):
            inputs = read_inputs(self._fitted(), sources, roles, langs)
        one, other = inputs.direction.sides
        for doubt in one.doubts(other, inputs.first, inputs.second, guessed=inputs.guessed):
            self.notify(doubt)
        return inputs

    def _read_to_align(
        self, left: Any, right: Any, langs: Langs
    ) -> tuple[Direction | None, DocumentSet, DocumentSet, bool, list[Document]]:
        """As `Inputs`, and the documents of a single input that are in neither language."""
        direction, guessed, others = None, False, list[Document]()
        self.progress("Reading", 0, None)
        with reading_as(notify=self.notify):
            if right is None or (is_same_file(left, right) and all(each.has_text for each in self.models_)):
                langs = langs or (self.models_[0].names if len(self.models_) == 1 else None)
                left, right, others = split_collection(left, two_langs(langs), is_site=right is None and bool(langs))
            if self.models_:
                direction, *sides, guessed = self._read((left, right), ("left", "right"), langs)
            else:
                sides = [DocumentSet.of_texts(each, name) for name, each in named_sides(left, right, two_langs(langs))]
        if all_text([side.condition for side in sides]):
            self.progress("Identifying languages", 0, None)
            labels = direction.langs if direction else [side.condition.name for side in sides]
            sides = screened_sides(sides, labels, self.notify)
        return direction, sides[0], sides[1], guessed, others

    def _read_for(self, index: Index, queries: Any, langs: Langs) -> Inputs:
        """An index knows its own language, so `langs` may name that of the queries alone."""
        index.check_built_with(self._fitted())
        names = [None] if langs is None else split_names(langs)
        if len(names) != 1 and direction_of(self.models_, *map(str, two_langs(langs))).langs[1] != index.lang:
            raise InputError(f"The index is of candidates in {index.lang}, but {option('langs')} says {names[1]}.")
        try:
            read, name, guessed = read_one(self.models_, queries, "queries", names[0], besides=index.lang)
        except InputError as error:
            raise InputError(f"{error} The index has candidates in {index.lang}.") from None
        direction = direction_of(self.models_, name, index.lang)
        index.check_built_with([direction.model])
        return Inputs(direction, direction.read_first(read, "queries"), index.candidates, guessed)
