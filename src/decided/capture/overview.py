"""What capture has done so far, and the turns behind a captured decision. All of it is private."""

from contextlib import suppress

import msgspec

from decided.capture import store, turns
from decided.capture.answers import Position
from decided.capture.replies import CitedTurn, Item, Overview, Skip
from decided.capture.schedule import Progress
from decided.capture.turns import FORM, Turn
from decided.harnesses import transcripts
from decided.support.masking import mask
from decided.support.sqlite import Db

_AROUND_A_QUOTE = 600


def overview(project: str | None) -> Overview:
    within = "WHERE project = coalesce(?, project)"
    with store.opened() as db:
        read = {position.conversation_id for _, position in _positions(db, project)}
        rows = db.execute(f"SELECT project, conversation, progress FROM passes {within}", [project])
        passes = [(name, each, msgspec.json.decode(progress, type=Progress)) for name, each, progress in rows]
    return Overview(
        conversations=len(read),
        mined=sum(bool(progress.digest) for _, _, progress in passes),
        skipped=[Skip(name, each, progress.skip) for name, each, progress in passes if progress.skip],
    )


def cited_turns(project: str, decision_id: str) -> list[CitedTurn]:
    """The turns behind a decision, if this user promoted it.

    Only the private store is consulted, since the evidence in a ledger is not trusted to name a transcript.
    """
    with store.opened() as db:
        items = store.items(db, "project = ? AND instr(json, CAST(? AS BLOB))", project, decision_id)
        items = [item for item in items if item.decision_id == decision_id]
        positions = _positions(db, project) if items else []
    return [cited for item in items for cited in _cited(item, _turns(item, positions))]


def _positions(db: Db, project: str | None) -> list[tuple[str, Position]]:
    rows = db.execute(
        "SELECT path, position FROM transcripts WHERE project = coalesce(?, project)", [project]
    )
    return [(path, msgspec.json.decode(position, type=Position)) for path, position in rows]


def _turns(item: Item, positions: list[tuple[str, Position]]) -> list[Turn]:
    for path, position in positions:
        if position.conversation_id == item.conversation_id and not position.is_subagent:
            with suppress(OSError):
                return turns.read(transcripts.at(path, item.harness), position.cwd) or []
    return []


def _cited(item: Item, said: list[Turn]) -> list[CitedTurn]:
    if not item.citations:
        answers = ((n, turn) for n, turn in enumerate(said, 1) if (turn.speaker, turn.ts) == (FORM, item.ts))
        asked = mask(item.question).split()[:8]  # One form may hold several questions.
        return [
            CitedTurn(item.conversation_id, n, FORM, turn.text, "", "")
            for n, turn in answers
            if turn.text.split()[: len(asked)] == asked
        ]
    cited = []
    for citation in item.citations:
        number = turns.turn_of(citation, said)  # None if the transcript is gone, or has been rewritten.
        speaker, text, _ = said[number - 1] if number else ("", "", "")
        before, _, after = " ".join(text.split()).partition(citation.quote)
        if len(before) > _AROUND_A_QUOTE:
            before = f"…{before[-_AROUND_A_QUOTE:]}"
        if len(after) > _AROUND_A_QUOTE:
            after = f"{after[:_AROUND_A_QUOTE]}…"
        cited.append(
            CitedTurn(item.conversation_id, number or citation.turn, speaker, before, citation.quote, after)
        )
    return cited
