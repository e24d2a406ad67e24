"""`align`: pairing two collections one to one, with a model or by self-training."""

from dataclasses import dataclass, replace
from typing import Any, NamedTuple, Self

import numpy as np

from wikimatch.corpus.decisions import Decisions
from wikimatch.features.text import all_text, text_conditions
from wikimatch.matching.evidence.base import Settings
from wikimatch.matching.evidence.ngrams import NGrams
from wikimatch.matching.explanation import Lexicon
from wikimatch.matching.inputs import Direction
from wikimatch.matching.methods import Auto, make_method
from wikimatch.matching.model import PairModel, fingerprinted, fit_model
from wikimatch.matching.pair_features import idf_sample, reranker
from wikimatch.matching.results import Alignment, Pair, PairMap
from wikimatch.matching.scorer import Scorer
from wikimatch.matching.search import neighbours_both_ways
from wikimatch.matching.sides import DocumentSet
from wikimatch.matching.training import FEWEST_PAIRS
from wikimatch.runtime.arrays import Integers
from wikimatch.runtime.progress import Notify, Progress
from wikimatch.stats.mixture import Null
from wikimatch.stats.neighbours import without_pairs
from wikimatch.stats.pairing import (
    CONFIDENT,
    NEIGHBOURS_NEEDED,
    NullPrior,
    Pairs,
    at_precision,
    likely_pairs,
    partner_count,
)
from wikimatch.words.duplicates import representatives

# Near what is learned from known pairs, on the training parts of the benchmark corpora.
_STARTING_WEIGHTS = {
    "shared letters": 14,
    "shared consonants": 5,
    "shared words": 6,
    "shared numbers": 4,
    "shared letters in the opening": 8,
    "shared consonants in the subject": 3,
}
_STARTING_PRIOR = NullPrior(strong_rival=10, gap=1.7)
# N-grams picked the pairs that are learned from, so on those pairs they seem to be all that is needed.
_LEAST_WEIGHTS = {"association": 20}
_FEWEST_TO_LEARN_FROM, _ENOUGH_FOR_DECOYS = 30, 300
_ITERATIONS, _GROWTH_WORTH_AN_ITERATION = 2, 1.2
_MOST_WORDS_OF_PLACEHOLDER = 4


@dataclass(frozen=True)
class Grouped:
    """One side with each group of copies reduced to a representative, and with no placeholders.

    `group_of` has the position among the `kept` for each document that was `read`, or −1.
    """

    read: DocumentSet
    kept: DocumentSet
    group_of: Integers
    copies: dict[Any, list[Any]]

    @classmethod
    def of(cls, read: DocumentSet, chosen: Integers) -> Self:
        """A person has paired the `chosen` documents, so each represents its group, whatever it is like."""
        usable, representative = np.flatnonzero(read.usable), np.full(len(read), -1)
        representative[usable] = usable
        for text in text_conditions([read.condition] * bool(len(usable))):
            # Among real texts, "404" or "Page not found" is a placeholder, and would match its like perfectly.
            if np.median(lengths := text.bags.lengths[usable]) >= 5 * _MOST_WORDS_OF_PLACEHOLDER:
                representative[usable], usable = -1, usable[lengths > _MOST_WORDS_OF_PLACEHOLDER]
            representative[usable] = usable[representatives(text.bags.take(usable))]
        replacement = np.append(np.arange(len(read)), -1)
        replacement[representative[chosen]], replacement[-1] = chosen, -1
        representative = replacement[representative]
        representative[chosen] = chosen
        is_usable = representative >= 0
        copies: dict[Any, list[Any]] = {}
        for position in np.flatnonzero(is_usable & (representative != np.arange(len(read)))).tolist():
            copies.setdefault(read.ids[representative[position]], []).append(read.ids[position])
        kept = np.unique(representative[is_usable])
        group_of = np.where(is_usable, np.searchsorted(kept, representative), -1)
        return cls(replace(read, usable=is_usable), read.take(kept), group_of, copies)


class Aligned(NamedTuple):
    """Pairs, and what found them. The scorer and the lexicon go from left to right."""

    pairs: Pairs
    scorer: Scorer
    lexicon: Lexicon | None
    model: PairModel | None


