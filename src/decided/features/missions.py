"""The mission that each change works on."""

from collections import Counter
from functools import cache

from decided.core.decision import Decision
from decided.core.times import seconds_of
from decided.features.model import CodeChange
from decided.ledger import stamps
from decided.ledger.handles import bare_name
from decided.ledger.mission import DECISIONS, GENERAL, META
from decided.ledger.project import Project

_SIGNS = (META, DECISIONS, "spec.md", "plan.md")


def with_missions(
    project: Project, changes: list[CodeChange], decisions: list[Decision]
) -> tuple[list[CodeChange], dict[str, str]]:
    """The changes with one more for each mission, oldest first, and each one's mission by its key.

    That is the mission that its branch names, else the one that most of its missions' files are in.
    """
    present = {mission.slug: mission for mission in project.missions() if mission.slug != GENERAL}
    homes = _homes(project, {path for change in changes for path in change.paths}, set(present))
    named_by = cache(project.named_by_branch)
    of_change = {}
    for change in changes if homes or present else ():
        slug = named_by(change.branch) if change.branch and present else None
        touched = Counter(homes[path] for path in change.paths if path in homes)
        slug = slug or next((name for name, count in touched.items() if 2 * count > touched.total()), None)
        if slug and slug != GENERAL:
            of_change[change.key] = slug
    times: dict[str, list[int]] = {slug: [] for slug in (*present, *of_change.values())}
    for change in changes if of_change else ():
        if change.key in of_change:
            times[of_change[change.key]].append(change.started)
    for decision in decisions:
        if decision.mission_slug in times:
            times[decision.mission_slug].append(seconds_of(decision.created_at) or 0)
    planned = []
    for slug, known in times.items():
        at = min(known) if known else int(stamps.last_written(present[slug]))
        title = bare_name(slug).replace("-", " ").replace("_", " ").strip().capitalize()
        planned.append(CodeChange(f"mission:{slug}", title or slug, "planned", [], [], at, at))
    return sorted([*planned, *changes], key=lambda change: change.started), of_change


def _homes(project: Project, paths: set[str], present: set[str]) -> dict[str, str]:
    """The mission of each path that is in one. A mission may exist only on a branch."""
    homes, known = {}, set(present)
    for folder in project.settings.mission_folders:
        for path in paths:
            if path.startswith(f"{folder}/"):
                slug, _, inside = path[len(folder) + 1 :].partition("/")
                homes[path] = slug
                known |= {slug} if inside.partition("/")[0] in _SIGNS else set()
    return {path: slug for path, slug in homes.items() if slug in known and slug != GENERAL}
