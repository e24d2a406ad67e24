"""`align`: pairing two prepared collections one to one, with a model or by self-training.

Everything here works on positions, and with the sides in one fixed order. `Matcher.align` turns a `Job` into that
order, and turns the `Pairing` back.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple, Self

import numpy as np
from scipy.special import logit

from wikimatch.alignment.candidates import CandidateSearch, search_between
from wikimatch.alignment.classifier import MAX_PROBABILITY, Classifier, Judgement, recalibrated
from wikimatch.alignment.measurements import Measurements, measure
from wikimatch.alignment.paths import labels_of, measure_paths, same_paths, with_other_pairs
from wikimatch.alignment.prior import Prior
from wikimatch.alignment.self_training import Found, PairFinder
from wikimatch.alignment.shards import ShardedSearch
from wikimatch.corpus.decisions import Decisions
from wikimatch.features.text import all_text
from wikimatch.matching.evidence.base import Settings
from wikimatch.matching.methods import Auto, make_method
from wikimatch.matching.model import PairModel, fit_model
from wikimatch.matching.rejections import Rejections
from wikimatch.matching.scorer import Scorer
from wikimatch.matching.training import MIN_TRAINING_PAIRS
from wikimatch.preparation.prepare import Prepared
from wikimatch.runtime.arrays import Bools, Floats, Integers
from wikimatch.runtime.messages import warn
from wikimatch.runtime.progress import Progress
from wikimatch.stats.pairing import Pairs, at_precision, least_probability
from wikimatch.words.translation import WordTable

# A saved model is fitted on the pairs that reach this precision, whatever was asked for.
_PRECISION_FOR_MODEL = 0.95
_MIN_SUGGESTED_PROBABILITY = 0.02
_MAX_SUGGESTIONS = 2000
# The number of partners is estimated only if some pair is this likely.
_STANDS_OUT = 0.75
# The evidence is strong if pairs of at least this probability make up this share of the estimate.
_SURE = 0.9
_SHARE_SURE_IF_STRONG = 0.85


@dataclass(frozen=True)
class Job:
    """Two collections to align, with a person's decisions as positions in them.

    `judged` has the earlier probability of each decided pair, and whether it was accepted. A dictionary in the
    `settings` goes from the first side to the second. `learned` is the scorer of an earlier self-training between the
    same languages, which is then not repeated.
    """

    sides: tuple[Prepared, Prepared]
    accepted: Pairs
    rejected: Pairs
    judged: Sequence[tuple[float, bool]]
    settings: Settings
    uses_paths: bool
    learned: Scorer | None = None

    @classmethod
    def of(cls, sides: Sequence[Prepared], decisions: Decisions, settings: Settings, *, uses_paths: bool) -> Self:
        left, right = ({identifier: position for position, identifier in enumerate(side.ids)} for side in sides)
        accepted, rejected = (
            Pairs.of([(left[left_id], right[right_id]) for left_id, right_id in decided])
            for decided in (decisions.accepted, decisions.rejected)
        )
        return cls((sides[0], sides[1]), accepted, rejected, decisions.judged, settings, uses_paths)

    def swapped(self) -> Self:
        dictionary = self.settings.dictionary
        return replace(
            self,
            sides=self.sides[::-1],
            accepted=self.accepted.swapped(),
            rejected=self.rejected.swapped(),
            settings=replace(self.settings, dictionary=dictionary and dictionary.reversed()),
            learned=self.learned and self.learned.reversed(),
        )

    @property
    def is_in_own_order(self) -> bool:
        """Whether the sides are in the order that their words give them. With no model, that is the order used."""
        first, second = (np.sort(side.condition.bags.fingerprints).tolist() for side in self.sides)
        return first <= second

    def rejections_after(self, earlier: Rejections) -> Rejections:
        """Return a model's earlier rejections with this job's added, and without those that it accepts."""
        conditions = [side.condition for side in self.sides]
        return earlier.joined(Rejections.of(conditions, self.rejected)).without(conditions, self.accepted)


@dataclass(frozen=True)
class Groups:
    """One side, with each group of copies reduced to the document that leads it.

    `leaders` has their positions, in an order that depends only on the texts. `group_of` has each document's place
    among the leaders, or −1 if it takes no part.
    """

    prepared: Prepared
    leaders: Integers
    group_of: Integers

    @classmethod
    def of(cls, prepared: Prepared, accepted: Integers) -> Self:
        """Group one side.

        A copy that a person has `accepted` in a pair leaves its group and takes no part, so that the group keeps its
        own partner. An accepted document that was set aside leads a group.
        """
        originals = np.where(prepared.is_usable, np.arange(len(prepared)), -1)
        if prepared.originals is not None:
            originals = prepared.originals.copy()
        is_copy = (originals[accepted] >= 0) & (originals[accepted] != accepted)
        originals[accepted] = np.where(is_copy, -1, accepted)
        leaders = np.unique(originals[originals >= 0])
        if all_text([prepared.condition]):
            text_hashes = prepared.condition.identities[leaders, 0, 0]
            leaders = leaders[np.lexsort((text_hashes, prepared.condition.bags.fingerprints[leaders]))]
        place_of = np.full(len(prepared), -1)
        place_of[leaders] = np.arange(len(leaders))
        paired_anyway = set(accepted.tolist())
        set_aside = {position: why for position, why in prepared.set_aside.items() if position not in paired_anyway}
        return cls(replace(prepared, set_aside=set_aside), leaders, np.where(originals >= 0, place_of[originals], -1))


class Reasons(NamedTuple):
    """Pairs with their probabilities, and for each reason what it adds to each pair's log odds."""

    pairs: Pairs
    terms: dict[str, Floats]

    def changed_by(self, reason: str, pairs: Pairs) -> "Reasons":
        """Return the reasons of the pairs that a further step gave. `reason` gets whatever that step changed."""
        terms = {name: pairs.values_in(self.pairs._replace(values=values)) for name, values in self.terms.items()}
        is_new = ~np.isin(pairs.keys, self.pairs.keys)
        if is_new.any():
            terms["the texts do not pair them"] = is_new * logit(1 - MAX_PROBABILITY)
        change = logit(pairs.values) - sum(terms.values())
        # The highest probability is no reason against a pair whose terms add up to more.
        terms[reason] = np.where(pairs.values >= MAX_PROBABILITY, np.maximum(change, 0), change)
        return Reasons(pairs, terms)

    def where(self, chosen: Bools) -> "Reasons":
        return Reasons(self.pairs.where(chosen), {name: values[chosen] for name, values in self.terms.items()})

    def joined(self, other: "Reasons") -> "Reasons":
        def term(reasons: Reasons, name: str) -> Floats:
            return reasons.terms.get(name, np.zeros(len(reasons.pairs.left)))

        terms = {name: np.r_[term(self, name), term(other, name)] for name in self.terms | other.terms}
        return Reasons(self.pairs.joined(other.pairs), terms)


