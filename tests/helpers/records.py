"""Decisions in memory, for tests that need no files."""

from datetime import UTC, datetime

from decided.core.model import Entry, Outcome, Status


def at(minute):
    return datetime(2027, 1, 31, 9, minute, tzinfo=UTC)


def asked(decision_id):
    return Entry(decision_id, "plan", "db", "Which database?", Status.OPEN, at(0), slot_key="plan.db")


def outcome(decision_id, answer, minute=1, status=Status.RESOLVED):
    return Outcome(decision_id, status, at(minute), final_answer=answer, rationale="A reason")
