"""The whole job on two matrices: fit, check, match, the plot and the coordinates."""

import json
import re
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest
from scipy.spatial.distance import cdist
from scipy.stats import false_discovery_control

from tests.samples import noisy_views
from wikimatch import JOFC, InputError, Matcher, evaluate_relatedness, plot_common_space

N, MIXED_UP = 100, 4
IDS = [f"s-{number}" for number in range(N + 20)]
TEXT_WORDS = re.compile("document|lang|text|word|title|corpus", re.IGNORECASE)


def measured():
    """Each side's matrix and block. The first few new subjects have each other's second measurement."""
    random = np.random.default_rng(1)
    first, second = random.normal(size=(len(IDS), 4)) + 0.1 * random.normal(size=(2, len(IDS), 4))
    second[N : N + MIXED_UP] = np.roll(second[N : N + MIXED_UP], 1, axis=0)
    frames = [pd.DataFrame(each, IDS, IDS) for each in (cdist(first, first), cdist(second, second, "cityblock"))]
    return [each.iloc[:N, :N] for each in frames], [each.iloc[N:, :N] for each in frames]


MATRICES, BLOCKS = measured()
FIT = ["fit", "--matrix", "scan=scan.csv", "--matrix", "survey=survey.csv", "-o", "m"]
CHECK = ["check", "m", "new-scan.csv", "new-survey.csv"]


@pytest.fixture(scope="module")
def matcher():
    return Matcher().fit(matrices={"scan": MATRICES[0], "survey": MATRICES[1]})


@pytest.fixture
def _files(wikimatch):
    for name, matrix, block in zip(("scan", "survey"), MATRICES, BLOCKS, strict=True):
        matrix.to_csv(f"{name}.csv")
        block.to_csv(f"new-{name}.csv")


def p_values(checks):
    return [(each.p_value, each.p_unrelated) for each in checks]


@pytest.mark.usefixtures("_files")
def test_the_job_from_start_to_finish(wikimatch, matcher):
    fitted, checked = wikimatch(*FIT), wikimatch(*CHECK, "-o", "p.csv")
    assert 'p = 0.001 under "unrelated"' in fitted.out
    assert "100 calibration pairs allow is 0.0099" in checked.err
    assert "at least 4 pairs together" in checked.err
    rows = pd.read_csv("p.csv")
    assert list(rows["first"]) == IDS[N:]
    np.testing.assert_allclose(rows[["p_value", "p_unrelated"]], p_values(matcher.check_pairs(*BLOCKS)))
    for name in ("p_value", "p_unrelated"):
        assert list(rows[f"{name}_adjusted"]) == pytest.approx(false_discovery_control(rows[name]))
    assert list(np.flatnonzero(rows.p_value_adjusted <= 0.05)) == list(range(MIXED_UP))
    assert (rows.p_unrelated_adjusted[MIXED_UP:] <= 0.05).all()
    assert "can never be rejected" in wikimatch(*CHECK, "--adjust", "holm").err
    found = json.loads(wikimatch("match", *CHECK[1:], "--top", 1, "--json").out)["results"]
    assert [row["candidate"] for row in found[:MIXED_UP]] == [*IDS[N + 1 : N + MIXED_UP], IDS[N]]


@pytest.mark.usefixtures("_files")
def test_nothing_speaks_of_text(wikimatch):
    MATRICES[0].iloc[1:, 1:].to_csv("scan.csv")
    for side, name in enumerate(("a.csv", "b.csv")):
        MATRICES[side].iloc[[5]].to_csv(name)
    commands = [[*FIT, "--force"], CHECK, ["match", *CHECK[1:]], ["info", "m"], ["related", *FIT[1:-2]]]
    outputs = [wikimatch(*command, *more) for command in commands for more in ([], ["--json"])]
    outputs += [single := wikimatch("check", "m", "a.csv", "b.csv"), wikimatch(*CHECK, "--sides", "x,y", status=2)]
    assert "only one side has: 1, such as s-0" in outputs[0].err
    assert "In the training set: s-5" in single.out
    assert TEXT_WORDS.findall("".join(each.out + each.err for each in outputs)) == []


@pytest.mark.usefixtures("_files")
def test_the_permutation_test_comes_also_without_a_model(wikimatch):
    pd.DataFrame(noisy_views(N, seed=5)[0], IDS[:N], IDS[:N]).to_csv("survey.csv")
    [test] = json.loads(wikimatch("related", *FIT[1:-2], "--json").out)["results"]
    refusal = wikimatch.error(*FIT)
    assert test["p_value"] > 0.05
    assert re.search(f"no better than chance.* p = {test['p_value']:.3g} ", refusal)
    assert not TEXT_WORDS.search(refusal)
    assert not Path("m").exists()
    with pytest.raises(InputError, match=r"Too few pairs.* p = 0\.001 "):
        Matcher().fit([each.iloc[:10, :10] for each in MATRICES])


