"""What was downloaded, kept in SQLite so that an interrupted fetch carries on."""

import json
import sqlite3
import zlib
from collections.abc import Iterable, Iterator, Mapping
from contextlib import closing, contextmanager
from math import inf
from pathlib import Path
from time import time
from typing import Any

from wikimatch.runtime.errors import InputError, option
from wikimatch.wikipedia.api.errors import FetchError

FORMAT_VERSION = 1
# For this many seconds, an answer about an article's item and language links is trusted enough to base an edit on.
LIFE_OF_LANGUAGE_LINKS = 3600
_APPLICATION_ID = int.from_bytes(b"wkmc")
_REFRESH_RESUMES_FOR = 7 * 86400
_SCHEMA = f"""
BEGIN IMMEDIATE;
CREATE TABLE IF NOT EXISTS entries (
    wiki TEXT, kind TEXT, key TEXT, fetched REAL, value BLOB, PRIMARY KEY (wiki, kind, key)
);
CREATE TABLE IF NOT EXISTS unfinished_refreshes (job TEXT PRIMARY KEY, started REAL);
PRAGMA application_id = {_APPLICATION_ID};
PRAGMA user_version = {FORMAT_VERSION};
COMMIT;
"""


class Cache:
    """Entries from before `not_before` count as absent, and so do perishable ones from before `fresh_since`."""

    def __init__(self, database: sqlite3.Connection, not_before: float, fresh_since: float) -> None:
        self._database, self._not_before = database, not_before
        self._fresh_since = max(fresh_since, not_before)
        self.oldest_perishable = inf
        self._opened = time()
        self.oldest_used: float | None = None

    def get(self, wiki: str, kind: str, keys: Iterable[str], *, perishable: bool = False) -> dict[str, Any]:
        found = {}
        for key in keys:
            for fetched, value in self._database.execute(
                "SELECT fetched, value FROM entries WHERE wiki = ? AND kind = ? AND key = ? AND fetched >= ?",
                (wiki, kind, key, self._fresh_since if perishable else self._not_before),
            ):
                found[key] = json.loads(zlib.decompress(value))
                if fetched < (self.oldest_used or self._opened):
                    self.oldest_used = fetched
                if perishable:
                    self.oldest_perishable = min(self.oldest_perishable, fetched)
        return found

    def put(self, wiki: str, kind: str, values: Mapping[str, Any], *, perishable: bool = False) -> None:
        now = time()
        if perishable and values:
            self.oldest_perishable = min(self.oldest_perishable, now)
        rows = [(wiki, kind, key, now, zlib.compress(json.dumps(value).encode())) for key, value in values.items()]
        with self._database:
            self._database.executemany("REPLACE INTO entries VALUES (?, ?, ?, ?, ?)", rows)


@contextmanager
def open_cache(path: Path, *, job: str, refresh: bool, expiring: bool = False) -> Iterator[Cache]:
    """Open the cache for a job. With `refresh` all older entries count as absent, and with `expiring` the perished.

    If the job is cut off, ages still count from its first start, so that a long job can be finished.
    """
    expiry_job = f"{job} expiry"
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with closing(sqlite3.connect(path, timeout=60)) as database:
            _prepare(database, path)
            started = _refresh_start(database, job) if refresh else 0
            fresh_since = _refresh_start(database, expiry_job) - LIFE_OF_LANGUAGE_LINKS if expiring else 0
            try:
                yield Cache(database, started, fresh_since)
            except InputError as error:
                if not isinstance(error, FetchError):  # the wiki has answered, as with a missing page
                    _end_refreshes(database, job, expiry_job)
                raise
            _end_refreshes(database, job, expiry_job)
    except (sqlite3.Error, zlib.error) as error:
        raise InputError(
            f"Cannot use the cache {path}: {error}. Name another with {option('cache')}, or delete it."
        ) from error


def _prepare(database: sqlite3.Connection, path: Path) -> None:
    application, version, n_tables = database.execute(
        "SELECT *, (SELECT count(*) FROM sqlite_master) FROM pragma_application_id, pragma_user_version"
    ).fetchone()
    if not n_tables:
        database.executescript(_SCHEMA)
    elif application != _APPLICATION_ID:
        raise InputError(f"{path} is some other program's database. Name another cache with {option('cache')}.")
    elif version > FORMAT_VERSION:
        raise InputError(
            f"The cache {path} is from a newer wikimatch. Upgrade, or name another with {option('cache')}."
        )


def _refresh_start(database: sqlite3.Connection, job: str) -> float:
    with database:
        database.execute("DELETE FROM unfinished_refreshes WHERE started < ?", (time() - _REFRESH_RESUMES_FOR,))
        database.execute("INSERT OR IGNORE INTO unfinished_refreshes VALUES (?, ?)", (job, time()))
        return database.execute("SELECT started FROM unfinished_refreshes WHERE job = ?", (job,)).fetchone()[0]


def _end_refreshes(database: sqlite3.Connection, *jobs: str) -> None:
    with database:
        database.executemany("DELETE FROM unfinished_refreshes WHERE job = ?", [(job,) for job in jobs])
