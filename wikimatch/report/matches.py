"""The results of `fit`, `match`, `align` and `check` as rows and sentences."""

from collections.abc import Sequence
from itertools import islice
from typing import Any

from wikimatch.matching.explanation import described
from wikimatch.matching.matcher import Matcher
from wikimatch.matching.model import PairModel
from wikimatch.matching.results import Alignment, Check, Evidenced, Match, Results
from wikimatch.report.terminal import counted

Table = tuple[list[str], list[list[Any]]]

_WORDS = ["shared_words", "associated_words"]
_LISTED, _LISTED_GROUPS = 5, 10


def model_summary(model: PairModel) -> dict[str, Any]:
    accuracy = model.accuracy
    weights = zip(model.scorer.evidence, model.scorer.fusion.weights, strict=True)
    return {
        "langs": model.names,
        "pairs": model.pairs,
        "copies_left_out": model.copies_left_out,
        **{name: getattr(accuracy, name) for name in ("p_at_1", "p_at_10", "candidates", "validated")},
        "weights": {evidence.name: round(float(weight), 3) for evidence, weight in weights},
    }


def model_lines(matcher: Matcher) -> list[str]:
    lines = []
    for model in matcher.models_:
        accuracy = model.accuracy
        copies = f", leaving out {counted(model.copies_left_out, 'near-duplicate')}" if model.copies_left_out else ""
        lines += [
            f"{' and '.join(model.names)}: {matcher.method}, trained on {counted(model.pairs, 'pair')}{copies}.",
            f"  Held-out accuracy: the true match comes first {accuracy.p_at_1:.1%} of the time among "
            f"{accuracy.candidates:,} candidates ({counted(accuracy.validated, 'pair')} tested).",
        ]
    return lines + ([f"It needs the encoder {matcher.settings.encoder}."] if matcher.settings.encoder else [])


def match_table(matches: Results[Match]) -> Table:
    header = ["query", "rank", "candidate", "score", "query_title", "candidate_title", *_WORDS]
    return header, [[each.query, each.rank, each.candidate, round(each.score, 3), *_evidence(each)] for each in matches]


def alignment_table(alignment: Alignment) -> Table:
    header = ["left", "right", "probability", "left_title", "right_title", *_WORDS, "left_copies", "right_copies"]
    rows = [
        [
            *(pair.left, pair.right, round(pair.probability, 3), *_evidence(pair)),
            *(
                "; ".join(map(str, copies.get(each, ())))
                for copies, each in zip(alignment.copies, (pair.left, pair.right), strict=True)
            ),
        ]
        for pair in alignment
    ]
    return header, rows


def check_table(checks: Results[Check]) -> Table:
    header = ["first", "second", "score", "p_value", "p_unrelated", "rejected", "in_training"]
    rows = [
        [c.first, c.second, round(c.score, 3), c.p_value, c.p_unrelated, c.rejected, any(c.in_training)] for c in checks
    ]
    return header, rows


def _evidence(result: Evidenced) -> list[str]:
    titles = [document.title or "" for document in result.documents]
    return [*titles, described(result.links, shared=True), described(result.links, shared=False)]


def input_notes(results: Results[Any], roles: Sequence[str]) -> list[str]:
    sides = ", ".join(f"{role} {lang}" for role, lang in zip(roles, results.langs, strict=True))
    notes = [f"Guessed the sides: {sides}. --langs sets them."] if results.guessed_langs else []
    return notes + [
        f"Unmatched, as empty, unreadable or in another language ({role}): {len(ids):,} ({_some(ids)})."
        for role, ids in zip(roles, results.unreadable, strict=True)
        if ids
    ]


def alignment_notes(alignment: Alignment, precision: float) -> list[str]:
    notes = input_notes(alignment, ("left", "right"))
    for role, copies in zip(("left", "right"), alignment.copies, strict=True):
        notes += [
            f"Near-duplicates on the {role}: {leader} stands for {_some(others)}."
            for leader, others in islice(copies.items(), _LISTED_GROUPS)
        ]
        if len(copies) > _LISTED_GROUPS:
            notes.append(f"The {role} has {len(copies):,} such groups in all, which --json lists.")
    if alignment.decisions.accepted or alignment.decisions.rejected:
        accepted, rejected = alignment.decisions.accepted, alignment.decisions.rejected
        notes.append(f"Kept {counted(len(accepted), 'accepted pair')}, and ruled out {len(rejected):,} rejected.")
    if alignment.self_taught_on:
        notes.append(f"With no model, it taught itself from the {alignment.self_taught_on:,} surest pairs.")
    if alignment.estimated_partners:
        notes.append(f"About {counted(alignment.estimated_partners, 'document')} a side have a partner, by estimate.")
    elif alignment.self_taught_on is None:
        notes.append("By estimate, next to no document has a partner: no pair stands out from chance.")
    else:
        notes.append(
            "There is nothing to go on: no pair stands out by shared names or numbers. Known pairs and `fit` may help."
        )
    left, right = map(len, alignment.unmatched)
    return [
        *notes,
        f"{counted(len(alignment), 'pair')} at precision {precision:g}. Unmatched: {left:,} left and {right:,} right.",
    ]


def check_lines(check: Check) -> list[str]:
    if check.rejected:
        verdict = "Not a match: true pairs are rarely this far apart."
    elif check.p_unrelated <= check.alpha:
        verdict = "A match is not rejected. That is no proof: documents on related subjects can also come this close."
    else:
        verdict = "Undecided: a match is not rejected, but unrelated pairs often come this close too."
    seen = [str(name) for name, flag in zip((check.first, check.second), check.in_training, strict=True) if flag]
    return [
        verdict,
        f'p = {check.p_value:.3g} under "matched" (α = {check.alpha:g}): the share of true pairs that score this low.',
        f'p = {check.p_unrelated:.3g} under "unrelated": '
        f"about 1 unrelated pair in {1 / check.p_unrelated:,.0f} comes this close.",
        f"With the pairs that this model held out, the first p cannot be below {check.smallest_p:.2g}.",
        *([f"In the training set: {' and '.join(seen)}. The p-values hold only for new documents."] if seen else []),
    ]


def _some(ids: Sequence[Any]) -> str:
    return ", ".join(map(str, ids[:_LISTED])) + (f" and {len(ids) - _LISTED:,} more" if len(ids) > _LISTED else "")
