"""Loose decisions, which branches can add without a conflict. Most verbs' tests also run on them."""

import random
import threading

import pytest

import decided
from helpers.repo import Repo, needs_peer, question


@pytest.fixture
def general(empty):
    """A repository after `init`, as a host merges it: with no merge driver."""
    empty.ok("init")
    empty.git("config", "--remove-section", "merge.decided")
    return Repo(empty.root, "general")


def supersede(repo, decision_id, answer):
    return repo.ok("supersede", decision_id, "--final-answer", answer, "--rationale", "Why")["decision_id"]


def merged(repo, works, order):
    """Each work on a branch of its own, and then all merged in this order. A conflict fails the test."""
    repo.commit()
    for name, work in works.items():
        repo.git("switch", "--quiet", "--force-create", name, "main")
        work()
        repo.commit(name)
    lists = []
    for names in order:
        repo.git("switch", "--quiet", "--force-create", "joined", "main")
        for name in names:
            repo.git("merge", name)
        lists.append(repo.ok("list"))
    assert all(each == lists[0] for each in lists)
    return lists[0]["decisions"]


@pytest.mark.parametrize("packed", [False, True])
@pytest.mark.slow
def test_eight_branches_merge_in_any_order_with_no_driver(general, packed):
    asked = [general.ask("--mission", "general", key=f"q{number}", text=f"Q{number}?") for number in range(3)]
    old = [general.recorded(f"Old {number}") for number in range(3)]
    if packed:
        general.ok("repair", "--pack")

    def work(number):
        general.recorded(f"New {number}", "--tag", "t")
        if number < 3:
            general.ok("resolve", asked[number], "--final-answer", f"Answer {number}")
        elif number < 6:
            supersede(general, old[number - 3], f"Successor {number}")

    works = {f"b{number}": lambda number=number: work(number) for number in range(8)}
    decisions = merged(general, works, [random.Random(seed).sample(list(works), 8) for seed in range(4)])

    assert [each["status"] for each in decisions] == ["resolved"] * 17
    assert [general.ok("show", each)["final_answer"] for each in asked] == [f"Answer {n}" for n in range(3)]
    assert general.kinds("--strict") == []
    general.ok("repair", "--pack")
    assert general.ok("list")["decisions"] == decisions
    general.assert_in_step()


def test_two_branches_can_both_make_general(general):
    works = {name: lambda name=name: general.recorded(name) for name in "ab"}
    assert len(merged(general, works, ["ab", "ba"])) == 2


def test_two_supersessions_of_one_decision_merge_and_are_rivals(general):
    old = general.recorded("Oracle")
    merged(general, {name: lambda name=name: supersede(general, old, name) for name in "ab"}, ["ab", "ba"])
    [finding] = general.ok("verify", exit_code=1)["findings"]
    assert (finding["kind"], "'a'" in finding["detail"], "'b'" in finding["detail"]) == (
        "CONFLICTING_OUTCOMES",
        True,
        True,
    )
    supersede(general, finding["decision_id_or_ref"], "c")
    assert general.kinds("--strict") == []


def test_a_loose_decision_is_two_files_and_stays_loose_without_the_setting(general):
    decision_id = general.ask("--mission", "general")
    (general.root / "decided.toml").unlink()
    assert general.ok("resolve", decision_id, "--final-answer", "Yes")["event_lamport"] is None
    assert sorted(path.name for path in general.mission.rglob("*.*")) == [
        f"DM-{decision_id}.json",
        f"DM-{decision_id}.md",
        "meta.json",
    ]

    indexed = general.recorded("Use UTC")
    assert (general.listed(), len(general.loose())) == ([indexed, decision_id], 1)
    assert general.ok("search", "yes")["count"] == 1


def test_an_indexed_decision_in_a_loose_mission_keeps_its_entry_true_and_leaves_the_log(repo):
    decision_id = repo.ask()
    log = repo.log.read_bytes()
    repo.write("decided.toml", 'loose_missions = ["check*"]')
    repo.ok("resolve", decision_id, "--final-answer", "Yes")
    assert (repo.entries()[0]["final_answer"], repo.log.read_bytes()) == ("Yes", log)
    assert [step["status"] for step in repo.ok("show", decision_id)["history"]] == ["open", "resolved"]


