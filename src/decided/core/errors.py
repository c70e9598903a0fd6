"""The one error type that callers handle."""

from enum import StrEnum
from typing import Any, TypedDict

from decided.core import secrets


class ErrorCode(StrEnum):
    """What went wrong. The value is the `code` of the JSON error."""

    DECISION_MISSING_STEP_OR_SLOT = "DECISION_MISSING_STEP_OR_SLOT"
    DECISION_ALREADY_CLOSED = "DECISION_ALREADY_CLOSED"
    DECISION_TERMINAL_CONFLICT = "DECISION_TERMINAL_CONFLICT"
    DECISION_NOT_FOUND = "DECISION_NOT_FOUND"
    DECISION_LOCK_TIMEOUT = "DECISION_LOCK_TIMEOUT"
    DECISION_INVALID_INPUT = "DECISION_INVALID_INPUT"
    MISSION_NOT_FOUND = "MISSION_NOT_FOUND"
    MISSION_AMBIGUOUS_SELECTOR = "MISSION_AMBIGUOUS_SELECTOR"
    FEATURE_NOT_FOUND = "FEATURE_NOT_FOUND"
    LEDGER_UNREADABLE = "LEDGER_UNREADABLE"
    LEDGER_WRITE_FAILED = "LEDGER_WRITE_FAILED"
    INTERVIEW_INCOMPLETE = "INTERVIEW_INCOMPLETE"
    ACCESS_DENIED = "ACCESS_DENIED"
    UNSUPPORTED_PLATFORM = "UNSUPPORTED_PLATFORM"
    INTERNAL_ERROR = "INTERNAL_ERROR"


class ErrorReply(TypedDict):
    """The line that a failed command prints on standard error, and the body of a failed request."""

    code: ErrorCode
    details: dict[str, Any]
    error: str


class DecisionError(Exception):
    """An expected failure. `details` holds plain JSON values.

    The message gives the cause and the way out. Where its wording is fixed by Spec Kitty's replies, the
    way out is in `details["hint"]`. Errors end up in logs, so secrets are masked in message and details.
    """

    def __init__(self, code: ErrorCode, message: str, details: dict[str, Any] | None = None) -> None:
        message, details = secrets.mask(message), secrets.mask_within(details)
        # Passing every argument on lets the error be pickled, and so cross a process pool.
        super().__init__(code, message, details)
        self.code = code
        self.message = message
        self.details = details or {}

    def as_json(self) -> dict[str, Any]:
        return {"code": self.code.value, "details": self.details, "error": self.message}

    def __str__(self) -> str:
        return self.message


def invalid(field: str, message: str, **details: Any) -> DecisionError:
    return DecisionError(ErrorCode.DECISION_INVALID_INPUT, message, {"field": field, **details})


def not_found(decision_id: str) -> DecisionError:
    return DecisionError(
        ErrorCode.DECISION_NOT_FOUND,
        f"Decision '{decision_id}' not found in index",
        {
            "decision_id": decision_id,
            "hint": "`decided list` shows the ids. An inbox item must be promoted first.",
        },
    )
