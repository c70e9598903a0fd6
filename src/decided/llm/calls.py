"""Calling the model with a record of each attempt: made before the call, and settled after it."""

import zlib
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import UTC, date, datetime
from typing import TYPE_CHECKING, Any

from decided.capture import projects, store
from decided.capture.replies import Attempt, Costs
from decided.core.errors import DecisionError
from decided.core.text import one_line
from decided.core.times import period, stamp
from decided.llm.redaction import mask
from decided.system.lock import try_exclusive
from decided.system.sqlite import Db

if TYPE_CHECKING:
    from decided.llm.backends import Request, Result


class ModelError(Exception):
    """No back end gave a valid reply."""


class Model:
    def __init__(self, db: Db) -> None:
        from decided.llm import backends, settings

        self._db = db
        try:
            self.settings, fault = settings.load(), None
        except DecisionError as error:  # People's answers need no model, so they must not stop for this.
            self.settings, fault = settings.ModelSettings(backend="none"), error.message
        self._backends = backends.available(self.settings)
        self.calls = 0
        self.fingerprint = zlib.crc32(repr(self.settings).encode())
        """A skip holds only for the settings that caused it."""
        self.missing = fault or (
            None
            if self._backends
            else f"no back end: install claude or codex, or set a URL in {settings.path()}"
        )

    def too_long(self, request: "Request") -> str | None:
        tokens, most = estimated_tokens(request), self.settings.max_input_tokens
        return f"about {tokens:,} tokens, over the model's limit of {most:,}" if tokens > most else None

    def ask(self, request: "Request", project: str | None = None, conversation_id: str | None = None) -> Any:
        """The first valid reply. A back end that works is tried first from then on."""
        errors = []
        for name, backend in list(self._backends.items()):
            self.calls += 1
            row = stamp(datetime.now(UTC)), project, conversation_id, name
            columns = "at, project, conversation_id, backend, state"
            n = self._db.execute(
                f"INSERT INTO attempts ({columns}) VALUES (?, ?, ?, ?, 'running')", row
            ).lastrowid
            result = backend(self.settings, request)
            if error := self._settle(n, result, result.error or _fault(result.value, request.schema)):
                errors.append(f"{name}: {error}")
            else:
                self._backends = {name: backend} | self._backends
                return result.value
        raise ModelError("; ".join(errors))

    def _settle(self, n: int | None, result: "Result", error: str | None) -> str | None:
        error = error and one_line(mask(error), 300)
        self._db.execute(
            "UPDATE attempts SET state = ?, input_tokens = ?, output_tokens = ?, cost_usd = ?, error = ? "
            "WHERE n = ?",
            [
                "failed" if error else "succeeded",
                result.input_tokens,
                result.output_tokens,
                result.cost_usd,
                error,
                n,
            ],
        )
        return error


@contextmanager
def calling(db: Db) -> Iterator[bool]:
    """Whether we may call the model. One process does at a time, so any running attempt was cut short."""
    with try_exclusive("model") as alone:
        if alone:
            db.execute("UPDATE attempts SET state = 'abandoned' WHERE state = 'running'")
        yield alone


def estimated_tokens(request: "Request") -> int:
    """On the safe side for English and for code, and about right for Chinese."""
    return len(f"{request.instructions}{request.text}".encode()) // 3


def costs(*, project: str | None = None, since: str | date | None = None) -> Costs:
    """Every call of a model, oldest first, with totals."""
    start, _ = period(since, None, datetime.now(UTC))
    with store.opened() as db:
        name = projects.filed_under(db, project)
        if db.execute("SELECT 1 FROM attempts WHERE state = 'running'").fetchone():
            with calling(db):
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


def _fault(value: object, schema: dict[str, Any]) -> str | None:
    from jsonschema import Draft202012Validator

    if value is None:
        return "its reply is not JSON; the model must support structured output"
    error = next(Draft202012Validator(schema).iter_errors(value), None)
    return error and f"its reply breaks the schema at {error.json_path} ({error.validator})"


def closed(**properties: Any) -> dict[str, Any]:
    """A strict schema must require every property and allow no other."""
    return {
        "type": "object",
        "properties": properties,
        "required": list(properties),
        "additionalProperties": False,
    }
