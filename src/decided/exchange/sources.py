"""Opening the files that `import` is given."""

import os
from datetime import UTC, datetime
from functools import cache
from pathlib import Path

from decided.catalogue import locations, opening, registry
from decided.catalogue.written import ImportProblem, WrittenDecision, parse_time
from decided.core.errors import invalid
from decided.core.text import one_line
from decided.support import git

_KINDS = ", or ".join(reader.description for reader in registry.READERS)


def read(source: Path) -> tuple[list[WrittenDecision], list[ImportProblem]]:
    """The decisions at a path. One with no time of its own gets its file's first commit or last change."""
    if not source.exists():
        raise invalid("path", f"There is no {one_line(str(source))}. Give {_KINDS}.")
    paths = locations.files_under(source, registry.NAME_ENDINGS) if source.is_dir() else [source]
    opened, problems = [], []
    for path in paths:
        try:
            opened.append(opening.opened(path, was_named=path == source))
        except ValueError as error:
            problems.append(ImportProblem(path.as_posix(), 1, f"Not imported: {error}."))
    found = list(registry.read(opened))
    items = [each for each in found if isinstance(each, WrittenDecision)]
    problems += [each for each in found if isinstance(each, ImportProblem)]
    if not items:
        first = f" {problems[0].path}, line {problems[0].line}: {problems[0].detail}" if problems else ""
        raise invalid("path", f"Found no decision in {one_line(str(source))}. Give {_KINDS}.{first}")
    file_time = cache(_file_time)
    for item in items:
        item.at = item.at or file_time(item.path)
    return items, problems


def _file_time(name: str) -> datetime:
    committed = parse_time(git.first_committed(Path(name).absolute()) or "")
    return committed or datetime.fromtimestamp(os.path.getmtime(name), UTC)
