"""What `why` was asked about: places in the repository, or a question in words."""

import os
import posixpath
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from difflib import get_close_matches
from pathlib import Path
from typing import NamedTuple

from decided.core import inputs, paths
from decided.core.arguments import StrPath
from decided.core.errors import invalid
from decided.core.text import one_line
from decided.support.root import root_relative, typed_path_from_root
from decided.support.work_tree import listing

_WITH_LINES = re.compile(r"(.+?)((?::L?|#L)(\d{1,9})(?:[-,]L?(\d{1,9}))?(?::.*)?)")
"""Compilers add a column, `grep` adds the line's text, and a host's link has `#L`."""
_EXTENSION = r"\.[A-Za-z]\w*(?::[\d:-]+)?"
_WRITTEN_AS_A_PATH = re.compile(rf"[^\s/\\]*[/\\*](?:\S*|.*{_EXTENSION})|\S*{_EXTENSION}|[^\s:]+:\d[\d:-]*")
_MOST_WORDS = 100


class Place(NamedTuple):
    """A file or folder, and the numbers of the lines that were asked about, if any."""

    path: str
    lines: range | None = None


def arguments_in(given: StrPath | Iterable[StrPath]) -> Sequence[StrPath]:
    listed = [given] if isinstance(given, str | os.PathLike) else inputs.items("path", given)
    if not listed:
        raise invalid("path", "Name a file or a folder, or ask a question.")
    return [each if isinstance(each, os.PathLike) else inputs.text("path", each) for each in listed]


def lines_named_in(root: Path, question: str, folder: Callable[[str], str] = str) -> list[str]:
    """The words that name lines of a file, as in `why is a.py:12 so?`. `folder` roots a path."""
    named = (_WITH_LINES.fullmatch(word.strip("?.,()`'\"")) for word in question.split()[:_MOST_WORDS])
    rooted = ((folder(found[1]), found[2]) for found in named if found)
    return [path + lines for path, lines in rooted if os.path.isfile(root / path)]


def question_in(root: Path, arguments: Sequence[StrPath]) -> str | None:
    """Join the arguments into a question, unless each is a path or at least half are written as paths."""
    texts = [each for each in arguments if isinstance(each, str)]
    if len(texts) < len(arguments):
        return None
    exists = [os.path.lexists(root / _split(root, each)[0]) for each in texts]
    written = [_WRITTEN_AS_A_PATH.fullmatch(each) is not None for each in texts]
    are_paths = all(map(max, exists, written)) or 2 * sum(written) >= len(texts)
    return None if all(exists) or (are_paths and not texts[-1].endswith("?")) else " ".join(texts)


def from_working_folder(root: Path, typed: Sequence[str]) -> Sequence[str]:
    """Make the paths that were typed in a shell start at the root. A question stays as it is."""
    rooted = []
    for each in arguments_in(typed):
        path, lines = _split(root, os.fspath(each))
        rooted.append(typed_path_from_root(root, path) + (lines[2] if lines else ""))
    all_exist = all(os.path.lexists(root / _split(root, each)[0]) for each in rooted)
    if all_exist or (question := question_in(root, typed)) is None:
        return rooted
    return lines_named_in(root, question, lambda path: typed_path_from_root(root, path)) or typed


def places_in(root: Path, arguments: Sequence[StrPath]) -> Iterator[Place]:
    for each in arguments:
        path, found = _split(root, each) if isinstance(each, str) else (each, None)
        lines = range(int(found[3]), int(found[4] or found[3]) + 1) if found else None
        if lines is not None and not (lines and lines.start):
            way_out = "Lines count from 1, as in a.py:12 or a.py:12-20."
            raise invalid("path", f"'{one_line(os.fspath(each), 200)}' names no line. {way_out}")
        yield Place(root_relative(root, path), lines)


def about_missing(root: Path, wanted: Iterable[str]) -> Iterator[str]:
    """Yield a note for each path that does not exist, with the nearest one that does."""
    missing = [path for path in wanted if "*" not in path and not os.path.lexists(root / path)]
    files = listing(root).all() if missing else []
    real = {*files, *(folder for path in files for folder in paths.folders_above(path))}
    for path in missing:
        if path in real:
            yield f"'{path}' is known to git, but is not in the work tree."
        elif nearest := _nearest(path, real):
            yield f"'{path}' does not exist. The nearest path is '{one_line(nearest)}'."
        else:
            yield f"'{path}' does not exist. To ask it as a question, end it with a question mark."


def _split(root: Path, argument: str) -> tuple[str, re.Match[str] | None]:
    """Split the lines off a path, unless a file has that whole name."""
    found = None if os.path.lexists(root / argument) else _WITH_LINES.fullmatch(argument)
    return (found[1], found) if found else (argument, None)


def _nearest(path: str, real: set[str]) -> str | None:
    """The most similar path among those with a similar last part, or else the nearest folder above."""
    names = {each: posixpath.basename(each).casefold() for each in real}
    alike = get_close_matches(posixpath.basename(path).casefold(), set(names.values()), 3, 0.8)
    candidates = [each for each, name in names.items() if name in alike]
    above = [folder for folder in reversed(paths.folders_above(path)) if folder in real]
    return next(iter(get_close_matches(path, candidates, 1, 0) or above), None)
