"""Committing and pushing the ledger for someone who does not use git. See ADR/0025-sharing.md."""

import os
import re
import shlex
from collections.abc import Iterator
from contextlib import ExitStack, suppress
from pathlib import Path

from msgspec import Struct

from decided.core import inputs, secrets
from decided.core.arguments import StrPath
from decided.core.errors import invalid
from decided.core.text import counted
from decided.gate.reading import mentions
from decided.gate.verify import left_to_edit
from decided.ledger.mission import DECISIONS, LOG, META, Mission
from decided.ledger.project import Project
from decided.ledger.store import Store
from decided.rules.search import is_ledger_file
from decided.support import git, lock

_TRAILER = "Shared-with: decided"
_UNDER_WAY = ("MERGE_HEAD", "CHERRY_PICK_HEAD", "REVERT_HEAD", "SQUASH_MSG", "rebase-merge", "rebase-apply")


class Unshared(Struct, frozen=True):
    """The ledger's files with changes that only this clone has. If it cannot push them, `ask` says why."""

    paths: list[str]
    ask: str | None = None


class Shared(Struct, frozen=True):
    """What sharing did. `ask` holds the requests to pass on to a developer."""

    committed: bool
    pushed: bool
    ask: list[str]


class _NeedsDeveloperError(Exception):
    """Sharing cannot go on. The message is a request to a developer."""


def unshared(root: StrPath | None) -> Unshared:
    """Find what is not committed, or is on no remote. With no remote at all, a commit is enough."""
    project = Project(root)
    try:
        changed, unpushed = _changed(project), _unpushed(project)
    except git.GitError:
        return Unshared([])
    try:
        if unpushed and not changed:
            _destination(project)
    except _NeedsDeveloperError as error:
        return Unshared(unpushed, str(error))
    return Unshared(sorted({*changed, *unpushed}))


@inputs.refusing_secrets
def share(root: StrPath | None, name: str) -> Shared:
    """Commit the ledger's files as `name`, and push them if no other commit would go too."""
    project, name = Project(root), inputs.key("name", name).strip()
    if (git_folder := git.git_dir(project.root)) is None:
        raise invalid("root", f"{project.root} is not in a git repository, so there is nowhere to share.")
    committed = pushed = False
    ask: list[str] = []
    with lock.locked(project.root, git_folder):
        try:
            ask += _left_in_documents(project)
            committed = _commit(project, name, git_folder)
            if _unpushed(project) or (committed and not git.remotes(project.root)):
                _push(project)
                pushed = True
        except _NeedsDeveloperError as error:
            ask.insert(0, str(error))
        except git.GitError as error:
            ask.insert(0, f"Please commit and push the ledger. Git failed here: {error}")
    return Shared(committed, pushed, list(map(secrets.mask, ask)))


def decision_ids(paths: list[str]) -> list[str]:
    """The decisions that these files of the ledger belong to."""
    return sorted({found[1] for path in paths if (found := re.search(r"/DM-([\w-]+)\.\w+$", path))})


def _uncommitted(project: Project) -> dict[str, str]:
    """Git's two status letters for each changed or new file under the mission folders."""
    status = [
        "--no-optional-locks",
        "--literal-pathspecs",
        "status",
        "--porcelain",
        "--no-renames",
        "-uall",
        "-z",
    ]
    rows = git.run(project.root, *status, "--", *project.settings.mission_folders).split("\0")[:-1]
    start = git.prefix(project.root)
    return {row[3:].removeprefix(start): row[:2] for row in rows}


def _changed(project: Project) -> dict[str, str]:
    """The ledger's uncommitted files. Spec Kitty also writes a mission's log, so that alone is no change."""
    own = {path: state for path, state in _uncommitted(project).items() if is_ledger_file(project, path)}
    missions = {_mission_path(path) for path in own if not path.endswith((META, LOG))}
    return {path: state for path, state in own.items() if _mission_path(path) in missions}


