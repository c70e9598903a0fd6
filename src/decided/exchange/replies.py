"""What `import` and `export` return. The attributes are the keys of the JSON replies."""

from msgspec import Struct

from decided.documents.written import ImportProblem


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
