"""One rule for the end of a sentence serves layouts, wrapped text and PDF files, in every script."""

import pytest

from wikimatch.corpus.readers.pdf import Line, _paragraphs
from wikimatch.sentences.splitting import joined, sentences_by_paragraph
from wikimatch.words.layout import layouts
from wikimatch.words.sentence_ends import ends_sentence, first_sentences

# Latin, Urdu, Devanagari, Armenian, Ethiopic, Myanmar, Khmer, Ol Chiki and Chakma.
FULL_STOPS = [".", "۔", "।", "։", "።", "။", "។", "᱾", "\U00011141"]


@pytest.mark.parametrize("stop", FULL_STOPS)
def test_a_layout_is_the_same_with_the_full_stop_of_any_script(stop):
    text = "The first one. And then the second. Last"
    assert layouts([text.replace(".", stop)]).tolist() == layouts([text]).tolist()


@pytest.mark.parametrize("stop", FULL_STOPS)
def test_lines_that_end_sentences_are_not_taken_for_wrapped_text(stop):
    lines = [f"This line is a whole sentence about the {thing}" for thing in ("sea", "sky", "sun")]
    assert len(sentences_by_paragraph("\n".join(line + stop for line in lines), "")) == 3
    assert len(sentences_by_paragraph("\n".join(lines) + stop, "")) == 1


@pytest.mark.parametrize("stop", FULL_STOPS)
def test_a_slightly_short_line_of_a_pdf_ends_a_paragraph_only_after_a_full_stop(stop):
    def n_paragraphs(ending):
        first = Line("word " * 16 + "end" + ending, left=0, right=440, row=700, height=10)
        second = Line("word " * 20, left=0, right=500, row=688, height=10)
        return len(list(_paragraphs([[first, second]])))

    assert (n_paragraphs(stop), n_paragraphs("")) == (2, 1)


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ("« Oui ! »", True),
        ("„Ja.“", True),
        ("「はい。」", True),
        ("as follows:", True),
        ("(a) and", False),
        ("", False),
    ],
)
def test_a_sentence_may_end_inside_quotation_marks(line, expected):
    assert ends_sentence(line) == expected


def test_initials_decimals_and_emoji_end_no_sentence():
    text = "J. Doe paid 3.50 🙂 today. ３．５です。はい｡Bye"
    assert first_sentences(text, 9) == ["J. Doe paid 3.50 🙂 today", "３．５です", "はい", "Bye"]


def test_sentences_are_joined_without_spaces_only_where_the_script_has_none():
    assert joined(["はい。", "いいえ｡", "Yes.", "No."]) == "はい。いいえ｡Yes. No."
