"""How each project stands as a whole: what its branch changes, and what has gone stale."""

from msgspec.structs import asdict

from decided.gate.diff import diff_decisions
from decided.recall.review import review
from decided.support import git
from decided.web import replies
from decided.web.parameters import DiffQuery, InProject
from decided.web.workspace import Workspace


def diff(workspace: Workspace, wanted: DiffQuery) -> replies.BranchDiff:
    """Say what a project's work tree decides and touches. The default project is the server's own."""
    name, watched, *_ = workspace.projects(wanted.project)[0]
    return replies.BranchDiff(name, git.branch(watched.root), diff_decisions(watched.root, wanted.refs))


def stale(workspace: Workspace, wanted: InProject) -> replies.StaleDecisions:
    """List the current decisions that no longer fit their repository."""
    found = workspace.of_each(wanted.project, lambda each: (each.name, review(each.watched.root).stale))
    listed = [replies.ListedStale(**asdict(each), project=name) for name, own in found for each in own]
    return replies.StaleDecisions(len(listed), listed, unreadable=workspace.unreadable(wanted.project))
