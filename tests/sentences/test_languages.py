"""How the sides' language tags bear on splitting sentences, and on dropping the untranslated ones."""

import pytest

from tests.samples import running_text, sentence_pairs, shared_case
from wikimatch.sentences.splitting import sentences_by_paragraph

[ENGLISH] = running_text("handbook-en-fr-fa", ["en"])


def test_a_tag_with_a_region_is_split_by_the_rules_of_its_language():
    folder = shared_case("languages") / "german-region"
    names = sorted(path.name for path in (folder / "en").iterdir())
    ids = [(name, name) for name in names]
    texts = [[(folder / lang / name).read_text(encoding="utf-8") for name in names] for lang in ("en", "de")]
    with_region = sentence_pairs(ids, texts, ["en", "de-DE"])
    assert with_region == sentence_pairs(ids, texts, ["en", "de"])
    german = [pair.right_text for pair in with_region]
    assert len(german) == 12
    assert "Der Verein Borussia wurde am 9. Juni 1921 gegründet." in german
    assert not any(text.endswith(("zzgl.", "inkl.", "bzw.", "ca.")) for text in german)


@pytest.mark.parametrize("label", ["", "left"])
def test_a_label_that_names_no_language_gets_the_rules_for_english(label):
    assert sentences_by_paragraph("Dr. Lee came. She left.", label) == [["Dr. Lee came.", "She left."]]


def lightly_revised_pairs(langs):
    """Return the sentence pairs of English texts and of the same texts with one common word replaced."""
    originals = ENGLISH[:10]
    revised = [text.replace(" the ", " this ") for text in originals]
    return sentence_pairs([(number, number) for number in range(10)], [originals, revised], langs)


def test_rows_that_were_left_in_the_other_sides_language_are_dropped():
    assert len(lightly_revised_pairs(["en-GB", "fr-CA"])) < 0.1 * len(lightly_revised_pairs(["left", "right"]))


@pytest.mark.parametrize("langs", [["en-US", "en-GB"], ["en", "sco"], ["sco", "en"], ["en", ""]])
def test_no_row_is_dropped_if_the_identifier_cannot_tell_the_languages_apart(langs):
    pairs = lightly_revised_pairs(langs)
    assert pairs == lightly_revised_pairs(["left", "right"])
    assert len(pairs) > 20
