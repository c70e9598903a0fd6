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


SKILL = ".claude/skills/decided-plan/SKILL.md"


def files_of(repo):
    return {str(path) for path, data in repo.snapshot().items() if data is not None}


@pytest.mark.parametrize(
    ("agent", "expected"),
    [
        ("claude", {".mcp.json", "CLAUDE.md", ".claude"}),
        ("codex", {"AGENTS.md", ".agents", ".codex"}),
        ("all", {".mcp.json", "CLAUDE.md", ".claude", "AGENTS.md", ".agents", ".codex"}),
    ],
)
def test_an_agent_gets_its_skills_and_its_instructions_once(empty, agent, expected):
    changed = {change["path"] for change in empty.ok("init", "--agent", agent)["changes"]}
    assert changed - {".git/config"} == files_of(empty)
    assert {path.split("/")[0] for path in files_of(empty)} == expected | {".gitattributes", "decided.toml"}
    assert not empty.ok("init", "--agent", agent)["changed"]


@pytest.mark.parametrize(
    "content",
    [None, b"# Rules", "# Caf\u00e9\r\n".encode("utf-16"), b"\xef\xbb\xbf# Rules\r\n", b"@AGENTS.md\n"],
)
def test_uninstall_leaves_the_users_files_byte_for_byte_and_the_ledger_alone(repo, content):
    repo.answered()
    repo.write(".claude/settings.json", "{}")
    if content is not None:
        repo.write("CLAUDE.md", content).chmod(0o600)
    before = repo.snapshot()
    repo.ok("init", "--agent", "all")

    repo.ok("init", "--uninstall")

    assert repo.snapshot() == before
    assert content is None or (repo.root / "CLAUDE.md").stat().st_mode & 0o777 == 0o600


def test_text_added_around_the_block_survives_an_uninstall(repo):
    agents = repo.write("AGENTS.md", "Before")
    repo.ok("init", "--agent", "codex")
    agents.write_text(agents.read_text() + "After\n")
    repo.ok("init", "--uninstall")
    assert agents.read_text() == "Before\nAfter\n"


def test_text_put_above_the_block_of_a_file_that_we_made_keeps_its_line_end(repo):
    repo.ok("init", "--agent", "claude", "--agent", "codex")
    agents = repo.write("AGENTS.md", "Mine\n" + (repo.root / "AGENTS.md").read_text())
    repo.ok("init", "--uninstall")
    assert agents.read_text() == "Mine\n"


def test_an_older_releases_files_are_upgraded_even_after_git_changed_their_line_ends(repo, monkeypatch):
    with monkeypatch.context() as older:
        older.setattr("decided.agents.templates.text", lambda name: "Older text\n")
        repo.ok("init", "--agent", "claude")
    for path in (repo.root / SKILL, repo.root / "CLAUDE.md"):
        path.write_bytes(path.read_bytes().replace(b"\n", b"\r\n"))

    assert len(repo.ok("init")["changes"]) == 5

    assert "Older" not in (repo.root / SKILL).read_text() + (repo.root / "CLAUDE.md").read_text()


def test_what_the_user_edited_is_neither_overwritten_nor_removed(repo):
    repo.ok("init", "--agent", "claude")
    edited = {
        path: path.read_text().replace("decided recall", "our recall")
        for path in (repo.root / SKILL, repo.root / "CLAUDE.md")
    }
    for path, text in edited.items():
        path.write_text(text)

    for args in (("--agent", "claude"), ("--uninstall",)):
        assert [note["path"] for note in repo.ok("init", *args)["left_alone"]] == [SKILL, "CLAUDE.md"]
        assert {path: path.read_text() for path in edited} == edited


def test_a_claude_file_that_links_to_the_agents_file_stays_a_link_with_one_block(repo):
    agents = repo.write("AGENTS.md", "# Rules\n")
    (repo.root / "CLAUDE.md").symlink_to("AGENTS.md")
    repo.ok("init", "--agent", "all")

    repo.ok("init", "--uninstall", "--agent", "claude")

    assert ((repo.root / "CLAUDE.md").is_symlink(), agents.read_text().count("## Decisions")) == (True, 1)
    assert (driver_of(repo, LOG), (repo.root / ".claude").exists()) == ("decided", False)


def test_a_link_out_of_the_repository_stops_init_before_any_write(repo, tmp_path):
    (tmp_path / "elsewhere").mkdir()
    (repo.root / ".claude").symlink_to(tmp_path / "elsewhere")
    repo.fails("LEDGER_UNREADABLE", "init", "--agent", "claude")
    assert list((tmp_path / "elsewhere").iterdir()) == []
    assert repo.ok("init", "--agent", "codex")["changed"]
