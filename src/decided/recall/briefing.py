"""`recall`: what a new conversation should know, in a bounded number of bytes."""

import json
from collections.abc import Iterable
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from typing import Annotated, NamedTuple

from msgspec import to_builtins

from decided.core import inputs, limits
from decided.core.arguments import Argument, StrPath
from decided.core.caller import Notify
from decided.core.decision import Decision
from decided.core.errors import DecisionError
from decided.core.paths import with_ancestors
from decided.core.text import counted
from decided.core.times import stamp
from decided.ledger.damage import Damage
from decided.ledger.mission import GENERAL, Mission
from decided.ledger.project import Project
from decided.recall import confirmed_rules, precedent, quoting, ranking
from decided.recall.index import Index
from decided.recall.leads import Finder
from decided.recall.replies import Briefing
from decided.support import git
from decided.support.root import root_relative

_MOST_LINES, _MOST_FILES, _LEADS_OF_A_TASK = 60, 100, 8
_DORMANT_DAYS = 30
_ROOM_FOR_UNREADABLE = 2500
_REVERSAL = "reversal AND current AND NOT waiting"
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
    mission: Annotated[
        str | None, Argument("The mission to put first, if not the one that is implied.", "MISSION")
    ] = None,
    *,
    files: Annotated[
        Iterable[StrPath] | None, Argument("Files that are about to be changed.", "PATH", "file")
    ] = (),
    task: Annotated[str | None, Argument("What is about to be done. Adds what bears on it.")] = None,
    notify: Notify | None = None,
) -> Briefing:
    """Give the briefing for a new conversation, in at most 8,000 bytes."""
    project = Project(root)
    named = [root_relative(project.root, path) for path in inputs.items("files", files)]
    focus = project.mission(mission) if mission is not None else _implied_mission(project)
    changing, task = [*named, *_changed_paths(project)], inputs.optional_text("task", task)
    finder = Finder(_LEADS_OF_A_TASK if task else 0, notify)

    def ask(index: Index) -> list[_Section]:
        writer = _Writer(index, focus)
        own = [*writer.of_mission(), writer.of_files(changing)]
        of_task = writer.of_task(task, finder) if task else []
        return [*own, *of_task, *writer.of_the_rest(changing)]

    sections = Index.query(project, ask, notify, prepare=finder.prepare, left_out=(left_out := Damage()))
    unreadable = left_out.named()
    damage = list(map(quoting.unreadable_line, unreadable))
    sections.insert(0, _Section(quoting.UNREADABLE, damage, len(damage)))
    confirmed = [f"- {quoting.quote(rule, 400)}" for rule in confirmed_rules.confirmed(project, notify)]
    sections.append(_Section("Confirmed rules", confirmed, len(confirmed)))
    slug = focus.slug if focus else None
    # The reply's other bytes count too, so that the JSON form also stays within the limit.
    named = quoting.fitting((json.dumps(to_builtins(each)) for each in unreadable), _ROOM_FOR_UNREADABLE)
    room = limits.BRIEFING_BYTES - quoting.size(f"{_HEAD}{_FOOT}{slug}{''.join(named)}") - 70
    body = _fit([section for section in sections if section.lines], room)
    return Briefing(
        "\n".join([_HEAD, *body, _FOOT]) if body else "", slug, unreadable=unreadable[: len(named)]
    )


def _implied_mission(project: Project) -> Mission | None:
    with suppress(DecisionError):
        handle = project.implied_handle()
        return project.find(handle) if handle else None
    return None


def _changed_paths(project: Project) -> list[str]:
    """Return the paths that this branch has changed, with the uncommitted ones first."""
    paths = []
    with suppress(git.GitError, OSError):
        paths += git.uncommitted(project.root, leaving_out=project.settings.mission_folders)
        paths += git.changed_on_branch(project.root)
    return list(dict.fromkeys(paths))


