"""A repository's missions: finding their folders, and which of them a call means."""

import os
import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from fnmatch import fnmatchcase
from functools import cached_property
from pathlib import Path

from msgspec import Struct

from decided.core import inputs, limits
from decided.core.arguments import StrPath
from decided.core.caller import argument
from decided.core.errors import DecisionError, ErrorCode
from decided.core.text import one_line, printable, slugify
from decided.ledger.damage import Damage
from decided.ledger.mission import DECISIONS, GENERAL, LOG, META, Gap, Mission, checkout_gaps, uses_spec_kit
from decided.support import files, git
from decided.support.atomic import STAGING
from decided.support.root import find_root, working_directory
from decided.support.settings import SETTINGS_FILE, Settings, load_settings

_BRANCH_NUMBER = r"(\d{8}-\d{6}|\d{3,})-"
"""The prefix of a Spec Kit feature's folder and branch names: a timestamp or a serial number."""
_NUMBER_PREFIX = r"^\d+-"
_ID_SUFFIX = r"-0[0-9A-HJKMNP-TV-Z]{7}$"


class _SpecKitFeature(Struct):
    feature_directory: str | None = None


class Project:
    def __init__(self, root: StrPath | None, settings: Settings | None = None) -> None:
        self.root = find_root(root)
        self.settings = settings or load_settings(self.root)
        self.search = MissionFinder(self.root, self.settings.documents)

    def missions(self, handle: str | None = None) -> list[Mission]:
        """The mission that the handle names, or without one all of them."""
        if handle is not None:
            return [self.mission(handle)]
        return [self._mission(parent, folder) for folder, parent in self._folders.items()]

    def mission(self, handle: str) -> Mission:
        if found := self.find(handle):
            return found
        raise self._not_found(handle)

    def find(self, handle: str) -> Mission | None:
        """A handle is a folder's name, an id or its first 8 characters, a number, or the bare name."""
        wanted = inputs.key("mission", handle).strip()
        if exact := self.named(wanted):
            return exact
        wanted = wanted.lower()
        missions = self.missions()
        for matches in (_has_folder, has_id, _has_number, _has_name):
            if found := [mission for mission in missions if matches(mission, wanted)]:
                return _only(found, f"Several missions match '{handle}'.")
        return None if "/" in wanted or "\\" in wanted else self.named(slugify(wanted))

    def like(self, text: str) -> list[Mission]:
        """Return the mission with this handle, or else every mission whose name contains the text."""
        with suppress(DecisionError):
            if mission := self.find(text):
                return [mission]
        part = text.strip().lower().replace(" ", "-")
        return [mission for mission in self.missions() if part in mission.slug.lower()]

    def named(self, name: str) -> Mission | None:
        """The project's own mission of exactly this name that lies directly in a mission folder."""
        for parent, names in self._listings.items():
            listed = name in names and _is_plain(name) and not self._is_included(parent)
            if listed and os.path.isdir(parent / name) and self.search.is_mission(parent / name):
                return self._mission(parent, parent / name)
        return None

    def at(self, folder: Path) -> Mission:
        """The mission in a folder under one of the mission folders, whether or not it exists yet."""
        return self._mission(next(each for each in self.parents if folder.is_relative_to(each)), folder)

    def holder_of(self, path: Path) -> Mission:
        """The mission that a path under a mission folder is in, or would be in if it were checked out."""
        parent = next((each for each in self.parents if each in path.parents), None)
        if parent is None:
            return Mission(self.root, path)
        return self.mission_containing(path) or self._mission(
            parent, parent / path.relative_to(parent).parts[0]
        )

    def implied_handle(self) -> str | None:
        """The mission that the environment, the working directory, Spec Kit or the git branch names."""
        if handle := handle_in_environment():
            return handle
        here = working_directory()
        if here is None or not here.is_relative_to(self.root):
            here = self.root
        # In one of Spec Kitty's worktrees, the mission's folder is at the same place as in the root.
        inside = re.sub(r"^\.worktrees/[^/]+/", "", files.relative(self.root, here))
        try:
            mission = self.mission_containing(self.root / inside) or self._spec_kit_feature()
        except DecisionError:  # Spec Kit's feature.json is damaged, so only the branch can tell.
            if (mission := self._of_branch(here)) is None:
                raise
        mission = mission or self._of_branch(here)
        return mission.handle if mission else None

    def sole_handle(self, *, or_general: bool = False) -> str:
        """Return the only mission besides `general`. If there is none, raise unless `or_general`."""
        if candidates := [mission for mission in self._own_missions() if mission.slug != GENERAL]:
            why = f"Nothing says which mission is meant; a question of no mission goes in '{GENERAL}'."
            return _only(candidates, why).handle
        if or_general:
            return GENERAL
        command = "decided mission new NAME"
        raise DecisionError(
            ErrorCode.MISSION_NOT_FOUND,
            f"There is no mission to ask in. Make one with `{command}`, "
            f"or give {argument('mission')} {GENERAL}.",
            {"mission": None, "near": [], "candidates": [], "command": command},
        )

    def named_by_branch(self, branch: str) -> str | None:
        found = self._named_by(branch)
        return found[0].slug if len(found) == 1 else None

    def top_paths(self) -> list[str]:
        """The folders that lie directly in the mission folders, found without looking into any of them."""
        parents = zip(self.settings.mission_folders, self.parents, strict=True)
        found = [f"{path}/{name}" for path, parent in parents for name in self.search.subfolder_names(parent)]
        self._refuse_unlisted_parents()
        return sorted(found)

    def passed_over(self) -> Damage:
        """The folders met so far that might be missions, and cannot be looked into."""
        absent = any(not os.path.exists(each) for each in self.parents[1:] if each.parent != self.root)
        gaps = self.gaps(deleted_too=False) if absent else ()  # A submodule that is not checked out.
        above = {gap.path: gap.error for gap in gaps if any(p.is_relative_to(gap.path) for p in self.parents)}
        met = (self.search.passed_over | above).items()
        return Damage({printable(files.relative(self.root, folder)): error for folder, error in met})

    def paths_nested_in(self, path: str) -> list[str]:
        """The missions further down in one of `top_paths`."""
        folder = self.root / path
        if os.path.lexists(folder / META) or folder in self.parents:
            return []
        nested = self.search.missions_under(folder, inside_mission=self.search.is_mission(folder))
        return [files.relative(self.root, each) for each in nested]

    def new_folder(self, name: str) -> Path:
        """Where a new mission goes: in the first mission folder, or in `specs/` if Spec Kit is in use."""
        first = self.parents[0]
        if self.settings.mission_folders != Settings().mission_folders or os.path.lexists(first):
            return first / name
        numbered = any(re.match(_BRANCH_NUMBER, folder.name) for folder in self._folders)
        return (self.root / "specs" if numbered or uses_spec_kit(self.root) else first) / name

    def gaps(self, *, deleted_too: bool) -> Iterator[Gap]:
        """What git tracks in the mission folders, or around them, and this checkout lacks."""
        linked = (folder for folder in self._folders if os.path.islink(folder))
        real = (Path(os.path.realpath(folder)) for folder in (*self.parents, *linked))
        inside = (path.relative_to(self.root) for path in real if path.is_relative_to(self.root))
        tops = {SETTINGS_FILE, *(path.parts[0] for path in inside if path.parts)}
        return checkout_gaps(self.root, self.root, sorted(tops), deleted_too=deleted_too)

    def refuse_missing_mission(self, name: str) -> None:
        """Raise if git tracks a ledger under this name, or may in a submodule, and the checkout lacks it."""
        folders = [Path(os.path.realpath(parent / name)) for parent in self.parents]
        ledger = [folder / each for folder in folders for each in (META, LOG, DECISIONS)]
        for gap in self.gaps(deleted_too=True):
            if any(gap.path.is_relative_to(each) or each.is_relative_to(gap.path) for each in ledger):
                raise gap.error

    @cached_property
    def parents(self) -> list[Path]:
        """The folders that contain missions, from the `mission_folders` setting."""
        parents = [self.root / parent for parent in self.settings.mission_folders]
        for parent in parents:
            files.check_inside(self.root, parent)
        return parents

    @cached_property
    def _listings(self) -> dict[Path, set[str]]:
        return {parent: set(files.names_in(self.root, parent)) for parent in self.parents}

    @cached_property
    def _top_names(self) -> set[str]:
        return set().union(*self._listings.values())

    @cached_property
    def _folders(self) -> dict[Path, Path]:
        """Map each mission's folder to the one of `parents` that contains it."""
        parent_of = {
            folder: parent
            for parent in sorted(self.parents, key=lambda parent: len(parent.parts))
            for folder in self.search.missions_under(parent)
        }
        self._refuse_unlisted_parents()
        return dict(sorted(parent_of.items(), key=lambda pair: self.parents.index(pair[1])))

    def _is_included(self, parent: Path) -> bool:
        """Whether a further mission folder is in a submodule. Nothing is written there unless it is named."""
        above = parent.parents[: len(parent.parts) - len(self.root.parts) - 1]
        return parent != self.parents[0] and any(os.path.lexists(each / ".git") for each in above)

    def is_included(self, mission: Mission) -> bool:
        """Whether a mission is another repository's, in a submodule."""
        return any(
            mission.folder.is_relative_to(each) and self._is_included(each) for each in self.parents[1:]
        )

    def _own_missions(self) -> list[Mission]:
        own = {parent for parent in self.parents if not self._is_included(parent)}
        return [self._mission(parent, folder) for folder, parent in self._folders.items() if parent in own]

    def _refuse_unlisted_parents(self) -> None:
        for parent in self.parents:
            if parent in self.search.passed_over and os.path.exists(parent):
                raise self.search.passed_over[parent]

    def _mission(self, parent: Path, folder: Path) -> Mission:
        handle = "/".join(folder.parts[len(parent.parts) :])
        loose = any(
            fnmatchcase(name, pattern.lower())
            for pattern in self.settings.loose_missions
            for name in (handle.lower(), *names_of(folder.name))
        )
        return Mission(self.root, folder, handle=handle, loose=loose)

    def mission_containing(self, folder: Path) -> Mission | None:
        """The innermost mission that holds a folder."""
        if any(parent in folder.parents for parent in self.parents):
            for each in (folder, *folder.parents):
                if each in self._folders:
                    return self._mission(self._folders[each], each)
        return None

    def _spec_kit_feature(self) -> Mission | None:
        """The feature that Spec Kit's own commands work on, whatever the branch."""
        named, path = os.environ.get("SPECIFY_FEATURE_DIRECTORY"), self.root / ".specify/feature.json"
        if not named and (data := files.read(self.root, path, limits.SETTINGS_BYTES, links=True)):
            way_out = "Correct it, or name the mission."
            named = files.parse_json(self.root, path, data, _SpecKitFeature, way_out).feature_directory
        if not named or not named.isprintable():
            return None
        return self.mission_containing(Path(os.path.normpath(self.root / named.replace("\\", "/"))))

    def _of_branch(self, here: Path) -> Mission | None:
        branch = git.branch(here)
        found = (self._named_by(branch) or self._numbered_like(branch)) if branch else []
        return found[0] if len(found) == 1 else None

    def _named_by(self, branch: str) -> list[Mission]:
        """Branches look like `checkout`, `feature/checkout`, `001-checkout` or `kitty/mission-X-lane-a`."""
        last = branch.rpartition("/")[2]
        spelled = {last.lower(), re.sub(r"^mission-|-(lane-\w+|WP\d+|coord)$", "", last).lower()}
        if re.match(_BRANCH_NUMBER, last):
            missions = self._own_missions()
        else:  # Searching thousands of folders for nested missions would slow every call on `main`.
            alike = (
                name
                for name in self._top_names
                if any(name.lower() in s or s in name.lower() for s in spelled)
            )
            missions = list(filter(None, map(self.named, alike)))
            if (
                branch.partition("/")[0] in self._top_names and last != branch
            ):  # As in specs/feature/checkout.
                missions = self._own_missions()
        for matches in (_has_folder, _has_suffixed_folder, _has_name):
            if found := [mission for mission in missions if any(matches(mission, name) for name in spelled)]:
                return [mission for mission in found if mission.handle == branch] or found
        return []

    def _numbered_like(self, branch: str) -> list[Mission]:
        """In Spec Kit, the branch `004-fix-totals` works on the feature `004-vaults`."""
        number = re.match(_BRANCH_NUMBER, branch.rpartition("/")[2])
        return [each for each in self._own_missions() if each.slug.startswith(number[0])] if number else []

    def _not_found(self, handle: str) -> DecisionError:
        import shlex
        from difflib import get_close_matches

        if "/" in handle or "\\" in handle or not slugify(handle):
            name = one_line(re.split(r"[/\\]", handle.rstrip("/\\"))[-1].strip(".")) or "NAME"
            message = f"A mission is named, never given as a path. Try {argument('mission')} {name}."
            details = {"mission": handle, "near": [], "command": "decided mission list"}
            return DecisionError(ErrorCode.MISSION_NOT_FOUND, message, details)
        self.refuse_missing_mission(handle)
        missions = self.missions()
        for folder, error in self.search.passed_over.items():
            if _has_name(Mission(self.root, folder), handle.lower()):
                return error
        # A damaged meta.json may hold the id that was asked for.
        if re.fullmatch(r"0[0-9A-Z]{7}([0-9A-Z]{18})?", handle.upper()):
            for mission in missions:
                _ = mission.meta
            self.passed_over().refuse()
        names = {name: mission.slug for mission in missions for name in names_of(mission.slug)}
        close = get_close_matches(handle.lower(), names) + [name for name in names if handle.lower() in name]
        near = list(dict.fromkeys(names[name] for name in close))[:5]
        command = f"decided mission new {shlex.quote(handle.lstrip('-'))}"
        guess = f" Did you mean {' or '.join(near)}?" if near else ""
        return DecisionError(
            ErrorCode.MISSION_NOT_FOUND,
            f"There is no mission '{handle}' in {self.root}.{guess} To make it: {command}",
            {"mission": handle, "near": near, "command": command},
        )


