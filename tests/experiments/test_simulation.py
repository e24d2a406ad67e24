import json
from pathlib import Path

import nbclient
import nbformat
import numpy as np
import pytest

from wikimatch import sign_test, simulate
from wikimatch.experiments.models import Model
from wikimatch.experiments.replicate import hausdorff_distance


def powers(report):
    return {result.label: result.power for result in report.results}


def test_the_models_have_their_stated_moments():
    random = np.random.default_rng(0)
    first, second = Model(family="gaussian", paper="weighting", p=2, q=1, r=4, a=0.2).draw(50_000, random)
    np.testing.assert_allclose(first.var(axis=0), [0.64 * 1.25, 0.64 * 1.25, 0.04 * 1.25], rtol=0.03)
    np.testing.assert_allclose((first * second).mean(axis=0), [0.64, 0.64, 0], atol=0.02)
    draws = Model(family="dirichlet", paper="matching", p=3, q=2, r=100, a=0.1).draw(10, random)
    np.testing.assert_allclose(draws[:, :, :4].sum(axis=2), 0.9)
    np.testing.assert_allclose(draws[:, :, 4:].sum(axis=2), 0.1)


def test_a_seed_gives_the_same_result_with_any_number_of_workers():
    alone, shared = (simulate("gaussian", replicates=4, n=40, s=50, jobs=jobs) for jobs in (1, 2))
    assert (
        alone.to_dict() == shared.to_dict() != simulate("gaussian", replicates=4, n=40, s=50, seed=1, jobs=1).to_dict()
    )


def test_many_noise_dimensions_ruin_only_the_papers_cca():
    found = powers(simulate("dirichlet", q=60, replicates=8, s=300, jobs=1))
    assert found["cca-paper"] < 0.2
    assert min(found["jofc"], found["cca"]) > 0.75


def test_with_no_relation_power_is_alpha():
    report = simulate("dirichlet", r=0, replicates=15, n=30, s=400, alpha=0.2, dissimilarity="hellinger", jobs=1)
    assert list(powers(report).values()) == pytest.approx([0.2] * 4, abs=0.03)


def test_sign_test_worked_example():
    # Four wins and a loss: (1 + 5) / 32. The tie is left out.
    assert sign_test([3, 3, 3, 3, 1, 2], [2] * 6) == pytest.approx(6 / 32)
    assert sign_test([1], [1]) == 1


def test_hausdorff_distance_of_planes_at_a_right_angle():
    points = np.vstack([np.eye(3), -np.eye(3)])
    assert hausdorff_distance([points] * 2, [points[:, :2], points[:, 1::-1]]) == pytest.approx(0)
    assert hausdorff_distance([points] * 2, [points[:, :2], points[:, 1:]]) == pytest.approx(np.sqrt(2))


def test_the_command_compares_the_best_w_with_a_half_and_draws(wikimatch):
    options = [
        "--paper",
        "weighting",
        "--n",
        "60",
        "--replicates",
        "12",
        "--method",
        "pom,jofc",
        "--w",
        "0.5,0.99",
        "--jobs",
        "1",
        "--json",
    ]
    report = json.loads(wikimatch("simulate", "gaussian", *options, "--plot", "a.png", "--plot-hausdorff", "b.svg").out)
    assert [(row["method"], row["m"], row.get("w")) for row in report["results"]] == [
        ("pom", 2, None),
        ("jofc", 2, 0.5),
        ("jofc", 2, 0.99),
    ]
    [comparison] = report["comparisons"]
    assert (comparison["first"], comparison["second"]) == ("jofc:0.99", "jofc:0.5")
    assert comparison["difference"] == pytest.approx(report["results"][2]["power"] - report["results"][1]["power"])
    assert sorted(path.name for path in Path().iterdir()) == ["a.png", "b.svg"]


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("poisson", "Unknown model"),
        ("gaussian --paper third", "Unknown paper"),
        ("gaussian --w 1", "strictly between 0 and 1"),
        ("gaussian --w 0.5,high", "not 'high'"),
        ("gaussian --w 0.5 --method pom", "setting of jofc"),
        ("gaussian --a 2", "from 0 to 1"),
        ("gaussian --r 0", "r must be"),
        ("gaussian --m 100", "Too few pairs"),
        ("gaussian --s 5", "at least 19"),
        ("gaussian --n 1000000", "GB of memory"),
        ("gaussian --dissimilarity hellinger", "only the dirichlet"),
        ("gaussian --compare jofc,lsi", "'lsi' names no row"),
    ],
)
def test_bad_options_get_one_message(wikimatch, arguments, cause):
    assert cause in wikimatch.error("simulate", *arguments.split())


@pytest.mark.parametrize(
    "path", sorted((Path(__file__).parents[2] / "notebooks").glob("*.ipynb")), ids=lambda p: p.stem
)
def test_notebooks_run_at_a_small_size(path, tmp_path):
    notebook = nbformat.read(path, as_version=4)
    for cell in notebook.cells:
        if "parameters" in cell.metadata.get("tags", ()):
            cell.source += (
                "\nSIMULATION = dict(replicates=3, n=40, s=40, jobs=1)"
                "\nTESTING = dict(train=80, candidates=40, repeats=1, stem=False)"
                "\nRANKING = dict(train=80, candidates=40, m='5,10', stem=False)"
            )
    nbclient.execute(notebook, cwd=tmp_path, timeout=300)
    assert any("image/png" in output.get("data", ()) for cell in notebook.cells for output in cell.get("outputs", ()))
