"""`group`: joining the documents of any number of languages, at a cost that grows only with that number.

Each language is aligned with the source language. What is left over is aligned with the stand-ins for the earlier
languages' leftovers. So every group has a *founder*, which is a source document or a stand-in, and each other member
has the probability of its pair with the founder.
"""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from wikimatch.alignment.aligner import Job, Pairing, align
from wikimatch.alignment.prior import Prior
from wikimatch.alignment.stand_ins import glossed, joined, pooled
from wikimatch.matching.evidence.encoder import EncoderEvidence
from wikimatch.matching.scorer import Scorer
from wikimatch.preparation.prepare import Prepared
from wikimatch.runtime.arrays import Integers
from wikimatch.runtime.parallel import from_threads
from wikimatch.runtime.progress import Progress, silent
from wikimatch.stats.pairing import Pairs, least_probability

_LIKELY = 0.5
_LANGUAGES_POOLED = 2
# Leftovers are aligned beside this many known pairs, which show the classifier what a true pair is like.
_MAX_KNOWN_PAIRS = 300


class Place(NamedTuple):
    """A document: the number of its language, where the source is 0, and its position in that collection."""

    side: int
    position: int


class Member(NamedTuple):
    """A document that joins a founder's group, with the probability that the two match."""

    founder: Place
    place: Place
    probability: float


@dataclass(frozen=True)
class Grouped:
    """What `group` found. `pairings` go from the source to each other language."""

    pairings: Sequence[Pairing]
    members: Sequence[Member]
    uses_paths: bool


class _Known(NamedTuple):
    """A language that has been aligned, and its likely pairs with the source."""

    side: Prepared
    pairs: Pairs


def group(jobs: Sequence[Job], prior: Prior, precision: float, progress: Progress) -> Grouped:
    """Group the documents of some jobs, which all have the source language on their first side.

    The largest languages come first, since they are the best help to the others.
    """
    order = sorted(range(len(jobs)), key=lambda number: _size_and_name(jobs[number].sides[1]))
    results = from_threads(lambda number: _aligned(jobs[number], prior, precision), order)
    pairings: dict[int, Pairing] = {}
    earlier: list[_Known] = []
    members: list[Member] = []
    leftovers = _Leftovers(prior)
    progress("Aligning languages", 0, len(jobs))
    for number, pairing in zip(order, results, strict=True):
        job, side = jobs[number], number + 1
        if earlier and not len(pairing.reported.left):
            job, pairing = _with_members_pooled(job, pairing, earlier, prior)
        known = _likely(pairing)
        members += [Member(Place(0, left), Place(side, right), value) for left, right, value in _listed(known)]
        members += leftovers.add(side, job, pairing)
        earlier.append(_Known(job.sides[1], known))
        pairings[number] = _for_sentences_only(pairing)
        progress("Aligning languages", len(pairings), len(jobs))
    in_given_order = [pairings[number] for number in range(len(jobs))]
    return Grouped(in_given_order, members_at_precision(members, precision), jobs[0].uses_paths)


def members_at_precision(members: Sequence[Member], precision: float) -> list[Member]:
    """Return the most members for which the pairs within groups are expected to have this precision, likeliest first.

    Two members match if both match their founder. So a doubtful member of a large group costs more than one of a pair.
    """
    least = least_probability(precision)
    likely = [member for member in members if member.probability >= least]
    ordered = sorted(likely, key=lambda member: -member.probability)
    sizes: dict[Place, int] = defaultdict(lambda: 1)
    expected_sizes: dict[Place, float] = defaultdict(lambda: 1.0)
    chosen = []
    n_pairs, n_right = 0, 0.0
    for member in ordered:
        n_pairs_with_it = n_pairs + sizes[member.founder]
        n_right_with_it = n_right + member.probability * expected_sizes[member.founder]
        if n_right_with_it >= precision * n_pairs_with_it:
            chosen.append(member)
            n_pairs, n_right = n_pairs_with_it, n_right_with_it
            sizes[member.founder] += 1
            expected_sizes[member.founder] += member.probability
    return chosen


def _aligned(job: Job, prior: Prior, precision: float) -> Pairing:
    """Return just what `align` finds between the two sides, which it takes in the order that their words give.

    A scorer that is `learned` keeps the order that it was learned in.
    """
    is_turned = job.learned.sides[0] == 1 if job.learned else not job.is_in_own_order
    if is_turned:
        return align(job.swapped(), None, prior, precision, silent).swapped()
    return align(job, None, prior, precision, silent)


