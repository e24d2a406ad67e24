"""What was downloaded, kept in SQLite so that an interrupted fetch carries on."""

import json
import sqlite3
import zlib
from collections.abc import Iterable, Iterator, Mapping
from contextlib import closing, contextmanager
from pathlib import Path
from time import time
from typing import Any

from wikimatch.runtime.errors import InputError, option
from wikimatch.wikipedia.api.errors import FetchError

FORMAT_VERSION = 1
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
    def __init__(self, database: sqlite3.Connection, not_before: float) -> None:
        self._database, self._not_before = database, not_before
        self._opened = time()
        self.oldest_used: float | None = None

    def get(self, wiki: str, kind: str, keys: Iterable[str]) -> dict[str, Any]:
        found = {}
        for key in keys:
            for fetched, value in self._database.execute(
                "SELECT fetched, value FROM entries WHERE wiki = ? AND kind = ? AND key = ? AND fetched >= ?",
                (wiki, kind, key, self._not_before),
            ):
                found[key] = json.loads(zlib.decompress(value))
                if fetched < (self.oldest_used or self._opened):
                    self.oldest_used = fetched
        return found

    def put(self, wiki: str, kind: str, values: Mapping[str, Any]) -> None:
        rows = [(wiki, kind, key, time(), zlib.compress(json.dumps(value).encode())) for key, value in values.items()]
        with self._database:
            self._database.executemany("REPLACE INTO entries VALUES (?, ?, ?, ?, ?)", rows)


@contextmanager
def open_cache(path: Path, *, job: str, refresh: bool) -> Iterator[Cache]:
    """With `refresh`, older entries count as absent. If the job is cut off, "older" keeps its first meaning."""
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with closing(sqlite3.connect(path, timeout=60)) as database:
            _prepare(database, path)
            started = _refresh_start(database, job) if refresh else 0
            try:
                yield Cache(database, started)
            except InputError as error:
                if not isinstance(error, FetchError):  # the wiki has answered, as with a missing page
                    _end_refresh(database, job)
                raise
            _end_refresh(database, job)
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


def _end_refresh(database: sqlite3.Connection, job: str) -> None:
    with database:
        database.execute("DELETE FROM unfinished_refreshes WHERE job = ?", (job,))
