"""An answer that was typed in a marker's place or on a decision's page, and the command that stores it."""

import re
import shlex
from contextlib import suppress
from functools import cache, cached_property, lru_cache
from pathlib import Path

from msgspec.structs import replace

from decided.core import limits, secrets
from decided.core.findings import Kind
from decided.core.markdown import unformatted
from decided.core.text import one_line, with_lf
from decided.gate.reading import Documents
from decided.gate.replies import Finding, FixAction
from decided.gate.scanner import Scan, TooManyError, scan
from decided.support import git

_PATCH = ("--unified=0", "--no-ext-diff", "--no-textconv", "--no-color")
_MOST_COMMITS = 100
_AROUND_AN_ANSWER = r"<!--[^>]*+>|\A\s*+(?:[-*+>]|\d++[.)])\s"


class TypedAnswers:
    """`head` is the commit of `repository` that is being checked, or None for its work tree."""

    def __init__(self, repository: Path, head: str | None) -> None:
        self._repository, self._head = repository, head
        self._history = cache(self._changes)
        self._texts = lru_cache(1)(lambda documents: dict(documents.texts()))

    def with_command(self, finding: Finding, documents: Documents, scans: dict[str, Scan]) -> Finding:
        """Make the fix of a finding about a waiting question store the answer, if one was typed."""
        decision_id = finding.decision_id_or_ref
        if finding.kind is Kind.LOST_DECISION and finding.fix.startswith("decided resolve"):
            author = next((author for author, _ in self._changes(finding.path, "-1")), "")
            return replace(finding, fix=finding.fix + _credit(author))
        for name, text in (
            self._texts(documents).items() if finding.kind is Kind.DEFERRED_WITHOUT_MARKER else ()
        ):
            path = f"{documents.mission.path}/{name}"
            cited = next((each for each in scans[name].citations if each.anchor == decision_id), None)
            if not cited and path not in self._lately_changed:
                continue
            changes = self._history(path, "-Gdecision_id", f"-{_MOST_COMMITS}")
            changes = [each for each in changes if decision_id in each[1]]
            # With no anchor left, only a commit can tell an answer from a document that is being rewritten.
            found = ((who, _in_place_of_marker(decision_id, it, text)) for who, it in changes if cited or who)
            latest = changes[0][0] if changes else "", None
            author, written = next((each for each in found if each[1] is not None), latest)
            if cited and written is None:
                written = text.split("\n")[cited.line - 1].partition(cited.text)[0].rpartition("-->")[2]
            if written and (answer := _words(written)):
                line = cited.line if cited else text.count("\n", 0, text.find(written)) + 1
                given = shlex.quote(f"--final-answer={answer}")
                return replace(
                    finding,
                    detail="The question still waits, and this line seems to answer it. If it does not, put "
                    f"the marker back: {finding.fix}",
                    path=path,
                    location=f"{name}:L{line}",
                    line=line,
                    source_line=text.split("\n")[line - 1].strip()[:500],
                    fix=f"decided resolve {decision_id} {given}{_credit(author)}",
                    fix_action=FixAction.RUN,
                )
        return finding

    @cached_property
    def _lately_changed(self) -> set[str]:
        """Reading each document's whole history would make a gate with many old findings slow."""
        listing = "log", f"-{_MOST_COMMITS}", "--format=", "--name-only", "--no-renames", "--relative", "-z"
        with suppress(git.GitError), git.offline():
            return set(git.run(self._repository, *listing, self._head or "HEAD", "--").split("\0"))
        return set()

    def _changes(self, path: str, *only: str) -> list[tuple[str, str]]:
        """The author and the patch of a file's changes, newest first. One not yet committed has no author."""
        found, place = [], ("--", f":(literal){path}")
        with suppress(git.GitError), git.offline():
            if not self._head and (patch := git.run(self._repository, "diff", *_PATCH, "HEAD", *place)):
                found.append(("", patch))
            log = "log", "--no-show-signature", "--format=%x00%aN", "--patch", *_PATCH, *only
            for commit in git.run(self._repository, *log, self._head or "HEAD", *place).split("\0")[1:]:
                found.append(commit.partition("\n")[::2])
        return found


def _in_place_of_marker(decision_id: str, patch: str, text: str) -> str | None:
    """What the patch put in the place of this decision's marker, if the text still has those lines."""
    for hunk in (each for each in with_lf(patch).split("\n@@")[1:] if decision_id in each):
        removed, added = ("\n".join(re.findall(rf"(?m)^[{sign}](.*)", hunk)) for sign in "-+")
        with suppress(TooManyError):
            for marker in (each for each in scan(removed).markers if each.anchor == decision_id):
                before, _, after = removed.partition(marker.text)
                written = added[len(before) : len(added) - len(after)]
                lines = before.rpartition("\n")[2] + written + after.partition("\n")[0]
                if added == before + written + after and _unnumbered(lines) in _unnumbered(text):
                    return written
    return None


def _unnumbered(lines: str) -> str:
    """Whole lines without indents, bullets and numbers, which change when a list is edited elsewhere."""
    return re.sub(r"\n[ \t]*+(?:(?:[-*+>]|\d++[.)])[ \t]++)?", "\n", f"\n{lines}\n")


def _words(written: str) -> str:
    answer = " ".join(re.sub(_AROUND_AN_ANSWER, "", written).split())
    is_an_answer = unformatted(answer).strip(".") and not re.search("(?i)needs.clarification", answer)
    return secrets.mask(answer) if is_an_answer else ""


def _credit(author: str) -> str:
    """The options that name who answered. Nothing says who wrote an edit that is not committed."""
    named = shlex.quote(f"--resolved-by={one_line(author, limits.KEY_CHARS)}")
    return f" --by human {named}" if author else ""
