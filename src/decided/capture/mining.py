"""Having the model find the decisions in a project's conversations."""

import time
from collections.abc import Callable
from hashlib import sha256
from typing import Any

import msgspec
from msgspec.structs import replace

from decided.capture import findings, rereading, schedule, store, turns
from decided.capture.conversations import Conversation
from decided.capture.costs import recorded_model
from decided.capture.replies import CaptureReply, Item, Outgoing, Skip
from decided.capture.schedule import Progress
from decided.core import limits
from decided.core.caller import Notify
from decided.core.details import Decider
from decided.core.model_call import Request
from decided.llm.calls import ModelBusyError, ModelError, estimated_tokens
from decided.support.files import os_cause
from decided.support.sqlite import Db, transaction


class Miner:
    """Asks the model about each conversation: on the schedule if it has a `clock`, or else at once."""

    def __init__(
        self, db: Db, reply: CaptureReply, clock: Callable[[], float] | None, notify: Notify
    ) -> None:
        self._db, self._reply, self._clock, self._notify = db, reply, clock, notify
        self._model = recorded_model(db)

    def take(self, conversation: Conversation, *, has_ended: bool) -> None:
        progress, transcript = _load(self._db, conversation), conversation.transcript
        before = msgspec.json.encode(progress)
        if has_ended:
            progress.ended_at = transcript.changed_at
        version = f"{transcript.size} {transcript.changed_at} {self._model.fingerprint}"
        if progress.version != version:
            progress.version, progress.settled, progress.failures, progress.skip = version, False, 0, None
        if not progress.settled and self._clock:
            progress.waiting_since = progress.waiting_since or self._clock()
        if not progress.settled and (
            not self._clock or schedule.is_due(progress, transcript.changed_at, self._clock())
        ):
            self._pass(conversation, progress)
        if progress.skip:
            self._reply.skipped.append(Skip(conversation.project.name, conversation.id, progress.skip))
        if not self._reply.dry_run and msgspec.json.encode(progress) != before:
            _save(self._db, conversation, progress)
        self._reply.model_calls = self._model.calls

    def _pass(self, conversation: Conversation, progress: Progress) -> None:
        if self._model.why_unavailable and not self._reply.dry_run:
            progress.skip = self._model.why_unavailable
            return
        try:
            said = turns.read(conversation.transcript, conversation.position.cwd)
        except OSError as error:
            progress.skip = f"it cannot be read: {os_cause(error)}"
            return
        digest = sha256(turns.render(said or []).encode()).hexdigest()
        known = [item for item in self._found_in(conversation) if item.conversation_id == conversation.id]
        known = [item for item in known if not item.obsolete]
        request = findings.request(said or [], known)
        progress.skip = (
            f"over {limits.MINED_BYTES >> 20} MiB" if said is None else self._model.too_long(request)
        )
        if progress.skip or not said or digest == progress.digest:
            progress.settled, progress.waiting_since = True, None
        elif self._reply.dry_run:
            text = f"{request.instructions}\n\n{request.text}"
            size = len(text.encode()), estimated_tokens(request)
            self._reply.would_send.append(Outgoing(conversation.project.name, conversation.id, *size, text))
        elif (answer := self._attempt(conversation, progress, request)) is not None:
            progress.settled, progress.digest, progress.failures, progress.waiting_since = (
                True,
                digest,
                0,
                None,
            )
            found = findings.verified(answer, said, _blank(conversation), conversation.position.cwd)
            self._reply.dropped_decisions += len(found.dropped_ids)
            self._reply.dropped_quotes += found.dropped_quotes
            self._reply.dropped_files += found.dropped_files
            with transaction(self._db):
                self._keep(conversation, found, said)
                _save(self._db, conversation, progress)

    def _attempt(self, conversation: Conversation, progress: Progress, request: Request) -> Any:
        now = self._clock or time.time
        progress.attempts = [*schedule.recent(progress.attempts, now()), now()]
        _save(self._db, conversation, progress)
        self._notify(f"Asking the model about {conversation.id} of {conversation.project.name}.")
        try:
            return self._model.ask(request, conversation.project.name, conversation.id)
        except ModelBusyError as error:
            progress.skip = str(error)
            return None
        except ModelError as error:
            progress.failures, progress.failed_at = progress.failures + 1, now()
            progress.settled = progress.failures >= schedule.MOST_FAILURES
            outlook = (
                "three failures in a row, so not tried until it changes"
                if progress.settled
                else "the call failed"
            )
            progress.skip = f"{outlook} ({error})"
            return None

    def _keep(self, conversation: Conversation, found: findings.Findings, said: list[turns.Turn]) -> None:
        """Store what the model found.

        Known items keep their ids, dates and states. One that is not found again becomes obsolete, unless a
        person has promoted it.
        """
        stored = self._found_in(conversation)
        own = {item.id: item for item in stored if item.conversation_id == conversation.id}
        others = [item for item in stored if item.conversation_id != conversation.id]
        for item, old in rereading.paired(found.items, list(own.values())):
            if old and self._update(own.pop(old.id), item, rereading.revises(item, old, said)):
                continue
            # A fork starts with its parent's turns, times included.
            if not any(other.ts == item.ts and rereading.cite_alike(item, other) for other in others):
                self._reply.found += store.add_item(self._db, findings.with_new_id(item))
        for old in own.values():
            if old.state != "promoted" and old.id not in found.dropped_ids:
                store.update_item(self._db, replace(old, obsolete=True))

    def _update(self, old: Item, item: Item, is_revised: bool) -> bool:
        """Bring a stored item up to date. Returns False if it cannot stand for what was found now."""
        # A person has dealt with the earlier answer, and so must see the new one.
        if is_revised and old.state != "new":
            store.update_item(self._db, replace(old, obsolete=True))
            return False
        if old.state == "promoted":  # It keeps the wording that the ledger has.
            item = replace(old, obsolete=False)
        kept = {"id": old.id, "state": old.state, "ts": item.ts if is_revised else old.ts}
        store.update_item(self._db, replace(item, **kept))
        return True

    def _found_in(self, conversation: Conversation) -> list[Item]:
        return [
            item for item in store.items(self._db, "project = ?", conversation.project.name) if item.citations
        ]


def _load(db: Db, conversation: Conversation) -> Progress:
    row = db.execute("SELECT progress FROM passes WHERE conversation = ?", [conversation.id]).fetchone()
    return msgspec.json.decode(row[0], type=Progress) if row else Progress()


def _save(db: Db, conversation: Conversation, progress: Progress) -> None:
    row = conversation.id, conversation.project.name, msgspec.json.encode(progress)
    db.execute("INSERT OR REPLACE INTO passes VALUES (?, ?, ?)", row)


def _blank(conversation: Conversation) -> Item:
    return Item(
        id="",
        ts="",
        source=Decider.AGENT,
        project=conversation.project.name,
        harness=conversation.transcript.format.name,
        conversation_id=conversation.id,
        header=None,
        question="",
        answer="",
        options=[],
    )
