"""Opening the files that `import` is given."""

import os
from collections.abc import Iterator
from datetime import UTC, datetime
from functools import cache
from pathlib import Path

from decided.core import limits
from decided.core.errors import DecisionError, invalid
from decided.core.text import one_line, with_plain_spaces
from decided.documents import registry
from decided.documents.reader import SourceFile
from decided.documents.written import ImportProblem, WrittenDecision, parse_time
from decided.ledger.mission import DECISIONS, INDEX
from decided.system import files, git
from decided.system.text import decode

_KINDS = ", or ".join(reader.description for reader in registry.READERS)
_ENDINGS = tuple(ending for reader in registry.READERS for ending in reader.name_endings)


def read(source: Path) -> tuple[list[WrittenDecision], list[ImportProblem]]:
    """The decisions at a path. One with no time of its own gets its file's first commit or last change."""
    if not source.exists():
        raise invalid("path", f"There is no {one_line(str(source))}. Give {_KINDS}.")
    problems: list[ImportProblem] = []
    found = list(registry.read(_opened(source, problems)))
    items = [each for each in found if isinstance(each, WrittenDecision)]
    problems += [each for each in found if isinstance(each, ImportProblem)]
    if not items:
        first = f" {problems[0].path}, line {problems[0].line}: {problems[0].detail}" if problems else ""
        raise invalid("path", f"Found no decision in {one_line(str(source))}. Give {_KINDS}.{first}")
    file_time = cache(_file_time)
    for item in items:
        item.at = item.at or file_time(item.path)
    return items, problems


def _opened(source: Path, problems: list[ImportProblem]) -> Iterator[SourceFile]:
    """The files in or at `source`. One that cannot be read is added to `problems`."""
    for path in _files(source):
        was_named = path == source
        try:
            data = files.read(path.parent, path.resolve() if was_named else path, limits.DOCUMENT_BYTES)
            text = with_plain_spaces(decode(data or b""))
        except (DecisionError, ValueError) as error:
            cause = error.details["cause"] if isinstance(error, DecisionError) else "it is not text"
            problems.append(ImportProblem(path.as_posix(), 1, f"Not imported: {cause}."))
            continue
        yield SourceFile(
            path.as_posix(),
            text,
            folder_name=path.absolute().parent.name,
            was_named=was_named,
            is_beside_a_spec=(path.parent / "spec.md").exists(),
        )


def _files(source: Path) -> Iterator[Path]:
    if not source.is_dir():
        yield source
    for folder, folders, names in os.walk(source):
        folders[:] = sorted(name for name in folders if not name.startswith(".") and name != "node_modules")
        if not (Path(folder).name == DECISIONS and INDEX in names):  # That is a ledger.
            wanted = (name for name in names if name.lower().endswith(_ENDINGS))
            yield from (Path(folder, name) for name in sorted(wanted) if name.isprintable())


def _file_time(name: str) -> datetime:
    committed = parse_time(git.first_committed(Path(name).absolute()) or "")
    return committed or datetime.fromtimestamp(os.path.getmtime(name), UTC)
