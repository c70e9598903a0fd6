"""Keeping a copy of a repository's pull requests, from GitHub's REST API."""

import os
import re
import subprocess
from contextlib import suppress
from pathlib import Path
from urllib.parse import urljoin, urlsplit

import msgspec
from msgspec import Struct

from decided.core import limits
from decided.core.caller import Notify
from decided.core.text import one_line
from decided.core.times import shown, stamp_of
from decided.core.version import __version__
from decided.features import store
from decided.features.pulls import Pull
from decided.features.replies import BuildReply
from decided.system import http, programs
from decided.system.sqlite import Db, transaction

_REMOTE = re.compile(
    r"(?:\w+://)?(?:[^@/]+@)?([\w.-]+)(?::\d+)?[:/](\w[\w.-]*/(?!\.+$)[\w.-]+?)(?:\.git)?/?", re.ASCII
)
_MOST_REQUESTS = 1000
_LONGEST_BODY = 4000


class _Progress(Struct):
    """Pages come by last update, so all that was updated before `cursor` is here already.

    A reading that was cut short goes on at `next_page`, and moves the cursor to `newest` when it ends.
    """

    url: str = ""
    etag: str | None = None
    cursor: str = ""
    newest: str = ""
    next_page: str | None = None
    not_before: int = 0


class _StopError(Exception):
    """Why no more can be read now."""


def update(db: Db, remotes: dict[str, str], now: int, reply: BuildReply, notify: Notify) -> None:
    """Fetch the pull requests that changed, if a remote is on GitHub.

    A failure becomes a note in the reply.
    """
    api = os.environ.get("GITHUB_API_URL", "").strip().rstrip("/") or "https://api.github.com"
    try:
        if where := _repository(remotes, api):
            url = f"{api}/repos/{where[1]}/pulls?state=all&sort=updated&direction=desc&per_page=100"
            _Reader(db, url, _token(where[0]), now, reply).read(notify)
    except _StopError as stop:
        reply.notes.append(f"Went on without news from GitHub: {stop}.")


def _repository(remotes: dict[str, str], api: str) -> tuple[str, str] | None:
    """The GitHub repository among the remotes.

    The host comes from the user's settings, since it gets the token.
    """
    if not (own := re.match(r"https?://(?:api\.)?([\w.-]+)(?::\d+)?(?:/|$)", api)):
        raise _StopError("GITHUB_API_URL is not an address such as https://HOST/api/v3")
    for name in ("upstream", "origin", *remotes):
        found = _REMOTE.fullmatch(remotes.get(name, ""))
        if found and found[1].lower().removeprefix("ssh.") in ("github.com", own[1]):
            return own[1], found[2]
    return None


def _token(host: str) -> str:
    token = os.environ.get("GH_TOKEN", "").strip() or os.environ.get("GITHUB_TOKEN", "").strip()
    if not token and (program := programs.find("gh")):
        with suppress(OSError, subprocess.SubprocessError):
            command = [program, "auth", "token", "--hostname", host]
            done = subprocess.run(
                command, capture_output=True, stdin=subprocess.DEVNULL, timeout=10, cwd=Path.home()
            )
            token = "" if done.returncode else done.stdout.decode(errors="replace").strip()
    if not token:
        raise _StopError("there is no token; set GH_TOKEN, or run `gh auth login`")
    return token


