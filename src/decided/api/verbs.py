"""The verbs that write, by name."""

from collections.abc import Callable
from importlib import import_module
from pathlib import Path
from typing import Any, NamedTuple

import msgspec
from msgspec import Struct

from decided.calls import arguments
from decided.core.errors import invalid
from decided.ledger.replies import DeclaredDecision, OpenReply


class Verb(NamedTuple):
    source: str
    """`module:function`. It is loaded when first called, since a batch should start as fast as one call."""
    arguments: type[Struct]

    def write(self, root: Path, given: dict[str, Any]) -> Any:
        module, _, name = self.source.partition(":")
        function: Callable[..., Any] = getattr(import_module(f"decided.{module}"), name)
        return function(root, **{key: value for key, value in given.items() if key not in _FOR_THE_REPLY})

    def call(self, root: Path, /, **given: Any) -> Any:
        return with_related(root, self.write(root, given), given)


_FOR_THE_REPLY = ("precedents", "leads")
VERBS = {
    "open": Verb("ledger.ask:open_decision", arguments.OpenArguments),
    "resolve": Verb("ledger.ask:resolve_decision", arguments.ResolveArguments),
    "defer": Verb("ledger.ask:defer_decision", arguments.DeferArguments),
    "cancel": Verb("ledger.ask:cancel_decision", arguments.CloseArguments),
    "record": Verb("ledger.declare:record_decision", arguments.RecordArguments),
    "supersede": Verb("gate.ending:supersede_decision", arguments.SupersedeArguments),
    "amend": Verb("ledger.amend:amend_decision", arguments.AmendArguments),
    "reopen": Verb("gate.ending:reopen_decision", arguments.ReopenArguments),
    "withdraw": Verb("gate.ending:withdraw_decisions", arguments.WithdrawArguments),
}


def checked(given: object, kind: type[Struct], advice: str) -> dict[str, Any]:
    """A call's JSON as keyword arguments, with the defaults filled in."""
    try:
        return msgspec.structs.asdict(msgspec.convert(given, kind))
    except msgspec.ValidationError as error:
        raise invalid("arguments", f"{error}. {advice}") from None


def with_related(root: Path, reply: Any, given: dict[str, Any]) -> Any:
    """The reply of `open` with its precedents if they were asked for, or of `record` with what is similar."""
    if isinstance(reply, OpenReply) and given["precedents"]:
        from decided.recall.precedent import with_precedents

        return with_precedents(root, reply, given["question"], leads=given["leads"])
    if isinstance(reply, DeclaredDecision) and "statement" in given:
        from decided.recall.precedent import with_similar

        return with_similar(root, reply)
    return reply
