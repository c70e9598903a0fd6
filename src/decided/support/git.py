"""Running git, and the single queries that we put to it. `git_log` reads history in bulk.

A write needs only the git folder and the branch's name. Those are read from files, which saves starting
a process and works where git is not installed.
"""

import io
import os
import re
import sys
from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from pathlib import Path
from typing import Any, NamedTuple

from decided.support import programs

_TRUNKS = ("main", "master", "trunk", "develop", "production", "prod")
_NO_FETCHING = {"GIT_NO_LAZY_FETCH": "1", "GIT_ALLOW_PROTOCOL": ""}
"""Git before 2.39.4 ignores the first variable. The second then makes each fetch fail before it connects."""
_NO_PROMPTS = {
    "GIT_TERMINAL_PROMPT": "0",
    "GIT_ASKPASS": "",
    "SSH_ASKPASS_REQUIRE": "never",
    "GCM_INTERACTIVE": "never",
}
UNATTENDED_SECONDS = 120
_is_offline = ContextVar("is_offline", default=False)
_FIXED_SETTINGS = (
    "safe.bareRepository=explicit",  # A bare repository inside a clone has settings that could run code.
    "core.fsmonitor=",  # It names a program, which git would run to list files.
    # A user's own choice for any of these would change what git tells us.
    "log.follow=false",
    "log.showRoot=true",
    "log.showSignature=false",
    "i18n.logOutputEncoding=UTF-8",
    "color.ui=false",
    "status.showUntrackedFiles=normal",
)


class GitError(Exception):
    """Git is missing, or refused."""


class UntrustedCloneError(GitError):
    """Git will not work in a clone that another user owns, as is common in a container."""


class Trunk(NamedTuple):
    """The default branch's name, and its full refs: on the project's remotes, and the local one."""

    name: str
    copies: list[str]


@contextmanager
def offline() -> Iterator[None]:
    """Make git fail where a partial clone would fetch what it lacks. Other threads are not affected."""
    token = _is_offline.set(True)
    try:
        yield
    finally:
        _is_offline.reset(token)


def run(folder: Path, *arguments: str) -> str:
    return os.fsdecode(_output(folder, *arguments))


def stored(folder: Path, commit: str, path: str) -> bytes | None:
    """A file as a commit holds it; `path` starts at `folder`."""
    try:
        return _output(folder, "cat-file", "blob", f"{commit}:./{path}")
    except GitError:
        return None


def blobs(folder: Path, ids: Collection[str]) -> dict[str, bytes]:
    """The contents of these blobs, by id. One that the clone lacks is left out."""
    asked = "".join(f"{each}\n" for each in ids)
    stream = io.BytesIO(b"".join(streamed(folder, ["cat-file", "--batch"], asked) if ids else ()))
    found = {}
    while header := stream.readline().split():
        if header[-1].isdigit():
            found[header[0].decode()] = stream.read(int(header[-1]) + 1)[:-1]
    return found


def files_naming(folder: Path, commit: str, names: Iterable[str], pathspecs: Iterable[str]) -> list[str]:
    """The commit's files that have any of these names as a whole word."""
    search = ["grep", "-z", "--files-with-matches", "--word-regexp", "--fixed-strings", "-f", "-", commit]
    found = b""
    if listed := "\n".join(names):
        with suppress(GitError):  # Git also fails if it finds nothing.
            found = b"".join(streamed(folder, [*search, "--", *pathspecs], listed))
    return [path.removeprefix(f"{commit}:") for path in os.fsdecode(found).split("\0")[:-1]]


def under_way(folder: Path, head: str) -> str | None:
    """Resolve `head`, such as MERGE_HEAD, if its merge, cherry-pick, rebase or revert is in progress."""
    own = git_dir(folder)
    # Git can leave REBASE_HEAD behind when a rebase is over. The reftable format has no file for a head.
    evidence = ("rebase-merge", "rebase-apply") if head == "REBASE_HEAD" else (head, "reftable")
    return commit_id(folder, head) if own and any(os.path.exists(own / name) for name in evidence) else None


def being_squashed(folder: Path) -> str | None:
    """The tip that an uncommitted `merge --squash` brings in. Only the prepared message names it."""
    own = git_dir(folder)
    with suppress(OSError):
        if own and (named := re.search(rb"(?m)^commit (\w+)", (own / "SQUASH_MSG").read_bytes())):
            return commit_id(folder, named[1].decode())
    return None


def is_shallow(folder: Path) -> bool:
    common = common_dir(folder)
    return common is not None and os.path.exists(common / "shallow")