@pytest.mark.parametrize(
    ("names", "loose"), [('["pay"]', 1), ('"001-*"', 1), ('["PAY*"]', 1), ('["pa"]', 0), ("[]", 0)]
)
def test_missions_are_named_or_globbed(empty, names, loose):
    empty.write("decided.toml", f"loose_missions = {names}")
    empty.ok("mission", "new", "001-pay")
    empty.ask()
    assert len(Repo(empty.root, "001-pay").loose()) == loose


def test_packing_changes_no_decision_and_keeps_unknown_keys(general):
    first, tagged = general.recorded("One"), general.recorded("Two", "--tag", "t")
    general.edit_json(general.details_file(first), lambda stored: stored["entry"].update(colour="red"))
    before, listed, rows = general.snapshot(), general.ok("list"), general.rows()
    planned = general.ok("repair", "--pack", "--dry-run")
    assert (general.snapshot(), general.ok("repair")["changed"]) == (before, False)

    assert general.ok("repair", "--pack")["changes"] == planned["changes"]

    assert (general.ok("list"), general.rows(), general.entries()[0]["colour"]) == (listed, rows, "red")
    assert [path.name for path in general.decisions.glob("DM-*.json")] == [f"DM-{tagged}.json"]
    assert not general.ok("repair", "--pack")["changed"]


@pytest.mark.slow
def test_a_reader_sees_every_decision_while_they_are_packed(general):
    counts, stop = set(), threading.Event()
    general.recorded("First")

    def read():
        while not stop.is_set():
            least = written
            counts.add(decided.list_decisions(general.root).count >= least)

    written, reader = 1, threading.Thread(target=read)
    reader.start()
    try:
        for number in range(40):
            decided.record_decision(general.root, None, f"Choice {number}", rationale="Why")
            written += 1
            decided.repair(general.root, pack=True)
    finally:
        stop.set()
        reader.join()
    assert counts == {True}


@pytest.mark.parametrize("content", [b"", b"{", b'{"version": 2}', b"\xff\xfe\x00"])
@pytest.mark.parametrize("committed", [True, False])
@pytest.mark.slow
def test_a_damaged_loose_file_stops_the_gate_and_is_repaired(general, content, committed):
    decision_id = general.recorded("Use UTC", "--tag", "t")
    before = general.ok("list")
    if committed:
        general.commit()
    general.details_file(decision_id).write_bytes(content)
    assert general.kinds() == ["LEDGER_UNREADABLE"]
    general.fails("LEDGER_UNREADABLE", "record", "Use UTC", "--rationale", "It is simple")
    general.ok("repair")
    assert (general.ok("list"), general.kinds("--strict"), general.index.exists()) == (before, [], False)


@pytest.mark.parametrize(
    "settings",
    [b"[severities]\r\nOPEN_DECISION = 'off'\r\n", "# Caf\u00e9".encode(), b"\xef\xbb\xbf"],
)
def test_init_adds_the_setting_to_a_file_and_uninstall_takes_it_out(empty, settings):
    path = empty.write("decided.toml", settings)
    empty.ok("init")
    empty.recorded("Use UTC")
    assert len(Repo(empty.root, "general").loose()) == 1
    empty.ok("init", "--uninstall")
    assert path.read_bytes() == settings


def test_init_leaves_settings_that_are_not_utf8_alone(empty):
    settings = "# Caf\u00e9".encode("utf-16")
    path = empty.write("decided.toml", settings)
    assert "Save it as UTF-8" in empty.run("init").output
    assert path.read_bytes() == settings


def test_init_keeps_the_users_own_value(empty):
    path = empty.write("decided.toml", "Loose-Missions = []")
    empty.ok("init")
    assert path.read_text() == "Loose-Missions = []"


@needs_peer
@pytest.mark.slow
def test_spec_kitty_reads_what_was_packed(repo):
    repo.write("decided.toml", 'loose_missions = ["*"]')
    decision_id = repo.answered()
    repo.ok("repair", "--pack")
    assert repo.peer(*question())[1]["details"]["decision_id"] == decision_id
