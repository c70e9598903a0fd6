"""Reading a repository's pull requests from GitHub."""

import os
import re
import subprocess
import time
from collections.abc import Callable, Mapping
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple
from urllib.parse import urljoin, urlsplit

import msgspec
from msgspec import Struct

from decided.core import limits
from decided.core.caller import Notify
from decided.core.text import one_line
from decided.core.times import shown, stamp_of
from decided.features import store
from decided.features.pulls import Pull
from decided.features.replies import BuildReply
from decided.support import github, http, programs
from decided.support.github import PUBLIC_API, GitHubError
from decided.support.sqlite import Db, transaction

_MOST_REQUESTS = 1000
_LONGEST_BODY = 4000
_STATUS_HINTS = {
    401: "the token is wrong or has expired",
    403: "check that the token can read this repository",
    404: "check that the token can read this repository",
    410: f"it has retired version {github.API_VERSION} of its API, so upgrade decided",
}
_REMOTE = re.compile(
    r"(?:(?P<scheme>[\w+]+)://)?(?:[^@/]+@)?(?P<host>\w[\w.-]*)(?::\d+)?(?::/?|/)"
    r"(?P<name>\w[\w.-]*/(?!\.+$)[\w.-]+?)(?:\.git)?/?",
    re.ASCII,
)
_CLOUD_TOKENS = ("GH_TOKEN", "GITHUB_TOKEN")
_SERVER_TOKENS = ("GH_ENTERPRISE_TOKEN", "GITHUB_ENTERPRISE_TOKEN")


class Repository(NamedTuple):
    host: str
    api: str
    name: str
    """The repository's name, as `owner/name`."""


class _Progress(Struct):
    """How far the pull requests have been read. All that were updated before `cursor` are stored.

    Pages are sorted by last update. An interrupted read resumes at `next_page`, and moves the cursor to
    `newest` when it ends.
    """

    url: str = ""
    etag: str | None = None
    cursor: str = ""
    newest: str = ""
    next_page: str | None = None
    not_before: int = 0


def update(db: Db, remotes: dict[str, list[str]], now: int, reply: BuildReply, notify: Notify) -> None:
    """Fetch the pull requests that changed, if a remote is on GitHub.

    The newest come first, so that an old page that keeps failing does not hide recent changes. A failure
    becomes a note in the reply.
    """
    started, missing = time.monotonic(), "news"

    def clock() -> int:
        return now + round(time.monotonic() - started)

    try:
        if where := locate(remotes):
            url = f"{where.api}/repos/{where.name}/pulls?state=all&sort=updated&direction=desc&per_page=100"
            reader = _Reader(db, url, token(where.host), clock, reply)
            reader.take_first_page()
            missing = "older pull requests"
            reader.take_later_pages(notify)
    except GitHubError as error:
        reply.notes.append(f"Went on without {missing} from GitHub: {error}.")


def locate(remotes: Mapping[str, list[str]]) -> Repository | None:
    """The first remote that is on GitHub: `upstream`, else `origin`, else any."""
    apis, passed_over = _apis(), []
    for remote in dict.fromkeys(("upstream", "origin", *remotes)):
        for found in filter(None, map(_REMOTE.fullmatch, remotes.get(remote, []))):
            host = found["host"].lower()
            if host not in apis and "ssh" in (found["scheme"] or "ssh"):
                host = _behind_ssh_alias(found["host"]).lower().removeprefix("ssh.")
            host = host.removeprefix("www.")
            if host in apis:
                return Repository(host, apis[host], found["name"])
            if "github" in host or host.endswith(".ghe.com"):
                passed_over.append(f"the remote {remote} was passed over, since {host} is not github.com")
    if passed_over:
        raise GitHubError(f"{passed_over[0]}; for GitHub Enterprise set GITHUB_API_URL to its API's address")
    return None


def token(host: str) -> str:
    """The host's token, from the variables that `gh` reads for such a host, or else from `gh` itself."""
    variables: tuple[str, ...] = _CLOUD_TOKENS
    if host != "github.com" and not host.endswith(".ghe.com"):
        # In a job of an Enterprise Server's own Actions, the usual variables hold that server's token.
        is_own_job = os.environ.get("GITHUB_ACTIONS") and _host_in("GITHUB_SERVER_URL") == host
        variables = _SERVER_TOKENS + _CLOUD_TOKENS if is_own_job else _SERVER_TOKENS
    found = next(filter(None, (os.environ.get(name, "").strip() for name in variables)), "")
    if found := found or _output("gh", "auth", "token", "--hostname", host):
        return found
    raise GitHubError(f"there is no token; set {variables[0]}, or run `gh auth login --hostname {host}`")


