"""Installing, filling, serving and dumping wikis with Debian's MediaWiki."""

import bz2
import gzip
import json
import os
import shutil
import socket
import sqlite3
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager
from pathlib import Path
from xml.sax.saxutils import escape

MEDIAWIKI = Path("/usr/share/mediawiki")
HOW_TO_INSTALL = "apt-get install --no-install-recommends mediawiki php-cli php-sqlite3 php-intl php-mbstring php-xml"
# As Wikimedia sets it: the code that a language link is stored under, and the one that the API shows.
CODE_MAP = {
    "no": "nb", "zh-yue": "yue", "zh-min-nan": "nan", "zh-classical": "lzh", "als": "gsw", "bat-smg": "sgs",
    "fiu-vro": "vro", "roa-rup": "rup", "be-x-old": "be-tarask",
}  # fmt: skip
ABSENT_LANG = "de"  # pages may link to it, though it has no wiki


def is_installed():
    return MEDIAWIKI.is_dir() and shutil.which("php") is not None


def stored_code(host):
    return "be-x-old" if host == "be-tarask" else host


def database_of(host):
    return stored_code(host).replace("-", "_") + "wiki"


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


class Wikis:
    def __init__(self, folder, reply_cap):
        self.folder, self.reply_cap, self.port = folder, reply_cap, free_port()
        self.api_url = f"http://127.0.0.1:{self.port}/{{lang}}/api.php"

    def install(self, lang, pages, langs):
        folder = self.folder / lang
        folder.mkdir()
        self._maintain(
            lang,
            "install.php",
            *f"--dbtype sqlite --dbname {database_of(lang)} --lang {CODE_MAP.get(lang, lang)}".split(),
            *("--scriptpath", f"/{lang}", "--pass", "a-long-password"),
            *("--dbpath", folder, "--confpath", folder, "--server", f"http://127.0.0.1:{self.port}", "Test", "Admin"),
        )
        with (folder / "LocalSettings.php").open("a") as settings:
            settings.write("\n$wgRightsText = 'CC0';\n$wgJobRunRate = 0;\n")
            settings.write(f"$wgInterlanguageLinkCodeMap = json_decode('{json.dumps(CODE_MAP)}', true);\n")
            settings.write(f"$wgAPIMaxResultSize = {self.reply_cap};\n")
            settings.write("$wgCacheDirectory = __DIR__ . '/cache';\n$wgPingback = false;\n")
        with self._database(lang) as database, database:
            others = {*langs, ABSENT_LANG} - {lang}
            rows = [(stored_code(other), f"http://127.0.0.1:{self.port}/{other}/index.php/$1") for other in others]
            database.executemany("REPLACE INTO interwiki VALUES (?, ?, '', '', 1, 0)", rows)
        (folder / "import.xml").write_text(_export_xml(pages), encoding="utf-8")
        self._maintain(lang, "importDump.php", folder / "import.xml")
        self._maintain(lang, "initSiteStats.php", "--update")

    def edit(self, lang, pages):
        """Give the pages a newer revision."""
        (path := self.folder / lang / "edits.xml").write_text(_export_xml(pages, year=2021), encoding="utf-8")
        self._maintain(lang, "importDump.php", path)

    def dump(self, lang):
        return self._maintain(lang, "dumpBackup.php", "--current", "--quiet")

    def give_items(self, lang, items):
        """Debian has no Wikibase, so this writes the page property that it would."""
        rows = [(item, title.replace(" ", "_")) for title, item in items.items()]
        with self._database(lang) as database, database:
            database.executemany(
                "INSERT INTO page_props SELECT page_id, 'wikibase_item', ?, NULL FROM page "
                "WHERE page_namespace = 0 AND page_title = ?",
                rows,
            )

    def table_sql(self, lang, table):
        """As mysqldump writes it."""

        def literal(value):
            if isinstance(value, str):
                return "'" + value.replace("\\", "\\\\").replace("'", "\\'") + "'"
            return "NULL" if value is None else str(value)

        with self._database(lang) as database:
            rows = database.execute(f"SELECT * FROM {table}").fetchall()
        values = ",".join(f"({','.join(map(literal, row))})" for row in rows)
        insert = f"INSERT INTO `{table}` VALUES {values};\n"
        return f"-- Host: localhost    Database: {database_of(lang)}\n{insert}".encode()

    def write_dumps(self, lang, folder):
        """Under the names that Wikimedia gives them."""
        (folder / f"{lang}wiki-pages-articles.xml.bz2").write_bytes(bz2.compress(self.dump(lang)))
        for table in ("langlinks", "page_props"):
            (folder / f"{lang}wiki-{table}.sql.gz").write_bytes(gzip.compress(self.table_sql(lang, table)))

    def _database(self, lang):
        return closing(sqlite3.connect(self.folder / lang / f"{database_of(lang)}.sqlite"))

    def _maintain(self, lang, script, *arguments):
        environment = {**os.environ, "MW_CONFIG_FILE": str(self.folder / lang / "LocalSettings.php")}
        command = ["php", MEDIAWIKI / "maintenance" / script, *arguments]
        done = subprocess.run(command, env=environment, capture_output=True)
        assert done.returncode == 0, (done.stdout + done.stderr).decode()
        return done.stdout


@contextmanager
def running_wikis(folder, pages_by_lang, reply_cap):
    wikis = Wikis(folder, reply_cap)
    with ThreadPoolExecutor() as pool:
        list(pool.map(lambda lang: wikis.install(lang, pages_by_lang[lang], pages_by_lang), pages_by_lang))
    router = Path(__file__).with_name("router.php")
    command = ["php", "-d", "opcache.enable_cli=1", "-S", f"127.0.0.1:{wikis.port}", "-t", MEDIAWIKI, router]
    with subprocess.Popen(command, env={**os.environ, "WIKIS": str(folder)}, stderr=subprocess.DEVNULL) as server:
        try:
            _wait_for(wikis.port)
            yield wikis
        finally:
            server.terminate()


def _wait_for(port):
    for _ in range(200):
        with socket.socket() as probe:
            if probe.connect_ex(("127.0.0.1", port)) == 0:
                return
        time.sleep(0.05)
    raise TimeoutError("PHP's server did not start")


def _export_xml(pages, year=2020):
    entries = "".join(
        f"<page><title>{escape(title)}</title><revision><timestamp>{year}-01-01T00:00:00Z</timestamp>"
        f"<contributor><ip>127.0.0.1</ip></contributor><text>{escape(text)}</text></revision></page>"
        for title, text in pages.items()
    )
    return f'<mediawiki xmlns="http://www.mediawiki.org/xml/export-0.10/" version="0.10">{entries}</mediawiki>'
