"""The paired texts, as sentence aligners read them."""

import csv
import shutil
import textwrap
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st
from nltk.translate.gale_church import align_texts

from wikimatch.sentences.splitting import in_sentences

EXAMPLES = Path(__file__).parents[2] / "examples"


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("One here. Two here.\r\n\r\n\r\nThree.", "One here.\nTwo here.\n\nThree.\n"),
        ("A title\nOne here. Two.\nThree.", "A title\n\nOne here.\nTwo.\n\nThree.\n"),
        (
            "This text was wrapped by an editor at some width or\nother. It goes on.\n\nThe end.\n",
            "This text was wrapped by an editor at some width or other.\nIt goes on.\n\nThe end.\n",
        ),
        ("4.4. Crop\n\nFigure 14.3. The tool", "4.4. Crop\n\nFigure 14.3. The tool\n"),
        ("Il a vu M. Dupont. Il part.", "Il a vu M. Dupont.\nIl part.\n"),
        ("این یک جمله است. آیا دومی است؟ بله.", "این یک جمله است.\nآیا دومی است؟\nبله.\n"),
    ],
)
def test_sentences_and_paragraphs(text, expected):
    assert in_sentences(text, "en") == expected


@given(st.text('aB .?«»"(\n\r\t\u2028\u200cی؟', max_size=60), st.sampled_from(["en", "fr", "fa", "left"]))
def test_the_export_loses_nothing_but_spacing(text, lang):
    assert "".join(in_sentences(text, lang).split()) == "".join(text.split())


@pytest.mark.parametrize("width", [35, 40, 72, 130])
def test_wrapped_text_exports_like_plain_text(width):
    paragraphs = [" ".join(path.read_text(encoding="utf-8").split()) for path in sorted(EXAMPLES.glob("english/*"))]
    paragraphs = [" ".join(paragraphs[:9]), " ".join(paragraphs[9:]), "https://example.org/" + "a" * 150]
    wrapped = [textwrap.fill(each, width, break_long_words=False) for each in paragraphs]
    assert in_sentences("\n\n".join(wrapped), "en") == in_sentences("\n".join(paragraphs), "en")


@pytest.fixture
def export(wikimatch):
    shutil.copytree(EXAMPLES, "examples")
    return ["align", "examples/english", "examples/french", "--langs", "en,fr", "--export"]


def test_a_sentence_aligner_reads_the_export(wikimatch, export):
    for folder, more in (("english", "It is long. Ships use it."), ("french", "Il est long. Des navires y passent.")):
        [path] = Path("examples", folder).glob("*danube*")
        path.write_text(path.read_text(encoding="utf-8") + f"\n{more}\n", encoding="utf-8")
    wikimatch(*export, "out")
    with Path("out/pairs.csv").open(encoding="utf-8-sig") as stream:
        [row] = [row for row in csv.DictReader(stream) if row["left"] == "danube"]
    texts = [Path("out", row[side]).read_text(encoding="utf-8") for side in ("left_file", "right_file")]
    lengths = [[list(map(len, paragraph.splitlines())) for paragraph in text.split("\n\n")] for text in texts]
    assert align_texts(*lengths) == [[(0, 0)], [(0, 0), (1, 1)]]


def test_the_export_replaces_only_an_earlier_one(wikimatch, export):
    wikimatch(*export, "out")
    assert "earlier export" in wikimatch.error(*export, "out")
    wikimatch(*export, "out", "--force", "--precision", 0.998)
    assert len(list(Path("out/en").iterdir())) == Path("out/pairs.csv").read_text(encoding="utf-8").count("\n") - 1
    Path("out/aligned").mkdir()
    Path("out/aligned/000001.txt").write_text("Mine.")
    assert "other files" in wikimatch.error(*export, "out", "--force")
    assert "mixed up" in wikimatch.error(*export, "examples/english/out")
    assert sorted(path.name for path in Path().iterdir()) == ["examples", "out"]
