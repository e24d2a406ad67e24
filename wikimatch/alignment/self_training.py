"""Finding pairs: one pass under a given scorer, and self-training, which repeats that while it learns from them."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from wikimatch.alignment.classifier import (
    ComparedScores,
    ComparedTexts,
    Reranker,
    prior,
    probabilities,
    reranker_features,
)
from wikimatch.matching.check import NullScores
from wikimatch.matching.evidence import TEXT_EVIDENCE
from wikimatch.matching.evidence.base import Evidence, Settings
from wikimatch.matching.scorer import Scorer
from wikimatch.matching.search import can_score_all, candidate_pairs
from wikimatch.matching.training import MIN_TRAINING_PAIRS, usual_weights, weights_within
from wikimatch.matching.word_comparison import PairComparer
from wikimatch.runtime.arrays import Floats, Integers
from wikimatch.runtime.batches import blocks_of
from wikimatch.runtime.progress import Progress
from wikimatch.stats.pairing import Pairs, Proposals
from wikimatch.words.translation import WordTable

_SEARCHED, _COMPARED, _HUB_NEIGHBOURS = 24, 6, 8
_MOST_ITERATIONS, _MOST_ITERATIONS_IF_LARGE = 10, 2
_LEAST_GAIN = 0.03
# Most wrong pairs share no consistent words, so learning from doubtful ones does little harm. From sure ones alone,
# self-training often never starts.
_LEARNED_UP_TO_FDR, _FEWEST_LEARNED = 0.25, 15
_MOST_FOR_WEIGHTS, _MOST_FOR_IDF, _MOST_LEARNED = 1500, 20_000, 10_000
_PAIRS_AT_ONCE = 20_000


@dataclass(frozen=True)
class Found:
    """Proposed pairs, and what proposed them. `features` are the reranker's, for each of the candidate pairs."""

    proposals: Proposals
    features: Floats
    scorer: Scorer
    table: WordTable | None
    learned_from: int = 0


