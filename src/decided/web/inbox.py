"""The routes for the inbox of captured decisions."""

from msgspec.structs import asdict

from decided.capture import inbox, overview, projects, promotion, store
from decided.capture.costs import costs
from decided.capture.replies import CaptureReply, Inbox
from decided.capture.run import capture_conversations
from decided.support.root import working_in
from decided.web.parameters import InProject, NoParameters, Promotion
from decided.web.replies import InboxState, PromotedItem
from decided.web.workspace import Workspace


def state(workspace: Workspace, wanted: InProject) -> InboxState:
    """List the captured decisions that wait."""
    with store.opened() as db:
        name = projects.filed_under(db, wanted.project)
    waiting = inbox.inbox(project=name)
    read, spent = overview.overview(name), costs(project=name)
    return InboxState(
        waiting.count, waiting.items, read, spent, inbox.dismissed(name), unreadable=waiting.unreadable
    )


def capture(workspace: Workspace, wanted: InProject) -> CaptureReply:
    """Take people's new answers into the inbox. No model is asked."""
    return capture_conversations(project=wanted.project, use_model=False)


def promote(workspace: Workspace, wanted: NoParameters, item_id: str, body: Promotion) -> PromotedItem:
    """Put an item into its project's ledger."""
    notes: list[str] = []
    with working_in(str(workspace.root)):
        done = promotion.promote(None, body.mission, [item_id], link=not body.new, notify=notes.append)
    with store.opened() as db:
        [item] = inbox.named_items(db, [item_id])
    return PromotedItem(**asdict(done.decisions[0]), notes=notes, promoted=item.state == "promoted")


def dismiss(workspace: Workspace, wanted: NoParameters, item_id: str) -> Inbox:
    """Take an item out of the inbox."""
    return inbox.dismiss([item_id])


def restore(workspace: Workspace, wanted: NoParameters, item_id: str) -> Inbox:
    """Put a dismissed item back into the inbox."""
    return inbox.restore([item_id])
