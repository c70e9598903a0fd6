"""The passages about lines, a file or a folder. They come straight from git and the files, with no index."""

import math
import os
import posixpath
import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from itertools import chain, islice, zip_longest
from pathlib import Path
from typing import TypeVar

from decided.core import paths
from decided.core.text import counted, one_line
from decided.passages import commits, files
from decided.passages.files import Text
from decided.passages.prose import reason_in
from decided.passages.quotes import Found, Quote, quoted
from decided.passages.subject import Place
from decided.passages.tracing import Tracer
from decided.recall.replies import PassageBasis
from decided.support import git, git_log
from decided.support.git_log import Commit

_Item = TypeVar("_Item")
_MOST_NAMES, _MOST_WEIGHED, _MOST_LINES_ABOVE = 20, 40, 12
_FOLDER_CHARS = 200_000


class Places:
    """One call's search. It adds to `notes` whatever it could not look at."""

    def __init__(self, root: Path, most: int, notes: list[str]) -> None:
        self._root, self._most, self._notes = root, most, notes
        self._has_commits = git.commit_id(root, "HEAD") is not None
        self._cut_off = git_log.shallow_ends(root)
        if not self._has_commits:
            notes.append("There are no commits here, so only comments and documents are quoted.")

    def quotes(self, places: Sequence[Place]) -> list[Quote]:
        about = map(self._about, places[: self._most])
        unique: dict[Text, Found] = {}
        for found in _in_turns(*about):
            unique.setdefault(found.text, found)
        return quoted(self._root, list(unique.values())[: self._most])

    def _about(self, place: Place) -> list[Found]:
        if git.git_dir(self._root / posixpath.dirname(place.path)) != git.git_dir(self._root):
            self._notes.append(f"'{place.path}' is in another repository, such as a submodule. Ask there.")
            return []
        if place.path != "." and git.ignored(self._root, [place.path]):
            self._notes.append(f"Git ignores '{place.path}', so nothing is quoted from it.")
            return []
        return self._of_lines(place.path, place.lines) if place.lines else self._of_path(place.path)

    def _of_lines(self, path: str, lines: range) -> list[Found]:
        content = files.content_of(self._root, path)
        count = len(content.removesuffix("\n").split("\n")) if content else 0
        if lines.start > count:
            if os.path.lexists(self._root / path):
                has = f"has only {counted(count, 'line')}" if count else "is not a text file of up to 1 MiB"
                self._notes.append(f"'{path}' {has}, so these passages are about all of it.")
            return self._of_path(path)
        lines = range(lines.start, min(lines.stop, count + 1))
        texts = files.texts_in(path, content) if files.quotable(self._root, path) else []
        near = () if files.is_document(path) else _explaining(texts, content.split("\n"), lines)
        # The nearest comment is always shown, and another only if it gives a reason.
        telling = (text for n, text in enumerate(dict.fromkeys(near)) if not n or reason_in(text.text))
        comments = [Found(text, "explains") for text in islice(telling, 2)]
        try:
            wrote, earlier, touched = self._traced(path, content, lines)
        except git.GitError as error:
            self._note_failure(error, f"The lines of '{path}' could not be traced, so commits are the file's")
            return [*comments, *self._commits_of(path)]
        entries = list(islice(self._changelog_entries(wrote[:2]), 1))
        made = [_found(each, "wrote") for each in wrote]
        room = max(1, self._most - len(comments) - len(entries))
        before = (_found(each, "earlier") for each in earlier)
        # Moving or indenting a line can be the point of a commit, and then its message says why.
        moved = (_found(each, "changed") for each in touched if reason_in(commits.message_of(each)) > 0.5)
        return [*made[:room], *comments, *entries, *made[room:], *islice(moved, 1), *before]

    def _traced(self, path: str, content: str, lines: range) -> list[list[Commit]]:
        """The commits that wrote the lines, that wrote earlier forms, and that only touched them."""
        if not self._has_commits:
            return [[], [], []]
        trace = Tracer(self._root).trace(path, content, lines)
        if trace.uncommitted:
            self._notes.append(
                f"Not committed yet: {counted(trace.uncommitted, 'line')} of those in '{path}'."
            )
        if not trace.is_whole:
            self._notes.append(f"Only some of these lines of '{path}' were traced. Ask about fewer.")
        read = commits.by_id(self._root, {*trace.wrote, *trace.earlier, *trace.touched} - self._cut_off)
        return [
            [read[each] for each in ids if each in read]
            for ids in (trace.wrote, trace.earlier, trace.touched)
        ]

    def _changelog_entries(self, wrote: list[Commit]) -> Iterator[Found]:
        numbers = commits.pull_requests(self._root, wrote).values()
        changelogs = list(filter(files.is_changelog, files.quotable(self._root))) if numbers else []
        for number in numbers:
            names_it = re.compile(rf"(?:[#!]|/pull/|/merge_requests/|:pr:`){number}\b").search
            for path in changelogs:
                if names_it(content := files.content_of(self._root, path)):
                    entries = (each for each in files.texts_in(path, content) if names_it(each.text))
                    yield from (Found(each, "changelog", number) for each in entries)

    def _of_path(self, path: str) -> list[Found]:
        changes = self._commits_of(path)
        made = changes[:1] if changes and changes[0].basis == "created" else []
        return [*made, *_in_turns(changes[len(made) :], self._reasons_in(path))]

    def _commits_of(self, path: str) -> list[Found]:
        """The commit that made a path, and then those that give a reason. Small commits say more about it."""
        history, is_whole = self._history(path)
        made = [history.pop()] if history and is_whole else []
        reasons = {each.id: reason_in(commits.message_of(each)) for each in history}
        giving = sorted((each for each in history if reasons[each.id] > 0.5), key=lambda it: -reasons[it.id])
        giving, sizes = giving[:_MOST_WEIGHED], dict[str, int]()
        with suppress(git.GitError):
            ids = [each.id for each in giving]
            read = git_log.read(self._root, "--no-walk", *git_log.WITH_CHANGES, revisions=ids) if ids else ()
            sizes = {each.id: len(each.changes) for each in read}
        giving.sort(key=lambda each: -reasons[each.id] / (3 + sizes.get(each.id, 0)) ** 0.5)
        # The last change to a path that is gone is the one that removed it.
        removed = [] if os.path.lexists(self._root / path) else history[:1]
        return [
            *(_found(each, "created") for each in made if each.id not in self._cut_off),
            *(_found(each, "changed") for each in removed + giving),
        ]

    def _history(self, path: str) -> tuple[list[Commit], bool]:
        """The commits that changed a path under any of its names, newest first, and whether that is all."""
        found: list[Commit] = []
        tip, name = "HEAD", path
        try:
            if self._has_commits and not git.files_at(self._root, tip, path):
                name = git.renamed(self._root, "--cached").get(path, path)
            for _ in range(_MOST_NAMES if self._has_commits else 0):
                count, added = len(found), self._latest_addition(tip, name)
                for commit in git_log.read(self._root, "--no-merges", "--date-order", tip, only=name):
                    found.append(commit)
                    if commit.id == added:  # Older commits are of another file that had this name.
                        break
                if len(found) == count or not found[-1].parents:
                    break
                tip = found[-1].parents[0]
                former = paths.other_names(name, git.renamed(self._root, tip, found[-1].id).items())
                if not former or git.files_at(self._root, found[-1].id, former[0]):
                    break
                name = former[0]
        except git.GitError as error:
            self._note_failure(error, f"The older commits and former names of '{path}' may be missing")
            return found, False
        return found, True

    def _latest_addition(self, tip: str, name: str) -> str | None:
        """The commit that last added a file. None for a folder."""
        if git.stored(self._root, tip, name) is None:
            return None
        added = git_log.read(
            self._root, "--no-merges", "--no-renames", "--diff-filter=A", "-1", "-s", tip, only=name
        )
        return next((each.id for each in list(added)), None)

    def _reasons_in(self, path: str) -> list[Found]:
        """The comments that give a reason. Of a large folder, only the files nearest its top are read."""
        inside = files.quotable(self._root, path)
        own = (
            each for each in inside if each == path or "readme" in each.lower() or not files.is_document(each)
        )
        texts, room = list[Text](), _FOLDER_CHARS
        for each in sorted(
            own, key=lambda each: (each.count("/"), files.is_test(each), each.startswith("."))
        ):
            if room > 0:
                room -= len(content := files.content_of(self._root, each))
                texts += files.texts_in(each, content)
        giving = (each for each in texts if reason_in(each.text) > 0.5)
        ranked = sorted(giving, key=lambda each: (-reason_in(each.text), -min(len(each.text), 300)))
        return [Found(each, "explains") for each in ranked]

    def _note_failure(self, error: git.GitError, outcome: str) -> None:
        partial = (
            "this is a partial clone, and nothing is fetched. `git fetch --refetch --no-filter` gets the rest"
        )
        cause = partial if git_log.is_partial(self._root) else one_line(str(error), 200)
        self._notes.append(f"{outcome}: {cause}.")


