"""What every writing verb takes beside its texts, and what its reply says of that."""

import os
from collections.abc import Iterable
from datetime import date

from msgspec.structs import asdict, replace

from decided.core import caller, inputs, limits, secrets
from decided.core.details import Decider, Details
from decided.core.errors import invalid
from decided.core.ledger import Ledger
from decided.core.links import Located
from decided.core.model import DEFAULT_ACTOR, MCP_ACTOR
from decided.core.text import one_line
from decided.core.times import parse_day
from decided.ledger.project import Project
from decided.ledger.replies import DeclaredDecision
from decided.system import git
from decided.system.root import StrPath, root_relative


def given_details(
    project: Project,
    files: Iterable[StrPath] | None,
    tags: Iterable[str] | None,
    by: str | None,
    due: str | date | None = None,
    owner: str | None = None,
    forbid: Iterable[str] | None = (),
) -> Details:
    return Details(
        decided_by=None if by is None else inputs.choice("by", by, Decider),
        files=tuple(root_relative(project.root, path) for path in inputs.items("files", files)),
        tags=tuple(inputs.key("tags", tag).strip() for tag in inputs.items("tags", tags)),
        due=None if due is None else parse_day("due", due),
        owner=(inputs.optional_key("owner", owner) or "").strip() or None,
        forbid=tuple(map(_pattern, inputs.one_or_many("forbid", forbid))),
    )


def _pattern(written: str) -> str:
    from decided.ledger.prohibitions import fault_in

    if fault := fault_in(written):
        advice = (
            "Escape any sign that is meant literally. Look-arounds and back-references are not supported."
        )
        raise invalid(
            "forbid", f"forbid is not a regular expression that RE2 takes: {one_line(fault, 200)}. {advice}"
        )
    return written


def already_matching(project: Project, ledger: Ledger, decision_id: str, given: Details) -> int | None:
    """How many lines match the patterns that a call has just given. None if it gave none."""
    if not given.forbid:
        return None
    from decided.ledger.prohibitions import Prohibitions
    from decided.system.work_tree import listing

    decision = replace(ledger.decision(decision_id), forbid=list(given.forbid))
    return sum(1 for _ in Prohibitions(project, [decision]).in_work_tree(listing(project.root)))


def who_decided(project: Project, resolved_by: str | None, actor: str, given: Details) -> str | None:
    """The name to store with an outcome. If a person decides and the call names nobody, it is git's user."""
    named = inputs.optional_key("resolved_by", resolved_by)
    is_a_person = given.decided_by is Decider.HUMAN if given.decided_by else caller.is_a_person()
    if named or not is_a_person or actor not in (DEFAULT_ACTOR, MCP_ACTOR):
        return named
    return one_line(secrets.mask(git.user_name(project.root) or ""), limits.KEY_CHARS) or None


def warnings_about(project: Project, given: Details) -> list[str]:
    """A warning for each given file that matches nothing, as a misspelled one would."""
    absent = [pattern for pattern in given.files if not os.path.lexists(project.root / pattern)]
    if not absent:
        return []
    from decided.core import paths  # Most calls name no such file.
    from decided.system.work_tree import listing

    present = listing(project.root).all() if any(paths.base(each) != each for each in absent) else []
    return [
        f"'{one_line(pattern)}' matches no file. If that is a mistake, drop it with `decided amend`."
        for pattern in absent
        if not any(paths.concerns(pattern, path) for path in present)
    ]


def declared(project: Project, located: Located, given: Details, *, repeat: bool) -> DeclaredDecision:
    """The reply of a write: the decision, and what there is to say of the details that were given."""
    return DeclaredDecision(
        **asdict(located.decision()),
        idempotent=repeat,
        warnings=warnings_about(project, given),
        already_matching=already_matching(project, *located, given),
    )
