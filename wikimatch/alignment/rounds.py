"""Rounds of review: a pair that a person was shown and left undecided returns, or is said to have moved.

A decisions file has only what the person decided. Alignment is deterministic, so what each review page showed is found
by aligning again with the decisions that came before it.
"""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from wikimatch.alignment.aligner import Job, Move, Pairing, align, with_decisions_learned
from wikimatch.alignment.prior import Prior
from wikimatch.corpus.decisions import Decisions
from wikimatch.matching.model import PairModel
from wikimatch.runtime.messages import sending_messages_to
from wikimatch.runtime.progress import Progress
from wikimatch.stats.pairing import Pairs

# Decisions that come from no review page and accept more pairs than this are taken for a list of known pairs.
# Nobody was shown a page before them, so no earlier round is repeated.
_MAX_ACCEPTED_IN_TYPED_ROUND = 1500
_MAX_ROUNDS_REPEATED = 8


def decisions_by_round(decisions: Decisions) -> list[Decisions]:
    """Return the decisions that each run has had, from the first run's to these."""
    rounds = [decisions]
    if not decisions.last_round and len(decisions.accepted) > _MAX_ACCEPTED_IN_TYPED_ROUND:
        return rounds
    while (rounds[0].accepted or rounds[0].rejected) and len(rounds) <= _MAX_ROUNDS_REPEATED:
        rounds.insert(0, rounds[0].before_last_round())
    return rounds


def align_in_rounds(
    jobs: Sequence[Job], model: PairModel | None, method: str, prior: Prior, precision: float, progress: Progress
) -> tuple[Pairing, PairModel | None]:
    """Return the pairing of the last of the jobs, which are one for each round, and the model that has learned it."""
    *earlier_jobs, last_job = jobs
    learned = model and with_decisions_learned(model, method, last_job, prior, progress)
    earlier: Pairing | None = None
    for job in earlier_jobs:
        with sending_messages_to(lambda message: None):
            model_then = model and with_decisions_learned(model, method, job, prior, progress)
            pairing = _following(align(job, model_then, prior, precision, progress), earlier)
        # What it has learned is large, and only its pairs are needed.
        earlier = replace(pairing, scorer=None, table=None)
    return _following(align(last_job, learned, prior, precision, progress), earlier), learned


def _following(pairing: Pairing, earlier: Pairing | None) -> Pairing:
    """Return the pairing, told which undecided pairs the earlier round showed.

    Those pairs are reported again where they can be. Each of the others gets the reason why it moved.
    """
    if earlier is None:
        return pairing
    reported, suggested = (_undecided(pairs, pairing) for pairs in (earlier.reported, earlier.suggestions))
    # A pair that the person has stopped accepting is judged afresh.
    reported = reported.where(~np.isin(reported.keys, earlier.accepted.keys))
    pairing = replace(pairing, shown=reported)
    dropped = reported.where(~np.isin(reported.keys, pairing.reported.keys))
    listed = pairing.reported.joined(pairing.suggestions)
    lost_suggestions = suggested.where(~np.isin(suggested.keys, listed.keys))
    moves = [*_moves(dropped, pairing, was_reported=True), *_moves(lost_suggestions, pairing, was_reported=False)]
    return replace(pairing, moves=moves)


def _undecided(pairs: Pairs, pairing: Pairing) -> Pairs:
    return pairs.where(~np.isin(pairs.keys, pairing.accepted.keys) & ~np.isin(pairs.keys, pairing.rejected.keys))


def _moves(pairs: Pairs, pairing: Pairing, *, was_reported: bool) -> list[Move]:
    is_displaced = pairs.best_sharing_an_object(pairing.accepted) > 0
    has_rival = pairs.best_sharing_an_object(pairing.reported) > 0
    probabilities = pairs.values_in(pairing.proposed)
    moves = []
    for number, (left, right, before) in enumerate(zip(*pairs, strict=True)):
        now = float(probabilities[number])
        if is_displaced[number]:
            reason = "One of its documents is in a pair that you accepted."
        elif has_rival[number]:
            reason = "After your decisions, one of its documents has a likelier partner."
        elif now:
            reason = f"After your decisions, its probability went from {before:.0%} to {now:.0%}."
        else:
            reason = f"It had {before:.0%}. After your decisions, its documents no longer prefer each other."
        moves.append(Move(int(left), int(right), now, was_reported, not has_rival[number], reason))
    return moves
