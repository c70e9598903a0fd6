"""Checking the arguments that the writing verbs share: a decision's details, and who decided."""

import os
from collections.abc import Iterable
from datetime import date
from functools import partial

from decided.core import caller, inputs, limits, paths, secrets
from decided.core.arguments import StrPath
from decided.core.details import EVERYWHERE, Decider, Details
from decided.core.errors import invalid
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
) -> Details:
    return Details(
        decided_by=None if by is None else inputs.choice("by", by, Decider),
        files=tuple(_stored_file(project, path) for path in inputs.items("files", files)),
        tags=tuple(inputs.key("tags", tag).strip() for tag in inputs.items("tags", tags)),
        due=None if due is None else parse_day("due", due),
        owner=(inputs.optional_key("owner", owner) or "").strip() or None,
    )


def _stored_file(project: Project, given: StrPath) -> str:
    """A leading `!` makes an exclusion, so a file whose own name starts with one is stored after `./`."""
    if isinstance(given, str) and given.startswith("!"):
        if not given[1:].strip() or (glob := root_relative(project.root, given[1:])) == EVERYWHERE:
            raise invalid(
                "files", f"'{given}' would leave out every file. Give a path or a glob after the '!'."
            )
        return f"!{glob}"
    stored = root_relative(project.root, given)
    return f"./{stored}" if stored.startswith("!") else stored


def who_decided(project: Project, resolved_by: str | None, actor: str, given: Details) -> str | None:
    """The name to store with an outcome. If a person decides and the call names nobody, it is git's user."""
    named = inputs.optional_key("resolved_by", resolved_by)
    is_a_person = given.decided_by is Decider.HUMAN if given.decided_by else caller.is_a_person()
    if named or not is_a_person or actor not in (DEFAULT_ACTOR, MCP_ACTOR):
        return named
    return one_line(secrets.mask(git.user_name(project.root) or ""), limits.KEY_CHARS) or None


def missing_file_warnings(project: Project, files_of_each: list[tuple[str, ...]]) -> list[list[str]]:
    """For each call, a warning for each of its files that matches nothing, as a misspelled one would."""
    named = {each.removeprefix("!") for files in files_of_each for each in files}
    absent = {each for each in named if not os.path.lexists(project.root / each)}
    if absent:
        from decided.support.work_tree import as_meant, listing  # Most calls name no such file.

        present = listing(project.root).all() if any(paths.base(each) != each for each in absent) else []
        absent = {
            each
            for each in absent
            if not any(map(partial(paths.concerns, as_meant(project.root, each)), present))
        }
    advice = "If that is a mistake, drop it with `decided amend`."
    return [
        [
            f"'{one_line(pattern)}' matches no file. {advice}"
            for pattern in files
            if pattern.removeprefix("!") in absent
        ]
        for files in files_of_each
    ]
