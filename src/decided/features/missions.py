"""The mission that each change works on."""

import re
from collections import Counter
from collections.abc import Iterable
from functools import cache

from msgspec.structs import replace

from decided.core.decision import Decision
from decided.core.errors import DecisionError
from decided.core.times import seconds_of
from decided.features.model import CodeChange, Commit
from decided.ledger import stamps
from decided.ledger.handles import bare_name
from decided.ledger.mission import DECISIONS, GENERAL, META, Mission, MissionMeta
from decided.ledger.project import Project

_SIGNS = (META, DECISIONS, "spec.md", "plan.md")
_HYPHENATED = re.compile(r"\w+(?:-\w+)+")


class Missions:
    """The missions of a project and of its history, in which one may exist only on a branch."""

    def __init__(self, project: Project, changes: list[CodeChange]) -> None:
        self._present = {mission.slug: mission for mission in project.missions() if mission.slug != GENERAL}
        self._homes = _homes(project, {path for each in changes for path in each.paths}, set(self._present))
        self._slugs = {*self._present, *self._homes.values()}
        self._named_by = cache(project.named_by_branch)
        self.of_change: dict[str, str] = {}
        """The mission of each change that has one, by the change's key."""
        self.changes = [part for each in changes for part in self._parts(each)] if self._slugs else changes
        """The changes, with each that holds several missions in parts."""

    def planned(self, decisions: list[Decision]) -> list[CodeChange]:
        """A change that stands for each mission, dated by its own record or else by the first work on it."""
        times: dict[str, list[int]] = {slug: [] for slug in (*self._present, *self.of_change.values())}
        for change in self.changes if times else ():
            for commit in change.commits:
                for slug in times.keys() & map(self._homes.get, commit.paths):
                    times[slug].append(commit.at)
            if change.key in self.of_change:
                times[self.of_change[change.key]].append(change.started)
        for decision in decisions:
            if decision.mission_slug in times:
                times[decision.mission_slug].append(seconds_of(decision.created_at) or 0)
        return [self._planned(slug, known) for slug, known in times.items()]

    def _planned(self, slug: str, times: list[int]) -> CodeChange:
        meta = _meta(self._present[slug]) if slug in self._present else MissionMeta()
        recorded = seconds_of(meta.created_at) if isinstance(meta.created_at, str) else None
        at = recorded or (min(times) if times else int(stamps.last_written(self._present[slug])))
        title = meta.friendly_name.strip() if isinstance(meta.friendly_name, str) else ""
        if " " not in title:  # With no name from a person, Spec Kitty repeats the slug there.
            title = bare_name(slug).replace("-", " ").replace("_", " ").strip().capitalize()
        return CodeChange(f"mission:{slug}", title or slug, "planned", [], [], at, at)

    def _parts(self, change: CodeChange) -> list[CodeChange]:
        """The change, or a part of it for each mission. The part of its main mission keeps its key."""
        named = self._named_by(change.branch) if change.branch and self._present else None
        own = [self._of_commit(commit) for commit in change.commits]
        main = named if named in self._slugs else next(iter(_commonest_first(own)), None)
        if main is None:
            return [change]
        parts, current = dict[str, list[Commit]](), main
        for commit, slug in zip(change.commits, own, strict=True):
            current = slug or current  # Code follows the spec or the task that was committed before it.
            parts.setdefault(main if len(commit.parents) > 1 else current, []).append(commit)
        if len(parts) < 2:
            self.of_change[change.key] = main
            return [change]
        main = main if main in parts else next(iter(parts))
        keys = {slug: change.key if slug == main else f"{change.key}/{slug}" for slug in parts}
        self.of_change |= {key: slug for slug, key in keys.items()}
        return [_part(change, keys[slug], commits) for slug, commits in parts.items()]

    def _of_commit(self, commit: Commit) -> str | None:
        """The mission that most of its missions' files are in, else the one that its subject names."""
        touched = Counter(filter(None, map(self._homes.get, commit.paths)))
        most = (slug for slug, count in touched.items() if 2 * count > touched.total())
        return next(most, None) or next(
            filter(self._slugs.__contains__, _HYPHENATED.findall(commit.subject)), None
        )


def _commonest_first(slugs: Iterable[str | None]) -> list[str]:
    return [slug for slug, _ in Counter(filter(None, slugs)).most_common()]


def _part(change: CodeChange, key: str, commits: list[Commit]) -> CodeChange:
    paths = list(dict.fromkeys(path for commit in commits for path in commit.paths))
    part = replace(change, key=key, commits=commits, paths=paths, started=commits[0].at)
    return part if key == change.key else replace(part, base=None, body="", was=(), drafts=())


def _meta(mission: Mission) -> MissionMeta:
    try:
        return mission.meta
    except DecisionError:  # `verify` reports the damage, and the history still tells the mission's age.
        return MissionMeta()


def _homes(project: Project, paths: set[str], present: set[str]) -> dict[str, str]:
    """The mission of each path that is in one."""
    homes, known = {}, set(present)
    for folder in project.settings.mission_folders:
        for path in paths:
            if path.startswith(f"{folder}/"):
                slug, _, inside = path[len(folder) + 1 :].partition("/")
                homes[path] = slug
                known |= {slug} if inside.partition("/")[0] in _SIGNS else set()
    return {path: slug for path, slug in homes.items() if slug in known and slug != GENERAL}