def commit_id(folder: Path, ref: str) -> str | None:
    with suppress(GitError):
        return run(
            folder, "rev-parse", "--verify", "--quiet", "--end-of-options", f"{ref}^{{commit}}"
        ).strip()
    return None


def merge_base(folder: Path, one: str, *others: str) -> str:
    """The latest commit that `one` shares with any of the others."""
    return run(folder, "merge-base", "--end-of-options", one, *others).strip()


def trunk(folder: Path, listed: Sequence[tuple[str, str, str]]) -> Trunk | None:
    """The default branch among these `branches`, or None if nothing shows which it is.

    The order is origin, upstream, the other remotes, then the local branches. Each gives its HEAD or
    else a usual name. The branch that is checked out is no evidence, since it is as often a feature's.
    """
    targets = {ref: target for ref, _, target in listed}
    own, local = ["refs/remotes/origin/", "refs/remotes/upstream/"], "refs/heads/"
    others = (found[0] for ref in targets if (found := re.match(r"refs/remotes/[^/]+/", ref)))
    for place in dict.fromkeys([*own, *others, local]):
        declared = targets.get(f"{place}HEAD", "").removeprefix(place)
        if name := next((each for each in (declared, *_TRUNKS) if place + each in targets), None):
            break
    else:
        name = _first_branch(folder) if targets else None
    copies = [ref for each in dict.fromkeys([*own, place, local]) if (ref := f"{each}{name}") in targets]
    return Trunk(name, copies) if name and copies else None


def _first_branch(folder: Path) -> str | None:
    """The branch on which this repository's first commit was made, while the reflog remembers that."""
    with suppress(GitError):
        initial = ["--walk-reflogs", "--branches", "--fixed-strings", "--grep-reflog=commit (initial): "]
        if entries := run(folder, "log", *initial, "--format=%gD", "--").split():
            return entries[-1].rpartition("@{")[0].removeprefix("refs/heads/")
    return None


def default_branch(folder: Path) -> list[str]:
    """Return the default branch's refs to compare with. If it is checked out, prefer the remote ones."""
    copies = found.copies if (found := trunk(folder, branches(folder))) else []
    return [ref for ref in copies if ref != f"refs/heads/{branch(folder)}"] or copies


def merge_driver(folder: Path, path: str) -> str | None:
    """The driver that the attributes name for a file, unless it is git's usual merge of text."""
    driver = run(folder, "check-attr", "-z", "merge", "--", path).split("\0")[2]
    return None if driver in ("unspecified", "set", "text") else driver


def prefix(folder: Path) -> str:
    """The folder's path from the top of its work tree, with a final slash. Empty at the top."""
    if not os.path.exists(folder / ".git"):
        with suppress(GitError):
            return run(folder, "rev-parse", "--show-prefix").rstrip("\n")
    return ""


def merged_commits() -> list[str]:
    """In a merge driver, return the commits that `git merge` brings in. Empty in a rebase or cherry-pick."""
    return [name.removeprefix("GITHEAD_") for name in os.environ if name.startswith("GITHEAD_")]


def commits_that_wrote(folder: Path, content: Path, path: str) -> list[str]:
    """The latest commits in which `path` came to have, or ceased to have, the bytes of the file `content`."""
    blob = run(folder, "hash-object", "--no-filters", "--", str(content)).strip()
    search = ["--all", "--reflog", "--full-history", "--max-count=10", f"--find-object={blob}"]
    return run(folder, "log", *search, "--format=%H", "--no-patch", "--", f":(literal){path}").split()


def merge_as_text(base: Path, ours: Path, theirs: Path) -> bool:
    """Run git's text merge and write the result to `ours`. Returns False if it left conflicts."""
    labels = ["-L", "ours", "-L", "base", "-L", "theirs"]
    try:
        run(Path(), "merge-file", *labels, "--", str(ours), str(base), str(theirs))
    except GitError:
        return False
    return True


def differing(folder: Path, *compared: str) -> list[str]:
    """The tracked paths under `folder` that `git diff` with these arguments would show."""
    # Without --no-renames, a file that moved would count only where it arrived.
    form = ["--name-only", "--no-renames", "--ignore-submodules=none", "--relative", "-z"]
    return run(folder, "--no-optional-locks", "diff", *form, *compared, "--").split("\0")[:-1]


