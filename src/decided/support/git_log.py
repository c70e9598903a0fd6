"""What commits changed, read from git in bulk."""

import os
import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from decided.support import git


class Commit(NamedTuple):
    """One commit. Its times are Unix times, and its paths start at the folder that was asked about."""

    id: str
    parents: list[str]
    authored_at: int
    committed_at: int
    author: str
    address: str
    committer_address: str
    subject: str
    body: str
    message: str
    changes: dict[str, str]
    """Git's status letter for each path, such as A or D. Empty unless read `WITH_CHANGES`."""


class FileChange(NamedTuple):
    """How a file differs from one parent of a commit. `old` and `new` are blob ids, or empty for no file."""

    commit: str | None
    """None for the work tree, whose contents have no id."""
    parents: tuple[str, ...]
    comparison: int
    """The same for all changes between one commit and one of its parents."""
    path: str
    old: str
    new: str

    @property
    def is_ordinary(self) -> bool:
        """Whether the change belongs to a commit that is not a merge."""
        return self.commit is not None and len(self.parents) < 2


class Blamed(NamedTuple):
    """A line as the last commit to change it has it. `former_path` is empty if the commit made the file."""

    commit: str
    path: str
    line: int
    former_path: str


_MARGIN = 8
_BLAMED = re.compile(
    r"(?m)^([0-9a-f]{40,}) (\d+) (\d+).*\n(?:(?!previous |filename ).*\n)*+"
    r"(?:previous \w+ (.*)\n)?filename (.*)"
)
WITH_CHANGES = ("--name-status", "--no-renames", "--relative", "--root")
"""The options with which `read` lists each commit's changes. Git lists none for a merge unless told how."""
_MOST_PATHSPECS = 20
_FIELDS = "%H%x00%P%x00%at%x00%ct%x00%aN%x00%aE%x00%cE%x00%s%x00%b%x00%B"
_WITH_BLOB_IDS = ("--raw", "--no-abbrev", "--no-renames", "--relative", "-z")


def file_changes(folder: Path, revisions: Sequence[str], pathspecs: Sequence[str]) -> list[FileChange]:
    """Every change to these paths, later commits first. A merge is compared with each of its parents."""
    every = ["--full-history", "--topo-order", "--diff-merges=separate", "--format=%x00%x00%H %P"]
    arguments = ["log", *every, *_WITH_BLOB_IDS, *revisions, "--", *pathspecs]
    listed, found = os.fsdecode(b"".join(git.streamed(folder, arguments))), []
    for comparison, record in enumerate(re.split(r"\0\0(?=\w)", listed)[1:]):
        commit, *parents = record.partition("\0")[0].split()
        found += [FileChange(commit, tuple(parents), comparison, *each) for each in _raw_changes(record)]
    return found


def changes_in_work_tree(folder: Path, commit: str, pathspecs: Sequence[str]) -> list[FileChange]:
    """How the work tree differs from a commit, at these paths."""
    listed = git.run(folder, "--no-optional-locks", "diff", *_WITH_BLOB_IDS, commit, "--", *pathspecs)
    return [FileChange(None, (commit,), 0, *each) for each in _raw_changes(listed)]


def _raw_changes(listed: str) -> Iterator[tuple[str, str, str]]:
    for old, new, path in re.findall(r":\d+ \d+ (\w+) (\w+) \w+\0([^\0]*)", listed):
        yield path, old if old.strip("0") else "", new if new.strip("0") else ""


def latest(folder: Path, tip: str, most: int) -> list[str]:
    """The ids of the commits that lead to `tip`, newest first."""
    return git.run(folder, "rev-list", f"--max-count={most}", tip, "--").split()


def of_folder(folder: Path, most: int) -> list[str]:
    """The ids of the latest commits, without merges. In a subfolder, only of those that changed it."""
    only = ["."] if git.prefix(folder) else []
    return git.run(folder, "rev-list", "--no-merges", f"--max-count={most}", "HEAD", "--", *only).split()


def merged_by(folder: Path) -> dict[str, str]:
    """Map each commit that is not on HEAD's first-parent line to the merge that brought it in."""
    rows = [line.split() for line in git.run(folder, "rev-list", "--parents", "HEAD", "--").splitlines()]
    unseen, found = {row[0]: row[1:] for row in rows}, {}
    waiting = [(rows[0][0], "")]
    while waiting:  # The oldest merge on a line is taken first, so it claims what later ones also hold.
        commit, merge = waiting.pop()
        while (parents := unseen.pop(commit, None)) is not None:
            if merge:
                found[commit] = merge
            waiting += [(side, commit) for side in parents[1:]]
            commit = parents[0] if parents else ""
    return found


def blame(
    folder: Path, commit: str, path: str, lines: Iterable[int], *, exactly: bool = False
) -> list[Blamed]:
    """Find the last commit to change each line. Unless `exactly`, look through white space and moves."""
    wanted, start = set(lines), git.prefix(folder)
    # Git follows a move only if enough text moved with it, so it is also asked about the lines around.
    ranges = [
        f"-L{max(1, n - _MARGIN)},{n + _MARGIN}" for n in wanted if n - 1 not in wanted or not n % _MARGIN
    ]
    plain = [
        "--line-porcelain",
        "--no-textconv",
        "--no-ignore-revs-file",
        *(() if exactly else ("-w", "-M", "-C")),
    ]
    listed = git.run(folder, "-c", "core.quotePath=false", "blame", *plain, *ranges, commit, "--", path)
    return [
        Blamed(found, _unquoted(name).removeprefix(start), int(line), _unquoted(former).removeprefix(start))
        for found, line, now, former, name in _BLAMED.findall(listed)
        if int(now) in wanted
    ]


