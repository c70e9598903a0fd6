"""Decisions in the forms that other tools read: MADR, Markdown, JSON and CSV."""

import csv
import io
import json
import re
from itertools import groupby
from pathlib import Path

import msgspec

from decided.core.decision import Decision
from decided.core.markdown import code, item, prose
from decided.core.text import one_line, printable, slugify, with_lf
from decided.documents import madr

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


def madr_files(folder: Path, decisions: list[Decision], replaces: dict[str, list[str]]) -> dict[Path, bytes]:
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


def is_export(head: bytes) -> bool:
    """Whether a file that starts with these bytes, with LF line ends, is in one of the forms below."""
    starts = (
        re.escape(as_csv([]).partition(',"options"')[0]),
        r'\{"count": \d+, "decisions": \[(\]\}\n\Z|\{"created_at": )',
        r"# Decisions\n(\Z|\n## `.*\n\n### .*\n\n- `[\w-]+`, \d{4}-\d\d-\d\d, )",
        r'---\n(.*\n){0,10}decided:\n  id: "',
    )
    return any(re.match(start.encode(), head) for start in starts)


def _exported_id(path: Path) -> str | None:
    if path.is_symlink() or not path.is_file():
        return None
    with path.open("rb") as file:
        found = re.search(rb'(?m)^decided:\r?\n  id: "([\w-]+)"', file.read(500))
    return found[1].decode() if found else None


def as_json(decisions: list[Decision]) -> str:
    return (
        json.dumps({"count": len(decisions), "decisions": msgspec.to_builtins(decisions)}, sort_keys=True)
        + "\n"
    )


def as_csv(decisions: list[Decision]) -> str:
    stream = io.StringIO()
    writer = csv.writer(stream, quoting=csv.QUOTE_ALL, lineterminator="\n")
    writer.writerows([_COLUMNS, *([_cell(getattr(d, column)) for column in _COLUMNS] for d in decisions)])
    return stream.getvalue()


def _cell(value: str | list[str] | None) -> str:
    """To a spreadsheet, one of these signs starts a formula, and `'` starts text."""
    text = printable(with_lf("; ".join(value) if isinstance(value, list) else value or ""))
    return f"'{text}" if re.match(r"[\t\n]|\s*[-=+@\uff1d\uff0b\uff0d\uff20]", text) else text


def as_markdown(decisions: list[Decision]) -> str:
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