def _unpushed(project: Project) -> list[str]:
    """The decisions' files that were changed by commits which no remote is known to have."""
    if not git.run(project.root, "remote"):
        return []
    log = ["--literal-pathspecs", "log", "--name-only", "--no-renames", "--relative", "--format=", "-z"]
    wanted = ["--ignore-missing", "HEAD", "--not", "--remotes", "--", *project.settings.mission_folders]
    paths = set(git.run(project.root, *log, *wanted).split("\0"))
    return sorted(path for path in paths if is_ledger_file(project, path) and not path.endswith((META, LOG)))


def _mission_path(path: str) -> str:
    return path.rpartition("/")[0].removesuffix(f"/{DECISIONS}")


def _missions(project: Project, paths: list[str]) -> list[Mission]:
    folders = sorted({project.root / _mission_path(path) for path in paths})
    return [project.at(folder) for folder in folders if folder.is_dir()]


def _left_in_documents(project: Project) -> Iterator[str]:
    """Yield requests about the specs and plans that go with the changed decisions. They are never shared."""
    paths, uncommitted = unshared(project.root).paths, _uncommitted(project)
    for mission in _missions(project, paths):
        ledger, places = Store(mission).ledger, mentions(mission, project.settings.documents)
        for each in filter(ledger.__contains__, decision_ids(paths)):
            for finding in left_to_edit(mission, ledger.decision(each), places.get(each.upper(), [])):
                place = f"{finding.path}:{finding.line}"
                yield f"Please update {place}, which is now out of date. `decided verify` says how."
        for path in uncommitted:
            if (
                path.startswith(f"{mission.path}/")
                and path.endswith(".md")
                and not is_ledger_file(project, path)
            ):
                yield f"Please commit and push {path}. It has changes, and Share takes only the ledger."


def _commit(project: Project, name: str, git_folder: Path) -> bool:
    """Commit the ledger's changed files, if there are any. Other files stay as they are, staged or not."""
    root = project.root
    with ExitStack() as held:
        for mission in _missions(project, [*_changed(project)]):
            held.enter_context(mission.locked())  # So that no write is committed half done.
        if not (changed := _changed(project)):
            return False
        before = _safe_parent(root, git_folder, changed)
        new = [path for path, state in changed.items() if state == "??"]
        message = f"Share changes to the decisions\n\n{_TRAILER}"
        try:
            _with_paths(root, ["add", "--intent-to-add"], new)
            _with_paths(root, ["commit", "--only", "--message", message], [*changed], **_identity(root, name))
            made = git.commit_id(root, "HEAD") or ""
            if git.commit_id(root, f"{made}^") == before and not _has_only_the_ledger(project, made):
                git.run(root, "update-ref", "-m", "decided: a hook added files", "HEAD", before, made)
                _with_paths(root, ["reset", "--quiet"], [*changed])
                raise git.GitError("a hook added other files to the commit, so it was taken back")
        except git.GitError as error:
            with suppress(git.GitError):
                _with_paths(root, ["reset", "--quiet"], new)
            raise _NeedsDeveloperError(
                f"Please commit and push the ledger. The commit failed here: {error}"
            ) from None
    return True


def _safe_parent(root: Path, git_folder: Path, changed: dict[str, str]) -> str:
    """The commit to build on. Raises if a commit now could disturb someone's work, or be lost."""
    head = git.commit_id(root, "HEAD")
    if any(os.path.exists(git_folder / each) for each in _UNDER_WAY) or {"UU", "AA"} & {*changed.values()}:
        first = "finish the merge, rebase or conflict that is under way"
    elif git.branch(root) is None:
        first = "check out a branch, since HEAD is detached"
    elif deleted := [path for path, state in changed.items() if "D" in state]:
        first = f"restore {deleted[0]} or commit its deletion"
    elif head is None:
        first = "make the repository's first commit"
    else:
        return head
    raise _NeedsDeveloperError(f"Please {first}. Then the ledger can be shared.")


