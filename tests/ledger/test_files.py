"""The ledger's files as other programs, people and accidents leave them."""

import json
import os
import stat

import pytest

from decided.ledger.formats import log
from helpers.repo import question

DAMAGE = [b"{broken", b"[]", b"null", b"", b'{"a": "\xff\xfe"}', "{}".encode("utf-16"), b"[" * 100_000]
FOREIGN_ROWS = [
    '{"wp_id": "WP01", "reason": "mentions DecisionPointOpened"}',
    '{"event_type": "DecisionPointOpened", "payload": {"origin_surface": "adr", "decision_point_id": "x"}}',
    '{"event_type": "DecisionPointResolved", "payload": null}',
    '{"event_type": 7, "score": NaN, "text": "\\ud800"}',
    '["a row that is a list"]',
    json.dumps({"blob": "x" * 600_000}),
]


@pytest.mark.parametrize("content", DAMAGE, ids=range(len(DAMAGE)))
@pytest.mark.parametrize("name", ["decisions/index.json", "meta.json"])
def test_a_damaged_file_is_named_and_never_overwritten(repo, name, content):
    decision_id = repo.ask()
    (repo.mission / name).write_bytes(content)
    for args in (question("new"), ("resolve", decision_id, "--final-answer", "x"), ("list",)):
        error = repo.fails("LEDGER_UNREADABLE", *args)
        assert error["details"]["path"] == f"kitty-specs/checkout/{name}"
        assert "decided repair" in error["error"]


def test_broken_json_is_located_by_line(repo):
    repo.ask()
    repo.index.write_text(repo.index.read_text().replace('"final_answer":', '"final_answer"'))
    assert repo.fails("LEDGER_UNREADABLE", "list")["details"]["line"] == 6


def test_a_newer_format_asks_for_an_upgrade(repo):
    decision_id = repo.ask("--tag", "t")
    for path in (repo.decisions / f"DM-{decision_id}.json", repo.index):
        path.write_text('{"version": 4, "entries": {}, "tags": {}}')
        assert "Upgrade" in repo.fails("LEDGER_UNREADABLE", "list")["error"]


def test_a_stored_id_cannot_name_another_folder(repo):
    repo.ask()
    repo.edit_json(repo.index, lambda index: index["entries"][0].update(decision_id="../../../x"))
    repo.fails("LEDGER_UNREADABLE", *question())


def test_a_damaged_mission_stops_no_other(repo):
    decision_id = repo.ask()
    repo.write("kitty-specs/broken/meta.json", "{")
    assert repo.ok("resolve", decision_id[-8:], "--final-answer", "Yes")["status"] == "resolved"
    assert repo.ok(*question("new"), "--mission", "CHECKOUT")["event_lamport"] == 3


def test_files_saved_on_windows_read_like_clean_ones(repo):
    decision_id, _ = repo.deferred()
    repo.answered(key="other")
    clean = repo.ok("list")
    for path in (repo.mission / "meta.json", repo.index, repo.log, repo.page(decision_id)):
        path.write_bytes(b"\xef\xbb\xbf" + path.read_bytes().replace(b"\n", b"\r\n"))

    assert repo.ok("list") == clean
    assert repo.ok("resolve", decision_id, "--final-answer", "Yes")["event_lamport"] == 5
    assert b"\r" not in repo.index.read_bytes() + repo.page(decision_id).read_bytes()
    repo.assert_in_step()


def test_unknown_keys_are_kept_and_absent_ones_stay_absent(repo):
    decision_id = repo.ask()
    repo.ask(key="other")

    def edit(index):
        index["note"] = {"a": "é"}
        for entry in index["entries"]:
            entry["colour"] = "red"
            del entry["opened_by"]

    repo.edit_json(repo.index, edit)
    repo.ok("resolve", decision_id, "--final-answer", "Yes")

    assert json.loads(repo.index.read_text())["note"] == {"a": "é"}
    assert [(entry["colour"], "opened_by" in entry) for entry in repo.entries()] == [("red", False)] * 2


def test_a_new_entry_goes_into_the_entries_whatever_other_list_follows_them(repo):
    repo.ask()
    repo.edit_json(repo.index, lambda index: index.update(extras=[{"a": 1}]))
    repo.ask(key="new")
    assert (len(repo.entries()), json.loads(repo.index.read_text())["extras"]) == (2, [{"a": 1}])


