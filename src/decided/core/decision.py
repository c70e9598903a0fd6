"""A decision as replies show it: in full, as a lead, or in brief. Also which options its answer picks."""

import json
import re
from collections.abc import Sequence
from typing import Any, Literal

from msgspec import Struct, to_builtins

from decided.core.details import Decider, Evidence
from decided.core.model import SUPERSEDES, Origin, Status
from decided.core.rules import Rule, rules_of
from decided.core.text import one_line

LEDGER = "ledger"
"""The `source` of a decision that is not only in a document."""
Basis = Literal["words", "meaning", "cited", "trailer", "named", "commit", "mission"]
WrittenStatus = Literal["proposed", "rejected", "deprecated", "superseded", "removed"]
_BASIS_IN_WORDS: dict[Basis, str] = {
    "words": "shares words",
    "meaning": "near in meaning",
    "cited": "the code cites it",
    "trailer": "a commit names it",
    "named": "it names this code",
    "commit": "committed with this code",
    "mission": "its mission built this code",
}
_DECISION_BYTES, _LEAD_BYTES = 160, 80
"""The bytes of JSON for a question plus its answer. Ten decisions and five leads then stay under 4 KB."""
_OPTION_LABEL = re.compile(r"(?i)\(?(?:option )?([a-z]|\d)(?:[):.](?:\s|$)|\s+[-(\u2013\u2014]|$)")


class Rival(Struct, frozen=True):
    """One of two or more different answers that a merge left on the same question."""

    decision_id: str
    status: Status
    final_answer: str | None
    rationale: str | None
    resolved_at: str
    resolved_by: str | None


class Decision(Struct, frozen=True, kw_only=True):
    """A decision: its index entry, its details and its place among the others.

    `title` is what to show as its heading: its question, or its answer if nothing was asked. `ended_because`
    is the reason that was given for superseding, withdrawing or reopening it. It is `reopened` if a question
    was opened in its place, at once or after it was withdrawn.

    `source` is `ledger`, or else names the kind of document at `path` that has it, from `line` on.
    `written_status` is that document's word for why it is not in force. A decision that was `imported` takes
    its words and its status from its `document`. If that no longer has it, one that only `amend` copied is
    `removed`.
    """

    decision_id: str
    mission_id: str | None
    mission_slug: str
    origin_flow: str
    step_id: str | None
    slot_key: str | None
    input_key: str
    question: str
    options: list[str]
    status: Status
    final_answer: str | None
    other_answer: bool
    rationale: str | None
    created_at: str
    opened_by: str | None
    resolved_at: str | None
    resolved_by: str | None
    summary_json: Any
    origin: Origin
    decided_by: Decider | None
    files: list[str]
    tags: list[str]
    due: str | None
    evidence: list[Evidence]
    supersedes: str | None
    superseded_by: str | None
    disputed: bool
    rivals: list[Rival]
    path: str
    title: str
    owner: str | None
    forbid: list[str]
    require: list[str]
    forbid_path: list[str]
    checked_by: list[str]
    withdrawn: bool
    ended_because: str | None
    source: str
    line: int | None
    written_status: WrittenStatus | None
    imported: bool
    document: str | None
    reopened: bool = False

    @property
    def state(self) -> str:
        """The status, or else `disputed`, `withdrawn`, `superseded` or its `written_status`."""
        if self.disputed:
            return "disputed"
        if self.superseded_by:
            return "withdrawn" if self.withdrawn else "superseded"
        return self.written_status or self.status.value

    @property
    def ending(self) -> str | None:
        """`reopened` or `withdrawn`, if that is how it ended."""
        return (
            None
            if self.disputed
            else "reopened"
            if self.reopened
            else "withdrawn"
            if self.withdrawn
            else None
        )

    @property
    def label(self) -> str:
        """The `state` as people are told it."""
        return self.ending or self.state

    @property
    def is_withdrawal(self) -> bool:
        """Whether this is the entry that `withdraw` adds to end an answer. It is canceled as it is made."""
        ends_another = (self.slot_key or "").startswith(SUPERSEDES) and not self.imported
        return ends_another and self.status is Status.CANCELED and self.created_at == self.resolved_at

    @property
    def rules(self) -> list[Rule]:
        """Its `forbid`, `require`, `forbid_path` and `checked_by` in one list."""
        return rules_of(self)

    @property
    def in_ledger(self) -> bool:
        return self.source == LEDGER

    @property
    def is_markdown(self) -> bool:
        """Whether its texts came from a document."""
        return self.imported or not self.in_ledger

    @property
    def place(self) -> str:
        """Its page, or its document and line."""
        return self.path if self.line is None else f"{self.path}:{self.line}"

    @property
    def document_path(self) -> str | None:
        """The document that has it, or that it follows."""
        return self.document and re.sub(r":\d+$", "", self.document) if self.in_ledger else self.path

    @property
    def said(self) -> str | None:
        """Its answer, or what its document proposes or once decided."""
        return self.final_answer or (self.options[0] if self.written_status and self.options else None)

    @property
    def unique(self) -> str:
        """What no other decision of its project has. A copied mission repeats ids, and a log is one path."""
        return self.path if self.in_ledger else self.decision_id

    @property
    def current(self) -> bool:
        return not (self.superseded_by or self.withdrawn) and self.written_status in (None, "proposed")

    @property
    def in_force(self) -> bool:
        """Whether it has an answer that still holds."""
        return self.current and self.status is Status.RESOLVED


