"""What differs from the base that `verify --changed` and `diff` compare with, and copies of that base."""

import os
import posixpath
import shlex
from collections.abc import Callable, Container, Iterable, Iterator
from contextlib import contextmanager, suppress
from functools import cache, cached_property, partial
from pathlib import Path

from decided.core import inputs, limits
from decided.core.errors import DecisionError, invalid
from decided.core.paths import concerns, folders_above
from decided.gate.reading import Documents, is_checked
from decided.ledger.mission import Mission
from decided.ledger.project import Project
from decided.rules.search import is_ledger_file
from decided.rules.trees import BLOBS_AT_ONCE, LINK, SUBMODULE, Commit, Entry, Tree, WorkTree
from decided.support import files, git, work_tree
from decided.support.settings import SETTINGS_FILE, Settings

_MOST_FILES_COMPARED = 200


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
        self.before = Commit(repository, base)
        self.after: Tree = Commit(repository, head) if head else WorkTree(repository)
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

    @cached_property
    def settings_at_base(self) -> Settings | None:
        """None if the change leaves the settings alone. Those that were not valid count as the defaults."""
        if not self.touch(self._root / SETTINGS_FILE):
            return None
        with scratch_folder() as folder, suppress(DecisionError):
            return copy_with_settings(self.repository, self.base, folder)[1].settings
        return Settings()

    @cached_property
    def places_in_head(self) -> list[str] | None:
        """Where the head commit has documents that may hold decisions. None for the work tree."""
        if self.head is None:
            return None
        from decided.catalogue.locations import places_among

        return places_among(
            git.run(self.repository, "ls-tree", "-r", "-z", "--name-only", self.head).split("\0")
        )

    @cached_property
    def origins(self) -> dict[str, str]:
        """For each new file that was moved or copied from a changed one, that file's path at the base."""
        return git.renamed(self.repository, *self.compared, copies=True)

    @cached_property
    def deleted(self) -> list[str]:
        return [path for path in self.differing if not os.path.lexists(self._root / path)]

    def origin_of(self, path: str) -> str:
        """The path at the base that a file came from, or else its own.

        Git sees no move to a file that it does not track, or whose indentation or line ends have changed.
        """
        if path in self.origins or not self.deleted or path in self.before.entries:
            return self.origins.get(path, path)
        lines = _bare_lines(work_tree.TextReader(self._root, limits.SEARCHED_FILE_BYTES).read(path))
        shares = {old: len(had & lines) / len(had | lines) for old, had in self._deleted_lines.items() if had}
        best = max(shares, key=shares.__getitem__, default=path)
        return best if shares.get(best, 0) > 0.5 else path

    def text_at_base(self, path: str) -> bytes:
        return work_tree.as_text(git.stored(self.repository, self.base, path) or b"")

    def missions_at_base(self, now: list[Mission], folder: Path) -> list[Mission]:
        """The missions that have changed, and those in `now`, as they were. They are copied to `folder`."""
        snapshot, project = copy_with_settings(self.repository, self.base, folder, self.settings_at_base)
        changed = [
            f"{parent}/{path.removeprefix(f'{parent}/').partition('/')[0]}"
            for parent in project.settings.mission_folders
            for path in self.differing
            if path.startswith(f"{parent}/")
        ]
        snapshot.take([*changed, *(mission.path for mission in now)])
        # What came along, as a neighbour or through a link, has not changed.
        kept = {mission.path for mission in now} | self._folders
        return [mission for mission in project.missions() if mission.path in kept]

    @cached_property
    def _deleted_lines(self) -> dict[str, set[bytes]]:
        unexplained = sorted(set(self.deleted) - set(self.origins.values()))
        return {path: _bare_lines(self.text_at_base(path)) for path in unexplained[:_MOST_FILES_COMPARED]}

    def touch_mission(self, documents: Documents) -> bool:
        folder = documents.mission.folder
        return any(
            map(self.touch, (folder, documents.mission.decisions, *(folder / n for n in documents.names)))
        )


def _bare_lines(text: bytes) -> set[bytes]:
    return set(map(bytes.strip, text.splitlines())) - {b""}


@contextmanager
def scratch_folder() -> Iterator[Path]:
    import tempfile

    with tempfile.TemporaryDirectory(prefix="decided-") as folder:
        yield Path(os.path.realpath(folder))


