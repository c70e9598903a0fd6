"""`export`: the ledger in forms that other tools read."""

import csv
import io
import json
import re
from enum import StrEnum
from itertools import groupby
from pathlib import Path

import msgspec

from decided.core import inputs
from decided.core.errors import invalid
from decided.core.markdown import code, item, prose
from decided.core.replies import Decision
from decided.core.reports import ExportReply
from decided.core.text import one_line, printable, slugify, with_lf
from decided.ledger import atomic
from decided.ledger.project import Project
from decided.ledger.root import StrPath
from decided.ledger.store import Store
from decided.recall.exchange import madr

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
)


class Format(StrEnum):
    MADR = "madr"
    MARKDOWN = "markdown"
    JSON = "json"
    CSV = "csv"


def export(
    root: StrPath | None, format: str, mission: str | None = None, *, out: StrPath | None = None
) -> ExportReply:
    """Export one mission or all, oldest first. `out` is a file, or for `madr` the folder that it needs."""
    chosen, project = inputs.choice("format", format, Format), Project(root)
    decisions: list[Decision] = []
    replaces: dict[str, list[str]] = {}
    for ledger in (Store(each).ledger for each in project.missions(mission)):
        decisions += map(ledger.decision, ledger)
        replaces |= {decision_id: ledger.replaced(decision_id) for decision_id in ledger}
    decisions.sort(key=lambda decision: (decision.created_at, decision.decision_id))
    if chosen is Format.MADR:
        if out is None:
            raise invalid("out", "MADR is one file for each decision. Name a folder: --out docs/decisions")
        contents = _madr_files(Path(out), decisions, replaces)
    else:
        text = {Format.MARKDOWN: _markdown, Format.JSON: _json, Format.CSV: _csv}[chosen](decisions)
        if out is None:
            return ExportReply(len(decisions), [], text)
        # Excel takes a CSV file for UTF-8 only if it has a BOM.
        contents = {Path(out): text.encode("utf-8-sig" if chosen is Format.CSV else "utf-8")}
    for path, data in contents.items():
        try:
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(data)
        except OSError as error:
            raise atomic.write_failed(project.root, path, error) from None
    return ExportReply(len(decisions), [path.as_posix() for path in contents], None)


def _madr_files(folder: Path, decisions: list[Decision], replaces: dict[str, list[str]]) -> dict[Path, bytes]:
    """A decision that was exported here before keeps its file. No other file is ever replaced."""
    present = sorted(folder.glob("*.md"))
    names = {decision_id: path.name for path in present if (decision_id := _exported_id(path))}
    number = max(
        (int(found[0]) for path in present if (found := re.match(r"\d{1,6}(?=-)", path.name))), default=0
    )
    for decision in decisions:
        if decision.decision_id not in names:
            number += 1
            names[decision.decision_id] = (
                f"{number:04}-{slugify(decision.question)[:50].strip('-') or 'decision'}.md"
            )
    return {
        folder / names[d.decision_id]: madr.render(d, replaces[d.decision_id], names).encode()
        for d in decisions
    }


def _exported_id(path: Path) -> str | None:
    if path.is_symlink() or not path.is_file():
        return None
    with path.open("rb") as file:
        found = re.search(rb'(?m)^decided:\r?\n  id: "([\w-]+)"', file.read(500))
    return found[1].decode() if found else None


def _json(decisions: list[Decision]) -> str:
    return (
        json.dumps({"count": len(decisions), "decisions": msgspec.to_builtins(decisions)}, sort_keys=True)
        + "\n"
    )


def _csv(decisions: list[Decision]) -> str:
    stream = io.StringIO()
    writer = csv.writer(stream, quoting=csv.QUOTE_ALL, lineterminator="\n")
    writer.writerows([_COLUMNS, *([_cell(getattr(d, column)) for column in _COLUMNS] for d in decisions)])
    return stream.getvalue()


def _cell(value: str | list[str] | None) -> str:
    """To a spreadsheet, one of these signs starts a formula, and `'` starts text."""
    text = printable(with_lf("; ".join(value) if isinstance(value, list) else value or ""))
    return f"'{text}" if re.match(r"[\t\n]|\s*[-=+@\uff1d\uff0b\uff0d\uff20]", text) else text


def _markdown(decisions: list[Decision]) -> str:
    parts = ["# Decisions"]
    for slug, group in groupby(sorted(decisions, key=lambda d: d.mission_slug), key=lambda d: d.mission_slug):
        parts.append(f"## {code(slug)}")
        for d in group:
            state = f"superseded by {code(d.superseded_by)}" if d.superseded_by else d.status
            facts = {
                "Options": "; ".join(d.options) if len(d.options) > 1 else None,
                "Answer": d.final_answer,
                "Rival answers": "; ".join(rival.final_answer or rival.status for rival in d.rivals),
                "Rationale": d.rationale,
                "Supersedes": d.supersedes,
                "Files": ", ".join(map(code, d.files)),
                "Tags": ", ".join(d.tags),
            }
            lines = [f"- {code(d.decision_id)}, {d.created_at[:10]}, {state}"]
            lines += [item(f"**{label}:** {value}") for label, value in facts.items() if value]
            parts += [f"### {prose(one_line(d.question))}", "\n".join(lines)]
    return "\n\n".join(parts) + "\n"