def _identity(root: Path, name: str) -> dict[str, str]:
    """Git's variables for a commit by `name`. Only git's own user gets that user's e-mail address."""
    user = git.user_name(root)
    if user and user.casefold() == name.casefold():
        return {}
    roles = ["AUTHOR"] if user else ["AUTHOR", "COMMITTER"]
    return {f"GIT_{role}_{part}": value for role in roles for part, value in (("NAME", name), ("EMAIL", ""))}


def _with_paths(root: Path, command: list[str], paths: list[str], **variables: str) -> None:
    if paths:  # With none, the command would apply to every file.
        listed = "\0".join(f":(literal){path}" for path in paths)
        git.run_unattended(
            root, [*command, "--pathspec-from-file=-", "--pathspec-file-nul"], listed, **variables
        )


def _has_only_the_ledger(project: Project, commit: str) -> bool:
    listed = git.run(project.root, "diff-tree", "-r", "-m", "--name-only", "--no-commit-id", "-z", commit)
    start, paths = git.prefix(project.root), listed.split("\0")[:-1]
    return all(path.startswith(start) and is_ledger_file(project, path.removeprefix(start)) for path in paths)


def _destination(project: Project) -> tuple[str, str, str, str]:
    """The remote, its ref, the commit last seen there and the one to push. Raises if it may not go."""
    root, branch = project.root, git.branch(project.root)
    if branch is None:
        raise _NeedsDeveloperError("Please put the commits of the detached HEAD on a branch, and push it.")
    fields = "%(upstream) %(upstream:remotename) %(push:remotename) %(upstream:remoteref) %(objectname)"
    row = git.run(root, "for-each-ref", f"--format={fields}", f"refs/heads/{branch}").rstrip("\n")
    upstream, remote, pushed_to, ref, head = row.split(" ")
    # A branch that was made from origin/main tracks it, and is not meant to be pushed there.
    is_its_own = ref == f"refs/heads/{branch}" and remote != "." and pushed_to in ("", remote)
    if not is_its_own or (seen := git.commit_id(root, upstream)) is None:
        command = shlex.join(["git", "push", "--set-upstream", pushed_to.strip(".") or "origin", branch])
        raise _NeedsDeveloperError(
            f"Please push the branch {branch}, which has no upstream of its own: `{command}`"
        )
    ahead = ["rev-list", f"{seen}..{head}"]
    ours = git.run(root, *ahead, "--no-merges", "--fixed-strings", f"--grep={_TRAILER}").split()
    others = set(git.run(root, *ahead).split()) - {
        each for each in ours if _has_only_the_ledger(project, each)
    }
    if others:
        held = f"It has {counted(len(others), 'other commit')} that would go with the ledger"
        raise _NeedsDeveloperError(f"Please push the branch {branch} when it is ready. {held}.")
    return remote, ref, seen, head


def _push(project: Project) -> None:
    remote, ref, seen, head = _destination(project)
    branch = ref.removeprefix("refs/heads/")
    try:
        # If the remote branch was rewound or deleted, a push would put other people's commits back.
        there = git.run_unattended(project.root, ["ls-remote", "--", remote, ref]).splitlines()
        if not {f"{seen}\t{ref}", f"{head}\t{ref}"} & {*there}:
            raise _NeedsDeveloperError(
                f"The branch {branch} has changed on {remote}. "
                f"In {project.root}, please run `git pull --rebase --autostash` and `git push`."
            )
        only_this = ["--no-follow-tags", "--recurse-submodules=no", "--", remote, f"{head}:{ref}"]
        git.run_unattended(project.root, ["push", *only_this])
    except git.GitError as error:
        raise _NeedsDeveloperError(
            f"Please push the branch {branch}, or if it is protected, open a pull request with the commit "
            f"{head[:10]}. The push failed here: {error}"
        ) from None
