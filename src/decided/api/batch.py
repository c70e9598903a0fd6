"""`batch`: many calls in one process, sharing commits and searches."""

from collections.abc import Iterable, Mapping
from contextlib import suppress
from functools import cache
from itertools import takewhile
from pathlib import Path
from typing import Annotated, Any, NamedTuple

from msgspec import Struct

from decided.api.checks import WorkTreeChecks, postponing_checks, with_checks
from decided.api.verbs import VERBS, from_json
from decided.core import inputs, limits
from decided.core.arguments import Argument, StrPath
from decided.core.caller import calls_by, calls_from
from decided.core.errors import DecisionError, ErrorCode, invalid
from decided.core.model import DEFAULT_ACTOR
from decided.ledger.draft import CannotShareError, NeedsNextCommitError, shared_draft
from decided.support.root import find_root

_BATCH_VERBS = [name for name, verb in VERBS.items() if verb.effect == "decides"]
_CAN_SHARE_A_COMMIT = ("open", "resolve", "defer", "cancel", "record", "amend")
_MOST_AT_ONCE = 100
"""The most calls in one commit or one search. The limit gives other writers their turn at the lock."""


class BatchReply(Struct, frozen=True):
    """The reply of `batch`. Each result is its verb's reply, or an error as a dictionary with a `code`."""

    results: list[Any]

    @property
    def failed(self) -> bool:
        """Whether any call failed. Meeting a question that is already closed is no failure."""
        codes = {result["code"] for result in self.results if isinstance(result, dict)}
        return bool(codes - {ErrorCode.DECISION_ALREADY_CLOSED})


class _Call(NamedTuple):
    verb: str
    given: dict[str, Any]


class _Done(NamedTuple):
    result: Any
    given: dict[str, Any]
    checks: WorkTreeChecks


def run_batch(
    root: StrPath | None,
    calls: Annotated[
        Iterable[Mapping[str, Any]],
        Argument(
            "Each has a `verb` that asks or declares, and its arguments as in MCP, `by` included.", "JSON"
        ),
    ],
    mission: Annotated[
        str | None, Argument("The mission of each call that names none, and no decision.", "MISSION")
    ] = None,
    *,
    actor: Annotated[str, Argument("The actor of each call that names none.", "WHO")] = DEFAULT_ACTOR,
) -> BatchReply:
    """Make several calls in order. One that fails stops no other, and the batch is safe to repeat."""
    top, listed = find_root(root), inputs.items("calls", calls, limits.BATCH_CALLS)
    made: list[_Done] = []
    with calls_from(command_line=False):
        read = [_parse_call(each, mission, actor) for each in listed]
        while len(made) < len(read):
            following = read[len(made) : len(made) + _MOST_AT_ONCE]
            sharing = list(takewhile(_can_share_a_commit, following))
            made += _run_in_one_commit(top, sharing) if sharing else [_run_call(top, following[0])]
        parts = (made[start : start + _MOST_AT_ONCE] for start in range(0, len(made), _MOST_AT_ONCE))
        return BatchReply([result for part in parts for result in _completed_results(top, part)])


def _parse_call(written: object, mission: str | None, actor: str) -> _Call | DecisionError:
    try:
        if not isinstance(written, Mapping):
            raise invalid("calls", 'Each call is an object, such as {"verb": "open", "key": "db", …}.')
        given = dict(written)
        verb = inputs.one_of("verb", given.pop("verb", None), _BATCH_VERBS)
        names = _arguments_of(verb).__struct_encode_fields__
        defaults: dict[str, Any] = {"actor": actor} if "actor" in names else {}
        defaults |= {} if {"decision_id", "decision_ids"} & given.keys() else {"mission": mission}
        return _Call(verb, from_json(defaults | given, _arguments_of(verb), f"It takes: {', '.join(names)}."))
    except DecisionError as error:
        return error


@cache
def _arguments_of(verb: str) -> type[Struct]:
    return VERBS[verb].json_arguments(verb, {})


def _can_share_a_commit(call: _Call | DecisionError) -> bool:
    return isinstance(call, DecisionError) or (call.verb in _CAN_SHARE_A_COMMIT and not call.given["dry_run"])


def _run_in_one_commit(root: Path, calls: list[_Call | DecisionError]) -> list[_Done]:
    """Run the first of these calls, and as many more as fit into the same commit.

    If that commit fails, run the calls one by one, so that the error goes to the call that caused it.
    """
    made = []
    try:
        with shared_draft(), suppress(NeedsNextCommitError):
            for call in calls:
                made.append(_run_call(root, call))
    except CannotShareError:
        return [_run_call(root, call) for call in calls[: len(made) + 1]]
    return made


def _run_call(root: Path, call: _Call | DecisionError) -> _Done:
    if isinstance(call, DecisionError):
        return _Done(call.as_json(), {}, WorkTreeChecks())
    try:
        with postponing_checks() as checks, calls_by(call.given.get("by"), call.given.get("resolved_by")):
            later = {"precedents": False} if "precedents" in call.given else {}
            return _Done(VERBS[call.verb].function(root, **call.given | later), call.given, checks)
    except DecisionError as error:
        return _run_call(root, error)


def _completed_results(root: Path, made: list[_Done]) -> list[Any]:
    """Add the work tree's checks, similar decisions and precedents to the results. No lock is held."""
    results = [each.result for each in made]
    with suppress(DecisionError):  # The writes are stored, and must not seem to have failed.
        results = with_checks(root, results, [each.checks for each in made])
    recorded = [n for n, each in enumerate(made) if "statement" in each.given]
    asked = [n for n, each in enumerate(made) if each.given.get("precedents")]
    if recorded or asked:
        from decided.recall.precedent import each_with_similar, with_precedents

        with suppress(DecisionError):
            similar = each_with_similar(root, [results[n] for n in recorded]) if recorded else []
            for n, reply in zip(recorded, similar, strict=True):
                results[n] = reply
            for n in asked:
                given = made[n].given
                results[n] = with_precedents(root, results[n], given["question"], leads=given["leads"])
    return results