class Lead(Struct, frozen=True):
    """Something worth reading that is no sure hit. Its texts are cut short, and `path` has the rest.

    `line` is null for a decision in the ledger.
    `basis` says why it is here. For a question: it shares `words`, or is near in `meaning`. For a file: the
    file has `cited` it, a commit's `trailer` names it, it `named` the file or a symbol, they came in one
    `commit`, or its `mission` built the file.
    """

    decision_id: str
    question: str
    answer: str
    path: str
    line: int | None
    basis: Basis

    @property
    def why_here(self) -> str:
        """The `basis` as a phrase to show to people."""
        return _BASIS_IN_WORDS[self.basis]


_NOT_IN_BRIEF = {*Decision.__struct_fields__, "history", "chain"}


def brief(reply: object) -> Any:
    """A reply as JSON's values, with each decision as its `decision_id`, `state`, `question` and `answer`.

    The texts are cut short. A lead has no `state`, and one in a document has its `path` and `line` too.

    Args:
        reply: What any of the other functions returned.
    """
    if isinstance(reply, list):
        return list(map(brief, reply))
    if not isinstance(reply, Struct):
        return to_builtins(reply)
    whole = to_builtins(reply)
    parts = {
        key: brief(getattr(reply, name))
        for name, key in zip(reply.__struct_fields__, reply.__struct_encode_fields__, strict=True)
        if key in whole
    }
    if isinstance(reply, Decision):
        answer = " or ".join(rival.final_answer or "" for rival in reply.rivals) or reply.said
        own = {
            "decision_id": reply.decision_id,
            "state": reply.state,
            **_cut_texts(reply.title, answer, _DECISION_BYTES),
        }
    elif isinstance(reply, Lead):
        place = {"path": reply.path, "line": reply.line} if reply.line else {}
        own = {
            "decision_id": reply.decision_id,
            **place,
            **_cut_texts(reply.question, reply.answer, _LEAD_BYTES),
        }
    else:
        return parts
    left_out = _NOT_IN_BRIEF if isinstance(reply, Decision) else Lead.__struct_fields__
    return own | {key: value for key, value in parts.items() if key not in left_out}


def chosen(answer: str | None, options: Sequence[str]) -> list[str]:
    """The options that an answer picks.

    It may be one, list several, start with one and explain it, or start with one's label, such as `B:`.
    """
    if not answer or answer in options:
        return [answer] if answer else []
    if listed := _listed(answer, options):
        return listed
    leading = [
        option
        for option in options
        if answer.casefold().startswith(option.casefold())
        and re.match(r"$|[.,:;]\s|\s+[-(\u2013\u2014]", answer[len(option) :])
    ]
    labelled = [
        option
        for option in options
        if _option_label(answer) and _option_label(option) == _option_label(answer)
    ]
    return sorted(leading, key=len)[-1:] or (labelled if len(labelled) == 1 else [])


def _cut_texts(question: str, answer: str | None, room: int) -> dict[str, Any]:
    """Cut both texts to `room` bytes in total. Each gets half, plus whatever the other does not use."""
    asked = _cut(question, max(room // 2, room - _json_size(one_line(answer or "", room))))
    return {"question": asked, "answer": answer and _cut(answer, room - _json_size(asked))}


def _cut(text: str, room: int) -> str:
    widths = (one_line(text[: 4 * room], width) for width in range(room, 0, -1))
    return next(each for each in widths if _json_size(each) <= room)


def _json_size(text: str) -> int:
    return len(json.dumps(text)) - 2


def _option_label(text: str) -> str | None:
    found = _OPTION_LABEL.match(text)
    return found[1].casefold() if found else None


def _listed(answer: str, options: Sequence[str]) -> list[str]:
    """The options in a list that is joined with commas. An option may contain a comma itself."""
    rest, found = f", {answer}, ", []
    for option in sorted(options, key=len, reverse=True):
        if f", {option}, " in rest:
            rest = rest.replace(f", {option}, ", ", ", 1)
            found.append(option)
    return found if rest == ", " else []
