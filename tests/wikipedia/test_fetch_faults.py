"""Fetching from a wiki that misbehaves, and carrying on after an interruption."""

import signal
import sqlite3
import subprocess
import sys
import time
from contextlib import closing
from pathlib import Path

import pytest

from benchmarks.simulated_wikis import counting_requests
from tests.wikis.mediawiki import free_port
from wikimatch import fetch_corpus, load_corpus
from wikimatch.wikipedia.api import pacing
from wikimatch.wikipedia.api.cache import open_cache
from wikimatch.wikipedia.api.client import Client
from wikimatch.wikipedia.api.replies import merged_pages, page_record
from wikimatch.wikipedia.site import is_wikimedia

OUTPUT = Path("corpus.jsonl.gz")


@pytest.fixture(scope="session")
def expected(wikis, tmp_path_factory):
    folder = tmp_path_factory.mktemp("expected")
    fetch_corpus(folder / OUTPUT, all_pairs=True, api_url=wikis.api_url, cache=folder / "cache")
    return (folder / OUTPUT).read_bytes()


@pytest.fixture
def command(proxy):
    return ["fetch", "--all", "--api-url", proxy.api_url]


@pytest.mark.parametrize(
    ("fault", "pause"),
    [("429", 7), ("503", 1), ("maxlag", 3), ("html", 1), ("drop", 1), ("cut", 1), ("stall", 1), ("trickle", 1)],
)
def test_faults_are_survived_with_the_same_corpus(wikimatch, proxy, command, pauses, expected, fault, pause):
    proxy.fault_for = {5: fault}.get
    wikimatch(*command, "--timeout", 1 if fault in ("stall", "trickle") else 30)
    assert OUTPUT.read_bytes() == expected
    assert pauses[0] == pause


@pytest.mark.parametrize(
    ("fault", "tries", "cause"),
    [("403", 1, "HTTP 403"), ("denied", 1, "log in first"), ("503", 6, "failed 6 times"), ("maxlag", 12, "maxlag")],
)
def test_lasting_faults_end_in_one_message(wikimatch, proxy, command, pauses, fault, tries, cause):
    proxy.fault_for = lambda _: fault
    assert cause in wikimatch.error(*command)
    assert len(proxy.requests) == tries
    assert not OUTPUT.exists()


def test_an_unreachable_host_points_to_the_built_in_corpus(wikimatch, pauses):
    message = wikimatch.error("fetch", "--api-url", f"http://me:secret@127.0.0.1:{free_port()}/{{lang}}/api.php")
    assert "Cannot reach 127.0.0.1" in message
    assert "wikimatch rank wiki-en-fr" in message
    assert sum(pauses) == 3


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGKILL])
def test_an_interrupted_fetch_carries_on(wikimatch, proxy, command, expected, stop):
    wikimatch(*command, "--cache", "other", "-o", "whole.jsonl")
    n_whole = len(proxy.requests)
    proxy.requests.clear()
    proxy.fault_for = {n_whole - 2: "stall"}.get
    with subprocess.Popen([sys.executable, "-m", "wikimatch", *command], stderr=subprocess.PIPE, text=True) as process:
        assert proxy.hanging.wait(60)
        process.send_signal(stop)
        assert "Traceback" not in process.communicate(timeout=20)[1]
    assert sorted(path.name for path in Path().iterdir()) == ["other", "whole.jsonl"]
    assert "Used cached pages up to" in wikimatch(*command).err
    assert OUTPUT.read_bytes() == expected
    assert len(proxy.requests) == n_whole + 1  # only the one that hung is asked again


def test_old_pages_are_reported_and_refreshed_even_across_an_outage(wikimatch, proxy, command, pauses, monkeypatch):
    with monkeypatch.context() as past:
        past.setattr("wikimatch.wikipedia.api.cache.time", lambda: time.time() - 3 * 86400)
        wikimatch(*command)
    n_whole = len(proxy.requests)
    assert "--force" in wikimatch.error(*command)
    assert "up to 3 days old" in wikimatch(*command, "--force").err
    assert len(proxy.requests) == n_whole

    proxy.fault_for = {n_whole + 5: "403"}.get
    wikimatch.error(*command, "--force", "--refresh")
    assert len(load_corpus(OUTPUT)) > 100
    wikimatch(*command, "--force", "--refresh")
    assert len(proxy.requests) == 2 * n_whole + 1
    assert "cached" not in wikimatch(*command, "--force", "--refresh").err
    assert len(proxy.requests) == 3 * n_whole + 1


@pytest.mark.parametrize(
    ("contact", "interval"), [("", 6), ("nobody", 6), ("me@163.com", 6), ("me@example.org\r\nX: é", 0.3)]
)
def test_wikimedia_is_paced_by_the_contact(wikimatch, proxy, command, pauses, monkeypatch, contact, interval):
    monkeypatch.setenv("WIKIMATCH_CONTACT", contact)
    assert "--contact" not in wikimatch(*command, "--cache", "other").err
    assert pauses == []  # a wiki of one's own runs at full speed

    for module in ("client", "connection"):
        monkeypatch.setattr(f"wikimatch.wikipedia.api.{module}.is_wikimedia", lambda url: True)
    monkeypatch.setattr(pacing, "monotonic", lambda: sum(pauses))
    messages = wikimatch(*command, "--force").err
    assert pauses[1:] == pytest.approx([1.02 * interval] * (len(pauses) - 1))
    assert messages.startswith("Wikimedia will not" if contact else "With no contact") == (interval == 6)
    assert proxy.requests[-1].agent.startswith("wikimatch/")
    assert ("(me@example.org X: %C3%A9)" in proxy.requests[-1].agent) == (interval < 6)


