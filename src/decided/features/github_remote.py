"""Which GitHub repository a clone's remotes name, where its API is, and which token that host may get."""

import os
import re
import subprocess
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from decided.support import http, programs
from decided.support.github import PUBLIC_API, GitHubError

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
    """As `owner/name`."""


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


def _apis() -> dict[str, str]:
    """Each known host's API. These come from the user's settings and never a clone's, as they get a token."""
    apis = {"github.com": PUBLIC_API}
    if named := os.environ.get("GITHUB_API_URL", "").strip().rstrip("/"):
        if not (host := _host_in("GITHUB_API_URL")):
            raise GitHubError("GITHUB_API_URL is not an address such as https://HOST/api/v3")
        # An Enterprise Server's API is always at /api/v3. Any other on this machine is a proxy.
        is_proxy = host in http.LOOPBACK and not named.endswith("/api/v3")
        apis["github.com" if is_proxy else host] = named
    return apis


def _host_in(variable: str) -> str | None:
    found = re.match(r"https?://(?:api\.)?([\w.-]+)(?::\d+)?(?:/|$)", os.environ.get(variable, "").strip())
    return found[1].lower() if found else None


def _behind_ssh_alias(host: str) -> str:
    """`ssh -G` prints the user's settings for a host, and does not connect."""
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
