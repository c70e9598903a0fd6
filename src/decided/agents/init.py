"""`init`: set a clone up, or undo that."""

from decided.agents import merge_setup
from decided.agents.plan import Plan
from decided.core.replies import InitReply
from decided.ledger.lock import locked
from decided.ledger.project import Project
from decided.ledger.root import StrPath


def init(root: StrPath | None, *, uninstall: bool = False, dry_run: bool = False) -> InitReply:
    """Set up the merge driver. Safe to repeat; what the user has edited is left alone."""
    project = Project(root)
    plan = Plan(project.root)
    with locked(project.root, project.root, has_log=False):
        if uninstall:
            merge_setup.uninstall(plan)
        else:
            merge_setup.install(plan, project.settings)
        if not dry_run:
            plan.carry_out()
    return InitReply(dry_run, bool(plan.changes), plan.changes, plan.left_alone)