def _found(commit: Commit, basis: PassageBasis) -> Found:
    return Found(Text("commit", commit.id, commits.message_of(commit)), basis)


def _in_turns(*lists: Iterable[_Item]) -> Iterator[_Item]:
    return filter(None, chain.from_iterable(zip_longest(*lists)))


def _explaining(comments: list[Text], code: list[str], lines: range) -> Iterator[Text]:
    """Yield the comments in these lines, the one above their run of code, then those of enclosing blocks."""
    within = (each for each in comments if each.line < lines.stop and each.last_line >= lines.start)
    yield from sorted(within, key=lambda each: -reason_in(each.text))
    indents = {n: len(line) - len(line.lstrip()) for n, line in enumerate(code, 1) if line.strip()}
    alone = [each for each in comments if not re.match(r"\s*\w.*(?:#|//)", code[each.line - 1])]
    ending = {each.last_line: each for each in alone}
    # By the line that opens a block, the docstring or the comment that comes first in it.
    leading = {
        it.line - 1: it for it in alone if indents.get(it.line, 0) > indents.get(it.line - 1, math.inf)
    }
    if lines.start in leading:
        yield leading[lines.start]
    level, reach = indents.get(lines.start, 0), _MOST_LINES_ABOVE
    for n in range(lines.start - 1, 0, -1):
        reach = reach - 1 if n in indents else 0
        if n in ending and reach > 0 and indents.get(ending[n].line, 0) <= level:
            yield ending[n]
            reach = 0
        elif indents.get(n) == level == 0:  # At the top level, a comment is about the next statement only.
            reach = reach if code[n - 1].startswith(("@", "#[")) else 0
        elif indents.get(n, level) < level:  # This line opens a block around the lines.
            level, reach = indents[n], 4
            if n in leading:
                yield leading[n]
