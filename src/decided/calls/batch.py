"""`batch`: many calls for the price of one."""

from collections.abc import Iterable, Mapping
from contextlib import suppress
from itertools import groupby
from pathlib import Path
from typing import Any, NamedTuple

from msgspec import Struct

from decided.calls.verbs import VERBS, Verb, checked, with_related
from decided.core import inputs, limits
from decided.core.caller import calls_from
from decided.core.errors import DecisionError, ErrorCode, invalid
from decided.core.model import DEFAULT_ACTOR
from decided.ledger.drafting import CannotShareError, shared_drafts
from decided.system.root import StrPath, find_root

_ASKING = [VERBS[name] for name in ("open", "resolve", "defer", "cancel")]


class BatchReply(Struct, frozen=True):
    """The reply of `batch`. Each result is its verb's reply, or an error as a dictionary with a `code`."""

    results: list[Any]

    @property
    def failed(self) -> bool:
        """Whether any call failed. Meeting a question that is already closed is no failure."""
        codes = {result["code"] for result in self.results if isinstance(result, dict)}
        return bool(codes - {ErrorCode.DECISION_ALREADY_CLOSED})


class _Call(NamedTuple):
    verb: Verb
    given: dict[str, Any]


def run_batch(
    root: StrPath | None,
    calls: Iterable[Mapping[str, Any]],
    mission: str | None = None,
    *,
    actor: str = DEFAULT_ACTOR,
) -> BatchReply:
    """Make several calls in order. One that fails stops no other, and the whole batch is safe to repeat.

    Args:
        root: The repository's root. None finds it as the command line does.
        calls: Each has a `verb` that asks or declares, and its arguments under their names in MCP.
        mission: The mission of each call that names none, unless it gives the id of a decision.
        actor: The actor of each call that names none.
    """
    top, listed = find_root(root), inputs.items("calls", calls, limits.BATCH_CALLS)
    results: list[Any] = []
    with calls_from(command_line=False):
        read = [_read(each, mission, actor) for each in listed]
        for can_share, run in groupby(read, _can_share_a_commit):
            results += (_together if can_share else _singly)(top, list(run))
        finished = [_finished(top, *each) for each in zip(read, results, strict=True)]
    return BatchReply(finished)


def _read(written: object, mission: str | None, actor: str) -> _Call | DecisionError:
    try:
        if not isinstance(written, Mapping):
            raise invalid("calls", 'Each call is an object, such as {"verb": "open", "key": "db", …}.')
        given = dict(written)
        verb = VERBS[inputs.one_of("verb", given.pop("verb", None), VERBS)]
        names = verb.arguments.__struct_encode_fields__
        defaults: dict[str, Any] = {"actor": actor} if "actor" in names else {}
        defaults |= {} if {"decision_id", "decision_ids"} & given.keys() else {"mission": mission}
        return _Call(verb, checked(defaults | given, verb.arguments, f"It takes: {', '.join(names)}."))
    except DecisionError as error:
        return error


def _can_share_a_commit(call: _Call | DecisionError) -> bool:
    """A pattern is searched for in every file, which is too long to hold a lock for."""
    return (
        isinstance(call, _Call)
        and call.verb in _ASKING
        and not (call.given["dry_run"] or call.given.get("forbid"))
    )


def _together(root: Path, calls: list[_Call | DecisionError]) -> list[Any]:
    """If one commit for all cannot be made, making them singly finds out which call is to blame."""
    with suppress(CannotShareError), shared_drafts():
        return _singly(root, calls)
    return _singly(root, calls)


def _singly(root: Path, calls: list[_Call | DecisionError]) -> list[Any]:
    results = []
    for call in calls:
        try:
            results.append(call.verb.write(root, call.given) if isinstance(call, _Call) else call)
        except DecisionError as error:
            results.append(error)
    return results


def _finished(root: Path, call: _Call | DecisionError, result: Any) -> Any:
    if isinstance(result, DecisionError):
        return result.as_json()
    with suppress(DecisionError):  # The write is stored, and must not seem to have failed.
        return with_related(root, result, call.given) if isinstance(call, _Call) else result
    return result