def renamed(folder: Path, *compared: str, copies: bool = False) -> dict[str, str]:
    """The former name of each file that `git diff` with these arguments would show as renamed.

    With `copies`, also include each new file that git detects as a copy of a changed file.
    """
    form = [
        "--name-status",
        "--find-copies" if copies else "--find-renames",
        "--diff-filter=RC",
        "--relative",
    ]
    fields = run(folder, "--no-optional-locks", "diff", *form, "-z", *compared, "--").split("\0")
    return dict(zip(fields[2::3], fields[1::3], strict=True))


def files_at(folder: Path, commit: str, path: str) -> dict[str, int]:
    """The size of each file that a commit has at or under a path."""
    listed = run(folder, "--literal-pathspecs", "ls-tree", "-r", "--long", "-z", commit, "--", path)
    return {name: int(size) for size, name in re.findall(r" (\d+)\t([^\0]*)", listed)}


def has_text(folder: Path, commit: str, text: str, pathspec: str) -> bool:
    """Whether some file of a commit holds this text."""
    try:
        run(folder, "grep", "--quiet", "--fixed-strings", "-e", text, commit, "--", pathspec)
    except GitError:
        return False
    return True


def last_deletion(folder: Path, path: str) -> str:
    """The latest commit that took away a file at or under a path. Empty if there is none."""
    wanted = ["-1", "--no-renames", "--diff-filter=D", "--format=%H", "--no-patch"]
    return run(folder, "--literal-pathspecs", "log", *wanted, "--", path).strip()


def deletions(folder: Path) -> dict[str, int]:
    """Each file that a commit took away, with the time of the latest such commit."""
    wanted = ["--no-renames", "--diff-filter=D", "--name-only", "--relative", "-z"]
    found: dict[str, int] = {}
    for commit in run(folder, "log", *wanted, "--format=%x00%ct").split("\0\0"):
        time, _, names = commit.strip("\0").partition("\0\n")
        for name in filter(None, names.split("\0")):
            found.setdefault(name, int(time))
    return found


def uncommitted_deletions(folder: Path) -> list[str]:
    form = ["--no-renames", "--diff-filter=D", "--name-only", "--relative", "-z"]
    return run(folder, "--no-optional-locks", "diff", *form, "HEAD", "--").split("\0")[:-1]


def added_lines(folder: Path, compared: Sequence[str], *names: str) -> list[range]:
    """The numbers of the lines that `git diff` shows as added to a file, given its names then and now."""
    plain = ["--no-ext-diff", "--no-textconv", "--no-color", "--text", "--ignore-cr-at-eol", "--find-renames"]
    hunks = ["--unified=0", "--inter-hunk-context=0"]
    patch = run(
        folder, "--no-optional-locks", "--literal-pathspecs", "diff", *plain, *hunks, *compared, "--", *names
    )
    spans = re.findall(r"(?m)^@@ -\S+ \+(\d+)(?:,(\d+))? @@", patch)
    return [range(int(start), int(start) + int(count or 1)) for start, count in spans]


def tracked_links(folder: Path) -> list[str]:
    with suppress(GitError):
        rows = run(folder, "ls-files", "--stage", "-z").split("\0")
        return [row.partition("\t")[2] for row in rows if row.startswith("120000")]
    return []


def ignored(folder: Path, paths: Sequence[str]) -> list[str]:
    """Return the given paths that git ignores. They need not exist."""
    with suppress(GitError):  # Git also exits with an error if no path is ignored.
        listed = b"".join(streamed(folder, ["check-ignore", "--stdin", "-z"], "\0".join([*paths, ""])))
        return list(dict.fromkeys(os.fsdecode(listed).split("\0")[:-1]))
    return []


def untracked(folder: Path) -> list[str]:
    listed = run(folder, "ls-files", "--others", "--exclude-standard", "-z")
    return [path.rstrip("/") for path in listed.split("\0")[:-1]]


def not_ignored(folder: Path, under: str) -> list[str]:
    """The files at or under a path that are tracked, or are new and not ignored."""
    kinds = ["--cached", "--others", "--exclude-standard"]
    listed = run(folder, "--literal-pathspecs", "ls-files", *kinds, "-z", "--", under)
    return list(dict.fromkeys(listed.split("\0")[:-1]))


def uncommitted(folder: Path, leaving_out: Collection[str]) -> list[str]:
    """The paths under `folder` that are changed or new. A new folder is named once, not file by file."""
    # Git still visits each file that a pathspec excludes, so naming the rest is several times quicker.
    names = [name for name in os.listdir(folder) if name != ".git" and name not in leaving_out]
    if not names:
        return []
    status = ["--no-optional-locks", "--literal-pathspecs", "status", "--porcelain", "--no-renames", "-z"]
    listed = run(folder, *status, "--", *(names if len(names) < 200 else ["."]))
    # This format always starts a path at the work tree's top.
    start = prefix(folder)
    paths = (line[3:].removeprefix(start).rstrip("/") for line in listed.split("\0")[:-1])
    return [path for path in paths if path and path.isprintable()]


