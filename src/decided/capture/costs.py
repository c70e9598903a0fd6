"""The record of every model call. A call is stored before it is made, and its result is added afterwards."""

from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import UTC, date, datetime

from decided.capture import projects, store
from decided.capture.replies import Attempt, Costs
from decided.core.model_call import Result
from decided.core.times import period, stamp
from decided.harnesses import registry
from decided.llm.calls import Model
from decided.support.lock import try_exclusive
from decided.support.sqlite import Db


class _StoredAttempts:
    def __init__(self, db: Db) -> None:
        self._db = db

    def begin(self, backend: str, project: str | None, conversation_id: str | None) -> int:
        added = self._db.execute(
            "INSERT INTO attempts (at, project, conversation_id, backend, state) "
            "VALUES (?, ?, ?, ?, 'running')",
            [stamp(datetime.now(UTC)), project, conversation_id, backend],
        )
        return added.lastrowid or 0

    def finish(self, number: int, result: Result) -> None:
        state = "failed" if result.error else "succeeded"
        self._db.execute(
            "UPDATE attempts SET state = ?, input_tokens = ?, output_tokens = ?, cost_usd = ?, error = ? "
            "WHERE n = ?",
            [state, result.input_tokens, result.output_tokens, result.cost_usd, result.error, number],
        )


def recorded_model(db: Db) -> Model:
    """The user's model, with each of its calls recorded in the capture store."""
    return Model(registry.model_backends(), _StoredAttempts(db))


@contextmanager
def model_turn(db: Db) -> Iterator[bool]:
    """Take the right to call the model, which one process has at a time. Yields False if another has it.

    Once we have it, any attempt that is still marked as running must have been cut short.
    """
    with try_exclusive("model") as is_free:
        if is_free:
            db.execute("UPDATE attempts SET state = 'abandoned' WHERE state = 'running'")
        yield is_free


def costs(*, project: str | None = None, since: str | date | None = None) -> Costs:
    """List every call of a model, oldest first, with totals.

    Args:
        project: Only this registered project, by its name or folder.
        since: From this day, time or age, such as `7d`.
    """
    start, _ = period(since, None, datetime.now(UTC))
    with store.opened() as db:
        name = projects.filed_under(db, project)
        if db.execute("SELECT 1 FROM attempts WHERE state = 'running'").fetchone():
            with model_turn(db):
                pass
        rows = db.execute(
            "SELECT * FROM attempts WHERE at >= ? AND (? IS NULL OR project = ?) ORDER BY n",
            [start, name, name],
        )
        attempts = [Attempt(*row[1:]) for row in rows]
    known = [attempt.cost_usd for attempt in attempts if attempt.cost_usd is not None]
    return Costs(
        count=len(attempts),
        by_state=dict(Counter(attempt.state for attempt in attempts)),
        input_tokens=sum(attempt.input_tokens or 0 for attempt in attempts),
        output_tokens=sum(attempt.output_tokens or 0 for attempt in attempts),
        cost_usd=round(sum(known), 6) if known else None,
        unknown_cost=len(attempts) - len(known),
        attempts=attempts,
    )
