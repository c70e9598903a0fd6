"""`init` for each agent and spec tool, and `doctor`."""

import json
import os
import subprocess
from pathlib import Path

import pytest

from decided.harnesses import registry
from decided.support import programs
from helpers.repo import SPECIFY

BLOCK = "This repository keeps its decisions"
EVERY = [word for name in registry.names() for word in ("--agent", name)]


def problems(repo):
    done = repo.run("doctor", "--json")
    found = json.loads(done.stdout)["problems"]
    assert done.exit_code == bool(found)
    return found


def holding_the_block(repo):
    return sorted(path.name for path in repo.root.glob("*.md") if BLOCK in path.read_text())


@pytest.mark.parametrize("name", registry.names())
def test_an_agent_is_set_up_alone_kept_up_and_removed_whole(repo, name):
    repo.write("CLAUDE.md", "Use tabs.\n")
    before = repo.snapshot()
    repo.ok("init", "--agent", name)
    assert (repo.ok("init")["changed"], problems(repo)) == (False, [])
    repo.ok("init", "--uninstall")
    assert repo.snapshot() == before


def test_removing_one_agent_leaves_what_the_others_share(repo):
    before = repo.snapshot()
    repo.ok("init", *EVERY)
    for name in registry.names():
        assert not repo.ok("init")["changed"]
        repo.ok("init", "--uninstall", "--agent", name)
    assert repo.snapshot() == before


def test_auto_takes_the_agents_that_show_and_all_takes_two(repo):
    assert "no sign" in repo.ok("init", "--agent", "auto")["warnings"][0]
    repo.write(".cursorrules", "")
    repo.write("GEMINI.md", "")
    repo.ok("init", "--agent", "auto")
    assert {path.name for path in repo.root.glob(".*") if path.is_dir()} == {
        ".git",
        ".agents",
        ".cursor",
        ".gemini",
    }
    added = {Path(change["path"]).parts[0] for change in repo.ok("init", "--agent", "all")["changes"]}
    assert added == {".claude", ".codex", ".mcp.json", "CLAUDE.md"}


@pytest.mark.parametrize(
    ("agent", "theirs", "read"),
    [
        ("claude", {"AGENTS.md": "Tabs"}, "AGENTS.md"),
        ("claude", {"AGENTS.md": "Tabs", "CLAUDE.md": "See @AGENTS.md too"}, "AGENTS.md"),
        ("claude", {"AGENTS.md": "Tabs", ".claude/CLAUDE.md": "Tabs"}, "CLAUDE.md"),
        ("codex", {"AGENTS.override.md": "Tabs"}, "AGENTS.override.md"),
        ("opencode", {"CLAUDE.md": "Tabs"}, "CLAUDE.md"),
        (
            "gemini",
            {".gemini/settings.json": '{"context": {"fileName": ["X.md", "AGENTS.md"]}}', "AGENTS.md": "T"},
            "AGENTS.md",
        ),
    ],
)
def test_the_block_goes_where_the_agent_reads(repo, agent, theirs, read):
    for name, text in theirs.items():
        repo.write(name, text)
    before = repo.snapshot()
    repo.ok("init", "--agent", agent)
    assert holding_the_block(repo) == [read]
    repo.ok("init", "--uninstall")
    assert repo.snapshot() == before


def test_a_file_of_ours_does_not_hide_the_users(repo):
    repo.ok("init", "--agent", "claude")
    repo.write("AGENTS.md", "Use tabs.\n")
    assert problems(repo)
    repo.ok("init")
    assert ("\n@AGENTS.md\n" in (repo.root / "CLAUDE.md").read_text(), holding_the_block(repo)) == (
        True,
        ["AGENTS.md"],
    )


def test_a_link_that_is_checked_out_as_a_file_is_not_written_to(repo):
    repo.write("AGENTS.md", "Use tabs.\n")
    (link := repo.root / "CLAUDE.md").symlink_to("AGENTS.md")
    repo.commit()
    link.unlink()
    repo.git("-c", "core.symlinks=false", "checkout", "CLAUDE.md")
    repo.ok("init", "--agent", "claude")
    assert (link.read_text(), holding_the_block(repo)) == ("AGENTS.md", ["AGENTS.md"])


def test_a_block_past_what_codex_reads_is_a_warning_and_a_problem(repo):
    repo.write("AGENTS.md", "- Keep the rules.\n" * 2000)
    assert "32 KiB" in repo.ok("init", "--agent", "codex")["warnings"][0]
    assert "32 KiB" in problems(repo)[0]["detail"]