def test_a_new_entry_takes_its_place_by_time_when_another_clock_ran_ahead(repo):
    ahead = repo.ask()
    repo.edit_json(repo.index, lambda index: index["entries"][0].update(created_at="2999-01-01T00:00:00Z"))
    assert [repo.ask(key="new"), ahead] == [entry["decision_id"] for entry in repo.entries()]


def test_other_programs_rows_are_counted_kept_and_passed_over(repo):
    foreign = "\n\n".join(FOREIGN_ROWS) + "\n"
    repo.log.write_text(foreign)

    assert repo.ok(*question())["event_lamport"] == len(FOREIGN_ROWS) + 1

    assert repo.log.read_text().startswith(foreign)
    assert repo.kinds() == ["OPEN_DECISION"]


def test_an_event_after_a_torn_line_is_whole_and_on_its_own_line(repo):
    repo.ask()
    torn = repo.log.read_bytes()[:200]
    repo.log.write_bytes(torn)

    reply = repo.ok(*question("new"))

    first, second = repo.log.read_bytes().splitlines()
    assert (first, reply["event_lamport"]) == (torn, 2)
    assert json.loads(second)["payload"]["decision_point_id"] == reply["decision_id"]


def test_an_entry_without_events_is_normal_and_gets_its_opening_when_closed(repo):
    waiting, done = repo.ask(), repo.answered(key="done", text="Which queue?")
    repo.log.write_text("")

    assert repo.listed() == [done, waiting]
    assert repo.kinds() == ["OPEN_DECISION"]
    assert repo.ok("resolve", waiting, "--final-answer", "Yes")["event_lamport"] == 2
    assert [row["event_type"] for row in repo.rows()] == ["DecisionPointOpened", "DecisionPointResolved"]


def test_the_log_alone_gives_the_same_decisions(repo):
    deferred, _ = repo.deferred()
    repo.ok("resolve", deferred, "--final-answer", "Yes", "--actor", "dana")
    both = repo.ask("--step-id", "step", key="both")
    repo.ok("cancel", both, "--rationale", "No", "--resolved-by", "sam")
    repo.ok("supersede", both, "--final-answer", "After all", "--rationale", "Changed")
    before = repo.ok("list")

    repo.index.unlink()

    assert repo.ok("list") == before


def test_the_further_state_wins_when_the_index_is_behind(repo):
    decision_id = repo.ask()
    stale = repo.index.read_bytes()
    repo.ok("resolve", decision_id, "--final-answer", "Yes")
    repo.index.write_bytes(stale)

    repo.fails("DECISION_TERMINAL_CONFLICT", "resolve", decision_id, "--final-answer", "No")
    assert repo.ok("resolve", decision_id, "--final-answer", "Yes")["idempotent"]
    repo.assert_in_step()


@pytest.mark.parametrize("lost", ["log", "index", "page", "details", "page and index"])
def test_a_repeat_writes_whatever_is_missing(repo, lost):
    decision_id = repo.ask("--tag", "t")
    whole = repo.ok("show", decision_id)
    page = repo.page(decision_id)
    paths = {"log": repo.log, "index": repo.index, "page": page, "details": page.with_suffix(".json")}
    for name in lost.split(" and "):
        paths[name].unlink()

    assert repo.ok(*question(), "--tag", "t")["idempotent"]

    assert repo.ok("show", decision_id) == whole
    repo.assert_in_step()


def test_files_follow_the_umask_and_unknown_ones_are_left_alone(repo):
    stray = repo.write("kitty-specs/checkout/decisions/DM-notes.json", "not JSON")
    previous = os.umask(0o027)
    try:
        decision_id = repo.answered()
    finally:
        os.umask(previous)
    assert {stat.S_IMODE(p.stat().st_mode) for p in (repo.index, repo.log, repo.page(decision_id))} == {0o640}
    assert stray.read_text() == "not JSON"


def test_reading_writes_nothing(repo):
    decision_id = repo.answered()
    repo.index.unlink()
    before = repo.snapshot()
    for args in (["list"], ["show", decision_id], ["verify"], ["mission", "list"]):
        repo.ok(*args)
    assert repo.snapshot() == before


def test_a_row_that_is_appended_just_as_a_reader_ends_does_not_put_the_log_over_its_limit(repo, monkeypatch):
    repo.ask()
    real = log.EventLog

    def read_and_then_append(path, lines):
        read = real(path, lines)
        with path.open("a") as file:
            file.write('{"wp_id": "WP01"}\n')
        return read

    monkeypatch.setattr(log, "EventLog", read_and_then_append)
    assert len(log.read(repo.root, repo.log).openings) == 1
