"""The details that every writing verb takes."""

from collections.abc import Iterable
from datetime import date

from decided.core import inputs
from decided.core.details import Decider, Details
from decided.core.times import parse_day
from decided.ledger.project import Project
from decided.system.root import StrPath, root_relative


def given_details(
    project: Project,
    files: Iterable[StrPath] | None,
    tags: Iterable[str] | None,
    by: str | None,
    due: str | date | None = None,
) -> Details:
    return Details(
        decided_by=None if by is None else inputs.choice("by", by, Decider),
        files=tuple(root_relative(project.root, path) for path in inputs.items("files", files)),
        tags=tuple(inputs.key("tags", tag).strip() for tag in inputs.items("tags", tags)),
        due=None if due is None else parse_day("due", due),
    )
