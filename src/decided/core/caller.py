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
_by_an_agent = ContextVar("by_an_agent", default=False)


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


@contextmanager
def calls_by(by: object, resolved_by: object = None) -> Iterator[None]:
    """Mark who decides in this block. A call that names nobody is by whoever the enclosing block is."""
    token = _by_an_agent.set(by == "agent" if by else is_an_agent() and not resolved_by)
    try:
        yield
    finally:
        _by_an_agent.reset(token)


def is_an_agent() -> bool:
    return _by_an_agent.get()


def saying_by(who: str) -> str:
    return worded(command_line=f"--by {who}", elsewhere=f'by: "{who}"')


def offered(command: str, elsewhere: str, by: str = "agent") -> str:
    """A next step, worded for the caller. One that is offered to an agent says who decides."""
    step = worded(command_line=command, elsewhere=elsewhere)
    return f"{step}{worded(command_line='', elsewhere=' with')} {saying_by(by)}" if is_an_agent() else step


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
