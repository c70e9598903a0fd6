"""Which missions `verify --changed` must check."""

import os
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from decided.core import inputs
from decided.core.errors import DecisionError, invalid
from decided.core.paths import folders_above
from decided.gate.reading import Documents
from decided.ledger.project import Project
from decided.settings import SETTINGS_FILE, parse_settings
from decided.system import files, git


class Changes:
    """The paths that differ from a base commit in the work tree, committed or not.

    With `head`, those that differ in that commit, whose files have been copied to the folder `copy`.
    """

    def __init__(
        self,
        repository: Path,
        base: str,
        head: str | None = None,
        copy: Path | None = None,
        *,
        tracked_only: bool = False,
    ) -> None:
        self.repository, self.base, self.head = repository, base, head
        self.compared = [base, head] if head else [base]
        self.differing = git.differing(repository, *self.compared)
        self.untracked = [] if head or tracked_only else git.untracked(repository)
        paths = [*self.differing, *self.untracked]
        self._root = copy or repository
        self._paths = set(paths)
        self._folders = {folder for path in paths for folder in folders_above(path)}

    def touch(self, path: Path) -> bool:
        """Whether a path, something in it, or a link or a submodule on the way to it has changed."""
        for each in _through_links(self._root, path):
            name = files.relative(self._root, each)
            if (
                name in self._paths
                or name in self._folders
                or not self._paths.isdisjoint(folders_above(name))
            ):
                return True
        return False

    def touch_mission(self, documents: Documents) -> bool:
        folder = documents.mission.folder
        return any(
            map(self.touch, (folder, documents.mission.decisions, *(folder / n for n in documents.names)))
        )


def since(project: Project, ref: str) -> Changes | None:
    """The changes since the merge base with `ref`. None means that everything is new."""
    root, base_ref = project.root, _meant_under_pre_commit(project.root, inputs.key("changed", ref))
    try:
        git.run(root, "rev-parse", "--git-dir")
        if base_ref is None or _is_first_commit(root, base_ref):
            return None
        return Changes(root, git.merge_base(root, base_ref, "HEAD"))
    except git.GitError as error:
        raise no_merge_base("changed", ref, error) from None


def no_merge_base(field: str, ref: str, error: git.GitError) -> DecisionError:
    way_out = "Check the name; in CI, fetch the whole history."
    return invalid(field, f"Cannot find the merge base with '{ref}': {error}. {way_out}")


def widen_the_gate(project: Project, changes: Changes) -> bool:
    """Whether the settings now name documents or folders that the gate did not read at the base."""
    if not changes.touch(project.root / SETTINGS_FILE):
        return False
    try:
        then, now = (
            parse_settings(git.stored(changes.repository, changes.base, SETTINGS_FILE)),
            project.settings,
        )
    except DecisionError:
        return True
    return not (
        set(now.documents) <= set(then.documents) and set(now.mission_folders) <= set(then.mission_folders)
    )


def refuse_other_pushed_commit(project: Project) -> None:
    """The gate reads the work tree. Before a push, pre-commit may be asking about a commit that differs."""
    pushed = os.environ.get("PRE_COMMIT_TO_REF") or os.environ.get("PRE_COMMIT_LOCAL_BRANCH")
    if not pushed or (commit := git.commit_id(project.root, pushed)) is None:
        return
    changes = Changes(project.root, commit, tracked_only=True)
    if any(map(changes.touch, project.parents)):
        raise invalid(
            "changed",
            f"The missions in the work tree are not those of {commit[:10]}, which is being pushed, so that "
            "cannot be checked. Check its branch out, commit or stash what is staged, and push again.",
        )


def _meant_under_pre_commit(root: Path, ref: str) -> str | None:
    """The base that a run under pre-commit should compare with, or None to check everything.

    pre-commit passes the same arguments at every stage, but HEAD is the right base only in a commit. For a
    push it names the base itself, unless the whole history is new. A run by hand with nothing staged has
    none.
    """
    if ref != "HEAD" or not os.environ.get("PRE_COMMIT"):
        return ref
    if pushed_onto := os.environ.get("PRE_COMMIT_FROM_REF"):
        return pushed_onto
    if "PRE_COMMIT_REMOTE_NAME" in os.environ:
        return None
    with suppress(git.GitError):
        if "GIT_INDEX_FILE" in os.environ or git.differing(
            root, "--cached"
        ):  # Git sets this variable during a commit.
            return ref
    return None


def _is_first_commit(root: Path, ref: str) -> bool:
    """Whether the branch has no commit yet, so that everything is new. False if `ref` names nothing."""
    if git.commit_id(root, "HEAD"):
        return False
    return ref in ("HEAD", git.branch(root)) or git.commit_id(root, ref) is not None


def _through_links(root: Path, path: Path) -> Iterable[Path]:
    """The path as it is named, as it really is, and each link between the two."""
    found = [path]
    while os.path.islink(found[-1]) and len(found) < 40:
        found.append(Path(os.path.normpath(Path(os.path.realpath(found[-1].parent), os.readlink(found[-1])))))
    return {each for each in (*found, Path(os.path.realpath(path))) if each.is_relative_to(root)}
