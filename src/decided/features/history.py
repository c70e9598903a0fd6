"""A clone's commits and branches. Git is asked only for the commits that are new."""

import codecs
import os
import re
import zlib
from collections.abc import Iterator
from contextlib import suppress
from functools import cache
from pathlib import Path

from msgspec import Struct, field

from decided.core import limits
from decided.core.caller import Notify
from decided.features.model import Commit
from decided.system import git, git_log

_BOT = re.compile(r"(?i)\[bot\]|[-_ ]bot(?:$|[\n@])|^(?:dependabot|renovate|github.actions|pre-commit-ci)\b")
_LONGEST_BODY = 4000


class Tips(Struct):
    """`trunk` is the main branch's name. A branch has a commit for each of its local and remote copies."""

    trunk: str = ""
    branches: dict[str, list[str]] = {}
    view: int = 0
    """Differs once a shallow clone is deepened or names are mapped, when commits must be read again."""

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
        name = _short(ref)
        if name == trunk.name and ref not in trunk.copies:  # What is on a colleague's `main` has not shipped.
            name = ref.removeprefix("refs/remotes/")
        if not target and commit not in branches.setdefault(name, []):
            branches[name].append(commit)
    if not trunk.copies:
        # Whichever branch is the trunk, it has what they all share. CI checks out with no branch at all.
        tips = dict.fromkeys(
            filter(None, [git.commit_id(root, "HEAD"), *(commit for _, commit, _ in listed)])
        )
        if tips:
            branches["HEAD"] = [_shared_by(root, *tips)]
    return Tips(trunk.name, branches, _view(root))


def _shared_by(root: Path, first: str, *others: str) -> str:
    """The latest commit that all of these have. One that shares nothing with the first does not count."""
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
    for batch in _read(root, revisions) if wanted else ():
        if (len(commits) + len(batch)) // 20_000 > len(commits) // 20_000:
            notify(f"Read {len(commits) + len(batch):,} commits.")
        commits.update({commit.sha: commit for commit in batch})
    return GitHistory(tips, _reachable(known | commits, tips) if known else commits), len(commits)


def is_bot(name: str, address: str = "") -> bool:
    return _BOT.search(f"{name}\n{address}") is not None


def _read(root: Path, revisions: list[str]) -> Iterator[list[Commit]]:
    git_log.fetch_trees(root, revisions, limits.HISTORY_COMMITS + 1)
    boundary = os.urandom(8).hex()  # No message or path can hold it.
    arguments = [
        "log",
        "--ignore-missing",
        "--stdin",
        f"--max-count={limits.HISTORY_COMMITS}",
        "-z",
        "--root",
    ]
    arguments += ["--name-only", "--no-renames", "--relative"]
    arguments += [f"--format={boundary}%H%x00%P%x00%at%x00%ct%x00%aN%x00%aE%x00%s%x00%b", "--"]
    decoder, rest = codecs.getincrementaldecoder("utf-8")("replace"), ""
    for chunk in git.streamed(root, arguments, "\n".join(revisions) + "\n"):
        *records, rest = (rest + decoder.decode(chunk)).split(boundary)
        yield [_parsed(record) for record in records if record]
    yield [_parsed(rest)] if rest else []


def _parsed(record: str) -> Commit:
    sha, parents, at, again, name, address, subject, body, listed = record.split("\0", 8)
    if len(body) > _LONGEST_BODY:  # Trailers are at the end.
        body = f"{body[: _LONGEST_BODY // 2]}\n{body[-_LONGEST_BODY // 2 :]}"
    paths = listed[1:-1].split("\0") if listed else []
    return Commit(
        sha, parents.split(), int(at or 0), int(again or 0), _person(name, address), subject, body, paths
    )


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


def _short(ref: str) -> str:
    return ref.split("/", 2 if ref.startswith("refs/heads/") else 3)[-1]


def _view(root: Path) -> int:
    facts = []
    for path in ((git.common_dir(root) or root) / "shallow", root / ".mailmap"):
        with suppress(OSError):
            facts.append((path.name, path.lstat().st_size, path.lstat().st_mtime_ns))
    return zlib.crc32(repr(facts).encode())
