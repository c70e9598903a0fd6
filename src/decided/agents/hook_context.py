"""The context that an agent gets before it edits a file or asks a question, from each project concerned."""

import os
import re
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice
from pathlib import Path

from decided.agents import told
from decided.core.arguments import StrPath
from decided.core.decision import Decision
from decided.core.errors import DecisionError
from decided.core.rules import RULE_KINDS
from decided.harnesses import hook_events, registry
from decided.harnesses.hook_events import Answer, Edit, Event
from decided.ledger.damage import Damage
from decided.ledger.project import Project
from decided.recall import quoting
from decided.recall.index import Index
from decided.recall.precedent import Earlier, earlier_decisions
from decided.recall.replies import Matches
from decided.recall.why import Why
from decided.support import git
from decided.support.root import ROOT_NAMES, find_root, root_at_or_above, root_in_environment, root_relative
from decided.support.settings import SETTINGS_FILE
from decided.support.stamps import of_files

_ROOM_FOR_FILES = 4000
_MOST_DECISIONS, _MOST_GUESSES, _MOST_WARNINGS = 12, 2, 3
_MOST_QUESTIONS = 10


def about_edits(root: StrPath | None, event: Event, *, is_done: bool) -> str:
    """Return the context for an edit. A file's decisions are given once, and a broken rule every time."""
    edits = _edits(event)
    if is_done:  # The file holds its new text already, so comparing with that would show nothing as added.
        edits = [edit._replace(old=edit.old or "") if edit.new else edit for edit in edits]
    stamps = [_stamp(list({each for edit in edits for each in _paths_deciding_roots(Path(edit.path))}))]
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
        lines += [heading(each), *found] if found and each != own else found
    if lines:
        return "\n".join([quoting.DATA_NOTICE, *lines])
    if failure:
        raise failure
    if edits and all(stamps):
        told.note_quiet(event, list(filter(None, stamps)))
    return ""


def about_questions(root: Path, event: Event, *, takes_context: bool) -> Answer:
    """Give earlier decisions on the questions. With `takes_context`, a pre-tool hook may add context."""
    questions, left_out = hook_events.questions(event.tool_input)[:_MOST_QUESTIONS], Damage()
    found = earlier_decisions(Project(root), questions, left_out)
    refusal = _refusal(event, found)
    if not (refusal or takes_context):
        return Answer()
    damaged = (each for each in left_out.named() if told.claim(event, f"asked without {root}/{each.path}"))
    lines = [*quoting.about_unreadable(damaged), *(refusal or _context(event, found))]
    text = "\n".join([quoting.DATA_NOTICE, *lines]) if lines else ""
    return Answer(refusal=text) if refusal else Answer(context=text)


def roots_for(folder: Path, root: StrPath | None) -> list[Path]:
    """Return the root that the user named, or else the root of the project that holds the folder.

    If that project has no ledger, as is usual for a submodule, add the nearest enclosing project that has
    one.
    """
    if root or root_in_environment() or not (around := _roots_around(folder)):
        return [find_root(root)]
    return list(dict.fromkeys([around[0], next(filter(_has_ledger, around), around[0])]))


def heading(root: Path) -> str:
    """Return the line that introduces the context from a project other than the shell's own."""
    return f"In the project at {quoting.quote(str(root), 300)} (run `decided` there for these):"


def _in_project(
    project: Project, event: Event, edits: list[Edit], room_used: int
) -> tuple[list[str], told.Stamp | None]:
    """Return one project's lines for the agent, and a stamp if "nothing to say" can be cached."""

    def subject(path: str) -> str:
        return f"{project.root}/{path}"

    untold = [
        path for path in dict.fromkeys(map(_ledger_path, edits)) if not told.was_told(event, subject(path))
    ]
    search = Why(project, _MOST_GUESSES, None, only_strong=True, in_a_hurry=True)
    left_out = Damage()

    def ask(index: Index) -> tuple[list[str], told.Stamp | None]:
        with_rules = index.select("forbids")
        lines = list(islice(_warnings(with_rules, project, edits), _MOST_WARNINGS))
        for path in untold:
            if room_used + sum(map(quoting.size, lines)) > _ROOM_FOR_FILES // 2:
                break
            about = _about(path, search.about(index, [path], None, _MOST_DECISIONS))
            if about and told.claim(event, subject(path)):
                lines += about
        if lines or with_rules or left_out or not (watched := search.files_behind(index)):
            return lines, None
        stamp = _stamp(watched)  # Stamp before checking freshness, so that no change falls between.
        return lines, stamp if stamp and index.is_fresh() else None

    prepare = search.prepare if untold else None
    lines, stamp = Index.query(project, ask, None, left_out=left_out, prepare=prepare, documents="in a hurry")
    advice = "If your change goes against one, say so, and use `decided supersede` or edit its document."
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