class _Reader:
    def __init__(self, db: Db, url: str, token: str, clock: Callable[[], int], reply: BuildReply) -> None:
        self._db, self._token, self._clock, self._reply = db, token, clock, reply
        self._progress = store.load(db, "github", _Progress)
        if self._progress.url != url:
            self._progress = _Progress(url)

    def take_first_page(self) -> None:
        response = self._get(self._progress.url, self._progress.etag)
        if response.status != 304:
            self._take(response, first=True)

    def take_later_pages(self, notify: Notify) -> None:
        while self._progress.next_page:
            notify(f"Reading more pull requests from GitHub (request {self._reply.github_requests + 1}).")
            self._take(self._get(self._progress.next_page))

    def _take(self, response: http.Response, *, first: bool = False) -> None:
        progress = self._progress
        try:
            pulls = msgspec.json.decode(response.body, type=list[Pull])
        except (msgspec.DecodeError, UnicodeDecodeError, RecursionError):
            raise GitHubError("its reply is not a list of pull requests") from None
        for pull in pulls:
            pull.body = (pull.body or "")[:_LONGEST_BODY]
        following = re.search(r'<([^>]+)>;\s*rel="next"', response.headers.get("link", ""))
        # The first page only has to reach what an earlier build saw. Any unfinished reading then goes on.
        known = progress.newest if first else progress.cursor
        if following and pulls and pulls[-1].updated_at >= known:
            progress.next_page = self._on_this_server(following[1])
        elif not (first and following):
            progress.next_page = None
        with transaction(self._db):
            if first:
                if not progress.newest:  # On a first read, any stored rows may be another repository's.
                    self._db.execute("DELETE FROM pulls")
                progress.etag = response.headers.get("etag")
                progress.newest = max((pull.updated_at for pull in pulls), default="")
            if progress.next_page is None:
                progress.cursor = progress.newest
            rows = [(pull.number, msgspec.json.encode(pull)) for pull in pulls]
            self._db.executemany("INSERT OR REPLACE INTO pulls VALUES (?, ?)", rows)
            store.save(self._db, "github", progress)

    def _get(self, url: str, etag: str | None = None) -> http.Response:
        for _ in range(4):  # A repository that was renamed redirects.
            self._check_allowed()
            self._reply.github_requests += 1
            response = github.request(url, self._token, etag=etag)
            self._progress.not_before = _next_request_time(response, self._clock())
            if self._progress.not_before:
                store.save(self._db, "github", self._progress)
            if response.status in (200, 304):
                return response
            if response.status not in (301, 302, 307, 308):
                break
            url = self._on_this_server(urljoin(url, response.headers.get("location", "")))
        self._check_allowed()
        meaning = f"; {_STATUS_HINTS[response.status]}" if response.status in _STATUS_HINTS else ""
        raise GitHubError(f"it answered HTTP {response.status}{meaning}")

    def _check_allowed(self) -> None:
        if self._progress.not_before > self._clock():
            raise GitHubError(f"its rate limit holds until {shown(stamp_of(self._progress.not_before))}")
        if self._reply.github_requests >= _MOST_REQUESTS:
            raise GitHubError(f"{_MOST_REQUESTS} requests are enough for one build, and the next goes on")

    def _on_this_server(self, url: str) -> str:
        if not url.startswith("{0.scheme}://{0.netloc}/".format(urlsplit(self._progress.url))):
            raise GitHubError(f"it pointed to another server ({one_line(url, 80)}), which gets no token")
        return url


def _next_request_time(response: http.Response, now: int) -> int:
    """Return when to ask again: by `retry-after`, else when a spent quota resets, else in 60 s if limited."""
    if (seconds := response.retry_after()) is not None:
        return now + seconds
    reset = response.headers.get("x-ratelimit-reset", "")
    if response.headers.get("x-ratelimit-remaining") == "0" and re.fullmatch("[0-9]{1,12}", reset):
        return min(int(reset), now + limits.RETRY_AFTER_SECONDS)
    return now + 60 if github.is_rate_limited(response) else 0


def _apis() -> dict[str, str]:
    """Map each known host to its API. An API gets a token, so only the user may name one, never a clone."""
    apis = {"github.com": PUBLIC_API}
    if named := os.environ.get("GITHUB_API_URL", "").strip().rstrip("/"):
        if not (host := _host_in("GITHUB_API_URL")):
            raise GitHubError("GITHUB_API_URL is not an address such as https://HOST/api/v3")
        # An Enterprise Server's API is always at /api/v3. Any other loopback address is a proxy.
        is_proxy = host in http.LOOPBACK and not named.endswith("/api/v3")
        apis["github.com" if is_proxy else host] = named
    return apis


def _host_in(variable: str) -> str | None:
    found = re.match(r"https?://(?:api\.)?([\w.-]+)(?::\d+)?(?:/|$)", os.environ.get(variable, "").strip())
    return found[1].lower() if found else None


def _behind_ssh_alias(host: str) -> str:
    """Resolve an SSH alias to its host. `ssh -G` prints the user's settings, and does not connect."""
    found = re.search(r"(?m)^hostname (\S+)", _output("ssh", "-G", host))
    return found[1] if found else host


def _output(name: str, *arguments: str) -> str:
    """What the program prints, or nothing if it is missing or fails."""
    # Some releases of gh hand github.com's variables to any host.
    environment = {key: value for key, value in os.environ.items() if key not in _CLOUD_TOKENS}
    if program := programs.find(name):
        with suppress(OSError, subprocess.SubprocessError):
            done = subprocess.run(
                [program, *arguments],
                capture_output=True,
                stdin=subprocess.DEVNULL,
                timeout=10,
                cwd=Path.home(),
                env=environment,
                check=True,
            )
            return done.stdout.decode(errors="replace").strip()
    return ""
