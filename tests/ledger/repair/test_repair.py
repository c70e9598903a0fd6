"""`repair` on files that are missing or damaged. Merges are in test_merges.py."""

import json
from pathlib import Path

import pytest

from helpers.repo import question


@pytest.fixture
def story(repo):
    """A decision in each state. Returns the files as they should be."""
    first, _ = repo.deferred()
    repo.ok(
        "resolve", first, "--final-answer", "# Yes\n<b>", "--other-answer", "--tag", "a, b", "--by", "human"
    )
    repo.ok("supersede", first, "--final-answer", "No", "--rationale", "Why", "--resolved-by", "sam")
    repo.ok("cancel", repo.ask("--step-id", "step", "--option", "A\nB", key="both"), "--rationale", "Gone")
    repo.ok(
        "defer",
        repo.ask(key="later", flow="charter", text="When?"),
        "--rationale",
        "Later",
        "--due",
        "2099-01-01",
    )
    return repo.snapshot()


def test_a_healthy_ledger_changes_no_byte_with_or_without_its_events(repo, story):
    assert not repo.ok("repair")["changed"]
    repo.log.write_text('{"wp_id": "WP01"}\r\n\n')
    before = repo.snapshot()
    assert not repo.ok("repair")["changed"]
    assert (repo.snapshot(), repo.kinds(), len(repo.listed())) == (before, [], 4)


def test_the_real_missions_are_healthy_but_for_one_lost_decision(real):
    [change] = real.ok("repair")["changes"]
    assert "restored 01KTSJEQANMNEV16WMSAJP6FR1 from its page" in change["what"]
    assert real.git("status", "--porcelain")[3:] == change["path"] + "\n"
    assert real.ok("show", "01KTSJEQANMNEV16WMSAJP6FR1")["final_answer"].startswith("Change envelope freely")


@pytest.mark.parametrize("pattern", ["decisions/index.json", "decisions/DM-*.md", "decisions/DM-*.json"])
@pytest.mark.parametrize("content", [None, b"", b"\x00\x00\xff\x00\x00\x00"])
@pytest.mark.slow
def test_what_is_lost_comes_back_byte_for_byte(repo, story, pattern, content):
    for path in repo.mission.glob(pattern):
        path.unlink() if content is None else path.write_bytes(content)
    before = repo.snapshot()

    planned = repo.ok("repair", "--dry-run")
    assert repo.snapshot() == before
    assert repo.ok("repair")["changes"] == planned["changes"] != []

    assert repo.snapshot() == story


@pytest.mark.parametrize("committed", [True, False])
@pytest.mark.parametrize(
    "damage",
    [
        lambda data: data[: len(data) * 2 // 3],
        lambda data: b"null",
        lambda data: data.decode().encode("utf-16"),
    ],
)
def test_a_damaged_index_with_no_events_comes_back_from_its_remains_git_or_the_pages(
    repo, story, damage, committed
):
    whole = repo.index.read_bytes()
    repo.log.write_text("")
    if committed:
        repo.commit()
    repo.index.write_bytes(damage(whole))

    backup = Path(repo.ok("repair")["backup"])

    assert repo.index.read_bytes() == whole
    assert not backup.is_relative_to(repo.root)
    assert (backup / repo.index.relative_to(repo.root)).read_bytes() == damage(whole)


@pytest.mark.parametrize("content", [None, b"{broken", b'{"mission_id": 7}'])
def test_a_lost_meta_file_gets_the_id_that_the_decisions_carry(repo, story, content):
    meta = repo.mission / "meta.json"
    mission_id = json.loads(meta.read_text())["mission_id"]
    meta.unlink() if content is None else meta.write_bytes(content)
    repo.ok("repair")
    assert repo.ok("list", "--mission", "checkout")["mission_id"] == mission_id


def test_a_torn_line_moves_to_the_backup_and_other_rows_stay(repo, story):
    rows = repo.log.read_bytes() + b'{"twice": 1}\n' * 2
    repo.log.write_bytes(rows + b'{"cut": "sho')
    backup = Path(repo.ok("repair")["backup"])
    assert repo.log.read_bytes() == rows
    assert (backup / repo.log.relative_to(repo.root)).read_bytes().endswith(b'"sho')


@pytest.mark.parametrize("lost", ["log page", "log", "index page"])
def test_a_repair_between_a_half_done_open_and_its_repeat_leaves_one_id(repo, lost):
    decision_id = repo.ask()
    for name in lost.split():
        {"log": repo.log, "index": repo.index, "page": repo.page(decision_id)}[name].unlink()
    repo.ok("repair")
    assert repo.ok(*question())["decision_id"] == decision_id
    repo.assert_in_step()


def test_a_newer_format_is_never_rebuilt_and_other_missions_still_are(repo, story):
    repo.index.unlink()
    newer = repo.write("kitty-specs/another/decisions/index.json", '{"version": 2}')

    error = json.loads(repo.run("repair", "--json").stderr)

    assert (error["code"], newer.read_text()) == ("LEDGER_UNREADABLE", '{"version": 2}')
    assert error["details"]["repaired"] == ["kitty-specs/checkout/decisions/index.json"]


def test_the_backup_goes_to_a_temporary_folder_when_the_home_cannot_take_it(
    repo, story, monkeypatch, tmp_path
):
    monkeypatch.setenv("DECIDED_HOME", str(repo.write(tmp_path / "a-file", "")))
    monkeypatch.setattr("tempfile.tempdir", str(tmp_path))
    repo.index.write_text("{")
    assert Path(repo.ok("repair")["backup"]).parent == tmp_path
