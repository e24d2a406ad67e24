"""Tables of measurements in place of matrices and blocks."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy.spatial.distance import cdist

from wikimatch import FeatureTable, InputError, Matcher, evaluate_rank
from wikimatch.features.tables import Measured

_RANDOM = np.random.default_rng(0)
_POINTS = _RANDOM.normal(size=(100, 3))
SCAN, SURVEY = (
    pd.DataFrame(_POINTS + 0.1 * _RANDOM.normal(size=_POINTS.shape), range(101, 201), list("abc")).rename_axis("id")
    for _ in range(2)
)


@pytest.mark.parametrize("metric", ["euclidean", "cosine", "cityblock"])
def test_a_table_gives_what_its_matrices_and_blocks_give(metric):
    known, new = ([table.to_numpy()[rows] for table in (SCAN, SURVEY)] for rows in (slice(80), slice(80, None)))
    by_tables = Matcher().fit([FeatureTable(table, metric) for table in known]).check_pairs(*new)
    blocks = [cdist(rows, table, metric) for rows, table in zip(new, known, strict=True)]
    by_matrices = Matcher().fit([cdist(table, table, metric) for table in known]).check_pairs(*blocks)
    assert [check.score for check in by_tables] == pytest.approx([check.score for check in by_matrices], abs=1e-3)


def test_the_commands_take_tables_and_a_model_keeps_them(wikimatch):
    SCAN[:80].to_csv("scan.csv")
    SURVEY[79::-1].to_csv("survey.csv", sep=";", decimal=",")
    SCAN[80:][["c", "a", "b"]].to_csv("new-scan.csv")
    SURVEY[80:].to_excel("new-survey.xlsx")
    tables = "--features", "scan=scan.csv", "--features", "survey=survey.csv"
    wikimatch("fit", *tables, "--metric", "seuclidean,mahalanobis", "-o", "study.model")
    matches = json.loads(wikimatch("match", "study.model", "new-scan.csv", "new-survey.xlsx", "--top", 1, "--json").out)
    assert sum(row["query"] == row["candidate"] for row in matches["results"]) >= 17
    assert json.loads(wikimatch("related", *tables, "--json").out)["results"][0]["p_value"] == 0.001
    assert "auto" in wikimatch("rank", *tables, "--m", 3).out

    SCAN[80:][["a", "b"]].to_csv("new-scan.csv")
    assert "no column 'c'" in wikimatch.error("match", "study.model", "new-scan.csv", "new-survey.xlsx")
    assert "Unknown metric" in wikimatch.error("rank", *tables, "--metric", "nearest")
    assert "also an input" in wikimatch.error("fit", *tables, "-o", "m", "--coordinates", "scan.csv", "--force")
    assert not Path("m").exists()


def test_a_gap_is_named():
    with_gap = SCAN.copy()
    with_gap.loc[105, "b"] = np.nan
    with pytest.raises(InputError, match="no value for subject '105' under 'b'"):
        evaluate_rank({"scan": FeatureTable(with_gap), "survey": FeatureTable(SURVEY)}, m=3)


@pytest.mark.parametrize("name", ["participant_id", "SubjectID", "Subject ID", "No"])
def test_a_first_column_of_numbered_subjects_is_not_measured(tmp_path, name):
    (tmp_path / "a.csv").write_text(f"{name},height,fluid\n7,1.5,2\n9,1.7,3\n", encoding="utf-8")
    labels, measured = Measured.read(FeatureTable(tmp_path / "a.csv"), "a")
    assert (labels, measured.columns) == (["7", "9"], ["height", "fluid"])


def test_a_gas_is_measured_and_a_later_column_of_ids_is_refused(tmp_path):
    (tmp_path / "a.csv").write_text("NO,NO2\n1.5,2\n2.5,3\n", encoding="utf-8")
    assert Measured.read(FeatureTable(tmp_path / "a.csv"), "a")[1].columns == ["NO", "NO2"]
    (tmp_path / "a.csv").write_text("height,id\n1.5,2\n2.5,3\n", encoding="utf-8")
    with pytest.raises(InputError, match="'id' is no measurement"):
        Measured.read(FeatureTable(tmp_path / "a.csv"), "a")


def test_mahalanobis_does_not_depend_on_the_units():
    values = np.random.default_rng(0).normal(size=(20, 3))
    plain, scaled = (
        Measured(table, None, "mahalanobis").dissimilarities(table, "") for table in (values, values * [1e5, 1, 1e-4])
    )
    np.testing.assert_allclose(scaled, plain, atol=1e-8)
