"""Turning links to articles that already have a partner into references that both languages share."""

from collections.abc import Sequence

from wikimatch.wikipedia.site import ARTICLE
from wikimatch.wikipedia.wiki import Page, Wiki


def shared_keys(titles: Sequence[str], wiki: Wiki, other_wiki: Wiki) -> dict[str, str]:
    """Return a key for each title that leads to an article with a partner. The partner gets the same key.

    The key is their Wikidata item. Where neither has a known one, it is the site and title of the one whose site
    comes first in the alphabet, such as enwiki:Shiraz.
    """
    keys = {}
    without_item: dict[str, tuple[Page, str]] = {}
    for title, page in wiki.look_up_briefly(titles).items():
        language_link = page.langlinks.get(other_wiki.site.lang)
        if page.namespace != ARTICLE or not language_link or "#" in language_link:
            continue
        if page.wikidata:
            keys[title] = page.wikidata
        else:
            without_item[title] = (page, other_wiki.site.page_title(language_link))

    # A language link may lead to a redirect, and the other wiki may know the item.
    partners = other_wiki.look_up_briefly([partner_title for _, partner_title in without_item.values()])
    for title, (page, partner_title) in without_item.items():
        if (partner := partners.get(partner_title)) and not partner.via_section:
            names = (f"{wiki.site.id}:{page.title}", f"{other_wiki.site.id}:{partner.title}")
            keys[title] = partner.wikidata or min(names)
    return keys
