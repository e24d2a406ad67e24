"""Finding pairs: one pass under a given scorer, and self-training, which repeats that while it learns from them."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from wikimatch.matching.classifier import Reranker, prior, probabilities, reranker_features
from wikimatch.matching.evidence import TEXT_EVIDENCE
from wikimatch.matching.evidence.base import Evidence, Settings
from wikimatch.matching.hypothesis import NullScores
from wikimatch.matching.pair_features import PairComparer
from wikimatch.matching.scorer import Scorer
from wikimatch.matching.search import can_score_all, candidate_pairs
from wikimatch.matching.training import FEWEST_PAIRS, usual_weights, weights_within
from wikimatch.runtime.arrays import Floats, Integers
from wikimatch.runtime.progress import Progress
from wikimatch.stats.p_values import lower_tail, upper_tail
from wikimatch.stats.pairing import Pairs, Proposals
from wikimatch.words.translation import WordTable

_SEARCHED, _COMPARED, _HUB_NEIGHBOURS = 24, 6, 8
_MOST_ITERATIONS, _MOST_ITERATIONS_IF_LARGE = 10, 2
_LEAST_GAIN = 0.03
# Most wrong pairs share no consistent words, so learning from doubtful ones does little harm. From sure ones alone,
# self-training often never starts.
_LEARNED_UP_TO_FDR, _FEWEST_LEARNED = 0.25, 15
_MOST_FOR_WEIGHTS, _MOST_FOR_IDF, _MOST_LEARNED = 1500, 20_000, 10_000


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
        """The proposed pairs, other than the accepted."""
        pairs = found.proposals.pairs
        if len(pairs.left):
            networks = prior()["with_words" if found.table else "without_words"]
            pairs = pairs._replace(values=probabilities(self.classifier_features(found, null), networks))
        return pairs.where(~np.isin(pairs.left, self.accepted.left))

    def classifier_features(self, found: Found, null: NullScores | None) -> Floats:
        proposals = found.proposals
        own, rivals = found.features[proposals.chosen], proposals.rival_pairs[:, :, 0]
        if found.table is None:
            assert null is not None
            return features_without_words(proposals, own[:, 0], null.matched, null.unmatched)
        # What counts as many missing words depends on the collections, so each pair is also set against their best.
        has_order = all(side.bags.has_order for side in self.sides)
        words, best = own[:, 2:], np.argsort(-proposals.margins, kind="stable")[: max(int(proposals.surplus()), 5)]
        decoys = found.features[rivals[rivals >= 0], 2:] if rivals.max() >= 0 else 0 * words
        weights = Reranker.before_adapting().weights[2:]
        levels, (of_best, of_decoys) = words @ weights, (np.median(each @ weights) for each in (words[best], decoys))
        standing, n = proposals.features(), len(own)
        leads = standing[:, 0]  # over the closest rival on either side
        overall = np.sum(leads > 0) / max(min(*proposals.sizes, 3000), n), np.sinh(leads).clip(-3, 3).mean()
        return np.c_[
            standing,
            words,
            words - words[best].mean(axis=0),
            levels,
            np.tile([of_best, of_decoys, has_order], (n, 1)),
            levels - of_best,
            levels - of_decoys,
            np.tile([*overall, np.median(levels - of_decoys)], (n, 1)),
        ]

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
        words = PairComparer(table, self.sides[0].bags, self.sides[1].bags, scorer.sides[0]).features(
            pairs.left, pairs.right
        )
        features, reranker = reranker_features(pairs.values, words, hubness), Reranker.before_adapting()
        proposals = Proposals.of(pairs._replace(values=reranker.scores(features)), sizes, may_pair)
        if len(choices := self._choices(proposals)) >= 2 * FEWEST_PAIRS:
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
            if has_stalled or len(found.proposals.chosen) < FEWEST_PAIRS:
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
        if len(choices := self._choices(earlier.proposals)) < FEWEST_PAIRS:
            return scorer
        pairs = earlier.proposals.candidates.where(choices.ravel())
        (left, rows), (right, columns) = (np.unique(own, return_inverse=True) for own in (pairs.left, pairs.right))
        one, other = (
            scorer.all_vectors(self.sides[0].take(left)),
            scorer.reversed().all_vectors(self.sides[1].take(right)),
        )
        strengths = np.c_[scorer.paired_strengths(one, rows, other, columns), -earlier.features[choices.ravel(), 1]]
        return replace(scorer, weights=weights_within(strengths.reshape(*choices.shape, -1), scorer.weights))


def features_without_words(proposals: Proposals, scores: Floats, matched: Floats, unmatched: Floats) -> Floats:
    """The classifier's features, where a model's sorted held-out scores are all that there is to go by."""
    return np.c_[proposals.features(), np.log(lower_tail(scores, matched)), np.log(upper_tail(scores, unmatched))]


def _mean_of_best(candidates: Pairs, side: int, size: int) -> Floats:
    """Each object's hubness, as in CSLS. Where it has few candidates, typical ones stand in for the rest."""
    best = candidates.best_of(side, _HUB_NEIGHBOURS, size)
    return np.append(candidates.values, np.median(candidates.values))[best].mean(axis=1)
