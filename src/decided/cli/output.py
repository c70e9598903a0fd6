"""Printing replies: one line of JSON for programs, or text with control characters escaped for people."""

import json
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from typing import TextIO, TypeVar

import msgspec

from decided.core.decision import Lead
from decided.core.text import counted, one_line, printable
from decided.ledger.replies import FileNote, Unreadable

_Reply = TypeVar("_Reply")
LEADS = "Leads, which are near but no sure hit:"
is_brief = ContextVar("is_brief", default=False)


def reply(value: _Reply, as_json: bool, as_text: Callable[[_Reply], str], then: str | None = None) -> None:
    """Print a reply. `then`, the next step, goes to standard error so that a pipe gets only the result."""
    if as_json:
        print_json(value)
        return
    say(as_text(value))
    name_unreadable(getattr(value, "unreadable", ()))
    if then:
        note(f"Next: {then}")


def name_unreadable(missions: Iterable[Unreadable]) -> None:
    """List unreadable missions on standard output, since the result is incomplete without them."""
    for each in missions:
        place = f"{each.path} in {each.project}" if each.project else each.path
        say(f"Left out: {place}, which cannot be read. `decided verify` says why.")


def print_json(value: object, stream: TextIO | None = None) -> None:
    if is_brief.get():
        from decided.api.brief import brief

        value = brief(value)
    print(json.dumps(msgspec.to_builtins(value), sort_keys=True), file=stream, flush=True)


def say(text: str) -> None:
    print(printable(text), flush=True)


def note(text: str) -> None:
    """Print a message that is not the command's result, on standard error."""
    print(printable(text), file=sys.stderr)


@contextmanager
def noting_if_slow(text: str) -> Iterator[None]:
    """Print a note if the block takes over a second."""
    import threading

    timer = threading.Timer(1, note, [text])
    timer.start()
    try:
        yield
    finally:
        timer.cancel()


def wrapped(line: str, indent: str) -> str:
    """Indent a line, and wrap it to a terminal's width. In a pipe it stays whole, for `grep`."""
    if not sys.stdout.isatty():
        return indent + line
    import shutil
    import textwrap

    width = max(40, min(shutil.get_terminal_size().columns, 110))
    return textwrap.indent(textwrap.fill(line, width - len(indent), break_on_hyphens=False), indent)


def table(headers: Sequence[str], rows: Iterable[Sequence[str]]) -> None:
    """Print a table on a terminal. In a pipe, print one row a line, with whole cells between tabs."""
    if sys.stdout.isatty():
        from decided.cli.terminal import print_table

        print_table(headers, rows)
    else:
        say("\n".join("\t".join(map(one_line, row)) for row in rows))


def done(what: str, idempotent: bool, dry_run: bool) -> str:
    """Return the verb that starts a reply, such as `Opened`, `Already opened` or `Would have opened`."""
    return f"{'already ' if idempotent else 'would have ' if dry_run else ''}{what}".capitalize()


def warn(warnings: Iterable[str]) -> None:
    for warning in dict.fromkeys(warnings):
        note(f"warning: {warning}")


def matching(count: int | None) -> str:
    """Return a line that says how many lines or files break the new rules. Empty if `count` is None."""
    if count is None:
        return ""
    advice = " `decided verify` lists them; with --changed, only new ones count." if count else ""
    return f"\nThe code has {counted(count, 'violation')} today.{advice}"


def file_notes(changes: Iterable[FileNote], left_alone: Iterable[FileNote], dry_run: bool) -> list[str]:
    lines = [f"{'would change' if dry_run else 'changed'} {each.path}: {each.what}" for each in changes]
    return lines + [f"left alone {each.path}: {each.what}" for each in left_alone]


def lead_lines(heading: str, leads: Iterable[Lead]) -> str:
    lines = [heading]
    for lead in leads:
        place = f"  {lead.path}:{lead.line}" if lead.line else ""
        lines.append(f"  {lead.decision_id}{place}  ({lead.why_here})")
        lines.append(f"    {lead.question}")
        if lead.answer != lead.question:
            lines.append(f"    -> {lead.answer}")
    return "\n".join(lines)