@pytest.mark.parametrize(
    ("contact", "sent"),
    [
        ("User:Some Name", "https://meta.wikimedia.org/wiki/User:Some_Name "),
        ("(wikipedia:en; User:Name)", "https://meta.wikimedia.org/wiki/User:Name "),
        ("[[کاربر:نام]]", "https://meta.wikimedia.org/wiki/User:%D9%86%D8%A7%D9%85 "),
        ("https://en.wikipedia.org/wiki/User:Name", "(https://en.wikipedia.org/wiki/User:Name)"),
        ("example.org/me", "(https://example.org/me)"),
        ("me@mail.u-tokyo.ac.jp", None),
    ],
)
def test_a_contact_is_sent_in_a_form_that_wikimedia_recognises(contact, sent):
    with closing(Client(contact, timeout=1)) as client:
        assert client.has_contact == bool(sent)
        assert (sent or contact) in client._session.headers["User-Agent"]


def test_a_429_mentions_the_contact(wikimatch, proxy, command, pauses):
    proxy.fault_for = {2: "429"}.get
    assert "--contact" in wikimatch(*command).err


def test_a_slow_request_is_followed_by_five_seconds(pauses, monkeypatch):
    clock = iter([0, 0, 0, 1.5, 1.5, 6.5, 6.6])
    monkeypatch.setattr(pacing, "monotonic", lambda: next(clock))
    pacer = pacing.Pacer(200)
    for _ in range(2):
        with pacer.turn():
            pass
    assert pauses == [0, 5]


def test_which_hosts_are_wikimedias():
    assert all(map(is_wikimedia, ["https://fa.wikipedia.org/w/api.php", "https://EN.Wiktionary.org.:443/"]))
    assert not any(map(is_wikimedia, ["https://notwikipedia.org/", "http://localhost/wikipedia.org"]))


def test_properties_that_only_wikipedias_extensions_give():
    page = {"pageid": 1, "ns": 0, "title": "B", "pageprops": {"wikibase_item": "Q7", "disambiguation": ""}}
    record = page_record("A", *merged_pages([{"converted": [{"from": "A", "to": "B"}], "pages": [page]}]))
    assert (record["title"], record["wikidata"], record["disambiguation"]) == ("B", "Q7", True)


def test_a_version_1_cache_opens(tmp_path):
    with closing(sqlite3.connect(tmp_path / "cache")) as database:
        database.executescript("""
            CREATE TABLE entries (
                wiki TEXT, kind TEXT, key TEXT, fetched REAL, value BLOB, PRIMARY KEY (wiki, kind, key)
            );
            CREATE TABLE unfinished_refreshes (job TEXT PRIMARY KEY, started REAL);
            INSERT INTO entries VALUES ('w', 'revision', 'A', 1, x'789c8b36d751504a548a0500085501e1');
            PRAGMA application_id = 2003529059; PRAGMA user_version = 1;
        """)
    with open_cache(tmp_path / "cache", job="", refresh=False) as cache:
        assert cache.get("w", "revision", ["A"]) == {"A": [7, "a"]}


@pytest.mark.parametrize(
    ("script", "cause"),
    [
        (None, "Cannot use the cache"),
        ("CREATE TABLE mine (a)", "other program's"),
        ("CREATE TABLE entries (a); PRAGMA application_id = 2003529059; PRAGMA user_version = 99", "newer wikimatch"),
    ],
)
def test_a_foreign_cache_is_refused_and_left_alone(wikimatch, command, script, cause):
    if script is None:
        Path("cache").write_text("my notes")
    else:
        with closing(sqlite3.connect("cache")) as database:
            database.executescript(script)
    before = Path("cache").read_bytes()
    assert cause in wikimatch.error(*command, "--cache", "cache")
    assert Path("cache").read_bytes() == before


def test_a_refresh_that_got_its_answer_asks_again(wikimatch, proxy):
    for n_requests in (3, 6):
        wikimatch.error("fetch", "--api-url", proxy.api_url, "--seed-page", "Nowhere", "--refresh")
        assert len(proxy.requests) == n_requests


def test_a_fetch_runs_where_the_cache_folder_cannot_be_written(tmp_path, monkeypatch):
    (tmp_path / "home").touch()
    monkeypatch.delenv("WIKIMATCH_CACHE")
    monkeypatch.setattr("wikimatch.wikipedia.api.connection.user_cache_path", lambda name: tmp_path / "home" / name)
    notes = []
    with counting_requests(5000) as (options, _):
        options |= {"cache": None, "notify": notes.append}
        assert fetch_corpus(tmp_path / "c.jsonl", all_pairs=True, limit=5, **options).kept == 5
    assert "cannot be resumed" in notes[0]


def test_python_warns_that_cached_pages_were_used(tmp_path):
    with counting_requests(5000) as (options, _):
        fetch_corpus(tmp_path / "first.jsonl", all_pairs=True, limit=5, notify=print, **options)
        with pytest.warns(UserWarning, match="Used cached pages|Unless it is cached") as warnings:
            fetch_corpus(tmp_path / "second.jsonl", all_pairs=True, limit=5, **options)
    assert "Used cached pages" in str(warnings[-1].message)