def _unquoted(path: str) -> str:
    """Undo git's quoting of a path that has a quote, a backslash or a control character."""
    if not path.startswith('"'):
        return path
    return os.fsdecode(os.fsencode(path[1:-1]).decode("unicode_escape").encode("latin-1"))


def fetch_trees(folder: Path, revisions: Sequence[str], most: int) -> None:
    """In a treeless clone, get in one fetch the trees that git would fetch for these commits one by one."""
    if remote := _treeless_remote(folder):
        listing = ["rev-list", "--objects", "--filter=blob:none", "--missing=print", "--ignore-missing"]
        listing += [f"--max-count={most}", "--stdin"]
        listed = b"".join(git.streamed(folder, listing, "\n".join([*revisions, ""])))
        if absent := re.findall(r"(?m)^\?(\w+\n)", os.fsdecode(listed)):
            # Without `noop`, git would tell the remote of our commits, and be sent none of their trees.
            fetch = ["-c", "fetch.negotiationAlgorithm=noop", "fetch", "--filter=blob:none", "--stdin"]
            nothing_else = ["--no-tags", "--no-write-fetch-head", "--recurse-submodules=no", "--no-auto-gc"]
            list(git.streamed(folder, [*fetch, *nothing_else, "--", remote], "".join(absent)))


def needing_a_fetch(folder: Path, tip: str, most: int) -> set[str]:
    """Return the `latest` commits that a treeless clone needs a fetch to diff with their first parent."""
    if not _treeless_remote(folder):
        return set()
    top_trees = ["--objects", "--filter=tree:1", "--missing=print", "--format==%H %T %P"]
    lines = git.run(folder, "rev-list", f"--max-count={most + 1}", *top_trees, tip, "--").splitlines()
    absent = {line[1:] for line in lines if line.startswith("?")}
    commits = [line[1:].split() for line in lines if line.startswith("=")]
    bare = {commit for commit, tree, *_ in commits if tree in absent}
    return {commit for commit, _, *parents in commits if bare.intersection([commit, *parents[:1]])}


def is_partial(folder: Path) -> bool:
    common = git.common_dir(folder)
    return common is not None and any(common.glob("objects/pack/*.promisor"))


def shallow_ends(folder: Path) -> set[str]:
    """The commits whose parents a shallow clone lacks. To git, each seems to have written every file."""
    with suppress(OSError):
        if common := git.common_dir(folder):
            return set((common / "shallow").read_text(errors="replace").split())
    return set()


def _treeless_remote(folder: Path) -> str | None:
    """The remote of a clone that was made with `--filter=tree:0` or the like."""
    if is_partial(folder):  # This spares other clones a process.
        with suppress(git.GitError):
            keys = git.run(folder, "config", "--get-regexp", r"^remote\..*\.partialclonefilter$", "tree:")
            return keys.removeprefix("remote.").partition(".partialclonefilter")[0]
    return None


def read(folder: Path, *options: str, revisions: Sequence[str] = (), only: str = "") -> Iterator[Commit]:
    """Yield the commits that `git log` shows with these options, as git finds them.

    `revisions` go to its standard input, so there may be any number. `only` is a path that they changed.
    """
    boundary = os.urandom(8).hex()  # No message or path can hold it.
    arguments = ["log", "-z", f"--format={boundary}{_FIELDS}", "--stdin", *options, "--"]
    arguments += [f":(literal){only}"] if only else []
    rest = b""
    for chunk in git.streamed(folder, arguments, "".join(f"{each}\n" for each in revisions)):
        *records, rest = (rest + chunk).split(boundary.encode())
        yield from map(_parsed, filter(None, records))
    if rest:
        yield _parsed(rest)


def _parsed(record: bytes) -> Commit:
    commit, parents, authored, committed, *texts, listed = record.decode(errors="replace").split("\0", 10)
    author, address, committer_address, subject, body, message = texts
    changes = {path: letter for letter, path in re.findall(r"(\w)\0([^\0]+)", listed)}
    times, people = (int(authored or 0), int(committed or 0)), (author, address, committer_address)
    return Commit(commit, parents.split(), *times, *people, subject, body, message, changes)


def state_files(folder: Path) -> list[str]:
    """List git's files to watch for a change in HEAD's history, in how much is fetched, or in the index."""
    own, common = git.git_dir(folder), git.common_dir(folder)
    if own is None or common is None:
        return []
    refs = ["packed-refs", "reftable/tables.list", f"refs/heads/{git.branch(folder)}"]
    shared = [*refs, "shallow", "objects/pack"]
    return [os.fspath(path) for path in (own / "HEAD", own / "index", *(common / name for name in shared))]


def first_added(folder: Path, paths: Sequence[str], tip: str = "HEAD") -> dict[str, int]:
    """When each of these files was first committed under its name. One that never was is left out."""
    # Git compares each changed file with every pathspec, so for many files it is quicker to name their top.
    places = paths if len(paths) < _MOST_PATHSPECS else {path.partition("/")[0] for path in paths}
    form = ["--diff-filter=A", "--name-only", "--no-renames", "--relative", "-z", "--format=%x00%x00%at"]
    added: dict[str, int] = {}
    with suppress(git.GitError), git.offline():
        listed = git.run(folder, "log", *form, tip, "--", *(f":(literal){each}" for each in places))
        for at, names in re.findall(r"\0\0(\d+)\0\n((?:[^\0]+\0)+)", listed):
            added |= dict.fromkeys(names.split("\0"), int(at))
    return {path: added[path] for path in paths if path in added}
