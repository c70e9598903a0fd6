"""The arguments of the verbs that write, as JSON gives them. Attributes are named as parameters are."""

from typing import Annotated

from msgspec import Meta, Struct, field

from decided.core import limits
from decided.core.details import Decider
from decided.core.model import MCP_ACTOR, Flow

Id = Annotated[str, Meta(description="The decision's id, or 6 or more characters of either end.")]
_Owner = Annotated[str, Meta(description="Who should answer it.")]
_Files = Annotated[list[str], Meta(description="Files, folders or globs that it concerns, from the root.")]
_Forbid = Annotated[list[str], Meta(description="RE2 patterns that no line of its files may match.")]
_Day = Annotated[str, Meta(description="YYYY-MM-DD")]
Leads = Annotated[
    int, Meta(ge=0, le=limits.LIST_ITEMS, description="How many to give that are near but no sure hit.")
]


class InMission(Struct, kw_only=True, forbid_unknown_fields=True):
    mission: Annotated[str, Meta(description="The mission's name, number or id.")] | None = None


class _Call(InMission, kw_only=True):
    by: Annotated[Decider, Meta(description="Who decides.")] | None = None
    actor: str = MCP_ACTOR
    dry_run: bool = False


class _Write(_Call, kw_only=True):
    files: _Files = []
    tags: list[str] = []


class OpenArguments(_Write, kw_only=True):
    question: str
    key: (
        Annotated[
            str, Meta(description="A short name for the question, in place of flow, input_key and slot_key.")
        ]
        | None
    ) = None
    origin_flow: Flow | None = field(name="flow", default=None)
    input_key: Annotated[str, Meta(description="The name of the value that is asked for.")] | None = None
    slot_key: (
        Annotated[str, Meta(description="A stable name for the topic. Give this or step_id.")] | None
    ) = None
    step_id: str | None = None
    options: list[str] = []
    defer: Annotated[str, Meta(description="Also defer it, for this reason, and give its marker.")] | None = (
        None
    )
    due: _Day | None = None
    owner: _Owner | None = None
    precedents: Annotated[bool, Meta(description="Also give the nearest earlier decisions.")] = False
    leads: Leads = limits.DEFAULT_LEADS


class CloseArguments(_Write, kw_only=True):
    decision_id: Id
    rationale: str
    resolved_by: str | None = None


class DeferArguments(CloseArguments, kw_only=True):
    due: _Day | None = None
    owner: _Owner | None = None


class SupersedeArguments(CloseArguments, kw_only=True):
    final_answer: str | None = None
    forbid: _Forbid = []
    drop_rules: Annotated[bool, Meta(description="End what the old decision forbids.")] = False
    with_id: (
        Annotated[str, Meta(description="Instead of an answer, the decision that replaces it.")] | None
    ) = field(name="with", default=None)


class ReopenArguments(_Write, kw_only=True):
    decision_id: Id
    rationale: str
    question: str | None = None
    owner: _Owner | None = None


class WithdrawArguments(_Call, kw_only=True):
    rationale: str
    decision_ids: list[Id] = []
    waiting: Annotated[bool, Meta(description="Instead of ids, all that wait in the mission.")] = False
    resolved_by: str | None = None


class AmendArguments(InMission, kw_only=True):
    decision_id: Id
    files: _Files = []
    drop_files: list[str] = []
    tags: list[str] = []
    drop_tags: list[str] = []
    forbid: _Forbid = []
    drop_forbid: list[str] = []
    owner: _Owner | None = None
    due: _Day | None = None
    rationale: Annotated[str, Meta(description="Only if it has none.")] | None = None
    dry_run: bool = False


class ResolveArguments(_Write, kw_only=True):
    decision_id: Id
    final_answer: str
    forbid: _Forbid = []
    other_answer: Annotated[bool, Meta(description="The answer is none of the options.")] = False
    rationale: str | None = None
    resolved_by: str | None = None


class RecordArguments(_Write, kw_only=True):
    statement: str
    rationale: str
    question: str | None = None
    rejected: list[str] = []
    forbid: _Forbid = []
    key: str | None = None
    leave_open: bool = False
    origin_flow: Flow = field(name="flow", default=Flow.PLAN)
    resolved_by: str | None = None
