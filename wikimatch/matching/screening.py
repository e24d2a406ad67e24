"""What `align` leaves out of two collections of text before it compares them."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from wikimatch.corpus.language_tags import base_language
from wikimatch.corpus.sites import screened, without_boilerplate
from wikimatch.features.text import TextCondition
from wikimatch.matching.sides import DocumentSet
from wikimatch.runtime.errors import InputError, option
from wikimatch.runtime.progress import Notify, warner
from wikimatch.words.identification import is_known, languages_of_sample, usual_language
from wikimatch.words.layout import layouts

_SAMPLED, _LEAST_SHARE = 200, 0.1


def screened_sides(sides: Sequence[DocumentSet], labels: Sequence[str], notify: Notify) -> list[DocumentSet]:
    """Without boilerplate, and with the untranslated and foreign documents marked as unusable."""
    documents = [without_boilerplate(side.documents) for side in sides]
    langs, found = _languages(sides, labels, notify), []
    for side, lang, own, verdicts in zip(sides, langs, documents, screened(documents, langs), strict=True):
        condition = side.condition
        if any(verdict.evidence != each.text for verdict, each in zip(verdicts, side.documents, strict=True)):
            evidence = [replace(each, text=verdict.evidence) for each, verdict in zip(own, verdicts, strict=True)]
            # An untranslated paragraph still has its place among the others.
            condition = TextCondition.of(condition.name, evidence, titles=condition.titles is not None)
            condition = replace(condition, layouts=layouts([each.text or "" for each in own]))
        reasons = {side.ids[at]: (each.reason, each.language) for at, each in enumerate(verdicts) if each.reason}
        usable = side.usable & np.array([not each.reason for each in verdicts], bool) & (condition.bags.lengths > 0)
        found.append(replace(side, documents=own, condition=condition, usable=usable, reasons=reasons, language=lang))
    return found


def _languages(sides: Sequence[DocumentSet], labels: Sequence[str], notify: Notify) -> list[str | None]:
    """Each side's language as the identifier calls it. A label counts unless the documents are plainly in a third."""
    samples = [languages_of_sample(side.condition.bags, _SAMPLED) for side in sides]
    stated = [code if is_known(code := base_language(label)) else None for label in labels]
    usual = list(map(usual_language, samples))
    langs = [own if own and most in (None, *stated) else most for own, most in zip(stated, usual, strict=True)]
    if all(stated) and usual == stated[::-1] != stated:
        raise InputError(f"The sides are swapped: the first is in {usual[0]}, and {option('langs')} says {labels[0]}.")
    for label, code, lang in zip(labels, stated, langs, strict=True):
        if code and lang != code:
            warner(notify)(f"The documents that are called {label} seem to be in {lang}. Check {option('langs')}.")
    for k, (own, other) in enumerate((samples, samples[::-1])):
        if not stated[k] and not base_language(labels[k]) and langs[k] in (None, langs[1 - k]):
            # Most of a translated side may be untranslated. Its own language is then the one that the other lacks.
            rest = (
                own - other if langs[1 - k] is None else type(own)({a: n for a, n in own.items() if a != langs[1 - k]})
            )
            lang = usual_language(rest)
            if lang and own[lang] >= _LEAST_SHARE * own.total() and other[lang] < _LEAST_SHARE * own[lang]:
                langs[k] = lang
    return langs