class Move(NamedTuple):
    """A pair that the last review page showed and nobody decided, which is no longer listed as it was.

    It `is_free` if neither of its documents is in a reported pair.
    """

    left: int
    right: int
    probability: float
    was_reported: bool
    is_free: bool
    reason: str


def pairs_of_moves(moves: Sequence[Move]) -> Pairs:
    pairs = Pairs.of([(move.left, move.right) for move in moves])
    return pairs._replace(values=np.array([move.probability for move in moves]))


@dataclass(frozen=True)
class Pairing:
    """What `align` found. All its pairs are positions among the documents as they were read.

    `proposed` has every one-to-one pair with its probability, and `candidates` has each document's best few with their
    scores. The scorer and the word table go from the first side to the second. `shown` has the undecided pairs that
    the last round of review reported.
    """

    sides: tuple[Groups, Groups]
    accepted: Pairs
    proposed: Pairs
    candidates: Pairs
    precision: float
    reasons: Reasons | None = None
    scorer: Scorer | None = None
    table: WordTable | None = None
    self_taught_on: int | None = None
    rejected: Pairs = field(default_factory=lambda: Pairs.of([]))
    shown: Pairs = field(default_factory=lambda: Pairs.of([]))
    moves: Sequence[Move] = ()

    @property
    def n_rejected(self) -> int:
        return len(self.rejected.left)

    def swapped(self) -> Self:
        return replace(
            self,
            sides=self.sides[::-1],
            accepted=self.accepted.swapped(),
            rejected=self.rejected.swapped(),
            shown=self.shown.swapped(),
            moves=[move._replace(left=move.right, right=move.left) for move in self.moves],
            proposed=self.proposed.swapped(),
            candidates=self.candidates.swapped(),
            reasons=self.reasons and self.reasons._replace(pairs=self.reasons.pairs.swapped()),
            scorer=self.scorer and self.scorer.reversed(),
            table=self.table and self.table.reversed(),
        )

    @property
    def reported(self) -> Pairs:
        """The accepted pairs, and then the new ones that reach the precision, likeliest first.

        Accepted pairs do not count towards the precision. A pair that was shown before needs only the lowest
        probability that the precision allows, so accepting the surest pairs does not hide the rest.
        """
        new = self._new.where(np.argsort(-self._new.values, kind="stable"))
        returns = np.isin(new.keys, self.shown.keys) & (new.values >= least_probability(self.precision))
        return self.accepted.joined(new.where(returns | np.isin(new.keys, at_precision(new, self.precision).keys)))

    @property
    def suggestions(self) -> Pairs:
        """The likeliest of the new pairs that fall short of the precision, and the free pairs that have moved."""
        rest = self._new.where(~np.isin(self._new.keys, self.reported.keys))
        rest = rest.where(rest.values >= _MIN_SUGGESTED_PROBABILITY)
        rest = rest.where(np.argsort(-rest.values, kind="stable")[:_MAX_SUGGESTIONS])
        moved = pairs_of_moves([move for move in self.moves if move.is_free])
        return rest.joined(moved.where(~np.isin(moved.keys, rest.keys)))

    @property
    def estimated_partners(self) -> int:
        return max(round(self._likely_probabilities.sum()), len(self.reported.left))

    @property
    def partners_at_least(self) -> bool:
        """Whether the evidence is so weak that `estimated_partners` is only a lower bound."""
        likely = self._likely_probabilities
        is_weak = likely[likely >= _SURE].sum() <= _SHARE_SURE_IF_STRONG * likely.sum()
        return bool(is_weak and self.estimated_partners < min(len(side.leaders) for side in self.sides))

    @property
    def _new(self) -> Pairs:
        proposed, accepted = self.proposed, self.accepted
        return proposed.where(~np.isin(proposed.left, accepted.left) & ~np.isin(proposed.right, accepted.right))

    @property
    def _likely_probabilities(self) -> Floats:
        """Those of the accepted pairs and of the likely new ones. The many unlikely pairs would add mostly noise."""
        new = self._new.values
        likely = new[new >= 0.5] if new.max(initial=0) >= _STANDS_OUT else np.empty(0)
        return np.r_[self.accepted.values, likely]


