"""One request to GitHub's REST API."""

import msgspec

from decided.core import limits
from decided.support import http

API_VERSION = "2022-11-28"
PUBLIC_API = "https://api.github.com"


class GitHubError(Exception):
    """Why something could not be read from GitHub, or written to it."""


def request(
    url: str, token: str, method: str = "GET", body: object = None, etag: str | None = None
) -> http.Response:
    """Send `body` as JSON, and return the response whatever its status. No redirect is followed."""
    headers = {
        "Authorization": f"Bearer {token}",
        "Accept": "application/vnd.github+json",
        "Content-Type": "application/json",
        "X-GitHub-Api-Version": API_VERSION,
    }
    if etag:
        headers["If-None-Match"] = etag
    data = None if body is None else msgspec.json.encode(body)
    try:
        return http.request(url, headers, limits.GITHUB_SECONDS, data, method)
    except http.UnreachableError as error:
        raise GitHubError(f"GitHub is out of reach ({error})") from None


def is_rate_limited(response: http.Response) -> bool:
    return response.status == 429 or (response.status == 403 and b"rate limit" in response.body.lower())