def _with_members_pooled(job: Job, alone: Pairing, earlier: Sequence[_Known], prior: Prior) -> tuple[Job, Pairing]:
    """Align a language again, with each source document's words pooled with those of its known members.

    A small language with no dictionary may share too little with the source to start learning, and much with a related
    language. The members are taken from the languages that share most words with it. Where the source alone gives
    pairs, pooling loses as many as it gains, so it is kept for the languages that have none.
    """
    source, side = job.sides
    own_words = side.condition.bags.vocabulary.hashes
    closest = sorted(earlier, key=lambda known: -np.isin(own_words, known.side.condition.bags.vocabulary.hashes).sum())
    members = [(known.side.condition.bags, known.pairs) for known in closest[:_LANGUAGES_POOLED]]
    pooled_job = replace(job, sides=(pooled(source, members), side))
    pairing = _aligned(pooled_job, prior, alone.precision)
    return (pooled_job, replace(pairing, sides=alone.sides)) if len(pairing.reported.left) else (job, alone)


class _Leftovers:
    """The documents with no partner in the source language, each of which has a stand-in and may found a group."""

    def __init__(self, prior: Prior) -> None:
        self._prior = prior
        self._founders: list[Place] = []
        self._stand_ins: Prepared | None = None

    def add(self, side: int, job: Job, pairing: Pairing) -> list[Member]:
        """Return those of a language's leftovers that join an earlier one's group, and give the rest stand-ins."""
        known = _likely(pairing)
        leaders = pairing.sides[1].leaders
        leftovers = leaders[~np.isin(leaders, known.right)]
        if not len(leftovers) or pairing.table is None:
            return []
        found = self._pairs_with(leftovers, job, pairing)
        rest = leftovers[~np.isin(leftovers, found.right)]
        if len(rest):
            stand_ins = glossed(job.sides[1], rest, job.sides[0], known, pairing.table)
            self._stand_ins = joined(self._stand_ins, stand_ins) if self._stand_ins else stand_ins
            self._founders += [Place(side, position) for position in rest.tolist()]
        return [Member(self._founders[left], Place(side, right), value) for left, right, value in _listed(found)]

    def _pairs_with(self, leftovers: Integers, job: Job, pairing: Pairing) -> Pairs:
        """Return the likely pairs of a stand-in and a leftover.

        The leftovers' candidates in the source take part as rivals, so that a missed original is not passed over.
        """
        if not self._stand_ins:
            return Pairs.of([])
        source, side = job.sides
        known = _likely(pairing)
        known = known.where(np.argsort(side.condition.bags.fingerprints[known.right], kind="stable")[:_MAX_KNOWN_PAIRS])
        rivals = pairing.candidates.left[np.isin(pairing.candidates.right, leftovers)]
        originals = np.r_[known.left, np.setdiff1d(rivals, known.left)]
        documents = np.r_[known.right, leftovers]
        second_job = replace(
            job,
            sides=(joined(_taken(source, originals), self._stand_ins), _taken(side, documents)),
            accepted=Pairs.of([(number, number) for number in range(len(known.left))]),
            learned=pairing.scorer,
        )
        found = _likely(_aligned(second_job, self._prior, pairing.precision))
        found = found.where((found.left >= len(originals)) & (found.right >= len(known.right)))
        return Pairs(found.left - len(originals), documents[found.right], found.values)


def _for_sentences_only(pairing: Pairing) -> Pairing:
    """Return a pairing without most of what it learned, which takes over 100 MB for each language."""
    evidence = pairing.scorer.evidence if pairing.scorer else []
    encoders = [piece for piece in evidence if isinstance(piece, EncoderEvidence)]
    table = pairing.table and replace(pairing.table, translations=pairing.table.translations[:1])
    return replace(pairing, scorer=Scorer.plain_sum(encoders), table=table)


def _taken(side: Prepared, positions: Integers) -> Prepared:
    return replace(side.take(positions), set_aside={}, originals=None)


def _likely(pairing: Pairing) -> Pairs:
    return pairing.proposed.where(pairing.proposed.values >= min(_LIKELY, pairing.precision))


def _size_and_name(side: Prepared) -> tuple[int, str]:
    return -int(side.is_usable.sum()), side.condition.name


def _listed(pairs: Pairs) -> list[tuple[int, int, float]]:
    return list(zip(pairs.left.tolist(), pairs.right.tolist(), pairs.values.tolist(), strict=True))
