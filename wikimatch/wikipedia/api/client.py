"""Requests to a MediaWiki API, one at a time."""

import json
import re
from collections.abc import Callable, Iterator, Mapping
from contextlib import nullcontext
from importlib.metadata import version
from string import punctuation
from time import monotonic
from typing import Any
from urllib.parse import quote, urlencode, urlsplit

import requests
import urllib3

from wikimatch.runtime.errors import option
from wikimatch.wikipedia.api.errors import FetchError, PassingFault
from wikimatch.wikipedia.api.pacing import RATE_WITH_CONTACT, RATE_WITHOUT_CONTACT, Pacer, with_retries
from wikimatch.wikipedia.site import is_wikimedia

Parameters = Mapping[str, str | int]
Reply = dict[str, Any]

_ALWAYS = {"action": "query", "format": "json", "formatversion": 2, "maxlag": 5}
_LONGEST_GET = 2000
_CONNECT_TIMEOUT = 5
_TIMEOUTS_FOR_A_WHOLE_REPLY = 6
_LARGEST_REPLY = 200_000_000
_WAIT_WHEN_UNTOLD = 5
_PASSING_API_ERROR = re.compile("maxlag|ratelimited|readonly|internal_api_error")
# What Wikimedia's edge takes for a contact (contact_info.lua in operations/puppet): an address on the web, or of e-mail
# whose domain has a letter in its first part and begins its second with two. So me@163.com is none.
_RECOGNISED = re.compile(r"https?://[\w/.%-]|[\w.+-]@[\w-]*[a-z][\w-]*\.[a-z]{2}", re.ASCII | re.IGNORECASE)
_ACCOUNT = re.compile(
    r"(?<![/\w])(?:user|utilisat(?:eur|rice)|benutzer(?:in)?|usuari[oa]|کاربر)\s*:\s*([^\[\]|;,]+)", re.IGNORECASE
)
_BARE_ADDRESS = re.compile(r"[\w-]+(\.[\w-]+)*\.[a-z]{2,}(/\S*)?", re.IGNORECASE)
_LONGEST_CONTACT = 400  # a header of over 512 characters is not searched


class Client:
    """Serves all the wikis of a run, since Wikimedia counts their requests together."""

    def __init__(self, contact: str | None, *, timeout: float) -> None:
        self._timeout = timeout
        operator = _as_recognised(" ".join((contact or "").split()))
        self.has_contact = bool(_RECOGNISED.search(operator))
        self.rate = RATE_WITH_CONTACT if self.has_contact else RATE_WITHOUT_CONTACT
        self._pacer = Pacer(self.rate)
        self._session = requests.Session()
        self._session.headers["User-Agent"] = (
            f"wikimatch/{version('wikimatch')} ({operator or 'no contact given'}) requests/{requests.__version__}"
        )
        # Lets Wikimedia serve a POST from a replica, as it does a GET.
        self._session.headers["Promise-Non-Write-API-Action"] = "true"

    def close(self) -> None:
        self._session.close()

    def ask(self, url: str, parameters: Parameters) -> Reply:
        host = urlsplit(url).netloc.rpartition("@")[2]
        return with_retries(lambda: self._ask_once(url, host, {**_ALWAYS, **parameters}), host)

    def _ask_once(self, url: str, host: str, parameters: Mapping[str, Any]) -> Reply:
        method, place = ("GET", "params") if len(urlencode(parameters)) <= _LONGEST_GET else ("POST", "data")
        options: dict[str, Any] = {place: parameters, "timeout": (min(_CONNECT_TIMEOUT, self._timeout), self._timeout)}
        try:
            with (
                self._pacer.turn() if is_wikimedia(url) else nullcontext(),
                # A followed redirect would turn a POST into a GET with no question in it.
                self._session.request(method, url, stream=True, allow_redirects=False, **options) as response,
            ):
                _check_status(response, host)
                body = self._read(response, host)
        except (requests.RequestException, urllib3.exceptions.HTTPError) as error:
            raise _network_fault(error) from error
        return _parsed(body, response, host)

    def _read(self, response: requests.Response, host: str) -> bytearray:
        """The timeout of requests is between bytes, so a reply that trickles needs a deadline too."""
        deadline = monotonic() + _TIMEOUTS_FOR_A_WHOLE_REPLY * self._timeout
        body = bytearray()
        while chunk := response.raw.read1(1 << 16, decode_content=True):
            body += chunk
            if monotonic() > deadline:
                raise PassingFault("the reply stalled")
            if len(body) > _LARGEST_REPLY:
                raise FetchError(f"{host} sent more than {_LARGEST_REPLY // 10**6} MB in one reply.")
        return body


