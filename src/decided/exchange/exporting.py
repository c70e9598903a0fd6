"""`export`: the ledger as a static site, or in a form that other tools read."""

import codecs
from collections.abc import Mapping
from enum import StrEnum
from pathlib import Path

from decided.core import inputs
from decided.core.errors import invalid
from decided.exchange import formats
from decided.exchange.replies import ExportReply
from decided.ledger.project import Project
from decided.ledger.walk import Walk
from decided.system import atomic, files
from decided.system.root import StrPath
from decided.web import site_signs


class ExportFormat(StrEnum):
    MADR = "madr"
    MARKDOWN = "markdown"
    JSON = "json"
    CSV = "csv"
    HTML = "html"


_HEAD_BYTES = 256 * 1024
"""Enough of a file to reach its first decision's id, after the longest question."""
_AS_TEXT = {
    ExportFormat.MARKDOWN: formats.as_markdown,
    ExportFormat.JSON: formats.as_json,
    ExportFormat.CSV: formats.as_csv,
}


def export(
    root: StrPath | None, format: str, mission: str | None = None, *, out: StrPath | None = None
) -> ExportReply:
    """Export one mission or all. `out` is a file, or for `madr` and `html` the folder that they need.

    A file that no export wrote is never replaced.
    """
    chosen, project = inputs.choice("format", format, ExportFormat), Project(root)
    ledgers = Walk(project.missions(mission), lambda ledger: ledger).complete()
    decisions = [ledger.decision(each) for ledger in ledgers.values() for each in ledger]
    decisions.sort(key=lambda decision: (decision.created_at, decision.decision_id))
    contents: Mapping[Path, bytes | None]
    if chosen in _AS_TEXT:
        text = _AS_TEXT[chosen](decisions)
        if out is None:
            return ExportReply(len(decisions), [], text)
        _check_one_file(project, Path(out), chosen)
        # Excel takes a CSV file for UTF-8 only if it has a BOM.
        contents = {Path(out): text.encode("utf-8-sig" if chosen is ExportFormat.CSV else "utf-8")}
    elif out is None:
        example = "site" if chosen is ExportFormat.HTML else "docs/decisions"
        raise invalid(
            "out", f"{chosen.upper()} is one file for each decision. Name a folder: --out {example}"
        )
    elif chosen is ExportFormat.MADR:
        replaces = {each: ledger.replaced(each) for ledger in ledgers.values() for each in ledger}
        contents = formats.madr_files(Path(out), decisions, replaces)
    else:
        from decided.web.site import site_files

        contents = site_files(Path(out), project, ledgers)
    for path in contents:
        files.check_named(project.root, path)
        _refuse_anothers(path)
    for path, data in contents.items():
        _write(project.root, path, data)
    return ExportReply(len(decisions), [path.as_posix() for path, data in contents.items() if data], None)


def _check_one_file(project: Project, path: Path, chosen: ExportFormat) -> None:
    if path.is_dir():
        raise invalid("out", f"{path} is a folder, and {chosen} is one file. Name that file with --out.")
    if path.exists() and any(path.resolve().is_relative_to(each.folder) for each in project.missions()):
        raise invalid(
            "out", f"{path} is a mission's own file, so it is not replaced. Name another with --out."
        )


def _refuse_anothers(path: Path) -> None:
    """An earlier export is told by how it begins. An empty file or a device holds nothing to lose."""
    try:
        if not path.is_file():
            return
        with path.open("rb") as file:
            head = file.read(_HEAD_BYTES).removeprefix(codecs.BOM_UTF8).replace(b"\r\n", b"\n")
    except OSError as error:
        raise atomic.write_failed(None, path, error) from None
    if head and not formats.is_export(head) and not site_signs.is_of_a_site(path.name, head):
        message = f"{path} is not an export of decided, so it is not replaced."
        raise invalid("out", f"{message} Move it away, or name another place with --out.")


def _write(root: Path, path: Path, data: bytes | None) -> None:
    try:
        if data is None:
            path.unlink()
        else:
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(data)
    except OSError as error:
        raise atomic.write_failed(root, path, error) from None
