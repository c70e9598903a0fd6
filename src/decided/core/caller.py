"""Addressing whoever made the call: a person or an agent at the command line, or else a program.

A way out such as "add --mission" is no help to someone who called from Python, MCP or the web page. So a
message names a flag only through the functions here.
"""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar

Notify = Callable[[str], object]
"""Takes a message for the user that is neither the reply nor an error."""

_at_command_line = ContextVar("at_command_line", default=False)
_by_a_person = ContextVar("by_a_person", default=False)


def ignore(message: str) -> None:
    """A `Notify` that drops the message."""


@contextmanager
def calls_from(*, command_line: bool, person: bool = False) -> Iterator[None]:
    """Mark where the calls in this block come from. `person` is set for the commands meant for people."""
    tokens = _at_command_line.set(command_line), _by_a_person.set(person)
    try:
        yield
    finally:
        for token in tokens:
            token.var.reset(token)


def is_a_person() -> bool:
    return _by_a_person.get()


def argument(name: str, flag: str | None = None) -> str:
    """An argument as the caller spells it: `--slot-key` at the command line, and `slot_key` elsewhere."""
    return worded(command_line=flag or f"--{name.replace('_', '-')}", elsewhere=name)


def worded(*, command_line: str, elsewhere: str) -> str:
    """Pick the wording that suits the caller."""
    return command_line if _at_command_line.get() else elsewhere


class Progress(str):
    """A message that matters only while the call runs."""
