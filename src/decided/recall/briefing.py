"""`recall`: what a new conversation should know, in a bounded number of bytes."""

import sqlite3
from collections.abc import Iterable
from contextlib import suppress
from typing import NamedTuple

from decided.core import inputs, limits
from decided.core.caller import Notify
from decided.core.decision import Decision
from decided.core.errors import DecisionError
from decided.core.model import Status
from decided.ledger.mission import GENERAL, Mission
from decided.ledger.project import Project
from decided.recall import cache, quoting, rules
from decided.recall.paths import concerning
from decided.recall.replies import Briefing
from decided.system import git
from decided.system.root import StrPath, root_relative

_MOST_LINES, _MOST_FILES = 60, 100
_IN_FORCE = "current AND NOT waiting AND status = 'resolved'"
_HEAD = f"# Decisions in this repository\n{quoting.DATA_NOTICE}"
_FOOT = (
    "\nFor the rest: `decided list --current`, `decided show ID`, `decided search WORDS`. "
    "Before asking a question: `decided precedent QUESTION`. Before changing a file: `decided why PATH`."
)


class _Section(NamedTuple):
    title: str
    lines: list[str]
    total: int


def recall_briefing(
    root: StrPath | None,
    mission: str | None = None,
    *,
    files: Iterable[StrPath] | None = (),
    notify: Notify | None = None,
) -> Briefing:
    """Write the briefing for a new conversation: at most 8,000 bytes, and empty if there is nothing to tell.

    Args:
        root: The repository's root. None finds it as the command line does.
        mission: The mission to put first. None takes the one that the environment, the folder or the branch
            names.
        files: Files whose decisions to put first, beside those that git shows as changed.
        notify: Called with each message for the user, such as progress or a warning.
    """
    project = Project(root)
    named = [root_relative(project.root, path) for path in inputs.items("files", files)]
    focus = project.mission(mission) if mission is not None else _implied(project)
    changing = [*named, *_changed(project)][:_MOST_FILES]
    sections = cache.query(project, lambda db: _sections(db, project, focus, changing), notify)
    confirmed = [f"- {quoting.quote(rule, 400)}" for rule in rules.confirmed(project, notify)]
    sections.append(_Section("Confirmed rules", confirmed, len(confirmed)))
    slug = focus.slug if focus else None
    # The reply's other bytes count too, so that the JSON form also stays within the limit.
    room = limits.BRIEFING_BYTES - quoting.size(f"{_HEAD}{_FOOT}{slug}") - 50
    body = _fit([section for section in sections if section.lines], room)
    return Briefing("\n".join([_HEAD, *body, _FOOT]) if body else "", slug)


def _implied(project: Project) -> Mission | None:
    with suppress(DecisionError):
        handle = project.implied_handle()
        return project.find(handle) if handle else None
    return None


def _changed(project: Project) -> list[str]:
    with suppress(git.GitError, OSError):
        return git.uncommitted(project.root, leaving_out=project.settings.mission_folders)
    return []


def _sections(
    db: sqlite3.Connection, project: Project, focus: Mission | None, changing: list[str]
) -> list[_Section]:
    told: set[str] = set()

    def section(title: str, total: int, decisions: list[Decision]) -> _Section:
        fresh = {d.decision_id: d for d in decisions if d.decision_id not in told}
        told.update(fresh)
        lines = [
            quoting.line(d, with_mission=not focus or d.mission_slug != focus.slug) for d in fresh.values()
        ]
        return _Section(title, lines, total - len({d.decision_id for d in decisions}) + len(fresh))

    def chosen(title: str, condition: str, *values: object, most: int = _MOST_LINES) -> _Section:
        total = db.execute(f"SELECT count(*) FROM decisions WHERE {condition}", values).fetchone()[0]
        return section(title, total, cache.select(db, condition, *values, limit=most))

    own, general = (mission.path if mission else "" for mission in (focus, project.named(GENERAL)))
    waiting = [chosen("Waiting for an answer in this mission", "waiting AND mission = ?", own)]
    waiting.append(
        chosen("Waiting for an answer elsewhere" if focus else "Waiting for an answer", "waiting", most=10)
    )
    reversals = chosen(
        "Latest reversals: each replaces an earlier answer", "reversal AND current AND NOT waiting", most=5
    )
    numbers = concerning(db, changing)
    about_files = [d for d in cache.fetch(db, numbers[:_MOST_LINES]) if d.status is Status.RESOLVED]
    in_force = [
        section(
            "In force for the files being changed", len(about_files) + len(numbers[_MOST_LINES:]), about_files
        ),
        chosen(
            f"In force in the mission {quoting.quote(own.rpartition('/')[2], 60)}",
            f"mission = ? AND {_IN_FORCE}",
            own,
        ),
        chosen("In force by the charter", f"flow = 'charter' AND {_IN_FORCE}"),
        chosen("In force for the whole project", f"mission = ? AND {_IN_FORCE}", general),
    ]
    if focus is None:
        latest = cache.select(db, _IN_FORCE, limit=10)
        in_force.append(section("Decided lately", len(latest), latest))
    return [*waiting, *in_force, reversals]


def _fit(sections: list[_Section], room: int) -> list[str]:
    """Each section gets an equal share of the room, and what a short one leaves goes to the others."""
    shown: dict[str, list[str]] = {}
    for number, section in enumerate(sorted(sections, key=lambda each: sum(map(quoting.size, each.lines)))):
        title = f"\n## {section.title}"
        share = room // (len(sections) - number) - quoting.size(f"{title}\n- and {section.total:,} more")
        lines = quoting.fitting(section.lines, share)
        more = [f"- and {section.total - len(lines):,} more"] if section.total > len(lines) else []
        shown[section.title] = [title, *lines, *more]
        room -= sum(map(quoting.size, shown[section.title]))
    return [line for section in sections for line in shown[section.title]]
