"""How entries and events become one state. No test here needs a file."""

from itertools import permutations

from decided.core.fold import Loose, PageFacts, fold
from decided.core.model import Opening, Status
from helpers.records import asked, at, outcome

OPENING = Opening("A", "plan", "db", "plan.db", "Which database?", at(0))


def test_the_log_alone_gives_the_decision():
    record = fold([], opening=OPENING, closings=[outcome("A", "SQLite")])
    assert (record.entry.question, record.entry.final_answer) == ("Which database?", "SQLite")
    assert (record.indexed, record.opening_logged, record.unlogged) == (False, True, ())


def test_the_index_alone_gives_the_decision_and_says_which_events_are_missing():
    answer = outcome("A", "SQLite")
    record = fold([asked("A").closed(answer)])
    assert (record.indexed, record.opening_logged, record.unlogged) == (True, False, (answer,))


def test_an_answer_in_the_log_overtakes_an_open_entry():
    record = fold([asked("A")], opening=OPENING, closings=[outcome("A", "SQLite")])
    assert (record.entry.status, record.indexed) == (Status.RESOLVED, False)


def test_the_furthest_and_then_the_earliest_outcome_wins_in_any_order():
    closings = [outcome("A", None, 1, Status.DEFERRED), outcome("A", "First", 2), outcome("A", "Second", 3)]
    for order in permutations(closings):
        record = fold([asked("A")], closings=order)
        assert (record.entry.final_answer, list(record.outcomes)) == ("First", closings)


def test_only_the_page_can_tell_a_slot_key_from_a_step_id():
    assert fold([], opening=OPENING).entry.step_id == "plan.db"
    entry = fold([], opening=OPENING, page=lambda: PageFacts(slot_key="plan.db")).entry
    assert (entry.step_id, entry.slot_key) == (None, "plan.db")


def test_a_decision_that_is_both_loose_and_indexed_counts_once():
    answer = outcome("A", "SQLite")
    entry = asked("A").closed(answer)
    record = fold([entry], opening=OPENING, closings=[answer], loose=Loose(entry, OPENING, [answer]))
    assert (record.outcomes, record.indexed) == ((answer,), True)
