"""What a change does to the gate itself: to its settings, to its CI job, and with excuses in documents."""

import re
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from decided.core import limits
from decided.core.errors import DecisionError
from decided.core.findings import Kind
from decided.gate.changes import Changes
from decided.gate.reading import Documents
from decided.gate.replies import Weakening
from decided.gate.scanner import IGNORE
from decided.settings import SETTINGS_FILE, Settings
from decided.system import git
from decided.system.work_tree import TextReader, as_text

_CI_FILE = r"\.github/workflows/[^/]+|\.gitlab-ci\.yml|\.pre-commit-config\.yaml"
_RUNS_THE_GATE = r"decided[ -]verify|/decided@"


def relaxed_settings(then: Settings, now: Settings) -> Iterator[Weakening]:
    """What `then` checks and `now` does not, or weighs more lightly."""
    for kind in Kind:
        was, severity = then.severity_of(kind), now.severity_of(kind)
        if severity.weight < was.weight:
            yield Weakening("setting", f"The severity of {kind} goes from {was} to {severity}", SETTINGS_FILE)
    for key in ("mission_folders", "documents"):
        if gone := [each for each in getattr(then, key) if each not in getattr(now, key)]:
            yield Weakening("setting", f"The setting {key} no longer has {', '.join(gone)}", SETTINGS_FILE)


def changed_jobs(changed: Changes) -> Iterator[Weakening]:
    """The files that ran the gate at the base, and whose part in that has changed."""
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
    """In a commit, or with None in the work tree."""
    with suppress(DecisionError):
        if commit is None:
            return TextReader(top.resolve(), limits.DOCUMENT_BYTES).read(path).decode()
        return as_text(git.stored(top, commit, path) or b"").decode()
    return ""


def _job_in(path: str, text: str) -> str:
    """A whole workflow. Of another file, the jobs or the hooks' repositories that mention us."""
    if path.startswith(".github/"):
        return text
    return "".join(
        part for part in re.split(r"(?m)^(?=\S| *- repo:)", text) if re.search(_RUNS_THE_GATE, part)
    )


def new_excuses(documents: Documents, changed: Changes) -> Iterator[Weakening]:
    """The lines of a mission's documents on which the change puts `<!-- decided: ignore -->`."""
    for name, text in documents.texts():
        path = f"{documents.mission.path}/{name}"
        if (excused := list(_excused_lines(text))) and changed.touch(documents.mission.folder / name):
            before = changed.text_at_base(changed.origin_of(path)).decode()
            had = Counter(context for _, _, context in _excused_lines(before))
            for number, line, context in excused:
                had[context] -= 1
                if had[context] < 0:
                    yield Weakening("excuse", "A marker or a citation is excused", path, number, line[:500])


def _excused_lines(text: str) -> Iterator[tuple[int, str, str]]:
    """Each one's number and text, and that with the line above, where its marker may be."""
    lines = text.split("\n")
    for found in IGNORE.finditer(text):
        at = text.count("\n", 0, found.start())
        is_alone = IGNORE.match(lines[at].strip()) is not None
        above = next((line for line in reversed(lines[:at]) if line.strip()), "") if is_alone else ""
        yield at + 1, lines[at].strip(), f"{above.strip()} {lines[at].strip()}"
