"""The comparison with a memory, which must not depend on how well the aligner copes with the changed page."""

from hypothesis import given
from hypothesis import strategies as st

from wikimatch.sentences.changes import compared_with_history
from wikimatch.sentences.memory import History, Record, fingerprint
from wikimatch.sentences.passages import FLAGS, PagePair

OLD = [
    "Beans need warm soil.",
    "Water them every evening.",
    "The library opens on Saturday.",
    "Put dry seeds in an envelope.",
    "Compost smells of the forest.",
    "Slugs come out after rain.",
    "Nobody pays for membership.",
    "Label each jar clearly.",
    "Frost kills young tomatoes.",
]
TRANSLATIONS = [f"Voici la traduction numéro {number}." for number in range(len(OLD))]
ADDED = "Why not bring 12 friends with you to the spring exchange in April?"


def history_of(records, source_sentences):
    history = History(whole_pages={"page": set(map(fingerprint, source_sentences))})
    for record in records:
        history.add(record)
    return history


def first_history():
    pairs = zip(OLD, TRANSLATIONS, strict=True)
    return history_of([Record("page", "translated", source, fingerprint(text)) for source, text in pairs], OLD)


def aligned(page, shapes):
    """Return passages of these shapes, whatever their sentences say, and then of one sentence a side."""
    passages = []
    source_positions, positions = list(range(len(page.source_sentences))), list(range(len(page.sentences)))
    shapes = iter(shapes)
    while source_positions or positions:
        n_source, n_translated = next(shapes, (1, 1))
        source_run, run = source_positions[:n_source], positions[:n_translated]
        del source_positions[:n_source], positions[:n_translated]
        if source_run or run:
            passages.append(page.passage("translated" if source_run and run else "unchecked", source_run, run))
    return passages


def flags(passages):
    return {(p.kind, p.source_text, p.text, p.old_source_text) for p in passages if p.kind in FLAGS}


SHAPES = st.lists(st.sampled_from([(1, 1), (1, 0), (0, 1), (2, 1), (1, 2)]), max_size=10)
EDITS = st.dictionaries(st.sampled_from([0, 3, 5, 8]), st.sampled_from(["reword", "delete", "add"]))


@given(EDITS, SHAPES, SHAPES)
def test_just_the_edits_are_flagged_however_the_page_is_aligned_and_again_a_month_later(edits, shapes, later_shapes):
    source, expected = [], set()
    for position, (sentence, translation) in enumerate(zip(OLD, TRANSLATIONS, strict=True)):
        edit = edits.get(position)
        if edit == "reword":
            source.append(f"Often {sentence}")
            expected.add(("source changed", source[-1], translation, sentence))
        elif edit == "delete":
            expected.add(("source gone", "", translation, sentence))
        else:
            source.append(sentence)
        if edit == "add":
            source.append(f"{ADDED} ({position})")
            expected.add(("no translation", source[-1], "", ""))
    page = PagePair(source, TRANSLATIONS)
    passages = compared_with_history(page, aligned(page, shapes), first_history(), "page")
    assert flags(passages) == expected
    assert [position for passage in passages for position in passage.source_sentences] == list(range(len(source)))
    assert sorted(position for passage in passages for position in passage.sentences) == list(range(len(OLD)))

    records = [Record("page", p.kind, p.source_text, fingerprint(p.text), p.old_source_text) for p in passages]
    later = compared_with_history(page, aligned(page, later_shapes), history_of(records, source), "page")
    assert flags(later) == expected


def test_a_sentence_that_was_written_anew_is_put_beside_the_translation_in_its_place():
    page = PagePair([OLD[0], ADDED, *OLD[2:]], TRANSLATIONS)
    passages = compared_with_history(page, aligned(page, [(1, 1), (1, 0), (0, 1)]), first_history(), "page")
    assert flags(passages) == {("source changed", ADDED, TRANSLATIONS[1], OLD[1])}


def test_a_translation_that_grew_with_its_source_is_current():
    page = PagePair(["Beans need warm soil and sun.", *OLD[1:]], [TRANSLATIONS[0], "Et du soleil.", *TRANSLATIONS[1:]])
    assert flags(compared_with_history(page, aligned(page, [(1, 2)]), first_history(), "page")) == set()


def test_a_change_that_was_undone_is_no_longer_flagged():
    records = first_history().by_page["page"]
    records[0] = records[0]._replace(kind="source changed", source_text=ADDED, old_source_text=OLD[0])
    page = PagePair(OLD, TRANSLATIONS)
    passages = compared_with_history(page, aligned(page, []), history_of(records, [ADDED, *OLD[1:]]), "page")
    assert {passage.kind for passage in passages} == {"translated"}


def test_a_memory_of_pairs_alone_shows_no_change_in_a_passage_that_it_never_had():
    history = History()
    history.add(Record("another page", "translated", OLD[0], fingerprint(TRANSLATIONS[0])))
    page = PagePair([OLD[1]], [TRANSLATIONS[0]])
    unsure, sure = (page.passage(kind, [0], [0]) for kind in ("unchecked", "translated"))
    assert compared_with_history(page, [unsure], history, "page") == [unsure]
    assert compared_with_history(page, [sure], history, "page")[0].kind == "source changed"