def test_a_codex_server_that_the_user_added_to_keeps_its_command(repo):
    repo.ok("init", "--agent", "codex")
    config = repo.root / ".codex/config.toml"
    config.write_text(text := config.read_text() + '\n[mcp_servers.decided.env]\nTZ = "UTC"\n')
    assert repo.ok("init")["left_alone"] == []
    repo.ok("init", "--uninstall")
    assert config.read_text() == text


def test_an_earlier_releases_hooks_are_upgraded_so_as_not_to_fail_without_the_program(repo):
    earlier = {"hooks": [{"type": "command", "command": "decided hook", "timeout": 30}]}
    settings = repo.write(".claude/settings.json", json.dumps({"hooks": {"SessionStart": [earlier]}}))
    repo.ok("init")
    [group] = json.loads(settings.read_text())["hooks"]["SessionStart"]
    assert (
        subprocess.run(["/bin/sh", "-c", group["hooks"][0]["command"]], env={"PATH": "/nowhere"}).returncode
        == 0
    )


def test_each_of_doctors_commands_mends_its_problem(repo):
    assert len(problems(repo)) == 3
    repo.write(".gitignore", ".claude/\n")
    assert ".claude/settings.json" in repo.ok("init", "--agent", "claude")["ignored"]
    repo.git("config", "--remove-section", "merge.decided")
    (repo.root / ".mcp.json").unlink()
    before, found = repo.snapshot(), problems(repo)
    assert (len(found), repo.snapshot()) == (3, before)
    for problem in found:
        assert repo.sh(problem["fix"]).returncode == 0
    assert problems(repo) == []
    repo.write("decided.toml", "loose_missions = []\n")
    assert "not loose" in problems(repo)[0]["detail"]


def test_in_a_spec_kitty_project_no_rival_skill_is_installed_and_a_replaced_driver_is_named(repo):
    repo.write(".kittify/config.yaml", "")
    repo.write(".gitattributes", "kitty-specs/**/decisions/index.json merge=spec-kitty-decision-index\n")
    assert "bypass" in problems(repo)[-1]["detail"]
    assert "spec-kitty-decision-index" in repo.ok("init", "--agent", "claude")["warnings"][0]
    assert sorted(os.listdir(repo.root / ".claude/skills")) == ["decided-implement", "decisions"]
    assert "decided-specify" not in (repo.root / "CLAUDE.md").read_text()
    assert problems(repo) == []


@pytest.mark.skipif(bool(programs.find("specify")), reason="Spec Kit's program is on PATH")
def test_the_doctor_names_spec_kits_missing_program_as_the_cause(empty):
    empty.write(".specify/memory/constitution.md", "")
    empty.ok("init")
    [problem] = problems(empty)
    assert ("not on PATH" in problem["detail"], problem["fix"].startswith("Install")) == (True, True)


def test_a_spec_kit_feature_needs_no_mission_new(empty):
    empty.write(".specify/feature.json", '{"feature_directory": "specs/001-pay"}')
    empty.write("specs/001-pay/spec.md", "# Pay\n")
    assert empty.ok("show", empty.ask())["mission_slug"] == "001-pay"


@pytest.mark.slow
@pytest.mark.skipif(not SPECIFY, reason="set DECIDED_SPECIFY to Spec Kit's program")
def test_spec_kits_own_commands_get_the_ledger(empty, monkeypatch):
    start = [
        SPECIFY,
        "init",
        "--here",
        "--force",
        "--integration",
        "claude",
        "--ignore-agent-tools",
        "--script",
        "sh",
    ]
    subprocess.run(start, cwd=empty.root, stdin=subprocess.DEVNULL, capture_output=True, check=True)
    commands = [
        empty.root / f".claude/skills/speckit-{name}/SKILL.md" for name in ("specify", "clarify", "plan")
    ]
    assert "specify preset add" in empty.ok("init", "--agent", "claude")["warnings"][0]
    assert "bypass" in problems(empty)[0]["detail"]
    monkeypatch.setenv("PATH", f"{os.environ['PATH']}{os.pathsep}{Path(SPECIFY).parent}")
    assert empty.ok("init")["warnings"] == problems(empty) == []
    subprocess.run([SPECIFY, "integration", "install", "gemini"], cwd=empty.root, check=True)
    commands.append(empty.root / ".gemini/commands/speckit.plan.toml")
    assert "bypass" in problems(empty)[0]["detail"]
    assert empty.ok("init")["warnings"] == problems(empty) == []
    assert all("decided batch" in path.read_text() for path in commands)
    assert json.loads((empty.root / ".specify/integration.json").read_text())["integration"] == "claude"
    assert os.access(empty.root / ".specify/scripts/bash/setup-plan.sh", os.X_OK)
    empty.ok("init", "--uninstall")
    assert not any("decided" in path.read_text() for path in commands)
