"""A repository's missions, and which of them a call means."""

import os
import re
from collections.abc import Callable, Iterable, Iterator
from functools import cached_property
from pathlib import Path

from decided.core import inputs
from decided.core.errors import DecisionError, ErrorCode
from decided.core.text import one_line, slugify
from decided.ledger import files, git, settings
from decided.ledger.mission import DECISIONS, GENERAL, LOG, META, Mission
from decided.ledger.root import StrPath, find_root, working_directory

Notify = Callable[[str], object]
"""Takes a message for the user that is neither the reply nor an error."""


def unheard(message: str) -> None:
    """The `Notify` of a caller that gave none."""


_NUMBER_PREFIX = r"^\d+-"
_ID_SUFFIX = r"-0[0-9A-HJKMNP-TV-Z]{7}$"


class Project:
    def __init__(self, root: StrPath | None) -> None:
        self.root = find_root(root)
        self.settings = settings.load(self.root)

    def missions(self, handle: str | None = None) -> list[Mission]:
        """The mission that the handle names, or without one all of them."""
        return list(self._missions(lambda _: True)) if handle is None else [self.mission(handle)]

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
        for matches in (_has_folder, _has_id, _has_number, _has_name):
            if found := [mission for mission in missions if matches(mission, wanted)]:
                return _only(found, f"Several missions match '{handle}'.")
        return None if "/" in wanted or "\\" in wanted else self.named(slugify(wanted))

    def named(self, name: str) -> Mission | None:
        return next(self._missions(name.__eq__), None)

    def implied_handle(self) -> str | None:
        """The mission that the environment, the working directory or the git branch names."""
        if handle := os.environ.get("DECIDED_MISSION", "").strip():
            return handle
        here = working_directory()
        if here is None or not here.is_relative_to(self.root):
            here = self.root
        # In one of Spec Kitty's worktrees, the mission's folder is at the same place as in the root.
        inside = re.sub(r"^\.worktrees/[^/]+/", "", files.relative(self.root, here))
        for parent in self.settings.mission_folders:
            if inside.startswith(f"{parent}/") and self.named(
                name := inside[len(parent) + 1 :].split("/")[0]
            ):
                return name
        branch = git.branch(here)
        return self.named_by_branch(branch) if branch else None

    def sole_handle(self) -> str:
        """The only mission besides `general`."""
        if candidates := [mission for mission in self.missions() if mission.slug != GENERAL]:
            return _only(candidates, "Nothing says which mission is meant.").slug
        command = "decided mission new NAME"
        raise DecisionError(
            ErrorCode.MISSION_NOT_FOUND,
            f"There is no mission to ask in. Make one with `{command}`, or give --mission {GENERAL}.",
            {"mission": None, "near": [], "candidates": [], "command": command},
        )

    def candidate_paths(self) -> list[str]:
        """Whatever in the mission folders may be a mission, found without looking into any of them."""
        listings = zip(self.settings.mission_folders, self._listings, strict=True)
        return [f"{parent}/{name}" for parent, (_, names) in listings for name in names if _is_plain(name)]

    def new_folder(self, name: str) -> Path:
        return self.root / self.settings.mission_folders[0] / name

    @cached_property
    def _listings(self) -> list[tuple[Path, list[str]]]:
        parents = [self.root / parent for parent in self.settings.mission_folders]
        for parent in parents:
            files.check_inside(self.root, parent)
        return [(parent, sorted(files.names_in(self.root, parent))) for parent in parents]

    def _missions(self, wanted: Callable[[str], bool]) -> Iterator[Mission]:
        # `specs/` is a common name for other things, so a folder must hold something of a mission's.
        signs = (META, DECISIONS, LOG, "spec.md", "plan.md")
        for parent, names in self._listings:
            for name in filter(wanted, names):
                folder = parent / name
                if not _is_plain(name) or not os.path.isdir(folder):
                    continue
                if any(os.path.lexists(folder / sign) for sign in signs) or self._has_document(folder):
                    yield Mission(self.root, folder)

    def _has_document(self, folder: Path) -> bool:
        return any(any(folder.glob(pattern)) for pattern in self.settings.documents)

    def named_by_branch(self, branch: str) -> str | None:
        """Branches look like `checkout`, `feature/checkout`, `001-checkout` or `kitty/mission-X-lane-a`."""
        last = branch.rpartition("/")[2]
        spelled = {last.lower(), re.sub(r"^mission-|-(lane-\w+|WP\d+|coord)$", "", last).lower()}
        missions = list(
            self._missions(lambda slug: any(slug.lower() in name or name in slug.lower() for name in spelled))
        )
        for matches in (_has_folder, _has_suffixed_folder, _has_name):
            found = [mission for mission in missions if any(matches(mission, name) for name in spelled)]
            if found:
                return found[0].slug if len(found) == 1 else None
        return None

    def _not_found(self, handle: str) -> DecisionError:
        import shlex
        from difflib import get_close_matches

        if "/" in handle or "\\" in handle or not slugify(handle):
            name = one_line(re.split(r"[/\\]", handle.rstrip("/\\"))[-1].strip(".")) or "NAME"
            message = f"A mission is named, never given as a path. Try --mission {name}."
            details = {"mission": handle, "near": [], "command": "decided mission list"}
            return DecisionError(ErrorCode.MISSION_NOT_FOUND, message, details)
        missions = self.missions()
        # A damaged meta.json may hold the id that was asked for.
        if re.fullmatch(r"0[0-9A-Z]{7}([0-9A-Z]{18})?", handle.upper()):
            for mission in missions:
                _ = mission.meta
        names = {name: mission.slug for mission in missions for name in _names(mission.slug)}
        close = get_close_matches(handle.lower(), names) + [name for name in names if handle.lower() in name]
        near = list(dict.fromkeys(names[name] for name in close))[:5]
        command = f"decided mission new {shlex.quote(handle.lstrip('-'))}"
        guess = f" Did you mean {' or '.join(near)}?" if near else ""
        return DecisionError(
            ErrorCode.MISSION_NOT_FOUND,
            f"There is no mission '{handle}' in {self.root}.{guess} To make it: {command}",
            {"mission": handle, "near": near, "command": command},
        )


