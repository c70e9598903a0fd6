"""What each verb may do to a decision. No test here needs a file."""

from itertools import product

import pytest

from decided import DecisionError, ErrorCode, Status
from decided.core import transitions
from decided.core.caller import calls_from
from decided.core.ledger import Ledger, Sidecars
from helpers.records import asked, outcome

CLOSED = [Status.DEFERRED, Status.RESOLVED, Status.CANCELED]


def ledger(*entries, closings=()):
    return Ledger("M", "checkout", Sidecars(), entries, closings=closings)


def closing(status, minute=1):
    return outcome("A", "SQLite" if status is Status.RESOLVED else None, minute, status)


def test_asking_again_finds_the_first_id():
    again = transitions.ask(ledger(asked("A")), asked("B"))
    assert (again.record.entry.decision_id, again.repeat) == ("A", True)


@pytest.mark.parametrize("status", CLOSED)
def test_a_closed_question_is_not_asked_again(status):
    with pytest.raises(DecisionError) as refused:
        transitions.ask(ledger(asked("A").closed(closing(status))), asked("B"))
    assert (refused.value.code, refused.value.details["status"]) == (
        ErrorCode.DECISION_ALREADY_CLOSED,
        status,
    )


@pytest.mark.parametrize(("first", "second"), list(product(CLOSED, CLOSED)))
def test_a_closing_can_be_repeated_and_only_a_deferral_can_be_answered(first, second):
    closed = ledger(asked("A").closed(closing(first)))
    if first is second or (first, second) == (Status.DEFERRED, Status.RESOLVED):
        done = transitions.close(closed, closing(second, minute=2))
        assert (done.record.entry.status, done.repeat) == (second, first is second)
    else:
        with pytest.raises(DecisionError) as refused:
            transitions.close(closed, closing(second, minute=2))
        assert refused.value.code is ErrorCode.DECISION_TERMINAL_CONFLICT


def test_a_supersession_settles_every_rival_that_it_saw():
    disputed = ledger(asked("A"), closings=[outcome("A", "SQLite"), outcome("A", "MySQL", 2)])
    assert disputed.disputed("A")
    done = transitions.supersede(disputed, "A", outcome("B", "PostgreSQL", 3), "cli")
    disputed.put(done.record, done.details)
    assert (disputed.disputed("A"), disputed.current("A")) == (False, "B")


@pytest.mark.parametrize("command_line", [True, False])
def test_only_the_command_line_is_told_about_flags(command_line):
    with calls_from(command_line=command_line), pytest.raises(DecisionError) as refused:
        transitions.supersede(ledger(asked("A")), "A", outcome("B", "MySQL"), "cli")
    assert ("--final-answer" in refused.value.message) == command_line
