from unittest.mock import Mock

import numpy as np
import pytest
from py3langid.langid import MODEL_FILE, LanguageIdentifier

from wikimatch.runtime.kept_arrays import kept_arrays
from wikimatch.words import identification


@pytest.fixture
def make(monkeypatch, tmp_path):
    monkeypatch.setattr("wikimatch.runtime.kept_arrays.cache_folder", lambda: tmp_path)
    return Mock(return_value=[np.arange(1000)])


def test_arrays_are_made_once_for_each_key(make):
    for key in ("old", "old", "new"):
        assert kept_arrays(key, 1, make)[0].tolist() == list(range(1000))
    assert make.call_count == 2


@pytest.mark.parametrize("n_bytes", [0, 50, 500])
def test_a_file_that_was_cut_short_is_made_again(make, tmp_path, n_bytes):
    kept_arrays("key", 1, make)
    [path] = tmp_path.iterdir()
    path.write_bytes(path.read_bytes()[:n_bytes])
    for _ in range(2):
        assert kept_arrays("key", 1, make)[0].tolist() == list(range(1000))
    assert make.call_count == 2


def test_no_writable_folder_is_needed(make, monkeypatch, tmp_path):
    for folder in (None, tmp_path / "missing"):
        monkeypatch.setattr("wikimatch.runtime.kept_arrays.cache_folder", Mock(return_value=folder))
        assert len(kept_arrays("key", 1, make)[0]) == 1000


@pytest.mark.usefixtures("make")
def test_the_kept_identifier_ranks_as_py3langid_does():
    original = LanguageIdentifier.from_model_file(MODEL_FILE, norm_probs=True)
    for _ in ("made", "loaded"):
        identifier = identification._identifier.__wrapped__()
        for text in ("", "The river rises in the hills.", "Река берёт начало в горах.", "这条河发源于山中。"):
            assert identifier.rank(text) == original.rank(text)
