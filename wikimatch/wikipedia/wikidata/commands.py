"""The command syntax of QuickStatements, known as V1: a command a line, and tabs between its parts."""

import re

from wikimatch.io.cells import printable

ITEM = re.compile(r"Q[1-9][0-9]{0,17}")
SITE = re.compile(r"[a-z][a-z_-]*")
CREATE, LAST = "CREATE", "LAST"

# No wiki allows these in a title, and "|" also parts commands.
_NO_TITLE = re.compile(r"[#<>\[\]|{}]|^\s|\s$|^$")
# There are no escapes: a value is all between its outer quotes. But version 3 first pairs up the quotes of the
# whole batch, skipping what follows a backslash, so these would make it run one line into the next.
_UNPAIRS_QUOTES = re.compile(r'\\"|\\$|""|".*/\*')


def can_be_written(title: str) -> bool:
    """Whether QuickStatements reads it back as it is."""
    is_title = printable(title) == title and not _NO_TITLE.search(title)
    return is_title and title.count('"') % 2 == 0 and not _UNPAIRS_QUOTES.search(title)


def set_sitelink(item: str, site: str, title: str) -> str:
    return f'{item}\tS{site}\t"{title}"'


def merge(first: str, second: str) -> str:
    """The newer item goes into the older, as is Wikidata's custom."""
    return "\t".join(["MERGE", *sorted((first, second), key=lambda item: -int(item[1:]))])
