"""`capture`: once, or for as long as it is left running."""

import time
from collections.abc import Callable

import msgspec

from decided.capture import answers, conversations, projects, schedule, store
from decided.capture.conversations import Conversation
from decided.capture.replies import CaptureReply, Item, Skip
from decided.core.caller import Notify, ignore
from decided.core.errors import DecisionError
from decided.support.files import os_cause
from decided.support.lock import try_exclusive
from decided.support.sqlite import Db, transaction

Clock = Callable[[], float]


def capture_conversations(
    *,
    project: str | None = None,
    use_model: bool = True,
    dry_run: bool = False,
    clock: Clock | None = None,
    ended: str | None = None,
    notify: Notify | None = None,
) -> CaptureReply:
    """Take the decisions in new conversations into the inbox.

    Args:
        project: Only this registered project, by its name or folder.
        use_model: Ask a model too, in the projects that allow it.
        dry_run: Store and send nothing, and return what would be sent.
        clock: Gives the time in seconds. With it, the model is asked only when the schedule says so.
        ended: The id of a conversation that has just ended.
        notify: Called with each message for the user, such as progress or a warning.
    """
    reply, say = CaptureReply(dry_run=dry_run), notify or ignore
    with store.opened() as db:
        name = projects.filed_under(db, project)
        if not dry_run:
            store.mask_earlier_items(db)
            projects.remember_worktrees(db, projects.registered(db))
        every = conversations.find(db, say, reply.links.append)
        found = [each for each in every if name in (None, each.project.name)]
        reply.conversations = len({each.id for each in found})
        _take_answers(db, [each for each in found if each.has_grown], reply, say)
        minable = {each.id: each for each in found if each.project.mine and not each.position.is_subagent}
        if use_model and minable:
            _mine(db, list(minable.values()), reply, clock, ended, say)
    return reply


def watch(
    report: Callable[[CaptureReply], object],
    *,
    use_model: bool = True,
    clock: Clock = time.time,
    sleep: Callable[[float], object] = time.sleep,
    afterwards: Callable[[], object] = lambda: None,
    notify: Notify | None = None,
) -> None:
    """Capture on the schedule until interrupted, each time followed by `afterwards`.

    Returns at once if another process is watching.
    """
    with store.opened(create=True), try_exclusive("watch") as is_only_watcher:
        while is_only_watcher:
            try:
                report(capture_conversations(use_model=use_model, clock=clock, notify=notify))
                afterwards()
            except DecisionError as error:
                # Keep watching: a full disk, say, may be fixed before the next round.
                if notify:
                    notify(error.message)
            sleep(schedule.POLL)


def _take_answers(db: Db, grown: list[Conversation], reply: CaptureReply, notify: Notify) -> None:
    """Read new answers into the inbox, committing once a second. After a kill, the rest is read again."""
    saved_at, counted = time.monotonic(), set[str]()
    items: list[Item] = []
    positions: list[tuple[str, str, bytes]] = []
    for number, (transcript, project, position) in enumerate(grown, 1):
        try:
            found, position, size = answers.read(transcript, position, project.name)
        except OSError as error:
            reason = f"it cannot be read: {os_cause(error)}"
            reply.skipped.append(Skip(project.name, position.conversation_id, reason))
        else:
            reply.bytes_read += size
            items += found
            positions.append((transcript.path, project.name, msgspec.json.encode(position)))
        if number < len(grown) and time.monotonic() - saved_at < 1:
            continue
        if reply.dry_run:
            counted |= {item.id for item in items if not store.has_answer(db, item)}
            reply.answers = len(counted)
        else:
            with transaction(db):
                new = [item for item in items if not store.has_answer(db, item)]
                reply.answers += sum(store.add_item(db, item) for item in new)
                db.executemany("INSERT OR REPLACE INTO transcripts VALUES (?, ?, ?)", positions)
        saved_at, items, positions = time.monotonic(), [], []
        if number < len(grown):
            notify(f"Read {number:,} of {len(grown):,} transcripts.")


def _mine(
    db: Db,
    minable: list[Conversation],
    reply: CaptureReply,
    clock: Clock | None,
    ended: str | None,
    notify: Notify,
) -> None:
    from decided.capture import mining
    from decided.capture.costs import model_turn

    with model_turn(db) as may_call:
        if not may_call:
            notify("Another capture is asking the model, so this one took only people's answers.")
            return
        miner = mining.Miner(db, reply, clock, notify)
        for conversation in minable:
            # Check consent again before each call, since the user may have withdrawn it during the last.
            if conversation.project in projects.registered(db):
                miner.take(conversation, has_ended=conversation.id == ended)
