"""A mission's folder and `meta.json`, which spec tool is in use, and tracked files that a checkout lacks."""

import os
import re
import shlex
from collections.abc import Iterable, Iterator
from contextlib import AbstractContextManager, suppress
from functools import cached_property
from pathlib import Path
from typing import Annotated, Any, NamedTuple

from msgspec import Meta, Struct

from decided.core import limits
from decided.core.errors import DecisionError, ErrorCode
from decided.ledger import damage
from decided.support import files, git, lock

GENERAL = "general"
GENERAL_ID = "0000000000000000000GENERA1"
DEFAULT_TYPE = "software-dev"
META, LOG, DECISIONS, INDEX = "meta.json", "status.events.jsonl", "decisions", "index.json"
_LINK, _SUBMODULE = "120000", "160000"


class MissionMeta(Struct, frozen=True):
    mission_id: Annotated[str, Meta(max_length=limits.KEY_CHARS)] | None = None
    mission_type: str | None = None
    topology: Any = None
    coordination_branch: Any = None
    created_at: Any = None
    friendly_name: Any = None


class Gap(NamedTuple):
    """A tracked file or submodule that cannot be read here, with the error that says so."""

    path: Path
    error: DecisionError
    may_be_folder: bool = False
    """Whether it is a submodule or a link, whose content git does not list."""
    deleted: bool = False
    """Whether someone deleted it from the work tree, perhaps on purpose."""


def size_limit(file_name: str) -> int:
    named = {META: limits.SETTINGS_BYTES, LOG: limits.LEDGER_FILE_BYTES, INDEX: limits.INDEX_BYTES}
    return named.get(file_name, limits.PAGE_BYTES if file_name.endswith(".md") else limits.DETAILS_BYTES)


def exceeded_count_limit(file_name: str, data: bytes) -> str | None:
    """Return the line or value limit that the file exceeds, if any. These bound the memory for parsing."""
    most = limits.PAGE_LINES
    if file_name.endswith(".md") and len(data) > most and max(data.count(b"\n"), data.count(b"\r")) > most:
        return f"{most:,} lines"
    most = limits.JSON_VALUES
    if file_name.endswith(".json") and len(data) > 2 * most and data.count(b",") + data.count(b"[") > most:
        return f"{most:,} values"
    return None


class Mission:
    def __init__(self, root: Path, folder: Path, *, handle: str | None = None, loose: bool = False) -> None:
        self.root = root
        self.folder = folder
        self.slug = folder.name
        self.handle = handle or self.slug
        """The name for `--mission`. For a nested folder it includes the parents: `billing/002-refunds`."""
        self.loose = loose
        """Whether new decisions go into their own details files, and not into the index and the log."""
        self.decisions = folder / DECISIONS

    def reread(self) -> "Mission":
        """The same mission, with its `meta.json` read again when next needed."""
        return Mission(self.root, self.folder, handle=self.handle, loose=self.loose)

    def locked(self) -> AbstractContextManager[None]:
        """Hold the locks that a write needs: ours on the mission's folder, then Spec Kitty's."""
        return lock.locked(self.root, self.folder, lock_files=self._spec_kittys_locks())

    def _spec_kittys_locks(self) -> Iterator[Path]:
        """Yield Spec Kitty's lock files. Version 4's index lock is in the work tree: make it only for 4."""
        on_index = self.decisions / f"{INDEX}.lock"
        is_in_use = os.path.lexists(on_index) or _uses_spec_kitty_4(self.root)
        if is_in_use and not on_index.is_symlink() and files.is_inside(self.root, on_index):
            yield on_index
        if git_folder := git.common_dir(self.root):
            yield git_folder / "spec-kitty-locks" / f"{self.slug}.status.lock"

    def read(self, path: Path) -> bytes | None:
        """One of the mission's ledger files, or None if it is missing."""
        data = files.read(self.root, path, size_limit(path.name))
        if data and (limit := exceeded_count_limit(path.name, data)):
            raise files.unreadable(self.root, path, f"it is over the limit of {limit}", "Make it smaller.")
        return data

    @cached_property
    def path(self) -> str:
        return files.relative(self.root, self.folder)

    @cached_property
    def meta(self) -> MissionMeta:
        self.check_links()
        data = self.read(self.folder / META)
        if data is None:
            return MissionMeta()
        meta: MissionMeta = damage.parse_json(self.root, self.folder / META, data, MissionMeta)
        return meta

    @property
    def mission_id(self) -> str | None:
        return self.meta.mission_id if (self.meta.mission_id or "").strip() else None

    @property
    def mission_type(self) -> str:
        return self.meta.mission_type or DEFAULT_TYPE

    def require_id(self) -> str:
        if self.mission_id is None:
            command = f"decided mission new {shlex.quote(self.handle)}"
            raise DecisionError(
                ErrorCode.MISSION_NOT_FOUND,
                f"Mission '{self.slug}' has no mission_id, so it can only be read. Give it one: {command}",
                {"mission": self.slug, "near": [], "command": command},
            )
        return self.mission_id

    def copies(self) -> list[Path]:
        """The mission's folder, and then its copy in Spec Kitty's coordination worktree if there is one."""
        mirror = self.mirror_folder()
        if mirror is None or not os.path.isdir(mirror):
            return [self.folder]
        files.check_inside(self.root, mirror)
        files.check_inside(self.root, mirror / DECISIONS)
        return [self.folder, mirror]

    def mirror_folder(self) -> Path | None:
        """Where the second copy would be, if `meta.json` declares one."""
        meta = self.meta
        if not (
            meta.topology in ("coord", "lanes_with_coord") if meta.topology else meta.coordination_branch
        ):
            return None
        short_id = (self.mission_id or "")[:8]
        name = self.slug if self.slug.endswith(f"-{short_id}") or not short_id else f"{self.slug}-{short_id}"
        return (
            self.root / ".worktrees" / f"{name}-coord" / "kitty-specs" / name if name.isprintable() else None
        )

    def check_links(self) -> None:
        for folder in (self.folder, self.decisions):
            if os.path.islink(folder):
                files.check_inside(self.root, folder)

    def page(self, decision_id: str) -> Path:
        return self.decisions / f"DM-{decision_id}.md"

    def details_file(self, decision_id: str) -> Path:
        return self.decisions / f"DM-{decision_id}.json"


