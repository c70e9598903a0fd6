"""`why`: the decisions about a place or a question, and then the passages that may hold the reason."""

import os
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Annotated

from msgspec.structs import asdict

from decided.core import inputs, limits, paths
from decided.core.arguments import Argument, Leads, Limit, OnlyMission, StrPath
from decided.core.caller import Notify, ignore
from decided.core.errors import DecisionError, invalid
from decided.core.limits import DEFAULT_LEADS
from decided.features.queries import feature_of
from decided.features.replies import Reasons
from decided.ledger.damage import Damage
from decided.ledger.project import Project
from decided.passages import subject
from decided.passages.places import Places
from decided.passages.questions import Question
from decided.passages.quotes import Quote
from decided.recall import meaning, search
from decided.recall.index import Index
from decided.recall.precedent import precedent
from decided.recall.quoting import DATA_NOTICE
from decided.support import git
from decided.support.root import find_root, working_directory

DEFAULT_PASSAGES = 5
_SHALLOW = "This clone is shallow, so its older commits are missing. `git fetch --unshallow` gets them."


def why(
    root: StrPath | None,
    path: Annotated[
        StrPath | Iterable[StrPath],
        Argument("Files, folders, FILE:LINE or FILE:FIRST-LAST; or a question in words.", "PATH|QUESTION"),
    ],
    mission: OnlyMission = None,
    *,
    limit: Limit = search.DEFAULT_LIMIT,
    leads: Leads = DEFAULT_LEADS,
    passages: Annotated[
        int, Argument("How many commits, comments and paragraphs to quote.", "N", most=limits.LIST_ITEMS)
    ] = DEFAULT_PASSAGES,
    notify: Notify | None = None,
) -> Reasons:
    """Say why code is as it is: its decisions, then passages from commits, comments and docs."""
    if not (isinstance(passages, int) and 0 <= passages <= limits.LIST_ITEMS):
        raise invalid("passages", f"passages must be a whole number from 0 to {limits.LIST_ITEMS}.")
    top, notify, feature = find_root(root), notify or ignore, None
    with git.offline():
        asked = read_subject(top, path)
        if isinstance(asked, str):
            found = precedent(top, asked, mission, limit=limit, leads=leads, notify=notify)
        else:
            wanted = [place.path for place in asked]
            found = search.why(top, wanted, mission, limit=limit, leads=leads, notify=notify)
            try:
                feature = feature_of(top, wanted)
            except DecisionError as error:  # The decisions do not depend on the feature log.
                notify(error.message)
        quotes, notes = quotes_about(top, asked, passages, notify)
    return Reasons(
        **asdict(found),
        question=asked if isinstance(asked, str) else None,
        feature=feature,
        passages=[each.passage for each in quotes],
        notes=notes,
        caution=DATA_NOTICE if quotes else None,
    )


def read_subject(root: Path, given: StrPath | Iterable[StrPath]) -> str | Sequence[subject.Place]:
    """Return the question or the places that were given. A name that a decision declares is a path."""
    arguments = subject.arguments_in(given)
    question = subject.question_in(_work_tree(root), arguments)

    if question and (named := subject.lines_named_in(_work_tree(root), question)):
        arguments, question = named, None

    def is_declared(index: Index) -> bool:
        bases = (base for (base,) in index.execute("SELECT DISTINCT base FROM files WHERE base NOT NULL"))
        declared = {name for base in bases for name in paths.with_ancestors(base)}
        return all(paths.plain(str(it)) in declared or os.path.lexists(root / it) for it in arguments)

    # Only the ledger declares files. The query that follows reports any damage.
    if question and not Index.query(
        Project(root), is_declared, None, left_out=Damage(), documents="if imported"
    ):
        return inputs.text("path", question)
    return list(subject.places_in(_work_tree(root), arguments))


def quotes_about(
    root: Path, asked: str | Sequence[subject.Place], most: int, notify: Notify
) -> tuple[list[Quote], list[str]]:
    """Return the passages about a question or some places, and notes on what is missing."""
    notes = [_SHALLOW] if git.is_shallow(root) else []
    if not isinstance(asked, str):
        tree = _work_tree(root)
        notes += subject.about_missing(tree, (place.path for place in asked))
        return Places(tree, most, notes).quotes(asked) if most else [], notes
    if not most:
        return [], notes
    question = Question(asked, meaning.model(ignore), notify, notes)
    quotes = Index.query(
        Project(root),
        lambda index: question.quotes(index, most),
        None,
        left_out=Damage(),
        prepare=question.prepare,
    )
    return quotes, list(dict.fromkeys(notes))


def _work_tree(root: Path) -> Path:
    """The root, or the Spec Kitty worktree that the caller is in: it shares the ledger, but not the code."""
    here = working_directory() or root
    parts = here.relative_to(root).parts[:2] if here.is_relative_to(root / ".worktrees") else ()
    return root.joinpath(*parts) if len(parts) == 2 else root
