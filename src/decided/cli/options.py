"""Options that several commands share, and values that come from standard input."""

import codecs
import sys
from typing import Annotated, Any, overload

import typer

from decided.core import inputs, limits
from decided.core.errors import invalid
from decided.support.root import find_root, typed_path_from_root


def text_option(name: str, help: str, metavar: str = "TEXT") -> Any:
    return typer.Option(name, metavar=metavar, help=help, show_default=False)


def flag(name: str, help: str) -> Any:
    return typer.Option(name, help=help, show_default=False)


Root = Annotated[
    str | None, text_option("--root", "The repository's root, if not the one around here.", "DIR")
]
Json = Annotated[bool, flag("--json/--no-json", "Print one line of JSON, or text.")]
DryRun = Annotated[bool, flag("--dry-run", "Check everything and write nothing.")]
Mission = Annotated[str | None, text_option("--mission", "The mission's name, number or id.", "MISSION")]
Actor = Annotated[str, typer.Option("--actor", metavar="WHO", help="Who makes this call.")]
Tags = Annotated[list[str] | None, text_option("--tag", "A tag. Repeatable.", "TAG")]
Flow = Annotated[str, typer.Option("--flow", metavar="FLOW", help="charter, specify or plan.")]
Project = Annotated[str | None, text_option("--project", "Only this registered project.", "NAME")]
Since = Annotated[str | None, text_option("--since", "From this day, time or age (7d).", "WHEN")]
Until = Annotated[str | None, text_option("--until", "Through this day, time or age.", "WHEN")]
NoModel = Annotated[bool, flag("--no-llm", "Ask no model.")]


def missing(*names: str) -> typer.BadParameter:
    """Return the usage error for a call that needs one of these options and has none."""
    return typer.BadParameter(f"Missing option {' or '.join(map(repr, names))}.")


def path(root: str | None, typed: str | None) -> str | None:
    return typed and typed_path_from_root(find_root(root), typed)


class Stdin:
    """Replaces a value of `-` with standard input. Only one value in a call may be `-`."""

    def __init__(self) -> None:
        self._taken_by: str | None = None

    @overload
    def __call__(self, field: str, value: str) -> str: ...
    @overload
    def __call__(self, field: str, value: None) -> None: ...
    def __call__(self, field: str, value: str | None) -> str | None:
        if value != "-":
            return value
        if self._taken_by:
            raise invalid(field, f"Standard input is already {self._taken_by}. Give {field} as an argument.")
        self._taken_by = field
        return read_stdin(field) or ""


def read_stdin(field: str, *, one_line: bool = False) -> str | None:
    """Read all of standard input, or its next line. Return None at the end of input."""
    most = limits.TEXT_BYTES + len(codecs.BOM_UTF8 + b"\r\n")
    data = (sys.stdin.buffer.readline if one_line else sys.stdin.buffer.read)(most + 1) if sys.stdin else b""
    if not data:
        return None
    if len(data) > most:
        raise inputs.too_long(field)
    # Drop the last line end, which `echo` or a here-document adds, and the BOM that PowerShell adds.
    data = data.removeprefix(codecs.BOM_UTF8)
    data = data[:-2] if data.endswith(b"\r\n") else data.removesuffix(b"\n")
    return data.decode(errors="surrogateescape")
