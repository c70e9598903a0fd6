"""What `diff` returns. The attributes are the keys of the JSON reply."""

from msgspec import Struct

from decided.core.decision import Decision, Lead
from decided.gate.replies import Finding, Weakening
from decided.ledger.replies import Partial


class OldAndNew(Struct, frozen=True):
    """A decision, and what stands in its place. `new` is null for one that was withdrawn."""

    old: Decision
    new: Decision | None

    @property
    def changed_fields(self) -> list[str]:
        """Where the two differ, apart from their answers and their places."""
        names = "question", "options", "rationale", "files", "forbid", "tags", "owner", "due", "decided_by"
        return [name for name in names if getattr(self.old, name) != getattr(self.new or self.old, name)]


class Touched(Struct, frozen=True):
    """A standing decision, and those of its files that have changed."""

    decision: Decision
    files: list[str]


class TouchedLead(Lead, frozen=True):
    """A strong lead, and the changed files that it may govern."""

    files: list[str]


class Diff(Partial, frozen=True):
    """The reply of `diff`. `base` and `head` are commits, and `head` is null for the work tree.

    `weakened` holds whatever makes the gate check less. `amended` holds the decisions that have changed in
    anything but their answers. `findings` and `warnings` are those of `verify --changed`.
    """

    base: str | None
    head: str | None
    weakened: list[Weakening]
    decided: list[Decision]
    reversed: list[OldAndNew]
    waiting: list[Decision]
    removed: list[Decision]
    amended: list[OldAndNew]
    touched: list[Touched]
    leads: list[TouchedLead]
    findings: list[Finding]
    warnings: list[Finding]
