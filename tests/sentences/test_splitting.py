"""Stray marks, lists, wrapped lines and scripts without spaces."""

import textwrap

import pytest

from wikimatch.sentences.splitting import sentences_by_paragraph


def sentences(text, lang="en"):
    return [sentence for paragraph in sentences_by_paragraph(text, lang) for sentence in paragraph]


@pytest.mark.parametrize(
    ("lang", "expected"),
    [
        ("en", ['The 5" disk is old.', "It broke.", 'We bought a 3" one.', "It works."]),
        ("en", ['He said "go home.', "We left.", 'She said "stay" to me.']),
        ("en", ["The '90s were fun.", "We danced.", "The dogs' bowls broke."]),
        ("en", ["A (stray one.", "Next.", "It is fine :) now."]),
        ("en", ["He said “Go. Now.”", "Then he left."]),
        ("en", ['"I am here. You are there," he said.', '"So what?"']),
        ("fr", ["Il dit « viens.", "Puis il part.", "Elle dit « non ».", "Fin."]),
        ("de", ["Es kostet 5 Euro zzgl. Porto.", "„Nein. Ja.“", "Gut."]),
    ],
)
def test_only_a_whole_quotation_holds_its_sentences_together(lang, expected):
    assert sentences(" ".join(expected), lang) == expected


def test_a_stray_mark_in_chinese():
    expected = ["他说：“好。走吧。”", "他说“啊。", "然后走了。", "再说“是”。"]
    assert sentences("".join(expected), "zh") == expected


def test_a_long_speech_is_cut_into_its_sentences():
    speech = [f"This is sentence number {number} of a speech that goes on and on." for number in range(8)]
    assert sentences(f"“{' '.join(speech)}” He sat down.") == [
        f"“{speech[0]}",
        *speech[1:-1],
        f"{speech[-1]}”",
        "He sat down.",
    ]


@pytest.mark.parametrize("bullet", ["- ", "* ", "• ", "{}. ", "({}) "])
def test_the_items_of_a_list_in_wrapped_text_stay_apart(bullet):
    opening = "Before you come to the garden for the first time in spring, please make sure that you bring:"
    things = ["two pairs of gardening gloves in a size that fits you well enough", "a can", "some string for the beans"]
    items = [bullet.format(number) + thing for number, thing in enumerate(things, start=1)]
    wrapped = "\n".join(textwrap.fill(part, 44) for part in [opening, *items])
    assert sentences(wrapped) == [opening, *items]


@pytest.mark.parametrize("width", [16, 23, 40])
def test_wrapped_chinese_is_joined_without_spaces(width):
    expected = [
        "花园每天早上七点开门，太阳下山时关门。",
        "会员可以自由使用入口小屋里的工具，但用完以后必须洗干净。",
    ] * 3
    assert sentences(textwrap.fill("".join(expected), width), "zh") == expected


def test_thai_is_cut_at_spaces_into_parts_of_a_usable_size():
    clauses = ["สวนเปิดเวลาเจ็ดโมงเช้า", "และปิดเมื่อพระอาทิตย์ตก", "สมาชิกสามารถใช้เครื่องมือในกระท่อมข้างทางเข้าได้"] * 6
    found = sentences(" ".join(clauses), "th")
    assert " ".join(found) == " ".join(clauses)
    assert all(30 < len(part) < 100 for part in found)


def test_khmer_is_cut_at_its_full_stop():
    assert sentences("សួនច្បារបើក។ សមាជិកអាចប្រើ។សូមស្រោច។", "km") == ["សួនច្បារបើក។", "សមាជិកអាចប្រើ។", "សូមស្រោច។"]


@pytest.mark.parametrize(
    "lines",
    [
        ["Remove the cover from the back of the device", "Insert two batteries into the compartment", "Close it again"],
        ["取下设备背面的电池盖并放在一边", "将两节电池按正确方向装入电池仓", "重新盖好电池盖并拧紧两颗螺丝钉"],
    ],
)
def test_the_lines_of_a_list_stay_apart_even_if_they_are_equally_long(lines):
    assert sentences("\n".join(lines)) == lines
