import os
import signal
import socket
import sys

import pytest
from hypothesis import settings

from tests import browser
from tests.wikis import mediawiki, missing_links
from tests.wikis.pages import pages_by_lang
from tests.wikis.proxy import running_proxy
from wikimatch.cli.app import main

settings.register_profile("seeded", derandomize=True, max_examples=60, deadline=None, database=None)
settings.load_profile("seeded")

# Started in the background, the tests would pass an ignored Ctrl-C on to the commands that they interrupt.
signal.signal(signal.SIGINT, signal.default_int_handler)


class Command:
    """Runs `wikimatch` in this process, in an empty folder."""

    def __init__(self, monkeypatch, capsys):
        self._monkeypatch, self._capsys = monkeypatch, capsys

    def __call__(self, *arguments, status=0):
        self._monkeypatch.setattr(sys, "argv", ["wikimatch", *map(str, arguments)])
        with pytest.raises(SystemExit) as stopped:
            main()
        output = self._capsys.readouterr()
        assert stopped.value.code == status, output.err
        return output

    def error(self, *arguments):
        """The one message of a command that must fail on bad input."""
        output = self(*arguments, status=2)
        assert output.out == ""
        [message] = [line for line in output.err.splitlines() if line.startswith("Error")]
        return message


@pytest.fixture
def wikimatch(monkeypatch, capsys, tmp_path):
    monkeypatch.chdir(tmp_path)
    return Command(monkeypatch, capsys)


@pytest.fixture(autouse=True)
def _isolated(monkeypatch, tmp_path_factory):
    """No test reaches past loopback, or touches the user's cache."""
    resolve = socket.getaddrinfo

    def loopback_only(host, *arguments, **options):
        assert host in ("127.0.0.1", "localhost"), f"a test tried to reach {host}"
        return resolve(host, *arguments, **options)

    monkeypatch.setattr(socket, "getaddrinfo", loopback_only)
    monkeypatch.setenv("no_proxy", "*")
    monkeypatch.setenv("WIKIMATCH_CACHE", str(tmp_path_factory.mktemp("cache") / "fetch.sqlite"))
    monkeypatch.setenv("WIKIMATCH_CHECKPOINTS", str(tmp_path_factory.mktemp("checkpoints")))
    monkeypatch.delenv("WIKIMATCH_CONTACT", raising=False)


def needs(tool, name):
    if not tool.is_installed():
        (pytest.fail if os.environ.get("CI") else pytest.skip)(f"needs {name}: {tool.HOW_TO_INSTALL}")


@pytest.fixture(scope="session")
def start_wikis(tmp_path_factory):
    needs(mediawiki, "MediaWiki")
    return lambda pages: mediawiki.running_wikis(tmp_path_factory.mktemp("wikis"), pages, reply_cap=200_000)


@pytest.fixture(scope="session")
def wikis(start_wikis):
    with start_wikis(pages_by_lang()) as running:
        yield running


@pytest.fixture(scope="session")
def unlinked_wikis(start_wikis):
    with start_wikis(missing_links.pages_by_lang()) as running:
        for lang, items in missing_links.items_by_lang().items():
            running.give_items(lang, items)
        yield running


@pytest.fixture(scope="module")
def chromium(tmp_path_factory):
    needs(browser.CHROMIUM, "Chromium")
    with browser.running_chromium(tmp_path_factory.mktemp("profile")) as driver:
        yield driver


@pytest.fixture
def page(chromium, tmp_path, tmp_path_factory, monkeypatch):
    """A tab of its own. A script error, or anything that the page's policy blocks, fails the test."""
    monkeypatch.chdir(tmp_path)
    first_tab = chromium.current_window_handle
    chromium.switch_to.new_window("tab")
    page = browser.ReviewPage(chromium, tmp_path_factory.mktemp("downloads"))
    yield page
    complaints = chromium.get_log("browser")
    page.run("localStorage.clear()")
    chromium.close()
    chromium.switch_to.window(first_tab)
    assert complaints == []


@pytest.fixture(scope="module")
def firefox(tmp_path_factory):
    needs(browser.FIREFOX, "Firefox")
    with browser.running_firefox(downloads := tmp_path_factory.mktemp("downloads")) as driver:
        yield browser.ReviewPage(driver, downloads)


@pytest.fixture(params=["chromium", "firefox"])
def any_page(request, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    yield (page := request.getfixturevalue("page" if request.param == "chromium" else "firefox"))
    page.run("localStorage.clear()")


@pytest.fixture
def proxy(wikis):
    with running_proxy(wikis.port) as running:
        yield running


@pytest.fixture
def pauses(monkeypatch):
    """The pauses that fetching asks for, which are noted instead of slept."""
    asked = []
    monkeypatch.setattr("wikimatch.wikipedia.api.pacing.sleep", asked.append)
    return asked
