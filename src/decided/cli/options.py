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


Id = Annotated[
    str, typer.Argument(metavar="ID", help="The decision's id, or 6 or more characters of either end.")
]
Root = Annotated[
    str | None, text_option("--root", "The repository's root, if not the one around here.", "DIR")
]
Json = Annotated[bool, flag("--json/--no-json", "Print one line of JSON, or text.")]
DryRun = Annotated[bool, flag("--dry-run", "Check everything and write nothing.")]
Mission = Annotated[str | None, text_option("--mission", "The mission's name, number or id.", "MISSION")]
Actor = Annotated[str, typer.Option("--actor", metavar="WHO", help="Who makes this call.")]
ResolvedBy = Annotated[str | None, text_option("--resolved-by", "Who decided, if not the actor.", "WHO")]
Files = Annotated[
    list[str] | None, text_option("--file", "A file, folder or glob that it concerns. Repeatable.", "PATH")
]
Tags = Annotated[list[str] | None, text_option("--tag", "A tag. Repeatable.", "TAG")]
Forbid = Annotated[
    list[str] | None,
    text_option(
        "--forbid", "A regular expression that no line of its files may match. Repeatable.", "PATTERN"
    ),
]
By = Annotated[str | None, text_option("--by", "Who decides: human or agent.", "KIND")]
Owner = Annotated[str | None, text_option("--owner", "Who should answer it.", "WHO")]
Due = Annotated[str | None, text_option("--due", "When an answer is due, as YYYY-MM-DD.", "DATE")]
Reason = Annotated[str, text_option("--rationale", "Why; - reads it from standard input.")]
Flow = Annotated[str, typer.Option("--flow", metavar="FLOW", help="charter, specify or plan.")]

Project = Annotated[str | None, text_option("--project", "Only this registered project.", "NAME")]

Since = Annotated[str | None, text_option("--since", "From this day, time or age (7d).", "WHEN")]
Until = Annotated[str | None, text_option("--until", "Through this day, time or age.", "WHEN")]
Limit = Annotated[int | None, typer.Option("--limit", metavar="N", help="Show at most this many.")]
Leads = Annotated[
    int,
    typer.Option("--leads", metavar="N", help="Show this many that are near but no sure hit; 0 for none."),
]
NoModel = Annotated[bool, flag("--no-llm", "Ask no model.")]
Person = Annotated[str | None, text_option("--person", "Someone who had a part in it.", "WHO")]
WantedFile = Annotated[str | None, text_option("--file", "A file or folder that it concerns.", "PATH")]
ExitCode = Annotated[bool, flag("--exit-code", "Exit 1 if anything matched.")]


def missing(*names: str) -> typer.BadParameter:
    """The usage error for a call that has none of these options, one of which it needs."""
    return typer.BadParameter(f"Missing option {' or '.join(map(repr, names))}.")


def paths(root: str | None, typed: list[str] | None) -> list[str]:
    return [typed_path_from_root(find_root(root), path) for path in typed or ()]


def path(root: str | None, typed: str | None) -> str | None:
    return typed and typed_path_from_root(find_root(root), typed)


class Stdin:
    """Gives standard input for the one text value of a call that is `-`."""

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
    """All of standard input, or its next line. None at its end."""
    most = limits.TEXT_BYTES + len(codecs.BOM_UTF8 + b"\r\n")
    data = (sys.stdin.buffer.readline if one_line else sys.stdin.buffer.read)(most + 1) if sys.stdin else b""
    if not data:
        return None
    if len(data) > most:
        raise inputs.too_long(field)
    # The last line end belongs to `echo` or the here-document, and a BOM to PowerShell.
    data = data.removeprefix(codecs.BOM_UTF8)
    data = data[:-2] if data.endswith(b"\r\n") else data.removesuffix(b"\n")
    return data.decode(errors="surrogateescape")