class _Snapshot:
    """What `commit` holds under the folder `source` of a work tree. `take` copies parts of it to `folder`."""

    def __init__(self, source: Path, commit: str, folder: Path) -> None:
        self.folder, self._source = folder, source
        folder.mkdir(parents=True, exist_ok=True)
        self._real_folder = os.path.realpath(folder)
        self._left = [entry for entry in Commit(source, commit).entries.values() if _is_safe(entry.path)]

    def take(self, places: Iterable[str], also: Callable[[str], bool] = lambda path: False) -> None:
        """Copy these files and folders, the paths that `also` accepts, and whatever their links lead to."""
        wanted, chosen, others = set(places), list[Entry](), list[Entry]()
        on_the_way = wanted | {folder for place in wanted for folder in folders_above(place)}
        is_taken_whole = cache(lambda folder: not wanted.isdisjoint(folders_above(f"{folder}/.")))
        for entry in self._left:
            is_wanted = entry.path in on_the_way or is_taken_whole(entry.path.rpartition("/")[0])
            (chosen if is_wanted or also(entry.path) else others).append(entry)
        self._left = others
        blobs = [entry for entry in chosen if entry.mode != SUBMODULE]
        batches = (blobs[start : start + BLOBS_AT_ONCE] for start in range(0, len(blobs), BLOBS_AT_ONCE))
        if targets := [target for batch in batches for target in self._write(batch)]:
            self.take(targets)
        for entry in chosen:
            if entry.mode == SUBMODULE and os.path.exists(self._source / entry.path / ".git"):
                inner = _Snapshot(self._source / entry.path, entry.object_id, self._place(entry))
                inner.take((), lambda path: True)

    def take_documents(self, settings: Settings, also: Iterable[str]) -> list[str]:
        """Copy the homes of decisions outside missions, and these other places. Return the homes' places."""
        from decided.catalogue.locations import TO_MARKDOWN, places_among

        places, named = places_among(entry.path for entry in self._left), settings.decision_folders or ()

        def is_in_a_named_folder(path: str) -> bool:
            if any(each.startswith(f"{path}/") for each in named):  # It is a submodule or a link.
                return True
            return any(concerns(each, path) for each in named) and path.lower().endswith(tuple(TO_MARKDOWN))

        self.take([*places, *also], is_in_a_named_folder)
        return places

    def take_missions(self, settings: Settings, names: Container[str]) -> None:
        """Copy what the gate reads of every mission, and its files of these names. Most are neither."""
        folders = tuple(f"{folder}/" for folder in settings.mission_folders)
        # A link or a submodule may be, or lead to, a whole mission.
        whole = {each.path for each in self._left if each.mode in (LINK, SUBMODULE)}
        self.take(
            (
                path
                for path in whole
                if any(f"{path}/".startswith(f) or f.startswith(f"{path}/") for f in folders)
            ),
            lambda path: (
                path.startswith(folders) and (path.rpartition("/")[2] in names or is_checked(settings, path))
            ),
        )

    def _write(self, entries: list[Entry]) -> list[str]:
        """Returns where the links among them lead."""
        contents, targets = git.blobs(self._source, {entry.object_id for entry in entries}), []
        for entry in entries:
            if (data := contents.get(entry.object_id)) is None:
                raise git.GitError(f"the clone lacks the content of {entry.path}")
            # This system may not allow the name, or may take it for another that differs in case.
            with suppress(OSError, ValueError):
                place = self._place(entry)
                if entry.mode == LINK:
                    place.symlink_to(os.fsdecode(data))
                    targets.append(posixpath.normpath(posixpath.join(entry.path, "..", os.fsdecode(data))))
                else:
                    with place.open("xb") as file:
                        file.write(data)
        return targets

    def _place(self, entry: Entry) -> Path:
        """Where an entry goes. A crafted tree can hold a link and a folder under one name."""
        place = self.folder / entry.path
        if os.path.realpath(place) != os.path.join(self._real_folder, *entry.path.split("/")):
            raise git.GitError(f"the commit holds {entry.path} behind a link")
        place.parent.mkdir(parents=True, exist_ok=True)
        return place


def copy_with_settings(
    repository: Path, commit: str, folder: Path, settings: Settings | None = None
) -> tuple[_Snapshot, Project]:
    """A copy of a commit that has only its settings so far, and the project in it."""
    snapshot = _Snapshot(repository, commit, folder)
    snapshot.take([] if settings else [SETTINGS_FILE])
    return snapshot, Project(folder, settings)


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
    is_refusal = isinstance(error, git.UntrustedCloneError)
    way_out = "" if is_refusal else ". Check the name; in CI, fetch the whole history."
    return invalid(field, f"Cannot find the merge base with '{ref}': {error}{way_out}")


def left_out_of_commit(project: Project) -> dict[Path, DecisionError]:
    """During a commit, the ledger files that git does not track in a mission which that commit changes.

    The gate reads the work tree, where pre-commit hides unstaged edits but not untracked files.
    """
    if not (os.environ.get("PRE_COMMIT") and "GIT_INDEX_FILE" in os.environ):
        return {}
    found = {}
    with suppress(git.GitError):
        tracked = Changes(project.root, "HEAD", tracked_only=True)
        for name in filter(partial(is_ledger_file, project), git.untracked(project.root)):
            mission = project.holder_of(path := project.root / name)
            if tracked.touch(mission.folder):
                cause, way_out = "it is not in this commit", f"Run `git add {shlex.quote(mission.path)}`."
                found[mission.folder] = path, files.unreadable(project.root, path, cause, way_out)
    return dict(found.values())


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


def _is_safe(path: str) -> bool:
    return all(part.lower() not in ("", ".", "..", ".git") for part in path.replace("\\", "/").split("/"))