@dataclass(frozen=True)
class Search:
    """What was proposed between the groups of two sides. The `candidates` are among the groups' leaders."""

    sides: tuple[Groups, Groups]
    candidates: CandidateSearch
    found: Found

    def measure(self, model: PairModel | None) -> Measurements:
        return measure(self.candidates, self.found, model.null_scores if model else None)


def search(job: Job, sides: tuple[Groups, Groups], model: PairModel | None, prior: Prior, progress: Progress) -> Search:
    """Propose pairs by the texts alone, with the model or by self-training. Rejected pairs are proposed too."""
    candidates = search_between([side.prepared.condition.take(side.leaders) for side in sides], progress)
    finder = PairFinder(candidates, _between_groups(job.accepted, sides), Pairs.of([]), progress)
    if model or job.learned:
        return Search(sides, candidates, _in_one_pass(finder, model, job.learned, prior))
    return Search(sides, candidates, finder.self_trained(job.settings, prior.evidence, prior.reranker))


def _in_one_pass(finder: PairFinder, model: PairModel | None, scorer: Scorer | None, prior: Prior) -> Found:
    """Return what the model proposes or, if there is none, the scorer that self-training has learned."""
    if model:
        # Under the papers' methods the scorer has no word table, so the method alone ranks the candidates.
        return finder.found(model.scorer, model.table if model.scorer.word_table else None, model.reranker)
    assert scorer
    return finder.found(scorer, scorer.word_table, prior.reranker)


