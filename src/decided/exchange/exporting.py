"""`export`: the ledger as a static site, or in a form that other tools read."""

import codecs
from collections.abc import Mapping
from pathlib import Path

from decided.core import inputs
from decided.core.caller import argument
from decided.core.errors import invalid
from decided.exchange import formats, site_marks
from decided.exchange.replies import ExportReply
from decided.ledger.project import Project
from decided.ledger.walk import Walk
from decided.recall.filters import FilterArguments
from decided.recall.queries import list_decisions
from decided.support import atomic, files
from decided.support.root import StrPath

_HEAD_BYTES = 256 * 1024
"""Enough of a file to reach its first decision's id, after the longest question."""


def write_export(
    root: StrPath | None,
    format: str,
    mission: str | None,
    out: StrPath | None,
    filters: FilterArguments,
    as_site: formats.FolderWriter,
) -> ExportReply:
    """Do what `decided.export` describes. `as_site` makes the files of the format `html`."""
    name = inputs.one_of("format", format, formats.FORMATS)
    chosen, project = formats.FORMATS[name], Project(root)
    decisions = list_decisions(project.root, mission, **filters).decisions
    decisions.sort(key=lambda decision: (decision.created_at, decision.decision_id))
    contents: Mapping[Path, bytes | None]
    if isinstance(chosen, formats.FileFormat):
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
        contents = (chosen.render or as_site)(Path(out), formats.Exported(project, ledgers, decisions))
    for path in contents:
        files.check_named(project.root, path)
        _refuse_unless_exported(path)
    for path, data in contents.items():
        _write(project.root, path, data)
    return ExportReply(len(decisions), [path.as_posix() for path, data in contents.items() if data], None)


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
    if head and not formats.is_export(head) and not site_marks.is_of_a_site(path.name, head):
        message = f"{path} is not an export of decided, so it is not replaced."
        raise invalid("out", f"{message} Move it away, or name another place with {argument('out')}.")


def _write(root: Path, path: Path, data: bytes | None) -> None:
    try:
        if data is None:
            path.unlink()
        else:
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(data)
    except OSError as error:
        raise atomic.write_failed(root, path, error) from None
