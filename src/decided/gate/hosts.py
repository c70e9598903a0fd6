"""A diff on GitHub or GitLab: links to the host's pages, and one comment on the pull request."""

import os
from pathlib import Path
from typing import Any
from urllib.parse import quote

import msgspec
from msgspec import Struct

from decided.core.text import one_line
from decided.gate.diff_replies import Diff
from decided.gate.summary import NOTHING, as_markdown
from decided.support import git, github
from decided.support.github import GitHubError
from decided.support.root import StrPath, find_root

_PAGE_SIZE, _MOST_PAGES = 100, 30


class _Numbered(Struct):
    number: int


class _Event(Struct):
    pull_request: _Numbered | None = None
    merge_group: dict[str, Any] | None = None


class _User(Struct):
    login: str = ""
    type: str = "Bot"


class _Comment(Struct):
    id: int
    body: str | None = None
    user: _User | None = None


def diff_as_markdown(root: StrPath | None, diff: Diff) -> str:
    """The summary for a reviewer. In a job on GitHub or GitLab its links lead to that host.

    Args:
        root: The repository's root. None finds it as the command line does.
        diff: What `diff_decisions` returned.
    """
    top, host = find_root(root), _files_on_host()
    commits = (diff.head or git.commit_id(top, "HEAD"), diff.base)
    head_url, base_url = (f"{host}/{commit}/" if host and commit else "" for commit in commits)
    return as_markdown(diff, *(url + quote(git.prefix(top)) for url in (head_url, base_url)))


def keep_comment(root: Path, markdown: str) -> None:
    """Make our one comment on this job's pull request say so. With nothing to say, none is begun."""
    event = _event()
    if event.merge_group is not None:  # A merge queue's run belongs to no pull request.
        return
    if event.pull_request is None:
        raise GitHubError("this job is not for a pull request")
    repository = os.environ.get("GITHUB_REPOSITORY", "")
    api, thread = _Api(), f"/repos/{repository}/issues/{event.pull_request.number}/comments"
    mark = f"<!-- decided:diff {quote(git.prefix(root))}".rstrip() + " -->"
    body = f"{mark}\n{markdown}"
    if (ours := _find(api, thread, mark)) is None:
        if markdown != NOTHING:
            api.call("POST", thread, _Comment, {"body": body})
    elif ours.body != body:
        api.call("PATCH", f"/repos/{repository}/issues/comments/{ours.id}", _Comment, {"body": body})


def _files_on_host() -> str | None:
    if repository := os.environ.get("GITHUB_REPOSITORY"):
        return f"{os.environ.get('GITHUB_SERVER_URL', 'https://github.com')}/{repository}/blob"
    project = os.environ.get("CI_PROJECT_URL")
    return f"{project}/-/blob" if project else None


def _event() -> _Event:
    try:
        return msgspec.json.decode(Path(os.environ["GITHUB_EVENT_PATH"]).read_bytes(), type=_Event)
    except (KeyError, OSError, msgspec.DecodeError):
        raise GitHubError("this is not a job of GitHub Actions") from None


def _find(api: "_Api", thread: str, mark: str) -> _Comment | None:
    for page in range(1, _MOST_PAGES + 1):
        comments: list[_Comment] = api.call(
            "GET", f"{thread}?per_page={_PAGE_SIZE}&page={page}", list[_Comment]
        )
        for comment in comments:
            if (comment.body or "").startswith(mark) and api.may_have_written(comment.user or _User()):
                return comment
        if len(comments) < _PAGE_SIZE:
            break
    return None


class _Api:
    def __init__(self) -> None:
        self._url = os.environ.get("GITHUB_API_URL", "").rstrip("/") or github.PUBLIC_API
        self._token = os.environ.get("GITHUB_TOKEN", "").strip() or os.environ.get("GH_TOKEN", "").strip()

    def may_have_written(self, author: _User) -> bool:
        """Anyone can paste our mark. A job's own token writes as a bot, and cannot ask who it is."""
        try:
            return author.type == "Bot" or author.login == self.call("GET", "/user", _User).login
        except GitHubError:
            return False

    def call(self, method: str, path: str, kind: Any, body: object = None) -> Any:
        if not self._token:
            raise GitHubError("GITHUB_TOKEN is not set")
        response = github.request(self._url + path, self._token, method, body)
        if response.status < 300:
            try:
                return msgspec.json.decode(response.body, type=kind)
            except msgspec.DecodeError as error:
                raise GitHubError(f"GitHub gave no usable reply ({one_line(str(error), 200)})") from None
        if response.status in (403, 404) and not github.is_rate_limited(response):
            raise GitHubError(
                "the token may not write. It needs `pull-requests: write`, which a fork's never has"
            )
        raise GitHubError(f"GitHub replied with status {response.status}")
