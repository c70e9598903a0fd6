"""What `verify`, `diff` and `check-commit` return. The attributes are the keys of the JSON replies."""

from enum import StrEnum
from typing import Literal

from msgspec import Struct, field

from decided.core.decision import Decision, Lead
from decided.core.findings import Kind
from decided.core.rules import RULE_KINDS
from decided.ledger.replies import Partial


class FixAction(StrEnum):
    """How to apply a finding's `fix`."""

    RUN = "run"
    APPEND = "append"
    REPLACE = "replace"
    DELETE = "delete"
    EDIT = "edit"


class Finding(Struct, frozen=True, kw_only=True):
    """One place where the documents and the ledger disagree. `fix_target` is the text that `fix` replaces.

    `owner` is who should answer the question. `alternative` is the command for one that nobody will answer.
    """

    kind: Kind
    decision_id_or_ref: str
    detail: str
    mission_slug: str
    path: str
    fix: str
    fix_action: FixAction
    fix_target: str | None = None
    location: str | None = None
    line: int | None = None
    source_line: str | None = None
    owner: str | None = None
    alternative: str | None = None


class Weakening(Struct, frozen=True):
    """A change after which the gate checks less. It fails nothing, and is for a reviewer to see.

    `kind` says what changed: a `setting`, the CI `job`, a line with a new `excuse`, a `file` that a rule no
    longer reaches, a `rule` that ended or narrowed, a `check` that a decision relies on, or a `question` that
    was canceled or withdrawn.
    """

    kind: Literal["setting", "job", "excuse", "file", "rule", "check", "question"]
    detail: str
    path: str
    line: int | None = None
    source_line: str | None = None
    decision_id: str | None = None


class Report(Struct, frozen=True, omit_defaults=True):
    """The reply of `verify`. `findings` are the errors, and any of them makes the status `drift`.

    `weakened` is there only under `changed`, if the change relaxes a setting, excuses a line or the like.
    """

    status: Literal["clean", "drift"]
    mission_count: int
    deferred_count: int
    marker_count: int
    findings: list[Finding]
    warnings: list[Finding]
    weakened: list[Weakening] = field(default_factory=list)


class CommitProblem(Struct, frozen=True):
    """What is wrong with a commit message. `commit` is null for a message in a file."""

    commit: str | None
    reference: str | None
    detail: str


class CommitCheck(Partial, frozen=True):
    """The reply of `check-commit`. `decision_ids` are the current decisions that the messages name."""

    ok: bool
    checked: int
    decision_ids: list[str]
    problems: list[CommitProblem]


class OldAndNew(Struct, frozen=True):
    """A decision, and what stands in its place. `new` is null for one that was withdrawn."""

    old: Decision
    new: Decision | None

    @property
    def changed_fields(self) -> list[str]:
        """The names of the fields that differ, leaving out its state and where it is stored."""
        names = [
            "question",
            "options",
            "final_answer",
            "rationale",
            "files",
            *RULE_KINDS,
            "tags",
            "owner",
            "due",
        ]
        return [
            name
            for name in (*names, "decided_by")
            if getattr(self.old, name) != getattr(self.new or self.old, name)
        ]


class Touched(Struct, frozen=True):
    """A standing decision, and the changed files that it covers."""

    decision: Decision
    files: list[str]


class TouchedLead(Lead, frozen=True):
    """A strong lead, and the changed files that it may govern."""

    files: list[str]


class RuleCount(Struct, frozen=True):
    """How many lines or files break a `rule`, at the base and now. `kind` names its argument."""

    decision: Decision
    kind: str
    rule: str
    before: int
    after: int


class NewDependency(Struct, frozen=True):
    """A dependency that a change adds to the manifest at `path`."""

    name: str
    path: str


class PlaceToAnswer(Struct, frozen=True):
    """Where to write a waiting question's answer: at its marker, or else on its page or in its document."""

    decision_id: str
    path: str
    line: int | None


class Diff(Partial, frozen=True):
    """The reply of `diff`. `base` and `head` are commits, and `head` is null for the work tree.

    `weakened` holds whatever makes the gate check less. `amended` holds the decisions that have changed in
    anything but what was chosen. `counts` has each rule whose violations changed in number, and each new or
    amended one that has any. `findings` and `warnings` are those of `verify --changed`.

    `decided` and `reversed` have an agent's own decisions first. `replaced` holds the answers that were both
    given and ended since the base, and `dependencies` the new ones that no decision in force mentions.
    """

    base: str | None
    head: str | None
    weakened: list[Weakening]
    decided: list[Decision]
    reversed: list[OldAndNew]
    replaced: list[OldAndNew]
    waiting: list[Decision]
    places_to_answer: list[PlaceToAnswer]
    dependencies: list[NewDependency]
    removed: list[Decision]
    amended: list[OldAndNew]
    counts: list[RuleCount]
    touched: list[Touched]
    leads: list[TouchedLead]
    findings: list[Finding]
    warnings: list[Finding]
