"""From two documents to their sentence pairs: the cases of shared/cases/sentences, and what they stand for."""

import csv
import json
import lzma
from collections import Counter
from pathlib import Path
from random import Random

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from openpyxl import load_workbook
from translate.storage.tmx import tmxfile

from benchmarks.sentences import Gold, figures
from tests.corpus.test_inputs import save
from tests.samples import running_text, shared_case
from wikimatch import Matcher, reading_as
from wikimatch.sentences.rows import Bitext
from wikimatch.sentences.splitting import sentences_by_paragraph

HANDBOOK = running_text("handbook-en-fr-fa", ["en", "fr"])
LEADS = running_text("wiki-leads-en-fr", ["en", "fr"])


def case(name, suffix="txt"):
    folder = shared_case(f"sentences/{name}")
    nested = sorted(folder.glob(f"*/a.{suffix}"))
    return nested or sorted(folder.glob(f"*.{suffix}"))


def texts_of(rows):
    return [(row.left_text, row.right_text) for row in rows]


def rows_of(name, **options):
    return Matcher().align(*case(name, **options)).sentence_pairs()


def numbered_book(n_sentences):
    """Sentences whose translation is certain, since each has a number of its own."""
    random = Random(0)
    things = [("horses", "chevaux"), ("books", "livres"), ("chairs", "chaises"), ("red apples", "pommes rouges")]
    chosen = [(number, *random.choice(things)) for number in random.sample(range(10_000, 99_999), n_sentences)]
    return [f"He sold {n} {thing}." for n, thing, _ in chosen], [f"Il a vendu {n} {thing}." for n, _, thing in chosen]


def test_two_files_are_a_pair_without_any_decision(wikimatch):
    output = wikimatch("align", *case("two-files"), "--sentences", "m.tmx")
    assert len(tmxfile.parsefile("m.tmx").units) == 7
    assert "7 and 7 paired" in output.err
    assert "no translation" not in output.err
    assert len(output.out.splitlines()) == 2
    assert '<tu>\n      <prop type="x-score">' in Path("m.tmx").read_text(encoding="utf-8")
    assert tmxfile.parsefile("m.tmx").units[0].xmlelement.find("prop[@type='x-document']").text == "rules.en"


def test_two_files_that_are_no_translation_are_called_so(wikimatch):
    save(Path("a.txt"), HANDBOOK[0][3])
    save(Path("b.txt"), HANDBOOK[1][40])
    output = wikimatch("align", "a.txt", "b.txt", "--sentences", "m.tmx")
    assert "no translation of each other" in output.err
    assert not tmxfile.parsefile("m.tmx").units


def test_a_short_story_in_another_script():
    rows = rows_of("other-script")
    assert len(rows) == 12
    assert texts_of(rows)[2] == (
        "The yard was full of puddles. A hen stood in the largest of them.",
        "院子里满是水坑，一只母鸡站在最大的那个里头。",
    )


def test_a_long_text_of_which_only_a_part_was_translated():
    rows = rows_of("long-partial")
    assert len(rows) == 2400
    assert all(left.split()[-2] == right.split()[-2] for left, right in texts_of(rows))


def test_missing_and_moved_chapters():
    english, french = numbered_book(3000)
    chapters = [french[start : start + 300] for start in range(0, 3000, 300)]
    shuffled = [sentence for number in (0, 7, 2, 3, 9, 8, 1) for sentence in chapters[number]]
    rows = Matcher().align("\n".join(english), "\n".join(shuffled), langs="en,fr").sentence_pairs()
    assert len(rows) == 2100
    assert set(texts_of(rows)) <= set(zip(english, french, strict=True))


def test_a_table_that_each_language_sorts_its_own_way_gives_no_wrong_row():
    english = "Apple Beetroot Blackberry Cabbage Carrot Cherry Chestnut Cucumber Garlic Grape Hazelnut Leek"
    french = "Pomme Betterave Mûre Chou Carotte Cerise Châtaigne Concombre Ail Raisin Noisette Poireau"
    found = texts_of(rows_of("sorted-table", suffix="html"))
    assert {pair for pair in found if " " not in pair[0]} <= set(zip(english.split(), french.split(), strict=True))
    assert sum(" " in left for left, _ in found) == 2


def test_a_pair_with_other_figures_is_out_of_date(wikimatch):
    wikimatch("align", *case("other-figures"), "--sentences", "all.jsonl", "--all-sentences", "--moses", "clean")
    rows = list(map(json.loads, Path("all.jsonl").read_text(encoding="utf-8").splitlines()))
    assert [row["status"] for row in rows] == ["paired", "out of date", "paired"]
    assert [row["right_sentences"] for row in rows] == [[0], [1], [2]]
    assert "euros" not in Path("clean.en").read_text(encoding="utf-8")
    assert len(Path("clean.fr").read_text(encoding="utf-8").splitlines()) == 2


@pytest.mark.parametrize("template", ["{}", "<meta charset=utf-8><p>{}</p>"])
def test_no_break_spaces_stay(tmp_path, template):
    suffix = "txt" if template == "{}" else "html"
    for path in case("no-break-spaces"):
        paragraphs = path.read_text(encoding="utf-8").split("\n\n")
        save(tmp_path / f"{path.parent.name}.{suffix}", "\n\n".join(map(template.format, paragraphs)))
    rows = Matcher().align(tmp_path / f"en.{suffix}", tmp_path / f"fr.{suffix}").sentence_pairs()
    assert [row.right_text for row in rows[1:3]] == [
        "Attention\xa0: le prix est de 1\u202f200\xa0€.",
        "Voulez-vous continuer\u202f?",
    ]


