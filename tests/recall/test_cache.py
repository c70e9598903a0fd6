"""No cache gives an older answer than the files do, however they were changed."""

import json
import os
import sys
import time

import pytest

import decided
from decided.ledger.project import Project
from decided.ledger.store import Store
from decided.recall import index, indexing, tables
from decided.support import sqlite
from helpers.serving import serving

ADR = "# Money\n\n## Status\n\nAccepted\n\n## Decision\n\nUse Redis.\n"


def settle():
    """Let the files' times pass the tick in which the cache would not trust them."""
    time.sleep(0.06)


def edit_in_place(path, old, new):
    """Keeps the file's size, inode and time of modification, as `cp -p` and `rsync --inplace` can."""
    before, data = path.stat(), path.read_bytes()
    assert (old.encode() in data, len(old)) == (True, len(new))
    path.write_bytes(data.replace(old.encode(), new.encode()))
    os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))


def from_the_files(repo):
    ledger = Store(Project(repo.root).mission("checkout")).ledger
    return list(map(ledger.decision, ledger.listed()))


def hook(repo, path):
    event = {"hook_event_name": "PreToolUse", "tool_name": "Edit", "tool_input": {"file_path": path}}
    return repo.run("hook", input=json.dumps({"session_id": "s", "cwd": str(repo.root), **event})).stdout


@pytest.mark.parametrize("wait", [settle, lambda: None], ids=["later", "within a tick"])
def test_each_ledger_file_that_is_edited_in_place_shows(repo, either_layout, wait):
    decision_id = repo.answered("Redis", "--tag", "aaa")
    meta = repo.mission / "meta.json"
    edits = [(repo.details_file(decision_id), "aaa", "bbb"), (meta, '"mission_id": "0', '"mission_id": "7')]
    edits += [(path, "Redis", "Kafka") for path in (repo.index, repo.log) if path.exists()]
    for path, old, new in edits:
        wait()
        before = decided.search(repo.root, "database").decisions
        edit_in_place(path, old, new)
        after = decided.search(repo.root, "database").decisions
        assert before != after == from_the_files(repo), path


def test_a_page_counts_while_the_index_is_behind_the_log(repo):
    decision_id = repo.ask()
    repo.index.unlink()
    settle()
    assert decided.search(repo.root, "database").decisions[0].slot_key == "plan.db"
    edit_in_place(repo.page(decision_id), "plan.db", "plan.xy")
    assert decided.search(repo.root, "database").decisions == from_the_files(repo)


@pytest.mark.parametrize("path", ["docs/adr/0001-money.md", "kitty-specs/checkout/research.md"])
def test_a_document_that_is_edited_in_place_shows(repo, path):
    document = repo.write(path, ADR if "adr" in path else "## Money\n\n**Decision**: Use Redis.\n")
    settle()
    assert "Redis" in decided.search(repo.root, "money").decisions[0].final_answer
    edit_in_place(document, "Redis", "Kafka")
    assert "Kafka" in decided.search(repo.root, "money").decisions[0].final_answer


def test_a_mission_that_did_not_change_is_not_read_again(repo, monkeypatch):
    decision_id = repo.answered("Redis", "--tag", "cache")
    settle()
    repo.ok("search", "redis")
    monkeypatch.delattr(indexing, "add_mission")
    assert decided.search(repo.root, "redis").decisions[0].decision_id == decision_id


def test_a_list_of_one_mission_reads_no_other(repo, monkeypatch, tmp_path):
    own, other = repo.answered(), repo.recorded("Use UTC", "--mission", "general")
    monkeypatch.setattr(index, "cache_folder", lambda: tmp_path / "empty")  # `record` fills the usual one.
    read, add_mission = [], indexing.add_mission
    monkeypatch.setattr(indexing, "add_mission", lambda *given: (read.append(given[-1]), add_mission(*given)))
    assert [each.decision_id for each in decided.list_decisions(repo.root, "checkout").decisions] == [own]
    assert read == ["kitty-specs/checkout"]
    assert repo.listed() == [other, own]