def align(job: Job, model: PairModel | None, prior: Prior, precision: float, progress: Progress) -> Pairing:
    """Pair the two sides of the job, which are in the order of the model's if there is one."""
    sides = Groups.of(job.sides[0], job.accepted.left), Groups.of(job.sides[1], job.accepted.right)
    nothing = Pairing(sides, job.accepted, Pairs.of([]), Pairs.of([]), precision, rejected=job.rejected)
    if not all(len(side.leaders) for side in sides):
        return replace(nothing, self_taught_on=None if model else 0)
    if model:
        job = replace(job, rejected=job.rejected.joined(model.rejections.among([side.condition for side in job.sides])))
    classifier = _classifier_of(model, prior)
    result = search(job, sides, model, prior, progress)
    found = result.found
    reasons = _judged(result, replace(job, rejected=Pairs.of([])), model, classifier)
    if len(job.rejected.left):
        accepted, rejected = (_between_groups(pairs, sides) for pairs in (job.accepted, job.rejected))
        finder = PairFinder(result.candidates, accepted, rejected, progress)
        found = replace(_in_one_pass(finder, model, found.scorer, prior), learned_from=found.learned_from)
        reasons = _after_rejections(reasons, _judged(replace(result, found=found), job, model, classifier), job, sides)
    if job.judged:
        recalibrated_pairs = reasons.pairs._replace(values=recalibrated(reasons.pairs.values, job.judged))
        reasons = reasons.changed_by("your decisions", recalibrated_pairs)
    if isinstance(result.candidates, ShardedSearch):
        result.candidates.checkpoints.discard()
    return replace(
        nothing,
        proposed=reasons.pairs,
        candidates=_between_leaders(found.proposals.candidates, sides),
        reasons=reasons,
        scorer=found.scorer,
        table=model.table if model else found.table,
        self_taught_on=None if model else found.learned_from,
    )


def _classifier_of(model: PairModel | None, prior: Prior) -> Classifier:
    if model and model.classifier:
        if Classifier(model.classifier).is_current:
            return Classifier(model.classifier)
        warn("The model's classifier is from another version of wikimatch, so the current one is used.")
    return prior.classifier


def _judged(result: Search, job: Job, model: PairModel | None, classifier: Classifier) -> Reasons:
    """Return the pairs of documents that the texts and the paths propose, with their probabilities and reasons."""
    by_text = result.found.proposals.pairs
    judgement = (
        classifier.judge(result.measure(model)) if len(by_text.left) else Judgement(np.empty(0), {}, np.empty(0))
    )
    by_text = by_text._replace(values=judgement.probabilities)
    reasons = Reasons(_between_leaders(by_text, result.sides), judgement.reasons)
    if job.uses_paths and all_text(result.candidates.conditions):
        reasons = reasons.changed_by("paths", _with_paths(by_text, judgement.log_shares, result, job, classifier))
    return reasons


def _after_rejections(unaware: Reasons, aware: Reasons, job: Job, sides: Sequence[Groups]) -> Reasons:
    """Return the pairs that were found without the rejections, changed only where those concern their documents.

    `aware` has the pairs that were found with the rejected ones barred. Any change to the candidates shifts all the
    probabilities a little, which would move pairs that the person has seen and has not touched.
    """
    rejected_groups = _between_groups(job.rejected, sides)
    # A copy of a rejected document is no way round the rejection, unless its path gives it a pair of its own.
    is_barred = np.isin(_groups_of(unaware.pairs, sides).keys, rejected_groups.keys)
    kept = unaware.where(~is_barred | np.isin(unaware.pairs.keys, aware.pairs.keys))
    is_concerned = _groups_of(aware.pairs, sides).best_sharing_an_object(rejected_groups) > 0
    better = aware.where(is_concerned & (aware.pairs.values > aware.pairs.best_sharing_an_object(kept.pairs)))
    return kept.where(kept.pairs.best_sharing_an_object(better.pairs) == 0).joined(better)


