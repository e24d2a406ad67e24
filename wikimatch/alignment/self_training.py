"""Finding pairs: one pass under a given scorer, and self-training, which repeats that while it learns from them."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np

from wikimatch.alignment.candidates import CandidateSearch, InMemorySearch
from wikimatch.alignment.shards import ShardedSearch
from wikimatch.matching.evidence import TEXT_EVIDENCE
from wikimatch.matching.evidence.base import Evidence, Settings
from wikimatch.matching.reranker import HUBNESS, Reranker, RerankerPrior, reranker_features
from wikimatch.matching.scorer import Scorer
from wikimatch.matching.training import MIN_TRAINING_PAIRS
from wikimatch.matching.word_comparison import PairComparer
from wikimatch.runtime.arrays import Floats, Integers
from wikimatch.runtime.progress import Progress
from wikimatch.stats.choices import conditional_logit
from wikimatch.stats.pairing import Pairs, Proposals
from wikimatch.words.translation import WordTable

# Each document gets this many candidates by the score, and the best few of those are compared with it word by word.
_CANDIDATES_SEARCHED = 24
_CANDIDATES_COMPARED = 6
_HUB_NEIGHBOURS = 8
_MAX_ROUNDS = 10
_ROUNDS_FOR_LINKS_IF_LARGE = 2
# Large collections are learned from a part that has this many of the likeliest pairs.
_PAIRS_IN_PART = 2500
# Self-training stops when two rounds in a row have found less than this share more pairs.
_MIN_GAIN = 0.03
# With many pairs a round is costly and its gain is not noisy, so a single round with a small gain is the last.
_MANY_PAIRS = 1000
_MIN_GAIN_OF_MANY = 0.05
_MIN_GAIN_TO_SEARCH_AGAIN = 0.15
# Most wrong pairs share no consistent words, so learning from doubtful ones does little harm. From sure ones alone,
# self-training often never starts.
_MAX_FALSE_SHARE_LEARNED = 0.25
_MIN_PAIRS_LEARNED = 15
_MAX_PAIRS_FOR_WEIGHTS = 1500
_ENOUGH_ACCEPTED = 1500
_MAX_DOCUMENTS_FOR_IDF = 20_000
# How strongly the weights of the evidence are drawn back to their usual values.
_WEIGHT_STIFFNESS = 10
_USUAL_HUBNESS_WEIGHT = 0.5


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
    """Proposes pairs between two conditions. `accepted` and `rejected` are a person's decisions."""

    search: CandidateSearch
    accepted: Pairs
    rejected: Pairs
    progress: Progress

    @property
    def _has_enough_accepted(self) -> bool:
        """Whether to fit weights to the accepted pairs alone. Unlike proposed pairs, no evidence has chosen them."""
        return len(self.accepted.left) >= _ENOUGH_ACCEPTED

    def found(
        self,
        scorer: Scorer,
        table: WordTable | None,
        reranker: Reranker | RerankerPrior | None,
        *,
        is_settled: bool = False,
    ) -> Found:
        """Search, correct for hubs, rerank each document's best candidates word by word, and pair them up.

        Given only a reranker's prior, it adapts that to the pairs that it finds. With no table, no words are compared.
        If learning `is_settled`, a large search may keep to the candidates that it had.
        """
        sizes = self.search.sizes
        candidates = self.search.candidates(scorer, _CANDIDATES_SEARCHED, is_settled=is_settled)
        hubness = (
            _hubness(candidates, 0, sizes[0])[candidates.left] + _hubness(candidates, 1, sizes[1])[candidates.right]
        )
        corrected = candidates._replace(values=candidates.values - hubness / 2)
        kept = np.unique(
            np.concatenate([corrected.best_of(side, _CANDIDATES_COMPARED, sizes[side]) for side in (0, 1)])
        )
        kept = kept[kept >= 0]
        kept = kept[~np.isin(candidates.keys[kept], self.rejected.keys)]
        pairs = candidates.where(kept)
        is_taken = np.isin(pairs.left, self.accepted.left) | np.isin(pairs.right, self.accepted.right)
        may_pair = np.isin(pairs.keys, self.accepted.keys) | ~is_taken
        if table is None:
            return Found(Proposals.of(corrected.where(kept), sizes, may_pair), pairs.values[:, None], scorer, None)

        self.progress("Comparing words", 0, None)
        bags = [side.bags for side in self.search.conditions]
        word_features = PairComparer(table, *bags).features(pairs.left, pairs.right)
        features = reranker_features(pairs.values, word_features, hubness[kept])

        def proposed_by(chosen: Reranker | None) -> Proposals:
            scores = chosen.scores(features) if chosen else corrected.values[kept]
            return Proposals.of(pairs._replace(values=scores), sizes, may_pair)

        if not isinstance(reranker, RerankerPrior):
            return Found(proposed_by(reranker), features, scorer, table)
        proposals = proposed_by(reranker.reranker())
        examples = self._examples(proposals)
        if len(examples) >= 2 * MIN_TRAINING_PAIRS:
            proposals = proposed_by(reranker.adapted(features[examples]))
        return Found(proposals, features, scorer, table)

    def self_trained(self, settings: Settings, usual_weights: Mapping[str, float], reranker: RerankerPrior) -> Found:
        """Start from what needs no pairs. Then learn from the proposed pairs and search again, until nothing is gained.

        Evidence that learns from pairs leaves a document's own pair out when it scores it, so no pair confirms itself.
        """
        learner = _Learner(self.search.conditions, settings, usual_weights)
        if not isinstance(self.search, ShardedSearch):
            return self._in_rounds(learner, reranker, None, 1 + _MAX_ROUNDS)
        on_part = self._on_part(self.search, learner)._in_rounds(learner, reranker, None, 1 + _MAX_ROUNDS)
        found = replace(self.found(on_part.scorer, on_part.table, reranker), learned_from=on_part.learned_from)
        # A link counts only through a pair, so links need the pairs of the whole collections.
        return self._in_rounds(learner, reranker, found, _ROUNDS_FOR_LINKS_IF_LARGE if learner.has_links else 0)

    def _on_part(self, search: ShardedSearch, learner: "_Learner") -> "PairFinder":
        """Return a finder for a part of two large collections: the likeliest pairs at first sight, and their rivals."""
        accepted = self.accepted.where(learner.random.permutation(len(self.accepted.left))[:_PAIRS_IN_PART])
        scorer, _ = learner.scorer(partial(replace(self, accepted=accepted)._training_pairs, None))
        candidates = search.rough_candidates(scorer)
        proposals = Proposals.of(candidates, search.sizes, np.ones(len(candidates.left), bool))
        likeliest = np.argsort(-proposals.margins, kind="stable")[:_PAIRS_IN_PART]
        places = np.r_[proposals.chosen[likeliest], proposals.rival_pairs[:, likeliest, 0].ravel()]
        pairs = candidates.where(places[places >= 0]).joined(accepted)
        if not len(pairs.left):
            pairs = Pairs.of([(0, 0)])
        left, right = np.unique(pairs.left), np.unique(pairs.right)
        part = InMemorySearch([search.conditions[0].take(left), search.conditions[1].take(right)], self.progress)
        within = Pairs(np.searchsorted(left, accepted.left), np.searchsorted(right, accepted.right), accepted.values)
        return PairFinder(part, within, Pairs.of([]), self.progress)

    def _in_rounds(self, learner: "_Learner", reranker: RerankerPrior, found: Found | None, n_rounds: int) -> Found:
        """Return what the last of up to so many rounds finds, each of which learns from the one before."""
        surpluses: list[float] = []
        for round_number in range(n_rounds):
            self.progress("Self-training", round_number, None)
            scorer, n_learned = learner.scorer(partial(self._training_pairs, found))
            if found:
                scorer = self._reweighted(scorer, found)
            is_settled = len(surpluses) > 1 and surpluses[-1] <= (1 + _MIN_GAIN_TO_SEARCH_AGAIN) * surpluses[-2]
            found = self.found(scorer, scorer.word_table, reranker, is_settled=is_settled)
            found = replace(found, learned_from=n_learned)
            surpluses.append(found.proposals.surplus())
            has_stalled = _has_stalled(surpluses, has_links=learner.has_links)
            if has_stalled or len(found.proposals.chosen) < MIN_TRAINING_PAIRS:
                break
        assert found is not None
        return found

    def _likely(self, proposals: Proposals, limit: int | None = None) -> Integers:
        """Return the places, among the proposed pairs, of the accepted ones and of the likeliest others."""
        order = np.argsort(-proposals.margins, kind="stable")
        is_likely = proposals.false_discovery_rates()[order] <= _MAX_FALSE_SHARE_LEARNED
        count = np.clip(np.flatnonzero(is_likely).max(initial=0) + 1, _MIN_PAIRS_LEARNED, limit)
        return np.union1d(order[:count], np.flatnonzero(np.isin(proposals.pairs.left, self.accepted.left)))

    def _training_pairs(self, found: Found | None, limit: int | None, random: np.random.Generator) -> list[Any]:
        """Return the two sides of the accepted pairs and of up to `limit` likely ones, in random order."""
        pairs = self.accepted
        if found:
            likely = found.proposals.pairs.where(self._likely(found.proposals, limit))
            pairs = pairs.joined(likely.where(~np.isin(likely.left, pairs.left)))
        pairs = pairs.where(random.permutation(len(pairs.left)))
        return [condition.take(pairs.side(side)) for side, condition in enumerate(self.search.conditions)]

    def _examples(self, proposals: Proposals) -> Integers:
        """Return examples to fit weights to, as places among the candidates.

        Each document of a likely pair gets a row, which has that pair and then the document's rival pairs.
        """
        likely = self._likely(proposals)
        if self._has_enough_accepted:
            likely = np.flatnonzero(np.isin(proposals.pairs.keys, self.accepted.keys))
        likely = _thinned(likely)
        rows = np.vstack([np.c_[proposals.chosen[likely], rivals[likely]] for rivals in proposals.rival_pairs])
        return rows[rows.min(axis=1) >= 0]

    def _examples_by_links(self, scorer: Scorer, proposals: Proposals) -> Integers:
        """Return examples of the pairs that links alone are sure of, each beside its rivals in the `proposals`.

        The texts explain the pairs that they chose, so from those alone they would seem to need no help, as in any
        self-training on one view (Blum and Mitchell 1998).
        """
        candidates, sizes = proposals.candidates, proposals.sizes
        link_weights = scorer.weights * [piece.reads_links for piece in scorer.evidence]
        scores = self.search.strengths(scorer, candidates) @ link_weights
        by_links = Proposals.of(candidates._replace(values=scores), sizes, scores > 0)
        sure = _thinned(by_links.chosen[by_links.false_discovery_rates() <= _MAX_FALSE_SHARE_LEARNED])
        values = candidates.values.copy()
        values[sure] = np.inf
        sure_first, width = candidates._replace(values=values), 1 + proposals.rival_pairs.shape[2]
        rows = np.vstack([sure_first.best_of(side, width, sizes[side])[candidates.side(side)[sure]] for side in (0, 1)])
        return rows[rows.min(axis=1) >= 0]

    def _reweighted(self, scorer: Scorer, earlier: Found) -> Scorer:
        """Return the scorer with the weights that best tell the last round's likely pairs from their rivals."""
        examples = self._examples(earlier.proposals)
        if len(examples) < MIN_TRAINING_PAIRS:
            return scorer
        if any(piece.reads_links for piece in scorer.evidence) and not self._has_enough_accepted:
            examples = np.vstack([examples, self._examples_by_links(scorer, earlier.proposals)])
        strengths = self.search.strengths(scorer, earlier.proposals.candidates.where(examples.ravel()))
        choices = np.c_[strengths, -earlier.features[examples.ravel(), HUBNESS]].reshape(*examples.shape, -1)
        of_pairs, of_rivals = choices[:, 0], choices[:, 1:]
        spreads = of_rivals.std(axis=(0, 1)) + 1e-3
        # A dictionary or links may be useless. They keep their weight only if the pairs lead by a whole spread.
        leads = (of_pairs.mean(axis=0) - of_rivals.mean(axis=(0, 1))) / spreads
        may_be_useless = [piece.may_know_answers or piece.reads_links for piece in scorer.evidence]
        trust = np.where(may_be_useless, leads[:-1].clip(0, 1) ** 2, 1)
        if self._has_enough_accepted:
            trust[:] = 1
        usual = np.append(scorer.weights * trust, _USUAL_HUBNESS_WEIGHT)
        precision = _WEIGHT_STIFFNESS * np.eye(len(usual))
        weights = conditional_logit(choices / spreads, usual * spreads, precision, lowest=0) / spreads
        # Chance alone gives a useless dictionary some weight, which would be enough for the reranker to use its table.
        return replace(scorer, weights=(weights[:-1] * trust).astype(np.float32))