def _warnings(with_rules: list[Decision], project: Project, edits: list[Edit]) -> Iterator[str]:
    if not with_rules:
        return
    from decided.rules.search import RuleSearch, to_report  # Most ledgers have no rule.

    search = RuleSearch(project, with_rules)
    for edit in edits:
        for found in to_report(search.added_by_edit(*edit, known_as=_ledger_path(edit))):
            what = f"adds {quoting.quote(found.source_line, 160)} to" if found.line else "breaks a rule in"
            rule = f"{RULE_KINDS[found.rule.kind].verb} {quoting.quote(found.rule.text, 100)}{found.how}"
            yield (
                f"This edit {what} {quoting.quote(found.path, 200)}, against this decision:\n"
                f"{quoting.line(found.decision)}\n"
                f"It {rule}, so `decided verify` will fail with DECISION_VIOLATED."
            )


def _edits(event: Event) -> list[Edit]:
    """Return the edits that the tool is about to make, with absolute paths."""
    for hooks in registry.all_hooks():
        if event.tool_name in hooks.edit_tools and (edits := hooks.edits(event.tool_input)):
            return [edit._replace(path=event.real_path(edit.path)) for edit in edits]
    return []


def _by_project(edits: list[Edit], root: StrPath | None) -> dict[Path, list[Edit]]:
    """Group the edits by project root, with paths relative to that root.

    An edit's text is dropped for a project whose rules cannot apply to the file.
    """
    found: dict[Path, list[Edit]] = {}
    for edit in edits:
        for each, is_verified in _roots_for_file(Path(edit.path), root).items():
            with suppress(DecisionError):
                path = root_relative(each, edit.path)
                found.setdefault(each, []).append(edit._replace(path=path) if is_verified else Edit(path, ""))
    return found


def _ledger_path(edit: Edit) -> str:
    """Return the path as decisions name it. Spec Kitty keeps its worktrees inside the main checkout."""
    return re.sub(r"^\.worktrees/[^/]+/", "", edit.path)


def _refusal(event: Event, found: list[Earlier]) -> list[str]:
    lines = []
    for question, answer, _ in found:
        if answer is None:
            continue
        subject = f"asked {answer.decision_id}"
        # If the refusal cannot be remembered, it would be repeated for ever.
        if told.claim(event, subject) and told.was_told(event, subject):
            lines += [f"{quoting.quote(question, 140)} has been answered:", quoting.line(answer)]
    advice = (
        "Go on with that, and ask any other questions without it. If the user should still be asked, "
        "ask again: it will go through. Keep a different answer with `decided supersede`, "
        "or in the document that has the old one."
    )
    return [*lines, advice] if lines else []


def _context(event: Event, found: list[Earlier]) -> list[str]:
    lines = []
    for question, _, near in found:
        if untold := [each for each in near if told.claim(event, f"near {each.decision_id} {question}")]:
            lines += [f"The ledger has this near {quoting.quote(question, 140)}:", *map(quoting.line, untold)]
    advice = (
        "These may be about something else, or the opposite. If the user's answer overturns one, "
        "keep it with `decided supersede`. If it answers a deferred one, use `decided resolve`."
    )
    return [*lines, advice] if lines else []


def _roots_for_file(path: Path, root: StrPath | None) -> dict[Path, bool]:
    """Map each root whose decisions can name this file to whether its `verify` reads the file.

    A monorepo's own ledger covers the projects in its subfolders. Its rules stop at a nested clone.
    """
    nearest, *outer = roots_for(path.parent, root)
    clone = git.git_dir(nearest)
    if clone and not (root or root_in_environment()):
        outer += [each for each in _roots_around(nearest)[1:] if git.git_dir(each) == clone]
    return {nearest: True} | {each: git.git_dir(each) == clone for each in outer if _has_ledger(each)}


def _paths_deciding_roots(path: Path) -> Iterator[str]:
    """Yield the paths to watch: one of them changes whenever this file's set of projects does."""
    candidates = [os.path.join(folder, name) for folder in path.parents for name in ROOT_NAMES]
    for root in _roots_around(path.parent):
        yield os.path.join(root, SETTINGS_FILE)
        with suppress(DecisionError):
            candidates += map(str, Project(root).parents)
    yield from (each for each in candidates if not os.path.exists(each))


def _roots_around(folder: Path) -> list[Path]:
    """Return the project roots at or above a folder, the nearest first."""
    root = root_at_or_above(folder)
    if root is None:
        return []
    return [root, *_roots_around(root.parent)] if root.name else [root]


def _has_ledger(root: Path) -> bool:
    with suppress(DecisionError):
        return any(map(os.path.isdir, Project(root).parents))
    return True  # A project with unreadable settings probably has a ledger.
