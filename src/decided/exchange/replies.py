"""What `import` and `export` return. The attributes are the keys of the JSON replies."""

from msgspec import Struct, field

from decided.catalogue.written import ImportProblem


class ImportReply(Struct, frozen=True):
    """The reply of `import`. `updated` counts decisions that were open here and are closed in the source.

    `missions` are all that it wrote in, and `mission_slug` is the first of them.
    """

    dry_run: bool
    mission_slug: str
    imported: int
    updated: int
    unchanged: int
    decision_ids: list[str]
    problems: list[ImportProblem]
    missions: list[str] = field(default_factory=list)


class ExportReply(Struct, frozen=True):
    """The reply of `export`. `text` is the export itself, unless it went to `files`."""

    count: int
    files: list[str]
    text: str | None