def test_list_needs_no_cache_folder(repo, monkeypatch):
    decision_id = repo.answered()
    monkeypatch.setattr(index, "cache_folder", lambda: repo.index / "under a file")
    assert decided.list_decisions(repo.root).decisions[0].decision_id == decision_id


def test_list_needs_no_full_text_search(repo, monkeypatch):
    decision_id = repo.answered("Redis")
    with monkeypatch.context() as patch:
        for module in (tables, sqlite):
            patch.setattr(module, "has_full_text_search", lambda db: False)
        assert decided.list_decisions(repo.root).decisions[0].decision_id == decision_id
        with pytest.raises(decided.DecisionError, match="FTS5"):
            decided.search(repo.root, "redis")
        assert decided.list_decisions(repo.root).total == 1
    assert decided.search(repo.root, "redis").total == 1


@pytest.mark.skipif(sys.platform != "linux", reason="other systems refuse such a name")
def test_a_stray_file_whose_name_is_not_text_does_no_harm(repo):
    repo.answered("Redis")
    (repo.decisions / os.fsdecode(b"\xff.json")).touch()
    assert decided.search(repo.root, "redis").count == 1


def test_the_hook_that_had_nothing_to_say_sees_an_edit(repo):
    decision_id = repo.answered("Redis", "--file", "src/a.py")
    repo.write("src/c.py", "# As in ADR-1\n")
    settle()
    assert hook(repo, "src/b.py") == hook(repo, "src/c.py") == ""
    repo.write("docs/adr/0001-money.md", ADR)
    assert "0001-money.md" in hook(repo, "src/c.py")
    edit_in_place(repo.details_file(decision_id), "src/a.py", "src/b.py")
    assert decision_id in hook(repo, "src/b.py")


def test_the_server_sees_an_edit_to_the_oldest_of_many_missions(repo):
    decision_id = repo.answered("Redis", "--tag", "aaa")
    for number in range(120):
        decided.new_mission(repo.root, f"m{number}")
    settle()
    with serving(repo) as server:
        assert server.ids(tag="aaa") == [decision_id]
        edit_in_place(repo.details_file(decision_id), "aaa", "bbb")
        assert (server.ids(tag="bbb"), server.ids(tag="aaa")) == ([decision_id], [])


def test_a_record_in_a_hurry_is_not_like_a_decision_that_has_ended(repo, monkeypatch):
    old = repo.recorded("Keep the sessions in Redis")
    assert repo.ok("record", "Keep sessions in Redis now", "--rationale", "r", "--dry-run")["similar"]
    repo.ok("withdraw", old, "--rationale", "Dropped")
    monkeypatch.setattr(index, "_FILES_IN_A_HURRY", 0)
    assert repo.ok("record", "Keep sessions in Redis now", "--rationale", "r")["similar"] == []


def test_a_commit_is_linked_to_a_mission_that_came_after_it_was_read(repo):
    repo.answered()
    repo.commit()
    repo.write("src/a.py", "")
    repo.commit("Begin gift-cards")
    settle()
    assert repo.ok("why", "src/a.py")["leads"] == []
    repo.ok("mission", "new", "gift-cards")
    decision_id = repo.recorded("Cards never expire", "--mission", "gift-cards")
    assert [lead["decision_id"] for lead in repo.ok("why", "src/a.py")["leads"]] == [decision_id]


def test_a_search_of_features_gives_a_decision_as_it_is_now(repo):
    decision_id = repo.ask()
    repo.commit()
    repo.built()
    repo.ok("resolve", decision_id, "--final-answer", "Redis")
    [feature] = repo.ok("features", "list", "database")["features"]
    assert [(step["state"], step["detail"]) for step in feature["matches"]] == [("resolved", "Redis")]