def uses_spec_kitty(root: Path) -> bool:
    """Whether `.kittify` exists and holds more than the folder that our own charter interview makes."""
    return os.path.isdir(root / ".kittify") and files.names_in(root, root / ".kittify") != ["charter"]


def uses_spec_kit(root: Path) -> bool:
    return os.path.isdir(root / ".specify")


def checkout_gaps(
    root: Path, folder: Path, names: Iterable[str], *, deleted_too: bool = True
) -> Iterator[Gap]:
    """Yield what git tracks at or under these names and the checkout lacks. Outside git, yield nothing."""
    if (git_folder := git.git_dir(folder)) is None:
        return
    try:
        listed = git.run(folder, "--literal-pathspecs", "ls-files", "--stage", "-t", "-z", "--", *names)
    except git.GitError as error:
        if os.path.exists(git_folder / "info/sparse-checkout"):
            cause = f"the checkout may be sparse, and git cannot say what it leaves out ({error})"
            yield Gap(folder, files.unreadable(None, folder, cause, "Make `git ls-files` work here."))
        return
    for row in listed.split("\0")[:-1]:
        left_out, mode = row[0] == "S", row[2:8]
        if not (deleted_too or left_out or mode in (_LINK, _SUBMODULE)):
            continue
        path = folder / row.partition("\t")[2]
        if mode == _SUBMODULE and os.path.exists(path / ".git"):
            yield from checkout_gaps(root, path, ["."], deleted_too=deleted_too)
        elif gap := _gap(root, path, mode, left_out):
            yield gap


def refuse_missing(root: Path, folder: Path, paths: Iterable[Path]) -> None:
    """Raise if git tracks something at one of these paths under `folder`, and the checkout lacks the path."""
    if missing := {path for path in paths if not os.path.lexists(path)}:
        # A command line has room for only so many names.
        names = [files.relative(folder, path) for path in missing] if len(missing) < 50 else ["."]
        for gap in checkout_gaps(root, folder, names):
            if gap.path in missing or gap.path.parent in missing:
                raise gap.error


def _uses_spec_kitty_4(root: Path) -> bool:
    """Whether the project's metadata names Spec Kitty 4 or later."""
    with suppress(DecisionError):
        metadata = files.read(root, root / ".kittify/metadata.yaml", limits.SETTINGS_BYTES) or b""
        return any(int(major) >= 4 for major in re.findall(rb"(?m)^ +version: \D?(\d{1,3})\.", metadata))
    return False


def _gap(root: Path, path: Path, mode: str, left_out: bool) -> Gap | None:
    present = os.path.lexists(path)
    if left_out and not present:
        cause = "git tracks it, and this sparse checkout leaves it out"
        way_out = f"Run `git sparse-checkout add {shlex.quote(files.relative(root, path.parent))}`."
    elif mode == _SUBMODULE and (not present or not files.names_in(root, path)):
        cause, way_out = "it is a submodule that is not checked out", "Run `git submodule update --init`."
    elif mode == _LINK and os.path.isfile(path) and _holds_only_its_target(path):
        cause = "it is a link that git checked out as a plain file"
        way_out = "Set core.symlinks to true and check it out again, or replace it with a copy."
    elif not present:
        shown = shlex.quote(files.relative(root, path))
        way_out = f"Bring it back with `decided repair`, or if it is meant to go, run `git rm {shown}`."
        return Gap(
            path, files.unreadable(root, path, "git tracks it, and it is missing", way_out), deleted=True
        )
    else:
        return None
    may_be_folder = mode == _SUBMODULE or (mode == _LINK and not path.suffix)
    return Gap(path, files.unreadable(root, path, cause, way_out), may_be_folder)


def _holds_only_its_target(path: Path) -> bool:
    """Whether git checked a link out as a file that holds its target, as is usual on Windows."""
    target = git.stored(path.parent, ":0", path.name)
    return not path.is_symlink() and path.stat().st_size == len(target or b"") and path.read_bytes() == target
