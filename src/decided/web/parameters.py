"""What requests take, in their query and their body. The attributes are the names on the wire."""

import base64
from collections.abc import Iterable
from datetime import UTC, datetime
from enum import EnumType
from pathlib import Path
from typing import Annotated, Any, TypeVar, get_args

import msgspec
from msgspec import Meta, Struct, defstruct, field

from decided.api.why import DEFAULT_PASSAGES
from decided.core import inputs, limits
from decided.core.arguments import Parameter, parameters
from decided.core.errors import DecisionError, invalid
from decided.core.text import one_line
from decided.core.times import parse_bound
from decided.recall import precedent
from decided.recall.filters import STATES, FilterArguments, Filters, StatusFilter, choices
from decided.recall.queries import list_decisions
from decided.recall.timeline import Order, Selection
from decided.support.root import root_relative

_Kind = TypeVar("_Kind")

DEFAULT_LIMIT = 50
Limit = Annotated[int, Meta(ge=1, le=limits.PAGE_ITEMS)]
Leads = Annotated[int, Meta(ge=0, le=limits.LIST_ITEMS, description="How many near misses to give.")]
Cursor = Annotated[str, Meta(description="The `next_cursor` of the page before.")]
_WHEN = "a local date, a time, or an age such as 7d."


class NoParameters(Struct, kw_only=True):
    pass


class InProject(NoParameters, kw_only=True):
    project: Annotated[str, Meta(description="A name from /api/projects. The default is all.")] | None = None


class InMission(InProject, kw_only=True):
    mission: Annotated[str, Meta(description="A mission's name, number or id.")] | None = None


class DiffQuery(InProject, kw_only=True):
    refs: Annotated[str, Meta(description="BASE or BASE..HEAD, as for `diff`.")] | None = None


class Prefix(InProject, kw_only=True):
    prefix: str = ""
    limit: Limit = DEFAULT_LIMIT


class SharedFilters(InMission, kw_only=True):
    """The filters that decisions and features share."""

    q: Annotated[str, Meta(description="Words, each the start of one of its own, or its id.")] | None = None
    person: Annotated[str, Meta(description="Someone who had a part in it.")] | None = None
    file: Annotated[str, Meta(description="A file, by its path or its name, or a folder.")] | None = None
    start: Annotated[str, Meta(description=f"Inclusive: {_WHEN}")] | None = field(name="from", default=None)
    end: Annotated[str, Meta(description=f"Exclusive: {_WHEN}")] | None = field(name="to", default=None)

    def path_in(self, root: Path) -> str | None:
        try:
            return None if self.file is None else root_relative(root, self.file)
        except DecisionError:
            raise invalid("file", "file must be a path inside the repository, such as src/app.py.") from None

    def period(self) -> tuple[datetime | None, datetime | None]:
        now = datetime.now(UTC)
        start, end = (
            None if text is None else parse_bound(name, text, now, end=False)
            for name, text in (("from", self.start), ("to", self.end))
        )
        if start and end and start > end:
            raise invalid("to", "The period ends before it begins. Swap its two dates.")
        return start, end


def _filter_field(declared: Parameter) -> tuple[str, Any, Any]:
    """Return a filter as the name, type and default of a Struct's field."""
    name, described = declared.argument.flag or declared.name, Meta(description=declared.argument.help)
    if declared.takes_many:
        return name, Annotated[list[str], described], []
    if declared.kind is bool:
        return name, Annotated[bool, described], False
    value: Any = declared.argument.choices or Annotated[str, described]
    return name, value | None, None


# The filters left out here are in `SharedFilters`, where `since` and `until` are called `from` and `to`.
_DECISION_FILTERS = [
    each
    for each in parameters(list_decisions)
    if each.name in FilterArguments.__annotations__.keys() - {"since", "until", "person", "file"}
]
_Filtered = defstruct(
    "_Filtered",
    list(map(_filter_field, _DECISION_FILTERS)),
    bases=(SharedFilters,),
    kw_only=True,
)


