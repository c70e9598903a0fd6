"""What commits say: their messages, their pull requests and what they revert."""

import re
from collections.abc import Collection
from contextlib import suppress
from pathlib import Path

from decided.core.text import with_lf
from decided.support import git, git_log
from decided.support.git_log import Commit

_MESSAGE_CHARS = 20_000
_TRAILER = re.compile(
    r"(?im)^(?:[\w-]+-by|change-id|git-svn-id|[\w-]+-session):.*\n?|^-{5,}$"
    r"|^commit [0-9a-f]{40,}\n(?:(?:Merge|Author|Date):.*\n)+"  # As `git merge --squash` lists them.
)
_PULL_REQUEST = re.compile(
    r"\A.*\((?:pull request )?[#!](\d{1,9})\)\.?$|\AMerged? (?:pull request #|PR )(\d{1,9})"
    r"|^(?:See merge request \S*!|PR-URL: \S+/pull/)(\d{1,9})",
    re.MULTILINE,
)
_REMOTE = re.compile(r"(?:[\w+]+://)?(?:[^@/]+@)?([\w.-]+)(?::\d+)?[:/]/?(\w[\w./-]*?)(?:\.git)?/?", re.ASCII)
_PAGES = {
    "github": ("pull", "commit"),
    "gitlab": ("-/merge_requests", "-/commit"),
    "bitbucket.org": ("pull-requests", "commits"),
    "codeberg.org": ("pulls", "commit"),
}
"""By a part of its host's name, where a forge shows a pull request and a commit."""


def by_id(root: Path, ids: Collection[str]) -> dict[str, Commit]:
    found = git_log.read(root, "--no-walk=unsorted", "--ignore-missing", revisions=list(ids)) if ids else ()
    return {commit.id: commit for commit in found}


def message_of(commit: Commit) -> str:
    """The message without its trailers. A very long one is cut between words, so that no secret is split."""
    message = with_lf(commit.message)
    if len(message) > _MESSAGE_CHARS:
        message = message[: max(message.rfind(space, 0, _MESSAGE_CHARS) for space in " \n") + 1]
    return _TRAILER.sub("", message).strip()


def reverted_by(commit: Commit) -> str | None:
    """The id of the commit that this one reverts. It is empty for a revert that does not name one."""
    if named := re.search(r"(?m)^This reverts commit ([0-9a-f]{7,64})", commit.message):
        return named[1]
    return "" if re.match(r"(?i)revert\b", commit.subject) else None


def pull_requests(root: Path, commits: Collection[Commit]) -> dict[str, int]:
    """The number of each commit's pull request, from the merge that brought it in or from its own message.

    `(#12)` in a subject is surely one if GitHub wrote it there. An author may have meant an issue.
    """
    links = link_forms(root)
    on_gitlab = links is not None and "/-/" in links[0]
    own = {commit.id: _number_in(commit, on_gitlab=on_gitlab) for commit in commits}
    sure = {commit.id for commit in commits if commit.committer_address == "noreply@github.com"}
    numbers = dict(own)
    if unsure := [commit for commit, number in own.items() if not (number and commit in sure)]:
        with suppress(git.GitError):
            merged_by = git_log.merged_by(root)
            chains = {commit: _chain(commit, merged_by) for commit in unsure}
            merges = by_id(root, {merge for chain in chains.values() for merge in chain})
            for commit, chain in chains.items():
                of_merges = (_number_in(merges[each], on_gitlab=on_gitlab) for each in chain)
                numbers[commit] = next(filter(None, of_merges), own[commit])
    return {commit: number for commit, number in numbers.items() if number}


def link_forms(root: Path) -> tuple[str, str] | None:
    """How the links to a pull request and to a commit start. A remote's credentials are left out."""
    remotes = git.remotes(root)
    for url in (url for name in ("upstream", "origin", *remotes) for url in remotes.get(name, ())):
        if found := _REMOTE.fullmatch(url):
            host, name = found[1].lower().removeprefix("ssh."), found[2]
            for forge, (pull, commit) in _PAGES.items():
                if forge in host and "." in host:
                    return f"https://{host}/{name}/{pull}/", f"https://{host}/{name}/{commit}/"
    return None


def _number_in(commit: Commit, *, on_gitlab: bool) -> int | None:
    message = with_lf(commit.message)
    found = _PULL_REQUEST.search(
        message.replace("(#", "(") if on_gitlab else message
    )  # There, # is an issue.
    return int(found[found.lastindex or 0]) if found else None


def _chain(commit: str, merged_by: dict[str, str]) -> list[str]:
    """The merge that brought a commit in, the merge that brought that one in, and so on."""
    chain = []
    while commit := merged_by.get(commit, ""):
        chain.append(commit)
    return chain