class _Learner:
    """Fits the evidence, round after round. What needs no pairs is fitted once, on a sample of each collection."""

    def __init__(self, sides: Sequence[Any], settings: Settings, usual_weights: Mapping[str, float]) -> None:
        self.random = np.random.default_rng(settings.seed)
        self.has_links = all(side.links for side in sides)
        self._settings = settings
        self._usual_weights = usual_weights
        self._samples = [side.take(self.random.permutation(len(side))[:_MAX_DOCUMENTS_FOR_IDF]) for side in sides]
        self._kinds = {name: kind for name, kind in TEXT_EVIDENCE.items() if self.has_links or not kind.reads_links}
        self._evidence_by_kind: dict[str, Sequence[Evidence]] = {}

    def scorer(self, draw_pairs: Callable[[int | None, np.random.Generator], list[Any]]) -> tuple[Scorer, int]:
        """Return a scorer with the usual weights, and how many pairs it has learned from.

        `draw_pairs` gives the two sides of up to so many pairs. It is called once for each limit on their number.
        """
        limits = dict.fromkeys(kind.max_self_training_pairs for kind in self._kinds.values())
        training = {limit: draw_pairs(limit, self.random) for limit in limits}
        for name, kind in self._kinds.items():
            pairs, earlier = training[kind.max_self_training_pairs], self._evidence_by_kind.get(name, [])
            self._evidence_by_kind[name] = kind.fit_within(self._samples, pairs, self._settings, earlier)
        evidence = [piece for pieces in self._evidence_by_kind.values() for piece in pieces]
        weights = np.array([self._usual_weights.get(piece.name, 0) for piece in evidence], np.float32)
        scorer = Scorer(evidence, weights, np.zeros(len(evidence), np.float32))
        return scorer, max(len(pairs[0]) for pairs in training.values())


def _has_stalled(surpluses: Sequence[float], *, has_links: bool) -> bool:
    """Return whether the last rounds have gained too little, given how many pairs stood out in each round."""
    if len(surpluses) <= 2:
        return False
    # Links spread a little further in each round, so their small gains add up.
    if not has_links and surpluses[-1] >= _MANY_PAIRS and surpluses[-1] <= (1 + _MIN_GAIN_OF_MANY) * surpluses[-2]:
        return True
    return max(surpluses[-2:]) <= (1 + _MIN_GAIN) * max(surpluses[:-2])


def _thinned(places: Integers) -> Integers:
    """Return an even sample of pairs that is large enough to fit weights to."""
    return places[:: max(int(np.ceil(len(places) / _MAX_PAIRS_FOR_WEIGHTS)), 1)]


def _hubness(candidates: Pairs, side: int, size: int) -> Floats:
    """Return each object's mean score with its best candidates. The median score stands in for any that it lacks."""
    best = candidates.best_of(side, _HUB_NEIGHBOURS, size)
    median = np.median(candidates.values) if len(candidates.values) else 0
    return np.append(candidates.values, median)[best].mean(axis=1)
