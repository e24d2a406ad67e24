"""An output is written whole or not at all, and harms nothing that was there."""

import errno
import gc
import os
import stat
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from threading import Barrier
from zipfile import ZipFile

import numpy as np
import pytest
from matplotlib.figure import Figure

from wikimatch import Document, InputError
from wikimatch.corpus.readers.jsonl import write_documents
from wikimatch.io.archives import Format
from wikimatch.io.files import check_writable, written_whole
from wikimatch.report.figures import save_plot
from wikimatch.report.spreadsheets import TABLE_SUFFIXES, save_table

posix_only = pytest.mark.skipif(sys.platform == "win32", reason="needs the modes, links and limits of POSIX")

ROWS = [[number, f"document {number**7}"] for number in range(300)]


def write(path, text):
    with written_whole(path) as temporary:
        temporary.write_text(text)


def mode_of(path):
    return stat.S_IMODE(path.stat().st_mode)


def test_two_threads_that_save_under_one_name_leave_one_whole_file(tmp_path):
    both_are_writing = Barrier(2, timeout=10)

    def save(text):
        with written_whole(tmp_path / "out") as temporary, temporary.open("w") as stream:
            stream.write(text)
            both_are_writing.wait()

    texts = ["a" * 10, "b" * 5]
    with ThreadPoolExecutor(2) as pool:
        list(pool.map(save, texts))
    assert (tmp_path / "out").read_text() in texts
    assert list(tmp_path.iterdir()) == [tmp_path / "out"]


@posix_only
@pytest.mark.parametrize("mode", [0o600, 0o640, 0o664, 0o444])
def test_a_replaced_file_keeps_its_mode(tmp_path, mode):
    path = tmp_path / "out"
    path.touch()
    path.chmod(mode)
    write(path, "new")
    assert (path.read_text(), mode_of(path)) == ("new", mode)


@posix_only
def test_a_new_file_gets_the_usual_mode(tmp_path):
    (tmp_path / "usual").touch()
    write(tmp_path / "out", "new")
    assert mode_of(tmp_path / "out") == mode_of(tmp_path / "usual")


@posix_only
def test_nobody_else_can_reach_an_unfinished_file(tmp_path):
    tmp_path.chmod(0o755)
    with written_whole(tmp_path / "out") as temporary:
        temporary.write_text("private")
        assert mode_of(temporary.parent) & 0o077 == 0


@posix_only
def test_a_link_is_written_through_in_the_format_of_its_name(tmp_path):
    target = tmp_path / "store" / "latest"
    target.parent.mkdir()
    target.touch(0o600)
    link = tmp_path / "pairs.tsv"
    link.symlink_to("store/latest")
    save_table(["a", "b"], [[1, 2]], link)
    assert link.is_symlink()
    assert (target.read_text(), mode_of(target)) == ("a\tb\n1\t2\n", 0o600)


@posix_only
@pytest.mark.parametrize(("target", "cause"), [("pipe", "a pipe"), ("link", "back to itself"), ("a/b", "no folder")])
def test_a_link_that_leads_to_no_file_is_refused(tmp_path, target, cause):
    os.mkfifo(tmp_path / "pipe")
    (tmp_path / "link").symlink_to(target)
    with pytest.raises(InputError, match=cause):
        check_writable(tmp_path / "link", force=True)
    with pytest.raises(InputError, match=cause):
        write(tmp_path / "link", "new")


def test_an_error_names_the_output_and_not_its_temporary_name(tmp_path):
    no_space = OSError(errno.ENOSPC, "No space")
    with pytest.raises(InputError) as raised, written_whole(tmp_path / "out") as outer, written_whole(outer):
        raise no_space
    assert str(raised.value) == f"Cannot write {tmp_path / 'out'}: No space."


@contextmanager
def disk_full_after(n_bytes):
    """Make every write fail that would take a file beyond that size."""
    import resource

    soft_limit, hard_limit = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (n_bytes, hard_limit))
    try:
        yield
    finally:
        gc.collect()  # A file that was left open fails again now.
        resource.setrlimit(resource.RLIMIT_FSIZE, (soft_limit, hard_limit))


def save_example(path):
    if path.suffix in TABLE_SUFFIXES:
        save_table(["number", "name"], ROWS, path)
    elif path.suffix in (".png", ".pdf", ".svg"):
        figure = Figure()
        figure.subplots().plot([1, 2])
        save_plot(figure, path)
    elif path.suffix in (".model", ".index"):
        Format("example", 1, "fit", memory_mapped=path.suffix == ".index").save({"a": np.arange(9000)}, path)
    else:
        write_documents([Document(str(number), "en", text) for number, text in ROWS], path)


@posix_only
@pytest.mark.filterwarnings("error::pytest.PytestUnraisableExceptionWarning")
@pytest.mark.parametrize("suffix", [*TABLE_SUFFIXES, ".png", ".pdf", ".svg", ".model", ".index", ".gz", ".xz", ".bz2"])
def test_a_full_disk_gives_one_error_and_keeps_the_old_file(tmp_path, suffix):
    path = tmp_path / f"out{suffix}"
    save_example(path)
    old = path.read_bytes()
    limits = [0, len(old) // 2, len(old) - 20]
    if suffix == ".xlsx":
        # The sheet passes through a temporary file, which is larger than the workbook.
        with ZipFile(path) as archive:
            limits.append(archive.getinfo("xl/worksheets/sheet1.xml").file_size - 1)
    for limit in limits:
        with disk_full_after(limit):
            message = error_from_saving(path)
        assert message.startswith(f"Cannot write {path}: ")
        assert path.read_bytes() == old
        assert list(tmp_path.iterdir()) == [path]


def error_from_saving(path):
    """Return only the message, so that the error and all that it refers to can be collected."""
    try:
        save_example(path)
    except InputError as error:
        return str(error)
    return "No error"
