"""Links and references as evidence, in `align`, a model, an index, `rank` and `test`."""

from dataclasses import asdict, replace
from random import Random

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.samples import running_text, write_jsonl
from wikimatch import Corpus, Document, Index, InputError, Matcher, evaluate_power, evaluate_rank
from wikimatch.features.links import Links

ALPHABETS = {"en": "abcdefghijklmnop", "hy": "աբգդեզէըթժիլխծկհ"}
N_ENTITIES = 300


def entities(lang, *, with_references=False):
    """Entities whose names say nothing. Each language has nine tenths of the links of one graph, under equal ids."""
    graph, own = Random(0), Random(lang)
    documents = []
    for number in range(N_ENTITIES):
        name = "".join(own.choices(ALPHABETS[lang], k=9))
        links = [f"e{target}" for target in graph.sample(range(N_ENTITIES), 8) if own.random() < 0.9]
        sources = [f"doi:10.1000/{source}" for source in graph.sample(range(200), 4)]
        references = sources if with_references else None
        documents.append(Document(f"e{number}", lang, name, title=name, links=links, references=references))
    return documents


def by_id(documents):
    return {document.id: document for document in documents}


def renamed(documents):
    """The same collection under other ids, and in another order."""
    return [
        replace(document, id=f"x{document.id}", links=[f"x{link}" for link in document.links])
        for document in documents[::-1]
    ]


def n_right(pairs):
    return sum(pair.left == pair.right.removeprefix("x") for pair in pairs)


ENGLISH, ARMENIAN = entities("en"), entities("hy")
KNOWN = [(f"e{number}", f"xe{number}") for number in range(60)]


@pytest.fixture(scope="module")
def spread():
    return Matcher().align(by_id(ENGLISH), by_id(renamed(ARMENIAN)), pairs=KNOWN)


def test_known_pairs_spread_through_the_links(spread):
    assert n_right(spread) >= 0.95 * N_ENTITIES
    assert n_right(spread) >= 0.98 * len(spread)


def test_the_output_names_what_both_link_to(spread):
    row = spread.to_frame().iloc[-1]
    linked = {
        other.title for other in ENGLISH if row["left"] in other.links or other.id in by_id(ENGLISH)[row["left"]].links
    }
    assert row["shared_links"]
    assert set(row["shared_links"].split("; ")) <= linked


def test_ignored_links_pair_nothing():
    found = Matcher(ignore="links").align(by_id(ENGLISH), by_id(renamed(ARMENIAN)), pairs=KNOWN)
    assert len(found) <= len(KNOWN) + 1
    assert "shared_links" not in found.columns


def test_equal_ids_in_links_give_nothing_away():
    with_equal_ids = Matcher().align(by_id(ENGLISH), by_id(ARMENIAN))
    with_other_ids = Matcher().align(by_id(ENGLISH), by_id(renamed(ARMENIAN)))
    assert n_right(with_equal_ids) == 0
    assert len(with_equal_ids) == len(with_other_ids)
    first_candidates = [
        {key: best[0].removeprefix("x") for key, best in found.candidates[0].items()}
        for found in (with_equal_ids, with_other_ids)
    ]
    assert first_candidates[0] == first_candidates[1]
    assert sum(key == first for key, first in first_candidates[0].items()) < 10


def test_references_start_self_training_with_no_known_pair():
    sides = [entities(lang, with_references=True) for lang in ALPHABETS]
    found = Matcher().align(by_id(sides[0]), by_id(renamed(sides[1])))
    assert n_right(found) == len(found) >= 0.95 * N_ENTITIES


def test_a_reference_that_every_document_has_counts_for_nothing():
    texts = running_text("wiki-leads-en-fr", ["en", "fr"])
    plain = [[Document(str(n), "", text) for n, text in enumerate(side[:80])] for side in texts]
    with_hub = [[replace(document, references=["example.org"]) for document in side] for side in plain]
    pairs = [{(pair.left, pair.right) for pair in Matcher().align(*sides)} for sides in (plain, with_hub)]
    assert pairs[0] == pairs[1]
    assert len(pairs[0]) > 70


def test_a_saved_model_and_its_index_match_by_links(tmp_path):
    known = [(f"e{number}", f"xe{number}") for number in range(200)]
    Matcher().fit(by_id(ENGLISH), by_id(renamed(ARMENIAN)), pairs=known).save(tmp_path / "model")
    matcher = Matcher.load(tmp_path / "model")
    queries, candidates = by_id(renamed(ARMENIAN[200:])), by_id(ENGLISH[200:])
    matches = matcher.match(queries, candidates, top=1)
    assert sum(match.query == f"x{match.candidate}" for match in matches) >= 95
    assert all(match.shared_links for match in matches if match.query == f"x{match.candidate}")
    matcher.index(candidates).save(tmp_path / "index")
    from_index = matcher.match(queries, Index.load(tmp_path / "index"), top=1)
    assert [match.candidate for match in from_index] == [match.candidate for match in matches]


def test_rank_compares_text_links_and_both_for_every_method():
    corpus = Corpus(ENGLISH + ARMENIAN)
    report = evaluate_rank(corpus, evidence="text,links,both", methods="auto,jofc,pom,cca", m=40, candidates=60)
    p_at_10 = {result.label: result.p_at_10 for result in report.results}
    assert len(p_at_10) == 12
    for method in ("auto", "jofc", "cca"):
        assert p_at_10[f"{method}/text"] < 0.35
        assert p_at_10[f"{method}/links"] > 0.8
        assert p_at_10[f"{method}/both"] > 0.6
    [by_default] = evaluate_rank(corpus, methods="auto", candidates=60).results
    assert by_default.p_at_10 == p_at_10["auto/text"]


