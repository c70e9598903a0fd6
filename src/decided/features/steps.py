"""The model's part in a build, in order."""

from contextlib import nullcontext

from decided.capture import store
from decided.capture.costs import model_turn
from decided.capture.replies import Registered
from decided.core.caller import Notify
from decided.features.adviser import Adviser, BuildState
from decided.features.describing import describe
from decided.features.replies import BuildReply
from decided.features.sorting import choose, discover
from decided.features.tidying import tidy
from decided.support.sqlite import Db


def advise(db: Db, project: Registered, state: BuildState, reply: BuildReply, notify: Notify) -> bool:
    """Run the model's steps. Returns False if it could not be asked, or failed."""
    state.log.asked_at = state.now
    with store.opened() as private, nullcontext(True) if reply.dry_run else model_turn(private) as free:
        adviser = Adviser(db, private, project, reply, notify)
        if obstacle := (None if reply.dry_run else adviser.model.why_unavailable) or (
            None if free else "it is busy"
        ):
            adviser.note(f"No model was asked: {obstacle}.")
            return False
        for step in (discover, choose, tidy, describe) if state.groups else ():
            step(adviser, state)
    return not adviser.has_failed