@pytest.mark.usefixtures("_files")
def test_matrices_that_a_model_cannot_take(wikimatch):
    assert "as --matrix NAME=FILE" in wikimatch.error("fit", "scan.csv", "survey.csv", "-o", "m")
    assert "as --matrix NAME=FILE" in wikimatch.error("related", "scan.csv")
    assert "two matrices or graphs" in wikimatch.error("fit", *FIT[3:])
    with pytest.raises(InputError, match="need every dissimilarity"):
        evaluate_relatedness([each.mask(each > 6) for each in MATRICES], allow_missing=True)


def test_a_training_subject_is_known_by_its_whole_row(matcher):
    first, second = (each.iloc[[3]].to_numpy() + 1e-8 for each in MATRICES)
    assert matcher.check(first, second).in_training == (True, True)
    coarse = np.where(np.arange(N) == 3, 0, BLOCKS[0].iloc[0])
    assert matcher.check(coarse, second).in_training == (False, True)


def test_arrays_and_a_subject_alone_and_either_order(matcher):
    arrays, blocks = ([each.to_numpy() for each in frames] for frames in (MATRICES, BLOCKS))
    expected = p_values(Matcher().fit(arrays).check_pairs(*blocks))
    for other in (
        Matcher().fit(*arrays),
        Matcher().fit(matrices=arrays),
        Matcher().fit(dict(enumerate(each.tolist() for each in arrays))),
    ):
        assert p_values(other.check(blocks[0][at], list(blocks[1][at])) for at in range(20)) == expected
    together = p_values(matcher.check_pairs(*BLOCKS))
    assert p_values(matcher.check_pairs(*BLOCKS[::-1], langs="survey,scan")) == together
    assert p_values([matcher.check(BLOCKS[0].iloc[7][::-1], BLOCKS[1].iloc[7])]) == [together[7]]


def r_names(frame):
    return frame.rename(columns=lambda name: name.replace("-", ".") if name[0] == "s" else f"X{name}")


def lower_triangle(frame):
    return frame.where(np.tri(*frame.shape, dtype=bool)) if len(frame) == N else frame


SAVED = {
    "write.csv2": lambda frame, path: frame.to_csv(path, sep=";", decimal=","),
    "write.table": lambda frame, path: frame.to_csv(path, sep=" ", index_label=False),
    "R's column names": lambda frame, path: r_names(frame).to_csv(path),
    "an id column": lambda frame, path: frame.to_csv(path, index_label="subject"),
    "row numbers too": lambda frame, path: frame.reset_index(names="id").to_csv(path),
    "V1, V2": lambda frame, path: frame.set_axis([f"V{at + 1}" for at in range(N)], axis=1).to_csv(path),
    "transposed": lambda frame, path: frame.T.to_csv(path),
    "columns reversed": lambda frame, path: frame.iloc[:, ::-1].to_csv(path),
    "a triangle": lambda frame, path: lower_triangle(frame).to_csv(path),
    "a ragged triangle": lambda frame, path: path.write_text(re.sub(",+\n", "\n", lower_triangle(frame).to_csv())),
}


@pytest.mark.parametrize("prefix", ["s-", "10"])
@pytest.mark.parametrize("way", SAVED)
def test_files_as_r_and_spreadsheets_save_them(tmp_path, matcher, way, prefix):
    def relabelled(label):
        return label.replace("s-", prefix)

    paths = [tmp_path / f"{number}.csv" for number in range(4)]
    for frame, path in zip(MATRICES + BLOCKS, paths, strict=True):
        SAVED[way](frame.rename(index=relabelled, columns=relabelled), path)
    checks = Matcher().fit(matrices={"scan": paths[0], "survey": paths[1]}).check_pairs(*paths[2:])
    assert [each.first for each in checks] == list(map(relabelled, IDS[N:]))
    assert [each.score for each in checks] == pytest.approx([c.score for c in matcher.check_pairs(*BLOCKS)], abs=0.01)


