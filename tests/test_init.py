"""`init`, and undoing it."""

import shutil

import pytest

LOG = "kitty-specs/checkout/status.events.jsonl"


def driver_of(repo, path):
    return repo.git("check-attr", "merge", "--", path).split()[-1]


def test_init_sets_the_driver_up_and_is_safe_to_repeat(repo):
    before = repo.snapshot()
    planned = repo.ok("init", "--dry-run")
    assert repo.snapshot() == before

    assert repo.ok("init")["changes"] == planned["changes"]

    assert {driver_of(repo, path) for path in (LOG, "specs/001-a/decisions/DM-X.md")} == {"decided"}
    assert "decided merge-driver" in repo.git("config", "merge.decided.driver")
    assert not repo.ok("init")["changed"]


def test_a_driver_that_the_log_already_has_is_kept(repo):
    repo.write(".gitattributes", "kitty-specs/**/status.events.jsonl merge=spec-kitty-event-log")
    assert "spec-kitty-event-log" in repo.ok("init")["left_alone"][0]["what"]
    assert driver_of(repo, LOG) == "spec-kitty-event-log"
    assert driver_of(repo, "kitty-specs/checkout/decisions/index.json") == "decided"


def test_a_mission_folder_with_spaces_and_accents_gets_the_driver(repo):
    repo.write("decided.toml", 'mission_folders = ["my spécs"]')
    repo.ok("init")
    assert driver_of(repo, "my spécs/a/decisions/index.json") == "decided"


@pytest.mark.parametrize("content", [None, b"", b"*.png binary", b"*.png binary\n", b"# caf\xe9\r\n\r\n"])
def test_uninstall_gives_back_every_byte(repo, content):
    if content is not None:
        repo.write(".gitattributes", content)
    before, config = repo.snapshot(), (repo.root / ".git/config").read_bytes()
    repo.ok("init")

    repo.ok("init", "--uninstall")

    assert (repo.snapshot(), (repo.root / ".git/config").read_bytes()) == (before, config)


def test_without_git_init_says_what_it_skipped(repo):
    shutil.rmtree(repo.root / ".git")
    assert "git repository" in repo.ok("init")["left_alone"][0]["what"]
