"""The Python API."""

import pickle

import msgspec
import pytest

import decided
from decided import DecisionError, ErrorCode, open_decision, resolve_decision

ASKED = {
    "origin_flow": "charter",
    "step_id": "charter.review_policy",
    "input_key": "review_policy",
    "question": "Who?",
}


def test_replies_have_the_jsons_keys_as_attributes_and_nothing_is_printed(repo, capfd):
    opened = open_decision(str(repo.root), "checkout", **ASKED, options=("One peer", "Two"), actor="dana")
    closed = resolve_decision(
        repo.root, "checkout", opened.decision_id, final_answer="One peer", actor="dana"
    )
    shown = decided.show_decision(repo.root, None, opened.decision_id)

    assert (opened.recovery.idempotency_key.step_id, closed.status) == (ASKED["step_id"], "resolved")
    assert msgspec.to_builtins(shown) == repo.ok("show", opened.decision_id)
    assert decided.verify(repo.root, "checkout").status == "clean"
    assert capfd.readouterr() == ("", "")


def test_an_error_has_a_code_and_details_and_can_cross_processes(repo):
    with pytest.raises(DecisionError) as raised:
        open_decision(repo.root, "checkout", **ASKED, options="one string")
    error = pickle.loads(pickle.dumps(raised.value))
    assert error.code is ErrorCode.DECISION_INVALID_INPUT
    assert (error.code, error.details) == ("DECISION_INVALID_INPUT", {"field": "options"})
    assert str(error).startswith("options must be a list")


def test_every_public_name_loads_and_is_documented():
    assert all(getattr(decided, name).__doc__ for name in decided.__all__)
    assert not hasattr(decided, "no_such_name")
