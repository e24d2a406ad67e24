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
from wikimatch.alignment.stand_ins import glossed, joined
from wikimatch.preparation.prepare import Prepared
from wikimatch.runtime.arrays import Integers
from wikimatch.runtime.parallel import from_threads
from wikimatch.runtime.progress import Progress, silent
from wikimatch.stats.pairing import Pairs, least_probability

_LIKELY = 0.5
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


def group(jobs: Sequence[Job], prior: Prior, precision: float, progress: Progress) -> Grouped:
    """Group the documents of some jobs, which all have the source language on their first side."""
    pairings: list[Pairing] = []
    progress("Aligning languages", 0, len(jobs))
    for pairing in from_threads(lambda job: _aligned(job, prior, precision), jobs):
        pairings.append(pairing)
        progress("Aligning languages", len(pairings), len(jobs))
    members = [
        Member(Place(0, left), Place(side, right), probability)
        for side, pairing in enumerate(pairings, start=1)
        for left, right, probability in _listed(_likely(pairing, precision))
    ]
    members += _among_leftovers(jobs, pairings, prior, precision, progress)
    return Grouped(pairings, members_at_precision(members, precision))


def members_at_precision(members: Sequence[Member], precision: float) -> list[Member]:
    """Return the most members for which the pairs within groups are expected to have this precision, likeliest first.

    Two members match if both match their founder. So a doubtful member of a large group costs more than one of a pair.
    """
    least = least_probability(precision)
    ordered = sorted((member for member in members if member.probability >= least), key=lambda m: -m.probability)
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
    """Return just what `align` finds between the two sides, which it takes in the order that their words give."""
    if job.is_in_own_order:
        return align(job, None, prior, precision, silent)
    return align(job.swapped(), None, prior, precision, silent).swapped()


def _among_leftovers(
    jobs: Sequence[Job], pairings: Sequence[Pairing], prior: Prior, precision: float, progress: Progress
) -> list[Member]:
    """Return the members of groups with no source document. The largest languages found them."""
    members: list[Member] = []
    founders: list[Place] = []
    stand_ins: Prepared | None = None
    sides = sorted(range(1, len(jobs) + 1), key=lambda side: _size_and_name(pairings[side - 1]))
    for n_done, side in enumerate(sides):
        progress("Grouping the rest", n_done, len(sides))
        job, pairing = jobs[side - 1], pairings[side - 1]
        known = _likely(pairing, precision)
        leaders = pairing.sides[1].leaders
        leftovers = leaders[~np.isin(leaders, known.right)]
        if not len(leftovers) or pairing.table is None:
            continue
        if stand_ins:
            found = _with_stand_ins(job, pairing, known, leftovers, stand_ins, prior)
            members += [Member(founders[left], Place(side, right), value) for left, right, value in _listed(found)]
            leftovers = leftovers[~np.isin(leftovers, found.right)]
        if len(leftovers) and side != sides[-1]:
            more = glossed(job.sides[1], leftovers, job.sides[0], known, pairing.table)
            stand_ins = joined(stand_ins, more) if stand_ins else more
            founders += [Place(side, position) for position in leftovers.tolist()]
    return members


def _with_stand_ins(
    job: Job, pairing: Pairing, known: Pairs, leftovers: Integers, stand_ins: Prepared, prior: Prior
) -> Pairs:
    """Return the likely pairs of a stand-in and one of a language's leftovers.

    The leftovers' candidates in the source take part as rivals, so that a missed original is not passed over.
    """
    source, side = job.sides
    known = known.where(np.argsort(side.condition.bags.fingerprints[known.right], kind="stable")[:_MAX_KNOWN_PAIRS])
    rivals = pairing.candidates.left[np.isin(pairing.candidates.right, leftovers)]
    originals = np.r_[known.left, np.setdiff1d(rivals, known.left)]
    documents = np.r_[known.right, leftovers]
    sides = joined(_taken(source, originals), stand_ins), _taken(side, documents)
    accepted = Pairs.of([(number, number) for number in range(len(known.left))])
    second_job = replace(job, sides=sides, accepted=accepted, learned=pairing.scorer)
    if job.is_in_own_order:
        second = align(second_job, None, prior, pairing.precision, silent)
    else:
        assert pairing.scorer
        second_job = replace(second_job.swapped(), learned=pairing.scorer.reversed())
        second = align(second_job, None, prior, pairing.precision, silent).swapped()
    found = _likely(second, pairing.precision)
    found = found.where((found.left >= len(originals)) & (found.right >= len(known.right)))
    return Pairs(found.left - len(originals), documents[found.right], found.values)


def _taken(side: Prepared, positions: Integers) -> Prepared:
    return replace(side.take(positions), set_aside={}, originals=None)


def _likely(pairing: Pairing, precision: float) -> Pairs:
    return pairing.proposed.where(pairing.proposed.values >= min(_LIKELY, precision))


def _size_and_name(pairing: Pairing) -> tuple[int, str]:
    return -len(pairing.sides[1].leaders), pairing.sides[1].prepared.condition.name


def _listed(pairs: Pairs) -> list[tuple[int, int, float]]:
    return list(zip(pairs.left.tolist(), pairs.right.tolist(), pairs.values.tolist(), strict=True))
