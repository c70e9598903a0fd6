"""A decision's details: the facts for which Spec Kitty's formats have no room.

Each field of `Details` is declared here once. How it is stored, merged, shown on the decision's page, read
back from that page by `repair` and copied into a reply all follow from its type and its `Detail`.
"""

from collections.abc import Callable, Collection, Iterable
from datetime import date, datetime
from enum import StrEnum
from typing import Annotated, Any, get_type_hints

from msgspec import UNSET, Struct, UnsetType
from msgspec.structs import asdict

from decided.core.paths import included
from decided.core.rules import RULE_KINDS, Rule, on_its_files, rules_of

EVERYWHERE = "."
"""Among a decision's files: the whole repository."""


class Decider(StrEnum):
    """Whether a person or a coding agent made a decision."""

    HUMAN = "human"
    AGENT = "agent"


class Settled(Struct, frozen=True):
    """An outcome that a supersession saw and replaced. As text, it is that decision's id."""

    decision_id: str
    resolved_at: datetime | None = None

    def __str__(self) -> str:
        return self.decision_id


class Evidence(Struct, frozen=True):
    """The place in a conversation where a decision was made. `harness` names the coding agent.

    `speaker` says whose words a quote is, for a decision that a model found and worded.
    """

    harness: str | None = None
    conversation_id: str | None = None
    call_id: str | None = None
    at: str | None = None
    quote: str | None = None
    speaker: Decider | UnsetType = UNSET

    def __str__(self) -> str:
        quote = " ".join((self.quote or "").split())
        return f"{self.speaker}: {quote}" if quote and self.speaker is not UNSET else quote


def _evidence_from_text(text: str) -> Evidence:
    speaker, separator, quote = text.partition(": ")
    if separator and speaker in tuple(Decider):
        return Evidence(quote=quote, speaker=Decider(speaker))
    return Evidence(quote=text)


class Detail(Struct, frozen=True):
    """How one field of `Details` behaves."""

    label: str | None = None
    """The label of its line on the decision's page, which shows `str` of each value. None for no line."""
    from_text: Callable[[str], object] = str
    """Reads one value back from that line."""
    wins_merge: object = None
    """The value that wins if two branches set different ones. By default the smaller value wins."""


class Details(Struct, frozen=True):
    """The details of one decision. A field is either a tuple or a single value."""

    decided_by: Annotated[Decider | None, Detail("Decided by", Decider, wins_merge=Decider.HUMAN)] = None
    files: Annotated[tuple[str, ...], Detail("Files")] = ()
    """Paths and globs. One that starts with `!` is left out of the others."""
    tags: Annotated[tuple[str, ...], Detail("Tags")] = ()
    due: Annotated[date | None, Detail("Due", date.fromisoformat)] = None
    owner: Annotated[str | None, Detail("Owner")] = None
    """Who should answer it."""
    forbid: Annotated[tuple[str, ...], Detail(RULE_KINDS["forbid"].label)] = ()
    """Regular expressions that must match no line of its files."""
    require: Annotated[tuple[str, ...], Detail(RULE_KINDS["require"].label)] = ()
    """Regular expressions that must match some line of each of its files."""
    forbid_path: Annotated[tuple[str, ...], Detail(RULE_KINDS["forbid_path"].label)] = ()
    """Globs that must match no file."""
    checked_by: Annotated[tuple[str, ...], Detail(RULE_KINDS["checked_by"].label)] = ()
    """Tests or linters' rules that must exist, each as `PATH` or `PATH::NAME`."""
    dropped: Annotated[tuple[str, ...], Detail()] = ()
    """The rules and files that were removed on purpose, kept so that they are not reported as lost."""
    inherits_rules: Annotated[bool | None, Detail()] = None
    """Set on a successor that must have each rule of the decisions that it replaces, or have dropped it."""
    settles: Annotated[tuple[Settled, ...], Detail("Settles", Settled)] = ()
    evidence: Annotated[tuple[Evidence, ...], Detail("Quotes", _evidence_from_text)] = ()
    synced_with: Annotated[str | None, Detail()] = None
    """A file outside the ledger that held the same answer when this decision was made.

    A document's decision that `amend` copied has it, and holds only as long as that document has it.
    """
    added_rationales: Annotated[tuple[str, ...], Detail()] = ()
    """The rationale that `amend` added to a decision with none. There are several only after a merge."""
    withdrawn: Annotated[bool | None, Detail()] = None
    """Whether it was `withdraw`, and not `cancel`, that ended this question."""
    reopened_because: Annotated[str | None, Detail("Reopened because")] = None
    points_to: Annotated[str | None, Detail("Points to")] = None
    """Set only on a link entry: the id of the decision that replaces the superseded one."""
    replaces: Annotated[tuple[str, ...], Detail("Replaces")] = ()
    """The decisions of other missions that were linked to this one."""

    @classmethod
    def holding(cls, rules: Collection[Rule], files: Iterable[str] = ()) -> "Details":
        """Details that have just these rules and files."""
        texts: dict[str, Any] = {
            kind: tuple(rule.text for rule in rules if rule.kind == kind) for kind in RULE_KINDS
        }
        return cls(files=tuple(files), **texts)

    @property
    def rules(self) -> list[Rule]:
        return rules_of(self)

    @property
    def dropped_details(self) -> "Details":
        """What `amend` removed, to subtract from other details. `dropped` does not keep each text's kind."""
        return self.holding([Rule(kind, text) for kind in RULE_KINDS for text in self.dropped], self.dropped)

    def plus(self, more: "Details") -> "Details":
        """These details with more added: tuples grow, and a single value replaces the old one."""
        fields = asdict(self)
        for name, value in asdict(more).items():
            if isinstance(value, tuple):
                fields[name] = tuple(dict.fromkeys(fields[name] + value))
            elif value is not None:
                fields[name] = value
        return Details(**fields)

    def minus(self, unwanted: "Details") -> "Details":
        """These details without the items of the other's tuples."""
        fields = asdict(self)
        for name, value in asdict(unwanted).items():
            if isinstance(value, tuple):
                fields[name] = tuple(item for item in fields[name] if item not in value)
        return Details(**fields)

    def with_rules_of(self, other: "Details") -> "Details":
        """These details with the other's rules and files. A rule that applied everywhere still does."""
        if not other.rules:
            return self
        joined = self.plus(self.holding(other.rules, other.files))
        narrows = included(joined.files) and any(
            on_its_files(each.rules) and not included(each.files) for each in (self, other)
        )
        return joined.plus(Details(files=(EVERYWHERE,))) if narrows else joined

    def unaccounted_for(self, other: "Details") -> "Details":
        """The other's rules, and the files that they cover, which these details neither have nor dropped."""
        files = included(other.files) if on_its_files(other.rules) else ()
        return self.holding(other.rules, files).minus(self).minus(self.dropped_details)

    @property
    def added_rationale(self) -> str | None:
        return "\n\n".join(self.added_rationales) or None

    def for_reply(self, names: Iterable[str]) -> dict[str, Any]:
        """The named fields as a reply holds them: a tuple as a list, and a date as text."""
        fields: dict[str, Any] = {}
        for name in names:
            value = getattr(self, name)
            kind = type(value)
            fields[name] = list(value) if kind is tuple else value.isoformat() if kind is date else value
        return fields


NO_DETAILS = Details()
DETAIL_FIELDS: dict[str, Detail] = {
    name: hint.__metadata__[0] for name, hint in get_type_hints(Details, include_extras=True).items()
}
