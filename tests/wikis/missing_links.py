"""An English and a Persian wiki on the same subjects, from some of which the language links have been removed."""

import csv
from pathlib import Path

import numpy as np

CATEGORIES = {"en": "Iranian poets", "fa": "شاعران اهل ایران"}
LINKED, REMOVED = range(80), range(80, 104)
ALONE = {"en": range(104, 110), "fa": range(110, 114)}
# What Wikidata holds on the removed pairs. In the others, only the English article has an item.
ONLY_PERSIAN_ITEM, TWO_ITEMS, NO_ITEM, TWO_ITEMS_IN_CONFLICT = REMOVED[:4]
SAME_TITLE = "1984"
HOLDS_A_SECTION = "مجموعه"
_LETTERS = {"en": "bcdfghjklmnprtvw", "fa": "بپتجچخدرزسشغفقلم"}
_PERSIAN_DIGITS = str.maketrans("0123456789", "۰۱۲۳۴۵۶۷۸۹")


def title_of(number, lang):
    return f"Poet {number}" if lang == "en" else f"شاعر {number}".translate(_PERSIAN_DIGITS)


def id_of(number, lang):
    return f"{lang}:{title_of(number, lang)}"


def unlinked_ids(lang):
    odd_ones = [SAME_TITLE, HOLDS_A_SECTION] if lang == "fa" else [SAME_TITLE]
    return {id_of(number, lang) for number in (*REMOVED, *ALONE[lang])} | {f"{lang}:{title}" for title in odd_ones}


def _text(number, lang):
    """Each side has most of the subject's words, in its own script, and its dates."""
    subject = np.random.default_rng(number)
    concepts, years = subject.choice(300, size=30, replace=False), subject.integers(900, 2000, size=3)
    used = np.random.default_rng([number, lang == "en"]).choice(concepts, size=60)
    words = ["".join(_LETTERS[lang][int(digit, 16)] for digit in f"{concept:04x}") for concept in used]
    text = " ".join([*map(str, years), *words])
    return text if lang == "en" else text.translate(_PERSIAN_DIGITS)


def pages_by_lang():
    pages = {"en": {}, "fa": {}}
    en, fa = pages.values()
    for lang, other in (("en", "fa"), ("fa", "en")):
        for number in (*LINKED, *REMOVED, *ALONE[lang]):
            link = f"[[{other}:{title_of(number, other)}]]" if number in LINKED else ""
            pages[lang][title_of(number, lang)] = _text(number, lang) + link
        pages[lang][title_of(TWO_ITEMS_IN_CONFLICT, lang)] += f"[[de:Dichter ({lang})]]"
    en[title_of(TWO_ITEMS, "en")] += "[[de:Dichterin]]"

    en[SAME_TITLE], fa[SAME_TITLE] = "A novel by a [[Poet 90|poet]], and not by [[Poet 1|this one]].", "یک سال"
    en["Section"], fa[HOLDS_A_SECTION] = f"Part of one. [[fa:{HOLDS_A_SECTION}#بخش]]", "چند بخش دارد"
    en["Twin one"], en["Twin two"], fa["دوقلوها"] = "First. [[fa:دوقلوها]]", "Second. [[fa:دوقلوها]]", "هر دو"
    en["Dangling"] = "Leads nowhere. [[fa:ناموجود]]"
    en["Renamed"], fa["یک‌سویه"] = "Has no link back.", "پیوند دارد [[en:Old name]]"
    en["Mercury"], en["Boxed"] = "May mean: {{disambiguation}}", "{{Infobox|a=b}}"
    for lang, by_title in pages.items():
        for title in by_title:
            by_title[title] += f"\n[[Category:{CATEGORIES[lang]}]]"
    en["Old name"], en["Bard"] = "#REDIRECT [[Renamed]]", "#REDIRECT [[Poet 90]]"
    return pages


def items_by_lang():
    english = [number for number in (*LINKED, *REMOVED) if number not in (ONLY_PERSIAN_ITEM, NO_ITEM)]
    persian = {number: f"Q{100 + number}" for number in LINKED}
    persian |= {number: f"Q{1000 + number}" for number in (ONLY_PERSIAN_ITEM, TWO_ITEMS, TWO_ITEMS_IN_CONFLICT)}
    return {
        "en": {title_of(number, "en"): f"Q{100 + number}" for number in english},
        "fa": {title_of(number, "fa"): item for number, item in persian.items()},
    }


def write_decisions(path):
    """Those of a reviewer who knows the removed pairs."""
    with Path(path).open("w", encoding="utf-8-sig", newline="") as stream:
        rows = [(id_of(number, "en"), id_of(number, "fa"), "accepted") for number in REMOVED]
        csv.writer(stream).writerows([("left", "right", "decision"), *rows])
