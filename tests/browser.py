"""Headless Chromium and Firefox, and the review page as a person uses it."""

import csv
import os
import shutil
import socket
from contextlib import contextmanager
from pathlib import Path

import pytest
from selenium.webdriver import (
    ActionChains,
    Chrome,
    ChromeOptions,
    ChromeService,
    Firefox,
    FirefoxOptions,
    FirefoxService,
)
from selenium.webdriver.common.by import By
from selenium.webdriver.common.keys import Keys
from selenium.webdriver.support.wait import WebDriverWait

_FLAGS = [
    "--headless",
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--disable-dev-shm-usage",
    "--host-resolver-rules=MAP * ~NOTFOUND",
    "--window-size=1280,800",
]


class Installation:
    """The programs that one browser's tests need, in the form that `conftest.needs` asks for."""

    def __init__(self, programs, how_to_install):
        self._programs = programs
        self.HOW_TO_INSTALL = how_to_install

    def is_installed(self):
        return all(shutil.which(program) for program in self._programs)


CHROMIUM = Installation(["chromium", "chromedriver"], "apt-get install chromium chromium-driver")
FIREFOX = Installation(["firefox-esr", "geckodriver"], "apt-get install firefox-esr, and put geckodriver on the path")


@contextmanager
def running_chromium(profile):
    """With both paths given, selenium downloads nothing."""
    options = ChromeOptions()
    options.binary_location = shutil.which("chromium")
    options.set_capability("goog:loggingPrefs", {"browser": "ALL"})
    is_root = hasattr(os, "geteuid") and os.geteuid() == 0
    for flag in [*_FLAGS, f"--user-data-dir={profile}", *["--no-sandbox"] * is_root]:
        options.add_argument(flag)
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("no_proxy", "*")  # the driver listens on loopback
        with Chrome(options, ChromeService(shutil.which("chromedriver"))) as driver:
            yield driver


@contextmanager
def running_firefox(downloads):
    options = FirefoxOptions()
    options.binary_location = shutil.which("firefox-esr")
    options.add_argument("-headless")
    # It reaches nothing: every address goes to a proxy that refuses it.
    with socket.socket() as refusing, pytest.MonkeyPatch.context() as patch:
        refusing.bind(("127.0.0.1", 0))
        settings = {"browser.download.folderList": 2, "browser.download.dir": str(downloads), "network.proxy.type": 1}
        settings |= {
            "network.dns.disabled": True,
            "network.proxy.failover_direct": False,
            "network.proxy.allow_bypass": False,
        }
        settings["browser.download.alwaysOpenPanel"] = False
        for scheme in ("http", "ssl"):
            settings |= {
                f"network.proxy.{scheme}": "127.0.0.1",
                f"network.proxy.{scheme}_port": refusing.getsockname()[1],
            }
        for name, value in settings.items():
            options.set_preference(name, value)
        patch.setenv("no_proxy", "*")
        with Firefox(options, FirefoxService(shutil.which("geckodriver"))) as driver:
            driver.set_window_size(1280, 900)
            yield driver


class ReviewPage:
    def __init__(self, driver, downloads):
        self.driver, self._downloads = driver, downloads
        if isinstance(driver, Chrome):
            driver.execute_cdp_cmd("Browser.setDownloadBehavior", {"behavior": "allow", "downloadPath": str(downloads)})

    def open(self, path):
        self.driver.get(Path(path).resolve().as_uri())

    def run(self, script, *arguments):
        return self.driver.execute_script(script, *arguments)

    def find(self, selector):
        return self.driver.find_element(By.CSS_SELECTOR, selector)

    def each(self, selector, name="textContent"):
        return self.run("return [...document.querySelectorAll(arguments[0])].map(e => e[arguments[1]])", selector, name)

    def press(self, keys):
        ActionChains(self.driver).send_keys(keys).perform()

    def press_on_layout(self, key, code, **more):
        for kind in ("keyDown", "keyUp"):
            self.driver.execute_cdp_cmd("Input.dispatchKeyEvent", {"type": kind, "key": key, "code": code, **more})

    def type(self, selector, text):
        script = "arguments[0].value = arguments[1]; arguments[0].dispatchEvent(new Event('input'))"
        self.run(script, self.find(selector), text)

    def wait_until(self, condition):
        WebDriverWait(self.driver, 30, poll_frequency=0.02).until(lambda _: condition())

    def search(self, query):
        """The left titles that are then listed."""
        self.press("/")
        self.type("#search", query)
        self.wait_until(lambda: self.each("#status")[0].startswith("Found"))
        self.press(Keys.ENTER)
        return self.listed

    @property
    def listed(self):
        return self.each(".row bdi:first-of-type")

    @property
    def titles(self):
        return self.each("#documents h2")

    @property
    def counts(self):
        """Undecided, accepted and rejected."""
        return [int(count.replace(",", "")) for count in self.each("#filters b")[1:4]]

    @property
    def states(self):
        """The decision on each listed pair."""
        return self.each(".row .sign", "ariaLabel")

    @contextmanager
    def window_of(self, width, height):
        """Give the page this much room, whatever the browser's own bars take."""
        before = self.driver.get_window_size()
        inner_width, inner_height = self.run("return [innerWidth, innerHeight]")
        self.driver.set_window_size(width + before["width"] - inner_width, height + before["height"] - inner_height)
        try:
            self.wait_until(lambda: self.run("return [innerWidth, innerHeight]") == [width, height])
            yield
        finally:
            self.driver.set_window_size(before["width"], before["height"])

    def download(self, path, button="#download", name="decisions.csv"):
        """Save the decisions as `path`, and return their rows."""
        self.find(button).click()
        arrived = self._downloads / name
        self.wait_until(lambda: arrived.exists() and arrived.stat().st_size)
        with Path(shutil.move(arrived, path)).open(encoding="utf-8-sig", newline="") as stream:
            return list(csv.DictReader(stream))