def test_every_format_has_the_text_as_it_was_typed(wikimatch):
    typed = case("written-text")[0].read_text(encoding="utf-8").split("\n\n")
    for name in ("m.tsv", "m.xlsx", "m.tmx"):
        wikimatch("align", *case("written-text"), "--sentences", name, "--moses", "m", "--force")
    assert Path("m.en").read_text(encoding="utf-8").splitlines() == typed
    assert [unit.source for unit in tmxfile.parsefile("m.tmx").units] == typed
    cells = [row[2] for row in load_workbook("m.xlsx").active.iter_rows(min_row=2)]
    assert [cell.value for cell in cells] == typed
    assert {cell.data_type for cell in cells} == {"s"}
    with Path("m.tsv").open(encoding="utf-8", newline="") as stream:
        in_table = [row["left_text"] for row in csv.DictReader(stream, delimiter="\t")]
    assert in_table == [f"'{text}" if text.startswith("-") else text for text in typed]


def test_moses_files_replace_nothing_unasked(wikimatch):
    save(Path("m.fr"), "Mine.")
    assert "m.fr already exists" in wikimatch.error("align", *case("list-lines"), "--langs", "en,fr", "--moses", "m")
    assert sorted(path.name for path in Path().iterdir()) == ["m.fr"]
    assert "--sentences" in wikimatch.error("align", *case("list-lines"), "--all-sentences")


def test_the_lines_of_a_list_and_wrapped_japanese():
    assert len(rows_of("list-lines")) == 4
    japanese = [row.right_text for row in rows_of("wrapped-japanese")]
    assert japanese == [
        f"{text}。" for text in "".join(case("wrapped-japanese")[1].read_text("utf-8").split()).split("。")[:-1]
    ]


def test_lines_that_are_sentences_are_neither_split_nor_joined(tmp_path):
    english = ["id,text", "It rains. We stay in", "and read 12 books.", "Then 3 of us leave for Oslo."]
    french = ["id,texte", "Il pleut. Nous restons", "et lisons 12 livres.", "Puis 3 d'entre nous partent pour Oslo."]
    save(tmp_path / "corpus.en", "\r\n".join(english))
    save(tmp_path / "corpus.fr", "\n".join(french))
    with reading_as(lines="sentences"):
        alignment = Matcher().align(tmp_path / "corpus.en", tmp_path / "corpus.fr", langs="en,fr")
    assert texts_of(alignment.sentence_pairs(all_sentences=True)) == list(zip(english, french, strict=True))


def test_every_sentence_of_both_sides_is_in_exactly_one_row():
    sides = [*HANDBOOK[0][:25], HANDBOOK[0][0]], [*HANDBOOK[1][5:30], HANDBOOK[0][31]]
    rows = Matcher(notify=lambda message: None).align(*sides, langs="en,fr").sentence_pairs(all_sentences=True)
    for side, lang in enumerate(("en", "fr")):
        found = Counter((row[side], position) for row in rows for position in row[5 + side])
        counts = [sum(map(len, sentences_by_paragraph(text, lang))) for text in sides[side]]
        assert found == Counter((document, position) for document, n in enumerate(counts) for position in range(n))
    assert {row.status for row in rows} >= {"paired", "repeated", "alone"}
    assert all(len(row.left_sentences + row.right_sentences) == 1 for row in rows if row.status == "alone")


def test_a_score_has_the_doubt_about_its_documents():
    bitext = Bitext.of([side[:5] for side in HANDBOOK], ["en", "fr"])
    ids = [(number, number) for number in range(5)]
    sure, unsure = bitext.rows(ids, [1] * 5), bitext.rows(ids, [0.8] * 5)
    assert [row.score for row in unsure] == pytest.approx([0.8 * row.score for row in sure])
    assert max(row.score for row in sure) > 0.95


def test_leads_that_were_written_independently_give_few_rows():
    alignment = Matcher().align(LEADS[0][:150], LEADS[1][:150], langs="en,fr")
    n_sentences = sum(len(row.left_sentences) for row in alignment.sentence_rows)
    assert len(alignment.sentence_pairs()) < 0.1 * n_sentences


def test_accuracy_and_scores_against_gold():
    with lzma.open(
        Path(__file__).parents[1] / "texts" / "align-parice-en-is.jsonl.xz", "rt", encoding="utf-8"
    ) as lines:
        records = list(map(json.loads, lines))
    pairs = [Gold(("en", "is"), (r["src"], r["tgt"]), [(tuple(a), tuple(b)) for a, b in r["gold"]]) for r in records]
    sides = [{str(number): "\n".join(pair.sides[side]) for number, pair in enumerate(pairs)} for side in (0, 1)]
    with reading_as(lines="sentences"):
        rows = Matcher().align(*sides, langs="en,is").sentence_pairs(all_sentences=True)
    f1, _, overlap, exact, mean_score = figures(pairs, [row._asdict() for row in rows]).split(" | ")
    assert float(f1) >= 0.93
    assert float(overlap) >= 0.98
    assert float(mean_score) == pytest.approx(float(exact), abs=0.04)


@settings(max_examples=40)
@given(*[st.lists(st.text('ab1 .\n?é東。"\x00\xa0', max_size=60), min_size=2, max_size=2)] * 2, st.booleans())
def test_the_rows_hold_every_character_of_any_documents_once(left, right, is_split):
    rows = Bitext.of([left, right], ["en", "ja"], is_split=is_split).rows([(0, 0), (1, 1)], [1, 1])
    assert all(0 <= row.score <= 1 for row in rows)
    for side, texts in enumerate((left, right)):
        for number, text in enumerate(texts):
            in_order = sorted((row[5 + side], row[2 + side]) for row in rows if row.left == number)
            assert "".join("".join(part for _, part in in_order).split()) == "".join(text.replace("\0", "").split())
