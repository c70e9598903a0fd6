"""What `verify` returns. The attributes are the keys of the JSON replies."""

from enum import StrEnum
from typing import Literal

from msgspec import Struct

from decided.core.findings import Kind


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


class Report(Struct, frozen=True):
    """The reply of `verify`. `findings` are the errors, and any of them makes the status `drift`."""

    status: Literal["clean", "drift"]
    mission_count: int
    deferred_count: int
    marker_count: int
    findings: list[Finding]
    warnings: list[Finding]