def ambiguous(missions: Iterable[Mission], why: str) -> DecisionError:
    slugs = [mission.slug for mission in missions]
    listed = ", ".join(slugs[:8]) + (f" and {len(slugs) - 8} more" if len(slugs) > 8 else "")
    message = f"{why} Give --mission with one of: {listed}"
    return DecisionError(ErrorCode.MISSION_AMBIGUOUS_SELECTOR, message, {"candidates": slugs})


def _is_plain(name: str) -> bool:
    return name.isprintable() and not name.startswith(".")


def _only(missions: list[Mission], why: str) -> Mission:
    if len(missions) > 1:
        raise ambiguous(missions, why)
    return missions[0]


def bare_name(slug: str) -> str:
    return re.sub(_NUMBER_PREFIX, "", re.sub(_ID_SUFFIX, "", slug))


def _names(slug: str) -> list[str]:
    names = (slug, re.sub(_ID_SUFFIX, "", slug), re.sub(_NUMBER_PREFIX, "", slug), bare_name(slug))
    return [name.lower() for name in names]


def _id_of(mission: Mission) -> str:
    """One mission's damaged `meta.json` must not stop work in the others."""
    try:
        return (mission.mission_id or "").lower()
    except DecisionError:
        return ""


def _has_folder(mission: Mission, wanted: str) -> bool:
    return mission.slug.lower() == wanted


def _has_suffixed_folder(mission: Mission, wanted: str) -> bool:
    slug = mission.slug.lower()
    return wanted.startswith(f"{slug}-") and wanted == f"{slug}-{_id_of(mission)[:8]}"


def _has_id(mission: Mission, wanted: str) -> bool:
    mission_id = _id_of(mission)
    return wanted in (mission_id, mission_id[:8])


def _has_number(mission: Mission, wanted: str) -> bool:
    number = mission.slug.partition("-")[0]
    return number.isdecimal() and wanted.isdecimal() and number.lstrip("0") == wanted.lstrip("0")


def _has_name(mission: Mission, wanted: str) -> bool:
    return wanted in _names(mission.slug)
