"""What `verify` returns. The attributes are the keys of the JSON replies."""

from enum import StrEnum
from typing import Literal

from msgspec import Struct, field

from decided.core.findings import Kind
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
    longer reaches, a `rule` that ended or narrowed, or a `question` that was canceled or withdrawn.
    """

    kind: Literal["setting", "job", "excuse", "file", "rule", "question"]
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
