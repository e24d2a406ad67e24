"""Numbers, dates and versions that conflict, and those that are only written differently."""

import pytest
from babel.numbers import format_decimal
from hypothesis import given
from hypothesis import strategies as st

from wikimatch.sentences.figures import figures_conflict

CONFLICTS = [
    ("fr", "Pay within 30 days.", "Payez sous 14 jours."),
    ("fr", "Pay within 30 days.", "Payez sous 3 jours."),
    ("fr", "Pay within 30 days.", "Payez sous quatorze jours."),
    ("fr", "Pay within twenty-one days.", "Payez sous 20 jours ou 2 mois."),
    ("fr", "It costs 1.5 euros.", "Cela coûte 15 euros."),
    ("fr", "It is due on 1 March.", "À payer le 1er avril."),
    ("fr", "It appears in May.", "Elle paraît en juin."),
    ("fr", "It needs Python 3.1.", "Il faut Python 3.10."),
    ("fr", "It needs version 2.1.", "Il faut la version 1.2."),
    ("de", "Use release 7.4.2.", "Nutzen Sie Version 7.4.3."),
    ("de", "Rooms 3 and 12 are open.", "Die Räume 3 und 24 sind offen."),
    ("fa", "Pay within 30 days.", "ظرف ۱۴ روز بپردازید."),
    ("fa", "It opened in 2024.", "در سال ۱۳۹۰ باز شد."),
    ("ja", "Wait for 5 minutes.", "１０分間待ちます。"),
    ("fr", "Take 0.5 mg.", "Prenez 5 mg."),
    ("fr", "It costs 5 million.", "Cela coûte 50 millions."),
    ("fr", "It costs 2 million.", "Cela coûte 2 milliards."),
    ("ja", "It is due on 1 March 2024.", "期限は2024年4月1日です。"),
    ("fr", "It is due on 3 May 2024.", "À payer le 5 mars 2024."),
    ("th", "It opened on 5 June 2023.", "เปิดวันที่ 20 มิถุนายน 2566"),
    ("fa", "Stamp it within 30 days.", "ظرف ۱۴ روز آن را مهر بزنید."),
    ("fr", "It opens at 9:00.", "Il ouvre à 9 h 30."),
    ("", "Wait for 5 minutes.", "Linda eddakiika 10."),
]
AGREEMENTS = [
    ("fr", "It costs €1,200.50.", "Cela coûte 1\u202f200,5\xa0€."),
    ("de", "It has 1,200,000 parts of 3.5 mm.", "Es hat 1.200.000 Teile von 3,5 mm."),
    ("hi", "It costs 1,200,000.", "इसकी कीमत १२,००,००० है।"),
    ("fr", "Send two files of 10 MB.", "Envoyez 2 fichiers de dix Mo."),
    ("ru", "Wait 30 days or two months.", "Ждите около тридцати дней или 2 месяца."),
    ("fr", "It has 250 pages.", "Il a deux cent cinquante pages."),
    ("fr", "Come on the 3rd day, at four.", "Venez le troisième jour, à 4 heures."),
    ("fr", "It closes at 9 pm.", "Il ferme à 21 h 00."),
    ("de", "It opens at 9:30.", "Es öffnet um 9.30 Uhr."),
    ("de", "It is due on March 1, 2024.", "Es ist am 01.03.2024 fällig."),
    ("ja", "It is due on March 1, 2024.", "期限は令和6年3月1日です。"),
    ("zh", "It has 1.5 million people.", "它有150万人。"),
    ("zh", "Take 3 of the twelve.", "从12个中取三个。"),
    ("fa", "It opened on 21 March 2024.", "در ۲ فروردین ۱۴۰۳ باز شد."),
    ("ar", "It opened in 2024.", "افتتح عام ١٤٤٥."),
    ("th", "It opened in 2024.", "เปิดในปี 2567"),
    ("fr", "It was built in the 1990s.", "Il date des années 90."),
    ("fr", "You may also visit the planet Mars.", "Vous pouvez aussi visiter la planète Mars."),
    ("ja", "It has 125,000 people.", "人口は12万5000人です。"),
    ("ko", "It has 125,000 people.", "인구는 12만 5천 명이다."),
    ("fr", "It ran in 2019-20.", "Il a duré en 2019-2020."),
    ("fr", "It is due on 03/04/24.", "À payer le 4 mars 2024."),
    ("fr", "Add 1½ cups and 1/2 litre.", "Ajoutez 1,5 tasse et 0,5 litre."),
    ("de", "It costs 2 billion.", "Es kostet 2 Mrd."),
    ("fr", "See chapter 4.", "Voir le chapitre suivant."),
    ("fr", "You may come in June.", "Vous pouvez venir en juin."),
]


@pytest.mark.parametrize(("lang", "english", "other"), CONFLICTS)
def test_a_conflict_is_found_from_either_side(lang, english, other):
    assert figures_conflict(english, other, "en", lang)
    assert figures_conflict(other, english, lang, "en")


@pytest.mark.parametrize(("lang", "english", "other"), AGREEMENTS)
def test_another_way_to_write_a_figure_is_no_conflict(lang, english, other):
    assert not figures_conflict(english, other, "en", lang)
    assert not figures_conflict(other, english, lang, "en")


@given(st.decimals(0, 10**9, places=2), st.sampled_from(["fr", "de", "de_CH", "fa", "ar_EG", "hi", "bn", "ru", "ja"]))
def test_a_number_agrees_with_itself_in_any_locale_and_not_with_another(value, locale):
    written = format_decimal(value, locale=locale, numbering_system="default")
    lang = locale.replace("_", "-")
    assert not figures_conflict(format_decimal(value, locale="en"), written, "en", lang)
    assert figures_conflict(format_decimal(3 * value + 10_007, locale="en"), written, "en", lang)


@given(*[st.text("0123456789٣.,٫' :年maiy", max_size=40)] * 2)
def test_any_two_texts_get_the_same_answer_in_either_order(first, second):
    assert figures_conflict(first, second, "en", "fa") == figures_conflict(second, first, "fa", "en")
    assert not figures_conflict(first, first, "en", "en")