class Aligner:
    """`direction` is None where there is no model."""

    def __init__(
        self,
        read: tuple[DocumentSet, DocumentSet],
        direction: Direction | None,
        decisions: Decisions,
        settings: Settings,
        progress: Progress,
    ) -> None:
        self.direction, self.decisions, self.settings, self.progress = direction, decisions, settings, progress
        accepted, self._rejected_now = (
            np.c_[read[0].positions([a for a, _ in each]), read[1].positions([b for _, b in each])]
            for each in (decisions.accepted, decisions.rejected)
        )
        rejected = self._rejected_now
        if direction:
            remembered = direction.model.rejected(read[0].condition, read[1].condition, direction.first_side)
            rejected = np.vstack([rejected, remembered])
        progress("Grouping copies", 0, None)
        self.groups = one, other = Grouped.of(read[0], accepted[:, 0]), Grouped.of(read[1], accepted[:, 1])
        self.left, self.right = one.kept, other.kept
        self.accepted = Pairs(one.group_of[accepted[:, 0]], other.group_of[accepted[:, 1]], np.ones(len(accepted)))
        rejected = np.c_[one.group_of[rejected[:, 0]], other.group_of[rejected[:, 1]]]
        self.rejected = rejected[rejected.min(axis=1) >= 0]

    def aligned(self, method: str, notify: Notify) -> Aligned:
        if self.direction is None:
            return self._self_trained()
        direction = self._retrained(self.direction, method, notify) if self.decisions.accepted else self.direction
        found, _ = self._pairs_beside(self.accepted, direction.scorer, direction.lexicon, direction.model.null_prior)
        return Aligned(self.accepted.joined(found), direction.scorer, direction.lexicon, direction.model)

    def results(self, found: Aligned, precision: float, *, guessed: bool) -> Alignment:
        left, right = self.left, self.right
        # The precision is that of the new pairs: those that a person accepted would hide their mistakes.
        new = found.pairs.where(~np.isin(found.pairs.left, self.accepted.left))
        reported = self.accepted.joined(at_precision(new, precision))
        partners = max(partner_count(new), reported.probabilities.sum() - len(self.accepted.left))
        partners /= found.model.share_found if self.direction and found.model else 1
        return Alignment(
            results=[
                Pair(
                    left=left.ids[i],
                    right=right.ids[j],
                    probability=float(probability),
                    documents=(left.documents[i], right.documents[j]),
                    links=found.lexicon.links(left.condition.bags, i, right.condition.bags, j) if found.lexicon else [],
                )
                for i, j, probability in zip(*reported, strict=True)
            ],
            langs=self.direction.langs if self.direction else (left.condition.name, right.condition.name),
            guessed_langs=guessed,
            unreadable=(self.groups[0].read.unusable_ids, self.groups[1].read.unusable_ids),
            has_text=self.direction is None or self.direction.model.has_text,
            unmatched=(
                [left.ids[at] for at in _others(left, reported.left)],
                [right.ids[at] for at in _others(right, reported.right)],
            ),
            copies=(self.groups[0].copies, self.groups[1].copies),
            estimated_partners=min(round(partners) + len(self.decisions.accepted), len(left), len(right)),
            self_taught_on=None if self.direction else found.model.pairs if found.model else 0,
            decisions=self.decisions,
            map=PairMap(found.scorer, left.condition.take(reported.left), right.condition.take(reported.right)),
        )

    def model(self, found: Aligned) -> PairModel | None:
        """All that was learned, the rejections included. None if there are too few sure pairs to learn from."""
        model, sure = found.model, found.pairs.where(found.pairs.probabilities >= CONFIDENT)
        if model is None or (not self.direction and len(sure.left) > _GROWTH_WORTH_AN_ITERATION * model.pairs):
            if len(sure.left) < FEWEST_PAIRS:
                return None
            model = self._learned_from(sure)
        rejected = [side.read.condition.take(own) for side, own in zip(self.groups, self._rejected_now.T, strict=True)]
        return model.rejecting(fingerprinted(self.direction.ordered(rejected) if self.direction else rejected))

    def _pairs_beside(
        self, known: Pairs, scorer: Scorer, lexicon: Lexicon | None, prior: NullPrior, null: Null | None = None
    ) -> tuple[Pairs, Null | None]:
        """The pairs among the documents that are in no `known` one, and what false ones are like."""
        left, right = _others(self.left, known.left), _others(self.right, known.right)
        if not (len(left) and len(right)):
            return Pairs.none(), null
        sides = self.left.take(left).condition, self.right.take(right).condition
        rows, columns = neighbours_both_ways(scorer, *sides, NEIGHBOURS_NEEDED, self.progress)
        barred = self.rejected[np.isin(self.rejected[:, 0], left) & np.isin(self.rejected[:, 1], right)]
        barred = np.c_[np.searchsorted(left, barred[:, 0]), np.searchsorted(right, barred[:, 1])]
        rerank = lexicon and reranker(self.left.condition, self.right.condition, lexicon)
        found, null = likely_pairs(
            without_pairs(rows, barred),
            without_pairs(columns, barred[:, ::-1]),
            prior,
            rerank.among(left, right) if rerank else None,
            null if min(len(left), len(right)) < _ENOUGH_FOR_DECOYS else None,
        )
        return Pairs(left[found.left], right[found.right], found.probabilities), null

    def _learned_from(self, known: Pairs) -> PairModel:
        training = [self.left.condition.take(known.left), self.right.condition.take(known.right)]
        return fit_model(training, Auto(self.settings), self.progress, _LEAST_WEIGHTS)

    def _self_trained(self) -> Aligned:
        """Start from shared n-grams, then learn from the confident pairs and align the rest again.

        A pair that is learned from keeps the probability that it had before, so that none confirms itself.
        """
        samples = [idf_sample(side.condition, self.settings.seed) for side in (self.left, self.right)]
        evidence = NGrams.fit(samples, self.settings)
        weights = np.array([_STARTING_WEIGHTS[each.name] for each in evidence], np.float32)
        weights *= sum(_STARTING_WEIGHTS.values()) / weights.sum()
        scorer, lexicon = Scorer(evidence, weights, 0 * weights), Lexicon([each.bags for each in samples], {})
        pairs, null = self._pairs_beside(self.accepted, scorer, lexicon, _STARTING_PRIOR)
        best = Aligned(self.accepted.joined(pairs), scorer, lexicon, None)
        fewest = 2 * FEWEST_PAIRS if len(self.accepted.left) else _FEWEST_TO_LEARN_FROM
        for _ in range(_ITERATIONS):
            known = best.pairs.where(best.pairs.probabilities >= CONFIDENT)
            if len(known.left) < max(fewest, _GROWTH_WORTH_AN_ITERATION * best.model.pairs if best.model else 0):
                break
            model = self._learned_from(known)
            found, _ = self._pairs_beside(known, model.scorer, model.lexicon, model.null_prior, null)
            pairs = known.joined(_no_weaker(found, best.pairs))
            if len(at_precision(pairs, CONFIDENT).left) <= len(at_precision(best.pairs, CONFIDENT).left):
                break  # learning from a few pairs can do harm
            best = Aligned(pairs, model.scorer, model.lexicon, model)
        return best

    def _retrained(self, direction: Direction, method: str, notify: Notify) -> Direction:
        """A model holds its training documents' words, so the accepted pairs can join them."""
        model = direction.model
        new = direction.ordered(
            [self.left.condition.take(self.accepted.left), self.right.condition.take(self.accepted.right)]
        )
        if self.settings.encoder or not all_text(new):
            notify("The accepted pairs are kept, but only a model of text alone can go on learning. Use fit for that.")
            return direction
        joined = [side.training.joined(own) for side, own in zip(model.sides, new, strict=True)]
        # Sampling landmarks again would drop some of the accepted pairs.
        unsampled = make_method(method, replace(self.settings, landmarks=len(joined[0])))
        return replace(direction, model=fit_model(joined, unsampled, self.progress).rejecting(model.rejections))


def _no_weaker(found: Pairs, earlier: Pairs) -> Pairs:
    """A pair that was also proposed earlier gets the higher of its two probabilities."""
    before = {(i, j): probability for i, j, probability in zip(*earlier, strict=True)}
    probabilities = [max(probability, before.get((i, j), 0)) for i, j, probability in zip(*found, strict=True)]
    return Pairs(found.left, found.right, np.array(probabilities))


def _others(documents: DocumentSet, taken: Integers) -> Integers:
    return np.setdiff1d(np.arange(len(documents)), taken)
