"""When a background capture gives a conversation to the model. Times are in seconds."""

from collections.abc import Sequence

from msgspec import Struct

POLL = 30
QUIET, RUNNING = 2 * 60, 20 * 60
BETWEEN_ATTEMPTS, AFTER_FAILURE = 5 * 60, 10 * 60
DAY, ATTEMPTS_A_DAY = 24 * 3600, 12
ENDED = 2 * 3600
"""A conversation that has been quiet this long has ended, whether or not a hook said so."""
MOST_FAILURES = 3


class Progress(Struct):
    """Where the model has got to with one conversation."""

    version: str = ""
    """The transcript's size and time, and the model's fingerprint. A change resets the next three fields."""
    settled: bool = False
    failures: int = 0
    skip: str | None = None
    digest: str = ""
    """A hash of the turns that were sent in the last successful call."""
    waiting_since: float | None = None
    attempts: list[float] = []
    failed_at: float | None = None
    ended_at: float | None = None


def is_due(progress: Progress, changed_at: float, now: float) -> bool:
    quiet = now - changed_at
    # An end that a hook reported counts until the transcript grows, allowing for one late last row.
    ended = quiet >= ENDED or (progress.ended_at is not None and changed_at <= progress.ended_at + POLL)
    ripe = ended or quiet >= QUIET or now - (progress.waiting_since or now) >= RUNNING
    rested = all(now - at >= BETWEEN_ATTEMPTS for at in progress.attempts)
    recovered = progress.failed_at is None or now - progress.failed_at >= AFTER_FAILURE
    return ripe and rested and recovered and (ended or len(recent(progress.attempts, now)) < ATTEMPTS_A_DAY)


def recent(attempts: Sequence[float], now: float) -> list[float]:
    return [at for at in attempts if now - at < DAY]