def handle_in_environment() -> str | None:
    return os.environ.get("DECIDED_MISSION", "").strip() or None


def ambiguous(missions: Iterable[Mission], why: str) -> DecisionError:
    slugs = [mission.handle for mission in missions]
    listed = ", ".join(slugs[:8]) + (f" and {len(slugs) - 8} more" if len(slugs) > 8 else "")
    message = f"{why} Give {argument('mission')} with one of: {listed}"
    return DecisionError(ErrorCode.MISSION_AMBIGUOUS_SELECTOR, message, {"candidates": slugs})


class MissionFinder:
    """Searches folders for missions. It does not descend into a folder that has a `meta.json`."""

    def __init__(self, root: Path, documents: Sequence[str]) -> None:
        self.passed_over: dict[Path, DecisionError] = {}
        """The folders met so far that might hold a mission and cannot be read."""
        self._root = root
        self._names = {"spec.md", "plan.md", *(name.lower() for name in documents)}
        self._globs = [pattern for pattern in documents if is_glob(pattern)]

    def missions_under(self, folder: Path, *, inside_mission: bool = False) -> Iterator[Path]:
        for child in self.subfolders(folder):
            if os.path.lexists(f"{child}/{META}"):
                yield child
            elif child.name != DECISIONS or not inside_mission:
                found = self.is_mission(child, by_glob=not inside_mission)
                if found:
                    yield child
                yield from self.missions_under(child, inside_mission=inside_mission or found)

    def is_mission(self, folder: Path, *, by_glob: bool = True) -> bool:
        """Whether a folder has a ledger or a spec. Being in `specs/` is not enough: that name is common."""
        try:
            if os.path.lexists(folder / META):
                return True
            names = {name.lower() for name in files.names_in(self._root, folder)}
            # A killed write leaves its staging folder, which git ignores and so keeps on every branch.
            has_ledger = LOG in names or set(files.names_in(self._root, folder / DECISIONS)) - {STAGING}
        except DecisionError as error:
            self.passed_over[folder] = error
            return False
        globbed = (path for pattern in self._globs if by_glob for path in folder.glob(pattern))
        return bool(has_ledger or names & self._names) or any(globbed)

    def subfolders(self, folder: Path) -> list[Path]:
        return [folder / name for name in self.subfolder_names(folder)]

    def subfolder_names(self, folder: Path) -> list[str]:
        """List visible subfolders, sorted. Links are followed, unless they leave the work tree or loop."""
        try:
            if os.path.islink(folder):
                files.check_link(self._root, folder)
            with os.scandir(folder) as listing:
                found = [each for each in listing if each.name[0] != "." and _may_be_folder(each)]
        except (FileNotFoundError, NotADirectoryError):
            return []
        except OSError as error:
            cause = files.os_cause(error)
            self.passed_over[folder] = files.unreadable(self._root, folder, cause, "Check its permissions.")
            return []
        except DecisionError as error:
            self.passed_over[folder] = error
            return []
        usable = []
        for each in sorted(found, key=lambda each: each.name):
            if not each.name.isprintable():
                path, cause = folder / each.name, "its name has an invisible character"
                self.passed_over[path] = files.unreadable(self._root, path, cause, "Rename it.")
            elif not (each.is_symlink() and _loops(folder / each.name)):
                usable.append(each.name)
        return usable


