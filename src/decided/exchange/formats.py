"""The formats that `export` writes, in one table."""

import csv
import io
import json
import re
from collections.abc import Callable, Mapping
from itertools import groupby
from pathlib import Path
from typing import NamedTuple

import msgspec

from decided.core.decision import Decision
from decided.core.ledger import Ledger
from decided.core.markdown import code, item, prose
from decided.core.text import one_line, printable, with_lf
from decided.exchange import madr
from decided.ledger.mission import Mission
from decided.ledger.project import Project

_COLUMNS = (
    "decision_id",
    "mission_slug",
    "origin_flow",
    "status",
    "question",
    "options",
    "final_answer",
    "rationale",
    "created_at",
    "resolved_at",
    "resolved_by",
    "decided_by",
    "files",
    "tags",
    "due",
    "supersedes",
    "superseded_by",
    "owner",
    "state",
)


class Exported(NamedTuple):
    """What is being exported. `decisions` are the ones that pass the filters, oldest first."""

    project: Project
    ledgers: dict[Mission, Ledger]
    decisions: list[Decision]


FolderWriter = Callable[[Path, Exported], Mapping[Path, bytes | None]]
"""Gives the contents of each file in a folder. None removes a file."""


class FileFormat(NamedTuple):
    """A format that is one file."""

    render: Callable[[list[Decision]], str]
    start: str
    """A pattern that matches the start of such a file, so that a later export may replace it."""
    encoding: str = "utf-8"


class FolderFormat(NamedTuple):
    """A format that is one file for each decision."""

    render: FolderWriter | None
    """None for the static site, whose writer the caller gives."""
    example_folder: str
    start: str | None = None


def _as_madr(folder: Path, exported: Exported) -> dict[Path, bytes]:
    replaces = {
        each: ledger.replaced(each) + ledger.linked_from(each)
        for ledger in exported.ledgers.values()
        for each in ledger
    }
    return madr.madr_files(folder, exported.decisions, replaces)


def _as_json(decisions: list[Decision]) -> str:
    return (
        json.dumps({"count": len(decisions), "decisions": msgspec.to_builtins(decisions)}, sort_keys=True)
        + "\n"
    )


def _as_csv(decisions: list[Decision]) -> str:
    stream = io.StringIO()
    writer = csv.writer(stream, quoting=csv.QUOTE_ALL, lineterminator="\n")
    writer.writerows([_COLUMNS, *([_cell(getattr(d, column)) for column in _COLUMNS] for d in decisions)])
    return stream.getvalue()


def _cell(value: str | list[str] | None) -> str:
    """A value as a cell. A spreadsheet would run text that starts like a formula, so that gets a `'`."""
    text = printable(with_lf("; ".join(value) if isinstance(value, list) else value or ""))
    return f"'{text}" if re.match(r"[\t\n]|\s*[-=+@\uff1d\uff0b\uff0d\uff20]", text) else text


def _as_markdown(decisions: list[Decision]) -> str:
    parts = ["# Decisions"]
    for slug, group in groupby(sorted(decisions, key=lambda d: d.mission_slug), key=lambda d: d.mission_slug):
        parts.append(f"## {code(slug)}")
        for d in group:
            replaced = d.superseded_by and not d.withdrawn
            state = f"superseded by {code(d.superseded_by or '')}" if replaced else d.state
            facts = {
                "Options": "; ".join(d.options) if len(d.options) > 1 else None,
                "Answer": d.final_answer,
                "Rival answers": "; ".join(rival.final_answer or rival.status for rival in d.rivals),
                "Rationale": d.rationale,
                "Owner": d.owner,
                "Due": None if d.status.final else d.due,
                "Supersedes": d.supersedes,
                "Files": ", ".join(map(code, d.files)),
                "Tags": ", ".join(d.tags),
            }
            lines = [f"- {code(d.decision_id)}, {d.created_at[:10]}, {state}"]
            lines += [item(f"**{label}:** {value}") for label, value in facts.items() if value]
            parts += [f"### {prose(one_line(d.title))}", "\n".join(lines)]
    return "\n\n".join(parts) + "\n"


FORMATS: dict[str, FileFormat | FolderFormat] = {
    "madr": FolderFormat(_as_madr, "docs/decisions", r'---\n(.*\n){0,10}decided:\n  id: "'),
    "markdown": FileFormat(
        _as_markdown, r"# Decisions\n(\Z|\n## `.*\n\n### .*\n\n- `[\w-]+`, \d{4}-\d\d-\d\d, )"
    ),
    "json": FileFormat(_as_json, r'\{"count": \d+, "decisions": \[(\]\}\n\Z|\{"created_at": )'),
    # Excel takes a CSV file for UTF-8 only if it has a BOM.
    "csv": FileFormat(_as_csv, '"decision_id","mission_slug","origin_flow","status","question"', "utf-8-sig"),
    "html": FolderFormat(None, "site"),
}


def is_export(head: bytes) -> bool:
    """Whether a file that starts with these bytes, with LF line ends, is in one of the formats."""
    return any(re.match(each.start.encode(), head) for each in FORMATS.values() if each.start)
