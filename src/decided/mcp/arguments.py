"""The arguments of each MCP tool. An attribute is named as the Python function's parameter is."""

from typing import Annotated, Any

from msgspec import Meta, Struct, defstruct, field

from decided.core import limits
from decided.core.details import Decider
from decided.core.model import MCP_ACTOR, Flow
from decided.features.replies import FeatureStatus
from decided.recall import precedent
from decided.recall.filters import FILTERS, Filter

_Id = Annotated[str, Meta(description="The decision's id, or 6 or more characters of either end.")]
_Owner = Annotated[str, Meta(description="Who should answer it.")]
_Files = Annotated[list[str], Meta(description="Files, folders or globs that it concerns, from the root.")]
_Forbid = Annotated[list[str], Meta(description="RE2 patterns that no line of its files may match.")]
_Day = Annotated[str, Meta(description="YYYY-MM-DD")]
_Leads = Annotated[
    int, Meta(ge=0, le=limits.LIST_ITEMS, description="How many to give that are near but no sure hit.")
]
_When = Annotated[str, Meta(description="A date, a time, or an age such as 7d.")]


class _InMission(Struct, kw_only=True, forbid_unknown_fields=True):
    mission: Annotated[str, Meta(description="The mission's name, number or id.")] | None = None


class _Call(_InMission, kw_only=True):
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
    leads: _Leads = limits.DEFAULT_LEADS


class CloseArguments(_Write, kw_only=True):
    decision_id: _Id
    rationale: str
    resolved_by: str | None = None


class DeferArguments(CloseArguments, kw_only=True):
    due: _Day | None = None
    owner: _Owner | None = None


class SupersedeArguments(CloseArguments, kw_only=True):
    final_answer: str | None = None
    forbid: _Forbid = []
    with_id: (
        Annotated[str, Meta(description="Instead of an answer, the decision that replaces it.")] | None
    ) = field(name="with", default=None)


class ReopenArguments(_Write, kw_only=True):
    decision_id: _Id
    rationale: str
    question: str | None = None
    owner: _Owner | None = None


class WithdrawArguments(_Call, kw_only=True):
    rationale: str
    decision_ids: list[_Id] = []
    waiting: Annotated[bool, Meta(description="Instead of ids, all that wait in the mission.")] = False
    resolved_by: str | None = None


class AmendArguments(_InMission, kw_only=True):
    decision_id: _Id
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
    decision_id: _Id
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


class VerifyArguments(_InMission, kw_only=True):
    strict: bool = False
    allow_empty: bool = False
    changed: (
        Annotated[str, Meta(description="Only missions touched since the merge base with this ref.")] | None
    ) = None


class DiffArguments(Struct, kw_only=True, forbid_unknown_fields=True):
    refs: Annotated[str, Meta(description="BASE or BASE..HEAD. By default, the default branch.")] | None = (
        None
    )


class RepairArguments(_InMission, kw_only=True):
    pack: Annotated[bool, Meta(description="Also move loose decisions into the index and the log.")] = False
    dry_run: bool = False


def _filter_field(name: str, declared: Filter) -> tuple[str, Any, Any]:
    """A filter as a field's name, type and default."""
    value: Any = bool if declared.metavar is None else declared.choices or str
    if declared.repeatable:
        value = value | list[value]
    described: Any = Annotated[value, Meta(description=declared.help)]
    return name, described if declared.metavar is None else described | None, declared.default


_Filtered = defstruct(
    "_Filtered", [_filter_field(*each) for each in FILTERS.items()], bases=(_InMission,), kw_only=True
)


class ListArguments(_Filtered, kw_only=True):  # type: ignore[misc, valid-type, call-arg]
    limit: int = 20


class SearchArguments(ListArguments, kw_only=True):  # type: ignore[call-arg]
    words: str
    leads: _Leads = limits.DEFAULT_LEADS


class ShowArguments(_InMission, kw_only=True):
    decision_id: _Id


class WhyArguments(_InMission, kw_only=True):
    path: str | list[str]
    limit: int = 20
    leads: _Leads = limits.DEFAULT_LEADS


class PrecedentArguments(_InMission, kw_only=True):
    question: str
    limit: int = precedent.DEFAULT_LIMIT
    leads: _Leads = limits.DEFAULT_LEADS


class RecallArguments(_InMission, kw_only=True):
    task: Annotated[str, Meta(description="What you are about to do.")] | None = None
    files: list[str] = []


class FeaturesArguments(_InMission, kw_only=True):
    status: FeatureStatus | list[FeatureStatus] | None = None
    person: str | None = None
    file: str | None = None
    words: str | None = None
    since: _When | None = None
    until: _When | None = None
    limit: int = 20


class FeatureArguments(Struct, forbid_unknown_fields=True):
    feature_id: str


class NewMissionArguments(Struct, forbid_unknown_fields=True):
    name: str


class JournalArguments(Struct, forbid_unknown_fields=True):
    day: (
        Annotated[str, Meta(description="A date, today or yesterday. The default period is today.")] | None
    ) = None
    week: Annotated[str, Meta(description="2027-W05, a date in the week, this or last.")] | None = None
    since: _When | None = None
    until: _When | None = None
    project: str | None = None
    use_model: Annotated[
        bool, Meta(description="Also the decisions that a model finds. This can take minutes.")
    ] = False
    summary: Annotated[bool, Meta(description="With use_model, add a short account by that model.")] = False
