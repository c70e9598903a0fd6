"""The arguments of the MCP tools that `batch` does not share. Attributes are named as parameters are."""

from typing import Annotated, Any

from msgspec import Meta, Struct, defstruct, field

from decided.calls.arguments import Id, InMission, Leads
from decided.core import limits
from decided.core.model import MCP_ACTOR
from decided.features.replies import FeatureStatus
from decided.recall import precedent
from decided.recall.filters import FILTERS, Filter

_When = Annotated[str, Meta(description="A date, a time, or an age such as 7d.")]


class VerifyArguments(InMission, kw_only=True):
    strict: bool = False
    allow_empty: bool = False
    changed: (
        Annotated[str, Meta(description="Only missions touched since the merge base with this ref.")] | None
    ) = None


class DiffArguments(Struct, kw_only=True, forbid_unknown_fields=True):
    refs: Annotated[str, Meta(description="BASE or BASE..HEAD. By default, the default branch.")] | None = (
        None
    )


class RepairArguments(InMission, kw_only=True):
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
    "_Filtered", [_filter_field(*each) for each in FILTERS.items()], bases=(InMission,), kw_only=True
)


class ListArguments(_Filtered, kw_only=True):  # type: ignore[misc, valid-type, call-arg]
    limit: int = 20


class SearchArguments(ListArguments, kw_only=True):  # type: ignore[call-arg]
    words: str
    leads: Leads = limits.DEFAULT_LEADS


class ShowArguments(InMission, kw_only=True):
    decision_id: Id


class WhyArguments(InMission, kw_only=True):
    path: str | list[str]
    limit: int = 20
    leads: Leads = limits.DEFAULT_LEADS


class PrecedentArguments(InMission, kw_only=True):
    question: str
    limit: int = precedent.DEFAULT_LIMIT
    leads: Leads = limits.DEFAULT_LEADS


class RecallArguments(InMission, kw_only=True):
    task: Annotated[str, Meta(description="What you are about to do.")] | None = None
    files: list[str] = field(default_factory=list)


class FeaturesArguments(InMission, kw_only=True):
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


class BatchArguments(InMission, kw_only=True):
    calls: Annotated[list[dict[str, Any]], Meta(description="Each has `verb`, and that tool's arguments.")]
    actor: str = MCP_ACTOR
