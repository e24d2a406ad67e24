import pytest

from wikimatch.sentences.figures import figures_disagree
from wikimatch.sentences.passages import Judge, PagePair, is_prose
from wikimatch.sentences.rows import SentencePair
from wikimatch.sentences.word_links import WordLinks

NOUNS = {"beans": "haricots", "seeds": "graines", "leaves": "feuilles", "roots": "racines"}
VERBS = {"Dry": "Séchez", "Wash": "Lavez", "Count": "Comptez", "Cut": "Coupez"}
ADVERBS = {"slowly": "lentement", "today": "aujourdhui", "outside": "dehors", "often": "souvent"}
# Each word stands in two pairs of sentences, with nothing but its translation.
PAIRS = [(word + mark, mot + mark) for word, mot in (NOUNS | VERBS | ADVERBS).items() for mark in ".!"]
JUDGE = Judge("en", "fr", *WordLinks.both_ways(PAIRS), length_ratio=1.4)


def kinds(*rows):
    """Return the passages of a page whose rows are given as source sentences, translated sentences and a status."""
    source, translation, aligned = [], [], []
    for left, right, status in rows:
        positions = [
            tuple(range(len(side), len(side) + len(run))) for side, run in ((source, left), (translation, right))
        ]
        score = 0.9 if status == "paired" else 0.0
        aligned.append(SentencePair("en", "fr", " ".join(left), " ".join(right), score, *positions, status))
        source += left
        translation += right
    return [(p.kind, p.source_text, p.text) for p in JUDGE.passages(PagePair(source, translation), aligned)]


DRY, SECHEZ = "Dry beans slowly.", "Séchez haricots lentement."
WASH, LAVEZ = "Wash roots today.", "Lavez racines aujourdhui."
CUT, COUPEZ = "Cut leaves often.", "Coupez feuilles souvent."


def test_an_added_sentence_is_not_excused_by_an_unrelated_deleted_one():
    assert kinds(([WASH], [], "alone"), ([DRY], [SECHEZ], "paired"), ([], [COUPEZ], "alone")) == [
        ("no translation", WASH, ""),
        ("translated", DRY, SECHEZ),
        ("source gone", "", COUPEZ),
    ]


def test_a_sentence_that_moved_is_not_flagged():
    rows = ([WASH], [], "alone"), ([DRY], [SECHEZ], "paired"), ([CUT], [COUPEZ], "paired"), ([], [LAVEZ], "alone")
    assert kinds(*rows)[0] == ("unchecked", WASH, LAVEZ)


def test_a_sentence_that_its_neighbours_translation_covers_is_not_flagged():
    assert kinds(([DRY], [f"{SECHEZ[:-1]} et {LAVEZ}"], "paired"), ([WASH], [], "alone"))[1] == ("unchecked", WASH, "")


def test_a_sentence_that_a_free_translation_has_room_for_is_not_flagged():
    free = "Séchez haricots lentement, et nettoyez vos légumes."
    assert kinds(([DRY], [free], "paired"), ([WASH], [], "alone"))[1] == ("unchecked", WASH, "")
    assert kinds(([DRY, WASH], [free], "paired")) == [("translated", f"{DRY} {WASH}", free)]


def test_an_added_sentence_that_was_joined_to_its_neighbour_is_split_off():
    assert kinds(([DRY, WASH], [SECHEZ], "paired")) == [("translated", DRY, SECHEZ), ("no translation", WASH, "")]
    assert [kind for kind, *_ in kinds(([DRY, WASH], [f"{SECHEZ[:-1]} et {LAVEZ}"], "paired"))] == ["translated"]


def test_a_doubtful_pair_conflicts_only_if_its_words_agree():
    source = ["Dry 14 beans slowly."]
    assert kinds((source, ["Séchez 10 haricots lentement."], "doubtful"))[0][0] == "conflict"
    assert kinds((source, ["Lavez 10 racines aujourdhui."], "doubtful"))[0][0] == "unchecked"


def test_a_conflict_is_withdrawn_if_the_right_numbers_stand_in_another_unsure_translation():
    mispaired = ["=ODD(1) returns 1."], ["=PAIR(2) renvoie 2."], "out of date"
    assert kinds(mispaired)[0][0] == "conflict"
    assert kinds(mispaired, ([DRY], [SECHEZ], "paired"), ([], ["=IMPAIR(1) renvoie 1."], "alone"))[0][0] == "unchecked"


def test_a_heading_is_flagged_only_with_its_section():
    heading = ["Harvest"], [], "alone"
    assert kinds(heading, ([DRY], [SECHEZ], "paired"))[0][0] == "unchecked"
    assert kinds(heading, ([WASH], [], "alone"))[0][0] == "no translation"


@pytest.mark.parametrize(
    ("text", "kind"),
    [
        ("Leave the last pods to dry on the plant.", "no translation"),
        ("Marmande", "translated"),
        ("1.5", "translated"),
        ("sow(variety: str, depth: int = 2)", "translated"),
        ("Il pleure dans mon cœur comme il pleut sur la ville.", "translated"),
    ],
)
def test_text_that_both_pages_have_is_flagged_only_if_it_is_prose_in_the_source_language(text, kind):
    assert kinds(([text], [text], "untranslated")) == [(kind, text, text)]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Bring gloves.", True),
        ("種を乾かしてください。", True),
        ("بذرها را خشک کنید.", True),
        ("Ada Lovelace", False),
        ("/usr/share/doc", False),
        ("=SUM(A1:A3)", False),
    ],
)
def test_prose_in_any_script(text, expected):
    assert is_prose(text) == expected


@pytest.mark.parametrize(
    ("english", "other", "lang", "expected"),
    [
        ("It makes a 1:6 copy.", "Il crée une copie 1:1.", "fr", True),
        ("Use 1, 2 and 4 for three results.", "Utilisez 1, 2 et 3 pour trois résultats.", "fr", True),
        ("It costs 1.5 million.", "Il coûte 1,5 milliard.", "fr", True),
        ("It costs 8,000.00 euros.", "Il coûte 8\u00a0000,00 euros.", "fr", False),
        ("Choose 1, 2 or 4.", "Choisissez 1,2 ou 4.", "fr", False),
        ("Bring 3 bags at 2 pm.", "Apportez 3 sacs à 14 h.", "fr", False),
        ("Take two bags for 3 days.", "Prenez 2 sacs pour trois jours.", "fr", False),
        ("In 2020 it had 5 members.", "در سال ۱۳۹۹ این گروه ۵ عضو داشت.", "fa", False),
    ],
)
def test_figures_that_need_correcting(english, other, lang, expected):
    assert figures_disagree(english, other, "en", lang) == expected
