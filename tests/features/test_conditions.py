"""Graphs and matrices as conditions, from files and from memory."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.sparse.csgraph import shortest_path

from tests.samples import noisy_views, real_data, topic_records, write_jsonl
from wikimatch import JOFC, InputError, evaluate_power, evaluate_rank
from wikimatch.corpus.readers.edge_lists import read_edges
from wikimatch.corpus.readers.matrix_files import as_labelled
from wikimatch.features.graph import GraphCondition

VALUES = [[0, 1.5, 2], [1.5, 0, 3], [2, 3, 0]]
LABELS = ["été", "b", "007"]
LABELLED = ",été,b,007\nété,0,1.5,2\nb,1.5,0,3\n007,2,3,0\n"


@given(st.lists(st.tuples(*[st.sampled_from("abcdefghijkl")] * 2), max_size=14))
def test_hops_against_scipy(edges):
    ids = list("abcdefg")  # the others only carry paths
    graph = GraphCondition.from_edges("g", edges, ids, "hops")
    dense = np.zeros((12, 12))
    for source, target in edges:
        dense[ord(source) - 97, ord(target) - 97] = 1
    expected = shortest_path(dense, directed=False)[:7, :3]
    np.testing.assert_array_equal(graph.take(np.arange(3)).dissimilarities(graph), np.where(expected > 4, 6, expected))


def test_profile_cosine_worked_example():
    graph = GraphCondition.from_edges("g", ["ab", "bc"], list("abc"), "profile")
    profiles = np.exp(-1.5 * np.array([[0, 1], [1, 0], [2, 1]]))
    a, b, c = profiles - profiles[:2].mean(axis=0)
    expected = [1 - c @ other / np.linalg.norm(c) / np.linalg.norm(other) for other in (a, b)]
    np.testing.assert_allclose(graph.take(np.arange(2)).dissimilarities(graph)[2], expected)


@pytest.mark.parametrize(
    ("content", "labels"),
    [
        (LABELLED.encode(), LABELS),
        (LABELLED.encode("utf-16"), LABELS),
        ((LABELLED + "Total,3.5,4.5,5\n").encode(), LABELS),
        (("id" + LABELLED).replace("\n", "\r\n").encode("utf-8-sig"), LABELS),
        (LABELLED.replace(",", ";").replace(".", ",").encode("cp1252"), LABELS),
        (("My distances,,,,\n,,,,\n" + LABELLED.replace("\n", ",\n")).encode(), LABELS),
        ('"été" "b" "007"\n"été" 0 1.5 2\n"b" 1.5 0 3\n"007" 2 3 0\n'.encode(), LABELS),
        ("été,b,007\n0,1.5,2\n1.5,0,3\n2,3,0\n".encode(), LABELS),
        ("été\t0\t1.5\t2\nb\t1.5\t0\t3\n007\t2\t3\t0\n".encode(), LABELS),
        (b",0,1,2\n0,0,1.5,2\n1,1.5,0,3\n2,2,3,0\n", ["0", "1", "2"]),
        (b"0,1.5,2\n1.5,0,3\n2,3,0", None),
        (b"# made by numpy\n  0.0e+00  1.5e+00  2\n  1.5  0  3\n  2  3  0\n", None),
    ],
)
def test_matrix_files_as_people_save_them(tmp_path, content, labels):
    (tmp_path / "m.csv").write_bytes(content)
    values, rows, columns = as_labelled(tmp_path / "m.csv", "m")
    assert (values.tolist(), rows, columns) == (VALUES, labels, labels)


@pytest.mark.parametrize(
    "text",
    [
        "source\ttarget\nNew York\t7\nalone\t\n",
        "Links\n\nWeight; Target ;SOURCE\r\n1;7.0;New York\r\n;;alone\r\n1;;Total\r\n",
    ],
)
def test_edge_lists_as_people_save_them(tmp_path, text):
    (tmp_path / "g.csv").write_text(text, encoding="utf-16")
    assert read_edges(tmp_path / "g.csv") == [("New York", "7"), ("alone", "alone")]


def frames(n=60):
    ids = [f"s{number}" for number in range(n)]
    return [pd.DataFrame(delta, ids, ids) for delta in noisy_views(n, noise=0.05)]


def test_labelled_matrices_are_joined_on_their_labels(wikimatch):
    first, second = frames()
    first.to_csv("a.csv")
    second.sample(frac=1, random_state=0).sample(frac=1, axis=1, random_state=1).drop("s7").drop(columns="s7").to_csv(
        "b.csv"
    )
    report = json.loads(wikimatch("rank", "--matrix", "a=a.csv", "--matrix", "b=b.csv", "--m", 4, "--json").out)
    assert (report["pairs"], report["unpaired_documents"]) == (59, 1)
    kept = [label for label in first.index if label != "s7"]
    in_memory = evaluate_rank([first, second.loc[kept, kept]], m=4).results
    assert [row["mrr"] for row in report["results"]] == pytest.approx([result.mrr for result in in_memory])
    assert in_memory[0].p_at_1 > 0.9
    with pytest.raises(InputError, match="differ in order"):
        JOFC(2).fit([first, second.iloc[::-1, ::-1]])


def test_npy_files_with_missing_entries(wikimatch):
    for name, delta in zip("ab", noisy_views(60, noise=0.05), strict=True):
        delta[3, 9:30] = delta[9:30, 3] = np.nan
        np.save(name, delta)
    command = ["test", "--matrix", "a=a.npy", "--matrix", "b=b.npy", "--m", 4, "--json"]
    assert "--allow-missing" in wikimatch.error(*command)
    assert "cca cannot" in wikimatch.error(*command, "--allow-missing")
    assert json.loads(wikimatch(*command, "--allow-missing", "--method", "jofc").out)["results"][0]["power"] > 0.9


@pytest.mark.parametrize(
    ("option", "name", "content", "cause"),
    [
        ("--matrix", "b.csv", LABELLED.replace("1.5,0,3", "1.5,zero,3"), "b.csv, line 3: 'zero' is not a number"),
        ("--matrix", "b.csv", LABELLED.replace("1.5,0,3", "1.5,0"), "b.csv, line 3: 2 numbers"),
        ("--matrix", "b.csv", LABELLED.replace("\nb,", "\nété,"), "label 'été' twice"),
        ("--matrix", "b.csv", LABELLED.replace(",b,", ",c,"), "row 'b', but no column"),
        ("--matrix", "b.csv", LABELLED.replace(",", ";").replace("1.5", "1,500"), "what the comma in '1,500' means"),
        ("--matrix", "b.csv", "0,1,2\n1,0,3\n2,3,0\n", "has no labels"),
        ("--matrix", "b.csv", "0,1,2\n1,0,3\n", "b.csv is not square"),
        ("--matrix", "b.csv", ",x,y\nx,0,1\ny,1,0\n", "must have the same id"),
        ("--matrix", "b.csv", "id,group,x,y\nx,âgé,0,1\ny,well,1,0\n", "line 2: 'âgé' is not a number. Only the first"),
        ("--matrix", "b.npy", "junk", "not a whole .npy file"),
        ("--matrix", "b.csv", "", "b.csv is empty"),
        ("--graph", "b.csv", "source\n1\n", "source and target"),
        ("--graph", "b.csv", "source,target\n1,2\n,3\n", "line 3: the source is empty"),
        ("--graph", "b.csv", "source,target\n1,2\n", "must have the same id"),
    ],
)
def test_bad_files_are_named(wikimatch, option, name, content, cause):
    Path("a.csv").write_text(LABELLED, encoding="utf-8")
    Path(name).write_text(content, encoding="utf-8")
    assert cause in wikimatch.error("rank", "--matrix", "a=a.csv", option, f"b={name}")


def test_text_is_matched_with_a_disconnected_link_graph(wikimatch):
    records = topic_records(150, ["aa"])
    words = [set(record["text"].split()) for record in records]
    for own, record in zip(words[5:], records[5:], strict=True):  # the first five have no links
        nearest = sorted(range(5, 150), key=lambda other: -len(own & words[other]))[1:6]
        record["links"] = [records[other]["id"] for other in nearest]
    write_jsonl("c.jsonl", records)
    own_links = json.loads(
        wikimatch("test", "c.jsonl", "--langs", "aa,aa:links", "--m", 8, "--alpha", 0.2, "--json").out
    )
    assert all(row["power"] > 0.6 for row in own_links["results"])
    edges = [(record["id"], target) for record in records for target in record.get("links", ())]
    given_links = evaluate_power("c.jsonl", graphs={"links": edges[::-1]}, m=8, alpha=0.2)
    assert [result.power for result in given_links.results] == [row["power"] for row in own_links["results"]]


def test_jofc_beats_the_published_figures_on_the_papers_graphs():
    graphs = {lang: real_data("algebraic-geometry-links") / f"{lang}.tsv" for lang in ("en", "fr")}
    options = {"graphs": graphs, "methods": "jofc", "train": 500, "candidates": 100, "m": 10, "repeats": 5}
    report = evaluate_rank(**options)
    assert report.setup.pairs == 1382
    assert report.results[0].mutual > 0.135
    assert evaluate_power(**options).results[0].power > 0.311


def test_ids_in_the_header_win_over_numbered_rows():
    first, second = frames()
    numbered = [frame.reset_index(drop=True) for frame in (first, second.iloc[::-1, ::-1])]
    assert evaluate_rank(numbered, m=4, methods="pom") == evaluate_rank([first, second], m=4, methods="pom")
