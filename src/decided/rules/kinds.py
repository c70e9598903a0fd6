"""How each kind of rule is checked. A check is shown one file at a time, and says which rules it breaks."""

import os
import re
from abc import ABC, abstractmethod
from collections.abc import Collection, Iterable, Iterator
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from decided.core import paths
from decided.core.errors import DecisionError, invalid
from decided.core.rules import Rule
from decided.core.text import one_line
from decided.rules import line_search
from decided.rules.line_search import LineSearch
from decided.rules.trees import File, WorkTree
from decided.support.root import root_relative

EXCUSE = "decided: ignore"


class Breach(NamedTuple):
    """How a file breaks the rule `text`. `how` ends a sentence that states the rule."""

    text: str
    how: str
    line: int | None = None
    source_line: str | None = None


class Check(ABC):
    """Checks all the rules of one kind. `texts` are those rules, and none of them has a `fault`."""

    remedy: str
    """What to do about a breach. It may hold `{id}`, and `{rule}` or `{exclusion}` as quoted options."""
    needs_files = False
    """Whether a rule that reaches no file is worth a warning, even if its files may be yet to come."""
    needs_its_path = False
    """Whether the rule's path is one file, which is checked even if it is missing or excluded."""

    def __init__(self, texts: Collection[str]) -> None:
        self._texts = texts

    @staticmethod
    @abstractmethod
    def fault(text: str) -> str | None:
        """Say why this rule cannot be checked at all. The words follow the name of its argument."""

    @staticmethod
    def can_match(text: str) -> bool:
        return True

    @abstractmethod
    def breaches(self, file: File, texts: Collection[str]) -> Iterator[Breach]:
        """Yield how the file breaks these rules."""


class _PatternCheck(Check):
    @staticmethod
    def can_match(text: str) -> bool:
        return line_search.can_match(text)

    @staticmethod
    def fault(text: str) -> str | None:
        try:
            LineSearch([text])
        except ValueError as error:
            advice = "Escape what is meant literally. Look-arounds and back-references are not supported"
            return f"is not a regular expression that RE2 takes: {str(error)[:200]}. {advice}"
        return None

    @cached_property
    def _search(self) -> LineSearch:
        return LineSearch(self._texts)


class _Forbid(_PatternCheck):
    remedy = f"Change the line, excuse it with the comment `{EXCUSE}`, or supersede {{id}}."

    def breaches(self, file: File, texts: Collection[str]) -> Iterator[Breach]:
        for match in self._search.in_text(file.text or b""):
            yield from (
                Breach(each, " here", match.number, match.line) for each in match.patterns if each in texts
            )


class _Require(_PatternCheck):
    remedy = "Add such a line, leave the file out with `decided amend {id} {exclusion}`, or supersede {id}."
    needs_files = True

    def breaches(self, file: File, texts: Collection[str]) -> Iterator[Breach]:
        for text in texts:
            if file.text is not None and not self._search.is_in(file.text, text):
                yield Breach(text, ", and no line of this file matches")


class _ForbidPath(Check):
    remedy = "Remove the file, leave it out with `decided amend {id} {exclusion}`, or supersede {id}."

    @staticmethod
    def fault(text: str) -> str | None:
        if text.startswith("!"):
            return "cannot start with '!'. To allow some files, give '!GLOB' as one of the decision's files"
        if not text.isprintable() or text.startswith("/") or ".." in text.split("/") or not paths.plain(text):
            return "is not a path inside the repository"
        return None

    def breaches(self, file: File, texts: Collection[str]) -> Iterator[Breach]:
        return (Breach(text, "") for text in texts if file.exists)


class _CheckedBy(Check):
    remedy = "Restore the check, or name its new place with `decided amend {id} {rule} --checked-by NEW`."
    needs_its_path = True

    @staticmethod
    def fault(text: str) -> str | None:
        path, *names = text.split("::")
        if not all(name.strip() for name in names):
            return "has no name after '::'"
        return _ForbidPath.fault(f"./{path}" if path.startswith("!") else path)

    def breaches(self, file: File, texts: Collection[str]) -> Iterator[Breach]:
        content = (file.text or b"").decode(errors="replace")
        for text in texts:
            if paths.plain(text.partition("::")[0]) != paths.plain(file.path):
                continue  # The file is only in the folder that this rule names.
            if not content.strip():
                yield Breach(text, ", and there is no text file at that path, or it is empty")
            elif not all(
                re.search(rf"(?<![\w-]){re.escape(name)}(?![\w-])", content) for name in text.split("::")[1:]
            ):
                yield Breach(text, ", and this file does not have that name")


CHECKS: dict[str, type[Check]] = {
    "forbid": _Forbid,
    "require": _Require,
    "forbid_path": _ForbidPath,
    "checked_by": _CheckedBy,
}


def usable(root: Path, rule: Rule) -> Rule:
    """A rule that was given or imported, as it is stored. Raises if it could not be checked."""
    kind, text = rule
    if rule.path:
        try:
            path = root_relative(root, rule.path)
        except DecisionError as error:
            raise invalid(kind, error.message) from None
        text = path + text.removeprefix(rule.path)
        is_many = rule.path.endswith("/") or os.path.isdir(root / path) or re.search(r"[*?]|\{.*,", path)
        if CHECKS[kind].needs_its_path and is_many and not os.path.isfile(root / path):
            cause = f"{kind} takes one file, and '{one_line(rule.path, 200)}' is a folder or a glob"
            raise invalid(kind, f"{cause}. Name each test or rule by itself, as PATH or PATH::NAME.")
    if fault := CHECKS[kind].fault(text):
        raise invalid(kind, f"{kind} {one_line(fault)}.")
    if not CHECKS[kind].can_match(text):
        raise invalid(
            kind,
            f"{kind} can never match, since a match lies within one line: {one_line(text, 200)}. Give a "
            "pattern for one line, with a backslash before any $ or ^ that is meant literally.",
        )
    return Rule(kind, text)


def missing_checks(root: Path, rules: Iterable[Rule]) -> list[str]:
    """A warning for each of these rules that links a check whose file or name is not in the work tree."""
    if not (texts := [rule.text for rule in rules if rule.kind == "checked_by"]):
        return []
    files = WorkTree(root).read({text.partition("::")[0]: None for text in texts})
    return [
        f"The check {one_line(breach.text, 200)} is missing: {breach.how.removeprefix(', and ')}. "
        "The gate fails until it is there."
        for file in files
        if isinstance(file, File)
        for breach in _CheckedBy(texts).breaches(file, texts)
    ]