def _as_recognised(contact: str) -> str:
    """In ASCII. An account becomes the address of its user page, which is the only form that suits every name."""
    if account := _ACCOUNT.search(contact):
        name = account[1].strip()
        name = name.removesuffix(")") if name.count(")") > name.count("(") else name
        contact = f"https://meta.wikimedia.org/wiki/User:{name.replace(' ', '_')} {contact}"
    elif _BARE_ADDRESS.fullmatch(contact):
        contact = f"https://{contact}"
    contact = re.sub("(?i)https?://", lambda scheme: scheme[0].lower(), contact)
    return quote(contact, safe=" " + re.sub(r"[()\\]", "", punctuation))[:_LONGEST_CONTACT]


def continued(ask: Callable[[Parameters], Reply], parameters: Parameters) -> Iterator[Reply]:
    """The `query` part of each reply, for as long as the wiki says that there is more."""
    position: Parameters = {}
    while True:
        reply = ask({**parameters, **position})
        yield reply.get("query", {})
        if "continue" not in reply:
            return
        if reply["continue"] == position:
            raise FetchError("The wiki keeps sending the same part of its answer.")
        position = reply["continue"]


def _network_fault(error: Exception) -> PassingFault:
    if error.args and isinstance(error.args[0], urllib3.exceptions.MaxRetryError):
        cause = "its certificate or TLS setup is at fault" if isinstance(error, requests.exceptions.SSLError) else None
        return PassingFault(cause or "no connection could be made", unreachable=True)
    stalled = isinstance(error, requests.Timeout | urllib3.exceptions.TimeoutError)
    return PassingFault("the reply stalled" if stalled else "the connection was dropped")


def _retry_after(response: requests.Response) -> float | None:
    try:
        return urllib3.Retry().parse_retry_after(response.headers["Retry-After"])
    except (KeyError, urllib3.exceptions.InvalidHeader):
        return None


def _check_status(response: requests.Response, host: str) -> None:
    status = response.status_code
    if status == 429:
        cause = f"HTTP 429, too many requests. The limit depends on {option('contact')}, and other fetches share it"
        raise PassingFault(cause, retry_after=_retry_after(response) or _WAIT_WHEN_UNTOLD)
    if status >= 500 or status == 408:
        raise PassingFault(f"HTTP {status}", retry_after=_retry_after(response))
    if status == 403:
        raise FetchError(
            f"{host} refuses these requests (HTTP 403), so none is tried again. "
            f"Check that {option('contact')} says how to reach you, and that your network is not blocked."
        )
    if response.is_redirect:
        moved = response.headers["Location"].partition("?")[0]
        raise FetchError(f"{host} redirects to {moved}. Check {option('langs')} and {option('api_url')}.")
    if status != 200:
        raise FetchError(
            f"{host} answers HTTP {status}. Check {option('langs')}, and that {option('api_url')} ends in api.php."
        )


def _parsed(body: bytearray, response: requests.Response, host: str) -> Reply:
    try:
        reply = json.loads(body)
    except ValueError:
        reply = None
    if not isinstance(reply, dict) or not reply.keys() & {"query", "error", "continue", "batchcomplete"}:
        raise PassingFault("the reply is not from a MediaWiki API")
    if "error" not in reply:
        return reply
    error = reply["error"] if isinstance(reply["error"], dict) else {"code": reply["error"]}
    code = str(error.get("code"))
    if _PASSING_API_ERROR.match(code):
        told_to_wait = _WAIT_WHEN_UNTOLD if code in ("maxlag", "ratelimited") else None
        raise PassingFault(f"the wiki reports {code}", retry_after=_retry_after(response) or told_to_wait)
    raise FetchError(f"{host} reports {code}: {error.get('info', 'no reason given')}")