def is_glob(pattern: str) -> bool:
    """Whether a pattern of `documents` is more than a file's plain name."""
    return not set(pattern).isdisjoint("/*?[")


def bare_name(slug: str) -> str:
    return re.sub(_NUMBER_PREFIX, "", re.sub(_ID_SUFFIX, "", slug))


def names_of(slug: str) -> list[str]:
    spellings = (slug, re.sub(_ID_SUFFIX, "", slug), re.sub(_NUMBER_PREFIX, "", slug), bare_name(slug))
    return [name.lower() for name in spellings]


def has_id(mission: Mission, wanted: str) -> bool:
    mission_id = _id_of(mission)
    return wanted in (mission_id, mission_id[:8])


def _is_plain(name: str) -> bool:
    return name.isprintable() and not name.startswith(".")


def _only(missions: list[Mission], why: str) -> Mission:
    if len(missions) > 1:
        raise ambiguous(missions, why)
    return missions[0]


def _may_be_folder(entry: os.DirEntry[str]) -> bool:
    """A link that leads nowhere may be a folder in a fuller checkout, unless it is named like a file."""
    if not entry.is_symlink():
        return entry.is_dir()
    return os.path.isdir(entry) or not (os.path.exists(entry) or os.path.splitext(entry.name)[1])


def _loops(link: Path) -> bool:
    """Whether a link leads to or above its own place, or lies behind two other links.

    Following only so many links on a path keeps a clone from making the search endless.
    """
    parent = os.path.realpath(link.parent)
    above = Path(parent).is_relative_to(os.path.realpath(link))
    return above or sum(map(os.path.islink, link.parents)) > 1


def _id_of(mission: Mission) -> str:
    """Return the id in lower case. A damaged `meta.json` gives "", so that other missions stay usable."""
    try:
        return (mission.mission_id or "").lower()
    except DecisionError:
        return ""


def _has_folder(mission: Mission, wanted: str) -> bool:
    return wanted in (mission.slug.lower(), mission.handle.lower())


def _has_suffixed_folder(mission: Mission, wanted: str) -> bool:
    slug = mission.slug.lower()
    return wanted.startswith(f"{slug}-") and wanted == f"{slug}-{_id_of(mission)[:8]}"


def _has_number(mission: Mission, wanted: str) -> bool:
    number = mission.slug.partition("-")[0]
    return number.isdecimal() and wanted.isdecimal() and number.lstrip("0") == wanted.lstrip("0")


def _has_name(mission: Mission, wanted: str) -> bool:
    return wanted in names_of(mission.slug)
