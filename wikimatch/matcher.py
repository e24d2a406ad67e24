"""`Matcher`: learn from known pairs, then match, align and check new documents."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cached_property, wraps
from inspect import signature
from itertools import chain, pairwise
from os import PathLike
from pathlib import Path
from typing import Any, Literal, Self, TypeVar, cast

from wikimatch.alignment.aligner import Job, self_trained_model
from wikimatch.alignment.grouping import group
from wikimatch.alignment.prior import Prior, built_in_prior
from wikimatch.alignment.rounds import align_in_rounds, decisions_by_round
from wikimatch.corpus.collections import ROLES, as_collections, as_texts, is_same_file, labelled_by_file_names
from wikimatch.corpus.decisions import Decisions, as_decisions
from wikimatch.corpus.documents import Document, canonical_lang
from wikimatch.corpus.readers.document_tables import check_paired_rows
from wikimatch.features.conditions import Condition
from wikimatch.features.options import ViewOptions, split_names
from wikimatch.features.text import TextCondition, all_text, text_conditions
from wikimatch.groups import Grouping, grouping_of
from wikimatch.io.files import check_writable
from wikimatch.matching.check import check_pairs, in_step
from wikimatch.matching.dictionaries import DictionaryChoice
from wikimatch.matching.dissimilarity.common_space import CommonSpace
from wikimatch.matching.dissimilarity.relatedness import Relatedness
from wikimatch.matching.evidence.base import Settings
from wikimatch.matching.index import Index
from wikimatch.matching.inputs import (
    Inputs,
    Langs,
    as_side_of,
    could_be_side,
    model_for,
    only_model,
    read_inputs,
    read_one,
    side_label,
    two_langs,
)
from wikimatch.matching.known_pairs import left_out_note, training_sets
from wikimatch.matching.methods import METHODS, Method, idle_options, make_method, model_methods
from wikimatch.matching.model import PairModel, fit_model
from wikimatch.matching.model_file import load_models, save_models
from wikimatch.matching.results import Check, Checks, Match, Results
from wikimatch.matching.training import MIN_TRAINING_PAIRS
from wikimatch.preparation.group_inputs import read_languages
from wikimatch.preparation.prepare import ALL_FIELDS, Fields, Prepared, prepare
from wikimatch.preparation.sites import split_collection
from wikimatch.results import Alignment, alignment_of
from wikimatch.runtime.errors import InputError, check_whole_number, option
from wikimatch.runtime.messages import Notify, inform, sending_messages_to, warn
from wikimatch.runtime.progress import Progress, silent
from wikimatch.stats.p_values import checked_adjustment
from wikimatch.stats.power import checked_alpha
from wikimatch.status import Status, read_memory, status_of
from wikimatch.words.dictionary import Dictionary

Call = TypeVar("Call", bound=Callable[..., Any])

_CHECKED = ("the first input", "the second input")


def _notifying(call: Call) -> Call:
    """Make a method of `Matcher` send its messages to the matcher's `notify`."""

    @wraps(call)
    def wrapped(matcher: "Matcher", *arguments: Any, **keywords: Any) -> Any:
        with sending_messages_to(matcher.notify):
            return call(matcher, *arguments, **keywords)

    return cast(Call, wrapped)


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
        A table of words, phrases or titles with a column for each language, as more evidence for "auto". It is added
        to the built-in dictionary, which covers over a hundred languages. "none" turns that off. A model keeps the one
        that it was fitted with.
    landmarks : int, optional
        Train on a random sample of this many pairs. "auto" on text otherwise uses them all. The other methods, and
        matrices and graphs, use 5,000 if there are over 8,000.
    ignore : any of "titles", "paths" and "links", optional
        Titles, links and references are evidence where both sides have them, and so are paths and addresses in `align`,
        unless this says otherwise. `check` uses none of them.
    seed : int
        The same seed gives the same result.
    progress : callable, optional
        Called with an activity, the steps done and the total.
    notify : callable, optional
        Called with each message that the commands would print. Without it, warnings are Python's, and the other
        messages go to the logger `wikimatch`.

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
        notify: Notify | None = None,
    ) -> None:
        self.method = method
        self.m = m
        self.encoder = encoder
        self.dictionary = dictionary
        self.landmarks = landmarks
        self.ignore = ignore
        self.seed = seed
        self.progress = progress
        self.notify = notify
        self.models_: list[PairModel] = []
        self._method()
        _fields_without(ignore)

    @cached_property
    def prior(self) -> Prior:
        """What the matcher knows before it sees a document. The benchmarks assign others to it."""
        return built_in_prior()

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

    @_notifying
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
        self.progress("Reading", 0, None)
        datasets, rejections = training_sets(corpus, second, pairs, view, fields=self._fields)
        choice = self._dictionary_choice()
        models: list[PairModel] = []
        for dataset, following in pairwise(chain(datasets, [None])):
            assert dataset
            # Among several pairs of languages, the user's dictionary need fit only one.
            is_needed = following is None and not any(choice.name in (model.dictionary or "") for model in models)
            method = self._method(choice.for_sides(dataset.conditions, is_needed=is_needed))
            if not models:
                for message in idle_options([method], view, dataset.conditions, m_given=self.m != Settings.m):
                    warn(message)
            if note := left_out_note(dataset):
                warn(note)
            if landmarks := method.landmarks(dataset.conditions, len(dataset.ids)):
                inform(f"Training on {landmarks:,} landmark pairs, drawn at random from the {len(dataset.ids):,}.")
            models.append(replace(self._useful_model(dataset.conditions, method), rejections=rejections))
        self.models_ = models
        return self

    @_notifying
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
        prepared, name, _ = read_one(self.models_, candidates, "candidates", lang, fields=ALL_FIELDS)
        if not isinstance(prepared.condition, TextCondition):
            raise InputError(f"An index is for documents, and {name} is not text. Give the candidates to match.")
        both_ways = [way for model in self.models_ for way in (model, model.reversed)]
        models = [model for model in both_ways if canonical_lang(model.names[1]) == name]
        prepared = as_side_of(models[0], prepared, name)
        if not prepared.is_usable.any():
            raise InputError(f"There is nothing to index: {prepared.name} has no readable document.")
        _warn_of_losses([prepared])
        # Rebinding the name frees the whole collection, of which two copies might not fit in memory.
        unreadable, prepared = prepared.set_aside_ids, prepared.only_usable()
        return Index.of(prepared, unreadable, models, self.progress)

    @_notifying
    def match(self, queries: Any, candidates: Any, *, langs: Langs = None, top: int = 5) -> Results[Match]:
        """Each query's best candidates, best first. No query's answer depends on the other queries.

        Parameters
        ----------
        queries : collection
            For a model of text, a string is always the query itself. Give a file as a `Path`.
        candidates : collection, `Index`, or the path of a saved index
        langs : str or two str, optional
            The language, or side, of each input. Left out, they are taken from the documents or guessed.
        top : int
            How many candidates to give for each query.
        """
        check_whole_number(top, "top")
        queries = self._never_a_path(queries, "the query")
        if isinstance(candidates, str | PathLike) and Index.is_named_by(candidates):
            candidates = Index.load(candidates)
        if isinstance(candidates, Index):
            inputs = self._read_for_index(candidates, queries, langs)
        else:
            inputs = self._read((queries, candidates), ("queries", "candidates"), langs, fields=self._fields)
        model = inputs.model.reversed if inputs.is_reversed else inputs.model
        first, second = inputs.sides
        if not isinstance(candidates, Index):
            candidates = Index.of(second.only_usable(), second.set_aside_ids, [model], self.progress)
        matches = candidates.matches(model, first.only_usable(), top, self.progress)
        _warn_of_losses(inputs.sides)
        return Results(
            results=matches,
            langs=inputs.names,
            guessed_langs=inputs.is_guessed,
            unreadable=(first.set_aside_ids, candidates.unreadable),
            has_text=model.has_text,
        )

    @_notifying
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
        _check_precision(precision)
        left, right, others = self._split(left, right, langs)
        model: PairModel | None = None
        if self.models_:
            inputs = self._read((left, right), ROLES, langs, fields=self._fields, to_align=True)
            model, sides, is_guessed, dictionary = inputs.model, list(inputs.sides), inputs.is_guessed, None
        else:
            if self.method != "auto" or self.landmarks:
                warn("With no model, align uses auto and all the pairs that it finds, whatever was set.")
            collections = labelled_by_file_names(*as_collections((left, right), ROLES, two_langs(langs)))
            self.progress("Preparing", 0, None)
            sides, is_guessed = prepare(collections, fields=self._fields, to_align=True), False
            dictionary = self._dictionary_choice().for_sides([side.condition for side in sides])
        decisions = as_decisions(pairs, sides[0].by_id, sides[1].by_id, reviewed=True)
        settings = self._method(dictionary).settings
        jobs = [
            Job.of(sides, of_round, settings, uses_paths="paths" in self._fields)
            for of_round in decisions_by_round(decisions)
        ]
        job = jobs[-1]

        # The sides are turned here and back below, and nowhere else. So the result does not depend on which is left.
        is_turned = inputs.is_reversed if model else not job.is_in_own_order
        turned_jobs = [of_round.swapped() for of_round in jobs] if is_turned else jobs
        pairing, model = align_in_rounds(turned_jobs, model, self.method, self.prior, precision, self.progress)
        if is_turned:
            pairing = pairing.swapped()

        if learn:
            self._keep(model or self_trained_model(job, pairing, self.prior, self.progress))
        alignment = alignment_of(pairing, decisions, others, self.progress, guessed=is_guessed)
        for warning in alignment.warnings:
            warn(warning)
        return alignment

    @_notifying
    def group(
        self, collections: Any, *, langs: Langs = None, source: str | None = None, precision: float = 0.95
    ) -> Grouping:
        """Group the documents of any number of languages, with at most one of each language in a group.

        It learns from the collections alone.

        Parameters
        ----------
        collections : dict or list of collections, or one collection
            A dict has a collection for each language. One collection, such as a site, is split by its languages.
        langs : str or list of str, optional
            The language of each in a list, or those to take from the one collection. Left out, they are found.
        source : str, optional
            The language that the others are translated from. Left out, it is English or the largest collection's.
        precision : float
            The share of the pairs within groups that should be right.
        """
        grouping = self._grouping(collections, langs, source, precision)
        for warning in grouping.warnings:
            warn(warning)
        return grouping

    @_notifying
    def status(
        self,
        inputs: Any,
        *,
        source: str,
        langs: Langs = None,
        since: str | PathLike[str] | None = None,
        precision: float = 0.95,
    ) -> Status:
        """Report which translations are missing, untranslated, partly translated, out of date or current.

        Parameters
        ----------
        inputs, source, langs, precision
            As for `group`.
        since : path, optional
            An earlier translation memory in TMX. It shows the source sentences that changed while their translation
            did not.
        """
        memory = read_memory(since)
        return status_of(self._grouping(inputs, langs, source, precision), memory)

    def check(self, first: Any, second: Any, *, langs: Langs = None, alpha: float = 0.05) -> Check:
        """Test whether two documents, or two measurements of a subject, match. See `check_pairs`."""
        results = self.check_pairs(first, second, langs=langs, alpha=alpha)
        if len(results) != 1:
            raise InputError(f"check takes one pair, and there are {len(results)}. Use check_pairs.")
        return results[0]

    @_notifying
    def check_pairs(
        self, first: Any, second: Any, *, langs: Langs = None, alpha: float = 0.05, adjust: str = "bh"
    ) -> Checks:
        """Test each two documents, or subjects, that have the same id or position.

        Parameters
        ----------
        first, second : collections
            For a model of text, a string is always the document itself. Give a file as a `Path`.
        langs : str or two str, optional
            As for `match`.
        alpha : float
            The share of true pairs that may be rejected.
        adjust : "bh", "by" or "holm"
            The adjustment for multiple tests.
        """
        alpha, adjust = checked_alpha(alpha), checked_adjustment(adjust)
        sources = [self._never_a_path(source, role) for source, role in zip((first, second), _CHECKED, strict=True)]
        inputs = self._read(sources, _CHECKED, langs, fields=())
        first, second = inputs.sides
        if len(first) > 1:
            check_paired_rows(first.documents, second.documents, f"{first.name} and {second.name}")
        checks = check_pairs(inputs, alpha, adjust)
        _warn_of_losses(inputs.sides)
        return checks

    @_notifying
    def common_space(self, first: Any = None, second: Any = None, *, langs: Langs = None) -> CommonSpace:
        """The coordinates of the training subjects, and of new ones if they are given as for `check_pairs`."""
        if first is None and second is None:
            return CommonSpace.of(only_model(self._fitted(), langs))
        inputs = read_inputs(self._fitted(), (first, second), _CHECKED, langs, fields=())
        first, second = in_step(*inputs.sides)
        return CommonSpace.of(inputs.model, inputs.in_model_order((first, replace(second, ids=first.ids))))

    def save(self, path: str | PathLike[str]) -> None:
        """Write the model to `path`, whole or not at all, over any file of that name."""
        check_writable(Path(path), force=True)
        save_models(self.method, self._method().settings, self._fitted(), Path(path))

    @classmethod
    def load(cls, path: str | PathLike[str], *, progress: Progress = silent, notify: Notify | None = None) -> Self:
        """Open the model at `path`. `progress` and `notify` are as for a new matcher."""
        with sending_messages_to(notify):
            method, settings, models = load_models(Path(path), built_in_prior().reranker, progress)
        chosen = {name: getattr(settings, name) for name in ("m", "encoder", "landmarks", "seed")}
        chosen["dictionary"] = "auto" if any(model.dictionary for model in models) else "none"
        matcher = cls(method, **chosen, progress=progress, notify=notify)
        matcher.models_ = models
        return matcher

    def _grouping(self, collections: Any, langs: Langs, source: str | None, precision: float) -> Grouping:
        _check_precision(precision)
        if self.models_ or self.method != "auto" or self.landmarks:
            warn("group uses auto and learns from the collections alone, whatever was set or fitted.")
        self.progress("Reading", 0, None)
        by_language, others = read_languages(collections, langs, source)
        self.progress("Preparing", 0, None)
        sides = prepare(by_language, fields=self._fields, to_align=True)
        conditions = [side.condition for side in sides]
        jobs = [
            Job.of((sides[0], side), Decisions(), self._settings(dictionary), uses_paths="paths" in self._fields)
            for side, dictionary in zip(
                sides[1:], DictionaryChoice(self.dictionary).from_first(conditions), strict=True
            )
        ]
        return grouping_of(group(jobs, self.prior, precision, self.progress), others, self.progress)

    def _dictionary_choice(self) -> DictionaryChoice:
        return DictionaryChoice(self.dictionary if self.method == "auto" else None)

    def _method(self, dictionary: Dictionary | None = None) -> Method:
        if self.method not in METHODS or not make_method(self.method, Settings()).makes_models:
            raise InputError(f"Unknown method {self.method!r}. A matcher takes {', '.join(model_methods())}.")
        if self.encoder is not None and self.method != "auto":
            raise InputError(f"An encoder is evidence for auto, and {self.method} cannot use it.")
        if DictionaryChoice(self.dictionary).is_own and self.method != "auto":
            raise InputError(f"A dictionary is evidence for auto, and {self.method} cannot use it.")
        return make_method(self.method, self._settings(dictionary))

    def _settings(self, dictionary: Dictionary | None) -> Settings:
        seed = check_whole_number(self.seed, "seed", minimum=0) % 2**32
        return Settings(m=self.m, encoder=self.encoder, dictionary=dictionary, landmarks=self.landmarks, seed=seed)

    def _useful_model(self, conditions: Sequence[Condition], method: Method) -> PairModel:
        """Fit a model, or say why none would work. Matrices and graphs also get a test of whether they are related."""
        is_text = bool(text_conditions(conditions))
        relatedness = None if is_text else Relatedness.of(conditions, method.settings.seed, self.progress)
        try:
            model = fit_model(conditions, method, self.prior.reranker, self.progress)
            if not model.accuracy.beats_chance:
                doubt = "Is each label, or row, the same subject in both?"
                if is_text:
                    doubt = "Are documents with the same id or file name really about the same thing?"
                sides = " and ".join(model.names)
                raise InputError(
                    f"On held-out pairs, {sides} match no better than chance, so there is no model. {doubt}"
                )
        except InputError as error:
            raise InputError(f"{error} {relatedness or ''}".strip()) from None
        return replace(model, relatedness=relatedness, classifier=self.prior.classifier.stored)

    def _fitted(self) -> list[PairModel]:
        if not self.models_:
            raise InputError("This matcher has no model yet. Call fit or load first.")
        return self.models_

    @property
    def _fields(self) -> set[str]:
        """What counts as evidence beside the texts."""
        return _fields_without(self.ignore)

    def _keep(self, model: PairModel | None) -> None:
        """Make what `align` learned this matcher's model for those two sides."""
        if model is None:
            warn(f"Nothing was learned: a model needs {MIN_TRAINING_PAIRS} sure or accepted pairs.")
        elif self.models_:
            self.models_ = [model if earlier.names == model.names else earlier for earlier in self.models_]
        else:
            self.method, self.models_ = "auto", [model]

    def _never_a_path(self, source: Any, role: str) -> Any:
        return as_texts(source, role) if all(all_text(model.sides) for model in self._fitted()) else source

    def _split(self, left: Any, right: Any, langs: Langs) -> tuple[Any, Any, list[Document]]:
        """Return the two inputs of `align`. One that holds both is split, which may leave documents in neither."""
        self.progress("Reading", 0, None)
        has_text = all(model.has_text for model in self.models_)
        if right is not None and not (has_text and is_same_file(left, right)):
            return left, right, []
        if langs is None and len(self.models_) == 1:
            langs = [side_label(side) for side in self.models_[0].sides]
        return split_collection(left, two_langs(langs), is_site=right is None and bool(langs))

    def _read(
        self, sources: Sequence[Any], roles: Sequence[str], langs: Langs, *, fields: Fields, to_align: bool = False
    ) -> Inputs:
        self.progress("Reading", 0, None)
        for source in sources:
            if isinstance(source, Index) or (isinstance(source, str | PathLike) and Index.is_named_by(source)):
                raise InputError("An index can only be the candidates of match. Give the documents themselves here.")
        inputs = read_inputs(self._fitted(), sources, roles, langs, fields=fields, to_align=to_align)
        if inputs.doubt:
            warn(inputs.doubt)
        return inputs

    def _read_for_index(self, index: Index, queries: Any, langs: Langs) -> Inputs:
        """Read the queries of an index. It knows its own language, so `langs` may name that of the queries alone."""
        index.check_built_with(self._fitted())
        if "links" not in self._fields and index.candidates.condition.links:
            raise InputError(
                f"An index holds its candidates' links. With {option('ignore')}, give the candidates instead."
            )
        labels = [None] if langs is None else split_names(langs)
        if len(labels) != 1 and not could_be_side(self.models_, str(two_langs(langs)[1]), index.lang):
            raise InputError(f"The index is of candidates in {index.lang}, but {option('langs')} says {labels[1]}.")
        try:
            prepared, name, is_guessed = read_one(
                self.models_, queries, "queries", labels[0], fields=self._fields, besides=index.lang
            )
        except InputError as error:
            raise InputError(f"{error} The index has candidates in {index.lang}.") from None
        model, is_reversed = model_for(self.models_, [name, index.lang])
        index.check_built_with([model])
        return Inputs(model, (as_side_of(model, prepared, name), index.candidates), is_reversed, is_guessed)


def _check_precision(precision: Any) -> None:
    if not (isinstance(precision, int | float) and 0 < precision < 1):
        raise InputError(f"precision must lie between 0 and 1, like 0.95, not {precision!r}.")


def _fields_without(ignore: str | Sequence[str]) -> set[str]:
    ignored = set(split_names(ignore))
    if unknown := ignored.difference(ALL_FIELDS):
        raise InputError(f"{option('ignore')} takes titles, paths or links, not {min(unknown)!r}.")
    return set(ALL_FIELDS) - ignored


def _warn_of_losses(sides: Sequence[Prepared]) -> None:
    for side in sides:
        if warning := side.loss_warning():
            warn(warning)
