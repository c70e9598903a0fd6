"""Recognising what a path holds, and reading it."""

import os
from collections.abc import Iterator
from datetime import UTC, datetime
from functools import cache
from pathlib import Path

from decided.core import limits
from decided.core.errors import DecisionError, invalid
from decided.core.text import one_line, with_plain_spaces
from decided.documents import adr, clarifications, decision_log
from decided.documents.written import ImportProblem, WrittenDecision, number_in, parse_time
from decided.ledger.mission import DECISIONS, INDEX
from decided.system import files, git
from decided.system.text import decode

_KINDS = (
    "agent-decision-log's decisions.txt, an ADR or a folder of them, or a spec with a Clarifications section"
)


def read(source: Path) -> tuple[list[WrittenDecision], list[ImportProblem]]:
    """Every item has a time: its own, else its file's first commit, else its file's last change."""
    if not source.exists():
        raise invalid("path", f"There is no {one_line(str(source))}. Give {_KINDS}.")
    found = list(_read(source))
    items, problems = (
        [f for f in found if isinstance(f, WrittenDecision)],
        [f for f in found if isinstance(f, ImportProblem)],
    )
    if not items:
        first = f" {problems[0].path}, line {problems[0].line}: {problems[0].detail}" if problems else ""
        raise invalid("path", f"Found no decision in {one_line(str(source))}. Give {_KINDS}.{first}")
    file_time = cache(_file_time)
    for item in items:
        item.at = item.at or file_time(item.path)
    return items, problems


def _read(source: Path) -> Iterator[WrittenDecision | ImportProblem]:
    records: dict[str, str] = {}
    for path in _files(source):
        name = path.as_posix()
        try:
            text = decode(
                files.read(path.parent, path.resolve() if path == source else path, limits.DOCUMENT_BYTES)
                or b""
            )
        except (DecisionError, ValueError) as error:
            cause = error.details["cause"] if isinstance(error, DecisionError) else "it is not text"
            yield ImportProblem(name, 1, f"Not imported: {cause}.")
            continue
        text = with_plain_spaces(text)
        markdown = path.suffix.lower() in (".md", ".markdown")
        if decision_log.recognises(text) and (not markdown or path == source):
            yield from decision_log.read(name, text)
        elif (path == source or path.name.lower() == "spec.md") and clarifications.recognises(text):
            yield from clarifications.read(name, text, path.absolute().parent.name)
        elif markdown and not (path.parent / "spec.md").exists():
            records[name] = text
        elif not markdown and number_in(path.stem):
            yield ImportProblem(name, 1, "Not imported: only records in Markdown can be read.")
    yield from adr.read(records)


def _files(source: Path) -> Iterator[Path]:
    if not source.is_dir():
        yield source
    for folder, folders, names in os.walk(source):
        folders[:] = sorted(name for name in folders if not name.startswith(".") and name != "node_modules")
        if not (Path(folder).name == DECISIONS and INDEX in names):  # That is a ledger.
            wanted = (
                name
                for name in names
                if name.lower().endswith((".md", ".markdown", ".adoc", ".rst", "decisions.txt"))
            )
            yield from (Path(folder, name) for name in sorted(wanted) if name.isprintable())


def _file_time(name: str) -> datetime:
    committed = parse_time(git.first_committed(Path(name).absolute()) or "")
    return committed or datetime.fromtimestamp(os.path.getmtime(name), UTC)
