"""A clone's commits and branches. Git is asked only for the commits that are new."""

import re
import zlib
from contextlib import suppress
from functools import cache
from pathlib import Path

from msgspec import Struct, field

from decided.core import limits
from decided.core.caller import Notify
from decided.features.model import Commit
from decided.support import git, git_log

_BOT = re.compile(r"(?i)\[bot\]|[-_ ]bot(?:$|[\n@])|^(?:dependabot|renovate|github.actions|pre-commit-ci)\b")
_LONGEST_BODY = 4000


class Tips(Struct):
    """The commits at each branch's tip, one per local or remote copy. `trunk` is the main branch's name."""

    trunk: str = ""
    branches: dict[str, list[str]] = {}
    view: int = 0
    """A checksum that changes when a shallow clone is deepened or `.mailmap` is edited, to force a reread."""

    def commits(self) -> set[str]:
        return {commit for commits in self.branches.values() for commit in commits}


class GitHistory(Struct):
    tips: Tips = field(default_factory=Tips)
    commits: dict[str, Commit] = {}


def tips_of(root: Path) -> Tips:
    listed = git.branches(root)
    trunk = git.trunk(root, listed) or git.Trunk("HEAD", [])
    branches: dict[str, list[str]] = {}
    for ref, commit, target in listed:
        name = _branch_name(ref)
        if name == trunk.name and ref not in trunk.copies:  # What is on a colleague's `main` has not shipped.
            name = ref.removeprefix("refs/remotes/")
        if not target and commit not in branches.setdefault(name, []):
            branches[name].append(commit)
    if not trunk.copies:
        # The trunk is unknown, so use the history that all branches share. In CI there may be only HEAD.
        tips = dict.fromkeys(
            filter(None, [git.commit_id(root, "HEAD"), *(commit for _, commit, _ in listed)])
        )
        if tips:
            branches["HEAD"] = [_common_ancestor(root, *tips)]
    return Tips(trunk.name, branches, _view_checksum(root))


def _common_ancestor(root: Path, first: str, *others: str) -> str:
    """Return the latest common ancestor of these commits, ignoring any that is unrelated to the first."""
    shared = first
    for tip in others:
        with suppress(git.GitError):
            shared = git.merge_base(root, shared, tip)
    return shared


def updated(root: Path, old: GitHistory, tips: Tips, notify: Notify) -> tuple[GitHistory, int]:
    """The history at these tips, and how many commits had to be read."""
    known = old.commits if old.tips.view == tips.view else {}
    wanted = tips.commits() - known.keys()
    revisions = [*wanted, *(f"^{commit}" for commit in old.tips.commits() if known)]
    commits: dict[str, Commit] = {}
    if wanted:
        git_log.fetch_trees(root, revisions, limits.HISTORY_COMMITS + 1)
        options = "--ignore-missing", f"--max-count={limits.HISTORY_COMMITS}", *git_log.WITH_CHANGES
        for commit in git_log.read(root, *options, revisions=revisions):
            commits[commit.id] = _as_stored(commit)
            if len(commits) % 20_000 == 0:
                notify(f"Read {len(commits):,} commits.")
    return GitHistory(tips, _reachable(known | commits, tips) if known else commits), len(commits)


def is_bot(name: str, address: str = "") -> bool:
    return _BOT.search(f"{name}\n{address}") is not None


def _as_stored(commit: git_log.Commit) -> Commit:
    body, author = commit.body, _person(commit.author, commit.address)
    if len(body) > _LONGEST_BODY:  # Trailers are at the end.
        body = f"{body[: _LONGEST_BODY // 2]}\n{body[-_LONGEST_BODY // 2 :]}"
    times = commit.authored_at, commit.committed_at
    return Commit(commit.id, commit.parents, *times, author, commit.subject, body, list(commit.changes))


@cache
def _person(name: str, address: str) -> str | None:
    return None if is_bot(name, address) else name or "unknown"


def _reachable(commits: dict[str, Commit], tips: Tips) -> dict[str, Commit]:
    found: dict[str, Commit] = {}
    ahead = list(tips.commits())
    while ahead:
        if (sha := ahead.pop()) in commits and sha not in found:
            found[sha] = commits[sha]
            ahead += commits[sha].parents
    return found


def _branch_name(ref: str) -> str:
    return ref.split("/", 2 if ref.startswith("refs/heads/") else 3)[-1]


def _view_checksum(root: Path) -> int:
    facts = []
    for path in ((git.common_dir(root) or root) / "shallow", root / ".mailmap"):
        with suppress(OSError):
            facts.append((path.name, path.lstat().st_size, path.lstat().st_mtime_ns))
    return zlib.crc32(repr(facts).encode())
