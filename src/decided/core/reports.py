"""What the reflecting and exchanging verbs return. The attributes are the keys of the JSON replies."""

from typing import Literal

from msgspec import Struct


class Topic(Struct, frozen=True):
    """A chain of supersessions, named by its first id, or a file. `subject` is its question or its path."""

    topic: str
    kind: Literal["chain", "file"]
    subject: str
    reversals: int


class DraftRule(Topic, frozen=True):
    """A topic with its rule as Markdown, and the ids of its reversals."""

    rule: str
    decision_ids: list[str]
    in_file: bool = False


class Review(Struct, frozen=True):
    """The reply of `review`. `added` holds the topics that this call put into the file at `path`."""

    count: int
    drafts: list[DraftRule]
    added: list[str]
    path: str


class Spread(Struct, frozen=True):
    """How long something took or has lasted."""

    count: int
    median_seconds: float | None
    longest_seconds: float | None


class Stats(Struct, frozen=True):
    """The reply of `stats`."""

    count: int
    superseded: int
    by_status: dict[str, int]
    by_flow: dict[str, int]
    by_mission: dict[str, int]
    time_to_answer: Spread
    deferral_age: Spread
    most_reversed: list[Topic]


class CommitProblem(Struct, frozen=True):
    """What is wrong with a commit message. `commit` is null for a message in a file."""

    commit: str | None
    reference: str | None
    detail: str


class CommitCheck(Struct, frozen=True):
    """The reply of `check-commit`. `decision_ids` are the current decisions that the messages name."""

    ok: bool
    checked: int
    decision_ids: list[str]
    problems: list[CommitProblem]


class ImportProblem(Struct, frozen=True):
    """Something in a source that was not imported as it stands."""

    path: str
    line: int
    detail: str


class ImportReply(Struct, frozen=True):
    """The reply of `import`. `updated` counts decisions that were open here and are closed in the source."""

    dry_run: bool
    mission_slug: str
    imported: int
    updated: int
    unchanged: int
    decision_ids: list[str]
    problems: list[ImportProblem]


class ExportReply(Struct, frozen=True):
    """The reply of `export`. `text` is the export itself, unless it went to `files`."""

    count: int
    files: list[str]
    text: str | None
