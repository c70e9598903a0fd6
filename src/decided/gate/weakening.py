"""Finding where a change weakens the gate: in its settings, its CI job, or the files that it reads."""

import os
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import suppress
from fnmatch import fnmatchcase
from itertools import islice
from pathlib import Path

from decided.core import limits
from decided.core.decision import Decision
from decided.core.errors import DecisionError
from decided.core.findings import Kind
from decided.core.rules import in_words, on_its_files
from decided.core.text import one_line
from decided.gate.changes import Changes
from decided.gate.reading import Documents
from decided.gate.replies import Finding, Weakening
from decided.gate.scanner import IGNORE, TooManyError, scan
from decided.ledger.project import Project
from decided.rules.search import RuleSearch, is_ledger_file
from decided.rules.trees import File
from decided.support import files, git
from decided.support.settings import SETTINGS_FILE, Settings
from decided.support.work_tree import TextReader, as_text

_CI_FILE = r"\.github/workflows/[^/]+|\.gitlab-ci\.yml|\.pre-commit-config\.yaml"
_RUNS_THE_GATE = r"decided[ -]verify|/decided@"


def relaxed_settings(then: Settings, now: Settings) -> Iterator[Weakening]:
    """Report what the settings `then` check and `now` does not, or checks at a lower severity."""
    for kind in Kind:
        was, severity = then.severity_of(kind), now.severity_of(kind)
        if severity.weight < was.weight:
            yield Weakening("setting", f"The severity of {kind} goes from {was} to {severity}", SETTINGS_FILE)
    for key in ("mission_folders", "documents"):
        kept = getattr(now, key)
        if gone := [old for old in getattr(then, key) if not any(_is_within(old, new) for new in kept)]:
            yield Weakening("setting", f"The setting {key} no longer has {', '.join(gone)}", SETTINGS_FILE)
    if now.decision_folders is not None:  # A rule ends if its document is no longer read.
        kept = now.decision_folders
        had = ("the usual places",) if then.decision_folders is None else then.decision_folders
        if gone := [old for old in had if not any(_is_within(old, new) for new in kept)]:
            detail = f"The setting decision_folders no longer has {', '.join(gone)}"
            yield Weakening("setting", detail, SETTINGS_FILE)


def _is_within(name: str, glob: str) -> bool:
    return name == glob or ("/" not in name and fnmatchcase(name, glob.removeprefix("**/")))


def changed_jobs(changed: Changes) -> Iterator[Weakening]:
    """Report each CI file that ran the gate at the base, if that job has changed or gone."""
    start = git.prefix(changed.repository)
    up = "../" * start.count("/")  # A project in a subfolder has its job at the top of the repository.
    top = changed.repository / up
    for path in git.differing(top, *changed.compared) if up else changed.differing:
        if re.fullmatch(_CI_FILE, path):
            then, now = (_text_at(top, commit, path) for commit in (changed.base, changed.head))
            if re.search(_RUNS_THE_GATE, then) and _job_in(path, then) != _job_in(path, now):
                what = "changes" if re.search(_RUNS_THE_GATE, now) else "is gone"
                yield Weakening("job", f"The job that runs the gate {what}", up + path)


def _text_at(top: Path, commit: str | None, path: str) -> str:
    """Return a file's text in a commit, or in the work tree if `commit` is None."""
    with suppress(DecisionError):
        if commit is None:
            return TextReader(top.resolve(), limits.DOCUMENT_BYTES).read(path).decode()
        return as_text(git.stored(top, commit, path) or b"").decode()
    return ""


def _job_in(path: str, text: str) -> str:
    """Return a whole GitHub workflow, or else only the jobs or pre-commit repositories that run the gate."""
    if path.startswith(".github/"):
        return text
    return "".join(
        part for part in re.split(r"(?m)^(?=\S| *- repo:)", text) if re.search(_RUNS_THE_GATE, part)
    )


def files_out_of_reach(project: Project, search: RuleSearch, changed: Changes) -> Iterator[Weakening]:
    """Report files that a rule no longer checks, because they were moved or became links or binary."""
    reader, deleted = TextReader(project.root, limits.DOCUMENT_BYTES), set(changed.deleted)
    # A rule that names its own path is obeyed, or broken, by moving a file away.
    lost_a_file = {
        (decision.path, rule): (decision, rule, path)
        for path in changed.deleted
        for decision, rule in search.covering(path)
        if not rule.path
    }
    for path in sorted({*changed.differing, *changed.untracked} - deleted):
        with suppress(DecisionError):
            origin = changed.origins.get(path)
            for decision, rule, gone in (
                each for each in lost_a_file.values() if not search.reaches(*each[:2], path)
            ):
                if origin and origin in deleted and search.reaches(decision, rule, origin):
                    yield _unchecked(path, decision, f"It was {origin}")
                # Git sees no move in a file that was split or mostly rewritten.
                elif _gains_a_forbidden_line(search, decision, changed, File(gone, reader.read(path)), path):
                    yield _unchecked(path, decision, f"It has a forbidden line, and may be what was {gone}")
            if os.path.islink(project.root / path):
                target = files.relative(project.root, Path(os.path.realpath(project.root / path)))
                for decision, rule in search.rooted_above(path):
                    if not rule.path and (decision, rule) not in search.rooted_above(target):
                        yield _unchecked(path, decision, f"It is a link to {target}")
            elif search.covering(path) and reader.text_of(path) is None:
                data = (files.read(project.root, project.root / path, limits.DOCUMENT_BYTES) or b"").replace(
                    b"\0", b""
                )
                # An image lacks every required line, and is no disguised text.
                is_text = data.decode(errors="ignore").encode() == data
                found = (
                    e for e in search.in_file(File(path, data)) if e.line or (is_text and not e.rule.path)
                )
                for each in islice(found, 1):
                    yield _unchecked(path, each.decision, "It would break a rule, but counts as binary")