def changed_on_branch(folder: Path) -> list[str]:
    """The paths under `folder` that this branch's own latest commits changed, the latest first."""
    shared = found.copies if (found := trunk(folder, branches(folder))) else []
    # A branch may also start from a long-lived one that is not the default, as from `develop` in git-flow.
    shared += [f"refs/{place}/{name}" for place in ("remotes/origin", "heads") for name in _TRUNKS]
    form = [
        "--name-only",
        "--no-renames",
        "--no-merges",
        "--relative",
        "--format=",
        "-z",
    ]
    own = ["--max-count=50", "--ignore-missing", "HEAD", "--not", *shared]
    paths = dict.fromkeys(run(folder, "log", *form, *own, "--").split("\0"))
    return [path for path in paths if path and path.isprintable()]


def first_committed(path: Path) -> str | None:
    """When a file was first committed, under this name or an earlier one."""
    with suppress(GitError):
        log = ["log", "--follow", "--format=%aI"]
        times = run(path.parent, *log, "--", f":(literal){path.name}")
        return times.split()[-1] if times.strip() else None
    return None


def branches(folder: Path) -> list[tuple[str, str, str]]:
    """List each local and remote branch as (full ref, commit, target if it is a symbolic ref)."""
    listed = run(
        folder, "for-each-ref", "--format=%(refname) %(objectname) %(symref)", "refs/heads", "refs/remotes"
    )
    rows = (line.encode(errors="replace").decode().split(" ") for line in listed.split("\n")[:-1])
    return [(name, commit, target) for name, commit, target in rows]


def have_alike(folder: Path, one: str, other: str, paths: Sequence[str]) -> bool:
    """Whether two commits hold the same bytes at these paths."""
    try:
        run(folder, "--literal-pathspecs", "diff-tree", "--quiet", "-r", one, other, "--", *paths)
    except GitError:
        return False
    return True


def remotes(folder: Path) -> dict[str, list[str]]:
    """Each remote's URLs: as `insteadOf` rewrites them, and then as written, in case that led to a mirror."""
    written: dict[str, list[str]] = {}
    with suppress(GitError):
        for line in run(folder, "config", "--get-regexp", r"^remote\..*\.url$").splitlines():
            key, _, url = line.partition(" ")
            written.setdefault(key.removeprefix("remote.").removesuffix(".url"), []).append(url)
    for name, urls in written.items():
        with suppress(GitError):
            rewritten = run(folder, "remote", "get-url", "--all", "--", name).splitlines()
            written[name] = list(dict.fromkeys(rewritten + urls))
    return written


def user_name(folder: Path) -> str | None:
    with suppress(GitError):
        return run(folder, "config", "--get", "user.name").strip() or None
    return None


def comment_start(folder: Path) -> str:
    """Return the comment prefix for commit messages: `core.commentChar` or `commentString`, the last set."""
    with suppress(GitError):
        found = run(folder, "config", "-z", "--get-regexp", r"^core\.comment(char|string)$")
        return found.split("\0")[-2].partition("\n")[2] or "#"
    return "#"


def git_dir(start: Path) -> Path | None:
    """The git folder of the work tree that holds `start`."""
    for folder in (start, *start.parents):
        dot_git = folder / ".git"
        if os.path.isdir(dot_git):
            return dot_git
        if (pointer := _first_line(dot_git)).startswith("gitdir:"):
            return folder / pointer.removeprefix("gitdir:").strip()
    return None


def common_dir(start: Path) -> Path | None:
    """The git folder that all of a clone's worktrees share."""
    own = git_dir(start)
    return own / _first_line(own / "commondir") if own else None


def checkouts_of(folder: Path) -> list[Path]:
    """The folder, and the same place in each other work tree that its clone knows of."""
    top = next((each for each in (folder, *folder.parents) if os.path.lexists(each / ".git")), None)
    common = common_dir(folder)
    if top is None or common is None:
        return [folder]
    pointers = {path: _first_line(path) for path in common.glob("worktrees/*/gitdir")}
    dot_gits = [common, *(path.parent / target for path, target in pointers.items() if target)]
    tops = (real.parent for each in dot_gits if (real := Path(os.path.realpath(each))).name == ".git")
    return list(dict.fromkeys([folder, *(each / folder.relative_to(top) for each in tops)]))


