"""What an agent is told of the files that it is about to edit."""

import re
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice
from pathlib import Path

from decided.agents import projects, told
from decided.core.decision import Decision
from decided.core.errors import DecisionError
from decided.harnesses import registry
from decided.harnesses.hook_events import Event
from decided.harnesses.tool_inputs import Edit
from decided.ledger.damage import Damage
from decided.ledger.project import Project
from decided.recall import quoting
from decided.recall.index import Index
from decided.recall.replies import Matches
from decided.recall.why import Why
from decided.support.root import StrPath, find_root, root_relative
from decided.support.stamps import of_files

_ROOM_FOR_FILES = 4000
_MOST_DECISIONS, _MOST_GUESSES, _MOST_WARNINGS = 12, 2, 3


def about_edits(root: StrPath | None, event: Event, *, is_done: bool) -> str:
    """A file's decisions are given once in a context. A forbidden line is pointed out every time."""
    edits = _edits(event)
    if is_done:  # The file holds its new text already, so comparing with that would show nothing as added.
        edits = [edit._replace(old=edit.old or "") for edit in edits]
    stamps = [_stamp(list({each for edit in edits for each in projects.files_behind(Path(edit.path))}))]
    lines: list[str] = []
    own, failure = find_root(root), None
    # The shell's own project comes first, since it has no heading.
    for each, its_edits in sorted(_by_project(edits, root).items(), key=lambda pair: pair[0] != own):
        try:
            found, stamp = _in_project(Project(each), event, its_edits, sum(map(quoting.size, lines)))
        except DecisionError as error:
            failure = error
            continue
        stamps.append(stamp)
        lines += [projects.heading(each), *found] if found and each != own else found
    if lines:
        return "\n".join([quoting.DATA_NOTICE, *lines])
    if failure:
        raise failure
    if edits and all(stamps):
        told.note_quiet(event, list(filter(None, stamps)))
    return ""


def _in_project(
    project: Project, event: Event, edits: list[Edit], room_used: int
) -> tuple[list[str], told.Stamp | None]:
    """What there is to say, and a stamp if there will be nothing for as long as that holds."""

    def subject(path: str) -> str:
        return f"{project.root}/{path}"

    untold = [
        path for path in dict.fromkeys(map(_in_ledger, edits)) if not told.was_told(event, subject(path))
    ]
    search = Why(project, _MOST_GUESSES, None, only_strong=True, in_a_hurry=True)
    left_out = Damage()

    def ask(index: Index) -> tuple[list[str], told.Stamp | None]:
        forbidding = index.select("forbids")
        lines = list(islice(_warnings(forbidding, project, edits), _MOST_WARNINGS))
        for path in untold:
            if room_used + sum(map(quoting.size, lines)) > _ROOM_FOR_FILES // 2:
                break
            about = _about(path, search.about(index, [path], None, _MOST_DECISIONS))
            if about and told.claim(event, subject(path)):
                lines += about
        if lines or forbidding or left_out or not (watched := search.files_behind(index)):
            return lines, None
        stamp = _stamp(watched)  # It comes first, so that a change after the query cannot hide behind it.
        return lines, stamp if stamp and index.is_fresh() else None

    prepare = search.prepare if untold else None
    lines, stamp = Index.query(project, ask, None, left_out=left_out, prepare=prepare)
    advice = "If your change goes against one, say so and use `decided supersede`."
    damaged = (each for each in left_out.named() if told.claim(event, f"edited without {subject(each.path)}"))
    return [*quoting.about_unreadable(damaged), *lines, *([advice] if lines else [])], stamp


def _stamp(watched: list[str]) -> told.Stamp | None:
    stamp = of_files(watched, settled_only=True)
    return None if stamp is None else (stamp, watched)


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
    from decided.rules.prohibitions import Prohibitions  # Most ledgers forbid nothing.

    prohibitions = Prohibitions(project, forbidding)
    for edit in edits:
        for found in prohibitions.added_by_edit(*edit, known_as=_in_ledger(edit)):
            line, pattern = quoting.quote(found.source_line, 160), quoting.quote(found.pattern, 100)
            yield (
                f"This edit adds {line} to {quoting.quote(found.path, 200)}. `decided verify` will fail with "
                f"DECISION_VIOLATED, since this decision forbids {pattern}:\n{quoting.line(found.decision)}"
            )


def _edits(event: Event) -> list[Edit]:
    """What the tool is about to do, with absolute paths."""
    for hooks in registry.all_hooks():
        if event.tool_name in hooks.edit_tools and (edits := hooks.edits(event.tool_input)):
            return [edit._replace(path=event.real_path(edit.path)) for edit in edits]
    return []


def _by_project(edits: list[Edit], root: StrPath | None) -> dict[Path, list[Edit]]:
    """Each project's root, and the edits of its files with paths from there.

    An edit comes without its text where no ban of that project could apply.
    """
    found: dict[Path, list[Edit]] = {}
    for edit in edits:
        for each, is_verified in projects.roots_for_file(Path(edit.path), root).items():
            with suppress(DecisionError):
                path = root_relative(each, edit.path)
                found.setdefault(each, []).append(edit._replace(path=path) if is_verified else Edit(path, ""))
    return found


def _in_ledger(edit: Edit) -> str:
    """The path as decisions know it. Spec Kitty keeps its worktrees inside the main checkout."""
    return re.sub(r"^\.worktrees/[^/]+/", "", edit.path)
