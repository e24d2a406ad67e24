import sys

import numpy as np
import pytest

from wikimatch.io.archives import Format

INDEX = Format("index", version=1, made_by="index", memory_mapped=True)


@pytest.mark.skipif(sys.platform == "win32", reason="an open file cannot be replaced")
def test_arrays_come_from_the_file_that_was_opened(tmp_path):
    path = tmp_path / "a.index"
    INDEX.save({"first": np.zeros(9), "second": np.zeros(9)}, path)
    with INDEX.opened(path) as (_, archive):
        INDEX.save({"first": np.ones(9), "second": np.ones(9)}, path)
        tree = INDEX.read(archive)
    assert tree["first"].tolist() == tree["second"].tolist() == [0] * 9