class _Reader:
    def __init__(self, db: Db, url: str, token: str, now: int, reply: BuildReply) -> None:
        self._db, self._token, self._now, self._reply = db, token, now, reply
        self._progress = store.load(db, "github", _Progress)
        if self._progress.url != url:
            self._progress = _Progress(url)

    def read(self, notify: Notify) -> None:
        progress = self._progress
        resumed = progress.next_page is not None
        try:
            for afresh in (False, True) if resumed else (True,):
                if afresh:
                    self._take_first_page()
                while progress.next_page:
                    notify(
                        f"Reading more pull requests from GitHub (request {self._reply.github_requests + 1})."
                    )
                    self._take(self._get(progress.next_page))
        except _StopError:
            store.save(self._db, "github", progress)
            raise

    def _take_first_page(self) -> None:
        response = self._get(self._progress.url, self._progress.etag)
        if response.status != 304:
            self._take(response, first=True)

    def _take(self, response: http.Response, *, first: bool = False) -> None:
        progress = self._progress
        try:
            pulls = msgspec.json.decode(response.body, type=list[Pull])
        except (msgspec.DecodeError, UnicodeDecodeError, RecursionError):
            raise _StopError("its reply is not a list of pull requests") from None
        for pull in pulls:
            pull.body = (pull.body or "")[:_LONGEST_BODY]
        following = re.search(r'<([^>]+)>;\s*rel="next"', response.headers.get("link", ""))
        more = following and pulls and pulls[-1].updated_at >= progress.cursor
        progress.next_page = self._on_this_server(following[1]) if following and more else None
        with transaction(self._db):
            if first:
                progress.etag = response.headers.get("etag")
                progress.newest = max((pull.updated_at for pull in pulls), default="")
                if not progress.cursor:  # These may be another repository's.
                    self._db.execute("DELETE FROM pulls")
            if progress.next_page is None:
                progress.cursor = progress.newest
            rows = [(pull.number, msgspec.json.encode(pull)) for pull in pulls]
            self._db.executemany("INSERT OR REPLACE INTO pulls VALUES (?, ?)", rows)
            store.save(self._db, "github", progress)

    def _get(self, url: str, etag: str | None = None) -> http.Response:
        headers = {"Authorization": f"Bearer {self._token}", "Accept": "application/vnd.github+json"}
        headers |= {"User-Agent": f"decided/{__version__}", "X-GitHub-Api-Version": "2022-11-28"}
        for _ in range(4):  # A repository that was renamed redirects.
            self._check_allowed()
            self._reply.github_requests += 1
            try:
                response = http.request(
                    url, headers | ({"If-None-Match": etag} if etag else {}), limits.GITHUB_SECONDS
                )
            except http.UnreachableError as error:
                raise _StopError(f"it is out of reach ({error})") from None
            self._progress.not_before = _not_before(response, self._now)
            if response.status in (200, 304):
                return response
            if response.status not in (301, 302, 307, 308):
                break
            url = self._on_this_server(urljoin(url, response.headers.get("location", "")))
        self._check_allowed()
        advice = (
            "; check that the token can read this repository" if response.status in (401, 403, 404) else ""
        )
        raise _StopError(f"it answered HTTP {response.status}{advice}")

    def _check_allowed(self) -> None:
        if self._progress.not_before > self._now:
            raise _StopError(f"its rate limit holds until {shown(stamp_of(self._progress.not_before))}")
        if self._reply.github_requests >= _MOST_REQUESTS:
            raise _StopError(f"{_MOST_REQUESTS} requests are enough for one build, and the next goes on")

    def _on_this_server(self, url: str) -> str:
        if not url.startswith("{0.scheme}://{0.netloc}/".format(urlsplit(self._progress.url))):
            raise _StopError(f"it pointed to another server ({one_line(url, 80)}), which gets no token")
        return url


def _not_before(response: http.Response, now: int) -> int:
    """GitHub's rule: `retry-after`, else the reset once nothing remains, else a minute after a refusal."""
    after, reset = (response.headers.get(name, "") for name in ("retry-after", "x-ratelimit-reset"))
    if re.fullmatch("[0-9]{1,9}", after):
        return now + int(after)
    if response.headers.get("x-ratelimit-remaining") == "0" and re.fullmatch("[0-9]{1,12}", reset):
        return min(int(reset), now + 24 * 3600)
    limited = response.status == 429 or (response.status == 403 and b"rate limit" in response.body.lower())
    return now + 60 if limited else 0