@dataclass(frozen=True)
class PairFinder:
    """`accepted` and `rejected` are a person's decisions. Nothing depends on which side is which."""

    sides: Sequence[Any]
    accepted: Pairs
    rejected: Pairs
    progress: Progress

    def with_probabilities(self, found: Found, null: NullScores | None = None) -> Pairs:
        """The proposed pairs. An accepted one among them has the probability that it would have had."""
        pairs = found.proposals.pairs
        if len(pairs.left):
            ensemble = prior()["with_words" if found.table else "without_words"]
            pairs = pairs._replace(values=probabilities(self.compared(found, null).features(), ensemble))
        return pairs

    def compared(self, found: Found, null: NullScores | None) -> ComparedScores | ComparedTexts:
        """All that the classifier is told about the proposed pairs."""
        proposals, candidates = found.proposals, found.proposals.candidates
        if found.table is None:
            assert null is not None
            return ComparedScores(proposals, found.features[proposals.chosen, 0], null.matched, null.unmatched)
        bags, rivals = [side.bags for side in self.sides], proposals.rival_pairs
        rows, columns = (np.append(candidates.side(k), -1)[np.c_[proposals.chosen, rivals[1 - k]]] for k in (0, 1))
        # Each pair, and then its two decoys. Where a decoy is missing, the pair stands in for it.
        at = np.c_[proposals.chosen, rivals[:, :, 0].T]
        at = np.where(at < 0, at[:, :1], at)
        lengths = [np.log1p(each.n_characters)[candidates.side(k)[at]] for k, each in enumerate(bags)]
        return ComparedTexts(
            proposals,
            found.features[at],
            PairComparer(found.table, *bags).contrasts(rows, columns),
            self._strengths(found.scorer, candidates.where(at.ravel())).reshape(*at.shape, -1),
            np.stack(lengths, axis=2),
            all(each.has_order for each in bags),
        )

    def found(self, scorer: Scorer, table: WordTable | None) -> Found:
        """Search, correct for hubs, rerank each document's best candidates word by word, and pair them up."""
        sizes = len(self.sides[0]), len(self.sides[1])
        candidates = candidate_pairs(scorer, self.sides[0], self.sides[1], _SEARCHED, self.progress)
        hubness = np.sum([_mean_of_best(candidates, k, sizes[k])[candidates.side(k)] for k in (0, 1)], axis=0)
        corrected = candidates._replace(values=candidates.values - hubness / 2)
        kept = np.unique(np.r_[corrected.best_of(0, _COMPARED, sizes[0]), corrected.best_of(1, _COMPARED, sizes[1])])
        kept = kept[kept >= 0]
        is_accepted = np.isin(candidates.keys[kept], self.accepted.keys)
        is_taken = np.isin(candidates.left[kept], self.accepted.left) | np.isin(
            candidates.right[kept], self.accepted.right
        )
        is_allowed = ~np.isin(candidates.keys[kept], self.rejected.keys)
        kept, may_pair = kept[is_allowed], (is_accepted | ~is_taken)[is_allowed]
        pairs, hubness = candidates.where(kept), hubness[kept]
        if table is None:
            return Found(Proposals.of(corrected.where(kept), sizes, may_pair), pairs.values[:, None], scorer, None)
        self.progress("Comparing words", 0, None)
        words = PairComparer(table, self.sides[0].bags, self.sides[1].bags).features(pairs.left, pairs.right)
        features, reranker = reranker_features(pairs.values, words, hubness), Reranker.before_adapting()
        proposals = Proposals.of(pairs._replace(values=reranker.scores(features)), sizes, may_pair)
        if len(choices := self._choices(proposals)) >= 2 * MIN_TRAINING_PAIRS:
            proposals = Proposals.of(
                pairs._replace(values=reranker.adapted(features[choices]).scores(features)), sizes, may_pair
            )
        return Found(proposals, features, scorer, table)

    def self_trained(self, settings: Settings) -> Found:
        """Start from what needs no pairs. Then learn from the proposed pairs and search again, until nothing is gained.

        Evidence that learns from pairs leaves a document's own pair out when it scores it, so no pair confirms itself.
        """
        random = np.random.default_rng(settings.seed)
        samples = [side.take(random.permutation(len(side))[:_MOST_FOR_IDF]) for side in self.sides]
        is_large = not can_score_all(*self.sides)
        evidence: dict[str, Sequence[Evidence]] = {}
        found: Found | None = None
        surpluses: list[float] = []
        for iteration in range(1 + (_MOST_ITERATIONS_IF_LARGE if is_large else _MOST_ITERATIONS)):
            self.progress("Self-training", iteration, None)
            learned = self._to_learn_from(found.proposals) if found else self.accepted
            learned = learned.where(random.permutation(len(learned.left)))
            pairs = [side.take(own) for side, own in zip(self.sides, learned, strict=False)]
            evidence = {
                name: kind.fit_within(samples, pairs, settings, evidence.get(name, []))
                for name, kind in TEXT_EVIDENCE.items()
            }
            pieces = [each for kind in evidence.values() for each in kind]
            scorer = Scorer(pieces, usual_weights(pieces), np.zeros(len(pieces), np.float32))
            if found:
                scorer = self._reweighted(scorer, found)
            found = replace(self.found(scorer, scorer.word_table), learned_from=len(learned.left))
            surpluses.append(found.proposals.surplus())
            has_stalled = len(surpluses) > 2 and max(surpluses[-2:]) <= (1 + _LEAST_GAIN) * max(surpluses[:-2])
            if has_stalled or len(found.proposals.chosen) < MIN_TRAINING_PAIRS:
                break
        assert found is not None
        return found

    def _likely(self, proposals: Proposals) -> Integers:
        """Where the accepted pairs and the likeliest others are among the proposed ones."""
        order = np.argsort(-proposals.margins, kind="stable")
        is_low = proposals.false_discovery_rates()[order] <= _LEARNED_UP_TO_FDR
        count = max(np.flatnonzero(is_low).max(initial=0) + 1, _FEWEST_LEARNED)
        return np.union1d(
            order[: min(count, _MOST_LEARNED)], np.flatnonzero(np.isin(proposals.pairs.left, self.accepted.left))
        )

    def _to_learn_from(self, proposals: Proposals) -> Pairs:
        likely = proposals.pairs.where(self._likely(proposals))
        return self.accepted.joined(likely.where(~np.isin(likely.left, self.accepted.left)))

    def _choices(self, proposals: Proposals) -> Integers:
        """A row for each document of a likely pair: where that pair and its rivals are among the candidates."""
        likely = self._likely(proposals)
        likely = likely[:: -(-len(likely) // _MOST_FOR_WEIGHTS) or 1]
        rows = np.vstack([np.c_[proposals.chosen[likely], rivals[likely]] for rivals in proposals.rival_pairs])
        return rows[rows.min(axis=1) >= 0]

    def _reweighted(self, scorer: Scorer, earlier: Found) -> Scorer:
        """With the weights that best tell the likely pairs from their rivals."""
        if len(choices := self._choices(earlier.proposals)) < MIN_TRAINING_PAIRS:
            return scorer
        strengths = self._strengths(scorer, earlier.proposals.candidates.where(choices.ravel()))
        strengths = np.c_[strengths, -earlier.features[choices.ravel(), 1]].reshape(*choices.shape, -1)
        # A dictionary may be useless. It keeps its usual weight only if the pairs lead their rivals by its own spread.
        own, rivals = strengths[:, 0], strengths[:, 1:]
        leads = (own.mean(axis=0) - rivals.mean(axis=(0, 1))) / (rivals.std(axis=(0, 1)) + 1e-3)
        trust = np.where([each.may_know_answers for each in scorer.evidence], leads[:-1].clip(0, 1) ** 2, 1)
        return replace(scorer, weights=weights_within(strengths, scorer.weights * trust))

    def _strengths(self, scorer: Scorer, pairs: Pairs) -> Floats:
        """A row for each pair, and a column for each piece of evidence."""
        scorer, blocks = replace(scorer, csls_weights=0 * scorer.csls_weights), []
        for part in map(pairs.where, blocks_of(len(pairs.left), _PAIRS_AT_ONCE)):
            (left, rows), (right, columns) = (np.unique(part.side(k), return_inverse=True) for k in (0, 1))
            one = scorer.all_vectors(self.sides[0].take(left))
            other = scorer.reversed().all_vectors(self.sides[1].take(right))
            blocks.append(scorer.paired_strengths(one, rows, other, columns))
        return np.vstack(blocks)


def _mean_of_best(candidates: Pairs, side: int, size: int) -> Floats:
    """Each object's hubness, as in CSLS. Where it has few candidates, typical ones stand in for the rest."""
    best = candidates.best_of(side, _HUB_NEIGHBOURS, size)
    return np.append(candidates.values, np.median(candidates.values))[best].mean(axis=1)
