"""Compiled code is kept between runs, and only for as long as nothing that went into it has changed."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

import wikimatch

FILES = {
    "constants.py": "import numpy as np\nOFFSET = 100\nLIMIT = 1000\nTABLE = np.array([10000])\nUNUSED = 1\n",
    "records.py": "from collections import namedtuple\nPair = namedtuple('Pair', 'first second')\n",
    "helpers.py": """
from constants import OFFSET
from wikimatch.runtime.compiled import compiled

@compiled()
def shifted(number):
    return number + OFFSET
""",
    "kernels.py": """
import constants
from constants import TABLE
from helpers import shifted
from wikimatch.runtime.compiled import compiled

@compiled()
def kernel(pair):
    return shifted(pair.first) + constants.LIMIT + TABLE[0]
""",
    "main.py": """
from kernels import kernel
from records import Pair

print(kernel(Pair(1, 2)), "loaded" if kernel.stats.cache_hits else "compiled")
""",
}


@pytest.fixture
def project(tmp_path):
    for name, text in FILES.items():
        (tmp_path / name).write_text(text)
    assert run(tmp_path) == "11101 compiled"
    return tmp_path


def run(folder):
    paths = {"NUMBA_CACHE_DIR": str(folder / "cache"), "PYTHONPATH": str(Path(wikimatch.__file__).parents[1])}
    command = [sys.executable, "-B", "main.py"]
    return subprocess.check_output(command, cwd=folder, env=os.environ | paths, text=True).strip()


def edit(path, old, new):
    path.write_text(path.read_text().replace(old, new))


def test_a_change_that_the_kernel_does_not_use_compiles_nothing(project):
    edit(project / "constants.py", "UNUSED = 1", "UNUSED = 2")
    assert run(project) == "11101 loaded"


def test_every_change_in_another_file_reaches_the_kernel(project):
    changes = [
        ("constants.py", "OFFSET = 100", "OFFSET = 200", 11201),
        ("constants.py", "LIMIT = 1000", "LIMIT = 2000", 12201),
        ("constants.py", "[10000]", "[20000]", 22201),
        ("helpers.py", "number + OFFSET", "OFFSET - number", 22199),
        ("records.py", "first second", "second first", 22198),
    ]
    for name, old, new, expected in changes:
        edit(project / name, old, new)
        assert run(project) == f"{expected} compiled"


def test_a_named_tuple_can_be_renamed(project):
    for name in ("records.py", "main.py"):
        edit(project / name, "Pair", "Couple")
    assert run(project) == "11101 compiled"
    assert run(project) == "11101 loaded"