def _with_paths(by_text: Pairs, log_shares: Floats, result: Search, job: Job, classifier: Classifier) -> Pairs:
    """Return the pairs of documents that have the same path, with the pairs of groups that only the texts propose.

    Each of a group of copies can have a partner of its own by its path.
    """
    sides = result.sides
    by_path = same_paths([side.prepared.documents for side in sides], labels_of(result.candidates.conditions))
    is_free = by_path.best_sharing_an_object(job.accepted) == 0
    takes_part = (sides[0].group_of[by_path.left] >= 0) & (sides[1].group_of[by_path.right] >= 0)
    is_allowed = (is_free | np.isin(by_path.keys, job.accepted.keys)) & ~np.isin(by_path.keys, job.rejected.keys)
    by_path = by_path.where(takes_part & is_allowed)
    if not len(by_path.left):
        return _between_leaders(by_text, sides)
    groups = _groups_of(by_path, sides)
    probabilities = classifier.judge_paths(
        measure_paths(result.found.scorer, result.candidates, groups), by_text, log_shares
    )
    others = _between_leaders(by_text.where(~np.isin(by_text.keys, groups.keys)), sides)
    return with_other_pairs(by_path._replace(values=probabilities), others)


def with_decisions_learned(model: PairModel, method: str, job: Job, prior: Prior, progress: Progress) -> PairModel:
    """Return the model with the job's rejections, and trained again with its accepted pairs among the known ones."""
    rejections = job.rejections_after(model.rejections)
    if not len(job.accepted.left):
        return replace(model, rejections=rejections)
    if job.settings.encoder or not all_text(model.sides):
        warn("The accepted pairs are kept, but only a model of text alone can go on learning. Use fit for that.")
        return replace(model, rejections=rejections)
    # Sorting them makes the model independent of the order of the decisions.
    accepted = job.accepted.where(
        np.argsort(job.sides[0].condition.bags.fingerprints[job.accepted.left], kind="stable")
    )
    training = [model.sides[side].joined(job.sides[side].condition.take(accepted.side(side))) for side in (0, 1)]
    # Sampling landmarks again would drop some of the accepted pairs.
    settings = replace(job.settings, landmarks=len(training[0]), **model.scorer.kept_settings)
    retrained = fit_model(training, make_method(method, settings), prior.reranker, progress)
    return replace(retrained, rejections=rejections, is_self_trained=model.is_self_trained, classifier=model.classifier)


def self_trained_model(job: Job, pairing: Pairing, prior: Prior, progress: Progress) -> PairModel | None:
    """Return a model of the sure and the accepted pairs, or None if there are too few."""
    sure = replace(pairing, precision=_PRECISION_FOR_MODEL).reported
    if len(sure.left) < MIN_TRAINING_PAIRS:
        return None
    training = [job.sides[side].condition.take(sure.side(side)) for side in (0, 1)]
    model = fit_model(training, Auto(job.settings), prior.reranker, progress)
    is_self_trained = len(sure.left) > len(job.accepted.left)
    return replace(
        model,
        rejections=job.rejections_after(Rejections()),
        is_self_trained=is_self_trained,
        classifier=prior.classifier.stored,
    )


def _groups_of(pairs: Pairs, sides: Sequence[Groups]) -> Pairs:
    """Return the groups of the two documents of each pair."""
    return Pairs(sides[0].group_of[pairs.left], sides[1].group_of[pairs.right], pairs.values)


def _between_groups(pairs: Pairs, sides: Sequence[Groups]) -> Pairs:
    """Turn pairs of documents into sorted pairs of their groups. Those with a document that takes no part are lost."""
    groups = _groups_of(pairs, sides)
    groups = groups.where((groups.left >= 0) & (groups.right >= 0))
    return groups.where(np.argsort(groups.keys))


def _between_leaders(pairs: Pairs, sides: Sequence[Groups]) -> Pairs:
    """Turn pairs of groups into pairs of the documents that lead them."""
    return Pairs(sides[0].leaders[pairs.left], sides[1].leaders[pairs.right], pairs.values)
