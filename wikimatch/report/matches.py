"""The results of `match`, `align` and `group` as rows and sentences."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import replace
from itertools import islice
from math import isnan
from typing import Any

from wikimatch.alignment.unpaired import NO_PARTNER
from wikimatch.corpus.language_tags import base_language
from wikimatch.groups import Grouping
from wikimatch.matching.results import ResultList, Results
from wikimatch.preparation.prepare import ANOTHER_LANGUAGE, COPY, UNREADABLE, UNTRANSLATED
from wikimatch.report.terminal import counted
from wikimatch.results import Alignment
from wikimatch.runtime.errors import option
from wikimatch.sentences.corrections import correction_notes
from wikimatch.sentences.rows import ALONE, DOUBTFUL, DROPPED, PAIRED, STATUSES
from wikimatch.sentences.source import BY_SENTENCES

Table = tuple[list[str], list[list[Any]]]

_LISTED, _LISTED_GROUPS = 5, 10
_LEFT_OUT = {
    UNTRANSLATED: "as untranslated",
    ANOTHER_LANGUAGE: "as in another language",
    UNREADABLE: "as empty or unreadable",
}
_COUNTED = {
    COPY: "Copies",
    UNTRANSLATED: "Untranslated",
    ANOTHER_LANGUAGE: "In another language",
    UNREADABLE: "Unreadable",
}


def result_table(results: ResultList[Any], *, rounded: Sequence[str] = ()) -> Table:
    """Scores and probabilities get three decimals, and the `rounded` columns three significant digits."""

    def shown(name: str, cell: Any) -> Any:
        if isinstance(cell, float) and isnan(cell):
            return None
        return round(cell, 3) if name in ("score", "probability") else float(f"{cell:.3g}") if name in rounded else cell

    header = results.columns
    return header, [list(map(shown, header, row)) for row in results.rows()]


def input_notes(results: Results[Any], roles: Sequence[str]) -> list[str]:
    sides = ", ".join(f"{role} {lang}" for role, lang in zip(roles, results.langs, strict=True))
    how, option = ("Guessed the sides", "--langs") if results.has_text else ("Took the model's order", "--sides")
    notes = [f"{how}: {sides}. {option} sets them."] if results.guessed_langs else []
    return notes + [unreadable_note(role, ids) for role, ids in zip(roles, results.unreadable, strict=True) if ids]


def unreadable_note(role: str, ids: Sequence[Any]) -> str:
    return f"Unmatched, as empty, unreadable or in another language ({role}): {len(ids):,} ({_some(ids)})."


def alignment_notes(alignment: Alignment, precision: float) -> list[str]:
    notes = input_notes(replace(alignment, unreadable=([], [])), ("left", "right"))
    guessed = zip(("left", "right"), alignment.languages, alignment.guessed_languages, strict=False)
    if tags := [f"{role} {tag}" for role, tag, is_guessed in guessed if is_guessed]:
        notes.append(f"Guessed the languages: {', '.join(tags)}. {option('langs')} sets them.")
    ids = defaultdict[tuple[str, str], list[Any]](list)
    for each in alignment.unpaired:
        ids[each.reason, each.side].append(each.id)
    notes += [
        f"Left out, {_LEFT_OUT[reason]}{f' ({side})' * bool(side)}: {len(own):,} ({_some(own)})."
        for (reason, side), own in ids.items()
        if reason in _LEFT_OUT
    ]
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
    notes += _notes_on_moves(alignment)
    if alignment.dictionary:
        notes.append(f"Used {alignment.dictionary}.")
    if alignment.self_taught_on and len(alignment):
        notes.append(f"With no model, it learned from the {alignment.self_taught_on:,} likeliest pairs.")
    notes += _notes_on_partners(alignment)
    is_by_sentences = any(BY_SENTENCES in pair.reasons for pair in alignment.results[:1])
    basis = "by its sentences" if is_by_sentences else f"at precision {precision:g}"
    left, right = map(len, alignment.unmatched)
    others = [(name, [len(ids[reason, side]) for side in ("left", "right")]) for reason, name in _COUNTED.items()]
    return [
        *notes,
        f"{counted(len(alignment), 'pair')} {basis}. Unmatched: {left:,} left and {right:,} right."
        + "".join(f" {kind}: {counts[0]:,} left and {counts[1]:,} right." for kind, counts in others if any(counts)),
    ]


def _notes_on_partners(alignment: Alignment) -> list[str]:
    """Return how many documents seem to have a partner, and what would help if few were found."""
    noun = "document" if alignment.has_text else "subject"
    for role, unmatched in zip(("left", "right"), alignment.unmatched, strict=True):
        if not len(alignment) and not unmatched:
            return [f"Nothing could be paired, since no {noun} of the {role} side took part."]
    notes = []
    remedy = f"Known pairs would help: give them to fit, or to {option('pairs')}." if alignment.has_text else ""
    verb = "has" if alignment.estimated_partners == 1 else "have"
    partners = f"{counted(alignment.estimated_partners, noun)} a side {verb} a partner"
    if not alignment.estimated_partners:
        doubt = f"Either few {noun}s have a partner, or the evidence is too weak."
        notes.append(f"No pair stands out from chance. {doubt} {remedy}".strip())
    elif alignment.partners_at_least:
        notes.append(f"At least {partners}. The evidence is weak, so there may be many more. {remedy}".strip())
    else:
        notes.append(f"About {partners}, by estimate.")
        if not len(alignment):
            notes.append(f"Either that is wrong, or the evidence is too weak to say which. {remedy}".strip())
    is_little = alignment.partners_at_least or not alignment.estimated_partners
    codes = [base_language(tag or "") for tag in alignment.languages]
    if is_little and len(set(codes) - {None}) == 2:
        notes.append(
            f"So would a dictionary of names, given to {option('dictionary')}. This makes one from Wikipedia's titles: "
            f"wikimatch fetch --title-pairs --langs {','.join(map(str, codes))} -o titles.tsv"
        )
    return notes


def _notes_on_moves(alignment: Alignment) -> list[str]:
    """Return which of the undecided pairs of the last round are no longer where they were, and why."""
    notes = []
    if alignment.moved:
        notes.append(
            f"Moved since the last round, and no longer reported: {counted(len(alignment.moved), 'undecided pair')}."
        )
        notes += [f"  {pair.left} and {pair.right}: {pair.moved}" for pair in alignment.moved[:_LISTED_GROUPS]]
        if len(alignment.moved) > _LISTED_GROUPS:
            notes.append(f"  The page of {option('review')} has them all.")
    if alignment.n_suggestions_displaced:
        gone = counted(alignment.n_suggestions_displaced, "suggestion")
        notes.append(f"Dropped {gone} of the last round, whose documents are now in other pairs.")
    return notes


def grouping_notes(grouping: Grouping, precision: float) -> list[str]:
    """Return what became of each language's documents, and the cause if a language has none in a group."""
    reasons = {NO_PARTNER: "with no partner found", COPY: "left out as copies"}
    reasons |= {reason: f"left out {phrase}" for reason, phrase in _LEFT_OUT.items()}
    counts = Counter((row.side, row.reason) for row in grouping.unpaired)
    n_grouped = Counter(lang for group in grouping for lang in group.ids)
    notes = []
    for lang in grouping.langs:
        rest = "".join(f", {counts[lang, key]:,} {phrase}" for key, phrase in reasons.items() if counts[lang, key])
        notes.append(
            f"{lang}: {n_grouped[lang]:,} of {counted(len(grouping.documents[lang]), 'document')} in groups{rest}."
        )
    if elsewhere := Counter(row.detail for row in grouping.unpaired if not row.side):
        notes.append(f"Left out, as in other languages: {elsewhere.total():,} ({_some(sorted(elsewhere))}).")
    if ungrouped := [lang for lang in grouping.langs if not n_grouped[lang] and counts[lang, NO_PARTNER]]:
        notes.append(
            f"No pair stands out from chance in {', '.join(ungrouped)}. Either few documents have a partner, or the "
            f"evidence is too weak. A dictionary would help: give it to {option('dictionary')}."
        )
    without_source = sum(grouping.source not in group.ids for group in grouping)
    summary = f"{counted(len(grouping), 'group')} at precision {precision:g}, with {grouping.source} as the source."
    return [*notes, summary + f" Groups with no {grouping.source} document: {without_source:,}." * bool(without_source)]


