"""Checking the arguments that the writing verbs share: a decision's details, and who decided."""

import os
from collections.abc import Iterable
from datetime import date
from functools import partial

from decided.core import caller, inputs, limits, secrets
from decided.core.arguments import StrPath
from decided.core.details import Decider, Details
from decided.core.model import DEFAULT_ACTOR, MCP_ACTOR
from decided.core.text import one_line
from decided.core.times import parse_day
from decided.ledger.project import Project
from decided.support import git
from decided.support.root import root_relative


def given_details(
    project: Project,
    files: Iterable[StrPath] | None,
    tags: Iterable[str] | None,
    by: str | None,
    due: str | date | None = None,
    owner: str | None = None,
    forbid: tuple[str, ...] = (),
) -> Details:
    return Details(
        decided_by=None if by is None else inputs.choice("by", by, Decider),
        files=tuple(root_relative(project.root, path) for path in inputs.items("files", files)),
        tags=tuple(inputs.key("tags", tag).strip() for tag in inputs.items("tags", tags)),
        due=None if due is None else parse_day("due", due),
        owner=(inputs.optional_key("owner", owner) or "").strip() or None,
        forbid=forbid,
    )


def who_decided(project: Project, resolved_by: str | None, actor: str, given: Details) -> str | None:
    """The name to store with an outcome. If a person decides and the call names nobody, it is git's user."""
    named = inputs.optional_key("resolved_by", resolved_by)
    is_a_person = given.decided_by is Decider.HUMAN if given.decided_by else caller.is_a_person()
    if named or not is_a_person or actor not in (DEFAULT_ACTOR, MCP_ACTOR):
        return named
    return one_line(secrets.mask(git.user_name(project.root) or ""), limits.KEY_CHARS) or None


def missing_file_warnings(project: Project, files_of_each: list[tuple[str, ...]]) -> list[list[str]]:
    """For each call, a warning for each of its files that matches nothing, as a misspelled one would."""
    absent = {each for files in files_of_each for each in files if not os.path.lexists(project.root / each)}
    if absent:
        from decided.core import paths  # Most calls name no such file.
        from decided.support.work_tree import as_meant, listing

        present = listing(project.root).all() if any(paths.base(each) != each for each in absent) else []
        absent = {
            each
            for each in absent
            if not any(map(partial(paths.concerns, as_meant(project.root, each)), present))
        }
    advice = "If that is a mistake, drop it with `decided amend`."
    return [
        [f"'{one_line(pattern)}' matches no file. {advice}" for pattern in files if pattern in absent]
        for files in files_of_each
    ]
