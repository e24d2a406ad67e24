"""Large collections wait on disk and are worked on in parts. None of that may change a result."""

import copy
import errno
import gzip
import json
import os
import pickle
import tempfile
from dataclasses import replace

import numpy as np
import pytest

from wikimatch import Matcher, load_corpus
from wikimatch.corpus.collections import as_collection
from wikimatch.io.sources import Source
from wikimatch.io.spool import Spool
from wikimatch.preparation import copies
from wikimatch.preparation.prepare import ALL_FIELDS, prepare
from wikimatch.runtime.errors import InputError
from wikimatch.words import tokens

CORPUS = load_corpus("wiki-en-fr")


def texts_in(lang):
    """Return some texts of several lines, with a menu, an exact copy, an excerpt and an empty one among them."""
    texts = []
    for identifier in CORPUS.matched_ids(["en", "fr"])[:60]:
        words = list(CORPUS.in_lang(lang)[identifier].counts)
        texts.append(f"Menu {lang}\n{' '.join(words[:12])}.\n\n{' '.join(words[12:])}.")
    return [*texts, texts[0], max(texts, key=len).rsplit(" ", 5)[0], " "]


def as_json_lines(folder, lang):
    path = folder / f"{lang}.jsonl.gz"
    records = [{"id": f"{lang}{number}", "text": text} for number, text in enumerate(texts_in(lang))]
    path.write_bytes(gzip.compress("\n".join(map(json.dumps, records)).encode()))
    return path


def as_folder(folder, lang):
    (folder / lang).mkdir()
    for number, text in enumerate(texts_in(lang)):
        (folder / lang / f"{lang}{number}.txt").write_text(text, encoding="utf-8")
    return folder / lang


def work_in_small_parts(monkeypatch):
    monkeypatch.setattr("wikimatch.io.spool.CHARACTERS_IN_MEMORY", 1000)
    monkeypatch.setattr("wikimatch.words.batching.CHARACTERS_PER_BATCH", 2000)
    monkeypatch.setattr("wikimatch.words.bags.ENTRIES_PER_BLOCK", 30)
    monkeypatch.setattr(copies, "ROWS_PER_BLOCK", 10)


def prepared(paths):
    return prepare([as_collection(path, "") for path in paths], fields=ALL_FIELDS, to_align=True)


def contents(side):
    texts, bags = side.condition, side.condition.bags
    arrays = bags.starts, bags.words, bags.counts, bags.positions, texts.layouts, texts.identities, side.originals
    return side.documents, side.set_aside, list(texts.texts), bags.vocabulary, [array.tolist() for array in arrays]


@pytest.mark.parametrize("write", [as_json_lines, as_folder])
def test_texts_on_disk_are_prepared_like_those_in_memory(tmp_path, monkeypatch, write):
    paths = [write(tmp_path, lang) for lang in ("en", "fr")]
    in_memory = prepared(paths)
    work_in_small_parts(monkeypatch)
    on_disk = prepared(paths)
    assert list(map(contents, on_disk)) == list(map(contents, in_memory))
    assert not any(document._is_spooled for document in in_memory[0].documents)
    assert sum(document._is_spooled for document in on_disk[0].documents) > 50


def test_results_read_their_texts_after_the_inputs_are_gone(tmp_path, monkeypatch):
    paths = [as_json_lines(tmp_path, lang) for lang in ("en", "fr")]
    expected = Matcher().align(*paths).sentence_pairs(all_sentences=True)
    monkeypatch.setattr("wikimatch.io.spool.CHARACTERS_IN_MEMORY", 0)
    alignment = Matcher().align(*paths)
    for path in paths:
        path.unlink()
    assert alignment.sentence_pairs(all_sentences=True) == expected


def test_a_document_on_disk_behaves_like_any_other(tmp_path, monkeypatch):
    path = as_json_lines(tmp_path, "fr")
    plain = as_collection(path, "").documents[0]
    work_in_small_parts(monkeypatch)
    monkeypatch.setattr("wikimatch.io.spool.CHARACTERS_IN_MEMORY", 0)
    spooled = as_collection(path, "").documents[0]
    assert spooled._is_spooled
    assert spooled == replace(spooled) == copy.deepcopy(spooled) == pickle.loads(pickle.dumps(spooled)) == plain
    assert (repr(spooled), hash(spooled)) == (repr(plain), hash(plain))
    assert not hasattr(spooled, "txet")


def test_a_part_is_pickled_with_only_its_own_texts(tmp_path, monkeypatch):
    work_in_small_parts(monkeypatch)
    texts = prepared([as_json_lines(tmp_path, lang) for lang in ("en", "fr")])[0].condition
    part = pickle.loads(pickle.dumps(texts.take(np.array([40, 3]))))
    assert part.texts == [texts.texts[40], texts.texts[3]]


@pytest.mark.parametrize("has_pread", [True, False])
def test_a_spool_gives_back_any_text_and_leaves_no_file(tmp_path, monkeypatch, has_pread):
    monkeypatch.setattr("wikimatch.io.spool.CHARACTERS_IN_MEMORY", 1)
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    if not has_pread:
        monkeypatch.delattr(os, "pread", raising=False)
    texts = ["first", "", "a\r\nb\x1a", "東京 \ud800", "last"]
    spool = Spool()
    for position, text in enumerate(texts):
        spool.append(text)
        assert spool.read(position // 2) == texts[position // 2]
    assert [spool.read(position) for position in range(len(spool))] == texts
    del spool
    assert list(tmp_path.iterdir()) == []


def test_a_full_disk_is_explained(tmp_path, monkeypatch):
    def full_disk(**_):
        raise OSError(errno.ENOSPC, "No space left on device")

    work_in_small_parts(monkeypatch)
    monkeypatch.setattr("wikimatch.io.spool.TemporaryFile", full_disk)
    with pytest.raises(InputError, match=r"No space left on device.*TMPDIR"):
        as_collection(as_json_lines(tmp_path, "en"), "")


def test_json_lines_are_never_held_whole(tmp_path, monkeypatch):
    monkeypatch.delattr(Source, "read")
    assert len(as_collection(as_json_lines(tmp_path, "en"), "").ids) == len(texts_in("en"))


def test_the_short_cuts_give_the_tokens_of_the_full_rules():
    plain = [character for character in map(chr, range(0x10000)) if not tokens._NOT_PLAIN.search(character)]
    for character in plain:
        for text in (character, f"A{character}b {character}{character}", f"É{character}Я"):
            assert tokens.tokenize(text, "") == tokens._tokens_in_any_script(text)