def branch(start: Path) -> str | None:
    own = git_dir(start)
    head = _first_line(own / "HEAD") if own else ""
    if head == "ref: refs/heads/.invalid":  # The reftable format keeps HEAD elsewhere.
        try:
            return run(start, "branch", "--show-current").strip() or None
        except GitError:
            return None
    return head.removeprefix("ref: refs/heads/") if head.startswith("ref: refs/heads/") else None


def streamed(folder: Path, arguments: Sequence[str], given: str = "") -> Iterator[bytes]:
    """Git's output in pieces, so that the caller works while git does. `given` is its standard input."""
    import subprocess
    import tempfile

    with tempfile.TemporaryFile() as stderr, tempfile.TemporaryFile() as standard_input:
        standard_input.write(given.encode())
        standard_input.seek(0)
        # Without this, git makes a system call for each commit that it writes to a pipe.
        environment = _environment(folder) | {"GIT_FLUSH": "0"}
        pipes: dict[str, Any] = {"stdin": standard_input, "stdout": subprocess.PIPE, "stderr": stderr}
        with (
            _os_error_as_git_error(),
            subprocess.Popen(_command(arguments), cwd=folder, env=environment, **pipes) as child,
        ):
            yield from iter(lambda: os.read(child.stdout.fileno(), 1 << 20), b"")  # type: ignore[union-attr]
        if child.returncode:
            stderr.seek(0)
            raise _error_from(arguments, stderr.read(4096))


def run_unattended(folder: Path, arguments: Sequence[str], given: str = "", **variables: str) -> str:
    """Run a command that may start hooks or reach a remote, with nobody there to answer a prompt.

    Returns both of its outputs. A `GitError` holds their end, which is where a hook or a host says why.
    """
    import signal
    import subprocess
    import tempfile

    with tempfile.TemporaryFile() as output, _os_error_as_git_error():
        pipes: dict[str, Any] = {"stdin": subprocess.PIPE, "stdout": output, "stderr": output}
        environment = _environment(folder) | _NO_PROMPTS | variables
        # In a session of its own, ssh and gpg have no terminal to ask on.
        child = subprocess.Popen(
            _command(arguments), cwd=folder, env=environment, start_new_session=True, **pipes
        )
        try:
            child.communicate(os.fsencode(given), timeout=UNATTENDED_SECONDS)
        except subprocess.TimeoutExpired:
            if sys.platform == "win32":
                child.terminate()
            else:
                os.killpg(child.pid, signal.SIGTERM)  # On this signal git removes its lock files.
            child.communicate()
            raise GitError(f"it did not finish in {UNATTENDED_SECONDS} seconds") from None
        output.seek(0)
        said = output.read().decode(errors="replace").strip()
    if child.returncode:
        raise GitError("\n".join(said.splitlines()[-20:]) or "it gave no reason")
    return said


def _output(folder: Path, *arguments: str) -> bytes:
    import subprocess

    with _os_error_as_git_error():
        done = subprocess.run(
            _command(arguments),
            cwd=folder,
            env=_environment(folder),
            capture_output=True,
            stdin=subprocess.DEVNULL,
        )
    if done.returncode:
        raise _error_from(arguments, done.stderr)
    return done.stdout


def _command(arguments: Sequence[str]) -> list[str]:
    if (program := programs.find("git")) is None:
        raise GitError("git is not installed, or not on PATH")
    return [program, *(word for setting in _FIXED_SETTINGS for word in ("-c", setting)), *arguments]


def _environment(folder: Path) -> dict[str, str]:
    """The environment without the variables that git sets for a hook, which are wrong in a submodule."""
    pinned = ("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE") if git_dir(folder) else ()
    kept = {name: value for name, value in os.environ.items() if name not in pinned}
    return kept | _NO_FETCHING if _is_offline.get() else kept


@contextmanager
def _os_error_as_git_error() -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise GitError(f"git could not be run ({error.strerror})") from None


def _error_from(arguments: Sequence[str], stderr: bytes) -> GitError:
    if advice := re.search(rb"git config --global --add safe\.directory .*", stderr):
        command = advice[0].decode(errors="replace").strip()
        return UntrustedCloneError(f"another user owns this clone. If you trust it, run: {command}")
    return GitError(
        stderr.decode(errors="replace").strip().partition("\n")[0] or f"git {arguments[0]} found nothing"
    )


def _first_line(path: Path) -> str:
    try:
        with open(path, "rb") as file:
            return os.fsdecode(file.readline(4096)).strip()
    except OSError:
        return ""
