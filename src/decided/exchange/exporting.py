"""`export`: writing decisions in formats that other tools read. Only an earlier export is overwritten."""

import codecs
import csv
import io
import json
import re
from collections.abc import Callable, Mapping
from hashlib import sha256
from itertools import groupby
from pathlib import Path
from typing import NamedTuple

import msgspec

from decided.core import inputs
from decided.core.arguments import StrPath
from decided.core.caller import argument
from decided.core.decision import LEDGER, Decision
from decided.core.errors import invalid
from decided.core.ledger import Ledger
from decided.core.markdown import code, item, prose
from decided.core.text import one_line, printable, with_lf
from decided.exchange import madr
from decided.exchange.replies import ExportReply
from decided.ledger.mission import Mission
from decided.ledger.project import Project
from decided.ledger.store import Walk
from decided.recall.filters import ALL, FilterArguments
from decided.recall.queries import list_decisions
from decided.support import atomic, files, git

_HEAD_BYTES = 256 * 1024
"""Enough of a file to reach its first decision's id, after the longest question."""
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
_PAGE_WATERMARK = b'<meta name="generator" content="decided">'
_ASSET_WATERMARK = "Written by decided export, which replaces it."
_ASSETS_WITHOUT_WATERMARK = {
    "d5cfb1d080c265374174e5d5bb6383d1bc192f51c503204bd4d026418cfd878b",  # icon.svg
    "21b0b42156a1b024cee52cfc0bce05f89969a51bc113bc4d829a3a7aca3fe1cf",  # page.js
    "fd265d79beb123bfc290d142c474489026f1aad4052b12639faaa2a5300e3047",  # style.css
}
"""The SHA-256 of each asset that earlier releases exported without a watermark."""


class Exported(NamedTuple):
    """What is being exported. `decisions` are the ones that pass the filters, oldest first."""

    project: Project
    ledgers: dict[Mission, Ledger]
    decisions: list[Decision]


FolderWriter = Callable[[Path, Exported], Mapping[Path, bytes | None]]
"""Returns the contents of each file to write in a folder. None as the contents removes the file."""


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


def write_export(
    root: StrPath | None,
    format: str,
    mission: str | None,
    out: StrPath | None,
    filters: FilterArguments,
    as_site: FolderWriter,
) -> ExportReply:
    """Do what `decided.export` describes. `as_site` makes the files of the format `html`."""
    name = inputs.one_of("format", format, FORMATS)
    chosen, project = FORMATS[name], Project(root)
    filters["source"] = filters.get("source") or (ALL if name == "html" else LEDGER)
    decisions = list_decisions(project.root, mission, **filters).decisions
    # An export is published, and what git ignores is private.
    written = list({each.path for each in decisions if not each.in_ledger})
    private = set(git.ignored(project.root, written)) if written else set()
    decisions = [each for each in decisions if each.path not in private]
    decisions.sort(key=lambda decision: (decision.created_at, decision.decision_id))
    contents: Mapping[Path, bytes | None]
    if isinstance(chosen, FileFormat):
        text = chosen.render(decisions)
        if out is None:
            return ExportReply(len(decisions), [], text)
        _check_one_file(project, Path(out), name)
        contents = {Path(out): text.encode(chosen.encoding)}
    elif out is None:
        way_out = f"Name a folder: {argument('out')} {chosen.example_folder}"
        raise invalid("out", f"{name.upper()} is one file for each decision. {way_out}")
    else:
        ledgers = Walk.over(project, lambda ledger: ledger, mission).complete()
        contents = (chosen.render or as_site)(Path(out), Exported(project, ledgers, decisions))
    for path in contents:
        files.check_named(project.root, path)
        _refuse_unless_exported(path)
    for path, data in contents.items():
        _write(project.root, path, data)
    return ExportReply(len(decisions), [path.as_posix() for path, data in contents.items() if data], None)


def watermarked(asset_name: str, data: bytes) -> bytes:
    """Return the asset with a watermark as its first line, so that a later export may replace it."""
    comment = "<!-- {} -->\n" if asset_name.endswith(".svg") else "/* {} */\n"
    return comment.format(_ASSET_WATERMARK).encode() + data


def is_page(head: bytes) -> bool:
    return _PAGE_WATERMARK in head[:500]


def _check_one_file(project: Project, path: Path, format_name: str) -> None:
    if path.is_dir():
        raise invalid(
            "out",
            f"{path} is a folder, and {format_name} is one file. Name that file with {argument('out')}.",
        )
    if path.exists() and any(path.resolve().is_relative_to(each.folder) for each in project.missions()):
        raise invalid(
            "out",
            f"{path} is a mission's own file, so it is not replaced. Name another with {argument('out')}.",
        )


def _refuse_unless_exported(path: Path) -> None:
    """Refuse to replace a file, unless it is empty, a device, or starts as an export does."""
    try:
        if not path.is_file():
            return
        with path.open("rb") as file:
            head = file.read(_HEAD_BYTES).removeprefix(codecs.BOM_UTF8).replace(b"\r\n", b"\n")
    except OSError as error:
        raise atomic.write_failed(None, path, error) from None
    if head and not _is_export(head) and not _is_site_file(path.name, head):
        message = f"{path} is not an export of decided, so it is not replaced."
        raise invalid("out", f"{message} Move it away, or name another place with {argument('out')}.")


def _is_export(head: bytes) -> bool:
    """Whether a file that starts with these bytes, with LF line ends, is in one of the formats."""
    return any(re.match(each.start.encode(), head) for each in FORMATS.values() if each.start)


def _is_site_file(file_name: str, head: bytes) -> bool:
    """Whether a file is a page or an asset of an exported site. `head` is its start, with LF line ends."""
    return (
        is_page(head)
        or head.startswith(watermarked(file_name, b""))
        or sha256(head).hexdigest() in _ASSETS_WITHOUT_WATERMARK
    )


def _write(root: Path, path: Path, data: bytes | None) -> None:
    try:
        if data is None:
            path.unlink()
        else:
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(data)
    except OSError as error:
        raise atomic.write_failed(root, path, error) from None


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
        parts.append(f"## {code(slug)}" if slug else "## In documents")
        for d in (each for each in group if not each.is_withdrawal):
            replaced = d.superseded_by and not d.ending
            state = f"superseded by {code(d.superseded_by or '')}" if replaced else d.label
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
    "json": FileFormat(_as_json, r'\{"count": \d+, "decisions": \[(\]\}\n\Z|\{"(checked_by|created_at)": )'),
    # Excel takes a CSV file for UTF-8 only if it has a BOM.
    "csv": FileFormat(_as_csv, '"decision_id","mission_slug","origin_flow","status","question"', "utf-8-sig"),
    "html": FolderFormat(None, "site"),
}