class _Writer:
    """Builds a briefing's sections. A decision is listed only in the first section that includes it."""

    def __init__(self, index: Index, focus: Mission | None) -> None:
        self._index, self._focus = index, focus
        self._listed: set[str] = set()
        # Built first, so that a reversal is listed here and not in any other section that it would fit.
        self._reversals = self._where("Latest reversals: each replaces an earlier answer", _REVERSAL, most=5)

    def of_mission(self) -> list[_Section]:
        if self._focus is None:
            return []
        path, name = self._focus.path, quoting.quote(self._focus.slug, 60)
        return [
            self._where("Waiting for an answer in this mission", "waiting AND mission = ?", path),
            self._where(f"In force in the mission {name}", f"mission = ? AND {_IN_FORCE}", path),
        ]

    def of_files(self, changing: list[str]) -> _Section:
        numbers = self._index.concerning(changing[:_MOST_FILES])
        in_force = ranking.within(self._index, numbers, {"NOT waiting": []})
        first = self._index.fetch([n for n in numbers if n in in_force][:_MOST_LINES])
        return self._section("In force for the files being changed", len(in_force), first)

    def of_task(self, task: str, finder: Finder) -> list[_Section]:
        found = precedent.nearest(self._index, task, {}, precedent.DEFAULT_LIMIT, finder)
        matches = self._section("In force, and close to the task's words", found.count, found.decisions)
        leads = [lead for lead in found.leads if lead.decision_id not in self._listed]
        self._listed.update(lead.decision_id for lead in leads)
        lines = list(map(quoting.lead_line, leads))
        return [matches, _Section("Leads for the task: near it, but no sure hit", lines, len(lines))]

    def of_the_rest(self, changing: list[str]) -> list[_Section]:
        general = [f"{folder}/{GENERAL}" for folder in self._index.project.settings.mission_folders]
        sections = [
            self._waiting_elsewhere(general, changing),
            self._where("In force by the charter", f"flow = 'charter' AND {_IN_FORCE}"),
            self._where(
                "In force for the whole project",
                f"mission IN {ranking.LISTED} AND {_IN_FORCE}",
                json.dumps(general),
            ),
            self._where("In force by the project's documents", f"mission = '' AND {_IN_FORCE}"),
        ]
        if self._focus is None:
            latest = self._index.select(_IN_FORCE, limit=10)
            sections.append(self._section("Decided lately", len(latest), latest))
        return [*sections, self._reversals]

    def _waiting_elsewhere(self, general: list[str], changing: list[str]) -> _Section:
        """List the questions that wait in other missions. Those of dormant missions are only counted.

        A mission is dormant if its decisions are old and this branch does not touch it. A dispute, or a
        question that has a due date, is listed even then.
        """
        own = self._focus.path if self._focus else "."
        in_use = json.dumps([own, *general, *{each for path in changing for each in with_ancestors(path)}])
        since = stamp(datetime.now(UTC) - timedelta(days=_DORMANT_DAYS))
        dormant_missions = (
            "SELECT path FROM missions WHERE changed_at < ? AND path NOT IN (SELECT value FROM json_each(?))"
        )
        dormant = f"(mission IN ({dormant_missions}) AND NOT disputed AND due IS NULL)"
        title = "Waiting for an answer elsewhere" if self._focus else "Waiting for an answer"
        section = self._where(
            title, f"waiting AND mission != ? AND NOT {dormant}", own, since, in_use, most=10
        )
        counting = f"SELECT count(*), count(DISTINCT mission) FROM decisions WHERE waiting AND {dormant}"
        questions, missions = self._index.execute(counting, [since, in_use]).fetchone()
        if not questions:
            return section
        count = f"{counted(questions, 'question')} in {counted(missions, 'dormant mission')}"
        line = f"- {count}: `decided list --status open --status deferred`"
        return _Section(title, [line, *section.lines], section.total + 1)

    def _where(self, title: str, condition: str, *values: object, most: int = _MOST_LINES) -> _Section:
        total = self._index.count(condition, *values)
        return self._section(title, total, self._index.select(condition, *values, limit=most))

    def _section(self, title: str, total: int, decisions: list[Decision]) -> _Section:
        fresh = {d.decision_id: d for d in decisions if d.decision_id not in self._listed}
        self._listed.update(fresh)
        own = self._focus.slug if self._focus else None
        lines = [quoting.line(d, with_mission=d.mission_slug != own) for d in fresh.values()]
        return _Section(title, lines, total - len({d.decision_id for d in decisions}) + len(fresh))


def _fit(sections: list[_Section], room: int) -> list[str]:
    """Fit the sections into `room` bytes. Each gets an equal share, and short ones pass on their surplus."""
    shown: dict[str, list[str]] = {}
    for number, section in enumerate(sorted(sections, key=lambda each: sum(map(quoting.size, each.lines)))):
        title = f"\n## {section.title}"
        share = room // (len(sections) - number) - quoting.size(f"{title}\n- and {section.total:,} more")
        lines = quoting.fitting(section.lines, share)
        more = [f"- and {section.total - len(lines):,} more"] if section.total > len(lines) else []
        shown[section.title] = [title, *lines, *more]
        room -= sum(map(quoting.size, shown[section.title]))
    return [line for section in sections for line in shown[section.title]]