def _gains_a_forbidden_line(
    search: RuleSearch, decision: Decision, changed: Changes, as_if_in_reach: File, path: str
) -> bool:
    """Whether the file at `path` has a forbidden line, other than those it had out of the rule's reach."""
    found = [each for each in search.in_file(as_if_in_reach) if each.line and each.decision == decision]
    if found and not search.reaches(decision, found[0].rule, origin := changed.origin_of(path)):
        had = {e.identity for e in search.in_file(as_if_in_reach._replace(text=changed.text_at_base(origin)))}
        return any(each.identity not in had for each in found)
    return bool(found)


def _unchecked(path: str, decision: Decision, cause: str) -> Weakening:
    rules = in_words(on_its_files(decision.rules))
    detail = one_line(
        f"{cause}. It is not checked against '{one_line(decision.title, 160)}', which {rules}", 500
    )
    return Weakening("file", detail, path, decision_id=decision.decision_id)


def documents_out_of_reach(project: Project, changed: Changes) -> Iterator[Weakening]:
    """Report specs and plans that are moved to where they are not read, or deleted with their markers."""
    parents = tuple(f"{folder}/" for folder in project.settings.mission_folders)
    names = [name.rpartition("/")[2].lower() for name in project.settings.documents]
    for path in changed.deleted:
        name = path.rpartition("/")[2].lower()
        if path.startswith(parents) and any(fnmatchcase(name, each) for each in names):
            moved = [new for new, old in changed.origins.items() if old == path]
            if moved and not any(_is_document(project, new) for new in moved):
                yield Weakening("file", f"It was {path}, and is no longer read for markers", moved[0])
            elif not moved and not is_ledger_file(project, path) and (project.root / path).parent.exists():
                yield Weakening("file", "This document is gone, and its mission is not", path)


def _is_document(project: Project, path: str) -> bool:
    mission = project.mission_containing((project.root / path).parent)
    names = Documents(mission, project.settings.documents).names if mission else []
    return any(mission and path == f"{mission.path}/{name}" for name in names)


def let_through(warnings: Iterable[Finding], changed: Changes) -> Iterator[Weakening]:
    """Report warnings that weaken the gate: a rule with no effect, or a new marker with a used anchor."""
    for each in warnings:
        if each.kind is Kind.RULE_WITHOUT_EFFECT:
            yield Weakening("rule", each.detail, each.path, decision_id=each.decision_id_or_ref)
        elif each.kind in (Kind.RESOLVED_MARKER, Kind.REUSED_ANCHOR):
            before = changed.text_at_base(changed.origin_of(each.path)).decode()
            if (each.source_line or "").strip("…") not in before:
                detail = "A new marker has the anchor of another question, or of one that is answered"
                yield Weakening("excuse", detail, each.path, each.line, each.source_line)


def new_excuses(documents: Documents, changed: Changes) -> Iterator[Weakening]:
    """Report lines where the change adds `<!-- decided: ignore -->`, or strikes or comments out a marker."""
    for name, text in documents.texts():
        path = f"{documents.mission.path}/{name}"
        if changed.touch(documents.mission.folder / name) and (
            "<!--" in text or re.search("~~|<s|<del", text)
        ):
            before = changed.text_at_base(changed.origin_of(path)).decode()
            had, excused = Counter(context for _, _, context in _excused_lines(before)), dict[int, str]()
            for number, line, context in _excused_lines(text):
                had[context] -= 1
                excused |= {number: line} if had[context] < 0 else {}
            for number, line in sorted((dict(_silenced_markers(before, text)) | excused).items()):
                yield Weakening("excuse", "A marker or a citation is excused", path, number, line[:500])


def _silenced_markers(before: str, text: str) -> Iterator[tuple[int, str]]:
    """Yield the lines whose marker was live in `before`, and is still written but no longer live."""
    with suppress(TooManyError):
        if were_live := scan(before).markers:
            live = {marker.question for marker in scan(text).markers}
            for marker in (each for each in were_live if each.question not in live):
                if (at := text.find(marker.text.partition("<!--")[0].strip())) >= 0:
                    number = text.count("\n", 0, at)
                    yield number + 1, text.split("\n")[number].strip()


def _excused_lines(text: str) -> Iterator[tuple[int, str, str]]:
    """Yield each ignore comment's line number, line and context. A lone comment's marker may be above it."""
    lines = text.split("\n")
    for found in IGNORE.finditer(text):
        at = text.count("\n", 0, found.start())
        is_alone = IGNORE.match(lines[at].strip()) is not None
        above = next((line for line in reversed(lines[:at]) if line.strip()), "") if is_alone else ""
        yield at + 1, lines[at].strip(), f"{above.strip()} {lines[at].strip()}"