def test_two_kinds_of_evidence_can_be_compared_in_a_test():
    options = {"evidence": "text,both", "methods": "auto", "repeats": 1, "compare": "auto/both,auto/text"}
    [comparison] = evaluate_power(Corpus(ENGLISH + ARMENIAN), **options).comparisons
    assert comparison.difference > 0.5


@pytest.mark.parametrize("names_itself_by", ["link", "id", "item"])
def test_no_link_or_reference_to_a_held_out_document_reaches_an_evaluation(names_itself_by):
    """A held-out document names itself and the next one, in the same way in both languages, and has nothing else."""

    def edited(document, number):
        document = replace(document, wikidata=f"Q{number}", references=[])
        if number < 200:
            return replace(document, links=[link for link in document.links if int(link[1:]) < 200])
        keys = [f"{'Q' if names_itself_by == 'item' else 'e'}{n}" for n in (number, 200 + (number + 1) % 100)]
        if names_itself_by == "link":
            return replace(document, links=keys)
        return replace(document, links=[], references=keys)

    corpus = Corpus([edited(document, n) for side in (ENGLISH, ARMENIAN) for n, document in enumerate(side)])
    holdout = [f"e{number}" for number in range(200, 300)]
    report = evaluate_rank(corpus, evidence="links,both", methods="auto,cca", holdout=holdout)
    assert max(result.p_at_1 for result in report.results) < 0.08


def test_the_accuracy_of_fit_sees_no_reference_of_a_document_to_itself():
    documents = [replace(document, links=[], references=[document.id]) for document in ENGLISH + ARMENIAN]
    with pytest.raises(InputError, match="no better than chance"):
        Matcher().fit(Corpus(documents))


def test_the_command_prints_the_evidence_of_each_row(wikimatch):
    keys = "id", "lang", "text", "links"
    write_jsonl("graph.jsonl", [{key: asdict(document)[key] for key in keys} for document in ENGLISH + ARMENIAN])
    table = wikimatch("rank", "graph.jsonl", "--evidence", "links,text", "--method", "cca", "--plot", "ranks.png").out
    assert [line.split()[2] for line in table.splitlines() if line.startswith("cca")] == ["links", "text"]
    assert "takes text, links or both" in wikimatch.error("rank", "graph.jsonl", "--evidence", "titles")
    assert 'no "links"' in wikimatch.error("rank", "handbook-en-fr-fa", "--evidence", "both")


@given(st.lists(st.lists(st.integers(0, 7), max_size=4), min_size=6, max_size=6), st.permutations(range(8)))
def test_dissimilarities_by_links_do_not_depend_on_the_ids(targets, new_numbers):
    def dissimilarities(numbers):
        documents = [
            Document(f"d{numbers[source]}", "", links=[f"d{numbers[target]}" for target in own])
            for source, own in enumerate(targets)
        ]
        links = Links.of(documents)
        return links.take(np.arange(4)).dissimilarities(links)

    assert dissimilarities(new_numbers) == pytest.approx(dissimilarities(range(8)))
    assert np.all(np.abs(dissimilarities(range(8)) - 0.5) <= 0.5 + 1e-6)


def test_a_reference_counts_even_if_it_is_a_document_s_own_id():
    sides = [
        [replace(document, links=[], references=[document.id]) for document in side] for side in (ENGLISH, ARMENIAN)
    ]
    assert n_right(Matcher().align(by_id(sides[0]), by_id(renamed(sides[1])))) == N_ENTITIES


@pytest.fixture(scope="module")
def model_of_items():
    """Its documents name each other only by references to their Wikidata items."""
    sides = [
        [replace(d, wikidata=f"Q{d.id}", links=[], references=[f"Q{link}" for link in d.links]) for d in side]
        for side in (ENGLISH, ARMENIAN)
    ]
    return Matcher().fit(by_id(sides[0][:200]), by_id(sides[1][:200])), sides[0][200:], sides[1][200:]


def test_references_to_the_training_documents_count_and_no_query_depends_on_another(model_of_items):
    matcher, candidates, queries = model_of_items
    together = matcher.match(by_id(queries), by_id(candidates), top=1)
    assert sum(match.query == match.candidate for match in together) >= 97
    [alone] = matcher.match(by_id(queries[:1]), by_id(candidates), top=1)
    assert (alone.candidate, alone.score) == (together[0].candidate, pytest.approx(together[0].score, abs=1e-4))
    matcher.ignore = "links"
    with pytest.raises(InputError, match="An index holds its candidates' links"):
        matcher.match(by_id(queries), matcher.index(by_id(candidates)))
    matcher.ignore = ()


def test_a_new_document_does_not_inherit_the_links_to_a_training_document_with_its_id():
    matcher = Matcher().fit(by_id(ENGLISH[:200]), by_id(ARMENIAN[:200]))
    sides = [
        [replace(document, id=f"e{number}", links=[]) for number, document in enumerate(side[200:260])]
        for side in (ENGLISH, ARMENIAN)
    ]
    assert len(matcher.align(by_id(sides[0]), by_id(sides[1]))) <= 1