class DecisionQuery(_Filtered, kw_only=True):  # type: ignore[misc, valid-type, call-arg]
    status: Annotated[
        list[str], Meta(description="Any of those that `list` takes, disputed and superseded.")
    ] = field(default_factory=list)
    waiting: Annotated[bool, Meta(description="Only open, deferred and disputed ones.")] = False
    overdue: bool = False
    order: Order = Order.OPENED

    def filters(self, root: Path, **changes: Any) -> Filters:
        inputs.one_or_many("tag", self.tag)  # So that an error names the parameter as the URL does.
        given = {each.name: getattr(self, each.argument.flag or each.name) for each in _DECISION_FILTERS}
        given |= {"status": self.states() - STATES.keys(), "person": self.person, "file": self.path_in(root)}
        return Filters(root, **given | changes)

    def states(self) -> frozenset[str]:
        given = {word.strip() for value in self.status for word in value.split(",")}
        return frozenset(given & STATES.keys()) | choices("status", given - STATES.keys(), StatusFilter)

    def selection(self, root: Path) -> Selection:
        start, end = self.period()
        return Selection(
            filters=self.filters(root, status=None, file=None),
            order=self.order,
            start=start,
            end=end,
            words=self.q,
            states=self.states(),
            file=self.path_in(root),
            waiting=self.waiting,
            overdue=self.overdue,
        )


class DecisionPageQuery(DecisionQuery, kw_only=True):  # type: ignore[call-arg]
    limit: Limit = DEFAULT_LIMIT
    cursor: Cursor | None = None
    leads: Leads = limits.DEFAULT_LEADS


class PrecedentQuery(InMission, kw_only=True):
    question: Annotated[str, Meta(description="The question, in any words.")] = ""
    limit: Limit = precedent.DEFAULT_LIMIT
    leads: Leads = limits.DEFAULT_LEADS


class PassageQuery(InProject, kw_only=True):
    q: Annotated[str, Meta(description="A question, a path, FILE:LINE or FILE:FIRST-LAST.")] = ""
    limit: Annotated[int, Meta(ge=1, le=limits.LIST_ITEMS)] = DEFAULT_PASSAGES


class FeatureQuery(SharedFilters, kw_only=True):
    """A feature is in a period if it was under way at any time in it."""

    status: Annotated[list[str], Meta(description="Any of in_progress, shipped and abandoned.")] = []
    limit: Limit = DEFAULT_LIMIT
    cursor: Cursor | None = None


class Promotion(Struct, kw_only=True, forbid_unknown_fields=True):
    """The body of `promote`. `new` makes a decision even if the ledger has this question."""

    mission: str | None = None
    new: bool = False


class Sharer(Struct, kw_only=True, forbid_unknown_fields=True):
    """The body of `share`. `name` becomes the commit's author."""

    name: str


def from_query(pairs: Iterable[tuple[str, str]], kind: type[_Kind]) -> _Kind:
    """Parse a query string. A blank value counts as missing, since a form sends its empty fields too."""
    fields = {each.encode_name: each for each in msgspec.structs.fields(kind)}  # type: ignore[arg-type]
    given: dict[str, list[str]] = {}
    for name, value in pairs:
        if name not in fields:
            known = ", ".join(fields) or "none"
            raise invalid(name, f"'{one_line(name, 60)}' is not a parameter here. These are: {known}.")
        if value.strip():
            given.setdefault(name, []).append(value.strip())
    return kind(**{fields[name].name: _value(name, values, fields[name]) for name, values in given.items()})


def from_body(data: bytes, kind: type[_Kind]) -> _Kind:
    try:
        return msgspec.json.decode(data or b"{}", type=kind)
    except (msgspec.DecodeError, UnicodeDecodeError, RecursionError) as error:
        raise invalid("body", f"The body is not the JSON that this route takes: {error}.") from None


def cursor_for(place: tuple[str, ...]) -> str:
    return base64.urlsafe_b64encode(msgspec.json.encode(place)).decode().rstrip("=")


def place_in(cursor: str | None, kind: type[_Kind]) -> _Kind | None:
    try:
        return (
            None
            if cursor is None
            else msgspec.json.decode(base64.urlsafe_b64decode(f"{cursor}=="), type=kind)
        )
    except (ValueError, msgspec.DecodeError, RecursionError):
        raise invalid(
            "cursor", "cursor is not a next_cursor of this route. Leave it out to start again."
        ) from None


def _value(name: str, values: list[str], wanted: msgspec.structs.FieldInfo) -> Any:
    many = wanted.default_factory is list
    if len(values) > 1 and not many:
        raise invalid(name, f"{name} is given {len(values)} times. Give it once.")
    kind = next((each for each in get_args(wanted.type) if type(None) in get_args(wanted.type)), wanted.type)
    try:
        return msgspec.convert(values if many else values[0], kind, strict=False)
    except msgspec.ValidationError as error:
        allowed = kind if isinstance(kind, EnumType) else ()
        expected = (
            f"give one of {', '.join(allowed)}" if allowed else str(error).replace("Expected", "expected")
        )
        raise invalid(name, f"{name} cannot be '{one_line(values[0], 40)}': {expected}.") from None
