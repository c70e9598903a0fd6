"""`check-commit`: a commit message may name only decisions that are in force."""

import os
import re
from pathlib import Path

from decided.core import inputs, limits
from decided.core.arguments import StrPath
from decided.core.caller import Notify, argument
from decided.core.decision import Decision
from decided.core.errors import invalid
from decided.core.text import one_line
from decided.gate.replies import CommitCheck, CommitProblem
from decided.ledger.damage import Damage
from decided.ledger.project import Project
from decided.recall.index import Index
from decided.recall.trailers import references_in
from decided.support import git, git_log
from decided.support.files import check_named, decode, os_cause

_MADE_BY_GIT = (
    r"Merge (?:branch|pull request|remote-tracking|tag|commit|[0-9a-f]{7})|(?:fixup|squash|amend)! "
)


def check_commit(
    root: StrPath | None,
    file: StrPath | None = None,
    *,
    commits: str | None = None,
    require: bool = False,
    notify: Notify | None = None,
) -> CommitCheck:
    """Check that commit messages name only current decisions. Problems are reported, not raised.

    If a decision is not found and a mission cannot be read, that mission's error is raised.

    Args:
        root: The repository's root. None finds it as the command line does.
        file: A file that holds one commit message.
        commits: Instead of a file, a git range such as `main..HEAD`.
        require: Make it a problem if a message names no decision.
        notify: Called with each message for the user, such as progress or a warning.
    """
    if (file is None) == (commits is None):
        raise invalid(
            "file",
            f"Give either a file that holds a commit message, or {argument('commits', '--range')} A..B.",
        )
    project = Project(root)
    messages = {None: _from_file(project, file)} if file is not None else _from_git(project, commits or "")

    left_out = Damage()

    def ask(index: Index) -> CommitCheck:
        named, problems = [], []
        for commit, message in messages.items():
            references = list(references_in(index, message))
            for reference, found in references:
                if not found:
                    left_out.refuse()
                if detail := _fault(reference, found):
                    problems.append(CommitProblem(commit, reference, detail))
                else:
                    named.append(next(d.decision_id for d in found if d.current))
            if require and not references and not re.match(_MADE_BY_GIT, message):
                detail = "The message names no decision. End it with a line `Decision: ID`."
                problems.append(CommitProblem(commit, None, detail))
        named = list(dict.fromkeys(named))
        return CommitCheck(not problems, len(messages), named, problems, unreadable=left_out.named())

    return Index.query(project, ask, notify, left_out=left_out)


def _from_file(project: Project, file: StrPath) -> str:
    """The message as git will store it: without comments, or the diff below the scissors line."""
    name = one_line(os.fspath(file))
    check_named(project.root, Path(file))
    try:
        with open(file, "rb") as stream:
            data = stream.read(limits.DOCUMENT_BYTES)
        text, *diff = re.split(r"(?m)^\S++ -{20,} >8 -{20,}$", decode(data), maxsplit=1)
    except OSError as error:
        raise invalid("file", f"Cannot read {name}: {os_cause(error)}.") from None
    except ValueError:
        raise invalid("file", f"Cannot read {name}: it is not text.") from None
    if len(data) == limits.DOCUMENT_BYTES and not diff:
        raise invalid(
            "file", f"{name} is over the limit of {limits.DOCUMENT_BYTES >> 20} MiB. Name the message's file."
        )
    return re.sub(rf"(?m)^{re.escape(_comment_start(project, text))}.*\n?", "", text).strip()


def _comment_start(project: Project, text: str) -> str:
    """Return the comment prefix. Under `auto`, git's template has the chosen character alone on a line."""
    configured = git.comment_start(project.root)
    if configured.lower() != "auto":
        return configured
    chosen = re.findall(r"(?m)^([#;@!$%^&|:])$", text)
    return chosen[-1] if chosen else "#"


def _from_git(project: Project, commits: str) -> dict[str | None, str]:
    try:
        listed = git_log.read(project.root, "--reverse", "--end-of-options", inputs.key("range", commits))
        return {commit.id: commit.message for commit in listed}
    except git.GitError as error:
        raise invalid(
            "range", f"Cannot list the commits '{commits}': {error}. Give a range such as main..HEAD."
        ) from None


def _fault(reference: str, found: list[Decision]) -> str | None:
    shown = one_line(reference, 100)
    if not found:
        return (
            f"'{shown}' names no decision. Find it with `decided search`, or make it with `decided record`."
        )
    if len({decision.decision_id for decision in found}) > 1:
        return f"'{shown}' fits several decisions. Give the whole id."
    if all(decision.withdrawn for decision in found):
        return f"'{shown}' was withdrawn. Name a decision that is in force."
    if not any(decision.current for decision in found):
        by = f" by {found[0].superseded_by}" if found[0].superseded_by else ""
        return f"'{shown}' is {found[0].state}{by}. Name the decision in force."
    return None
