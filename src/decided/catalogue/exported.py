"""Reading a MADR file that `decided export` wrote. Its front matter holds the decision's exact text."""

import msgspec
from msgspec import Struct

from decided.catalogue.written import ImportProblem, WrittenDecision, parse_time
from decided.core.model import Status
from decided.core.rules import Rule


class FrontMatter(Struct, kw_only=True, omit_defaults=True):
    id: str
    status: Status
    question: str
    opened: str
    closed: str | None = None
    answer: str | None = None
    rationale: str | None = None
    by: str | None = None
    options: list[str] = []
    files: list[str] = []
    tags: list[str] = []
    supersedes: list[str] = []
    rules: dict[str, list[str]] = {}
    """Their texts, by kind."""


def read(path: str, front_matter: object) -> WrittenDecision | ImportProblem:
    try:
        exact = msgspec.convert(front_matter, FrontMatter)
    except msgspec.ValidationError as error:
        return ImportProblem(
            path, 1, f"Not imported: its front matter is damaged ({error}). Export it again."
        )
    return WrittenDecision(
        name=f"export-{exact.id}",
        source="adr",
        path=path,
        line=1,
        question=exact.question,
        answer=exact.answer,
        status=exact.status,
        at=parse_time(exact.opened),
        closed_at=parse_time(exact.closed or ""),
        rationale=exact.rationale,
        options=exact.options,
        files=exact.files,
        tags=exact.tags,
        rules=[Rule(kind, text) for kind, texts in exact.rules.items() for text in texts],
        who=exact.by,
        supersedes=[f"export-{older}" for older in exact.supersedes],
        decision_id=exact.id,
    )