def sentence_notes(alignment: Alignment) -> list[str]:
    """Return what became of each side's sentences, and the cause if hardly any were paired."""
    counts = {status: [0, 0] for status in STATUSES}
    for row in alignment.sentence_rows:
        counts[row.status][0] += len(row.left_sentences)
        counts[row.status][1] += len(row.right_sentences)
    totals = [sum(of_status[side] for of_status in counts.values()) for side in (0, 1)]
    about_corrections = correction_notes(alignment.corrected_sentences)
    if not any(totals):
        return ["There are no sentences to align, since no documents were paired.", *about_corrections]
    if not any(counts[DROPPED]):
        del counts[DROPPED]
    listed = ", ".join(f"{left:,} and {right:,} {status}" for status, (left, right) in counts.items())
    notes = [f"Of {totals[0]:,} left and {totals[1]:,} right sentences: {listed}.", *about_corrections]
    if alignment.sentence_source.single_pair:
        if not len(alignment) and not any(counts[PAIRED]):
            notes.append("The two documents seem to be no translation of each other, so no sentences are paired.")
    elif all(2 * (counts[DOUBTFUL][side] + counts[ALONE][side]) > totals[side] for side in (0, 1)):
        notes.append("Most of the paired documents seem to be no translation: their sentences have no counterpart.")
    return notes


def _some(ids: Sequence[Any]) -> str:
    return ", ".join(map(str, ids[:_LISTED])) + (f" and {len(ids) - _LISTED:,} more" if len(ids) > _LISTED else "")