def test_a_workbook_has_a_sheet_for_each_side(tmp_path, matcher):
    known, new = tmp_path / "known.xlsx", tmp_path / "new.xlsx"
    for path, frames in ((known, list(map(lower_triangle, MATRICES))), (new, BLOCKS)):
        with pd.ExcelWriter(path) as workbook:
            for name, frame in zip(("Survey", "Scan"), frames[::-1], strict=True):
                frame.to_excel(workbook, sheet_name=name)
    checks = Matcher().fit(matrices={"scan": known, "survey": known}).check_pairs(new, new)
    assert p_values(checks) == p_values(matcher.check_pairs(*BLOCKS))


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (lambda block: block.drop(columns="s-3"), "no column for the training subject 's-3'"),
        (lambda block: block.drop("s-101"), "'s-101' is among the 20 of .* not among the 19"),
        (lambda block: pd.concat([block, block[:1]]), "two rows with the label 's-100'"),
        (lambda block: pd.concat([block, block[["s-2"]]], axis=1), "two columns with the label 's-2'"),
        (lambda block: block.assign(**{"s-9": np.nan}), r"\['s-100', 's-9'\] is nan. If it is missing"),
        (lambda block: block.to_numpy().T, "Transpose it"),
        (lambda block: block.to_numpy()[:, :20], "has 20 columns, and needs one for each of the 100"),
        (lambda block: "block.rds", r"write\.csv"),
    ],
    ids=range(8),
)
def test_a_bad_block_is_named(matcher, change, cause):
    with pytest.raises(InputError, match=cause):
        matcher.check_pairs(BLOCKS[0], change(BLOCKS[1]))


def test_blocks_that_are_swapped_or_of_another_kind_are_noticed(matcher, monkeypatch):
    monkeypatch.setattr(matcher, "notify", (heard := []).append)
    with pytest.raises(InputError, match="look swapped"):
        matcher.check_pairs(*BLOCKS[::-1])
    matcher.check_pairs(BLOCKS[0].assign(extra=7.0), BLOCKS[1])
    assert heard == []
    for wrong in (10 * BLOCKS[1], BLOCKS[1].set_axis(IDS[:N][::-1], axis=1)):
        matcher.match(BLOCKS[0], wrong)
        assert "unlike any of the training matrix survey" in heard.pop()


def test_the_coordinates_keep_the_models_distances():
    arrays, blocks = ([each.to_numpy() for each in frames] for frames in (MATRICES, BLOCKS))
    space, estimator = Matcher("pom", m=4).fit(arrays).common_space(*blocks[::-1], langs="1,0"), JOFC(4).fit(arrays)
    assert (space.training.shape, space.new.shape) == ((2, N, 4), (2, 20, 4))
    assert (np.diff(space.variance_shares) <= 0).all()
    for side, scale in enumerate(estimator.scales_):
        placed = cdist(space.new[side], space.training[side])
        assert np.abs(placed - blocks[side] / scale).mean() < (0.001, 0.07)[side]


def test_the_plot_joins_each_subjects_points(matcher):
    space, checks = matcher.common_space(*BLOCKS), matcher.check_pairs(*BLOCKS)
    [axes] = plot_common_space(space, checks).axes
    kept, rejected = (np.array(each.get_segments()) for each in axes.collections[2:4])
    flags = np.array([each.rejected for each in checks])
    np.testing.assert_allclose(
        np.vstack([kept, rejected]), space.new[:, np.argsort(flags, kind="stable"), :2].swapaxes(0, 1)
    )
    assert {text.get_text() for text in axes.texts} == {each.first for each in checks if each.rejected}


@pytest.mark.usefixtures("_files")
def test_names_stay_text_in_the_plot_and_the_coordinates(wikimatch):
    odd = {each: rf"=$\{each}$<b>" for each in IDS[N:]}
    for name, block in zip(CHECK[2:], BLOCKS, strict=True):
        block.rename(odd).to_csv(name)
    wikimatch("fit", "--matrix", "_$a$=scan.csv", *FIT[3:], "--method", "cca", "--m", 1, "--plot", "known.pdf")
    assert b"/Type3" not in Path("known.pdf").read_bytes()
    outputs = ["--plot", "new.svg", "--coordinates", "new.csv"]
    wikimatch(*CHECK, *outputs, "--alpha", 0.3)
    texts = set(ElementTree.parse("new.svg").getroot().itertext())
    assert "_$a$" in texts
    assert texts.intersection(odd.values())
    rows = pd.read_csv("new.csv")
    assert list(rows.iloc[0, :3]) == ["'" + odd[IDS[N]], "_$a$", "new"]
    assert list(rows.subject[rows["set"] == "training"][::2]) == IDS[:N]
    assert "--force" in wikimatch.error(*CHECK, *outputs)
    assert "must end in" in wikimatch.error(*CHECK, "--plot", "new.jpg")
    assert "no corpus" in wikimatch.error("fit", "wiki-en-fr", "-o", "n", "--plot", "n.pdf")
