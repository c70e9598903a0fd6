"""What an agent is told of the files that it is about to edit."""

import re
import sqlite3
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice
from pathlib import Path

from decided.core.decision import Decision
from decided.core.errors import DecisionError
from decided.harnesses import registry
from decided.harnesses.hook_events import Event
from decided.harnesses.tool_inputs import Edit
from decided.hooks import told
from decided.ledger.damage import Damage
from decided.ledger.project import Project
from decided.recall import cache, quoting
from decided.recall.paths.why import Why
from decided.recall.replies import Matches
from decided.system.root import root_relative
from decided.system.stamps import of_files

_ROOM_FOR_FILES = 4000
_MOST_DECISIONS, _MOST_GUESSES, _MOST_WARNINGS = 12, 2, 3


def about_edits(root: Path, event: Event, *, is_done: bool) -> str:
    """A file's decisions are given once in a context. A forbidden line is pointed out every time."""
    if not (edits := list(_edits(root, event))):
        return ""
    if is_done:  # The file holds its new text already, so comparing with that would show nothing as added.
        edits = [edit._replace(old=edit.old or "") for edit in edits]
    project = Project(root)
    untold = [path for path in dict.fromkeys(map(_in_ledger, edits)) if not told.was_told(event, path)]
    search = Why(project, _MOST_GUESSES, None, only_strong=True, in_a_hurry=True)
    left_out = Damage()

    def ask(db: sqlite3.Connection) -> list[str]:
        forbidding = cache.select(db, "forbids")
        lines = list(islice(_warnings(forbidding, project, edits), _MOST_WARNINGS))
        for path in untold:
            if sum(map(quoting.size, lines)) > _ROOM_FOR_FILES // 2:
                break
            if (about := _about(path, search.about(db, [path], None, _MOST_DECISIONS))) and told.claim(
                event, path
            ):
                lines += about
        if not (lines or forbidding or left_out) and (watched := search.files_behind(db)):
            # The stamp comes first, so that a change after the query cannot hide behind it.
            stamp = of_files(watched, settled_only=True)
            if stamp is not None and cache.is_fresh(db, project):
                told.note_quiet(event, watched, stamp)
        return lines

    lines = cache.query(project, ask, None, left_out=left_out, prepare=search.prepare if untold else None)
    advice = "If your change goes against one, say so and use `decided supersede`."
    damaged = (each for each in left_out.named() if told.claim(event, f"edited without {each.path}"))
    lines = [*quoting.about_unreadable(damaged), *lines, *([advice] if lines else [])]
    return "\n".join([quoting.DATA_NOTICE, *lines]) if lines else ""


def _about(path: str, found: Matches) -> list[str]:
    lines, name = [], quoting.quote(path, 200)
    if shown := quoting.fitting(map(quoting.line, found.decisions), _ROOM_FOR_FILES):
        lines += [f"Decisions about {name}:", *shown]
    if found.total > len(shown):
        lines.append(f"- and {found.total - len(shown)} more: `decided why PATH`")
    if found.leads:
        lines.append(f"Guesses: these may bear on {name}, but do not say so:")
        lines += [f"{quoting.lead_line(lead)} (a guess: {lead.basis})" for lead in found.leads]
    return lines


def _warnings(forbidding: list[Decision], project: Project, edits: list[Edit]) -> Iterator[str]:
    if not forbidding:
        return
    from decided.ledger.prohibitions import Prohibitions  # Most ledgers forbid nothing.

    prohibitions = Prohibitions(project, forbidding)
    for edit in edits:
        for found in prohibitions.added_by_edit(*edit, known_as=_in_ledger(edit)):
            line, pattern = quoting.quote(found.source_line, 160), quoting.quote(found.pattern, 100)
            yield (
                f"This edit adds {line} to {quoting.quote(found.path, 200)}. `decided verify` will fail with "
                f"DECISION_VIOLATED, since this decision forbids {pattern}:\n{quoting.line(found.decision)}"
            )


def _edits(root: Path, event: Event) -> Iterator[Edit]:
    """What the tool is about to do, with paths from the root."""
    for hooks in registry.all_hooks():
        if event.tool_name in hooks.edit_tools and (edits := hooks.edits(event.tool_input)):
            for edit in edits:
                with suppress(DecisionError):
                    yield edit._replace(path=root_relative(root, Path(event.cwd or root, edit.path)))
            return


def _in_ledger(edit: Edit) -> str:
    """The path as decisions know it. Spec Kitty keeps its worktrees inside the main checkout."""
    return re.sub(r"^\.worktrees/[^/]+/", "", edit.path)
