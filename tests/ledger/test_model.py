"""Random calls, checked against a model that is small enough to read."""

import tempfile
from contextlib import contextmanager
from pathlib import Path

import pytest
from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import Bundle, RuleBasedStateMachine, invariant, multiple, rule

import decided
from helpers.repo import Repo

pytestmark = pytest.mark.slow

KEYS, TEXTS = st.sampled_from("abcd"), st.sampled_from(["yes", "no\n## é"])


@contextmanager
def refused(code):
    with pytest.raises(decided.DecisionError) as raised:
        yield
    assert raised.value.code == code


class LedgerMachine(RuleBasedStateMachine):
    ids = Bundle("ids")

    def __init__(self):
        super().__init__()
        self.folder = tempfile.TemporaryDirectory()
        self.repo = Repo(Path(self.folder.name))
        self.where = self.repo.root, decided.new_mission(self.repo.root, "checkout").mission_slug
        self.by_key, self.state, self.successor, self.log = {}, {}, {}, b""

    def teardown(self):
        self.folder.cleanup()

    @rule(target=ids, key=KEYS, flag=st.sampled_from(["step_id", "slot_key"]))
    def open(self, key, flag):
        def call():
            return decided.open_decision(
                *self.where, origin_flow="plan", input_key=key, question="?", **{flag: key}
            )

        known = self.by_key.get(key)
        if known and self.state[known][0] != "open":
            with refused("DECISION_ALREADY_CLOSED"):
                call()
            return multiple()
        reply = call()
        assert (reply.idempotent, reply.decision_id) == (bool(known), known or reply.decision_id)
        self.by_key[key] = reply.decision_id
        self.state[reply.decision_id] = ("open", None, None)
        return reply.decision_id

    @rule(decision_id=ids, status=st.sampled_from(["resolved", "deferred", "canceled"]), text=TEXTS)
    def close(self, decision_id, status, text):
        def call():
            if status == "resolved":
                return decided.resolve_decision(*self.where, decision_id, final_answer=text, rationale="why")
            verb = decided.defer_decision if status == "deferred" else decided.cancel_decision
            return verb(*self.where, decision_id, rationale=text)

        now, wanted = (
            self.state[decision_id],
            (status, text, "why") if status == "resolved" else (status, None, text),
        )
        if now == wanted or now[0] == "open" or (now[0], status) == ("deferred", "resolved"):
            assert call().idempotent == (now == wanted)
            self.state[decision_id] = wanted
        else:
            with refused("DECISION_TERMINAL_CONFLICT"):
                call()

    @rule(target=ids, key=KEYS, text=TEXTS)
    def record(self, key, text):
        known = self.by_key.get(("record", key))
        allowed = known is None or (self.state[known][1] == text and known not in self.successor)
        made = self.declare(allowed, known, text, decided.record_decision, text, key=key)
        self.by_key["record", key] = known or made
        return made or multiple()

    @rule(target=ids, old=ids, text=TEXTS)
    def supersede(self, old, text):
        known = self.successor.get(old)
        allowed = self.state[old][0] in ("resolved", "canceled") and (
            not known or self.state[known][1] == text
        )
        if made := self.declare(allowed, known, text, decided.supersede_decision, old, final_answer=text):
            self.successor[old] = made
        return made or multiple()

    def declare(self, allowed, known, answer, verb, *args, **options):
        if not allowed:
            with refused("DECISION_TERMINAL_CONFLICT"):
                verb(*self.where, *args, rationale="why", **options)
            return None
        reply = verb(*self.where, *args, rationale="why", **options)
        assert (reply.idempotent, reply.decision_id) == (bool(known), known or reply.decision_id)
        self.state[reply.decision_id] = ("resolved", answer, "why")
        return reply.decision_id

    @invariant()
    def the_ledger_is_the_model_and_the_log_only_grows(self):
        listed = decided.list_decisions(*self.where).decisions
        assert {d.decision_id: (d.status, d.final_answer, d.rationale) for d in listed} == self.state
        assert {d.decision_id: d.superseded_by for d in listed if d.superseded_by} == self.successor
        if self.state:
            assert self.repo.log.read_bytes().startswith(self.log)
            self.log = self.repo.log.read_bytes()
            self.repo.assert_in_step()


TestLedger = LedgerMachine.TestCase
TestLedger.settings = settings(max_examples=40, stateful_step_count=25)
