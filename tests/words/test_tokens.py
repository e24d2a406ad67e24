import unicodedata
from collections import Counter

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.samples import cases
from wikimatch import Document, load_corpus, tokenize
from wikimatch.features.options import ViewOptions
from wikimatch.features.text import TextCondition, word_counts
from wikimatch.features.views import text_view

texts = st.text(st.characters(max_codepoint=0x6FF)) | st.text("l’'œÉé 1۲\u200c\u064eكی東京のภาษา")


@pytest.mark.parametrize("case", cases("tokens.jsonl"))
def test_spellings(case):
    a, b = (tokenize(case[side], case["lang"]) for side in "ab")
    assert a
    assert (a == b) == case["same"]


@pytest.mark.parametrize(
    ("lang", "text", "expected"),
    [
        ("fr", "L’homme qu'elle aime, en 1914", "l homme qu elle aime en 1914"),
        ("en", "Acme™ well-known snake_case", "acme well known snake case"),
        ("fa", "کتاب‌ها، ۱۳۵۷", "کتابها 1357"),
        ("hi", "हिन्दी भाषा", "हिन्दी भाषा"),
        ("he", "שָׁלוֹם", "שלום"),
        ("tr", "İSTANBUL", "istanbul"),
        ("zh", "北京市2008年", "北 北京 京 京市 市 2008 年"),
        ("ja", "タワーTV", "タワ ワー tv"),
        ("th", "ที่นี่ดี", "ที่นี่ นี่ดี"),
    ],
)
def test_words(lang, text, expected):
    assert tokenize(text, lang) == expected.split()


def test_stems_are_an_option_and_the_default_for_english_features():
    assert tokenize("Running dogs", "en-GB", stem=True) == ["run", "dog"]
    assert tokenize("Running dogs", "xx", stem=True) == ["running", "dogs"]
    assert len(set(tokenize("كتاب كتابك كتابكم كتابي", "ar", stem=True))) == 1
    documents = [Document(text, "en", text) for text in ("dog", "cat", "dogs")]
    for stem, known in ((None, True), (False, False)):
        view = text_view(load_corpus(documents), "en", ViewOptions(stem=stem), TextCondition.of)
        text = view.condition(["dog", "cat", "dogs"])
        assert text.take([0, 1]).matchable(text.take([2])) == [known]


@given(texts)
def test_composition_does_not_matter(text):
    assert tokenize(unicodedata.normalize("NFD", text), "xx") == tokenize(text, "xx")


@given(texts)
def test_counts_stand_in_for_text(text):
    counts = Counter(tokenize(text, "xx"))
    assert word_counts(Document("a", "xx", counts=counts)) == counts


@given(texts, texts)
def test_a_space_keeps_texts_apart(first, second):
    assert tokenize(f"{first} {second}", "xx") == tokenize(first, "xx") + tokenize(second, "xx")
